//! Choosing the run that the open one is compared with, and how.

use crate::state::state;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::internal::{MATCH_SIMILAR, PER_STEP, Run};
use tracedrop_ui::Address;

/// Offered once a second run is open.
#[component]
pub fn BaselinePicker() -> impl IntoView {
    let state = state();
    let choose = move |change| {
        let Address { run, settings, .. } = state.address.get_untracked();
        state.go(
            Address { run, baseline: event_target_value(&change).parse().ok(), settings, ..Address::default() },
            false,
        );
    };
    let chosen = Memo::new(move |_| state.address.with(|address| (address.run, address.baseline)));
    move || {
        let (runs, (open, baseline)) = (state.runs.get(), chosen.get());
        let others = runs.iter().enumerate().filter(|&(index, _)| index != open).map(|(index, run)| {
            view! { <option value=index selected={baseline == Some(index)}>{run.about.name.clone()}</option> }
        });
        (runs.len() > 1).then(|| {
            view! {
                <label class="setting">
                    "Baseline"
                    <select on:change=choose><option value="">"None"</option>{others.collect_view()}</select>
                </label>
            }
        })
    }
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
