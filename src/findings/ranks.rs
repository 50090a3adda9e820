//! The straggler: the rank that the others wait for in collectives.
//!
//! A collective ends on all ranks together, so the rank that comes last spends least time in it, and what the others
//! spend beyond that is waiting. Durations alone tell this, so the ranks' clocks need not agree.

use super::{Evidence, Finding, Rule};
use crate::base::counted;
use crate::table::{Table, TableId, duration, percent};

/// Of the GPU time of all ranks.
const WAIT_THRESHOLD_PCT: f64 = 5.0;
/// Of all waiting. With less, no one rank is to blame.
const STRAGGLER_THRESHOLD_PCT: f64 = 60.0;

/// A wait in the first collective of this many times the mean wait in the later ones comes from a late start.
const LATE_START_FACTOR: f64 = 5.0;

pub const RULES: &[Rule] = &[
    Rule { tables: &[TableId::RANKS, TableId::RANK_STEPS, TableId::DEVICES], check: straggler },
    Rule { tables: &[TableId::RANKS, TableId::TOTALS], check: late_start },
];

#[derive(Clone, Copy, Default)]
struct Blame {
    /// Of all other ranks together.
    waited: f64,
    steps: usize,
}

fn number(table: &Table, row: usize, column: &str) -> f64 {
    table.get(row, column).number().unwrap_or(0.0)
}

/// Which collectives are compared.
#[derive(Clone, Copy, PartialEq)]
enum Collectives {
    All,
    First,
    AllButFirst,
}

/// The row that came last, and how long the others waited. Rows with unlike collectives cannot be compared.
fn latest(table: &Table, rows: &[usize], which: Collectives) -> Option<(usize, f64)> {
    let collectives = |row: usize| table.get(row, "collectives").int().filter(|&count| count > 0);
    let time = |row: usize| {
        let (all, first) = (number(table, row, "communication_ns"), number(table, row, "first_collective_ns"));
        match which {
            Collectives::All => all,
            Collectives::First => first,
            Collectives::AllButFirst => all - first,
        }
    };
    let last = rows.iter().copied().min_by(|&a, &b| time(a).total_cmp(&time(b)))?;
    let is_alike = rows.len() > 1 && rows.iter().all(|&row| collectives(row) == collectives(last));
    collectives(last).filter(|_| is_alike).map(|_| (last, rows.iter().map(|&row| time(row) - time(last)).sum()))
}

/// The row of the rank that started late, and how long the others waited for it in the first collective.
fn late_starter(ranks: &Table) -> Option<(usize, f64)> {
    let rows: Vec<usize> = ranks.rows().collect();
    let (last, first_wait) = latest(ranks, &rows, Collectives::First)?;
    let (_, later_wait) = latest(ranks, &rows, Collectives::AllButFirst)?;
    let later = (number(ranks, last, "collectives") - 1.0).max(1.0);
    (first_wait > LATE_START_FACTOR * later_wait / later).then_some((last, first_wait))
}

/// For each row of `ranks`, over the steps that all ranks have in their means. Gives the number of these too.
fn blame_by_step(ranks: &Table, steps: &Table, which: Collectives) -> (Vec<Blame>, usize) {
    let (mut blames, mut compared) = (vec![Blame::default(); ranks.len()], 0);
    let mut by_name: std::collections::BTreeMap<&str, Vec<usize>> = Default::default();
    for row in steps.rows().filter(|&row| steps.get(row, "in_mean").int() != Some(0)) {
        by_name.entry(steps.get(row, "name").text().unwrap_or("")).or_default().push(row);
    }
    for rows in by_name.values().filter(|rows| rows.len() == ranks.len()) {
        if let Some((last, waited)) = latest(steps, rows, which)
            && let Some(rank) = ranks.find("rank", steps.get(last, "rank"))
        {
            // Where no rank waits, none is last.
            blames[rank].steps += usize::from(waited > 0.0);
            blames[rank].waited += waited;
            compared += 1;
        }
    }
    (blames, compared)
}

fn late_start(evidence: &Evidence) -> Option<Finding> {
    // The longest waits are pointed out already, from each rank's own recording.
    let is_known = evidence.sum(TableId::TOTALS, "late_start_ns") > Some(0.0)
        || evidence.sum(TableId::TOTALS, "warm_up_ns") > Some(0.0);
    let ranks = evidence.table(TableId::RANKS).filter(|ranks| !ranks.is_cut() && !is_known)?;
    let (row, waited) = late_starter(ranks)?;
    let share =
        Some(waited * 100.0 / evidence.sum(TableId::RANKS, "span_ns")?).filter(|&it| it >= WAIT_THRESHOLD_PCT)?;
    let rank = ranks.get(row, "rank").int()?;
    let sentence = format!(
        "The other ranks wait {} for rank {rank} once, in the first collective.",
        duration(waited / (ranks.len() as f64 - 1.0))
    );
    let advice = "That rank or its profiler may have started late. One wait does not make it a straggler.";
    let numbers = [("rank", rank as f64), ("waited_ns", waited), ("waited_pct", share)];
    Some(Finding::new("late-start", TableId::RANKS, sentence, advice, waited).with_numbers(&numbers).at(evidence, row))
}

fn straggler(evidence: &Evidence) -> Option<Finding> {
    let ranks = evidence.table(TableId::RANKS).filter(|ranks| !ranks.is_cut())?;
    let steps = evidence.table(TableId::RANK_STEPS).filter(|steps| !steps.is_cut());
    let which = if late_starter(ranks).is_some() { Collectives::AllButFirst } else { Collectives::All };
    let by_step = steps.map(|steps| blame_by_step(ranks, steps, which));
    let (mut blames, compared) = by_step.unwrap_or((vec![Blame::default(); ranks.len()], 0));
    if compared == 0 {
        let (last, waited) = latest(ranks, &ranks.rows().collect::<Vec<_>>(), which)?;
        blames[last].waited = waited;
    }
    let (row, blame) = blames.iter().enumerate().max_by(|a, b| a.1.waited.total_cmp(&b.1.waited))?;
    let waited: f64 = blames.iter().map(|blame| blame.waited).sum();
    // Waiting that compute hides costs nothing.
    let at_stake = waited.min(evidence.steady_sum(TableId::DEVICES, "communication_exposed_ns")?);
    let share = Some(at_stake * 100.0 / evidence.steady_sum(TableId::DEVICES, "span_ns")?)
        .filter(|&it| it >= WAIT_THRESHOLD_PCT)?;
    let (rank, others) = (ranks.get(row, "rank").int()?, ranks.len() as f64 - 1.0);
    let over_others = |column| {
        let own = number(ranks, row, column);
        own - (evidence.sum(TableId::RANKS, column).unwrap_or(own) - own) / others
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
        Finding::new("uneven-steps", TableId::RANKS, sentence, advice, at_stake)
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
        Finding::new("straggler", TableId::RANKS, sentence, advice, at_stake).at(evidence, row)
    };
    Some(finding.with_numbers(&numbers))
}
