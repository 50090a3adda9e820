//! One table of a run as the reader sees it: against the baseline if there is one, and with the launches' own IDs.

use super::compared::compared_listing;
use crate::run::Run;
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Table, TableId};
use crate::view::Rows;
use std::rc::Rc;

pub fn listing(cache: &mut TableCache, run: &Run, rows: &Rows) -> Result<Rc<Listing>, AnswerError> {
    if let Some(query) = &rows.query {
        return cache.queried(run, query, |cache| super::query::run_query(cache, run, query));
    }
    if let Some(before) = run.filtered_baseline() {
        return compared_listing(cache, &before, run, rows.table);
    }
    if rows.table != TableId::LAUNCHES || !run.filter().is_active() {
        return cache.table(run, rows.table, rows.focus.as_ref());
    }
    cache.derived(run, rows.table, |cache| {
        let filtered = cache.table(run, rows.table, None)?;
        let order = cache.table(&run.unfiltered(), TableId::LAUNCH_ORDER, None)?;
        let mut launches = filtered.table.clone();
        take_launch_ids(&mut launches, &order.table);
        Ok(launches)
    })
}

/// Gives filtered launches the IDs that they have in the whole run. Both tables are in the order of those IDs.
fn take_launch_ids(filtered: &mut Table, whole: &Table) {
    let identity = |table: &Table| Some([table.column("part")?, table.column("activity")?]);
    let (Some(id), Some(ours), Some(theirs)) = (filtered.column("id"), identity(filtered), identity(whole)) else {
        return;
    };
    let mut positions = whole.rows();
    for row in filtered.rows() {
        let launch = ours.map(|column| filtered.cell(row, column).int());
        let position = positions.find(|&other| theirs.map(|column| whole.cell(other, column).int()) == launch);
        filtered.set(row, id, position.into());
    }
}
