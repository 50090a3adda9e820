//! The screens and tables of a run that has a baseline.

use super::layout::{FIRST_ROWS, TOP_ROWS, block};
use crate::catalog::table_title;
use crate::compare::{Comparison, Side, comparable_tables};
use crate::run::{Route, Run};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Selection, TableId};
use crate::view::{Content, Lead, Rows, Screen, Target};
use std::rc::Rc;

const ABOUT: &str = "Largest change first. A change is within spread where the calls are the same, and the total \
                     moved no more than the noise among launches of one size explains.";

pub fn comparison(
    cache: &mut TableCache,
    before: &Run,
    after: &Run,
    only: Option<TableId>,
) -> Result<Comparison, AnswerError> {
    let mut names = comparable_tables(|name| before.has(name) && after.has(name) && only.is_none_or(|it| it == name));
    names.push(TableId::TOTALS);
    let tables = match only {
        Some(_) => [cache.tables(before, &names)?, cache.tables(after, &names)?],
        None => [cache.tables_that_filter(before, &names)?, cache.tables_that_filter(after, &names)?],
    };
    let [before_tables, after_tables] = tables;
    let side = |run: &Run, tables| Side { about: run.about_under_filter(), names: run.tables.clone(), tables };
    Comparison::new(side(before, before_tables), side(after, after_tables), &after.settings)
        .map_err(AnswerError::Failed)
}

pub fn compared_listing(
    cache: &mut TableCache,
    before: &Run,
    after: &Run,
    table: TableId,
) -> Result<Rc<Listing>, AnswerError> {
    cache.derived(after, table, |cache| {
        let compared = comparison(cache, before, after, Some(table))?.table(table);
        compared
            .ok_or_else(|| AnswerError::Failed(format!("The two runs have no table “{table}” that can be compared.")))
    })
}

pub fn compared_screen(
    cache: &mut TableCache,
    before: &Run,
    after: &Run,
    place: &Route,
) -> Result<Screen, AnswerError> {
    let Some(table) = place.table else { return Ok(overview(&comparison(cache, before, after, None)?)) };
    let (listing, rows) = (compared_listing(cache, before, after, table)?, Rows::of(table));
    Ok(match place.row.as_ref().and_then(|key| listing.row_of(key)).map(|row| listing.facts(row)) {
        Some((subject, facts)) => {
            let mut leads = Vec::new();
            let sides = [
                ("Open it in the baseline", before, Target::Before(place.clone())),
                ("Open it in this run", after, Target::After(place.clone())),
            ];
            for (label, run, target) in sides {
                let own = cache.table(run, table, None)?;
                if place.row.as_ref().is_some_and(|key| own.row_of(key).is_some()) {
                    leads.push(Lead::new(label, target));
                }
            }
            Screen { subject, leads, blocks: vec![block("", "", Content::Facts(facts))] }
        }
        None => {
            let first = listing.window(&rows.selection, 0, FIRST_ROWS);
            Screen::of(vec![block("", ABOUT, Content::Grid { rows, first })])
        }
    })
}

fn overview(comparison: &Comparison) -> Screen {
    let mut blocks = vec![block("", "", Content::Changes(comparison.totals()))];
    let sentences = Some(comparison.sentences()).filter(|sentences| !sentences.is_empty());
    blocks.extend(sentences.map(|sentences| block("What changed", "", Content::Findings(sentences))));
    for table in
        [TableId::PHASES].into_iter().chain(comparison.leading_table()).filter_map(|name| comparison.table(name))
    {
        let name = table.id;
        let window = Listing::new(table).window(&Selection::default(), 0, TOP_ROWS);
        blocks.push(block(table_title(name), "", Content::Top { table: name, window }));
    }
    Screen::of(blocks)
}
