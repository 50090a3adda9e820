//! One row of a table, as headline numbers or as a list of facts.

use leptos::prelude::*;
use tracedrop::compare::Change;
use tracedrop::table::{Cell, Column, Unit, Value, Window};
use tracedrop::view::change_class;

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
pub fn Changes(changes: Vec<Change>) -> impl IntoView {
    let tile = |change: Change| {
        let [before, after, percent] = change.texts();
        let class = change_class(
            change
                .percent()
                .filter(|percent| matches!(change.unit, Unit::Nanos | Unit::Cycles) && percent.abs() >= 1.0),
        );
        let exact = |value: Option<f64>| value.map(|value| Value::from(value).exact());
        view! {
            <div>
                <dt>{change.label}</dt>
                <dd data-total=change.id data-value=exact(change.after) data-baseline=exact(change.before)>
                    {after}
                    <small><b class=class>{percent}</b>" from "{before}</small>
                </dd>
            </div>
        }
    };
    view! { <dl class="totals">{changes.into_iter().map(tile).collect_view()}</dl> }
}

#[component]
pub fn Facts(window: Window) -> impl IntoView {
    let fact = |(column, cell): (Column, Cell)| {
        let is_long = column.unit.is_text() && cell.text.len() > 24;
        view! { <div data-fact=column.id class:long=is_long><dt>{column.label}</dt><dd title=cell.exact>{cell.text}</dd></div> }
    };
    view! { <dl class="facts">{pairs(window).map(fact).collect_view()}</dl> }
}
