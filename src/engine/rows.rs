//! The table whose rows a request asks for: one of the run's own, or the result of a query.

use crate::run::Run;
use crate::screens;
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Table};
use crate::view::Rows;
use std::rc::Rc;

pub fn listing(cache: &mut TableCache, run: &Run, rows: &Rows) -> Result<Rc<Listing>, AnswerError> {
    match &rows.query {
        Some(query) => cache.queried(run, query, |cache| run_query(cache, run, query)),
        None => screens::listing(cache, run, rows),
    }
}

#[cfg(feature = "all-formats")]
fn run_query(cache: &mut TableCache, run: &Run, text: &str) -> Result<Table, AnswerError> {
    use crate::sql::{Query, Schema};

    cache.keep_only_range(run.filter().range);
    let baseline = run.filtered_baseline().map(|baseline| Run { baseline: None, ..baseline });
    let run = Run { baseline: None, ..run.clone() };
    // A browser stops a query by ending its worker.
    let query = Query { text, run: &run, baseline: baseline.as_ref(), interrupt: Default::default() };
    query.run(|schema, table| {
        let owner = baseline.as_ref().filter(|_| schema == Schema::Baseline).unwrap_or(&run);
        screens::listing(cache, owner, &Rows::of(table))
    })
}

#[cfg(not(feature = "all-formats"))]
fn run_query(_: &mut TableCache, _: &Run, _: &str) -> Result<Table, AnswerError> {
    Err(AnswerError::Failed("This build of tracedrop has no SQL.".into()))
}
