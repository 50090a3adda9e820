//! The tabs that are pictures: the timeline with a table under it, and the flame graphs.

use super::compared::comparison;
use super::layout::{FIRST_ROWS, block, or_note};
use super::leads::row_named;
use super::listing;
use super::timeline::{outline, parts_drawn};
use crate::base::counted;
use crate::catalog::{FLAME_GRAPHS, FlameGraph, View, main_timeline, table_title};
use crate::run::{Route, Run, SelectedRow, TimelineId};
use crate::store::{AnswerError, TableCache};
use crate::table::{Table, TableId};
use crate::view::{Block, Content, FlameMatches, Menu, Rows, Screen, TimelineSource};

/// Each is offered under the timeline where the run has the second, of which a range can be taken.
const UNDER_THE_TIMELINE: [(TableId, TableId); 9] = [
    (TableId::KERNELS, TableId::LAUNCHES),
    (TableId::OPERATORS, TableId::LAUNCHES),
    (TableId::ANNOTATIONS, TableId::LAUNCHES),
    (TableId::COPIES, TableId::STREAMS),
    (TableId::LAUNCHES, TableId::LAUNCHES),
    (TableId::DEVICES, TableId::STREAMS),
    (TableId::IDLE, TableId::STREAMS),
    (TableId::SPANS, TableId::FLAME_SPANS),
    (TableId::MARKS, TableId::MARKS),
];

/// A choice among tables. The row of the view's route names the one that is chosen.
fn menu(view: TableId, label: &str, entries: &[(TableId, &str)], wanted: Option<&str>) -> Menu {
    Menu {
        label: label.into(),
        chosen: entries.iter().position(|(table, _)| Some(table.as_str()) == wanted).unwrap_or(0),
        entries: entries
            .iter()
            .map(|(table, title)| (title.to_string(), Route::to_row(view, table.to_string())))
            .collect(),
    }
}

pub fn view(cache: &mut TableCache, run: &Run, info: &View, row: Option<&str>) -> Result<Screen, AnswerError> {
    if !(info.is_offered)(run) {
        return Err(AnswerError::Failed(format!("This run has no {}.", info.title.to_lowercase())));
    }
    // The page runs the query itself, and only when the reader says so.
    if info.id == TableId::SQL {
        return Ok(Screen::default());
    }
    let blocks = match main_timeline(run).filter(|_| info.id == TableId::TIMELINE) {
        Some(id) => timeline(cache, run, id, row)?,
        None => flames(cache, run, row.unwrap_or_default())?,
    };
    Ok(Screen::of(blocks))
}

/// Selects the part of the build's log, since the units of a large build are not in memory.
fn build_log(cache: &mut TableCache, run: &Run) -> Result<SelectedRow, AnswerError> {
    let steps = &cache.table(&run.unfiltered(), TableId::BUILD_STEPS, None)?.table;
    let mut parts = steps.rows().map(|row| steps.get(row, "part").int());
    let part = parts.next().flatten().filter(|&first| parts.all(|part| part == Some(first)));
    Ok(SelectedRow {
        table: TableId::TIMELINE,
        values: Vec::from_iter(part.map(|part| ("part".into(), part.to_string()))),
    })
}

fn timeline(
    cache: &mut TableCache,
    run: &Run,
    id: TimelineId,
    wanted: Option<&str>,
) -> Result<Vec<Block>, AnswerError> {
    let (mut selected, mut about) = (None, String::new());
    let mut tables = vec![TableId::BUILD_STEPS];
    if id == TimelineId::BuildSteps {
        selected = Some(build_log(cache, run)?);
    } else {
        let offered = UNDER_THE_TIMELINE.iter().filter(|&&(table, timed)| run.has(table) && run.has(timed));
        tables = offered.map(|&(table, _)| table).collect();
        let (drawn, all) = (parts_drawn(run), run.parts.len());
        if drawn < all {
            about = format!(
                "The timeline shows the first {drawn} of {}. Open a row of a table to see another.",
                counted(all, "file")
            );
        }
    }
    let mut without_range = run.clone();
    without_range.settings.filter.range = None;
    let timeline = outline(cache, &without_range, TimelineSource::new(id, selected.clone()))?;
    let mut blocks =
        vec![block("", &about, timeline.map_or(Content::Note("Nothing here is timed.".into()), Content::Timeline))];
    if selected.is_none() && run.has(TableId::TOTALS) {
        let totals = or_note(cache.table(run, TableId::TOTALS, None).map(|it| Content::Totals(it.totals())))?;
        blocks.extend(matches!(totals, Content::Totals(_)).then(|| block("", "", totals)));
    }
    let entries: Vec<_> = tables.iter().map(|&table| (table, table_title(table))).collect();
    let menu = menu(TableId::TIMELINE, "Table", &entries, wanted);
    if let Some(&table) = tables.get(menu.chosen) {
        let rows = Rows { focus: selected, ..Rows::of(table) };
        let first = listing(cache, run, &rows).map(|listing| listing.window(&rows.selection, 0, FIRST_ROWS));
        let grid = or_note(first.map(|first| Content::Grid { rows, first }))?;
        blocks.extend([block("", "", Content::Menu(menu)), block("", "", grid)]);
    }
    Ok(blocks)
}

/// `row` is a table and, after a comma, the node that is zoomed to.
fn flames(cache: &mut TableCache, run: &Run, row: &str) -> Result<Vec<Block>, AnswerError> {
    let (wanted, node) = row.split_once(',').unwrap_or((row, ""));
    let graphs: Vec<&FlameGraph> = FLAME_GRAPHS.iter().filter(|graph| graph.is_offered(run)).collect();
    let entries: Vec<_> = graphs.iter().map(|graph| (graph.table, graph.title)).collect();
    let menu = menu(TableId::FLAME, "Flame graph of", &entries, Some(wanted));
    let graph = graphs[menu.chosen];
    let flame = or_note(flame(cache, run, graph, node.parse().ok()))?;
    Ok(vec![block("", "", Content::Menu(menu)), block("", graph.about, flame)])
}

/// Calls `draw` with the run's table and its baseline's, each with what its sums are divided by.
fn with_sides<T>(
    cache: &mut TableCache,
    run: &Run,
    table: TableId,
    draw: impl FnOnce(&[(&Table, f64)]) -> T,
) -> Result<T, AnswerError> {
    let after = cache.table(run, table, None)?;
    let Some(baseline) = run.filtered_baseline() else { return Ok(draw(&[(&after.table, 1.0)])) };
    let before = cache.table(&baseline, table, None)?;
    let divisors = comparison(cache, &baseline, run, Some(TableId::TOTALS))?.divisors();
    Ok(draw(&[(&after.table, divisors[1]), (&before.table, divisors[0])]))
}

fn flame(cache: &mut TableCache, run: &Run, graph: &FlameGraph, zoomed: Option<i64>) -> Result<Content, AnswerError> {
    let mut flame = with_sides(cache, run, graph.table, |sides| super::flame::flame(sides, zoomed))?;
    if flame.zoomed > 0 && run.baseline.is_none() {
        flame.place = row_named(cache, run, graph.rows_in, &flame.name)?;
    }
    Ok(Content::Flame(flame))
}

pub fn search_flame(
    cache: &mut TableCache,
    run: &Run,
    table: TableId,
    zoomed: i64,
    words: &str,
) -> Result<FlameMatches, AnswerError> {
    with_sides(cache, run, table, |sides| super::flame::search(sides, Some(zoomed), words))
}
