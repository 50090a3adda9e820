//! Going from one view to another, and back.

use super::host::host;
use super::runs::name_in_id;
use super::{Address, State, kept};
use leptos::prelude::*;
use tracedrop::catalog::{Role, has_screen, table_info};
use tracedrop::run::{Filter, Route, Settings};
use tracedrop::table::TableId;

/// The names under which a run's last address and its clock rate are remembered.
const LAST_ADDRESS: &str = "address";
pub(super) const CLOCK: &str = "clock";

/// What a change of view does to the browser's history.
#[derive(Clone, Copy, PartialEq)]
pub enum History {
    /// Back undoes it.
    Push,
    /// For typing, sorting and the like.
    Replace,
    /// For what changes on every frame. Browsers allow only so many changes of the address a second.
    ReplaceSoon,
}

/// A run that the address names, and that is not open.
#[derive(Clone, PartialEq)]
pub struct Missing {
    pub name: String,
    pub is_baseline: bool,
    /// It was open before a reload, but its files were not kept.
    pub is_lost: bool,
}

pub(super) fn address_in_bar() -> Address {
    Address::parse(&window().location().hash().unwrap_or_default())
}

impl State {
    pub(super) fn follow_history(self) {
        // It fires for a click on a link too.
        _ = window_event_listener(leptos::ev::popstate, move |_| {
            let mut address = address_in_bar();
            // The clock rate is a fact about the run, so going back to before it was typed does not lose it.
            let known_clock = address.run.as_ref().and_then(|id| self.memory.get(id, CLOCK).flatten());
            address.settings.clock_ghz = known_clock.or(address.settings.clock_ghz);
            self.go(address, History::Replace);
            self.restore_addressed();
        });
    }

    /// Turns the positions that a link may give into ids.
    fn with_ids(self, mut address: Address) -> Address {
        let runs = self.runs.read_untracked();
        let id_at = |position: &str| Some(runs.get(position.parse::<usize>().ok()?.checked_sub(1)?)?.id.clone());
        address.run = id_at(address.run.as_deref().unwrap_or("1")).or(address.run);
        address.baseline = address.baseline.as_deref().and_then(id_at).or(address.baseline);
        address
    }

    pub fn go(self, address: Address, history: History) {
        let address = self.with_ids(address);
        let fragment = address.fragment();
        let is_same = *self.address.read_untracked() == address;
        let how = match history {
            History::Push if !is_same => "push",
            History::ReplaceSoon => "soon",
            _ => "replace",
        };
        host().navigate(&fragment, how);
        if let Some(id) = &address.run {
            self.memory.set(id, LAST_ADDRESS, &fragment);
            if address.place.row.is_none() || address.place.table == Some(TableId::TIMELINE) {
                self.memory.set(id, &tab_name(&address, address.place.table), &fragment);
            }
        }
        if !is_same {
            self.address.set(address);
        }
    }

    /// Goes to the current address with some change.
    pub fn change(self, history: History, edit: impl FnOnce(&mut Address)) {
        let mut address = self.address.get_untracked();
        edit(&mut address);
        self.go(address, history);
    }

    /// Opens another screen of the run.
    pub fn visit(self, place: Route) {
        self.change(History::Push, |address| *address = address.to(place));
    }

    /// The address of a table or view, sorted, filtered and zoomed as the reader left it.
    pub fn address_of_tab(self, table: Option<TableId>) -> Address {
        let now = self.address.get();
        let last = now.run.as_ref().and_then(|id| self.memory.get::<String>(id, &tab_name(&now, table)));
        let Some(last) = last.as_deref().map(Address::parse) else { return now.to(Route { table, row: None }) };
        // Another step lies elsewhere on the timeline.
        let zoom = last.zoom.filter(|_| last.settings.filter.step == now.settings.filter.step);
        Address { run: now.run, baseline: now.baseline, settings: now.settings, zoom, ..last }
    }

    /// Where the reader last was in a run.
    pub fn address_of_run(self, id: &str) -> Address {
        let last = self.memory.get::<String>(id, LAST_ADDRESS).as_deref().map(Address::parse);
        let is_open = |id: &String| self.runs.read_untracked().iter().any(|open| open.id == *id);
        match last {
            Some(last) if last.baseline.as_ref().is_none_or(is_open) => last,
            _ => self.overview_of(id),
        }
    }

    pub(super) fn overview_of(self, id: &str) -> Address {
        let mut address = Address::of_run(id);
        address.settings.clock_ghz = self.memory.get(id, CLOCK).flatten();
        address
    }

    pub fn missing(self) -> Option<Missing> {
        let (address, runs) = (self.address.read(), self.runs.read());
        let is_absent = |id: &&String| runs.iter().all(|open| open.id != **id);
        let run = address.run.as_ref().filter(is_absent);
        let id = run.or(address.baseline.as_ref().filter(is_absent)).filter(|_| self.openings.get() == 0)?;
        let lost = self.lost.read().iter().find(|(lost, _)| lost == id).map(|(_, name)| name.clone());
        let own_name = if id.parse::<usize>().is_ok() { format!("run {id}") } else { name_in_id(id).into() };
        Some(Missing { is_lost: lost.is_some(), name: lost.unwrap_or(own_name), is_baseline: run.is_none() })
    }

    /// Opens the runs that the address names, if the browser has kept their files.
    fn restore_addressed(self) {
        let Address { run, baseline, .. } = self.address.get_untracked();
        let is_wanted = |id: &String| !self.is_open_or_lost(id) && kept::kept_run(id).is_some();
        let ids: Vec<String> = run.into_iter().chain(baseline).filter(is_wanted).collect();
        if !ids.is_empty() && self.openings.get_untracked() == 0 {
            self.while_loading(self.restore(ids));
        }
    }

    /// Changes the filter.
    pub fn filter(self, edit: impl FnOnce(&mut Filter)) {
        self.change(History::Push, |address| {
            let before = address.settings.filter.clone();
            edit(&mut address.settings.filter);
            // Such a row goes by its position, which under another filter is another row's. A launch goes by its ID.
            let table = address.place.table.filter(|&table| table != TableId::LAUNCHES);
            let is_by_position = table.and_then(table_info).is_some_and(|info| info.role == Role::Events);
            if is_by_position && address.settings.filter != before {
                address.place.row = None;
            }
            if address.settings.filter.step != before.step && address.place.table == Some(TableId::TIMELINE) {
                (address.zoom, address.at) = (None, None);
            }
        });
    }

    /// Sets the words that the open screen looks for.
    pub fn search(self, filter: String) {
        self.change(History::Replace, |address| address.filter = filter);
    }

    pub fn set_clock(self, clock_ghz: Option<f64>) {
        if let Some(id) = &self.address.read_untracked().run {
            self.memory.set(id, CLOCK, &clock_ghz);
        }
        self.change(History::Replace, |address| address.settings.clock_ghz = clock_ghz);
    }

    /// The address of the open run against another, or against none. The screen stays where it exists in both forms.
    pub fn compared_with(self, baseline: Option<String>) -> Address {
        let now = self.address.get_untracked();
        let find = |id: &Option<String>| super::find_run(&self.runs.read_untracked(), id.as_ref()?);
        let run = find(&now.run).map(|run| tracedrop::run::Run { baseline: find(&baseline).map(Box::new), ..run });
        let table = now.place.table.filter(|&table| run.is_some_and(|run| has_screen(&run, table)));
        let filter = if table.is_some() && now.place.row.is_none() { now.filter.clone() } else { String::new() };
        // The same times of another run hold other work, and it may have no steps.
        let mut settings = Settings { per_step: false, ..now.settings.clone() };
        settings.filter.range = None;
        Address { baseline, settings, filter, ..now.to(Route { table, row: None }) }
    }
}

/// A compared table has other columns, so it is remembered apart.
fn tab_name(address: &Address, table: Option<TableId>) -> String {
    format!("tab {table:?} {}", address.baseline.is_some())
}
