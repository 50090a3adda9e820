//! The part of a run that its tables are narrowed to. It travels among the run's settings.

use crate::display::readable;
use crate::run::Settings;
use crate::table::Unit;

/// `FROM..TO`, in nanoseconds since the run's first event.
pub const RANGE_FILTER: &str = "range";
pub const STEP_FILTER: &str = "step";
pub const RANK_FILTER: &str = "rank";
pub const DEVICE_FILTER: &str = "device";
/// With any value, leaves out warm-up and stray kernels.
pub const STEADY_FILTER: &str = "steady";
pub const FILTERS: [&str; 5] = [RANGE_FILTER, STEP_FILTER, RANK_FILTER, DEVICE_FILTER, STEADY_FILTER];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter<'a> {
    /// Holds its start, and not its end.
    pub range: Option<(i64, i64)>,
    pub step: Option<&'a str>,
    pub rank: Option<i64>,
    pub device: Option<i64>,
    pub steady: bool,
}

impl<'a> Filter<'a> {
    /// A value that cannot be read filters nothing.
    pub fn of(settings: &'a Settings) -> Self {
        let text = |name| settings.get(name).map(String::as_str);
        let number = |text: &str| text.trim().parse::<i64>().ok();
        let ends =
            text(RANGE_FILTER).and_then(|range| range.split_once("..")).and_then(|(a, b)| number(a).zip(number(b)));
        Self {
            range: ends.map(|(a, b)| (a.min(b), a.max(b))),
            step: text(STEP_FILTER).filter(|step| !step.is_empty()),
            rank: text(RANK_FILTER).and_then(number),
            device: text(DEVICE_FILTER).and_then(number),
            steady: text(STEADY_FILTER).is_some(),
        }
    }

    pub fn is_active(&self) -> bool {
        *self != Self::default()
    }

    /// In words, such as `ProfilerStep#3, rank 1`.
    pub fn describe(&self) -> String {
        let moment = |time: i64| readable(time.into(), &Unit::Moment);
        let words = [
            self.steady.then(|| "the steady state".to_owned()),
            self.step.map(String::from),
            self.rank.map(|rank| format!("rank {rank}")),
            self.device.map(|device| format!("device {device}")),
            self.range.map(|(from, to)| format!("{} to {}", moment(from), moment(to))),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Whether it chooses among the events of a part, as all but a rank do.
    pub fn cuts_parts(&self) -> bool {
        Self { rank: None, ..*self }.is_active()
    }
}

/// Whether something from `start` to `end` lies at least partly in a range. An instant does from the range's start on.
#[inline(always)]
pub fn overlaps((start, end): (i64, i64), (from, to): (i64, i64)) -> bool {
    start < to && (end > from || start >= from)
}
