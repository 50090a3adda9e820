//! Findings on how a GPU's time is spent.

use super::{Evidence, Finding, Rule};
use crate::display::{counted, duration, grouped, percent};

/// Of the devices' spans.
const IDLE_THRESHOLD_PCT: f64 = 10.0;
const EXPOSED_THRESHOLD_PCT: f64 = 5.0;
const COPIES_THRESHOLD_PCT: f64 = 10.0;
const SYNCS_THRESHOLD_PCT: f64 = 5.0;
const TINY_THRESHOLD_PCT: f64 = 10.0;
const FEWEST_TINY_LAUNCHES: f64 = 100.0;
/// A span of the host is the cause of the idle time if it holds this much of it.
const NAMED_THRESHOLD_PCT: f64 = 20.0;

pub const RULES: &[Rule] = &[
    Rule { tables: &["devices", "idle"], check: idle },
    Rule { tables: &["devices"], check: exposed_communication },
    Rule { tables: &["copies", "devices"], check: exposed_copies },
    Rule { tables: &["syncs", "devices"], check: blocking_calls },
    Rule { tables: &["devices", "kernels", "totals"], check: tiny_launches },
];

const IDLE_CAUSES: [(&str, &str, &str); 3] = [
    (
        "idle_host_ns",
        "waiting for the host to launch work",
        "The host cannot keep up. Larger batches, fused operators or graph launches give it less to do.",
    ),
    ("idle_kernel_ns", "in short gaps between kernels", "Fuse small kernels, or launch them as a graph."),
    (
        "idle_other_ns",
        "in longer gaps that no recorded launch call explains",
        "Look for waits on events, other streams or other processes.",
    ),
];

/// A time's share of the devices' spans, if it reaches the threshold.
fn share_of_span(evidence: &Evidence, time: f64, threshold_pct: f64) -> Option<f64> {
    Some(time * 100.0 / evidence.sum("devices", "span_ns")?).filter(|&share| share >= threshold_pct)
}

fn idle(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.sum("devices", column);
    let (idle, span) = (sum("idle_ns")?, sum("span_ns")?);
    let share = share_of_span(evidence, idle, IDLE_THRESHOLD_PCT)?;
    let causes = IDLE_CAUSES.iter().filter_map(|&(column, cause, advice)| Some((sum(column)?, cause, advice)));
    let (largest, cause, mut advice) = causes.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let subject = if evidence.table("devices")?.len() == 1 { "The GPU is" } else { "The GPUs are" };
    let mut sentence =
        format!("{subject} idle {} of the time ({} of {})", percent(share), duration(idle), duration(span));
    if evidence.table("idle").is_none() && sum("idle_host_ns")? == 0.0 && largest > sum("idle_kernel_ns")? {
        sentence += "; no launch calls are recorded that could tell why.";
        advice = "Record the runtime's calls too, and start after the program has warmed up.";
    } else {
        sentence += &format!("; {} of that is spent {cause}.", percent(largest * 100.0 / idle));
    }
    let named = evidence.table("idle").and_then(|spans| {
        let row = spans.rows().find(|&row| spans.get(row, "name").is_known())?;
        let time = spans.get(row, "total_ns").number().filter(|time| time * 100.0 >= idle * NAMED_THRESHOLD_PCT)?;
        Some((evidence.name("idle", row, "name")?, time))
    });
    if let Some((name, time)) = &named {
        sentence += &format!(" For {} the host is in {name}.", duration(*time));
        advice = "If it happens once, record after a warm-up. Otherwise make it faster, or move it off the thread that \
                  launches work.";
    }
    let span_time = named.map_or(f64::NAN, |(_, time)| time);
    let numbers = [
        ("idle_ns", idle),
        ("span_ns", span),
        ("idle_pct", share),
        ("largest_cause_ns", largest),
        ("host_span_ns", span_time),
    ];
    let table = if evidence.table("idle").is_some() { "idle" } else { "devices" };
    Some(Finding::new("gpu-idle", table, sentence, advice, idle).with_numbers(&numbers))
}

fn exposed_communication(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.sum("devices", column);
    let (exposed, all, span) = (sum("communication_exposed_ns")?, sum("communication_ns")?, sum("span_ns")?);
    let share = share_of_span(evidence, exposed, EXPOSED_THRESHOLD_PCT)?;
    let sentence = format!(
        "Communication runs with no compute beside it for {} ({} of GPU time); compute hides {} of all communication.",
        duration(exposed),
        percent(share),
        percent((all - exposed) * 100.0 / all),
    );
    let advice =
        "Start collectives earlier or in smaller buckets, and check whether one rank keeps the others waiting.";
    let numbers = [("exposed_ns", exposed), ("communication_ns", all), ("span_ns", span), ("exposed_pct", share)];
    Some(Finding::new("exposed-communication", "devices", sentence, advice, exposed).with_numbers(&numbers))
}

fn exposed_copies(evidence: &Evidence) -> Option<Finding> {
    let (exposed, copies) = (evidence.sum("devices", "copies_ns")?, evidence.table("copies")?);
    let share = share_of_span(evidence, exposed, COPIES_THRESHOLD_PCT)?;
    let row = copies.rows().next()?;
    let (longest, calls) = (copies.get(row, "total_ns").number()?, copies.get(row, "calls").number()?);
    let sentence = format!(
        "Copies and fills run with no kernel beside them for {} ({} of GPU time). {} takes the most: {} in {}.",
        duration(exposed),
        percent(share),
        evidence.name("copies", row, "name")?,
        duration(longest),
        counted(calls as usize, "call"),
    );
    let advice = "Keep data on the GPU, or copy it from pinned memory on a stream of its own while kernels run.";
    let numbers = [("copies_ns", exposed), ("copies_pct", share), ("longest_ns", longest), ("calls", calls)];
    Some(Finding::new("exposed-copies", "copies", sentence, advice, exposed).with_numbers(&numbers).at(evidence, row))
}

fn blocking_calls(evidence: &Evidence) -> Option<Finding> {
    let (idle, calls) = (evidence.sum("syncs", "total_ns")?, evidence.sum("syncs", "calls")?);
    let share = share_of_span(evidence, idle, SYNCS_THRESHOLD_PCT)?;
    let syncs = evidence.table("syncs")?;
    let row = syncs.rows().next()?;
    let largest = syncs.get(row, "total_ns").number()?;
    let sentence = format!(
        "The host waits for the GPU to run dry in {}, which leaves the GPU idle for {} ({} of GPU time). \
         {}{} costs the most: {}.",
        counted(calls as usize, "blocking call"),
        duration(idle),
        percent(share),
        evidence.name("syncs", row, "name")?,
        evidence.name("syncs", row, "caller").map(|caller| format!(" in {caller}")).unwrap_or_default(),
        duration(largest),
    );
    let advice = "Read results back later or less often, and copy asynchronously through pinned memory, so that the \
                  host stays ahead of the GPU.";
    let numbers = [("idle_ns", idle), ("idle_pct", share), ("calls", calls), ("largest_ns", largest)];
    Some(Finding::new("blocking-calls", "syncs", sentence, advice, idle).with_numbers(&numbers))
}

fn tiny_launches(evidence: &Evidence) -> Option<Finding> {
    let tiny = evidence.sum("devices", "tiny_launches").filter(|&tiny| tiny >= FEWEST_TINY_LAUNCHES)?;
    let (time, launches) = (evidence.sum("devices", "tiny_ns")?, evidence.sum("totals", "launches")?);
    let share = share_of_span(evidence, time, TINY_THRESHOLD_PCT)?;
    let mut sentence = format!(
        "{} of {} launches run for under 10 µs. With the short gaps before them they take {} ({} of GPU time).",
        grouped(tiny as i64),
        grouped(launches as i64),
        duration(time),
        percent(share),
    );
    let kernels = evidence.table("kernels")?;
    let calls = |row| kernels.get(row, "calls").int();
    let short = kernels.rows().rev().filter(|&row| kernels.get(row, "mean_ns").number().is_some_and(|it| it < 1e4));
    let commonest = short.max_by_key(|&row| calls(row));
    if let Some(row) = commonest {
        let (name, calls) = (evidence.name("kernels", row, "name")?, counted(calls(row)? as usize, "time"));
        sentence += &format!(" The commonest is {name}, {calls}.");
    }
    let advice = "Fuse them, or give each launch more work. A graph launch saves the host's share of their cost.";
    let numbers = [("tiny_launches", tiny), ("launches", launches), ("tiny_ns", time), ("tiny_pct", share)];
    let finding = Finding::new("tiny-launches", "kernels", sentence, advice, time).with_numbers(&numbers);
    Some(commonest.into_iter().fold(finding, |finding, row| finding.at(evidence, row)))
}
