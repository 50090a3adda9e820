//! Lays out the overview, a table's tab and a row's details as blocks, from the catalog.

use super::code::code;
use super::compared::compared_screen;
use super::histogram::histogram;
use super::leads::{launch_row, leads};
use super::listing;
use super::scatter::scatter;
use super::sections::{choices, lead_blocks};
use super::summary::findings;
use super::timeline::outline;
use super::views::view;
use crate::catalog::{
    ITERATION_PHASES, Link, Panel, RANKS_BY_STEP, Shape, leading_table, table_info, table_title, view_named,
    what_else_to_record, what_to_record,
};
use crate::run::{Route, Run, SelectedRow};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Selection, Table, TableId};
use crate::view::{Block, Content, Rows, Screen, TimelineSource, classes_explain_the_time};

pub(super) const TOP_ROWS: usize = 10;
/// Enough to fill a screen before the page asks for more.
pub(super) const FIRST_ROWS: usize = 60;

pub(super) fn block(title: &str, about: &str, content: Content) -> Block {
    Block { title: title.into(), about: about.into(), content }
}

/// Turns a refusal of the filter into a message to show, and passes any other error on.
pub(super) fn unless_unfiltered<T>(result: Result<T, AnswerError>) -> Result<Result<T, String>, AnswerError> {
    match result {
        Err(AnswerError::Filter(refusal)) => Ok(Err(refusal.to_string())),
        other => other.map(Ok),
    }
}

/// Says so in place of what cannot honour the filter.
pub(super) fn or_note(content: Result<Content, AnswerError>) -> Result<Content, AnswerError> {
    Ok(unless_unfiltered(content)?.unwrap_or_else(Content::Note))
}

fn note_screen(note: String) -> Screen {
    Screen::of(vec![block("", "", Content::Note(note))])
}

pub fn screen(cache: &mut TableCache, run: &Run, place: &Route) -> Result<Screen, AnswerError> {
    let screen = match (place.table.and_then(view_named), run.filtered_baseline(), place.table, &place.row) {
        (Some(info), .., row) => view(cache, run, info, row.as_deref()),
        (_, Some(before), ..) => compared_screen(cache, &before, run, place),
        (.., None, _) => overview(cache, run),
        (.., Some(table), _) if !run.has(table) => {
            let advice = what_to_record(table).map(|advice| format!(" {advice}")).unwrap_or_default();
            Err(AnswerError::Failed(format!("This run has no table “{table}”.{advice}")))
        }
        (.., Some(table), None) => tab(cache, run, table),
        (.., Some(table), Some(key)) => details(cache, run, table, key),
    };
    Ok(unless_unfiltered(screen)?.unwrap_or_else(note_screen))
}

fn overview(cache: &mut TableCache, run: &Run) -> Result<Screen, AnswerError> {
    let leading = leading_table(|name| run.has(name)).map(|info| info.id);
    let names: Vec<TableId> = [TableId::TOTALS, TableId::PHASES].into_iter().chain(leading).collect();
    if run.filter().cuts_parts() {
        // All in one batch, since each reads the evicted parts again.
        let evidence = crate::findings::tables_needed(|name| run.has(name));
        let of_model = [TableId::CLASSES, TableId::ITERATION_PHASES].into_iter().filter(|&table| run.has(table));
        _ = unless_unfiltered(cache.tables(run, &[&names[..], &evidence, &Vec::from_iter(of_model)].concat()))?;
    }
    let (listings, findings) =
        (cache.tables(run, &names)?, unless_unfiltered(findings(cache, run))?.unwrap_or_default());
    let mut blocks = vec![block("", "", Content::Totals(listings[0].totals()))];
    if !findings.is_empty() {
        blocks.push(block("Findings", "", Content::Findings(findings)));
    }
    blocks.extend(shares_of_classes(cache, run)?);
    if !listings[1].table.is_empty() {
        let shares = Content::Shares { table: TableId::PHASES, window: listings[1].breakdown() };
        blocks.push(block("Where the time goes", "", shares));
    }
    blocks.extend(panels(cache, run, &[ITERATION_PHASES], None)?);
    if run.about.ranks.len() > 1 {
        blocks.extend(panels(cache, run, &[RANKS_BY_STEP], None)?);
    }
    if let Some(table) = leading {
        let window = listings[2].window(&Selection::default(), 0, TOP_ROWS);
        let title = table_title(table);
        // An abbreviation keeps its capitals.
        let is_abbreviated = title.chars().nth(1).is_some_and(char::is_uppercase);
        let title = format!("Top {}", if is_abbreviated { title.into() } else { title.to_lowercase() });
        blocks.push(block(&title, "", Content::Top { table, window }));
    }
    blocks.extend(what_else_to_record(run).map(|advice| block("", "", Content::Note(advice))));
    Ok(Screen::of(blocks))
}

fn shares_of_classes(cache: &mut TableCache, run: &Run) -> Result<Option<Block>, AnswerError> {
    let table = TableId::CLASSES;
    if !run.has(table) {
        return Ok(None);
    }
    let classes = unless_unfiltered(listing(cache, run, &Rows::of(table)))?.ok();
    let classes = classes.filter(|classes| classes_explain_the_time(&classes.table));
    Ok(classes.map(|classes| block("Kernel time by class", "", Content::Shares { table, window: classes.breakdown() })))
}

/// The charts above a table. Those that are drawn from it have only the rows that pass its filter.
pub fn charts(cache: &mut TableCache, run: &Run, table: TableId, filter: &str) -> Result<Screen, AnswerError> {
    let mut blocks = Vec::new();
    for panel in table_info(table).map_or(&[][..], |info| info.charts).iter().filter(|panel| panel.table == table) {
        let mut rows = rows_of(run, table);
        rows.selection.filter = filter.into();
        let listing = listing(cache, run, &rows)?;
        blocks.extend(content(panel.shape, &listing, rows).map(|content| block(panel.title, "", content)));
    }
    Ok(Screen::of(blocks))
}

fn tab(cache: &mut TableCache, run: &Run, table: TableId) -> Result<Screen, AnswerError> {
    let info = table_info(table);
    let mut blocks = panels(cache, run, info.map_or(&[], |info| info.charts), None)?;
    if table == TableId::RANKS {
        blocks.extend(panels(cache, run, &[RANKS_BY_STEP], None)?);
    }
    let rows = rows_of(run, table);
    let listing = listing(cache, run, &rows)?;
    let first = listing.window(&rows.selection, 0, FIRST_ROWS);
    blocks.push(block("", info.map_or("", |info| info.about), Content::Grid { rows, first }));
    if table == TableId::COLLECTIVES {
        blocks
            .extend(why_waiting_is_unknown(run, &listing.table).map(|note| block("", "", Content::Note(note.into()))));
    }
    Ok(Screen::of(blocks))
}

fn why_waiting_is_unknown(run: &Run, collectives: &Table) -> Option<&'static str> {
    let is_matched = |row: usize| collectives.get(row, "matched_calls").number().is_some_and(|calls| calls > 0.0);
    match run.about.ranks.len() {
        _ if collectives.rows().any(is_matched) => None,
        _ if run.filter().is_active() => {
            Some("Under this filter no call is matched across ranks, so waiting is unknown.")
        }
        0 | 1 => Some("To split waiting from transfer, open the traces of the other ranks together with this one."),
        _ => Some("No call could be matched across the open ranks, so waiting is not split from transfer."),
    }
}

fn details(cache: &mut TableCache, run: &Run, table: TableId, key: &str) -> Result<Screen, AnswerError> {
    // One launch is the same under any filter, so a link to it or a pinned baseline keeps working.
    let unfiltered = (table == TableId::LAUNCHES).then(|| run.unfiltered());
    let run = unfiltered.as_ref().unwrap_or(run);
    let listing = listing(cache, run, &Rows::of(table))?;
    let Some(row) = listing.row_of(key).or_else(|| launch_row(&listing, run, key)) else {
        return match run.filter().is_active() {
            true => Ok(note_screen("The filter leaves nothing of this row.".into())),
            false => Err(AnswerError::Failed("This run has no such row.".into())),
        };
    };
    let (subject, facts) = listing.facts(row);
    let mut blocks = vec![block("", "", Content::Facts(facts))];
    let details = table_info(table).map_or(&[][..], |info| info.details);
    let open = focus_on(&listing.table, row);
    blocks.extend(panels(cache, run, details, Some(&open))?);
    lead_blocks(&mut blocks);
    let leads = leads(cache, run, &open, &blocks)?;

    Ok(Screen { subject, leads, blocks })
}

fn panels(
    cache: &mut TableCache,
    run: &Run,
    panels: &[Panel],
    open: Option<&SelectedRow>,
) -> Result<Vec<Block>, AnswerError> {
    let mut blocks = Vec::new();
    for panel in panels.iter().filter(|panel| run.has(panel.table)) {
        let mut rows = rows_of(run, panel.table);
        match (panel.link, open) {
            (Link::Matching(pairs), Some(open)) => {
                let pair = |&(theirs, ours): &(&str, &str)| (theirs.into(), open.get(ours).unwrap_or("").into());
                rows.selection.matching = pairs.iter().map(pair).collect();
            }
            (Link::SelectedRow, _) => rows.focus = open.cloned(),
            _ => {}
        }
        let drawn = match panel.shape {
            Shape::Sections => Some(Content::Sections(cache.launch_details(run, open)?)),
            Shape::Code => code(cache, run, open)?.map(Content::Code),
            Shape::Timeline(id) if !run.timelines.contains(&id) => None,
            Shape::Timeline(id) => outline(cache, run, TimelineSource::new(id, rows.focus))?.map(Content::Timeline),
            shape => match unless_unfiltered(listing(cache, run, &rows))? {
                Ok(listing) => content(shape, &listing, rows),
                Err(note) => Some(Content::Note(note)).filter(|_| !panel.title.is_empty()),
            },
        };
        blocks.extend(drawn.map(|content| block(panel.title, "", content)));
    }
    Ok(blocks)
}

fn rows_of(run: &Run, table: TableId) -> Rows {
    let mut rows = Rows::of(table);
    rows.selection.unscaled = run.settings.base_units;
    rows
}

/// Nothing where there is nothing to draw.
fn content(shape: Shape, listing: &Listing, rows: Rows) -> Option<Content> {
    let first = listing.window(&rows.selection, 0, FIRST_ROWS);
    if first.rows.is_empty() {
        return None;
    }
    Some(match shape {
        Shape::Scatter(plots) => {
            Content::Scatter(plots.iter().find_map(|plot| scatter(listing, &rows.selection, plot))?)
        }
        Shape::Heat(axes) => Content::Heat(super::heat::heat(listing, axes)?),
        Shape::Choices => choices(&listing.table),
        Shape::Grid => Content::Grid { rows, first },
        Shape::Code | Shape::Timeline(_) | Shape::Sections => return None,
        Shape::Breakdown => Content::Breakdown(listing.breakdown_of(&rows.selection)),
        Shape::Series => Content::Series(listing.window(&rows.selection, 0, usize::MAX)),
        Shape::Histogram(column) => Content::Histogram(histogram(listing, &rows.selection, column)?),
    })
}

fn focus_on(table: &Table, row: usize) -> SelectedRow {
    let cells = table.columns().iter().enumerate().map(|(at, column)| (column, table.cell(row, at)));
    let values = cells.filter(|(_, value)| value.is_known()).map(|(column, value)| (column.id.clone(), value.exact()));
    SelectedRow { table: table.id, values: values.collect() }
}
