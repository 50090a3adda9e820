//! A file's bytes, wherever they lie and however they are packed.

use super::limits::check_growth;
use super::{Codec, MAX_BYTES_IN_MEMORY, past_limit};
use crate::base::{Notices, without_extension};
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

/// A slice of a browser's `Blob` costs about as much to read as a megabyte does. From a file, what stays in the
/// processor's cache is quicker.
const READ_BYTES: u64 = if cfg!(target_arch = "wasm32") { 4 << 20 } else { 128 << 10 };

pub trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

/// Where the dropped files lie: on disk, or in a browser's `Blob`s. Each has a number, its root.
pub trait Storage: Send + Sync {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>>;
    /// Keeps an unpacked archive as one more root, and gives its number and size.
    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(u32, u64)>;
}

/// Says where a file's bytes are without holding them, so it can be sent to any worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// With `/` between names. An archive counts as a folder.
    pub path: String,
    pub root: u32,
    pub offset: u64,
    /// As stored, before any codec.
    pub size: u64,
    /// Outermost first.
    pub codecs: Vec<Codec>,
}

impl Source {
    pub fn whole(path: &str, root: u32, size: u64) -> Self {
        Self { path: path.into(), root, offset: 0, size, codecs: Vec::new() }
    }

    /// The last name of the path, without a suffix of compression.
    pub fn file_name(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        [".gz", ".zst", ".zstd"].iter().find_map(|suffix| without_extension(name, suffix)).unwrap_or(name)
    }

    pub fn is_compressed(&self) -> bool {
        self.codecs.iter().any(|&codec| codec != Codec::Text)
    }

    /// Whether its name ends in a suffix of compression.
    pub fn is_named_as_compressed(&self) -> bool {
        !self.path.ends_with(self.file_name())
    }

    /// Letter case does not count.
    pub fn is_named(&self, name: &str) -> bool {
        self.file_name().eq_ignore_ascii_case(name)
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        without_extension(self.file_name(), extension).is_some()
    }

    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

/// Opens sources, and remembers those whose compression broke off.
#[derive(Clone)]
pub struct Input {
    pub storage: Arc<dyn Storage>,
    damage: Arc<Mutex<Notices>>,
}

impl Input {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        Self { storage, damage: Arc::default() }
    }

    /// The unpacked bytes, in order. Where the compression is damaged they end early, with a notice.
    pub fn read(&self, source: &Source) -> io::Result<Box<dyn BufRead>> {
        self.read_by(source, READ_BYTES)
    }

    pub fn read_by(&self, source: &Source, read_bytes: u64) -> io::Result<Box<dyn BufRead>> {
        let stored = BufReader::with_capacity(read_bytes.min(source.size).max(1) as usize, self.stored(source)?);
        Ok(source.codecs.iter().fold(Box::new(stored), |packed, codec| {
            let unpacked = UntilDamage {
                bytes: codec.reader(packed),
                input: self.clone(),
                path: source.path.clone(),
                stored: source.size,
                read: 0,
            };
            Box::new(BufReader::with_capacity(read_bytes.min(256 << 10) as usize, unpacked))
        }))
    }

    /// Unbuffered. A compressed source is unpacked into memory first.
    pub fn seekable(&self, source: &Source) -> io::Result<Box<dyn ReadSeek>> {
        if source.codecs.is_empty() {
            Ok(Box::new(self.stored(source)?))
        } else {
            Ok(Box::new(Cursor::new(self.bytes(source)?)))
        }
    }

    /// The whole of a file, for the formats that are small.
    pub fn bytes(&self, source: &Source) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if source.size <= MAX_BYTES_IN_MEMORY {
            bytes.try_reserve_exact(source.size as usize)?;
            self.read(source)?.take(MAX_BYTES_IN_MEMORY).read_to_end(&mut bytes)?;
        }
        if source.size.max(bytes.len() as u64) >= MAX_BYTES_IN_MEMORY {
            let limit = MAX_BYTES_IN_MEMORY >> 20;
            return Err(past_limit(format!("exceeds the limit of {limit} MiB for a file held in memory")));
        }
        Ok(bytes)
    }

    fn stored(&self, source: &Source) -> io::Result<Slice> {
        let mut file = self.storage.open(source.root)?;
        file.seek(SeekFrom::Start(source.offset))?;
        Ok(Slice { file, offset: source.offset, size: source.size, at: 0 })
    }

    pub fn note_damage(&self, path: &str, error: &io::Error) {
        if let Ok(mut notices) = self.damage.lock() {
            notices.add_for(path, "damaged-compression", 1, || {
                format!("Its compressed data is cut off or damaged ({error}). Only what came before is counted.")
            });
        }
    }

    pub fn take_damage(&self) -> Notices {
        self.damage.lock().map(|mut notices| std::mem::take(&mut *notices)).unwrap_or_default()
    }
}

struct Slice {
    file: Box<dyn ReadSeek>,
    offset: u64,
    size: u64,
    at: u64,
}

impl Read for Slice {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        let read = if wanted == 0 { 0 } else { self.file.read(&mut buffer[..wanted])? };
        self.at += read as u64;
        Ok(read)
    }
}

impl Seek for Slice {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        self.file.seek(SeekFrom::Start(self.offset + self.at.min(self.size)))?;
        Ok(self.at)
    }
}

struct UntilDamage {
    bytes: Box<dyn Read>,
    input: Input,
    path: String,
    stored: u64,
    read: u64,
}

impl Read for UntilDamage {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match self.bytes.read(buffer) {
            Err(error) if error.kind() != io::ErrorKind::FileTooLarge => {
                self.input.note_damage(&self.path, &error);
                self.bytes = Box::new(io::empty());
                0
            }
            read => read?,
        };
        self.read += read as u64;
        check_growth(self.stored, self.read)?;
        Ok(read)
    }
}
