//! What the page knows, and everything that changes it.

mod address;
pub mod host;
pub mod kept;
mod memory;
mod opening;
mod routing;
mod runs;
mod saving;

pub use address::Address;
pub use opening::{Progress, Purpose};
pub use routing::{History, Missing};
pub use runs::OpenRun;
pub use saving::TableOnScreen;

use host::{ask, host};
use leptos::prelude::*;
use leptos::task::spawn_local;
use memory::Memory;
use runs::OpenPart;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::time::Duration;
use tracedrop::catalog::has_screen;
use tracedrop::run::{Route, Run};
use tracedrop::table::TableId;
use tracedrop::view::{Reply, Request, Screen};

/// After a screen is drawn, work that nobody waits for starts this much later.
const IDLE_AFTER: Duration = Duration::from_millis(300);
/// With more parts than this, building ahead would read files again.
const MAX_PARTS_PREPARED: usize = 8;

/// A screen, with what it was asked for.
#[derive(Clone, PartialEq)]
pub struct Shown {
    pub id: String,
    pub run: Arc<Run>,
    /// The same with all its parts, where a rank's filter leaves `run` only some.
    pub whole: Arc<Run>,
    pub place: Route,
    pub screen: Result<Screen, String>,
}

#[derive(Clone, Copy)]
pub struct State {
    pub runs: RwSignal<Vec<OpenRun>>,
    /// The ids and names of the runs that were open before a reload, and whose files were not kept.
    pub lost: RwSignal<Vec<(String, String)>>,
    parts: StoredValue<Vec<OpenPart>>,
    pub address: RwSignal<Address>,
    /// The run that the address names, with the address's settings.
    pub run: Memo<Option<Arc<Run>>>,
    pub shown: RwSignal<Option<Shown>>,
    /// How many sets of files are being read.
    openings: RwSignal<usize>,
    pub progress: RwSignal<Option<Progress>>,
    pub error: RwSignal<Option<String>>,
    /// The tables that the Save menu offers.
    pub tables: RwSignal<Vec<TableOnScreen>>,
    memory: Memory,
    /// The ids of the runs that `?url=` opened.
    linked: StoredValue<Vec<String>>,
}

pub fn state() -> State {
    expect_context()
}

fn mark_document(state: &str) {
    if let Some(html) = document().document_element() {
        _ = html.set_attribute("data-state", state);
    }
}

fn find_run(runs: &[OpenRun], id: &str) -> Option<Run> {
    runs.iter().find(|open| open.id == id).map(|open| Run::clone(&open.run))
}

impl State {
    pub fn new() -> Self {
        let runs = RwSignal::new(Vec::<OpenRun>::new());
        let address = RwSignal::new(routing::address_in_bar());
        let memory = Memory::load();
        let chosen = Memo::new(move |_| address.with(|it| (it.run.clone(), it.baseline.clone(), it.settings.clone())));
        let run = Memo::new(move |_| {
            let (id, baseline, settings) = chosen.get();
            let mut run = Run { settings, ..find_run(&runs.read(), &id?)? };
            if let Some(id) = baseline {
                let mut before = find_run(&runs.read(), &id)?;
                before.settings.clock_ghz = memory.get(&id, routing::CLOCK).flatten().or(run.settings.clock_ghz);
                run.baseline = Some(Box::new(before));
            }
            Some(Arc::new(run))
        });
        let (lost, parts, shown, openings, progress, error, tables, linked) = Default::default();
        let state = Self { runs, lost, parts, address, run, shown, openings, progress, error, tables, memory, linked };
        state.follow_history();
        state.follow_address();
        state.report_to_document();
        state.start();
        state
    }

    /// A signal of the open screen that has its last value again when the reader comes back to that screen.
    pub fn remembered<T>(self, name: &str) -> RwSignal<T>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let screen =
            self.shown.with_untracked(|shown| shown.as_ref().map(|it| (it.place.clone(), it.run.baseline.is_some())));
        self.remembered_for_run(&format!("{screen:?} {name}"))
    }

    /// Like [`Self::remembered`], for what all the screens of the run share.
    pub fn remembered_for_run<T>(self, name: &str) -> RwSignal<T>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let id = self.shown.with_untracked(|shown| shown.as_ref().map(|shown| shown.id.clone()));
        self.memory.signal(id.unwrap_or_default(), name.into())
    }

    /// A rank's filter leaves the other ranks' parts out, so that none of them is read again only to be passed over.
    fn narrowed(self, run: &Run, place: &Route) -> Run {
        let mut narrowed = run.clone();
        // Launch IDs count the launches of all ranks.
        let is_details = place.row.is_some() && place.table != Some(TableId::TIMELINE);
        let lists_launches =
            is_details || [place.table, place.row.as_deref().map(TableId::named)].contains(&Some(TableId::LAUNCHES));
        if let Some(rank) = run.filter().rank.filter(|_| !lists_launches) {
            let of_rank = self.parts_of(run).into_iter().filter(|part| part.info.about.ranks.contains(&rank));
            narrowed.parts = of_rank.map(|part| part.info.id).collect();
            if narrowed.parts.is_empty() {
                narrowed.parts.push(run.parts[0]);
            }
        }
        narrowed
    }

    /// Whether it came with so many bytes that reading them takes a while.
    pub fn is_large(self, part: tracedrop::run::PartId) -> bool {
        self.parts.read_value().iter().any(|open| open.info.id == part && open.is_large)
    }

    fn parts_of(self, run: &Run) -> Vec<OpenPart> {
        let ids: std::collections::BTreeSet<_> = run.parts.iter().collect();
        self.parts.read_value().iter().filter(|part| ids.contains(&part.info.id)).cloned().collect()
    }

    /// Asks for the screen that the address names.
    fn follow_address(self) {
        let place = Memo::new(move |_| self.address.read().place.clone());
        Effect::new(move || {
            let Some(whole) = self.run.get() else { return self.shown.set(None) };
            let wanted = place.get();
            let run = Arc::new(self.narrowed(&whole, &wanted));
            let id = self.address.read_untracked().run.clone().unwrap_or_default();
            spawn_local(async move {
                let request = Request::Screen { run: Run::clone(&run), place: wanted.clone() };
                let screen = match ask(run.parts[0], &request).await {
                    Ok(Reply::Screen(screen)) => Ok(screen),
                    other => Err(other.err().unwrap_or_default()),
                };
                if self.run.get_untracked().as_ref() != Some(&whole) || place.get_untracked() != wanted {
                    return;
                }
                // The timeline and the flame graph stay in place while their row chooses a table or a box.
                let is_picture = wanted.table.is_some_and(|table| [TableId::TIMELINE, TableId::FLAME].contains(&table));
                let is_same =
                    |it: &Shown| it.id == id && (it.place == wanted || is_picture && it.place.table == wanted.table);
                host().screen_drawn(!self.shown.read_untracked().as_ref().is_some_and(is_same));
                self.shown.set(Some(Shown { id, run, whole, place: wanted, screen }));
            });
        });
    }

    /// The first screen of the current run and baseline has not come yet.
    pub fn is_loading(self) -> bool {
        let parts = |run: &Arc<Run>| (run.parts.clone(), run.baseline.as_ref().map(|before| before.parts.clone()));
        let shown = self.shown.with(|shown| shown.as_ref().map(|shown| parts(&shown.whole)));
        self.openings.get() > 0 || self.run.with(|run| run.as_ref().map(parts) != shown)
    }

    /// The screen is not yet the one that the address names.
    pub fn is_stale(self) -> bool {
        let is_behind =
            |it: &Shown| it.place != self.address.read().place || self.run.read().as_ref() != Some(&it.whole);
        self.shown.read().as_ref().is_some_and(is_behind) || self.is_loading()
    }

    fn report_to_document(self) {
        let phase = Memo::new(move |_| match () {
            _ if self.is_loading() => "loading",
            _ if self.error.read().is_some() || self.missing().is_some() => "error",
            _ if self.shown.read().as_ref().is_some_and(|shown| shown.screen.is_err()) => "error",
            _ if self.runs.read().is_empty() => "empty",
            _ => "ready",
        });
        Effect::new(move || {
            self.openings.track();
            let is_busy = phase.get() == "loading";
            // A task later the screen has been drawn, so `ready` never comes before the numbers.
            set_timeout(move || mark_document(phase.get_untracked()), Duration::ZERO);
            if !is_busy {
                set_timeout(move || untrack(|| self.use_idle_time()), IDLE_AFTER);
            }
        });
    }

    /// Has the worker build and cache the two screens that take longest, so that they open at once.
    fn use_idle_time(self) {
        if self.is_loading() {
            return;
        }
        host().idle();
        let Some(run) = self.run.get().filter(|run| run.parts.len() <= MAX_PARTS_PREPARED) else { return };
        if run.filter().is_active() || !self.is_large(run.parts[0]) {
            return;
        }
        spawn_local(async move {
            for table in [TableId::TIMELINE, TableId::LAUNCHES].into_iter().filter(|&table| has_screen(&run, table)) {
                if untrack(|| self.run.get().as_ref() == Some(&run) && !self.is_loading()) {
                    // A failure shows when the reader asks for that screen.
                    _ = ask(run.parts[0], &Request::Screen { run: Run::clone(&run), place: Route::to_table(table) })
                        .await;
                }
            }
        });
    }
}
