//! A flame graph, growing downwards. Zooming asks for another screen, so the address and Back follow it.

use crate::blocks::canvas::fitted;
use crate::state::state;
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;
use tracedrop::run::Route;
use tracedrop::table::{TableId, Unit, duration, percent, readable};
use tracedrop::view::{Flame, FlameBox};
use tracedrop_ui::css_percent;

/// As in the style sheet.
const LEVEL_PX: usize = 20;
/// A narrower box has no room for a word.
const LABELLED_FROM: f64 = 0.02;
/// Of the whole graph, on a usual screen.
const WIDTH_IN_LETTERS: f64 = 180.0;
/// A box that changed by less than the first stays grey, and each of the others deepens its colour.
const CHANGE_STEPS: [f64; 3] = [0.03, 0.15, 0.4];

/// Whether the graph had the focus when it was zoomed, so that the next one takes it.
#[derive(Clone, Copy, Default)]
pub struct KeepsFocus(StoredValue<bool>);

fn class_of(it: &FlameBox) -> String {
    let Some(before) = it.before_ns else {
        return format!("colour-{}", it.label.bytes().map(usize::from).sum::<usize>() % 8);
    };
    let change = (it.total_ns - before) / it.total_ns.max(before);
    match CHANGE_STEPS.iter().filter(|&&step| change.abs() >= step).count() {
        0 => "same".into(),
        depth => format!("{}-{depth}", if change > 0.0 { "rose" } else { "fell" }),
    }
}

fn facts(it: &FlameBox, whole: f64) -> String {
    let mut facts = format!("{}, {} of all", duration(it.total_ns), percent(it.total_ns * 100.0 / whole.max(1.0)));
    facts += &format!(" · self {}", duration(it.self_ns));
    facts.extend(it.calls.map(|calls| format!(" · calls {}", readable(calls.into(), &Unit::Count))));
    facts.extend(it.before_ns.map(|before| match before {
        0.0 => " · not in the baseline".into(),
        _ => {
            let change = readable((it.total_ns - before).into(), &Unit::NanosChange);
            let share = readable(((it.total_ns - before) * 100.0 / before).into(), &Unit::PercentChange);
            format!(" · {change} ({share}) from {}", duration(before))
        }
    }));
    facts
}

/// The box that an arrow key leads to.
fn neighbour(boxes: &[FlameBox], at: usize, key: &str) -> Option<usize> {
    let here = &boxes[at];
    let distance = |it: &FlameBox| match key {
        "ArrowUp" if it.depth + 1 == here.depth => Some(here.left + 1e-9 - it.left),
        "ArrowDown" if it.depth == here.depth + 1 && it.left < here.left + here.width - 1e-9 => {
            Some(it.left + 1e-9 - here.left)
        }
        "ArrowLeft" if it.depth == here.depth => Some(here.left - it.left),
        "ArrowRight" if it.depth == here.depth => Some(it.left - here.left),
        _ => None,
    };
    let beyond = boxes.iter().enumerate().filter_map(|(at, it)| Some((at, distance(it).filter(|&it| it > 0.0)?)));
    beyond.reduce(|a, b| if b.1 < a.1 { b } else { a }).map(|(at, _)| at)
}

pub fn flame_view(flame: Flame) -> AnyView {
    let (state, graph, KeepsFocus(keeps_focus)) = (state(), NodeRef::<Div>::new(), expect_context());
    let height = format!("{}px", flame.boxes.iter().fold(0, |most, it| it.depth.max(most)) * LEVEL_PX + LEVEL_PX);
    let place = |it: &FlameBox| (css_percent(it.left), format!("{}px", it.depth * LEVEL_PX), css_percent(it.width));
    let boxes = flame.boxes.iter().enumerate().map(|(at, it)| {
        let ((left, top, width), label) = (place(it), if it.width >= LABELLED_FROM { fitted(&it.label, (it.width * WIDTH_IN_LETTERS) as usize) } else { "" });
        let class = if at < flame.zoomed || at == 0 && it.before_ns.is_none() { "above".into() } else { class_of(it) };
        view! { <span class=class data-box=at style:left=left style:top=top style:width=width>{label.to_owned()}</span> }
    });
    let (boxes, table, is_compared) = (boxes.collect_view(), flame.table, flame.boxes[0].before_ns.is_some());
    let (zoomed, pointed, flame) = (flame.zoomed, RwSignal::new(flame.zoomed), StoredValue::new(flame));
    let zoom = move |at: usize| {
        let row = flame.with_value(|flame| format!("{},{}", flame.table, flame.boxes[at].id));
        if at != zoomed {
            keeps_focus.set_value(true);
            state.go(state.address.get_untracked().at(Route::to_row(TableId::FLAME, row)), false);
        }
    };
    Effect::new(move || {
        if let Some(graph) = graph.get().filter(|_| std::mem::take(&mut *keeps_focus.write_value())) {
            _ = graph.focus();
        }
    });
    let box_under =
        |event: &MouseEvent| event_target::<web_sys::Element>(event).get_attribute("data-box")?.parse().ok();
    let on_key = move |key: KeyboardEvent| {
        match key.key().as_str() {
            "Enter" => zoom(pointed.get_untracked()),
            "Escape" | "Backspace" => zoom(zoomed.saturating_sub(1)),
            arrow if arrow.starts_with("Arrow") => {
                pointed.update(|at| *at = neighbour(&flame.read_value().boxes, *at, arrow).unwrap_or(*at));
                let top = (flame.read_value().boxes[pointed.get_untracked()].depth * LEVEL_PX) as i32;
                let Some(graph) = graph.get_untracked() else { return };
                graph.set_scroll_top(graph.scroll_top().max(top + LEVEL_PX as i32 - graph.client_height()).min(top));
            }
            _ => return,
        }
        key.prevent_default();
    };
    let cursor = move || {
        let (left, top, width) = place(&flame.read_value().boxes[pointed.get()]);
        view! { <i style:left=left style:top=top style:width=width /> }
    };
    let status = move || {
        let (flame, at) = (flame.read_value(), pointed.get());
        let name = if at == zoomed { &flame.name } else { &flame.boxes[at].label };
        let facts = facts(&flame.boxes[at], flame.boxes[0].total_ns);
        view! { <code title=name.clone()>{flame.boxes[at].label.clone()}</code><span class="muted">{facts}</span> }
    };
    let help = match is_compared {
        true => {
            "A box is as wide as both runs' time. Red rose and green fell, deeper past 15% and 40%. A click or Enter zooms in, and Escape out."
        }
        false => "A click or Enter zooms in, and Escape out. Boxes too narrow to see appear as you zoom.",
    };
    view! {
        <div class="picked" role="status"><p>{status}</p></div>
        <div
            class="flame"
            data-flame=table.as_str()
            tabindex="0"
            role="group"
            aria-label="Flame graph"
            node_ref=graph
            on:mouseover=move |event| box_under(&event).into_iter().for_each(|at| pointed.set(at))
            on:click=move |event| box_under(&event).into_iter().for_each(zoom)
            on:keydown=on_key
        >
            <div style:height=height>{boxes} {cursor}</div>
        </div>
        <p class="muted help">{help}</p>
    }
    .into_any()
}
