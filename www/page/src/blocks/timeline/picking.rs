//! Selecting a slice of a timeline, and bringing it into view.

use super::chart::Chart;
use crate::state::History;
use crate::state::host::ask;
use leptos::prelude::*;
use leptos::task::spawn_local;
use tracedrop::run::Run;
use tracedrop::view::{Direction, EventId, Pick, Picked, Reply, Request, Slice, Target};

/// A slice that is gone to is zoomed to until it is this wide.
const FOUND_PX: f64 = 24.0;
/// A link to a slice shows so many times its length.
const LENGTHS_AROUND_A_LINKED_SLICE: f64 = 3.0;

/// How the view follows a slice that is selected.
#[derive(Clone, Copy, PartialEq)]
enum Zoom {
    Stays,
    /// As little as makes the slice easy to see.
    Reveals,
    Closes,
}

impl Chart {
    /// Selects the slice that the address names. Where the address has no zoom, it zooms to that slice.
    pub fn follow_selection(self) {
        let at = Memo::new(move |_| self.view.read().at.clone());
        Effect::new(move || {
            let event = at.get().and_then(|at| EventId::parse(&at, &self.fixed.read_value().parts));
            let zoom = if self.view.read_untracked().zoom.is_some() { Zoom::Stays } else { Zoom::Closes };
            match event {
                _ if event == self.picked.read_untracked().as_ref().map(|picked| picked.event) => {}
                Some(event) => self.select_event(event, zoom, History::Replace),
                None => self.picked.set(None),
            }
        });
    }

    pub fn deselect(self) {
        self.change_view(History::Replace, |view| view.at = None);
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

    /// Goes to a slice in a step that Back undoes.
    pub fn go_to(self, event: EventId) {
        self.select_event(event, Zoom::Reveals, History::Push);
    }

    /// Goes to the first slice that the picked one leads to: its launch call, its work or its operator.
    pub fn follow_arrow(self) {
        let leads = self.picked.get_untracked().map(|picked| picked.leads).unwrap_or_default();
        let mut events = leads
            .into_iter()
            .filter_map(|lead| if let Target::Slice(event) = lead.target { Some(event) } else { None });
        if let Some(event) = events.next() {
            self.go_to(event);
        }
    }

    fn run(self) -> Run {
        Run::clone(&self.fixed.read_value().run)
    }

    /// Past the last slice comes the first.
    pub fn pick(self, pick: Pick) {
        let request = |pick| Request::Pick { run: self.run(), source: untrack(|| self.source()), pick };
        let far_end = if pick.direction == Direction::Backwards { i64::MAX } else { i64::MIN };
        match pick.direction {
            Direction::Here => self.select(vec![request(pick)], Zoom::Stays, History::Replace),
            _ => self.select(
                vec![request(pick), request(Pick { start: far_end, ..pick })],
                Zoom::Reveals,
                History::Replace,
            ),
        }
    }

    fn select_event(self, event: EventId, zoom: Zoom, history: History) {
        self.select(vec![Request::Event { run: self.run(), source: untrack(|| self.source()), event }], zoom, history);
    }

    /// Selects what the first of the requests that finds anything finds.
    fn select(self, requests: Vec<Request>, zoom: Zoom, history: History) {
        let (state, lead) = self.fixed.with_value(|fixed| (fixed.state, fixed.run.parts[0]));
        *self.pickings.write() += 1;
        spawn_local(async move {
            let mut found = None;
            for request in requests {
                match ask(lead, &request).await {
                    Ok(Reply::Picked(None)) => continue,
                    Ok(Reply::Picked(picked)) => found = picked,
                    other => state.error.set(other.err()),
                }
                break;
            }
            // The timeline may be gone by now.
            if self.pickings.try_update(|count| *count -= 1).is_some() {
                untrack(|| self.take(found, zoom, history));
            }
        });
    }

    fn take(self, found: Option<Picked>, zoom: Zoom, history: History) {
        let at = found.as_ref().and_then(|picked| picked.event.spell(&self.fixed.read_value().parts));
        let slice = found.as_ref().map(|picked| picked.slice);
        self.has_found_nothing.set(found.is_none());
        self.picked.set(found);
        // The zoom is named too, or a link would zoom to the slice.
        self.change_view(history, |view| (view.at, view.zoom) = (at, Some(self.zoom())));
        if let Some(slice) = slice {
            self.zoom_to(slice, zoom);
            self.scroll_to(slice);
        }
    }

    fn zoom_to(self, slice: Slice, zoom: Zoom) {
        let (frame, start, end) = (self.frame.get(), slice.start as f64, slice.end as f64);
        let (length, in_view) = ((end - start).max(100.0), frame.to - frame.from);
        let span = match zoom {
            Zoom::Stays => return,
            Zoom::Reveals => in_view.clamp(length * 1.25, length * (frame.plot_width() / FOUND_PX).max(1.25)),
            Zoom::Closes => length * LENGTHS_AROUND_A_LINKED_SLICE,
        };
        if span != in_view || start < frame.from || end > frame.to {
            let middle = start.midpoint(end);
            self.show(middle - span / 2.0, middle + span / 2.0);
        }
    }

    fn scroll_to(self, slice: Slice) {
        let Some(lane) = self.fixed.read_value().lane_at(slice.lane) else { return };
        if self.placement.read().bands[lane].is_none() {
            self.arrangement.write().unfold(&self.fixed.read_value().timeline, lane);
        }
        // By the next frame the slice's details have taken their room.
        request_animation_frame(move || {
            let Some(scroller) = self.scroller.try_get_untracked().flatten() else { return };
            let Some(band) = self.placement.read_untracked().bands[lane] else { return };
            let frame = super::Frame { height: scroller.client_height().into(), ..self.frame.get_untracked() };
            let (top, bottom) = frame.visible_part(&band);
            if bottom - top < band.height {
                let middle = (frame.scrolling_top() + frame.height) / 2.0;
                scroller.set_scroll_top((band.top + frame.top() - middle) as i32);
            }
        });
    }
}
