//! The tables of compiled tensor programs.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::catalog::Plot;
use crate::table::TableId;

const ROOFLINE: &[Plot] = &[Plot {
    title: "Roofline",
    x: "intensity",
    y: "flops_per_s",
    series: "name",
    weight: "self_ns",
    roof: Some(["roof", "peak_flops_per_s", "peak_bytes_per_s"]),
    absent: "with no arithmetic or no rate",
}];

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 45,
        charts: &[Panel { title: "", table: TableId::HLO_OPS, shape: Shape::Scatter(ROOFLINE), link: Link::All }],
        details: &[Panel {
            title: "Launches",
            table: TableId::LAUNCHES,
            shape: Shape::Grid,
            link: Link::Matching(&[("hlo_op", "name"), ("program", "program")]),
        }],
        ..TableInfo::new(
            TableId::HLO_OPS,
            "HLO ops",
            Role::Aggregate,
            "Each instruction that ran, over all devices. Self leaves out the ops inside a loop or call; nothing \
             inside a fusion is timed. On a GPU, calls are kernels. Flops and bytes are the compiler's estimates, \
             and give no rate where they do not match the time: in a loop of unknown length, or for an \
             asynchronous copy.",
        )
    },
    TableInfo {
        details: &[Panel {
            title: "Ops",
            table: TableId::HLO_OPS,
            shape: Shape::Grid,
            link: Link::Matching(&[("category", "name")]),
        }],
        ..TableInfo::new(
            TableId::HLO_CATEGORIES,
            "Categories",
            Role::Aggregate,
            "The ops' self time, by XLA's categories.",
        )
    },
    TableInfo::new(TableId::HLO_METRICS, "Extra metrics", Role::Aggregate, "What the backend counted besides cycles."),
];
