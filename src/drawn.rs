//! What the page needs to draw a timeline or a listing of code.

use crate::protocol::{Place, Rows};
use crate::run::PartId;
use crate::table::Unit;
use serde::{Deserialize, Serialize};

/// A lane's id is its part's number times this, plus its place in the part.
pub const LANES_PER_PART: i64 = 1 << 14;

/// A timeline without its slices, which the page asks for as they come into view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub rows: Rows,
    pub unit: Unit,
    pub from: f64,
    pub to: f64,
    /// By id.
    pub lanes: Vec<Lane>,
    pub legend: Vec<(Hue, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub id: i64,
    /// Neighbours in one group share a heading.
    pub group: String,
    pub title: String,
    /// In a lane that plots a quantity, the value that fills its height.
    pub peak: Option<f64>,
}

/// The part of a timeline that is on screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    pub from: f64,
    pub to: f64,
    /// How many slices fit side by side.
    pub columns: u32,
    pub first_lane: i64,
    pub last_lane: i64,
}

impl Viewport {
    pub fn shows(&self, part: PartId) -> bool {
        (self.first_lane / LANES_PER_PART..=self.last_lane / LANES_PER_PART).contains(&part.number())
    }
}

/// Later slices are drawn over earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slices {
    pub slices: Vec<Slice>,
    /// What slices stand for, each once, with the place that a click leads to.
    pub subjects: Vec<(String, Option<Place>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub lane: i64,
    pub start: f64,
    pub end: f64,
    /// Of the thing itself: a slice too small to see is widened, and stands for those that it covers.
    pub duration: Option<f64>,
    pub value: Option<f64>,
    pub hue: Hue,
    pub subject: u32,
}

/// A colour of the page's theme. Tables hold it as its position in [`Hue::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hue {
    Faint,
    Grey,
    Blue,
    Indigo,
    Teal,
    Green,
    Purple,
    Yellow,
    Orange,
    Red,
}

impl Hue {
    pub const ALL: [Self; 10] = {
        use Hue::*;
        [Faint, Grey, Blue, Indigo, Teal, Green, Purple, Yellow, Orange, Red]
    };
}

/// The instructions of one dispatch in the order of their addresses, with their costs in all waves or in one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub lines: Vec<CodeLine>,
    /// Paths, and the text of those that were dropped.
    pub files: Vec<(String, Option<String>)>,
    /// The line to open at.
    pub current: usize,
    /// The other dispatches and waves.
    pub menus: Vec<Menu>,
    /// How complete the costs are.
    pub coverage: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CodeLine {
    /// Of its row in the table `isa`.
    pub key: String,
    /// The function that starts here.
    pub function: Option<String>,
    /// Counts from 1 in each function.
    pub number: u32,
    pub address: u64,
    pub text: String,
    /// Hits, latency, stall and idle.
    pub costs: [i64; 4],
    pub loop_depth: u8,
    /// The line that a branch goes to.
    pub target: Option<usize>,
    /// A position in [`Code::files`], and a line of that file.
    pub source: Option<(usize, u32)>,
    /// The lines that a wait waits for, each with the cycles put down to it, most first.
    pub waits_for: Vec<(usize, i64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Menu {
    pub label: String,
    pub entries: Vec<(String, Place)>,
    pub chosen: usize,
}
