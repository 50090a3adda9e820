//! What a timeline shows, and everything that moves it.

use super::layout::Frame;
use super::tracks::{Arrangement, Placement};
use crate::blocks::is_timeline_tab;
use crate::state::host::ask;
use crate::state::{Address, History, State};
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::run::{PartId, Run};
use tracedrop::view::{Picked, Reply, Request, Slice, Slices, Timeline, TimelineSource, Viewport};

/// Nothing narrower is asked for.
const SLICE_PX: f64 = 2.0;
const SHORTEST_SPAN: f64 = 16.0;

pub struct Fixed {
    pub state: State,
    pub run: Arc<Run>,
    /// All of the run's parts, whatever the filter. An address counts among these.
    pub parts: Vec<PartId>,
    pub timeline: Timeline,
    /// It has a tab of its own: its view lives in the address, and its range filters the tables.
    pub is_main: bool,
}

/// The zoom, the search and the selected slice.
#[derive(Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct View {
    pub zoom: Option<(i64, i64)>,
    pub search: String,
    pub at: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Chart {
    pub fixed: StoredValue<Fixed>,
    pub scroller: NodeRef<Div>,
    pub frame: RwSignal<Frame>,
    pub arrangement: RwSignal<Arrangement>,
    pub placement: Memo<Placement>,
    /// From the address, or for a timeline among a row's details from `own_view`.
    pub view: Memo<View>,
    own_view: RwSignal<View>,
    pub slices: RwSignal<Slices>,
    /// What `slices` are for.
    fetched: RwSignal<Option<(Viewport, TimelineSource)>>,
    pub picked: RwSignal<Option<Picked>>,
    /// How many requests for a slice are under way.
    pub pickings: RwSignal<usize>,
    pub has_found_nothing: RwSignal<bool>,
    /// The times between which the reader has dragged.
    pub range: RwSignal<Option<(f64, f64)>>,
}

impl Chart {
    pub fn new(fixed: Fixed, frame: Frame) -> Self {
        let (state, is_main, name) = (fixed.state, fixed.is_main, fixed.timeline.source.id.name());
        let fixed = StoredValue::new(fixed);
        let arrangement = state.remembered_for_run::<Arrangement>(&format!("tracks {name}"));
        let placement = Memo::new(move |_| arrangement.read().place(&fixed.read_value().timeline));
        let own_view = state.remembered::<View>(&format!("view {name}"));
        let id = state.address.read_untracked().run.clone();
        let view = Memo::new(move |last: Option<&View>| match &*state.address.read() {
            _ if !is_main => own_view.get(),
            Address { run, place, zoom, filter, at, .. } if *run == id && is_timeline_tab(place) => {
                View { zoom: *zoom, search: filter.clone(), at: at.clone() }
            }
            // The address is already that of the next screen.
            _ => last.cloned().unwrap_or_default(),
        });
        let (scroller, slices, fetched, picked, pickings, has_found_nothing, range) = Default::default();
        let frame = RwSignal::new(frame);
        let chart = Self {
            fixed,
            scroller,
            frame,
            arrangement,
            placement,
            view,
            own_view,
            slices,
            fetched,
            picked,
            pickings,
            has_found_nothing,
            range,
        };
        chart.follow_zoom();
        chart.follow_selection();
        chart.keep_fetched();
        if is_main {
            let range = Memo::new(move |_| state.address.read().settings.filter.range);
            Effect::new(move || {
                range.track();
                chart.reset_range();
            });
        }
        chart
    }

    fn main_state(self) -> Option<State> {
        self.fixed.with_value(|fixed| fixed.is_main.then_some(fixed.state))
    }

    pub fn change_view(self, history: History, edit: impl FnOnce(&mut View)) {
        let Some(state) = self.main_state() else { return self.own_view.update(edit) };
        if !is_timeline_tab(&state.address.read_untracked().place) {
            return;
        }
        let mut view = self.view.get_untracked();
        edit(&mut view);
        state.change(history, |address| (address.zoom, address.filter, address.at) = (view.zoom, view.search, view.at));
    }

    /// Without a zoom, it shows the step of the filter or else everything.
    fn follow_zoom(self) {
        let zoom = Memo::new(move |_| self.view.read().zoom);
        let follow = move || {
            let (marked, whole) = self.fixed.with_value(|it| (it.timeline.marked, (it.timeline.from, it.timeline.to)));
            let (from, to) = match (zoom.get(), marked) {
                (Some(zoom), _) if zoom == untrack(|| self.zoom()) => return,
                (Some((from, to)), _) => (from as f64, to as f64),
                (None, Some((from, to))) => with_margin(from as f64, to as f64),
                (None, None) => whole,
            };
            self.move_frame(from, to);
        };
        untrack(follow);
        Effect::new(follow);
    }

    pub fn zoom(self) -> (i64, i64) {
        self.frame.with(|frame| (frame.from as i64, frame.to as i64))
    }

    fn wanted(self) -> Option<(Viewport, TimelineSource)> {
        let (frame, fixed, placement) = (self.frame.get(), self.fixed.read_value(), self.placement.read());
        let lanes: Vec<i64> = frame.lanes_in_view(&placement).map(|(lane, _)| fixed.timeline.lanes[lane].id).collect();
        let (first_lane, last_lane) = (*lanes.first()?, *lanes.last()?);
        let viewport = Viewport {
            from: frame.from,
            to: frame.to,
            columns: (frame.plot_width() / SLICE_PX) as u32,
            first_lane,
            last_lane,
        };
        Some((viewport, TimelineSource { lanes, ..self.source() }))
    }

    pub fn is_busy(self) -> bool {
        let is_behind = self.wanted().is_some_and(|wanted| self.fetched.read().as_ref() != Some(&wanted));
        self.frame.read().width == 0.0 || is_behind || self.pickings.get() > 0
    }

    pub fn source(self) -> TimelineSource {
        TimelineSource { search: self.view.read().search.clone(), ..self.fixed.read_value().timeline.source.clone() }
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
            let (state, run) = self.fixed.with_value(|fixed| (fixed.state, Run::clone(&fixed.run)));
            spawn_local(async move {
                let (viewport, source) = wanted.clone();
                let reply = ask(run.parts[0], &Request::Slices { run, source, viewport }).await;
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
    fn move_frame(self, from: f64, to: f64) {
        let (whole, mut frame) = (&self.fixed.read_value().timeline, self.frame.write());
        let span = (to - from).max(SHORTEST_SPAN).min(whole.to - whole.from);
        frame.from = ((from + to - span) / 2.0).min(whole.to - span).max(whole.from);
        frame.to = frame.from + span;
    }

    pub fn show(self, from: f64, to: f64) {
        self.move_frame(from, to);
        self.change_view(History::ReplaceSoon, |view| view.zoom = Some(untrack(|| self.zoom())));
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
        if let Some((from, to)) = untrack(|| self.selection()) {
            let (from, to) = with_margin(from, to);
            self.show(from, to);
        }
    }

    /// Draws nothing again for the same range, which would hold up the request for its tables.
    fn mark_range(self, range: Option<(f64, f64)>) {
        if range != self.range.get_untracked() {
            self.range.set(range);
        }
    }

    /// Marks the filter's range again.
    pub fn reset_range(self) {
        let range = self.main_state().and_then(|state| state.address.read_untracked().settings.filter.range);
        self.mark_range(range.map(|(from, to)| (from as f64, to as f64)));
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
        self.change_view(History::Replace, |view| view.search = search);
    }

    pub fn slice_at(self, point: (f64, f64)) -> Option<Slice> {
        self.frame.read().slice_at(
            point,
            &self.fixed.read_value().timeline,
            &self.placement.read(),
            &self.slices.read(),
        )
    }
}

fn with_margin(from: f64, to: f64) -> (f64, f64) {
    (from - (to - from) / 10.0, to + (to - from) / 10.0)
}

impl Fixed {
    pub fn lane_at(&self, id: i64) -> Option<usize> {
        self.timeline.lanes.binary_search_by_key(&id, |lane| lane.id).ok()
    }

    /// Its slices are events that can be searched and picked, and it has an overview strip.
    pub fn has_events(&self) -> bool {
        self.timeline.load.is_some()
    }
}
