//! Rules that turn a run's tables into a few sentences.

mod build;
mod gpu;
mod headers;
mod left_out;
mod model;
mod ranks;
mod rules;
mod throughput;
mod timers;
mod waves;

pub use rules::{Evidence, Rule, find, tables_needed};

use crate::run::Finding;
