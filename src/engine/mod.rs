//! Opens runs and answers requests, with no knowledge of threads or web workers.

mod answer;
mod grouping;

pub use answer::{Workers, answer, answer_now, listing_now};
pub use grouping::group_into_runs;
