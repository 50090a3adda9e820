//! The operands of memory instructions, whose fields move with every generation.

use super::operands::{range, signed_hex};
use super::table::{Field, Opcode, Operand};
use super::{Bits, Chip, Gfx9, Gfx10, Gfx11, Gfx12, Spelling};

const ADDRESS: Field = Field::Source(0);
const DATA: Field = Field::Source(1);

/// On gfx9 a bit says that the data lies in accumulation registers.
fn data_file(bits: Bits, bit: u32) -> char {
    if bits.generation == Gfx9 && bits.has(bit) { 'a' } else { 'v' }
}

/// Before gfx12: the positions of the bits `glc` and `slc`, and of the third, which is `scc` or `dlc`.
fn add_cache_bits(spelling: &mut Spelling, bits: Bits, positions: [u32; 3]) {
    let names = match bits.chip {
        Chip::Gfx942 | Chip::Gfx950 => ["sc0", "nt", "sc1"],
        Chip::Gfx90a => ["glc", "slc", "scc"],
        _ => ["glc", "slc", "dlc"],
    };
    positions.into_iter().zip(names).for_each(|(position, name)| spelling.flag(bits.has(position), name));
}

/// gfx12's temporal hint and scope.
fn add_cache_policy(spelling: &mut Spelling, hint: u32, scope: u32) {
    let (access, names) = match &spelling.mnemonic {
        name if name.contains("atomic") => {
            ("ATOMIC", ["RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
        }
        name if name.contains("store") => ("STORE", ["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
        _ => ("LOAD", ["NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""]),
    };
    spelling.modifiers.extend(hint.checked_sub(1).map(|index| match names[index as usize] {
        "" => format!("th:{hint:#x}"),
        "LU" | "WB" if scope == 3 => format!("th:TH_{access}_BYPASS"),
        name => format!("th:TH_{access}_{name}"),
    }));
    spelling.flag(scope > 0, &format!("scope:SCOPE_{}", ["CU", "SE", "DEV", "SYS"][scope as usize]));
}

pub fn spell_scalar(bits: Bits, opcode: Opcode) -> Spelling {
    let immediate = bits.signed(32, if bits.generation == Gfx12 { 55 } else { 52 });
    let (register, immediate) = match (bits.generation, bits.get(57, 63)) {
        (Gfx9, _) if !bits.has(17) && !bits.has(14) => (Some(bits.get(32, 38)), None),
        (Gfx9, register) => (bits.has(14).then_some(register), bits.has(17).then_some(immediate)),
        (Gfx10 | Gfx11, register) if immediate == 0 => (Some(register), None),
        (_, register) => ((register != bits.null()).then_some(register), Some(immediate)),
    };
    let is_prefetch = opcode.mnemonic.contains("prefetch");
    let offset = match (register.filter(|_| !is_prefetch), immediate) {
        (Some(register), Some(immediate)) => format!("{} offset:{}", bits.operand(register, 1), signed_hex(immediate)),
        (Some(register), None) => bits.operand(register, 1),
        (None, immediate) => signed_hex(immediate.unwrap_or(0)),
    };
    let operands = opcode.operands().map(|operand| match operand {
        Operand::Register(base) if base.field == ADDRESS => bits.operand(2 * bits.get(0, 5), base.width),
        Operand::Register(data) => bits.operand(bits.get(6, 12), data.width),
        Operand::Decimal => bits.get(6, 12).to_string(),
        Operand::Named(_) if is_prefetch => bits.operand(bits.get(57, 63), 1),
        _ => offset.clone(),
    });
    let mut spelling = Spelling::of(opcode, operands);
    match bits.generation {
        Gfx9 => spelling.flag(bits.has(16), "glc"),
        Gfx10 => [(16, "glc"), (14, "dlc")].into_iter().for_each(|(bit, name)| spelling.flag(bits.has(bit), name)),
        Gfx11 => [(14, "glc"), (13, "dlc")].into_iter().for_each(|(bit, name)| spelling.flag(bits.has(bit), name)),
        Gfx12 => add_cache_policy(&mut spelling, bits.get(23, 24), bits.get(21, 22)),
    }
    spelling
}

pub fn spell_lds(bits: Bits, opcode: Opcode) -> Spelling {
    let operands = opcode.registers().map(|register| match register.field {
        ADDRESS => range('v', bits.byte(32), register.width),
        Field::Source(source) => range(data_file(bits, 25), bits.byte(32 + 8 * source), register.width),
        _ => range(data_file(bits, 25), bits.byte(56), register.width),
    });
    let mut spelling = Spelling::of(opcode, operands);
    if ["read2", "write2", "xchg2", "2addr"].iter().any(|mark| opcode.mnemonic.contains(mark)) {
        spelling.number("offset0", bits.byte(0));
        spelling.number("offset1", bits.byte(8));
    } else if let Some(pattern) = swizzle(bits).filter(|_| opcode.is("ds_swizzle")) {
        spelling.modifiers.push(format!("offset:swizzle({pattern})"));
    } else {
        spelling.number("offset", bits.get(0, 15));
    }
    spelling.flag(bits.has(if bits.generation == Gfx9 { 16 } else { 17 }), "gds");
    spelling
}

fn swizzle(bits: Bits) -> Option<String> {
    let (and, or, xor) = (bits.get(0, 4), bits.get(5, 9), bits.get(10, 14));
    let group = 32 - and;
    Some(match bits.byte(8) {
        0 if bits.byte(0) == 0 => return None,
        0x80 => format!("QUAD_PERM,{},{},{},{}", bits.get(0, 1), bits.get(2, 3), bits.get(4, 5), bits.get(6, 7)),
        0x81.. => return None,
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => format!("SWAP,{xor}"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            let result = |lane: u32, bit: u32| ((lane & and | or) ^ xor) >> bit & 1;
            let effect = |bit| ['0', 'p', 'i', '1'][(result(0, bit) * 2 + result(31, bit)) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(effect).collect::<String>())
        }
    })
}

/// `flat_`, `global_` and `scratch_`.
pub fn spell_flat(bits: Bits, segment: &str, opcode: Opcode) -> Spelling {
    let (address, data, destination, base) = match bits.generation {
        Gfx12 => (bits.byte(64), bits.byte(55), bits.byte(32), bits.get(0, 6)),
        _ => (bits.byte(32), bits.byte(40), bits.byte(56), bits.get(48, 54)),
    };
    // Before gfx12 a flat offset has no sign.
    let offset_to = |high| if segment == "FLAT" { bits.get(0, high) as i32 } else { bits.signed(0, high) };
    let (offset, cache_bits) = match bits.generation {
        Gfx9 => (offset_to(12), [16, 17, 25]),
        Gfx10 => (offset_to(11), [16, 17, 12]),
        Gfx11 => (offset_to(12), [14, 15, 13]),
        Gfx12 => (bits.signed(72, 95), [52, 0, 0]),
    };
    let (file, has_base) = (data_file(bits, 55), base != bits.null() && base != 127);
    let data_width = opcode.register(DATA).map(|data| data.width);
    let returns = opcode.mnemonic.contains("atomic") && bits.has(cache_bits[0]);
    let returned_width =
        data_width.filter(|_| returns).map(|width| width >> u32::from(opcode.mnemonic.contains("cmpswap")));
    let destination_width = opcode.register(Field::Destination).map(|destination| destination.width).or(returned_width);
    let uses_scratch_address = match bits.chip {
        Chip::Gfx942 | Chip::Gfx950 => bits.has(13),
        Chip::Gfx90a | Chip::Gfx1010 | Chip::Gfx1030 => base == bits.null(),
        Chip::Gfx1100 => bits.has(55),
        Chip::Gfx1200 => bits.has(49),
    };
    let address = match segment {
        "SCRATCH" if uses_scratch_address => Some(range('v', address, 1)),
        "SCRATCH" => Some("off".into()),
        _ => opcode.register(ADDRESS).map(|_| range('v', address, if segment == "GLOBAL" && has_base { 1 } else { 2 })),
    };
    let base = (segment != "FLAT" && opcode.operands().count() > 0)
        .then(|| if has_base { bits.operand(base, if segment == "GLOBAL" { 2 } else { 1 }) } else { "off".into() });
    let [destination, data] =
        [(destination, destination_width), (data, data_width)].map(|(first, width)| Some(range(file, first, width?)));
    let mut spelling = Spelling::of(opcode, [destination, address, data, base].into_iter().flatten());
    spelling.number("offset", offset);
    match bits.generation {
        Gfx12 => add_cache_policy(&mut spelling, bits.get(52, 54), bits.get(50, 51)),
        _ => add_cache_bits(&mut spelling, bits, cache_bits),
    }
    spelling.flag(matches!(bits.chip, Chip::Gfx90a | Chip::Gfx1010 | Chip::Gfx1030) && bits.has(13), "lds");
    spelling
}

pub fn spell_buffer(bits: Bits, opcode: Opcode) -> Spelling {
    let (offset, data, resource, scalar_offset, address) = match bits.generation {
        Gfx12 => (bits.signed(72, 95), bits.byte(32), bits.get(41, 49), bits.get(0, 6), bits.byte(64)),
        _ => (bits.get(0, 11) as i32, bits.byte(40), 4 * bits.get(48, 52), bits.byte(56), bits.byte(32)),
    };
    let (offset_bit, cache_bits, fault_bit) = match bits.generation {
        Gfx9 => (12, [14, 17, 15], None),
        Gfx10 => (12, [14, 54, 15], Some(55)),
        Gfx11 => (54, [14, 12, 13], Some(53)),
        Gfx12 => (62, [0; 3], Some(22)),
    };
    let (has_offset, has_index) = (bits.has(offset_bit), bits.has(offset_bit + 1));
    let (fills_lds, tells_faults) =
        (bits.generation < Gfx11 && bits.has(16), fault_bit.is_some_and(|bit| bits.has(bit)));
    let operands = opcode.operands().filter_map(|operand| match operand {
        Operand::Register(register) => match register.field {
            ADDRESS => Some(bits.operand(resource, 4)),
            Field::Source(_) => Some(bits.operand(scalar_offset, 1)),
            _ => (!fills_lds).then(|| range(data_file(bits, 55), data, register.width + u32::from(tells_faults))),
        },
        _ if has_offset || has_index => Some(range('v', address, u32::from(has_offset) + u32::from(has_index))),
        _ => Some("off".into()),
    });
    let mut spelling = Spelling::of(opcode, operands);
    spelling.flag(has_index, "idxen");
    spelling.flag(has_offset, "offen");
    spelling.number("offset", offset);
    match bits.generation {
        Gfx12 => add_cache_policy(&mut spelling, bits.get(52, 54), bits.get(50, 51)),
        _ => add_cache_bits(&mut spelling, bits, cache_bits),
    }
    spelling.flag(fills_lds, "lds");
    spelling.flag(tells_faults, "tfe");
    spelling
}
