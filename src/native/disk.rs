//! Files and folders on disk as storage.

use crate::base::ImportError;
use crate::input::{ReadSeek, Source, Storage};
use foldhash::HashSet;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, RwLock};
use tempfile::{NamedTempFile, TempPath};
use walkdir::{DirEntry, WalkDir};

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

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// Lists each file and folder once, however many links lead to it.
struct Listing<'a> {
    disk: &'a Disk,
    sources: Vec<Source>,
    refusals: Vec<ImportError>,
    /// Canonical paths.
    seen: HashSet<PathBuf>,
    /// The links to folders, each with its name. They are followed last, so that a folder goes by its own name.
    folder_links: VecDeque<(PathBuf, PathBuf)>,
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Listing<'_> {
    fn add_given(&mut self, path: &Path) -> io::Result<()> {
        if path == Path::new(STANDARD_INPUT) {
            return self.add_stream("standard input", &mut io::stdin());
        }
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            self.add_folder(path, &path.canonicalize()?);
            while let Some((name, folder)) = self.folder_links.pop_front() {
                self.add_folder(&name, &folder);
            }
            Ok(())
        } else if metadata.is_file() {
            self.add_file(path, path.canonicalize()?, metadata.len())
        } else {
            self.add_stream(&shown(path), &mut File::open(path)?)
        }
    }

    /// A pipe can be read only once, so its bytes are kept.
    fn add_stream(&mut self, name: &str, stream: &mut dyn Read) -> io::Result<()> {
        let (root, size) = self.disk.keep(stream)?;
        self.sources.push(Source::whole(name, root, size));
        Ok(())
    }

    fn add_file(&mut self, name: &Path, canonical: PathBuf, size: u64) -> io::Result<()> {
        if self.seen.insert(canonical.clone()) {
            let root = self.disk.add(Root::Given(canonical))?;
            self.sources.push(Source::whole(&shown(name), root, size));
        }
        Ok(())
    }

    fn add_folder(&mut self, name: &Path, canonical: &Path) {
        let name_of = |path: &Path| name.join(path.strip_prefix(canonical).unwrap_or(path));
        if self.seen.contains(canonical) {
            return;
        }
        let mut entries = WalkDir::new(canonical).sort_by_file_name().into_iter();
        while let Some(found) = entries.next() {
            match found {
                Ok(entry) if entry.file_type().is_dir() => {
                    if !self.seen.insert(entry.into_path()) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) => {
                    let name = name_of(entry.path());
                    if let Err(error) = self.add_entry(&name, entry) {
                        self.refuse(&name, error);
                    }
                }
                Err(error) => self.refuse(&name_of(error.path().unwrap_or(canonical)), error.into()),
            }
        }
    }

    /// A file or a link in a folder. Pipes, sockets and devices are passed over.
    fn add_entry(&mut self, name: &Path, entry: DirEntry) -> io::Result<()> {
        let canonical = if entry.path_is_symlink() { entry.path().canonicalize()? } else { entry.into_path() };
        let metadata = canonical.metadata()?;
        if metadata.is_dir() {
            self.folder_links.push_back((name.into(), canonical));
        } else if metadata.is_file() {
            self.add_file(name, canonical, metadata.len())?;
        }
        Ok(())
    }

    fn refuse(&mut self, name: &Path, error: io::Error) {
        self.refusals.push(ImportError::from(error).of(&shown(name)));
    }
}

impl Disk {
    /// The files at and under the paths, each once, and the paths that could not be listed.
    pub fn list(&self, paths: &[&Path]) -> (Vec<Source>, Vec<ImportError>) {
        let mut listing = Listing {
            disk: self,
            sources: Vec::new(),
            refusals: Vec::new(),
            seen: HashSet::default(),
            folder_links: VecDeque::new(),
        };
        for path in paths {
            if let Err(error) = listing.add_given(path) {
                listing.refuse(path, error);
            }
        }
        (listing.sources, listing.refusals)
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
        let read = self.0.read(buffer)?;
        self.1.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
