//! Findings on how a GPU's time is spent. They speak of the steady state.

use super::{Evidence, Finding, Rule};
use crate::base::{counted, grouped};
use crate::table::{Table, TableId, duration, percent};

/// Of the devices' spans.
const IDLE_THRESHOLD_PCT: f64 = 10.0;
const EXPOSED_THRESHOLD_PCT: f64 = 5.0;
const COPIES_THRESHOLD_PCT: f64 = 10.0;
const SYNCS_THRESHOLD_PCT: f64 = 5.0;
const TINY_THRESHOLD_PCT: f64 = 10.0;
const OVERHEAD_THRESHOLD_PCT: f64 = 5.0;
const FEWEST_TINY_LAUNCHES: f64 = 100.0;
/// A span of the host is the cause of the idle time if it holds this much of it.
const NAMED_THRESHOLD_PCT: f64 = 20.0;

pub const RULES: &[Rule] = &[
    Rule { tables: &[TableId::DEVICES, TableId::IDLE, TableId::SYNCS], check: idle },
    Rule { tables: &[TableId::DEVICES], check: profiler_overhead },
    Rule { tables: &[TableId::DEVICES], check: exposed_communication },
    Rule { tables: &[TableId::COPIES, TableId::DEVICES], check: exposed_copies },
    Rule { tables: &[TableId::SYNCS, TableId::DEVICES], check: blocking_calls },
    Rule { tables: &[TableId::DEVICES, TableId::KERNELS, TableId::TOTALS], check: tiny_launches },
];

/// A time's share of the devices' spans, if it reaches the threshold.
fn share_of_span(evidence: &Evidence, time: f64, threshold_pct: f64) -> Option<f64> {
    Some(time * 100.0 / evidence.steady_sum(TableId::DEVICES, "span_ns")?).filter(|&share| share >= threshold_pct)
}

/// Whether most of these launches come from graphs, so that advice to use graphs would be useless.
fn come_from_graphs(evidence: &Evidence, launches: &str, from_graphs: &str) -> bool {
    let sum = |column| evidence.steady_sum(TableId::DEVICES, column);
    sum(from_graphs).zip(sum(launches)).is_some_and(|(from_graphs, all)| from_graphs * 2.0 > all)
}

/// The row with the most of a column in the steady state, among those that are wanted.
fn largest_row(
    evidence: &Evidence,
    table: TableId,
    column: &str,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<(usize, f64)> {
    let (column, table) = (evidence.steady_column(table, column), evidence.table(table)?);
    let rows = table.rows().rev().filter(|&row| is_wanted(row));
    rows.filter_map(|row| Some((row, table.get(row, &column).number()?))).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn idle(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.steady_sum(TableId::DEVICES, column);
    // The program would not wait for the profiler without it.
    let overhead = sum("idle_profiler_ns").unwrap_or(0.0);
    let (idle, span) = (sum("idle_ns")? - overhead, sum("span_ns")? - overhead);
    let share = Some(idle * 100.0 / span).filter(|&share| share >= IDLE_THRESHOLD_PCT)?;
    let (host, between, other) = (sum("idle_host_ns")?, sum("idle_kernel_ns")?, sum("idle_other_ns")?);
    let largest = host.max(between).max(other);
    let uses_graphs = come_from_graphs(evidence, "launches", "graph_launches");
    let (cause, mut advice) = match (largest == host, largest == between, uses_graphs) {
        (true, _, false) => (
            "waiting for the host to launch work",
            "The host cannot keep up. Larger batches, fused operators or graph launches give it less to do.",
        ),
        (true, _, true) => (
            "waiting for the host to launch work",
            "Most kernels are replayed already, so the time goes to the host's work between replays. Shorten that, or \
             do it while the GPU runs.",
        ),
        (_, true, false) => ("in short gaps between kernels", "Fuse small kernels, or launch them as a graph."),
        (_, true, true) => {
            ("in short gaps between kernels", "Fuse small kernels. Most are replayed from graphs already.")
        }
        _ => (
            "in longer gaps before work that the host had launched already",
            "Look for waits on events, other streams or other processes, and for kernels that were not traced.",
        ),
    };

    let subject = if evidence.table(TableId::DEVICES)?.len() == 1 { "The GPU is" } else { "The GPUs are" };
    let when =
        if sum("span_ns") == evidence.sum(TableId::DEVICES, "span_ns") { "the time" } else { "the steady state" };
    let mut sentence =
        format!("{subject} idle {} of {when} ({} of {})", percent(share), duration(idle), duration(span));
    if overhead * 100.0 >= span {
        sentence += ", not counting the profiler's stalls";
    }
    if evidence.table(TableId::IDLE).is_none() && host == 0.0 && largest > between {
        sentence += "; no launch calls are recorded that could tell why.";
        advice = "Record the runtime's calls too, and start after the program has warmed up.";
    } else {
        sentence += &format!("; {} of that is spent {cause}.", percent(largest * 100.0 / idle));
    }
    if largest == host && sum("idle_pauses_ns").is_some_and(|pauses| pauses * 2.0 > host) {
        advice = "The host does other work for long stretches, such as set-up or I/O. Put named ranges around that work \
                  to see what it is.";
    }
    if evidence.steady_sum(TableId::SYNCS, "total_ns").is_some_and(|after_syncs| after_syncs * 2.0 > idle) {
        advice =
            "Most of it follows calls in which the host waited for the GPU, and so lost its lead. Start with those.";
    }
    let is_named = |row| evidence.table(TableId::IDLE).is_some_and(|spans| spans.get(row, "name").is_known());
    let span_of_host = largest_row(evidence, TableId::IDLE, "total_ns", is_named)
        .filter(|(_, time)| time * 100.0 >= idle * NAMED_THRESHOLD_PCT);
    if let Some((row, time)) = span_of_host {
        sentence += &format!(" For {} the host is in {}.", duration(time), evidence.name(TableId::IDLE, row, "name")?);
        advice = "If it happens once, record after a warm-up. Otherwise make it faster, or move it off the thread that \
                  launches work.";
    }
    let numbers = [
        ("idle_ns", idle),
        ("span_ns", span),
        ("idle_pct", share),
        ("largest_cause_ns", largest),
        ("host_span_ns", span_of_host.map_or(f64::NAN, |(_, time)| time)),
    ];
    let table = if evidence.table(TableId::IDLE).is_some() { TableId::IDLE } else { TableId::DEVICES };
    let is_python_frame = |spans: &Table, row| spans.get(row, "name").text().is_some_and(|name| name.contains(".py("));
    let has_stacks =
        evidence.table(TableId::IDLE).is_some_and(|spans| spans.rows().any(|row| is_python_frame(spans, row)));
    let caveat = match has_stacks && largest == host {
        true => " Recording Python stacks slows the host, so confirm this without `with_stack`.",
        false => "",
    };
    Some(Finding::new("gpu-idle", table, sentence, &format!("{advice}{caveat}"), idle).with_numbers(&numbers))
}

fn profiler_overhead(evidence: &Evidence) -> Option<Finding> {
    let overhead = evidence.steady_sum(TableId::DEVICES, "idle_profiler_ns")?;
    let share = share_of_span(evidence, overhead, OVERHEAD_THRESHOLD_PCT)?;
    let sentence = format!(
        "The profiler itself holds the host up while the GPU waits, for {} ({} of GPU time).",
        duration(overhead),
        percent(share)
    );
    let advice = "The program does not lose this time when it runs without the profiler. Warm the profiler up before it records.";
    let numbers = [("overhead_ns", overhead), ("overhead_pct", share)];
    Some(Finding::new("profiler-overhead", TableId::DEVICES, sentence, advice, overhead).with_numbers(&numbers))
}

fn exposed_communication(evidence: &Evidence) -> Option<Finding> {
    let sum = |column| evidence.steady_sum(TableId::DEVICES, column);
    let (exposed, all, span) = (sum("communication_exposed_ns")?, sum("communication_ns")?, sum("span_ns")?);
    let share = share_of_span(evidence, exposed, EXPOSED_THRESHOLD_PCT)?;
    let sentence = format!(
        "Communication runs with no compute beside it for {} ({} of GPU time); compute hides {} of all communication.",
        duration(exposed),
        percent(share),
        percent((all - exposed) * 100.0 / all),
    );
    let advice = "This includes waiting for slower ranks, which opening all ranks shows. For the rest, send less, or \
                  overlap it with compute that does not need its result.";
    let numbers = [("exposed_ns", exposed), ("communication_ns", all), ("span_ns", span), ("exposed_pct", share)];
    Some(Finding::new("exposed-communication", TableId::DEVICES, sentence, advice, exposed).with_numbers(&numbers))
}

fn exposed_copies(evidence: &Evidence) -> Option<Finding> {
    let (exposed, copies) = (evidence.steady_sum(TableId::DEVICES, "copies_ns")?, evidence.table(TableId::COPIES)?);
    let share = share_of_span(evidence, exposed, COPIES_THRESHOLD_PCT)?;
    let row = copies.rows().next()?;
    let (longest, calls) = (copies.get(row, "total_ns").number()?, copies.get(row, "calls").number()?);
    let sentence = format!(
        "Copies and fills run with no kernel beside them for {} ({} of GPU time). {} takes the most: {} in {}.",
        duration(exposed),
        percent(share),
        evidence.name(TableId::COPIES, row, "name")?,
        duration(longest),
        counted(calls as usize, "call"),
    );
    let advice = "Keep data on the GPU, or copy it from pinned memory on a stream of its own while kernels run.";
    let numbers = [("copies_ns", exposed), ("copies_pct", share), ("longest_ns", longest), ("calls", calls)];
    Some(
        Finding::new("exposed-copies", TableId::COPIES, sentence, advice, exposed)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}

fn blocking_calls(evidence: &Evidence) -> Option<Finding> {
    let (idle, calls) =
        (evidence.steady_sum(TableId::SYNCS, "total_ns")?, evidence.steady_sum(TableId::SYNCS, "calls")?);
    let share = share_of_span(evidence, idle, SYNCS_THRESHOLD_PCT)?;
    let (row, largest) = largest_row(evidence, TableId::SYNCS, "total_ns", |_| true)?;
    let sentence = format!(
        "The host waits for the GPU to run dry in {}, which leaves the GPU idle for {} ({} of GPU time). \
         {}{} costs the most: {}.",
        counted(calls as usize, "blocking call"),
        duration(idle),
        percent(share),
        evidence.name(TableId::SYNCS, row, "name")?,
        evidence.name(TableId::SYNCS, row, "caller").map(|caller| format!(" in {caller}")).unwrap_or_default(),
        duration(largest),
    );
    let advice = "Read results back later or less often, and copy asynchronously through pinned memory, so that the \
                  host stays ahead of the GPU.";
    let numbers = [("idle_ns", idle), ("idle_pct", share), ("calls", calls), ("largest_ns", largest)];
    Some(Finding::new("blocking-calls", TableId::SYNCS, sentence, advice, idle).with_numbers(&numbers))
}

fn tiny_launches(evidence: &Evidence) -> Option<Finding> {
    let tiny = evidence.steady_sum(TableId::DEVICES, "tiny_launches").filter(|&tiny| tiny >= FEWEST_TINY_LAUNCHES)?;
    let (time, launches) = (
        evidence.steady_sum(TableId::DEVICES, "tiny_ns")?,
        evidence.steady_sum(TableId::DEVICES, "launches").or(evidence.sum(TableId::TOTALS, "launches"))?,
    );
    let share = share_of_span(evidence, time, TINY_THRESHOLD_PCT)?;
    let mut sentence = format!(
        "{} of {} launches run for under 10 µs. With the short gaps before them they take {} ({} of GPU time).",
        grouped(tiny as i64),
        grouped(launches as i64),
        duration(time),
        percent(share),
    );
    let kernels = evidence.table(TableId::KERNELS)?;
    let calls = |row| kernels.get(row, "calls").int();
    let short = kernels.rows().rev().filter(|&row| kernels.get(row, "mean_ns").number().is_some_and(|it| it < 1e4));
    let commonest = short.max_by_key(|&row| calls(row));
    if let Some(row) = commonest {
        let (name, calls) = (evidence.name(TableId::KERNELS, row, "name")?, counted(calls(row)? as usize, "time"));
        sentence += &format!(" The commonest is {name}, {calls}.");
    }
    let advice = match come_from_graphs(evidence, "tiny_launches", "tiny_graph_launches") {
        true => "Fuse them, or give each launch more work. Most are replayed from graphs already.",
        false => "Fuse them, or give each launch more work. A graph launch saves the host's share of their cost.",
    };
    let numbers = [("tiny_launches", tiny), ("launches", launches), ("tiny_ns", time), ("tiny_pct", share)];
    let finding = Finding::new("tiny-launches", TableId::KERNELS, sentence, advice, time).with_numbers(&numbers);
    Some(commonest.into_iter().fold(finding, |finding, row| finding.at(evidence, row)))
}
