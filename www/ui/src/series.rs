//! A value over time, as a bar for each even slice.

use crate::css_percent;
use leptos::prelude::*;
use tracedrop::table::{Window, WindowRow};

/// The window's columns are a slice's start, its end and its value.
#[component]
pub fn SeriesChart(window: Window) -> impl IntoView {
    let text = |row: &WindowRow, column: usize| row.cells.get(column).map(|cell| cell.text.clone()).unwrap_or_default();
    let size = |row: &WindowRow| row.cells.get(2).and_then(|cell| cell.bar).unwrap_or(0.0);
    let bars = window.rows.iter().map(|row| {
        let title = format!("{} from {} to {}", text(row, 2), text(row, 0), text(row, 1));
        view! { <div title=title><i style:height=css_percent(size(row).into()) /></div> }
    });
    let tallest = window.rows.iter().max_by(|a, b| size(a).total_cmp(&size(b))).map(|row| text(row, 2));
    let last = window.rows.len().saturating_sub(1);
    let edges = [(0, 0), (window.rows.len() / 2, 0), (last, 1)]
        .map(|(row, column)| view! { <span>{window.rows.get(row).map(|row| text(row, column))}</span> });
    view! {
        <figure class="histogram series">
            <figcaption class="muted">"Tallest bar: " {tallest}</figcaption>
            <div class="bars" role="img" aria-label=window.columns.get(2).map(|it| it.label.clone())>{bars.collect_view()}</div>
            <div class="axis muted">{edges}</div>
        </figure>
    }
}
