//! The summary document: the one format that users store.

use crate::run::{Finding, Metadata};
use crate::table::{SavedTable, Table, TableId, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Raise this only with a migration in [`Summary::parse`], and a stored file of the old version as a test.
const VERSION: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    tracedrop: u64,
    pub runs: Vec<SavedRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedRun {
    #[serde(flatten)]
    pub about: Metadata,
    /// The table `totals` again, in the form that scripts want.
    #[serde(skip_deserializing)]
    totals: BTreeMap<String, Option<serde_json::Number>>,
    pub findings: Vec<Finding>,
    pub tables: BTreeMap<TableId, SavedTable>,
}

impl SavedRun {
    pub fn new(about: Metadata, findings: Vec<Finding>, tables: Vec<Table>) -> Self {
        let number = |value: Value| match value {
            Value::Int(whole) => Some(whole.into()),
            _ => value.number().and_then(serde_json::Number::from_f64),
        };
        let totals = tables.iter().filter(|table| table.id == TableId::TOTALS && !table.is_empty()).flat_map(|table| {
            table.columns().iter().enumerate().map(move |(at, column)| (column.id.clone(), number(table.cell(0, at))))
        });
        let totals = totals.collect();
        let tables = tables.into_iter().map(|table| (table.id, SavedTable(table))).collect();
        Self { about, totals, findings, tables }
    }
}

impl Summary {
    pub fn new(runs: Vec<SavedRun>) -> Self {
        Self { tracedrop: VERSION, runs }
    }

    /// The error is the cause and what to do, as sentences.
    pub fn parse(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            tracedrop: u64,
        }
        let damaged = |error| format!("This tracedrop summary is damaged: {error}. Save it again from its trace.");
        let version = serde_json::from_slice::<Versioned>(json).map_err(damaged)?.tracedrop;
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "This summary has format version {version}, and this release of tracedrop reads versions up to \
                 {VERSION}. Open it with a newer release."
            ));
        }
        let mut summary = serde_json::from_slice::<Self>(json).map_err(damaged)?;
        if summary.runs.is_empty() {
            return Err("This summary holds no runs. Save it again.".into());
        }
        // Version 1 has the same layout. Its numbers stay as they were saved, marked with their definitions.
        if version < VERSION {
            for run in &mut summary.runs {
                run.about.definitions = Some(version);
            }
        }
        Ok(Self::new(summary.runs))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a summary is plain data") + "\n"
    }
}
