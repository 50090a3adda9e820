//! Turns whatever was dropped into named byte sources, and those into jobs for importers.

mod archive;
mod codec;
mod lookalike;
mod plan;
mod source;

pub use codec::{Codec, zstd_reader};
pub use lookalike::refuse;
pub use plan::{Entry, Head, Job, Plan, Planned};
pub use source::{Input, ReadSeek, Source, Storage};

/// Archives and compression, one inside another.
pub const MOST_LAYERS: usize = 8;
/// Files in one drop, with those inside archives.
pub const MOST_FILES: usize = 1_000_000;
/// What a compressed file may unpack to.
pub const MOST_UNPACKED_BYTES: u64 = 64 << 30;
/// What is read whole into memory, for the formats that need that.
pub const MOST_BYTES_IN_MEMORY: u64 = 1536 << 20;

pub fn check_unpacked(bytes: u64) -> std::io::Result<()> {
    let limit = MOST_UNPACKED_BYTES >> 30;
    match bytes > MOST_UNPACKED_BYTES {
        true => Err(std::io::Error::other(format!("it unpacks to more than the limit of {limit} GiB"))),
        false => Ok(()),
    }
}
