//! The processes of a software build: compilers, linkers, and the steps that ran them.

use crate::base::StringId;

#[derive(Debug)]
pub enum Build {
    Unit(Box<BuildUnit>),
    /// Its spans are the part's; `track` is the main thread.
    Link {
        trace: String,
        track: u32,
        total_ns: i64,
        /// No compiler's trace came with it.
        is_alone: bool,
    },
    Steps(Vec<Step>),
}

/// One compiler process.
#[derive(Debug, Default)]
pub struct BuildUnit {
    pub name: String,
    /// The trace's path under the build's root, which alone tells units apart.
    pub trace: String,
    pub source: Option<String>,
    /// `host`, or a device's architecture.
    pub target: String,
    /// In a build that compiles for GPUs too, what the units of one source file and command share.
    pub command: Option<String>,
    /// On the clock that the parts of a run share.
    pub start: Option<i64>,
    pub total_ns: i64,
    pub frontend_ns: Option<i64>,
    pub backend_ns: Option<i64>,
    pub templates: Nest,
    /// The names of the templates that are classes.
    pub classes: Vec<StringId>,
    pub headers: Nest,
    /// By mangled name.
    pub optimised: Nest,
    pub generated: Nest,
    /// Whether the compiler tells, function by function, the optimiser's time and code generation's alone.
    pub knows_optimised: bool,
    pub knows_generated: bool,
}

/// Spans of one family, nested among themselves. A parent comes before its children.
pub type Nest = Vec<Nested>;

#[derive(Clone, Copy, Debug)]
pub struct Nested {
    pub name: StringId,
    pub depth: u32,
    pub duration: i64,
}

/// The latest run of one command.
#[derive(Debug)]
pub struct Step {
    pub outputs: Vec<String>,
    /// From the start of the invocation that ran it.
    pub start: i64,
    pub duration: i64,
    /// Only these steps share a clock.
    pub in_last_run: bool,
}

impl Build {
    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Unit(unit) => {
                let nests = [&unit.templates, &unit.headers, &unit.optimised, &unit.generated];
                nests.iter().map(|nest| nest.capacity() * size_of::<Nested>()).sum()
            }
            Self::Link { .. } => 0,
            Self::Steps(steps) => steps.len() * 200,
        }
    }
}
