//! The tables of a process's own timers.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::table::TableId;

pub const ON_EACH_RANK: Panel =
    Panel { title: "On each rank", table: TableId::PROCESS_TIMES, shape: Shape::Grid, link: Link::SelectedRow };

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 15,
        details: &[ON_EACH_RANK],
        ..TableInfo::new(
            TableId::REGIONS,
            "Regions",
            Role::Aggregate,
            "Each region with all that ran inside it, so regions add up neither with kernels nor with one another. \
             The kernel timer does not record how they nest; the space-time stack does.",
        )
    },
    TableInfo {
        charts: &[Panel {
            title: "Time in kernels, by rank",
            table: TableId::PROCESSES,
            shape: Shape::Histogram("kernel_ns"),
            link: Link::All,
        }],
        details: &[Panel {
            title: "Kernels",
            table: TableId::PROCESS_KERNELS,
            shape: Shape::Grid,
            link: Link::SelectedRow,
        }],
        ..TableInfo::new(
            TableId::PROCESSES,
            "Ranks",
            Role::Aggregate,
            "Each process of the job. The timer does not store MPI ranks, so each is named by its file.",
        )
    },
    TableInfo {
        opens: Some(TableId::KERNELS),
        ..TableInfo::new(TableId::PROCESS_KERNELS, "Kernels", Role::Detail, "The kernels of one rank.")
    },
    TableInfo {
        opens: Some(TableId::PROCESSES),
        ..TableInfo::new(TableId::PROCESS_TIMES, "Ranks", Role::Detail, "One kernel or region on each rank.")
    },
];
