//! Cost by basic block and by loop.

use super::{Traced, cost_columns, cost_values, line_keys, sum};
use crate::model::waves::{Line, LineCost, Purpose, WaveTrace};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

struct Flow {
    /// The lines of each basic block.
    blocks: Vec<Range<usize>>,
    /// The blocks of each loop, by the block at which it is entered.
    loops: BTreeMap<usize, BTreeSet<usize>>,
}

/// The lines that can run next, in the same function.
fn successors(lines: &[Line], at: usize) -> [Option<usize>; 2] {
    let line = &lines[at];
    let find = |target| lines.binary_search_by_key(&(line.function, target), |line| (line.function, line.address)).ok();
    let follows = line.falls_through && lines.get(at + 1).is_some_and(|next| next.function == line.function);
    [follows.then_some(at + 1), line.target.and_then(find)]
}

impl Flow {
    fn of(lines: &[Line]) -> Self {
        let mut starts = BTreeSet::from([0, lines.len()]);
        for at in 0..lines.len() {
            let [next, target] = successors(lines, at);
            starts.extend(
                target.into_iter().chain((next.is_none() || lines[at].purpose == Purpose::Branch).then_some(at + 1)),
            );
        }
        let blocks: Vec<Range<usize>> =
            starts.iter().zip(starts.iter().skip(1)).map(|(&start, &end)| start..end).collect();
        let block_at = |line: usize| blocks.partition_point(|block| block.end <= line);
        let edges =
            blocks.iter().map(|block| successors(lines, block.end - 1).into_iter().flatten().map(block_at).collect());
        Self { loops: find_loops(&edges.collect::<Vec<_>>()), blocks }
    }

    /// For each block, the loops around it.
    fn depths(&self) -> Vec<u8> {
        let mut depths = vec![0_u8; self.blocks.len()];
        self.loops.values().flatten().for_each(|&block| depths[block] = depths[block].saturating_add(1));
        depths
    }
}

/// A backward branch is not always a loop, since compilers move blocks about. An edge to a block that a depth-first
/// walk is still inside of is one, and its body is what lies under that block and leads to the edge.
fn find_loops(edges: &[Vec<usize>]) -> BTreeMap<usize, BTreeSet<usize>> {
    let (mut entered, mut left, mut clock) = (vec![0; edges.len()], vec![0; edges.len()], 0);
    let (mut predecessors, mut back_edges) = (vec![Vec::new(); edges.len()], Vec::new());
    for root in 0..edges.len() {
        let mut path = if entered[root] == 0 { vec![(root, 0)] } else { Vec::new() };
        while let Some((block, edge)) = path.pop() {
            clock += 1;
            if edge == 0 {
                entered[block] = clock;
            }
            let Some(&next) = edges[block].get(edge) else {
                left[block] = clock;
                continue;
            };
            predecessors[next].push(block);
            path.push((block, edge + 1));
            if entered[next] == 0 {
                path.push((next, 0));
            } else if left[next] == 0 {
                back_edges.push((block, next));
            }
        }
    }
    let mut loops: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for (last, header) in back_edges {
        let (body, mut pending) = (loops.entry(header).or_insert_with(|| [header].into()), vec![last]);
        while let Some(block) = pending.pop() {
            if (entered[header]..left[header]).contains(&entered[block]) && body.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
    }
    loops
}

/// For each line.
pub fn loop_depths(trace: &WaveTrace) -> Vec<u8> {
    let flow = Flow::of(&trace.lines);
    flow.blocks.iter().zip(flow.depths()).flat_map(|(block, depth)| block.clone().map(move |_| depth)).collect()
}

/// A row for each set of blocks, which is entered at the block given with it.
fn table(
    traced: &Traced,
    name: TableId,
    hits: &str,
    share: Column,
    flow: &Flow,
    rows: Vec<(usize, Vec<usize>)>,
) -> Table {
    let naming = [
        Column::same("lines", "Lines", Unit::Text),
        Column::same("source", "Starts at", Unit::Text),
        Column::same("instructions", "Instructions", Unit::Count),
        Column::same("loop_depth", "Depth", Unit::Id),
    ];
    let whole = [Column::sum("dispatch_cycles", "Of the dispatch", Unit::Cycles).hidden(), share];
    let columns = line_keys().chain(naming).chain(cost_columns(hits)).chain(whole);
    let (trace, depths, mut table) =
        (traced.trace, flow.depths(), Table::new(name, Order::descending("latency"), columns));
    let all = sum(trace.costs.iter().copied());
    for (entry, blocks) in rows {
        let lines: Vec<usize> = blocks.into_iter().flat_map(|block| flow.blocks[block].clone()).collect();
        // A barrier has two hits a pass and a silent line none, but most lines have one.
        let mut passes: Vec<i64> =
            flow.blocks[entry].clone().map(|line| trace.costs[line].hits).filter(|&hits| hits > 0).collect();
        passes.sort_unstable();
        let hits = passes.get(passes.len().saturating_sub(1) / 2).copied().unwrap_or(0);
        let cost = LineCost { hits, ..sum(lines.iter().map(|&line| trace.costs[line])) };
        let span = format!("{}–{}", traced.line_number(lines[0]), traced.line_number(lines[lines.len() - 1]));
        let source = lines.iter().find_map(|&line| traced.source(&trace.lines[line]));
        let naming = row![&span, source.as_ref(), lines.len(), depths[entry]];
        let whole = row![all.latency.saturating_add(all.idle)];
        table.push(
            traced.line(&trace.lines[flow.blocks[entry].start]).chain(naming).chain(cost_values(cost)).chain(whole),
        );
    }
    table
}

pub fn blocks(traced: &Traced) -> Table {
    let flow = Flow::of(&traced.trace.lines);
    let rows = (0..flow.blocks.len()).map(|block| (block, vec![block])).collect();
    table(traced, TableId::BLOCKS, "Passes", Column::share("cycles"), &flow, rows)
}

pub fn loops(traced: &Traced) -> Table {
    let flow = Flow::of(&traced.trace.lines);
    let rows = flow.loops.iter().map(|(&header, body)| (header, body.iter().copied().collect())).collect();
    // Loops nest and leave code out, so their own sum is no whole.
    let share = Column::ratio("share_pct", "Of dispatch", Unit::Percent, "cycles", "dispatch_cycles");
    table(traced, TableId::LOOPS, "Iterations", share, &flow, rows)
}
