//! How much a drop may hold. Each limit is far above what profilers write.

use std::io;

/// Archives and compression, one inside another.
pub const MAX_LAYERS: usize = 8;
/// Files in one drop, with those inside archives.
pub const MAX_FILES: usize = 1_000_000;
/// What a compressed file may unpack to, and all the compressed archives of a drop together.
pub const MAX_UNPACKED_BYTES: u64 = 64 << 30;
/// What is read whole into memory, for the formats that need that.
pub const MAX_BYTES_IN_MEMORY: u64 = 1536 << 20;
/// Times its stored size. It keeps a few kilobytes from unpacking for minutes.
const MAX_GROWTH: u64 = 10_000;
const FREE_GROWTH_BYTES: u64 = 64 << 20;

/// Unlike damage, which ends a file early, this refuses it. `fault` goes on from "It".
pub fn past_limit(fault: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, fault)
}

pub fn check_unpacked(bytes: u64) -> io::Result<()> {
    match bytes > MAX_UNPACKED_BYTES {
        true => Err(past_limit(format!("unpacks to more than the limit of {} GiB", MAX_UNPACKED_BYTES >> 30))),
        false => Ok(()),
    }
}

pub(super) fn check_growth(stored_bytes: u64, unpacked_bytes: u64) -> io::Result<()> {
    match unpacked_bytes > FREE_GROWTH_BYTES.max(stored_bytes.saturating_mul(MAX_GROWTH)) {
        true => Err(past_limit(format!("unpacks to more than the limit of {MAX_GROWTH} times its size"))),
        false => check_unpacked(unpacked_bytes),
    }
}
