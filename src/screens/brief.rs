//! Gathers what the few lines for a ticket say of a run, or of a comparison.

use super::compared::comparison;
use super::layout::unless_unfiltered;
use super::listing;
use super::summary::findings;
use crate::catalog::leading_table;
use crate::run::Run;
use crate::store::{AnswerError, TableCache};
use crate::table::TableId;
use crate::view::{BRIEF_ROWS, Rows, comparison_brief, run_brief};

/// Of a table that the reader has chosen.
const CHOSEN_ROWS: usize = 10;

pub fn brief(
    cache: &mut TableCache,
    run: &Run,
    chosen: Option<&Rows>,
    top: Option<usize>,
) -> Result<String, AnswerError> {
    let before = run.filtered_baseline();
    let comparison = before.as_ref().map(|before| comparison(cache, before, run, None)).transpose()?;
    let leading = match &comparison {
        Some(comparison) => comparison.leading_table(),
        None => leading_table(|table| run.has(table)).map(|info| info.id),
    };
    let mut first_rows = None;
    if let Some(rows) = chosen.cloned().or(leading.map(Rows::of))
        && let Ok(listing) = unless_unfiltered(listing(cache, run, &rows))?
    {
        let count = top.unwrap_or(if chosen.is_some() { CHOSEN_ROWS } else { BRIEF_ROWS });
        first_rows = Some((listing.window(&rows.selection, 0, count), rows.describe()));
    }
    let first_rows = first_rows.as_ref().map(|(window, note)| (window, note.as_str()));
    let about = run.about_under_filter();
    if let Some((comparison, before)) = comparison.zip(before) {
        return Ok(comparison_brief(&comparison, [&before.about_under_filter(), &about], first_rows));
    }
    let totals = cache.table(run, TableId::TOTALS, None)?.totals();
    let findings = unless_unfiltered(findings(cache, run))?.unwrap_or_default();
    Ok(run_brief(&about, &totals, &findings, first_rows))
}
