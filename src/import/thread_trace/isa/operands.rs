//! The names of registers and constants.

use super::table::{Opcode, Register};
use super::{Bits, Gfx9, Gfx10, Gfx11, LITERAL};

pub const FIRST_VGPR: u32 = 256;
const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];

pub fn range(file: impl std::fmt::Display, first: u32, width: u32) -> String {
    if width <= 1 { format!("{file}{first}") } else { format!("{file}[{first}:{}]", first + width - 1) }
}

/// Small numbers are decimal, as inline constants are.
pub fn constant(value: u32) -> String {
    if (-16..=64).contains(&(value as i32)) { (value as i32).to_string() } else { format!("{value:#x}") }
}

pub fn signed_hex(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

/// `name:[1,0,1]`, from the low `count` bits of `mask`.
pub fn bit_list(name: &str, mask: u32, count: u32) -> String {
    format!("{name}:[{}]", (0..count).map(|at| (mask >> at & 1).to_string()).collect::<Vec<_>>().join(","))
}

impl Bits {
    /// The scalar operand that stands for no register.
    pub fn null(self) -> u32 {
        match self.generation {
            Gfx9 => 127,
            Gfx10 => 125,
            _ => 124,
        }
    }

    /// A register or inline constant, by its nine-bit number.
    pub fn operand(self, number: u32, width: u32) -> String {
        let pair =
            |name: &str| if width > 1 { name.into() } else { format!("{name}_{}", ["lo", "hi"][number as usize % 2]) };
        match number {
            102 | 103 if self.generation == Gfx9 => pair("flat_scratch"),
            104 | 105 if self.generation == Gfx9 => pair("xnack_mask"),
            0..=105 => range('s', number, width),
            106 | 107 => pair("vcc"),
            108..=123 => range("ttmp", number - 108, width),
            124 | 125 => if (number == 124) == (self.generation < Gfx11) { "m0" } else { "null" }.into(),
            126 | 127 => pair("exec"),
            128..=192 => (number - 128).to_string(),
            193..=208 => format!("-{}", number - 192),
            235 => "src_shared_base".into(),
            236 => "src_shared_limit".into(),
            237 => "src_private_base".into(),
            238 => "src_private_limit".into(),
            239 => "src_pops_exiting_wave_id".into(),
            248 if width > 1 => "0.15915494309189532".into(),
            240..=248 => FLOATS[number as usize - 240].into(),
            251 => "src_vccz".into(),
            252 => "src_execz".into(),
            253 => "src_scc".into(),
            254 => "src_lds_direct".into(),
            FIRST_VGPR.. => range('v', number - FIRST_VGPR, width),
            _ => format!("operand({number})"),
        }
    }

    /// Like [`Self::operand`], where the number may also stand for the literal in the given word.
    pub fn source(self, number: u32, register: Register, literal_word: u32) -> String {
        if number == LITERAL { constant(self.word(literal_word)) } else { self.operand(number, register.width) }
    }
}

/// Whether an opcode's sources are integers, whose negate bit means sign extension.
pub fn takes_integers(opcode: Opcode) -> bool {
    let is_type = |part: &&str| part.len() <= 3 && part[1..].parse::<u8>().is_ok() && !part.starts_with('e');
    !opcode.is("v_cndmask")
        && opcode
            .mnemonic
            .rsplit('_')
            .find(is_type)
            .is_some_and(|part| !part.starts_with('f') && !opcode.mnemonic.contains("bf16"))
}

pub fn with_sign(text: String, negated: bool, absolute: bool) -> String {
    let is_constant = !text.starts_with(|letter: char| letter.is_ascii_alphabetic());
    match (negated, absolute) {
        (true, true) => format!("-|{text}|"),
        (true, false) if is_constant => format!("neg({text})"),
        (true, false) => format!("-{text}"),
        (false, true) => format!("|{text}|"),
        (false, false) => text,
    }
}

pub fn output_modifier(number: u32) -> Option<String> {
    ["mul:2", "mul:4", "div:2"].get(number.checked_sub(1)? as usize).map(|&name| name.into())
}
