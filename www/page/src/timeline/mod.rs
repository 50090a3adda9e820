//! Lanes of slices over time. A worker answers for what is on screen, so a timeline of any length stays quick.

mod layout;
mod paint;

use crate::host::ask;
use crate::state::state;
use layout::{AXIS_PX, Band, Frame, bands};
use leptos::ev::{self, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use leptos::task::spawn_local;
use paint::{INKS, LETTER_PX, Scene, paint, time_text};
use std::sync::Arc;
use tracedrop::internal::{Hue, Reply, Request, Run, Slice, Slices, Timeline, Viewport, grouped};

const TALLEST_PX: f64 = 520.0;
/// Nothing narrower is asked for.
const SLICE_PX: f64 = 2.0;
const SHORTEST_SPAN: f64 = 16.0;
/// A press that moves less is a click.
const DRAG_PX: f64 = 4.0;

#[derive(Clone, Copy)]
struct Press {
    x: f64,
    time: f64,
    has_moved: bool,
}

#[derive(Clone, Copy)]
struct Chart {
    timeline: StoredValue<Timeline>,
    bands: StoredValue<Vec<Band>>,
    frame: RwSignal<Frame>,
    slices: RwSignal<Slices>,
    /// The viewport that `slices` are for.
    fetched: RwSignal<Option<Viewport>>,
}

impl Chart {
    fn viewport(self) -> Option<Viewport> {
        let (frame, timeline) = (self.frame.get(), self.timeline.read_value());
        let lanes = timeline.lanes.get(frame.lanes_in_view(&self.bands.read_value())).filter(|_| frame.width > 0.0)?;
        let (first_lane, last_lane, columns) =
            (lanes.first()?.id, lanes.last()?.id, (frame.plot_width() / SLICE_PX) as u32);
        Some(Viewport { from: frame.from, to: frame.to, columns, first_lane, last_lane })
    }

    /// Scales the span around a time, then moves it by a fraction of itself, within the timeline.
    fn adjust(self, scale: f64, around: Option<f64>, shift: f64) {
        let (whole, mut frame) = (self.timeline.read_value(), self.frame.write());
        let (span, around) = (frame.to - frame.from, around.unwrap_or((frame.from + frame.to) / 2.0));
        let scaled = (span * scale).max(SHORTEST_SPAN).min(whole.to - whole.from);
        let from = around - (around - frame.from) / span * scaled + shift * span;
        frame.from = from.min(whole.to - scaled).max(whole.from);
        frame.to = frame.from + scaled;
    }

    fn slice_at(self, point: (f64, f64)) -> Option<Slice> {
        self.frame.read().slice_at(point, &self.timeline.read_value(), &self.bands.read_value(), &self.slices.read())
    }

    /// Asks for what is in view whenever it is not here, one request at a time.
    fn keep_fetched(self, run: Arc<Run>) {
        let (state, is_asking) = (state(), StoredValue::new(false));
        Effect::new(move || {
            let Some(viewport) = self.viewport().filter(|&wanted| self.fetched.get() != Some(wanted)) else { return };
            if std::mem::replace(&mut is_asking.write_value(), true) {
                return;
            }
            let (run, rows) = (run.clone(), self.timeline.read_value().rows.clone());
            spawn_local(async move {
                let reply = ask(run.parts[0], &Request::Slices { run: Run::clone(&run), rows, viewport }).await;
                // The timeline may be gone by now.
                if is_asking.try_set_value(false).is_none() {
                    match reply {
                        Ok(Reply::Slices(slices)) => self.slices.set(slices),
                        other => state.error.set(other.err()),
                    }
                    self.fetched.set(Some(viewport));
                }
            });
        });
    }

    fn tip(self, point: (f64, f64)) -> Option<impl IntoView + use<>> {
        let (slice, timeline, frame) = (self.slice_at(point)?, self.timeline.read_value(), self.frame.get());
        let amount = slice
            .value
            .map(|value| grouped(value as i64))
            .or(slice.duration.map(|duration| time_text(duration, &timeline.unit)));
        let label = self.slices.read().subjects[slice.subject as usize].0.clone();
        let side =
            |is_used: bool, offset: f64| if is_used { format!("{}px", offset as i32 + 14) } else { "auto".into() };
        let (is_left, is_above) = (point.0 < frame.width / 2.0, point.1 < frame.height / 2.0);
        Some(view! {
            <div
                class="tip"
                role="tooltip"
                style:left=side(is_left, point.0)
                style:right=side(!is_left, frame.width - point.0)
                style:top=side(is_above, point.1)
                style:bottom=side(!is_above, frame.height - point.1)
            >
                <code>{label}</code>
                <p><b>{amount}</b> <span class="muted">", at " {time_text(frame.time(point.0), &timeline.unit)}</span></p>
            </div>
        })
    }
}

fn point_of(event: &MouseEvent) -> (f64, f64) {
    (event.offset_x().into(), event.offset_y().into())
}

#[component]
pub fn TimelineView(run: Arc<Run>, timeline: Timeline) -> impl IntoView {
    let (state, bands) = (state(), bands(&timeline));
    let full_height = AXIS_PX + bands.last().map_or(0.0, |last| last.top + last.height) + 4.0;
    let longest_title = timeline.lanes.iter().map(|lane| lane.title.chars().count()).max().unwrap_or(0).max(12);
    let (height, titles) = (full_height.min(TALLEST_PX), longest_title as f64 * LETTER_PX + 20.0);
    let frame = RwSignal::new(Frame { from: timeline.from, to: timeline.to, height, titles, ..Frame::default() });
    let legend = timeline
        .legend
        .iter()
        .map(|(hue, label)| view! { <li><i class=format!("hue-{}", *hue as u8) />{label.clone()}</li> })
        .collect_view();
    let (table, unit) = (timeline.rows.table.clone(), timeline.unit.clone());
    let (slices, fetched) = Default::default();
    let chart = Chart { timeline: StoredValue::new(timeline), bands: StoredValue::new(bands), frame, slices, fetched };
    chart.keep_fetched(run);

    let (scroller, canvas, swatches) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new(), NodeRef::<Div>::new());
    let measure = move || {
        let Some(scroller) = scroller.try_get().flatten() else { return };
        frame.update(|frame| {
            (frame.width, frame.scrolled) = (scroller.client_width().into(), scroller.scroll_top().into())
        });
    };
    Effect::new(measure);
    let resizing = window_event_listener(ev::resize, move |_| untrack(measure));
    on_cleanup(move || resizing.remove());
    let (pointer, measured, press) = (RwSignal::new(None), RwSignal::new(None), StoredValue::new(None::<Press>));
    Effect::new(move || {
        let (timeline, bands, slices) = (chart.timeline.read_value(), chart.bands.read_value(), slices.read());
        let scene =
            Scene { timeline: &timeline, bands: &bands, frame: frame.get(), slices: &slices, measured: measured.get() };
        canvas.get().zip(swatches.get()).and_then(|(canvas, swatches)| paint(&canvas, &swatches, &scene));
    });

    let time_at = move |x| frame.read_untracked().time(x);
    let place_at =
        move |point| chart.slice_at(point).and_then(|slice| slices.read().subjects[slice.subject as usize].1.clone());
    let on_press = move |event: PointerEvent| {
        let (x, _) = point_of(&event);
        press.set_value((event.button() == 0).then(|| Press { x, time: time_at(x), has_moved: false }));
        measured.set(None);
        _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
    };
    let on_move = move |event: PointerEvent| {
        let (x, y) = point_of(&event);
        let dragged = press.get_value().filter(|press| press.has_moved || (press.x - x).abs() >= DRAG_PX);
        pointer.set(dragged.is_none().then_some((x, y)));
        let Some(held) = dragged else { return };
        press.set_value(Some(Press { has_moved: true, ..held }));
        match event.shift_key() {
            true => measured.set(Some((held.time, time_at(x)))),
            false => {
                chart.adjust(1.0, None, (held.time - time_at(x)) / frame.with_untracked(|frame| frame.to - frame.from))
            }
        }
    };
    let on_release = move |event: PointerEvent| {
        let clicked = press.write_value().take().filter(|press| !press.has_moved);
        if let Some(place) = clicked.and_then(|_| untrack(|| place_at(point_of(&event)))) {
            state.go(state.address.get_untracked().at(place), false);
        }
    };
    // A pinch on a touchpad comes as a wheel with Ctrl.
    let on_wheel = move |event: WheelEvent| {
        if event.ctrl_key() || event.meta_key() {
            chart.adjust((event.delta_y().clamp(-60.0, 60.0) / 120.0).exp(), Some(time_at(point_of(&event).0)), 0.0);
        } else if event.delta_x().abs() > event.delta_y().abs() {
            chart.adjust(1.0, None, event.delta_x() / frame.get_untracked().plot_width());
        } else {
            return;
        }
        event.prevent_default();
    };
    let on_key = move |key: KeyboardEvent| {
        let (scale, shift) = match key.key().as_str() {
            _ if key.ctrl_key() || key.meta_key() || key.alt_key() => return,
            "+" | "=" | "w" => (0.5, 0.0),
            "-" | "s" => (2.0, 0.0),
            "ArrowLeft" | "a" => (1.0, -0.2),
            "ArrowRight" | "d" => (1.0, 0.2),
            "0" => (f64::INFINITY, 0.0),
            _ => return,
        };
        key.prevent_default();
        chart.adjust(scale, pointer.get_untracked().map(|(x, _)| time_at(x)), shift);
    };
    let zoom = move |label: &'static str, scale: f64| view! { <button class="button" on:click=move |_| chart.adjust(scale, None, 0.0)>{label}</button> };
    let status = move || match measured.get() {
        Some((start, end)) => format!("Measured {}", time_text((end - start).abs(), &unit)),
        None => "Ctrl and wheel zooms, a drag moves, Shift and a drag measures.".into(),
    };
    let hues = (0..Hue::ALL.len()).map(|hue| format!("hue-{hue}")).chain(INKS.map(|ink| format!("ink-{ink}")));
    view! {
        <div class="timeline" data-timeline=table aria-busy=move || (chart.viewport() != fetched.get()).to_string()>
            <div class="tools">
                <span class="muted" role="status">{status}</span>
                {zoom("Zoom in", 0.5)} {zoom("Zoom out", 2.0)} {zoom("Show all", f64::INFINITY)}
            </div>
            <div class="stage">
                <div class="lanes" tabindex="0" role="group" aria-label="Timeline" node_ref=scroller style:height=format!("{height}px") on:scroll=move |_| untrack(measure) on:keydown=on_key>
                    <div style:height=format!("{full_height}px")>
                        <canvas
                            node_ref=canvas
                            style:height=format!("{height}px")
                            class:linked=move || pointer.get().and_then(place_at).is_some()
                            on:pointerdown=on_press
                            on:pointermove=on_move
                            on:pointerup=on_release
                            on:pointercancel=move |_| press.set_value(None)
                            on:pointerleave=move |_| _ = pointer.try_set(None)
                            on:wheel=on_wheel
                        />
                    </div>
                </div>
                {move || pointer.get().and_then(|point| chart.tip(point))}
            </div>
            <ul class="hues">{legend}</ul>
            // Their colours have a transition, whose end tells that the theme has changed.
            <div class="swatches" node_ref=swatches on:transitionend=move |_| frame.notify()>
                {hues.map(|class| view! { <i class=class /> }).collect_view()}
            </div>
        </div>
    }
}
