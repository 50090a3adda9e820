//! Which filters an analysis can honour.

use crate::model::Part;
use crate::run::{Filter, FilterRefusal};

/// What an analysis reads. Its filtered copy of the part holds no more, since copying is most of the time that a dragged range takes.
/// Up to `Metrics`, each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reads {
    /// Each activity's kind, name, class and duration, and the metrics that are columns of `kernels`.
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
    pub fn refusal(self, filter: &Filter, part: &Part) -> Option<FilterRefusal> {
        let are_untimed = || !part.activities.is_empty() && part.activities.start.iter().all(Option::is_none);
        match self {
            Self::Sums if filter.cuts_parts() => Some(FilterRefusal::Summed),
            Self::HostEvents | Self::HostEventsInPlace if filter.device.is_some() => {
                Some(FilterRefusal::HostHasNoDevice)
            }
            _ if self < Self::HostEvents && filter.range.is_some() && are_untimed() => Some(FilterRefusal::Untimed),
            _ => None,
        }
    }

    pub fn takes_filtered_part(self) -> bool {
        self <= Self::HostEvents
    }
}
