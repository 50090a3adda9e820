//! Which rows and columns of a table a reader asks for, and those rows as they are shown.

use super::{Column, Unit};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sort {
    pub column: String,
    pub descending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Columns, and the exact value that each must have.
    pub matching: Vec<(String, String)>,
    /// Words that a row's texts must all contain, in any case, and comparisons that its values must pass.
    pub filter: String,
    pub sort: Option<Sort>,
    /// Keys of the tree rows that the reader opened or closed.
    pub toggled: Vec<String>,
    /// Every level of a tree is open.
    pub unfolded: bool,
    /// Numbers are written in their base unit, with all digits.
    pub unscaled: bool,
    /// Columns meant for details and charts come too.
    pub all_columns: bool,
    /// The ids of the columns to show in place of the usual ones.
    pub columns: Vec<String>,
    /// The column by which the rows that pass the filter are added up.
    pub group: Option<String>,
}

impl Selection {
    /// In words, what leaves rows out or adds them up. Empty if nothing does.
    pub fn describe(&self) -> String {
        let filter =
            Some(self.filter.trim()).filter(|filter| !filter.is_empty()).map(|filter| format!("rows with {filter}"));
        let group = self.group.as_ref().map(|column| format!("grouped by {column}"));
        filter.into_iter().chain(group).collect::<Vec<_>>().join(", ")
    }

    pub fn toggle(&mut self, key: String) {
        match self.toggled.iter().position(|toggled| *toggled == key) {
            Some(at) => _ = self.toggled.remove(at),
            None => self.toggled.push(key),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// What to show.
    pub text: String,
    /// The whole name or the exact number; empty when unknown.
    pub exact: String,
    /// The size against the column's largest, from 0 to 1.
    pub bar: Option<f32>,
}

impl Cell {
    pub fn number(&self) -> Option<f64> {
        self.exact.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowRow {
    /// Names the row in an address. Empty for a cut table's remainder.
    pub key: String,
    pub cells: Vec<Cell>,
    pub depth: usize,
    /// Whether a tree row that has children is open.
    pub open: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub columns: Vec<Column>,
    /// The sort in force, which may be the table's own.
    pub sort: Option<Sort>,
    pub selected_rows: usize,
    pub offset: usize,
    pub rows: Vec<WindowRow>,
    pub offered: Vec<OfferedColumn>,
    /// Why the filter cannot be read. No row passes such a filter.
    pub problem: Option<String>,
}

/// A column that the reader can show, or group by, or both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfferedColumn {
    pub id: String,
    pub label: String,
    pub can_show: bool,
    pub can_group: bool,
}

impl Window {
    /// The column that gets the bars: the quantity that the rows are sorted by, else the one that says most.
    pub fn bar_column(&self) -> Option<usize> {
        let quantity = |id: &str| self.columns.iter().position(|column| column.id == id && column.unit.is_quantity());
        let sorted = self.sort.as_ref().and_then(|sort| quantity(&sort.column));
        sorted
            .or_else(|| ["change", "time_ns", "total_ns"].into_iter().find_map(quantity))
            .or_else(|| self.columns.iter().position(|column| matches!(column.unit, Unit::Nanos | Unit::Cycles)))
            .or_else(|| self.columns.iter().position(|column| column.unit.is_quantity()))
    }

    pub fn cell<'a>(&self, row: &'a WindowRow, id: &str) -> Option<&'a Cell> {
        row.cells.get(self.columns.iter().position(|column| column.id == id)?)
    }

    pub fn number(&self, row: &WindowRow, id: &str) -> Option<f64> {
        self.cell(row, id)?.number()
    }
}
