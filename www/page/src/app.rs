//! The frame around every screen: the open runs, the pickers, drops, progress and errors.

use crate::host::host;
use crate::run_view::RunView;
use crate::start::Start;
use crate::state::{Progress, State, state};
use leptos::ev;
use leptos::prelude::*;
use tracedrop::Grouping;
use tracedrop::internal::{Unit, Value, readable};
use tracedrop_ui::{Address, Links};
use web_sys::{HtmlInputElement, UrlSearchParams};

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    provide_context(state);
    provide_context(crate::sections::Baseline::default());
    provide_context(Links(Callback::new(move |place| Some(state.address.read_untracked().at(place).fragment()))));
    let urls = window()
        .location()
        .search()
        .and_then(|query| UrlSearchParams::new_with_str(&query))
        .map(|query| query.get_all("url"));
    if let Some(urls) = urls.ok().filter(|urls| urls.length() > 0) {
        state.open(&urls, true);
    }
    let pick = move |change: ev::Event| {
        let input: HtmlInputElement = event_target(&change);
        input.files().filter(|files| files.length() > 0).iter().for_each(|files| state.open(files, false));
        // Else choosing the same file again would go unnoticed.
        input.set_value("");
    };
    let has_runs = Memo::new(move |_| !state.runs.read().is_empty());
    view! {
        <header class="bar">
            <span class="brand"><img src="icon.svg" alt="" />"tracedrop"</span>
            <RunTabs />
            <label class="button">"Open files"<input id="files" type="file" multiple on:change=pick /></label>
            <label class="button">"Open a folder"<input id="folder" type="file" prop:webkitdirectory=true on:change=pick /></label>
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

#[component]
fn RunTabs() -> impl IntoView {
    let state = state();
    let current = Memo::new(move |_| state.address.read().run);
    let tabs = move || {
        let runs = state.runs.get();
        let tab = |(index, run): (usize, &std::sync::Arc<tracedrop::internal::Run>)| {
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

/// The whole window takes drops.
#[component]
fn DropTarget() -> impl IntoView {
    let (state, is_over) = (state(), RwSignal::new(false));
    let files_of =
        |drag: &ev::DragEvent| drag.data_transfer().filter(|transfer| transfer.types().includes(&"Files".into(), 0));
    _ = window_event_listener(ev::dragover, move |drag| {
        if files_of(&drag).is_some() {
            drag.prevent_default();
            is_over.set(true);
        }
    });
    _ = window_event_listener(ev::dragleave, move |drag| {
        is_over.set(drag.related_target().is_some() && is_over.get_untracked())
    });
    _ = window_event_listener(ev::drop, move |drag| {
        is_over.set(false);
        if let Some(transfer) = files_of(&drag) {
            drag.prevent_default();
            state.open(&transfer, false);
        }
    });
    view! { <div class="veil" hidden=move || !is_over.get()>"Drop to open"</div> }
}
