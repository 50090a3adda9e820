//! What importers produce and analyses read. What a file does not say is absent, never zero.

/// Declares a row type, and a struct with one `Vec` for each of its fields.
macro_rules! columns {
    ($(#[$doc:meta])* $columns:ident of $row:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Clone, Copy, Debug)]
        pub struct $row {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        $(#[$doc])*
        #[derive(Debug, Default)]
        pub struct $columns {
            $(pub $field: Vec<$type>,)*
        }

        impl $columns {
            /// Gives the new row's position.
            #[inline]
            pub fn push(&mut self, row: $row) -> usize {
                $(self.$field.push(row.$field);)*
                self.len() - 1
            }

            // Inlined, the fields that the caller ignores are not read.
            #[inline(always)]
            pub fn get(&self, row: usize) -> $row {
                $row { $($field: self.$field[row],)* }
            }

            pub fn iter(&self) -> impl Iterator<Item = $row> {
                (0..self.len()).map(|row| self.get(row))
            }

            #[inline]
            pub fn len(&self) -> usize {
                [$(self.$field.len()),*][0]
            }

            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Ignores a failed allocation, because the count is only an estimate.
            pub fn reserve_if_possible(&mut self, estimated_rows: usize) {
                $(_ = self.$field.try_reserve_exact(estimated_rows);)*
            }

            /// Keeps these rows, in this order.
            pub fn keep(&mut self, rows: &[u32]) {
                $(self.$field = rows.iter().map(|&row| self.$field[row as usize]).collect();)*
            }

            /// A copy of these rows.
            pub fn gathered(&self, rows: &super::RowRanges) -> Self {
                Self { $($field: rows.gather(&self.$field),)* }
            }

            pub fn memory_bytes(&self) -> usize {
                0 $(+ self.$field.capacity() * size_of::<$type>())*
            }
        }
    };
}

mod activities;
mod allocations;
pub mod arguments;
mod attribution;
mod build;
pub mod calls;
mod classes;
pub mod collectives;
pub mod formulas;
mod impossible_times;
pub mod intervals;
mod iterations;
mod lanes;
mod lost_work;
mod metrics;
mod name_index;
mod ops;
mod row_ranges;
mod span_sums;
mod spans;
mod split;
mod steady_state;
mod steps;
mod summed;
pub mod sweep;
pub mod tensors;
pub mod waves;

pub use activities::{Activities, Activity, ActivityKind};
pub use allocations::{Allocation, Allocations, memory_device_name};
pub use attribution::{is_backward_node, step_at, without_layout};
pub use build::{Build, BuildUnit, Nest, Nested, Step};
pub use classes::{Class, Classifier, is_communication};
pub use iterations::{Iteration, ServingPhase};
pub use lanes::{EventLane, EventLanes, LaneKind};
pub use metrics::{Advice, MAX_METRIC_VALUES, Metric, Metrics};
pub use ops::{CallNode, Cost, Op, Ops, Spent};
pub use row_ranges::RowRanges;
pub use spans::{Mark, Marks, Span, SpanKind, SpanRow, Spans, ThreadRole, Track};
pub use steps::{StepMark, StepState, StepTime, WorkByStep};
pub use summed::{Abridged, Phase, Timer, TimerKind, Timers};

use crate::base::{Notices, Strings};
use crate::run::{ClassRule, PartInfo};
use crate::table::Table;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

/// Real stacks are far less deep. Spans that merely overlap on one thread can be.
const MAX_ANCESTORS: usize = 2048;

/// A GPU as the file describes it.
#[derive(Clone, Debug, Default)]
pub struct Gpu {
    pub number: Option<i64>,
    pub name: String,
    /// The compute capability, or AMD's like of it.
    pub version: Option<(i64, i64)>,
    /// Multiprocessors, or compute units.
    pub units: Option<i64>,
    pub memory_bytes: Option<i64>,
}

/// One rank, compiler process or dispatch. Times are nanoseconds on the file's own clock.
#[derive(Debug, Default)]
pub struct Part {
    pub info: PartInfo,
    /// Added to a time, gives the clock that the parts of a run share.
    pub clock_offset_ns: i64,
    /// The part of that offset which lines this rank's clock up with the first rank's.
    pub clock_shift_ns: i64,
    /// When the profiler stopped, where the file says so.
    pub recording_end: Option<i64>,
    pub strings: Strings,
    pub tracks: Vec<Track>,
    /// In the order that [`Spans::put_in_order`] gives.
    pub spans: Spans,
    pub marks: Marks,
    pub activities: Activities,
    /// Of the activities.
    pub metrics: Metrics,
    pub arguments: arguments::Arguments,
    pub allocations: Allocations,
    pub gpus: Vec<Gpu>,
    /// In order of start.
    pub iterations: Vec<Iteration>,
    /// The iterations take the place of the spans that mark steps.
    pub iterations_are_steps: bool,
    /// The user's rules, under which the activities have their classes.
    pub class_rules: Vec<ClassRule>,
    /// The recorder notes a framework's operators, so a kernel under none is unattributed.
    pub has_operators: bool,
    /// The ranges around the launch calls are the program's phases, as NVTX and ROCTx ranges are.
    pub ranges_are_phases: bool,
    /// The GPU's timestamps cannot be held against the host's.
    pub has_clock_mismatch: bool,
    pub lost_work: lost_work::LostWork,
    /// Its activities are summed and dropped a batch at a time, to save memory.
    pub is_summed: bool,
    /// Of the activities that were dropped.
    pub summed_step_work: WorkByStep,
    /// In a filtered copy, the row that each activity has in the whole part.
    pub original_rows: Option<RowRanges>,
    pub build: Option<Build>,
    pub ops: Option<Ops>,
    pub timers: Option<Timers>,
    pub waves: Option<Box<waves::WaveTrace>>,
    /// The tree that the file states, which stands in for that of the spans.
    pub phases: Vec<Phase>,
    /// Tables that arrive ready-made, as a saved summary's do. They stand in for the analysis of the same name.
    pub tables: Vec<Table>,
    pub derived: Derived,
}

type Sweeps = RefCell<Vec<(sweep::Coverage, Arc<sweep::DeviceTimes>)>>;

/// What is worked out from a part on first use. Importers do not ask for it, since they still change the part.
#[derive(Debug, Default)]
pub struct Derived {
    lanes: OnceCell<EventLanes>,
    steps: OnceCell<Vec<StepMark>>,
    span_blocks: OnceCell<span_sums::SpanBlocks>,
    span_parents: OnceCell<Vec<SpanRow>>,
    step_times: OnceCell<Vec<StepTime>>,
    steady_state: OnceCell<steady_state::SteadyState>,
    activities_in_order: OnceCell<Vec<(i64, u32)>>,
    collectives: OnceCell<Vec<collectives::Collective>>,
    call_kinds: OnceCell<calls::CallKinds>,
    device_times: Sweeps,
    extent: OnceCell<Option<(i64, i64)>>,
}

impl Part {
    pub fn new(format: &str) -> Self {
        let mut part = Self::default();
        part.info.about.format = format.into();
        part
    }

    pub fn notices(&mut self) -> &mut Notices {
        &mut self.info.about.notices
    }

    pub fn rank(&self) -> Option<i64> {
        self.info.about.ranks.first().copied()
    }

    /// A time as columns of `Unit::Moment` take it; the run's first event is subtracted after merging.
    pub fn moment(&self, time: i64) -> i64 {
        time.saturating_add(self.clock_offset_ns)
    }

    pub fn shift_clock(&mut self, shift_ns: i64) {
        self.clock_offset_ns = self.clock_offset_ns.saturating_add(shift_ns.saturating_sub(self.clock_shift_ns));
        self.clock_shift_ns = shift_ns;
    }

    /// The first start and the last end of all that is timed.
    pub fn extent(&self) -> Option<(i64, i64)> {
        let (mut first, mut last) = (i64::MAX, i64::MIN);
        for row in 0..self.spans.len() {
            (first, last) = (first.min(self.spans.start[row]), last.max(self.spans.end(row)));
        }
        let marks = self.marks.time.iter().map(|&time| (time, time));
        let others = marks.chain((0..self.activities.len()).filter_map(|row| self.activities.interval(row)));
        Some(others.fold((first, last), |a, b| (a.0.min(b.0), a.1.max(b.1)))).filter(|(first, last)| first <= last)
    }

    /// Like [`Self::extent`], for a part that no longer changes.
    pub fn kept_extent(&self) -> Option<(i64, i64)> {
        *self.derived.extent.get_or_init(|| self.extent())
    }

    /// Sorts the spans, and keeps the activities' links to them.
    pub fn put_spans_in_order(&mut self) {
        let old_rows = self.spans.put_in_order();
        self.relink(&old_rows, old_rows.len());
    }

    /// Drops the other spans, and the activities' links to those.
    pub fn retain_spans(&mut self, is_wanted: impl Fn(Span) -> bool) {
        let count = self.spans.len();
        let kept: Vec<u32> = (0..count as u32).filter(|&row| is_wanted(self.spans.get(row as usize))).collect();
        self.spans.keep(&kept);
        self.relink(&kept, count);
    }

    fn relink(&mut self, old_rows: &[u32], old_count: usize) {
        if self.activities.is_empty() && self.arguments.is_empty() {
            return;
        }
        let mut new_rows = vec![SpanRow::NONE; old_count];
        for (new, &old) in old_rows.iter().enumerate() {
            new_rows[old as usize] = SpanRow::new(new);
        }
        for launch in &mut self.activities.launch {
            *launch = launch.get().map_or(SpanRow::NONE, |old| new_rows[old]);
        }
        self.arguments = self.arguments.renumbered(&new_rows, Some);
    }

    /// The last step of importing GPU work: attributes it, and finds what is lost or cannot be true.
    /// The spans must be in order, and the activities linked to their launch calls.
    pub fn finish_gpu_work(&mut self, unclosed_ranges: &[Span]) {
        self.name_steps_apart();
        self.find_iterations();
        self.attribute(unclosed_ranges);
        self.drop_impossible_times();
        self.find_lost_work();
    }

    /// When an activity's launch call returned. Where the file has only its start, that stands in.
    #[inline(always)]
    pub fn launch_return(&self, activity: usize) -> Option<i64> {
        self.activities.launch[activity].get().map(|call| self.spans.end(call)).or(self.activities.call_start[activity])
    }

    /// For each span, the innermost one that is open at its start.
    pub fn span_parents(&self) -> &[SpanRow] {
        self.derived.span_parents.get_or_init(|| {
            let mut parents = Vec::with_capacity(self.spans.len());
            self.spans.walk(|_, open| parents.push(open.last().map_or(SpanRow::NONE, |&row| SpanRow::new(row))));
            parents
        })
    }

    /// The spans around a span, innermost first.
    pub fn ancestors(&self, span: usize) -> impl Iterator<Item = usize> {
        let (parents, start) = (self.span_parents(), self.spans.start[span]);
        let open = std::iter::successors(parents[span].get(), |&row| parents[row].get());
        open.take(MAX_ANCESTORS).filter(move |&row| start < self.spans.end(row))
    }

    pub fn call_kinds(&self) -> &calls::CallKinds {
        self.derived.call_kinds.get_or_init(|| calls::CallKinds::of(self))
    }

    /// In order of start.
    pub fn steps(&self) -> &[StepMark] {
        self.derived.steps.get_or_init(|| self.step_marks())
    }

    pub fn memory_bytes(&self) -> usize {
        let events = self.spans.memory_bytes() + self.marks.memory_bytes() + self.activities.memory_bytes();
        let events = events + self.build.as_ref().map_or(0, Build::memory_bytes);
        let events = events + self.timers.as_ref().map_or(0, |timers| size_of_val(&timers.rows[..]));
        let events = events + self.ops.as_ref().map_or(0, |ops| size_of_val(&ops.rows[..]));
        let events = events + self.waves.as_ref().map_or(0, |trace| trace.memory_bytes());
        let events = events + self.arguments.memory_bytes() + self.allocations.memory_bytes();
        events + self.metrics.memory_bytes() + self.strings.memory_bytes()
    }
}
