//! What the other open runs know of the screen that is shown.

use crate::run::{PartId, Route};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Related {
    pub title: String,
    pub about: String,
    pub headings: Vec<String>,
    pub rows: Vec<RelatedRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelatedRow {
    /// The first is the link's text.
    pub cells: Vec<String>,
    /// A run by its first part, and a screen of it.
    pub link: Option<(PartId, Route)>,
}
