//! How each GPU's time splits into compute, communication, copies and idle, and why it waits.

use super::phases::{Phases, Tone};
use super::{Analysis, Scope};
use crate::model::{ActivityKind, Part};
use crate::row;
use crate::table::{Column, Merge, Order, Table, Unit, Value};

pub const ANALYSES: &[Analysis] = &[
    Analysis { table: "totals", applies: has_timeline, build: totals },
    Analysis { table: "devices", applies: has_timeline, build: devices },
    Analysis { table: "streams", applies: has_timeline, build: streams },
    Analysis { table: "phases", applies: has_timeline, build: phases },
];

/// A shorter gap before work that was already queued is the cost of starting a kernel.
const KERNEL_GAP_NS: i64 = 30_000;

fn has_timeline(part: &Part) -> bool {
    !part.metrics.distort_timeline && part.activities.iter().any(|activity| activity.interval().is_some())
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Compute,
    Communication,
    Memory,
}

#[derive(Clone, Copy)]
struct Work {
    device: Option<i32>,
    stream: Option<i64>,
    start: i64,
    end: i64,
    call_start: Option<i64>,
    class: Class,
}

/// The timed activities, by device and then by start.
fn work_of(part: &Part) -> Vec<Work> {
    let mut communicates = vec![None; part.strings.len()];
    let work = part.activities.iter().filter_map(|activity| {
        let (start, end) = activity.interval()?;
        let name = || part.strings.text(activity.name).to_ascii_lowercase();
        let is_collective = || ["nccl", "rccl"].iter().any(|library| name().contains(library));
        let class = match activity.kind {
            ActivityKind::Memory => Class::Memory,
            _ if *communicates.get_mut(activity.name.index())?.get_or_insert_with(is_collective) => {
                Class::Communication
            }
            _ => Class::Compute,
        };
        Some(Work {
            device: activity.device,
            stream: activity.stream,
            start,
            end,
            call_start: activity.call_start,
            class,
        })
    });
    let mut work: Vec<Work> = work.collect();
    work.sort_by_key(|work| (work.device, work.start));
    work
}

/// The gaps in a series of activities, each put down to the activity that ends it.
#[derive(Clone, Copy, Default)]
struct Waits {
    host: i64,
    kernel: i64,
    other: i64,
    overlapping: usize,
}

impl Waits {
    fn of(work: &[Work]) -> Self {
        let (mut waits, mut busy_until) = (Self::default(), work[0].end);
        for next in &work[1..] {
            match next.start.saturating_sub(busy_until) {
                ..0 => waits.overlapping += 1,
                gap if next.call_start.is_some_and(|call| call > busy_until) => waits.host += gap,
                gap @ ..KERNEL_GAP_NS => waits.kernel += gap,
                gap => waits.other += gap,
            }
            busy_until = busy_until.max(next.end);
        }
        waits
    }

    fn total(&self) -> i64 {
        self.host + self.kernel + self.other
    }
}

/// The time during which any of the chosen activities runs.
fn union(work: &[Work], chosen: impl Fn(Class) -> bool) -> i64 {
    let (mut covered, mut until) = (0i64, i64::MIN);
    for work in work.iter().filter(|work| chosen(work.class)) {
        covered = covered.saturating_add(work.end.saturating_sub(work.start.max(until)).max(0));
        until = until.max(work.end);
    }
    covered
}

struct Device {
    id: Option<i32>,
    compute: i64,
    communication: i64,
    /// Communication with no compute beside it.
    exposed: i64,
    /// Copies with no kernel beside them.
    copies: i64,
    idle: Waits,
}

impl Device {
    fn all_of(part: &Part) -> Vec<Self> {
        let device = |work: &[Work]| {
            let compute = union(work, |class| class == Class::Compute);
            let kernels = union(work, |class| class != Class::Memory);
            Self {
                id: work[0].device,
                compute,
                communication: union(work, |class| class == Class::Communication),
                exposed: kernels - compute,
                copies: union(work, |_| true) - kernels,
                idle: Waits::of(work),
            }
        };
        work_of(part).chunk_by(|a, b| a.device == b.device).map(device).collect()
    }

    fn span(&self) -> i64 {
        (self.compute + self.exposed + self.copies).saturating_add(self.idle.total())
    }
}

fn nanos(id: &str, label: &str) -> Column {
    Column::sum(id, label, Unit::Nanos)
}

fn totals(part: &Part, _: &Scope) -> Table {
    let devices = Device::all_of(part);
    let sum = |time: fn(&Device) -> i64| devices.iter().map(|device| i128::from(time(device))).sum::<i128>().into();
    let longest = devices.iter().map(Device::span).max();
    Table::single(
        "totals",
        [
            (Column::new("gpu_span_ns", "GPU span", Unit::Nanos, Merge::Max), longest.into()),
            (Column::ratio("idle_pct", "GPU idle", Unit::Percent, "idle_ns", "device_ns"), Value::Unknown),
            (nanos("device_ns", "Time of all GPUs").hidden(), sum(Device::span)),
            (nanos("idle_ns", "Idle time").hidden(), sum(|device| device.idle.total())),
        ],
    )
}

fn devices(part: &Part, _: &Scope) -> Table {
    let columns = [
        Column::key("rank", "Rank", Unit::Id),
        Column::key("device", "Device", Unit::Id),
        nanos("span_ns", "Span"),
        nanos("compute_ns", "Compute"),
        nanos("communication_ns", "Communication"),
        nanos("communication_overlapped_ns", "Overlapped"),
        nanos("communication_exposed_ns", "Exposed"),
        nanos("copies_ns", "Copies"),
        nanos("idle_ns", "Idle"),
        Column::ratio("idle_pct", "Idle share", Unit::Percent, "idle_ns", "span_ns"),
        nanos("idle_host_ns", "Idle, waiting for the host").in_details(),
        nanos("idle_kernel_ns", "Idle, between kernels").in_details(),
        nanos("idle_other_ns", "Idle, other waits").in_details(),
    ];
    let mut table = Table::new("devices", Order::ByKey, columns);
    for device @ Device { id, compute, communication, exposed, copies, idle } in Device::all_of(part) {
        let busy =
            row![part.rank(), id, device.span(), compute, communication, communication - exposed, exposed, copies];
        table.push(busy.into_iter().chain(row![idle.total(), idle.host, idle.kernel, idle.other]));
    }
    table
}

fn streams(part: &Part, _: &Scope) -> Table {
    let columns = [
        Column::key("rank", "Rank", Unit::Id),
        Column::key("device", "Device", Unit::Id),
        Column::key("stream", "Stream", Unit::Id),
        Column::sum("activities", "Activities", Unit::Count),
        Column::sum("overlapping", "Overlapping", Unit::Count),
        nanos("busy_ns", "Busy"),
        nanos("host_wait_ns", "Host wait"),
        nanos("kernel_wait_ns", "Kernel wait"),
        nanos("other_wait_ns", "Other wait"),
    ];
    let mut table = Table::new("streams", Order::ByKey, columns);
    let mut work = work_of(part);
    work.sort_by_key(|work| (work.device, work.stream));
    for work in work.chunk_by(|a, b| (a.device, a.stream) == (b.device, b.stream)) {
        let (Waits { host, kernel, other, overlapping }, busy) = (Waits::of(work), union(work, |_| true));
        table.push(row![
            part.rank(),
            work[0].device,
            work[0].stream,
            work.len(),
            overlapping,
            busy,
            host,
            kernel,
            other
        ]);
    }
    table
}

fn phases(part: &Part, _: &Scope) -> Table {
    let mut phases = Phases::new("phases");
    for device in Device::all_of(part) {
        let root = phases.add("", "GPU time", device.span(), 0, Tone::Any);
        phases.add_leaf(&root, "Compute", device.compute, Tone::Work);
        phases.add_leaf(&root, "Exposed communication", device.exposed, Tone::Communication);
        phases.add_leaf(&root, "Copies", device.copies, Tone::Memory);
        if device.idle.total() > 0 {
            let idle = phases.add(&root, "Idle", device.idle.total(), 0, Tone::Waiting);
            phases.add_leaf(&idle, "Waiting for the host", device.idle.host, Tone::Waiting);
            phases.add_leaf(&idle, "Between kernels", device.idle.kernel, Tone::Waiting);
            phases.add_leaf(&idle, "Other waits", device.idle.other, Tone::Waiting);
        }
    }
    phases.into_table()
}
