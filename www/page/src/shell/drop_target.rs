//! Takes the files that are dropped anywhere on the window.

use crate::state::{Purpose, state};
use leptos::ev;
use leptos::prelude::*;

/// As in the style sheet: the share of the window, on its right, where a drop becomes the baseline.
const BASELINE_SHARE: f64 = 0.3;

/// The whole window takes drops. Once a run is open, its right side takes that run's baseline.
#[component]
pub fn DropTarget() -> impl IntoView {
    let (state, hovered) = (state(), RwSignal::new(None));
    let files_of =
        |drag: &ev::DragEvent| drag.data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0));
    let purpose_of = move |drag: &ev::DragEvent| {
        let width = window().inner_width().ok().and_then(|width| width.as_f64()).unwrap_or(f64::MAX);
        let is_aside = f64::from(drag.client_x()) > width * (1.0 - BASELINE_SHARE);
        if is_aside && state.run.read_untracked().is_some() { Purpose::Baseline } else { Purpose::Runs }
    };
    _ = window_event_listener(ev::dragover, move |drag| {
        if files_of(&drag).is_some() {
            drag.prevent_default();
            hovered.set(Some(purpose_of(&drag)));
        }
    });
    _ = window_event_listener(ev::dragleave, move |drag| {
        hovered.set(hovered.get_untracked().filter(|_| drag.related_target().is_some()))
    });
    _ = window_event_listener(ev::drop, move |drag| {
        hovered.set(None);
        if let Some(transfer) = files_of(&drag) {
            drag.prevent_default();
            state.open(&transfer, purpose_of(&drag));
        }
    });
    let zone =
        move |purpose, text: String| view! { <div class:hovered=move || hovered.get() == Some(purpose)>{text}</div> };
    let baseline = move || {
        state.run.get().map(|run| zone(Purpose::Baseline, format!("Drop as the baseline of {}", run.about.name)))
    };
    view! { <div class="veil" hidden=move || hovered.get().is_none()>{zone(Purpose::Runs, "Drop to open".into())} {baseline}</div> }
}
