//! Feeds a streaming importer with bytes that its caller reads, unpacking gzip on the way.

use crate::import::{Imported, Reader, Stream, formats};
use crate::input::{Codec, Input, Job, check_unpacked};
use flate2::write::MultiGzDecoder;
use std::io::{self, Write};

/// Takes the stored bytes of a job's first source, cut anywhere.
pub struct Feed {
    sink: Sink,
    damage: Option<io::Error>,
}

enum Sink {
    Plain(Importer),
    Gzip(Box<MultiGzDecoder<Importer>>),
}

struct Importer {
    stream: Option<Box<dyn Stream>>,
    fed: u64,
}

impl Write for Importer {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.fed += chunk.len() as u64;
        check_unpacked(self.fed)?;
        self.stream.iter_mut().for_each(|stream| stream.push(chunk));
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Feed {
    /// Nothing if the job must pull its bytes.
    pub fn new(job: &Job) -> Option<Self> {
        let Reader::Streaming(begin) = formats().find(|format| format.id == job.format)?.reader else { return None };
        let importer = || Importer { stream: Some(begin(job)), fed: 0 };
        let sink = match job.sources.first()?.codecs[..] {
            [] => Sink::Plain(importer()),
            [Codec::Gzip] => Sink::Gzip(Box::new(MultiGzDecoder::new(importer()))),
            _ => return None,
        };
        Some(Self { sink, damage: None })
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if self.damage.is_none() {
            self.damage = match &mut self.sink {
                Sink::Plain(importer) => importer.write_all(chunk).err(),
                Sink::Gzip(gzip) => gzip.write_all(chunk).err(),
            };
        }
    }

    pub(super) fn finish(mut self, job: &Job, input: &Input) -> Imported {
        let importer = match &mut self.sink {
            Sink::Plain(importer) => importer,
            Sink::Gzip(gzip) => {
                self.damage = self.damage.or(gzip.try_finish().err());
                gzip.get_mut()
            }
        };
        check_unpacked(importer.fed)?;
        self.damage.iter().for_each(|error| input.note_damage(job.path(), error));
        importer.stream.take().map_or(Ok(Vec::new()), Stream::finish)
    }
}
