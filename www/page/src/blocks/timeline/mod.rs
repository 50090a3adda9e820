//! Lanes of slices over time. A worker answers for what is on screen, so a timeline of any length stays quick.

mod arguments;
mod chart;
mod headings;
mod input;
mod layout;
mod paint;
mod picking;
mod tracks;
mod words;

use crate::blocks::canvas::{Swatches, tip};
use crate::blocks::controls::button;
use crate::state::state;
use chart::{Chart, Fixed};
use input::Input;
use layout::{AXIS_PX, Frame, STRIP_PX};
use leptos::ev::{self, KeyboardEvent};
use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use paint::{LETTER_PX, Scene, paint};
use std::sync::Arc;
use tracedrop::run::Run;
use tracedrop::view::{Direction, Pick, Timeline};
use wasm_bindgen::prelude::*;
use web_sys::ResizeObserver;

pub use words::range_text;

/// The room for the tracks' titles is between these numbers of letters.
const SHORTEST_TITLE: usize = 20;
const LONGEST_TITLE: usize = 30;

/// When the event began that the table under the timeline points at. The timeline goes to it.
#[derive(Clone, Copy, Default)]
pub struct SoughtTime(pub RwSignal<Option<i64>>);

/// The timeline's search for exactly this name.
pub fn whole_name(name: &str) -> String {
    format!("\"{name}\"")
}

/// Keeps the frame as large as the style sheet makes the lanes, and tells that sheet how much lies above the timeline.
fn follow_size(chart: Chart, whole: NodeRef<Div>) -> impl Fn() + Copy {
    let measure = move || {
        let Some((scroller, whole)) = chart.scroller.try_get_untracked().flatten().zip(whole.get_untracked()) else {
            return;
        };
        let above = whole.get_bounding_client_rect().top() + window().scroll_y().unwrap_or(0.0);
        _ = web_sys::HtmlElement::style(&whole).set_property("--above", &format!("{above}px"));
        let (width, height) = (scroller.client_width().into(), scroller.client_height().into());
        let frame = Frame { width, height, scrolled: scroller.scroll_top().into(), ..chart.frame.get_untracked() };
        if frame != chart.frame.get_untracked() {
            chart.frame.set(frame);
        }
    };
    // A frame later, since measuring can change the size again.
    let on_resize = Closure::<dyn Fn()>::new(move || request_animation_frame(measure));
    let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok();
    let observing = StoredValue::new_local((observer, on_resize));
    on_cleanup(move || {
        if let Some(observer) = &observing.read_value().0 {
            observer.disconnect();
        }
    });
    let scrolled =
        state().remembered_for_run::<i32>(&format!("scrolled {}", chart.fixed.read_value().timeline.source.id.name()));
    Effect::new(move || {
        if let Some((scroller, observer)) = chart.scroller.get().zip(observing.read_value().0.clone()) {
            observer.observe(&scroller);
            measure();
            scroller.set_scroll_top(scrolled.get_untracked());
        }
    });
    move || {
        measure();
        scrolled.try_set(chart.frame.try_get_untracked().map_or(0, |frame| frame.scrolled as i32));
    }
}

pub fn timeline_view(run: Arc<Run>, timeline: Timeline, is_main: bool) -> AnyView {
    let (state, has_events) = (state(), timeline.load.is_some());
    let strip = if has_events { STRIP_PX } else { 0.0 };
    let longest_title = timeline.lanes.iter().map(|lane| lane.title.chars().count()).max().unwrap_or(0);
    let titles = longest_title.clamp(SHORTEST_TITLE, LONGEST_TITLE) as f64 * LETTER_PX + 20.0;
    let frame = Frame { from: timeline.from, to: timeline.to, titles, strip, ..Frame::default() };
    let legend_entry = |(hue, label): &(tracedrop::view::Hue, String)| view! { <li><i class=format!("hue-{}", hue.number()) />{label.clone()}</li> };
    let legend = timeline.legend.iter().map(legend_entry).collect_view();
    let table = timeline.source.id.name();
    let parts = state.run.read_untracked().as_ref().map_or_else(|| run.parts.clone(), |whole| whole.parts.clone());
    let chart = Chart::new(Fixed { state, run, parts, timeline, is_main }, frame);
    let Chart { frame, scroller, placement, .. } = chart;
    Effect::new(move || frame.write().pinned = placement.read().pinned_height);
    if is_main {
        let SoughtTime(sought_time) = expect_context();
        Effect::new(move || {
            if let Some(start) = sought_time.get() {
                sought_time.set(None);
                chart.pick(Pick { start, lane: -1, direction: Direction::Forwards });
            }
        });
    }

    let (whole, canvas, swatches, input) =
        (NodeRef::<Div>::new(), NodeRef::<Canvas>::new(), Swatches::new(), Input::new(chart));
    let on_scroll = follow_size(chart, whole);
    // The keys work under the pointer too, without a click first.
    let keys = window_event_listener(ev::keydown, move |key: KeyboardEvent| {
        let is_typed = matches!(&*event_target::<web_sys::Element>(&key).tag_name(), "INPUT" | "SELECT" | "TEXTAREA");
        if input.pointer.get_untracked().is_some() && !is_typed && !key.default_prevented() {
            input.on_key(&key);
        }
    });
    on_cleanup(move || keys.remove());
    Effect::new(move || {
        let (fixed, slices, picked, placement) =
            (chart.fixed.read_value(), chart.slices.read(), chart.picked.read(), placement.read());
        let (frame, range) = (frame.get(), chart.range.get());
        let scene =
            Scene { fixed: &fixed, frame, placement: &placement, slices: &slices, picked: picked.as_ref(), range };
        if let Some(pen) = canvas.get().and_then(|canvas| swatches.pen(&canvas, frame.width, frame.height)) {
            paint(&pen, &scene);
        }
    });
    let is_clickable = move |point| {
        let leads_on = |subject: u32| has_events || chart.slices.read().subjects[subject as usize].1.is_some();
        chart.slice_at(point).is_some_and(|slice| slice.value.is_none() && leads_on(slice.subject))
    };
    let tooltip = move || {
        let (point, frame) = (input.pointer.get()?, frame.get());
        let [label, amount, time] = words::of_slice(chart, chart.slice_at(point)?, frame.time(point.0));
        Some(tip(point, (frame.width, frame.height), label, amount, time))
    };
    let view_data = move || {
        let (from, to) = chart.zoom();
        format!("{from}..{to}")
    };
    let full_height = move || format!("{}px", strip + AXIS_PX + placement.read().height + 4.0);
    view! {
        <div class="timeline" class:main=is_main node_ref=whole data-timeline=table data-view=view_data aria-busy=move || chart.is_busy().to_string()>
            {tools(chart, has_events, is_main)}
            <div class="stage">
                <div class="lanes" tabindex="0" role="group" aria-label="Timeline" node_ref=scroller on:scroll=move |_| on_scroll() on:keydown=move |key| input.on_key(&key)>
                    <div style:height=full_height>
                        <div class="in-view" style:height=move || format!("{}px", frame.read().height)>
                            <canvas
                                node_ref=canvas
                                class:selects=has_events
                                class:linked=move || input.pointer.get().is_some_and(is_clickable)
                                on:pointerdown=move |event| input.on_press(event)
                                on:pointermove=move |event| input.on_move(event)
                                on:pointerup=move |event| input.on_release(event)
                                on:pointercancel=move |_| input.on_cancel()
                                on:pointerleave=move |_| _ = input.pointer.try_set(None)
                                on:wheel=move |event| input.on_wheel(event)
                            />
                            {headings::headings(chart)}
                        </div>
                    </div>
                </div>
                {tooltip}
            </div>
            <div class="picked" role="status">{move || words::of_selection(chart)}</div>
            <ul class="hues">{legend}</ul>
            {swatches.view()}
        </div>
    }
    .into_any()
}

fn tools(chart: Chart, has_events: bool, is_main: bool) -> AnyView {
    let mut buttons = vec![
        button("Zoom in", "W, or Ctrl and the wheel", move || chart.adjust(0.5, None, 0.0)),
        button("Zoom out", "S", move || chart.adjust(2.0, None, 0.0)),
        button("Show all", "0", move || chart.adjust(f64::INFINITY, None, 0.0)),
    ];
    let search = has_events.then(|| {
        let on_key = move |key: KeyboardEvent| {
            if key.key() == "Enter" {
                chart.step(if key.shift_key() { Direction::Backwards } else { Direction::Forwards });
            }
        };
        let found = move || words::of_search(chart);
        view! {
            <input
                type="search"
                placeholder="Search"
                aria-label="Search the timeline"
                title="Words that a name contains, or a whole name in quotes"
                prop:value=move || chart.view.read().search.clone()
                on:input=move |typed| chart.set_search(event_target_value(&typed))
                on:keydown=on_key
            />
            {button("Previous", "P, or Shift and Enter", move || chart.step(Direction::Backwards))}
            {button("Next", "N, or Enter", move || chart.step(Direction::Forwards))}
            <span class="muted" role="status" data-found="">{found}</span>
        }
        .into_any()
    });
    if is_main {
        let filter = move || chart.set_range(Some(chart.frame.with_untracked(|frame| (frame.from, frame.to))));
        buttons.push(button("Filter to view", "R. Narrows every table to the time in view", filter));
    }
    let is_arranged = move || *chart.arrangement.read() != Default::default();
    let reset = move || {
        is_arranged().then(|| {
            button("Reset tracks", "Unfolds, unpins and reorders them", move || {
                chart.arrangement.set(Default::default())
            })
        })
    };
    view! { <div class="tools">{search}<div class="actions">{reset}{buttons}</div></div> }.into_any()
}
