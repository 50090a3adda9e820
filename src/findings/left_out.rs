//! Points out what the mean step and the other findings leave out, and how long it took.

use super::{Evidence, Finding, Rule};
use crate::base::counted;
use crate::table::{TableId, duration};

pub const INCOMPLETE_STEPS: &str = "incomplete-steps";
/// More steps than this are counted, not named.
const MAX_NAMED_STEPS: usize = 3;

pub const RULES: &[Rule] = &[
    Rule { tables: &[TableId::STEPS, TableId::TOTALS], check: warm_up },
    Rule { tables: &[TableId::STEPS, TableId::TOTALS], check: incomplete_steps },
    Rule { tables: &[TableId::DEVICES, TableId::TOTALS], check: stray_kernels },
    Rule { tables: &[TableId::DEVICES, TableId::TOTALS], check: long_first_collective },
];

fn positive_total(evidence: &Evidence, id: &str) -> Option<f64> {
    evidence.sum(TableId::TOTALS, id).filter(|&value| value > 0.0)
}

/// The name, reason and time of each step that is left out for a reason that `is_wanted`.
fn steps_left_out(evidence: &Evidence, is_wanted: fn(&str) -> bool) -> Vec<(&str, &str, Option<f64>)> {
    let Some(steps) = evidence.table(TableId::STEPS) else { return Vec::new() };
    let step = |row| {
        let reason = steps.get(row, "left_out").text().filter(|reason| is_wanted(reason))?;
        Some((steps.get(row, "name").text()?, reason, steps.get(row, "time_ns").number()))
    };
    steps.rows().filter_map(step).collect()
}

fn warm_up(evidence: &Evidence) -> Option<Finding> {
    let (count, time) = (positive_total(evidence, "warm_up_steps")?, evidence.sum(TableId::TOTALS, "warm_up_ns")?);
    let mean = positive_total(evidence, "step_ns");
    let subject = match steps_left_out(evidence, |reason| reason == "warm-up")[..] {
        [(name, ..)] if count == 1.0 => format!("The first step, {name}, is warm-up: it takes"),
        _ if count == 1.0 => "The first step is warm-up: it takes".into(),
        _ => format!("The first {count} steps are warm-up: they take"),
    };
    let against = mean.map(|mean| format!(", against {} for a later step", duration(mean))).unwrap_or_default();
    let sentence = format!("{subject} {}{against}.", duration(time));
    let advice = "The mean step and the findings on GPU time leave it out. The tables and other totals include it.";
    let numbers = [("warm_up_steps", count), ("warm_up_ns", time), ("step_ns", mean.unwrap_or(f64::NAN))];
    Some(Finding::new("warm-up", TableId::STEPS, sentence, advice, time).with_numbers(&numbers))
}

fn incomplete_steps(evidence: &Evidence) -> Option<Finding> {
    let (count, time) =
        (positive_total(evidence, "incomplete_steps")?, evidence.sum(TableId::TOTALS, "incomplete_steps_ns")?);
    let steps = steps_left_out(evidence, |reason| reason != "warm-up");
    let explain = |&(name, reason, time): &(&str, &str, Option<f64>)| {
        let why = match reason {
            "stub" => "is the stub that stopping the profiler leaves",
            "cut" => "is cut off by the end of the recording",
            _ => "has launch calls whose kernels were not recorded",
        };
        format!("{name}{} {why}", time.map(|time| format!(" ({})", duration(time))).unwrap_or_default())
    };
    let sentence = if (1..=MAX_NAMED_STEPS).contains(&steps.len()) && steps.len() as f64 >= count {
        format!("Not in the mean step: {}.", steps.iter().map(explain).collect::<Vec<_>>().join("; "))
    } else {
        format!(
            "Not in the mean step: {} ({}) that the recording lacks part of.",
            counted(count as usize, "step"),
            duration(time)
        )
    };
    let finding = Finding { at_stake_ns: None, ..Finding::new(INCOMPLETE_STEPS, TableId::STEPS, sentence, "", 0.0) };
    Some(finding.with_numbers(&[("incomplete_steps", count), ("incomplete_steps_ns", time)]))
}

fn stray_kernels(evidence: &Evidence) -> Option<Finding> {
    let (count, time) = (positive_total(evidence, "strays")?, evidence.sum(TableId::TOTALS, "stray_ns")?);
    let steady = evidence.sum(TableId::TOTALS, "steady_span_ns")?;
    let subject = if count == 1.0 {
        "One stray kernel or copy runs".into()
    } else {
        format!("{count} stray kernels or copies run")
    };
    let sentence = format!(
        "{subject} far from the rest of the work, which adds {} to the GPU span. The rest spans {}.",
        duration(time),
        duration(steady)
    );
    let advice = "The findings on GPU time leave that stretch out. The GPU span and the idle share above include it.";
    let numbers = [("strays", count), ("stray_ns", time), ("steady_span_ns", steady)];
    Some(Finding::new("stray-kernels", TableId::DEVICES, sentence, advice, time).with_numbers(&numbers))
}

fn long_first_collective(evidence: &Evidence) -> Option<Finding> {
    let time = positive_total(evidence, "late_start_ns")?;
    let sentence = format!(
        "The first collective takes {}, far longer than any later one. It probably waits for a rank that started late.",
        duration(time)
    );
    let advice = "That happens once, often because the profilers start at different moments. The findings on GPU time leave it out.";
    Some(Finding::new("late-start", TableId::DEVICES, sentence, advice, time).with_numbers(&[("late_start_ns", time)]))
}
