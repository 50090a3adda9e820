//! A flame graph as a worker lays it out.

use crate::run::Route;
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
    /// The row of that name, in a table that has one.
    pub place: Option<Route>,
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
    /// A colour with a meaning, such as a kernel's class.
    pub tone: Option<u8>,
}

/// What a search of a flame graph finds under the box that is zoomed to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FlameMatches {
    /// Among the boxes that are drawn, those that match, and those with a match somewhere under them.
    pub matching: Vec<i64>,
    pub leading_there: Vec<i64>,
    /// Of all matches, drawn or not. One inside another counts once in the time.
    pub count: usize,
    pub total_ns: f64,
    pub widest: Option<i64>,
}

/// A box that changed by less than the first stays grey, and each of the others deepens its colour.
const CHANGE_STEPS: [f64; 3] = [0.03, 0.15, 0.4];

impl FlameBox {
    /// A class of the style sheet: by tone or by name, or against a baseline by change.
    pub fn colour_class(&self) -> String {
        let Some(before) = self.before_ns else {
            return match self.tone {
                Some(tone) => format!("tone-{tone}"),
                None => format!("colour-{}", self.label.bytes().map(usize::from).sum::<usize>() % 8),
            };
        };
        let change = (self.total_ns - before) / self.total_ns.max(before);
        match CHANGE_STEPS.iter().filter(|&&step| change.abs() >= step).count() {
            0 => "same".into(),
            depth => format!("{}-{depth}", if change > 0.0 { "rose" } else { "fell" }),
        }
    }
}
