//! One pass over a part's GPU work in order of time, which puts each moment of each device down to one use.

use super::intervals::{ALWAYS, Interval, Intervals, intersection};
use super::{ActivityKind, Part, SpanKind, SpanRow};
use crate::base::by_time;
use std::sync::Arc;

/// A shorter gap before work that was already queued is the cost of starting a kernel.
pub const KERNEL_GAP_NS: i64 = 30_000;
/// A shorter kernel costs about as much to launch as to run.
const TINY_KERNEL_NS: i64 = 10_000;

/// No launch takes this long, so in a longer gap the host does something else.
const PAUSE_NS: i64 = 2_000_000;

/// Why a GPU runs nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The next launch call has not returned yet.
    Host,
    Kernel,
    Other,
    /// The profiler holds the host up.
    Profiler,
}

impl Cause {
    pub const ALL: [Self; 4] = [Self::Host, Self::Kernel, Self::Other, Self::Profiler];

    pub fn title(self) -> &'static str {
        ["Waiting for the host", "Between kernels", "Other waits", "Profiler overhead"][self as usize]
    }
}

/// How a device's time divides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// While any kernel runs that is not communication.
    pub compute: i64,
    pub communication: i64,
    kernels: i64,
    /// While any kernel, copy or fill runs.
    pub busy: i64,
    /// By [`Cause`].
    pub waits: [i64; 4],
    /// The part of the wait for the host that lies in long gaps.
    pub pauses: i64,
    /// Gaps in which kernels may have run that the profiler lost.
    pub unrecorded: i64,
    pub collectives: i64,
    pub launches: i64,
    pub graph_launches: i64,
    pub tiny_launches: i64,
    pub tiny_graph_launches: i64,
    /// The tiny launches, each with as much of the gap before it as starting a kernel can explain.
    pub tiny: i64,
}

#[inline(always)]
fn grow(sum: &mut i64, by: i64) {
    *sum = sum.saturating_add(by);
}

impl Times {
    #[inline(always)]
    pub fn add(&mut self, more: &Self) {
        grow(&mut self.compute, more.compute);
        grow(&mut self.communication, more.communication);
        grow(&mut self.kernels, more.kernels);
        grow(&mut self.busy, more.busy);
        for (wait, more) in self.waits.iter_mut().zip(more.waits) {
            grow(wait, more);
        }
        grow(&mut self.unrecorded, more.unrecorded);
        grow(&mut self.pauses, more.pauses);
        grow(&mut self.tiny, more.tiny);
        self.collectives += more.collectives;
        self.launches += more.launches;
        self.graph_launches += more.graph_launches;
        self.tiny_launches += more.tiny_launches;
        self.tiny_graph_launches += more.tiny_graph_launches;
    }

    /// Communication with no compute beside it.
    pub fn exposed(&self) -> i64 {
        self.kernels - self.compute
    }

    /// Copies with no kernel beside them.
    pub fn copies(&self) -> i64 {
        self.busy - self.kernels
    }

    pub fn idle(&self) -> i64 {
        self.waits.into_iter().fold(0, i64::saturating_add)
    }

    pub fn span(&self) -> i64 {
        self.busy.saturating_add(self.idle()).saturating_add(self.unrecorded)
    }
}

/// A stretch in which a GPU waits for the host.
#[derive(Clone, Copy, Debug)]
pub struct HostGap {
    pub from: i64,
    pub until: i64,
    /// When the GPU ran dry, which a window's edge can hide.
    pub dry_since: i64,
    /// The launch call that it waits for.
    pub call: SpanRow,
}

#[derive(Debug, Default)]
pub struct DeviceTimes {
    pub devices: Vec<(Option<i32>, Times)>,
    pub host_gaps: Vec<HostGap>,
}

/// What a sweep covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coverage {
    /// An end that is that of [`ALWAYS`] stands for each device's first or last activity.
    pub window: Interval,
    /// Only the devices of this number.
    pub device: Option<i64>,
}

impl Coverage {
    pub const WHOLE: Self = Self { window: ALWAYS, device: None };
}

/// How many sweeps a part keeps: the whole, the steady state, and those of the latest filters.
const KEPT_SWEEPS: usize = 4;

impl Part {
    /// The starts and rows of the timed activities, in order of start.
    pub fn activities_in_order(&self) -> &[(i64, u32)] {
        self.derived.activities_in_order.get_or_init(|| {
            let mut order = Vec::with_capacity(self.activities.len());
            for row in 0..self.activities.len() {
                if let Some((start, _)) = self.activities.interval(row) {
                    order.push((start, row as u32));
                }
            }
            by_time(&mut order);
            order
        })
    }

    /// Kept for a while, since five of the first screen's tables read it.
    pub fn device_times(&self, coverage: Coverage) -> Arc<DeviceTimes> {
        let mut kept = self.derived.device_times.borrow_mut();
        if let Some((_, times)) = kept.iter().find(|(known, _)| *known == coverage) {
            return times.clone();
        }
        let times = Arc::new(sweep(self, coverage, |_, _| {}));
        if kept.len() == KEPT_SWEEPS {
            kept.pop();
        }
        kept.push((coverage, times.clone()));
        times
    }
}

/// One device during a sweep.
struct Device {
    number: Option<i32>,
    times: Times,
    /// Where each kind of work has reached so far.
    compute_until: i64,
    communication_until: i64,
    kernels_until: i64,
    busy_until: i64,
    uncertain: Intervals,
}

/// Moves the end of what is covered past an interval, and gives the time that this adds.
#[inline(always)]
fn cover(until: &mut i64, (start, end): Interval) -> i64 {
    let added = end.saturating_sub(start.max(*until)).max(0);
    *until = end.max(*until);
    added
}

struct Sweep<'a> {
    part: &'a Part,
    window: Interval,
    profiler_stalls: Intervals,
    host_gaps: Vec<HostGap>,
}

impl Sweep<'_> {
    /// Divides the gap from a device's latest work up to `until` among its causes.
    /// `host_until` is when the launch call of the next activity returned.
    #[inline]
    fn add_gap(&mut self, device: &Device, until: i64, host_until: i64, call: SpanRow, times: &mut Times) {
        let dry_since = device.busy_until;
        let queued_for = until.saturating_sub(dry_since.max(host_until));
        let queued_cause = if queued_for < KERNEL_GAP_NS { Cause::Kernel } else { Cause::Other };
        device.uncertain.split(intersection((dry_since, until), self.window), |(from, until), is_uncertain| {
            if is_uncertain {
                return grow(&mut times.unrecorded, until.saturating_sub(from));
            }
            let launched = host_until.clamp(from, until);
            grow(&mut times.waits[queued_cause as usize], until.saturating_sub(launched));
            self.profiler_stalls.split((from, launched), |(from, until), is_stall| {
                let cause = if is_stall { Cause::Profiler } else { Cause::Host };
                grow(&mut times.waits[cause as usize], until.saturating_sub(from));
                if !is_stall && from < until {
                    if until.saturating_sub(from) >= PAUSE_NS {
                        grow(&mut times.pauses, until.saturating_sub(from));
                    }
                    self.host_gaps.push(HostGap { from, until, dry_since, call });
                }
            });
        });
    }

    /// What an activity, and the gap before it, add to its device's time.
    #[inline(always)]
    fn add_activity(&mut self, device: &mut Device, row: usize, start: i64) -> Times {
        let (part, mut times) = (self.part, Times::default());
        let activities = &part.activities;
        let (duration, kind) = (activities.duration[row].unwrap_or(0), activities.kind[row]);
        let end = start.saturating_add(duration);
        if start > device.busy_until && start > self.window.0 && device.busy_until < self.window.1 {
            let host_until = part.launch_return(row).filter(|_| !part.has_clock_mismatch).unwrap_or(i64::MIN);
            self.add_gap(device, start, host_until, activities.launch[row], &mut times);
        }
        if !crate::run::overlaps((start, end), self.window) {
            device.busy_until = device.busy_until.max(end);
            return times;
        }
        let inside = intersection((start, end), self.window);
        if part.communicates(row) {
            times.collectives = 1;
            times.communication = cover(&mut device.communication_until, inside);
        } else if kind != ActivityKind::Memory {
            times.compute = cover(&mut device.compute_until, inside);
        }
        if kind != ActivityKind::Memory {
            times.kernels = cover(&mut device.kernels_until, inside);
        }
        times.busy = cover(&mut device.busy_until, inside);
        if kind == ActivityKind::Kernel {
            times.launches = 1;
            times.graph_launches = activities.is_from_graph[row].into();
            if duration < TINY_KERNEL_NS {
                times.tiny_launches = 1;
                times.tiny_graph_launches = times.graph_launches;
                times.tiny = times.busy + times.idle().min(KERNEL_GAP_NS);
            }
        }
        times
    }
}

/// Visits each timed activity in order of start, with what it and the gap before it add to its device's time.
pub fn sweep(
    part: &Part,
    Coverage { window, device: only }: Coverage,
    mut visit: impl FnMut(usize, &Times),
) -> DeviceTimes {
    if window.0 >= window.1 {
        return DeviceTimes::default();
    }
    let (activities, spans) = (&part.activities, &part.spans);
    let stalls = (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::ProfilerOverhead);
    let profiler_stalls = stalls.map(|row| (spans.start[row], spans.end(row))).collect();
    let mut sweep = Sweep { part, window, profiler_stalls, host_gaps: Vec::new() };
    let mut devices: Vec<Device> = Vec::new();
    let mut places = foldhash::HashMap::default();
    let mut place = 0;
    for &(start, row) in part.activities_in_order() {
        let (row, number) = (row as usize, activities.device[row as usize]);
        if only.is_some() && number.map(i64::from) != only {
            continue;
        }
        if devices.get(place).is_none_or(|device| device.number != number) {
            place = *places.entry(number).or_insert(devices.len());
        }
        if place == devices.len() {
            let from = if window.0 == ALWAYS.0 { start } else { window.0.min(start) };
            devices.push(Device {
                number,
                times: Times::default(),
                compute_until: from,
                communication_until: from,
                kernels_until: from,
                busy_until: from,
                uncertain: part.lost_work.uncertain_on(number),
            });
        }
        let device = &mut devices[place];
        if device.busy_until < window.1 || start < window.1 {
            let times = sweep.add_activity(device, row, start);
            device.times.add(&times);
            visit(row, &times);
        }
    }
    // After a device's last activity, the host has launched nothing more.
    let has_calls = activities.call_start.iter().any(Option::is_some);
    for device in devices.iter_mut().filter(|device| window.1 != ALWAYS.1 && device.busy_until < window.1) {
        let mut times = device.times;
        sweep.add_gap(device, window.1, if has_calls { window.1 } else { i64::MIN }, SpanRow::NONE, &mut times);
        device.times = times;
    }
    DeviceTimes { devices: devices.iter().map(|it| (it.number, it.times)).collect(), host_gaps: sweep.host_gaps }
}
