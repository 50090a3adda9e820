//! A plane: one device or host, with lines of events whose names and stats are ids into its own maps.

use super::file::{File, Place};
use crate::base::{StringId, Strings};
use crate::import::protobuf::{ById, Field, Fields};
use std::io;

/// The stats that are read as text.
#[derive(Clone, Copy)]
pub enum Label {
    KernelDetails,
    CopyDetails,
    HloOp,
    Module,
    Category,
    Scope,
    TfOp,
    OldTfOp,
    Source,
}

const LABELS: [&str; 9] =
    ["kernel_details", "memcpy_details", "hlo_op", "hlo_module", "hlo_category", "name", "tf_op", "level 0", "source"];

#[derive(Clone, Copy)]
pub enum Number {
    Program,
    Correlation,
    Step,
    Flops,
    Bytes,
    DeviceOffset,
    DeviceDuration,
}

const NUMBERS: [&str; 7] =
    ["program_id", "correlation_id", "step_num", "flops", "bytes_accessed", "device_offset_ps", "device_duration_ps"];

#[derive(Clone, Copy)]
pub struct Event {
    pub name: StringId,
    pub display_name: StringId,
    /// From its line's start.
    pub offset_ps: i64,
    pub duration_ps: i64,
    pub line_start_ns: i64,
    /// It stands for several executions, and has no time of its own.
    pub is_summed: bool,
    pub labels: [StringId; LABELS.len()],
    numbers: [Option<u64>; NUMBERS.len()],
}

impl Event {
    const BLANK: Self = Self {
        name: StringId::NONE,
        display_name: StringId::NONE,
        offset_ps: 0,
        duration_ps: 0,
        line_start_ns: 0,
        is_summed: false,
        labels: [StringId::NONE; LABELS.len()],
        numbers: [None; NUMBERS.len()],
    };

    pub fn label(&self, label: Label) -> StringId {
        self.labels[label as usize]
    }

    pub fn number(&self, number: Number) -> Option<u64> {
        self.numbers[number as usize]
    }

    pub fn start_ns(&self) -> i64 {
        self.line_start_ns + self.offset_ps / 1000
    }

    pub fn duration_ns(&self) -> i64 {
        self.duration_ps.saturating_add(500) / 1000
    }
}

/// A stat's id names its meaning, and also any text that a stat refers to.
struct Meaning {
    name: String,
    interned: StringId,
    label: Option<usize>,
    number: Option<usize>,
}

pub struct Plane {
    pub name: String,
    fields: Vec<(u64, Place)>,
    meanings: ById<Meaning>,
    /// What all events with an id share.
    kinds: ById<Event>,
    /// Events whose id is in no map, as happens when the file ends before it.
    pub unnamed_events: u64,
}

/// The id and the value of a map's entry.
pub fn entry(bytes: &[u8]) -> (u64, Fields<'_>) {
    let entry = Fields::new(bytes);
    (entry.get(1).map_or(0, Field::uint), entry.get(2).map_or(Fields::new(&[]), Field::fields))
}

fn intern(field: Field, strings: &mut Strings) -> StringId {
    match field.bytes() {
        [] => StringId::NONE,
        bytes => strings.find(bytes).unwrap_or_else(|| strings.intern(&field.text())),
    }
}

impl Plane {
    pub fn skim(file: &mut File, place: Place) -> io::Result<Self> {
        let (name, meanings, kinds, unnamed_events) = Default::default();
        let mut plane = Self { name, fields: file.skim(place)?, meanings, kinds, unnamed_events };
        let mut name = String::new();
        plane.each(file, 2, |bytes| name = String::from_utf8_lossy(bytes).into())?;
        plane.name = name;
        Ok(plane)
    }

    fn places(&self, number: u64) -> impl Iterator<Item = Place> {
        self.fields.iter().filter(move |(found, _)| *found == number).map(|(_, place)| place.clone())
    }

    pub fn each(&self, file: &mut File, number: u64, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.places(number).try_for_each(|place| file.read(place, &mut bytes).map(|()| visit(&bytes)))
    }

    /// Reads the maps, which come after the lines that need them.
    pub fn learn_names(&mut self, file: &mut File, strings: &mut Strings) -> io::Result<()> {
        let mut meanings = ById::default();
        self.each(file, 5, |bytes| {
            let (id, value) = entry(bytes);
            let name: String = value.get(2).map(|name| name.text().into()).unwrap_or_default();
            let place_in = |names: &[&str]| names.iter().position(|known| *known == name);
            let (label, number) = (place_in(&LABELS), place_in(&NUMBERS));
            meanings.insert(id, Meaning { name, interned: StringId::NONE, label, number });
        })?;
        let mut kinds = ById::default();
        self.each(file, 4, |bytes| {
            let ((id, value), mut kind) = (entry(bytes), Event::BLANK);
            for (number, field) in value {
                match number {
                    2 => kind.name = intern(field, strings),
                    4 => kind.display_name = intern(field, strings),
                    5 => read_stat(field, &mut kind, &mut meanings, strings),
                    _ => {}
                }
            }
            if kind.name.is_some() {
                kinds.insert(id, kind);
            }
        })?;
        (self.meanings, self.kinds) = (meanings, kinds);
        Ok(())
    }

    /// One of the plane's own stats, as text.
    pub fn stat(&self, file: &mut File, name: &str) -> io::Result<Option<String>> {
        let (name_of, mut found) = (|id| self.meanings.get(id).map(|meaning| meaning.name.as_str()), None);
        self.each(file, 6, |bytes| {
            let stat = Fields::new(bytes);
            if name_of(stat.get(1).map_or(0, Field::uint)) == Some(name) {
                found = stat.last().and_then(|(number, value)| match number {
                    2 => Some(value.float().to_string()),
                    3 | 4 => Some(value.int().to_string()),
                    5 => Some(value.text().into()),
                    7 => name_of(value.uint()).map(Into::into),
                    _ => None,
                });
            }
        })?;
        Ok(found)
    }

    /// The name and place of each line.
    pub fn lines(&self, file: &mut File) -> io::Result<Vec<(String, Place)>> {
        let mut start = Vec::new();
        let named = self.places(3).map(|line| {
            file.read(line.start..line.end.min(line.start + 1024), &mut start)?;
            Ok((Fields::new(&start).get(2).map(|name| name.text().into()).unwrap_or_default(), line))
        });
        named.collect()
    }

    /// Visits the events of a line. What `visit` is lent beside each holds the strings.
    pub fn events<T: AsMut<Strings>>(
        &mut self,
        file: &mut File,
        line: Place,
        owner: &mut T,
        mut visit: impl FnMut(&mut T, &Event),
    ) -> io::Result<()> {
        let mut line_start_ns = 0;
        file.stream(line, |number, field| match number {
            3 => line_start_ns = field.int().clamp(0, 1 << 62),
            4 => match self.event(field.fields(), owner.as_mut()) {
                Some(event) => visit(owner, &Event { line_start_ns, ..event }),
                None => self.unnamed_events += 1,
            },
            _ => {}
        })
    }

    #[inline]
    fn event(&mut self, fields: Fields, strings: &mut Strings) -> Option<Event> {
        // It comes first, unless it is 0.
        let id = { fields }.find(|(number, _)| *number == 1).map_or(0, |(_, id)| id.uint());
        let mut event = *self.kinds.get(id)?;
        for (number, field) in fields {
            match number {
                2 => event.offset_ps = field.int(),
                3 => event.duration_ps = field.int().max(0),
                4 => read_stat(field, &mut event, &mut self.meanings, strings),
                5 => event.is_summed = true,
                _ => {}
            }
        }
        Some(event)
    }
}

#[inline]
fn read_stat(stat: Field, event: &mut Event, meanings: &mut ById<Meaning>, strings: &mut Strings) {
    let (mut id, mut value) = (0, None);
    for (number, field) in stat.fields() {
        if number == 1 { id = field.uint() } else { value = Some((number, field)) }
    }
    let Some(((kind, value), meaning)) = value.zip(meanings.get(id)) else { return };
    match (meaning.label, meaning.number, kind) {
        (Some(label), _, 5) => event.labels[label] = intern(value, strings),
        (Some(label), _, 7) => {
            if let Some(text) = meanings.get_mut(value.uint()) {
                if !text.interned.is_some() {
                    text.interned = intern(Field::Bytes(text.name.as_bytes()), strings);
                }
                event.labels[label] = text.interned;
            }
        }
        (_, Some(number), 2) => event.numbers[number] = Some(value.float() as u64),
        (_, Some(number), 3 | 4) => event.numbers[number] = Some(value.uint()),
        (_, Some(number), 5) => event.numbers[number] = value.text().parse().ok(),
        _ => {}
    }
}
