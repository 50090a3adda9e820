//! Finding events: by their words, one after another, and the launch call and kernels that belong together.

use super::Events;
use crate::analysis::timeline::{Lanes, PickedEvent, SliceShape};
use crate::base::StringId;
use crate::model::{EventLane, LaneKind, SpanKind, Spans};
use crate::view::{Direction, Pick};

/// The launch of a graph can have thousands of kernels.
const MAX_ARROWS: usize = 200;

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
    let (activities, spans_found) = (&part.activities, spans_found(&part.spans, &meant));
    let found_in = |lane: &EventLane| match lane.kind {
        LaneKind::Spans => rows_among(&lane.rows, &spans_found),
        LaneKind::Activities => rows_where(&lane.rows, &|row| {
            let launchers = [&activities.operator, &activities.annotation, &activities.step];
            has(activities.name[row]) || whole.is_some() && launchers.iter().any(|names| has(names[row]))
        }),
        LaneKind::Instants => rows_where(&lane.rows, &|row| has(part.marks.name[row])),
        LaneKind::BuildSteps => rows_where(&lane.rows, &|row| is_meant(events.words(lane, row as u32).0)),
        LaneKind::Samples => Vec::new(),
    };
    let found = index.lanes.iter().map(found_in).collect();
    index.found.replace((search.into(), found));
}

/// A bit for each span. In one pass, since each lane's rows lie all over the columns.
#[inline(never)]
fn spans_found(spans: &Spans, meant: &[bool]) -> Vec<u64> {
    let count = spans.len();
    let (names, details, kinds) = (&spans.name[..count], &spans.detail[..count], &spans.kind[..count]);
    let mut bits = vec![0u64; count.div_ceil(64)];
    for row in 0..count {
        let (name, detail) = (names[row].index(), details[row].index());
        if meant[name] || detail < meant.len() && meant[detail] && kinds[row] == SpanKind::Plain {
            bits[row / 64] |= 1 << (row % 64);
        }
    }
    bits
}

#[inline(never)]
fn rows_among(rows: &[u32], bits: &[u64]) -> Vec<u32> {
    let mut found = Vec::new();
    for &row in rows {
        if bits[row as usize / 64] >> (row % 64) & 1 == 1 {
            found.push(row);
        }
    }
    found
}

fn rows_where(rows: &[u32], is_found: &dyn Fn(usize) -> bool) -> Vec<u32> {
    rows.iter().copied().filter(|&row| is_found(row as usize)).collect()
}

/// Adds this part's best event for a pick, and those that are linked to it.
pub fn pick(events: &Events, shown: &[Shown], pick: Pick, lanes: &mut Lanes) {
    let is_backwards = pick.direction == Direction::Backwards;
    let (mut best, mut earlier, mut total) = (None::<(&Shown, u32)>, 0, 0);
    let place = |(it, row): (&Shown, u32)| (events.start(it.lane, row), it.id);
    for it in shown.iter().filter(|it| it.lane.kind != LaneKind::Samples) {
        let rows = it.found.unwrap_or(&it.lane.rows);
        let before = rows.partition_point(|&row| place((it, row)) < (pick.start, pick.lane));
        let through = rows.partition_point(|&row| place((it, row)) <= (pick.start, pick.lane));
        (earlier, total) = (earlier + if is_backwards { before } else { through }, total + rows.len());
        let candidate = match pick.direction {
            Direction::Here => starting_at(events, it.lane, pick.start).filter(|_| it.id == pick.lane),
            Direction::Forwards => rows.get(through).copied(),
            Direction::Backwards => rows[..before].last().copied(),
        };
        if let Some(candidate) = candidate.map(|row| (it, row))
            && best.is_none_or(|best| (place(candidate) < place(best)) != is_backwards)
        {
            best = Some(candidate);
        }
    }
    (lanes.data.found_before, lanes.data.found) = (earlier, total);
    let Some((it, row)) = best else { return };
    let slice = |(Shown { id, lane, .. }, row): (&Shown, u32)| {
        let (start, duration) = (events.start(lane, row), events.duration(lane, row));
        let shape =
            SliceShape { duration: Some(duration), ..SliceShape::over(start..events.end(lane, row).max(start)) };
        shape.into_slice(*id, events.hue(lane, row), 0)
    };
    let (name, note, table) = events.words(it.lane, row);
    let linked: Vec<_> = linked(events, shown, it.lane, row).into_iter().map(slice).collect();
    let (causes, effects) =
        if it.lane.kind == LaneKind::Activities { (linked, Vec::new()) } else { (Vec::new(), linked) };
    lanes.data.picks.push(PickedEvent {
        slice: slice((it, row)),
        name: name.into(),
        note: note.into(),
        table,
        causes,
        effects,
    });
}

fn starting_at(events: &Events, lane: &EventLane, start: i64) -> Option<u32> {
    let at = lane.rows.partition_point(|&row| events.start(lane, row) < start);
    lane.rows.get(at).copied().filter(|&row| events.start(lane, row) == start)
}

/// An activity's launch call, or a call's activities.
fn linked<'a>(events: &Events, shown: &'a [Shown], lane: &EventLane, row: u32) -> Vec<(&'a Shown<'a>, u32)> {
    let (spans, activities, row) = (&events.part.spans, &events.part.activities, row as usize);
    let locate = |kind: LaneKind, start: Option<i64>, wanted: usize| {
        shown.iter().filter(|it| it.lane.kind == kind).find_map(|it| {
            let found = starting_at(events, it.lane, start?.saturating_add(events.shift))?;
            (found as usize == wanted).then_some((it, found))
        })
    };
    match lane.kind {
        LaneKind::Activities => {
            let call = activities.launch[row].get();
            let located = call.and_then(|call| locate(LaneKind::Spans, Some(spans.start[call]), call));
            located.into_iter().collect()
        }
        LaneKind::Spans => {
            let launched = (0..activities.len()).filter(|&at| activities.launch[at].get() == Some(row));
            let located = launched.filter_map(|at| locate(LaneKind::Activities, activities.start[at], at));
            located.take(MAX_ARROWS).collect()
        }
        _ => Vec::new(),
    }
}
