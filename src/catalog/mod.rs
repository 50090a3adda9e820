//! Every table that a run can have: what it means, and what its tab and its rows show.

mod bound;
mod build;
mod gpu;
mod groups;
mod host;
mod model;
mod ops;
mod plot;
mod timers;
mod views;
mod waves;

pub use bound::Bound;
pub use build::{headers_in_chain, is_standard_header};
pub use groups::{Tab, has_screen, screen_title, tabs};
pub use model::{ITERATION_PHASES, what_else_to_record, what_to_record};
pub use plot::Plot;
pub use views::{
    FLAME_GRAPHS, FOUND_ON_THE_TIMELINE, FlameGraph, RANKS_BY_STEP, VIEWS, View, main_timeline, view_named,
};

use crate::run::{Condition, TimelineId};
use crate::table::TableId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Has a tab, and is saved in summaries.
    Aggregate,
    /// Has a tab, but a row for each event, so summaries leave it out.
    Events,
    /// Is saved in summaries, but has no tab.
    Supporting,
    /// Is built only for a row's details or for a chart.
    Detail,
}

pub struct TableInfo {
    pub id: TableId,
    pub title: &'static str,
    pub about: &'static str,
    pub role: Role,
    /// Of a run's tables, the one with the highest rank leads the overview; 0 never does.
    pub lead: u8,
    /// Shown above the table on its tab.
    pub charts: &'static [Panel],
    /// Shown under the values of a row that is opened.
    pub details: &'static [Panel],
    /// For a table that is built for an open row: the table in which its own rows have the same keys, and open.
    pub opens: Option<TableId>,
}

/// A block to show where the run has its table.
pub struct Panel {
    pub title: &'static str,
    pub table: TableId,
    pub shape: Shape,
    pub link: Link,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Grid,
    Breakdown,
    /// Of this column.
    Histogram(&'static str),
    /// The first of these for which the table has points.
    Scatter(&'static [crate::catalog::Plot]),
    /// The metrics of the open launch, in sections. They take the place of its facts.
    Sections,
    /// The switches for units and words, and the table's metrics to add as columns.
    Choices,
    Timeline(TimelineId),
    Heat(&'static Axes),
    /// The instructions of a dispatch, in order.
    Code,
    /// The third column over time. The first two bound even slices of it.
    Series,
}

/// Of a heat map.
#[derive(Debug, PartialEq)]
pub struct Axes {
    /// Each a column, and the filter that takes its values.
    pub down: (&'static str, Condition),
    pub across: (&'static str, Condition),
    /// The columns that can colour it. The first that holds anything does so at first.
    pub measures: &'static [&'static str],
}

/// Which rows of a panel's table belong to the row that is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    All,
    /// Those in which each first column equals the open row's second.
    Matching(&'static [(&'static str, &'static str)]),
    /// The analysis builds the table for the open row, which it finds in its scope.
    SelectedRow,
}

impl TableInfo {
    const fn new(id: TableId, title: &'static str, role: Role, about: &'static str) -> Self {
        Self { id, title, about, role, lead: 0, charts: &[], details: &[], opens: None }
    }

    pub fn has_tab(&self) -> bool {
        matches!(self.role, Role::Aggregate | Role::Events)
    }

    pub fn is_saved(&self) -> bool {
        matches!(self.role, Role::Aggregate | Role::Supporting)
    }
}

const COMMON: &[TableInfo] = &[
    TableInfo {
        opens: Some(TableId::KERNELS),
        ..TableInfo::new(TableId::PHASE_KERNELS, "Kernels", Role::Detail, "The kernels of one phase.")
    },
    TableInfo::new(TableId::TOTALS, "Totals", Role::Supporting, "The headline numbers."),
    TableInfo {
        charts: &[Panel { title: "", table: TableId::PHASES, shape: Shape::Breakdown, link: Link::All }],
        details: &[Panel {
            title: "Kernels",
            table: TableId::PHASE_KERNELS,
            shape: Shape::Grid,
            link: Link::SelectedRow,
        }],
        ..TableInfo::new(
            TableId::PHASES,
            "Phases",
            Role::Aggregate,
            "Where the time goes. A phase's children and its self time add up to it.",
        )
    },
];

/// In the order of the tabs.
const FAMILIES: &[&[TableInfo]] = &[
    COMMON,
    views::TABLES,
    waves::TABLES,
    gpu::TABLES,
    model::TABLES,
    build::TABLES,
    timers::TABLES,
    ops::TABLES,
    host::TABLES, // last, since most runs have spans besides
];

pub fn tables() -> impl Iterator<Item = &'static TableInfo> {
    FAMILIES.iter().copied().flatten()
}

pub fn table_info(id: TableId) -> Option<&'static TableInfo> {
    tables().find(|info| info.id == id)
}

pub fn table_title(id: TableId) -> &'static str {
    table_info(id).map_or(id.as_str(), |info| info.title)
}

/// The table that says most about a run that has the tables for which `has` holds.
pub fn leading_table(has: impl Fn(TableId) -> bool) -> Option<&'static TableInfo> {
    tables().filter(|info| info.lead > 0 && has(info.id)).max_by_key(|info| info.lead)
}
