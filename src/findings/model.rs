//! Findings on a model's matmuls, collectives and decode iterations.

use super::{Evidence, Finding, Rule};
use crate::base::counted;
use crate::table::{Table, TableId, Unit, duration, percent, readable};

pub const RULES: &[Rule] = &[
    Rule { tables: &[TableId::EFFICIENCY], check: slow_matmul },
    Rule { tables: &[TableId::COLLECTIVES, TableId::DEVICES], check: slow_collective },
    Rule { tables: &[TableId::ITERATION_PHASES], check: host_bound_decode },
];

/// Less than this share of the run is not worth a finding.
const AT_STAKE_PCT: f64 = 2.0;
/// A matmul that would take less at the peak cannot fill the GPU for long enough to reach it.
const LARGE_MATMUL_NS: f64 = 50_000.0;
/// Of what the best matmul reaches.
const FAR_UNDER_BEST: f64 = 0.6;
/// A smaller message is bound by latency.
const LARGE_MESSAGE_BYTES: f64 = 1e6;
/// A peer's message is at most this many times larger or smaller.
const PEER_SIZE_FACTOR: f64 = 2.0;
/// Of the bandwidth of its peers.
const FAR_UNDER_PEERS: f64 = 0.5;
const HOST_BOUND_PCT: f64 = 20.0;

fn slow_matmul(evidence: &Evidence) -> Option<Finding> {
    let table = evidence.table(TableId::EFFICIENCY)?;
    let at_stake = |row: usize| {
        let number = |id| table.get(row, id).number();
        let of_best = number("peak_pct")? / number("best_pct")?;
        let is_large = number("ideal_ns")? / number("calls")? >= LARGE_MATMUL_NS
            && table.get(row, "bound").text() == Some("compute");
        (is_large && of_best < FAR_UNDER_BEST).then_some((row, number("total_ns")? * (1.0 - of_best)))
    };
    let (row, at_stake) = table.rows().filter_map(at_stake).max_by(|a, b| a.1.total_cmp(&b.1))?;
    if at_stake * 100.0 < evidence.sum(TableId::EFFICIENCY, "total_ns")? * AT_STAKE_PCT {
        return None;
    }
    let number = |id| table.get(row, id).number();
    let (share, best, tflops) = (number("peak_pct")?, number("best_pct")?, number("tflops")?);
    let shapes = table.get(row, "shapes").text()?.replace(", []", "");
    let sentence = format!(
        "{} on {shapes} reaches {tflops:.0} TFLOP/s, {} of the {} peak. The best matmuls on this GPU reach {best}%, which would save {}.",
        evidence.name(TableId::EFFICIENCY, row, "name")?,
        percent(share),
        table.get(row, "type").text()?,
        duration(at_stake),
    );
    // Only the last axis of each tensor decides how its rows are aligned.
    let mut lengths = shapes.split(']').filter_map(|shape| shape.rsplit([' ', '[']).next()?.parse::<u64>().ok());
    let advice = match lengths.find(|length| *length > 64 && length % 8 != 0) {
        Some(length) => {
            format!("{length} is no multiple of 8, which rules out the fastest kernels. Pad it to a multiple of 64.")
        }
        None => {
            "Try another layout, or let the library tune this shape. A kernel that runs beside it slows it too.".into()
        }
    };
    let numbers = [("tflops", tflops), ("peak_pct", share), ("best_pct", best)];
    Some(
        Finding::new("slow-matmul", TableId::EFFICIENCY, sentence, &advice, at_stake)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}

/// The row of the same kind and group size, with about as large a message, that has the highest bandwidth.
fn fastest_peer(table: &Table, row: usize, bandwidth: &str) -> Option<(usize, f64)> {
    let bytes = table.get(row, "bytes").number().filter(|&bytes| bytes >= LARGE_MESSAGE_BYTES)?;
    let is_peer = |&other: &usize| {
        let is_near = |size: f64| size <= bytes * PEER_SIZE_FACTOR && bytes <= size * PEER_SIZE_FACTOR;
        let is_alike = ["name", "group_size"].iter().all(|id| table.get(row, id) == table.get(other, id));
        other != row && is_alike && table.get(other, "bytes").number().is_some_and(is_near)
    };
    let peers = table.rows().filter(is_peer).filter_map(|other| Some((other, table.get(other, bandwidth).number()?)));
    peers.max_by(|a, b| a.1.total_cmp(&b.1))
}

fn slow_collective(evidence: &Evidence) -> Option<Finding> {
    /// The rows come by time, and the later ones have too little at stake. It keeps the search from being quadratic.
    const ROWS_SEARCHED: usize = 50;
    let table = evidence.table(TableId::COLLECTIVES)?;
    let knows_waits = table.rows().any(|row| table.get(row, "transfer_gbps").is_known());
    let (bandwidth, time) = if knows_waits { ("transfer_gbps", "transfer_ns") } else { ("bus_gbps", "total_ns") };
    let candidate = |row: usize| {
        let number = |id| table.get(row, id).number();
        let (own, (peer, peers)) = (number(bandwidth)?, fastest_peer(table, row, bandwidth)?);
        // Time that compute hides costs nothing, and one slow call may be a late start.
        let at_stake = (number(time)? * (1.0 - own / peers)).min(number("exposed_ns")?);
        (own < peers * FAR_UNDER_PEERS && number("calls")? > 1.0).then_some((at_stake, row, own, peer, peers))
    };
    let (at_stake, row, own, peer, peers) =
        table.rows().take(ROWS_SEARCHED).filter_map(candidate).max_by(|a, b| a.0.total_cmp(&b.0))?;
    if at_stake * 100.0 < evidence.sum(TableId::DEVICES, "span_ns")? * AT_STAKE_PCT {
        return None;
    }
    let size = |row| readable(table.get(row, "bytes"), &Unit::Bytes);
    let rate = |gbps: f64| readable((gbps * 1e9).into(), &Unit::BytesPerSecond);
    let sentence = format!(
        "The {} of {} reaches a bus bandwidth of {}, where that of {} reaches {}. Closing the gap would save {}.",
        evidence.name(TableId::COLLECTIVES, row, "name")?,
        size(row),
        rate(own),
        size(peer),
        rate(peers),
        duration(at_stake),
    );
    let advice = match knows_waits {
        true => "Waiting for other ranks is not counted. Check which links its group uses, and what runs beside it.",
        false => "This may be waiting for a slower rank. Open the traces of all ranks to tell waiting from transfer.",
    };
    let numbers = [("bus_gbps", own), ("peer_bus_gbps", peers)];
    Some(
        Finding::new("slow-collective", TableId::COLLECTIVES, sentence, advice, at_stake)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}

fn host_bound_decode(evidence: &Evidence) -> Option<Finding> {
    let table = evidence.table(TableId::ITERATION_PHASES)?;
    let row = table.find("name", "decode".into())?;
    let number = |id| table.get(row, id).number();
    let share = number("host_wait_pct").filter(|&share| share >= HOST_BOUND_PCT)?;
    let (waited, calls) = (number("host_wait_ns")?, number("calls")?);
    let sentence = format!(
        "Decode is bound by the host: over {}, the GPU waits for it {} of the time, or {} of every {}.",
        counted(number("iterations")? as usize, "iteration"),
        percent(share),
        duration(waited / calls),
        duration(number("cycle_ns")? / calls),
    );
    let advice = match number("graph_kernels")? * 2.0 > number("kernels")? {
        true => {
            "The model is replayed from graphs already. Let the engine schedule the next iteration while this one runs."
        }
        false => "Most of its kernels are launched one by one. Turn on graphs for decode, for these batch sizes.",
    };
    let numbers = [("host_wait_ns", waited), ("host_wait_pct", share)];
    Some(Finding::new("host-bound-decode", TableId::ITERATIONS, sentence, advice, waited).with_numbers(&numbers))
}
