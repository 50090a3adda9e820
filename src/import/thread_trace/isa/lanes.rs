//! DPP and SDWA: an extra word that takes a source from another lane, or from a part of a register.

use super::operands::FIRST_VGPR;
use super::{Bits, Gfx9, Gfx11, Spelling};

#[derive(Clone, Copy, PartialEq)]
pub enum Control {
    Dpp16,
    Dpp8 { reads_inactive: bool },
    Sdwa,
}

const PARTS: [&str; 8] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "?"];

impl Control {
    /// What the number in an instruction's first source announces.
    pub fn of(bits: Bits, source: u32) -> Option<Self> {
        match source {
            250 => Some(Self::Dpp16),
            249 if bits.generation < Gfx11 => Some(Self::Sdwa),
            233 | 234 if bits.generation > Gfx9 => Some(Self::Dpp8 { reads_inactive: source == 234 }),
            _ => None,
        }
    }
}

/// The first source of a DPP instruction whose extra word starts at bit `at`.
pub fn moved_source(bits: Bits, at: u32) -> u32 {
    FIRST_VGPR + bits.byte(at)
}

pub fn add_dpp(spelling: &mut Spelling, bits: Bits, control: Control, at: u32) {
    let lanes = |count: u32, width: u32| {
        let lane = |index: u32| bits.get(at + 8 + index * width, at + 7 + (index + 1) * width).to_string();
        (0..count).map(lane).collect::<Vec<_>>().join(",")
    };
    if let Control::Dpp8 { reads_inactive } = control {
        spelling.modifiers.push(format!("dpp8:[{}]", lanes(8, 3)));
        return spelling.flag(reads_inactive, "fi:1");
    }
    let (pattern, amount) = (bits.get(at + 8, at + 16), bits.get(at + 8, at + 11));
    spelling.modifiers.push(match pattern {
        0..=0xFF => format!("quad_perm:[{}]", lanes(4, 2)),
        0x101..=0x10F => format!("row_shl:{amount}"),
        0x111..=0x11F => format!("row_shr:{amount}"),
        0x121..=0x12F => format!("row_ror:{amount}"),
        0x130 => "wave_shl:1".into(),
        0x134 => "wave_rol:1".into(),
        0x138 => "wave_shr:1".into(),
        0x13C => "wave_ror:1".into(),
        0x140 => "row_mirror".into(),
        0x141 => "row_half_mirror".into(),
        0x142 => "row_bcast:15".into(),
        0x143 => "row_bcast:31".into(),
        0x150..=0x15F if bits.generation == Gfx9 => format!("row_newbcast:{amount}"),
        0x150..=0x15F => format!("row_share:{amount}"),
        0x160..=0x16F => format!("row_xmask:{amount}"),
        _ => format!("dpp_ctrl:{pattern:#x}"),
    });
    spelling.modifiers.push(format!(
        "row_mask:{:#x} bank_mask:{:#x}",
        bits.get(at + 28, at + 31),
        bits.get(at + 24, at + 27)
    ));
    spelling.flag(bits.has(at + 19), "bound_ctrl:1");
    spelling.flag(bits.generation > Gfx9 && bits.has(at + 18), "fi:1");
}

pub fn add_sdwa(spelling: &mut Spelling, bits: Bits, sources: u32, is_comparison: bool) {
    let part = |low: u32| PARTS[bits.get(low, low + 2) as usize];
    if !is_comparison {
        spelling.flag(bits.has(45), "clamp");
        spelling.modifiers.extend(super::operands::output_modifier(bits.get(46, 47)));
        let unused = ["PAD", "SEXT", "PRESERVE", "?"][bits.get(43, 44) as usize];
        spelling.modifiers.push(format!("dst_sel:{} dst_unused:UNUSED_{unused}", part(40)));
    }
    spelling.modifiers.extend((0..sources).map(|source| format!("src{source}_sel:{}", part(48 + 8 * source))));
}
