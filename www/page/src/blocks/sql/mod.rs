//! The SQL screen: an editor with the schema beside it, and the result under them.

mod schema;

use crate::blocks::grid::Grid;
use crate::state::host::{ask, host};
use crate::state::{Address, History, State, state};
use leptos::ev::KeyboardEvent;
use leptos::html::Textarea;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::cell::RefCell;
use std::sync::Arc;
use tracedrop::run::{Route, Run};
use tracedrop::table::{TableId, Window};
use tracedrop::view::{Example, Reply, Request, Rows, sql_examples};

/// Enough to fill a screen before the grid asks for more.
const FIRST_ROWS: usize = 60;

thread_local! {
    /// The queries that the reader has started since the page was loaded. Only these run without a click, as after Back
    /// or a change of the filter. Any other came from a link.
    static STARTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// The address's query and what the reader has made of it, which must outlive a change of the filter or the tab.
    static DRAFT: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

#[derive(Clone, PartialEq)]
enum Outcome {
    /// Nothing has been asked yet.
    Idle,
    /// The address has a query that the reader has not started.
    Waiting,
    Running,
    Cancelled,
    Failed(String),
    Ready(Rows, Window),
}

#[derive(Clone, Copy)]
struct Editor {
    state: State,
    run: StoredValue<Arc<Run>>,
    text: RwSignal<String>,
    element: NodeRef<Textarea>,
    outcome: RwSignal<Outcome>,
    /// Counts the queries, so that a late reply to an earlier one is dropped.
    asked: StoredValue<usize>,
}

/// Goes to the SQL screen, and runs a query there.
pub fn start_query(state: State, query: String) {
    STARTED.with_borrow_mut(|started| {
        if !started.contains(&query) {
            started.push(query.clone());
        }
    });
    DRAFT.set(None);
    let screen = state.address.read_untracked().to(Route::to_table(TableId::SQL));
    state.go(Address { sql: query, ..screen }, History::Push);
}

/// The button above a table.
pub fn open_as_sql(run: Arc<Run>, rows: Memo<Rows>) -> AnyView {
    let state = state();
    let open = move |_| {
        let (lead, request) = (run.parts[0], Request::AsSql { run: Run::clone(&run), rows: rows.get_untracked() });
        spawn_local(async move {
            match ask(lead, &request).await {
                Ok(Reply::Text(query)) => start_query(state, query),
                other => state.error.set(other.err()),
            }
        });
    };
    view! { <button class="button" on:click=open>"Open as SQL"</button> }.into_any()
}

impl Editor {
    /// Shows the address's query, and runs it if the reader has started it before.
    fn show(self, query: String, first_example: &str) {
        let draft = DRAFT.with_borrow(|draft| draft.clone().filter(|(of, _)| *of == query));
        let unedited = if query.is_empty() { first_example } else { &query };
        self.text.set(draft.map_or(unedited.to_owned(), |(_, edited)| edited));
        if STARTED.with_borrow(|started| started.contains(&query)) {
            self.ask(query);
        } else {
            self.abandon();
            self.outcome.set(if query.is_empty() { Outcome::Idle } else { Outcome::Waiting });
        }
    }

    fn edit(self, text: String) {
        DRAFT.set(Some((self.state.address.read_untracked().sql.clone(), text.clone())));
        self.text.set(text);
    }

    fn start(self, query: String) {
        let is_in_address = self.state.address.read_untracked().sql == query;
        start_query(self.state, query.clone());
        // Otherwise the change of the address runs it.
        if is_in_address {
            self.text.set(query.clone());
            self.ask(query);
        }
    }

    fn ask(self, query: String) {
        self.abandon();
        let number = self.asked.get_value();
        self.outcome.set(Outcome::Running);
        let (run, rows) = (Run::clone(&self.run.read_value()), Rows::of_query(&query));
        let is_current = move || self.asked.try_get_value() == Some(number);
        spawn_local(async move {
            let lead = run.parts[0];
            let reply = ask(lead, &Request::Window { run, rows: rows.clone(), offset: 0, count: FIRST_ROWS }).await;
            if is_current() {
                self.outcome.set(match reply {
                    Ok(Reply::Window(first)) => Outcome::Ready(rows, first),
                    other => Outcome::Failed(other.err().unwrap_or_default()),
                });
            }
        });
    }

    /// Stops the query that is running, if one is. That ends its worker, which then loses the tables that it had.
    fn abandon(self) {
        self.asked.update_value(|asked| *asked += 1);
        if self.outcome.try_with_untracked(|outcome| *outcome == Outcome::Running) == Some(true) {
            host().cancel_query();
        }
    }

    fn cancel(self) {
        self.abandon();
        // Coming back to it must not start it again.
        let query = self.state.address.read_untracked().sql.clone();
        STARTED.with_borrow_mut(|started| started.retain(|other| *other != query));
        self.outcome.set(Outcome::Cancelled);
    }

    /// Puts a name where the caret is.
    fn insert(self, name: &str) {
        let Some(element) = self.element.get_untracked() else { return };
        let start = element.selection_start().ok().flatten().unwrap_or(0);
        let end = element.selection_end().ok().flatten().unwrap_or(start);
        _ = element.set_range_text_with_start_and_end_and_mode(name, start, end, "end");
        _ = element.focus();
        self.edit(element.value());
    }
}

pub fn sql_view(run: Arc<Run>) -> AnyView {
    let state = state();
    let examples = sql_examples(&run);
    let first_example = examples.first().map_or("select * from totals", |example| example.query);
    let editor = Editor {
        state,
        run: StoredValue::new(run),
        text: RwSignal::new(String::new()),
        element: NodeRef::new(),
        outcome: RwSignal::new(Outcome::Idle),
        asked: StoredValue::new(0),
    };
    // While the next screen loads, this one stays as it is.
    let query = Memo::new(move |last: Option<&String>| {
        let address = state.address.read();
        let is_here = address.place.table == Some(TableId::SQL);
        if is_here { address.sql.clone() } else { last.cloned().unwrap_or_default() }
    });
    Effect::new(move || {
        let query = query.get();
        untrack(|| editor.show(query, first_example));
    });
    on_cleanup(move || editor.abandon());

    let start = move || editor.start(editor.text.get_untracked());
    let on_key = move |key: KeyboardEvent| {
        if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) {
            key.prevent_default();
            start();
        }
    };
    let is_running = move || *editor.outcome.read() == Outcome::Running;
    let example = move |example: &'static Example| {
        view! { <button on:click=move |_| editor.start(example.query.into())>{example.title}</button> }
    };
    view! {
        <section class="card sql" data-query=move || editor.outcome.read().name()>
            <div class="editor">
                <textarea
                    aria-label="Query"
                    spellcheck="false"
                    autocapitalize="off"
                    node_ref=editor.element
                    prop:value=editor.text
                    on:input=move |typed| editor.edit(event_target_value(&typed))
                    on:keydown=on_key
                />
                <div class="controls">
                    <button class="button primary" title="Ctrl+Enter" on:click=move |_| start()>"Run"</button>
                    <button class="button" disabled=move || !is_running() on:click=move |_| editor.cancel()>"Cancel"</button>
                    <span class="muted" role="status">{move || editor.outcome.read().status()}</span>
                </div>
                <div class="examples" role="group" aria-label="Examples">{examples.into_iter().map(example).collect_view()}</div>
            </div>
            {schema::schema(editor)}
        </section>
        {move || result_view(editor)}
    }
    .into_any()
}

impl Outcome {
    fn name(&self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Cancelled => "cancelled",
            Self::Failed(_) => "error",
            Self::Ready(..) => "ready",
        }
    }

    fn status(&self) -> &'static str {
        match self {
            Self::Waiting => "This query came with the link, and has not run. Read it, then press Run.",
            Self::Running => "Running…",
            Self::Cancelled => "Cancelled.",
            _ => "SQLite's dialect. Times are nanoseconds. Ctrl+Enter runs.",
        }
    }
}

fn result_view(editor: Editor) -> AnyView {
    match editor.outcome.get() {
        Outcome::Failed(message) => view! { <div class="alert" role="alert"><pre>{message}</pre></div> }.into_any(),
        Outcome::Ready(rows, first) => untrack(|| {
            let run = editor.run.get_value();
            view! { <section class="card"><Grid run rows first is_main=true title="Result".into() /></section> }
                .into_any()
        }),
        _ => ().into_any(),
    }
}
