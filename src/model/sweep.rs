//! One pass over a part's GPU work in order of time, which puts each moment down to one activity.

use super::{ActivityKind, Part, is_collective};
use crate::sorting::by_time;
use foldhash::HashMap;

/// A shorter gap before work that was already queued is the cost of starting a kernel.
pub const KERNEL_GAP_NS: i64 = 30_000;
/// A shorter kernel costs about as much to launch as to run.
const TINY_KERNEL_NS: i64 = 10_000;

/// Why a gap lasted until the activity that ends it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Host,
    Kernel,
    Other,
}

impl Cause {
    pub const ALL: [Self; 3] = [Self::Host, Self::Kernel, Self::Other];

    pub fn title(self) -> &'static str {
        ["Waiting for the host", "Between kernels", "Other waits"][self as usize]
    }
}

/// What one activity adds to the time that those before it cover.
pub struct Turn {
    pub row: usize,
    pub start: i64,
    /// Before its start. Negative where it overlaps earlier work.
    pub gap: i64,
    pub cause: Cause,
    is_collective: bool,
    is_tiny: bool,
    /// To the time with compute, with communication, with any kernel, and with any activity.
    covers: [i64; 4],
}

/// The sum of some turns.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    covered: [i64; 4],
    /// By [`Cause`].
    pub waits: [i64; 3],
    pub activities: usize,
    pub overlapping: usize,
    pub collectives: usize,
    pub tiny_launches: usize,
    /// Of the tiny launches, each with as much of the gap before it as starting a kernel can explain.
    pub tiny: i64,
}

#[inline(always)]
fn grow(sum: &mut i64, by: i64) {
    *sum = sum.saturating_add(by);
}

impl Times {
    #[inline(always)]
    pub fn add(&mut self, turn: &Turn) {
        let [compute, communication, kernels, any] = &mut self.covered;
        grow(compute, turn.covers[0]);
        grow(communication, turn.covers[1]);
        grow(kernels, turn.covers[2]);
        grow(any, turn.covers[3]);
        grow(&mut self.waits[turn.cause as usize], turn.gap.max(0));
        self.activities += 1;
        self.overlapping += usize::from(turn.gap < 0);
        self.collectives += usize::from(turn.is_collective);
        if turn.is_tiny {
            self.tiny_launches += 1;
            grow(&mut self.tiny, turn.covers[3] + turn.gap.clamp(0, KERNEL_GAP_NS));
        }
    }

    pub fn compute(&self) -> i64 {
        self.covered[0]
    }

    pub fn communication(&self) -> i64 {
        self.covered[1]
    }

    /// Communication with no compute beside it.
    pub fn exposed(&self) -> i64 {
        self.covered[2] - self.covered[0]
    }

    /// Copies with no kernel beside them.
    pub fn copies(&self) -> i64 {
        self.covered[3] - self.covered[2]
    }

    pub fn busy(&self) -> i64 {
        self.covered[3]
    }

    pub fn idle(&self) -> i64 {
        self.waits.into_iter().fold(0, i64::saturating_add)
    }

    pub fn span(&self) -> i64 {
        self.busy().saturating_add(self.idle())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Device,
    Stream,
}

/// A device, or one of its streams.
#[derive(Debug)]
pub struct Queue {
    pub device: Option<i32>,
    pub stream: Option<i64>,
    pub times: Times,
    /// Where each kind of cover ends so far.
    until: [i64; 4],
}

/// The starts and rows of the timed activities.
fn in_order(part: &Part) -> Vec<(i64, u32)> {
    let times = part.activities.start.iter().zip(&part.activities.duration);
    let mut order = Vec::with_capacity(times.len());
    order.extend(times.zip(0..).filter_map(|((start, duration), row)| duration.and(Some(((*start)?, row)))));
    by_time(&mut order);
    order
}

/// A gap that ends with work which the host had not launched when the gap began.
#[derive(Clone, Copy, Debug)]
pub struct HostGap {
    pub from: i64,
    pub until: i64,
    /// That work, and when its launch call began.
    pub activity: usize,
    pub call_start: i64,
}

#[derive(Debug)]
pub struct DeviceTimes {
    pub devices: Vec<Queue>,
    pub host_gaps: Vec<HostGap>,
}

impl Part {
    /// Made once, since five of the first screen's tables read it.
    pub fn device_times(&self) -> &DeviceTimes {
        self.derived.device_times.get_or_init(|| {
            let mut host_gaps = Vec::new();
            let devices = sweep(self, By::Device, &mut |&Turn { row, start, gap, cause, .. }| {
                if let (Cause::Host, 1.., Some(call_start)) = (cause, gap, self.activities.call_start[row]) {
                    host_gaps.push(HostGap { from: start - gap, until: start, activity: row, call_start });
                }
            });
            DeviceTimes { devices, host_gaps }
        })
    }
}

/// Moves the end of what is covered past a span, and gives the time that this adds.
#[inline(always)]
fn cover(until: &mut i64, (start, end): (i64, i64)) -> i64 {
    if end > *until { end - start.max(std::mem::replace(until, end)) } else { 0 }
}

/// Visits the timed activities in order of their starts.
pub fn sweep(part: &Part, by: By, visit: &mut dyn FnMut(&Turn)) -> Vec<Queue> {
    let (activities, mut communicates) = (&part.activities, vec![None; part.strings.len()]);
    let (mut queues, mut places, mut place) = (Vec::<Queue>::new(), HashMap::default(), 0);
    for (start, row) in in_order(part) {
        let row = row as usize;
        let (device, stream) = (activities.device[row], if by == By::Stream { activities.stream[row] } else { None });
        if queues.get(place).is_none_or(|queue| (queue.device, queue.stream) != (device, stream)) {
            place = *places.entry((device, stream)).or_insert(queues.len());
        }
        if place == queues.len() {
            queues.push(Queue { device, stream, times: Times::default(), until: [start; 4] });
        }
        let (queue, name, kind) = (&mut queues[place], activities.name[row], activities.kind[row]);
        let (duration, is_kernel) = (activities.duration[row].unwrap_or(0), kind != ActivityKind::Memory);
        let is_collective = is_kernel
            && communicates
                .get_mut(name.index())
                .is_some_and(|known| *known.get_or_insert_with(|| is_collective(part.strings.text(name))));
        let gap = start.saturating_sub(queue.until[3]);
        let cause = match gap {
            _ if activities.call_start[row].is_some_and(|call| call > queue.until[3]) => Cause::Host,
            ..KERNEL_GAP_NS => Cause::Kernel,
            _ => Cause::Other,
        };
        let (span, [compute, communication, kernels, any]) =
            ((start, start.saturating_add(duration)), &mut queue.until);
        let covers = [
            if is_kernel && !is_collective { cover(compute, span) } else { 0 },
            if is_collective { cover(communication, span) } else { 0 },
            if is_kernel { cover(kernels, span) } else { 0 },
            cover(any, span),
        ];
        let is_tiny = kind == ActivityKind::Kernel && duration < TINY_KERNEL_NS;
        let turn = Turn { row, start, gap, cause, is_collective, is_tiny, covers };
        queue.times.add(&turn);
        visit(&turn);
    }
    queues
}
