//! The fast path of the scanner: reads the events that are laid out as an earlier one was.
//!
//! A profiler writes a few layouts millions of times. A layout is an event's text without the values that vary. It is
//! kept as a chain of pieces, each some constant bytes and then a value, and layouts that begin alike share their first
//! pieces. The constant bytes are compared in wide blocks, and only the values are parsed. Whatever does not match goes
//! to the plain path in `scanner.rs`, which this must equal.

use super::event::{Event, FIELDS, Fields, SHARED_FIELDS, Shared, Visitor, key_lengths};
use super::token::{Cursor, Kind, Place};
use wide::bytemuck::cast;
use wide::i8x16;

const PIECE_BYTES: usize = 48;
/// The fields come first, then the arguments, and the last is for values that nobody reads.
const SLOTS: usize = 64;
const IGNORED_SLOT: usize = SLOTS - 1;
/// These limits keep a file of ever new layouts about as fast as the plain path.
const MAX_PIECES: usize = 1 << 14;
const MAX_ALTERNATIVES: usize = 16;
const MAX_EVENT_BYTES: usize = 16 << 10;
const FREE_LESSONS: u64 = 512;
const MATCHES_PER_LESSON: u64 = 64;
/// The piece before an event's first. As a link it means none.
const ROOT: u16 = 0;

/// What follows the constant bytes of a piece.
#[derive(Clone, Copy, PartialEq)]
enum Then {
    /// Digits, points and minus signs.
    Number,
    AnyValue,
    MoreConstant,
    /// The event is over. With the position of its layout.
    End(u16),
}

#[derive(Clone, Copy)]
struct Piece {
    text: [i8x16; 3],
    /// All ones in each byte of the text.
    mask: [i8x16; 3],
    length: u8,
    then: Then,
    /// Where its value goes.
    slot: u8,
    /// The newest of the pieces that can follow it.
    next: u16,
    /// The piece to try if this one does not match.
    alternative: u16,
}

impl Piece {
    fn new(constant: &[u8], then: Then, slot: usize) -> Self {
        let (mut text, mut mask) = ([0; PIECE_BYTES], [0; PIECE_BYTES]);
        text[..constant.len()].copy_from_slice(constant);
        mask[..constant.len()].fill(u8::MAX);
        let (length, slot) = (constant.len() as u8, slot as u8);
        Self { text: cast(text), mask: cast(mask), length, then, slot, next: ROOT, alternative: ROOT }
    }

    #[inline(always)]
    fn matches(&self, ahead: &[i8x16; 3]) -> bool {
        let differences = |block: usize| (ahead[block] ^ self.text[block]) & self.mask[block];
        (differences(0) | differences(1) | differences(2)).simd_eq(i8x16::ZERO).all()
    }

    fn has_value(&self) -> bool {
        matches!(self.then, Then::Number | Then::AnyValue)
    }
}

struct Layout {
    /// The event that it was learnt from, which has the shared fields and the keys.
    sample: Box<[u8]>,
    fields: Fields,
    arg_keys: Box<[Place]>,
    key_lengths: u64,
    /// The white space before the event's brace.
    indent: usize,
    first_piece: u16,
    /// The first piece of the event that followed it last time.
    follower: u16,
}

/// An event that the plain path has read.
pub struct Lesson<'a> {
    pub event: &'a Event<'a>,
    /// From after the previous event's comma to after its own.
    pub range: std::ops::Range<usize>,
    pub ignored_values: &'a [Place],
}

pub struct Layouts {
    pieces: Vec<Piece>,
    layouts: Vec<Layout>,
    lessons: u64,
    matches: u64,
}

impl Default for Layouts {
    fn default() -> Self {
        Self {
            pieces: vec![Piece::new(&[], Then::MoreConstant, IGNORED_SLOT)],
            layouts: Vec::new(),
            lessons: 0,
            matches: 0,
        }
    }
}

impl Layouts {
    /// Visits the events from `at` on, each with its comma, until one does not match. Gives how many there were.
    /// `offset` is that of the buffer in the file.
    #[inline(never)]
    pub fn read_events(&mut self, buffer: &[u8], at: &mut usize, offset: u64, visitor: &mut impl Visitor) -> u64 {
        let mut slots = [Place::default(); SLOTS];
        let (mut count, mut previous, mut guess) = (0, None::<usize>, ROOT);
        while let Some((position, end)) = self.match_event(buffer, *at, guess, &mut slots) {
            let layout = &self.layouts[position];
            let (fields, arg_values) = slots.split_first_chunk().expect("the slots begin with the fields");
            let shared = Shared {
                text: &layout.sample,
                fields: &layout.fields,
                arg_keys: &layout.arg_keys,
                key_lengths: layout.key_lengths,
                layout: Some(position),
            };
            visitor.event(&Event { shared, buffer, fields, arg_values, offset: offset + (*at + layout.indent) as u64 });
            let first_piece = layout.first_piece;
            guess = layout.follower;
            if let Some(previous) = previous.replace(position) {
                self.layouts[previous].follower = first_piece;
            }
            *at = end;
            count += 1;
        }
        self.matches += count;
        count
    }

    /// Gives the event's layout and its end, and puts its values in the slots. `guess` is tried first.
    #[inline(always)]
    fn match_event(
        &self,
        buffer: &[u8],
        start: usize,
        guess: u16,
        slots: &mut [Place; SLOTS],
    ) -> Option<(usize, usize)> {
        let mut cursor = Cursor::new(buffer, start);
        slots[SHARED_FIELDS..FIELDS.len()].fill(Place::default());
        let mut ahead: [i8x16; 3] = cast(*cursor.ahead::<PIECE_BYTES>()?);
        let mut piece = &self.pieces[usize::from(guess)];
        if guess == ROOT || !piece.matches(&ahead) {
            piece = self.matching(self.pieces[usize::from(ROOT)].next, &ahead)?;
        }
        loop {
            cursor.at += usize::from(piece.length);
            let slot = &mut slots[usize::from(piece.slot) % SLOTS];
            match piece.then {
                Then::Number => *slot = cursor.plain_number()?,
                Then::AnyValue => *slot = cursor.value().ok().filter(|_| !cursor.irregular)?,
                Then::MoreConstant => {}
                Then::End(layout) => return Some((layout.into(), cursor.at)),
            }
            ahead = cast(*cursor.ahead::<PIECE_BYTES>()?);
            piece = self.matching(piece.next, &ahead)?;
        }
    }

    /// The first that matches, of a piece and its alternatives.
    #[inline(always)]
    fn matching(&self, mut id: u16, ahead: &[i8x16; 3]) -> Option<&Piece> {
        while id != ROOT {
            let piece = &self.pieces[usize::from(id)];
            if piece.matches(ahead) {
                return Some(piece);
            }
            id = piece.alternative;
        }
        None
    }

    #[cfg(test)]
    pub fn that_never_learn() -> Self {
        Self { lessons: u64::MAX, ..Self::default() }
    }

    pub fn wants_lesson(&self) -> bool {
        self.pieces.len() < MAX_PIECES && self.lessons < FREE_LESSONS + self.matches / MATCHES_PER_LESSON
    }

    /// Adds an event's layout.
    #[inline(never)]
    pub fn learn(&mut self, Lesson { event, range, ignored_values }: Lesson) {
        self.lessons += 1;
        let arg_keys = event.shared.arg_keys;
        if range.len() > MAX_EVENT_BYTES || FIELDS.len() + arg_keys.len() > IGNORED_SLOT {
            return;
        }
        let own_fields = event.fields.iter().copied().zip(0..).skip(SHARED_FIELDS);
        let args = event.arg_values.iter().copied().zip(FIELDS.len()..);
        // Any other ignored value stays constant, because an `args` that is no object is ignored too.
        let ignored = ignored_values
            .iter()
            .filter(|value| is_plain_number(**value, event.buffer))
            .map(|&value| (value, IGNORED_SLOT));
        let mut values: Vec<(Place, usize)> =
            own_fields.chain(args).chain(ignored).filter(|(value, _)| value.is_present()).collect();
        values.sort_by_key(|(value, _)| value.with_quotes().start);

        let mut chain = Vec::new();
        let mut add_pieces = |constant: &[u8], then: Then, slot: usize| {
            let (leading, last) = constant.split_at(constant.len().saturating_sub(1) / PIECE_BYTES * PIECE_BYTES);
            chain.extend(leading.chunks(PIECE_BYTES).map(|text| Piece::new(text, Then::MoreConstant, IGNORED_SLOT)));
            chain.push(Piece::new(last, then, slot));
        };
        let mut at = range.start;
        for (value, slot) in values {
            let then = if is_plain_number(value, event.buffer) { Then::Number } else { Then::AnyValue };
            add_pieces(&event.buffer[at..value.with_quotes().start], then, slot);
            at = value.with_quotes().end;
        }
        let end = Then::End(self.layouts.len() as u16);
        add_pieces(&event.buffer[at..range.end], end, IGNORED_SLOT);

        let mut ids = vec![ROOT];
        for piece in chain {
            ids.push(self.add_after(ids[ids.len() - 1], piece));
        }
        // The last piece is an older one where the layout was known, and the event failed for another reason.
        if self.pieces[usize::from(ids[ids.len() - 1])].then == end {
            let in_sample =
                |place: &Place| if place.is_present() { place.moved(range.start.wrapping_neg()) } else { *place };
            let sample = &event.buffer[range.clone()];
            self.layouts.push(Layout {
                sample: sample.into(),
                fields: event.fields.each_ref().map(in_sample),
                arg_keys: arg_keys.iter().map(in_sample).collect(),
                key_lengths: key_lengths(arg_keys),
                indent: sample.iter().position(|&byte| byte == b'{').unwrap_or_default(),
                first_piece: ids[1],
                follower: ROOT,
            });
        }
    }

    /// Gives the id of the piece among those that follow `previous`, where it is added if it is new.
    fn add_after(&mut self, previous: u16, piece: Piece) -> u16 {
        let newest = self.pieces[usize::from(previous)].next;
        let (mut id, mut count) = (newest, 1);
        while id != ROOT {
            let known = &mut self.pieces[usize::from(id)];
            if (known.text, known.length, known.slot, known.has_value())
                == (piece.text, piece.length, piece.slot, piece.has_value())
            {
                if piece.then == Then::AnyValue {
                    known.then = Then::AnyValue;
                }
                return id;
            }
            count += 1;
            if count == MAX_ALTERNATIVES {
                known.alternative = ROOT;
            }
            id = known.alternative;
        }
        let id = self.pieces.len() as u16;
        self.pieces.push(Piece { alternative: newest, ..piece });
        self.pieces[usize::from(previous)].next = id;
        id
    }
}

fn is_plain_number(value: Place, buffer: &[u8]) -> bool {
    let token = value.of(buffer);
    token.kind == Kind::Word && token.bytes.iter().all(|byte| matches!(byte, b'-' | b'.' | b'0'..=b'9'))
}

#[cfg(test)]
mod tests {
    use super::super::event::{Event, Visitor};
    use super::super::scanner::Scanner;
    use super::super::token::Token;

    #[derive(Default)]
    struct Log {
        events: Vec<String>,
        by_layout: usize,
    }

    impl Visitor for Log {
        fn event(&mut self, event: &Event) {
            let fields = [
                event.ph(),
                event.cat(),
                event.pid(),
                event.tid(),
                event.name(),
                event.ts(),
                event.dur(),
                event.id(),
                event.id2(),
            ];
            self.events.push(format!(
                "{} {fields:?} {:?} {:?}",
                event.offset,
                Vec::from_iter(event.args()),
                event.arg("n")
            ));
            self.by_layout += usize::from(event.shared.layout.is_some());
        }

        fn member(&mut self, _: &[u8], _: Token) {}
    }

    /// Events of a few layouts, in which a value is now and then of another kind, or a byte is damaged.
    fn random_trace(random: &mut fastrand::Rng) -> Vec<u8> {
        let odd =
            ["1e-3", "-nan(ind)", "\"7\"", "\"a\\\"b\"", "\"é\\q\"", "[1, [2]]", "{\"n\": 1}", "null", "", " 5", "1/2"];
        let layouts = [
            r#"{"ph": "X", "cat": "cpu_op", "name": @, "pid": 1, "tid": 2, "ts": @, "dur": @, "args": {"n": @, "m": @}}"#,
            r#"{"ph": "X", "cat": "cpu_op", "name": @, "pid": 1, "tid": 2, "ts": @, "args": {"n": @}, "tts": @}"#,
            r#"{"ph": "X", "cat": "cpu_op", "name": @, "pid": 1, "tid": @, "ts": @, "ts": @, "args": @}"#,
            r#"{"ph":"f","id":@,"bp":"e","a key that is so long that it needs more than one piece, or even two":@}"#,
        ];
        let mut text = String::from("[");
        for _ in 0..150 {
            for (position, piece) in layouts[random.usize(..layouts.len())].split('@').enumerate() {
                match random.u8(..20) {
                    _ if position == 0 => {}
                    0 => text += odd[random.usize(..odd.len())],
                    1 => text += "1712867402348667.001",
                    _ => text += &random.u8(..3).to_string(),
                }
                text += piece;
            }
            text += if random.u8(..30) == 0 { " , " } else { ",\n  " };
        }
        let mut bytes = text.into_bytes();
        for _ in 0..random.usize(..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = b"{}[]\",: \\x/"[random.usize(..11)];
        }
        bytes
    }

    #[test]
    fn the_fast_path_equals_the_plain_one() {
        let mut by_layout = 0;
        for seed in 0..150 {
            let bytes = random_trace(&mut fastrand::Rng::with_seed(seed));
            let read = |chunk_bytes: usize, mut scanner: Scanner| {
                let mut log = Log::default();
                for chunk in bytes.chunks(chunk_bytes) {
                    scanner.push(chunk, &mut log);
                }
                let outcome = scanner.finish(&mut log);
                ((log.events, outcome.events, outcome.notices), log.by_layout)
            };
            let (plain, none) = read(bytes.len(), Scanner::without_layouts());
            let (fast, some) = read(300 + seed as usize * 50, Scanner::default());
            assert_eq!((fast, none), (plain, 0), "seed {seed}");
            by_layout += some;
        }
        assert!(by_layout > 10_000, "only {by_layout} events took the fast path");
    }
}
