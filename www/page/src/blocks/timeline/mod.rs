//! Lanes of slices over time. A worker answers for what is on screen, so a timeline of any length stays quick.

mod chart;
mod input;
mod layout;
mod paint;
mod words;

use crate::blocks::canvas::{Swatches, tip};
use crate::blocks::controls::button;
use crate::state::state;
use chart::{Chart, Fixed};
use input::Input;
use layout::{AXIS_PX, Frame, STRIP_PX, bands};
use leptos::ev::{self, KeyboardEvent};
use leptos::html::Canvas;
use leptos::prelude::*;
use paint::{LETTER_PX, Scene, paint};
use std::sync::Arc;
use tracedrop::run::{PartId, Run};
use tracedrop::view::{Direction, Timeline};
pub use words::range_text;

const TALLEST_PX: f64 = 520.0;
/// On its own tab it takes the window, less its surroundings and the first rows of the table under it.
const SURROUNDINGS_PX: f64 = 520.0;
const LOWEST_PX: f64 = 340.0;
const LONGEST_TITLE: usize = 28;

/// Whose timeline was last on its tab, and the times that were in view, so that it opens there again.
#[derive(Clone, Copy, Default)]
pub struct LastView(StoredValue<(Whose, f64, f64)>);

/// The parts, and the step that is marked.
type Whose = (Vec<PartId>, Option<(i64, i64)>);

pub fn timeline_view(run: Arc<Run>, timeline: Timeline, is_main: bool) -> AnyView {
    let (bands, has_events) = (bands(&timeline), timeline.load.is_some());
    let strip = if has_events { STRIP_PX } else { 0.0 };
    let full_height = strip + AXIS_PX + bands.last().map_or(0.0, |last| last.top + last.height) + 4.0;
    let screen = window().inner_height().ok().and_then(|height| height.as_f64()).filter(|_| is_main);
    let height = full_height.min(screen.map_or(TALLEST_PX, |screen| (screen - SURROUNDINGS_PX).max(LOWEST_PX)));
    let longest_title = timeline.lanes.iter().fold(12, |most, lane| lane.title.chars().count().max(most));
    let titles = longest_title.min(LONGEST_TITLE) as f64 * LETTER_PX + 20.0;
    let frame = Frame { from: timeline.from, to: timeline.to, height, titles, strip, ..Frame::default() };
    let legend = timeline
        .legend
        .iter()
        .map(|(hue, label)| view! { <li><i class=format!("hue-{}", *hue as u8) />{label.clone()}</li> }.into_any());
    let (legend, table, marked) = (legend.collect_view(), timeline.source.id.name(), timeline.marked);
    let whose = (run.parts.clone(), marked);
    let chart = Chart::new(Fixed { state: state(), run, timeline, bands, is_main }, frame);
    let Chart { frame, scroller, .. } = chart;
    marked.iter().for_each(|&(from, to)| chart.show_around(from as f64, to as f64));
    if is_main {
        let LastView(last) = expect_context();
        let (was, from, to) = last.get_value();
        if was == whose {
            chart.show(from, to);
        }
        Effect::new(move || last.set_value((whose.clone(), frame.read().from, frame.read().to)));
    }

    let (canvas, swatches, input) = (NodeRef::<Canvas>::new(), Swatches::new(), Input::new(chart));
    let measure = move || {
        let Some(scroller) = scroller.try_get().flatten() else { return };
        frame.update(|frame| {
            (frame.width, frame.scrolled) = (scroller.client_width().into(), scroller.scroll_top().into())
        });
    };
    // The keys work under the pointer too, without a click first.
    let on_window_key = move |key: KeyboardEvent| {
        let is_typed = matches!(&*event_target::<web_sys::Element>(&key).tag_name(), "INPUT" | "SELECT");
        if input.pointer.get_untracked().is_some() && !is_typed && !key.default_prevented() {
            input.on_key(&key);
        }
    };
    let listeners = [
        window_event_listener(ev::resize, move |_| untrack(measure)),
        window_event_listener(ev::keydown, on_window_key),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    Effect::new(move || {
        measure();
        // By then the page has been laid out, with any scroll bar that it needs.
        request_animation_frame(move || untrack(measure));
    });
    Effect::new(move || {
        let (fixed, slices, picked) = (chart.fixed.read_value(), chart.slices.read(), chart.picked.read());
        let (frame, range) = (frame.get(), chart.range.get());
        let scene = Scene { fixed: &fixed, frame, slices: &slices, picked: picked.as_ref(), range };
        let pen = canvas.get().and_then(|canvas| swatches.pen(&canvas, frame.width, frame.height));
        pen.iter().for_each(|pen| paint(pen, &scene));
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
    let view_data = move || frame.with(|frame| format!("{}..{}", frame.from as i64, frame.to as i64));
    view! {
        <div class="timeline" data-timeline=table data-view=view_data aria-busy=move || chart.is_busy().to_string()>
            {tools(chart, has_events, is_main)}
            <div class="stage">
                <div class="lanes" tabindex="0" role="group" aria-label="Timeline" node_ref=scroller style:height=format!("{height}px") on:scroll=move |_| untrack(measure) on:keydown=move |key| input.on_key(&key)>
                    <div style:height=format!("{full_height}px")>
                        <canvas
                            node_ref=canvas
                            style:height=format!("{height}px")
                            class:selects=has_events
                            class:linked=move || input.pointer.get().is_some_and(is_clickable)
                            on:pointerdown=move |event| input.on_press(event)
                            on:pointermove=move |event| input.on_move(event)
                            on:pointerup=move |event| input.on_release(event)
                            on:pointercancel=move |_| input.on_cancel()
                            on:pointerleave=move |_| _ = input.pointer.try_set(None)
                            on:wheel=move |event| input.on_wheel(event)
                        />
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
                prop:value=move || chart.search.get()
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
    view! { <div class="tools">{search}<div class="actions">{buttons}</div></div> }.into_any()
}
