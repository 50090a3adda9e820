//! From the bytes of one shader engine's trace to its waves, whose records have no addresses yet.

mod gfx9;
mod gfx9_wave;
mod rdna;
mod rdna_ops;
mod rdna_wave;
mod registers;
mod wave;

pub use registers::Marker;
pub use wave::{Anchor, Ending, TracedWave};

use super::header::{self, Generation, HEADER_BYTES};
use crate::base::ImportError;
use crate::model::waves::{CounterSample, Residency, WaveSlot};
use registers::Registers;
use std::collections::BTreeMap;
use std::io::Read;

const CHUNK_BYTES: u64 = 256 << 10;

pub struct Decoded {
    pub generation: Generation,
    /// In the order in which they must be stitched.
    pub waves: Vec<TracedWave>,
    pub occupancy: Vec<Residency>,
    /// For each of `occupancy`, the address at which that wave began.
    pub entries: Vec<Option<u64>>,
    pub counters: Vec<CounterSample>,
    pub clock_samples: Vec<(i64, u64)>,
    pub registers: Registers,
    /// The hardware did not log `s_barrier_wait`.
    pub omits_barrier_waits: bool,
    /// How often the hardware said that it dropped tokens.
    pub losses: u64,
    pub impossible_tokens: u64,
    /// Waves that were running when the trace began.
    pub missed_starts: u64,
    resident: BTreeMap<WaveSlot, u64>,
}

trait Decoder {
    /// Decodes the tokens that are whole, and gives the number of bytes that are done with.
    fn decode(&mut self, bytes: &[u8], is_last: bool, into: &mut Decoded) -> usize;
    fn finish(&mut self, into: &mut Decoded);
}

pub fn decode(mut file: impl Read) -> Result<Decoded, ImportError> {
    let mut bytes = Vec::new();
    let mut read_more = |bytes: &mut Vec<u8>| file.by_ref().take(CHUNK_BYTES).read_to_end(bytes).map(|read| read == 0);
    let mut is_last = read_more(&mut bytes)?;
    let (generation, header) = header::parse(&bytes).map_err(ImportError::unreadable)?;
    bytes.drain(..HEADER_BYTES);
    let mut decoded = Decoded::new(generation, header);
    let mut decoder: Box<dyn Decoder> = match generation {
        Generation::Gfx9 => Box::new(gfx9::Gfx9::new(header)),
        _ => Box::new(rdna::Rdna::new(generation, header)),
    };
    while !is_last {
        is_last = read_more(&mut bytes)?;
        let done = decoder.decode(&bytes, is_last, &mut decoded);
        bytes.drain(..done);
    }
    decoder.finish(&mut decoded);
    Ok(decoded)
}

impl Decoded {
    fn new(generation: Generation, header: u64) -> Self {
        Self {
            generation,
            waves: Vec::new(),
            occupancy: Vec::new(),
            entries: Vec::new(),
            counters: Vec::new(),
            clock_samples: Vec::new(),
            registers: Registers::default(),
            omits_barrier_waits: generation == Generation::Gfx12 && header::bit(header, 59),
            losses: 0,
            impossible_tokens: 0,
            missed_starts: 0,
            resident: Default::default(),
        }
    }

    fn new_wave(&self, place: WaveSlot, begin: i64, entry: Option<u64>) -> TracedWave {
        TracedWave::new(place, begin, entry).like(self.waves.last())
    }

    fn wave_starts(&mut self, time: i64, place: WaveSlot, entry: u64) {
        self.resident.insert(place, entry);
        self.entries.push(Some(entry));
        self.occupancy.push(Residency { time, place, starts: true });
    }

    fn wave_ends(&mut self, time: i64, place: WaveSlot) {
        let entry = self.resident.remove(&place);
        if entry.is_none() {
            self.missed_starts += 1;
            self.entries.push(None);
            self.occupancy.push(Residency { time: 0, place, starts: true });
        }
        self.entries.push(entry);
        self.occupancy.push(Residency { time, place, starts: false });
    }
}

/// The eight bytes from `at`, padded with zeros past the end.
#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
