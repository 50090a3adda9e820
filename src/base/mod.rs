//! Strings, names, notices and sorting. It knows nothing of profilers or tables.

#[cfg(feature = "readers")]
mod demangle;
mod interrupt;
mod names;
mod notice;
mod sorting;
mod strings;
mod terminology;
mod text;

#[cfg(feature = "readers")]
pub use demangle::{demangled, demangled_type};
pub use interrupt::Interrupt;
pub use names::{name_stem, short_names};
pub use notice::{ImportError, LIST_OF_FORMATS, Notice, Notices};
pub use sorting::{by_time, distinct, gallop};
pub use strings::{PATH_SEPARATOR, StringId, Strings, child_path, fingerprint};
pub use terminology::Terminology;
pub use text::{counted, grouped, printable, without_extension};
