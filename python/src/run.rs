//! One run of a session, under a filter.

use crate::failure;
use crate::table::Table;
use crate::waiting::wait_for;
use pyo3::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tracedrop::base::Interrupt;
use tracedrop::run::{self, Filter, Settings};
use tracedrop::view::{Request, sql_tables};
use tracedrop::{Grouping, Session};

/// How files are read.
#[pyclass(frozen, module = "tracedrop._native")]
pub struct Options {
    pub grouping: Grouping,
    pub settings: Settings,
}

#[pymethods]
impl Options {
    #[new]
    fn new(grouping: &str, clock_ghz: Option<f64>, classes: Vec<String>, peaks: Vec<String>) -> PyResult<Self> {
        let grouping = match grouping {
            "together" => Grouping::Together,
            "merge" => Grouping::Merge,
            "separate" => Grouping::Separate,
            _ => return Err(failure(format!("The grouping is together, merge or separate, not {grouping:?}."))),
        };
        let settings = Settings {
            clock_ghz: clock_ghz.map(|ghz| run::parse_clock_ghz(&ghz.to_string())).transpose().map_err(failure)?,
            classes: classes
                .iter()
                .map(|rule| run::ClassRule::parse(rule))
                .collect::<Result<_, _>>()
                .map_err(failure)?,
            peaks: peaks.iter().map(|peak| run::Peak::parse(peak)).collect::<Result<_, _>>().map_err(failure)?,
            ..Settings::default()
        };
        Ok(Self { grouping, settings })
    }
}

pub struct Movable(pub Session);

// SAFETY: a session is not `Send` because its cache shares tables through `Rc`. Every clone of those is inside the
// session, or is dropped before its lock is released, so they all change threads together.
unsafe impl Send for Movable {}

/// The runs that were opened together share one.
type SharedSession = Arc<Mutex<Movable>>;

fn lock(session: &SharedSession) -> MutexGuard<'_, Movable> {
    session.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, module = "tracedrop._native")]
pub struct Run {
    session: SharedSession,
    run: run::Run,
}

/// `progress` is called with the bytes read so far, and their total.
#[pyfunction]
pub fn open(py: Python<'_>, paths: Vec<PathBuf>, options: &Options, progress: Py<PyAny>) -> PyResult<Vec<Run>> {
    let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let interrupt = Interrupt::default();
    let (read_bytes, total_bytes) = (AtomicU64::new(0), AtomicU64::new(0));
    let note_progress = |read: u64, total: u64| {
        read_bytes.store(read, Ordering::Relaxed);
        total_bytes.store(total, Ordering::Relaxed);
    };
    let show_progress = |py: Python<'_>| match total_bytes.load(Ordering::Relaxed) {
        0 => Ok(()),
        total => progress.call1(py, (read_bytes.load(Ordering::Relaxed), total)).map(drop),
    };
    let read = || {
        Session::open_until(&paths, options.grouping, Session::BUDGET_BYTES, &note_progress, &interrupt).map(Movable)
    };
    let session = wait_for(py, &interrupt, show_progress, read)?.map_err(failure)?;
    Ok(Run::all_of(session, &options.settings))
}

impl Run {
    pub fn all_of(mut session: Movable, settings: &Settings) -> Vec<Self> {
        let runs = session.0.runs().clone();
        let session = Arc::new(Mutex::new(session));
        let with_settings = |run| run::Run { settings: settings.clone(), ..run };
        runs.into_iter().map(|run| Self { session: session.clone(), run: with_settings(run) }).collect()
    }

    fn ask<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&mut Session) -> PyResult<T> + Send) -> PyResult<T> {
        let interrupt = Interrupt::default();
        let locked_work = || {
            let session = &mut lock(&self.session).0;
            session.set_interrupt(&interrupt);
            work(session)
        };
        wait_for(py, &interrupt, |_| Ok(()), locked_work)?
    }

    fn query_with_other_session(&self, py: Python<'_>, query: &str, baseline: &Self) -> PyResult<Table> {
        let interrupt = Interrupt::default();
        let work = || {
            // Two threads that take two locks in the same order cannot block each other.
            let is_first = Arc::as_ptr(&self.session) < Arc::as_ptr(&baseline.session);
            let (mut ours, mut theirs);
            if is_first {
                ours = lock(&self.session);
                theirs = lock(&baseline.session);
            } else {
                theirs = lock(&baseline.session);
                ours = lock(&self.session);
            }
            ours.0.set_interrupt(&interrupt);
            theirs.0.set_interrupt(&interrupt);
            ours.0.query(&self.run, query, Some((&theirs.0, &baseline.run)))
        };
        wait_for(py, &interrupt, |_| Ok(()), work)?.map(Table).map_err(failure)
    }
}

#[pymethods]
impl Run {
    /// What the run says of itself, as JSON.
    fn about(&self) -> PyResult<String> {
        serde_json::to_string(&self.run.about_under_filter()).map_err(failure)
    }

    fn tables(&self) -> Vec<&'static str> {
        sql_tables(&self.run).into_iter().map(|table| table.as_str()).collect()
    }

    /// Adds conditions to the filter.
    fn filtered(
        &self,
        py: Python<'_>,
        step: Option<String>,
        rank: Option<i64>,
        device: Option<i64>,
        range: Option<(i64, i64)>,
        steady: bool,
    ) -> PyResult<Self> {
        if range.is_some_and(|(from, to)| from >= to) {
            return Err(failure("Give a start and a later end in nanoseconds, such as (2_000_000, 8_000_000)."));
        }
        let mut run = self.run.clone();
        let earlier = self.run.filter();
        run.settings.filter = Filter {
            step: step.or(earlier.step.clone()),
            rank: rank.or(earlier.rank),
            device: device.or(earlier.device),
            range: range.or(earlier.range),
            steady: steady || earlier.steady,
        };
        self.ask(py, |session| session.check_filter(&run).map_err(failure))?;
        Ok(Self { session: self.session.clone(), run })
    }

    fn table(&self, py: Python<'_>, name: &str, metrics: Vec<String>) -> PyResult<Table> {
        let mut run = self.run.clone();
        let id = Session::table_named(&run, name).map_err(failure)?;
        run.settings.set_metrics(metrics.iter().map(String::as_str));
        self.ask(py, |session| Ok(Table(session.listing(&run, id).map_err(failure)?.table.clone())))
    }

    fn sql(&self, py: Python<'_>, query: &str, baseline: Option<&Self>) -> PyResult<Table> {
        match baseline {
            Some(baseline) if !Arc::ptr_eq(&self.session, &baseline.session) => {
                self.query_with_other_session(py, query, baseline)
            }
            _ => self.ask(py, |session| {
                let baseline = baseline.map(|baseline| (&*session, &baseline.run));
                session.query(&self.run, query, baseline).map(Table).map_err(failure)
            }),
        }
    }

    /// The summary document.
    pub fn summary(&self, py: Python<'_>, top: Option<usize>) -> PyResult<String> {
        let request = Request::Summary { runs: vec![self.run.clone()], top, also: None };
        self.ask(py, |session| session.text(&request).map_err(failure))
    }

    /// What `tracedrop summary` prints.
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.ask(py, |session| {
            *session.runs() = vec![self.run.clone()];
            tracedrop::cli::text::summary(session, None).map_err(failure)
        })
    }
}
