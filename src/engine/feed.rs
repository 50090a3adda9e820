//! Feeds a streaming importer with bytes that its caller reads, unpacking gzip on the way.

use super::Gunzip;
use crate::import::{Imported, Reader, Stream, Stretch, formats};
use crate::input::{Codec, Input, Job, Source, check_unpacked};
use std::io::{self, BufRead};

/// Takes the bytes of a job's first source, cut anywhere: as they are stored, or as other threads have unpacked or
/// read them. What it is not given of a plain file, it reads itself.
pub struct Feed {
    source: Source,
    importer: Importer,
    gunzip: Option<Gunzip>,
    damage: Option<io::Error>,
}

struct Importer {
    stream: Box<dyn Stream>,
    fed: u64,
}

impl Importer {
    /// Says whether it takes more.
    fn push(&mut self, chunk: &[u8]) -> bool {
        self.fed += chunk.len() as u64;
        check_unpacked(self.fed).map(|()| self.stream.push(chunk)).is_ok()
    }

    /// Pushes all the bytes of a source.
    fn pull(&mut self, source: &Source, input: &Input) -> io::Result<()> {
        let mut bytes = input.read(source)?;
        while let chunk @ [_, ..] = bytes.fill_buf()? {
            let length = chunk.len();
            self.fed += length as u64;
            self.stream.push(chunk);
            bytes.consume(length);
        }
        Ok(())
    }
}

/// Reads a job's first source from end to end.
pub(super) fn read_whole(stream: Box<dyn Stream>, job: &Job, input: &Input) -> Imported {
    let mut importer = Importer { stream, fed: 0 };
    importer.pull(&job.sources[0], input)?;
    importer.stream.finish()
}

impl Feed {
    /// Nothing if the job must pull its bytes.
    pub fn new(job: &Job) -> Option<Self> {
        let Reader::Streaming(begin) = formats().find(|format| format.id == job.format)?.reader else { return None };
        let source = job.sources.first()?.clone();
        let gunzip = match source.codecs[..] {
            [] => None,
            [Codec::Gzip] => Some(Gunzip::default()),
            _ => return None,
        };
        Some(Self { source, importer: Importer { stream: begin(job), fed: 0 }, gunzip, damage: None })
    }

    /// Says whether it takes more.
    pub fn push(&mut self, stored: &[u8]) -> bool {
        let Some(gunzip) = &mut self.gunzip else { return self.importer.push(stored) };
        gunzip.push(stored);
        while let piece @ [_, ..] = gunzip.pull() {
            if !self.importer.push(piece) {
                return false;
            }
        }
        true
    }

    /// Says whether it takes more.
    pub fn push_unpacked(&mut self, piece: &[u8]) -> bool {
        self.importer.push(piece)
    }

    /// Takes what a `StretchReader` has made of bytes further on. If they do not fit here, they are read again.
    pub fn splice(&mut self, stretch: &[u8], input: &Input) {
        let Some(stretch) = Stretch::decode(stretch) else { return };
        let range = stretch.range.clone();
        // A failure to read comes again, and is told, at the end.
        if self.catch_up(range.start, input).is_ok() && self.importer.stream.splice(stretch) {
            self.importer.fed = range.end;
        }
    }

    fn catch_up(&mut self, to: u64, input: &Input) -> io::Result<()> {
        let (offset, size) = (self.source.offset + self.importer.fed, to.saturating_sub(self.importer.fed));
        self.importer.pull(&Source { offset, size, ..self.source.clone() }, input)
    }

    /// What the other thread found wrong.
    pub fn note_damage(&mut self, damage: String) {
        self.damage = Some(io::Error::other(damage));
    }

    pub(super) fn finish(mut self, input: &Input) -> Imported {
        check_unpacked(self.importer.fed)?;
        if self.gunzip.is_none() {
            self.catch_up(self.source.size, input)?;
        }
        self.damage
            .or(self.gunzip.and_then(Gunzip::damage))
            .inspect(|error| input.note_damage(&self.source.path, error));
        self.importer.stream.finish()
    }
}
