//! From a query to its result, and from a table on screen to its query.

use super::listing;
use crate::run::Run;
use crate::store::{AnswerError, TableCache};
use crate::table::Table;
use crate::view::Rows;

/// The query that gives these rows, or with a baseline their change.
pub fn as_sql(cache: &mut TableCache, run: &Run, rows: &Rows) -> Result<String, AnswerError> {
    let own = listing(cache, &Run { baseline: None, ..run.clone() }, rows)?;
    if run.baseline.is_none() {
        return own.as_sql(&rows.selection).map_err(AnswerError::Failed);
    }
    let query =
        own.as_sql_against_baseline().ok_or_else(|| AnswerError::Failed("This table has no sum to compare.".into()))?;
    let is_narrowed = !rows.selection.describe().is_empty();
    let remark = if is_narrowed { "-- Every row, without the table's own filter and groups.\n" } else { "" };
    Ok(format!("{remark}{query}"))
}

#[cfg(feature = "all-formats")]
pub(super) fn run_query(cache: &mut TableCache, run: &Run, text: &str) -> Result<Table, AnswerError> {
    use crate::sql::{Query, Schema};

    cache.keep_only_range(run.filter().range);
    let baseline = run.filtered_baseline().map(|baseline| Run { baseline: None, ..baseline });
    let run = Run { baseline: None, ..run.clone() };
    // A browser stops a query by ending its worker.
    let query = Query { text, run: &run, baseline: baseline.as_ref(), interrupt: Default::default() };
    query.run(|schema, table| {
        let owner = baseline.as_ref().filter(|_| schema == Schema::Baseline).unwrap_or(&run);
        listing(cache, owner, &Rows::of(table))
    })
}

#[cfg(not(feature = "all-formats"))]
pub(super) fn run_query(_: &mut TableCache, _: &Run, _: &str) -> Result<Table, AnswerError> {
    Err(AnswerError::Failed("This build of tracedrop has no SQL.".into()))
}
