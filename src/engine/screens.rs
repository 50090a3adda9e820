//! Lays out the overview, a table's tab and a row's details as blocks, from the catalog.

use super::desk::{Need, UNFILTERED};
use super::histogram::histogram;
use super::scatter::scatter;
use super::sections::{choices, lead_blocks, sections};
use super::{Desk, Halt};
use crate::catalog::{Link, Panel, RANKS_BY_STEP, Shape, leading_table, table_info, table_title, view_named};
use crate::protocol::{Block, Content, Focus, Place, Rows, Screen};
use crate::readings::wants_base_units;
use crate::run::Run;
use crate::table::{Listing, Selection, Table};

pub(super) const TOP_ROWS: usize = 10;
/// Enough to fill a screen before the page asks for more.
pub(super) const FIRST_ROWS: usize = 60;

pub(super) fn block(title: &str, about: &str, content: Content) -> Block {
    Block { title: title.into(), about: about.into(), content }
}

/// Parts the message that the filter cannot apply from the reasons to halt.
pub(super) fn unless_unfiltered<T>(result: Result<T, Halt>) -> Result<Result<T, String>, Halt> {
    match result {
        Err(Halt::Failed(message)) if message.starts_with(UNFILTERED) => Ok(Err(message)),
        other => other.map(Ok),
    }
}

/// Says so in place of what cannot honour the filter.
pub(super) fn or_note(content: Result<Content, Halt>) -> Result<Content, Halt> {
    Ok(unless_unfiltered(content)?.unwrap_or_else(Content::Note))
}

fn note_screen(note: String) -> Screen {
    Screen { subject: None, blocks: vec![block("", "", Content::Note(note))] }
}

impl Desk {
    pub(super) fn screen(&mut self, run: &Run, place: &Place) -> Result<Screen, Halt> {
        let view = place.table.as_deref().and_then(view_named);
        let screen = match (view, run.filtered_baseline(), &place.table, &place.row) {
            (Some(view), .., row) => self.view(run, view, row.as_deref()),
            (_, Some(before), ..) => self.compared_screen(&before, run, place),
            (.., None, _) => self.overview(run),
            (.., Some(table), _) if !run.has(table) => Err(Halt::Failed(format!("This run has no table “{table}”."))),
            (.., Some(table), None) => self.tab(run, table),
            (.., Some(table), Some(key)) => self.details(run, table, key),
        };
        Ok(unless_unfiltered(screen)?.unwrap_or_else(note_screen))
    }

    fn overview(&mut self, run: &Run) -> Result<Screen, Halt> {
        let leading = leading_table(|name| run.has(name)).map(|info| info.name);
        let names: Vec<&str> = ["totals", "phases"].into_iter().chain(leading).collect();
        if run.filter().cuts_parts() {
            // All in one batch, since each reads the evicted parts again.
            let evidence = crate::findings::tables_needed(|name| run.has(name));
            _ = unless_unfiltered(self.listings(run, &[&names[..], &evidence].concat()))?;
        }
        let (listings, findings) =
            (self.listings(run, &names)?, unless_unfiltered(self.findings(run))?.unwrap_or_default());
        let mut blocks = vec![block("", "", Content::Totals(listings[0].totals()))];
        if !findings.is_empty() {
            blocks.push(block("Findings", "", Content::Findings(findings)));
        }
        if !listings[1].table.is_empty() {
            blocks.push(block("Where the time goes", "", Content::Breakdown(listings[1].breakdown())));
        }
        if run.about.ranks.len() > 1 {
            blocks.extend(self.panels(run, &[RANKS_BY_STEP], None)?);
        }
        if let Some(table) = leading {
            let window = listings[2].window(&Selection::default(), 0, TOP_ROWS);
            let title = table_title(table);
            // An abbreviation keeps its capitals.
            let is_abbreviated = title.chars().nth(1).is_some_and(char::is_uppercase);
            let title = format!("Top {}", if is_abbreviated { title.into() } else { title.to_lowercase() });
            blocks.push(block(&title, "", Content::Top { table: table.into(), window }));
        }
        Ok(Screen { subject: None, blocks })
    }

    fn tab(&mut self, run: &Run, table: &str) -> Result<Screen, Halt> {
        let info = table_info(table);
        let mut blocks = self.panels(run, info.map_or(&[], |info| info.charts), None)?;
        if table == "ranks" {
            blocks.extend(self.panels(run, &[RANKS_BY_STEP], None)?);
        }
        let rows = rows_of(run, table);
        let first = self.listing(run, &rows)?.window(&rows.selection, 0, FIRST_ROWS);
        blocks.push(block("", info.map_or("", |info| info.about), Content::Grid { rows, first }));
        Ok(Screen { subject: None, blocks })
    }

    fn details(&mut self, run: &Run, table: &str, key: &str) -> Result<Screen, Halt> {
        // One launch is the same under any filter, so a link to it or a pinned baseline keeps working.
        let unfiltered = (table == "launches").then(|| run.unfiltered());
        let run = unfiltered.as_ref().unwrap_or(run);
        let listing = self.listing(run, &Rows::of(table))?;
        let Some(row) = listing.row_of(key) else {
            return match run.filter().is_active() {
                true => Ok(note_screen("The filter leaves nothing of this row.".into())),
                false => Err(Halt::Failed("This run has no such row.".into())),
            };
        };
        let (subject, facts) = listing.facts(row);
        let mut blocks = vec![block("", "", Content::Facts(facts))];
        let panels = table_info(table).map_or(&[][..], |info| info.details);
        blocks.extend(self.panels(run, panels, Some(&focus_on(&listing.table, row)))?);
        lead_blocks(&mut blocks);
        Ok(Screen { subject, blocks })
    }

    fn panels(&mut self, run: &Run, panels: &[Panel], open: Option<&Focus>) -> Result<Vec<Block>, Halt> {
        let mut blocks = Vec::new();
        for panel in panels.iter().filter(|panel| run.has(panel.table)) {
            let mut rows = rows_of(run, panel.table);
            match (panel.link, open) {
                (Link::Matching(pairs), Some(open)) => {
                    let pair = |&(theirs, ours): &(&str, &str)| (theirs.into(), open.get(ours).unwrap_or("").into());
                    rows.selection.matching = pairs.iter().map(pair).collect();
                }
                (Link::Focus, _) => rows.focus = open.cloned(),
                _ => {}
            }
            let drawn = match panel.shape {
                Shape::Code if crate::IS_FULL => self.code(run, open)?.map(Content::Code),
                Shape::Timeline => {
                    super::timeline::outline(&self.fetch(vec![Need::of_lanes(run, &rows)])?[0].table, rows)
                        .map(Content::Timeline)
                }
                shape => match unless_unfiltered(self.listing(run, &rows))? {
                    Ok(listing) => content(shape, &listing, rows),
                    Err(note) => Some(Content::Note(note)).filter(|_| !panel.title.is_empty()),
                },
            };
            blocks.extend(drawn.map(|content| block(panel.title, "", content)));
        }
        Ok(blocks)
    }
}

fn rows_of(run: &Run, table: &str) -> Rows {
    let mut rows = Rows::of(table);
    rows.selection.unscaled = wants_base_units(&run.settings);
    rows
}

/// Nothing where there is nothing to draw.
fn content(shape: Shape, listing: &Listing, rows: Rows) -> Option<Content> {
    let first = listing.window(&rows.selection, 0, FIRST_ROWS);
    if first.rows.is_empty() && shape != Shape::Sections {
        return None;
    }
    Some(match shape {
        Shape::Scatter(plots) => {
            Content::Scatter(plots.iter().filter(|_| crate::IS_FULL).find_map(|plot| scatter(listing, plot))?)
        }
        Shape::Heat(axes) => Content::Heat(super::heat::heat(listing, axes)?),
        Shape::Sections => sections(&listing.table),
        Shape::Choices => choices(&listing.table),
        Shape::Grid => Content::Grid { rows, first },
        Shape::Code | Shape::Timeline => return None,
        Shape::Breakdown => Content::Breakdown(listing.breakdown()),
        Shape::Series => Content::Series(listing.window(&rows.selection, 0, usize::MAX)),
        Shape::Histogram(column) => Content::Histogram(histogram(listing, &rows.selection, column)?),
    })
}

fn focus_on(table: &Table, row: usize) -> Focus {
    let cells = table.columns().iter().enumerate().map(|(at, column)| (column, table.cell(row, at)));
    let values = cells.filter(|(_, value)| value.is_known()).map(|(column, value)| (column.id.clone(), value.exact()));
    Focus { table: table.name.clone(), values: values.collect() }
}
