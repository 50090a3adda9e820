//! The components that the page, the widget and the saved report share. They draw what they are given.

mod address;
mod breakdown;
mod histogram;
mod notes;
mod numbers;
mod scatter;
mod series;
mod sheet;
mod summary;

pub use address::{Address, Links, SteadyStateLink};
pub use breakdown::Breakdown;
pub use histogram::HistogramChart;
pub use notes::{Findings, NoticeList};
pub use numbers::{Changes, Facts, Totals, verdict};
pub use scatter::ScatterChart;
pub use series::SeriesChart;
pub use sheet::{Sheet, SheetEvent, next_sort};
pub use summary::{RunSummary, SummaryOverview, SummaryTable};

/// The styles of these components.
pub const STYLES: &str = include_str!("../../styles/components.css");

/// A fraction as a CSS length. Leptos sets it through the style object, which a strict security policy allows.
pub fn css_percent(fraction: f64) -> String {
    let hundredths = (fraction.clamp(0.0, 1.0) * 10_000.0) as u32;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}
