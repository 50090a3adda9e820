//! A comparison in a few sentences: how the runs differ, what the headline did, and why.

use super::rows::{ADDED, REMOVED, UNKNOWN, WITHIN_SPREAD};
use super::{Change, Comparison, comparable_tables};
use crate::base::counted;
use crate::catalog::table_title;
use crate::run::Finding;
use crate::table::{Listing, TableId, Unit, duration};

/// A total that changes by less has hardly moved, and a phase or row that changes by less of its table is not named.
pub const NOTABLE_PCT: f64 = 3.0;
const MAX_ROWS_NAMED: usize = 2;

pub fn moved(before: f64, after: f64) -> String {
    format!("{} from {} to {}", if after < before { "fell" } else { "rose" }, duration(before), duration(after))
}

pub fn finding(rule: &str, table: TableId, sentence: String, (before, after): (f64, f64)) -> Finding {
    Finding::new(rule, table, sentence, "", (after - before).abs())
        .with_numbers(&[("before_ns", before), ("after_ns", after)])
}

/// A row of a compared table whose change is no noise.
pub struct ChangedRow {
    pub row: usize,
    /// Where a cut summary lacks the row, that side is the most that it can be.
    pub before: f64,
    pub after: f64,
    /// What happened to it, as the rest of a sentence that begins with its name.
    pub predicate: String,
}

impl ChangedRow {
    pub fn of(listing: &Listing, row: usize) -> Option<Self> {
        let table = &listing.table;
        let number = |id| table.get(row, id).number();
        let size = number("size").filter(|&size| size > 0.0)?;
        let (before, after, predicate) = match (table.get(row, "status").text(), number("before"), number("after")) {
            (Some(WITHIN_SPREAD), ..) => return None,
            (Some(ADDED), _, Some(after)) => (0.0, after, format!("is new, and takes {}", duration(after))),
            (Some(REMOVED), Some(before), _) => (before, 0.0, format!("took {}, and is gone", duration(before))),
            (Some(UNKNOWN), _, Some(after)) => (
                after - size,
                after,
                format!("takes {}, at least {} more than before", duration(after), duration(size)),
            ),
            (Some(UNKNOWN), Some(before), _) => (
                before,
                before - size,
                format!("took {}, and takes at least {} less", duration(before), duration(size)),
            ),
            (_, before, after) => (before?, after?, moved(before?, after?)),
        };
        (table.columns()[table.column("before")?].unit == Unit::Nanos).then_some(Self { row, before, after, predicate })
    }

    pub fn change(&self) -> f64 {
        self.after - self.before
    }

    fn notable(listing: &Listing, row: usize) -> Option<Self> {
        let table = &listing.table;
        let whole = table.whole(table.column("before")?).max(table.whole(table.column("after")?));
        Self::of(listing, row).filter(|changed| changed.change().abs() * 100.0 > whole * NOTABLE_PCT)
    }
}

impl Comparison {
    pub fn sentences(&self) -> Vec<Finding> {
        let mut findings = self.context();
        if self.why_nothing_compares().is_some() {
            return findings;
        }
        let names = comparable_tables(|name| self.pair(name).is_some());
        let listings: Vec<Listing> = names.iter().filter_map(|&name| self.table(name)).map(Listing::new).collect();
        let is_same =
            |listing: &Listing| listing.table.rows().all(|row| listing.table.get(row, "size").number() <= Some(0.0));
        if listings.iter().all(is_same) && self.totals().iter().all(|change| change.before == change.after) {
            findings.push(Finding::remark("no-change", "Nothing changed.".into()));
            return findings;
        }

        // Sums over different numbers of steps say nothing of a cause, so those are explained by step.
        let by_step =
            self.steps().filter(|_| self.unequal_steps().is_some()).map(|divisors| Self { divisors, ..self.clone() });
        let explained = by_step.as_ref().unwrap_or(self);
        findings.extend(self.unequal_steps().map(|sentence| Finding::remark("unequal-steps", sentence)));
        if self.headline().is_none_or(|headline| headline.id != "step_ns") && by_step.is_none() {
            findings.extend(self.unequal_rounds().map(|sentence| Finding::remark("unequal-work", sentence)));
        }
        let causes = match self.pair(TableId::DEVICES) {
            Some(_) => explained.gpu_causes(),
            None => explained.other_causes(),
        };
        findings.extend(causes);
        let mut times = self.totals().into_iter().filter(|change| change.unit == Unit::Nanos);
        if let Some(steady) = times.find(|change| change.percent().is_some_and(|pct| pct.abs() < NOTABLE_PCT))
            && self.pair(TableId::DEVICES).is_none()
        {
            findings.push(hardly_moved(&steady));
        }
        findings.extend(self.left_out());
        findings.extend(listings.iter().find_map(similar_names));
        findings
    }

    /// ` a step`, where sums are divided by the steps.
    pub(super) fn unit_of_work(&self) -> &'static str {
        if self.divisors == [1.0; 2] { "" } else { " a step" }
    }

    /// The phase that changed most, and the rows behind that.
    fn other_causes(&self) -> Vec<Finding> {
        // A host's tree and spans add up all threads, the sleeping ones too.
        let working = self.working_spans();
        let phases = self.table(TableId::PHASES).map(Listing::new).filter(|_| working.is_none());
        let phase = phases.as_ref().and_then(|phases| self.largest_phase(phases));
        // The name of a step or a rank says nothing of why it changed.
        let is_cause = |name: TableId| {
            ![TableId::STEPS, TableId::PROCESSES].contains(&name) && (name != TableId::SPANS || working.is_none())
        };
        let names = comparable_tables(|name| is_cause(name) && self.pair(name).is_some());
        let listings = names.iter().filter_map(|&name| self.table(name)).chain(working).map(Listing::new);
        let mut rows: Vec<Finding> = listings.filter_map(|listing| self.largest_row(&listing)).collect();
        rows.sort_by_key(|finding| std::cmp::Reverse(finding.at_stake_ns));
        let least = phase.as_ref().and_then(|phase| phase.at_stake_ns).map(|change| change / 4);
        rows.retain(|row| row.at_stake_ns >= least);
        rows.truncate(MAX_ROWS_NAMED);
        phase.into_iter().chain(rows).collect()
    }

    /// The spans compared by their self time on the threads that work, where a run has other threads too.
    fn working_spans(&self) -> Option<crate::table::Table> {
        let pair = self.pair(TableId::SPANS)?;
        let whole = |table: &crate::table::Table, id| table.column(id).map(|column| table.whole(column));
        let has_background = |table: &&_| whole(table, "working_self_ns") < whole(table, "self_ns");
        pair.iter().find(|table| has_background(table))?;
        self.host_table(TableId::SPANS, "working_self_ns")
    }

    fn largest_phase(&self, phases: &Listing) -> Option<Finding> {
        // Siblings come largest change first, so the largest child of a row is the next row.
        let first_child = |row: usize| {
            Some(row + 1).filter(|&next| next < phases.table.len() && phases.depth(next) > phases.depth(row))
        };
        let has_one_root = phases.table.rows().filter(|&row| phases.depth(row) == 0).count() == 1;
        let row = phases.table.rows().next().map(|root| first_child(root).filter(|_| has_one_root).unwrap_or(root))?;
        let phase = ChangedRow::notable(phases, row)?;
        let explains =
            |&child: &usize| ChangedRow::notable(phases, child).is_some_and(|it| it.change() / phase.change() > 0.5);
        let within = first_child(row).filter(explains).map(|child| format!(", mostly in “{}”", phases.text(child, 0)));
        let (name, per) = (phases.text(row, 0), self.unit_of_work());
        let sentence = format!("{name} time {}{per}{}.", moved(phase.before, phase.after), within.unwrap_or_default());
        Some(finding("changed-phase", TableId::PHASES, sentence, (phase.before, phase.after)))
    }

    fn largest_row(&self, listing: &Listing) -> Option<Finding> {
        let table = &listing.table;
        let is_candidate =
            |&row: &usize| table.get(row, "name").is_known() && table.get(row, "status").text() != Some(WITHIN_SPREAD);
        let changed = ChangedRow::notable(listing, table.rows().find(is_candidate)?)?;
        let (title, name) = (table_title(table.id), listing.text(changed.row, table.column("name")?));
        let sentence = format!("{title}: {name} {}{}.", changed.predicate, self.unit_of_work());
        Some(finding("changed-row", table.id, sentence, (changed.before, changed.after)))
    }
}

pub fn hardly_moved(change: &Change) -> Finding {
    let [before, after, percent] = change.texts();
    Finding::remark("hardly-moved", format!("{} hardly moved: from {before} to {after} ({percent}).", change.label))
}

fn similar_names(listing: &Listing) -> Option<Finding> {
    let table = &listing.table;
    let is_offered =
        |&row: &usize| table.get(row, "similar").is_known() && table.get(row, "status").text() == Some(ADDED);
    let count =
        Some(table.rows().filter(is_offered).count()).filter(|&count| count > 0 && table.id == TableId::KERNELS)?;
    let sentence = format!(
        "Only template arguments or a generated suffix are new in {}. Match similar names to line them up.",
        counted(count, "added kernel")
    );
    Some(Finding::remark("similar-names", sentence))
}
