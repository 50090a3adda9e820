//! What runs on a GPU: kernels, copies and fills, with whatever was measured of each.

use crate::strings::StringId;
use crate::table::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActivityKind {
    Kernel,
    /// A copy or a fill.
    Memory,
    /// A kernel of which only counters were recorded.
    CounterRange,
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
        /// In blocks. An axis of 0 means that the shape is unknown.
        grid: [u32; 3],
        block: [u32; 3],
        /// When the host's launch call began.
        call_start: Option<i64>,
        call: StringId,
        operator: StringId,
        /// The operator's input shapes.
        shapes: StringId,
        annotation: StringId,
        step: StringId,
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
            call_start: None,
            call: StringId::NONE,
            operator: StringId::NONE,
            shapes: StringId::NONE,
            annotation: StringId::NONE,
            step: StringId::NONE,
        }
    }

    pub fn interval(&self) -> Option<(i64, i64)> {
        Some((self.start?, self.start?.saturating_add(self.duration?)))
    }
}

impl Activities {
    pub fn has(&self, kind: ActivityKind) -> bool {
        self.kind.contains(&kind)
    }

    pub fn of_kind(&self, kind: ActivityKind) -> impl Iterator<Item = (usize, Activity)> {
        (0..self.len()).filter(move |&row| self.kind[row] == kind).map(|row| (row, self.get(row)))
    }
}

/// One quantity of the activities that have it.
#[derive(Debug)]
pub struct Metric {
    /// Analyses know `registers`, `compute_pct`, `memory_pct` and `bytes`.
    pub id: String,
    pub label: String,
    pub unit: Unit,
    values: Vec<f64>,
}

impl Metric {
    pub fn get(&self, activity: usize) -> Option<f64> {
        self.values.get(activity).copied().filter(|value| value.is_finite())
    }
}

#[derive(Debug, Default)]
pub struct Metrics(Vec<Metric>);

impl Metrics {
    /// The position of a metric, which is added if it is new.
    pub fn define(&mut self, id: &str, label: &str, unit: Unit) -> usize {
        self.0.iter().position(|metric| metric.id == id).unwrap_or_else(|| {
            self.0.push(Metric { id: id.into(), label: label.into(), unit, values: Vec::new() });
            self.0.len() - 1
        })
    }

    pub fn set(&mut self, metric: usize, activity: usize, value: f64) {
        let values = &mut self.0[metric].values;
        values.resize(values.len().max(activity + 1), f64::NAN);
        values[activity] = value;
    }

    pub fn find(&self, id: &str) -> Option<&Metric> {
        self.0.iter().find(|metric| metric.id == id)
    }

    /// Those that have a value for some activity.
    pub fn iter(&self) -> impl Iterator<Item = &Metric> {
        self.0.iter().filter(|metric| !metric.values.is_empty())
    }

    pub fn memory_bytes(&self) -> usize {
        self.0.iter().map(|metric| metric.values.capacity() * 8).sum()
    }
}
