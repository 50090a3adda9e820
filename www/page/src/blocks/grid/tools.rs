//! Above a table: its filter, its grouping and its columns.

use super::Table;
use crate::blocks::controls::{menu, select};
use leptos::prelude::*;
use tracedrop::base::counted;
use tracedrop::table::{OfferedColumn, Unit};

const FILTER_HELP: &str =
    "Words that a row must contain, and comparisons such as calls >= 100, mean > 50us or class = matmul";

pub fn tools(table: Table, title: &str, as_sql: Option<AnyView>) -> AnyView {
    let offered = Memo::new(move |_| table.fetched.read().window.offered.clone());
    let status = move || {
        let (window, selection) = (&table.fetched.read().window, table.selection.read());
        let noun = if selection.group.is_some() { "group" } else { "row" };
        window.problem.clone().unwrap_or_else(|| counted(window.selected_rows, noun))
    };
    let has_problem = move || table.fetched.read().window.problem.is_some();
    view! {
        <div class="tools">
            <input
                type="search"
                placeholder=example(table)
                title=FILTER_HELP
                aria-label=format!("Filter {title}")
                aria-invalid=move || has_problem().to_string()
                prop:value=move || table.selection.read().filter.clone()
                on:input=move |typed| table.change(|selection| selection.filter = event_target_value(&typed))
            />
            <span class="muted" class:problem=has_problem role="status">{status}</span>
            {group_choice(table, offered)}
            {columns_menu(table, offered)}
            {as_sql}
        </div>
    }
    .into_any()
}

/// A placeholder that shows a comparison which this table understands.
fn example(table: Table) -> String {
    let fetched = table.fetched.read_untracked();
    let times = || fetched.window.columns.iter().filter(|column| column.unit == Unit::Nanos);
    match times().find(|column| column.id == "mean_ns").or(times().next()) {
        Some(time) => format!("Filter: words, or {} > 50us", time.label.to_lowercase()),
        None => "Filter".into(),
    }
}

fn group_choice(table: Table, offered: Memo<Vec<OfferedColumn>>) -> AnyView {
    let chosen = Memo::new(move |_| table.selection.read().group.clone().unwrap_or_default());
    let choice = move || {
        let mut options = vec![(String::new(), "Nothing".to_owned())];
        options.extend(
            offered.get().into_iter().filter(|column| column.can_group).map(|column| (column.id, column.label)),
        );
        let choose = move |id: String| {
            table.change(|selection| {
                selection.group = Some(id).filter(|id| !id.is_empty());
                selection.sort = None;
            });
        };
        (options.len() > 1).then(|| select("Group by", options, &chosen.get(), Box::new(choose)))
    };
    choice.into_any()
}

fn columns_menu(table: Table, offered: Memo<Vec<OfferedColumn>>) -> AnyView {
    let shown = Memo::new(move |_| match &table.selection.read().columns[..] {
        [] => table.fetched.read().window.columns.iter().map(|column| column.id.clone()).collect(),
        chosen => chosen.to_vec(),
    });
    let choice = move |OfferedColumn { id, label, .. }| {
        let id = StoredValue::new(id);
        let is_shown = move || shown.read().contains(&id.read_value());
        let toggle = move |change| {
            let mut columns = shown.get_untracked();
            columns.retain(|other| *other != *id.read_value());
            if event_target_checked(&change) {
                columns.push(id.get_value());
            }
            table.change(|selection| selection.columns = columns);
        };
        let is_last = move || is_shown() && shown.read().len() == 1;
        view! { <label><input type="checkbox" prop:checked=is_shown disabled=is_last on:change=toggle />{label}</label> }
    };
    let choices = move || offered.get().into_iter().map(choice).collect_view();
    let reset = move |_| table.change(|selection| selection.columns.clear());
    let can_choose = Memo::new(move |_| offered.read().iter().any(|column| column.can_show));
    let columns = move || {
        let content = view! { <div class="list">{choices}</div> <button class="button" on:click=reset>"The usual columns"</button> };
        can_choose.get().then(|| menu("Columns", content.into_any()))
    };
    columns.into_any()
}
