//! The host's spans by name and by call path, and its instants and counters.

use super::filtered_part::window;
use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::{Part, SpanKind, Spans};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::TOTALS, Reads::HostEvents, has_only_spans, totals),
    Analysis::new(TableId::SPANS, Reads::HostEventsInPlace, has_spans, spans),
    Analysis::new(TableId::PHASES, Reads::HostEvents, has_spans, phases),
    Analysis::new(TableId::FLAME_SPANS, Reads::HostEvents, has_spans, super::flames::spans),
    Analysis::new(TableId::MARKS, Reads::HostEvents, |part| !part.marks.is_empty(), marks),
];

/// Deeper spans count as self time of their ancestor at this depth.
const DEEPEST_PHASE: usize = 24;
/// A phase's smaller children, past this many, share one row.
const MAX_CHILDREN: usize = 200;
/// Writers that round to microseconds let a child end this long after its parent.
const ROUNDING_NS: i64 = 1000;

fn has_spans(part: &Part) -> bool {
    !part.spans.is_empty()
}

fn has_only_spans(part: &Part) -> bool {
    has_spans(part) && part.activities.is_empty() && part.build.is_none() && part.timers.is_none() && part.ops.is_none()
}

fn totals(part: &Part, _: &Scope) -> Table {
    let wall = part.extent().map(|(start, end)| end.saturating_sub(start));
    let wall = (Column::new("wall_ns", "Wall time", Unit::Nanos, Merge::Max), wall.into());
    Table::single(TableId::TOTALS, [wall, (Column::sum("spans", "Spans", Unit::Count), part.spans.len().into())])
}

fn spans(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::key("name", "Span", Unit::Name),
        Column::calls(),
        Column::total("Total"),
        Column::sum("self_ns", "Self", Unit::Nanos),
        Column { label: "Self share".into(), ..Column::share("self_ns") },
        Column::mean(),
        Column::sum("working_self_ns", "Self, without background threads", Unit::Nanos).hidden(),
    ];
    let mut table = Table::new(TableId::SPANS, Order::descending("self_ns"), columns);
    for ((_, name), [working, background]) in part.strings.iter().zip(part.span_sums(window(part, scope))) {
        let (calls, total) = (working.calls + background.calls, working.total.saturating_add(background.total));
        let working_self = working.total - working.inside;
        if calls > 0 {
            let own = working_self.saturating_add(background.total - background.inside);
            table.push(row![name, calls, total, own, working_self]);
        }
    }
    table
}

struct Node {
    name: StringId,
    total: i64,
    children: Vec<usize>,
}

/// Visits each span down to a depth with its parent's node and its time there, and is told its own node.
/// Node 0 stands above the roots.
pub fn walk_paths(spans: &Spans, deepest: usize, mut visit: impl FnMut(usize, usize, i64) -> usize) {
    // For each open span its node, and where it ends.
    let mut stack: Vec<(usize, i64)> = Vec::new();
    spans.walk(|row, open| {
        stack.truncate(open.len());
        if open.len() >= deepest {
            return;
        }
        // A span that outlasts its parent becomes a root, so that the tree adds up and loses nothing.
        let (parent, end) = match (stack.last(), spans.end(row)) {
            (Some(&(parent, limit)), end) if end.saturating_sub(limit) <= ROUNDING_NS => (parent, limit.min(end)),
            (_, end) => (0, end),
        };
        stack.push((visit(parent, row, end.saturating_sub(spans.start[row]).max(0)), end));
    });
}

/// Spans merged by call path.
fn call_tree(part: &Part) -> Vec<Node> {
    let spans = &part.spans;
    let mut nodes = vec![Node { name: StringId::NONE, total: 0, children: Vec::new() }];
    let mut by_path: HashMap<(usize, StringId), usize> = HashMap::default();
    walk_paths(spans, DEEPEST_PHASE, |parent, row, time| {
        // Steps share one node, so that what they hold adds up.
        let name = if spans.kind[row] == SpanKind::Step { StringId::NONE } else { spans.name[row] };
        let node = *by_path.entry((parent, name)).or_insert_with(|| {
            let node = nodes.len();
            nodes.push(Node { name, total: 0, children: Vec::new() });
            nodes[parent].children.push(node);
            node
        });
        nodes[node].total = nodes[node].total.saturating_add(time);
        node
    });
    nodes
}

fn phases(part: &Part, _: &Scope) -> Table {
    let (mut nodes, mut phases) = (call_tree(part), Phases::new(TableId::PHASES));
    let sum = |nodes: &[Node], of: &[usize]| of.iter().fold(0i64, |sum, &node| sum.saturating_add(nodes[node].total));
    let mut pending = vec![(0, String::new())];
    while let Some((parent, path)) = pending.pop() {
        let mut children = std::mem::take(&mut nodes[parent].children);
        children.sort_by_key(|&child| std::cmp::Reverse(nodes[child].total));
        let (named, rest) = children.split_at(children.len().min(MAX_CHILDREN));
        for &child in named {
            let Node { name, total, children } = &nodes[child];
            let name = part.strings.get(*name).unwrap_or("Steps");
            pending.push((child, phases.add(&path, name, *total, total - sum(&nodes, children), Tone::Any)));
        }
        phases.add_leaf(&path, "(the rest)", sum(&nodes, rest), Tone::Any);
    }
    phases.into_table()
}

fn marks(part: &Part, _: &Scope) -> Table {
    let columns = [
        Column::key("name", "Mark or counter", Unit::Name),
        Column::sum("calls", "Samples", Unit::Count),
        Column::new("min", "Least", Unit::Number, Merge::Min),
        Column::new("max", "Most", Unit::Number, Merge::Max),
    ];
    let mut ranges: HashMap<StringId, (u64, f64, f64)> = HashMap::default();
    for mark in part.marks.iter() {
        let (samples, least, most) = ranges.entry(mark.name).or_insert((0, f64::NAN, f64::NAN));
        (*samples, *least, *most) = (*samples + 1, least.min(mark.value), most.max(mark.value));
    }
    let mut table = Table::new(TableId::MARKS, Order::descending("calls"), columns);
    ranges
        .into_iter()
        .for_each(|(name, (samples, least, most))| table.push(row![part.strings.text(name), samples, least, most]));
    table
}
