//! Answers requests from merged tables, which it caches.

use super::grouping::group;
use super::screens::unless_unfiltered;
use super::views::MOST_PARTS_DRAWN;
use crate::analysis::{REFUSED_FILTER, Scope};
use crate::catalog::table_info;
use crate::findings::{self, Evidence, Finding};
use crate::protocol::{Focus, Reply, Request, Rows};
use crate::run::{PartId, Run};
use crate::summary::{SavedRun, Summary};
use crate::table::{Listing, Order, Table};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// How many tables stay cached between requests.
const CACHED_TABLES: usize = 48;

/// How the message begins when a table cannot honour the filter.
pub(super) const UNFILTERED: &str = "The filter cannot apply here";

/// A table that the stores must build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Need {
    pub parts: Vec<PartId>,
    pub table: String,
    pub scope: Scope,
    /// The run's first event, from which moments count.
    origin_ns: i64,
}

/// Tables of the same parts, built together so that a part that is not in memory is read once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Batch(pub(super) Vec<Need>);

/// What one store built of each table of a batch.
pub type Share = Vec<Option<Table>>;

impl Batch {
    pub fn parts(&self) -> &[PartId] {
        self.0.first().map_or(&[], |need| &need.parts)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Halt {
    /// Supply these, and ask again.
    Needs(Vec<Batch>),
    Failed(String),
}

#[derive(Default)]
pub struct Desk {
    /// Least recently used first.
    cache: Vec<(Need, Rc<Listing>)>,
    /// The latest table that was compared with a baseline, and for which run.
    pub(super) compared: Option<(Run, Rc<Listing>)>,
}

impl Need {
    fn new(run: &Run, table: &str, focus: Option<&Focus>) -> Self {
        let only: Option<i64> = focus.and_then(|focus| focus.get("part")?.parse().ok());
        let origin_ns = run.about.start_ns.unwrap_or(0);
        let (focus, settings) = (focus.cloned(), run.settings.clone());
        Self {
            parts: run.parts.iter().copied().filter(|part| only.is_none_or(|only| part.number() == only)).collect(),
            table: table.into(),
            scope: Scope {
                focus,
                settings,
                has_build_range: run.filter().range.is_some() && run.has("step-lanes"),
                origin_ns: run.filter().range.map_or(0, |_| origin_ns),
                ..Scope::default()
            },
            origin_ns,
        }
    }

    pub(super) fn of_lanes(run: &Run, rows: &Rows) -> Self {
        let mut need = Self::new(run, &rows.table, rows.focus.as_ref());
        (need.scope.origin_ns, need.scope.search) = (need.origin_ns, rows.selection.filter.clone());
        if rows.table == "lanes" {
            need.parts.truncate(MOST_PARTS_DRAWN);
        }
        need
    }
}

/// Gives filtered launches the IDs that they have in the whole run. Both tables are in the order of those IDs.
fn take_launch_ids(filtered: &mut Table, whole: &Table) {
    let identity = |table: &Table| Some([table.column("part")?, table.column("activity")?]);
    let (Some(id), Some(ours), Some(theirs)) = (filtered.column("id"), identity(filtered), identity(whole)) else {
        return;
    };
    let mut positions = whole.rows();
    for row in filtered.rows() {
        let launch = ours.map(|column| filtered.cell(row, column).int());
        let position = positions.find(|&other| theirs.map(|column| whole.cell(other, column).int()) == launch);
        filtered.set(row, id, position.into());
    }
}

impl Desk {
    pub fn answer(&mut self, request: &Request) -> Result<Reply, Halt> {
        let reply = match request {
            Request::Screen { run, place } => Reply::Screen(self.screen(run, place)?),
            Request::Window { run, rows, offset, count } => {
                Reply::Window(self.listing(run, rows)?.window(&rows.selection, *offset, *count))
            }
            Request::Slices { run, rows, viewport } => Reply::Slices(self.slices(run, rows, *viewport)?),
            Request::Pick { run, rows, pick } => Reply::Picked(self.pick(run, rows, *pick)?),
            Request::Export { run, rows, format } => {
                Reply::Text(self.listing(run, rows)?.export(&rows.selection, *format))
            }
            Request::Summary { runs, top, also } => Reply::Text(self.summary(runs, *top, also.as_deref())?.to_json()),
            Request::KokkosJson { run } => Reply::Text(self.kokkos_json(&run.unfiltered())?),
            Request::Group { parts, grouping } => Reply::Runs(group(parts, *grouping)),
        };
        self.cache.drain(..self.cache.len().saturating_sub(CACHED_TABLES));
        if let Request::Screen { run, .. } = request {
            // Each range that is dragged would else leave its tables behind, some of them large.
            self.cache.retain(|(need, _)| need.scope.filter().range.is_none_or(|it| Some(it) == run.filter().range));
        }
        Ok(reply)
    }

    /// Takes each store's share of a batch.
    pub fn supply(&mut self, batch: Batch, mut shares: Vec<Share>) {
        for (at, need) in batch.0.into_iter().enumerate() {
            let tables: Vec<Table> = shares.iter_mut().filter_map(|share| share[at].take()).collect();
            let mut table = Table::merged(tables).unwrap_or_else(|| Table::new(&need.table, Order::Given, []));
            table.shift_moments(need.origin_ns.saturating_neg());
            let is_order = |(cached, _): &&(Need, _)| cached.table == "launch-order" && cached.parts == need.parts;
            if need.table == "launches"
                && need.scope.filter().is_active()
                && let Some((_, order)) = self.cache.iter().find(is_order)
            {
                take_launch_ids(&mut table, &order.table);
            }
            self.cache.push((need, Rc::new(Listing::new(table))));
        }
    }

    pub(super) fn listing(&mut self, run: &Run, rows: &Rows) -> Result<Rc<Listing>, Halt> {
        match run.filtered_baseline() {
            Some(before) => self.compared_listing(&before, run, &rows.table),
            None => {
                if rows.table == "launches" && run.filter().is_active() {
                    // Supplied first, since the filtered launches take their IDs from it as they arrive.
                    self.fetch(vec![Need::new(&run.unfiltered(), "launch-order", None)])?;
                }
                Ok(self.fetch(vec![Need::new(run, &rows.table, rows.focus.as_ref())])?.remove(0))
            }
        }
    }

    /// Whole tables, asked for together so that the stores work on all of them in one go.
    pub(super) fn listings(&mut self, run: &Run, names: &[&str]) -> Result<Vec<Rc<Listing>>, Halt> {
        self.fetch(names.iter().map(|name| Need::new(run, name, None)).collect())
    }

    /// Like [`Self::listings`], but leaves out the tables that cannot honour the filter. The totals must honour it.
    pub(super) fn listings_that_filter(&mut self, run: &Run, names: &[&str]) -> Result<Vec<Rc<Listing>>, Halt> {
        if let Ok(all) = unless_unfiltered(self.listings(run, names))? {
            return Ok(all);
        }
        self.listings(run, &["totals"])?;
        let mut listings = Vec::new();
        for name in names {
            listings.extend(unless_unfiltered(self.listings(run, &[name]))?.unwrap_or_default());
        }
        Ok(listings)
    }

    /// A viewport is seldom asked for twice, and would push other tables out.
    pub(super) fn fetch_once(&mut self, need: Need) -> Result<Rc<Listing>, Halt> {
        let listing = self.fetch(vec![need])?.remove(0);
        self.cache.pop();
        Ok(listing)
    }

    pub(super) fn fetch(&mut self, needs: Vec<Need>) -> Result<Vec<Rc<Listing>>, Halt> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for need in needs {
            match self.cache.iter().position(|(cached, _)| *cached == need) {
                Some(at) => {
                    found.push(self.cache[at].1.clone());
                    self.cache[at..].rotate_left(1);
                }
                None if missing.contains(&need) => {}
                None => missing.push(need),
            }
        }
        let refusal = found.iter().flat_map(|it| it.table.columns()).find(|column| column.id == REFUSED_FILTER);
        match refusal {
            Some(column) => {
                Err(Halt::Failed(format!("{UNFILTERED}: {}. Clear the filter to see the whole.", column.label)))
            }
            None if missing.is_empty() => Ok(found),
            None => {
                // One part is asked first, since the others might all be read again only to refuse the filter too.
                let is_costly = |need: &&Need| need.parts.len() > MOST_PARTS_DRAWN && need.scope.filter().cuts_parts();
                let probe = |need: &Need| Need { parts: need.parts[..1].into(), ..need.clone() };
                self.fetch(missing.iter().filter(is_costly).map(probe).collect())?;
                Err(Halt::Needs(missing.chunk_by(|a, b| a.parts == b.parts).map(|needs| Batch(needs.into())).collect()))
            }
        }
    }

    pub(super) fn findings(&mut self, run: &Run) -> Result<Vec<Finding>, Halt> {
        match run.findings.as_ref().filter(|_| !run.filter().is_active()) {
            Some(saved) => Ok(saved.clone()),
            None => {
                let names = findings::tables_needed(|name| run.has(name));
                Ok(findings::find(&Evidence(self.listings_that_filter(run, &names)?)))
            }
        }
    }

    fn summary(&mut self, runs: &[Run], top: Option<usize>, also: Option<&str>) -> Result<Summary, Halt> {
        let mut gathered = Vec::new();
        for run in runs.iter().map(|run| Run { baseline: None, ..run.clone() }) {
            // A table that this release does not know came from a summary, and goes back into one.
            let is_saved = |name: &&str| Some(*name) == also || table_info(name).is_none_or(|info| info.is_saved());
            let names: Vec<&str> = run.tables.iter().map(String::as_str).filter(is_saved).collect();
            let (listings, findings) = (self.listings_that_filter(&run, &names)?, self.findings(&run)?);
            gathered.push((run.about_under_filter(), listings, findings));
        }
        let saved = gathered.into_iter().map(|(about, listings, findings)| {
            let tables = listings.iter().map(|listing| listing.table.cut(top.unwrap_or(usize::MAX)));
            SavedRun::new(about, findings, tables.collect())
        });
        Ok(Summary::new(saved.collect()))
    }
}
