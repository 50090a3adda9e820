//! The id of a table, as the command line, an address and a summary spell it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// Any name makes one, because a summary may hold tables that this release does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableId(&'static str);

impl TableId {
    pub const ANNOTATIONS: Self = Self("annotations");
    pub const BLOCKS: Self = Self("blocks");
    pub const BUILD_ACTIVITY: Self = Self("build-activity");
    pub const BUILD_STEPS: Self = Self("build-steps");
    pub const CLASSES: Self = Self("classes");
    pub const CLASS_KERNELS: Self = Self("class-kernels");
    pub const COLLECTIVES: Self = Self("collectives");
    pub const COLLECTIVE_CALLS: Self = Self("collective-calls");
    pub const COPIES: Self = Self("copies");
    pub const COUNTER_RANGES: Self = Self("counter-ranges");
    pub const DEVICES: Self = Self("devices");
    pub const EFFICIENCY: Self = Self("efficiency");
    pub const ENGINES: Self = Self("engines");
    pub const EVENTS: Self = Self("events");
    pub const FLAME: Self = Self("flame");
    pub const FLAME_INCLUDES: Self = Self("flame-includes");
    pub const FLAME_KERNELS: Self = Self("flame-kernels");
    pub const FLAME_REGIONS: Self = Self("flame-regions");
    pub const FLAME_SPANS: Self = Self("flame-spans");
    pub const FLAME_TEMPLATES: Self = Self("flame-templates");
    pub const FUNCTIONS: Self = Self("functions");
    pub const HEADERS: Self = Self("headers");
    pub const HEADER_CHILDREN: Self = Self("header-children");
    pub const HEADER_UNITS: Self = Self("header-units");
    pub const HLO_CATEGORIES: Self = Self("hlo-categories");
    pub const HLO_METRICS: Self = Self("hlo-metrics");
    pub const HLO_OPS: Self = Self("hlo-ops");
    pub const IDLE: Self = Self("idle");
    pub const INCLUDES: Self = Self("includes");
    pub const INCLUDE_CHAINS: Self = Self("include-chains");
    pub const ISA: Self = Self("isa");
    pub const ITERATIONS: Self = Self("iterations");
    pub const ITERATION_CLASSES: Self = Self("iteration-classes");
    pub const ITERATION_PHASES: Self = Self("iteration-phases");
    pub const KERNELS: Self = Self("kernels");
    pub const KERNEL_METRICS: Self = Self("kernel-metrics");
    pub const KERNEL_OCCUPANCY: Self = Self("kernel-occupancy");
    pub const KERNEL_ORIGINS: Self = Self("kernel-origins");
    pub const LAUNCHES: Self = Self("launches");
    pub const LAUNCH_ORDER: Self = Self("launch-order");
    pub const LAUNCH_SEQUENCE: Self = Self("launch-sequence");
    pub const LINKS: Self = Self("links");
    pub const LINK_PHASES: Self = Self("link-phases");
    pub const LISTING: Self = Self("listing");
    pub const LOOPS: Self = Self("loops");
    pub const MARKS: Self = Self("marks");
    pub const MEMORY: Self = Self("memory");
    pub const MEMORY_HOLDERS: Self = Self("memory-holders");
    pub const METRICS: Self = Self("metrics");
    pub const MODULES: Self = Self("modules");
    pub const MODULE_KERNELS: Self = Self("module-kernels");
    pub const MODULE_TYPES: Self = Self("module-types");
    pub const NAMESPACES: Self = Self("namespaces");
    pub const OPERATORS: Self = Self("operators");
    pub const OPERATOR_SHAPES: Self = Self("operator-shapes");
    pub const PHASES: Self = Self("phases");
    pub const PHASE_KERNELS: Self = Self("phase-kernels");
    pub const PROCESSES: Self = Self("processes");
    pub const PROCESS_KERNELS: Self = Self("process-kernels");
    pub const PROCESS_TIMES: Self = Self("process-times");
    pub const RANKS: Self = Self("ranks");
    pub const RANK_STEPS: Self = Self("rank-steps");
    pub const REGIONS: Self = Self("regions");
    pub const REPLAY: Self = Self("replay");
    pub const SOURCE_FILES: Self = Self("source-files");
    pub const SOURCE_LINES: Self = Self("source-lines");
    pub const SPANS: Self = Self("spans");
    pub const SQL: Self = Self("sql");
    pub const STEPS: Self = Self("steps");
    pub const STREAMS: Self = Self("streams");
    pub const SYNCS: Self = Self("syncs");
    pub const TARGET_TEMPLATES: Self = Self("target-templates");
    pub const TEMPLATES: Self = Self("templates");
    pub const TEMPLATE_CHILDREN: Self = Self("template-children");
    pub const TEMPLATE_SETS: Self = Self("template-sets");
    pub const TEMPLATE_UNITS: Self = Self("template-units");
    pub const TIMELINE: Self = Self("timeline");
    pub const TOTALS: Self = Self("totals");
    pub const UNITS: Self = Self("units");
    pub const UNIT_FUNCTIONS: Self = Self("unit-functions");
    pub const UNIT_HEADERS: Self = Self("unit-headers");
    pub const UNIT_PHASES: Self = Self("unit-phases");
    pub const UNIT_TEMPLATES: Self = Self("unit-templates");
    pub const WAITS: Self = Self("waits");
    pub const WAVES: Self = Self("waves");
    pub const WAVE_COUNTERS: Self = Self("wave-counters");

    /// For a name from outside the program. Each distinct name is kept for good, so that an id can be copied freely.
    pub fn named(name: &str) -> Self {
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = names.get(name).copied().unwrap_or_else(|| String::leak(name.to_owned()));
        names.insert(kept);
        Self(kept)
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl Serialize for TableId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0)
    }
}

impl<'de> Deserialize<'de> for TableId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::named(&name))
    }
}
