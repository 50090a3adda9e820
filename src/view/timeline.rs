//! What the page needs to draw a timeline.

use super::Lead;
use crate::run::{CLASS_NAMES, OWN_CLASS_COLOURS, PartId, Route, SelectedRow, TimelineId, class_colour};
use crate::table::Unit;
use serde::{Deserialize, Serialize};

/// A lane's id is its part's number times this, plus its place in the part.
pub const LANES_PER_PART: i64 = 1 << 20;
/// Added to the id of a host's lane, so that the streams of all ranks lie side by side above those.
pub const LOWER_LANES: i64 = 1 << 61;

fn part_of(lane: i64) -> i64 {
    lane % LOWER_LANES / LANES_PER_PART
}

/// Which timeline of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimelineSource {
    pub id: TimelineId,
    /// The open row, where only its part or dispatch is drawn.
    pub selected: Option<SelectedRow>,
    /// Slices that it does not find are faded.
    pub search: String,
    /// Where tracks are folded or reordered, the lanes of a viewport that are really in view. Empty means all.
    pub lanes: Vec<i64>,
}

impl TimelineSource {
    pub fn new(id: TimelineId, selected: Option<SelectedRow>) -> Self {
        Self { id, selected, search: String::new(), lanes: Vec::new() }
    }

    pub fn shows(&self, part: PartId) -> bool {
        self.lanes.is_empty() || self.lanes.iter().any(|&lane| part_of(lane) == part.number())
    }
}

/// One event of a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventId {
    pub part: PartId,
    pub kind: EventKind,
    /// Among its part's events of that kind.
    pub row: u32,
}

/// Each has a letter in an address.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(u8)]
pub enum EventKind {
    Activity = b'g',
    Span = b'h',
    Instant = b'i',
    BuildStep = b's',
}

impl EventId {
    /// Such as `0g125`. The part goes by its position in the run, which is the same wherever the run is opened.
    pub fn spell(self, parts: &[PartId]) -> Option<String> {
        let position = parts.iter().position(|&part| part == self.part)?;
        Some(format!("{position}{}{}", char::from(self.kind as u8), self.row))
    }

    pub fn parse(text: &str, parts: &[PartId]) -> Option<Self> {
        [EventKind::Activity, EventKind::Span, EventKind::Instant, EventKind::BuildStep].into_iter().find_map(|kind| {
            let (position, row) = text.split_once(char::from(kind as u8))?;
            Some(Self { part: *parts.get(position.parse::<usize>().ok()?)?, kind, row: row.parse().ok()? })
        })
    }
}

/// A timeline without its slices, which the page asks for as they come into view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub source: TimelineSource,
    pub unit: Unit,
    pub from: f64,
    pub to: f64,
    /// By id.
    pub lanes: Vec<Lane>,
    pub legend: Vec<(Hue, String)>,
    /// What the overview strip shows, and its even bins in percent. A timeline that has one can be searched.
    pub load: Option<(String, Vec<u8>)>,
    /// The time of the step that the filter names.
    pub marked: Option<(i64, i64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub id: i64,
    /// Ids follow the files' names, by which rank 10 comes before rank 2.
    pub rank: Option<i64>,
    /// Neighbours in one group share a heading.
    pub group: String,
    /// Empty where it continues the lane above.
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
        let (is_late, is_early) = (part.number() >= part_of(self.first_lane), part.number() <= part_of(self.last_lane));
        if self.first_lane < LOWER_LANES && self.last_lane >= LOWER_LANES {
            is_late || is_early
        } else {
            is_late && is_early
        }
    }
}

/// Later slices are drawn over earlier ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slices {
    pub slices: Vec<Slice>,
    /// What slices stand for, each once, with the place that a click leads to.
    pub subjects: Vec<(String, Option<Route>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub lane: i64,
    pub start: i64,
    pub end: i64,
    /// Of the thing itself, which the slice may be wider or narrower than. Of several, their sum if it is known.
    pub duration: Option<i64>,
    pub value: Option<f64>,
    /// How many things it stands for, where they are too small to tell apart.
    pub count: u32,
    pub hue: Hue,
    /// The search did not find it.
    pub is_faded: bool,
    pub subject: u32,
}

impl Slice {
    pub fn part(&self) -> i64 {
        part_of(self.lane)
    }
}

/// Asks for a slice by its start and lane, or for the next that the search finds in that order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub start: i64,
    pub lane: i64,
    pub direction: Direction,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    Here,
    Forwards,
    Backwards,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picked {
    pub slice: Slice,
    pub label: String,
    /// Whole.
    pub name: String,
    /// Such as a kernel's operator.
    pub note: String,
    pub event: EventId,
    /// Each label and value.
    pub arguments: Vec<(String, String)>,
    pub leads: Vec<Lead>,
    /// Its place from 1 among those that the search finds, and how many they are.
    pub position: Option<(usize, usize)>,
    /// The call that launched it, and what it launched.
    pub causes: Vec<Slice>,
    pub effects: Vec<Slice>,
}

/// A colour of the page's theme.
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
    /// A class of kernels, by [`crate::run::class_colour`].
    Class(u8),
}

impl Hue {
    const FIRST_CLASS: usize = 10;
    pub const COUNT: usize = Self::FIRST_CLASS + CLASS_NAMES.len() + OWN_CLASS_COLOURS;

    pub fn of_class(name: &str) -> Self {
        Self::Class(class_colour(name) as u8)
    }

    /// The style sheet has a class `hue-N` for each.
    pub fn number(self) -> usize {
        match self {
            Self::Faint => 0,
            Self::Grey => 1,
            Self::Blue => 2,
            Self::Indigo => 3,
            Self::Teal => 4,
            Self::Green => 5,
            Self::Purple => 6,
            Self::Yellow => 7,
            Self::Orange => 8,
            Self::Red => 9,
            Self::Class(colour) => Self::FIRST_CLASS + usize::from(colour),
        }
    }
}
