//! What a worker or a native thread does, with no knowledge of either.
//!
//! A [`Store`] reads jobs and holds their parts. A [`Desk`] answers requests from merged tables; where it lacks one it
//! says what it needs, and its caller fetches that from the stores that hold the parts.

mod code;
mod compared;
mod desk;
mod feed;
mod flame;
mod grouping;
mod gunzip;
mod heat;
mod histogram;
mod kokkos_json;
mod scatter;
mod screens;
mod sections;
mod store;
mod timeline;
mod views;

pub use desk::{Batch, Desk, Halt, Share};
pub use feed::Feed;
pub use grouping::conclude;
pub use gunzip::Gunzip;
pub use store::Store;
