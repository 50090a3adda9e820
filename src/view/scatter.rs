//! A scatter chart as a worker lays it out. Positions run from 0 to 1, rightwards and upwards.

use crate::table::TableId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    pub title: String,
    /// What is left out, or drawn as one.
    pub note: String,
    /// The table whose rows the points open.
    pub table: TableId,
    pub x: Axis,
    pub y: Axis,
    /// The names that have a colour of their own.
    pub series: Vec<String>,
    pub points: Vec<Point>,
    pub roofs: Vec<Roof>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    pub ticks: Vec<(f32, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub at: [f32; 2],
    /// The row's key.
    pub key: String,
    pub label: String,
    pub series: Option<usize>,
}

/// A limit that rises from `start` to `ridge`, and is level from there on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roof {
    pub label: String,
    pub start: [f32; 2],
    pub ridge: [f32; 2],
}
