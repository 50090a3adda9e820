//! Why the warps of a launch could not issue, from Nsight Compute's counters.

use crate::model::Part;

/// What stands before and after a reason in a metric's name. Each family counts the same thing in its own unit.
const FAMILIES: [(&str, &str); 4] = [
    ("smsp__average_warps_issue_stalled_", "_per_issue_active.ratio"),
    ("smsp__average_warp_latency_issue_stalled_", ".ratio"),
    ("smsp__warp_issue_stalled_", "_per_warp_active.pct"),
    ("smsp__pcsamp_warps_issue_stalled_", ""),
];

const MEANINGS: [(&str, &str); 17] = [
    ("long_scoreboard", "waits for global or local memory"),
    ("short_scoreboard", "waits for shared memory or a special function"),
    ("mio_throttle", "too many shared memory or special instructions"),
    ("lg_throttle", "too many global or local accesses"),
    ("tex_throttle", "too many texture accesses"),
    ("math_pipe_throttle", "the arithmetic pipe is busy"),
    ("barrier", "waits for the block's other warps"),
    ("membar", "waits at a memory barrier"),
    ("wait", "waits for the instruction before"),
    ("not_selected", "ready, but another warp issued"),
    ("selected", "it issued"),
    ("no_instruction", "waits for instructions to be fetched"),
    ("branch_resolving", "waits for a branch's target"),
    ("imc_miss", "waits for constant memory"),
    ("drain", "waits for its stores before it exits"),
    ("sleeping", "sleeps or yields"),
    ("gmma", "waits for a warpgroup's matrix product"),
];
/// Smaller reasons would only lengthen the chart. The list of all metrics has them.
const SMALLEST_PCT: f64 = 0.5;

pub struct Stall {
    pub reason: String,
    pub label: String,
    /// Of the cycles of all the reasons that were recorded.
    pub share_pct: f64,
}

fn label(reason: &str) -> String {
    let words: Vec<String> = reason
        .split('_')
        .map(|word| if ["mio", "lg", "imc", "gmma"].contains(&word) { word.to_uppercase() } else { word.into() })
        .collect();
    let mut label = words.join(" ");
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    match MEANINGS.iter().find(|(known, _)| *known == reason) {
        Some((_, meaning)) => format!("{label}: {meaning}"),
        None => label,
    }
}

/// Largest first. One or two reasons that were asked for by name are no breakdown, and give nothing.
pub fn stalls(part: &Part, activity: usize) -> Vec<Stall> {
    for (prefix, suffix) in FAMILIES {
        let reason_of = |id: &str| {
            let reason = id.strip_prefix(prefix)?.strip_suffix(suffix)?;
            (!reason.ends_with("_not_issued") && !reason.contains('.') && !reason.contains("_pipe_l1tex"))
                .then(|| reason.to_owned())
        };
        let mut amounts: Vec<(String, f64)> =
            part.metrics.iter().filter_map(|it| Some((reason_of(&it.id)?, it.get(activity)?))).collect();
        let whole: f64 = amounts.iter().map(|(_, amount)| amount).sum();
        if amounts.len() < 3 || whole <= 0.0 {
            continue;
        }
        amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let stall = |(reason, amount): (String, f64)| Stall {
            label: label(&reason),
            reason,
            share_pct: amount * 100.0 / whole,
        };
        return amounts.into_iter().map(stall).filter(|stall| stall.share_pct >= SMALLEST_PCT).collect();
    }
    Vec::new()
}
