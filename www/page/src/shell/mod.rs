//! The frame around every screen: the open runs, the pickers, drops, progress and errors.

mod baseline;
mod filter_bar;
mod report;
mod run_extras;
mod run_view;
mod start;

use crate::shell::run_view::RunView;
use crate::shell::start::Start;
use crate::state::host::host;
use crate::state::{Progress, Purpose, State, state};
use leptos::ev;
use leptos::prelude::*;
use tracedrop::Grouping;
use tracedrop::table::{Unit, Value, readable};
use tracedrop_ui::{Address, Links, SteadyStateLink};
use web_sys::{HtmlInputElement, UrlSearchParams};

const FOLDER_INPUT: &str = "folder";
/// As in the style sheet: the share of the window, on its right, where a drop becomes the baseline.
const BASELINE_SHARE: f64 = 0.3;

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    provide_context(state);
    provide_context(crate::blocks::sections::Baseline::default());
    provide_context(crate::blocks::timeline::LastView::default());
    provide_context(crate::blocks::flame::KeepsFocus::default());
    provide_context(Links(Callback::new(move |place| Some(state.address.read_untracked().at(place).fragment()))));
    provide_context(SteadyStateLink(Callback::new(move |()| {
        let mut address = state.address.get_untracked();
        address.settings.filter.steady = true;
        state.run.read_untracked().as_ref().filter(|run| run.has_events()).map(|_| address.fragment())
    })));
    let urls = window()
        .location()
        .search()
        .and_then(|query| UrlSearchParams::new_with_str(&query))
        .map(|query| query.get_all("url"));
    if let Some(urls) = urls.ok().filter(|urls| urls.length() > 0) {
        state.open(&urls, Purpose::Linked);
    }
    let has_runs = Memo::new(move |_| !state.runs.read().is_empty());
    view! {
        <header class="bar">
            <span class="brand"><img src="icon.svg" alt="" />"tracedrop"</span>
            <RunTabs />
            {file_input("Open files", "files", Purpose::Runs)}
            {file_input("Open a folder", FOLDER_INPUT, Purpose::Runs)}
        </header>
        <main>
            <Loading />
            {move || state.error.get().map(|message| view! {
                <div class="alert" role="alert">
                    <p>{message}</p>
                    <button class="button" on:click=move |_| state.error.set(None)>"Dismiss"</button>
                </div>
            })}
            {move || if has_runs.get() { view! { <RunView /> }.into_any() } else { view! { <Start /> }.into_any() }}
        </main>
        <DropTarget />
    }
}

pub fn file_input(label: &'static str, id: &'static str, purpose: Purpose) -> AnyView {
    let state = state();
    let pick = move |change: ev::Event| {
        let input: HtmlInputElement = event_target(&change);
        input.files().filter(|files| files.length() > 0).iter().for_each(|files| state.open(files, purpose));
        // Else choosing the same file again would go unnoticed.
        input.set_value("");
    };
    let is_folder = id == FOLDER_INPUT;
    view! { <label class="button">{label}<input id=id type="file" multiple=!is_folder prop:webkitdirectory=is_folder on:change=pick /></label> }.into_any()
}

#[component]
fn RunTabs() -> impl IntoView {
    let state = state();
    let current = Memo::new(move |_| state.address.read().run);
    let tabs = move || {
        let runs = state.runs.get();
        let tab = |(index, run): (usize, &std::sync::Arc<tracedrop::run::Run>)| {
            let name = run.about.name.clone();
            let href = Address { run: index, ..Address::default() }.fragment();
            view! {
                <span class="run" class:current=move || current.get() == index>
                    <a href=href title=name.clone()>{name.clone()}</a>
                    <button aria-label=format!("Close {name}") title="Close" on:click=move |_| state.close(index)>"×"</button>
                </span>
            }
        };
        let count = runs.len();
        let merge = (count > 1).then(|| view! {
            <button class="button" title="Add all open runs up as one" on:click=move |_| state.regroup(0..count, Grouping::Merge)>"Merge"</button>
        });
        (runs.iter().enumerate().map(tab).collect_view(), merge)
    };
    view! { <nav class="runs" aria-label="Open runs">{tabs}</nav> }
}

#[component]
fn Loading() -> impl IntoView {
    let state = state();
    let is_loading = Memo::new(move |_| state.is_loading());
    let size = |bytes: f64| readable(Value::from(bytes), &Unit::Bytes);
    let words = move || match state.progress.get() {
        None => "Working…".into(),
        Some(Progress { stage, read, total: 0.0 }) => format!("{stage} {}", size(read)),
        Some(Progress { stage, read, total }) => format!("{stage} {} of {}", size(read), size(total)),
    };
    let done = move || state.progress.get().filter(|it| it.total > 0.0).map(|it| it.read / it.total);
    move || {
        is_loading.get().then(|| {
            view! {
                <div class="loading">
                    <span>{words}</span>
                    <progress aria-label="Progress" max="1" value=move || done().unwrap_or(0.0) />
                    <button class="button" on:click=|_| host().cancel()>"Cancel"</button>
                </div>
            }
        })
    }
}

/// The whole window takes drops. Once a run is open, its right side takes that run's baseline.
#[component]
fn DropTarget() -> impl IntoView {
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
