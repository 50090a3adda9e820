//! The tokens of gfx9 (MI200 to MI350): whole bytes, with the type in the low four bits.

use super::gfx9_wave::Gfx9Wave;
use super::{Decoded, Decoder, word_at};
use crate::import::thread_trace::header::{bit, bits};
use crate::model::waves::{CounterSample, WaveSlot};

const TOKEN_BYTES: [usize; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
const SLOTS: usize = 10;

const MISC: u64 = 0;
const TIMESTAMP: u64 = 1;
const REGISTER: u64 = 2;
const WAVE_START: u64 = 3;
const COMPUTE_REGISTER: u64 = 5;
const WAVE_END: u64 = 6;
const INSTRUCTION: u64 = 10;
const NEW_PC: u64 = 11;
const ISSUE: u64 = 13;
const COUNTERS: u64 = 14;
const PRIVATE_COMPUTE_REGISTER: u64 = 15;

const TIME_RESET: u64 = 1;
const DATA_LOST: u64 = 2;
const CONTEXT_SAVE: u64 = 6;

pub struct Gfx9 {
    traced_cu: u8,
    clock: i64,
    /// What the hardware's timestamps read when the clock was zero.
    timestamp_base: Option<i64>,
    /// A time reset has used the next timestamp already.
    skips_timestamp: bool,
    /// Which SIMD's turn it is, give or take: it shifts by how much an instruction's token lags its issue.
    phase: u64,
    waves: [[Option<Gfx9Wave>; SLOTS]; 4],
}

fn is_time_reset(token: u64) -> bool {
    token & 15 == MISC && bits(token, 13, 15) == TIME_RESET
}

/// The whole tokens from `at` on, each with the position after it.
fn tokens(bytes: &[u8], mut at: usize) -> impl Iterator<Item = (u64, usize)> {
    std::iter::from_fn(move || {
        let token = word_at(bytes, at);
        at += TOKEN_BYTES[token as usize & 15];
        (at <= bytes.len()).then_some((token, at))
    })
}

impl Decoder for Gfx9 {
    fn decode(&mut self, bytes: &[u8], is_last: bool, into: &mut Decoded) -> usize {
        let mut done = 0;
        for (token, after) in tokens(bytes, 0) {
            if is_time_reset(token) {
                let next = tokens(bytes, after).find(|&(next, _)| next & 15 == TIMESTAMP || is_time_reset(next));
                if next.is_none() && !is_last {
                    break;
                }
                self.clock += 4 * bits(token, 4, 11) as i64;
                next.iter()
                    .filter(|(next, _)| next & 15 == TIMESTAMP)
                    .for_each(|(next, _)| self.reset_time(next >> 16));
            } else {
                self.apply(token, into);
            }
            done = after;
        }
        done
    }

    fn finish(&mut self, into: &mut Decoded) {
        into.waves.extend(self.waves.iter_mut().flatten().filter_map(Option::take).map(Gfx9Wave::closed));
    }
}

impl Gfx9 {
    pub fn new(header: u64) -> Self {
        let traced_cu = bits(header, 20, 24) as u8;
        Self { traced_cu, clock: 0, timestamp_base: None, skips_timestamp: false, phase: 15, waves: Default::default() }
    }

    fn reset_time(&mut self, timestamp: u64) {
        let elapsed = timestamp as i64 - *self.timestamp_base.get_or_insert(timestamp as i64 - self.clock + 4);
        if elapsed > 0 {
            self.clock = elapsed & !3;
        }
        self.skips_timestamp = true;
    }

    #[inline]
    fn apply(&mut self, token: u64, into: &mut Decoded) {
        let kind = token & 15;
        if kind == TIMESTAMP && std::mem::take(&mut self.skips_timestamp) {
            return;
        }
        self.clock += 4 * bits(token, 4, if kind == MISC { 11 } else { 4 }) as i64;
        let time = self.clock;
        match kind {
            ISSUE => {
                let waves = &mut self.waves[bits(token, 5, 6) as usize];
                let mut events = bits(token, 8, 27);
                while events != 0 {
                    let slot = events.trailing_zeros() / 2;
                    if let Some(wave) = &mut waves[slot as usize] {
                        wave.issue(time, events >> (2 * slot) & 3);
                    }
                    events &= !(3 << (2 * slot));
                }
            }
            INSTRUCTION | NEW_PC => {
                let place =
                    WaveSlot { cu: self.traced_cu, simd: bits(token, 9, 10) as u8, slot: bits(token, 5, 8) as u8 };
                match self.waves[place.simd as usize].get_mut(place.slot as usize) {
                    None => into.impossible_tokens += 1,
                    Some(wave) if kind == NEW_PC => wave.iter_mut().for_each(|wave| wave.jump_to((token >> 16) * 4)),
                    Some(wave) => wave.get_or_insert_with(|| Gfx9Wave::new(into.new_wave(place, time, None))).describe(
                        time,
                        bits(token, 11, 15),
                        &mut self.phase,
                    ),
                }
            }
            WAVE_START | WAVE_END => self.start_or_end(token, into),
            MISC if bits(token, 13, 15) == DATA_LOST => into.losses += 1,
            MISC if bits(token, 13, 15) == CONTEXT_SAVE => {
                self.waves.iter_mut().flatten().flatten().for_each(Gfx9Wave::save)
            }
            REGISTER => {
                let (address, value) = (bits(token, 16, 31), token >> 32);
                into.registers.write_user(time, address, value);
                into.clock_samples.extend(into.registers.write_clock(address, value).map(|sample| (time, sample)));
            }
            COMPUTE_REGISTER | PRIVATE_COMPUTE_REGISTER => {
                let (me, pipe) = (bits(token, 7, 8) + 1, bits(token, 5, 6));
                into.registers.write_compute(me, pipe, bits(token, 9, 15), bits(token, 16, 47));
            }
            COUNTERS if !bit(token, 5) => {
                let (cu, bank) = (bits(token, 6, 9) as u8, bits(token, 10, 11) as u8);
                let values = [12, 25, 38, 51].map(|low| bits(token, low, low + 12) as u16);
                into.counters.push(CounterSample { time: time - 4 * i64::from(cu), values, cu, bank });
            }
            _ => {}
        }
    }

    fn start_or_end(&mut self, token: u64, into: &mut Decoded) {
        let (cu, simd, slot) = (bits(token, 6, 9) as u8, bits(token, 14, 15) as u8, bits(token, 10, 13) as u8);
        let (time, place) = (self.clock, WaveSlot { cu, simd, slot });
        let Some(live) = self.waves[simd as usize].get_mut(slot as usize) else {
            return into.impossible_tokens += 1;
        };
        let is_traced = cu == self.traced_cu && !bit(token, 5);
        if token & 15 == WAVE_END {
            into.wave_ends(time, place);
            into.waves.extend(live.take_if(|wave| is_traced && wave.end(time)).map(Gfx9Wave::closed));
            return;
        }
        let entry = into.registers.entry(bits(token, 18, 19), bits(token, 16, 17));
        // Saving and restoring a wave each look like a start.
        if bits(token, 22, 28) > 64 {
            return live.iter_mut().filter(|_| is_traced).for_each(|wave| wave.switch_context(time));
        }
        into.wave_starts(time, place, entry);
        if is_traced {
            live.get_or_insert_with(|| Gfx9Wave::new(into.new_wave(place, time, Some(entry))));
        }
    }
}
