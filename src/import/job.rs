//! The unit of reading: some files, their format, and what the planner found out about them.

use super::{Format, FormatId};
use crate::input::Source;
use serde::{Deserialize, Serialize};

/// Files that one importer reads in one go. Jobs run side by side, each in any worker.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub format: FormatId,
    /// The first names the job in messages.
    pub sources: Vec<Source>,
    pub details: JobDetails,
}

/// What a format's planner tells its reader.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum JobDetails {
    /// The job's files stand alone.
    None,
    CppBuild(super::cpp_build::Placement),
    Kokkos(super::kokkos::Membership),
    /// The first `logs` sources are logs, and the others are dumps.
    HloProfile {
        logs: usize,
    },
    /// One of several hosts.
    Xspace {
        rank: i64,
    },
    // These come last, so that both engines number the other variants alike.
    #[cfg(feature = "all-formats")]
    Rocprof(super::rocprof::ProcessDetails),
    #[cfg(feature = "all-formats")]
    ThreadTrace(Box<super::thread_trace::DispatchDetails>),
}

impl Job {
    pub fn new(format: &Format, sources: Vec<Source>) -> Self {
        Self { format: format.id, sources, details: JobDetails::None }
    }

    pub fn with(self, details: JobDetails) -> Self {
        Self { details, ..self }
    }

    /// Every file that it may read: its own, and those that its details name.
    pub fn all_sources_mut(&mut self) -> Vec<&mut Source> {
        let named: Vec<&mut Source> = match &mut self.details {
            #[cfg(feature = "all-formats")]
            JobDetails::ThreadTrace(dispatch) => {
                let code_objects = dispatch.code_objects.iter_mut().map(|(_, source)| source);
                let others = dispatch.other_engines.iter_mut().chain(&mut dispatch.sources);
                code_objects.chain(others).chain(&mut dispatch.counter_names).collect()
            }
            _ => Vec::new(),
        };
        self.sources.iter_mut().chain(named).collect()
    }

    pub fn path(&self) -> &str {
        self.sources.first().map_or("", |source| &source.path)
    }
}
