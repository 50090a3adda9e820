//! Which filters an analysis can honour.

use crate::filter::Filter;
use crate::model::Part;

pub const SUMMED: &str = "its numbers are sums that do not say when or where their time was spent";
pub const OTHER_CLOCK: &str = "the range is on the clock of the build's log, which the compilers' traces do not share";

/// What an analysis reads. Its excerpt holds no more, since copying is most of the time that a dragged range takes.
/// Up to `Metrics`, each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    /// Each activity's kind, name and duration, and the metrics that are columns of `kernels`.
    Durations,
    /// Every column of the activities.
    Launches,
    /// Every metric.
    Metrics,
    /// Spans and marks.
    HostEvents,
    /// The same, in the whole part. It applies the filter itself.
    HostEventsInPlace,
    /// The whole part, to which it applies the filter itself.
    AndFilters,
    Sums,
}

impl Reads {
    /// Why it cannot honour a filter, if it cannot.
    pub fn refusal(self, filter: &Filter, part: &Part) -> Option<&'static str> {
        let are_untimed = || !part.activities.is_empty() && part.activities.start.iter().all(Option::is_none);
        match self {
            Self::Sums if filter.cuts_parts() => Some(SUMMED),
            Self::HostEvents | Self::HostEventsInPlace if filter.device.is_some() => {
                Some("the host's events belong to no device")
            }
            _ if self < Self::HostEvents && filter.range.is_some() && are_untimed() => {
                Some("the file does not say when its launches began")
            }
            _ => None,
        }
    }

    pub fn takes_excerpt(self) -> bool {
        self <= Self::HostEvents
    }
}
