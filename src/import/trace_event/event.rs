//! One event as the scanner hands it on. It borrows the scanner's buffers, so reading one allocates nothing.

use super::token::{Place, Token};

/// The keys of an event that are read.
pub const FIELDS: [&[u8]; 10] = [b"ph", b"cat", b"pid", b"tid", b"name", b"ts", b"dur", b"id", b"id2", b"scope"];
/// The first of them, which many events share and which are part of a layout.
pub const SHARED_FIELDS: usize = 4;

pub type Fields = [Place; FIELDS.len()];

pub trait Visitor {
    fn event(&mut self, event: &Event);
    /// A top-level key other than `traceEvents`.
    fn member(&mut self, key: &[u8], value: Token);
}

/// What the events of one layout have in common. It may lie in the text of an earlier event.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub text: &'a [u8],
    /// Only the first [`SHARED_FIELDS`] count.
    pub fields: &'a Fields,
    pub arg_keys: &'a [Place],
    /// As [`key_lengths`] gives them.
    pub key_lengths: u64,
    /// Numbers the layouts from 0, so that a visitor can remember what it worked out for one.
    pub layout: Option<usize>,
}

/// A bit for the length of each key. It rules out most of the arguments that an event lacks without a search.
pub fn key_lengths(keys: &[Place]) -> u64 {
    keys.iter().fold(0, |bits, key| bits | 1 << (key.len() % 64))
}

pub struct Event<'a> {
    pub shared: Shared<'a>,
    pub buffer: &'a [u8],
    pub fields: &'a Fields,
    /// In the order of the keys. More may follow, which mean nothing.
    pub arg_values: &'a [Place],
    /// In the unpacked file.
    pub offset: u64,
}

macro_rules! accessors {
    ($method:ident: $($field:ident = $position:literal),*) => {$(
        #[inline(always)]
        pub fn $field(&self) -> Token<'a> {
            self.$method($position)
        }
    )*};
}

impl<'a> Event<'a> {
    accessors!(shared_field: ph = 0, cat = 1, pid = 2, tid = 3);
    accessors!(own_field: name = 4, ts = 5, dur = 6, id = 7, id2 = 8, scope = 9);

    #[inline(always)]
    fn shared_field(&self, position: usize) -> Token<'a> {
        self.shared.fields[position].of(self.shared.text)
    }

    #[inline(always)]
    fn own_field(&self, position: usize) -> Token<'a> {
        self.fields[position].of(self.buffer)
    }

    pub fn args(&self) -> impl Iterator<Item = (Token<'a>, Token<'a>)> {
        let pairs = self.shared.arg_keys.iter().zip(self.arg_values);
        pairs.map(|(key, value)| (key.of(self.shared.text), value.of(self.buffer)))
    }

    #[inline(always)]
    pub fn arg_at(&self, position: usize) -> Token<'a> {
        self.arg_values[position].of(self.buffer)
    }

    #[inline(always)]
    pub fn arg(&self, name: &str) -> Token<'a> {
        if self.shared.key_lengths >> (name.len() % 64) & 1 == 1 {
            for (position, key) in self.shared.arg_keys.iter().enumerate() {
                if key.len() == name.len() && key.of(self.shared.text).is(name.as_bytes()) {
                    return self.arg_at(position);
                }
            }
        }
        Token::default()
    }
}

/// What a visitor has worked out for each layout.
pub struct ByLayout<T>(Vec<Option<T>>);

impl<T> Default for ByLayout<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByLayout<T> {
    #[inline(always)]
    pub fn get(&self, event: &Event) -> Option<&T> {
        self.0.get(event.shared.layout?)?.as_ref()
    }

    /// Does nothing for an event that has no layout.
    pub fn remember(&mut self, event: &Event, value: T) {
        if let Some(layout) = event.shared.layout {
            self.0.resize_with(self.0.len().max(layout + 1), || None);
            self.0[layout] = Some(value);
        }
    }
}
