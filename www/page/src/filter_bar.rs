//! The rank, step, device and range that every table is narrowed to.

use crate::controls::{button, select};
use crate::host::ask;
use crate::state::state;
use crate::timeline::range_text;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::internal::{
    DEVICE_FILTER, FILTERS, Filter, RANGE_FILTER, RANK_FILTER, Reply, Request, Rows, Run, STEADY_FILTER, STEP_FILTER,
    Unit,
};

/// A longer list would hold the page up. Any step can still be named in the address.
const MOST_CHOICES: usize = 2000;

/// The distinct values of a table's column, once they have come.
fn values_of(run: &Arc<Run>, table: &'static str, column: &'static str) -> RwSignal<Vec<String>> {
    let (values, run) = (RwSignal::new(Vec::new()), run.unfiltered());
    // Without events there is nothing to choose among.
    if run.has(table) && (run.has("lanes") || run.has("launches")) {
        spawn_local(async move {
            let (lead, rows) = (run.parts[0], Rows::of(table));
            let reply = ask(lead, &Request::Window { run, rows, offset: 0, count: MOST_CHOICES }).await;
            let Ok(Reply::Window(window)) = reply else { return };
            let mut found: Vec<String> = Vec::new();
            for cell in window.rows.iter().filter_map(|row| window.cell(row, column)) {
                found.extend((!cell.exact.is_empty() && !found.contains(&cell.exact)).then(|| cell.exact.clone()));
            }
            values.try_set(found);
        });
    }
    values
}

pub fn filter_bar(run: &Arc<Run>) -> AnyView {
    let state = state();
    let ranks = run.about.ranks.iter().filter(|_| run.parts.len() > 1).map(i64::to_string).collect();
    let choice = move |label, name: &'static str, values: RwSignal<Vec<String>>, is_expected: bool| {
        let chosen = Memo::new(move |_| state.address.read().settings.get(name).cloned().unwrap_or_default());
        move || {
            let (mut values, chosen) = (values.get(), chosen.get());
            let is_offered = is_expected || values.len() > 1 || !chosen.is_empty();
            values.extend((!chosen.is_empty() && !values.contains(&chosen)).then(|| chosen.clone()));
            let options =
                [(String::new(), "All".into())].into_iter().chain(values.into_iter().map(|it| (it.clone(), it)));
            let choose = move |value: String| state.filter(name, Some(value).filter(|value| !value.is_empty()));
            is_offered.then(|| select(label, options.collect(), &chosen, Box::new(choose)))
        }
    };
    let choices = [
        choice("Rank", RANK_FILTER, RwSignal::new(ranks), false),
        // It holds its place from the start, so that the screen does not jump when the steps come.
        choice("Step", STEP_FILTER, values_of(run, "steps", "name"), run.has("steps") && run.has("lanes")),
        choice("Device", DEVICE_FILTER, values_of(run, "devices", "device"), false),
    ];
    let is_active = move || Filter::of(&state.address.read().settings).is_active();
    let clear = move || {
        let mut address = state.address.get_untracked();
        FILTERS.iter().for_each(|name| _ = address.settings.remove(*name));
        state.refilter(address);
    };
    let in_force = move || {
        let range = Filter::of(&state.address.read().settings).range.map(|(from, to)| {
            let text = range_text(from as f64, to as f64, &Unit::Nanos);
            let remove = move |_| state.filter(RANGE_FILTER, None);
            view! { <button class="button chip" title="Clear the range" on:click=remove>{text}</button> }.into_any()
        });
        let steady = Filter::of(&state.address.read().settings).steady.then(|| {
            let remove = move |_| state.filter(STEADY_FILTER, None);
            view! { <button class="button chip" title="Show warm-up and stray kernels too" on:click=remove>"Steady state"</button> }.into_any()
        });
        Vec::from_iter(
            range
                .into_iter()
                .chain(steady)
                .chain(is_active().then(|| button("Clear filter", "Show the whole run", clear))),
        )
    };
    view! { <div class="filters" class:active=is_active role="group" aria-label="Filter">{choices} {in_force}</div> }
        .into_any()
}
