//! The straggler: the rank that the others wait for in collectives.
//!
//! A collective ends on all ranks together, so the rank that comes last spends least time in it, and what the others
//! spend beyond that is waiting. Durations alone tell this, so the ranks' clocks need not agree.

use super::{Evidence, Finding, Rule};
use crate::display::{counted, duration, percent};
use crate::table::Table;

/// Of the GPU time of all ranks.
const WAIT_THRESHOLD_PCT: f64 = 5.0;
/// Of all waiting. With less, no one rank is to blame.
const STRAGGLER_THRESHOLD_PCT: f64 = 60.0;

pub const RULES: &[Rule] = &[Rule { tables: &["ranks", "rank-steps", "devices"], check: straggler }];

#[derive(Clone, Copy, Default)]
struct Blame {
    /// Of all other ranks together.
    waited: f64,
    steps: usize,
}

fn number(table: &Table, row: usize, column: &str) -> f64 {
    table.get(row, column).number().unwrap_or(0.0)
}

/// The row that came last, and how long the others waited. Rows with unlike collectives cannot be compared.
fn latest(table: &Table, rows: &[usize]) -> Option<(usize, f64)> {
    let collectives = |row: usize| table.get(row, "collectives").int().filter(|&count| count > 0);
    let time = |row: usize| number(table, row, "communication_ns");
    let last = rows.iter().copied().min_by(|&a, &b| time(a).total_cmp(&time(b)))?;
    let is_alike = rows.len() > 1 && rows.iter().all(|&row| collectives(row) == collectives(last));
    collectives(last).filter(|_| is_alike).map(|_| (last, rows.iter().map(|&row| time(row) - time(last)).sum()))
}

/// For each row of `ranks`, over the steps that all ranks have. Gives the number of these too.
fn blame_by_step(ranks: &Table, steps: &Table) -> (Vec<Blame>, usize) {
    let (mut blames, mut compared) = (vec![Blame::default(); ranks.len()], 0);
    let mut by_name: std::collections::BTreeMap<&str, Vec<usize>> = Default::default();
    steps.rows().for_each(|row| by_name.entry(steps.get(row, "name").text().unwrap_or("")).or_default().push(row));
    for rows in by_name.values().filter(|rows| rows.len() == ranks.len()) {
        if let Some((last, waited)) = latest(steps, rows)
            && let Some(rank) = ranks.find("rank", steps.get(last, "rank"))
        {
            blames[rank] = Blame { waited: blames[rank].waited + waited, steps: blames[rank].steps + 1 };
            compared += 1;
        }
    }
    (blames, compared)
}

fn straggler(evidence: &Evidence) -> Option<Finding> {
    let ranks = evidence.table("ranks").filter(|ranks| !ranks.is_cut())?;
    let steps = evidence.table("rank-steps").filter(|steps| !steps.is_cut());
    let (mut blames, compared) = steps.map_or((vec![Blame::default(); ranks.len()], 0), |it| blame_by_step(ranks, it));
    if compared == 0 {
        let (last, waited) = latest(ranks, &ranks.rows().collect::<Vec<_>>())?;
        blames[last].waited = waited;
    }
    let (row, blame) = blames.iter().enumerate().max_by(|a, b| a.1.waited.total_cmp(&b.1.waited))?;
    let waited: f64 = blames.iter().map(|blame| blame.waited).sum();
    // Waiting that compute hides costs nothing.
    let at_stake = waited.min(evidence.sum("devices", "communication_exposed_ns")?);
    let share = Some(at_stake * 100.0 / evidence.sum("ranks", "span_ns")?).filter(|&it| it >= WAIT_THRESHOLD_PCT)?;
    let (rank, others) = (ranks.get(row, "rank").int()?, ranks.len() as f64 - 1.0);
    let over_others = |column| {
        let own = number(ranks, row, column);
        own - (evidence.sum("ranks", column).unwrap_or(own) - own) / others
    };
    let (compute, idle, each) = (over_others("compute_ns"), over_others("wait_ns"), blame.waited / others);
    let when = match compared {
        0 => String::new(),
        _ => format!(" in {} of {}", blame.steps, counted(compared, "step")),
    };
    let numbers = [
        ("rank", rank as f64),
        ("waited_ns", waited),
        ("waited_pct", share),
        ("waited_for_rank_ns", blame.waited),
        ("more_compute_ns", compute),
        ("more_idle_ns", idle),
    ];
    let finding = if blame.waited * 100.0 < waited * STRAGGLER_THRESHOLD_PCT {
        let sentence = format!(
            "The ranks wait {} in collectives for whichever comes last, and that changes from step to step. \
             Rank {rank} holds them up the most: it is last{when}.",
            duration(waited),
        );
        let advice = "Look for what varies between steps: uneven batches, garbage collection, or waits for data.";
        Finding::new("uneven-steps", "ranks", sentence, advice, at_stake)
    } else {
        let (why, advice) = match compute.max(idle) {
            most if most * 2.0 < each => (String::new(), "Compare its timeline with another rank's."),
            most if most == compute => (
                format!(" It computes {} longer than they do.", duration(most)),
                "Check its share of the work, and whether its GPU is throttled.",
            ),
            most => (
                format!(" Its GPU is idle {} longer than theirs.", duration(most)),
                "Its host is late: check its data loading and logging, and what else runs on its node.",
            ),
        };
        let sentence = format!(
            "Rank {rank} is the straggler: it comes last to the collectives{when}, and the other ranks wait {} for it \
             on average. Waiting takes {} of GPU time.{why}",
            duration(each),
            percent(share),
        );
        Finding::new("straggler", "ranks", sentence, advice, at_stake).at(evidence, row)
    };
    Some(finding.with_numbers(&numbers))
}
