//! The requests that a surface makes, and the replies that it draws. A screen is data.

mod code;
mod flame;
mod heat;
mod metric_sections;
mod protocol;
mod related;
mod scatter;
mod sql;
mod timeline;

pub use code::{Code, CodeLine};
pub use flame::{Flame, FlameBox};
pub use heat::{Heat, HeatAxis, Measure};
pub use metric_sections::{Layout, Reading, Section};
pub use protocol::{Block, Content, Histogram, Menu, Opened, Reply, Request, Rows, Screen};
pub use related::{Related, RelatedRow};
pub use scatter::{Axis, Point, Roof, Scatter};
pub use sql::{Example, SQL_PATH_SEPARATOR, query_of, sql_examples, sql_identifier, sql_name, sql_tables};
pub use timeline::{
    Direction, Hue, LANES_PER_PART, LOWER_LANES, Lane, Pick, Picked, Slice, Slices, Timeline, TimelineSource, Viewport,
};
