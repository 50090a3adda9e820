//! Lists the files in a zip or tar archive as ranges of it, so that any worker can read any of them.

use super::{Codec, Input, MAX_FILES, Source};
use crate::base::{ImportError, Notices};
use std::io::BufReader;
use zip::CompressionMethod;

#[derive(Clone, Copy)]
pub enum Archive {
    Zip,
    Tar,
}

impl Archive {
    #[inline]
    pub fn sniff(head: &[u8]) -> Option<Self> {
        if !crate::IS_FULL {
            None
        } else if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
            Some(Self::Zip)
        } else {
            head.get(257..262).filter(|magic| magic == b"ustar").map(|_| Self::Tar)
        }
    }

    /// The archive is not compressed as a whole. The list ends just past [`MAX_FILES`].
    pub fn list(self, input: &Input, archive: &Source, notices: &mut Notices) -> Result<Vec<Source>, ImportError> {
        match self {
            Self::Zip => list_zip(input, archive, notices),
            Self::Tar => list_tar(input, archive, notices),
        }
    }
}

fn member(archive: &Source, name: &[u8], offset: u64, size: u64, codec: Option<Codec>) -> Source {
    let name = String::from_utf8_lossy(name).replace('\\', "/");
    Source {
        path: format!("{}/{}", archive.path, name.trim_start_matches("./")),
        root: archive.root,
        offset: archive.offset + offset.min(archive.size),
        size: size.min(archive.size.saturating_sub(offset)),
        codecs: codec.into_iter().collect(),
    }
}

fn list_zip(input: &Input, archive: &Source, notices: &mut Notices) -> Result<Vec<Source>, ImportError> {
    let damaged =
        |error| ImportError::unreadable(format!("This zip archive is damaged or cut off ({error}). Copy it again."));
    let mut zip = zip::ZipArchive::new(BufReader::new(input.seekable(archive)?)).map_err(damaged)?;
    let mut files = Vec::new();
    for index in 0..zip.len() {
        if files.len() > MAX_FILES {
            break;
        }
        let file = zip.by_index_raw(index).map_err(damaged)?;
        let codec = match file.compression() {
            _ if file.is_dir() || file.is_symlink() => continue,
            _ if file.encrypted() => Err("is encrypted"),
            CompressionMethod::STORE => Ok(None),
            CompressionMethod::DEFLATE => Ok(Some(Codec::Deflate)),
            CompressionMethod::ZSTD => Ok(Some(Codec::Zstd)),
            _ => Err("is compressed in a way that tracedrop cannot unpack"),
        };
        let start = file.data_start().unwrap_or(archive.size);
        match codec {
            Ok(codec) => files.push(member(archive, file.name_raw(), start, file.compressed_size(), codec)),
            Err(why) => notices.add_for(&archive.path, "unreadable-archive-entry", 1, || {
                let name = String::from_utf8_lossy(file.name_raw());
                format!("{name} {why}, and is left out. Unpack the archive and give its folder.")
            }),
        }
    }
    Ok(files)
}

fn list_tar(input: &Input, archive: &Source, notices: &mut Notices) -> Result<Vec<Source>, ImportError> {
    let mut files = Vec::new();
    let mut tar = tar::Archive::new(input.seekable(archive)?);
    let mut is_whole = true;
    for file in tar.entries_with_seek()? {
        let (Ok(file), ..=MAX_FILES) = (file, files.len()) else {
            is_whole = false;
            break;
        };
        is_whole &= file.raw_file_position().saturating_add(file.size()) < archive.size;
        if file.header().entry_type().is_file() {
            files.push(member(archive, &file.path_bytes(), file.raw_file_position(), file.size(), None));
        }
    }
    notices.add_for(&archive.path, "damaged-archive", u64::from(!is_whole), || {
        format!("This tar archive is cut off or damaged after {} files. Any later ones are missing.", files.len())
    });
    Ok(files)
}
