//! Times that a profiler has added up already.

use crate::base::StringId;

/// A node of a phase tree that the file states. A parent comes before its children.
#[derive(Debug)]
pub struct Phase {
    pub depth: usize,
    pub name: String,
    pub total_ns: i64,
    pub calls: Option<u64>,
    /// The slowest rank's excess over the mean.
    pub imbalance_pct: Option<f64>,
}

impl Phase {
    pub fn new(depth: usize, name: &str, total_ns: i64) -> Self {
        Self { depth, name: name.into(), total_ns, calls: None, imbalance_pct: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TimerKind {
    For,
    Reduce,
    Scan,
    /// Includes whatever ran inside it, so it adds up with nothing.
    Region,
    Copy,
}

impl TimerKind {
    pub const ALL: [Self; 5] = [Self::For, Self::Reduce, Self::Scan, Self::Region, Self::Copy];

    pub fn name(self) -> &'static str {
        ["for", "reduce", "scan", "region", "copy"][self as usize]
    }

    pub fn is_kernel(self) -> bool {
        self < Self::Region
    }
}

/// All calls of one name and kind in one process.
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    pub name: StringId,
    /// As the file spells it, where that is mangled.
    pub raw_name: StringId,
    pub kind: TimerKind,
    pub calls: u64,
    pub seconds: f64,
    /// The shortest and the longest call, in nanoseconds.
    pub range: Option<(i64, i64)>,
}

/// The timers of one process.
#[derive(Debug, Default)]
pub struct Timers {
    pub process: String,
    /// Other processes of the job were given too.
    pub has_peers: bool,
    pub app_seconds: Option<f64>,
    pub rows: Vec<Timer>,
    pub abridged: Option<Abridged>,
}

/// What a report that leaves out its small rows states of the whole.
#[derive(Clone, Copy, Debug)]
pub struct Abridged {
    /// In the kernels that its regions hold and no row lists.
    pub unlisted_kernel_seconds: f64,
    /// Surely outside kernels. The time under no listed row may be kernels too.
    pub min_outside_seconds: f64,
}
