//! The tables of compiled tensor programs.

use super::{Link, Panel, Role, Shape, TableInfo};
use crate::scatter::Plot;

const ROOFLINE: &[Plot] = &[Plot {
    title: "Roofline",
    x: "intensity",
    y: "flops_per_s",
    weight: "self_ns",
    roof: Some(["roof", "peak_flops_per_s", "peak_bytes_per_s"]),
    absent: "with no arithmetic or no rate",
}];

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 45,
        charts: &[Panel { title: "", table: "hlo-ops", shape: Shape::Scatter(ROOFLINE), link: Link::All }],
        details: &[Panel {
            title: "Launches",
            table: "launches",
            shape: Shape::Grid,
            link: Link::Matching(&[("hlo_op", "name"), ("program", "program")]),
        }],
        ..TableInfo::new(
            "hlo-ops",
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
            table: "hlo-ops",
            shape: Shape::Grid,
            link: Link::Matching(&[("category", "name")]),
        }],
        ..TableInfo::new("hlo-categories", "Categories", Role::Aggregate, "The ops' self time, by XLA's categories.")
    },
    TableInfo::new("hlo-metrics", "Extra metrics", Role::Aggregate, "What the backend counted besides cycles."),
];
