//! How each GPU's time splits into compute, communication, copies and idle, and why it waits.

mod idle;
mod occupancy;
mod ranks;

use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::model::Part;
use crate::model::sweep::{By, Cause, Queue, Times, sweep};
use crate::row;
use crate::table::{Column, Merge, Order, Table, Unit, Value};

pub const ANALYSES: &[Analysis] = &[
    Analysis::new("totals", Reads::Intervals, has_timeline, totals),
    Analysis::new("devices", Reads::Intervals, has_timeline, devices),
    Analysis::new("streams", Reads::Launches, has_timeline, streams),
    Analysis::new("phases", Reads::Intervals, has_timeline, phases),
    Analysis::new("idle", Reads::LaunchesAndCallers, idle::has_launch_calls, idle::idle),
    Analysis::new("syncs", Reads::LaunchesAndCallers, idle::has_blocking_calls, idle::syncs),
    Analysis::new("ranks", Reads::Launches, ranks::is_one_of_many, ranks::ranks),
    Analysis::new("rank-steps", Reads::Launches, ranks::has_steps_among_many, ranks::rank_steps),
    Analysis::new("kernel-occupancy", Reads::Metrics, occupancy::is_measured, occupancy::by_kernel),
];

fn has_timeline(part: &Part) -> bool {
    !part.metrics.distort_timeline && part.activities.are_timed()
}

fn nanos(id: &str, label: &str) -> Column {
    Column::sum(id, label, Unit::Nanos)
}

fn totals(part: &Part, _: &Scope) -> Table {
    let devices = &part.device_times().devices;
    let sum = |time: fn(&Times) -> i64| devices.iter().map(|it| i128::from(time(&it.times))).sum::<i128>().into();
    let longest = devices.iter().map(|device| device.times.span()).max();
    Table::single(
        "totals",
        [
            (Column::new("gpu_span_ns", "GPU span", Unit::Nanos, Merge::Max), longest.into()),
            (Column::ratio("idle_pct", "GPU idle", Unit::Percent, "idle_ns", "device_ns"), Value::Unknown),
            (nanos("device_ns", "Time of all GPUs").hidden(), sum(Times::span)),
            (nanos("idle_ns", "Idle time").hidden(), sum(Times::idle)),
        ],
    )
}

fn devices(part: &Part, _: &Scope) -> Table {
    let columns = vec![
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
        Column::sum("tiny_launches", "Launches under 10 µs", Unit::Count).in_details(),
        nanos("tiny_ns", "Those, with the gaps before them").in_details(),
    ];
    let mut table = Table::new("devices", Order::ByKey, columns);
    for &Queue { device, times, .. } in &part.device_times().devices {
        let (communication, exposed, [host, kernel, other]) = (times.communication(), times.exposed(), times.waits);
        table.push(row![
            part.rank(),
            device,
            times.span(),
            times.compute(),
            communication,
            communication - exposed,
            exposed,
            times.copies(),
            times.idle(),
            host,
            kernel,
            other,
            times.tiny_launches,
            times.tiny
        ]);
    }
    table
}

fn streams(part: &Part, _: &Scope) -> Table {
    let columns = vec![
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
    for Queue { device, stream, times, .. } in sweep(part, By::Stream, &mut |_| {}) {
        let Times { activities, overlapping, waits: [host, kernel, other], .. } = times;
        table.push(row![part.rank(), device, stream, activities, overlapping, times.busy(), host, kernel, other]);
    }
    table
}

fn phases(part: &Part, _: &Scope) -> Table {
    let mut phases = Phases::new("phases");
    for Queue { times, .. } in &part.device_times().devices {
        let root = phases.add("", "GPU time", times.span(), 0, Tone::Any);
        phases.add_leaf(&root, "Compute", times.compute(), Tone::Work);
        phases.add_leaf(&root, "Exposed communication", times.exposed(), Tone::Communication);
        phases.add_leaf(&root, "Copies", times.copies(), Tone::Memory);
        if times.idle() > 0 {
            let idle = phases.add(&root, "Idle", times.idle(), 0, Tone::Waiting);
            for cause in Cause::ALL {
                phases.add_leaf(&idle, cause.title(), times.waits[cause as usize], Tone::Waiting);
            }
        }
    }
    phases.into_table()
}
