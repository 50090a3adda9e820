//! Findings on a job that timed its own kernels.

use super::{Evidence, Finding, Rule};
use crate::base::counted;
use crate::table::{Table, TableId, duration, percent};

/// Of the application's time.
const OUTSIDE_THRESHOLD_PCT: f64 = 30.0;
/// Of a rank's mean application time.
const EXCESS_THRESHOLD_PCT: f64 = 2.0;
const IMBALANCE_THRESHOLD_PCT: f64 = 20.0;
/// Ranks that wait for one another end within this share of their time.
const MAX_SPREAD_OF_RANKS_PCT: f64 = 5.0;

pub const RULES: &[Rule] = &[
    Rule { tables: &[TableId::TOTALS, TableId::REGIONS], check: outside_kernels },
    Rule { tables: &[TableId::PROCESSES, TableId::KERNELS, TableId::TOTALS], check: imbalance },
];

fn outside_kernels(evidence: &Evidence) -> Option<Finding> {
    let total = |id| evidence.table(TableId::TOTALS).filter(|totals| !totals.rows().is_empty())?.get(0, id).number();
    // Of an abridged report, only what its regions state is sure.
    let (stated, app) = (total("min_outside_ns"), total("app_ns")?);
    let outside = stated.or(total("outside_ns"))?;
    let share = Some(outside * 100.0 / app).filter(|&share| share >= OUTSIDE_THRESHOLD_PCT && share.is_finite())?;
    let sentence = format!(
        "{}{} of the application's time ({} of {}{}) is spent outside kernels.",
        if stated.is_some() { "At least " } else { "" },
        percent(share),
        duration(outside),
        duration(app),
        total("processes")
            .map(|ranks| format!(", summed over {}", counted(ranks as usize, "rank")))
            .unwrap_or_default(),
    );
    let advice = match evidence.table(TableId::REGIONS) {
        Some(_) => {
            "Look for regions that take far longer than their kernels, and for time under no region: start-up, \
             communication, I/O, copies and serial code."
        }
        None => {
            "Put regions (Kokkos::Profiling::pushRegion) around start-up, communication, I/O and serial code to see \
             where it goes."
        }
    };
    let numbers = [("outside_ns", outside), ("app_ns", app), ("outside_pct", share)];
    Some(Finding::new("outside-kernels", TableId::PHASES, sentence, advice, outside).with_numbers(&numbers))
}

/// Processes that end far apart do not wait for one another, and may well be separate runs.
fn end_together(processes: &Table) -> bool {
    let times = || processes.rows().filter_map(|row| processes.get(row, "app_ns").number());
    let (least, most) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
    (most - least) * 100.0 <= most * MAX_SPREAD_OF_RANKS_PCT
}

fn imbalance(evidence: &Evidence) -> Option<Finding> {
    let kernels =
        evidence.table(TableId::KERNELS).filter(|_| evidence.table(TableId::PROCESSES).is_some_and(end_together))?;
    let number = |row, column| kernels.get(row, column).number();
    let uneven = kernels.rows().filter(|&row| number(row, "imbalance_pct") >= Some(IMBALANCE_THRESHOLD_PCT));
    let row = uneven.max_by_key(|&row| kernels.get(row, "excess_ns").int())?;
    let (excess, most, share) = (number(row, "excess_ns")?, number(row, "rank_max_ns")?, number(row, "imbalance_pct")?);
    let all = evidence.sum(TableId::TOTALS, "app_ns")?.max(evidence.sum(TableId::TOTALS, "kernel_ns")?);
    let ranks = evidence
        .sum(TableId::TOTALS, "processes")
        .filter(|ranks| excess * ranks * 100.0 >= all * EXCESS_THRESHOLD_PCT)?;
    let sentence = format!(
        "{} takes {} on {}, {} more than the mean of the ranks.",
        evidence.name(TableId::KERNELS, row, "name")?,
        duration(most),
        kernels.get(row, "slowest_rank").text()?,
        percent(share),
    );
    let advice =
        "If a collective follows, the other ranks wait there for this one. Check its share of the work, and its node.";
    let numbers = [("excess_ns", excess), ("rank_max_ns", most), ("imbalance_pct", share)];
    let finding = Finding::new("rank-imbalance", TableId::KERNELS, sentence, advice, excess * ranks);
    Some(finding.with_numbers(&numbers).at(evidence, row))
}
