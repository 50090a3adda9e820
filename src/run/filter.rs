//! The part of a run that its tables are narrowed to.

use crate::table::{Unit, readable};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Its conditions combine. The default lets everything pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// In nanoseconds since the run's first event. The end is not part of it.
    pub range: Option<(i64, i64)>,
    pub step: Option<String>,
    pub rank: Option<i64>,
    pub device: Option<i64>,
    /// Leaves out warm-up and stray kernels.
    pub steady: bool,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        *self != Self::default()
    }

    pub fn without_rank(&self) -> Self {
        Self { rank: None, ..self.clone() }
    }

    /// Whether it chooses among the events of a part. A rank chooses whole parts instead.
    pub fn cuts_parts(&self) -> bool {
        self.without_rank().is_active()
    }

    /// In words, such as `ProfilerStep#3, rank 1`.
    pub fn describe(&self) -> String {
        let moment = |time: i64| readable(time.into(), &Unit::Moment);
        let words = [
            self.steady.then(|| "the steady state".to_owned()),
            self.step.clone(),
            self.rank.map(|rank| format!("rank {rank}")),
            self.device.map(|device| format!("device {device}")),
            self.range.map(|(from, to)| format!("{} to {}", moment(from), moment(to))),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Sets a condition from the text of a value, or clears it if that text is empty or cannot be read.
    pub fn set(&mut self, condition: Condition, value: &str) {
        match condition {
            Condition::Step => self.step = Some(value.to_owned()).filter(|step| !step.is_empty()),
            Condition::Rank => self.rank = value.trim().parse().ok(),
            Condition::Device => self.device = value.trim().parse().ok(),
        }
    }

    pub fn get(&self, condition: Condition) -> Option<String> {
        match condition {
            Condition::Step => self.step.clone(),
            Condition::Rank => self.rank.map(|rank| rank.to_string()),
            Condition::Device => self.device.map(|device| device.to_string()),
        }
    }
}

/// The conditions of a filter that choose one value from a list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    Step,
    Rank,
    Device,
}

/// Why a table cannot honour a filter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FilterRefusal {
    Summed,
    OtherClock,
    HostHasNoDevice,
    Untimed,
    /// The table was added up under other class rules.
    OtherClasses,
}

impl fmt::Display for FilterRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self {
            Self::OtherClasses => {
                return f.write_str("These class rules cannot apply here, because the kernels were added up under other rules. Remove the rules, or open the trace itself.");
            }
            Self::Summed => "its numbers are sums that do not say when or where their time was spent",
            Self::OtherClock => {
                "the range is on the clock of the build's log, which the compilers' traces do not share"
            }
            Self::HostHasNoDevice => "the host's events belong to no device",
            Self::Untimed => "the file does not say when its launches began",
        };
        write!(f, "The filter cannot apply here: {reason}. Clear the filter to see the whole.")
    }
}

/// Whether something from `start` to `end` lies at least partly in a range. An instant at the range's start does.
#[inline(always)]
pub fn overlaps((start, end): (i64, i64), (from, to): (i64, i64)) -> bool {
    start < to && (end > from || start >= from)
}
