//! A run's findings, and the summary document.

use crate::catalog::table_info;
use crate::findings::{self, Evidence};
use crate::run::{Finding, Run, SavedRun, Summary};
use crate::store::{AnswerError, TableCache};
use crate::table::TableId;

pub fn findings(cache: &mut TableCache, run: &Run) -> Result<Vec<Finding>, AnswerError> {
    // A saved summary's own findings were drawn from whole tables, and its tables may be cut.
    if let Some(saved) = run.findings.as_ref().filter(|_| !run.filter().is_active()) {
        return Ok(saved.clone());
    }
    let needed = findings::tables_needed(|id| run.has(id));
    Ok(findings::find(&Evidence(cache.tables_that_filter(run, &needed)?)))
}

/// `top` cuts each table. `also` names a table to include though summaries leave it out.
pub fn summary(
    cache: &mut TableCache,
    runs: &[Run],
    top: Option<usize>,
    also: Option<TableId>,
) -> Result<Summary, AnswerError> {
    // A table that this release does not know came from a summary, and goes back into one.
    let is_saved = |&id: &TableId| Some(id) == also || table_info(id).is_none_or(|info| info.is_saved());
    let mut gathered = Vec::new();
    for run in runs.iter().map(|run| Run { baseline: None, ..run.clone() }) {
        let ids: Vec<TableId> = run.tables.iter().copied().filter(is_saved).collect();
        let listings = cache.tables_that_filter(&run, &ids)?;
        gathered.push((run.about_under_filter(), listings, findings(cache, &run)?));
    }
    let saved = gathered.into_iter().map(|(about, listings, findings)| {
        let tables = listings.iter().map(|listing| listing.table.cut(top.unwrap_or(usize::MAX)));
        SavedRun::new(about, findings, tables.collect())
    });
    Ok(Summary::new(saved.collect()))
}
