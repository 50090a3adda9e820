//! Opening, closing, renaming and regrouping runs.

use super::host::{self, ask, host, wanted};
use super::kept::{self, KeptRun};
use super::runs::{OpenPart, OpenRun, distinct_names, run_id};
use super::{Address, History, State, mark_document};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use tracedrop::Grouping;
use tracedrop::run::{PartId, Run};
use tracedrop::view::{PartialTotals, Reply, Request};
use wasm_bindgen::JsValue;

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub stage: String,
    pub read: f64,
    /// Zero where it is unknown.
    pub total: f64,
    /// The path of a large file, and the sums of what has been read of it.
    pub so_far: Option<(String, PartialTotals)>,
}

/// What files are opened as.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Runs,
    /// The baseline of the run that is open.
    Baseline,
    /// Files that the open run lacks, such as a code object.
    Addition,
}

impl State {
    /// The page is `loading` until this is done. Then whatever no run needs is let go.
    pub(super) fn while_loading(self, work: impl Future<Output = ()> + 'static) {
        *self.openings.write() += 1;
        spawn_local(async move {
            work.await;
            self.progress.set(None);
            *self.openings.write() -= 1;
            self.note_runs(&[]);
        });
    }

    /// Reads files, and takes their parts. The runs are the caller's to add. A failure is shown, and gives none.
    fn read(self, wanted: &JsValue) -> impl Future<Output = Vec<Run>> + use<> {
        mark_document("loading");
        let opening = host::open(wanted, move |progress| self.progress.set(Some(progress)));
        async move {
            match opening.await {
                Ok(Some((opened, set))) => {
                    self.parts.write_value().extend(OpenPart::all_of(opened.parts, &set));
                    let mut runs = opened.runs;
                    if set.are_linked {
                        runs.sort_by_cached_key(|run| self.parts_of(run).iter().map(|part| part.position).min());
                    }
                    runs
                }
                Ok(None) => Vec::new(),
                Err(message) => {
                    self.error.set(Some(message));
                    Vec::new()
                }
            }
        }
    }

    /// Opens what the address links to, and after a reload what was open before it.
    pub(super) fn start(self) {
        let earlier: Vec<String> = if host().was_reloaded() { kept::OPEN_IN_TAB.get() } else { Vec::new() };
        self.while_loading(async move {
            let [runs, baseline] = host::linked().await;
            let mut linked = Vec::new();
            if let Some(runs) = runs {
                linked = self.add(self.read(&runs).await);
            }
            if let Some(baseline) = baseline.filter(|_| !linked.is_empty()) {
                let added = self.add(self.read(&baseline).await);
                if let Some(id) = added.first().filter(|_| {
                    self.address.read_untracked().run.as_ref().is_none_or(|run| run.parse::<usize>().is_ok())
                }) {
                    self.address.write().baseline = Some(id.clone());
                }
                linked.extend(added);
            }
            self.linked.set_value(linked);
            let Address { run, baseline, .. } = self.address.get_untracked();
            self.restore(earlier.into_iter().chain(run).chain(baseline).collect()).await;
            if !self.runs.read_untracked().is_empty() {
                self.go(self.address.get_untracked(), History::Replace);
            }
        });
    }

    /// Opens what `page.js` calls `Wanted`.
    pub fn open(self, files: &JsValue, purpose: Purpose) {
        self.error.set(None);
        let current = self.address.read_untracked().run.clone().filter(|id| self.position_of(id).is_some());
        if let (Purpose::Addition, Some(id)) = (purpose, &current) {
            return self.add_files(id.clone(), files);
        }
        let reading = self.read(files);
        self.while_loading(async move {
            let ids = self.add(reading.await);
            let Some(first) = ids.first() else { return };
            let now = self.address.get_untracked();
            // A link that waited for these files keeps its view.
            if [&now.run, &now.baseline].into_iter().flatten().any(|id| ids.contains(id)) {
                return;
            }
            match purpose {
                Purpose::Baseline if current.is_some() => {
                    self.go(self.compared_with(Some(first.clone())), History::Push)
                }
                _ if now.run.is_some() => self.go(self.address_of_run(first), History::Push),
                _ => self.go(self.address_of_run(first), History::Replace),
            }
        });
    }

    /// Reads a run's files again together with more. It keeps its id, and so its view.
    fn add_files(self, id: String, files: &JsValue) {
        let Some(old) = super::find_run(&self.runs.read_untracked(), &id) else { return };
        let parts = self.parts_of(&old);
        let mut sets: Vec<&str> = parts.iter().map(|part| part.set.as_str()).collect();
        sets.dedup();
        let sets: js_sys::Array = sets.into_iter().map(JsValue::from).collect();
        let reading =
            self.read(&wanted(&[("more", files), ("sets", &sets), ("beside", &(&parts[0].info.path).into())]));
        self.while_loading(async move {
            let runs = reading.await;
            let shared = |run: &&Run| {
                self.parts_of(run).iter().filter(|new| parts.iter().any(|old| old.info.path == new.info.path)).count()
            };
            let (Some(new), Some(position)) = (runs.iter().rev().max_by_key(shared), self.position_of(&id)) else {
                return;
            };
            let is_unchanged = new.about.notices == old.about.notices
                && new.tables == old.tables
                && new.parts.len() == old.parts.len();
            if is_unchanged && runs.len() > 1 && self.is_alone_in_its_set(&old) {
                let message = "These files are a run of their own, so nothing was added. Give them to Open files.";
                return self.error.set(Some(message.into()));
            }
            let mut new = new.clone();
            new.about.name = old.about.name;
            self.runs.write()[position].run = Arc::new(new);
            self.leave_link_of(&id);
        });
    }

    fn is_alone_in_its_set(self, run: &Run) -> bool {
        let set = self.parts_of(run).remove(0).set;
        self.parts.read_value().iter().filter(|part| part.set == set).count() == run.parts.len()
    }

    fn position_of(self, id: &str) -> Option<usize> {
        self.runs.read_untracked().iter().position(|open| open.id == id)
    }

    pub(super) fn is_open_or_lost(self, id: &str) -> bool {
        self.position_of(id).is_some() || self.lost.read_untracked().iter().any(|(lost, _)| lost == id)
    }

    /// Gives runs their ids and lists them last.
    fn add(self, runs: Vec<Run>) -> Vec<String> {
        if runs.is_empty() {
            return Vec::new();
        }
        let (earlier, kept) = (self.runs.read_untracked().len(), kept::kept_runs());
        let mut ids = Vec::new();
        for mut run in runs {
            let id = run_id(&run, &self.parts_of(&run), |id| self.position_of(id).is_some());
            let mut own_name = Some(run.about.name.clone());
            if let Some(renamed) = kept.iter().find(|kept| kept.id == id && kept.own_name.is_none()) {
                (run.about.name, own_name) = (renamed.name.clone(), None);
            }
            self.lost.write().retain(|(lost, _)| *lost != id);
            self.runs.write().push(OpenRun { id: id.clone(), run: Arc::new(run), own_name });
            ids.push(id);
        }
        self.tell_apart(earlier);
        ids
    }

    /// Renames the runs that share a name with one of the first `earlier`.
    fn tell_apart(self, earlier: usize) {
        let mut runs = self.runs.get_untracked();
        let names: BTreeSet<String> = runs[earlier..].iter().filter_map(|open| open.own_name.clone()).collect();
        for name in names {
            let namesakes: Vec<usize> =
                (0..runs.len()).filter(|&at| runs[at].own_name.as_ref() == Some(&name)).collect();
            if namesakes[0] >= earlier {
                continue;
            }
            let paths: Vec<String> =
                namesakes.iter().map(|&at| self.parts_of(&runs[at].run).remove(0).info.path).collect();
            let described: Vec<_> =
                namesakes.iter().zip(&paths).map(|(&at, path)| (&*runs[at].run, path.as_str())).collect();
            for (&at, name) in namesakes.iter().zip(distinct_names(&name, &described)) {
                Arc::make_mut(&mut runs[at].run).about.name = name;
            }
        }
        self.runs.set(runs);
    }

    /// Opens runs again from the files that the browser has kept.
    pub(super) async fn restore(self, ids: Vec<String>) {
        let mut runs_of_sets: BTreeMap<String, Vec<Run>> = BTreeMap::new();
        for id in ids {
            let Some(kept) = kept::kept_run(&id).filter(|_| !self.is_open_or_lost(&id)) else { continue };
            let mut parts = Vec::new();
            for (set, keys) in &kept.parts {
                let keys: BTreeSet<&u64> = keys.iter().collect();
                let found = || -> Vec<OpenPart> {
                    self.parts
                        .read_value()
                        .iter()
                        .filter(|part| part.set == *set && keys.contains(&part.key()))
                        .cloned()
                        .collect()
                };
                if found().is_empty() && !runs_of_sets.contains_key(set) {
                    runs_of_sets.insert(set.clone(), self.read(&wanted(&[("kept", &set.into())])).await);
                }
                parts.extend(found());
            }
            let part_ids: Vec<PartId> = parts.iter().map(|part| part.info.id).collect();
            let run = match runs_of_sets.values().flatten().find(|run| run.parts == part_ids) {
                _ if parts.len() != kept.parts.iter().map(|(_, keys)| keys.len()).sum::<usize>() => None,
                Some(run) => Some(run.clone()),
                None => self.group(parts, Grouping::Merge).await.pop(),
            };
            let KeptRun { name, own_name, .. } = kept;
            match run {
                Some(mut run) => {
                    run.about.name = name;
                    self.runs.write().push(OpenRun { id, run: Arc::new(run), own_name });
                }
                None => self.lost.write().push((id, name)),
            }
        }
    }

    async fn group(self, parts: Vec<OpenPart>, grouping: Grouping) -> Vec<Run> {
        let Some(lead) = parts.first().map(|part| part.info.id) else { return Vec::new() };
        let parts = parts.into_iter().map(|part| part.info).collect();
        match ask(lead, &Request::Group { parts, grouping }).await {
            Ok(Reply::Runs(runs)) => runs,
            other => {
                self.error.set(other.err());
                Vec::new()
            }
        }
    }

    /// Splits or merges runs.
    pub fn regroup(self, ids: Vec<String>, grouping: Grouping) {
        let runs = ids.iter().filter_map(|id| super::find_run(&self.runs.read_untracked(), id));
        let mut parts: Vec<OpenPart> = runs.flat_map(|run| self.parts_of(&run)).collect();
        parts.sort_by_key(|part| part.info.id);
        self.while_loading(async move {
            let runs = self.group(parts, grouping).await;
            if runs.is_empty() || ids.iter().any(|id| self.position_of(id).is_none()) {
                return;
            }
            for id in &ids {
                self.leave_link_of(id);
            }
            self.runs.write().retain(|open| !ids.contains(&open.id));
            let added = self.add(runs);
            self.go(Address::of_run(&added[0]), History::Replace);
            self.note_runs(&ids);
        });
    }

    /// An empty name changes nothing.
    pub fn rename(self, id: &str, name: &str) {
        let Some(position) = self.position_of(id).filter(|_| !name.trim().is_empty()) else { return };
        self.runs.update(|runs| {
            Arc::make_mut(&mut runs[position].run).about.name = name.trim().into();
            runs[position].own_name = None;
        });
        self.note_runs(&[]);
    }

    /// Closes a run, and has the browser forget its files.
    pub fn close(self, id: &str) {
        self.lost.write().retain(|(lost, _)| lost != id);
        let position = self.position_of(id);
        if let Some(position) = position {
            let closed = self.runs.write().remove(position);
            self.forget_files(&closed.run);
        }
        self.leave_link_of(id);
        self.memory.forget(id);
        let now = self.address.get_untracked();
        if now.run.as_deref() == Some(id) {
            let runs = self.runs.get_untracked();
            let next = runs.get(position.unwrap_or(0)).or(runs.last());
            self.go(next.map(|open| self.address_of_run(&open.id)).unwrap_or_default(), History::Replace);
        } else if now.baseline.as_deref() == Some(id) {
            self.go(self.compared_with(None), History::Replace);
        }
        self.note_runs(&[id.into()]);
    }

    /// A set that other runs still need loses the files that were this run's alone.
    fn forget_files(self, run: &Run) {
        let mut paths_by_set: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for part in self.parts_of(run) {
            paths_by_set.entry(part.set).or_default().insert(part.info.path);
        }
        for part in self.runs.read_untracked().iter().flat_map(|open| self.parts_of(&open.run)) {
            if let Some(paths) = paths_by_set.get_mut(&part.set) {
                paths.remove(&part.info.path);
            }
        }
        for (set, paths) in paths_by_set {
            host().forget_files(&set, paths.into_iter().collect());
        }
    }

    /// Once a run of `?url=` is changed or closed, that query no longer gives what is open.
    fn leave_link_of(self, id: &str) {
        if self.linked.read_value().iter().any(|linked| linked == id) {
            host().navigate(&self.address.read_untracked().fragment(), "without-query");
        }
    }

    /// Records the open runs for a reload, and frees the workers that hold no part of them.
    fn note_runs(self, forgotten: &[String]) {
        let runs = self.runs.get_untracked();
        let record = |open: &OpenRun| {
            let mut parts: BTreeMap<String, Vec<u64>> = BTreeMap::new();
            for part in self.parts_of(&open.run) {
                parts.entry(part.set.clone()).or_default().push(part.key());
            }
            let (id, name, own_name) = (open.id.clone(), open.run.about.name.clone(), open.own_name.clone());
            KeptRun { id, name, own_name, parts: parts.into_iter().collect(), used_at_ms: js_sys::Date::now() }
        };
        kept::update(runs.iter().map(record).collect(), forgotten);
        if self.openings.get_untracked() > 0 {
            return;
        }
        let lost = self.lost.get_untracked().into_iter().map(|(id, _)| id);
        kept::OPEN_IN_TAB.set(&runs.iter().map(|open| open.id.clone()).chain(lost).collect::<Vec<_>>());
        let used: BTreeSet<PartId> = runs.iter().flat_map(|open| open.run.parts.iter().copied()).collect();
        self.parts.write_value().retain(|part| used.contains(&part.info.id));
        host().keep_only(&used.iter().map(|part| part.0).collect::<Vec<_>>());
    }
}
