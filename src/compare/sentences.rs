//! A comparison in a few sentences.

use super::rows::{ADDED, REMOVED, WITHIN_SPREAD};
use super::{Change, Comparison, comparable_tables};
use crate::catalog::table_title;
use crate::display::{counted, duration};
use crate::findings::Finding;
use crate::sorting::SharedSort;
use crate::table::{Listing, Unit};

/// A total that changes by less has hardly moved, and a phase or row that changes by less of its table is not named.
const NOTABLE_PCT: f64 = 3.0;
const MOST_ROWS_NAMED: usize = 2;

fn moved(before: f64, after: f64) -> String {
    format!("{} from {} to {}", if after < before { "fell" } else { "rose" }, duration(before), duration(after))
}

/// The times of a compared row, if it changed notably.
fn notable(listing: &Listing, row: usize) -> Option<(f64, f64)> {
    let table = &listing.table;
    let columns = table.column("before").zip(table.column("after"))?;
    let (before, after) = (table.cell(row, columns.0).number()?, table.cell(row, columns.1).number()?);
    let least = table.whole(columns.0).max(table.whole(columns.1)) * NOTABLE_PCT / 100.0;
    let is_noise = table.get(row, "status").text() == Some(WITHIN_SPREAD);
    (table.columns()[columns.0].unit == Unit::Nanos && (after - before).abs() > least && !is_noise)
        .then_some((before, after))
}

fn finding(rule: &str, table: &str, sentence: String, (before, after): (f64, f64)) -> Finding {
    Finding::new(rule, table, sentence, "", (after - before).abs())
        .with_numbers(&[("before_ns", before), ("after_ns", after)])
}

impl Comparison {
    /// The phase that changed most, the rows behind that, and what stayed as it was.
    pub fn sentences(&self) -> Vec<Finding> {
        let names = comparable_tables(|name| self.pair(name).is_some());
        let listings: Vec<Listing> = names.iter().filter_map(|name| self.table(name)).map(Listing::new).collect();
        let phase = listings.iter().find(|listing| listing.table.name == "phases").and_then(largest_phase);
        // A step's name says nothing of why it changed.
        let mut rows: Vec<Finding> =
            listings.iter().filter(|it| it.table.name != "steps").filter_map(largest_row).collect();
        rows.arrange_by_key(|finding| std::cmp::Reverse(finding.at_stake_ns));
        let least = phase.as_ref().and_then(|phase| phase.at_stake_ns).map(|change| change / 4);
        rows.retain(|row| row.at_stake_ns >= least);
        rows.truncate(MOST_ROWS_NAMED);

        let mut findings: Vec<Finding> = self.unequal_steps().into_iter().chain(phase).chain(rows).collect();
        let is_same =
            |listing: &Listing| listing.table.rows().all(|row| listing.table.get(row, "size").number() <= Some(0.0));
        let mut times = self.totals().into_iter().filter(|change| change.unit == Unit::Nanos);
        if listings.iter().all(is_same) && self.totals().iter().all(|change| change.before == change.after) {
            findings.push(Finding::remark("no-change", "Nothing changed.".into()));
        } else if let Some(steady) = times.find(|change| change.percent().is_some_and(|pct| pct.abs() < NOTABLE_PCT)) {
            findings.push(hardly_moved(&steady));
        }
        findings.extend(listings.iter().find_map(similar_names));
        findings
    }

    fn unequal_steps(&self) -> Option<Finding> {
        let [before, after] = self.steps().filter(|&steps| steps[0] != steps[1] && steps != self.divisors)?;
        let sentence = format!(
            "The runs hold {before} and {after} steps, so their sums differ for that alone. Compare them by step."
        );
        Some(Finding::remark("unequal-steps", sentence))
    }
}

fn hardly_moved(change: &Change) -> Finding {
    let [before, after, percent] = change.texts();
    Finding::remark("hardly-moved", format!("{} hardly moved: from {before} to {after} ({percent}).", change.label))
}

fn largest_phase(phases: &Listing) -> Option<Finding> {
    // Siblings come largest change first, so the largest child of a row is the next row.
    let first_child =
        |row: usize| Some(row + 1).filter(|&next| next < phases.table.len() && phases.depth(next) > phases.depth(row));
    let has_one_root = phases.table.rows().filter(|&row| phases.depth(row) == 0).count() == 1;
    let row = phases.table.rows().next().map(|root| first_child(root).filter(|_| has_one_root).unwrap_or(root))?;
    let (before, after) = notable(phases, row)?;
    let explains = |&child: &usize| notable(phases, child).is_some_and(|(was, is)| (is - was) / (after - before) > 0.5);
    let within = first_child(row).filter(explains).map(|child| format!(", mostly in “{}”", phases.text(child, 0)));
    let sentence = format!("{} time {}{}.", phases.text(row, 0), moved(before, after), within.unwrap_or_default());
    Some(finding("changed-phase", "phases", sentence, (before, after)))
}

fn largest_row(listing: &Listing) -> Option<Finding> {
    let table = &listing.table;
    let (name, row) = (table.column("name")?, table.rows().find(|&row| table.get(row, "name").is_known())?);
    let (before, after) = notable(listing, row)?;
    let change = match table.get(row, "status").text() {
        Some(ADDED) => format!("is new, and takes {}", duration(after)),
        Some(REMOVED) => format!("took {}, and is gone", duration(before)),
        _ => moved(before, after),
    };
    let sentence = format!("{}: {} {change}.", table_title(&table.name), listing.text(row, name));
    Some(finding("changed-row", &table.name, sentence, (before, after)))
}

fn similar_names(listing: &Listing) -> Option<Finding> {
    let table = &listing.table;
    let is_offered =
        |&row: &usize| table.get(row, "similar").is_known() && table.get(row, "status").text() == Some(ADDED);
    let count = Some(table.rows().filter(is_offered).count()).filter(|&count| count > 0 && table.name == "kernels")?;
    let sentence = format!(
        "Only template arguments or a generated suffix are new in {}. Match similar names to line them up.",
        counted(count, "added kernel")
    );
    Some(Finding::remark("similar-names", sentence))
}
