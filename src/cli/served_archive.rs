//! Many files as one tar archive, which is written while it is read.

use crate::input::{Input, Source};
use std::collections::BTreeMap;
use std::io::{self, PipeReader, Read, Seek, SeekFrom};
use std::thread::JoinHandle;

pub struct Archive {
    bytes: PipeReader,
    writer: Option<JoinHandle<io::Result<()>>>,
}

impl Archive {
    /// `files` are by the name that each has in the archive.
    pub fn of(input: Input, files: BTreeMap<String, Source>) -> io::Result<Self> {
        let (bytes, pipe) = io::pipe()?;
        let writer = std::thread::spawn(move || {
            let mut archive = tar::Builder::new(io::BufWriter::with_capacity(1 << 16, pipe));
            for (name, source) in files {
                let named = |error: io::Error| io::Error::other(format!("{}: {error}", source.path));
                let mut file = input.storage.open(source.root).map_err(named)?;
                // The file may have been written again since it was listed.
                let size = file.seek(SeekFrom::End(0))?;
                file.rewind()?;
                let mut header = tar::Header::new_gnu();
                header.set_size(size);
                header.set_mode(0o644);
                archive.append_data(&mut header, name, file.take(size)).map_err(named)?;
            }
            archive.finish()
        });
        Ok(Self { bytes, writer: Some(writer) })
    }
}

impl Read for Archive {
    /// Fails at the end if a file could not be read. The download then breaks off, rather than lack that file unseen.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        if read == 0
            && let Some(writer) = self.writer.take()
        {
            writer.join().map_err(|_| io::ErrorKind::Other)??;
        }
        Ok(read)
    }
}
