//! Choosing the run that the open one is compared with, and how.

use crate::app::file_input;
use crate::controls::select;
use crate::state::{Purpose, state};
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::internal::{MATCH_SIMILAR, PER_STEP, Run};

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
        (state(), run.has("steps") && run.baseline.as_ref().is_some_and(|before| before.has("steps")));
    let switch = move |setting: &'static str, label: &'static str| {
        let flip = move |changed| {
            let mut address = state.address.get_untracked();
            address.settings.remove(setting);
            address.settings.extend(event_target_checked(&changed).then(|| (setting.into(), "1".into())));
            address.place.row = None;
            state.go(address, true);
        };
        let is_on = run.settings.contains_key(setting);
        view! { <label class="switch"><input type="checkbox" prop:checked=is_on on:change=flip />{label}</label> }
    };
    view! { {has_steps.then(|| switch(PER_STEP, "By step"))} {switch(MATCH_SIMILAR, "Match similar names")} }
}
