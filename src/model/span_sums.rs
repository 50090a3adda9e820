//! The spans' time by name within any window. Sums are kept for blocks of spans, so only a window's edges are read.

use super::{Part, SpanKind, Spans};
use crate::run::overlaps;
use std::ops::Range;

const BLOCK_ROWS: usize = 4096;

/// Of the spans of one name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpanSum {
    pub calls: u64,
    pub total: i64,
    /// What the spans inside them take of that.
    pub inside: i64,
}

/// The end and the slot of each span that is open, outermost first.
type Open = Vec<(i64, usize)>;

/// Where a span's sums are kept: each name has one slot for the threads that work, and the next for the others.
#[inline(always)]
fn slot(spans: &Spans, row: usize, is_background: &[bool]) -> usize {
    2 * spans.name[row].index() + usize::from(is_background.get(spans.track[row] as usize) == Some(&true))
}

#[derive(Debug)]
pub(super) struct SpanBlocks {
    /// By track.
    is_background: Vec<bool>,
    slots: usize,
    blocks: Vec<Block>,
}

#[derive(Debug)]
struct Block {
    rows: Range<usize>,
    /// Before its first row.
    open: Open,
    first_start: i64,
    last_end: i64,
    sums: Vec<(usize, SpanSum)>,
}

/// Adds what these rows have in the window, and the time that they take out of the spans around them.
/// A span that outlasts its parent takes the excess from the next one out, so that no time is counted twice.
/// Unlike [`Spans::walk`], it can begin at any row.
#[inline(never)]
fn add_rows(
    spans: &Spans,
    is_background: &[bool],
    rows: Range<usize>,
    open: &mut Open,
    window: (i64, i64),
    sums: &mut [SpanSum],
) {
    for row in rows {
        let (start, end, slot) = (spans.start[row], spans.end(row), slot(spans, row, is_background));
        let mut depth = if row > 0 && spans.track[row] == spans.track[row - 1] { open.len() } else { 0 };
        while depth > 0 && open[depth - 1].0 <= start {
            depth -= 1;
        }
        open.truncate(depth);
        if overlaps((start, end), window) {
            let (mut from, to, sum) = (start.max(window.0), end.min(window.1), &mut sums[slot]);
            (sum.calls, sum.total) = (sum.calls + 1, sum.total.saturating_add(to.saturating_sub(from)));
            while depth > 0 && from < to {
                depth -= 1;
                let (until, inside) = (open[depth].0.min(to).max(from), &mut sums[open[depth].1].inside);
                (*inside, from) = (inside.saturating_add(until.saturating_sub(from)), until);
            }
        }
        // This span hides those that end no later than it does. Dropping them keeps overlapping spans linear.
        while open.pop_if(|(outer_end, _)| *outer_end <= end).is_some() {}
        open.push((end, slot));
    }
}

fn blocks_of(spans: &Spans, names: usize, is_background: Vec<bool>, block_rows: usize) -> SpanBlocks {
    let (mut blocks, mut open, mut all) = (Vec::new(), Open::new(), vec![SpanSum::default(); 2 * names]);
    let mut first = 0;
    while first < spans.len() {
        // A block copies the open spans, so it has at least as many rows.
        let rows = first..spans.len().min(first + block_rows.max(open.len()));
        first = rows.end;
        let mut block = Block { rows, open: open.clone(), first_start: i64::MAX, last_end: i64::MIN, sums: Vec::new() };
        add_rows(spans, &is_background, block.rows.clone(), &mut open, (i64::MIN, i64::MAX), &mut all);
        let mut keep = |slot: usize| {
            if all[slot].calls > 0 || all[slot].inside > 0 {
                block.sums.push((slot, std::mem::take(&mut all[slot])));
            }
        };
        block.open.iter().for_each(|&(_, slot)| keep(slot));
        for row in block.rows.clone() {
            keep(slot(spans, row, &is_background));
            block.first_start = block.first_start.min(spans.start[row]);
            block.last_end = block.last_end.max(spans.end(row));
        }
        blocks.push(block);
    }
    SpanBlocks { is_background, slots: all.len(), blocks }
}

fn sums_in(spans: &Spans, index: &SpanBlocks, window @ (from, to): (i64, i64)) -> Vec<[SpanSum; 2]> {
    let mut sums = vec![SpanSum::default(); index.slots];
    for block in index.blocks.iter().filter(|block| from < to && block.first_start < to && block.last_end >= from) {
        if block.first_start < from || block.last_end >= to {
            add_rows(spans, &index.is_background, block.rows.clone(), &mut block.open.clone(), window, &mut sums);
            continue;
        }
        for (slot, more) in &block.sums {
            let SpanSum { calls, total, inside } = &mut sums[*slot];
            *calls += more.calls;
            (*total, *inside) = (total.saturating_add(more.total), inside.saturating_add(more.inside));
        }
    }
    sums.as_chunks().0.to_vec()
}

impl Part {
    /// For each string, the sums on the threads that work and on the background threads.
    /// A span on the window's edge counts with its part inside.
    pub fn span_sums(&self, window: (i64, i64)) -> Vec<[SpanSum; 2]> {
        let index = || blocks_of(&self.spans, self.strings.len(), self.background_tracks(), BLOCK_ROWS);
        sums_in(&self.spans, self.derived.span_blocks.get_or_init(index), window)
    }

    /// Where some threads run steps, operators or GPU calls, the others are in the background. They mostly sleep.
    fn background_tracks(&self) -> Vec<bool> {
        let mut is_background = vec![true; self.tracks.len()];
        for (&track, kind) in self.spans.track.iter().zip(&self.spans.kind) {
            if matches!(kind, SpanKind::Step | SpanKind::Operator | SpanKind::Call) {
                is_background[track as usize] = false;
            }
        }
        if is_background.contains(&false) { is_background } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{StringId, Strings};
    use crate::model::Span;

    /// Each nanosecond is the own time of the latest span of its track that holds it.
    fn counted_one_by_one(spans: &Spans, names: usize, window: (i64, i64)) -> Vec<[SpanSum; 2]> {
        let mut sums = vec![[SpanSum::default(); 2]; names];
        for (row, span) in spans.iter().enumerate().filter(|(_, it)| overlaps((it.start, it.end()), window)) {
            let sum = &mut sums[span.name.index()][span.track as usize];
            sum.calls += 1;
            for moment in span.start.max(window.0)..span.end().min(window.1) {
                let holds = |later: Span| later.track == span.track && (later.start..later.end()).contains(&moment);
                sum.total += 1;
                sum.inside += i64::from(spans.iter().skip(row + 1).any(holds));
            }
        }
        sums
    }

    #[test]
    fn blocks_of_any_size_give_the_sums_of_each_nanosecond() {
        let (mut random, mut strings) = (fastrand::Rng::with_seed(1), Strings::default());
        let names = ["a", "b", "c", "d"].map(|name| strings.intern(name));
        for block_rows in (1..12).cycle().take(200) {
            let mut spans = Spans::default();
            for _ in 0..40 {
                let (track, start, name) = (random.u32(..2), random.i64(0..100), names[random.usize(..4)]);
                let longest = if random.u8(..8) == 0 { 80 } else { 8 };
                let duration = random.i64(0..longest);
                spans.push(Span { track, start, duration, name, detail: StringId::NONE, kind: SpanKind::Plain });
            }
            spans.put_in_order();
            let (blocks, from) = (blocks_of(&spans, 4, vec![false, true], block_rows), random.i64(-10..100));
            for window in [(from, from + random.i64(1..100)), (i64::MIN, i64::MAX)] {
                assert_eq!(sums_in(&spans, &blocks, window), counted_one_by_one(&spans, 4, window), "{window:?}");
            }
        }
    }
}
