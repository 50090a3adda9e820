//! One gfx9 wave. An issue token opens a record, and a later instruction token says what it was.

use super::{Ending, TracedWave};
use crate::model::waves::{Category, Record, WaveState};
use std::collections::VecDeque;

const STALL: u64 = 1;
const ISSUE: u64 = 2;

const SET_PC: u64 = 7;
const TRAP: u64 = 29;
/// The memory operations that the hardware may replay, in the order of their replay operations.
const REPLAYABLE: [u64; 6] = [0, 16, 2, 3, 4, 14];
const FIRST_REPLAY: u64 = 19;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Running,
    /// Until the handler jumps back.
    Trapped,
    /// A context save is announced. Two wave starts follow: one to save it, one to restore it.
    Saving,
    Saved,
}

pub struct Gfx9Wave {
    traced: TracedWave,
    flow: Flow,
    /// The records that await their instruction token.
    undescribed: VecDeque<usize>,
    stalls: VecDeque<i64>,
    /// The latest record of each of [`REPLAYABLE`].
    replayable: [Option<usize>; 6],
}

/// An operation's category, and by how many cycles its token lags.
fn meaning(operation: u64) -> Option<(Category, u64)> {
    Some(match operation {
        0 | 16 => (Category::ScalarMemory, 5),
        1 | 17 => (Category::Scalar, 5),
        5 | 18 | 28 => (Category::Vector, 2),
        2 | 3 => (Category::VectorMemory, 0),
        4 | 14 => (Category::Flat, 0),
        6 => (Category::Lds, 1),
        12 => (Category::BranchTaken, 1),
        13 => (Category::BranchNotTaken, 1),
        15 => (Category::Message, 1),
        SET_PC => (Category::Scalar, 0),
        TRAP => (Category::Trap, 0),
        _ => return None,
    })
}

fn trim(record: &mut Record, time: i64) {
    if record.finish() > time {
        record.duration = Record::cycles(time - record.time).max(4);
        record.stall = record.stall.min(record.duration);
    }
}

impl Gfx9Wave {
    pub fn new(traced: TracedWave) -> Self {
        let (undescribed, stalls, replayable) = Default::default();
        Self { traced, flow: Flow::Running, undescribed, stalls, replayable }
    }

    #[inline]
    pub fn issue(&mut self, time: i64, event: u64) {
        match event {
            _ if self.flow != Flow::Running => {}
            STALL => {
                self.stalls.push_back(time);
                self.traced.enter(WaveState::Stalled, time);
            }
            ISSUE => {
                self.undescribed.push_back(self.traced.wave.records.len());
                self.traced.push(Record::new(Category::Unknown, time, 0, 0));
                self.traced.enter(WaveState::Executing, time);
            }
            _ => {
                let last = self.traced.wave.records.last_mut().filter(|last| last.category != Category::Unknown);
                let start = last.map_or(time, |last| {
                    trim(last, time);
                    last.finish().min(time)
                });
                self.traced.push(Record::new(Category::Immediate, start, time - start + 4, time - start + 4));
                self.traced.enter(WaveState::Waiting, start);
                self.traced.enter(WaveState::Executing, time + 4);
            }
        }
    }

    #[inline]
    pub fn describe(&mut self, time: i64, operation: u64, phase: &mut u64) {
        if self.flow != Flow::Running {
            if self.flow == Flow::Trapped && operation == SET_PC {
                self.resume(time);
            }
            return;
        }
        let Some(at) = self.undescribed.pop_front() else { return };
        let records = &mut self.traced.wave.records;
        let issued = records[at].time;
        if records.len() >= 2 && issued < records[records.len() - 2].finish() {
            *phase += 1;
        }
        let previous_finish = records[..at].last_mut().map_or(i64::MIN, |previous| {
            trim(previous, issued);
            previous.finish()
        });
        let Some((category, lag)) = meaning(operation) else { return self.discard(at, time, operation) };
        let turn = (*phase + u64::from(self.traced.wave.place.simd)) % 4;
        let finish = issued + 4 + (time - issued - ((turn + lag) & !3) as i64).max(0);
        let mut start = issued;
        while let Some(stalled) = self.stalls.pop_front_if(|stalled| *stalled < issued) {
            start = stalled.max(previous_finish);
        }
        records[at] = Record::new(category, start, issued - start, (finish - start).max(4));
        if let Some(kind) = REPLAYABLE.iter().position(|&replayable| replayable == operation) {
            self.replayable[kind] = Some(at);
        }
        match operation {
            SET_PC => self.traced.open_anchor(at + 1),
            TRAP => self.flow = Flow::Trapped,
            _ => {}
        }
    }

    /// Removes a record that was no instruction. If it was a replay, the original took that much longer.
    #[cold]
    fn discard(&mut self, at: usize, time: i64, operation: u64) {
        let records = &mut self.traced.wave.records;
        let replayed = operation.checked_sub(FIRST_REPLAY).and_then(|kind| self.replayable.get_mut(kind as usize));
        if let Some(original) = replayed.and_then(|latest| latest.take_if(|original| *original + 1 != at)) {
            let original = &mut records[original];
            original.stall = original.stall.saturating_add(Record::cycles(time + 4 - original.finish()));
            original.finish_at(original.finish().max(time + 4));
        }
        records.remove(at);
        self.undescribed.iter_mut().for_each(|later| *later -= 1);
    }

    fn resume(&mut self, time: i64) {
        self.flow = Flow::Running;
        let records = &mut self.traced.wave.records;
        let next = records.len();
        if let Some(trap) = records.last_mut().filter(|last| last.category == Category::Trap) {
            trap.finish_at(time + 4);
            if let Some(anchor) = self.traced.anchors.last_mut().filter(|anchor| anchor.record + 1 == next) {
                return anchor.record = next;
            }
        }
        self.traced.open_anchor(next);
    }

    pub fn jump_to(&mut self, address: u64) {
        if self.flow == Flow::Running {
            self.traced.jump_to(address);
        }
    }

    pub fn save(&mut self) {
        self.flow = Flow::Saving;
    }

    pub fn switch_context(&mut self, time: i64) {
        if self.flow == Flow::Saved {
            self.flow = Flow::Trapped;
        } else {
            self.flow = Flow::Saved;
            self.traced.push(Record::new(Category::Trap, time, 0, 4));
        }
    }

    /// Whether the wave is over. In a trap, it is the handler that ends.
    pub fn end(&mut self, time: i64) -> bool {
        if self.flow == Flow::Running {
            self.traced.end_at(time + 4);
        }
        self.flow == Flow::Running
    }

    pub fn closed(mut self) -> TracedWave {
        if self.flow != Flow::Running {
            self.traced.ending = Ending::InTrap;
        }
        self.traced.closed()
    }
}
