//! One wave of gfx10 to gfx12, where one token gives one record.

use super::rdna_ops::Operation;
use super::{Ending, TracedWave};
use crate::model::waves::{Category, Record, WaveState};

pub struct RdnaWave {
    traced: TracedWave,
    is_trapped: bool,
    /// The last record is a barrier, which lasts until the wave's next sign of life.
    is_at_barrier: bool,
}

impl RdnaWave {
    pub fn new(traced: TracedWave) -> Self {
        Self { traced, is_trapped: false, is_at_barrier: false }
    }

    fn is_running(&self) -> bool {
        !self.is_trapped && self.traced.ending != Ending::Seen
    }

    #[inline]
    fn leave_barrier(&mut self, time: i64) {
        if std::mem::take(&mut self.is_at_barrier)
            && let Some(barrier) = self.traced.wave.records.last_mut()
        {
            let arrived = barrier.finish();
            barrier.category = Category::Message;
            barrier.finish_at(time.max(arrived));
            self.traced.enter(WaveState::Waiting, arrived);
            self.traced.enter(WaveState::Executing, time + 1);
        }
    }

    /// The wave has an instruction to issue.
    #[inline]
    pub fn ready(&mut self, time: i64) {
        if self.is_running() {
            self.leave_barrier(time - 1);
            self.traced.enter(WaveState::Stalled, time);
        }
    }

    #[inline]
    pub fn issue(&mut self, time: i64, category: Category, cycles: u32) {
        if self.is_running() {
            self.leave_barrier(time);
            let start = if self.traced.state == WaveState::Stalled { self.traced.since.min(time) } else { time };
            self.traced.push(Record::new(category, start, time - start, time - start + i64::from(cycles)));
            self.traced.enter(WaveState::Executing, time);
        }
    }

    #[inline]
    pub fn immediate(&mut self, time: i64) {
        if self.is_running() {
            self.leave_barrier(time);
            let start = self.traced.wave.records.last().map_or(time, |last| last.finish().min(time));
            self.traced.push(Record::new(Category::Immediate, start, time - start, time - start + 1));
            self.traced.enter(WaveState::Waiting, start);
            self.traced.enter(WaveState::Executing, time + 1);
        }
    }

    /// `barriers_last` says that no token marks the end of a barrier.
    #[inline]
    pub fn operate(&mut self, time: i64, operation: Operation, is_wave64: bool, barriers_last: bool) {
        let passes = 1 + u32::from(is_wave64);
        match operation {
            Operation::Plain(category, cycles) => self.issue(time, category, cycles * passes),
            Operation::LeaveTrap if self.is_trapped => {
                self.is_trapped = false;
                self.traced.wave.records.last_mut().into_iter().for_each(|trap| trap.finish_at(time + 1));
                self.traced.open_anchor(self.traced.wave.records.len());
            }
            _ if !self.is_running() => {}
            Operation::SetPc => {
                self.issue(time, Category::Scalar, passes);
                self.traced.open_anchor(self.traced.wave.records.len());
            }
            Operation::Barrier => {
                self.immediate(time);
                self.is_at_barrier = barriers_last;
            }
            Operation::EnterTrap => {
                self.leave_barrier(time);
                self.traced.push(Record::new(Category::Trap, time, 0, 1));
                self.is_trapped = true;
            }
            Operation::LeaveTrap | Operation::Foreign => {}
        }
    }

    pub fn jump_to(&mut self, time: i64, address: u64) {
        if !self.is_trapped {
            self.leave_barrier(time);
            self.traced.jump_to(address);
        }
    }

    pub fn end(&mut self, time: i64) {
        if self.traced.ending == Ending::Seen {
            return;
        }
        // `s_endpgm` has no token of its own.
        if let Some(finish) = self.traced.wave.records.last().map(Record::finish).filter(|&finish| finish < time) {
            self.traced.push(Record::new(Category::Message, finish, 0, time - finish));
        }
        self.is_at_barrier = false;
        self.traced.end_at(time);
    }

    pub fn closed(self) -> TracedWave {
        self.traced.closed()
    }
}
