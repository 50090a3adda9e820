//! The GPUs whose instructions are known.

use crate::import::thread_trace::header::Generation;

/// Each stands for all chips with its instruction set. The opcode table names them by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chip {
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx1200,
}

pub const CHIP_COUNT: usize = 7;

impl Chip {
    /// From the low byte of a code object's `e_flags`, with the name of that very chip.
    pub fn of_machine(machine: u8) -> Option<(Self, &'static str)> {
        Some(match machine {
            0x3F => (Self::Gfx90a, "gfx90a"),
            0x40 => (Self::Gfx942, "gfx940"),
            0x4B => (Self::Gfx942, "gfx941"),
            0x4C => (Self::Gfx942, "gfx942"),
            0x5F => (Self::Gfx942, "gfx9-4-generic"),
            0x4F => (Self::Gfx950, "gfx950"),
            0x33 => (Self::Gfx1010, "gfx1010"),
            0x34 => (Self::Gfx1010, "gfx1011"),
            0x35 => (Self::Gfx1010, "gfx1012"),
            0x42 => (Self::Gfx1010, "gfx1013"),
            0x52 => (Self::Gfx1010, "gfx10-1-generic"),
            0x36 => (Self::Gfx1030, "gfx1030"),
            0x37 => (Self::Gfx1030, "gfx1031"),
            0x38 => (Self::Gfx1030, "gfx1032"),
            0x39 => (Self::Gfx1030, "gfx1033"),
            0x3E => (Self::Gfx1030, "gfx1034"),
            0x3D => (Self::Gfx1030, "gfx1035"),
            0x45 => (Self::Gfx1030, "gfx1036"),
            0x53 => (Self::Gfx1030, "gfx10-3-generic"),
            0x41 => (Self::Gfx1100, "gfx1100"),
            0x46 => (Self::Gfx1100, "gfx1101"),
            0x47 => (Self::Gfx1100, "gfx1102"),
            0x44 => (Self::Gfx1100, "gfx1103"),
            0x54 => (Self::Gfx1100, "gfx11-generic"),
            0x43 => (Self::Gfx1100, "gfx1150"),
            0x4A => (Self::Gfx1100, "gfx1151"),
            0x55 => (Self::Gfx1100, "gfx1152"),
            0x58 => (Self::Gfx1100, "gfx1153"),
            0x48 => (Self::Gfx1200, "gfx1200"),
            0x4E => (Self::Gfx1200, "gfx1201"),
            0x59 => (Self::Gfx1200, "gfx12-generic"),
            _ => return None,
        })
    }

    pub fn generation(self) -> Generation {
        match self {
            Self::Gfx90a | Self::Gfx942 | Self::Gfx950 => Generation::Gfx9,
            Self::Gfx1010 | Self::Gfx1030 => Generation::Gfx10,
            Self::Gfx1100 => Generation::Gfx11,
            Self::Gfx1200 => Generation::Gfx12,
        }
    }

    /// MI300 and MI350, which name their cache bits by scope.
    pub fn is_cdna3_or_later(self) -> bool {
        matches!(self, Self::Gfx942 | Self::Gfx950)
    }
}
