//! A listing of instructions with their costs.

use super::Menu;
use serde::{Deserialize, Serialize};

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
