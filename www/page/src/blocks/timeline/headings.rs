//! The titles beside a timeline's lanes, with the buttons that fold, pin and move their tracks.

use super::chart::Chart;
use super::tracks::{Heading, LANE_PX};
use leptos::ev::{DragEvent, KeyboardEvent};
use leptos::prelude::*;
use tracedrop::table::{Unit, readable};

const KEYS: &str = "Enter folds, Shift and Enter pins, Shift and an arrow or a drag moves";

/// Only those in view exist.
pub fn headings(chart: Chart) -> AnyView {
    let dragged = StoredValue::new(String::new());
    let in_view = Memo::new(move |_| {
        let (frame, placement) = (chart.frame.get(), chart.placement.read());
        let is_seen = |heading: &&Heading| {
            let (top, bottom) = frame.visible_part(&heading.band);
            bottom - top >= LANE_PX - 4.0
        };
        placement.headings.iter().filter(is_seen).map(|heading| heading.key.clone()).collect::<Vec<_>>()
    });
    let below = move || {
        let (frame, placement) = (chart.frame.get(), chart.placement.read());
        let count = placement.headings.iter().filter(|it| !it.is_group && frame.y(&it.band) >= frame.height).count();
        // Scroll bars are often hidden.
        (count > 0).then(|| view! { <span class="below">{format!("↓ {count} more")}</span> })
    };
    view! {
        <div class="tracks" style=("--gutter", move || format!("{}px", chart.frame.read().gutter()))>
            <For each=move || in_view.get() key=Clone::clone children=move |key| heading(chart, key, dragged) />
            {below}
        </div>
    }
    .into_any()
}

fn heading(chart: Chart, key: String, dragged: StoredValue<String>) -> Option<AnyView> {
    let find = move |key: &str| chart.placement.read().headings.iter().find(|heading| heading.key == key).cloned();
    let first = untrack(|| find(&key))?;
    let (is_group, peak, key) = (first.is_group, first.peak, StoredValue::new(key));
    let heading = Memo::new(move |_| find(&key.read_value()).unwrap_or_else(|| first.clone()));

    let fold = move || {
        if heading.read_untracked().is_folded.is_some() {
            chart.arrangement.write().toggle_fold(&key.read_value());
        }
    };
    let pin = move || chart.arrangement.write().toggle_pin(&key.read_value());
    let move_to = move |key: &str, target: &str| {
        let placement = chart.placement.get_untracked();
        chart.arrangement.write().move_to(&placement, key, target);
    };
    let step = move |by: isize| {
        let siblings = chart.placement.read_untracked().siblings(&heading.read_untracked());
        let own = siblings.iter().position(|other| *other == *key.read_value());
        if let Some(target) = own.and_then(|own| siblings.get(own.checked_add_signed(by)?)) {
            move_to(&key.read_value(), target);
        }
    };
    let on_key = move |press: KeyboardEvent| {
        match press.key().as_str() {
            _ if !press.shift_key() => return,
            "ArrowUp" => step(-1),
            "ArrowDown" => step(1),
            "Enter" if !is_group => pin(),
            _ => return,
        }
        press.prevent_default();
        // Moving an element takes the focus from it.
        let button: web_sys::HtmlElement = event_target(&press);
        request_animation_frame(move || _ = button.focus());
    };
    let on_drop = move |drop: DragEvent| {
        drop.prevent_default();
        move_to(&dragged.read_value(), &key.read_value());
    };
    let label = move |action: &'static str| move || format!("{action} {}", heading.read().title);
    let is_pinned = move || heading.read().band.is_pinned;
    let pin_button = (!is_group).then(|| {
        let label = move || label(if is_pinned() { "Unpin" } else { "Pin" })();
        view! { <button tabindex="-1" aria-label=label on:click=move |_| pin()>{move || if is_pinned() { "Unpin" } else { "Pin" }}</button> }
    });
    let peak = peak.map(|peak| view! { <small>{format!("up to {}", readable(peak.into(), &Unit::Number))}</small> });
    // A deep track keeps its title in view.
    let top = move || format!("{}px", chart.frame.read().visible_part(&heading.read().band).0);
    let view = view! {
        <div
            class="track"
            class:group=is_group
            class:pinned=is_pinned
            style:top=top
            draggable="true"
            on:dragstart=move |_| dragged.set_value(key.get_value())
            on:dragover=|over| over.prevent_default()
            on:drop=on_drop
        >
            <button
                class="title"
                title=move || format!("{}\n{KEYS}", heading.read().title)
                aria-expanded=move || heading.read().is_folded.map(|is_folded| (!is_folded).to_string())
                on:click=move |_| fold()
                on:keydown=on_key
            >
                {move || heading.read().title.clone()}
            </button>
            <span class="moves">
                {pin_button}
                <button tabindex="-1" aria-label=label("Move up") on:click=move |_| step(-1)>"↑"</button>
                <button tabindex="-1" aria-label=label("Move down") on:click=move |_| step(1)>"↓"</button>
            </span>
            {peak}
        </div>
    };
    Some(view.into_any())
}
