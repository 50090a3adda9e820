//! A heat map as a worker lays it out.

use crate::run::Condition;
use crate::table::Unit;
use serde::{Deserialize, Serialize};

/// The values of a table that has two keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heat {
    pub down: HeatAxis,
    pub across: HeatAxis,
    pub measures: Vec<Measure>,
    /// What is left out.
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatAxis {
    pub label: String,
    /// The filter that takes one of its names.
    pub filter: Condition,
    pub names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measure {
    pub label: String,
    pub unit: Unit,
    /// Row by row.
    pub values: Vec<Option<f64>>,
}
