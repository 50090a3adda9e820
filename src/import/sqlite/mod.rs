//! SQLite databases. Their tables tell which profiler wrote them, and only SQLite can list those.

mod database;
mod pages;

pub use database::{Cell, Database};

use super::{Format, FormatId, Imported, Reader};
use crate::base::ImportError;
use crate::import::Job;
use crate::input::Input;

pub const MAGIC: &[u8] = b"SQLite format 3\0";

pub const FORMATS: &[Format] =
    &[Format::new(FormatId::Sqlite, |head| head.bytes.starts_with(MAGIC).into(), Reader::Pulling(read))];

fn read(job: &Job, input: &Input) -> Imported {
    let database = Database::open(input, &job.sources[0])?;
    if super::nsight::is_export(&database) {
        Ok(super::nsight::read_export(database))
    } else if super::nvprof::is_database(&database) {
        super::nvprof::read(database)
    } else if super::rpd::is_database(&database) {
        super::rpd::read(database)
    } else if super::rocprof::is_analysis(&database) {
        super::rocprof::read_analysis(database)
    } else if super::rocprof::is_recording(&database) {
        super::rocprof::read(job, input)
    } else {
        Err(ImportError::unrelated("a SQLite database of another kind"))
    }
}
