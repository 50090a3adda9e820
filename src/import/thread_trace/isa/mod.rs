//! A disassembler for AMD GPUs that spells instructions as LLVM does.
//!
//! No crate does this, and LLVM itself is far too large for a web page. Unlike LLVM it accepts an instruction whose
//! unused fields are set, as the hardware does.

mod chip;
mod lanes;
mod meaning;
mod memory;
mod operands;
mod packed;
mod scalar;
mod table;
#[cfg(test)]
mod tests;
mod vector;

pub use chip::Chip;
pub use meaning::{branch_target, describe};

use super::header::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12};
use table::{Field, Opcode};

/// An image instruction with every address in a register of its own.
const LONGEST_BYTES: usize = 20;
const LITERAL: u32 = 255;

pub struct Instruction {
    pub size: usize,
    pub text: String,
}

/// The bytes from an instruction's start on.
#[derive(Clone, Copy)]
struct Bits {
    chip: Chip,
    generation: Generation,
    words: u128,
}

impl Bits {
    /// Bits `low` to `high`, both included.
    fn get(self, low: u32, high: u32) -> u32 {
        (self.words >> low) as u32 & u32::MAX >> (31 - (high - low))
    }

    fn byte(self, low: u32) -> u32 {
        self.get(low, low + 7)
    }

    fn signed(self, low: u32, high: u32) -> i32 {
        let unused = 31 - (high - low);
        (self.get(low, high) << unused) as i32 >> unused
    }

    fn has(self, bit: u32) -> bool {
        self.get(bit, bit) == 1
    }

    fn word(self, index: u32) -> u32 {
        self.get(32 * index, 32 * index + 31)
    }

    /// The encoding's name in the table, the opcode, and the size without a literal or other extension.
    fn encoding(self) -> (&'static str, u32, usize) {
        let (generation, get) = (self.generation, |low, high| self.get(low, high));
        let segment = |number: u32| ["FLAT", "SCRATCH", "GLOBAL", ""][number as usize];
        match (generation, get(26, 31)) {
            (_, 0x1F) if self.has(25) => ("VOP1", get(9, 16), 4),
            (_, 0x1F) => ("VOPC", get(17, 24), 4),
            (_, 0x00..=0x1E) => ("VOP2", get(25, 30), 4),
            _ if get(23, 31) == 0x17D => ("SOP1", get(8, 15), 4),
            _ if get(23, 31) == 0x17E => ("SOPC", get(16, 22), 4),
            _ if get(23, 31) == 0x17F => ("SOPP", get(16, 22), 4),
            (_, 0x2C..=0x2F) => ("SOPK", get(23, 27), 4),
            (_, 0x20..=0x2B) => ("SOP2", get(23, 29), 4),
            (Gfx9, 0x34) if get(23, 25) == 7 => ("VOP3P", get(16, 22), 8),
            (Gfx9, 0x35) | (Gfx10, 0x32) => ("VINTRP", get(16, 17), 4),
            (Gfx9, 0x34) | (_, 0x35) => ("VOP3", get(16, 25), 8),
            (Gfx11 | Gfx12, 0x32) => ("VOPD", get(22, 25), 8),
            (Gfx11 | Gfx12, 0x33) if self.has(24) => ("VINTERP", get(16, 22), 8),
            (Gfx11 | Gfx12, 0x33) if self.has(25) => ("LDSDIR", get(20, 21), 4),
            (Gfx10 | Gfx11 | Gfx12, 0x33) => ("VOP3P", get(16, 22), 8),
            (Gfx9, 0x36) => ("DS", get(17, 24), 8),
            (_, 0x36) => ("DS", get(18, 25), 8),
            (Gfx9, 0x30) | (Gfx10 | Gfx11, 0x3D) => ("SMEM", get(18, 25), 8),
            (Gfx9, 0x31) | (Gfx10 | Gfx11 | Gfx12, 0x3E) => ("EXP", 0, 8),
            (Gfx12, 0x3D) => ("SMEM", get(13, 18), 8),
            (Gfx12, 0x3B) => (segment(get(24, 25)), get(14, 21), 12),
            (Gfx12, 0x31) => ("MUBUF", get(14, 21), 12),
            (Gfx12, 0x34) => ("MIMG", get(14, 21), 12),
            (Gfx12, 0x39) => ("VSAMPLE", get(14, 21), 12),
            (Gfx11, 0x37) => (segment(get(16, 17)), get(18, 24), 8),
            (Gfx9 | Gfx10, 0x37) => (segment(get(14, 15)), get(18, 24), 8),
            (Gfx9, 0x38) => ("MUBUF", get(18, 24), 8),
            (Gfx10 | Gfx11, 0x38) => ("MUBUF", get(18, 25), 8),
            (Gfx10, 0x3A) => ("MTBUF", get(16, 18) | get(53, 53) << 3, 8),
            (Gfx9 | Gfx11, 0x3A) => ("MTBUF", get(15, 18), 8),
            (Gfx9, 0x3C) => ("MIMG", get(18, 24), 8),
            (Gfx10, 0x3C) => ("MIMG", get(18, 24) | get(0, 0) << 7, 8 + 4 * get(1, 2) as usize),
            (Gfx11, 0x3C) => ("MIMG", get(18, 25), 8 + 4 * get(0, 0) as usize),
            _ => ("", 0, 4),
        }
    }

    /// Whether one more word follows: a literal, or the controls of DPP or SDWA.
    fn is_extended(self, encoding: &str, opcode: Opcode) -> bool {
        let is_literal =
            |source: u32, low, high| opcode.register(Field::Source(source)).is_some() && self.get(low, high) == LITERAL;
        let extends = |source: u32| source == LITERAL || lanes::Control::of(self, source).is_some();
        opcode.has_literal()
            || match encoding {
                "SOP1" | "SOP2" | "SOPC" => is_literal(0, 0, 7) || is_literal(1, 8, 15),
                _ if opcode.source_count() == 0 => false,
                "VOP1" | "VOP2" | "VOPC" => extends(self.get(0, 8)),
                "VOP3" | "VOP3P" if self.generation > Gfx9 => {
                    extends(self.get(32, 40)) || is_literal(1, 41, 49) || is_literal(2, 50, 58)
                }
                "VOPD" => self.get(0, 8) == LITERAL || self.get(32, 40) == LITERAL || matches!(self.get(17, 21), 1 | 2),
                _ => false,
            }
    }
}

/// Operands, which commas separate, and the modifiers after them.
#[derive(Default)]
struct Spelling {
    mnemonic: String,
    operands: Vec<String>,
    modifiers: Vec<String>,
}

impl Spelling {
    fn of(opcode: Opcode, operands: impl IntoIterator<Item = String>) -> Self {
        Self { mnemonic: opcode.mnemonic.into(), operands: operands.into_iter().collect(), modifiers: Vec::new() }
    }

    fn flag(&mut self, is_set: bool, name: &str) {
        self.modifiers.extend(is_set.then(|| name.into()));
    }

    /// Left out where it is zero.
    fn number(&mut self, name: &str, value: impl Into<i64>) {
        let value = value.into();
        self.flag(value != 0, &format!("{name}:{value}"));
    }

    fn text(self) -> String {
        let parts = [self.mnemonic, self.operands.join(", "), self.modifiers.join(" ")];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// The instruction that `code` starts with, unless `code` ends inside it. What has no spelling shows its words.
pub fn disassemble(chip: Chip, code: &[u8]) -> Option<Instruction> {
    let code = &code[..code.len().min(LONGEST_BYTES)];
    let words = code.iter().take(16).rev().fold(0, |words, &byte| words << 8 | u128::from(byte));
    let bits = Bits { chip, generation: chip.generation(), words };
    let (encoding, number, mut size) = bits.encoding();
    let opcode = table::look_up(chip, encoding, number);
    size += 4 * usize::from(opcode.is_some_and(|opcode| bits.is_extended(encoding, opcode)));
    let spelling = opcode.and_then(|opcode| match encoding {
        "SOP1" | "SOP2" | "SOPC" | "SOPK" | "SOPP" => Some(scalar::spell(bits, encoding, opcode)),
        "VOP1" | "VOP2" | "VOPC" => Some(vector::spell_short(bits, opcode)),
        "VOP3" => Some(vector::spell_long(bits, opcode)),
        "VINTERP" => Some(vector::spell_interpolation(bits, opcode)),
        "VOPD" => vector::spell_dual(bits, opcode),
        "VOP3P" => Some(
            packed::spell_scaled(bits, opcode).inspect(|_| size = 16).unwrap_or_else(|| packed::spell(bits, opcode)),
        ),
        "SMEM" => Some(memory::spell_scalar(bits, opcode)),
        "DS" => Some(memory::spell_lds(bits, opcode)),
        "FLAT" | "GLOBAL" | "SCRATCH" => Some(memory::spell_flat(bits, encoding, opcode)),
        "MUBUF" if !opcode.is("tbuffer") => Some(memory::spell_buffer(bits, opcode)),
        _ => None,
    });
    let (words, _) = code.get(..size)?.as_chunks();
    let text = spelling.map(Spelling::text).unwrap_or_else(|| {
        let words: Vec<String> = words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect();
        match opcode {
            Some(opcode) => format!("{} ; {}", opcode.mnemonic, words.join(" ")),
            None => format!(".long {}", words.join(", ")),
        }
    });
    Some(Instruction { size, text })
}
