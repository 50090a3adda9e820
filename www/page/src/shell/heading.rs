//! A run's name and facts, and what can be done with it as a whole.

use super::save_menu::save_menu;
use crate::blocks::controls::{close_menus, file_input, folder_input, menu, select};
use crate::state::{History, Purpose, state};
use leptos::ev::SubmitEvent;
use leptos::html::Input;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::base::counted;
use tracedrop::run::{Run, Settings, parse_clock_ghz};
use tracedrop::table::TableId;

/// The notices that a file which is added later can remove.
const LACKING_A_FILE: [&str; 3] = ["missing-code-object", "unusable-code-object", "missing-waves"];

pub fn heading(id: String, run: Arc<Run>) -> AnyView {
    let has_notice = |codes: &[&str]| run.about.notices.iter().any(|notice| codes.contains(&notice.code.as_str()));
    let mut facts = run.about.facts();
    if run.parts.len() > 1 {
        facts.insert(1, counted(run.parts.len(), "file"));
    }
    let lacking = has_notice(&LACKING_A_FILE)
        .then(|| view! { <label class="button primary" for="added-files">"Add the missing files…"</label> });
    view! {
        <div class="heading">
            <div class="names"><h1>{run.about.name.clone()}</h1><p class="muted">{facts.join(" · ")}</p></div>
            <div class="actions">
                {lacking}
                {has_notice(&["no-clock-rate"]).then(clock_field)}
                {run.baseline.is_some().then(|| comparison_switches(&run))}
                {baseline_choice()}
                {compare_menu()}
                {run_menu(id, &run)}
                {save_menu(&run)}
            </div>
        </div>
    }
    .into_any()
}

/// Once a second run is open, the choice among those.
fn baseline_choice() -> AnyView {
    let state = state();
    let chosen = Memo::new(move |_| state.address.with(|address| (address.run.clone(), address.baseline.clone())));
    let choice = move || {
        let (runs, (current, baseline)) = (state.runs.get(), chosen.get());
        let others = runs.iter().filter(|open| Some(&open.id) != current.as_ref());
        let others = others.map(|open| (open.id.clone(), open.run.about.name.clone()));
        let options = [(String::new(), "None".into())].into_iter().chain(others).collect();
        let choose =
            move |id: String| state.go(state.compared_with(Some(id).filter(|id| !id.is_empty())), History::Push);
        (runs.len() > 1).then(|| select("Baseline", options, &baseline.unwrap_or_default(), Box::new(choose)))
    };
    choice.into_any()
}

fn compare_menu() -> AnyView {
    let state = state();
    let swap = move || {
        let now = state.address.get();
        let swapped = crate::state::Address { run: Some(now.baseline.clone()?), baseline: now.run.clone(), ..now };
        Some(view! { <a class="button" href=swapped.fragment() on:click=|_| close_menus()>"Swap before and after"</a> })
    };
    menu(
        "Compare with…",
        view! {
            <p class="muted">"Give the earlier run:"</p>
            {file_input("Files…", "baseline-files", Purpose::Baseline)}
            {folder_input("A folder…", "baseline-folder", Purpose::Baseline)}
            {swap}
        }
        .into_any(),
    )
}

fn comparison_switches(run: &Run) -> AnyView {
    let state = state();
    let has_steps = run.has(TableId::STEPS) && run.baseline.as_ref().is_some_and(|before| before.has(TableId::STEPS));
    let switch = move |setting: fn(&mut Settings) -> &mut bool, label: &'static str, is_useful: bool| {
        let is_on = Memo::new(move |_| *setting(&mut state.address.get().settings));
        let flip = move |changed| {
            state.change(History::Replace, |address| {
                *setting(&mut address.settings) = event_target_checked(&changed);
                address.place.row = None;
            });
        };
        // A switch that is on stays, even where it cannot work, so that it can be turned off.
        view! { <label class="switch" hidden=move || !is_useful && !is_on.get()><input type="checkbox" prop:checked=is_on on:change=flip />{label}</label> }
    };
    view! {
        {switch(|it| &mut it.per_step, "By step", has_steps)}
        {switch(|it| &mut it.match_similar, "Match similar names", true)}
    }
    .into_any()
}

fn run_menu(id: String, run: &Run) -> AnyView {
    let (state, field, id) = (state(), NodeRef::<Input>::new(), StoredValue::new(id));
    let rename = move |submit: SubmitEvent| {
        submit.prevent_default();
        close_menus();
        if let Some(field) = field.get_untracked() {
            state.rename(&id.get_value(), &field.value());
        }
    };
    let split = (run.parts.len() > 1).then(|| {
        let split = move |_| state.regroup(vec![id.get_value()], Grouping::Separate);
        view! { <button class="button" title="Make each file a run of its own" on:click=split>"Split"</button> }
    });
    menu(
        "Run",
        view! {
            <form class="actions" on:submit=rename>
                <input aria-label="Name of the run" node_ref=field prop:value=run.about.name.clone() />
                <button class="button">"Rename"</button>
            </form>
            {file_input("Add files…", "added-files", Purpose::Addition)}
            <p class="muted">"Such as a code object, a source file or another rank."</p>
            {split}
        }
        .into_any(),
    )
}

fn clock_field() -> AnyView {
    let state = state();
    let fault = RwSignal::new(None);
    let given =
        Memo::new(move |_| state.address.read().settings.clock_ghz.map(|ghz| ghz.to_string()).unwrap_or_default());
    let change = move |changed| {
        let text = event_target_value(&changed);
        let typed = (!text.trim().is_empty()).then(|| parse_clock_ghz(&text)).transpose();
        fault.set(typed.clone().err());
        if let Ok(clock_ghz) = typed {
            state.set_clock(clock_ghz);
        }
    };
    view! {
        <label class="setting">
            "Clock rate"
            <input inputmode="decimal" placeholder="unknown" aria-invalid=move || fault.read().is_some().to_string() prop:value=given on:change=change />
            "GHz"
            {move || fault.get().map(|fault| view! { <strong role="status">{fault}</strong> })}
        </label>
    }
    .into_any()
}
