//! The operands of scalar instructions, many of which pack several fields into one immediate.

use super::operands::constant;
use super::table::{Field, Opcode, Operand};
use super::{Bits, Chip, Gfx9, Gfx10, Gfx11, Gfx12, Spelling};

pub fn spell(bits: Bits, encoding: &str, opcode: Opcode) -> Spelling {
    let immediate = if encoding == "SOP1" { bits.byte(0) } else { bits.get(0, 15) };
    let operands = opcode.operands().map(|operand| match operand {
        Operand::Register(register) => match register.field {
            Field::Source(source) => bits.source(bits.byte(8 * source), register, 1),
            _ => bits.operand(bits.get(16, 22), register.width),
        },
        Operand::Literal if encoding == "SOPK" => constant(bits.word(1)),
        Operand::Literal => format!("{:#x}", bits.word(1)),
        Operand::Decimal if opcode.is("s_endpgm") && immediate == 0 => String::new(),
        Operand::Decimal if opcode.is("s_version") => version(immediate),
        Operand::Decimal if ["branch", "call", "loop", "endpgm"].iter().any(|mark| opcode.mnemonic.contains(mark)) => {
            immediate.to_string()
        }
        Operand::Decimal => constant(immediate),
        Operand::Named("vmcnt") => wait_counts(bits),
        Operand::Named("hwreg") => hardware_register(bits),
        Operand::Named("sendmsg") => message(bits, immediate),
        Operand::Named("instid0") => delays(bits),
        Operand::Named(name) if name.starts_with("depctr") => dependencies(bits),
        Operand::Hexadecimal | Operand::Named(_) if encoding == "SOPC" => format!("{:#x}", bits.byte(8)),
        Operand::Hexadecimal | Operand::Named(_) => format!("{immediate:#x}"),
    });
    Spelling::of(opcode, operands)
}

fn version(number: u32) -> String {
    match number {
        0 => "UC_VERSION_GFX7".into(),
        4 => "UC_VERSION_GFX10".into(),
        6 => "UC_VERSION_GFX11".into(),
        9 => "UC_VERSION_GFX12".into(),
        _ => format!("{number:#x}"),
    }
}

/// Names, values and largest values. A field at its largest waits for nothing, and is left out unless all are.
fn waited_for(fields: &[(&str, u32, u32)]) -> String {
    let waits_for_nothing = fields.iter().all(|(_, value, most)| value == most);
    let shown = fields.iter().filter(|(_, value, most)| value != most || waits_for_nothing);
    shown.map(|(name, value, _)| format!("{name}({value})")).collect::<Vec<_>>().join(" ")
}

fn wait_counts(bits: Bits) -> String {
    let split_count = bits.get(0, 3) | bits.get(14, 15) << 4;
    let (memory, exports, others, most_others) = match bits.generation {
        Gfx9 => (split_count, bits.get(4, 6), bits.get(8, 11), 15),
        Gfx10 => (split_count, bits.get(4, 6), bits.get(8, 13), 63),
        _ => (bits.get(10, 15), bits.get(0, 2), bits.get(4, 9), 63),
    };
    waited_for(&[("vmcnt", memory, 63), ("expcnt", exports, 7), ("lgkmcnt", others, most_others)])
}

fn dependencies(bits: Bits) -> String {
    let has_hold = bits.chip != Chip::Gfx1010;
    if bits.get(5, if has_hold { 6 } else { 7 }) != 0 {
        return format!("{:#x}", bits.get(0, 15));
    }
    let fields = [
        ("depctr_hold_cnt", bits.get(7, 7), 1),
        ("depctr_sa_sdst", bits.get(0, 0), 1),
        ("depctr_va_vdst", bits.get(12, 15), 15),
        ("depctr_va_sdst", bits.get(9, 11), 7),
        ("depctr_va_ssrc", bits.get(8, 8), 1),
        ("depctr_va_vcc", bits.get(1, 1), 1),
        ("depctr_vm_vsrc", bits.get(2, 4), 7),
    ];
    waited_for(&fields[usize::from(!has_hold)..])
}

fn delays(bits: Bits) -> String {
    let cause = |number: u32| match number {
        0..=4 => format!("VALU_DEP_{number}"),
        5..=7 => format!("TRANS32_DEP_{}", number - 4),
        8 => "FMA_ACCUM_CYCLE_1".into(),
        _ => format!("SALU_CYCLE_{}", number - 8),
    };
    let skip = |number: u32| if number == 1 { "NEXT".into() } else { format!("SKIP_{}", number - 1) };
    let field = |name: &str, number: u32, spell: &dyn Fn(u32) -> String| {
        (number > 0).then(|| format!("{name}({})", spell(number)))
    };
    let fields = [
        field("instid0", bits.get(0, 3), &cause),
        field("instskip", bits.get(4, 6), &skip),
        field("instid1", bits.get(7, 10), &cause),
    ];
    let text = fields.into_iter().flatten().collect::<Vec<_>>().join(" | ");
    if text.is_empty() { "0".into() } else { text }
}

fn hardware_register(bits: Bits) -> String {
    let (number, offset, width) = (bits.get(0, 5), bits.get(6, 10), bits.get(11, 15) + 1);
    let name = match (bits.generation, number) {
        (Gfx12, 4) => "STATE_PRIV",
        (Gfx12, 29) => "SHADER_CYCLES_LO",
        (Gfx12, 30) => "SHADER_CYCLES_HI",
        (_, 1) => "MODE",
        (_, 2) => "STATUS",
        (Gfx9 | Gfx10 | Gfx11, 3) => "TRAPSTS",
        (Gfx9, 4) => "HW_ID",
        (_, 5) => "GPR_ALLOC",
        (_, 6) => "LDS_ALLOC",
        (_, 7) => "IB_STS",
        (Gfx9 | Gfx10 | Gfx11, 15) => "SH_MEM_BASES",
        (Gfx9, 20) if bits.chip.is_cdna3_or_later() => "XCC_ID",
        (Gfx10 | Gfx11, 20) => "FLAT_SCR_LO",
        (Gfx10 | Gfx11, 21) => "FLAT_SCR_HI",
        (Gfx10 | Gfx11 | Gfx12, 23) => "HW_ID1",
        (Gfx10 | Gfx11 | Gfx12, 24) => "HW_ID2",
        (Gfx10 | Gfx11, 29) => "SHADER_CYCLES",
        _ => "",
    };
    let of_wave = if bits.generation == Gfx12 && !matches!(number, 7 | 29 | 30) { "WAVE_" } else { "" };
    let register = if name.is_empty() { number.to_string() } else { format!("HW_REG_{of_wave}{name}") };
    if (offset, width) == (0, 32) {
        format!("hwreg({register})")
    } else {
        format!("hwreg({register}, {offset}, {width})")
    }
}

fn message(bits: Bits, number: u32) -> String {
    let name = match (bits.generation, number) {
        (_, 1) => "INTERRUPT",
        (Gfx11 | Gfx12, 3) => "DEALLOC_VGPRS",
        (_, 9) => "GS_ALLOC_REQ",
        (Gfx9 | Gfx10, 10) => "GET_DOORBELL",
        (Gfx11 | Gfx12, 128) => "RTN_GET_DOORBELL",
        (Gfx11 | Gfx12, 129) => "RTN_GET_DDID",
        (Gfx11 | Gfx12, 130) => "RTN_GET_TMA",
        (Gfx11 | Gfx12, 131) => "RTN_GET_REALTIME",
        (Gfx9 | Gfx10, _) => return format!("sendmsg({}, {}, {})", number & 15, number >> 4 & 7, number >> 8 & 3),
        _ => return format!("sendmsg({number}, 0, 0)"),
    };
    format!("sendmsg(MSG_{name})")
}
