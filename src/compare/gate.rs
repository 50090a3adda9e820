//! The gate for CI: which time it judges, and when it cannot judge fairly.

use super::context::{SIDE_NAMES, capitalised};
use super::{Change, Comparison};
use crate::table::{Table, TableId};
use foldhash::HashMap;

/// Numbers of calls that differ by less are the same.
const SAME_CALLS_PCT: f64 = 1.0;

/// Two servers did the same work if their tokens an iteration, and their shares of decodes, differ by less.
const SAME_BATCHES_PCT: f64 = 10.0;

impl Comparison {
    /// The headline time, or a table's total. The error says why the runs cannot be judged fairly.
    pub fn judged(&self, table: Option<TableId>) -> Result<Change, String> {
        let obstacle = (self.why_nothing_compares().map(|(_, sentence)| sentence))
            .or_else(|| self.lack_of_kernels())
            .or_else(|| self.incompleteness())
            .or_else(|| self.unequal_ranks())
            .or_else(|| self.unequal_filters())
            .or_else(|| self.unequal_batches())
            .or_else(|| self.chosen_step_is_not_whole());
        if let Some(obstacle) = obstacle {
            return Err(obstacle);
        }
        let change = table.map_or_else(|| self.headline(), |name| self.table_total(name));
        let change = change.filter(|it| it.before.and(it.after).is_some()).ok_or("The runs share no known time.")?;
        if change.id == "step_ns" && table.is_none() {
            return Ok(change);
        }
        // Any other time is a sum, which grows with the amount of work that was recorded.
        match self.short_sums().or_else(|| self.unequal_steps()).or_else(|| self.unequal_rounds()) {
            Some(obstacle) => Err(obstacle),
            None => Ok(change),
        }
    }

    /// A sentence, where the mean iterations of two servers hold different work.
    pub(super) fn unequal_batches(&self) -> Option<String> {
        let per_iteration = |id: &str| {
            let [before, after] = self
                .sides
                .each_ref()
                .map(|side| Some(side.total(id)? / side.total("mean_steps").filter(|&count| count > 0.0)?));
            before.zip(after)
        };
        let advice = "so their mean iterations hold different work. Replay the same requests, or choose one iteration.";
        let (before, after) = per_iteration("decodes").map(|(before, after)| (before * 100.0, after * 100.0))?;
        if (before - after).abs() > SAME_BATCHES_PCT {
            return Some(format!("Decodes are {before:.0}% of the iterations before and {after:.0}% after, {advice}"));
        }
        let (before, after) = per_iteration("tokens")?;
        let differ = (before - after).abs() * 100.0 > before.max(after) * SAME_BATCHES_PCT;
        differ.then(|| format!("An iteration has {before:.1} tokens before and {after:.1} after, {advice}"))
    }

    fn chosen_step_is_not_whole(&self) -> Option<String> {
        self.sides.iter().zip(SIDE_NAMES).find_map(|(side, name)| {
            let step = side.about.filter.step.as_ref().filter(|_| side.total("incomplete_steps") > Some(0.0))?;
            Some(format!("{step} is not whole in {name}."))
        })
    }

    fn short_sums(&self) -> Option<String> {
        self.sides.iter().zip(SIDE_NAMES).find_map(|(side, name)| {
            let codes = ["unfinished-launches", "untimed-launch"];
            let notice = side.about.notices.iter().find(|notice| codes.contains(&notice.code.as_str()))?;
            Some(format!("{} lacks the times of some kernels ({}).", capitalised(name), notice.file))
        })
    }

    /// A sentence, where the runs hold different numbers of steps and their sums are not divided by them.
    pub(super) fn unequal_steps(&self) -> Option<String> {
        let steps @ [before, after] = self.steps()?;
        // Format version 1 counted the stub as a step. The numbers of launches still tell.
        let may_be_stubs = self.sides[0].about.definitions != self.sides[1].about.definitions
            && (before - after).abs() <= self.sides[0].about.ranks.len().max(1) as f64;
        (before != after && steps != self.divisors && !may_be_stubs).then(|| {
            format!(
                "The runs hold {before} and {after} steps, so their sums differ for that alone. Compare them by step."
            )
        })
    }

    /// A sentence, where one run repeats the same work more often than the other.
    pub(super) fn unequal_rounds(&self) -> Option<String> {
        if let Some(units) = self.pair(TableId::UNITS).or_else(|| self.pair(TableId::BUILD_STEPS)) {
            return partial_build(units);
        }
        let (pair, noun, measure) = match self.pair(TableId::KERNELS) {
            Some(kernels) => (kernels, "launches of most kernels", "total_ns"),
            None => (self.pair(TableId::SPANS)?, "calls of most spans", "self_ns"),
        };
        let rows = calls_and_times(pair, measure, self.divisors);
        [0, 1].into_iter().find_map(|fewer| {
            let more = 1 - fewer;
            let has_fewer = |row: &&[(f64, f64); 2]| {
                row[fewer].0 > 0.0 && row[fewer].0 * (100.0 + SAME_CALLS_PCT) < row[more].0 * 100.0
            };
            // Fusing or adding a kernel changes a few rows. Recording fewer rounds changes most of those that repeat.
            let repeating = rows.values().filter(|row| (0..2).any(|side| row[side].0 * self.divisors[side] > 1.0)).count();
            let changed: Vec<_> = rows.values().filter(has_fewer).collect();
            let holds_most_time = |side: usize| {
                changed.iter().map(|row| row[side].1).sum::<f64>() * 2.0 > rows.values().map(|row| row[side].1).sum()
            };
            let calls = |side: usize| changed.iter().map(|row| row[side].0).sum::<f64>();
            (changed.len() * 2 > repeating && holds_most_time(fewer) && holds_most_time(more)).then(|| {
                format!(
                    "{} has only {:.0}% as many {noun}, so it recorded less of the same work. Record the same number of \
                     rounds, or mark steps.",
                    capitalised(SIDE_NAMES[fewer]),
                    calls(fewer) * 100.0 / calls(more)
                )
            })
        })
    }
}

/// By name, for each run. A name that a cut table may hide is left out.
fn calls_and_times<'a>(pair: [&'a Table; 2], measure: &str, divisors: [f64; 2]) -> HashMap<&'a str, [(f64, f64); 2]> {
    let mut rows: HashMap<&str, [(f64, f64); 2]> = HashMap::default();
    for (side, table) in pair.into_iter().enumerate() {
        for row in table.rows() {
            let number = |id| table.get(row, id).number();
            let (calls, time) = &mut rows.entry(table.get(row, "name").text().unwrap_or_default()).or_default()[side];
            *calls += number("calls").unwrap_or(0.0) / divisors[side];
            *time += number(measure).or(number("total_ns")).unwrap_or(0.0);
        }
    }
    rows.retain(|_, row| (0..2).all(|side| row[side].0 > 0.0 || !pair[side].is_cut()));
    rows
}

/// A sentence, where one build compiled only a small part of what the other did, as an incremental build does.
fn partial_build(pair: [&Table; 2]) -> Option<String> {
    let names = pair.map(|table| foldhash::HashSet::from_iter(table.rows().map(|row| table.get(row, "name").text())));
    let side = (0..2)
        .find(|&side| names[side].len() * 2 <= names[1 - side].len() && names[side].is_subset(&names[1 - side]))?;
    (!pair[side].is_cut() && !names[side].is_empty()).then(|| {
        format!(
            "{} holds {} of the other's {} build steps, so it recorded less of the same work. Compare two full builds.",
            capitalised(SIDE_NAMES[side]),
            names[side].len(),
            names[1 - side].len()
        )
    })
}
