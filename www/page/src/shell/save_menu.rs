//! Everything that can be saved or copied, under the filter and against the baseline that are in force.

use crate::blocks::controls::{close_menus, menu};
use crate::state::{State, TableOnScreen, state};
use leptos::prelude::*;
use tracedrop::Export;
use tracedrop::run::Run;
use tracedrop::view::{ReportView, Request};

/// Rows of each table in a summary for a dashboard.
const DASHBOARD_ROWS: usize = 50;

fn filters_of(run: &Run) -> String {
    run.about_under_filter().filter.describe()
}

fn save_report(state: State, run: Run) {
    let (address, tables) = (state.address.get_untracked(), state.tables.get_untracked());
    let tables: Vec<_> = tables.iter().map(|table| table.rows.get_untracked()).collect();
    let mut filters: Vec<String> =
        [filters_of(&run)].into_iter().chain(tables.iter().map(|rows| rows.selection.describe())).collect();
    filters.retain(|words| !words.is_empty());
    let view = ReportView { place: address.place, tables, zoom: address.zoom, search: address.filter };
    state.save(&run, Request::Report { run: run.clone(), view }, &filters.join(", "), "report.html");
}

fn save_summary(state: State, run: Run, top: Option<usize>, suffix: &str) {
    let run = Run { baseline: None, ..run };
    state.save(&run, Request::Summary { runs: vec![run.clone()], top, also: None }, &filters_of(&run), suffix);
}

pub fn save_menu(run: &Run) -> AnyView {
    let state = state();
    let current = move || state.run.get_untracked().map(|run| Run::clone(&run));
    let entry = move |label: &'static str, about: &'static str, save: fn(State, Run)| {
        let save = move |_| {
            close_menus();
            if let Some(run) = current() {
                save(state, run);
            }
        };
        view! { <div class="entry"><button on:click=save>{label}</button><small>{about}</small></div> }
    };
    let kokkos = (run.about.format == "kokkos").then(|| {
        entry("Save Kokkos JSON", "The whole run, as kp_json_writer writes it", |state, run| {
            let run = run.unfiltered();
            state.save(&run, Request::KokkosJson { run: run.clone() }, "", "kokkos.json");
        })
    });

    let is_copied = RwSignal::new(false);
    let copy = move |_| {
        let Some(run) = current() else { return };
        let rows = state.tables.read_untracked().first().map(|table| table.rows.get_untracked());
        state.copy(&run, Request::Brief { run: run.clone(), rows, top: None }, move || _ = is_copied.try_set(true));
    };
    let filter = move || {
        let filter = state.address.read().settings.filter.clone();
        filter.is_active().then(|| view! { <p class="filtered">{format!("Only {} is saved.", filter.describe())}</p> })
    };
    menu("Save", view! {
        {filter}
        <div class="entry">
            <button on:click=copy on:blur=move |_| _ = is_copied.try_set(false)>"Copy for a ticket"</button>
            <small role="status">{move || if is_copied.get() { "Copied" } else { "A verdict and the first rows on screen, as Markdown" }}</small>
        </div>
        {entry("Save report", "This screen, the overview and the tables, as one HTML file", save_report)}
        {entry("Save summary", "Every table of sums, as JSON that opens here again", |state, run| save_summary(state, run, None, "summary.json"))}
        {entry("Save for a dashboard", "The same with the first 50 rows of each table", |state, run| save_summary(state, run, Some(DASHBOARD_ROWS), "dashboard.json"))}
        {kokkos}
        {move || state.tables.get().into_iter().map(table_entry).collect_view()}
    }.into_any())
}

fn table_entry(TableOnScreen { title, run, rows }: TableOnScreen) -> AnyView {
    let state = state();
    let export = |label: &'static str, format, extension: &'static str| {
        let run = Run::clone(&run);
        let save = move |_| {
            close_menus();
            let rows = rows.get_untracked();
            let (filters, suffix) = (rows.describe_filters(&run), format!("{}.{extension}", rows.table));
            state.save(&run, Request::SaveRows { run: run.clone(), rows, format }, &filters, &suffix);
        };
        view! { <button class="button" on:click=save>{label}</button> }
    };
    view! {
        <div class="actions table" role="group" aria-label=title.clone()>
            <span>{title.clone()}</span>{export("CSV", Export::Csv, "csv")}{export("Markdown", Export::Markdown, "md")}
        </div>
    }
    .into_any()
}
