//! What the register writes in a trace say: where kernels start, and where code objects are loaded.

use crate::import::thread_trace::header::{bit, bits};

const MARKER_REGISTER: u64 = 0xC342;
const CLOCK_REGISTER: u64 = 0xC343;
/// Until the profiler has written this, the two registers may hold anyone's data.
const PROFILER_SIGNATURE: u64 = 0x434F_5200;

/// Says where a code object is loaded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    pub id: u64,
    pub base: u64,
    pub size: u64,
    /// The time from which it holds.
    pub since: i64,
}

#[derive(Default)]
pub struct Registers {
    pub markers: Vec<Marker>,
    pub reference_hertz: Option<f64>,
    /// The program address of each queue pipe, in units of 256 bytes.
    programs: [u64; 8],
    is_signed: bool,
    /// The field of a marker that the next word gives.
    awaited_field: Option<usize>,
    fields: [u64; 7],
    clock_words: Option<Vec<u64>>,
}

fn pipe_index(me: u64, pipe: u64) -> usize {
    ((me & 1) * 4 + pipe) as usize
}

impl Registers {
    pub fn write_compute(&mut self, me: u64, pipe: u64, address: u64, value: u64) {
        let program = &mut self.programs[pipe_index(me, pipe)];
        match address {
            0xC => *program = *program >> 32 << 32 | value,
            0xD => *program = bits(*program, 0, 31) | value << 32,
            _ => {}
        }
    }

    pub fn entry(&self, me: u64, pipe: u64) -> u64 {
        bits(self.programs[pipe_index(me, pipe)] << 8, 0, 47)
    }

    pub fn write_user(&mut self, time: i64, address: u64, value: u64) {
        if address != MARKER_REGISTER {
            return;
        }
        match (self.awaited_field.take(), bits(value, 0, 7), bits(value, 8, 11), bits(value, 12, 31)) {
            _ if !self.is_signed => self.is_signed = value == PROFILER_SIGNATURE,
            (Some(0), ..) => self.commit(time, value),
            (Some(field), ..) => self.fields[field] = value,
            (None, 4, field @ 0..=6, 0) => self.awaited_field = Some(field as usize),
            (None, 6, 0, kilohertz @ 1..) => self.reference_hertz = Some(kilohertz as f64 * 1e3),
            _ => {}
        }
    }

    /// An unload is not kept: no wave runs in unloaded code, and a later load at that address takes over.
    fn commit(&mut self, time: i64, word: u64) {
        let [_, size_low, base_low, base_high, size_high, id_low, id_high] = self.fields;
        let id = Some(word >> 2).filter(|&id| id > 0).unwrap_or(id_high << 32 | id_low);
        let since = if bit(word, 1) { i64::MIN } else { time };
        if !bit(word, 0) {
            self.markers.push(Marker { id, base: base_high << 32 | base_low, size: size_high << 32 | size_low, since });
        }
    }

    /// gfx9 spells a sample of the reference clock as four writes. Gives the sample at the last of them.
    pub fn write_clock(&mut self, address: u64, value: u64) -> Option<u64> {
        if address != CLOCK_REGISTER || !self.is_signed {
            return None;
        }
        let Some(mut words) = self.clock_words.take() else {
            self.clock_words = (value == 5).then(Vec::new);
            return None;
        };
        if let [low, high] = words[..] {
            return Some((high + u64::from(value < low)) << 32 | value);
        }
        words.push(value);
        self.clock_words = Some(words);
        None
    }
}
