//! The core on threads, over files on disk: the Rust API, and what the command line runs on.

use super::disk::Disk;
use super::threads::{Threads, on_each};
use crate::base::Notice;
use crate::catalog::{table_info, tables};
use crate::engine::{answer_now, group_into_runs};
use crate::import::{Job, Plan};
use crate::input::Input;
use crate::run::{Grouping, Run};
use crate::store::{Store, TableCache};
use crate::table::{Export, TableId};
use crate::view::{Reply, Request, Rows};
use std::cell::RefCell;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Says what went wrong, with which file, and what to do.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The runs in some files. A run is named by its position, from 0.
pub struct Session {
    runs: Vec<Run>,
    threads: Threads,
    cache: RefCell<TableCache>,
}

impl Session {
    /// For the columns of all threads together. Past it, parts are summed and dropped.
    #[doc(hidden)]
    pub const BUDGET_BYTES: usize = 2 << 30;

    /// Reads files, folders and archives. Fails only if none holds a run; other faults become notices.
    pub fn open(paths: &[impl AsRef<Path>], grouping: Grouping) -> Result<Self, Error> {
        Self::open_with(&paths.iter().map(AsRef::as_ref).collect::<Vec<_>>(), grouping, Self::BUDGET_BYTES, &|_, _| {})
    }

    /// `progress` is told the bytes read so far, and their total.
    #[doc(hidden)]
    pub fn open_with(
        paths: &[&Path],
        grouping: Grouping,
        budget_bytes: usize,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Self, Error> {
        if let Some(missing) = paths.iter().find(|path| !path.exists()) {
            let name = crate::base::printable(&missing.to_string_lossy());
            return Err(Error(format!("{name}: There is no such file or folder. Check the path.")));
        }
        let disk = Arc::new(Disk::default());
        let (files, unlisted) = disk.list(paths);
        let mut planned = Plan::make(&Input::new(disk.clone()), files);
        planned.refusals.extend(unlisted);

        let size = |job: &Job| job.sources.iter().map(|source| source.size).sum::<u64>();
        let (total, sniffed) = (planned.jobs.iter().map(size).sum::<u64>(), disk.bytes_read());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(planned.jobs.len());
        let mut stores: Vec<Store> =
            (0..threads).map(|_| Store::new(Input::new(disk.clone()), budget_bytes / threads)).collect();
        let mut queue: Vec<(u32, Job)> = (0..).zip(std::mem::take(&mut planned.jobs)).collect();
        queue.sort_by_key(|(_, job)| size(job));
        let queue = Mutex::new(queue);
        let read_largest_first = |store: &mut Store| {
            std::iter::from_fn(|| queue.lock().ok()?.pop()).map(|(id, job)| store.read(id, job)).collect::<Vec<_>>()
        };
        let tick = || progress((disk.bytes_read() - sniffed).min(total), total);
        let results = on_each(&mut stores, read_largest_first, tick).into_iter().flatten().collect();
        let runs = group_into_runs(planned, results, grouping).map_err(Error)?.runs;
        Ok(Self { runs, threads: Threads(stores), cache: RefCell::default() })
    }

    pub fn run_names(&self) -> Vec<&str> {
        self.runs.iter().map(|run| run.about.name.as_str()).collect()
    }

    /// What was skipped, repaired or guessed in a run; nothing for a run that does not exist.
    pub fn notices(&self, run: usize) -> Vec<Notice> {
        self.runs.get(run).into_iter().flat_map(|run| run.about.notices.iter().cloned()).collect()
    }

    /// A table by its name, such as `kernels`. One that the run lacks has no rows; an unknown name is an error.
    pub fn table(&mut self, run: usize, name: &str, format: Export) -> Result<String, Error> {
        let run =
            self.runs.get(run).cloned().ok_or_else(|| Error(format!("There are only {} runs.", self.runs.len())))?;
        let table = TableId::named(name);
        if !run.has(table) && table_info(table).is_none() {
            let names: Vec<&str> = tables().filter(|info| info.has_tab()).map(|info| info.id.as_str()).collect();
            return Err(Error(format!("There is no table `{name}`. The tables are: {}.", names.join(", "))));
        }
        self.text(&Request::Export { run, rows: Rows::of(table), format })
    }

    /// The summary document of all runs. `top` cuts each table to so many rows, and one for the rest.
    pub fn summary_json(&mut self, top: Option<usize>) -> Result<String, Error> {
        self.text(&Request::Summary { runs: self.runs.clone(), top, also: None })
    }

    #[doc(hidden)]
    pub fn runs(&mut self) -> &mut Vec<Run> {
        &mut self.runs
    }

    #[doc(hidden)]
    pub fn text(&mut self, request: &Request) -> Result<String, Error> {
        match self.ask(request)? {
            Reply::Text(text) => Ok(text),
            _ => Err(Error("This request is not answered by text.".into())),
        }
    }

    #[doc(hidden)]
    pub fn ask(&mut self, request: &Request) -> Result<Reply, Error> {
        answer_now(&self.cache, &mut self.threads, request).map_err(Error)
    }
}
