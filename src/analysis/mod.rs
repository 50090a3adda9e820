//! Pure functions from a part to a table. None asks which format the part came from.

mod build;
mod classes;
mod collectives;
mod devices;
mod efficiency;
mod events;
mod events_table;
mod filtered_part;
mod filtering;
mod flames;
mod fold;
mod iterations;
mod kernels;
mod launch_details;
mod launch_sections;
mod launches;
mod memory;
mod metrics;
mod modules;
mod ops;
mod phase_kernels;
mod phases;
mod replay;
mod spans;
mod stalls;
mod steps;
mod summed;
mod timeline;
mod waves;

pub use collectives::add_waits;
pub use fold::Fold;
pub use launch_details::launch_details;
pub use phases::Tone;
pub use timeline::{LoadBin, PickedEvent, TimelineData, TimelineQuery};

use crate::base::distinct;
use crate::model::Part;
use crate::run::{Filter, FilterRefusal, PartId, SelectedRow, Settings, TimelineId};
use crate::table::{Table, TableId};
use filtering::Reads;
use serde::{Deserialize, Serialize};
use timeline::TimelineAnalysis;

/// The order matters: when several analyses can build a table, a part uses the first that applies to it.
/// `totals` is the exception, because every analysis that applies adds to it.
const ANALYSES: &[&[Analysis]] = &[
    in_full_engine(waves::ANALYSES),
    kernels::ANALYSES,
    phase_kernels::ANALYSES,
    steps::ANALYSES,
    launches::ANALYSES,
    metrics::ANALYSES,
    devices::ANALYSES,
    classes::ANALYSES,
    efficiency::ANALYSES,
    collectives::ANALYSES,
    iterations::ANALYSES,
    modules::ANALYSES,
    memory::ANALYSES,
    replay::ANALYSES,
    flames::ANALYSES,
    in_full_engine(build::ANALYSES),
    in_full_engine(summed::ANALYSES),
    in_full_engine(ops::ANALYSES),
    // Most parts have spans besides what they are about, so these come last.
    spans::ANALYSES,
    events_table::ANALYSES,
];

const TIMELINES: &[&[TimelineAnalysis]] = &[events::TIMELINES, in_full_engine(waves::TIMELINES)];

/// What a table is built for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// The open row, for a table of its details.
    pub focus: Option<SelectedRow>,
    pub settings: Settings,
    /// The run's first event, where a filter or a timeline counts from it.
    pub origin_ns: i64,
    /// The range was taken on a build system's clock, which nothing else shares.
    pub has_build_range: bool,
    /// What a timeline searches for.
    pub search: String,
    /// As in [`crate::run::Run::clock_shifts`].
    pub clock_shifts: Vec<(PartId, i64)>,
    /// The lanes of a timeline that are in view. Empty means all.
    pub lanes: Vec<i64>,
}

impl Scope {
    pub fn filter(&self) -> &Filter {
        &self.settings.filter
    }

    /// Gives a part the class rules and the clock of this scope.
    pub fn prepare(&self, part: &mut Part) {
        part.use_class_rules(&self.settings.classes);
        let shift = self.clock_shifts.iter().find(|(id, _)| *id == part.info.id);
        part.shift_clock(shift.map_or(0, |&(_, shift)| shift));
    }

    fn has_rank_of(&self, part: &Part) -> bool {
        self.filter().rank.is_none_or(|rank| part.info.about.ranks.contains(&rank))
    }
}

pub struct Analysis {
    pub table: TableId,
    reads: Reads,
    /// Every part is asked this as it is read, so it must be cheap.
    pub applies: fn(&Part) -> bool,
    /// The rows may come in any order and repeat keys, because the merge sorts them and adds them up.
    pub build: fn(&Part, &Scope) -> Table,
}

impl Analysis {
    const fn new(table: TableId, reads: Reads, applies: fn(&Part) -> bool, build: fn(&Part, &Scope) -> Table) -> Self {
        Self { table, reads, applies, build }
    }
}

/// The first engine reads no file that these apply to, and goes without their code.
const fn in_full_engine<T>(family: &'static [T]) -> &'static [T] {
    if crate::IS_FULL { family } else { &[] }
}

fn analyses() -> impl Iterator<Item = &'static Analysis> {
    ANALYSES.iter().copied().flatten()
}

pub fn tables_of(part: &Part) -> Vec<TableId> {
    let analysed = analyses().filter(|analysis| (analysis.applies)(part)).map(|analysis| analysis.table);
    distinct(analysed.chain(part.tables.iter().map(|table| table.id)))
}

fn timeline_analyses(part: &Part) -> impl Iterator<Item = &'static TimelineAnalysis> {
    TIMELINES.iter().copied().flatten().filter(|analysis| (analysis.applies)(part))
}

pub fn timelines_of(part: &Part) -> Vec<TimelineId> {
    timeline_analyses(part).map(|analysis| analysis.id).collect()
}

/// Nothing if the part has no such timeline, or the filter leaves the part out.
pub fn timeline(id: TimelineId, query: TimelineQuery, part: &Part, scope: &Scope) -> Option<TimelineData> {
    let analysis = timeline_analyses(part).find(|analysis| analysis.id == id && scope.has_rank_of(part))?;
    Some((analysis.draw)(part, scope, query))
}

/// The tables that merge into the part's table of this id.
pub fn build(id: TableId, part: &Part, scope: &Scope) -> Result<Vec<Table>, FilterRefusal> {
    if !scope.has_rank_of(part) {
        return Ok(Vec::new());
    }
    let limit = if id == TableId::TOTALS { usize::MAX } else { 1 };
    let ready_made: Vec<&Table> = part.tables.iter().filter(|table| table.id == id).take(limit).collect();
    let applicable = analyses().filter(|analysis| analysis.table == id && (analysis.applies)(part));
    let chosen: Vec<&Analysis> = applicable.take(limit - ready_made.len()).collect();

    let filter = scope.filter();
    let splits_ranks = filter.rank.is_some() && part.info.about.ranks.len() > 1;
    if !ready_made.is_empty() && (filter.cuts_parts() || splits_ranks) {
        return Err(FilterRefusal::Summed);
    }
    let has_other_classes = !scope.settings.classes.is_empty() && scope.settings.classes != part.info.about.classes;
    if has_other_classes && ready_made.iter().any(|table| depends_on_classes(table)) {
        return Err(FilterRefusal::OtherClasses);
    }
    if scope.has_build_range && !chosen.is_empty() && part.build_steps().is_empty() {
        return Err(FilterRefusal::OtherClock);
    }
    if let Some(refusal) = chosen.iter().find_map(|analysis| analysis.reads.refusal(filter, part)) {
        return Err(refusal);
    }

    // Only a part without launches has totals of the host's events, so one filtered copy serves all that take one.
    let reads = chosen.iter().map(|analysis| analysis.reads).filter(|reads| reads.takes_filtered_part()).max();
    let filtered = reads.filter(|_| filter.cuts_parts()).map(|reads| filtered_part::filtered_part(part, scope, reads));
    let built = chosen.iter().map(|analysis| {
        let filtered = filtered.as_ref().filter(|_| analysis.reads.takes_filtered_part());
        (analysis.build)(filtered.unwrap_or(part), scope)
    });
    let mut tables: Vec<Table> = ready_made.into_iter().cloned().chain(built).collect();
    if id == TableId::KERNELS {
        for table in &mut tables {
            classes::add_class_column(table, part, scope);
        }
    }
    Ok(tables)
}

fn depends_on_classes(table: &Table) -> bool {
    let has_classes = ["class", "communication_ns"].iter().any(|id| table.column(id).is_some());
    has_classes || [TableId::CLASSES, TableId::COLLECTIVES, TableId::ITERATION_CLASSES].contains(&table.id)
}
