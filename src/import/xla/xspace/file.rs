//! Reaches the fields of a message that is too large to hold, by their places in the file.

use crate::import::protobuf::{Field, FieldStream};
use crate::input::ReadSeek;
use std::io::{self, BufReader, Read};
use std::ops::Range;

const SKIM_BYTES: usize = 256 << 10;
const CHUNK_BYTES: u64 = 4 << 20;

pub type Place = Range<u64>;

pub struct File {
    bytes: BufReader<Box<dyn ReadSeek>>,
    at: u64,
    pub size: u64,
    /// Where the first field lies that could not be read.
    pub damage: Option<u64>,
}

impl File {
    pub fn new(mut bytes: Box<dyn ReadSeek>) -> io::Result<Self> {
        let size = bytes.seek(io::SeekFrom::End(0))?;
        Ok(Self { bytes: BufReader::with_capacity(SKIM_BYTES, bytes), at: size, size, damage: None })
    }

    pub fn read(&mut self, place: Place, into: &mut Vec<u8>) -> io::Result<()> {
        self.bytes.seek_relative(place.start as i64 - self.at as i64)?;
        let length = usize::try_from(place.end - place.start).map_err(io::Error::other)?;
        into.try_reserve(length.saturating_sub(into.len()))?;
        into.resize(length, 0);
        self.at = place.end;
        self.bytes.read_exact(into)
    }

    fn note_damage(&mut self, at: u64) {
        self.damage = Some(self.damage.map_or(at, |earlier| earlier.min(at)));
    }

    /// The number and place of each field that has a length. One that is cut off is given as far as it goes.
    pub fn skim(&mut self, message: Place) -> io::Result<Vec<(u64, Place)>> {
        let (mut fields, mut at, mut start) = (Vec::new(), message.start, Vec::new());
        while at < message.end {
            self.read(at..message.end.min(at + 20), &mut start)?;
            let mut ends = (1..).zip(&start).filter(|(_, byte)| **byte < 0x80).map(|(end, _)| at + end);
            let mut numbers = Field::Bytes(&start).varints();
            let (tag, after_tag) = (numbers.next().unwrap_or(0), ends.next().unwrap_or(at));
            let end = match (tag >> 3, tag & 7, numbers.next().zip(ends.next())) {
                (1.., 0, Some((_, end))) => end,
                (1.., 1, _) => after_tag + 8,
                (1.., 5, _) => after_tag + 4,
                (number @ 1.., 2, Some((length, from))) => {
                    fields.push((number, from..from.saturating_add(length).min(message.end)));
                    from.saturating_add(length)
                }
                _ => u64::MAX,
            };
            if end > message.end {
                self.note_damage(if end == u64::MAX { at } else { message.end });
            }
            at = end;
        }
        Ok(fields)
    }

    /// Visits each field of a message, a few megabytes at a time.
    pub fn stream(&mut self, message: Place, mut visit: impl FnMut(u32, Field)) -> io::Result<()> {
        let (mut fields, mut chunk) = (FieldStream::default(), Vec::new());
        for start in message.clone().step_by(CHUNK_BYTES as usize) {
            self.read(start..message.end.min(start + CHUNK_BYTES), &mut chunk)?;
            fields.push(&chunk, &mut visit);
        }
        fields.fault().into_iter().for_each(|(_, at)| self.note_damage(message.start + at));
        Ok(())
    }
}
