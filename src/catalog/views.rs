//! The tabs that are a picture rather than a table, and the tables that they are drawn from.

use super::{Axes, Link, Panel, Role, Shape, TableInfo};
use crate::filter::{RANK_FILTER, STEP_FILTER};
use crate::run::Run;

pub const TIMELINE: &str = "timeline";
pub const FLAME: &str = "flame";

/// The tables whose names are those of slices, or of what launched them.
pub const FOUND_ON_THE_TIMELINE: [&str; 9] =
    ["kernels", "operators", "annotations", "steps", "copies", "spans", "marks", "idle", "syncs"];

/// Of the open row's part alone.
pub const OWN_TIMELINE: Panel = Panel { title: "Timeline", table: "lanes", shape: Shape::Timeline, link: Link::Focus };

pub const RANKS_BY_STEP: Panel = Panel {
    title: "Ranks by step",
    table: "rank-steps",
    shape: Shape::Heat(&Axes {
        down: ("rank", RANK_FILTER),
        across: ("name", STEP_FILTER),
        measures: &["communication_ns", "wait_ns", "time_ns", "wall_ns", "compute_ns"],
    }),
    link: Link::All,
};

/// A tab that is drawn from whichever of some tables the run has.
pub struct View {
    pub name: &'static str,
    pub title: &'static str,
    /// It has something to say of a baseline.
    compares: bool,
    sources: &'static [Drawing],
}

pub struct Drawing {
    pub table: &'static str,
    pub title: &'static str,
    pub about: &'static str,
}

const fn drawing(table: &'static str, title: &'static str, about: &'static str) -> Drawing {
    Drawing { table, title, about }
}

pub const VIEWS: &[View] = &[
    View {
        name: TIMELINE,
        title: "Timeline",
        compares: false,
        sources: &[drawing("step-lanes", "", ""), drawing("lanes", "", "")],
    },
    View {
        name: FLAME,
        title: "Flame graph",
        compares: true,
        sources: &[
            drawing("flame-kernels", "Kernels", "Kernel time, under the ranges and operators around each launch call."),
            drawing("flame-templates", "Templates", "Instantiations under those that need them, by template set."),
            drawing("flame-includes", "Includes", "Headers under those that include them."),
            drawing("flame-regions", "Regions", "Regions, and the kernels inside them."),
            drawing("flame-spans", "Host spans", "Spans by call path, added up over threads."),
        ],
    },
];

pub fn view_named(name: &str) -> Option<&'static View> {
    VIEWS.iter().find(|view| view.name == name)
}

impl View {
    /// Those that a run has, and so has its baseline.
    pub fn sources(&self, run: &Run) -> impl Iterator<Item = &'static Drawing> {
        let is_shared = |table| run.baseline.as_ref().is_none_or(|before| self.compares && before.has(table));
        self.sources.iter().filter(move |source| run.has(source.table) && is_shared(source.table))
    }
}

const fn drawn(name: &'static str) -> TableInfo {
    TableInfo::new(name, name, Role::Detail, "")
}

pub const TABLES: &[TableInfo] = &[
    drawn("lanes"),
    drawn("step-lanes"),
    drawn("flame-kernels"),
    drawn("flame-templates"),
    drawn("flame-includes"),
    drawn("flame-regions"),
    drawn("flame-spans"),
];
