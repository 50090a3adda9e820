//! Answers requests from merged tables, which it caches.

use super::grouping::group;
use crate::analysis::Scope;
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

/// A table that the stores must build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub parts: Vec<PartId>,
    pub table: String,
    pub scope: Scope,
    /// The run's first event, from which moments count.
    origin_ns: i64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Halt {
    /// Supply these, and ask again.
    Needs(Vec<Need>),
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
        Self {
            parts: run.parts.iter().copied().filter(|part| only.is_none_or(|only| part.number() == only)).collect(),
            table: table.into(),
            scope: Scope { focus: focus.cloned(), settings: run.settings.clone(), viewport: None },
            origin_ns: run.about.start_ns.unwrap_or(0),
        }
    }
}

impl Desk {
    pub fn answer(&mut self, request: &Request) -> Result<Reply, Halt> {
        let reply = match request {
            Request::Screen { run, place } => Reply::Screen(self.screen(run, place)?),
            Request::Window { run, rows, offset, count } => {
                Reply::Window(self.listing(run, rows)?.window(&rows.selection, *offset, *count))
            }
            Request::Slices { run, rows, viewport } => {
                let mut need = Need::new(run, &rows.table, rows.focus.as_ref());
                need.scope.viewport = Some(*viewport);
                need.parts.retain(|&part| viewport.shows(part));
                let listing = self.fetch(vec![need])?.remove(0);
                // A viewport is seldom asked for twice, and would push other tables out.
                self.cache.pop();
                Reply::Slices(super::timeline::slices(&listing.table))
            }
            Request::Export { run, rows, format } => {
                Reply::Text(self.listing(run, rows)?.export(&rows.selection, *format))
            }
            Request::Summary { runs, top, also } => Reply::Text(self.summary(runs, *top, also.as_deref())?.to_json()),
            Request::KokkosJson { run } => Reply::Text(self.kokkos_json(run)?),
            Request::Group { parts, grouping } => Reply::Runs(group(parts, *grouping)),
        };
        self.cache.drain(..self.cache.len().saturating_sub(CACHED_TABLES));
        Ok(reply)
    }

    /// Takes what each store built for a need.
    pub fn supply(&mut self, need: Need, tables: Vec<Table>) {
        let mut table = Table::merged(tables).unwrap_or_else(|| Table::new(&need.table, Order::Given, []));
        table.shift_moments(need.origin_ns.saturating_neg());
        self.cache.push((need, Rc::new(Listing::new(table))));
    }

    pub(super) fn listing(&mut self, run: &Run, rows: &Rows) -> Result<Rc<Listing>, Halt> {
        match &run.baseline {
            Some(before) => self.compared_listing(before, run, &rows.table),
            None => Ok(self.fetch(vec![Need::new(run, &rows.table, rows.focus.as_ref())])?.remove(0)),
        }
    }

    /// Whole tables, asked for together so that the stores work on all of them in one go.
    pub(super) fn listings(&mut self, run: &Run, names: &[&str]) -> Result<Vec<Rc<Listing>>, Halt> {
        self.fetch(names.iter().map(|name| Need::new(run, name, None)).collect())
    }

    fn fetch(&mut self, needs: Vec<Need>) -> Result<Vec<Rc<Listing>>, Halt> {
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
        if missing.is_empty() { Ok(found) } else { Err(Halt::Needs(missing)) }
    }

    pub(super) fn findings(&mut self, run: &Run) -> Result<Vec<Finding>, Halt> {
        match &run.findings {
            Some(saved) => Ok(saved.clone()),
            None => Ok(findings::find(&Evidence(self.listings(run, &findings::tables_needed(|name| run.has(name)))?))),
        }
    }

    fn summary(&mut self, runs: &[Run], top: Option<usize>, also: Option<&str>) -> Result<Summary, Halt> {
        let mut gathered = Vec::new();
        for run in runs {
            // A table that this release does not know came from a summary, and goes back into one.
            let is_saved = |name: &&str| Some(*name) == also || table_info(name).is_none_or(|info| info.is_saved());
            let names: Vec<&str> = run.tables.iter().map(String::as_str).filter(is_saved).collect();
            gathered.push((run, self.listings(run, &names)?, self.findings(run)?));
        }
        let saved = gathered.into_iter().map(|(run, listings, findings)| {
            let tables = listings.iter().map(|listing| listing.table.cut(top.unwrap_or(usize::MAX)));
            SavedRun::new(run.about.clone(), findings, tables.collect())
        });
        Ok(Summary::new(saved.collect()))
    }
}
