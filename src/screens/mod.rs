//! Turns merged tables into the replies that a surface draws or prints.

mod brief;
mod code;
mod compared;
mod flame;
mod heat;
mod histogram;
mod kokkos_json;
mod layout;
mod leads;
mod listing;
mod query;
mod related;
mod report;
mod scatter;
mod sections;
mod summary;
mod timeline;
mod views;

pub use brief::brief;
pub use kokkos_json::kokkos_json;
pub use layout::{charts, screen};
pub use listing::listing;
pub use query::as_sql;
pub use related::related;
pub use report::report;
pub use summary::summary;
pub use timeline::{event, file_arguments, pick, slices};
pub use views::search_flame;
