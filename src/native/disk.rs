//! Files and folders on disk as storage.

use crate::base::ImportError;
use crate::input::{ReadSeek, Source, Storage};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, RwLock};
use tempfile::{NamedTempFile, TempPath};

enum Root {
    Given(PathBuf),
    /// Deleted when dropped.
    Unpacked(TempPath),
}

#[derive(Default)]
pub struct Disk {
    roots: RwLock<Vec<Root>>,
    bytes_read: Arc<AtomicU64>,
}

impl Disk {
    /// The files at and under the paths, each once, and the paths that could not be listed.
    pub fn list(&self, paths: &[&Path]) -> (Vec<Source>, Vec<ImportError>) {
        let (mut sources, mut refusals, mut seen) = (Vec::new(), Vec::new(), foldhash::HashSet::default());
        for found in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name()) {
            let path = found.as_ref().map_or_else(|error| error.path(), |entry| Some(entry.path()));
            let name = path.unwrap_or(Path::new("")).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let added = found
                .map_err(|error| error.into_io_error().unwrap_or(io::Error::other("its links form a loop")))
                .and_then(|entry| {
                    if entry.file_type().is_file() && seen.insert(entry.path().canonicalize()?) {
                        let size = entry.metadata()?.len();
                        Ok(Some((self.add(Root::Given(entry.into_path()))?, size)))
                    } else if entry.depth() == 0 && !entry.file_type().is_dir() && !entry.file_type().is_file() {
                        // A pipe can be read only once.
                        self.keep(&mut File::open(entry.path())?).map(Some)
                    } else {
                        Ok(None)
                    }
                });
            match added {
                Ok(added) => sources.extend(added.map(|(root, size)| Source::whole(&name, root, size))),
                Err(error) => refusals.push(ImportError::from(error).of(&name)),
            }
        }
        (sources, refusals)
    }

    fn add(&self, root: Root) -> io::Result<u32> {
        let mut roots = self.roots.write().map_err(|_| io::ErrorKind::Other)?;
        roots.push(root);
        Ok(roots.len() as u32 - 1)
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }
}

impl Storage for Disk {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        let file = match &self.roots.read().map_err(|_| io::ErrorKind::Other)?[root as usize] {
            Root::Given(path) => File::open(path)?,
            Root::Unpacked(path) => File::open(path)?,
        };
        Ok(Box::new(Counted(file, self.bytes_read.clone())))
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(u32, u64)> {
        let mut file = NamedTempFile::new()?;
        let size = io::copy(bytes, &mut file)?;
        Ok((self.add(Root::Unpacked(file.into_temp_path()))?, size))
    }
}

struct Counted(File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| _ = self.1.fetch_add(read as u64, Ordering::Relaxed))
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
