//! The controls that only some runs have.

use crate::state::state;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::internal::{CLOCK_GHZ, Request, Run, parse_clock_ghz};

#[component]
pub fn RunExtras(run: Arc<Run>) -> impl IntoView {
    let clock = run.about.notices.iter().any(|notice| notice.code == "no-clock-rate");
    let clock = clock.then(|| view! { <ClockField given=run.settings.get(CLOCK_GHZ).cloned().unwrap_or_default() /> });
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
    let fault_in = |text: &str| parse_clock_ghz(text).err().filter(|_| !text.trim().is_empty());
    let fault = fault_in(&given);
    let change = move |changed| {
        let (text, mut address) = (event_target_value(&changed), state.address.get_untracked());
        address.settings.remove(CLOCK_GHZ);
        address.settings.extend((!text.trim().is_empty()).then(|| (CLOCK_GHZ.into(), text)));
        state.go(address, true);
    };
    view! {
        <label class="setting">
            "Clock rate"
            <input inputmode="decimal" placeholder="unknown" aria-invalid=fault.is_some().to_string() prop:value=given on:change=change />
            "GHz"
            {fault.clone().map(|fault| view! { <strong role="status">{fault}</strong> })}
        </label>
    }
}
