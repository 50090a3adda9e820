//! One pass over a part's GPU work in order of time, which puts each moment down to one activity.

use crate::model::{ActivityKind, Part, is_collective};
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
#[derive(Clone, Copy, Default)]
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

fn grow(sum: &mut i64, by: i64) {
    *sum = sum.saturating_add(by);
}

impl Times {
    #[inline]
    pub fn add(&mut self, turn: &Turn) {
        (0..4).for_each(|class| grow(&mut self.covered[class], turn.covers[class]));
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
pub struct Lane {
    pub device: Option<i32>,
    pub stream: Option<i64>,
    pub times: Times,
    /// Where each kind of cover ends so far.
    until: [i64; 4],
}

/// The starts and rows of the timed activities. Files hold long runs in order, which the stable sort makes use of.
fn in_order(part: &Part) -> Vec<(i64, u32)> {
    let times = part.activities.start.iter().zip(&part.activities.duration);
    let mut order = Vec::with_capacity(times.len());
    order.extend(times.zip(0..).filter_map(|((start, duration), row)| duration.and(Some(((*start)?, row)))));
    order.sort();
    order
}

pub fn lanes(part: &Part, by: By) -> Vec<Lane> {
    sweep(part, by, &mut |_| {})
}

/// Visits the timed activities in order of their starts.
pub fn sweep(part: &Part, by: By, visit: &mut dyn FnMut(&Turn)) -> Vec<Lane> {
    let (activities, mut communicates) = (&part.activities, vec![None; part.strings.len()]);
    let (mut lanes, mut places, mut place) = (Vec::<Lane>::new(), HashMap::default(), 0);
    for (start, row) in in_order(part) {
        let row = row as usize;
        let (device, stream) = (activities.device[row], activities.stream[row].filter(|_| by == By::Stream));
        if lanes.get(place).is_none_or(|lane| (lane.device, lane.stream) != (device, stream)) {
            place = *places.entry((device, stream)).or_insert(lanes.len());
        }
        if place == lanes.len() {
            lanes.push(Lane { device, stream, times: Times::default(), until: [start; 4] });
        }
        let (lane, name, kind) = (&mut lanes[place], activities.name[row], activities.kind[row]);
        let (duration, is_kernel) = (activities.duration[row].unwrap_or(0), kind != ActivityKind::Memory);
        let is_collective = is_kernel
            && communicates
                .get_mut(name.index())
                .is_some_and(|known| *known.get_or_insert_with(|| is_collective(part.strings.text(name))));
        let gap = start.saturating_sub(lane.until[3]);
        let cause = match gap {
            _ if activities.call_start[row].is_some_and(|call| call > lane.until[3]) => Cause::Host,
            ..KERNEL_GAP_NS => Cause::Kernel,
            _ => Cause::Other,
        };
        let (end, mut covers) = (start.saturating_add(duration), [0; 4]);
        for (class, counts) in [is_kernel && !is_collective, is_collective, is_kernel, true].into_iter().enumerate() {
            if counts && end > lane.until[class] {
                covers[class] = end - start.max(lane.until[class]);
                lane.until[class] = end;
            }
        }
        let is_tiny = kind == ActivityKind::Kernel && duration < TINY_KERNEL_NS;
        let turn = Turn { row, start, gap, cause, is_collective, is_tiny, covers };
        lane.times.add(&turn);
        visit(&turn);
    }
    lanes
}
