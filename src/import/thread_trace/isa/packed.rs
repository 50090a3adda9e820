//! The operands of VOP3P: packed arithmetic and matrix instructions.

use super::operands::{FIRST_VGPR, bit_list, range, with_sign};
use super::table::{self, Field, Opcode, Register};
use super::vector::{add_long_dpp, long_source};
use super::{Bits, Spelling};

pub fn spell(bits: Bits, opcode: Opcode) -> Spelling {
    if (opcode.is("v_mfma") || opcode.is("v_smfmac")) && !opcode.is("v_mfma_ld_scale") {
        return spell_matrix(bits, opcode);
    }
    // The instructions of mixed precision use the two negation masks as signs.
    let is_mixed = opcode.mnemonic.contains("_mix");
    let operands = opcode.registers().map(|register| match register.field {
        Field::Source(source) => {
            let text = in_file(bits, register, source, register.file == 'a');
            with_sign(text, is_mixed && bits.has(61 + source), is_mixed && bits.has(8 + source))
        }
        _ => range(register.file, bits.byte(0), register.width),
    });
    let (mut spelling, sources) = (Spelling::of(opcode, operands), opcode.source_count());
    let all = (1 << sources) - 1;
    let mut list =
        |name: &str, mask: u32, usual: u32| spelling.flag(mask & all != usual, &bit_list(name, mask, sources));
    if !opcode.is("v_accvgpr") {
        list("op_sel", bits.get(11, 13), 0);
        list("op_sel_hi", bits.get(59, 60) | bits.get(14, 14) << 2, if is_mixed { 0 } else { all });
    }
    if !is_mixed {
        list("neg_lo", bits.get(61, 63), 0);
        list("neg_hi", bits.get(8, 10), 0);
    }
    spelling.flag(bits.has(15), "clamp");
    add_long_dpp(&mut spelling, bits);
    spelling
}

fn in_file(bits: Bits, register: Register, source: u32, is_accumulator: bool) -> String {
    match bits.get(32 + 9 * source, 40 + 9 * source).checked_sub(FIRST_VGPR) {
        Some(number) if is_accumulator => range('a', number, register.width),
        _ => long_source(bits, register, source),
    }
}

fn spell_matrix(bits: Bits, opcode: Opcode) -> Spelling {
    // These choose the number format of each factor, and so its size, in the fields that broadcast for the others.
    let has_formats = opcode.mnemonic.ends_with("f8f6f4");
    let formats = [bits.get(8, 10), bits.get(61, 63)];
    let operands = opcode.registers().map(|mut register| match register.field {
        Field::Source(factor @ (0 | 1)) => {
            if has_formats {
                register.width = [8, 8, 6, 6, 4].get(formats[factor as usize] as usize).copied().unwrap_or(8);
            }
            in_file(bits, register, factor, bits.has(59 + factor))
        }
        Field::Source(source) => in_file(bits, register, source, bits.has(15) && opcode.is("v_mfma")),
        _ => range(if bits.has(15) { 'a' } else { 'v' }, bits.byte(0), register.width),
    });
    let mut spelling = Spelling::of(opcode, operands);
    spelling.number("cbsz", formats[0]);
    spelling.number("abid", if has_formats { 0 } else { bits.get(11, 14) });
    if opcode.is("v_mfma_f64") && bits.chip.is_cdna3_or_later() {
        spelling.flag(formats[1] != 0, &bit_list("neg", formats[1], 3));
    } else {
        spelling.number("blgp", formats[1]);
    }
    spelling
}

/// On gfx950 a load of scales and the matrix instruction after it are one instruction of 16 bytes.
pub fn spell_scaled(bits: Bits, load: Opcode) -> Option<Spelling> {
    let second = Bits { words: bits.words >> 64, ..bits };
    let (encoding, number, _) = second.encoding();
    let is_scalable = |matrix: &Opcode| load.is("v_mfma_ld_scale") && matrix.mnemonic.ends_with("f8f6f4");
    let mut spelling = spell_matrix(second, table::look_up(bits.chip, encoding, number).filter(is_scalable)?);
    spelling.mnemonic = spelling.mnemonic.replace("v_mfma", "v_mfma_scale");
    spelling.operands.extend(load.registers().zip(0..).map(|(register, source)| long_source(bits, register, source)));
    spelling.modifiers.insert(0, bit_list("op_sel_hi", bits.get(59, 60), 3));
    if bits.get(11, 12) != 0 {
        spelling.modifiers.insert(0, bit_list("op_sel", bits.get(11, 12), 3));
    }
    Some(spelling)
}
