//! The tabs that are a picture rather than a table, and the tables that they are drawn from.

use super::{Axes, Link, Panel, Role, Shape, TableInfo};
use crate::run::{Condition, Run, TimelineId};
use crate::table::TableId;

/// The tables whose names are those of slices, or of what launched them.
pub const FOUND_ON_THE_TIMELINE: [TableId; 9] = [
    TableId::KERNELS,
    TableId::OPERATORS,
    TableId::ANNOTATIONS,
    TableId::STEPS,
    TableId::COPIES,
    TableId::SPANS,
    TableId::MARKS,
    TableId::IDLE,
    TableId::SYNCS,
];

/// Of the open row's part alone.
pub const OWN_TIMELINE: Panel = Panel {
    title: "Timeline",
    table: TableId::TOTALS,
    shape: Shape::Timeline(TimelineId::Events),
    link: Link::SelectedRow,
};

pub const RANKS_BY_STEP: Panel = Panel {
    title: "Ranks by step",
    table: TableId::RANK_STEPS,
    shape: Shape::Heat(&Axes {
        down: ("rank", Condition::Rank),
        across: ("name", Condition::Step),
        measures: &["communication_ns", "wait_ns", "time_ns", "wall_ns", "compute_ns"],
    }),
    link: Link::All,
};

/// A tab that is a picture. An address names it as it would a table.
pub struct View {
    pub id: TableId,
    pub title: &'static str,
    pub is_offered: fn(&Run) -> bool,
}

pub const VIEWS: &[View] = &[
    View {
        id: TableId::TIMELINE,
        title: "Timeline",
        is_offered: |run| run.baseline.is_none() && main_timeline(run).is_some(),
    },
    View {
        id: TableId::FLAME,
        title: "Flame graph",
        is_offered: |run| FLAME_GRAPHS.iter().any(|graph| graph.is_offered(run)),
    },
    View { id: TableId::SQL, title: "SQL", is_offered: |_| true },
];

pub fn view_named(id: TableId) -> Option<&'static View> {
    VIEWS.iter().find(|view| view.id == id)
}

/// The timeline that has a tab of its own.
pub fn main_timeline(run: &Run) -> Option<TimelineId> {
    [TimelineId::BuildSteps, TimelineId::Events].into_iter().find(|id| run.timelines.contains(id))
}

pub struct FlameGraph {
    pub table: TableId,
    pub title: &'static str,
    pub about: &'static str,
    /// The tables that have rows of its boxes' names.
    pub rows_in: &'static [TableId],
}

impl FlameGraph {
    /// Whether the run has it, and so has its baseline.
    pub fn is_offered(&self, run: &Run) -> bool {
        run.has(self.table) && run.baseline.as_ref().is_none_or(|before| before.has(self.table))
    }
}

const fn flame_graph(
    table: TableId,
    title: &'static str,
    about: &'static str,
    rows_in: &'static [TableId],
) -> FlameGraph {
    FlameGraph { table, title, about, rows_in }
}

pub const FLAME_GRAPHS: &[FlameGraph] = &[
    flame_graph(
        TableId::FLAME_KERNELS,
        "Kernels",
        "Kernel time, under the ranges and operators around each launch call.",
        &[TableId::KERNELS, TableId::OPERATORS, TableId::ANNOTATIONS],
    ),
    flame_graph(
        TableId::FLAME_TEMPLATES,
        "Templates",
        "Instantiations under those that need them, by template set.",
        &[TableId::TEMPLATE_SETS],
    ),
    flame_graph(TableId::FLAME_INCLUDES, "Includes", "Headers under those that include them.", &[TableId::HEADERS]),
    flame_graph(
        TableId::FLAME_REGIONS,
        "Regions",
        "Regions, and the kernels inside them.",
        &[TableId::REGIONS, TableId::KERNELS],
    ),
    flame_graph(TableId::FLAME_SPANS, "Host spans", "Spans by call path, added up over threads.", &[TableId::SPANS]),
];

/// A table that is only drawn, and has no rows to show.
pub const fn drawn(id: TableId) -> TableInfo {
    TableInfo::new(id, "", Role::Detail, "")
}

pub const TABLES: &[TableInfo] = &[
    drawn(TableId::FLAME_KERNELS),
    drawn(TableId::FLAME_TEMPLATES),
    drawn(TableId::FLAME_INCLUDES),
    drawn(TableId::FLAME_REGIONS),
    drawn(TableId::FLAME_SPANS),
];
