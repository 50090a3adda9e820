//! The list of rules, and how they are run.

use super::{Finding, build, gpu, left_out, model, ranks, throughput, timers};
use crate::base::short_names;
use crate::table::{Listing, Table, TableId};
use std::rc::Rc;

const MAX_FINDINGS: usize = 5;

pub struct Rule {
    /// It runs only where the run has the first of these. It gets those of the others that the run has.
    pub tables: &'static [TableId],
    pub check: fn(&Evidence) -> Option<Finding>,
}

const RULES: &[&[Rule]] = &[
    build::RULES,
    throughput::RULES,
    timers::RULES,
    super::waves::RULES,
    ranks::RULES,
    left_out::RULES,
    model::RULES,
    gpu::RULES, // one line a family
];

/// The merged tables that the rules asked for.
pub struct Evidence(pub Vec<Rc<Listing>>);

impl Evidence {
    pub fn listing(&self, name: TableId) -> Option<&Listing> {
        self.0.iter().find(|listing| listing.table.id == name).map(Rc::as_ref)
    }

    pub fn table(&self, name: TableId) -> Option<&Table> {
        self.listing(name).map(|listing| &listing.table)
    }

    /// A cell that holds a name, shortened for a sentence.
    pub fn name(&self, table: TableId, row: usize, column: &str) -> Option<String> {
        Some(short_names(&[self.table(table)?.get(row, column).text()?]).remove(0))
    }

    /// The id of the column that holds another's values for the steady state, or that other's id if there is none.
    pub fn steady_column(&self, table: TableId, column: &str) -> String {
        let steady = format!("steady_{column}");
        if self.table(table).is_some_and(|table| table.column(&steady).is_some()) { steady } else { column.into() }
    }

    /// Like [`Self::sum`], without warm-up and stray kernels.
    pub fn steady_sum(&self, table: TableId, column: &str) -> Option<f64> {
        self.sum(table, &self.steady_column(table, column))
    }

    /// The sum of a column's known cells.
    pub fn sum(&self, table: TableId, column: &str) -> Option<f64> {
        let table = self.table(table)?;
        Some(table.whole(table.column(column)?))
    }
}

fn rules_for(has: impl Fn(TableId) -> bool) -> impl Iterator<Item = &'static Rule> {
    RULES.iter().copied().flatten().filter(move |rule| has(rule.tables[0]))
}

pub fn tables_needed(has: impl Fn(TableId) -> bool + Copy) -> Vec<TableId> {
    rules_for(has).flat_map(|rule| rule.tables).copied().filter(|&table| has(table)).collect()
}

/// The findings with the most time at stake, largest first. What the others leave out is always said, and before them.
pub fn find(evidence: &Evidence) -> Vec<Finding> {
    let rules = rules_for(|table| evidence.table(table).is_some());
    let (mut context, mut findings, mut remarks) = (Vec::new(), Vec::<Finding>::new(), Vec::new());
    for finding in rules.filter_map(|rule| (rule.check)(evidence)) {
        if finding.offers_steady_state() {
            context.push(finding);
        } else if finding.rule == left_out::INCOMPLETE_STEPS {
            remarks.push(finding);
        } else {
            findings.insert(findings.partition_point(|other| other.at_stake_ns >= finding.at_stake_ns), finding);
        }
    }
    findings.truncate(MAX_FINDINGS);
    [context, findings, remarks].concat()
}

impl Finding {
    /// Points at a row of its table.
    pub fn at(mut self, evidence: &Evidence, row: usize) -> Self {
        let listing = self.evidence.table.and_then(|table| evidence.listing(table));
        self.evidence.row = listing.map(|listing| listing.key(row));
        self
    }
}
