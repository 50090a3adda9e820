//! The rank, step, device and range that every table is narrowed to.

use crate::blocks::controls::{button, select};
use crate::blocks::timeline::range_text;
use crate::state::host::ask;
use crate::state::state;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::run::{Condition, Filter, Run};
use tracedrop::table::{TableId, Unit};
use tracedrop::view::{Reply, Request, Rows};

/// A longer list would hold the page up. Any step can still be named in the address.
const MAX_CHOICES: usize = 2000;

/// The distinct values of a table's column, once they have come.
fn values_of(run: &Arc<Run>, table: TableId, column: &'static str) -> RwSignal<Vec<String>> {
    let (values, run) = (RwSignal::new(Vec::new()), run.unfiltered());
    // Without events there is nothing to choose among.
    if run.has(table) && (run.has_events() || run.has(TableId::LAUNCHES)) {
        spawn_local(async move {
            let (lead, rows) = (run.parts[0], Rows::of(table));
            let reply = ask(lead, &Request::Window { run, rows, offset: 0, count: MAX_CHOICES }).await;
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
    let choice = move |label, condition: Condition, values: RwSignal<Vec<String>>, is_expected: bool| {
        let chosen = Memo::new(move |_| state.address.read().settings.filter.get(condition).unwrap_or_default());
        move || {
            let (mut values, chosen) = (values.get(), chosen.get());
            let is_offered = is_expected || values.len() > 1 || !chosen.is_empty();
            values.extend((!chosen.is_empty() && !values.contains(&chosen)).then(|| chosen.clone()));
            let options =
                [(String::new(), "All".into())].into_iter().chain(values.into_iter().map(|it| (it.clone(), it)));
            let choose = move |value: String| state.filter(|filter| filter.set(condition, &value));
            is_offered.then(|| select(label, options.collect(), &chosen, Box::new(choose)))
        }
    };
    let choices = [
        choice("Rank", Condition::Rank, RwSignal::new(ranks), false),
        // It holds its place from the start, so that the screen does not jump when the steps come.
        choice(
            "Step",
            Condition::Step,
            values_of(run, TableId::STEPS, "name"),
            run.has(TableId::STEPS) && run.has_events(),
        ),
        choice("Device", Condition::Device, values_of(run, TableId::DEVICES, "device"), false),
    ];
    let is_active = move || state.address.read().settings.filter.is_active();
    let clear = move || state.filter(|filter| *filter = Filter::default());
    let in_force = move || {
        let range = state.address.read().settings.filter.range.map(|(from, to)| {
            let text = range_text(from as f64, to as f64, &Unit::Nanos);
            let remove = move |_| state.filter(|filter| filter.range = None);
            view! { <button class="button chip" title="Clear the range" on:click=remove>{text}</button> }.into_any()
        });
        let steady = state.address.read().settings.filter.steady.then(|| {
            let remove = move |_| state.filter(|filter| filter.steady = false);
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
