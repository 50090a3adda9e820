//! The outline of a report: its sections, and the frames of the section that holds the records.
//!
//! A report is a line of text, the sections, a table of contents, that table's offset and a trailer. A frame is one
//! protobuf message behind its size, either plain or packed as an LZ4 block.

use super::CheckedFields;
use crate::import::protobuf::{Field, Fields};
use crate::input::{Input, MAX_BYTES_IN_MEMORY, ReadSeek, Source};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

pub const MAGIC: &[u8] = b"NVIDIA Tegra Profiler Report";
const TRAILER: &[u8] = b"U3w[END]";
const FRAMES_MAGIC: &[u8] = b"QDTEXT00";
/// The table's offset, the trailer, and room for line ends that an editor has added.
const TAIL_BYTES: u64 = 32;
/// A browser's reads are slow whatever their size.
const READ_BYTES: usize = 1 << 20;
/// No LZ4 block unpacks to more than this many times its size.
const MAX_LZ4_GROWTH: u64 = 255;

pub enum Fault {
    CutShort,
    /// Says what is wrong, as a clause.
    NotUnderstood(&'static str),
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutShort } else { Self::Io(error) }
    }
}

const BAD_FRAME: Fault = Fault::NotUnderstood("a block of records has the wrong size");

pub struct ReportFile {
    file: BufReader<Box<dyn ReadSeek>>,
    position: u64,
    sections: Vec<(Vec<u8>, Range<u64>)>,
    /// The place of the frames in the file. Their offsets count from its start.
    frames: Range<u64>,
    pub strings_offset: u64,
    /// Where the frames that are of use end.
    pub end_offset: u64,
    /// Both are used again for each packed frame.
    packed: Vec<u8>,
    unpacked: Vec<u8>,
}

impl ReportFile {
    pub fn open(input: &Input, source: &Source) -> Result<Self, Fault> {
        let mut report = Self {
            file: BufReader::with_capacity(READ_BYTES, input.seekable(source)?),
            position: 0,
            sections: Vec::new(),
            frames: 0..0,
            strings_offset: 0,
            end_offset: 0,
            packed: Vec::new(),
            unpacked: Vec::new(),
        };
        report.read_contents()?;
        report.find_frames()?;
        Ok(report)
    }

    fn read_contents(&mut self) -> Result<(), Fault> {
        let size = self.file.seek(SeekFrom::End(0))?;
        self.position = size;
        let tail_start = size.saturating_sub(TAIL_BYTES);
        let tail = self.bytes_at(tail_start..size)?;
        let before_trailer = tail.trim_ascii_end().strip_suffix(TRAILER).ok_or(Fault::CutShort)?;
        let (before_offset, offset) = before_trailer.split_last_chunk().ok_or(Fault::CutShort)?;
        let contents = u64::from_le_bytes(*offset)..tail_start + before_offset.len() as u64;
        if contents.is_empty() {
            return Err(Fault::NotUnderstood("its table of contents lies outside it"));
        }
        for field in CheckedFields::new(&self.bytes_at(contents.clone())?) {
            let (1, entry) = field? else { continue };
            let number = |field| entry.fields().get(field).map_or(0, Field::uint);
            let place = number(2)..number(2).saturating_add(number(3));
            if place.end > contents.start {
                return Err(Fault::NotUnderstood("a section lies outside it"));
            }
            let name = entry.fields().get(1).map(Field::bytes).unwrap_or_default();
            self.sections.push((name.into(), place));
        }
        Ok(())
    }

    fn find_frames(&mut self) -> Result<(), Fault> {
        let offsets = self.section("Sampling Data Offsets")?;
        let offsets = Fields::new(&offsets);
        let data = self.place_of("Raw Sampling Data").ok_or(Fault::NotUnderstood("it has no section of records"))?;
        self.frames = data.end.min(data.start + FRAMES_MAGIC.len() as u64)..data.end;
        if offsets.get(1) != Some(Field::Bytes(b"lz4")) || self.bytes_at(data.start..self.frames.start)? != FRAMES_MAGIC
        {
            return Err(Fault::NotUnderstood("its compression is unknown"));
        }
        self.strings_offset = offsets.get(2).ok_or(Fault::NotUnderstood("it has no list of names"))?.uint();
        self.end_offset = offsets.get(3).map_or(self.frames.end - self.frames.start, Field::uint);
        Ok(())
    }

    fn place_of(&self, section: &str) -> Option<Range<u64>> {
        self.sections.iter().find(|(name, _)| name == section.as_bytes()).map(|(_, place)| place.clone())
    }

    /// A section that the report lacks is empty.
    pub fn section(&mut self, name: &str) -> Result<Vec<u8>, Fault> {
        match self.place_of(name) {
            Some(place) => self.bytes_at(place),
            None => Ok(Vec::new()),
        }
    }

    /// The version of `nsys` that wrote it, such as `2025.5.1.121`.
    pub fn version(&mut self) -> Option<String> {
        let section = self.section("UI Data").ok()?;
        let written = Fields::new(&section).get(6)?.text();
        let version: String =
            written.chars().take_while(|&letter| letter.is_ascii_digit() || letter == '.').take(20).collect();
        Some(version).filter(|version| !version.is_empty())
    }

    fn seek(&mut self, position: u64) -> io::Result<()> {
        // A relative seek keeps what is buffered.
        self.file.seek_relative(position as i64 - self.position as i64)?;
        self.position = position;
        Ok(())
    }

    fn bytes_at(&mut self, place: Range<u64>) -> Result<Vec<u8>, Fault> {
        self.seek(place.start)?;
        let mut bytes = Vec::new();
        make_room(&mut bytes, place.end - place.start)?;
        self.file.read_exact(&mut bytes)?;
        self.position = place.end;
        Ok(bytes)
    }

    pub fn frame_offset(&self) -> u64 {
        self.position - self.frames.start
    }

    pub fn seek_frame(&mut self, offset: u64) -> Result<(), Fault> {
        if offset > self.frames.end - self.frames.start {
            return Err(Fault::NotUnderstood("a block of records lies outside it"));
        }
        Ok(self.seek(self.frames.start + offset)?)
    }

    fn varint(&mut self) -> Result<u64, Fault> {
        let (value, length) = read_varint(&mut self.file)?;
        self.position += length;
        Ok(value)
    }

    /// Where the next `size` bytes end, if that is within the frames.
    fn end_of(&self, size: u64) -> Result<u64, Fault> {
        self.position.checked_add(size).filter(|&end| end <= self.frames.end).ok_or(BAD_FRAME)
    }

    pub fn plain_frame(&mut self) -> Result<Vec<u8>, Fault> {
        let size = self.varint()?;
        let end = self.end_of(size)?;
        self.bytes_at(self.position..end)
    }

    pub fn packed_frame(&mut self) -> Result<CheckedFields<'_>, Fault> {
        let packed_size = self.varint()?;
        let unpacked_size = self.varint()?;
        self.position = self.end_of(packed_size)?;
        if unpacked_size > packed_size.saturating_mul(MAX_LZ4_GROWTH) {
            return Err(BAD_FRAME);
        }
        make_room(&mut self.packed, packed_size)?;
        make_room(&mut self.unpacked, unpacked_size)?;
        self.file.read_exact(&mut self.packed)?;
        let written = lz4_flex::block::decompress_into(&self.packed, &mut self.unpacked).map_err(|_| BAD_FRAME)?;
        let mut message = &self.unpacked[..];
        let (message_size, _) = read_varint(&mut message).map_err(|_| BAD_FRAME)?;
        if written != self.unpacked.len() || message_size != message.len() as u64 {
            return Err(BAD_FRAME);
        }
        Ok(CheckedFields::new(message))
    }
}

/// Gives the buffer this size, or fails where there is no memory for it.
fn make_room(buffer: &mut Vec<u8>, size: u64) -> Result<(), Fault> {
    if size > MAX_BYTES_IN_MEMORY {
        return Err(BAD_FRAME);
    }
    buffer.try_reserve((size as usize).saturating_sub(buffer.len())).map_err(io::Error::from)?;
    buffer.resize(size as usize, 0);
    Ok(())
}

/// Gives the number, and how many bytes it took.
fn read_varint(bytes: &mut impl Read) -> Result<(u64, u64), Fault> {
    let mut value = 0;
    for place in 0..10 {
        let mut byte = [0];
        bytes.read_exact(&mut byte)?;
        value |= u64::from(byte[0] & 0x7f) << (7 * place);
        if byte[0] < 0x80 {
            return Ok((value, place + 1));
        }
    }
    Err(BAD_FRAME)
}
