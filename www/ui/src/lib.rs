//! The components that the page and the widget share. They draw what they are given.

mod breakdown;
mod histogram;
mod links;
mod notes;
mod numbers;
mod scatter;
mod series;
mod sheet;
mod summary;

pub use breakdown::Breakdown;
pub use histogram::HistogramChart;
pub use links::{Links, SteadyStateLink};
pub use notes::{Findings, NoticeList};
pub use numbers::{Changes, Facts, Totals};
pub use scatter::ScatterChart;
pub use series::SeriesChart;
pub use sheet::{NameLinks, Sheet, SheetEvent, next_sort};
pub use summary::{RunSummary, SummaryOverview, SummaryTable};
pub use tracedrop::view::css_percent;

/// The styles of these components.
pub const STYLES: &str = include_str!("../../styles/components.css");
