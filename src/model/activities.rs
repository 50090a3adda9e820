//! What runs on a GPU: kernels, copies and fills.

use super::{Class, SpanRow};
use crate::base::StringId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActivityKind {
    Kernel,
    /// A copy or a fill.
    Memory,
    /// A kernel of which only counters were recorded.
    CounterRange,
    /// A whole graph's launch, whose kernels were not recorded.
    Graph,
}

columns! {
    /// In the file's order.
    Activities of Activity {
        kind: ActivityKind,
        name: StringId,
        start: Option<i64>,
        /// Never negative.
        duration: Option<i64>,
        device: Option<i32>,
        stream: Option<i64>,
        /// In blocks. An axis of 0 means that the shape is unknown; the first may still hold its product.
        grid: [u32; 3],
        block: [u32; 3],
        /// The host's call that launched it.
        launch: SpanRow,
        /// When that call began. Some files state this without a span.
        call_start: Option<i64>,
        call: StringId,
        operator: StringId,
        /// The operator's input shapes.
        shapes: StringId,
        annotation: StringId,
        step: StringId,
        /// The named ranges around the launch call, outermost first, as a path of phases.
        ranges: StringId,
        is_from_graph: bool,
        /// Of a kernel. [`super::Part::classify`] sets it.
        class: Class,
    }
}

impl Activity {
    /// An activity of which nothing else is known yet.
    pub fn new(kind: ActivityKind, name: StringId) -> Self {
        Self {
            kind,
            name,
            start: None,
            duration: None,
            device: None,
            stream: None,
            grid: [0; 3],
            block: [0; 3],
            launch: SpanRow::NONE,
            call_start: None,
            call: StringId::NONE,
            operator: StringId::NONE,
            shapes: StringId::NONE,
            annotation: StringId::NONE,
            step: StringId::NONE,
            ranges: StringId::NONE,
            is_from_graph: false,
            class: Class::OTHER,
        }
    }

    pub fn grid_size(&self) -> Option<i128> {
        size(self.grid)
    }

    pub fn block_size(&self) -> Option<i128> {
        size(self.block)
    }
}

fn size(shape: [u32; 3]) -> Option<i128> {
    let axes = if shape[1..] == [0, 0] { &shape[..1] } else { &shape };
    Some(axes.iter().map(|&axis| i128::from(axis)).product()).filter(|&size| size > 0)
}

impl Activities {
    pub fn has(&self, kind: ActivityKind) -> bool {
        self.kind.contains(&kind)
    }

    #[inline(always)]
    pub fn interval(&self, row: usize) -> Option<(i64, i64)> {
        let start = self.start[row]?;
        Some((start, start.saturating_add(self.duration[row]?)))
    }

    pub fn are_timed(&self) -> bool {
        (0..self.len()).any(|row| self.interval(row).is_some())
    }

    pub fn rows_of(&self, kind: ActivityKind) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&row| self.kind[row] == kind)
    }

    pub fn of_kind(&self, kind: ActivityKind) -> impl Iterator<Item = (usize, Activity)> {
        self.rows_of(kind).map(|row| (row, self.get(row)))
    }
}
