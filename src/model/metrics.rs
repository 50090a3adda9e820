//! Whatever was measured of each activity.

use super::RowRanges;
use crate::base::{StringId, Strings, Terminology};
use crate::table::{Unit, Value};
use foldhash::HashMap;

/// Metrics times activities. Past it, values are counted as lost.
pub const MAX_METRIC_VALUES: usize = 120_000_000;

/// One quantity of the activities that have it, in its base unit.
#[derive(Debug)]
pub struct Metric {
    /// Analyses know `registers`, `compute_pct`, `memory_pct`, `bytes`, and those of the roofline.
    pub id: String,
    pub label: String,
    pub unit: Unit,
    /// It is one of possibly thousands, so it becomes a column only when the user asks for it.
    pub is_counter: bool,
    values: Vec<f64>,
    texts: Vec<StringId>,
}

impl Metric {
    pub fn get(&self, activity: usize) -> Option<f64> {
        self.values.get(activity).copied().filter(|value| value.is_finite())
    }

    /// The number, else the text.
    pub fn value<'a>(&self, activity: usize, strings: &'a Strings) -> Value<'a> {
        let text = || self.texts.get(activity).and_then(|&text| strings.get(text)).into();
        self.get(activity).map_or_else(text, Value::from)
    }

    pub fn is_text(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether values add up over time, as counts do and rates do not. Both vendors' names tell.
    pub fn adds_up(&self) -> bool {
        let id = self.id.as_str();
        let counts_cycles = id.contains("__cycles_") && [".avg", ".min", ".max"].iter().any(|end| id.ends_with(end));
        let is_amd_counter = id.split_once('_').is_some_and(|(block, name)| {
            let is_capital = |word: &str| word.starts_with(|letter: char| letter.is_ascii_uppercase());
            block.bytes().all(|letter| letter.is_ascii_uppercase()) && is_capital(name) && !name.contains("_per_")
        });
        self.unit != Unit::Percent && (id.ends_with(".sum") || counts_cycles || is_amd_counter)
    }
}

/// What the vendor's tool says of a launch.
#[derive(Debug)]
pub struct Advice {
    pub activity: usize,
    pub title: StringId,
    pub text: StringId,
}

#[derive(Debug, Default)]
pub struct Metrics {
    metrics: Vec<Metric>,
    by_id: HashMap<String, usize>,
    held_values: usize,
    pub lost_values: u64,
    pub advice: Vec<Advice>,
    /// Those of the GPU's vendor.
    pub words: Terminology,
    /// Kernels were replayed or run one by one to read their counters, so the gaps between them are the profiler's.
    pub distort_timeline: bool,
}

impl Metrics {
    /// The position of a metric, which is added if it is new.
    pub fn define(&mut self, id: &str, label: &str, unit: Unit) -> usize {
        self.position(id).unwrap_or_else(|| {
            let (values, texts) = Default::default();
            self.by_id.insert(id.into(), self.metrics.len());
            self.metrics.push(Metric { id: id.into(), label: label.into(), unit, is_counter: false, values, texts });
            self.metrics.len() - 1
        })
    }

    /// Like [`Self::define`], for a metric that goes by the file's own name.
    pub fn define_counter(&mut self, id: &str, unit: impl FnOnce() -> Unit) -> usize {
        self.position(id).unwrap_or_else(|| {
            let metric = self.define(id, id, unit());
            self.metrics[metric].is_counter = true;
            metric
        })
    }

    pub fn relabel(&mut self, metric: usize, label: &str) {
        label.clone_into(&mut self.metrics[metric].label);
    }

    /// Makes room for this many more values, if there is any.
    pub fn reserve_if_possible(&mut self, metric: usize, values: usize) {
        _ = self.metrics[metric].values.try_reserve_exact(values.min(MAX_METRIC_VALUES - self.held_values));
    }

    #[inline(always)]
    pub fn set(&mut self, metric: usize, activity: usize, value: f64) {
        let values = &mut self.metrics[metric].values;
        if values.len() == activity && value.is_finite() && self.held_values < MAX_METRIC_VALUES {
            self.held_values += 1;
            values.push(value);
        } else {
            self.set_out_of_turn(metric, activity, value);
        }
    }

    #[inline(never)]
    fn set_out_of_turn(&mut self, metric: usize, activity: usize, value: f64) {
        if value.is_finite() && self.has_room(self.metrics[metric].values.len(), activity) {
            put(&mut self.metrics[metric].values, activity, value, f64::NAN);
        }
    }

    pub fn set_text(&mut self, metric: usize, activity: usize, text: StringId) {
        if self.has_room(self.metrics[metric].texts.len(), activity) {
            put(&mut self.metrics[metric].texts, activity, text, StringId::NONE);
        }
    }

    #[inline]
    fn has_room(&mut self, held: usize, activity: usize) -> bool {
        let more = (activity + 1).saturating_sub(held);
        let fits = self.held_values + more <= MAX_METRIC_VALUES;
        match fits {
            true => self.held_values += more,
            false => self.lost_values += 1,
        }
        fits
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub fn at(&self, metric: usize) -> &Metric {
        &self.metrics[metric]
    }

    pub fn find(&self, id: &str) -> Option<&Metric> {
        self.position(id).map(|metric| &self.metrics[metric])
    }

    pub fn number(&self, id: &str, activity: usize) -> Option<f64> {
        self.find(id)?.get(activity)
    }

    /// Those that have a value for some activity.
    pub fn iter(&self) -> impl Iterator<Item = &Metric> {
        self.metrics.iter().filter(|metric| !metric.values.is_empty() || !metric.texts.is_empty())
    }

    /// A copy of some of the metrics, for some of the activities.
    pub fn gathered<'a>(&self, metrics: impl Iterator<Item = &'a Metric>, rows: &RowRanges) -> Self {
        let mut gathered = Self { words: self.words, distort_timeline: self.distort_timeline, ..Self::default() };
        for metric in metrics {
            let at = gathered.define(&metric.id, &metric.label, metric.unit.clone());
            gathered.metrics[at].is_counter = metric.is_counter;
            for (place, row) in rows.rows().enumerate() {
                if let Some(number) = metric.get(row) {
                    gathered.set(at, place, number);
                } else if let Some(&text) = metric.texts.get(row).filter(|text| text.is_some()) {
                    gathered.set_text(at, place, text);
                }
            }
        }
        let rows: Vec<usize> = if self.advice.is_empty() { Vec::new() } else { rows.rows().collect() };
        let moved = |advice: &Advice| Some(Advice { activity: rows.binary_search(&advice.activity).ok()?, ..*advice });
        gathered.advice = self.advice.iter().filter_map(moved).collect();
        gathered
    }

    pub fn memory_bytes(&self) -> usize {
        self.metrics.iter().map(|metric| metric.values.capacity() * 8 + metric.texts.capacity() * 4).sum()
    }
}

#[inline]
fn put<T: Copy>(column: &mut Vec<T>, row: usize, value: T, absent: T) {
    if row >= column.len() {
        column.resize(row, absent);
        column.push(value);
    } else {
        column[row] = value;
    }
}
