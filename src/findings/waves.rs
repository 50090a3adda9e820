//! Findings on where traced waves spend their cycles.

use super::{Evidence, Finding, Rule};
use crate::base::{child_path, grouped};
use crate::table::{Table, TableId, percent};

/// Of wave time.
const WAIT_THRESHOLD_PCT: f64 = 5.0;
const BARRIER_THRESHOLD_PCT: f64 = 10.0;
const STALL_THRESHOLD_PCT: f64 = 10.0;
/// With more of the records unstitched, the costs of instructions do not speak for the waves.
const MAX_UNSTITCHED_PCT: f64 = 10.0;
/// With more of the waves cut off, the trace holds too much of their starts and too little of their ends.
const MAX_UNFINISHED_PCT: f64 = 10.0;

const TABLES: &[TableId] = &[TableId::ISA, TableId::PHASES, TableId::TOTALS, TableId::WAITS];

pub const RULES: &[Rule] = &[
    Rule { tables: TABLES, check: longest_wait },
    Rule { tables: TABLES, check: stalled_unit },
    Rule { tables: TABLES, check: barriers },
];

const UNITS: [(&str, &str, &str); 4] = [
    (
        "Vector memory",
        "vector memory",
        "Its queue is probably full: make fewer accesses, as wide and coalesced as they can be, and spread them \
         between arithmetic.",
    ),
    ("LDS", "LDS", "Look for bank conflicts, which padding or swizzling removes, and use wider accesses."),
    (
        "Matrix",
        "the matrix unit",
        "It is busy, which is the aim. Only fewer or denser matrix instructions make this faster.",
    ),
    (
        "Vector ALU",
        "the vector ALU",
        "Other waves keep it busy, or results are not ready: use packed or cheaper arithmetic, or less of it.",
    ),
];

fn instructions(evidence: &Evidence) -> Option<&Table> {
    let total = |id| evidence.sum(TableId::TOTALS, id).unwrap_or(0.0);
    let is_stitched = total("unstitched") * 100.0 <= total("records") * MAX_UNSTITCHED_PCT;
    let is_whole = total("unfinished_waves") * 100.0 <= total("waves") * MAX_UNFINISHED_PCT;
    evidence.table(TableId::ISA).filter(|_| is_stitched && is_whole)
}

/// The instruction of a class that has most of a column.
fn worst(isa: &Table, class: &str, column: &str) -> Option<usize> {
    isa.rows()
        .rev()
        .filter(|&row| isa.get(row, "class").text() == Some(class))
        .max_by_key(|&row| isa.get(row, column).int())
}

/// A phase's cycles and share.
fn phase(evidence: &Evidence, path: &str) -> Option<(f64, f64)> {
    let phases = evidence.table(TableId::PHASES)?;
    let row = phases.find("path", path.into())?;
    phases.get(row, "cycles").number().zip(phases.get(row, "share_pct").number())
}

/// `` `text` (line 12, kernel.py:40) ``
fn quoted(table: &Table, row: usize, [text, line, source]: [&str; 3]) -> String {
    let source = table.get(row, source).text().map(|source| format!(", {source}")).unwrap_or_default();
    format!("`{}` (line {}{source})", table.get(row, text).exact(), table.get(row, line).exact())
}

fn at_instruction(evidence: &Evidence, row: usize, rule: &str, sentence: String, advice: &str) -> Option<Finding> {
    // Waves overlap, so their cycles are no time that could be saved.
    let mut finding = Finding { at_stake_ns: None, ..Finding::new(rule, TableId::ISA, sentence, advice, 0.0) };
    finding.evidence.row = Some(evidence.listing(TableId::ISA)?.key(row));
    Some(finding)
}

fn is_same_dispatch(table: &Table, row: usize, isa: &Table, instruction: usize) -> bool {
    ["dispatch", "process"].iter().all(|id| table.get(row, id) == isa.get(instruction, id))
}

/// Each kernel counts its lines from 1, so among several dispatches the instruction's is named.
fn quoted_instruction(isa: &Table, row: usize) -> String {
    let instruction = quoted(isa, row, ["text", "line", "source"]);
    if isa.rows().all(|other| is_same_dispatch(isa, other, isa, row)) {
        instruction
    } else {
        format!("{instruction} of dispatch {}", isa.get(row, "dispatch").exact())
    }
}

/// The rows of `waits` for the operations that a wait waits for, the likeliest cause first.
fn operations_of(waits: &Table, isa: &Table, wait: usize) -> Vec<usize> {
    let has_address = |row: usize| ["code_object", "address"].iter().all(|id| waits.get(row, id) == isa.get(wait, id));
    waits.rows().filter(|&row| is_same_dispatch(waits, row, isa, wait) && has_address(row)).collect()
}

/// Whether a wait is for the scalar loads with which a wave begins, such as those of the kernel's arguments.
fn is_in_prologue(waits: &Table, operations: &[usize], isa: &Table, wait: usize) -> bool {
    let is_scalar_load = |&row: &usize| waits.get(row, "operation").text().is_some_and(|it| it.starts_with("s_load"));
    let comes_earlier = |&row: &usize| {
        is_same_dispatch(isa, row, isa, wait)
            && isa.get(row, "function") == isa.get(wait, "function")
            && isa.get(row, "line").int() < isa.get(wait, "line").int()
            && isa.get(row, "hits").int() > Some(0)
    };
    let is_in_loop =
        isa.rows().filter(comes_earlier).any(|row| isa.get(row, "hits").int() < isa.get(wait, "hits").int());
    let follows_vector_memory =
        isa.rows().filter(comes_earlier).any(|row| isa.get(row, "class").text() == Some("Vector memory"));
    !operations.is_empty() && operations.iter().all(is_scalar_load) && !is_in_loop && !follows_vector_memory
}

fn longest_wait(evidence: &Evidence) -> Option<Finding> {
    let isa = instructions(evidence)?;
    let row = worst(isa, "Memory waits", "latency")?;
    let number = |id| isa.get(row, id).number();
    let (share, mean) = (number("share_pct").filter(|&share| share >= WAIT_THRESHOLD_PCT)?, number("mean_latency")?);
    let waits = evidence.table(TableId::WAITS);
    let operations = waits.map(|waits| operations_of(waits, isa, row)).unwrap_or_default();
    let cause = waits.zip(operations.first()).map(|(waits, &likeliest)| {
        let operation = quoted(waits, likeliest, ["operation", "operation_line", "operation_source"]);
        match operations.len() {
            1 => format!(" It waits for {operation}."),
            count => format!(" It waits for {count} operations, probably longest for {operation}."),
        }
    });
    let sentence = format!(
        "{} holds {} of wave time, {} cycles a hit.{}",
        quoted_instruction(isa, row),
        percent(share),
        grouped(mean.round() as i64),
        cause.unwrap_or_default(),
    );
    let advice = if waits.is_some_and(|waits| is_in_prologue(waits, &operations, isa, row)) {
        "A wave waits here once, at its start, usually for the kernel's arguments. It matters only in short waves: \
         give each more work."
    } else {
        "Issue the operation earlier, put independent work before the wait, or keep more waves resident to hide it."
    };
    let numbers = [("share_pct", share), ("mean_latency", mean), ("latency", number("latency")?)];
    Some(at_instruction(evidence, row, "longest-wait", sentence, advice)?.with_numbers(&numbers))
}

fn stalled_unit(evidence: &Evidence) -> Option<Finding> {
    let stalls = UNITS.iter().filter_map(|unit| Some((phase(evidence, &child_path(unit.0, "Stalled"))?, unit)));
    let ((cycles, share), (class, unit, advice)) = stalls.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
    let isa = instructions(evidence).filter(|_| share >= STALL_THRESHOLD_PCT)?;
    let row = worst(isa, class, "stall")?;
    let sentence = format!(
        "Waves stall on {unit} for {} of their time, most at {}.",
        percent(share),
        quoted_instruction(isa, row)
    );
    Some(
        at_instruction(evidence, row, "stalled-unit", sentence, advice)?
            .with_numbers(&[("share_pct", share), ("stall", cycles)]),
    )
}

fn barriers(evidence: &Evidence) -> Option<Finding> {
    let (cycles, share) = phase(evidence, "Barriers").filter(|(_, share)| *share >= BARRIER_THRESHOLD_PCT)?;
    let isa = instructions(evidence)?;
    let row = worst(isa, "Barriers", "latency")?;
    let sentence = format!(
        "Waves wait at barriers for {} of their time, most at {}.",
        percent(share),
        quoted_instruction(isa, row)
    );
    let advice = "The waves of a workgroup arrive unevenly. See on the wave timeline what holds up the last, or use fewer barriers.";
    Some(
        at_instruction(evidence, row, "barrier-waits", sentence, advice)?
            .with_numbers(&[("share_pct", share), ("latency", cycles)]),
    )
}
