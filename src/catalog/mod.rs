//! Every table that a run can have: what it means, and what its tab and its rows show.

mod build;
mod gpu;
mod host;
mod ops;
mod timers;
mod views;
mod waves;

pub use build::is_standard_header;
pub use views::{Drawing, FLAME, FOUND_ON_THE_TIMELINE, RANKS_BY_STEP, TIMELINE, VIEWS, View, view_named};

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
    pub name: &'static str,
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
    pub opens: Option<&'static str>,
}

/// A block to show where the run has its table.
pub struct Panel {
    pub title: &'static str,
    pub table: &'static str,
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
    Scatter(&'static [crate::scatter::Plot]),
    /// Of a table of readings. They take the place of the open row's facts.
    Sections,
    /// The switches for units and words, and the table's metrics to add as columns.
    Choices,
    Timeline,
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
    pub down: (&'static str, &'static str),
    pub across: (&'static str, &'static str),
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
    Focus,
}

impl TableInfo {
    const fn new(name: &'static str, title: &'static str, role: Role, about: &'static str) -> Self {
        Self { name, title, about, role, lead: 0, charts: &[], details: &[], opens: None }
    }

    pub fn has_tab(&self) -> bool {
        matches!(self.role, Role::Aggregate | Role::Events)
    }

    pub fn is_saved(&self) -> bool {
        matches!(self.role, Role::Aggregate | Role::Supporting)
    }
}

const COMMON: &[TableInfo] = &[
    TableInfo::new("totals", "Totals", Role::Supporting, "The headline numbers."),
    TableInfo {
        charts: &[Panel { title: "", table: "phases", shape: Shape::Breakdown, link: Link::All }],
        ..TableInfo::new(
            "phases",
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
    build::TABLES,
    timers::TABLES,
    ops::TABLES,
    host::TABLES, // last, since most runs have spans besides
];

pub fn tables() -> impl Iterator<Item = &'static TableInfo> {
    FAMILIES.iter().copied().flatten()
}

pub fn table_info(name: &str) -> Option<&'static TableInfo> {
    tables().find(|info| info.name == name)
}

pub fn table_title(name: &str) -> &str {
    table_info(name).map_or(name, |info| info.title)
}

/// The table that says most about a run that has the tables for which `has` holds.
pub fn leading_table(has: impl Fn(&str) -> bool) -> Option<&'static TableInfo> {
    tables().filter(|info| info.lead > 0 && has(info.name)).max_by_key(|info| info.lead)
}
