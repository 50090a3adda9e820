//! One lane at screen resolution. The work grows with the columns of the screen, not with the events.

use super::Events;
use crate::analysis::timeline::{LaneInView, SliceShape, Subject};
use crate::base::gallop;
use crate::model::EventLane;
use crate::view::Hue;
use std::ops::Range;

/// Events too small to see that stand side by side, by their positions in the lane.
struct Crowd {
    positions: Range<usize>,
    kind: Option<Hue>,
}

/// `rows` are the lane's, or those of them that a search found.
pub fn slices(events: &Events, lane: &EventLane, rows: &[u32], is_faded: bool, view: &mut LaneInView) {
    let resolution = view.resolution;
    // Where the lane knows how busy it is, each column shows that, and so stays apart from the next.
    let shows_load = !lane.busy_before.is_empty() && rows.len() == lane.rows.len();
    let draw = |view: &mut LaneInView, positions: Range<usize>| {
        let (first, last, count) = (rows[positions.start], rows[positions.end - 1], positions.len());
        let span = events.start(lane, first)..events.end(lane, last);
        let busy =
            (shows_load && count > 1).then(|| lane.busy_before[positions.end] - lane.busy_before[positions.start]);
        // The middle of the time, not of the rows, so that hues keep their shares.
        let middle = positions.start
            + rows[positions.start..positions.end - 1]
                .partition_point(|&row| events.end(lane, row) <= span.start.midpoint(span.end));
        let label = if count == 1 { events.words(lane, first).0 } else { "" };
        let subject = Subject { label, hue: events.hue(lane, rows[middle]), link: None };
        let duration = if count == 1 { Some(events.duration(lane, first)) } else { busy };
        view.push(SliceShape { span, duration, value: None, count, is_faded }, subject);
    };
    let mut at = rows.partition_point(|&row| events.end(lane, row) <= view.span.start);
    // How many more began in the latest column, which is the best guess for the next.
    let (mut pending, mut crowded) = (None::<Crowd>, 0);
    while let Some(&row) = rows.get(at).filter(|&&row| events.start(lane, row) < view.span.end) {
        let start = events.start(lane, row);
        let is_small = |row: u32| events.duration(lane, row) < resolution;
        let mut next = at + 1;
        if is_small(row) {
            let column_end = (start - start.rem_euclid(resolution)).saturating_add(resolution);
            crowded = gallop(&rows[next..], 2 * crowded, |&row| events.start(lane, row) < column_end);
            next += crowded;
            // Only the last to begin in a column can reach far beyond it.
            next -= usize::from(!is_small(rows[next - 1]));
        }
        let kind = events.hue_of_kind(lane, row);
        let touches = |crowd: &Crowd| {
            let gap = start.saturating_sub(events.end(lane, rows[crowd.positions.end - 1]));
            is_small(row) && !shows_load && crowd.kind == kind && gap < resolution
        };
        match &mut pending {
            Some(crowd) if touches(crowd) => crowd.positions.end = next,
            _ => {
                pending.take().into_iter().for_each(|crowd| draw(view, crowd.positions));
                match is_small(row) {
                    true => pending = Some(Crowd { positions: at..next, kind }),
                    false => draw(view, at..next),
                }
            }
        }
        at = next;
    }
    pending.into_iter().for_each(|crowd| draw(view, crowd.positions));
}

/// A sample holds until the next, and the last until `end`. Those in one column show their largest.
pub fn samples(events: &Events, lane: &EventLane, end: i64, view: &mut LaneInView) {
    let (rows, time) = (&lane.rows, |row: u32| events.start(lane, row));
    let mut at = rows.partition_point(|&row| time(row) <= view.span.start).saturating_sub(1);
    let subject = Subject { label: &lane.title, hue: Hue::Teal, link: None };
    while let Some(start) = rows.get(at).map(|&row| time(row)).filter(|&start| start < view.span.end) {
        let column_end = (start - start.rem_euclid(view.resolution)).saturating_add(view.resolution);
        let in_column = at + 1 + rows[at + 1..].partition_point(|&row| time(row) < column_end);
        let until = |next: usize| rows.get(next).map_or(end, |&row| time(row));
        // The last sample may hold for long, and the peak before it must not.
        let next = in_column - usize::from(in_column > at + 1 && until(in_column) - column_end > view.resolution);
        let value = Some(lane.peak(events.part, at..next));
        let span = start..until(next).max(start.saturating_add(1));
        view.push(SliceShape { span, duration: None, value, count: next - at, is_faded: false }, subject);
        at = next;
    }
}
