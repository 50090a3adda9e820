//! Findings on a job that timed its own kernels.

use super::{Evidence, Finding, Rule};
use crate::display::{duration, percent};

/// Of the application's time.
const OUTSIDE_THRESHOLD_PCT: f64 = 30.0;
/// Of a rank's mean application time.
const EXCESS_THRESHOLD_PCT: f64 = 2.0;
const IMBALANCE_THRESHOLD_PCT: f64 = 20.0;

pub const RULES: &[Rule] = &[
    Rule { tables: &["totals"], check: outside_kernels },
    Rule { tables: &["processes", "kernels", "totals"], check: imbalance },
];

fn outside_kernels(evidence: &Evidence) -> Option<Finding> {
    let (outside, app) = (evidence.sum("totals", "outside_ns")?, evidence.sum("totals", "app_ns")?);
    let share = Some(outside * 100.0 / app).filter(|&share| share >= OUTSIDE_THRESHOLD_PCT)?;
    let sentence = format!(
        "{} of the application's time ({} of {}) is spent outside kernels.",
        percent(share),
        duration(outside),
        duration(app),
    );
    let advice =
        "Look for regions that take far longer than their kernels: communication, I/O, copies and serial code.";
    let numbers = [("outside_ns", outside), ("app_ns", app), ("outside_pct", share)];
    Some(Finding::new("outside-kernels", "phases", sentence, advice, outside).with_numbers(&numbers))
}

fn imbalance(evidence: &Evidence) -> Option<Finding> {
    let kernels = evidence.table("kernels")?;
    let number = |row, column| kernels.get(row, column).number();
    let uneven = kernels.rows().filter(|&row| number(row, "imbalance_pct") >= Some(IMBALANCE_THRESHOLD_PCT));
    let row = uneven.max_by_key(|&row| kernels.get(row, "excess_ns").int())?;
    let (excess, most, share) = (number(row, "excess_ns")?, number(row, "rank_max_ns")?, number(row, "imbalance_pct")?);
    let all = evidence.sum("totals", "app_ns")?.max(evidence.sum("totals", "kernel_ns")?);
    let ranks =
        evidence.sum("totals", "processes").filter(|ranks| excess * ranks * 100.0 >= all * EXCESS_THRESHOLD_PCT)?;
    let sentence = format!(
        "{} takes {} on {}, {} more than the mean of the ranks.",
        evidence.name("kernels", row, "name")?,
        duration(most),
        kernels.get(row, "slowest_rank").text()?,
        percent(share),
    );
    let advice =
        "The other ranks wait for this one at their next collective. Check its share of the work, and its node.";
    let numbers = [("excess_ns", excess), ("rank_max_ns", most), ("imbalance_pct", share)];
    let finding = Finding::new("rank-imbalance", "kernels", sentence, advice, excess * ranks);
    Some(finding.with_numbers(&numbers).at(evidence, row))
}
