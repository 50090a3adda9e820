//! The operands of vector instructions, other than packed and matrix ones.

use super::lanes::{Control, add_dpp, add_sdwa, moved_source};
use super::operands::{FIRST_VGPR, bit_list, constant, output_modifier, range, takes_integers, with_sign};
use super::table::{self, Field, Opcode, Operand, Register};
use super::{Bits, Spelling};

/// Marks a half register, unless the operand turned out to be something else.
fn with_half(text: String, register: Register, is_high: bool) -> String {
    let is_vgpr = text.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    if register.is_half && is_vgpr { text + if is_high { ".h" } else { ".l" } } else { text }
}

/// VOP1, VOP2 and VOPC.
pub fn spell_short(bits: Bits, opcode: Opcode) -> Spelling {
    let control = Control::of(bits, bits.get(0, 8)).filter(|_| opcode.source_count() > 0);
    let is_comparison = opcode.is("v_cmp");
    let register_text = |register: Register| {
        let number = match (register.field, control) {
            (Field::Source(source), Some(Control::Sdwa)) => {
                let number = bits.byte(if source == 0 { 32 } else { 9 });
                if bits.has(55 + 8 * source) { number } else { FIRST_VGPR + number }
            }
            (Field::Source(0), Some(_)) => moved_source(bits, 32),
            (Field::Source(0), None) => bits.get(0, 8),
            (Field::Source(_), _) => FIRST_VGPR + bits.byte(9),
            _ if register.file == 's' => bits.byte(17),
            _ => FIRST_VGPR + bits.byte(17),
        };
        match number.checked_sub(FIRST_VGPR) {
            Some(vgpr) if register.is_half => with_half(range('v', vgpr & 127, 1), register, vgpr > 127),
            Some(vgpr) if register.file == 'a' => range('a', vgpr, register.width),
            _ => bits.source(number, register, 1),
        }
    };
    let operands = opcode.operands().map(|operand| match (operand, control) {
        (Operand::Register(register @ Register { field: Field::Source(source), .. }), Some(Control::Sdwa)) => {
            let (text, low) = (register_text(register), 51 + 8 * source);
            if bits.has(low) { format!("sext({text})") } else { with_sign(text, bits.has(low + 1), bits.has(low + 2)) }
        }
        (Operand::Register(register @ Register { field: Field::Source(source), .. }), Some(Control::Dpp16)) => {
            with_sign(register_text(register), bits.has(52 + 2 * source), bits.has(53 + 2 * source))
        }
        (Operand::Register(register), _) => register_text(register),
        (Operand::Named(mask), Some(Control::Sdwa)) if is_comparison && bits.has(47) => {
            bits.operand(bits.get(40, 46), if mask == "vcc" { 2 } else { 1 })
        }
        (Operand::Named(mask), _) => mask.into(),
        _ => format!("{:#x}", bits.word(1)),
    });
    let mut spelling = Spelling::of(opcode, operands);
    let Some(control) = control else { return spelling };
    let suffix = match control {
        Control::Sdwa => "_sdwa",
        _ if is_comparison => "",
        _ => "_dpp",
    };
    spelling.mnemonic = opcode.mnemonic.trim_end_matches("_e32").to_owned() + suffix;
    match control {
        Control::Sdwa => add_sdwa(&mut spelling, bits, opcode.source_count(), is_comparison),
        _ => add_dpp(&mut spelling, bits, control, 32),
    }
    spelling
}

/// A source of VOP3 or VOP3P, before its modifiers.
pub fn long_source(bits: Bits, register: Register, source: u32) -> String {
    let number = bits.get(32 + 9 * source, 40 + 9 * source);
    let is_moved = source == 0 && Control::of(bits, number).is_some();
    bits.source(if is_moved { moved_source(bits, 64) } else { number }, register, 2)
}

/// Adds the lane controls of VOP3 or VOP3P, if there are any.
pub fn add_long_dpp(spelling: &mut Spelling, bits: Bits) {
    if let Some(control) = Control::of(bits, bits.get(32, 40)) {
        spelling.mnemonic = spelling.mnemonic.trim_end_matches("_e64").to_owned() + "_e64_dpp";
        add_dpp(spelling, bits, control, 64);
    }
}

fn long_operands(bits: Bits, opcode: Opcode, takes_signs: bool, takes_absolutes: bool) -> Spelling {
    let operands = opcode.registers().map(|register| match register.field {
        Field::Destination if register.file == 's' => bits.operand(bits.byte(0), register.width),
        Field::Destination => with_half(range('v', bits.byte(0), register.width), register, bits.has(14)),
        Field::Carry => bits.operand(bits.get(8, 14), register.width),
        Field::Source(source) => {
            let text = with_half(long_source(bits, register, source), register, bits.has(11 + source));
            match takes_signs && bits.has(61 + source) {
                true if takes_integers(opcode) => format!("sext({text})"),
                negated => with_sign(text, negated, takes_absolutes && bits.has(8 + source)),
            }
        }
    });
    Spelling::of(opcode, operands)
}

/// VOP3.
pub fn spell_long(bits: Bits, opcode: Opcode) -> Spelling {
    // A carry out, and the truth table of `v_bitop3`, take the place of modifiers.
    let (has_carry, has_truth_table) = (opcode.register(Field::Carry).is_some(), opcode.is("v_bitop3"));
    let mut spelling = long_operands(bits, opcode, !has_truth_table, !has_carry && !has_truth_table);
    let truth_table = bits.get(61, 63) | bits.get(8, 10) << 3 | bits.get(59, 60) << 6;
    if has_truth_table && truth_table > 0 {
        let number = if truth_table <= 10 { constant(truth_table) } else { format!("{truth_table:#x}") };
        spelling.modifiers.push(format!("bitop3:{number}"));
    }
    if !has_carry && bits.get(11, 14) != 0 {
        let sources = opcode.source_count();
        let selected = bits.get(11, 13) & !(7 << sources) | bits.get(14, 14) << sources;
        let is_permutation = opcode.is("v_permlane");
        spelling.modifiers.push(if is_permutation {
            bit_list("op_sel", selected, 2)
        } else {
            bit_list("op_sel", selected, sources + 1)
        });
    }
    spelling.flag(bits.has(15), "clamp");
    spelling.modifiers.extend(output_modifier(bits.get(59, 60)).filter(|_| !has_truth_table));
    add_long_dpp(&mut spelling, bits);
    spelling
}

pub fn spell_interpolation(bits: Bits, opcode: Opcode) -> Spelling {
    let mut spelling = long_operands(bits, opcode, true, false);
    spelling.flag(bits.has(15), "clamp");
    spelling.modifiers.push(format!("wait_exp:{}", bits.get(8, 10)));
    spelling
}

/// VOPD: two instructions that issue as one.
pub fn spell_dual(bits: Bits, first: Opcode) -> Option<Spelling> {
    let second = table::look_up(bits.chip, "VOPD", bits.get(17, 21))?;
    let half = |opcode: Opcode, destination: u32, at: u32| {
        let operands = opcode.operands().map(|operand| match operand {
            Operand::Register(register) => match register.field {
                Field::Source(0) => bits.source(bits.get(at, at + 8), register, 2),
                Field::Source(_) => range('v', bits.byte(at + 9), 1),
                _ => range('v', destination, 1),
            },
            _ => format!("{:#x}", bits.word(2)),
        });
        Spelling::of(opcode, operands)
    };
    // One destination is even and the other odd.
    let mut spelling = half(first, bits.byte(56), 0);
    spelling.modifiers = vec!["::".into(), half(second, bits.get(49, 55) << 1 | !bits.byte(56) & 1, 32).text()];
    Some(spelling)
}
