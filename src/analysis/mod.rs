//! Pure functions from a part to a table. None asks which format the part came from.

mod build;
mod devices;
mod events;
mod excerpt;
mod filtering;
mod flames;
mod fold;
mod kernels;
mod launch_details;
mod launch_sections;
mod launches;
mod metrics;
mod ops;
mod phases;
mod spans;
mod steps;
mod summed;
pub mod timeline;
#[cfg(feature = "all-formats")]
mod waves;

pub use fold::Fold;

use crate::drawn::{Pick, Viewport};
use crate::filter::Filter;
use crate::model::Part;
use crate::protocol::Focus;
use crate::run::Settings;
use crate::sorting::SharedSort;
use crate::table::{Column, Order, Table, Unit};
use filtering::Reads;
use serde::{Deserialize, Serialize};

/// Of those that apply to a part, the first for a table builds it. Every one adds to `totals`.
const ANALYSES: &[&[Analysis]] = &[
    #[cfg(feature = "all-formats")]
    waves::ANALYSES,
    kernels::ANALYSES,
    steps::ANALYSES,
    launches::ANALYSES,
    launch_details::ANALYSES,
    metrics::ANALYSES,
    devices::ANALYSES,
    events::ANALYSES,
    flames::ANALYSES,
    if_full(build::ANALYSES),
    if_full(summed::ANALYSES),
    if_full(ops::ANALYSES),
    spans::ANALYSES, // last, since most parts have spans besides
];

/// A table with a column of this id could not honour the filter. The column's label says why.
pub const REFUSED_FILTER: &str = "refused-filter";

/// What a table is built for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub focus: Option<Focus>,
    pub settings: Settings,
    /// The run's first event, where a filter or a timeline counts from it.
    pub origin_ns: i64,
    /// The range was taken on a build system's clock, which nothing else shares.
    pub has_build_range: bool,
    /// These three are for a timeline.
    pub viewport: Option<Viewport>,
    pub pick: Option<Pick>,
    pub search: String,
}

impl Scope {
    pub fn filter(&self) -> Filter<'_> {
        Filter::of(&self.settings)
    }
}

pub struct Analysis {
    pub table: &'static str,
    reads: Reads,
    /// Asked of every part as it is read, so it must be cheap.
    pub applies: fn(&Part) -> bool,
    /// The rows may come in any order and repeat keys: the merge sees to both.
    pub build: fn(&Part, &Scope) -> Table,
}

impl Analysis {
    const fn new(
        table: &'static str,
        reads: Reads,
        applies: fn(&Part) -> bool,
        build: fn(&Part, &Scope) -> Table,
    ) -> Self {
        Self { table, reads, applies, build }
    }
}

/// The first engine reads no file that these apply to, and goes without their code.
const fn if_full(family: &'static [Analysis]) -> &'static [Analysis] {
    if crate::IS_FULL { family } else { &[] }
}

fn analyses() -> impl Iterator<Item = &'static Analysis> {
    ANALYSES.iter().copied().flatten()
}

pub fn tables_of(part: &Part) -> Vec<String> {
    let analysed = analyses().filter(|analysis| (analysis.applies)(part)).map(|analysis| analysis.table);
    let mut names: Vec<String> = analysed.chain(part.tables.iter().map(|table| &*table.name)).map(Into::into).collect();
    names.arrange_by(String::cmp);
    names.dedup();
    names
}

/// The tables that merge into the part's table of this name.
pub fn build(name: &str, part: &Part, scope: &Scope) -> Vec<Table> {
    let (filter, ranks) = (scope.filter(), &part.info.about.ranks);
    if filter.rank.is_some_and(|rank| !ranks.contains(&rank)) {
        return Vec::new();
    }
    let most = if name == "totals" { usize::MAX } else { 1 };
    let ready: Vec<&Table> = part.tables.iter().filter(|table| table.name == name).take(most).collect();
    let applicable = analyses().filter(|analysis| analysis.table == name && (analysis.applies)(part));
    let chosen: Vec<&Analysis> = applicable.take(most - ready.len()).collect();
    let refusal = match ready.is_empty() {
        false if filter.cuts_parts() || filter.rank.is_some() && ranks.len() > 1 => Some(filtering::SUMMED),
        _ if scope.has_build_range && !chosen.is_empty() && part.build_steps().is_empty() => {
            Some(filtering::OTHER_CLOCK)
        }
        _ => chosen.iter().find_map(|analysis| analysis.reads.refusal(&filter, part)),
    };
    if let Some(reason) = refusal {
        return vec![Table::new(name, Order::Given, [Column::same(REFUSED_FILTER, reason, Unit::Id)])];
    }
    // Only a part without launches has totals of the host's events, so one excerpt serves all that take one.
    let reads = chosen.iter().map(|it| it.reads).filter(|reads| filter.cuts_parts() && reads.takes_excerpt()).max();
    let excerpt = reads.map(|reads| excerpt::excerpt(part, scope, reads));
    let built = chosen.iter().map(|analysis| {
        let excerpt = excerpt.as_ref().filter(|_| analysis.reads.takes_excerpt());
        (analysis.build)(excerpt.unwrap_or(part), scope)
    });
    ready.into_iter().cloned().chain(built).collect()
}
