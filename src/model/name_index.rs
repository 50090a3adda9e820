//! Where in a lane the spans of each name lie, so that a search costs by what it finds and not by the size of the trace.

use super::{EventLane, LaneKind, Part, SpanKind};
use crate::base::StringId;

#[derive(Debug, Default)]
pub struct NameIndex {
    /// Each name, and where its positions end.
    names: Vec<(StringId, u32)>,
    /// Positions in the lane, name after name.
    positions: Vec<u32>,
}

impl NameIndex {
    /// `counts` has a zero for each of the part's strings, and is left so.
    fn of(part: &Part, lane: &EventLane, counts: &mut [u32]) -> Self {
        if lane.kind != LaneKind::Spans {
            return Self::default();
        }
        let mut entries: Vec<(StringId, u32)> = Vec::with_capacity(lane.rows.len());
        for (position, &row) in (0..).zip(&lane.rows) {
            let row = row as usize;
            entries.push((part.spans.name[row], position));
            // A span of no known kind is drawn by its detail, so that is found too.
            if part.spans.kind[row] == SpanKind::Plain && part.spans.detail[row].is_some() {
                entries.push((part.spans.detail[row], position));
            }
        }
        let mut names = Vec::new();
        for &(name, _) in &entries {
            if counts[name.index()] == 0 {
                names.push((name, 0));
            }
            counts[name.index()] += 1;
        }
        // From here on, `counts` has the next free place of each name.
        let mut next_start = 0;
        for (name, end) in &mut names {
            *end = next_start + std::mem::replace(&mut counts[name.index()], next_start);
            next_start = *end;
        }
        let mut positions = vec![0; entries.len()];
        for (name, position) in entries {
            positions[counts[name.index()] as usize] = position;
            counts[name.index()] += 1;
        }
        for (name, _) in &names {
            counts[name.index()] = 0;
        }
        Self { names, positions }
    }

    /// The rows of the lane whose names are wanted, in the lane's order.
    pub fn rows(&self, lane: &EventLane, is_wanted: impl Fn(StringId) -> bool) -> Vec<u32> {
        let mut bits = vec![0_u64; lane.rows.len().div_ceil(64)];
        let mut start = 0;
        for &(name, end) in &self.names {
            if is_wanted(name) {
                for &position in &self.positions[start..end as usize] {
                    bits[position as usize / 64] |= 1 << (position % 64);
                }
            }
            start = end as usize;
        }
        let mut rows = Vec::with_capacity(bits.iter().map(|word| word.count_ones() as usize).sum());
        for (block, mut word) in lane.rows.chunks(64).zip(bits) {
            while word != 0 {
                rows.push(block[word.trailing_zeros() as usize]);
                word &= word - 1;
            }
        }
        rows
    }
}

impl Part {
    /// One for each of [`Part::event_lanes`]. Those of lanes without spans are empty.
    pub fn name_indexes(&self) -> &[NameIndex] {
        self.event_lanes().name_indexes.get_or_init(|| {
            let mut counts = vec![0; self.strings.len()];
            self.event_lanes().lanes.iter().map(|lane| NameIndex::of(self, lane, &mut counts)).collect()
        })
    }
}
