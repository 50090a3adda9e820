//! Choosing the run that the open one is compared with, and how.

use crate::blocks::controls::select;
use crate::shell::file_input;
use crate::state::{Purpose, state};
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::run::{Run, Settings};
use tracedrop::table::TableId;

/// A file to compare with and, once a second run is open, the choice among those.
#[component]
pub fn BaselinePicker() -> impl IntoView {
    let state = state();
    let chosen = Memo::new(move |_| state.address.with(|address| (address.run, address.baseline)));
    let choice = move || {
        let (runs, (open, baseline)) = (state.runs.get(), chosen.get());
        let others = runs.iter().enumerate().filter(|&(index, _)| index != open);
        let others = others.map(|(index, run)| (index.to_string(), run.about.name.clone()));
        let options = [(String::new(), "None".into())].into_iter().chain(others).collect();
        let (chosen, choose) =
            (baseline.map(|it| it.to_string()), move |it: String| state.compare_with(it.parse().ok()));
        (runs.len() > 1).then(|| select("Baseline", options, &chosen.unwrap_or_default(), Box::new(choose)))
    };
    (choice, file_input("Compare with…", "baseline-files", Purpose::Baseline))
}

#[component]
pub fn ComparisonSwitches(run: Arc<Run>) -> impl IntoView {
    let (state, has_steps) =
        (state(), run.has(TableId::STEPS) && run.baseline.as_ref().is_some_and(|before| before.has(TableId::STEPS)));
    let switch = move |setting: fn(&mut Settings) -> &mut bool, label: &'static str| {
        let flip = move |changed| {
            let mut address = state.address.get_untracked();
            *setting(&mut address.settings) = event_target_checked(&changed);
            address.place.row = None;
            state.go(address, true);
        };
        let is_on = *setting(&mut run.settings.clone());
        view! { <label class="switch"><input type="checkbox" prop:checked=is_on on:change=flip />{label}</label> }
    };
    view! { {has_steps.then(|| switch(|it| &mut it.per_step, "By step"))} {switch(|it| &mut it.match_similar, "Match similar names")} }
}
