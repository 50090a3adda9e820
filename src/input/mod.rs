//! Turns whatever was dropped into named byte sources, and those into jobs for importers.

mod archive;
mod codec;
mod copies;
mod limits;
mod lookalike;
mod plan;
mod source;

pub use codec::{Codec, zstd_reader};
pub use limits::*;
pub use lookalike::refuse;
pub use plan::{Entry, Head, Job, Plan, Planned};
pub use source::{Input, ReadSeek, Source, Storage, without_extension};
