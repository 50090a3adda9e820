//! A whole table: filtered and sorted in a worker, and scrolled through a window at a time.

use crate::blocks::overdue::overdue;
use crate::blocks::{is_timeline_tab, whole_name};
use crate::state::host::ask;
use crate::state::state;
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::Export;
use tracedrop::base::counted;
use tracedrop::catalog::{table_info, table_title};
use tracedrop::run::{Route, Run};
use tracedrop::table::{Selection, TableId, Window};
use tracedrop::view::{Reply, Request, Rows};
use tracedrop_ui::{Sheet, SheetEvent};

/// As in the style sheet, for the header too.
const ROW_PX: usize = 30;
/// Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel of rows.
const TALLEST_PX: usize = 8_000_000;
/// As many as the style sheet lets a grid among others show, so that it is drawn once and not again when measured.
const USUAL_ROWS: usize = 14;
/// Rows fetched on either side of those in view.
const MARGIN_ROWS: usize = 40;

/// The rows that have come, and for which selection.
#[derive(Clone)]
struct Fetched(Selection, Window);

#[component]
pub fn Grid(
    run: Arc<Run>,
    rows: Rows,
    first: Window,
    /// Its sort and filter live in the address.
    is_main: bool,
) -> impl IntoView {
    let (state, table) = (state(), rows.table);
    let fetched = RwSignal::new(Fetched(rows.selection.clone(), first));
    let selection = RwSignal::new(rows.selection.clone());
    if is_main {
        follow_address(selection, rows.table);
    }
    let source = StoredValue::new((run, rows));
    let scroller = Scroller::new(Signal::derive(move || fetched.read().1.selected_rows));
    keep_fetched(source, selection, scroller, fetched);

    let in_view = Memo::new(move |_| {
        let Fetched(_, window) = &*fetched.read();
        let count = scroller.fitting.get() + 1;
        // Until the wanted rows come, the nearest that are here stay up.
        let skipped = scroller.top.get().saturating_sub(window.offset).min(window.rows.len().saturating_sub(count - 1));
        let rows = window.rows.iter().skip(skipped).take(count).cloned().collect();
        Window {
            rows,
            offset: window.offset + skipped,
            columns: window.columns.clone(),
            sort: window.sort.clone(),
            ..*window
        }
    });
    let pointed = RwSignal::new(None::<usize>);
    let change = move |edit: &dyn Fn(&mut Selection)| {
        selection.update(edit);
        pointed.maybe_update(|pointed| pointed.take().is_some());
        if scroller.top.get_untracked() > 0 {
            scroller.show(0);
        }
        if is_main {
            let (mut address, Selection { sort, filter, .. }) =
                (state.address.get_untracked(), selection.get_untracked());
            (address.sort, address.filter) = (sort, filter);
            state.go(address, true);
        }
    };
    if is_timeline_tab(&state.address.read_untracked().place) {
        highlight_on_timeline(pointed, fetched);
    }
    let on_event = Callback::new(move |event| match event {
        SheetEvent::Sort(sort) => change(&|selection| selection.sort = Some(sort.clone())),
        SheetEvent::Toggle(row) => selection.write().toggle(row.key),
        SheetEvent::Point(place, _) => pointed.set(Some(place)),
        SheetEvent::Open(row) => {
            let opened = match source.read_value().1.focus {
                Some(_) => table_info(table).and_then(|info| info.opens),
                None => Some(table),
            };
            if opened.is_some() {
                let address = state.address.read_untracked().at(Route { table: opened, row: Some(row.key) });
                state.go(address, false);
            }
        }
    });
    let on_key = move |key: KeyboardEvent| {
        let (at, page) = (pointed.get_untracked(), scroller.fitting.get_untracked());
        let row = || in_view.with_untracked(|window| window.rows.get(at?.checked_sub(window.offset)?).cloned());
        let next = match key.key().as_str() {
            "ArrowDown" => at.map_or(scroller.top.get_untracked(), |at| at + 1),
            "ArrowUp" => at.unwrap_or(0).saturating_sub(1),
            "PageDown" => at.unwrap_or(0) + page,
            "PageUp" => at.unwrap_or(0).saturating_sub(page),
            "Home" => 0,
            "End" => usize::MAX,
            "Enter" => return row().into_iter().for_each(|row| on_event.run(SheetEvent::Open(row))),
            arrow @ ("ArrowLeft" | "ArrowRight") => {
                let toggled = row().filter(|row| row.open == Some(arrow == "ArrowLeft"));
                return toggled.into_iter().for_each(|row| on_event.run(SheetEvent::Toggle(row)));
            }
            _ => return,
        };
        key.prevent_default();
        let next = next.min(scroller.rows.get_untracked().saturating_sub(1));
        pointed.set(Some(next));
        scroller.show(next);
    };
    let export = move |label: &'static str, format, suffix: &str| {
        let suffix = format!("{table}.{suffix}");
        let save = move |_| {
            let (run, rows) = source.get_value();
            let rows = Rows { selection: selection.get_untracked(), ..rows };
            state.save(&run, Request::Export { run: Run::clone(&run), rows, format }, &suffix);
        };
        view! { <button class="button" title="Save these rows" on:click=save>{label}</button> }
    };
    let title = table_title(table);
    let is_busy = Memo::new(move |_| fetched.read().0 != *selection.read());
    view! {
        <div class="tools">
            <input
                type="search"
                placeholder="Filter"
                aria-label=format!("Filter {title}")
                prop:value=move || selection.read().filter.clone()
                on:input=move |typed| change(&|selection| selection.filter = event_target_value(&typed))
            />
            <span class="muted" role="status">{move || counted(scroller.rows.get(), "row")}</span>
            {export("CSV", Export::Csv, "csv")}
            {export("Markdown", Export::Markdown, "md")}
        </div>
        <div
            class="grid"
            class:main=is_main
            data-table=table.as_str()
            class:overdue=overdue(is_busy)
            aria-busy=move || is_busy.get().to_string()
            tabindex="0"
            node_ref=scroller.element
            on:scroll=move |_| scroller.measure()
            on:keydown=on_key
        >
            <div style:height=move || format!("{}px", scroller.height_px())>
                <Sheet window=in_view on_event=Some(on_event) pointed label=title />
            </div>
        </div>
    }
}

/// Searches the timeline for the name of the row that is pointed at, and goes to a row that is one event.
fn highlight_on_timeline(pointed: RwSignal<Option<usize>>, fetched: RwSignal<Fetched>) {
    let sought = Memo::new(move |_| {
        let (at, Fetched(_, window)) = (pointed.get(), &*fetched.read());
        let row = window.rows.get(at?.checked_sub(window.offset)?)?;
        let name = window.cell(row, "name").filter(|name| !name.exact.is_empty())?;
        Some((whole_name(&name.exact), window.cell(row, "start_ns").and_then(|start| start.exact.parse().ok())))
    });
    let state = state();
    Effect::new(move || {
        pointed.track();
        let Some((name, start)) = sought.get() else { return };
        state.sought_time.set_value(start);
        state.search(name);
    });
}

fn follow_address(selection: RwSignal<Selection>, table: TableId) {
    let state = state();
    let follow = move || {
        let address = state.address.get();
        let is_here = address.place == Route::to_table(table);
        let wanted = Selection { sort: address.sort, filter: address.filter, ..selection.get_untracked() };
        if is_here && wanted != *selection.read_untracked() {
            selection.set(wanted);
        }
    };
    Effect::new(follow);
}

/// Asks for the rows in view whenever they are not here, one request at a time.
fn keep_fetched(
    source: StoredValue<(Arc<Run>, Rows)>,
    selection: RwSignal<Selection>,
    scroller: Scroller,
    fetched: RwSignal<Fetched>,
) {
    let (state, is_asking) = (state(), StoredValue::new(false));
    Effect::new(move || {
        let (wanted, top, fitting) = (selection.get(), scroller.top.get(), scroller.fitting.get());
        let Fetched(had, window) = &*fetched.read();
        let end = (top + fitting + 1).min(window.selected_rows);
        if is_asking.get_value() || (*had == wanted && window.offset <= top && end <= window.offset + window.rows.len())
        {
            return;
        }
        is_asking.set_value(true);
        let (run, rows) = source.get_value();
        let (rows, offset) = (Rows { selection: wanted.clone(), ..rows }, top.saturating_sub(MARGIN_ROWS));
        spawn_local(async move {
            let request = Request::Window { run: Run::clone(&run), rows, offset, count: fitting + 2 * MARGIN_ROWS };
            let reply = ask(run.parts[0], &request).await;
            // The grid may be gone by now.
            if is_asking.try_set_value(false).is_none() {
                match reply {
                    Ok(Reply::Window(window)) => fetched.set(Fetched(wanted, window)),
                    other => state.error.set(other.err()),
                }
            }
        });
    });
}

/// Maps a scroll bar to the first row in view. The sheet itself stays pinned, and only its rows change.
#[derive(Clone, Copy)]
struct Scroller {
    element: NodeRef<leptos::html::Div>,
    rows: Signal<usize>,
    top: RwSignal<usize>,
    fitting: RwSignal<usize>,
}

impl Scroller {
    fn new(rows: Signal<usize>) -> Self {
        let scroller =
            Self { element: NodeRef::new(), rows, top: RwSignal::new(0), fitting: RwSignal::new(USUAL_ROWS) };
        let count = Memo::new(move |_| rows.get());
        Effect::new(move || {
            count.track();
            scroller.element.track();
            request_animation_frame(move || scroller.measure());
        });
        let resizing = window_event_listener(ev::resize, move |_| scroller.measure());
        on_cleanup(move || resizing.remove());
        scroller
    }

    fn height_px(self) -> usize {
        ((self.rows.get() + 1) * ROW_PX).min(TALLEST_PX)
    }

    /// The element, how far it can scroll, and the row that is on top when it has.
    fn range(self) -> Option<(web_sys::HtmlDivElement, f64, usize)> {
        let element = self.element.try_get_untracked()??;
        let fitting = (element.client_height() as usize / ROW_PX).saturating_sub(1).max(1);
        self.fitting.maybe_update(|known| std::mem::replace(known, fitting) != fitting);
        let scrollable = untrack(|| self.height_px()) as f64 - f64::from(element.client_height());
        Some((element, scrollable.max(1.0), self.rows.get_untracked().saturating_sub(fitting)))
    }

    fn measure(self) {
        let Some((element, scrollable, last_top)) = self.range() else { return };
        // A row that the keyboard put on top stays there, though a pixel may be worth several.
        let (scrolled, top) = (f64::from(element.scroll_top()), self.top.get_untracked());
        if top > last_top || (top as f64 * scrollable / last_top.max(1) as f64 - scrolled).abs() >= 1.5 {
            let at_end = scrolled + 2.0 >= scrollable;
            self.top.set(if at_end { last_top } else { (scrolled / scrollable * last_top as f64).round() as usize });
        }
    }

    /// Scrolls as little as brings a row into view.
    fn show(self, row: usize) {
        let Some((element, scrollable, last_top)) = self.range() else { return };
        let top =
            self.top.get_untracked().clamp((row + 1).saturating_sub(self.fitting.get_untracked()), row).min(last_top);
        self.top.set(top);
        element.set_scroll_top((top as f64 * scrollable / last_top.max(1) as f64).round() as i32);
    }
}
