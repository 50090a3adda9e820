//! Feeds a streaming importer with bytes that its caller reads, unpacking gzip on the way.

use super::running_totals::RunningTotals;
use crate::import::{Imported, Job, Reader, Stream, formats};
use crate::input::{Codec, Gunzip, Input, check_unpacked};
use crate::view::PartialTotals;
use std::io;

/// Takes the bytes of a job's first source, cut anywhere: as they are stored, or as another thread has unpacked them.
pub struct Feed {
    importer: Importer,
    gunzip: Option<Gunzip>,
    damage: Option<io::Error>,
    running_totals: RunningTotals,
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
}

impl Feed {
    /// Nothing if the job must pull its bytes.
    pub fn new(job: &Job) -> Option<Self> {
        let Reader::Streaming(begin) = formats().find(|format| format.id == job.format)?.reader else { return None };
        let gunzip = match job.sources.first()?.codecs[..] {
            [] => None,
            [Codec::Gzip] => Some(Gunzip::default()),
            _ => return None,
        };
        Some(Self {
            importer: Importer { stream: begin(job), fed: 0 },
            gunzip,
            damage: None,
            running_totals: RunningTotals::default(),
        })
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

    /// Nothing where the format cannot tell before its end.
    pub fn totals_so_far(&mut self) -> Option<PartialTotals> {
        self.running_totals.update(self.importer.stream.part_so_far()?)
    }

    /// What the other thread found wrong.
    pub fn note_damage(&mut self, damage: String) {
        self.damage = Some(io::Error::other(damage));
    }

    pub(super) fn finish(self, job: &Job, input: &Input) -> Imported {
        check_unpacked(self.importer.fed)?;
        self.damage.or(self.gunzip.and_then(Gunzip::damage)).inspect(|error| input.note_damage(job.path(), error));
        self.importer.stream.finish()
    }
}
