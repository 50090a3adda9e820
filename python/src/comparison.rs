//! Two runs, compared as the command line compares them.

use crate::failure;
use crate::run::Run;
use crate::table::Table;
use pyo3::prelude::*;
use serde_json::json;
use std::rc::Rc;
use tracedrop::compare::{self, Change, Side};
use tracedrop::run::{SavedRun, Settings, Summary};
use tracedrop::table::{Listing, TableId};

#[pyclass(frozen, module = "tracedrop._native")]
pub struct Comparison {
    /// As a summary holds them, so that a trace and its summary compare alike.
    sides: [SavedRun; 2],
    settings: Settings,
}

impl Comparison {
    fn compared(&self) -> PyResult<compare::Comparison> {
        let [before, after] = self.sides.each_ref().map(|run| {
            let tables = run.tables.values().map(|saved| Rc::new(Listing::new(saved.0.clone())));
            Side::new(run.about.clone(), tables.collect())
        });
        compare::Comparison::new(before, after, &self.settings).map_err(failure)
    }
}

fn change_as_json(change: &Change) -> serde_json::Value {
    json!({"before": change.before, "after": change.after, "change_pct": change.percent()})
}

fn table_id(name: &str) -> TableId {
    TableId::named(&name.replace('_', "-"))
}

#[pymethods]
impl Comparison {
    #[new]
    fn new(py: Python<'_>, before: &Run, after: &Run, per_step: bool, match_similar: bool) -> PyResult<Self> {
        let saved = |run: &Run| -> PyResult<SavedRun> {
            Ok(Summary::parse(run.summary(py, None)?.as_bytes()).map_err(failure)?.runs.remove(0))
        };
        let settings = Settings { per_step, match_similar, ..Settings::default() };
        Ok(Self { sides: [saved(before)?, saved(after)?], settings })
    }

    /// The headline's id, the totals and the findings, as JSON.
    fn overview(&self) -> PyResult<String> {
        let comparison = self.compared()?;
        let headline = comparison.headline();
        let changes = comparison.totals().into_iter().chain(headline.clone());
        let totals: serde_json::Map<_, _> =
            changes.map(|change| (change.id.clone(), change_as_json(&change))).collect();
        let headline = headline.map(|change| change.id);
        Ok(json!({"headline": headline, "totals": totals, "findings": comparison.sentences()}).to_string())
    }

    fn table(&self, name: &str) -> PyResult<Table> {
        let table = self.compared()?.table(table_id(name));
        table.map(Table).ok_or_else(|| failure(format!("The runs share no table `{name}` that can be compared.")))
    }

    /// The growth in percent of what a gate judges. Nothing if it grew from zero.
    fn judged_pct(&self, table: Option<&str>) -> PyResult<Option<f64>> {
        let judged = self.compared()?.judged(table.map(table_id));
        let change = judged.map_err(|reason| failure(format!("The gate cannot judge these runs fairly. {reason}")))?;
        Ok(change.percent())
    }
}
