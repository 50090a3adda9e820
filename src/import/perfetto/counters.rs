//! GPU counters, and the launches that they belong to. Nothing links the two but the GPU and the time.

use super::clocks::{Clocks, Stamp};
use super::interned::metric_named;
use super::packets::{Event, note_unresolved, note_untimed};
use super::stages::Slice;
use crate::base::grouped;
use crate::import::gpu::{COMPUTE_PCT, MEMORY_PCT, define, nvidia};
use crate::import::protobuf::{ById, Field};
use crate::model::{Mark, Part};
use foldhash::HashMap;

/// A machine, and the GPU's number on it.
pub type Gpu = (u32, i32);

/// For each counter id, its series.
pub type Descriptor = ById<usize>;

const FORWARD_LOOKING: u64 = 2;
/// The counters that tell a launch's duration; a later one wins.
const DURATIONS: [&str; 2] = ["GRBM_TIME_DUR_max", nvidia::DURATION];

struct Series {
    gpu: Gpu,
    metric: usize,
    looks_forward: bool,
    /// In blocks, since one growing array would leave as much memory behind as it takes.
    samples: Vec<Vec<Sample>>,
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Sample {
    /// Its time is shared with the other counters' samples.
    event: u32,
    value: f64,
}

#[derive(Default)]
pub struct Counters {
    series: Vec<Series>,
    by_name: HashMap<(Gpu, usize), usize>,
    /// The descriptors that came inside events, whose ids hold for the whole file.
    inline: HashMap<Gpu, Descriptor>,
    stamps: Vec<Stamp>,
    /// The ids and values of the event that is being read. What the ids mean can come after them.
    unplaced: Vec<(u64, f64)>,
}

impl Counters {
    pub fn describe(&mut self, specs: Field, gpu: Gpu, part: &mut Part, mut descriptor: Descriptor) -> Descriptor {
        for spec in specs.fields().repeated(1) {
            let number = |field| spec.fields().get(field).map_or(0, Field::uint);
            let metric = metric_named(part, &spec.fields().get(2).map(Field::text).unwrap_or_default());
            let series = self.by_name.entry((gpu, metric)).or_insert_with(|| {
                let looks_forward = number(11) == FORWARD_LOOKING;
                self.series.push(Series { gpu, metric, looks_forward, samples: Vec::new() });
                self.series.len() - 1
            });
            descriptor.insert(number(1), *series);
        }
        descriptor
    }

    #[inline(never)]
    pub fn event(&mut self, event: &Event, part: &mut Part) {
        let (mut gpu, mut inline, mut interned) = ((event.writer.machine, 0), None, None);
        self.unplaced.clear();
        for (number, field) in event.body.fields() {
            match number {
                2 => self.unplaced.push(id_and_value(field)),
                1 => inline = Some(field),
                3 => gpu.1 = field.int() as i32,
                4 => interned = Some(field.uint()),
                _ => {}
            }
        }
        if let Some(inline) = inline {
            let earlier = self.inline.remove(&gpu).unwrap_or_default();
            let descriptor = self.describe(inline, gpu, part, earlier);
            self.inline.insert(gpu, descriptor);
        }
        let (own, index) = (self.inline.get(&gpu), self.stamps.len() as u32);
        self.stamps.extend(event.stamp);
        let descriptor = interned.map_or(own, |id| event.sequence.descriptors.get(&id));
        if event.stamp.is_none() && !self.unplaced.is_empty() {
            return note_untimed(part);
        }
        for &(id, value) in &self.unplaced {
            let of_any_gpu = || self.inline.values().filter(|_| interned.is_none()).find_map(|other| other.get(id));
            match descriptor.and_then(|descriptor| descriptor.get(id)).or_else(of_any_gpu) {
                Some(&series) => self.series[series].push(Sample { event: index, value }),
                None => note_unresolved(part),
            }
        }
    }

    /// Gives each launch its samples. A series that no launch owns any of is kept as marks.
    pub fn attribute(mut self, launches: &[Slice], part: &mut Part, clocks: &mut Clocks) {
        let times: Vec<i64> = self.stamps.iter().map(|&stamp| clocks.time(stamp)).collect();
        let (mut samples, mut has_several) = (Vec::new(), vec![false; part.activities.len()]);
        self.series.sort_by_key(|series| DURATIONS.iter().position(|id| *id == part.metrics.at(series.metric).id));
        for series in self.series {
            series.place(&times, &mut samples);
            let own = &launches[launches.partition_point(|launch| launch.gpu < series.gpu)..];
            let own = &own[..own.partition_point(|launch| launch.gpu == series.gpu)];
            if !share_out(&samples, series.metric, own, part, &mut has_several) {
                let name = part.strings.intern(&part.metrics.at(series.metric).id);
                let measured = &samples[..samples.len().saturating_sub(usize::from(!series.looks_forward))];
                measured.iter().for_each(|&(time, value)| _ = part.marks.push(Mark { time, name, value }));
            }
        }
        let several = has_several.iter().filter(|&&several| several).count() as u64;
        part.notices().add_many("several-samples", several, || {
            "A launch spans several samples of its duration or throughput. As in Perfetto, the table has the first \
             that is not zero, and the details their sum or mean."
                .into()
        });
        if part.metrics.distort_timeline {
            let durations = part.metrics.find(nvidia::DURATION);
            let has_counters = |launch: &&Slice| durations.and_then(|it| it.get(launch.activity)).is_some();
            let replayed = grouped(launches.iter().filter(has_counters).count() as i64);
            part.notices().add("replayed-launches", || {
                format!(
                    "{replayed} of its launches were replayed to read their counters. Their durations are the \
                     counter's, and idle time is not shown, since the replays fill it."
                )
            });
        }
    }
}

#[inline(always)]
fn id_and_value(sample: Field) -> (u64, f64) {
    // Most of a trace's bytes are samples, and nearly all have one of these two forms.
    match *sample.bytes() {
        [0x08, id @ ..0x80, 0x10, small @ ..0x80] => (id.into(), small.into()),
        [0x08, id @ ..0x80, 0x19, a, b, c, d, e, f, g, h] => (id.into(), f64::from_le_bytes([a, b, c, d, e, f, g, h])),
        _ => sample.fields().fold((0, f64::NAN), |(id, value), (number, field)| match number {
            1 => (field.uint(), value),
            2 => (id, field.int() as f64),
            3 => (id, field.float()),
            _ => (id, value),
        }),
    }
}

impl Series {
    #[inline(always)]
    fn push(&mut self, sample: Sample) {
        if self.samples.last().is_none_or(|block| block.len() == block.capacity()) {
            self.samples.push(Vec::with_capacity(4 << self.samples.len().min(12)));
        }
        self.samples.last_mut().into_iter().for_each(|block| block.push(sample));
    }

    /// The samples by time. A value describes the interval that ends at its timestamp, so it moves to that one's start.
    #[inline(never)]
    fn place(&self, times: &[i64], samples: &mut Vec<(i64, f64)>) {
        samples.clear();
        for block in &self.samples {
            samples.extend(block.iter().map(|&Sample { event, value }| (times[event as usize], value)));
        }
        samples.sort_by_key(|(time, _)| *time);
        if !self.looks_forward {
            for at in 0..samples.len() {
                samples[at].1 = samples.get(at + 1).map_or(0.0, |next| next.1);
            }
        }
    }
}

/// Says whether any launch owns a sample.
#[inline(never)]
fn share_out(samples: &[(i64, f64)], metric: usize, launches: &[Slice], part: &mut Part, several: &mut [bool]) -> bool {
    let (adds_up, id) = (part.metrics.at(metric).adds_up(), part.metrics.at(metric).id.clone());
    let is_duration = DURATIONS.contains(&&*id);
    let throughputs = [(nvidia::COMPUTE, COMPUTE_PCT), (nvidia::MEMORY, MEMORY_PCT)];
    let throughput = throughputs.into_iter().find(|(counter, _)| *counter == id).map(|(_, known)| known);
    let (mut rest, mut is_owned, mut throughput_metric) = (samples, false, None);
    let is_replayed = id == nvidia::DURATION;
    for launch in launches {
        rest = &rest[rest.iter().take_while(|(time, _)| *time < launch.start).count()..];
        let owned = rest.iter().take_while(|(time, _)| *time < launch.end).map(|(_, value)| *value);
        let owned = owned.filter(|value| value.is_finite());
        let (sum, count) = owned.clone().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
        if count == 0 {
            continue;
        }
        if !std::mem::replace(&mut is_owned, true) {
            part.metrics.reserve_if_possible(metric, launches.len().min(samples.len()));
        }
        part.metrics.set(metric, launch.activity, if adds_up || count == 1 { sum } else { sum / f64::from(count) });
        if !is_duration && throughput.is_none() {
            continue;
        }
        // Producers write zeros between launches, which a measured zero cannot be told from.
        let first = owned.clone().find(|&value| value != 0.0);
        several[launch.activity] |= count > 1;
        if let Some((known, first)) = throughput.as_ref().zip(first) {
            let metric = *throughput_metric.get_or_insert_with(|| define(part, known.clone()));
            part.metrics.set(metric, launch.activity, first);
        } else if let Some(duration) = first.filter(|&duration| is_duration && duration > 0.0) {
            part.activities.duration[launch.activity] = Some(duration.round() as i64);
            part.metrics.distort_timeline |= is_replayed;
        }
    }
    is_owned
}
