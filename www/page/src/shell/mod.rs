//! The frame around every screen: the open runs, the pickers, progress and errors.

mod drop_target;
mod filter_bar;
mod heading;
mod partial;
mod run_list;
mod run_view;
mod save_menu;
mod start;
mod tabs;

use crate::blocks::controls::{close_menus_on_outside_click, file_input, folder_input};
use crate::state::host::host;
use crate::state::{Missing, Progress, Purpose, State, state};
use drop_target::DropTarget;
use leptos::prelude::*;
use run_list::RunList;
use run_view::RunView;
use start::Start;
use tracedrop::table::{Unit, Value, readable};
use tracedrop_ui::{Links, SteadyStateLink};

#[component]
pub fn App() -> impl IntoView {
    let state = State::new();
    provide_context(state);
    provide_context(crate::blocks::sections::Baseline::default());
    provide_context(Links(Callback::new(move |place| Some(state.address.read_untracked().to(place).fragment()))));
    provide_context(SteadyStateLink(Callback::new(move |()| {
        let mut address = state.address.get_untracked();
        address.settings.filter.steady = true;
        state.run.read_untracked().as_ref().filter(|run| run.has_events()).map(|_| address.fragment())
    })));
    close_menus_on_outside_click();

    let has_run = Memo::new(move |_| state.run.read().is_some());
    let missing = Memo::new(move |_| state.missing());
    // Between a reload and its first screen, the start page would only flash.
    let is_awaited = Memo::new(move |_| {
        let shows_totals = state.progress.read().as_ref().is_some_and(|progress| progress.so_far.is_some());
        shows_totals || (state.is_loading() && state.address.read().run.is_some())
    });
    let content = move || {
        if has_run.get() {
            view! { <RunView /> }.into_any()
        } else if let Some(missing) = missing.get() {
            missing_run(missing)
        } else {
            (!is_awaited.get()).then(|| view! { <Start /> }).into_any()
        }
    };
    view! {
        <header class="bar">
            <span class="brand"><img src="icon.svg" alt="" /><span>"tracedrop"</span></span>
            <RunList />
            {file_input("Open files", "files", Purpose::Runs)}
            {folder_input("Open a folder", "folder", Purpose::Runs)}
            <a class="manual" href="manual/index.html" target="_blank">"Manual"</a>
        </header>
        <main>
            <div class="messages"><Loading /><Error /></div>
            <partial::TotalsSoFar />
            {content}
        </main>
        <DropTarget />
    }
}

#[component]
fn Error() -> impl IntoView {
    let state = state();
    move || {
        state.error.get().map(|message| {
            view! {
                <div class="alert" role="alert">
                    <p>{with_link_to_formats(&message)}</p>
                    <button class="button" on:click=move |_| state.error.set(None)>"Dismiss"</button>
                </div>
            }
        })
    }
}

fn with_link_to_formats(message: &str) -> AnyView {
    let Some((before, after)) = message.split_once(tracedrop::base::LIST_OF_FORMATS) else {
        return message.to_string().into_any();
    };
    let link = view! { <a href="manual/formats.html" target="_blank">"the manual's list of formats"</a> };
    (before.to_string(), link, after.to_string()).into_any()
}

/// In place of a screen whose run is not open. Showing another run there would mislead.
fn missing_run(Missing { name, is_baseline, is_lost }: Missing) -> AnyView {
    let state = state();
    let role = if is_baseline { "compares with" } else { "shows" };
    let cause = match is_lost {
        true => format!("This browser did not keep the files of {name}: they are too large, or have changed."),
        false => format!("This link {role} {name}, which is not open here."),
    };
    let alone = is_baseline
        .then(|| view! { <a class="button" href=state.compared_with(None).fragment()>"Show the run alone"</a> });
    view! {
        <section class="welcome" data-missing="">
            <h1>{format!("Give {name} again")}</h1>
            <p role="alert">{cause}" Drop the same files on this page, and the view opens as it was."</p>
            <div class="choices">
                <label class="button primary" for="files">"Choose files"</label>
                <label class="button" for="folder">"Choose a folder"</label>
                {alone}
            </div>
        </section>
    }
    .into_any()
}

#[component]
fn Loading() -> impl IntoView {
    let state = state();
    let is_loading = Memo::new(move |_| state.is_loading());
    let size = |bytes: f64| readable(Value::from(bytes), &Unit::Bytes);
    let words = move || match state.progress.get() {
        None => "Working…".into(),
        Some(Progress { stage, read, total: 0.0, .. }) => format!("{stage} {}", size(read)),
        Some(Progress { stage, read, total, .. }) => format!("{stage} {} of {}", size(read), size(total)),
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
