//! Cuts a stream of chunks into events, and finds the next event after a damaged one.

use super::event::{Event, Fields, Shared, Visitor, key_lengths};
use super::layouts::{Layouts, Lesson};
use super::separators::{Next, Separators};
use super::token::{Cursor, Place, Stop};
use crate::base::{Notices, grouped};

/// An event or a top-level value that is longer counts as damaged.
const LONGEST_VALUE_BYTES: usize = 256 << 20;

/// Enough of a chunk to finish a usual event that the previous chunk began.
const FINISHING_BYTES: usize = 1024;

/// The keys by which the top level is found again after damage.
const TOP_LEVEL_KEYS: &[&[u8]] = &[
    b"traceEvents",
    b"baseTimeNanoseconds",
    b"beginningOfTime",
    b"deviceProperties",
    b"displayTimeUnit",
    b"distributedInfo",
    b"traceName",
];

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Start,
    Members,
    Events,
    /// After damage among the events.
    SeekingEvent,
    /// After damage at the top level.
    SeekingMember,
    End,
    /// Something follows the end, and is ignored.
    Trailing,
}

#[derive(Default)]
pub struct Outcome {
    pub has_event_array: bool,
    /// The format lets the array form go without it, but some writers always end with it.
    pub lacks_closing_bracket: bool,
    pub events: u64,
    pub notices: Notices,
}

#[derive(Default)]
pub struct Scanner {
    /// What has come but has not been read yet.
    buffer: Vec<u8>,
    /// A value that did not fit is tried again once the buffer has doubled, which keeps the work linear.
    retry_at: usize,
    reader: Reader,
}

#[derive(Default)]
struct Reader {
    state: State,
    /// Of the buffer in the file.
    offset: u64,
    is_object_form: bool,
    /// Where the damage that is being skipped began, and how many events it has taken.
    damage: (u64, u64),
    separators: Separators,
    layouts: Layouts,
    /// Of the event that the plain path is reading.
    arg_keys: Vec<Place>,
    arg_values: Vec<Place>,
    ignored_values: Vec<Place>,
    /// Where the white space before that event begins.
    event_start: usize,
    outcome: Outcome,
}

impl Scanner {
    #[cfg(test)]
    pub fn without_layouts() -> Self {
        Self { reader: Reader { layouts: Layouts::that_never_learn(), ..Reader::default() }, ..Self::default() }
    }

    /// The chunk is read where it lies. Only an event that straddles two chunks is copied.
    pub fn push(&mut self, chunk: &[u8], visitor: &mut impl Visitor) {
        let mut taken = 0;
        while !self.buffer.is_empty() {
            if taken == chunk.len() {
                return;
            }
            let more = &chunk[taken..chunk.len().min(taken + FINISHING_BYTES.max(self.buffer.len()))];
            self.buffer.extend_from_slice(more);
            taken += more.len();
            if self.buffer.len() >= self.retry_at {
                let read = self.reader.read(&self.buffer, false, visitor);
                self.buffer.drain(..read);
                self.retry_at = self.buffer.len() * 2;
                if self.buffer.len() <= taken {
                    // All that is left came from this chunk.
                    taken -= self.buffer.len();
                    self.buffer.clear();
                }
            }
        }
        let read = self.reader.read(&chunk[taken..], false, visitor);
        self.buffer.extend_from_slice(&chunk[taken + read..]);
        self.retry_at = self.buffer.len() * 2;
    }

    pub fn finish(mut self, visitor: &mut impl Visitor) -> Outcome {
        let reader = &mut self.reader;
        reader.read(&self.buffer, true, visitor);
        let cut_at = match reader.state {
            State::End | State::Trailing => None,
            // The format lets the array form go without its closing bracket.
            State::Events if !reader.is_object_form => None,
            State::SeekingEvent => Some(reader.damage.0),
            _ => Some(reader.offset),
        };
        reader.outcome.lacks_closing_bracket = reader.state == State::Events;
        if let Some(at) = cut_at {
            reader.outcome.notices.add("cut-short", || {
                format!(
                    "The file is incomplete: it breaks off at byte {}. Totals cover only the events before that.",
                    byte(at)
                )
            });
        }
        self.reader.outcome
    }
}

fn byte(offset: u64) -> String {
    grouped(offset as i64)
}

impl Reader {
    /// Reads as far as it can, and says how far that is.
    fn read(&mut self, buffer: &[u8], is_last: bool, visitor: &mut impl Visitor) -> usize {
        let mut at = 0;
        loop {
            if self.state == State::Events {
                self.outcome.events += self.layouts.read_events(buffer, &mut at, self.offset, visitor);
            }
            self.event_start = at;
            let mut cursor = Cursor::new(buffer, at);
            let Ok(first) = cursor.peek() else { break at = buffer.len() };
            at = cursor.at;
            match self.step(first, &mut cursor, buffer, is_last, visitor) {
                Ok(()) => at = cursor.at,
                Err(Stop::Short) if !is_last && buffer.len() - at < LONGEST_VALUE_BYTES => break,
                Err(_) => {
                    self.recover(self.offset + at as u64);
                    at += 1 + self.skippable(&buffer[at + 1..]);
                }
            }
        }
        self.offset += at as u64;
        at
    }

    #[inline(always)]
    fn step(
        &mut self,
        first: u8,
        cursor: &mut Cursor,
        buffer: &[u8],
        is_last: bool,
        visitor: &mut impl Visitor,
    ) -> Result<(), Stop> {
        match (self.state, first) {
            (State::Events, b'{') => self.event(cursor, buffer, is_last, visitor)?,
            (State::Events | State::Members, b',') => cursor.at += 1,
            (State::Events, b']') => self.close_array(cursor),
            (State::Start, b'{') => {
                (self.state, self.is_object_form) = (State::Members, true);
                cursor.at += 1;
            }
            (State::Start, _) => self.open_array(cursor)?,
            (State::Members, b'}') => {
                self.state = State::End;
                cursor.at += 1;
            }
            (State::Members | State::SeekingMember, b'"') => self.member(cursor, buffer, visitor)?,
            (State::SeekingEvent, b'{') => self.event(cursor, buffer, is_last, visitor)?,
            (State::SeekingEvent, b']') => self.try_closing_array(cursor, buffer, is_last)?,
            (State::SeekingEvent, b'"') => {
                self.damage.1 += u64::from(buffer.get(cursor.at..cursor.at + 4).ok_or(Stop::Short)? == b"\"ph\"");
                cursor.at += 1;
            }
            (State::SeekingMember, b'}') => {
                cursor.at += 1;
                if is_at_end(cursor, is_last)? {
                    self.state = State::End;
                }
            }
            (State::Trailing, _) => cursor.at = buffer.len(),
            _ => return Err(Stop::Bad),
        }
        Ok(())
    }

    #[cold]
    fn recover(&mut self, offset: u64) {
        let notices = &mut self.outcome.notices;
        self.state = match self.state {
            State::Events => {
                self.damage = (offset, 0);
                State::SeekingEvent
            }
            State::Members => {
                notices.add("damaged-metadata", || {
                    format!("A value outside the events, at byte {}, is damaged and was skipped. The rank, date or GPU model may be missing.", byte(offset))
                });
                State::SeekingMember
            }
            State::End => {
                notices.add("trailing-data", || {
                    format!("More follows the end of the trace, from byte {}, and was not read. If it is another trace, put it in a file of its own.", byte(offset))
                });
                State::Trailing
            }
            State::Start => State::Trailing,
            seeking => seeking,
        };
    }

    /// How many bytes of damage lie before the first that could end it.
    #[cold]
    fn skippable(&self, rest: &[u8]) -> usize {
        let next = match self.state {
            State::SeekingEvent => memchr::memchr3(b'{', b']', b'"', rest),
            State::SeekingMember => memchr::memchr2(b'}', b'"', rest),
            _ => Some(0),
        };
        next.unwrap_or(rest.len())
    }

    fn open_array(&mut self, cursor: &mut Cursor) -> Result<(), Stop> {
        cursor.expect(b'[')?;
        (self.state, self.outcome.has_event_array) = (State::Events, true);
        Ok(())
    }

    fn close_array(&mut self, cursor: &mut Cursor) {
        self.state = if self.is_object_form { State::Members } else { State::End };
        cursor.at += 1;
    }

    /// Amid damage, a bracket closes the events only if what follows is the top level.
    #[cold]
    fn try_closing_array(&mut self, cursor: &mut Cursor, buffer: &[u8], is_last: bool) -> Result<(), Stop> {
        let mut after = Cursor::new(buffer, cursor.at + 1);
        let closes = if !self.is_object_form {
            is_at_end(&mut after, is_last)?
        } else if after.peek()? == b'}' {
            after.at += 1;
            is_at_end(&mut after, is_last)?
        } else {
            after.expect(b',')?;
            TOP_LEVEL_KEYS.contains(&after.key()?.of(buffer).bytes)
        };
        if !closes {
            return Err(Stop::Bad);
        }
        self.report_damage();
        self.close_array(cursor);
        Ok(())
    }

    #[cold]
    fn report_damage(&mut self) {
        let (offset, events) = self.damage;
        self.outcome.notices.add_many("damaged-event", events.max(1), || {
            format!("An event at byte {} is not valid JSON and was skipped; its time is in no total.", byte(offset))
        });
        self.state = State::Events;
    }

    fn member(&mut self, cursor: &mut Cursor, buffer: &[u8], visitor: &mut impl Visitor) -> Result<(), Stop> {
        let offset = self.offset + cursor.at as u64;
        let key = cursor.key()?.of(buffer).bytes;
        if self.state == State::SeekingMember && !TOP_LEVEL_KEYS.contains(&key) {
            return Err(Stop::Bad);
        }
        if key == b"traceEvents" {
            return self.open_array(cursor);
        }
        let value = cursor.value()?;
        if !matches!(cursor.peek()?, b',' | b'}') {
            return Err(Stop::Bad);
        }
        self.state = State::Members;
        self.note_irregular(*cursor, offset);
        visitor.member(key, value.of(buffer));
        Ok(())
    }

    #[inline(always)]
    fn note_irregular(&mut self, cursor: Cursor, offset: u64) {
        if cursor.irregular {
            self.outcome.notices.add("repaired-text", || {
                format!("Text near byte {} has lone backslashes, control bytes or bytes that are not UTF-8. It was kept as written; no number is affected.", byte(offset))
            });
        }
    }

    #[cold]
    fn note_bad_argument(&mut self, offset: u64) {
        self.outcome.notices.add("damaged-argument", || {
            format!(
                "An argument of the event at byte {} is not valid JSON, and is unknown. The event counts.",
                byte(offset)
            )
        });
    }

    fn clear_places(&mut self) {
        self.arg_keys.clear();
        self.arg_values.clear();
        self.ignored_values.clear();
    }

    #[inline(always)]
    fn read_fields(&mut self, cursor: &mut Cursor, fields: &mut Fields) -> Result<(), Stop> {
        let mut separator = Separators::START;
        self.clear_places();
        loop {
            let start = cursor.at;
            match self.separators.step(cursor, &mut separator)? {
                Next::Field(field) => fields[field] = cursor.value()?,
                Next::Arg(key) => {
                    self.arg_values.push(cursor.value()?);
                    self.arg_keys.push(key.moved(start));
                }
                Next::Ignored => self.ignored_values.push(cursor.value()?),
                Next::End => return Ok(()),
            }
        }
    }

    #[cold]
    fn read_with_bad_argument<'a>(&mut self, mut cursor: Cursor<'a>) -> Result<(Cursor<'a>, Fields), Stop> {
        let mut fields = Fields::default();
        let mut args = Vec::new();
        super::repair::read_event(&mut cursor, &mut fields, &mut args)?;
        (self.arg_keys, self.arg_values) = args.into_iter().unzip();
        Ok((cursor, fields))
    }

    #[inline(never)]
    fn event(
        &mut self,
        outer: &mut Cursor,
        buffer: &[u8],
        is_last: bool,
        visitor: &mut impl Visitor,
    ) -> Result<(), Stop> {
        let offset = self.offset + outer.at as u64;
        // A cursor of its own stays in registers.
        let mut cursor = Cursor::new(buffer, outer.at);
        let mut fields = Fields::default();
        let is_repaired = match self.read_fields(&mut cursor, &mut fields) {
            Ok(()) => false,
            Err(Stop::Bad) if self.state == State::Events => true,
            Err(stop) => return Err(stop),
        };
        if is_repaired {
            (cursor, fields) = self.read_with_bad_argument(Cursor::new(buffer, outer.at))?;
        }
        let shared = Shared {
            text: buffer,
            fields: &fields,
            arg_keys: &self.arg_keys,
            key_lengths: key_lengths(&self.arg_keys),
            layout: None,
        };
        let event = Event { shared, buffer, fields: &fields, arg_values: &self.arg_values, offset };
        let has_type = !event.ph().is_absent();
        // Bare quotes and a brace in a name can close an event early; what follows gives that away.
        let follower = cursor.peek();
        match follower {
            Ok(b',') => cursor.at += 1,
            Ok(b']' | b'{') => {}
            Ok(_) if self.state == State::Events && has_type && !event.ts().is_absent() && !event.dur().is_absent() => {
            }
            Ok(_) => return Err(Stop::Bad),
            Err(stop) if !is_last => return Err(stop),
            Err(_) => {}
        }
        if self.state == State::SeekingEvent && !has_type {
            return Err(Stop::Bad);
        }
        visitor.event(&event);
        let is_regular = self.state == State::Events && has_type && !is_repaired && !cursor.irregular;
        if is_regular && follower == Ok(b',') && self.layouts.wants_lesson() {
            self.layouts.learn(Lesson {
                event: &event,
                range: self.event_start..cursor.at,
                ignored_values: &self.ignored_values,
            });
        }
        if self.state == State::SeekingEvent {
            self.report_damage();
        }
        self.note_irregular(cursor, offset);
        if is_repaired {
            self.note_bad_argument(offset);
        }
        self.outcome.events += u64::from(has_type);
        outer.at = cursor.at;
        Ok(())
    }
}

fn is_at_end(cursor: &mut Cursor, is_last: bool) -> Result<bool, Stop> {
    match cursor.peek() {
        Err(stop) if !is_last => Err(stop),
        next => Ok(next.is_err()),
    }
}
