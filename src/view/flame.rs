//! A flame graph as a worker lays it out.

use crate::table::TableId;
use serde::{Deserialize, Serialize};

/// The boxes of a flame graph that are wide enough to see. A parent comes before its children.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flame {
    pub table: TableId,
    pub boxes: Vec<FlameBox>,
    /// The position of the box that is zoomed to. Those before it are its ancestors.
    pub zoomed: usize,
    /// That box's whole name.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlameBox {
    pub id: i64,
    pub label: String,
    pub depth: usize,
    /// As fractions of the width.
    pub left: f64,
    pub width: f64,
    pub total_ns: f64,
    pub self_ns: f64,
    pub calls: Option<f64>,
    /// The same path's total in the baseline.
    pub before_ns: Option<f64>,
}
