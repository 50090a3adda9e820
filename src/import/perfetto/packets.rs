//! Takes each packet apart, and hands its events on.

use super::clocks::{BOOT_TIME, Clocks, Stamp, Writer};
use super::counters::Counters;
use super::interned::Sequence;
use super::stages::Stages;
use super::tracks::Tracks;
use crate::base::Terminology;
use crate::import::gpu::{note_gaps, nvidia};
use crate::import::protobuf::{Field, FieldStream};
use crate::input::{check_unpacked, zstd_reader};
use crate::model::Part;
use flate2::bufread::ZlibDecoder;
use foldhash::HashMap;
use std::io::Read;

const FORGET_INTERNED: u64 = 1;

pub struct Trace {
    part: Part,
    sequences: HashMap<Writer, Sequence>,
    clocks: Clocks,
    counters: Counters,
    stages: Stages,
    tracks: Tracks,
    is_unpacking: bool,
    unpacked_bytes: u64,
}

/// An event, and what its packet says of it.
pub struct Event<'a> {
    pub body: Field<'a>,
    pub writer: Writer,
    pub stamp: Option<Stamp>,
    pub sequence: &'a Sequence,
}

#[derive(Default)]
struct Packet<'a> {
    writer: Writer,
    ticks: Option<i64>,
    clock: Option<u32>,
    forgets: bool,
    follows_loss: bool,
    interns: bool,
    defaults: Option<Field<'a>>,
    /// What it is about, with that field's number.
    body: Option<(u32, Field<'a>)>,
}

impl Trace {
    pub fn new() -> Self {
        let (sequences, clocks, counters, stages, tracks) = Default::default();
        let part = Part::new("perfetto");
        Self { part, sequences, clocks, counters, stages, tracks, is_unpacking: false, unpacked_bytes: 0 }
    }

    pub fn record(&mut self, number: u32, record: Field) {
        if number != 1 {
            return;
        }
        let (mut packet, mut fields) = (Packet::default(), record.fields());
        for (number, field) in fields.by_ref() {
            match number {
                8 => packet.ticks = Some(field.int()),
                58 => packet.clock = Some(field.uint() as u32),
                10 => packet.writer.sequence = field.uint() as u32,
                98 => packet.writer.machine = field.uint() as u32,
                13 | 41 => packet.forgets |= field.uint() & FORGET_INTERNED != 0,
                42 => packet.follows_loss = field.uint() != 0,
                12 => packet.interns = true,
                59 => packet.defaults = Some(field),
                1 | 6 | 11 | 50 | 52 | 53 | 60 | 128 | 133 => packet.body = Some((number, field)),
                _ => {}
            }
        }
        match packet.body {
            _ if !fields.rest().is_empty() => self.note_damage(),
            Some((50, packed)) => self.unpack(&mut ZlibDecoder::new(packed.bytes())),
            Some((133, packed)) => self.unpack(&mut zstd_reader(packed.bytes())),
            _ => self.packet(&packet, record),
        }
    }

    fn note_damage(&mut self) {
        self.part.notices().add("damaged-packet", || "A packet is damaged. The events in it are left out.".into());
    }

    fn unpack(&mut self, packed: &mut dyn Read) {
        // No writer compresses twice, and a file that does could nest without end.
        if std::mem::replace(&mut self.is_unpacking, true) {
            return self.note_damage();
        }
        let (mut records, mut buffer) = (FieldStream::default(), vec![0; 64 << 10]);
        let is_whole = loop {
            match check_unpacked(self.unpacked_bytes).and_then(|()| packed.read(&mut buffer)) {
                Ok(read @ 1..) => {
                    self.unpacked_bytes += read as u64;
                    records.push(&buffer[..read], |number, record| self.record(number, record));
                }
                ended => break ended.is_ok() && records.fault().is_none(),
            }
        };
        self.is_unpacking = false;
        if !is_whole {
            self.note_damage();
        }
    }

    fn packet(&mut self, packet: &Packet, record: Field) {
        let (part, writer) = (&mut self.part, packet.writer);
        // A sequence's first packet says this too, and means nothing by it.
        if packet.follows_loss && self.sequences.contains_key(&writer) {
            part.notices().add("lost-packets", || {
                "The recorder lost packets, so totals are short. Record again with a larger buffer.".into()
            });
        }
        let sequence = self.sequences.entry(writer).or_default();
        if packet.forgets {
            *sequence = Sequence::default();
        }
        if let Some(defaults) = packet.defaults.map(Field::fields) {
            sequence.default_clock = defaults.get(58).map(|clock| clock.uint() as u32);
            sequence.default_track = defaults.get(11).and_then(|events| events.fields().get(11)).map(Field::uint);
        }
        if packet.interns {
            for data in record.fields().repeated(12) {
                sequence.intern(data, writer.machine, part, &mut self.counters);
            }
        }
        if let Some((6, snapshot)) = packet.body {
            return self.clocks.snapshot(writer, snapshot);
        }
        // Even a packet without an event advances an incremental clock.
        let clock = packet.clock.filter(|&clock| clock > 0).or(sequence.default_clock).unwrap_or(BOOT_TIME);
        let stamp = packet.ticks.map(|ticks| self.clocks.stamp(writer, clock, ticks));
        let Some((kind, body)) = packet.body else { return };
        let event = Event { body, writer, stamp, sequence };
        match kind {
            11 => self.tracks.event(&event, part, &mut self.clocks),
            60 => self.tracks.describe(body, part),
            52 => self.counters.event(&event, part),
            53 => self.stages.event(&event, part),
            128 => describe_gpus(body, part),
            _ => part.notices().add("system-events", || {
                "The operating system's events (ftrace: scheduling, atrace slices) are not read, and are in no total."
                    .into()
            }),
        }
    }

    pub fn finish(self, path: &str) -> Part {
        let Self { mut part, mut clocks, counters, stages, tracks, .. } = self;
        clocks.relate();
        let launches = stages.finish(&mut part, &mut clocks);
        counters.attribute(&launches, &mut part, &mut clocks);
        nvidia::derive_roofline(&mut part);
        tracks.finish(&mut part, &mut clocks, path);
        clocks.note(part.notices());
        clocks.date_ns().into_iter().for_each(|date| part.info.about.set_date(date));
        note_gaps(&mut part, "Record the data source gpu.renderstages, or give rocprofv3 the option --kernel-trace.");
        part
    }
}

fn describe_gpus(gpus: Field, part: &mut Part) {
    for gpu in gpus.fields().repeated(1).map(Field::fields) {
        if gpu.get(2).is_some_and(|vendor| vendor.text().contains("AMD")) && part.metrics.words == Terminology::Cuda {
            part.metrics.words = Terminology::Hip;
        }
        let name = gpu.get(1).map(|name| name.text().into_owned()).filter(|name| !name.is_empty());
        let hardware = &mut part.info.about.hardware;
        let is_new = !name.as_ref().is_some_and(|name| hardware.contains(name));
        hardware.extend(name.filter(|_| is_new));
    }
}

pub fn note_untimed(part: &mut Part) {
    part.notices().add("event-without-time", || "An event has no timestamp, and is left out.".into());
}

pub fn note_unresolved(part: &mut Part) {
    part.notices().add("missing-definition", || {
        "An event refers to a name or counter that the file does not define, and is left out or unnamed. The start \
         of the recording was probably overwritten: record again with a larger buffer."
            .into()
    });
}
