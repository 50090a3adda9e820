//! Summaries and tables, laid out for a terminal.

use super::Outcome;
use crate::base::{counted, printable};
use crate::catalog::table_title;
use crate::native::Session;
use crate::run::{Route, Run};
use crate::table::{TableId, Window};
use crate::view::{Content, Reply, Request, Rows};

const TOP_ROWS: usize = 10;
/// Deeper and smaller phases are left to `table phases`.
const DEEPEST_PHASE: usize = 5;
const SMALLEST_PHASE_PCT: f64 = 1.0;
const MAX_PHASES_IN_FULL: usize = 40;

pub fn summary(session: &mut Session, top: Option<usize>) -> Outcome<String> {
    let runs = session.runs().clone();
    let texts: Outcome<Vec<String>> = runs.iter().map(|run| overview(session, run, top.unwrap_or(TOP_ROWS))).collect();
    Ok(texts?.join("\n"))
}

pub fn table(session: &mut Session, run: usize, name: TableId) -> Outcome<String> {
    let run = session.runs()[run].clone();
    Ok(grid(&window(session, &run, name, usize::MAX)?))
}

fn window(session: &mut Session, run: &Run, table: TableId, count: usize) -> Outcome<Window> {
    let mut rows = Rows::of(table);
    rows.selection.unfolded = true;
    match session.ask(&Request::Window { run: run.clone(), rows, offset: 0, count })? {
        Reply::Window(window) => Ok(window),
        _ => Err("The table did not come.".into()),
    }
}

fn overview(session: &mut Session, run: &Run, top: usize) -> Outcome<String> {
    let Reply::Screen(screen) = session.ask(&Request::Screen { run: run.clone(), place: Route::default() })? else {
        return Err("The overview did not come.".into());
    };
    let mut text =
        format!("{}\n{}\n", printable(&run.about.name), printable(&run.about_under_filter().facts().join(" · ")));
    for block in screen.blocks {
        text += "\n";
        match block.content {
            Content::Totals(totals) => {
                for (column, cell) in totals.columns.iter().zip(totals.rows.iter().flat_map(|row| &row.cells)) {
                    text += &format!("{:<20} {:>12}\n", printable(&column.label), printable(&cell.text));
                }
            }
            Content::Findings(findings) => {
                text.extend(findings.iter().map(|finding| format!("* {}\n", printable(&finding.sentence))));
            }
            Content::Shares { table: TableId::PHASES, .. } => {
                text += &phases(window(session, run, TableId::PHASES, usize::MAX)?)
            }
            Content::Shares { table, .. } => text += &grid(&window(session, run, table, usize::MAX)?),
            Content::Grid { rows, .. } => text += &grid(&window(session, run, rows.table, top)?),
            Content::Note(note) => text += &format!("{}\n", printable(&note)),
            Content::Top { table, .. } => {
                let rows = window(session, run, table, top)?;
                text += &grid(&rows);
                if rows.selected_rows > rows.rows.len() {
                    let (all, title) = (counted(rows.selected_rows, "row"), table_title(table));
                    text += &format!("{title} has {all}: tracedrop table {table} PATH\n");
                }
            }
            _ => {}
        }
    }
    Ok(text)
}

fn phases(all: Window) -> String {
    if all.rows.len() <= MAX_PHASES_IN_FULL {
        return grid(&all);
    }
    let is_large = |row: &&_| all.number(row, "share_pct").is_some_and(|share| share >= SMALLEST_PHASE_PCT);
    let rows = all.rows.iter().filter(is_large).filter(|row| row.depth < DEEPEST_PHASE).cloned().collect();
    let more = format!("Phases has {}: tracedrop table phases PATH\n", counted(all.rows.len(), "row"));
    grid(&Window { rows, ..all }) + &more
}

/// Numbers come first, so that no name can push them out of line.
pub fn grid(window: &Window) -> String {
    let is_known = |&column: &usize| window.rows.iter().any(|row| !row.cells[column].exact.is_empty());
    let is_text = |column: usize| window.columns[column].unit.is_text();
    let mut columns: Vec<usize> =
        (0..window.columns.len()).filter(|column| is_text(*column) || is_known(column)).collect();
    let name = columns.iter().copied().find(|&column| is_text(column));
    columns.sort_by_key(|&column| Some(column) == name);
    let header = columns.iter().map(|&column| printable(&window.columns[column].label)).collect();
    let rows = window.rows.iter().map(|row| {
        let indent = |column| "  ".repeat(if Some(column) == name { row.depth } else { 0 });
        columns.iter().map(|&column| indent(column) + &printable(&row.cells[column].text)).collect()
    });
    let lines: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0).min(200);
    let widths: Vec<usize> = (0..columns.len()).map(width).collect();
    let mut text = String::new();
    for line in &lines {
        let cells = line.iter().zip(&columns).zip(&widths).map(|((cell, &column), &width)| match is_text(column) {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        });
        text += cells.collect::<Vec<_>>().join("  ").trim_end();
        text += "\n";
    }
    text
}
