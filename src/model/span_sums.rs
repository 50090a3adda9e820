//! The spans' time by name within any window. Sums are kept for blocks of spans, so only a window's edges are read.

use super::{Part, Spans};
use crate::filter::overlaps;
use crate::strings::StringId;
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

/// The end and the name of each span that is open, outermost first.
type Open = Vec<(i64, StringId)>;

#[derive(Debug)]
pub(super) struct Block {
    rows: Range<usize>,
    /// Before its first row.
    open: Open,
    first_start: i64,
    last_end: i64,
    sums: Vec<(StringId, SpanSum)>,
}

/// Adds what these rows have in the window, and the time that they take out of the spans around them.
/// A span that outlasts its parent takes the excess from the next one out, so that no time is counted twice.
/// Unlike [`Spans::walk`], it can begin at any row.
#[inline(never)]
fn add_rows(spans: &Spans, rows: Range<usize>, open: &mut Open, window: (i64, i64), sums: &mut [SpanSum]) {
    for row in rows {
        let (start, end, name) = (spans.start[row], spans.end(row), spans.name[row]);
        let mut depth = if row > 0 && spans.track[row] == spans.track[row - 1] { open.len() } else { 0 };
        while depth > 0 && open[depth - 1].0 <= start {
            depth -= 1;
        }
        open.truncate(depth);
        if overlaps((start, end), window) {
            let (mut from, to, sum) = (start.max(window.0), end.min(window.1), &mut sums[name.index()]);
            (sum.calls, sum.total) = (sum.calls + 1, sum.total.saturating_add(to.saturating_sub(from)));
            while depth > 0 && from < to {
                depth -= 1;
                let (until, inside) = (open[depth].0.min(to).max(from), &mut sums[open[depth].1.index()].inside);
                (*inside, from) = (inside.saturating_add(until.saturating_sub(from)), until);
            }
        }
        open.push((end, name));
    }
}

fn blocks_of(spans: &Spans, names: usize, block_rows: usize) -> Vec<Block> {
    let (mut blocks, mut open, mut all) = (Vec::new(), Open::new(), vec![SpanSum::default(); names]);
    for first in (0..spans.len()).step_by(block_rows) {
        let rows = first..spans.len().min(first + block_rows);
        let mut block = Block { rows, open: open.clone(), first_start: i64::MAX, last_end: i64::MIN, sums: Vec::new() };
        add_rows(spans, block.rows.clone(), &mut open, (i64::MIN, i64::MAX), &mut all);
        let mut keep = |name: StringId| {
            if all[name.index()].calls > 0 || all[name.index()].inside > 0 {
                block.sums.push((name, std::mem::take(&mut all[name.index()])));
            }
        };
        block.open.iter().for_each(|&(_, name)| keep(name));
        for row in block.rows.clone() {
            keep(spans.name[row]);
            block.first_start = block.first_start.min(spans.start[row]);
            block.last_end = block.last_end.max(spans.end(row));
        }
        blocks.push(block);
    }
    blocks
}

fn sums_in(spans: &Spans, names: usize, blocks: &[Block], window @ (from, to): (i64, i64)) -> Vec<SpanSum> {
    let mut sums = vec![SpanSum::default(); names];
    for block in blocks.iter().filter(|block| from < to && block.first_start < to && block.last_end >= from) {
        if block.first_start < from || block.last_end >= to {
            add_rows(spans, block.rows.clone(), &mut block.open.clone(), window, &mut sums);
            continue;
        }
        for (name, more) in &block.sums {
            let SpanSum { calls, total, inside } = &mut sums[name.index()];
            *calls += more.calls;
            (*total, *inside) = (total.saturating_add(more.total), inside.saturating_add(more.inside));
        }
    }
    sums
}

impl Part {
    /// One for each string. A span on the window's edge counts with its part inside.
    pub fn span_sums(&self, window: (i64, i64)) -> Vec<SpanSum> {
        let (spans, names) = (&self.spans, self.strings.len());
        sums_in(spans, names, self.derived.span_blocks.get_or_init(|| blocks_of(spans, names, BLOCK_ROWS)), window)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Span, SpanKind};
    use crate::strings::Strings;

    /// Each nanosecond is the own time of the latest span of its track that holds it.
    fn counted_one_by_one(spans: &Spans, names: usize, window: (i64, i64)) -> Vec<SpanSum> {
        let mut sums = vec![SpanSum::default(); names];
        for (row, span) in spans.iter().enumerate().filter(|(_, it)| overlaps((it.start, it.end()), window)) {
            let sum = &mut sums[span.name.index()];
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
            let (blocks, from) = (blocks_of(&spans, 4, block_rows), random.i64(-10..100));
            for window in [(from, from + random.i64(1..100)), (i64::MIN, i64::MAX)] {
                assert_eq!(sums_in(&spans, 4, &blocks, window), counted_one_by_one(&spans, 4, window), "{window:?}");
            }
        }
    }
}
