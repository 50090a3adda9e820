//! Turns merged tables into the replies that a surface draws or prints.

mod code;
mod compared;
mod flame;
mod heat;
mod histogram;
mod kokkos_json;
mod layout;
mod listing;
mod related;
mod scatter;
mod sections;
mod summary;
mod timeline;
mod views;

pub use kokkos_json::kokkos_json;
pub use layout::screen;
pub use listing::listing;
pub use related::related;
pub use summary::summary;
pub use timeline::{pick, slices};
