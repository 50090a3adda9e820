//! The core on threads, over files on disk: the Rust API, and what the command line runs on.

use super::Files;
use super::threads::{Threads, on_each};
use crate::base::{Interrupt, Notice, printable};
use crate::catalog::{table_info, tables};
use crate::engine::{answer_now, group_into_runs, listing_now};
use crate::import::Job;
use crate::run::{Grouping, Run};
use crate::sql::{Query, Schema};
use crate::store::{AnswerError, Store, TableCache};
use crate::table::{Export, Listing, Selection, Table, TableId};
use crate::view::{Reply, Request, Rows};
use std::cell::RefCell;
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::sync::Mutex;

/// Says what went wrong, with which file, and what to do.
#[derive(Debug)]
pub struct Error(pub(super) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The runs in some files. A run is named by its position, from 0.
pub struct Session {
    runs: Vec<Run>,
    threads: RefCell<Threads>,
    cache: RefCell<TableCache>,
    interrupt: Interrupt,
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
        Self::open_until(paths, grouping, budget_bytes, progress, &Interrupt::default())
    }

    /// Like [`Self::open_with`], but fails soon after an interrupt.
    #[doc(hidden)]
    pub fn open_until(
        paths: &[&Path],
        grouping: Grouping,
        budget_bytes: usize,
        progress: &dyn Fn(u64, u64),
        interrupt: &Interrupt,
    ) -> Result<Self, Error> {
        Self::read(paths, grouping, budget_bytes, progress, interrupt, 0)
    }

    /// Adds the runs of other files, which can then be baselines of the first ones. Gives their positions.
    #[doc(hidden)]
    pub fn open_more(&mut self, paths: &[&Path], grouping: Grouping) -> Result<std::ops::Range<usize>, Error> {
        let next_job = self.runs.iter().flat_map(|run| &run.parts).map(|part| part.0 + 1).max().unwrap_or(0);
        let more = Self::read(paths, grouping, Self::BUDGET_BYTES, &|_, _| {}, &self.interrupt, next_job)?;
        let first = self.runs.len();
        self.runs.extend(more.runs);
        self.threads.get_mut().0.extend(more.threads.into_inner().0);
        Ok(first..self.runs.len())
    }

    fn read(
        paths: &[&Path],
        grouping: Grouping,
        budget_bytes: usize,
        progress: &dyn Fn(u64, u64),
        interrupt: &Interrupt,
        first_job: u32,
    ) -> Result<Self, Error> {
        let mut files = Files::plan(paths, interrupt)?;
        let mut queue: Vec<(u32, Job)> = (first_job..).zip(std::mem::take(&mut files.planned.jobs)).collect();
        let size = |job: &Job| job.sources.iter().map(|source| source.size).sum::<u64>();
        queue.sort_by_key(|(_, job)| size(job));
        let total_bytes: u64 = queue.iter().map(|(_, job)| size(job)).sum();
        let sniffed_bytes = files.bytes_read();

        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(queue.len());
        let mut stores: Vec<Store> = (0..threads).map(|_| Store::new(files.input(), budget_bytes / threads)).collect();
        let queue = Mutex::new(queue);
        let take_largest = || queue.lock().ok()?.pop();
        let read_all = |store: &mut Store| {
            let mut results = Vec::new();
            while let Some((id, job)) = take_largest() {
                results.push(store.read(id, job));
            }
            results
        };
        let tick = || progress((files.bytes_read() - sniffed_bytes).min(total_bytes), total_bytes);
        let results = on_each(&mut stores, read_all, tick).into_iter().flatten().collect();
        if interrupt.is_requested() {
            return Err(Error(Interrupt::MESSAGE.into()));
        }
        let runs = group_into_runs(files.planned, results, grouping).map_err(Error)?.runs;
        Ok(Self::of(runs, stores))
    }

    pub(super) fn of(runs: Vec<Run>, stores: Vec<Store>) -> Self {
        let threads = RefCell::new(Threads(stores));
        Self { runs, threads, cache: RefCell::default(), interrupt: Interrupt::default() }
    }

    /// With this, another thread can stop a query or the building of a table. The session stays whole.
    #[doc(hidden)]
    pub fn set_interrupt(&mut self, interrupt: &Interrupt) {
        self.interrupt = interrupt.clone();
        for store in &mut self.threads.get_mut().0 {
            store.interrupt = interrupt.clone();
        }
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
        let run = self.run(run)?.clone();
        let table = Self::table_named(&run, name)?;
        self.text(&Request::Export { run, rows: Rows::of(table), format })
    }

    /// The result of a query in SQLite's dialect. It names the run's tables with `_` in place of `-`.
    pub fn sql(&mut self, run: usize, query: &str, format: Export) -> Result<String, Error> {
        let result = self.query(self.run(run)?, query, None)?;
        Ok(Listing::new(result).export(&Selection::default(), format))
    }

    fn run(&self, position: usize) -> Result<&Run, Error> {
        self.runs.get(position).ok_or_else(|| Error(format!("There are only {} runs.", self.runs.len())))
    }

    #[doc(hidden)]
    pub fn table_named(run: &Run, name: &str) -> Result<TableId, Error> {
        // SQL's spelling is taken too.
        let mut spellings = [name, &name.replace('_', "-")].map(TableId::named).into_iter();
        spellings.find(|&table| run.has(table) || table_info(table).is_some()).ok_or_else(|| {
            let names: Vec<&str> = tables().filter(|info| info.has_tab()).map(|info| info.id.as_str()).collect();
            Error(format!("There is no table `{}`. The tables are: {}.", printable(name), names.join(", ")))
        })
    }

    #[doc(hidden)]
    pub fn listing(&self, run: &Run, table: TableId) -> Result<Rc<Listing>, Error> {
        listing_now(&self.cache, &mut *self.threads.borrow_mut(), run, &Rows::of(table)).map_err(Error)
    }

    /// `baseline` is a run with the session that holds it, which may be this one.
    #[doc(hidden)]
    pub fn query(&self, run: &Run, text: &str, baseline: Option<(&Session, &Run)>) -> Result<Table, Error> {
        let query = Query { text, run, baseline: baseline.map(|(_, run)| run), interrupt: self.interrupt.clone() };
        let result = query.run(|schema, table| {
            let (session, owner) = baseline.filter(|_| schema == Schema::Baseline).unwrap_or((self, run));
            session.listing(owner, table).map_err(|error| AnswerError::Failed(error.0))
        });
        result.map_err(|error| match error {
            AnswerError::Failed(message) => Error(message),
            _ => unreachable!("every table was built before the query saw it"),
        })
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
        answer_now(&self.cache, self.threads.get_mut(), request).map_err(Error)
    }
}
