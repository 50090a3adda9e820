//! The tables of a process's own timers.

use super::{Link, Panel, Role, Shape, TableInfo};

pub const ON_EACH_RANK: Panel =
    Panel { title: "On each rank", table: "process-times", shape: Shape::Grid, link: Link::Focus };

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 15,
        details: &[ON_EACH_RANK],
        ..TableInfo::new(
            "regions",
            "Regions",
            Role::Aggregate,
            "Each region with all that ran inside it, so regions add up neither with kernels nor with one another. \
             The kernel timer does not record how they nest; the space-time stack does.",
        )
    },
    TableInfo {
        charts: &[Panel {
            title: "Time in kernels, by rank",
            table: "processes",
            shape: Shape::Histogram("kernel_ns"),
            link: Link::All,
        }],
        details: &[Panel { title: "Kernels", table: "process-kernels", shape: Shape::Grid, link: Link::Focus }],
        ..TableInfo::new(
            "processes",
            "Ranks",
            Role::Aggregate,
            "Each process of the job. The timer does not store MPI ranks, so each is named by its file.",
        )
    },
    TableInfo {
        opens: Some("kernels"),
        ..TableInfo::new("process-kernels", "Kernels", Role::Detail, "The kernels of one rank.")
    },
    TableInfo {
        opens: Some("processes"),
        ..TableInfo::new("process-times", "Ranks", Role::Detail, "One kernel or region on each rank.")
    },
];
