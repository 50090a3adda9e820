//! Findings on how a GPU's time is spent.

use super::{Evidence, Finding, Rule};
use crate::display::{duration, percent};

/// Of the devices' spans.
const IDLE_THRESHOLD_PCT: f64 = 10.0;
const EXPOSED_THRESHOLD_PCT: f64 = 5.0;

pub const RULES: &[Rule] =
    &[Rule { tables: &["devices"], check: idle }, Rule { tables: &["devices"], check: exposed_communication }];

const IDLE_CAUSES: [(&str, &str, &str); 3] = [
    (
        "idle_host_ns",
        "waiting for the host to launch work",
        "Look at the host's spans for data loading and syncs; larger batches or graph launches hide launch cost.",
    ),
    ("idle_kernel_ns", "in short gaps between kernels", "Fuse small kernels, or launch them as a graph."),
    (
        "idle_other_ns",
        "in longer gaps that no recorded launch call explains",
        "Look for waits on events, other streams or other processes.",
    ),
];

fn idle(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.sum("devices", column);
    let (idle, span) = (sum("idle_ns")?, sum("span_ns")?);
    let share = Some(idle * 100.0 / span).filter(|&share| share >= IDLE_THRESHOLD_PCT)?;
    let causes = IDLE_CAUSES.iter().filter_map(|&(column, cause, advice)| Some((sum(column)?, cause, advice)));
    let (largest, cause, advice) = causes.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let subject = if evidence.table("devices")?.len() == 1 { "The GPU is" } else { "The GPUs are" };
    let sentence = format!(
        "{subject} idle {} of the time ({} of {}); {} of that is spent {cause}.",
        percent(share),
        duration(idle),
        duration(span),
        percent(largest * 100.0 / idle),
    );
    let numbers = [("idle_ns", idle), ("span_ns", span), ("idle_pct", share), ("largest_cause_ns", largest)];
    Some(Finding::new("gpu-idle", "phases", sentence, advice, idle).with_numbers(&numbers))
}

fn exposed_communication(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.sum("devices", column);
    let (exposed, all, span) = (sum("communication_exposed_ns")?, sum("communication_ns")?, sum("span_ns")?);
    let share = Some(exposed * 100.0 / span).filter(|&share| share >= EXPOSED_THRESHOLD_PCT)?;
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
