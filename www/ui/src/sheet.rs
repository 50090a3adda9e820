//! The one table component: some rows of any table, with bars.

use crate::css_percent;
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use tracedrop::table::{Cell, Column, Sort, Unit, Window, WindowRow};

/// A tooltip longer than this would cover the screen. The row's details have the whole name.
const LONGEST_TOOLTIP: usize = 600;
/// Of a cell, so that the bars of neighbouring columns stay apart.
const LONGEST_BAR: f64 = 0.94;

/// What the style sheet gives a column where there are this many.
const MANY_COLUMNS: usize = 9;
const USUAL_PX: usize = 84;
/// A column of numbers needs between these two, by its label and values. The style sheet may give it more.
const NUMBER_PX: usize = 64;
const WIDEST_NUMBER_PX: usize = 260;

pub enum SheetEvent {
    Sort(Sort),
    /// A tree row is opened or closed.
    Toggle(WindowRow),
    /// By a click on the name, a double click, or Enter.
    Open(WindowRow),
    /// By a click anywhere else; with the row's place in the selection.
    Point(usize, WindowRow),
}

/// A first click puts the largest quantity, or the first name, on top; another reverses that.
pub fn next_sort(current: Option<&Sort>, column: &Column) -> Sort {
    let current = current.filter(|sort| sort.column == column.id);
    Sort { column: column.id.clone(), descending: current.map_or(column.unit.is_quantity(), |sort| !sort.descending) }
}

fn is_sorted_by(column: &Column, window: &Window) -> bool {
    window.sort.as_ref().is_some_and(|sort| sort.column == column.id)
}

/// Narrow cards drop the columns of higher rank first.
fn class_of(column: &Column, window: &Window) -> &'static str {
    let place = window.columns.iter().position(|other| other.id == column.id).unwrap_or(0);
    match column.unit {
        Unit::Name | Unit::Path => "name",
        Unit::Text => "text",
        Unit::Word => "word",
        Unit::Id => "id",
        Unit::NanosChange => "number change",
        Unit::PercentChange => "number change rank-1",
        _ if is_sorted_by(column, window) || column.id == "total_ns" => "number",
        _ if column.id == "share_pct" => "number rank-1",
        _ if place < 5 => "number rank-2",
        _ => "number rank-3",
    }
}

/// A column never shrinks again, so that scrolling does not shake it.
fn widths_of(window: &Window, before: Option<&Vec<usize>>) -> Vec<usize> {
    let width = |(at, column): (usize, &Column)| match column.unit {
        Unit::Id => 68,
        Unit::Word => 116,
        Unit::Name | Unit::Path => 280,
        Unit::Text => 140,
        _ => {
            let cells = window.rows.iter().map(|row| row.cells[at].text.chars().count() * 8 + 16);
            let arrow = if is_sorted_by(column, window) { 12 } else { 0 };
            let earlier = before.and_then(|widths| widths.get(at)).copied();
            let widest = cells.chain(earlier).fold(column.label.chars().count() * 8 + 20 + arrow, usize::max);
            widest.clamp(NUMBER_PX, WIDEST_NUMBER_PX)
        }
    };
    window.columns.iter().enumerate().map(width).collect()
}

#[component]
pub fn Sheet(
    #[prop(into)] window: Signal<Window>,
    /// Without it the sheet is only to be read.
    #[prop(optional_no_strip)]
    on_event: Option<Callback<SheetEvent>>,
    /// The place in the selection of the row that is marked.
    #[prop(optional, into)]
    pointed: Signal<Option<usize>>,
    #[prop(into)] label: String,
) -> impl IntoView {
    let heading = Memo::new(move |_| {
        window.with(|window| Window { columns: window.columns.clone(), sort: window.sort.clone(), ..Window::default() })
    });
    let widths = Memo::new(move |before| window.with(|window| widths_of(window, before)));
    let headers = move || {
        let (window, widths) = (heading.read(), widths.read());
        window
            .columns
            .iter()
            .zip(&*widths)
            .map(|(column, &width)| header(column, width, &window, on_event))
            .collect_view()
    };
    let rows = move || {
        let pointed = pointed.get();
        window.with(|window| {
            let classes: Vec<&str> = window.columns.iter().map(|column| class_of(column, window)).collect();
            let rows = (window.offset..).zip(&window.rows);
            rows.map(|(place, row)| line(row, place, pointed == Some(place), &classes, on_event)).collect_view()
        })
    };
    let least_width = move || format!("{}px", widths.read().iter().map(|&width| width.max(USUAL_PX)).sum::<usize>());
    let is_crowded = window.with_untracked(|window| window.columns.len() >= MANY_COLUMNS);
    view! {
        <table
            class="sheet"
            class:crowded=is_crowded
            aria-label=label
            aria-rowcount=move || window.with(|window| window.selected_rows + 1)
            style=("--least-width", least_width)
        >
            <thead><tr aria-rowindex="1">{headers}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
}

fn header(column: &Column, width: usize, window: &Window, on_event: Option<Callback<SheetEvent>>) -> AnyView {
    let sorted = window.sort.as_ref().filter(|sort| sort.column == column.id);
    let direction = sorted.map(|sort| if sort.descending { "descending" } else { "ascending" });
    let (label, next) = (column.label.clone(), next_sort(window.sort.as_ref(), column));
    let content = match on_event {
        Some(on_event) => {
            view! { <button on:click=move |_| on_event.run(SheetEvent::Sort(next.clone()))>{label}</button> }.into_any()
        }
        None => view! { <span>{label}</span> }.into_any(),
    };
    let (class, id, title) = (class_of(column, window), column.id.clone(), column.label.clone());
    let width = format!("{width}px");
    view! { <th scope="col" class=class style=("--needs", width) data-column=id title=title aria-sort=direction>{content}</th> }.into_any()
}

fn line(
    row: &WindowRow,
    place: usize,
    is_pointed: bool,
    classes: &[&'static str],
    on_event: Option<Callback<SheetEvent>>,
) -> AnyView {
    let on_event = on_event.filter(|_| !row.key.is_empty());
    let send = |event: fn(usize, WindowRow) -> SheetEvent| {
        let row = row.clone();
        move |click: MouseEvent| {
            click.stop_propagation();
            on_event.iter().for_each(|on_event| on_event.run(event(place, row.clone())));
        }
    };
    let name = classes.iter().position(|class| matches!(*class, "name" | "text"));
    let cells = row.cells.iter().zip(classes).enumerate().map(|(at, (Cell { text, exact, bar }, &class))| {
        let title = exact[..exact.floor_char_boundary(LONGEST_TOOLTIP)].to_owned();
        if Some(at) != name {
            let verdict = crate::verdict(class.contains("change").then(|| row.cells[at].number()).flatten());
            let (class, bar) = (format!("{class} {verdict}"), css_percent(f64::from(bar.unwrap_or(0.0)) * LONGEST_BAR));
            return view! { <td class=class title=title style=("--size", bar)>{text.clone()}</td> }.into_any();
        }
        let toggle = row.open.filter(|_| on_event.is_some()).map(|open| {
            let (expanded, toggle) = (open.to_string(), send(|_, row| SheetEvent::Toggle(row)));
            view! { <button class="toggle" aria-label="Children" aria-expanded=expanded on:click=toggle on:dblclick=|click| click.stop_propagation() /> }
        });
        let text = match on_event {
            Some(_) => view! { <button class="open" on:click=send(|_, row| SheetEvent::Open(row))>{text.clone()}</button> }.into_any(),
            None => view! { <span>{text.clone()}</span> }.into_any(),
        };
        let is_nested = row.depth > 0 || row.open.is_some();
        let indent = format!("{}px", 10 + 16 * (row.depth.min(20) + usize::from(is_nested && on_event.is_some())));
        view! { <td class=class title=title style:padding-left=indent>{toggle}{text}</td> }.into_any()
    });
    view! {
        <tr
            aria-rowindex=place + 2
            class:pointed=is_pointed
            on:click=send(SheetEvent::Point)
            on:dblclick=send(|_, row| SheetEvent::Open(row))
            on:keydown=|key: KeyboardEvent| if key.key() == "Enter" { key.stop_propagation() }
        >
            {cells.collect_view()}
        </tr>
    }
    .into_any()
}
