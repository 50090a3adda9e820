//! gfx12 may leave `s_barrier_wait` out of a trace. This tells where it did, and puts the waits back.

use super::Code;
use super::step::Kind;
use crate::model::waves::{Category, Record, Wave, WaveState};
use foldhash::HashMap;

/// How a wait turns out on one pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Logged,
    Unlogged,
    /// It was unlogged before, so it takes no record, but this time nothing shows that it ran.
    Doubtful,
}

/// For each wait met so far, whether it is unlogged. The first meeting decides.
#[derive(Default)]
pub struct BarrierWaits(HashMap<u32, bool>);

impl BarrierWaits {
    pub fn judge(&mut self, wait: u32, records: &[Record], code: &mut impl Code) -> Verdict {
        if self.0.get(&wait) == Some(&false) {
            return Verdict::Logged;
        }
        let seems_unlogged = records[0].category != Category::Immediate || self.fit_after(wait, records, code);
        match (*self.0.entry(wait).or_insert(seems_unlogged), seems_unlogged) {
            (true, true) => Verdict::Unlogged,
            (true, false) => Verdict::Doubtful,
            (false, _) => Verdict::Logged,
        }
    }

    /// Whether the records fit the lines after the wait, far enough to be sure.
    ///
    /// It takes two records to a line, as AMD's decoder does, so that both give the same numbers.
    fn fit_after(&self, wait: u32, records: &[Record], code: &mut impl Code) -> bool {
        let (mut at, mut next, mut first_kind) = (0, code.next(wait), None);
        while let Some((line, record)) = next.zip(records.get(at)) {
            let (step, category) = (code.step(line), record.category);
            next = code.next(line);
            at += 1;
            if step.uses_no_record() {
                continue;
            }
            if !step.fits(category) && !step.was_skipped(category) || self.0.get(&line) == Some(&true) {
                return false;
            }
            let is_telling = category != Category::Immediate && step.kind != Kind::Plain(Category::Vector);
            if is_telling && *first_kind.get_or_insert(step.kind) != step.kind {
                return true;
            }
            if category == Category::BranchTaken {
                next = code.target(line);
            }
            at += 1;
        }
        true
    }
}

/// Gives each unlogged wait a record that fills the gap before the record that follows it.
pub fn insert(wave: &mut Wave, unlogged: &[(usize, u32)]) {
    if unlogged.is_empty() {
        return;
    }
    let mut records = Vec::with_capacity(wave.records.len() + unlogged.len());
    let mut waits = unlogged.chunk_by(|a, b| a.0 == b.0).map(|neighbours| neighbours[0]).peekable();
    for (at, mut record) in std::mem::take(&mut wave.records).into_iter().enumerate() {
        if let Some((_, line)) = waits.next_if(|&(before, _)| before == at) {
            let start = records.last().map_or(wave.begin, Record::finish).min(record.time);
            if start == record.time && record.duration > 1 {
                count_as_waiting(wave, state_at_start(&record), 1);
                record = Record { time: start + 1, duration: record.duration - 1, ..record };
            } else {
                count_as_waiting(wave, WaveState::Executing, record.time - start);
            }
            records.push(Record { line, ..Record::new(Category::Immediate, start, 0, record.time - start) });
        }
        records.push(record);
    }
    wave.records = records;
}

/// The state of the wave in a record's first cycle.
fn state_at_start(record: &Record) -> WaveState {
    match (record.stall, record.category) {
        (0, _) => WaveState::Executing,
        (_, Category::Immediate) => WaveState::Waiting,
        _ => WaveState::Stalled,
    }
}

fn count_as_waiting(wave: &mut Wave, from: WaveState, cycles: i64) {
    let moved = cycles.min(wave.state_cycles[from as usize - 1]);
    wave.state_cycles[from as usize - 1] -= moved;
    wave.state_cycles[WaveState::Waiting as usize - 1] += moved;
}
