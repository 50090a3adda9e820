//! A verdict and a few lines of Markdown, to paste in a ticket or a pull request.

use super::name_column;
use crate::base::counted;
use crate::compare::Comparison;
use crate::run::{Finding, Metadata};
use crate::table::{Unit, Window, markdown_text};

/// How many rows of its main table a brief has.
pub const BRIEF_ROWS: usize = 5;
const MAX_SENTENCES: usize = 5;
/// A headline time that moves by less is about the same.
const NOTABLE_PCT: f64 = 3.0;
/// Of the usual columns of a table, those that fit beside a name in a comment.
const MAX_COLUMNS: usize = 6;

fn table_line(cells: impl IntoIterator<Item = String>) -> String {
    format!("| {} |\n", cells.into_iter().collect::<Vec<_>>().join(" | "))
}

/// With short names. `note` says what the rows are narrowed to.
fn rows_table(window: &Window, note: &str) -> String {
    let name = name_column(window);
    let is_known = |&at: &usize| Some(at) == name || window.rows.iter().any(|row| !row.cells[at].exact.is_empty());
    let is_kept = |&(place, at): &(usize, usize)| place < MAX_COLUMNS || Some(at) == window.bar_column();
    let columns: Vec<usize> =
        (0..window.columns.len()).filter(is_known).enumerate().filter(is_kept).map(|(_, at)| at).collect();
    let mut text = String::from("\n");
    text += &table_line(columns.iter().map(|&at| markdown_text(&window.columns[at].label)));
    text +=
        &table_line(columns.iter().map(|&at| if window.columns[at].unit.is_text() { "---" } else { "---:" }.into()));
    for row in &window.rows {
        let indent = |at| "· ".repeat(if Some(at) == name { row.depth } else { 0 });
        text += &table_line(columns.iter().map(|&at| indent(at) + &markdown_text(&row.cells[at].text)));
    }
    if window.selected_rows > window.rows.len() {
        text += &format!("\nThe first {} of {}.\n", window.rows.len(), counted(window.selected_rows, "row"));
    }
    if !note.is_empty() {
        text += &format!("\nOnly {}.\n", markdown_text(note));
    }
    text
}

fn bullets<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let lines = findings
        .into_iter()
        .take(MAX_SENTENCES)
        .map(|it| format!("* {}\n", markdown_text(&it.sentence.replace('`', ""))));
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

/// A pasted text must not hide that its numbers are short.
fn warnings(about: &Metadata) -> String {
    let notices = about.notices.iter().filter(|notice| !notice.is_quiet());
    notices.map(|notice| format!("\n> {}\n", markdown_text(&notice.to_string()))).collect()
}

/// `rows` are a table's first rows, with what they are narrowed to.
pub fn run_brief(about: &Metadata, totals: &Window, findings: &[Finding], rows: Option<(&Window, &str)>) -> String {
    let cells = totals.columns.iter().zip(totals.rows.iter().flat_map(|row| &row.cells));
    let numbers: Vec<String> = cells
        .filter(|(_, cell)| !cell.exact.is_empty())
        .map(|(column, cell)| format!("{} {}", column.label, cell.text))
        .collect();
    let verdict = findings.first().map_or("Nothing stands out.".into(), |first| first.sentence.replace('`', ""));
    let mut text = format!("**{}**\n\n", markdown_text(&verdict));
    text += &format!("{} ({}): ", markdown_text(&about.name), markdown_text(&about.facts().join(" · ")));
    text += &format!("{}\n", markdown_text(&numbers.join(" · ")));
    text += &bullets(findings.iter().skip(1));
    text.extend(rows.map(|(window, note)| rows_table(window, note)));
    text + &warnings(about)
}

fn verdict(comparison: &Comparison) -> String {
    let change = match comparison.judged(None) {
        Ok(change) => change,
        Err(reason) => return format!("No verdict. {reason}"),
    };
    let word = match change.percent() {
        Some(percent) if percent.abs() < NOTABLE_PCT => "About the same",
        _ if change.after < change.before => "Faster",
        _ => "Slower",
    };
    let [before, after, percent] = change.texts();
    format!("{word}. {} went from {before} to {after} ({percent}).", change.label)
}

/// `abouts` are of the run before and the run after.
pub fn comparison_brief(comparison: &Comparison, abouts: [&Metadata; 2], rows: Option<(&Window, &str)>) -> String {
    let [before, after] = abouts;
    let verdict = verdict(comparison);
    let mut text = format!(
        "**{}**\n\n{} against {}",
        markdown_text(&verdict),
        markdown_text(&after.name),
        markdown_text(&before.name)
    );
    if after.filter.is_active() {
        text += &format!(", only {}", markdown_text(&after.filter.describe()));
    }
    if comparison.divisors() != [1.0; 2] {
        text += ", by step";
    }
    text += ".\n";
    text += &bullets(comparison.sentences().iter().filter(|it| !verdict.ends_with(&it.sentence)));
    let mut totals = comparison.totals();
    totals.retain(|change| change.before != change.after || matches!(change.unit, Unit::Nanos | Unit::Cycles));
    if !totals.is_empty() {
        text += "\n| Total | Before | After | Change |\n| --- | ---: | ---: | ---: |\n";
    }
    for change in totals {
        text += &table_line([change.label.clone()].into_iter().chain(change.texts()).map(|cell| markdown_text(&cell)));
    }
    text.extend(rows.map(|(window, note)| rows_table(window, note)));
    text + &warnings(before) + &warnings(after)
}
