//! Ties each node of the backward pass to its forward operator.

use crate::model::{Part, SpanKind, is_backward_node};
use foldhash::HashMap;

/// The operators of a thread that start at one moment, outermost first.
fn operators_at(part: &Part, track: u32, time: i64) -> impl Iterator<Item = usize> {
    let spans = &part.spans;
    let track_start = spans.track.partition_point(|&other| other < track);
    let track_end = spans.track.partition_point(|&other| other <= track);
    let first = track_start + spans.start[track_start..track_end].partition_point(|&start| start < time);
    (first..track_end)
        .take_while(move |&row| spans.start[row] == time)
        .filter(|&row| spans.kind[row] == SpanKind::Operator)
}

fn by_flows(part: &Part) -> Vec<(usize, usize)> {
    let flows = &part.arguments.backward_flows;
    let operator_at = |track, time| operators_at(part, track, time).next();
    let forward_ends = flows.iter().filter(|flow| flow.is_forward_end);
    let forward: HashMap<i64, usize> =
        forward_ends.filter_map(|flow| Some((flow.id, operator_at(flow.track, flow.time)?))).collect();
    let backward_ends = flows.iter().filter(|flow| !flow.is_forward_end);
    backward_ends.filter_map(|flow| Some((operator_at(flow.track, flow.time)?, *forward.get(&flow.id)?))).collect()
}

fn by_sequence_numbers(part: &Part) -> Vec<(usize, usize)> {
    let numbers = &part.arguments.sequence_numbers;
    // Several operators share a number, and the last of them made the node.
    let mut forward: HashMap<u32, HashMap<u32, usize>> = HashMap::default();
    for (span, sequence) in numbers.iter().filter(|(_, sequence)| sequence.forward_thread == 0) {
        forward.entry(sequence.number).or_default().insert(part.spans.track[span], span);
    }
    let nodes = || numbers.iter().filter(|(_, sequence)| sequence.forward_thread > 0);
    // Each thread counts by itself, under an id that is not its own. The thread that has most of the numbers is it.
    let mut votes: HashMap<(u32, u32), usize> = HashMap::default();
    for (_, sequence) in nodes() {
        for &track in forward.get(&sequence.number).into_iter().flat_map(HashMap::keys) {
            *votes.entry((sequence.forward_thread, track)).or_default() += 1;
        }
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_by_key(|&(key, count)| (count, key));
    let tracks: HashMap<u32, u32> = ranked.into_iter().map(|(key, _)| key).collect();
    let operator = |number, thread| forward.get(&number)?.get(tracks.get(&thread)?).copied();
    nodes().filter_map(|(node, sequence)| Some((node, operator(sequence.number, sequence.forward_thread)?))).collect()
}

/// The forward operator's span, by the span of each node and of the operator that evaluates the node.
pub fn forward_operators(part: &Part) -> HashMap<usize, usize> {
    let links = if part.arguments.backward_flows.is_empty() { by_sequence_numbers(part) } else { by_flows(part) };
    let mut operators = HashMap::default();
    for (node, operator) in
        links.into_iter().filter(|&(node, operator)| part.spans.start[operator] < part.spans.start[node])
    {
        operators.insert(node, operator);
        let is_evaluation = |&span: &usize| is_backward_node(part.strings.text(part.spans.name[span]));
        if let Some(evaluation) = part.ancestors(node).next().filter(is_evaluation) {
            operators.entry(evaluation).or_insert(operator);
        }
    }
    operators
}
