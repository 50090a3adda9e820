//! The tokens of gfx10, gfx11 and gfx12: a stream of four-bit units, in which a token's low bits tell its kind.

use super::rdna_ops::{Operation, operations};
use super::rdna_wave::RdnaWave;
use super::{Decoded, Decoder, word_at};
use crate::import::thread_trace::header::{Generation, bit, bits};
use crate::model::waves::{Category, WaveSlot};
use Generation::{Gfx10, Gfx11, Gfx12};

/// More than any token takes.
const LOOK_AHEAD_UNITS: usize = 64;
/// A trace spans far less. The cap keeps sums of damaged times from overflowing.
const LATEST_TIME: i64 = 1 << 50;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Only its time matters.
    Tick,
    ShortTime,
    LongTime,
    Vector,
    Instruction,
    Immediate,
    Immediates,
    Ready,
    WaveStart,
    LongWaveStart,
    WaveEnd,
    NewPc,
    Register,
    Misc,
}

#[derive(Clone, Copy)]
struct Layout {
    kind: Kind,
    units: u8,
    delta_low: u8,
    delta_mask: u16,
}

fn layout(generation: Generation, first_byte: u8) -> Layout {
    let is = |pattern: u8, count: u32| u64::from(pattern) == bits(first_byte.into(), 0, count - 1);
    let sized = |sizes: [u8; 3]| sizes[generation as usize - Gfx10 as usize];
    // Kind, size in bits, and the lowest bit and the width of the time since the previous token.
    let (kind, size, delta_low, delta_bits) = match () {
        _ if is(0x0, 4) => (Kind::Tick, 4, 0, 0),
        _ if is(0x8, 4) => (Kind::ShortTime, 8, 4, 4),
        _ if is(0x01, 7) => (Kind::LongTime, sized([64, 48, 64]), 0, 0),
        _ if is(0x3, 3) => (Kind::Vector, 12, 3, 3),
        _ if is(0x2, 3) => (Kind::Instruction, 20, sized([4, 4, 3]), 3),
        _ if is(0xD, 4) => (Kind::Immediate, 12, 4, 3),
        _ if is(0x04, 5) => (Kind::Immediates, 24, 5, 3),
        _ if is(0x14, 5) => (Kind::Ready, 24, 5, 3),
        _ if is(0x0C, 5) => (Kind::WaveStart, 32, 5, 2),
        _ if is(0x1C, 5) => (Kind::LongWaveStart, sized([48, 48, 40]), 5, 2),
        _ if is(0x15, 5) => (Kind::WaveEnd, 20, 5, 3),
        _ if is(0x21, 7) => (Kind::NewPc, sized([64, 64, 72]), 8, 3),
        _ if is(0x9, 4) => (Kind::Register, 64, 4, 3),
        _ if is(0x51, 7) => (Kind::Misc, 24, 7, 9),
        // Data that the shader wrote, and on gfx12 lane counts.
        _ if generation < Gfx12 && is(0x06, 5) => (Kind::Tick, 52, 5, 3),
        _ if generation < Gfx12 && is(0x16, 5) => (Kind::Tick, 28, 5, 3),
        _ if is(0x06, 7) => (Kind::Tick, 56, 7, 3),
        _ if is(0x46, 7) => (Kind::Tick, 32, 7, 3),
        _ if is(0x66, 7) => (Kind::Tick, 24, 7, 3),
        _ if is(0x16, 6) => (Kind::Tick, 48, 6, 3),
        // An instruction reached its unit.
        _ if is(0xE, 4) || is(0xF, 4) => (Kind::Tick, 8, 4, 2),
        // Utilisation, events, allocations, and the header again.
        _ if is(0x31, 7) => (Kind::Tick, sized([64, 48, 48]), 7, 2),
        _ if is(0x71, 7) => (Kind::Tick, 64, 7, 3),
        _ if is(0x61, 8) => (Kind::Tick, 24, 8, 3),
        _ if is(0xE1, 8) => (Kind::Tick, 32, 8, 3),
        _ if is(0x05, 5) => (Kind::Tick, sized([20, 20, 24]), 5, 3),
        _ if is(0x11, 7) => (Kind::Tick, 64, 0, 0),
        _ => (Kind::Tick, 8, 0, 0),
    };
    Layout { kind, units: size / 4, delta_low, delta_mask: (1 << delta_bits) - 1 }
}

/// At least 60 bits from a unit on.
#[inline(always)]
fn peek(bytes: &[u8], unit: usize) -> u64 {
    word_at(bytes, unit / 2) >> (unit % 2 * 4)
}

pub struct Rdna {
    generation: Generation,
    layouts: [Layout; 256],
    operations: [Operation; 256],
    traced: WaveSlot,
    clock: i64,
    /// The bytes that were left over begin with half a byte that is done with.
    starts_in_byte: bool,
    /// Before gfx12 a ready token belongs to the cycle before its own, so the others of a cycle wait here.
    deferred: Vec<(Kind, u64)>,
    waves: [Option<RdnaWave>; 32],
}

impl Decoder for Rdna {
    fn decode(&mut self, bytes: &[u8], is_last: bool, into: &mut Decoded) -> usize {
        let (mut at, units) = (usize::from(self.starts_in_byte), bytes.len() * 2);
        let limit = if is_last { units } else { units.saturating_sub(LOOK_AHEAD_UNITS) };
        while at < limit {
            let mut token = peek(bytes, at);
            let layout = self.layouts[token as usize & 255];
            let (kind, start) = (layout.kind, at);
            at += usize::from(layout.units);
            if at > units {
                break;
            }
            let mut delta = token >> layout.delta_low & u64::from(layout.delta_mask);
            if layout.units >= 16 {
                token |= peek(bytes, start + 15) << 60;
            }
            match kind {
                Kind::ShortTime => delta += 4,
                Kind::LongTime => delta = self.long_time(token, into),
                Kind::LongWaveStart if self.generation == Gfx12 => {
                    while at + 2 <= units && bit(peek(bytes, at), 0) {
                        at += 2;
                    }
                }
                _ => {}
            }
            if delta > 0 && !self.deferred.is_empty() {
                self.apply_deferred(into);
            }
            self.clock = (self.clock + delta as i64).min(LATEST_TIME);
            match kind {
                Kind::Tick | Kind::ShortTime | Kind::LongTime => {}
                Kind::Ready => self.apply(kind, token, into),
                _ if self.generation == Gfx12 => self.apply(kind, token, into),
                _ => self.deferred.push((kind, token)),
            }
        }
        self.starts_in_byte = at % 2 == 1;
        (at / 2).min(bytes.len())
    }

    fn finish(&mut self, into: &mut Decoded) {
        self.apply_deferred(into);
        into.waves.extend(self.waves.iter_mut().filter_map(Option::take).map(RdnaWave::closed));
    }
}

impl Rdna {
    pub fn new(generation: Generation, header: u64) -> Self {
        let cu = (bits(header, 15, 17) + 128 * bits(header, 19, 19)) as u8;
        Self {
            generation,
            layouts: std::array::from_fn(|first_byte| layout(generation, first_byte as u8)),
            operations: operations(generation, header),
            traced: WaveSlot { cu, simd: bits(header, 13, 14) as u8, slot: 0 },
            clock: 0,
            starts_in_byte: false,
            deferred: Vec::new(),
            waves: Default::default(),
        }
    }

    /// Gives the cycles that pass, which are none if the token is a sample of the reference clock.
    fn long_time(&mut self, token: u64, into: &mut Decoded) -> u64 {
        let (value, is_delta, is_sample, is_lost) = match self.generation {
            Gfx10 => (token >> 16, bits(token, 14, 15) == 1, bits(token, 14, 15) == 2, false),
            Gfx11 => (bits(token, 12, 47), !bit(token, 9), bit(token, 9), bit(token, 8)),
            _ => (token >> 12, !bit(token, 7), bit(token, 7), bit(token, 8)),
        };
        into.losses += u64::from(is_lost && is_delta);
        if is_sample && !is_lost && value > 0 {
            match into.clock_samples.last_mut() {
                Some(last) if self.generation == Gfx12 && (self.clock <= last.0 || value <= last.1) => {
                    *last = ((last.0 + self.clock) / 2, (last.1 + value) / 2);
                }
                _ => into.clock_samples.push((self.clock, value)),
            }
        }
        if is_delta { value } else { 0 }
    }

    fn apply_deferred(&mut self, into: &mut Decoded) {
        for at in 0..self.deferred.len() {
            let (kind, token) = self.deferred[at];
            self.apply(kind, token, into);
        }
        self.deferred.clear();
    }

    #[inline(always)]
    fn with_wave(&mut self, token: u64, slot_low: u32, act: impl FnOnce(&mut RdnaWave)) {
        if let Some(wave) = &mut self.waves[bits(token, slot_low, slot_low + 4) as usize] {
            act(wave);
        }
    }

    #[inline(always)]
    fn with_masked_waves(&mut self, token: u64, act: impl Fn(&mut RdnaWave)) {
        let mut mask = bits(token, 8, 23);
        while mask != 0 {
            self.with_wave(mask.trailing_zeros().into(), 0, &act);
            mask &= mask - 1;
        }
    }

    #[inline(always)]
    fn apply(&mut self, kind: Kind, token: u64, into: &mut Decoded) {
        let (time, is_gfx12) = (self.clock, self.generation == Gfx12);
        match kind {
            Kind::Vector => {
                self.with_wave(token, 7, |wave| wave.issue(time, Category::Vector, 1 + u32::from(bit(token, 6))));
            }
            Kind::Instruction => {
                let low = if is_gfx12 { 6 } else { 7 };
                let operation = self.operations[bits(token, low + 6, 19) as usize];
                self.with_wave(token, low + 1, |wave| wave.operate(time, operation, bit(token, low), !is_gfx12));
            }
            Kind::Immediate => self.with_wave(token, 7, |wave| wave.immediate(time)),
            Kind::Immediates => self.with_masked_waves(token, |wave| wave.immediate(time)),
            Kind::Ready => self.with_masked_waves(token, |wave| wave.ready(time - i64::from(!is_gfx12))),
            _ => self.apply_rare(kind, token, into),
        }
    }

    fn apply_rare(&mut self, kind: Kind, token: u64, into: &mut Decoded) {
        let time = self.clock;
        match kind {
            // Saving and restoring a wave each look like a start.
            Kind::WaveStart | Kind::LongWaveStart if (66..=89).contains(&bits(token, 25, 31)) => {}
            Kind::WaveStart | Kind::LongWaveStart => {
                let (slot_low, pipe_low) = if self.generation == Gfx12 { (15, 20) } else { (13, 21) };
                let place = self.place(token, 7, slot_low);
                let entry = into.registers.entry(token >> (pipe_low + 2), bits(token, pipe_low, pipe_low + 1));
                into.wave_starts(time, place, entry);
                if self.is_traced(place) {
                    let wave = RdnaWave::new(into.new_wave(place, time, Some(entry)));
                    let earlier = self.waves[usize::from(place.slot)].replace(wave);
                    into.waves.extend(earlier.map(RdnaWave::closed));
                }
            }
            Kind::WaveEnd => {
                let place = self.place(token, 8, 15);
                into.wave_ends(time, place);
                if self.is_traced(place) {
                    self.with_wave(token, 15, |wave| wave.end(time));
                }
            }
            Kind::NewPc => self.with_wave(token, 11, |wave| wave.jump_to(time, bits(token, 16, 61) * 4)),
            Kind::Register => {
                let (address, value) = (bits(token, 16, 31), token >> 32);
                if bit(token, 15) {
                    into.registers.write_compute(bits(token, 9, 10), bits(token, 7, 8), address, value);
                }
                if !bit(token, 15) || self.generation == Gfx10 {
                    into.registers.write_user(time, address, value);
                }
            }
            Kind::Misc => into.losses += u64::from(self.generation == Gfx10 && bit(token, 16)),
            _ => {}
        }
    }

    /// From `low` on, a token holds the shader array, the SIMD and the workgroup processor.
    fn place(&self, token: u64, low: u32, slot_low: u32) -> WaveSlot {
        let processor = bits(token, low + 3, low + if self.generation == Gfx12 { 6 } else { 5 });
        WaveSlot {
            cu: (processor + 128 * bits(token, low, low)) as u8,
            simd: bits(token, low + 1, low + 2) as u8,
            slot: bits(token, slot_low, slot_low + 4) as u8,
        }
    }

    fn is_traced(&self, place: WaveSlot) -> bool {
        (place.cu, place.simd) == (self.traced.cu, self.traced.simd)
    }
}
