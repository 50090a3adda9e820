//! The native module of the Python package. The package's own modules in `../tracedrop` are its only callers.
//!
//! Small values cross as JSON text, and tables as Arrow arrays.

mod comparison;
mod distributed;
mod run;
mod table;
mod waiting;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use tracedrop::cli::{self, Site};

pyo3::create_exception!(tracedrop, Error, PyException, "Says what went wrong, with which file, and what to do.");

fn failure(message: impl ToString) -> PyErr {
    Error::new_err(message.to_string())
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>, site: PathBuf) -> u8 {
    py.detach(|| cli::main(arguments, Some(Site::Folder(site))))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::comparison::Comparison;
    #[pymodule_export]
    use super::distributed::{Job, merge, plan, read};
    #[pymodule_export]
    use super::run::{Options, Run, open};
    #[pymodule_export]
    use super::table::Table;
    #[pymodule_export]
    use super::{Error, main};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
