//! The opcode table, which `scripts/opcodes.js` generates.

use super::chip::{CHIP_COUNT, Chip};
use foldhash::HashMap;
use std::sync::OnceLock;

/// Rows of: chips, encoding, opcode, mnemonic, operands.
const ROWS: &str = include_str!("opcodes.tsv");

#[derive(Clone, Copy)]
pub struct Opcode {
    pub mnemonic: &'static str,
    operands: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    /// The word after the instruction.
    Literal,
    Decimal,
    Hexadecimal,
    /// Such as `vcc` or `hwreg`.
    Named(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Register {
    pub field: Field,
    /// `v`, `s` or `a`, where the field's value does not tell.
    pub file: char,
    pub width: u32,
    /// It is half of a register, and another bit tells which.
    pub is_half: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Destination,
    Carry,
    Source(u32),
}

type Opcodes = HashMap<(&'static str, u32), Opcode>;

pub fn look_up(chip: Chip, encoding: &'static str, opcode: u32) -> Option<Opcode> {
    static TABLES: [OnceLock<Opcodes>; CHIP_COUNT] = [const { OnceLock::new() }; CHIP_COUNT];
    let entry = |row: &'static str| {
        let mut cells = row.split('\t');
        cells.next().filter(|chips| chips.contains(char::from(b'0' + chip as u8)))?;
        let key = (cells.next()?, cells.next()?.parse().ok()?);
        Some((key, Opcode { mnemonic: cells.next()?, operands: cells.next().unwrap_or_default() }))
    };
    TABLES[chip as usize].get_or_init(|| ROWS.lines().filter_map(entry).collect()).get(&(encoding, opcode)).copied()
}

impl Opcode {
    pub fn operands(self) -> impl Iterator<Item = Operand> {
        self.operands.split_whitespace().map(|text| match text {
            "K" => Operand::Literal,
            "#" => Operand::Decimal,
            "X" => Operand::Hexadecimal,
            _ => register(text).map_or(Operand::Named(text), Operand::Register),
        })
    }

    pub fn registers(self) -> impl Iterator<Item = Register> {
        self.operands.split_whitespace().filter_map(register)
    }

    pub fn register(self, field: Field) -> Option<Register> {
        self.registers().find(|register| register.field == field)
    }

    pub fn source_count(self) -> u32 {
        self.registers().filter(|register| matches!(register.field, Field::Source(_))).count() as u32
    }

    pub fn has_literal(self) -> bool {
        self.operands().any(|operand| operand == Operand::Literal)
    }

    pub fn is(self, prefix: &str) -> bool {
        self.mnemonic.starts_with(prefix)
    }
}

fn register(text: &str) -> Option<Register> {
    let &[field, file, ..] = text.as_bytes() else { return None };
    let field = match field {
        b'D' => Field::Destination,
        b'S' => Field::Carry,
        b'A'..=b'C' => Field::Source((field - b'A').into()),
        _ => return None,
    };
    let width = text[2..].trim_end_matches('h').parse().ok()?;
    Some(Register { field, file: file.into(), width, is_half: text.ends_with('h') })
}
