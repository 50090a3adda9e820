//! The shape that every timeline's table has.
//!
//! With a viewport in its scope, a timeline holds the slices in view, and with a pick, the slice that is picked.
//! With neither it lists its lanes, its legend and its overview strip.

use super::Scope;
use crate::drawn::{Hue, LANES_PER_PART, Viewport};
use crate::model::Part;
use crate::row;
use crate::table::{Column, Order, Table, Unit, Value};
use std::ops::Range;

/// What a row of the table is. The column `role` holds its number.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Lane,
    Legend,
    /// A bin of the overview strip.
    Load,
    /// The time of the step that the filter names.
    Marked,
    Slice,
    /// A slice that the search did not find.
    Faded,
    /// How many slices the search finds, and in `value` how many of them lie before the pick.
    Found,
    Picked,
    /// What launched the picked slice.
    Cause,
    /// What the picked slice launched.
    Effect,
}

pub struct Lanes {
    table: Table,
    viewport: Option<Viewport>,
    next_lane: i64,
}

/// A lane that is in view.
pub struct LaneInView<'a> {
    table: &'a mut Table,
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
    pub link: Option<(&'a str, &'a str)>,
}

/// A slice, as [`crate::drawn::Slice`] describes it.
pub struct Drawn {
    pub span: Range<i64>,
    pub duration: Option<i64>,
    pub value: Option<f64>,
    pub count: usize,
    pub is_faded: bool,
}

impl Drawn {
    fn over(span: Range<i64>) -> Self {
        Self { span, duration: None, value: None, count: 1, is_faded: false }
    }
}

impl<'a> Subject<'a> {
    fn named(label: &'a str) -> Self {
        Self { label, hue: Hue::Grey, link: None }
    }
}

/// `note` is a lane's group, or what else is known of a slice.
fn push(table: &mut Table, role: Role, lane: i64, drawn: Drawn, Subject { label, hue, link }: Subject, note: &str) {
    let (Drawn { span, duration, value, count, .. }, (linked, key)) = (drawn, link.unzip());
    let numbers = row![role as u8, lane, span.start, span.end, duration, value, count, hue as u8];
    let texts = [Some(label), linked, key, Some(note)].map(|text| Value::from(text.filter(|text| !text.is_empty())));
    table.push(numbers.into_iter().chain(texts));
}

impl Lanes {
    pub fn new(name: &str, unit: Unit, part: &Part, scope: &Scope) -> Self {
        let times = ["start", "end", "duration"].map(|id| (id, unit.clone()));
        let numbers = [("value", Unit::Number), ("count", Unit::Count), ("hue", Unit::Id)];
        let columns = [("role", Unit::Id), ("lane", Unit::Id)].into_iter().chain(times).chain(numbers);
        let columns = columns.chain(["label", "table", "row", "note"].map(|id| (id, Unit::Text)));
        let table = Table::new(name, Order::ascending("lane"), columns.map(|(id, unit)| Column::same(id, id, unit)));
        Self { table, viewport: scope.viewport, next_lane: part.info.id.number() * LANES_PER_PART }
    }

    /// Of a lane that is still to be added.
    pub fn new_id(&mut self) -> i64 {
        self.next_lane += 1;
        self.next_lane - 1
    }

    pub fn explain(&mut self, hue: Hue, label: &str) {
        if self.viewport.is_none() {
            push(&mut self.table, Role::Legend, 0, Drawn::over(0..0), Subject { label, hue, link: None }, "");
        }
    }

    pub fn load(&mut self, label: &str, span: Range<i64>, amount: f64) {
        let drawn = Drawn { value: Some(amount), ..Drawn::over(span) };
        push(&mut self.table, Role::Load, 0, drawn, Subject::named(label), "");
    }

    pub fn mark(&mut self, span: Range<i64>) {
        push(&mut self.table, Role::Marked, 0, Drawn::over(span), Subject::named(""), "");
    }

    pub fn count_found(&mut self, earlier: usize, count: usize) {
        let drawn = Drawn { value: Some(earlier as f64), count, ..Drawn::over(0..0) };
        push(&mut self.table, Role::Found, 0, drawn, Subject::named(""), "");
    }

    pub fn pick(&mut self, role: Role, lane: i64, (start, duration): (i64, i64), subject: Subject, note: &str) {
        let drawn = Drawn { duration: Some(duration), ..Drawn::over(start..start.saturating_add(duration.max(1))) };
        push(&mut self.table, role, lane, drawn, subject, note);
    }

    /// Adds a lane, and gives it if its slices are wanted. `peak` makes it plot a quantity.
    pub fn add_as(
        &mut self,
        id: i64,
        group: &str,
        title: &str,
        extent: Range<i64>,
        peak: Option<f64>,
    ) -> Option<LaneInView<'_>> {
        let Some(Viewport { from, to, columns, first_lane, last_lane }) = self.viewport else {
            let drawn = Drawn { value: peak, ..Drawn::over(extent) };
            push(&mut self.table, Role::Lane, id, drawn, Subject::named(title), group);
            return None;
        };
        let resolution = (((to - from) / f64::from(columns.max(1))) as i64).max(1);
        // Starting on a multiple keeps the picture still while it is dragged.
        let span = (from as i64).div_euclid(resolution) * resolution..(to as i64).saturating_add(1);
        (first_lane..=last_lane).contains(&id).then_some(LaneInView { table: &mut self.table, id, span, resolution })
    }

    pub fn into_table(self) -> Table {
        self.table
    }
}

impl LaneInView<'_> {
    pub fn push(&mut self, drawn: Drawn, subject: Subject) {
        if drawn.span.start < self.span.end && drawn.span.end > self.span.start && !drawn.span.is_empty() {
            push(self.table, if drawn.is_faded { Role::Faded } else { Role::Slice }, self.id, drawn, subject, "");
        }
    }
}

#[cfg(feature = "all-formats")]
impl Lanes {
    /// Like [`Self::add_as`], under the next id.
    pub fn add(&mut self, group: &str, title: &str, extent: Range<i64>, peak: Option<f64>) -> Option<LaneInView<'_>> {
        let id = self.new_id();
        self.add_as(id, group, title, extent, peak)
    }
}

#[cfg(feature = "all-formats")]
impl LaneInView<'_> {
    /// `duration` is the subject's own, which a slice may be wider or narrower than.
    pub fn slice(&mut self, drawn: Range<i64>, duration: i64, subject: Subject) {
        self.push(Drawn { duration: Some(duration), ..Drawn::over(drawn) }, subject);
    }

    /// Plots values that each hold for a span, in order of time. Spans too narrow to see join, with their largest.
    pub fn plot(&mut self, steps: impl IntoIterator<Item = (Range<i64>, i64)>, subject: Subject) {
        let drawn = |(span, value): (Range<i64>, i64)| Drawn { value: Some(value as f64), ..Drawn::over(span) };
        let mut pending: Option<(Range<i64>, i64)> = None;
        for (span, value) in steps.into_iter().filter(|(span, _)| !span.is_empty()) {
            match &mut pending {
                Some((joined, most)) if span.end - joined.start <= self.resolution => {
                    (joined.end, *most) = (span.end, value.max(*most))
                }
                _ => pending.replace((span, value)).into_iter().for_each(|step| self.push(drawn(step), subject)),
            }
        }
        pending.into_iter().for_each(|step| self.push(drawn(step), subject));
    }
}
