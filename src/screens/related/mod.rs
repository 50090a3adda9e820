//! Adds to a screen what the other open runs know of it.

mod kernel;
mod replay;

use crate::run::{Route, Run};
use crate::store::{AnswerError, TableCache};
use crate::table::TableId;
use crate::view::Related;

/// More would push the open run's own tables out of the cache.
const MAX_OTHER_RUNS: usize = 12;

/// Nothing where no other run knows anything.
pub fn related(
    cache: &mut TableCache,
    run: &Run,
    others: &[Run],
    place: &Route,
) -> Result<Option<Related>, AnswerError> {
    let asked = &others[..others.len().min(MAX_OTHER_RUNS)];
    let related = match (place.table, &place.row) {
        _ if run.baseline.is_some() || !place.table.is_some_and(|table| run.has(table)) => None,
        (Some(TableId::KERNELS), Some(key)) => kernel::in_other_runs(cache, run, asked, key)?,
        (Some(TableId::REPLAY), None) => replay::inferred_operators(cache, run, asked)?,
        _ => None,
    };
    let mut related = related.filter(|related| !related.rows.is_empty());
    if let Some(related) = related.as_mut().filter(|_| asked.len() < others.len()) {
        related.about += &format!(" Only the first {MAX_OTHER_RUNS} of the other runs are searched.");
    }
    Ok(related)
}
