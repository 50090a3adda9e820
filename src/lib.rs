//! Reads profiler output, and tells which kernels, phases, templates or instructions take the time.
//!
//! ```no_run
//! use tracedrop::{Export, Grouping, Session};
//!
//! let mut session = Session::open(&["trace.json.gz"], Grouping::Together)?;
//! println!("{}", session.table(0, "kernels", Export::Csv)?);
//! std::fs::write("summary.json", session.summary_json(Some(50))?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The layers, from the lowest. Each imports only from those before it, and `tests/integration/layers.rs` holds that.
// They are public for the crates under `www/`, and no part of the API.

#[doc(hidden)]
pub mod base;

#[doc(hidden)]
pub mod table;

#[doc(hidden)]
pub mod run;

#[doc(hidden)]
pub mod catalog;

#[doc(hidden)]
pub mod compare;

#[doc(hidden)]
pub mod view;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod input;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod model;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod findings;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod analysis;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod import;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod store;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod screens;
#[cfg(feature = "all-formats")]
#[doc(hidden)]
pub mod sql;

#[cfg(feature = "readers")]
#[doc(hidden)]
pub mod engine;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod native;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

/// The browser's first engine reads only the commonest input, plain PyTorch traces and summaries, to be a small
/// download. Where this is false, the linker drops everything else.
#[cfg(feature = "readers")]
const IS_FULL: bool = cfg!(feature = "all-formats");

pub use base::Notice;
#[cfg(feature = "cli")]
pub use native::{Error, Session};
pub use run::Grouping;
pub use table::Export;
