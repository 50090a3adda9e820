//! An ELF code object: its instructions, its functions and its source lines.

use crate::import::thread_trace::isa::Chip;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::ops::Range;

type Elf<'a> = ElfFile64<'a, object::LittleEndian>;

/// A wave may enter this far after its kernel's symbol, past the code that loads arguments on older firmware.
pub const PRELOAD_BYTES: u64 = 256;

pub struct Function {
    pub name: String,
    pub addresses: Range<u64>,
}

pub struct CodeObject {
    pub chip: Chip,
    pub chip_name: &'static str,
    /// By address.
    pub functions: Vec<Function>,
    bytes: Vec<u8>,
    /// The address of each section of code, and where it lies in the file.
    code: Vec<(u64, Range<usize>)>,
}

impl CodeObject {
    /// The error is a clause that says what is wrong with the file.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        let elf = Elf::parse(&bytes[..]).map_err(|error| format!("it is cut off or damaged ({error})"))?;
        let machine = bytes[48];
        let (chip, chip_name) = Chip::of_machine(machine)
            .ok_or_else(|| format!("it is for a GPU that tracedrop does not know ({machine:#x})"))?;
        let sections = elf.sections().filter(|section| section.kind() == SectionKind::Text);
        let code: Vec<(u64, Range<usize>)> = sections
            .filter_map(|section| {
                let (start, length) = (usize::try_from(section.file_range()?.0).ok()?, section.data().ok()?.len());
                section.address().checked_add(length as u64 + PRELOAD_BYTES)?;
                Some((section.address(), start..start + length))
            })
            .collect();
        let mut functions: Vec<Function> = Vec::new();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let start = symbol.address();
            let mut sections = code.iter().map(|(address, range)| *address..address + range.len() as u64);
            if let (Some(section), Ok(name)) = (sections.find(|section| section.contains(&start)), symbol.name()) {
                // Assembly often leaves the size out.
                let end =
                    if symbol.size() == 0 { section.end } else { start.saturating_add(symbol.size()).min(section.end) };
                functions.push(Function { name: name.into(), addresses: start..end });
            }
        }
        functions.sort_by_key(|function| function.addresses.start);
        functions.dedup_by_key(|function| function.addresses.start);
        for at in 1..functions.len() {
            functions[at - 1].addresses.end = functions[at - 1].addresses.end.min(functions[at].addresses.start);
        }
        Ok(Self { chip, chip_name, functions, bytes, code })
    }

    /// From an address to the end of its section.
    pub fn code_at(&self, address: u64) -> Option<&[u8]> {
        self.code.iter().find_map(|(start, range)| {
            self.bytes
                .get(range.clone())?
                .get(usize::try_from(address.checked_sub(*start)?).ok()?..)
                .filter(|code| !code.is_empty())
        })
    }

    pub fn function_at(&self, address: u64) -> Option<&Function> {
        let before = self.functions.partition_point(|function| function.addresses.start <= address);
        self.functions[..before].last().filter(|function| function.addresses.contains(&address))
    }

    /// Gives `use_lines` a way to find an address's file and line, which are the innermost where code was inlined.
    pub fn with_source_lines(&self, use_lines: impl FnOnce(&dyn Fn(u64) -> Option<(String, u32)>)) {
        let Ok(elf) = Elf::parse(&self.bytes[..]) else { return };
        let section = |id: SectionId| {
            let data = elf.section_by_name(id.name()).and_then(|section| section.data().ok());
            Ok::<_, ()>(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
        };
        if let Ok(Ok(context)) = Dwarf::load(section).map(addr2line::Context::from_dwarf) {
            use_lines(&|address| {
                let location = context.find_location(address).ok()??;
                Some((location.file?.into(), location.line?))
            });
        }
    }
}
