//! What a sequence of packets refers to by number. Numbers are reused, so they are resolved while reading.

use super::counters::{Counters, Descriptor};
use crate::base::{StringId, Terminology};
use crate::import::gpu::{kernel_name, nvidia};
use crate::import::protobuf::{ById, Field};
use crate::model::Part;
use crate::table::Unit;
use foldhash::HashMap;

const COMPUTE_CATEGORY: u64 = 2;

/// The fields of `InternedData` whose entries are plain text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Text {
    Category,
    EventName,
    AnnotationName,
    Value,
}

#[derive(Clone, Copy)]
pub enum Argument {
    Number(f64),
    Text(StringId),
}

pub struct Kernel {
    pub name: StringId,
    /// By metric.
    pub arguments: Vec<(usize, Argument)>,
}

/// A queue, or a stage of work on one.
#[derive(Clone, Copy)]
pub struct Stage {
    pub name: StringId,
    pub is_compute: bool,
}

#[derive(Default)]
pub struct Sequence {
    texts: HashMap<(Text, u64), StringId>,
    /// Each argument's metric.
    argument_names: ById<usize>,
    pub kernels: HashMap<u64, Kernel>,
    pub stages: HashMap<u64, Stage>,
    pub descriptors: HashMap<u64, Descriptor>,
    pub default_clock: Option<u32>,
    pub default_track: Option<u64>,
}

pub fn metric_named(part: &mut Part, name: &str) -> usize {
    part.metrics.define_counter(name, || nvidia::unit_of(name))
}

impl Sequence {
    pub fn text(&self, table: Text, id: Field) -> Option<StringId> {
        self.texts.get(&(table, id.uint())).copied()
    }

    pub fn intern(&mut self, data: Field, machine: u32, part: &mut Part, counters: &mut Counters) {
        let id = |entry: Field| entry.fields().get(1).map_or(0, Field::uint);
        let text = |entry: Field, number| entry.fields().get(number).map(|text| text.text().into_owned());
        for (table, entry) in data.fields() {
            let name = || text(entry, 2).unwrap_or_default();
            let mut remember = |table| _ = self.texts.insert((table, id(entry)), part.strings.intern(&name()));
            match table {
                1 => remember(Text::Category),
                2 => remember(Text::EventName),
                3 => remember(Text::AnnotationName),
                29 => remember(Text::Value),
                23 => match entry.fields().get(3).map(Field::uint) {
                    Some(3) => part.metrics.words = Terminology::OpenCl,
                    Some(4) => part.metrics.words = Terminology::Cuda,
                    Some(5) => part.metrics.words = Terminology::Hip,
                    _ => {}
                },
                24 => {
                    let is_compute = entry.fields().get(4).map(Field::uint) == Some(COMPUTE_CATEGORY);
                    self.stages.insert(id(entry), Stage { name: part.strings.intern(&name()), is_compute });
                }
                47 => {
                    let gpu = (machine, entry.fields().get(3).map_or(0, Field::int) as i32);
                    let specs = entry.fields().get(2).unwrap_or(Field::Bytes(&[]));
                    self.descriptors.insert(id(entry), counters.describe(specs, gpu, part, Descriptor::default()));
                }
                1001 => self.argument_names.insert(id(entry), metric_named(part, &name())),
                _ => {}
            }
        }
        // Last, since their arguments refer to the other tables.
        for entry in data.fields().repeated(1000) {
            let written = [3, 2].into_iter().filter_map(|number| text(entry, number)).find(|name| !name.is_empty());
            let name = written.map_or(StringId::NONE, |name| kernel_name(part, &name));
            let mut arguments: Vec<_> = entry.fields().repeated(5).filter_map(|it| self.argument(it, part)).collect();
            if let Some(architecture) = text(entry, 4) {
                let metric = part.metrics.define_counter("architecture", || Unit::Text);
                arguments.push((metric, Argument::Text(part.strings.intern(&architecture))));
            }
            self.kernels.insert(id(entry), Kernel { name, arguments });
        }
    }

    /// A launch's or a kernel's argument, with its metric.
    #[inline(always)]
    pub fn argument(&self, argument: Field, part: &mut Part) -> Option<(usize, Argument)> {
        let (mut metric, mut value) = (None, None);
        for (number, field) in argument.fields() {
            match number {
                1 => metric = self.argument_names.get(field.uint()).copied(),
                2 => metric = Some(metric_named(part, &field.text())),
                3 => value = Some(Argument::Number(field.int() as f64)),
                4 => value = Some(Argument::Number(field.uint() as f64)),
                5 => value = Some(Argument::Number(field.float())),
                6 => value = Some(Argument::Text(part.strings.intern(&field.text()))),
                7 => value = self.text(Text::Value, field).map(Argument::Text),
                _ => {}
            }
        }
        metric.zip(value)
    }
}
