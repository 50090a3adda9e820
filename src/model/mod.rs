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

            // Inlined, the fields that the caller ignores are not read. The first engine has no room for that.
            #[cfg_attr(feature = "all-formats", inline(always))]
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

            /// Makes room if there is any. Room that is never written takes no memory.
            pub fn expect(&mut self, rows: usize) {
                $(_ = self.$field.try_reserve_exact(rows);)*
            }

            /// Keeps these rows, in this order.
            pub fn keep(&mut self, rows: &[u32]) {
                $(self.$field = rows.iter().map(|&row| self.$field[row as usize]).collect();)*
            }

            /// A copy of these rows.
            pub fn gathered(&self, rows: &super::Runs) -> Self {
                Self { $($field: rows.gather(&self.$field),)* }
            }

            pub fn memory_bytes(&self) -> usize {
                0 $(+ self.$field.capacity() * size_of::<$type>())*
            }
        }
    };
}

mod activities;
mod build;
mod lanes;
mod metrics;
mod ops;
mod runs;
mod span_sums;
mod spans;
mod summed;
pub mod sweep;
mod waves;

pub use activities::{Activities, Activity, ActivityKind, is_collective};
pub use build::{Build, BuildUnit, Nest, Nested, Step};
pub use lanes::{EventLane, EventLanes, LaneKind};
pub use metrics::{Advice, MOST_METRIC_VALUES, Metric, Metrics};
pub use ops::{CallNode, Cost, Op, Ops, Spent};
pub use runs::Runs;
pub use spans::{Mark, Marks, Span, SpanKind, Spans, Track};
pub use summed::{Abridged, Phase, Timer, TimerKind, Timers};
pub use waves::*;

use crate::notice::Notices;
use crate::run::PartInfo;
use crate::strings::Strings;
use crate::table::Table;
use std::cell::OnceCell;

/// One rank, compiler process or dispatch. Times are nanoseconds on the file's own clock.
#[derive(Debug, Default)]
pub struct Part {
    pub info: PartInfo,
    /// Added to a time, gives the clock that the parts of a run share.
    pub clock_offset_ns: i64,
    pub strings: Strings,
    pub tracks: Vec<Track>,
    /// In the order that [`Spans::put_in_order`] gives.
    pub spans: Spans,
    pub marks: Marks,
    pub activities: Activities,
    /// Of the activities.
    pub metrics: Metrics,
    /// The recorder notes a framework's operators, so a kernel under none is unattributed.
    pub has_operators: bool,
    pub build: Option<Build>,
    pub ops: Option<Ops>,
    pub timers: Option<Timers>,
    pub waves: Option<Box<WaveTrace>>,
    /// The tree that the file states, which stands in for that of the spans.
    pub phases: Vec<Phase>,
    /// Tables that arrive ready-made, as a saved summary's do. They stand in for the analysis of the same name.
    pub tables: Vec<Table>,
    pub derived: Derived,
}

/// What is worked out from a part on first use. Importers do not ask for it, since they still change the part.
#[derive(Debug, Default)]
pub struct Derived {
    lanes: OnceCell<EventLanes>,
    steps: OnceCell<Vec<usize>>,
    span_blocks: OnceCell<Vec<span_sums::Block>>,
    device_times: OnceCell<sweep::DeviceTimes>,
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

    /// The rows of the spans that mark steps.
    pub fn steps(&self) -> &[usize] {
        self.derived.steps.get_or_init(|| self.spans.steps())
    }

    pub fn memory_bytes(&self) -> usize {
        let events = self.spans.memory_bytes() + self.marks.memory_bytes() + self.activities.memory_bytes();
        let events = events + self.build.as_ref().map_or(0, Build::memory_bytes);
        let events = events + self.timers.as_ref().map_or(0, |timers| size_of_val(&timers.rows[..]));
        let events = events + self.ops.as_ref().map_or(0, |ops| size_of_val(&ops.rows[..]));
        let events = events + self.waves.as_ref().map_or(0, |trace| trace.memory_bytes());
        events + self.metrics.memory_bytes() + self.strings.memory_bytes()
    }
}
