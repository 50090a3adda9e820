//! The tabs that are pictures: the timeline with a table under it, and the flame graphs.

use super::compared::comparison;
use super::layout::{FIRST_ROWS, block, or_note};
use super::listing;
use super::timeline::{MAX_PARTS_DRAWN, outline};
use crate::base::counted;
use crate::catalog::{FLAME_GRAPHS, FlameGraph, View, main_timeline, table_title};
use crate::run::{Route, Run, SelectedRow, TimelineId};
use crate::store::{AnswerError, TableCache};
use crate::table::TableId;
use crate::view::{Block, Content, Menu, Rows, Screen, TimelineSource};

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
    let blocks = match main_timeline(run).filter(|_| info.id == TableId::TIMELINE) {
        Some(id) => timeline(cache, run, id, row)?,
        None => flames(cache, run, row.unwrap_or_default())?,
    };
    Ok(Screen { subject: None, blocks })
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
        if run.parts.len() > MAX_PARTS_DRAWN {
            let way = if run.about.ranks.is_empty() { "Open a row of a table" } else { "Choose a rank" };
            let all = counted(run.parts.len(), "file");
            about = format!("The timeline shows the first {MAX_PARTS_DRAWN} of {all}. {way} to see another.");
        }
    }
    let mut without_range = run.clone();
    without_range.settings.filter.range = None;
    let timeline =
        outline(cache, &without_range, TimelineSource { id, selected: selected.clone(), search: String::new() })?;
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
    let FlameGraph { table, about, .. } = graphs[menu.chosen];
    let flame = or_note(flame(cache, run, *table, node.parse().ok()))?;
    Ok(vec![block("", "", Content::Menu(menu)), block("", about, flame)])
}

fn flame(cache: &mut TableCache, run: &Run, table: TableId, zoomed: Option<i64>) -> Result<Content, AnswerError> {
    let (after, mut before, mut divisors) = (cache.tables(run, &[table])?.remove(0), None, [1.0; 2]);
    if let Some(baseline) = run.filtered_baseline() {
        before = cache.tables(&baseline, &[table])?.pop();
        divisors = comparison(cache, &baseline, run, Some(TableId::TOTALS))?.divisors();
    }
    let mut sides = vec![(&after.table, divisors[1])];
    sides.extend(before.as_ref().map(|listing| (&listing.table, divisors[0])));
    Ok(Content::Flame(super::flame::flame(&sides, zoomed)))
}
