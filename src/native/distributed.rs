//! Reading a job's files on many machines. These are the steps, and whoever calls them decides where each one runs.
//!
//! One [`plan`] gives a task for each file. Each [`Task::read`] gives a part's facts and its summary tables. The facts
//! are small, and [`group`] forms runs from them just as if one process had read everything. A run's tables then
//! [`merge`] in any tree that keeps their order, and [`session`] answers from the result.

use super::{Error, Files, Session};
use crate::analysis::add_waits;
use crate::base::{ImportError, Interrupt};
use crate::engine::group_into_runs;
use crate::import::{Job, Planned};
use crate::model::Part;
use crate::run::{Grouping, PartId, PartInfo, Run, Settings};
use crate::store::Store;
use crate::table::{Merger, Table, TableId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// One job, with the path of each file that it reads.
#[derive(Serialize, Deserialize)]
pub struct Task {
    id: u32,
    job: Job,
    paths: Vec<String>,
    settings: Settings,
}

/// The summary tables of one part, or of several.
pub type Tables = Vec<Table>;

/// A job's parts, or why it has none.
pub type Outcome = Result<Vec<PartInfo>, ImportError>;

/// What reading a job gave.
pub struct Summarised {
    pub outcome: Outcome,
    pub tables: Vec<(PartId, Tables)>,
}

pub struct Work {
    /// Without its jobs.
    pub planned: Planned,
    pub tasks: Vec<Task>,
    /// The jobs in compressed archives. Planning has unpacked those on its own machine, so it reads them too.
    pub done: Vec<Summarised>,
}

pub fn plan(paths: &[&Path], settings: &Settings) -> Result<Work, Error> {
    let mut files = Files::plan(paths, &Interrupt::default())?;
    let jobs = std::mem::take(&mut files.planned.jobs);
    let on_disk = files.listed.iter().filter(|file| Path::new(&file.path).is_file());
    let path_by_root: BTreeMap<u32, &String> = on_disk.map(|file| (file.root, &file.path)).collect();

    let (mut tasks, mut done) = (Vec::new(), Vec::new());
    for (id, mut job) in (0..).zip(jobs) {
        let paths =
            job.all_sources_mut().into_iter().map(|source| path_by_root.get(&source.root).map(|path| path.to_string()));
        match paths.collect() {
            Some(paths) => tasks.push(Task { id, job, paths, settings: settings.clone() }),
            None => done.push(summarise(&files, id, job, settings)),
        }
    }
    Ok(Work { planned: files.planned, tasks, done })
}

impl Task {
    /// The file that names it in messages.
    pub fn path(&self) -> &str {
        self.job.path()
    }

    pub fn read(mut self) -> Summarised {
        let paths: Vec<&Path> = self.paths.iter().map(Path::new).collect();
        let mut files = Files::list(&paths, &Interrupt::default());
        for (source, path) in self.job.all_sources_mut().into_iter().zip(&self.paths) {
            let Some(file) = files.listed.iter().find(|file| file.path == *path) else {
                let changed = || ImportError::unreadable("It has changed since it was listed. Open it again.").of(path);
                return Summarised::failed(files.unlisted.pop().unwrap_or_else(changed));
            };
            source.root = file.root;
        }
        summarise(&files, self.id, self.job, &self.settings)
    }
}

impl Summarised {
    pub fn failed(error: ImportError) -> Self {
        Self { outcome: Err(error), tables: Vec::new() }
    }
}

fn summarise(files: &Files, id: u32, job: Job, settings: &Settings) -> Summarised {
    let mut store = Store::new(files.input(), usize::MAX);
    let summarised = store.read(id, job).and_then(|mut parts| {
        let mut tables = Vec::new();
        for part in &mut parts {
            let mut summary = store.summary_tables(part, settings)?;
            for table in &mut summary {
                table.sketch_samples();
            }
            part.tables = summary.iter().map(|table| table.id).collect();
            part.timelines.clear();
            tables.push((part.id, summary));
        }
        Ok(Summarised { outcome: Ok(parts), tables })
    });
    summarised.unwrap_or_else(Summarised::failed)
}

/// Each run names the parts whose tables must be merged, in order.
pub fn group(planned: Planned, outcomes: Vec<Outcome>, grouping: Grouping) -> Result<Vec<Run>, Error> {
    Ok(group_into_runs(planned, outcomes, grouping).map_err(Error)?.runs)
}

pub fn merge(pieces: impl IntoIterator<Item = Tables>) -> Tables {
    let mut sums: BTreeMap<TableId, Merger> = BTreeMap::new();
    for table in pieces.into_iter().flatten() {
        sums.entry(table.id).or_default().add(table);
    }
    sums.into_values().filter_map(Merger::into_table).collect()
}

/// A session of runs that are each one merged part, as a saved summary's are. The settings are in their sums already.
pub fn session(merged: Vec<(Run, Tables)>) -> Session {
    let no_files = Files::list(&[], &Interrupt::default());
    let mut store = Store::new(no_files.input(), usize::MAX);
    let mut runs = Vec::new();
    for (id, (mut run, mut tables)) in (0..).zip(merged) {
        if run.parts.len() > 1 {
            add_waits_of_ranks(&mut tables);
        }
        // A part with findings is a summary, to which no analysis adds columns.
        let findings = Some(run.findings.clone().unwrap_or_default());
        let info = PartInfo { id: PartId(id, 0), about: run.about.clone(), findings, ..PartInfo::default() };
        run.parts = vec![info.id];
        store.keep(Part { info, tables, ..Part::default() });
        runs.push(run);
    }
    Session::of(runs, vec![store])
}

/// The waiting in collectives shows only once the calls of all ranks are merged.
fn add_waits_of_ranks(tables: &mut Tables) {
    let Some(calls) = tables.iter().find(|table| table.id == TableId::COLLECTIVE_CALLS) else { return };
    let calls = calls.clone().finished();
    for table in tables.iter_mut().filter(|table| table.id == TableId::COLLECTIVES) {
        if let Some(with_waits) = add_waits(&table.clone().finished(), &calls) {
            *table = with_waits;
        }
    }
}
