//! The one table component: some rows of any table, with bars in one column.

use crate::css_percent;
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use tracedrop::table::{Cell, Column, Sort, Window, WindowRow};
use tracedrop::view::{change_class, column_classes, column_widths, name_column};

/// A tooltip longer than this would cover the screen. The row's details have the whole name.
const LONGEST_TOOLTIP: usize = 600;
/// Of a cell, so that a bar stays apart from the column before it.
const LONGEST_BAR: f64 = 0.94;
/// With this many columns, the style sheet gives each the narrower width below.
const MANY_COLUMNS: usize = 9;
const USUAL_PX: usize = 84;

pub enum SheetEvent {
    Sort(Sort),
    /// A tree row is opened or closed.
    Toggle(WindowRow),
    /// By a click on the name, a double click, or Enter; with the row's place in the selection.
    Open(usize, WindowRow),
    /// By a click anywhere else.
    Point(usize, WindowRow),
}

/// For a row whose name is a chain of other rows, the label and the address of each.
pub type NameLinks = Callback<WindowRow, Vec<(String, String)>>;

/// A first click puts the largest quantity, or the first name, on top; another reverses that.
pub fn next_sort(current: Option<&Sort>, column: &Column) -> Sort {
    let current = current.filter(|sort| sort.column == column.id);
    Sort { column: column.id.clone(), descending: current.map_or(column.unit.is_quantity(), |sort| !sort.descending) }
}

/// What all the rows of a sheet share.
struct Columns {
    classes: Vec<String>,
    name: Option<usize>,
    bars: Option<usize>,
    on_event: Option<Callback<SheetEvent>>,
    name_links: Option<NameLinks>,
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
    #[prop(optional_no_strip)] name_links: Option<NameLinks>,
    #[prop(into)] label: String,
) -> impl IntoView {
    let heading = Memo::new(move |_| {
        window.with(|window| Window { columns: window.columns.clone(), sort: window.sort.clone(), ..Window::default() })
    });
    // A column never shrinks again, so that scrolling does not shake it.
    let widths = Memo::new(move |before: Option<&Vec<usize>>| {
        let mut widths = column_widths(&window.read());
        if let Some(before) = before.filter(|before| before.len() == widths.len()) {
            for (width, &earlier) in widths.iter_mut().zip(before) {
                *width = earlier.max(*width);
            }
        }
        widths
    });
    let headers = move || {
        let (window, widths) = (heading.read(), widths.read());
        let columns = window.columns.iter().zip(column_classes(&window)).zip(widths.iter());
        columns.map(|((column, class), &width)| header(column, class, width, &window, on_event)).collect_view()
    };
    let rows = move || {
        let (window, pointed) = (window.read(), pointed.get());
        let (name, bars) = (name_column(&window), window.bar_column());
        let columns = Columns { classes: column_classes(&window), name, bars, on_event, name_links };
        let rows = (window.offset..).zip(&window.rows);
        rows.map(|(place, row)| line(row, place, pointed == Some(place), &columns)).collect_view()
    };
    let least_width = move || format!("{}px", widths.read().iter().map(|&width| width.max(USUAL_PX)).sum::<usize>());
    let is_crowded = move || heading.read().columns.len() >= MANY_COLUMNS;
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

fn header(
    column: &Column,
    class: String,
    width: usize,
    window: &Window,
    on_event: Option<Callback<SheetEvent>>,
) -> AnyView {
    let sorted = window.sort.as_ref().filter(|sort| sort.column == column.id);
    let direction = sorted.map(|sort| if sort.descending { "descending" } else { "ascending" });
    let (label, next) = (column.label.clone(), next_sort(window.sort.as_ref(), column));
    let content = match on_event {
        Some(on_event) => {
            view! { <button on:click=move |_| on_event.run(SheetEvent::Sort(next.clone()))>{label}</button> }.into_any()
        }
        None => view! { <span>{label}</span> }.into_any(),
    };
    let (id, title, width) = (column.id.clone(), column.label.clone(), format!("{width}px"));
    view! { <th scope="col" class=class style=("--needs", width) data-column=id title=title aria-sort=direction>{content}</th> }.into_any()
}

fn line(row: &WindowRow, place: usize, is_pointed: bool, columns: &Columns) -> AnyView {
    let on_event = columns.on_event.filter(|_| !row.key.is_empty());
    let send = |event: fn(usize, WindowRow) -> SheetEvent| {
        let row = row.clone();
        move |click: MouseEvent| {
            click.stop_propagation();
            if let Some(on_event) = on_event {
                on_event.run(event(place, row.clone()));
            }
        }
    };
    let cell = |(at, (cell, class)): (usize, (&Cell, &String))| {
        let text = cell.text.clone();
        let title = cell.exact[..cell.exact.floor_char_boundary(LONGEST_TOOLTIP)].to_owned();
        // A table without names opens its rows by their first cell.
        if at != columns.name.unwrap_or(0) {
            let change = cell.number().filter(|_| class.contains("change"));
            let class = format!("{class} {}", change_class(change));
            let size = cell.bar.filter(|_| columns.bars == Some(at)).unwrap_or(0.0);
            let size = css_percent(f64::from(size) * LONGEST_BAR);
            return view! { <td class=class title=title style=("--size", size)>{text}</td> }.into_any();
        }
        let toggle = row.open.filter(|_| on_event.is_some()).map(|open| {
            let (expanded, toggle) = (open.to_string(), send(|_, row| SheetEvent::Toggle(row)));
            view! { <button class="toggle" aria-label="Children" aria-expanded=expanded on:click=toggle on:dblclick=|click| click.stop_propagation() /> }
        });
        let links = columns.name_links.map(|links| links.run(row.clone())).unwrap_or_default();
        let name = if !links.is_empty() {
            chain(links)
        } else if on_event.is_some() {
            view! { <button class="open" on:click=send(SheetEvent::Open)><span>{text}</span></button> }.into_any()
        } else {
            view! { <span>{text}</span> }.into_any()
        };
        let is_nested = row.depth > 0 || row.open.is_some();
        let levels = row.depth.min(20) + usize::from(is_nested && on_event.is_some());
        view! { <td class=class.clone() title=title style=("--levels", levels.to_string())>{toggle}{name}</td> }
            .into_any()
    };
    view! {
        <tr
            aria-rowindex=place + 2
            class:pointed=is_pointed
            on:click=send(SheetEvent::Point)
            on:dblclick=send(SheetEvent::Open)
            on:keydown=|key: KeyboardEvent| if key.key() == "Enter" { key.stop_propagation() }
        >
            {row.cells.iter().zip(&columns.classes).enumerate().map(cell).collect_view()}
        </tr>
    }
    .into_any()
}

fn chain(links: Vec<(String, String)>) -> AnyView {
    let link =
        |(at, (label, href)): (usize, (String, String))| view! { {(at > 0).then_some(" → ")}<a href=href>{label}</a> };
    view! { <span>{links.into_iter().enumerate().map(link).collect_view()}</span> }.into_any()
}
