//! The tables of GPU work.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::catalog::Plot;
use crate::table::TableId;

const fn launches(link: &'static [(&str, &str)]) -> Panel {
    Panel { title: "Launches", table: TableId::LAUNCHES, shape: Shape::Grid, link: Link::Matching(link) }
}

const CHOICES: Panel = Panel { title: "", table: TableId::METRICS, shape: Shape::Choices, link: Link::All };

const LAUNCH_PLOTS: &[Plot] = &[
    Plot {
        title: "Roofline",
        x: "flop_per_byte",
        y: "flop_per_s",
        series: "name",
        weight: "duration_ns",
        roof: Some(["roof", "roof_flop_per_s", "roof_bytes_per_s"]),
        absent: "with no floating-point arithmetic or no DRAM traffic counted",
    },
    Plot {
        title: "Compute against memory, as shares of peak",
        x: "memory_pct",
        y: "compute_pct",
        series: "name",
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
            Panel {
                title: "Launched from",
                table: TableId::KERNEL_ORIGINS,
                shape: Shape::Grid,
                link: Link::SelectedRow,
            },
            Panel { title: "Occupancy", table: TableId::KERNEL_OCCUPANCY, ..launches(SAME_NAME) },
            launches(SAME_NAME),
            super::waves::LISTING,
            super::timers::ON_EACH_RANK,
            Panel { title: "Metrics", table: TableId::KERNEL_METRICS, ..launches(SAME_NAME) },
        ],
        ..TableInfo::new(
            TableId::KERNELS,
            "Kernels",
            Role::Aggregate,
            "Each kernel's launches, added up. Kernels can run side by side, so the sum can exceed the wall time.",
        )
    },
    TableInfo {
        charts: &[
            Panel { title: "", table: TableId::LAUNCHES, shape: Shape::Scatter(LAUNCH_PLOTS), link: Link::All },
            CHOICES,
        ],
        details: &[
            CHOICES,
            Panel { title: "", table: TableId::LAUNCHES, shape: Shape::Sections, link: Link::SelectedRow },
        ],
        ..TableInfo::new(
            TableId::LAUNCHES,
            "Launches",
            Role::Events,
            "Every kernel launch, in order. Open one with a double click or Enter.",
        )
    },
    TableInfo::new(
        TableId::KERNEL_OCCUPANCY,
        "Occupancy",
        Role::Supporting,
        "Each kernel's measured occupancy, as a mean over the time of its launches.",
    ),
    TableInfo::new(TableId::LAUNCH_ORDER, "Launch order", Role::Detail, "The ID of each launch in the whole run."),
    TableInfo::new(TableId::METRICS, "Metrics", Role::Detail, "The metrics that can be added as columns."),
    TableInfo::new(
        TableId::KERNEL_METRICS,
        "Metrics",
        Role::Events,
        "The profiler's own summary of each metric, over the launches of a kernel that have one grid and block.",
    ),
    TableInfo {
        details: &[
            Panel {
                title: "By input shape",
                table: TableId::OPERATOR_SHAPES,
                shape: Shape::Grid,
                link: Link::Matching(SAME_NAME),
            },
            launches(SAME_OPERATOR),
        ],
        ..TableInfo::new(
            TableId::OPERATORS,
            "Operators",
            Role::Aggregate,
            "Kernel time by the innermost operator around each launch call. Every kernel counts once.",
        )
    },
    TableInfo {
        details: &[launches(&[("operator", "name"), ("shapes", "shapes")])],
        ..TableInfo::new(
            TableId::OPERATOR_SHAPES,
            "Shapes",
            Role::Aggregate,
            "Kernel time by operator and input shapes.",
        )
    },
    TableInfo {
        details: &[launches(&[("annotation", "name")])],
        ..TableInfo::new(
            TableId::ANNOTATIONS,
            "Annotations",
            Role::Aggregate,
            "Kernel time by the innermost named range around each launch call. A range around the backward pass owns \
             the kernels that autograd's threads launch meanwhile.",
        )
    },
    TableInfo {
        details: &[launches(&[("step", "name")])],
        ..TableInfo::new(
            TableId::STEPS,
            "Steps",
            Role::Aggregate,
            "A step lasts until its host span has ended and the GPU work that it launched has too. Times are those of the \
             slowest rank. Warm-up and steps that are not whole are in no mean.",
        )
    },
    TableInfo {
        details: &[Panel { title: "Steps", table: TableId::RANK_STEPS, ..launches(&[("rank", "rank")]) }],
        ..TableInfo::new(
            TableId::RANKS,
            "Ranks",
            Role::Aggregate,
            "Each rank's GPU time. Communication includes the wait for the other ranks, so a straggler has the least \
             of it, and more compute or idle time.",
        )
    },
    TableInfo::new(
        TableId::RANK_STEPS,
        "Steps of each rank",
        Role::Supporting,
        "GPU work, and the idle time before it, count in the step that launched it.",
    ),
    TableInfo::new(
        TableId::IDLE,
        "Idle",
        Role::Aggregate,
        "The GPU's idle time by cause. Where the GPU waits for the host, the row names what the launching thread was \
         doing meanwhile.",
    ),
    TableInfo::new(
        TableId::SYNCS,
        "Syncs",
        Role::Aggregate,
        "Syncs, frees and copies in which the host waited until the GPU had no work left. A call is charged with the \
         idle time after it, but with no more than it blocked for.",
    ),
    TableInfo {
        lead: 5,
        ..TableInfo::new(TableId::COPIES, "Copies", Role::Aggregate, "Memory copies and fills on the GPU.")
    },
    TableInfo {
        details: &[Panel {
            title: "Streams",
            table: TableId::STREAMS,
            shape: Shape::Grid,
            link: Link::Matching(&[("rank", "rank"), ("device", "device")]),
        }],
        ..TableInfo::new(
            TableId::DEVICES,
            "Devices",
            Role::Aggregate,
            "Each GPU from its first activity to its last: compute, exposed communication, copies and idle add up \
             to the span. Communication is any kernel that moves data between GPUs.",
        )
    },
    TableInfo::new(
        TableId::STREAMS,
        "Streams",
        Role::Aggregate,
        "Why each stream waited: the host had not yet launched the next activity; a gap under 30 µs between queued \
         kernels; or something else, such as another stream. Streams wait side by side, so these do not add up to \
         the device's idle time.",
    ),
    TableInfo {
        lead: 40,
        ..TableInfo::new(
            TableId::COUNTER_RANGES,
            "Counters",
            Role::Aggregate,
            "Hardware counters, added up by kernel. They are from launches of which no time is known.",
        )
    },
];
