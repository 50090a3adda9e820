//! Work on a GPU's queues: launches, copies, and the stages of drawing.

use super::clocks::{Clocks, Stamp};
use super::counters::Gpu;
use super::interned::{Argument, Stage, Text, metric_named};
use super::packets::{Event, note_unresolved, note_untimed};
use crate::base::StringId;
use crate::import::gpu::{REGISTERS, Threads, define};
use crate::import::protobuf::Field;
use crate::model::{Activity, ActivityKind, Part, Span, SpanKind};

/// The GPUs of a merged trace's second machine are numbered from this, and so on.
const DEVICES_OF_A_MACHINE: i32 = 1000;

/// A launch's slice, which on CUDA covers every pass of its replay.
pub struct Slice {
    pub gpu: Gpu,
    pub start: i64,
    pub end: i64,
    pub activity: usize,
}

#[derive(Default)]
pub struct Stages {
    /// Each with its row among the activities.
    activities: Vec<(usize, Stamp, Gpu)>,
    spans: Vec<(Stamp, Span)>,
    queues: Threads,
    machines: Vec<u32>,
    /// The stages that older Android traces list once and refer to by position.
    listed: Vec<StringId>,
}

fn is_copy(stage: &str) -> bool {
    let stage = stage.to_ascii_lowercase();
    ["memcpy", "memset", "memorytransfer"].iter().any(|word| stage.contains(word))
}

/// An absent y or z is 1.
fn shape(axes: Field) -> [u32; 3] {
    let mut shape = [0, 1, 1];
    for (axis, size) in axes.fields().filter(|(axis, _)| *axis <= 3) {
        shape[axis as usize - 1] = size.uint().try_into().unwrap_or(0);
    }
    shape
}

#[inline(always)]
fn set_argument(part: &mut Part, row: usize, (metric, value): (usize, Argument)) {
    match value {
        Argument::Number(number) => part.metrics.set(metric, row, number),
        Argument::Text(text) => part.metrics.set_text(metric, row, text),
    }
}

impl Stages {
    #[inline(never)]
    pub fn event(&mut self, event: &Event, part: &mut Part) {
        // By number, up to the launch's.
        let mut fields = [None; 22];
        for (number, field) in event.body.fields() {
            fields.get_mut(number as usize).into_iter().for_each(|slot| *slot = Some(field));
        }
        if let Some(list) = fields[7] {
            let name = |stage: Field| part.strings.intern(&stage.fields().get(1).map(Field::text).unwrap_or_default());
            self.listed = list.fields().repeated(3).map(name).collect();
        }
        if fields[1].is_none() {
            return;
        }
        let Some(stamp) = event.stamp else { return note_untimed(part) };
        let sequence = event.sequence;
        let stage = match fields[14] {
            Some(id) => sequence.stages.get(&id.uint()).copied(),
            None => {
                let listed = self.listed.get(fields[4].map_or(0, Field::uint) as usize).copied();
                Some(Stage { name: listed.unwrap_or_else(|| part.strings.intern("GPU stage")), is_compute: false })
            }
        };
        let Some(stage) = stage else { return note_unresolved(part) };
        let kernel = fields[19].and_then(|id| sequence.kernels.get(&id.uint()));
        if fields[19].is_some() && kernel.is_none() {
            note_unresolved(part);
        }
        let name = kernel.map(|kernel| kernel.name).filter(|name| name.is_some());
        let name = name.or_else(|| fields[17].map(|name| part.strings.intern(&name.text())));
        let name = name.or_else(|| sequence.text(Text::EventName, fields[20]?)).unwrap_or(stage.name);
        let duration = fields[2].map_or(0, Field::int).max(0);
        let gpu = (event.writer.machine, fields[11].map_or(0, Field::int) as i32);
        let kind = match () {
            _ if stage.is_compute => ActivityKind::Kernel,
            _ if is_copy(part.strings.text(stage.name)) => ActivityKind::Memory,
            _ => {
                let queue = fields[13].or(fields[3]).map_or(0, Field::int);
                let track = self.queues.track_named(part, (gpu.1.into(), queue), || format!("GPU queue {queue}"));
                let span = Span { track, start: 0, duration, name, detail: StringId::NONE, kind: SpanKind::Plain };
                return self.spans.push((stamp, span));
            }
        };
        let mut activity = Activity::new(kind, name);
        (activity.duration, activity.device) = (Some(duration), Some(self.device(gpu, part)));
        let row = part.activities.len();
        for &argument in kernel.map_or(&[][..], |kernel| &kernel.arguments) {
            set_argument(part, row, argument);
        }
        for (number, field) in fields[21].unwrap_or(Field::Bytes(&[])).fields() {
            match number {
                1 => activity.grid = shape(field),
                2 => activity.block = shape(field),
                3 => sequence.argument(field, part).into_iter().for_each(|it| set_argument(part, row, it)),
                _ => {}
            }
        }
        if fields[6].is_some() {
            event.body.fields().repeated(6).for_each(|pair| set_written_argument(part, row, pair));
        }
        self.activities.push((part.activities.push(activity), stamp, gpu));
    }

    fn device(&mut self, (machine, gpu): Gpu, part: &mut Part) -> i32 {
        let place = self.machines.iter().position(|&known| known == machine).unwrap_or_else(|| {
            self.machines.push(machine);
            part.notices().add_many("several-machines", u64::from(self.machines.len() > 1), || {
                format!(
                    "It holds GPUs of several machines. Each further machine's are numbered from the next multiple \
                     of {DEVICES_OF_A_MACHINE}, and their times are on that machine's clock."
                )
            });
            self.machines.len() - 1
        });
        (place as i32).saturating_mul(DEVICES_OF_A_MACHINE).saturating_add(gpu)
    }

    /// Gives the launches, by GPU and then by start.
    pub fn finish(self, part: &mut Part, clocks: &mut Clocks) -> Vec<Slice> {
        for (stamp, span) in self.spans {
            part.spans.push(Span { start: clocks.time(stamp), ..span });
        }
        let position = |ids: &[&str]| ids.iter().filter_map(|id| part.metrics.position(id)).collect::<Vec<_>>();
        let registers = position(&["registers_per_thread", "launch__registers_per_thread"]);
        let streams = position(&["stream"]);
        let (mut launches, mut registers_metric) = (Vec::with_capacity(self.activities.len()), None);
        for (activity, stamp, gpu) in self.activities {
            let first = |metrics: &[usize]| metrics.iter().find_map(|&metric| part.metrics.at(metric).get(activity));
            let (start, stream, registers) = (clocks.time(stamp), first(&streams), first(&registers));
            part.activities.start[activity] = Some(start);
            part.activities.stream[activity] = stream.map(|stream| stream as i64);
            if part.activities.kind[activity] == ActivityKind::Kernel {
                if let Some(registers) = registers {
                    let metric = *registers_metric.get_or_insert_with(|| define(part, REGISTERS));
                    part.metrics.set(metric, activity, registers);
                }
                let end = start.saturating_add(part.activities.duration[activity].unwrap_or(0));
                launches.push(Slice { gpu, start, end, activity });
            }
        }
        launches.sort_by_key(|launch| (launch.gpu, launch.start));
        launches
    }
}

/// An argument whose name and value are both text, as earlier producers wrote them all.
fn set_written_argument(part: &mut Part, row: usize, pair: Field) {
    let text = |number| pair.fields().get(number).map(Field::text).unwrap_or_default();
    let value = text(2).parse().map_or_else(|_| Argument::Text(part.strings.intern(&text(2))), Argument::Number);
    let metric = metric_named(part, &text(1));
    set_argument(part, row, (metric, value));
}
