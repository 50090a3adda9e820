//! What stands between the values of an event: commas, white space, braces and the next key.
//!
//! A writer repeats a few dozen such separators, in a few orders. Each is parsed once; after that one comparison with what
//! came next before steps over it.

use super::event::FIELDS;
use super::token::{Cursor, Place, Stop};
use foldhash::HashMap;
use wide::bytemuck::cast;
use wide::i8x16;

/// A longer separator is parsed every time, as are those past the most that are remembered.
const LONGEST: usize = 48;
const MAX_REMEMBERED: usize = 2048;

/// What the value after a separator is.
#[derive(Clone, Copy)]
pub enum Next {
    /// By its place in [`FIELDS`].
    Field(usize),
    /// With its key, counted from the separator's start.
    Arg(Place),
    Ignored,
    /// There is none: the event is over.
    End,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    Nothing,
    Event,
    Args,
}

struct Separator {
    text: [i8x16; 3],
    /// All ones in each byte of the text.
    mask: [i8x16; 3],
    length: usize,
    next: Next,
    leaves: Within,
    /// The separators that followed this one lately; 0, which matches nothing, fills the rest.
    followers: [u16; 4],
}

pub struct Separators {
    /// The first three have no text. They stand for any separator that leaves the reader within each kind of place.
    known: Vec<Separator>,
    by_text: HashMap<(Within, Vec<u8>), u16>,
}

impl Default for Separators {
    fn default() -> Self {
        let blank = |leaves| Separator {
            text: Default::default(),
            mask: Default::default(),
            length: 0,
            next: Next::End,
            leaves,
            followers: [0; 4],
        };
        Self { known: [Within::Nothing, Within::Event, Within::Args].map(blank).into(), by_text: HashMap::default() }
    }
}

impl Separators {
    /// The `latest` separator with which an event begins.
    pub const START: u16 = Within::Nothing as u16;

    /// Steps over the separator that follows `latest`, which it then becomes.
    #[inline(always)]
    pub fn step(&mut self, cursor: &mut Cursor, latest: &mut u16) -> Result<Next, Stop> {
        if let Some(&ahead) = cursor.ahead::<LONGEST>() {
            let ahead: [i8x16; 3] = cast(ahead);
            for &follower in &self.known[usize::from(*latest)].followers {
                let separator = &self.known[usize::from(follower)];
                let (text, mask) = (&separator.text, &separator.mask);
                let differences =
                    (ahead[0] ^ text[0]) & mask[0] | (ahead[1] ^ text[1]) & mask[1] | (ahead[2] ^ text[2]) & mask[2];
                if differences.simd_eq(i8x16::ZERO).all() && separator.length > 0 {
                    cursor.at += separator.length;
                    *latest = follower;
                    return Ok(separator.next);
                }
            }
        }
        // By value, so that the caller's cursor can stay in registers.
        let next;
        (next, *cursor, *latest) = self.learn(*cursor, *latest)?;
        Ok(next)
    }

    #[inline(never)]
    fn learn<'a>(&mut self, mut cursor: Cursor<'a>, latest: u16) -> Result<(Next, Cursor<'a>, u16), Stop> {
        let (start, from) = (cursor.at, self.known[usize::from(latest)].leaves);
        let (next, leaves) = parse(&mut cursor, from)?;
        let text = cursor.since(start);
        // What `"args":` leads to depends on the byte after it.
        let is_ambiguous = matches!(next, Next::Ignored) && text.windows(4).any(|word| word == b"args");
        if is_ambiguous || cursor.irregular || text.len() > LONGEST || self.known.len() >= MAX_REMEMBERED {
            return Ok((next, cursor, leaves as u16));
        }
        let id = *self.by_text.entry((from, text.to_vec())).or_insert_with(|| {
            let (mut padded, length) = ([0u8; LONGEST], text.len());
            let mut mask = padded;
            padded[..length].copy_from_slice(text);
            mask[..length].fill(u8::MAX);
            self.known.push(Separator {
                text: cast(padded),
                mask: cast(mask),
                length,
                next,
                leaves,
                followers: [0; 4],
            });
            self.known.len() as u16 - 1
        });
        let followers = &mut self.known[usize::from(latest)].followers;
        if !followers.contains(&id) {
            followers.rotate_right(1);
            followers[0] = id;
        }
        Ok((next, cursor, id))
    }
}

fn parse(cursor: &mut Cursor, mut within: Within) -> Result<(Next, Within), Stop> {
    let (start, mut follows_value) = (cursor.at, within != Within::Nothing);
    if !follows_value {
        cursor.expect(b'{')?;
        within = Within::Event;
    }
    loop {
        if follows_value && cursor.peek()? != b'}' {
            cursor.expect(b',')?;
        }
        if cursor.peek()? == b'}' {
            cursor.at += 1;
            if within == Within::Event {
                return Ok((Next::End, Within::Nothing));
            }
            (within, follows_value) = (Within::Event, true);
            continue;
        }
        let (key, first) = (cursor.key()?, cursor.peek()?);
        let name = cursor.token(key).bytes;
        if within == Within::Args {
            return Ok((Next::Arg(key.moved(start.wrapping_neg())), within));
        } else if name != b"args" || first != b'{' {
            return Ok((FIELDS.iter().position(|field| *field == name).map_or(Next::Ignored, Next::Field), within));
        }
        cursor.at += 1;
        (within, follows_value) = (Within::Args, false);
    }
}
