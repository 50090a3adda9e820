//! What happens on the host's threads.

use crate::base::StringId;

/// A thread, or one series of asynchronous events. Spans nest within a track.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub process: StringId,
    pub name: StringId,
    pub role: ThreadRole,
    /// It is the first thread of its process.
    pub is_main: bool,
}

impl Track {
    /// The first thread of a process has the process's id.
    pub fn new(process: StringId, name: StringId) -> Self {
        Self { process, name, role: ThreadRole::Unknown, is_main: name == process }
    }
}

/// What the file says of a track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ThreadRole {
    Unknown,
    /// It runs a forward pass that autograd records.
    Forward,
    /// It runs the backward pass for another thread.
    Autograd,
    /// No thread: its ranges belong to the whole process.
    Process,
    /// No thread: a device marks its steps here.
    Device,
}

/// The row of a span, or none, in a quarter of the space of an `Option<usize>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpanRow(u32);

impl SpanRow {
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(row: usize) -> Self {
        Self(row as u32)
    }

    #[inline(always)]
    pub fn get(self) -> Option<usize> {
        (self != Self::NONE).then_some(self.0 as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    Plain,
    /// A framework's operator.
    Operator,
    /// A range that the user named.
    Annotation,
    /// A training step.
    Step,
    /// A call into the GPU's runtime or driver.
    Call,
    /// The profiler's own work, which holds the program up.
    ProfilerOverhead,
}

columns! {
    Spans of Span {
        track: u32,
        start: i64,
        /// Never negative.
        duration: i64,
        name: StringId,
        /// What it worked on: an operator's input shapes, a header's path.
        detail: StringId,
        kind: SpanKind,
    }
}

columns! {
    /// Instants, and the samples of counters.
    Marks of Mark {
        time: i64,
        name: StringId,
        /// Not a number for an instant.
        value: f64,
    }
}

impl Span {
    pub fn end(&self) -> i64 {
        self.start.saturating_add(self.duration)
    }
}

impl Spans {
    /// By track, then start, then longest first, so that a span comes before those inside it.
    /// Gives the old row of each span.
    pub fn put_in_order(&mut self) -> Vec<u32> {
        // The rows are grouped by track first, since a track's spans are mostly in order already.
        let track_count = self.track.iter().max().map_or(0, |&last| last as usize + 1);
        let mut span_counts = vec![0; track_count];
        for &track in &self.track {
            span_counts[track as usize] += 1;
        }
        let mut rows_by_track: Vec<Vec<u32>> = span_counts.into_iter().map(Vec::with_capacity).collect();
        for (row, &track) in (0..).zip(&self.track) {
            rows_by_track[track as usize].push(row);
        }
        for rows in &mut rows_by_track {
            rows.sort_by_key(|&row| (self.start[row as usize], std::cmp::Reverse(self.duration[row as usize])));
        }
        let rows = rows_by_track.concat();
        self.keep(&rows);
        rows
    }

    #[inline(always)]
    pub fn end(&self, row: usize) -> i64 {
        self.start[row].saturating_add(self.duration[row])
    }

    /// The rows of the steps.
    pub fn steps(&self) -> Vec<usize> {
        (0..self.len()).filter(|&row| self.kind[row] == SpanKind::Step).collect()
    }

    /// Visits each span with the spans that are open at its start, outermost first.
    #[inline(always)]
    pub fn walk(&self, mut visit: impl FnMut(usize, &[usize])) {
        let mut open: Vec<usize> = Vec::new();
        for row in 0..self.len() {
            let encloses = |outer: usize| self.track[outer] == self.track[row] && self.end(outer) > self.start[row];
            while open.last().is_some_and(|&outer| !encloses(outer)) {
                open.pop();
            }
            visit(row, &open);
            open.push(row);
        }
    }
}
