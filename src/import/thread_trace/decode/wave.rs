//! What the decoders of all generations keep of a wave.

use crate::model::waves::{Record, Wave, WaveSlot, WaveState};

const MAX_EXPECTED_RECORDS: usize = 1 << 16;

/// The only addresses in a trace: a wave's entry, and where an indirect jump or a trap's return led.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub record: usize,
    /// Absent until a later token gives it.
    pub address: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Seen,
    /// The trace stops first.
    Missing,
    /// On gfx9, a trap that ends the wave hides its end.
    InTrap,
}

#[derive(Clone, Debug)]
pub struct TracedWave {
    pub wave: Wave,
    pub anchors: Vec<Anchor>,
    pub ending: Ending,
    pub(super) state: WaveState,
    /// When the state began.
    pub(super) since: i64,
    /// How many records to make room for at first.
    expected: usize,
}

impl TracedWave {
    pub fn new(place: WaveSlot, begin: i64, entry: Option<u64>) -> Self {
        Self {
            wave: Wave { place, begin, end: begin, ..Wave::default() },
            anchors: entry.map(|_| Anchor { record: 0, address: entry }).into_iter().collect(),
            ending: Ending::Missing,
            state: WaveState::Idle,
            since: begin,
            expected: 0,
        }
    }

    /// The waves of a kernel are about equally long, so room for as many records as the last had saves moving them.
    pub(super) fn like(self, earlier: Option<&Self>) -> Self {
        Self { expected: earlier.map_or(0, |earlier| earlier.wave.records.len().min(MAX_EXPECTED_RECORDS)), ..self }
    }

    pub fn entry(&self) -> Option<u64> {
        self.anchors.first()?.address
    }

    #[inline]
    pub(super) fn push(&mut self, record: Record) {
        if self.wave.records.len() == self.wave.records.capacity() {
            self.make_room();
        }
        self.wave.records.push(record);
    }

    /// Doubling would leave up to half of the memory unused while long waves run.
    #[cold]
    fn make_room(&mut self) {
        let records = &mut self.wave.records;
        records.reserve_exact(if records.is_empty() { self.expected } else { records.len() / 4 }.max(256));
    }

    #[inline]
    pub(super) fn enter(&mut self, state: WaveState, time: i64) {
        if time > self.since {
            self.wave.state_cycles[self.state as usize - 1] += time - self.since;
            self.since = time;
        }
        self.state = state;
    }

    pub(super) fn open_anchor(&mut self, record: usize) {
        self.anchors.push(Anchor { record, address: None });
    }

    pub(super) fn jump_to(&mut self, address: u64) {
        match self.anchors.iter_mut().rev().take_while(|anchor| anchor.address.is_none()).last() {
            Some(open) => open.address = Some(address),
            None => self.anchors.push(Anchor { record: self.wave.records.len(), address: Some(address) }),
        }
    }

    pub(super) fn end_at(&mut self, time: i64) {
        self.enter(self.state, time);
        self.wave.end = time;
        self.ending = Ending::Seen;
    }

    /// No more tokens will come for it.
    pub(super) fn closed(mut self) -> Self {
        if self.ending != Ending::Seen {
            self.wave.end = self.wave.records.iter().map(Record::finish).fold(self.wave.begin, i64::max) + 4;
        }
        self.wave.records.shrink_to_fit();
        self
    }
}
