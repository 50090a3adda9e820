//! From each activity to its launch call, and from there to the named ranges around the call.

use crate::model::{Part, Span, SpanKind};
use crate::strings::StringId;
use crate::table::child_path;
use foldhash::HashMap;

/// Ranges inside this many others count as their ancestor.
const DEEPEST_RANGE: usize = 32;

/// A process, and the number that it gives to a call and to the work that the call launches.
pub type Correlation = (i64, i64);

#[derive(Default)]
pub struct Launches {
    calls: Vec<(Correlation, Span)>,
    activities: Vec<(Correlation, usize)>,
    /// Each with the track of the thread that began it.
    ranges: Vec<(u32, Span)>,
}

impl Launches {
    pub fn call(&mut self, part: &mut Part, correlation: Option<Correlation>, span: Span) {
        self.calls.extend(correlation.map(|correlation| (correlation, span)));
        part.spans.push(span);
    }

    pub fn activity(&mut self, correlation: Option<Correlation>, activity: usize) {
        self.activities.extend(correlation.map(|correlation| (correlation, activity)));
    }

    /// A range that holds the calls made on `thread` while it lasts.
    pub fn range(&mut self, thread: u32, span: Span) {
        self.ranges.push((thread, span));
    }

    /// Also puts the part's spans in order.
    pub fn attribute(mut self, part: &mut Part) {
        // Where one call is nested in another of the same number, the outer one is the user's.
        self.calls.sort_by_key(|(correlation, call)| (*correlation, call.start));
        let call_of = |correlation| {
            let found = self.calls.get(self.calls.partition_point(|(other, _)| *other < correlation))?;
            (found.0 == correlation && found.1.kind == SpanKind::Call).then_some(&found.1)
        };
        let mut launches: Vec<(&Span, usize)> =
            self.activities.iter().filter_map(|&(correlation, row)| Some((call_of(correlation)?, row))).collect();
        launches.sort_by_key(|(call, _)| (call.track, call.start));
        self.ranges.sort_by_key(|(thread, range)| (*thread, range.start, -range.duration));

        let unlinked = part.activities.len().saturating_sub(launches.len()) as u64;
        if !self.ranges.is_empty() {
            part.notices().add_many("no-launch-call", unlinked, || {
                "A kernel or copy has no recorded launch call, so it is put down to no range.".into()
            });
        }
        let (mut ranges, mut open) = (self.ranges.iter().peekable(), Vec::<&(u32, Span)>::new());
        let mut paths: HashMap<(StringId, StringId), StringId> = HashMap::default();
        for (call, row) in launches {
            let holds_call = |(thread, range): &&(u32, Span)| *thread == call.track && call.end() <= range.end();
            open.retain(|(thread, range)| *thread == call.track && call.start <= range.end());
            while let Some(range) = ranges.next_if(|(thread, range)| (*thread, range.start) <= (call.track, call.start))
            {
                open.extend(Some(range).filter(holds_call));
            }
            let mut path = StringId::NONE;
            for (_, range) in open.iter().copied().filter(holds_call).take(DEEPEST_RANGE) {
                let strings = &mut part.strings;
                let deeper = || strings.intern(&child_path(strings.text(path), strings.text(range.name)));
                path = *paths.entry((path, range.name)).or_insert_with(deeper);
                part.activities.annotation[row] = range.name;
            }
            let activities = &mut part.activities;
            (activities.call[row], activities.call_start[row], activities.ranges[row]) =
                (call.name, Some(call.start), path);
        }
        part.spans.put_in_order();
    }
}
