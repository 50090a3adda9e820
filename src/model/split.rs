//! Splits a part that holds several ranks into one part for each.

use super::{Part, RowRanges, SpanRow};
use crate::base::StringId;

impl Part {
    /// A copy with the spans of the threads for which `has_process` holds, and with these activities and marks.
    /// Nothing may be derived from the part yet.
    pub fn subset(&self, has_process: impl Fn(StringId) -> bool, activities: &RowRanges, marks: &RowRanges) -> Self {
        let has_track: Vec<bool> = self.tracks.iter().map(|track| has_process(track.process)).collect();
        let spans = RowRanges::of(self.spans.len(), |row| has_track[self.spans.track[row] as usize]);
        let mut subset = Self {
            spans: self.spans.gathered(&spans),
            marks: self.marks.gathered(marks),
            activities: self.activities.gathered(activities),
            metrics: self.metrics.gathered(self.metrics.iter(), activities),
            ..self.without_events()
        };
        let mut new_rows = vec![SpanRow::NONE; self.spans.len()];
        for (new, old) in spans.rows().enumerate() {
            new_rows[old] = SpanRow::new(new);
        }
        for launch in &mut subset.activities.launch {
            *launch = launch.get().map_or(SpanRow::NONE, |old| new_rows[old]);
        }
        let old_activities: Vec<usize> = activities.rows().collect();
        subset.arguments = self.arguments.renumbered(&new_rows, |old| old_activities.binary_search(&old).ok());
        subset.arguments.backward_flows.retain(|flow| has_track[flow.track as usize]);
        let allocations = RowRanges::of(self.allocations.len(), |row| has_track[self.allocations.track[row] as usize]);
        subset.allocations = self.allocations.gathered(&allocations);
        subset
    }

    /// A copy of what describes the part.
    pub fn without_events(&self) -> Self {
        Self {
            info: self.info.clone(),
            clock_offset_ns: self.clock_offset_ns,
            recording_end: self.recording_end,
            strings: self.strings.clone(),
            tracks: self.tracks.clone(),
            gpus: self.gpus.clone(),
            class_rules: self.class_rules.clone(),
            has_operators: self.has_operators,
            ranges_are_phases: self.ranges_are_phases,
            ..Self::default()
        }
    }
}
