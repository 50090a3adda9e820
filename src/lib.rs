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

#[cfg(feature = "readers")]
mod analysis;
mod catalog;
mod compare;
#[cfg(feature = "cli")]
mod disk;
mod display;
mod drawn;
#[cfg(feature = "readers")]
mod engine;
mod filter;
mod findings;
#[cfg(feature = "readers")]
mod import;
#[cfg(feature = "readers")]
mod input;
#[cfg(feature = "readers")]
mod model;
mod notice;
mod protocol;
mod readings;
mod recipes;
mod run;
mod scatter;
#[cfg(feature = "cli")]
mod session;
mod sorting;
mod strings;
mod summary;
mod table;

/// The browser's first engine reads only the commonest input, plain PyTorch traces and summaries, to be a small
/// download. Where this is false, the linker drops everything else.
#[cfg(feature = "readers")]
const IS_FULL: bool = cfg!(feature = "all-formats");

pub use notice::Notice;
pub use run::Grouping;
#[cfg(feature = "cli")]
pub use session::{Error, Session};
pub use table::Export;

/// What the command line and the crates under `www/` share. It is no part of the API, and changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::{catalog::*, display::*, drawn::*, findings::Finding, notice::*, protocol::*, recipes::*, run::*};
    pub use crate::{compare::*, filter::*};
    #[cfg(feature = "readers")]
    pub use crate::{engine::*, import::*, input::*, model::*};
    pub use crate::{readings::*, scatter::*, strings::*, summary::*, table::*};
}
