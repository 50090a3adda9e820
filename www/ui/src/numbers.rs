//! One row of a table, as headline numbers or as a list of facts.

use leptos::prelude::*;
use tracedrop::internal::{Cell, Column, Window};

fn pairs(window: Window) -> impl Iterator<Item = (Column, Cell)> {
    window.columns.into_iter().zip(window.rows.into_iter().take(1).flat_map(|row| row.cells))
}

#[component]
pub fn Totals(window: Window) -> impl IntoView {
    let tile = |(column, cell): (Column, Cell)| {
        let exact = Some(cell.exact).filter(|exact| !exact.is_empty());
        view! { <div><dt>{column.label}</dt><dd data-total=column.id data-value=exact>{cell.text}</dd></div> }
    };
    view! { <dl class="totals">{pairs(window).map(tile).collect_view()}</dl> }
}

#[component]
pub fn Facts(window: Window) -> impl IntoView {
    let fact = |(column, cell): (Column, Cell)| {
        view! { <div data-fact=column.id><dt>{column.label}</dt><dd title=cell.exact>{cell.text}</dd></div> }
    };
    view! { <dl class="facts">{pairs(window).map(fact).collect_view()}</dl> }
}
