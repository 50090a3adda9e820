//! Turns whatever was dropped into named sources of bytes.

mod archive;
mod codec;
mod gunzip;
mod head;
mod limits;
mod source;

pub use archive::Archive;
pub use codec::{Codec, zstd_reader};
pub use gunzip::Gunzip;
pub use head::{Head, unrelated_kind};
pub use limits::{MAX_BYTES_IN_MEMORY, MAX_FILES, MAX_LAYERS, check_unpacked, past_limit};
pub use source::{Input, ReadSeek, Source, Storage};
