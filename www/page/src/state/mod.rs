//! What the page knows, and everything that changes it.

pub mod host;

use host::{ask, host, open};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::catalog::{Role, table_info};
use tracedrop::run::{Filter, PartId, PartInfo, Route, Run};
use tracedrop::table::TableId;
use tracedrop::view::{Reply, Request, Screen};
use tracedrop_ui::Address;
use wasm_bindgen::JsValue;

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub stage: String,
    pub read: f64,
    /// Zero where it is unknown.
    pub total: f64,
}

/// A screen, with what it was asked for.
#[derive(Clone, PartialEq)]
pub struct Shown {
    pub run: Arc<Run>,
    /// The same without its filter.
    pub whole: Arc<Run>,
    pub place: Route,
    pub screen: Result<Screen, String>,
}

/// What files are opened as.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Runs, keeping the view that the address names.
    Linked,
    Runs,
    /// The baseline of the run that is open.
    Baseline,
}

#[derive(Clone, Copy)]
pub struct State {
    pub runs: RwSignal<Vec<Arc<Run>>>,
    parts: StoredValue<Vec<PartInfo>>,
    pub address: RwSignal<Address>,
    /// The run that the address names, with the address's settings.
    pub run: Memo<Option<Arc<Run>>>,
    pub shown: RwSignal<Option<Shown>>,
    /// How many drops are being read.
    openings: RwSignal<usize>,
    pub progress: RwSignal<Option<Progress>>,
    pub error: RwSignal<Option<String>>,
    /// When the event began that the timeline should go to, with the next search.
    pub sought_time: StoredValue<Option<i64>>,
    /// The first parts of the runs that `?url=` opened.
    from_address: StoredValue<Vec<PartId>>,
}

pub fn state() -> State {
    expect_context()
}

fn mark_document(state: &str) {
    _ = document().document_element().map(|html| html.set_attribute("data-state", state));
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

impl State {
    pub fn new() -> Self {
        let (runs, address) = (RwSignal::new(Vec::<Arc<Run>>::new()), RwSignal::new(Address::parse(&fragment())));
        let chosen =
            Memo::new(move |_| address.with(|address| (address.run, address.baseline, address.settings.clone())));
        let run = Memo::new(move |_| {
            let (index, baseline, settings) = chosen.get();
            let run = runs.with(|runs| runs.get(index).or(runs.first()).cloned())?;
            let baseline = baseline.and_then(|index| Some(Box::new(Run::clone(runs.read().get(index)?))));
            Some(Arc::new(Run { settings, baseline, ..Run::clone(&run) }))
        });
        let (parts, shown, openings, progress, error, sought_time, from_address) = Default::default();
        let state = Self { runs, parts, address, run, shown, openings, progress, error, sought_time, from_address };
        _ = window_event_listener(leptos::ev::hashchange, move |_| address.set(Address::parse(&fragment())));
        state.follow_address();
        state.report_to_document();
        state
    }

    /// A rank's filter leaves the other ranks' parts out, so that none of them is read again only to be passed over.
    fn narrowed(self, run: &Run) -> Run {
        let (mut narrowed, parts) = (run.clone(), self.parts.read_value());
        // Launch IDs count the launches of all ranks.
        let place = self.address.read_untracked().place.clone();
        let lists_launches = place.row.is_some() || place.table == Some(TableId::LAUNCHES);
        if let Some(rank) = run.filter().rank.filter(|_| !lists_launches) {
            let ours = parts.iter().filter(|part| part.about.ranks.contains(&rank) && run.parts.contains(&part.id));
            narrowed.parts = ours.map(|part| part.id).collect();
            narrowed.parts.extend(narrowed.parts.is_empty().then(|| run.parts[0]));
        }
        narrowed
    }

    fn follow_address(self) {
        let place = Memo::new(move |_| self.address.with(|address| address.place.clone()));
        Effect::new(move || {
            let Some(asked) = self.run.get() else { return self.shown.set(None) };
            let (run, wanted, mut whole) = (Arc::new(self.narrowed(&asked)), place.get(), Run::clone(&asked));
            whole.settings.filter = Filter::default();
            spawn_local(async move {
                let screen =
                    match ask(run.parts[0], &Request::Screen { run: Run::clone(&run), place: wanted.clone() }).await {
                        Ok(Reply::Screen(screen)) => Ok(screen),
                        other => Err(other.err().unwrap_or_default()),
                    };
                if self.run.get_untracked().as_ref() == Some(&asked) && place.get_untracked() == wanted {
                    self.shown.set(Some(Shown { run, whole: Arc::new(whole), place: wanted, screen }));
                }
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
        let (address, shown) = (self.address.read(), self.shown.read());
        let is_behind = |it: &Shown| it.place != address.place || it.run.settings != address.settings;
        shown.as_ref().is_some_and(is_behind) || self.is_loading()
    }

    fn report_to_document(self) {
        let phase = move || match () {
            _ if self.is_loading() => "loading",
            _ if self.error.read().is_some() => "error",
            _ if self.shown.read().as_ref().is_some_and(|shown| shown.screen.is_err()) => "error",
            _ if self.runs.read().is_empty() => "empty",
            _ => "ready",
        };
        Effect::new(move || {
            let is_busy = phase() == "loading";
            // A task later the screen has been drawn, so `ready` never comes before the numbers.
            set_timeout(move || mark_document(untrack(phase)), Default::default());
            if !is_busy {
                set_timeout(|| host().warm(), std::time::Duration::from_millis(500));
            }
        });
    }

    /// Goes to another view. Typing and sorting replace the history's entry; the rest add one.
    pub fn go(self, address: Address, replace: bool) {
        let (fragment, none) = (address.fragment(), JsValue::NULL);
        _ = window().history().and_then(|history| match replace {
            true => history.replace_state_with_url(&none, "", Some(&fragment)),
            false => history.push_state_with_url(&none, "", Some(&fragment)),
        });
        self.address.set(address);
    }

    /// Changes the filter.
    pub fn filter(self, edit: impl FnOnce(&mut Filter)) {
        let mut address = self.address.get_untracked();
        edit(&mut address.settings.filter);
        // Such a row goes by its position, which under another filter is another row's. A launch goes by its ID.
        let table = address.place.table.filter(|&table| table != TableId::LAUNCHES);
        if table.and_then(table_info).is_some_and(|info| info.role == Role::Events) {
            address.place.row = None;
        }
        if address.settings != self.address.read_untracked().settings {
            self.go(address, false);
        }
    }

    /// Sets the words that the open tab looks for.
    pub fn search(self, filter: String) {
        self.go(Address { filter, ..self.address.get_untracked() }, true);
    }

    /// Compares the open run with another, or with none.
    pub fn compare_with(self, baseline: Option<usize>) {
        let Address { run, mut settings, .. } = self.address.get_untracked();
        // The same times of another run hold other work.
        settings.filter.range = None;
        self.go(Address { run, baseline, settings, ..Address::default() }, false);
    }

    /// Opens what `page.js` calls `Wanted`.
    pub fn open(self, wanted: &JsValue, purpose: Purpose) {
        mark_document("loading");
        self.error.set(None);
        self.progress.set(None);
        *self.openings.write() += 1;
        let opening = open(wanted, move |stage, read, total| self.progress.set(Some(Progress { stage, read, total })));
        spawn_local(async move {
            match opening.await {
                Ok(Some(opened)) => {
                    let first = self.runs.read_untracked().len();
                    match purpose {
                        Purpose::Linked => {
                            self.from_address.set_value(opened.runs.iter().map(|run| run.parts[0]).collect())
                        }
                        Purpose::Baseline if first > 0 => self.compare_with(Some(first)),
                        _ => self.go(Address { run: first, ..Address::default() }, true),
                    }
                    self.parts.write_value().extend(opened.parts);
                    self.runs.write().extend(opened.runs.into_iter().map(Arc::new));
                }
                Ok(None) => {}
                Err(message) => self.error.set(Some(message)),
            }
            self.progress.set(None);
            *self.openings.write() -= 1;
        });
    }

    pub fn close(self, index: usize) {
        let closed = self.runs.write().remove(index);
        self.parts.write_value().retain(|part| !closed.parts.contains(&part.id));
        self.leave_address_of(&closed.parts);
        let address = self.address.get_untracked();
        let last = self.runs.read_untracked().len().saturating_sub(1);
        let moved = |run: usize| run - usize::from(run > index);
        match address.run {
            run if run == index => self.go(Address { run: run.min(last), ..Address::default() }, true),
            run if address.baseline == Some(index) => self.go(Address { run: moved(run), ..Address::default() }, true),
            run => self.go(Address { run: moved(run), baseline: address.baseline.map(moved), ..address }, true),
        }
        if self.openings.get_untracked() == 0 {
            host().keep_only(&self.parts.read_value().iter().map(|part| part.id.0).collect::<Vec<_>>());
        }
    }

    /// Once the runs of `?url=` change, the address no longer reproduces the view.
    fn leave_address_of(self, parts: &[PartId]) {
        if self.from_address.read_value().iter().any(|part| parts.contains(part)) {
            let path = window().location().pathname().ok();
            _ = window()
                .history()
                .and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", path.as_deref()));
        }
    }

    /// Splits or merges the runs in a range.
    pub fn regroup(self, range: std::ops::Range<usize>, grouping: Grouping) {
        let before = self.runs.get_untracked();
        let ids: Vec<PartId> = before[range.clone()].iter().flat_map(|run| run.parts.clone()).collect();
        let parts = self.parts.read_value().iter().filter(|part| ids.contains(&part.id)).cloned().collect();
        spawn_local(async move {
            match ask(ids[0], &Request::Group { parts, grouping }).await {
                Ok(Reply::Runs(runs)) if *self.runs.read_untracked() == before => {
                    self.leave_address_of(&ids);
                    self.go(Address { run: range.start, ..Address::default() }, true);
                    _ = self.runs.write().splice(range, runs.into_iter().map(Arc::new));
                }
                other => self.error.set(other.err()),
            }
        });
    }

    /// Asks for a text, and saves it.
    pub fn save(self, run: &Run, request: Request, suffix: &str) {
        self.save_converted(run, request, suffix, Ok);
    }

    /// Asks for a text, and saves what `convert` makes of it.
    pub fn save_converted(
        self,
        run: &Run,
        request: Request,
        suffix: &str,
        convert: fn(String) -> Result<String, String>,
    ) {
        let stem = run.about.name.trim_end_matches(".gz").trim_end_matches(".json").replace(['/', '\\'], "-");
        let (lead, name) = (run.parts[0], format!("{stem}.{suffix}"));
        spawn_local(async move {
            match ask(lead, &request).await {
                Ok(Reply::Text(text)) => match convert(text) {
                    Ok(converted) => host().save(&name, &converted),
                    Err(message) => self.error.set(Some(message)),
                },
                other => self.error.set(other.err()),
            }
        });
    }
}
