//! What the stores are asked to build from their parts, and what each of them gives back.

use crate::analysis::{self, Scope, TimelineData, TimelineQuery};
use crate::catalog::table_info;
use crate::model::Part;
use crate::run::{FilterRefusal, PartId, Run, SelectedRow, TimelineId};
use crate::table::{Merger, Table, TableId};
use crate::view::{EventId, Section, TimelineSource};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Product {
    Table(TableId),
    Timeline(TimelineId, TimelineQuery),
    /// The sections of the selected launch.
    LaunchDetails,
    /// As one section. The store adds it, since only that has the file.
    FileArguments(EventId),
}

/// One product of some parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartRequest {
    pub parts: Vec<PartId>,
    pub product: Product,
    pub scope: Scope,
    /// The run's first event, from which moments count.
    pub(super) origin_ns: i64,
}

/// Requests of the same parts. They are built together, so that a part that is not in memory is read once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch(pub(super) Vec<PartRequest>);

/// What one store built for each request of a batch.
pub type BatchResults = Vec<Partial>;

/// A product of some of the parts. Partial results merge into the whole.
#[derive(Debug, Serialize, Deserialize)]
pub enum Partial {
    Nothing,
    Table(Table),
    Timeline(TimelineData),
    Sections(Vec<Section>),
    Refused(FilterRefusal),
}

impl Batch {
    pub fn parts(&self) -> &[PartId] {
        self.0.first().map_or(&[], |request| &request.parts)
    }
}

impl PartRequest {
    /// Of all the run's parts, or of the one that the selected row came from.
    pub fn new(run: &Run, product: Product, selected: Option<&SelectedRow>) -> Self {
        let only: Option<i64> = selected.and_then(|row| row.get("part")?.parse().ok());
        let (origin_ns, has_range) = (run.about.start_ns.unwrap_or(0), run.filter().range.is_some());
        let is_sum = matches!(product, Product::Table(id) if table_info(id).is_some_and(|info| info.is_saved()));
        let scope = Scope {
            focus: selected.cloned(),
            settings: run.settings.for_analyses(),
            has_build_range: has_range && run.timelines.contains(&TimelineId::BuildSteps),
            // Left at 0 where it is not needed, so that the sums of evicted parts can answer.
            origin_ns: if has_range { origin_ns } else { 0 },
            search: String::new(),
            // Sums do not depend on the clock either.
            clock_shifts: if has_range || !is_sum { run.clock_shifts.clone() } else { Vec::new() },
            lanes: Vec::new(),
        };
        let parts = run.parts.iter().copied().filter(|part| only.is_none_or(|only| part.number() == only));
        Self { parts: parts.collect(), product, scope, origin_ns }
    }

    pub fn of_timeline(run: &Run, source: &TimelineSource, query: TimelineQuery) -> Self {
        let mut request = Self::new(run, Product::Timeline(source.id, query), source.selected.as_ref());
        request.scope.origin_ns = request.origin_ns;
        request.scope.search = source.search.clone();
        request.scope.lanes = source.lanes.clone();
        request
    }
}

/// Adds up one product over parts, or over the stores' partial results.
#[derive(Default)]
pub(super) struct Accumulator {
    pub table: Merger,
    timeline: Option<TimelineData>,
    sections: Option<Vec<Section>>,
    refusal: Option<FilterRefusal>,
}

impl Accumulator {
    pub fn add_part(&mut self, part: &Part, PartRequest { product, scope, .. }: &PartRequest) {
        match *product {
            Product::Table(id) => match analysis::build(id, part, scope) {
                Ok(tables) => tables.into_iter().for_each(|table| self.table.add(table)),
                Err(refusal) => self.add(Partial::Refused(refusal)),
            },
            Product::Timeline(id, query) => {
                self.add(analysis::timeline(id, query, part, scope).map_or(Partial::Nothing, Partial::Timeline));
            }
            Product::LaunchDetails => self.add(Partial::Sections(analysis::launch_details(part, scope))),
            Product::FileArguments(_) => {}
        }
    }

    pub fn add(&mut self, partial: Partial) {
        match partial {
            Partial::Nothing => {}
            Partial::Table(table) => self.table.add(table),
            Partial::Timeline(data) => self.timeline.get_or_insert_default().merge(data),
            Partial::Sections(sections) => self.sections.get_or_insert_default().extend(sections),
            Partial::Refused(refusal) => self.refusal = self.refusal.or(Some(refusal)),
        }
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// One refusal makes the whole unknown, since the other parts alone would give short numbers.
    pub fn finish(self) -> Partial {
        (self.refusal.map(Partial::Refused))
            .or(self.table.into_table().map(Partial::Table))
            .or(self.timeline.map(Partial::Timeline))
            .or(self.sections.map(Partial::Sections))
            .unwrap_or(Partial::Nothing)
    }
}
