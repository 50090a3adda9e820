//! Lines up the clocks of a job's ranks.
//!
//! An all-reduce ends at nearly the same moment on every rank, so the difference of its recorded ends is the
//! difference of the clocks.

use super::{PartId, PartInfo};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// The ends of one collective differ by this much on a shared clock too.
const SAME_CLOCK_NS: i64 = 100_000;
/// One pair of ends could agree by chance.
const FEWEST_SHARED: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CollectiveEnd {
    /// Equal on the ranks that take part in this collective.
    pub key: u64,
    pub end_ns: i64,
}

/// The median of the differences, if most of them lie near it. It is 0 where the clocks agree.
fn agreed_offset(mut differences: Vec<i64>) -> Option<i64> {
    differences.sort_unstable();
    let median = *differences.get(differences.len() / 2)?;
    let tolerance = (median.unsigned_abs() / 4).clamp(SAME_CLOCK_NS as u64, 10 * SAME_CLOCK_NS as u64);
    let agreeing = differences.iter().filter(|difference| difference.abs_diff(median) <= tolerance).count();
    let is_agreed = agreeing >= FEWEST_SHARED && agreeing * 2 > differences.len();
    is_agreed.then_some(if median.saturating_abs() > SAME_CLOCK_NS { median } else { 0 })
}

/// What to add to the times of each part whose clock differs from that of the lowest rank.
pub fn clock_shifts(parts: &[&PartInfo]) -> Vec<(PartId, i64)> {
    let mut pending: Vec<&PartInfo> = parts.iter().copied().filter(|part| !part.collective_ends.is_empty()).collect();
    pending.sort_by_key(|part| &part.about.ranks);
    let mut known_ends: HashMap<u64, i64> = HashMap::default();
    let mut shifts = Vec::new();
    // A rank may share a group only with one that is lined up in a later round.
    loop {
        let count_before = pending.len();
        pending.retain(|part| {
            let difference = |end: &CollectiveEnd| Some(known_ends.get(&end.key)?.saturating_sub(end.end_ns));
            let differences = part.collective_ends.iter().filter_map(difference).collect();
            let shift = if known_ends.is_empty() { Some(0) } else { agreed_offset(differences) };
            let Some(shift) = shift else { return true };
            for end in &part.collective_ends {
                known_ends.entry(end.key).or_insert(end.end_ns.saturating_add(shift));
            }
            if shift != 0 {
                shifts.push((part.id, shift));
            }
            false
        });
        if pending.len() == count_before {
            return shifts;
        }
    }
}
