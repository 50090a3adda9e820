//! The controls that only some runs have.

use crate::state::state;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::run::{Run, parse_clock_ghz};
use tracedrop::view::Request;

#[component]
pub fn RunExtras(run: Arc<Run>) -> impl IntoView {
    let clock = run.about.notices.iter().any(|notice| notice.code == "no-clock-rate");
    let clock = clock
        .then(|| view! { <ClockField given=run.settings.clock_ghz.map(|ghz| ghz.to_string()).unwrap_or_default() /> });
    let export = (run.about.format == "kokkos").then(|| {
        let state = state();
        let save = move |_| state.save(&run, Request::KokkosJson { run: Run::clone(&run) }, "kokkos.json");
        view! { <button class="button" title="The JSON that kp_json_writer writes" on:click=save>"Save Kokkos JSON"</button> }
    });
    view! { {clock} {export} }
}

#[component]
fn ClockField(given: String) -> impl IntoView {
    let state = state();
    let fault = RwSignal::new(None);
    let change = move |changed| {
        let text = event_target_value(&changed);
        let typed = (!text.trim().is_empty()).then(|| parse_clock_ghz(&text)).transpose();
        fault.set(typed.clone().err());
        if let Ok(clock_ghz) = typed {
            let mut address = state.address.get_untracked();
            address.settings.clock_ghz = clock_ghz;
            state.go(address, true);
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
}
