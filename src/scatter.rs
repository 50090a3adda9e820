//! A scatter chart: what the catalog asks for, and how a worker lays it out. Places run from 0 to 1, rightwards and upwards.

use serde::{Deserialize, Serialize};

/// Which columns of a table are drawn. Points take their colour from the column `name`.
#[derive(Debug, PartialEq)]
pub struct Plot {
    pub title: &'static str,
    pub x: &'static str,
    pub y: &'static str,
    /// The names with the most of this get colours.
    pub weight: &'static str,
    /// Makes it a roofline, on logarithmic axes: the columns of each row's roof's name, height, and bytes a second.
    pub roof: Option<[&'static str; 3]>,
    /// Why a row has no point.
    pub absent: &'static str,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    pub title: String,
    /// What is left out, or drawn as one.
    pub note: String,
    /// The table whose rows the points open.
    pub table: String,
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
