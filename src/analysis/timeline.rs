//! What a part gives to a timeline, and how the parts of a run are put together.

use super::Scope;
use crate::model::Part;
use crate::run::{Route, TimelineId};
use crate::table::{TableId, Unit};
use crate::view::{EventId, Hue, LANES_PER_PART, Lane, Lead, Pick, Slice, Viewport};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What is asked of a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TimelineQuery {
    /// Its lanes, its legend and its overview strip.
    Outline,
    Slices(Viewport),
    Pick(Pick),
    Event(EventId),
}

pub struct TimelineAnalysis {
    pub id: TimelineId,
    pub applies: fn(&Part) -> bool,
    pub draw: fn(&Part, &Scope, TimelineQuery) -> TimelineData,
}

/// The answer to a [`TimelineQuery`]. What was not asked for stays empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TimelineData {
    pub unit: Option<Unit>,
    /// Each with the time that it covers.
    pub lanes: Vec<(Lane, Range<i64>)>,
    pub legend: Vec<(Hue, String)>,
    pub load: Vec<LoadBin>,
    /// The time of the step that the filter names, on each rank.
    pub marked: Vec<Range<i64>>,
    pub slices: Vec<Slice>,
    /// What the slices stand for, by [`Slice::subject`].
    pub subjects: Vec<(String, Option<Route>)>,
    /// How many events the search finds, and how many of them lie before the pick.
    pub found: usize,
    pub found_before: usize,
    /// The best event of each part.
    pub picks: Vec<PickedEvent>,
}

/// A stretch of the overview strip.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoadBin {
    /// What it measures.
    pub label: String,
    pub span: Range<i64>,
    pub amount: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PickedEvent {
    pub event: EventId,
    pub slice: Slice,
    pub name: String,
    /// What else is known of it, such as a kernel's operator.
    pub note: String,
    /// The table that has a row of its name.
    pub table: Option<TableId>,
    /// The call that launched it, and what it launched.
    pub causes: Vec<Slice>,
    pub effects: Vec<Slice>,
    pub arguments: Vec<(String, String)>,
    /// The events to go on to.
    pub leads: Vec<Lead>,
}

impl TimelineData {
    pub fn merge(&mut self, other: Self) {
        let first_subject = self.subjects.len() as u32;
        self.unit = self.unit.take().or(other.unit);
        self.lanes.extend(other.lanes);
        for entry in other.legend {
            if self.legend.iter().all(|(_, label)| *label != entry.1) {
                self.legend.push(entry);
            }
        }
        self.load.extend(other.load);
        self.marked.extend(other.marked);
        self.slices.extend(other.slices.into_iter().map(|it| Slice { subject: it.subject + first_subject, ..it }));
        self.subjects.extend(other.subjects);
        self.found += other.found;
        self.found_before += other.found_before;
        self.picks.extend(other.picks);
    }
}

/// Builds one part's [`TimelineData`].
pub struct Lanes {
    pub data: TimelineData,
    subjects: HashMap<(String, Option<String>), u32>,
    viewport: Option<Viewport>,
    next_lane: i64,
    rank: Option<i64>,
}

/// A lane that is in view.
pub struct LaneInView<'a> {
    lanes: &'a mut Lanes,
    id: i64,
    pub span: Range<i64>,
    /// Nothing narrower can be seen.
    pub resolution: i64,
}

/// What a slice stands for.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub label: &'a str,
    pub hue: Hue,
    /// A table, and the key of one of its rows.
    pub link: Option<(TableId, &'a str)>,
}

/// The extent and the numbers of a [`Slice`].
pub struct SliceShape {
    pub span: Range<i64>,
    pub duration: Option<i64>,
    pub value: Option<f64>,
    pub count: usize,
    pub is_faded: bool,
}

impl SliceShape {
    pub fn over(span: Range<i64>) -> Self {
        Self { span, duration: None, value: None, count: 1, is_faded: false }
    }

    pub fn into_slice(self, lane: i64, hue: Hue, subject: u32) -> Slice {
        let Self { span, duration, value, count, is_faded } = self;
        Slice { lane, start: span.start, end: span.end, duration, value, count: count as u32, hue, is_faded, subject }
    }
}

impl Lanes {
    pub fn new(unit: Unit, part: &Part, query: TimelineQuery) -> Self {
        Self {
            data: TimelineData { unit: Some(unit), ..TimelineData::default() },
            subjects: HashMap::default(),
            viewport: if let TimelineQuery::Slices(viewport) = query { Some(viewport) } else { None },
            next_lane: part.info.id.number() * LANES_PER_PART,
            rank: part.info.about.ranks.first().copied(),
        }
    }

    /// The id for a lane that is still to be added.
    pub fn new_id(&mut self) -> i64 {
        self.next_lane += 1;
        self.next_lane - 1
    }

    pub fn add_to_legend(&mut self, hue: Hue, label: &str) {
        self.data.legend.push((hue, label.into()));
    }

    /// Adds a lane under the next id, and gives it if its slices are wanted. `peak` makes it plot a quantity.
    pub fn add(&mut self, group: &str, title: &str, extent: Range<i64>, peak: Option<f64>) -> Option<LaneInView<'_>> {
        let id = self.new_id();
        self.add_with_id(id, group, title, extent, peak)
    }

    pub fn add_with_id(
        &mut self,
        id: i64,
        group: &str,
        title: &str,
        extent: Range<i64>,
        peak: Option<f64>,
    ) -> Option<LaneInView<'_>> {
        let Some(Viewport { from, to, columns, first_lane, last_lane }) = self.viewport else {
            self.data
                .lanes
                .push((Lane { id, rank: self.rank, group: group.into(), title: title.into(), peak }, extent));
            return None;
        };
        let resolution = (((to - from) / f64::from(columns.max(1))) as i64).max(1);
        // Starting on a multiple keeps the picture still while it is dragged.
        let span = (from as i64).div_euclid(resolution) * resolution..(to as i64).saturating_add(1);
        (first_lane..=last_lane).contains(&id).then_some(LaneInView { lanes: self, id, span, resolution })
    }

    fn subject_index(&mut self, Subject { label, link, .. }: Subject) -> u32 {
        let subjects = &mut self.data.subjects;
        *self.subjects.entry((label.into(), link.map(|(_, key)| key.into()))).or_insert_with(|| {
            subjects.push((label.into(), link.map(|(table, key)| Route::to_row(table, key.into()))));
            subjects.len() as u32 - 1
        })
    }
}

impl LaneInView<'_> {
    pub fn push(&mut self, shape: SliceShape, subject: Subject) {
        if shape.span.start < self.span.end && shape.span.end > self.span.start && !shape.span.is_empty() {
            let index = self.lanes.subject_index(subject);
            self.lanes.data.slices.push(shape.into_slice(self.id, subject.hue, index));
        }
    }

    /// `duration` is the subject's own, which a slice may be wider or narrower than.
    pub fn slice(&mut self, drawn: Range<i64>, duration: i64, subject: Subject) {
        self.push(SliceShape { duration: Some(duration), ..SliceShape::over(drawn) }, subject);
    }

    /// Plots values that each hold for a span, in order of time. Spans too narrow to see join, with their largest.
    pub fn plot(&mut self, steps: impl IntoIterator<Item = (Range<i64>, i64)>, subject: Subject) {
        let shape =
            |(span, value): (Range<i64>, i64)| SliceShape { value: Some(value as f64), ..SliceShape::over(span) };
        let mut pending: Option<(Range<i64>, i64)> = None;
        for (span, value) in steps.into_iter().filter(|(span, _)| !span.is_empty()) {
            if let Some((joined, largest)) = &mut pending
                && span.end - joined.start <= self.resolution
            {
                joined.end = span.end;
                *largest = value.max(*largest);
            } else if let Some(finished) = pending.replace((span, value)) {
                self.push(shape(finished), subject);
            }
        }
        if let Some(last) = pending {
            self.push(shape(last), subject);
        }
    }
}
