//! The tables of GPU work.

use super::{Link, Panel, Role, Shape, TableInfo};

const fn launches(link: &'static [(&str, &str)]) -> Panel {
    Panel { title: "Launches", table: "launches", shape: Shape::Grid, link: Link::Matching(link) }
}

const SAME_NAME: &[(&str, &str)] = &[("name", "name")];
const SAME_OPERATOR: &[(&str, &str)] = &[("operator", "name")];

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 50,
        details: &[
            Panel { title: "Durations", shape: Shape::Histogram("duration_ns"), ..launches(SAME_NAME) },
            launches(SAME_NAME),
            super::waves::LISTING,
        ],
        ..TableInfo::new(
            "kernels",
            "Kernels",
            Role::Aggregate,
            "Each kernel's launches, added up. Kernels can run side by side, so the sum can exceed the wall time.",
        )
    },
    TableInfo::new(
        "launches",
        "Launches",
        Role::Events,
        "Every kernel launch, in order. Open one with a double click or Enter.",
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
            "Kernel time by the innermost named range around each launch call, on the same thread.",
        )
    },
    TableInfo {
        details: &[launches(&[("step", "name")])],
        ..TableInfo::new(
            "steps",
            "Steps",
            Role::Aggregate,
            "The kernels that each step launched. Wall time is the host's, on the slowest rank.",
        )
    },
    TableInfo::new("copies", "Copies", Role::Aggregate, "Memory copies and fills on the GPU."),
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
             to the span. Communication is any kernel with nccl or rccl in its name.",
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
            "Hardware counters, added up by kernel. A counter run records no kernel times.",
        )
    },
];
