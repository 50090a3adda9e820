//! Names a screen of a run, and the row that is open on it.

use crate::table::TableId;
use serde::{Deserialize, Serialize};

/// A screen: the overview, a table's tab, or the details of one of its rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub table: Option<TableId>,
    /// The row's key.
    pub row: Option<String>,
}

impl Route {
    pub fn to_table(table: TableId) -> Self {
        Self { table: Some(table), row: None }
    }

    pub fn to_row(table: TableId, key: String) -> Self {
        Self { table: Some(table), row: Some(key) }
    }
}

/// The row whose details a table is built for, as exact values by column id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SelectedRow {
    pub table: TableId,
    pub values: Vec<(String, String)>,
}

impl SelectedRow {
    /// The value in a column, unless it is unknown.
    pub fn get(&self, column: &str) -> Option<&str> {
        self.values.iter().find(|(id, _)| id == column).map(|(_, value)| value.as_str())
    }
}
