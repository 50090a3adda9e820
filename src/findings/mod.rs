//! Rules that turn a run's tables into a few sentences.

#[cfg(feature = "readers")]
mod build;
#[cfg(feature = "readers")]
mod gpu;
#[cfg(feature = "readers")]
mod rules;
#[cfg(feature = "readers")]
mod throughput;
#[cfg(feature = "readers")]
mod timers;
#[cfg(feature = "readers")]
mod waves;

#[cfg(feature = "readers")]
pub use rules::{Evidence, Rule, find, tables_needed};
#[cfg(feature = "readers")]
pub use throughput::Bound;

use crate::protocol::Place;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The rule's stable id.
    pub rule: String,
    pub sentence: String,
    /// What to try.
    pub advice: String,
    /// The numbers in the sentence, exactly.
    pub numbers: BTreeMap<String, f64>,
    /// The most that acting on it could save.
    pub at_stake_ns: Option<i64>,
    pub evidence: Place,
}
