//! A flame graph, growing downwards. Zooming asks for another screen, so the address and Back follow it.

use crate::blocks::canvas::fitted;
use crate::state::host::ask;
use crate::state::{History, state};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::base::grouped;
use tracedrop::run::Run;
use tracedrop::table::{Unit, duration, percent, readable};
use tracedrop::view::{Flame, FlameBox, FlameMatches, Reply, Request};
use tracedrop_ui::{Links, css_percent};

/// As in the style sheet.
const LEVEL_PX: usize = 20;
/// A narrower box has no room for a word.
const LABELLED_FROM: f64 = 0.02;
/// Of the whole graph, on a usual screen.
const WIDTH_IN_LETTERS: f64 = 180.0;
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

/// What the address's search finds, once that has come. Nothing where there is no search.
fn follow_search(run: Arc<Run>, flame: &Flame, search: Memo<String>) -> RwSignal<Option<FlameMatches>> {
    let (state, table, zoomed) = (state(), flame.table, flame.boxes[flame.zoomed].id);
    let matches = RwSignal::new(None);
    Effect::new(move || {
        let (run, words) = (Run::clone(&run), search.get());
        if words.trim().is_empty() {
            return matches.set(None);
        }
        spawn_local(async move {
            let reply = ask(run.parts[0], &Request::FlameSearch { run, table, zoomed, words: words.clone() }).await;
            match reply {
                _ if search.try_get_untracked() != Some(words) => {}
                Ok(Reply::FlameMatches(found)) => matches.set(Some(found)),
                other => state.error.set(other.err()),
            }
        });
    });
    matches
}

fn placement(it: &FlameBox) -> [String; 3] {
    [css_percent(it.left), format!("{}px", it.depth * LEVEL_PX), css_percent(it.width)]
}

fn box_view(flame: &Flame, at: usize, matches: RwSignal<Option<FlameMatches>>) -> impl IntoView + use<> {
    let it = &flame.boxes[at];
    let (id, [left, top, width]) = (it.id, placement(it));
    let label = if it.width >= LABELLED_FROM { fitted(&it.label, (it.width * WIDTH_IN_LETTERS) as usize) } else { "" };
    let is_above = at < flame.zoomed || (at == 0 && it.before_ns.is_none());
    let class = if is_above { "above".into() } else { it.colour_class() };
    let found = move || {
        matches.read().as_ref().map(|matches| match () {
            _ if matches.matching.contains(&id) => "yes",
            _ if matches.leading_there.contains(&id) => "under",
            _ => "no",
        })
    };
    view! { <span class=class data-box=at data-match=found style:left=left style:top=top style:width=width>{label.to_owned()}</span> }
}

pub fn flame_view(run: Arc<Run>, flame: Flame) -> AnyView {
    let (state, graph) = (state(), NodeRef::<Div>::new());
    let search = Memo::new(move |_| state.address.read().filter.clone());
    let matches = follow_search(run, &flame, search);
    let height = format!("{}px", flame.boxes.iter().map(|it| it.depth + 1).max().unwrap_or(1) * LEVEL_PX);
    let boxes = (0..flame.boxes.len()).map(|at| box_view(&flame, at, matches)).collect_view();
    let details =
        flame.place.clone().and_then(Links::to).map(|href| view! { <a class="button" href=href>"Details"</a> });
    let (table, zoomed, whole_ns) = (flame.table, flame.zoomed, flame.boxes[0].total_ns);
    let help = match flame.boxes[0].before_ns {
        Some(_) => {
            "A box is as wide as both runs' time. Red rose and green fell, deeper past 15% and 40%. A click or Enter zooms in, and Escape out."
        }
        None => "A click or Enter zooms in, and Escape out. Boxes too narrow to see appear as you zoom.",
    };
    let (pointed, flame) = (RwSignal::new(zoomed), StoredValue::new(flame));

    let zoom_to =
        move |id: i64| state.change(History::Push, |address| address.place.row = Some(format!("{table},{id}")));
    let zoom = move |at: usize| {
        if at != zoomed {
            zoom_to(flame.with_value(|flame| flame.boxes[at].id));
        }
    };
    let box_under =
        |event: &MouseEvent| event_target::<web_sys::Element>(event).get_attribute("data-box")?.parse().ok();
    let on_key = move |key: KeyboardEvent| {
        match key.key().as_str() {
            _ if key.alt_key() || key.meta_key() => return,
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
    let on_search_key = move |key: KeyboardEvent| {
        let widest = matches.read_untracked().as_ref().and_then(|matches| matches.widest);
        if let Some(id) = widest.filter(|_| key.key() == "Enter") {
            zoom_to(id);
        }
    };
    let found = move || {
        matches.read().as_ref().map(|&FlameMatches { count, total_ns, .. }| {
            let share = percent(total_ns * 100.0 / whole_ns.max(1.0));
            match count {
                0 => "Nothing found".into(),
                _ => format!(
                    "{} found: {}, {share} of all. Enter zooms to the widest.",
                    grouped(count as i64),
                    duration(total_ns)
                ),
            }
        })
    };
    let cursor = move || {
        let [left, top, width] = placement(&flame.read_value().boxes[pointed.get()]);
        view! { <i style:left=left style:top=top style:width=width /> }
    };
    let status = move || {
        let (flame, at) = (flame.read_value(), pointed.get());
        let name = if at == zoomed { &flame.name } else { &flame.boxes[at].label };
        view! { <code title=name.clone()>{flame.boxes[at].label.clone()}</code><span class="muted">{facts(&flame.boxes[at], whole_ns)}</span> }
    };
    view! {
        <div class="tools">
            <input type="search" placeholder="Search" aria-label="Search the flame graph" prop:value=search on:input=move |typed| state.search(event_target_value(&typed)) on:keydown=on_search_key />
            <span class="muted" role="status" data-found="">{found}</span>
            {details}
        </div>
        <div class="picked" role="status"><p>{status}</p></div>
        <div
            class="flame"
            data-flame=table.as_str()
            tabindex="0"
            role="group"
            aria-label="Flame graph"
            node_ref=graph
            on:mouseover=move |event| if let Some(at) = box_under(&event) { pointed.set(at) }
            on:click=move |event| if let Some(at) = box_under(&event) { zoom(at) }
            on:keydown=on_key
        >
            <div style:height=height>{boxes} {cursor}</div>
        </div>
        <p class="muted help">{help}</p>
    }
    .into_any()
}
