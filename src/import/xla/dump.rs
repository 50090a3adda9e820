//! `HloExecutionProfileData`: the program's instructions, and an array of counters that they index.

use super::execution::{Computation, Execution, Instruction};
use crate::base::ImportError;
use crate::import::Sniff;
use crate::import::protobuf::{Field, Fields};
use crate::input::{Head, Source};
use crate::model::Cost;

/// What follows a tag of one byte and a length, and that length.
pub fn after_length(bytes: &[u8], tag: u8) -> Option<(u64, &[u8])> {
    let rest = bytes.strip_prefix(&[tag])?;
    Some((Field::Bytes(rest).varints().next()?, &rest[rest.iter().position(|&byte| byte < 0x80)? + 1..]))
}

/// What follows a field with this tag that holds printable text.
pub fn after_name(bytes: &[u8], tag: u8) -> Option<&[u8]> {
    let (length, rest) = after_length(bytes, tag)?;
    let (name, rest) = rest.split_at_checked(length.try_into().ok()?)?;
    (!name.is_empty() && name.iter().all(|byte| (b' '..=b'~').contains(byte))).then_some(rest)
}

/// The printer's data, its first computation, that one's name, and then its counter or an instruction.
pub fn sniff(head: &Head) -> Sniff {
    let after_name = || after_name(after_length(after_length(head.bytes, 0x0a)?.1, 0x0a)?.1, 0x0a);
    (matches!(after_name(), Some([0x10 | 0x1a, ..])) && head.contains(" = ")).into()
}

fn damaged(how: &str) -> ImportError {
    ImportError::unreadable(format!("This HLO profile {how}. Copy it again as binary data, or give the program's log."))
}

fn text(fields: Fields, number: u32) -> String {
    fields.get(number).map(|field| field.text().into()).unwrap_or_default()
}

pub fn read(bytes: &[u8], source: &Source) -> Result<Execution, ImportError> {
    let mut top = Fields::new(bytes);
    let counters: Vec<u64> = top.repeated(2).flat_map(Field::varints).collect();
    let printer = top.get(1).map(Field::fields);
    top.by_ref().count();
    let printer = printer.filter(|_| top.rest().is_empty()).ok_or_else(|| damaged("is cut off or damaged"))?;
    let counter = |fields: Fields, number| {
        let index = usize::try_from(fields.get(number).map_or(0, Field::uint)).ok();
        let cycles = index.and_then(|index| counters.get(index)).and_then(|&cycles| i64::try_from(cycles).ok());
        cycles.ok_or_else(|| damaged("lacks some of its counters"))
    };
    let instruction = |field: Field| {
        let fields = field.fields();
        let cost = |number| Some(fields.get(number).map_or(0.0, Field::float)).filter(|&cost| cost >= 0.0);
        let bytes = fields.get(9).map_or(cost(6), |bytes| Some(bytes.int() as f64).filter(|&bytes| bytes >= 0.0));
        let [flops, transcendentals, bytes] = [cost(4), cost(5), bytes].map(|cost| cost.map(f64::trunc));
        // A backend that knows no peak rates writes 0.
        let optimal_ns = cost(7).filter(|&seconds| seconds > 0.0).map(|seconds| seconds * 1e9);
        Ok(Instruction {
            text: text(fields, 1),
            short_text: text(fields, 2),
            category: text(fields, 3),
            cycles: counter(fields, 8)?,
            cost: Cost { flops, transcendentals, bytes, optimal_ns },
        })
    };
    let mut execution = Execution { entry: text(printer, 4), ..Execution::default() };
    execution.part.info.path.clone_from(&source.path);
    // TensorFlow puts a hundred characters of its settings in the name.
    if let Some((module, _)) = source.file_name().split_once("__XlaMustCompile") {
        execution.part.info.about.name = module.into();
    }
    for fields in printer.repeated(1).map(Field::fields) {
        let instructions = fields.repeated(3).map(instruction).collect::<Result<_, ImportError>>()?;
        execution.computations.push(Computation { name: text(fields, 1), cycles: counter(fields, 2)?, instructions });
    }
    for entry in printer.repeated(3).map(Field::fields) {
        execution.extra_metrics.push((text(entry, 1), counter(entry, 2)?));
    }
    if execution.entry.is_empty() {
        execution.entry = execution.computations.last().map(|last| last.name.clone()).unwrap_or_default();
    }
    Ok(execution)
}
