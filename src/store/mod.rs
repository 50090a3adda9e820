//! Holds the parts that a worker has read, and caches what was built from them.

mod cache;
mod feed;
mod file_arguments;
mod parts;
mod request;
mod running_totals;

pub use cache::{AnswerError, TableCache};
pub use feed::Feed;
pub use parts::Store;
pub use request::{Batch, BatchResults, PartRequest, Product};
