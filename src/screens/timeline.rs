//! Turns what the parts give to a timeline into what the page draws.

use crate::analysis::{LoadBin, PickedEvent, TimelineQuery};
use crate::base::short_names;
use crate::run::{Route, Run, TimelineId};
use crate::store::{AnswerError, PartRequest, TableCache};
use crate::table::{Unit, Value};
use crate::view::{Direction, Pick, Picked, Slices, Timeline, TimelineSource, Viewport};
use std::ops::Range;

/// The columns of more parts than this would not stay in memory, and each frame would read files again.
pub const MAX_PARTS_DRAWN: usize = 8;
const STRIP_BINS: usize = 400;

fn request(run: &Run, source: &TimelineSource, query: TimelineQuery) -> PartRequest {
    let mut request = PartRequest::of_timeline(run, source, query);
    if source.id == TimelineId::Events {
        request.parts.truncate(MAX_PARTS_DRAWN);
    }
    request
}

fn hull<'a>(spans: impl Iterator<Item = &'a Range<i64>>) -> Option<(i64, i64)> {
    spans.map(|span| (span.start, span.end)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// A timeline without its slices. Nothing if it has no lanes.
pub fn outline(cache: &mut TableCache, run: &Run, source: TimelineSource) -> Result<Option<Timeline>, AnswerError> {
    let data = cache.timeline(request(run, &source, TimelineQuery::Outline))?;
    let Some(((from, to), unit)) = hull(data.lanes.iter().map(|(_, extent)| extent)).zip(data.unit.clone()) else {
        return Ok(None);
    };
    let (from, to) = (from as f64, (to as f64).max(from as f64 + 1.0));
    let mut lanes: Vec<_> = data.lanes.iter().map(|(lane, _)| lane.clone()).collect();
    lanes.sort_by_key(|lane| lane.id);
    let load = data.load.first().map(|first| {
        let alike = data.load.iter().filter(|bin| bin.label == first.label);
        (first.label.clone(), strip(alike, from, to))
    });
    let (legend, marked) = (data.legend.clone(), hull(data.marked.iter()));
    Ok(Some(Timeline { source, unit, from, to, lanes, legend, load, marked }))
}

/// Spreads the bins of each part over those of the whole, as percentages of the fullest.
fn strip<'a>(parts: impl Iterator<Item = &'a LoadBin>, from: f64, to: f64) -> Vec<u8> {
    let mut bins = [0.0; STRIP_BINS];
    for LoadBin { span, amount, .. } in parts {
        let [left, right] = [span.start, span.end].map(|time| (time as f64 - from) / (to - from) * STRIP_BINS as f64);
        for (at, bin) in bins.iter_mut().enumerate().take(right.ceil() as usize).skip(left as usize) {
            let overlap = right.min(at as f64 + 1.0) - left.max(at as f64);
            *bin += amount * overlap / (right - left);
        }
    }
    let fullest = bins.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    bins.map(|bin| (bin * 100.0 / fullest).ceil() as u8).into()
}

pub fn slices(
    cache: &mut TableCache,
    run: &Run,
    source: &TimelineSource,
    viewport: Viewport,
) -> Result<Slices, AnswerError> {
    let mut request = request(run, source, TimelineQuery::Slices(viewport));
    request.parts.retain(|&part| viewport.shows(part));
    let mut data = cache.timeline_once(request)?;
    data.slices.sort_by_key(|slice| slice.lane);
    // In a timeline of cycles the labels are instructions, which are short already.
    if data.unit == Some(Unit::Nanos) {
        for (label, _) in &mut data.subjects {
            *label = short_names(&[label]).remove(0);
        }
    }
    Ok(Slices { slices: data.slices, subjects: data.subjects })
}

/// Nothing where no slice lies in that direction.
pub fn pick(
    cache: &mut TableCache,
    run: &Run,
    source: &TimelineSource,
    pick: Pick,
) -> Result<Option<Picked>, AnswerError> {
    let data = cache.timeline(request(run, source, TimelineQuery::Pick(pick)))?;
    let is_backwards = pick.direction == Direction::Backwards;
    let order = |event: &&PickedEvent| (event.slice.start, event.slice.lane);
    let nearest = if is_backwards { data.picks.iter().max_by_key(order) } else { data.picks.iter().min_by_key(order) };
    let Some(PickedEvent { slice, name, note, table, causes, effects }) = nearest.cloned() else { return Ok(None) };
    let mut place = None;
    if let Some(table) = table.filter(|&table| run.has(table)) {
        let listing = cache.table(&run.unfiltered(), table, None)?;
        place = listing.table.find("name", Value::Text(&name)).map(|row| Route::to_row(table, listing.key(row)));
    }
    let number = data.found_before + usize::from(!is_backwards);
    let position = (pick.direction != Direction::Here).then_some((number, data.found));
    Ok(Some(Picked { slice, label: short_names(&[&name]).remove(0), name, note, place, position, causes, effects }))
}
