//! Caches merged tables and timelines. Where one is missing, it says what the stores must build.

use super::request::{Accumulator, Batch, BatchResults, PartRequest, Partial, Product};
use crate::analysis::{TimelineData, add_waits};
use crate::run::{FilterRefusal, Run, SelectedRow};
use crate::table::{Listing, Order, Table, TableId};
use crate::view::Section;
use std::rc::Rc;

/// How many results stay cached between requests.
const MAX_CACHED: usize = 64;
/// With more parts than this, some are probably not in memory.
const MANY_PARTS: usize = 8;

/// Why there is no reply.
#[derive(Debug)]
pub enum AnswerError {
    /// Build these, give the results to the cache, and ask again.
    Missing(Vec<Batch>),
    Filter(FilterRefusal),
    Failed(String),
}

#[derive(Clone)]
enum Cached {
    Table(Rc<Listing>),
    Timeline(Rc<TimelineData>),
    Sections(Rc<Vec<Section>>),
    Refused(FilterRefusal),
}

#[derive(Default)]
pub struct TableCache {
    /// The least recently used comes first.
    entries: Vec<(PartRequest, Cached)>,
    /// The latest table that was made from other tables, such as a comparison.
    derived: Option<(Run, TableId, Rc<Listing>)>,
    /// The latest query and its result.
    queried: Option<(Run, String, Rc<Listing>)>,
}

impl TableCache {
    /// Takes every store's results for a batch, in the order of the parts.
    pub fn insert(&mut self, batch: Batch, results: Vec<BatchResults>) {
        let mut results: Vec<_> = results.into_iter().map(Vec::into_iter).collect();
        for request in batch.0 {
            let mut sum = Accumulator::default();
            for partial in results.iter_mut().filter_map(Iterator::next) {
                sum.add(partial);
            }
            let cached = match (sum.finish(), request.product) {
                (Partial::Refused(refusal), _) => Cached::Refused(refusal),
                (Partial::Table(table), _) => {
                    let mut table = table.finished();
                    table.shift_moments(request.origin_ns.saturating_neg());
                    Cached::Table(Rc::new(Listing::new(table)))
                }
                (Partial::Timeline(data), _) => Cached::Timeline(Rc::new(data)),
                (Partial::Sections(sections), _) => Cached::Sections(Rc::new(sections)),
                (Partial::Nothing, Product::Table(id)) => {
                    Cached::Table(Rc::new(Listing::new(Table::new(id, Order::Given, []))))
                }
                (Partial::Nothing, Product::Timeline(..)) => Cached::Timeline(Rc::default()),
                (Partial::Nothing, Product::LaunchDetails | Product::FileArguments(_)) => {
                    Cached::Sections(Rc::default())
                }
            };
            self.entries.push((request, cached));
        }
    }

    /// Drops the oldest results. Call it only between requests, so that none loses what was built for it.
    pub fn trim(&mut self) {
        self.entries.drain(..self.entries.len().saturating_sub(MAX_CACHED));
    }

    /// Drops the results for other ranges, since each range that is dragged would leave large tables behind.
    pub fn keep_only_range(&mut self, range: Option<(i64, i64)>) {
        self.entries.retain(|(request, _)| request.scope.filter().range.is_none_or(|other| Some(other) == range));
    }

    pub fn table(
        &mut self,
        run: &Run,
        id: TableId,
        selected: Option<&SelectedRow>,
    ) -> Result<Rc<Listing>, AnswerError> {
        Ok(self.tables_for(vec![PartRequest::new(run, Product::Table(id), selected)])?.remove(0))
    }

    /// Asks for several together, so that the stores work on all of them in one go.
    pub fn tables(&mut self, run: &Run, ids: &[TableId]) -> Result<Vec<Rc<Listing>>, AnswerError> {
        self.tables_for(ids.iter().map(|&id| PartRequest::new(run, Product::Table(id), None)).collect())
    }

    /// Like [`Self::tables`], but leaves out those that cannot honour the filter. The totals must honour it.
    pub fn tables_that_filter(&mut self, run: &Run, ids: &[TableId]) -> Result<Vec<Rc<Listing>>, AnswerError> {
        match self.tables(run, ids) {
            Err(AnswerError::Filter(_)) => self.table(run, TableId::TOTALS, None)?,
            all => return all,
        };
        let mut listings = Vec::new();
        for &id in ids {
            match self.table(run, id, None) {
                Err(AnswerError::Filter(_)) => {}
                listing => listings.push(listing?),
            }
        }
        Ok(listings)
    }

    fn tables_for(&mut self, mut requests: Vec<PartRequest>) -> Result<Vec<Rc<Listing>>, AnswerError> {
        // The waiting in collectives shows only once the calls of all ranks are merged.
        let is_of_ranks =
            |request: &PartRequest| request.product == Product::Table(TableId::COLLECTIVES) && request.parts.len() > 1;
        let collectives = requests.iter().position(is_of_ranks);
        if let Some(position) = collectives {
            requests
                .push(PartRequest { product: Product::Table(TableId::COLLECTIVE_CALLS), ..requests[position].clone() });
        }
        let table = |cached| if let Cached::Table(listing) = cached { Some(listing) } else { None };
        let mut listings: Vec<Rc<Listing>> = self.fetch(requests)?.into_iter().filter_map(table).collect();
        if let Some(position) = collectives
            && let Some(calls) = listings.pop()
            && let Some(with_waits) = add_waits(&listings[position].table, &calls.table)
        {
            listings[position] = Rc::new(Listing::new(with_waits));
        }
        Ok(listings)
    }

    pub fn timeline(&mut self, request: PartRequest) -> Result<Rc<TimelineData>, AnswerError> {
        match self.fetch(vec![request])?.pop() {
            Some(Cached::Timeline(data)) => Ok(data),
            _ => Ok(Rc::default()),
        }
    }

    /// For a viewport, which is seldom asked for twice and would push other results out.
    pub fn timeline_once(&mut self, request: PartRequest) -> Result<TimelineData, AnswerError> {
        let data = self.timeline(request)?;
        self.entries.pop();
        Ok(Rc::unwrap_or_clone(data))
    }

    pub fn launch_details(&mut self, run: &Run, launch: Option<&SelectedRow>) -> Result<Vec<Section>, AnswerError> {
        self.sections(PartRequest::new(run, Product::LaunchDetails, launch))
    }

    pub fn sections(&mut self, request: PartRequest) -> Result<Vec<Section>, AnswerError> {
        match self.fetch(vec![request])?.pop() {
            Some(Cached::Sections(sections)) => Ok(Rc::unwrap_or_clone(sections)),
            _ => Ok(Vec::new()),
        }
    }

    /// A table that `derive` makes from others. The latest is kept, since scrolling asks for it again and again.
    pub fn derived(
        &mut self,
        run: &Run,
        id: TableId,
        derive: impl FnOnce(&mut Self) -> Result<Table, AnswerError>,
    ) -> Result<Rc<Listing>, AnswerError> {
        if let Some((_, _, listing)) = self.derived.as_ref().filter(|(of, table, _)| of == run && *table == id) {
            return Ok(listing.clone());
        }
        let listing = Rc::new(Listing::new(derive(self)?));
        self.derived = Some((run.clone(), id, listing.clone()));
        Ok(listing)
    }

    /// The result of a query, which `run_query` gives. The latest is kept for scrolling, sorting and exports.
    pub fn queried(
        &mut self,
        run: &Run,
        query: &str,
        run_query: impl FnOnce(&mut Self) -> Result<Table, AnswerError>,
    ) -> Result<Rc<Listing>, AnswerError> {
        if let Some((_, _, listing)) = self.queried.as_ref().filter(|(of, text, _)| of == run && text == query) {
            return Ok(listing.clone());
        }
        let listing = Rc::new(Listing::new(run_query(self)?));
        // A look at a table's columns must not push out the result that is on screen.
        if !listing.table.is_empty() {
            self.queried = Some((run.clone(), query.into(), listing.clone()));
        }
        Ok(listing)
    }

    fn fetch(&mut self, requests: Vec<PartRequest>) -> Result<Vec<Cached>, AnswerError> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for request in requests {
            match self.entries.iter().position(|(cached, _)| *cached == request) {
                Some(at) => {
                    if let Cached::Refused(refusal) = self.entries[at].1 {
                        return Err(AnswerError::Filter(refusal));
                    }
                    found.push(self.entries[at].1.clone());
                    self.entries[at..].rotate_left(1);
                }
                None if missing.contains(&request) => {}
                None => missing.push(request),
            }
        }
        if missing.is_empty() {
            return Ok(found);
        }
        // One part is asked first, since the others might all be read again only to refuse the filter too.
        let is_costly = |request: &&PartRequest| {
            matches!(request.product, Product::Table(_))
                && request.parts.len() > MANY_PARTS
                && request.scope.filter().cuts_parts()
        };
        let probe = |request: &PartRequest| PartRequest { parts: request.parts[..1].into(), ..request.clone() };
        self.fetch(missing.iter().filter(is_costly).map(probe).collect())?;
        let batches = missing.chunk_by(|a, b| a.parts == b.parts).map(|requests| Batch(requests.into()));
        Err(AnswerError::Missing(batches.collect()))
    }
}
