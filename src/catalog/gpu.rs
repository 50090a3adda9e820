//! The tables of GPU work.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::scatter::Plot;

const fn launches(link: &'static [(&str, &str)]) -> Panel {
    Panel { title: "Launches", table: "launches", shape: Shape::Grid, link: Link::Matching(link) }
}

const CHOICES: Panel = Panel { title: "", table: "metrics", shape: Shape::Choices, link: Link::All };

const LAUNCH_PLOTS: &[Plot] = &[
    Plot {
        title: "Roofline",
        x: "flop_per_byte",
        y: "flop_per_s",
        weight: "duration_ns",
        roof: Some(["roof", "roof_flop_per_s", "roof_bytes_per_s"]),
        absent: "with no floating-point arithmetic or no DRAM traffic counted",
    },
    Plot {
        title: "Compute against memory, as shares of peak",
        x: "memory_pct",
        y: "compute_pct",
        weight: "duration_ns",
        roof: None,
        absent: "for want of these counters",
    },
];

const SAME_NAME: &[(&str, &str)] = &[("name", "name")];
const SAME_OPERATOR: &[(&str, &str)] = &[("operator", "name")];

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 50,
        charts: &[CHOICES],
        details: &[
            Panel { title: "Durations", shape: Shape::Histogram("duration_ns"), ..launches(SAME_NAME) },
            Panel { title: "Occupancy", table: "kernel-occupancy", ..launches(SAME_NAME) },
            launches(SAME_NAME),
            super::waves::LISTING,
            super::timers::ON_EACH_RANK,
            Panel { title: "Metrics", table: "kernel-metrics", ..launches(SAME_NAME) },
        ],
        ..TableInfo::new(
            "kernels",
            "Kernels",
            Role::Aggregate,
            "Each kernel's launches, added up. Kernels can run side by side, so the sum can exceed the wall time.",
        )
    },
    TableInfo {
        charts: &[
            Panel { title: "", table: "launches", shape: Shape::Scatter(LAUNCH_PLOTS), link: Link::All },
            CHOICES,
        ],
        details: &[CHOICES, Panel { title: "", table: "launch-details", shape: Shape::Sections, link: Link::Focus }],
        ..TableInfo::new(
            "launches",
            "Launches",
            Role::Events,
            "Every kernel launch, in order. Open one with a double click or Enter.",
        )
    },
    TableInfo::new(
        "kernel-occupancy",
        "Occupancy",
        Role::Supporting,
        "Each kernel's measured occupancy, as a mean over the time of its launches.",
    ),
    TableInfo::new("launch-order", "Launch order", Role::Detail, "The ID of each launch in the whole run."),
    TableInfo::new("launch-details", "Details", Role::Detail, "The sections and metrics of one launch."),
    TableInfo::new("metrics", "Metrics", Role::Detail, "The metrics that can be added as columns."),
    TableInfo::new(
        "kernel-metrics",
        "Metrics",
        Role::Events,
        "The profiler's own summary of each metric, over the launches of a kernel that have one grid and block.",
    ),
    TableInfo {
        details: &[
            Panel {
                title: "By input shape",
                table: "operator-shapes",
                shape: Shape::Grid,
                link: Link::Matching(SAME_NAME),
            },
            launches(SAME_OPERATOR),
        ],
        ..TableInfo::new(
            "operators",
            "Operators",
            Role::Aggregate,
            "Kernel time by the innermost operator around each launch call. Every kernel counts once.",
        )
    },
    TableInfo {
        details: &[launches(&[("operator", "name"), ("shapes", "shapes")])],
        ..TableInfo::new("operator-shapes", "Shapes", Role::Aggregate, "Kernel time by operator and input shapes.")
    },
    TableInfo {
        details: &[launches(&[("annotation", "name")])],
        ..TableInfo::new(
            "annotations",
            "Annotations",
            Role::Aggregate,
            "Kernel time by the innermost named range around each launch call. A range around the backward pass owns \
             the kernels that autograd's threads launch meanwhile.",
        )
    },
    TableInfo {
        details: &[launches(&[("step", "name")])],
        ..TableInfo::new(
            "steps",
            "Steps",
            Role::Aggregate,
            "A step lasts until its host span has ended and the GPU work that it launched has too. Times are those of the \
             slowest rank. Warm-up and steps that are not whole are in no mean.",
        )
    },
    TableInfo {
        details: &[Panel { title: "Steps", table: "rank-steps", ..launches(&[("rank", "rank")]) }],
        ..TableInfo::new(
            "ranks",
            "Ranks",
            Role::Aggregate,
            "Each rank's GPU time. Communication includes the wait for the other ranks, so a straggler has the least \
             of it, and more compute or idle time.",
        )
    },
    TableInfo::new(
        "rank-steps",
        "Steps of each rank",
        Role::Supporting,
        "GPU work, and the idle time before it, count in the step that launched it.",
    ),
    TableInfo::new(
        "idle",
        "Idle",
        Role::Aggregate,
        "The GPU's idle time by cause. Where it waits for the host, by what the launching thread is in: the outermost \
         span that ends before the launch call, else the innermost around it.",
    ),
    TableInfo::new(
        "syncs",
        "Syncs",
        Role::Aggregate,
        "Syncs, frees and copies in which the host waited until the GPU ran dry. The idle time after a call counts up \
         to as long as the call blocked, which is the lead that the host lost.",
    ),
    TableInfo { lead: 5, ..TableInfo::new("copies", "Copies", Role::Aggregate, "Memory copies and fills on the GPU.") },
    TableInfo {
        details: &[Panel {
            title: "Streams",
            table: "streams",
            shape: Shape::Grid,
            link: Link::Matching(&[("rank", "rank"), ("device", "device")]),
        }],
        ..TableInfo::new(
            "devices",
            "Devices",
            Role::Aggregate,
            "Each GPU from its first activity to its last: compute, exposed communication, copies and idle add up \
             to the span. Communication is any kernel that moves data between GPUs.",
        )
    },
    TableInfo::new(
        "streams",
        "Streams",
        Role::Aggregate,
        "Why each stream waited: the host had not yet launched the next activity; a gap under 30 µs between queued \
         kernels; or something else, such as another stream. Streams wait side by side, so these do not add up to \
         the device's idle time.",
    ),
    TableInfo {
        lead: 40,
        ..TableInfo::new(
            "counter-ranges",
            "Counters",
            Role::Aggregate,
            "Hardware counters, added up by kernel. They are from launches of which no time is known.",
        )
    },
];
