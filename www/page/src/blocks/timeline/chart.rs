//! What a timeline shows, and everything that changes it.

use super::layout::{Band, Frame};
use crate::state::State;
use crate::state::host::ask;
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::run::Run;
use tracedrop::view::{Direction, Pick, Picked, Reply, Request, Slice, Slices, Timeline, TimelineSource, Viewport};

/// Nothing narrower is asked for.
const SLICE_PX: f64 = 2.0;
const SHORTEST_SPAN: f64 = 16.0;
/// A slice that the search finds is zoomed to until it is this wide.
const FOUND_PX: f64 = 24.0;

pub struct Fixed {
    pub state: State,
    pub run: Arc<Run>,
    pub timeline: Timeline,
    pub bands: Vec<Band>,
    /// It has a tab of its own: its search lives in the address, and its range filters the tables.
    pub is_main: bool,
}

#[derive(Clone, Copy)]
pub struct Chart {
    pub fixed: StoredValue<Fixed>,
    pub scroller: NodeRef<Div>,
    pub frame: RwSignal<Frame>,
    pub slices: RwSignal<Slices>,
    /// The viewport and the search that `slices` are for.
    fetched: RwSignal<Option<(Viewport, String)>>,
    pub search: RwSignal<String>,
    pub picked: RwSignal<Option<Picked>>,
    pub has_found_nothing: RwSignal<bool>,
    /// The times between which the reader has dragged.
    pub range: RwSignal<Option<(f64, f64)>>,
}

impl Chart {
    pub fn new(fixed: Fixed, frame: Frame) -> Self {
        let (scroller, slices, fetched, search, picked, has_found_nothing, range) = Default::default();
        let (fixed, frame) = (StoredValue::new(fixed), RwSignal::new(frame));
        let chart = Self { fixed, scroller, frame, slices, fetched, search, picked, has_found_nothing, range };
        chart.follow_address();
        chart.keep_fetched();
        chart
    }

    fn main_state(self) -> Option<State> {
        self.fixed.with_value(|fixed| fixed.is_main.then_some(fixed.state))
    }

    fn follow_address(self) {
        let Some(state) = self.main_state() else { return };
        Effect::new(move || {
            let address = state.address.read();
            let range = address.settings.filter.range;
            self.mark_range(range.map(|(from, to)| (from as f64, to as f64)));
            if address.filter != *self.search.read_untracked() {
                self.search.set(address.filter.clone());
            }
            if let Some(start) = state.sought_time.write_value().take() {
                self.pick(Pick { start, lane: -1, direction: Direction::Forwards });
            }
        });
    }

    fn wanted(self) -> Option<(Viewport, String)> {
        let (frame, fixed) = (self.frame.get(), self.fixed.read_value());
        let lanes = fixed.timeline.lanes.get(frame.lanes_in_view(&fixed.bands)).filter(|_| frame.width > 0.0)?;
        let (first_lane, last_lane, columns) =
            (lanes.first()?.id, lanes.last()?.id, (frame.plot_width() / SLICE_PX) as u32);
        Some((Viewport { from: frame.from, to: frame.to, columns, first_lane, last_lane }, self.search.get()))
    }

    pub fn is_busy(self) -> bool {
        self.wanted().is_none() || self.wanted() != self.fetched.get()
    }

    fn source(self) -> (State, Run, TimelineSource) {
        let fixed = self.fixed.read_value();
        let source = TimelineSource { search: self.search.get_untracked(), ..fixed.timeline.source.clone() };
        (fixed.state, Run::clone(&fixed.run), source)
    }

    /// Asks for what is in view whenever it is not here, one request at a time.
    fn keep_fetched(self) {
        let is_asking = StoredValue::new(false);
        Effect::new(move || {
            let fetched = self.fetched.get();
            let Some(wanted) = self.wanted().filter(|wanted| fetched.as_ref() != Some(wanted)) else { return };
            if std::mem::replace(&mut is_asking.write_value(), true) {
                return;
            }
            let (state, run, source) = self.source();
            spawn_local(async move {
                let reply = ask(run.parts[0], &Request::Slices { run, source, viewport: wanted.0 }).await;
                // The timeline may be gone by now.
                if is_asking.try_set_value(false).is_none() {
                    match reply {
                        Ok(Reply::Slices(slices)) => self.slices.set(slices),
                        other => state.error.set(other.err()),
                    }
                    self.fetched.set(Some(wanted));
                }
            });
        });
    }

    /// Shows these times, as far as the timeline has them.
    pub fn show(self, from: f64, to: f64) {
        let (whole, mut frame) = (&self.fixed.read_value().timeline, self.frame.write());
        let span = (to - from).max(SHORTEST_SPAN).min(whole.to - whole.from);
        frame.from = ((from + to - span) / 2.0).min(whole.to - span).max(whole.from);
        frame.to = frame.from + span;
    }

    /// With a margin on both sides.
    pub fn show_around(self, from: f64, to: f64) {
        self.show(from - (to - from) / 10.0, to + (to - from) / 10.0);
    }

    /// Scales the span around a time, then moves it by a fraction of itself.
    pub fn adjust(self, scale: f64, around: Option<f64>, shift: f64) {
        let (frame, whole) =
            (self.frame.get_untracked(), self.fixed.with_value(|it| it.timeline.to - it.timeline.from));
        let (span, around) = (frame.to - frame.from, around.unwrap_or((frame.from + frame.to) / 2.0));
        let scaled = (span * scale).max(SHORTEST_SPAN).min(whole);
        let from = around - (around - frame.from) / span * scaled + shift * span;
        self.show(from, from + scaled);
    }

    /// The picked slice with the ends of its arrows, else the range.
    pub fn selection(self) -> Option<(f64, f64)> {
        let picked = self.picked.read();
        let slices = picked.iter().flat_map(|it| [&it.slice].into_iter().chain(&it.causes).chain(&it.effects));
        let ends = slices.map(|it| (it.start as f64, it.end as f64)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        ends.or(self.range.get())
    }

    pub fn zoom_to_selection(self) {
        untrack(|| self.selection()).into_iter().for_each(|(from, to)| self.show_around(from, to));
    }

    /// Draws nothing again for the same range, which would hold up the request for its tables.
    fn mark_range(self, range: Option<(f64, f64)>) {
        self.range.maybe_update(|known| std::mem::replace(known, range) != range);
    }

    /// Marks the whole nanoseconds between two times, as far as the timeline has them.
    pub fn drag_range(self, range: Option<(f64, f64)>) {
        let (from, to) = self.fixed.with_value(|it| (it.timeline.from, it.timeline.to));
        let range = range.map(|(a, b)| (a.min(b).max(from).floor(), a.max(b).min(to).ceil()));
        self.mark_range(range.filter(|(a, b)| a < b));
    }

    pub fn set_range(self, range: Option<(f64, f64)>) {
        self.drag_range(range);
        let range = self.range.get_untracked();
        if let Some(state) = self.main_state() {
            state.filter(|filter| filter.range = range.map(|(from, to)| (from as i64, to as i64)));
        }
    }

    /// Takes the picked slice as the range, else all that is in view.
    pub fn range_from_view(self) {
        let (frame, picked) = (self.frame.get_untracked(), self.picked.get_untracked());
        self.set_range(Some(picked.map_or((frame.from, frame.to), |it| (it.slice.start as f64, it.slice.end as f64))));
    }

    pub fn set_search(self, search: String) {
        self.has_found_nothing.set(false);
        self.picked.maybe_update(|picked| picked.as_mut().is_some_and(|picked| picked.position.take().is_some()));
        match self.main_state() {
            Some(state) => state.search(search),
            None => self.search.set(search),
        }
    }

    pub fn slice_at(self, point: (f64, f64)) -> Option<Slice> {
        let fixed = self.fixed.read_value();
        self.frame.read().slice_at(point, &fixed.timeline, &fixed.bands, &self.slices.read())
    }

    /// Goes on from the picked slice, else from the edge of the view.
    pub fn step(self, direction: Direction) {
        let (frame, picked) = (self.frame.get_untracked(), self.picked.get_untracked());
        let edge = if direction == Direction::Backwards { frame.to } else { frame.from };
        let (start, lane) = picked.map_or((edge as i64, -1), |it| (it.slice.start, it.slice.lane));
        self.pick(Pick { start, lane, direction });
    }

    pub fn pick_slice(self, slice: &Slice) {
        self.pick(Pick { start: slice.start, lane: slice.lane, direction: Direction::Here });
    }

    /// Goes to the other end of the picked slice's arrow.
    pub fn follow_arrow(self) {
        let picked = self.picked.get_untracked();
        picked.iter().filter_map(|it| it.causes.first().or(it.effects.first())).for_each(|it| self.pick_slice(it));
    }

    /// Past the last slice comes the first.
    fn pick(self, pick: Pick) {
        let (state, run, source) = self.source();
        let far_end = if pick.direction == Direction::Backwards { i64::MAX } else { i64::MIN };
        spawn_local(async move {
            let mut found = None;
            for pick in [pick, Pick { start: far_end, ..pick }] {
                match ask(run.parts[0], &Request::Pick { run: run.clone(), source: source.clone(), pick }).await {
                    Ok(Reply::Picked(None)) => continue,
                    Ok(Reply::Picked(picked)) => found = picked,
                    other => state.error.set(other.err()),
                }
                break;
            }
            // The timeline may be gone by now.
            if self.has_found_nothing.try_set(found.is_none()).is_none() {
                found.iter().for_each(|it| self.reveal(it.slice, pick.direction != Direction::Here));
                self.picked.set(found);
            }
        });
    }

    /// Moves as little as brings a slice into view.
    fn reveal(self, slice: Slice, widens: bool) {
        let (frame, start, end) = (self.frame.get_untracked(), slice.start as f64, slice.end as f64);
        let widest = if widens { (end - start).max(100.0) * frame.plot_width() / FOUND_PX } else { f64::MAX };
        let span = (frame.to - frame.from).min(widest);
        if span < frame.to - frame.from || start > frame.to || end < frame.from {
            let middle = start + (end - start).min(span * 0.8) / 2.0;
            self.show(middle - span / 2.0, middle + span / 2.0);
        }
        let fixed = self.fixed.read_value();
        let band =
            fixed.band_of(slice.lane).filter(|it| frame.y(it) < frame.top() || frame.y(it) + it.height > frame.height);
        if let Some((band, scroller)) = band.zip(self.scroller.get_untracked()) {
            scroller.set_scroll_top((band.top - (frame.height - frame.top()) / 2.0) as i32);
        }
    }
}

impl Fixed {
    pub fn lane_at(&self, id: i64) -> Option<usize> {
        self.timeline.lanes.binary_search_by_key(&id, |lane| lane.id).ok()
    }

    pub fn band_of(&self, lane: i64) -> Option<&Band> {
        self.bands.get(self.lane_at(lane)?)
    }

    /// Its slices are events that can be searched and picked, and it has an overview strip.
    pub fn has_events(&self) -> bool {
        self.timeline.load.is_some()
    }
}
