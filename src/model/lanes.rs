//! A part's events sorted into lanes, so that those at any time are found by bisection.

use super::{ActivityKind, Build, Part, Step};
use crate::base::StringId;
use foldhash::HashMap;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// Asynchronous events can have a track each. Those past this many share one.
const MAX_TRACKS: usize = 256;
/// Events that lie still deeper share the last level.
const MAX_LEVELS: usize = 2048;
/// Most events lie within this many levels, where a search from the top is quicker than a heap.
const SHALLOW_LEVELS: usize = 48;
/// A counter keeps the largest of every so many samples.
const BLOCK: usize = 256;

/// Whose rows a lane holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaneKind {
    Activities,
    Spans,
    Instants,
    Samples,
    BuildSteps,
}

/// Rows in order of time, none of which overlaps the next.
#[derive(Debug)]
pub struct EventLane {
    pub kind: LaneKind,
    pub group: String,
    /// Empty where it continues the lane above.
    pub title: String,
    pub device: Option<i32>,
    pub rows: Vec<u32>,
    /// Where work shares a resource: for each row and for the end, the time that the rows before it take.
    pub busy_before: Vec<i64>,
    peaks: Vec<f64>,
}

#[derive(Debug, Default)]
pub struct EventLanes {
    pub lanes: Vec<EventLane>,
    /// The latest search, and the rows of each lane that it found.
    pub found: RefCell<(String, Vec<Vec<u32>>)>,
    pub(super) name_indexes: std::cell::OnceCell<Vec<super::name_index::NameIndex>>,
}

impl Part {
    pub fn build_steps(&self) -> &[Step] {
        if let Some(Build::Steps(steps)) = &self.build { steps } else { &[] }
    }

    /// An event's start and its duration.
    #[inline(always)]
    pub fn timing(&self, kind: LaneKind, row: u32) -> (i64, i64) {
        let row = row as usize;
        match kind {
            LaneKind::Spans => (self.spans.start[row], self.spans.duration[row]),
            LaneKind::Activities => {
                (self.activities.start[row].unwrap_or(0), self.activities.duration[row].unwrap_or(0))
            }
            LaneKind::Instants | LaneKind::Samples => (self.marks.time[row], 0),
            LaneKind::BuildSteps => (self.build_steps()[row].start, self.build_steps()[row].duration),
        }
    }

    /// Made on first use, so that a run that is never drawn does not wait for them.
    pub fn event_lanes(&self) -> &EventLanes {
        self.derived.lanes.get_or_init(|| {
            let mut builder = LaneBuilder { part: self, lanes: Vec::new() };
            builder.streams();
            builder.build_steps();
            builder.marks();
            builder.threads();
            EventLanes { lanes: builder.lanes, ..EventLanes::default() }
        })
    }
}

impl EventLane {
    /// The largest value of the samples at these positions.
    pub fn peak(&self, part: &Part, positions: Range<usize>) -> f64 {
        let (mut at, mut peak) = (positions.start, f64::MIN);
        while at < positions.end {
            let is_whole_block = at.is_multiple_of(BLOCK) && at + BLOCK <= positions.end;
            peak = peak.max(if is_whole_block {
                self.peaks[at / BLOCK]
            } else {
                part.marks.value[self.rows[at] as usize]
            });
            at += if is_whole_block { BLOCK } else { 1 };
        }
        peak
    }
}

/// Gives each event the first level that is free. The events come in order of start.
#[derive(Default)]
struct Levels {
    /// When each of the first levels becomes free.
    shallow_ends: Vec<i64>,
    /// The deeper levels: those in use by when they become free, and the others by their numbers.
    busy: BinaryHeap<Reverse<(i64, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

impl Levels {
    #[inline]
    fn take(&mut self, start: i64, end: i64) -> usize {
        if let Some(level) = self.shallow_ends.iter().position(|&busy_until| busy_until <= start) {
            self.shallow_ends[level] = end;
            return level;
        }
        if self.shallow_ends.len() < SHALLOW_LEVELS {
            self.shallow_ends.push(end);
            return self.shallow_ends.len() - 1;
        }
        while let Some(&Reverse((busy_until, level))) = self.busy.peek()
            && busy_until <= start
        {
            self.busy.pop();
            self.free.push(Reverse(level));
        }
        let level = self.free.pop().map_or(SHALLOW_LEVELS + self.busy.len(), |Reverse(level)| level);
        self.busy.push(Reverse((end, level)));
        level.min(MAX_LEVELS - 1)
    }
}

struct LaneBuilder<'a> {
    part: &'a Part,
    lanes: Vec<EventLane>,
}

impl LaneBuilder<'_> {
    fn add(&mut self, kind: LaneKind, group: &str, title: &str, device: Option<i32>) -> &mut EventLane {
        let (group, title, (rows, busy_before, peaks)) = (group.into(), title.into(), Default::default());
        self.lanes.push_mut(EventLane { kind, group, title, device, rows, busy_before, peaks })
    }

    fn put_in_order(&self, kind: LaneKind, rows: &mut [u32]) {
        let place = |row: u32| {
            let (start, duration) = self.part.timing(kind, row);
            (start, Reverse(duration))
        };
        if !rows.is_sorted_by_key(|&row| place(row)) {
            rows.sort_unstable_by_key(|&row| (place(row), row));
        }
    }

    /// Gives each row the first level that is free, which for rows that nest is their depth.
    fn add_levels(&mut self, kind: LaneKind, group: &str, title: &str, device: Option<i32>, mut rows: Vec<u32>) {
        self.put_in_order(kind, &mut rows);
        let first_lane = self.lanes.len();
        let shares_a_resource = matches!(kind, LaneKind::Activities | LaneKind::BuildSteps);
        let mut levels = Levels::default();
        for row in rows {
            let (start, duration) = self.part.timing(kind, row);
            let level = levels.take(start, start.saturating_add(duration.max(1)));
            if first_lane + level == self.lanes.len() {
                let lane = self.add(kind, group, if level == 0 { title } else { "" }, device);
                if shares_a_resource {
                    lane.busy_before.push(0);
                }
            }
            let lane = &mut self.lanes[first_lane + level];
            lane.rows.push(row);
            if let Some(busy) = lane.busy_before.last() {
                lane.busy_before.push(busy.saturating_add(duration));
            }
        }
    }

    fn streams(&mut self) {
        let activities = &self.part.activities;
        let mut streams: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for row in (0..activities.len()).filter(|&row| activities.interval(row).is_some()) {
            streams.entry((activities.device[row], activities.stream[row])).or_default().push(row as u32);
        }
        for ((device, stream), rows) in streams {
            let group = device.map_or("GPU".into(), |device| format!("GPU {device}"));
            let are_copies = rows.iter().all(|&row| activities.kind[row as usize] == ActivityKind::Memory);
            let unnumbered = if are_copies { "Copies" } else { "Kernels" };
            let title = stream.map_or(unnumbered.into(), |stream| format!("Stream {stream}"));
            self.add_levels(LaneKind::Activities, &group, &title, device, rows);
        }
    }

    fn build_steps(&mut self) {
        let rows = (0..).zip(self.part.build_steps()).filter(|(_, step)| step.in_last_run).map(|(row, _)| row);
        self.add_levels(LaneKind::BuildSteps, "Last run", "Steps", None, rows.collect());
    }

    fn marks(&mut self) {
        let (part, mut instants, mut counters) = (self.part, Vec::new(), Vec::<Vec<u32>>::new());
        let mut places: HashMap<StringId, usize> = HashMap::default();
        for (row, mark) in (0..).zip(part.marks.iter()) {
            if !mark.value.is_finite() {
                instants.push(row);
                continue;
            }
            let place = *places.entry(mark.name).or_insert(counters.len());
            counters.resize_with(counters.len().max(place + 1), Vec::new);
            counters[place].push(row);
        }
        for mut rows in counters {
            self.put_in_order(LaneKind::Samples, &mut rows);
            let name = part.strings.text(part.marks.name[rows[0] as usize]);
            let peak = |block: &[u32]| block.iter().map(|&row| part.marks.value[row as usize]).fold(f64::MIN, f64::max);
            let lane = self.add(LaneKind::Samples, "Counters", name, None);
            (lane.peaks, lane.rows) = (rows.chunks(BLOCK).map(peak).collect(), rows);
        }
        self.add_levels(LaneKind::Instants, "Host", "Instants", None, instants);
    }

    fn threads(&mut self) {
        let Part { spans, tracks, strings, .. } = self.part;
        let process = |track: u32| tracks.get(track as usize).map_or("", |track| strings.text(track.process));
        let is_one_process = (0..tracks.len() as u32).all(|track| process(track) == process(0));
        // The threads of a process go by their first span, which puts the main one on top.
        let (mut first, mut ordered) = (0, Vec::<Range<usize>>::new());
        while let Some(&track) = spans.track.get(first).filter(|_| ordered.len() < MAX_TRACKS) {
            let end = spans.track.partition_point(|&other| other <= track).max(first + 1);
            let is_sibling = |rows: &Range<usize>| process(spans.track[rows.start]) == process(track);
            let later =
                ordered.iter().position(|rows| is_sibling(rows) && spans.start[rows.start] > spans.start[first]);
            let last = ordered.iter().rposition(is_sibling).map_or(ordered.len(), |at| at + 1);
            ordered.insert(later.unwrap_or(last), first..end);
            first = end;
        }
        for rows in ordered {
            let track = spans.track[rows.start];
            let name = tracks.get(track as usize).map_or("", |track| strings.text(track.name).trim());
            let [group, title] = [("Process", process(track)), ("Thread", name)].map(|(word, name)| {
                if name.parse::<i64>().is_ok() || name.is_empty() { format!("{word} {name}") } else { name.into() }
            });
            let group = if is_one_process || process(track).is_empty() { "Host" } else { &group };
            self.add_levels(LaneKind::Spans, group, &title, None, (rows.start as u32..rows.end as u32).collect());
        }
        self.add_levels(LaneKind::Spans, "Host", "Other tracks", None, (first as u32..spans.len() as u32).collect());
    }
}
