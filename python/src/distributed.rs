//! The steps of reading files through an executor. What travels between processes is postcard bytes.

use crate::failure;
use crate::run::{Movable, Options, Run};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use tracedrop::base::ImportError;
use tracedrop::import::Planned;
use tracedrop::native::distributed::{self, Outcome, Summarised, Tables, Task};
use tracedrop::run;

type Bytes = Vec<u8>;

/// A job's outcome, and the number and tables of each of its parts.
type Read = (Bytes, Vec<(i64, Bytes)>);

/// The plan, the path and bytes of each task, and the jobs that are read already.
type Work = (Bytes, Vec<(String, Bytes)>, Vec<Read>);

fn encode(value: &impl Serialize) -> Bytes {
    postcard::to_allocvec(value).expect("messages are plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> PyResult<T> {
    postcard::from_bytes(bytes)
        .map_err(|_| failure("A worker has another build of tracedrop. Install the same everywhere."))
}

fn encode_read(read: Summarised) -> Read {
    let tables = read.tables.iter().map(|(part, tables)| (part.number(), encode(tables)));
    (encode(&read.outcome), tables.collect())
}

#[pyfunction]
pub fn plan(py: Python<'_>, paths: Vec<PathBuf>, options: &Options) -> PyResult<Work> {
    py.detach(|| {
        let paths: Vec<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let work = distributed::plan(&paths, &options.settings).map_err(failure)?;
        let tasks = work.tasks.iter().map(|task| (task.path().to_owned(), encode(task)));
        Ok((encode(&work.planned), tasks.collect(), work.done.into_iter().map(encode_read).collect()))
    })
}

#[pyfunction]
pub fn read(py: Python<'_>, task: &[u8]) -> PyResult<Read> {
    py.detach(|| Ok(encode_read(decode::<Task>(task)?.read())))
}

#[pyfunction]
pub fn merge(py: Python<'_>, pieces: Vec<Bytes>) -> PyResult<Bytes> {
    py.detach(|| {
        let pieces = pieces.iter().map(|piece| decode(piece)).collect::<PyResult<Vec<Tables>>>()?;
        Ok(encode(&distributed::merge(pieces)))
    })
}

/// What the caller's process knows of the files while they are read elsewhere.
#[pyclass(module = "tracedrop._native")]
pub struct Job {
    planned: Planned,
    outcomes: Vec<Outcome>,
    runs: Vec<run::Run>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(planned: &[u8]) -> PyResult<Self> {
        Ok(Self { planned: decode(planned)?, outcomes: Vec::new(), runs: Vec::new() })
    }

    fn add(&mut self, outcome: &[u8]) -> PyResult<()> {
        self.outcomes.push(decode(outcome)?);
        Ok(())
    }

    fn add_failure(&mut self, path: &str, message: &str) {
        self.outcomes.push(Err(ImportError::unreadable(message).of(path)));
    }

    /// For each run, the numbers of its parts in the order in which they must be merged.
    fn group(&mut self, options: &Options) -> PyResult<Vec<Vec<i64>>> {
        let (planned, outcomes) = (std::mem::take(&mut self.planned), std::mem::take(&mut self.outcomes));
        self.runs = distributed::group(planned, outcomes, options.grouping).map_err(failure)?;
        Ok(self.runs.iter().map(|run| run.parts.iter().map(|part| part.number()).collect()).collect())
    }

    /// Takes the merged tables of each run.
    fn finish(&mut self, merged: Vec<Bytes>) -> PyResult<Vec<Run>> {
        let tables = merged.iter().map(|tables| decode(tables)).collect::<PyResult<Vec<Tables>>>()?;
        let session = distributed::session(self.runs.drain(..).zip(tables).collect());
        Ok(Run::all_of(Movable(session), &run::Settings::default()))
    }
}
