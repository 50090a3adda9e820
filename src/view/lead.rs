//! Where the reader can go on to from a row or a slice.

use super::EventId;
use crate::run::Route;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    pub label: String,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Screen(Route),
    /// The details of a launch.
    Launch(EventId),
    /// An event on the timeline.
    Slice(EventId),
    /// All that the timeline has of this name.
    Search(String),
    /// From a comparison, a screen of the baseline alone.
    Before(Route),
    /// From a comparison, a screen of the run alone.
    After(Route),
}

impl Lead {
    pub fn new(label: &str, target: Target) -> Self {
        Self { label: label.into(), target }
    }
}
