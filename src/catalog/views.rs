//! The tabs that are a picture rather than a table, and the tables that they are drawn from.

use super::{Axes, Link, Panel, Role, Shape, TableInfo};
use crate::filter::{RANK_FILTER, STEP_FILTER};

pub const TIMELINE: &str = "timeline";
pub const FLAME: &str = "flame";

/// The tables whose names are those of slices, or of what launched them.
pub const FOUND_ON_THE_TIMELINE: [&str; 9] =
    ["kernels", "operators", "annotations", "steps", "copies", "spans", "marks", "idle", "syncs"];

/// Of the open row's part alone.
pub const OWN_TIMELINE: Panel = Panel { title: "Timeline", table: "lanes", shape: Shape::Timeline, link: Link::Focus };

pub const RANKS_BY_STEP: Panel = source(
    "rank-steps",
    "Ranks by step",
    Shape::Heat(&Axes {
        down: ("rank", RANK_FILTER),
        across: ("name", STEP_FILTER),
        measures: &["communication_ns", "wait_ns", "wall_ns", "compute_ns"],
    }),
);

const fn source(table: &'static str, title: &'static str, shape: Shape) -> Panel {
    Panel { title, table, shape, link: Link::All }
}

const fn drawn(name: &'static str, about: &'static str) -> TableInfo {
    TableInfo::new(name, name, Role::Detail, about)
}

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        charts: &[source("step-lanes", "", Shape::Timeline), source("lanes", "", Shape::Timeline)],
        ..TableInfo::new(TIMELINE, "Timeline", Role::View, "")
    },
    TableInfo {
        charts: &[
            source("flame-kernels", "Kernels", Shape::Flame),
            source("flame-templates", "Templates", Shape::Flame),
            source("flame-includes", "Includes", Shape::Flame),
            source("flame-regions", "Regions", Shape::Flame),
            source("flame-spans", "Host spans", Shape::Flame),
        ],
        ..TableInfo::new(FLAME, "Flame graph", Role::View, "")
    },
    drawn("lanes", ""),
    drawn("step-lanes", ""),
    drawn("flame-kernels", "Kernel time, under the ranges and operators around each launch call."),
    drawn("flame-templates", "Instantiations under those that asked for them, by template set, over all units."),
    drawn("flame-includes", "Headers under those that include them, over all units."),
    drawn("flame-regions", "Regions, and the kernels inside them."),
    drawn("flame-spans", "Spans by call path, added up over threads."),
];
