//! The screens and tables of a run that has a baseline.

use super::screens::{FIRST_ROWS, TOP_ROWS, block};
use super::{Desk, Halt};
use crate::catalog::table_title;
use crate::compare::{Comparison, Side, comparable_tables};
use crate::protocol::{Content, Place, Rows, Screen};
use crate::run::Run;
use crate::table::{Listing, Selection};
use std::rc::Rc;

const ABOUT: &str = "Largest change first. A change is within spread where the calls are the same, and the total \
                     moved no more than the noise among launches of one size explains.";

impl Desk {
    pub(super) fn comparison(&mut self, before: &Run, after: &Run, only: Option<&str>) -> Result<Comparison, Halt> {
        let mut names =
            comparable_tables(|name| before.has(name) && after.has(name) && only.is_none_or(|it| it == name));
        names.push("totals");
        let tables = match only {
            Some(_) => [self.listings(before, &names)?, self.listings(after, &names)?],
            None => [self.listings_that_filter(before, &names)?, self.listings_that_filter(after, &names)?],
        };
        let [before_tables, after_tables] = tables;
        let side = |run: &Run, tables| Side { about: run.about_under_filter(), names: run.tables.clone(), tables };
        Comparison::new(side(before, before_tables), side(after, after_tables), &after.settings).map_err(Halt::Failed)
    }

    pub(super) fn compared_listing(&mut self, before: &Run, after: &Run, table: &str) -> Result<Rc<Listing>, Halt> {
        if let Some((_, listing)) =
            self.compared.as_ref().filter(|(run, listing)| run == after && listing.table.name == table)
        {
            return Ok(listing.clone());
        }
        let compared = self.comparison(before, after, Some(table))?.table(table);
        let unfit = || Halt::Failed(format!("The two runs have no table “{table}” that can be compared."));
        let listing = Rc::new(Listing::new(compared.ok_or_else(unfit)?));
        self.compared = Some((after.clone(), listing.clone()));
        Ok(listing)
    }

    pub(super) fn compared_screen(&mut self, before: &Run, after: &Run, place: &Place) -> Result<Screen, Halt> {
        let Some(table) = &place.table else { return Ok(overview(&self.comparison(before, after, None)?)) };
        let (listing, rows) = (self.compared_listing(before, after, table)?, Rows::of(table));
        Ok(match place.row.as_ref().and_then(|key| listing.row_of(key)).map(|row| listing.facts(row)) {
            Some((subject, facts)) => Screen { subject, blocks: vec![block("", "", Content::Facts(facts))] },
            None => {
                let first = listing.window(&rows.selection, 0, FIRST_ROWS);
                Screen { subject: None, blocks: vec![block("", ABOUT, Content::Grid { rows, first })] }
            }
        })
    }
}

fn overview(comparison: &Comparison) -> Screen {
    let mut blocks = vec![block("", "", Content::Changes(comparison.totals()))];
    let sentences = Some(comparison.sentences()).filter(|sentences| !sentences.is_empty());
    blocks.extend(sentences.map(|sentences| block("What changed", "", Content::Findings(sentences))));
    for table in ["phases"].into_iter().chain(comparison.leading_table()).filter_map(|name| comparison.table(name)) {
        let name = table.name.clone();
        let window = Listing::new(table).window(&Selection::default(), 0, TOP_ROWS);
        blocks.push(block(table_title(&name), "", Content::Top { table: name.clone(), window }));
    }
    Screen { subject: None, blocks }
}
