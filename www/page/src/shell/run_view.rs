//! One run: its name, what can be done with it, its tabs, and the screen that is open.

use crate::blocks::ScreenView;
use crate::blocks::overdue::overdue;
use crate::shell::baseline::{BaselinePicker, ComparisonSwitches};
use crate::shell::filter_bar::filter_bar;
use crate::shell::run_extras::RunExtras;
use crate::state::state;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::base::counted;
use tracedrop::catalog::{VIEWS, table_info, tables};
use tracedrop::compare::comparable_tables;
use tracedrop::run::{Route, Run};
use tracedrop::view::Request;
use tracedrop_ui::NoticeList;

/// Rows of each table in a summary for a dashboard, and in a report.
const DASHBOARD_ROWS: usize = 50;
const REPORT_ROWS: usize = 200;

#[component]
pub fn RunView() -> impl IntoView {
    let state = state();
    let run = Memo::new(move |_| state.shown.read().as_ref().map(|shown| shown.whole.clone()));
    let heading = move || {
        run.get().map(|run| {
            document().set_title(&format!("{} · tracedrop", run.about.name));
            view! {
                <Heading run=run.clone() />
                {run.baseline.as_ref().map(|before| view! { <NoticeList notices=before.about.notices.clone() /> })}
                <NoticeList notices=run.about.notices.clone() />
                <Tabs run=run.clone() />
                {filter_bar(&run)}
            }
        })
    };
    on_cleanup(|| document().set_title("tracedrop"));
    let is_busy = Memo::new(move |_| state.is_stale());
    view! {
        {heading}
        <div role="tabpanel" aria-label="Results" class:overdue=overdue(is_busy) aria-busy=move || is_busy.get().to_string()><ScreenView /></div>
    }
}

#[component]
fn Heading(run: Arc<Run>) -> impl IntoView {
    let state = state();
    let save = |label: &'static str, title: &'static str, top, suffix: &'static str, convert| {
        let run = run.clone();
        let save = move |_| {
            state.save_converted(
                &run,
                Request::Summary { runs: vec![run.unfiltered()], top, also: None },
                suffix,
                convert,
            )
        };
        view! { <button class="button" title=title on:click=save>{label}</button> }
    };
    let mut facts = run.about.facts();
    let split = (run.parts.len() > 1).then(|| {
        facts.insert(1, counted(run.parts.len(), "file"));
        let split = move |_| {
            let index = state.address.read_untracked().run.min(state.runs.read_untracked().len() - 1);
            state.regroup(index..index + 1, Grouping::Separate);
        };
        view! { <button class="button" title="Make each file a run of its own" on:click=split>"Split"</button> }
    });
    view! {
        <div class="heading">
            <div><h1>{run.about.name.clone()}</h1><p class="muted">{facts.join(" · ")}</p></div>
            <div class="actions">
                {run.baseline.is_some().then(|| view! { <ComparisonSwitches run=run.clone() /> })}
                <BaselinePicker />
                <RunExtras run=run.clone() />
                {split}
                {save("Save summary", "Every aggregate table of the whole run, as JSON that opens here again", None, "summary.json", Ok)}
                {save("Save for a dashboard", "The top rows of each table, as a few kilobytes of JSON", Some(DASHBOARD_ROWS), "dashboard.json", Ok)}
                {save("Save report", "One HTML file that opens anywhere", Some(REPORT_ROWS), "report.html", super::report::report)}
            </div>
        </div>
    }
}

#[component]
fn Tabs(run: Arc<Run>) -> impl IntoView {
    let state = state();
    let compared = run.baseline.as_ref().map(|before| comparable_tables(|name| before.has(name)));
    let views = VIEWS.iter().filter(|view| (view.is_offered)(&run)).map(|view| (view.id, view.title));
    let is_compared = |name| compared.as_ref().is_none_or(|tables| tables.contains(&name));
    let known = tables().filter(|info| info.has_tab() && run.has(info.id) && is_compared(info.id));
    let known = views.chain(known.map(|info| (info.id, info.title)));
    let unknown = run.tables.iter().filter(|&&id| table_info(id).is_none()).map(|&id| (id, id.as_str()));
    let tables = known.chain(unknown.filter(|_| compared.is_none()));
    let tables = tables.map(|(name, title)| (Some(name), title));
    let tabs = std::iter::once((None, "Overview")).chain(tables).map(|(table, title)| {
        let place = Route { table, row: None };
        let href = move || state.address.read().at(place.clone()).fragment();
        let is_open = move || (state.address.read().place.table == table).to_string();
        view! { <a role="tab" href=href aria-selected=is_open on:keydown=step_to_neighbour>{title}</a> }
    });
    view! { <div class="tabs" role="tablist">{tabs.collect_view()}</div> }
}

fn step_to_neighbour(key: KeyboardEvent) {
    use wasm_bindgen::JsCast;
    let tab: web_sys::Element = event_target(&key);
    let neighbour = match key.key().as_str() {
        "ArrowLeft" => tab.previous_element_sibling(),
        "ArrowRight" => tab.next_element_sibling(),
        _ => None,
    };
    if let Some(neighbour) = neighbour.map(JsCast::unchecked_into::<web_sys::HtmlElement>) {
        _ = neighbour.focus();
        neighbour.click();
    }
}
