//! The shape that every timeline's table has.
//!
//! Without a viewport in its scope, a timeline lists its lanes and its legend. With one, it holds the slices in view.

use super::Scope;
use crate::drawn::{Hue, LANES_PER_PART, Viewport};
use crate::model::Part;
use crate::row;
use crate::table::{Column, Order, Table, Unit, Value};
use std::ops::Range;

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

impl Lanes {
    pub fn new(name: &str, unit: Unit, part: &Part, scope: &Scope) -> Self {
        let numbers = [("lane", Unit::Id), ("start", unit.clone()), ("end", unit.clone()), ("duration", unit)];
        let numbers = numbers.into_iter().chain([("value", Unit::Number), ("hue", Unit::Id)]);
        let columns = numbers.chain(["label", "table", "row", "group"].map(|id| (id, Unit::Text)));
        let table = Table::new(name, Order::ascending("lane"), columns.map(|(id, unit)| Column::same(id, id, unit)));
        Self { table, viewport: scope.viewport, next_lane: part.info.id.number() * LANES_PER_PART }
    }

    pub fn explain(&mut self, hue: Hue, label: &str) {
        if self.viewport.is_none() {
            self.table.push([Value::Unknown; 5].into_iter().chain(row![hue as u8, label]));
        }
    }

    /// Adds a lane, and gives it if its slices are wanted. `peak` makes it plot a quantity.
    pub fn add(&mut self, group: &str, title: &str, extent: Range<i64>, peak: Option<i64>) -> Option<LaneInView<'_>> {
        let (id, none) = (self.next_lane, Value::Unknown);
        self.next_lane += 1;
        let Some(Viewport { from, to, columns, first_lane, last_lane }) = self.viewport else {
            self.table.push(row![id, extent.start, extent.end, none, peak, none, title, none, none, group]);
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
    /// `duration` is the subject's own, which a slice may be wider or narrower than.
    pub fn slice(&mut self, drawn: Range<i64>, duration: i64, subject: Subject) {
        self.push(drawn, Some(duration), None, subject);
    }

    fn push(&mut self, drawn: Range<i64>, duration: Option<i64>, value: Option<i64>, subject: Subject) {
        if drawn.start < self.span.end && drawn.end > self.span.start && !drawn.is_empty() {
            let (table, row) = subject.link.unzip();
            self.table.push(row![
                self.id,
                drawn.start,
                drawn.end,
                duration,
                value,
                subject.hue as u8,
                subject.label,
                table,
                row
            ]);
        }
    }

    /// Plots values that each hold for a span, in order of time. Spans too narrow to see join, with their largest.
    pub fn plot(&mut self, steps: impl IntoIterator<Item = (Range<i64>, i64)>, subject: Subject) {
        let mut pending: Option<(Range<i64>, i64)> = None;
        for (span, value) in steps.into_iter().filter(|(span, _)| !span.is_empty()) {
            match &mut pending {
                Some((joined, most)) if span.end - joined.start <= self.resolution => {
                    (joined.end, *most) = (span.end, value.max(*most))
                }
                _ => pending
                    .replace((span, value))
                    .into_iter()
                    .for_each(|(span, value)| self.push(span, None, Some(value), subject)),
            }
        }
        pending.into_iter().for_each(|(span, value)| self.push(span, None, Some(value), subject));
    }
}
