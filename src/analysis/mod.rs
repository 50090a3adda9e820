//! Pure functions from a part to a table. None asks which format the part came from.

mod build;
mod devices;
mod fold;
mod kernels;
mod launch_details;
mod launch_sections;
mod launches;
mod metrics;
mod ops;
mod phases;
mod spans;
mod summed;
#[cfg(feature = "all-formats")]
mod timeline;
#[cfg(feature = "all-formats")]
mod waves;

pub use fold::Fold;

use crate::drawn::Viewport;
use crate::model::Part;
use crate::protocol::Focus;
use crate::run::Settings;
use crate::table::Table;
use serde::{Deserialize, Serialize};

/// Of those that apply to a part, the first for a table builds it. Every one adds to `totals`.
const ANALYSES: &[&[Analysis]] = &[
    #[cfg(feature = "all-formats")]
    waves::ANALYSES,
    kernels::ANALYSES,
    launches::ANALYSES,
    launch_details::ANALYSES,
    metrics::ANALYSES,
    devices::ANALYSES,
    build::ANALYSES,
    summed::ANALYSES,
    ops::ANALYSES,
    spans::ANALYSES, // last, since most parts have spans besides
];

/// What a table is built for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub focus: Option<Focus>,
    pub settings: Settings,
    /// For a timeline.
    pub viewport: Option<Viewport>,
}

pub struct Analysis {
    pub table: &'static str,
    /// Asked of every part as it is read, so it must be cheap.
    pub applies: fn(&Part) -> bool,
    /// The rows may come in any order and repeat keys: the merge sees to both.
    pub build: fn(&Part, &Scope) -> Table,
}

const FIRST_ENGINE_ANALYSES: &[&[Analysis]] = &[
    kernels::ANALYSES,
    launches::ANALYSES,
    launch_details::ANALYSES,
    metrics::ANALYSES,
    devices::ANALYSES,
    spans::ANALYSES,
];

fn analyses() -> impl Iterator<Item = &'static Analysis> {
    const { if crate::IS_FULL { ANALYSES } else { FIRST_ENGINE_ANALYSES } }.iter().copied().flatten()
}

pub fn tables_of(part: &Part) -> Vec<String> {
    let analysed = analyses().filter(|analysis| (analysis.applies)(part)).map(|analysis| analysis.table);
    let mut names: Vec<String> = analysed.chain(part.tables.iter().map(|table| &*table.name)).map(Into::into).collect();
    names.sort();
    names.dedup();
    names
}

/// The tables that merge into the part's table of this name.
pub fn build(name: &str, part: &Part, scope: &Scope) -> Vec<Table> {
    let ready = part.tables.iter().filter(|table| table.name == name).cloned();
    let applicable = analyses().filter(|analysis| analysis.table == name && (analysis.applies)(part));
    let tables = ready.chain(applicable.map(|analysis| (analysis.build)(part, scope)));
    tables.take(if name == "totals" { usize::MAX } else { 1 }).collect()
}
