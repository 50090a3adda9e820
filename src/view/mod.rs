//! The requests that a surface makes, and the replies that it draws. A screen is data.

mod breakdown;
mod brief;
mod code;
mod flame;
mod heat;
mod lead;
mod metric_sections;
mod partial_totals;
mod protocol;
mod related;
mod scatter;
mod sheet;
mod sql;
mod timeline;

pub use breakdown::{PhaseBox, classes_explain_the_time, phase_boxes};
pub use brief::{BRIEF_ROWS, comparison_brief, run_brief};
pub use code::{Code, CodeLine};
pub use flame::{Flame, FlameBox, FlameMatches};
pub use heat::{Heat, HeatAxis, Measure};
pub use lead::{Lead, Target};
pub use metric_sections::{Layout, Reading, Section};
pub use partial_totals::PartialTotals;
pub use protocol::{Block, Content, Histogram, Menu, Opened, Reply, ReportView, Request, Rows, Screen};
pub use related::{Related, RelatedRow};
pub use scatter::{Axis, Point, Roof, Scatter};
pub use sheet::{change_class, column_classes, column_widths, css_percent, name_column};
pub use sql::{Example, sql_examples, sql_tables};
pub use timeline::{
    Direction, EventId, EventKind, Hue, LANES_PER_PART, LOWER_LANES, Lane, Pick, Picked, Slice, Slices, Timeline,
    TimelineSource, Viewport,
};
