//! A whole table: filtered and sorted in a worker, and scrolled through a window at a time.

mod scroller;
mod tools;

use crate::blocks::is_timeline_tab;
use crate::blocks::overdue::overdue;
use crate::blocks::sql::open_as_sql;
use crate::blocks::timeline::{SoughtTime, whole_name};
use crate::state::host::ask;
use crate::state::{History, State, TableOnScreen, state};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use scroller::Scroller;
use std::sync::Arc;
use tracedrop::catalog::{headers_in_chain, table_info, table_title};
use tracedrop::run::{Route, Run};
use tracedrop::table::{Selection, TableId, Window, WindowRow, equality_filter, key_of_name};
use tracedrop::view::{Reply, Request, Rows, sql_tables};
use tracedrop_ui::{NameLinks, Sheet, SheetEvent};

/// Rows fetched on either side of those in view.
const MARGIN_ROWS: usize = 40;

/// The rows that have come, and for which selection.
#[derive(Clone)]
struct Fetched {
    selection: Selection,
    window: Window,
}

/// What the parts of a grid share.
#[derive(Clone, Copy)]
struct Table {
    state: State,
    /// Its sort, filter, columns and grouping live in the address.
    is_main: bool,
    selection: RwSignal<Selection>,
    rows: Memo<Rows>,
    fetched: RwSignal<Fetched>,
    scroller: Scroller,
    /// The place in the selection of the row that is marked.
    pointed: RwSignal<Option<usize>>,
}

#[component]
pub fn Grid(run: Arc<Run>, rows: Rows, first: Window, is_main: bool, title: String) -> impl IntoView {
    let id = rows.table;
    let is_query = rows.query.is_some();
    let has_sql = rows.focus.is_none() && sql_tables(&run).contains(&id);
    let table = Table::new(rows, first, is_main, &title);
    let Table { state, selection, fetched, scroller, pointed, .. } = table;
    table.keep_fetched(run.clone());
    let as_sql = has_sql.then(|| open_as_sql(run.clone(), table.rows));
    let heading = if title.is_empty() { table_title(id).into() } else { title };
    state.offer_table(TableOnScreen { title: heading, run, rows: table.rows });

    let in_view = Memo::new(move |_| {
        let window = &fetched.read().window;
        let count = scroller.fitting.get() + 1;
        // Until the wanted rows come, the nearest that are here stay up.
        let skipped = scroller.top.get().saturating_sub(window.offset).min(window.rows.len().saturating_sub(count - 1));
        let rows = window.rows.iter().skip(skipped).take(count).cloned().collect();
        let (columns, sort) = (window.columns.clone(), window.sort.clone());
        Window {
            rows,
            offset: window.offset + skipped,
            columns,
            sort,
            selected_rows: window.selected_rows,
            ..Window::default()
        }
    });
    let sought_time = is_timeline_tab(&state.address.read_untracked().place).then(expect_context::<SoughtTime>);
    let point = move |place: usize| {
        pointed.set(Some(place));
        if let Some(sought_time) = sought_time {
            table.highlight_on_timeline(place, sought_time);
        }
    };
    let on_event = Callback::new(move |event| match event {
        SheetEvent::Sort(sort) => table.change(|selection| selection.sort = Some(sort)),
        SheetEvent::Toggle(row) => selection.write().toggle(row.key),
        SheetEvent::Point(place, _) => point(place),
        SheetEvent::Open(place, row) => table.open(place, row),
    });
    let on_key = move |key: KeyboardEvent| {
        let (at, page) = (pointed.get_untracked(), scroller.fitting.get_untracked());
        let row = at.and_then(|at| Some((at, table.row_at(at)?)));
        let next = match (key.key().as_str(), row) {
            _ if key.alt_key() || key.meta_key() => return,
            ("ArrowDown", _) => at.map_or(scroller.top.get_untracked(), |at| at + 1),
            ("ArrowUp", _) => at.unwrap_or(0).saturating_sub(1),
            ("PageDown", _) => at.unwrap_or(0) + page,
            ("PageUp", _) => at.unwrap_or(0).saturating_sub(page),
            ("Home", _) => 0,
            ("End", _) => usize::MAX,
            ("Enter", Some((at, row))) if key.target() == key.current_target() => return table.open(at, row),
            (arrow @ ("ArrowLeft" | "ArrowRight"), Some((_, row))) if row.open == Some(arrow == "ArrowLeft") => {
                return selection.write().toggle(row.key);
            }
            _ => return,
        };
        key.prevent_default();
        let next = next.min(scroller.rows.get_untracked().saturating_sub(1));
        point(next);
        scroller.show(next);
    };

    let title = table_title(id);
    let is_busy = Memo::new(move |_| fetched.read().selection != *selection.read() || !table.has_rows_in_view());
    let name_links = (id == TableId::INCLUDE_CHAINS).then(|| table.links_to_headers());
    view! {
        {tools::tools(table, title, as_sql)}
        <div
            class="grid"
            class:main=is_main
            class:chosen=move || is_query || !selection.read().columns.is_empty()
            class:overdue=overdue(is_busy)
            data-table=id.as_str()
            aria-busy=move || is_busy.get().to_string()
            tabindex="0"
            node_ref=scroller.element
            on:scroll=move |_| scroller.follow_scroll_bar()
            on:keydown=on_key
        >
            <div style:height=move || format!("{}px", scroller.height_px())>
                <Sheet window=in_view on_event=Some(on_event) pointed name_links label=title />
            </div>
        </div>
    }
}

impl Table {
    /// It starts as the reader left it.
    fn new(rows: Rows, first: Window, is_main: bool, title: &str) -> Self {
        let (state, name) = (state(), format!("{} {title}", rows.table));
        let selection = state.remembered::<Selection>(&format!("selection {name}"));
        let (top, pointed) = (state.remembered(&format!("top {name}")), state.remembered(&format!("pointed {name}")));
        let Selection { matching, unscaled, .. } = rows.selection.clone();
        selection.update(|selection| (selection.matching, selection.unscaled) = (matching, unscaled));

        let fetched = RwSignal::new(Fetched { selection: rows.selection.clone(), window: first });
        let scroller = Scroller::new(Memo::new(move |_| fetched.read().window.selected_rows), top);
        let rows = Memo::new(move |_| Rows { selection: selection.get(), ..rows.clone() });
        let table = Self { state, is_main, selection, rows, fetched, scroller, pointed };
        if is_main {
            untrack(|| table.follow_address());
            Effect::new(move || table.follow_address());
        }
        table
    }

    fn follow_address(self) {
        let address = self.state.address.read();
        if address.place == Route::to_table(self.rows.read_untracked().table) {
            self.select(address.select(self.selection.get_untracked()));
        }
    }

    /// Other rows start from the top.
    fn select(self, wanted: Selection) {
        let before = self.selection.get_untracked();
        if wanted == before {
            return;
        }
        if (&wanted.sort, &wanted.filter, &wanted.group) != (&before.sort, &before.filter, &before.group) {
            self.pointed.set(None);
            if self.scroller.top.get_untracked() > 0 {
                self.scroller.top.set(0);
                self.scroller.show(0);
            }
        }
        self.selection.set(wanted);
    }

    fn change(self, edit: impl FnOnce(&mut Selection)) {
        self.change_with(History::Replace, edit);
    }

    fn change_with(self, history: History, edit: impl FnOnce(&mut Selection)) {
        let mut selection = self.selection.get_untracked();
        edit(&mut selection);
        self.select(selection.clone());
        if self.is_main {
            self.state.go(self.state.address.get_untracked().with_selection(selection), history);
        }
    }

    fn row_at(self, place: usize) -> Option<WindowRow> {
        let window = &self.fetched.read_untracked().window;
        window.rows.get(place.checked_sub(window.offset)?).cloned()
    }

    /// A row opens its details, and a group its rows.
    fn open(self, place: usize, row: WindowRow) {
        // Back returns the focus to the grid, with this row marked.
        if let Some(element) = self.scroller.element.get_untracked() {
            _ = element.focus();
        }
        self.pointed.set(Some(place));
        let Rows { table, focus, selection, .. } = self.rows.get_untracked();
        let is_grouped = self.fetched.read_untracked().window.offered.iter().all(|column| !column.can_show);
        if let Some(column) = selection.group.filter(|_| is_grouped) {
            let filter = format!("{} {}", selection.filter, equality_filter(&column, &row.cells[0].exact));
            let of_group = Selection { filter: filter.trim().into(), group: None, sort: None, ..selection };
            return self.change_with(History::Push, |selection| *selection = of_group);
        }
        let opened = if focus.is_some() { table_info(table).and_then(|info| info.opens) } else { Some(table) };
        if let Some(table) = opened.filter(|&table| table != TableId::SQL) {
            self.state.visit(Route::to_row(table, row.key));
        }
    }

    /// Searches the timeline for the name of a row, and goes to a row that is one event.
    fn highlight_on_timeline(self, place: usize, SoughtTime(sought_time): SoughtTime) {
        let Some(row) = self.row_at(place) else { return };
        let window = &self.fetched.read_untracked().window;
        if let Some(name) = window.cell(&row, "name").filter(|name| !name.exact.is_empty()) {
            self.state.search(whole_name(&name.exact));
            sought_time.set(window.cell(&row, "start_ns").and_then(|start| start.exact.parse().ok()));
        }
    }

    /// Each header of an include chain is a link to its own row.
    fn links_to_headers(self) -> NameLinks {
        Callback::new(move |row: WindowRow| {
            let window = &self.fetched.read_untracked().window;
            let is_named_by_chain = window.columns.first().is_some_and(|column| column.id == "through");
            let chain = window.cell(&row, "chain").filter(|_| is_named_by_chain).map_or("", |chain| &chain.exact);
            let link = |path: &str| {
                let address =
                    self.state.address.read_untracked().to(Route::to_row(TableId::HEADERS, key_of_name(path)));
                (path.rsplit('/').next().unwrap_or(path).to_owned(), address.fragment())
            };
            headers_in_chain(chain).map(link).collect()
        })
    }

    fn has_rows_in_view(self) -> bool {
        let (window, top) = (&self.fetched.read().window, self.scroller.top.get());
        let end = (top + self.scroller.fitting.get() + 1).min(window.selected_rows);
        window.offset <= top && end <= window.offset + window.rows.len()
    }

    /// Asks for the rows in view whenever they are not here, one request at a time.
    fn keep_fetched(self, run: Arc<Run>) {
        let is_asking = StoredValue::new(false);
        Effect::new(move || {
            let rows = self.rows.get();
            let is_here = self.has_rows_in_view() && self.fetched.read().selection == rows.selection;
            if is_here || std::mem::replace(&mut *is_asking.write_value(), true) {
                return;
            }
            let offset = self.scroller.top.get().saturating_sub(MARGIN_ROWS);
            let count = self.scroller.fitting.get() + 2 * MARGIN_ROWS;
            let (run, selection) = (Run::clone(&run), rows.selection.clone());
            spawn_local(async move {
                let reply = ask(run.parts[0], &Request::Window { run, rows, offset, count }).await;
                // The grid may be gone by now.
                if is_asking.try_set_value(false).is_none() {
                    match reply {
                        Ok(Reply::Window(window)) => self.fetched.set(Fetched { selection, window }),
                        other => self.state.error.set(other.err()),
                    }
                }
            });
        });
    }
}
