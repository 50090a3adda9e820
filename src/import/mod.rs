//! One module for each format. An importer knows its format and the model, and nothing else.

mod counter_names;
mod cpp_build;
mod event_arguments;
mod format_id;
#[cfg(feature = "all-formats")]
mod gpu;
mod job;
mod kokkos;
mod launch_links;
mod log_text;
#[cfg(feature = "all-formats")]
mod nsight;
#[cfg(feature = "all-formats")]
mod nvprof;
#[cfg(feature = "all-formats")]
mod perfetto;
mod plan;
#[cfg(feature = "all-formats")]
mod printed;
pub mod protobuf;
#[cfg(feature = "all-formats")]
mod rocprof;
#[cfg(feature = "all-formats")]
mod rpd;
mod saved_summary;
#[cfg(feature = "all-formats")]
mod sqlite;
#[cfg(feature = "all-formats")]
mod thread_trace;
mod trace_event;
#[cfg(feature = "all-formats")]
mod trtexec;
mod xla;

pub use event_arguments::{Sought, event_arguments};
pub use format_id::FormatId;
pub use job::{Job, JobDetails};
pub use plan::{Entry, Plan, Planned, refuse};

use crate::base::ImportError;
use crate::input::{Head, Input, unrelated_kind};
use crate::model::Part;

/// The first whose sniffer says yes reads a file.
const FORMATS: &[&[Format]] = &[
    saved_summary::FORMATS,
    #[cfg(feature = "all-formats")]
    thread_trace::FORMATS, // early, since its planner takes the other files of a traced process
    cpp_build::FORMATS,
    kokkos::FORMATS,
    xla::FORMATS,
    #[cfg(feature = "all-formats")]
    perfetto::FORMATS,
    #[cfg(feature = "all-formats")]
    rocprof::FORMATS,
    #[cfg(feature = "all-formats")]
    nsight::FORMATS,
    #[cfg(feature = "all-formats")]
    sqlite::FORMATS,
    #[cfg(feature = "all-formats")]
    trtexec::FORMATS,
    trace_event::FORMATS, // after all other JSON, since it tries any that no other wants
    kokkos::LOG_FORMATS,  // logs last, since they are searched to their end
    xla::LOG_FORMATS,
    #[cfg(feature = "all-formats")]
    printed::FORMATS,
];

const FIRST_ENGINE_FORMATS: &[&[Format]] =
    &[saved_summary::FORMATS, trace_event::FIRST_ENGINE_FORMATS, &[FOR_FULL_ENGINE]];

/// The first engine stops planning at such a file, so it never reads one.
const FOR_FULL_ENGINE: Format =
    Format::new(FormatId::ForFullEngine, may_be_profile, Reader::Pulling(|_, _| Ok(Vec::new())));

fn may_be_profile(head: &Head) -> Sniff {
    (!head.bytes.is_empty() && unrelated_kind(head.bytes).is_none()).into()
}

pub fn formats() -> impl Iterator<Item = &'static Format> {
    const { if crate::IS_FULL { FORMATS } else { FIRST_ENGINE_FORMATS } }.iter().copied().flatten()
}

/// What a table that no format wants lacks, if it has some of a profiler's columns.
pub fn lacking_column(head: &Head) -> Option<String> {
    cfg_select! {
        feature = "all-formats" => gpu::csv_file::lacking_column(head),
        _ => { _ = head; None }
    }
}

pub struct Format {
    pub id: FormatId,
    pub sniff: fn(&Head) -> Sniff,
    /// For formats whose files belong together, or repeat one another.
    pub plan: Option<fn(&mut Plan)>,
    pub reader: Reader,
}

impl Format {
    pub const fn new(id: FormatId, sniff: fn(&Head) -> Sniff, reader: Reader) -> Self {
        Self { id, sniff, plan: None, reader }
    }
}

pub enum Sniff {
    Yes,
    /// Only reading it can tell. It is tried if no other format says yes.
    Perhaps,
    No,
    /// It is known, and of no use as it is.
    Refuse(ImportError),
}

impl From<bool> for Sniff {
    fn from(matches: bool) -> Self {
        if matches { Self::Yes } else { Self::No }
    }
}

pub type Imported = Result<Vec<Part>, ImportError>;

pub enum Reader {
    /// Is fed the job's first source in chunks, so that a browser can read ahead while it parses.
    Streaming(fn(&Job) -> Box<dyn Stream>),
    /// Reads the job's sources as it likes.
    Pulling(fn(&Job, &Input) -> Imported),
}

pub trait Stream {
    /// Takes the next bytes, cut anywhere.
    fn push(&mut self, chunk: &[u8]);
    /// The events that have been read, for the running totals of a large file.
    fn part_so_far(&self) -> Option<&Part> {
        None
    }
    fn finish(self: Box<Self>) -> Imported;
}
