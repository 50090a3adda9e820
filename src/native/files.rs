//! The files at some paths, and the plan for reading them.

use super::Error;
use super::disk::{Disk, STANDARD_INPUT};
use crate::base::{ImportError, Interrupt, printable};
use crate::import::{Plan, Planned};
use crate::input::{Input, ReadSeek, Source, Storage};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

pub struct Files {
    storage: Arc<Interruptible>,
    /// Before any archive is unpacked.
    pub listed: Vec<Source>,
    /// The paths that could not be listed. They are among the plan's refusals too.
    pub unlisted: Vec<ImportError>,
    pub planned: Planned,
}

impl Files {
    /// After an interrupt every read fails, so whatever was read from these files must be thrown away.
    pub fn plan(paths: &[&Path], interrupt: &Interrupt) -> Result<Self, Error> {
        if let Some(missing) = paths.iter().find(|path| !path.exists() && **path != Path::new(STANDARD_INPUT)) {
            let name = printable(&missing.to_string_lossy());
            return Err(Error(format!("{name}: There is no such file or folder. Check the path.")));
        }
        let mut files = Self::list(paths, interrupt);
        files.planned = Plan::make(&files.input(), files.listed.clone());
        files.planned.refusals.extend(files.unlisted.clone());
        Ok(files)
    }

    /// With an empty plan.
    pub(super) fn list(paths: &[&Path], interrupt: &Interrupt) -> Self {
        let storage = Arc::new(Interruptible { disk: Disk::default(), interrupt: interrupt.clone() });
        let (listed, unlisted) = storage.disk.list(paths);
        Self { storage, listed, unlisted, planned: Planned::default() }
    }

    pub fn input(&self) -> Input {
        Input::new(self.storage.clone())
    }

    pub(super) fn bytes_read(&self) -> u64 {
        self.storage.disk.bytes_read()
    }
}

struct Interruptible {
    disk: Disk,
    interrupt: Interrupt,
}

impl Storage for Interruptible {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(InterruptibleFile { file: self.disk.open(root)?, interrupt: self.interrupt.clone() }))
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(u32, u64)> {
        self.disk.keep(bytes)
    }
}

struct InterruptibleFile {
    file: Box<dyn ReadSeek>,
    interrupt: Interrupt,
}

impl Read for InterruptibleFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.interrupt.is_requested() {
            return Err(io::Error::other(Interrupt::MESSAGE));
        }
        self.file.read(buffer)
    }
}

impl Seek for InterruptibleFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
