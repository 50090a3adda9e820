//! Walks the code beside a wave's records, to find which instruction each record was.

mod barrier_waits;
mod step;
#[cfg(test)]
mod tests;

pub use step::Step;

use super::decode::{Anchor, TracedWave};
use super::header::Generation;
use crate::model::waves::{Category, Record};
use barrier_waits::{BarrierWaits, Verdict};
use step::Kind;

/// After passing over this many lines in a row, a walk is taken to be lost.
const MAX_MISSES: u32 = 1000;

/// Instructions by number, decoded as they are asked for.
pub trait Code {
    /// The line at a GPU address, as the code was loaded at that time.
    fn line_at(&mut self, address: u64, time: i64) -> Option<u32>;
    fn step(&self, line: u32) -> Step;
    fn next(&mut self, line: u32) -> Option<u32>;
    fn target(&mut self, line: u32) -> Option<u32>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Records and code stopped agreeing, and the records from there on have no line.
    pub stopped_early: bool,
    /// Lines that should have left a record and did not.
    pub passed_over: u64,
}

/// One serves all waves of a file, in their order, since it remembers how barrier waits turned out.
pub struct Stitcher {
    generation: Generation,
    barrier_waits: Option<BarrierWaits>,
}

/// Where a walk stands.
struct Walk {
    record: usize,
    line: Option<u32>,
    misses: u32,
    /// Skipped instructions that no wait has answered for yet.
    skips: u32,
    passed_over: u64,
    /// The barrier waits that left no record, each with the record that follows it.
    unlogged: Vec<(usize, u32)>,
}

impl Stitcher {
    pub fn new(generation: Generation, omits_barrier_waits: bool) -> Self {
        Self { generation, barrier_waits: omits_barrier_waits.then(BarrierWaits::default) }
    }

    pub fn stitch(&mut self, traced: &mut TracedWave, code: &mut impl Code) -> Outcome {
        let mut walk = Walk { record: 0, line: None, misses: 0, skips: 0, passed_over: 0, unlogged: Vec::new() };
        let stopped_early = !self.walk(&mut walk, &mut traced.wave.records, &traced.anchors, code);
        barrier_waits::insert(&mut traced.wave, &walk.unlogged);
        Outcome { stopped_early, passed_over: walk.passed_over }
    }

    /// Whether it came to the end of the records.
    fn walk(&mut self, walk: &mut Walk, records: &mut [Record], mut anchors: &[Anchor], code: &mut impl Code) -> bool {
        while let Some(&Record { category, time, .. }) = records.get(walk.record) {
            if category == Category::Trap {
                walk.record += 1;
            } else if anchors.first().is_some_and(|anchor| anchor.record <= walk.record) {
                let Some(anchor) = next_anchor(&mut anchors, &records[..walk.record]) else { continue };
                match (anchor.address.and_then(|address| code.line_at(address, time)), anchors.first()) {
                    (Some(line), _) => take_anchor(walk, records, line, code),
                    (None, Some(later)) => walk.record = later.record,
                    (None, None) => return false,
                }
            } else if category == Category::Unknown
                || !walk.line.is_some_and(|line| self.advance(walk, records, line, code))
            {
                return false;
            }
        }
        true
    }

    /// Deals with one line. Gives false where the walk must stop.
    #[inline]
    fn advance(&mut self, walk: &mut Walk, records: &mut [Record], line: u32, code: &mut impl Code) -> bool {
        let (step, category) = (code.step(line), records[walk.record].category);
        if step.uses_no_record() {
            walk.line = code.next(line);
        } else if step.kind == Kind::BarrierWait
            && let Some(waits) = &mut self.barrier_waits
            && let verdict @ (Verdict::Unlogged | Verdict::Doubtful) = waits.judge(line, &records[walk.record..], code)
        {
            walk.unlogged.extend((verdict == Verdict::Unlogged).then_some((walk.record, line)));
            walk.line = code.next(line);
        } else if step.fits(category) {
            take(walk, records, line, code);
        } else if step.kind == Kind::Branch {
            return false;
        } else if self.generation == Generation::Gfx9 && are_swapped(&records[walk.record..], line, code) {
            records.swap(walk.record, walk.record + 1);
        } else if self.generation > Generation::Gfx9 && step.was_skipped(category) {
            walk.skips += 1;
            take(walk, records, line, code);
        } else if step.is_wait && walk.skips > 0 {
            walk.skips -= 1;
            take(walk, records, line, code);
        } else if step.is_certain || walk.misses == MAX_MISSES {
            return false;
        } else {
            walk.misses += 1;
            walk.passed_over += 1;
            walk.line = code.next(line);
        }
        true
    }
}

/// Removes the anchors that the walk has reached, and gives the one for the record that follows `walked`.
///
/// A trap hands its anchor on to the next record. Any other anchor that the walk has passed is dropped.
fn next_anchor(anchors: &mut &[Anchor], walked: &[Record]) -> Option<Anchor> {
    let reached_count = anchors.iter().take_while(|anchor| anchor.record <= walked.len()).count();
    let (reached, later) = anchors.split_at(reached_count);
    *anchors = later;
    let trap_count = walked.iter().rev().take_while(|record| record.category == Category::Trap).count();
    let usable = reached.iter().filter(|anchor| anchor.record >= walked.len() - trap_count);
    // Of several, the last one with an address says where the wave went on.
    usable.max_by_key(|anchor| anchor.address.is_some()).copied()
}

/// The record is the line that the trace names, whatever its category, and it keeps its logged times.
fn take_anchor(walk: &mut Walk, records: &mut [Record], line: u32, code: &mut impl Code) {
    walk.line = Some(line);
    while let Some(silent) = walk.line.filter(|&line| code.step(line).kind == Kind::Silent) {
        walk.line = code.next(silent);
    }
    let Some(line) = walk.line else { return };
    let (at, kind) = (walk.record, code.step(line).kind);
    place(walk, records, line, kind, code);
    if kind == Kind::Barrier && records[at].category == Category::Message {
        walk.record += 1;
        if let Some(release) = records.get_mut(at + 1) {
            release.line = line;
        }
    }
}

/// Places a record that the walk has matched, and corrects what the trace logs wrongly of its instruction.
#[inline(always)]
fn take(walk: &mut Walk, records: &mut [Record], line: u32, code: &mut impl Code) {
    let (at, kind) = (walk.record, code.step(line).kind);
    place(walk, records, line, kind, code);
    match kind {
        Kind::Barrier if records[at].category == Category::Message => {
            walk.record += 1;
            if let Some(release) = records.get_mut(at + 1).filter(|next| next.category == Category::Immediate) {
                release.line = line;
            }
        }
        Kind::ScaledMatrix => add_scale_load(records, at),
        Kind::WideMove => records[at].duration = records[at].duration.max(records[at].stall.saturating_add(2)),
        _ => {}
    }
}

/// Gives the record this line, and moves past both.
#[inline(always)]
fn place(walk: &mut Walk, records: &mut [Record], line: u32, kind: Kind, code: &mut impl Code) {
    let record = &mut records[walk.record];
    record.line = line;
    let jumps = kind == Kind::Branch && record.category == Category::BranchTaken;
    walk.line = if jumps { code.target(line) } else { code.next(line) };
    walk.record += 1;
    walk.misses = 0;
}

/// Loading the scales takes an issue slot of its own, before the logged one if there is room.
fn add_scale_load(records: &mut [Record], at: usize) {
    let has_room_before = at > 0 && records[at].time > records[at - 1].finish();
    let next_start = records.get(at + 1).map(|next| next.time);
    let record = &mut records[at];
    let finish = record.finish();
    if has_room_before {
        record.time -= 4;
        record.finish_at(if next_start.is_some_and(|next| finish < next) { finish + 4 } else { finish });
    } else if next_start.is_some_and(|next| finish + 4 <= next) {
        record.finish_at(finish + 4);
    }
}

/// gfx9 may log two neighbours in the wrong order.
fn are_swapped(records: &[Record], line: u32, code: &mut impl Code) -> bool {
    let [first, second, ..] = records else { return false };
    let is_exactly = |step: Step, record: &Record| step.kind == Kind::Plain(record.category);
    is_exactly(code.step(line), second) && code.next(line).is_some_and(|next| is_exactly(code.step(next), first))
}
