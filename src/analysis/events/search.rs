//! Finding events by their words.

use super::Events;
use crate::base::StringId;
use crate::model::{EventLane, LaneKind};

/// A lane that the filter leaves.
pub struct Shown<'a> {
    pub id: i64,
    pub lane: &'a EventLane,
    /// Nothing where there is no search.
    pub found: Option<&'a [u32]>,
}

/// In quotes it is a whole name, and also finds the kernels that an operator, range or step of that name launched.
/// Otherwise it is words that a name must all contain, in any case.
pub fn update(events: &Events, search: &str) {
    let (part, search) = (events.part, search.trim());
    let index = part.event_lanes();
    if index.found.borrow().0 == search {
        return;
    } else if search.is_empty() {
        return drop(index.found.take());
    }
    let (whole, lower) =
        (search.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')), search.to_ascii_lowercase());
    let is_meant = |text: &str| match whole {
        Some(whole) => text == whole,
        None => {
            let text = text.to_ascii_lowercase();
            lower.split_whitespace().all(|word| text.contains(word))
        }
    };
    let meant: Vec<bool> = part.strings.iter().map(|(_, text)| is_meant(text)).collect();
    let has = |id: StringId| meant.get(id.index()) == Some(&true);
    let activities = &part.activities;
    let found_in = |(at, lane): (usize, &EventLane)| match lane.kind {
        LaneKind::Spans => part.name_indexes()[at].rows(lane, has),
        LaneKind::Activities => rows_where(&lane.rows, &|row| {
            let launchers = [&activities.operator, &activities.annotation, &activities.step];
            has(activities.name[row]) || whole.is_some() && launchers.iter().any(|names| has(names[row]))
        }),
        LaneKind::Instants => rows_where(&lane.rows, &|row| has(part.marks.name[row])),
        LaneKind::BuildSteps => rows_where(&lane.rows, &|row| is_meant(events.words(lane, row as u32).0)),
        LaneKind::Samples => Vec::new(),
    };
    let found = index.lanes.iter().enumerate().map(found_in).collect();
    index.found.replace((search.into(), found));
}

fn rows_where(rows: &[u32], is_found: &dyn Fn(usize) -> bool) -> Vec<u32> {
    rows.iter().copied().filter(|&row| is_found(row as usize)).collect()
}
