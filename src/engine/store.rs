//! Reads jobs, and keeps their parts as a cache under a memory budget.

use super::desk::Need;
use super::{Batch, Feed, Share};
use crate::analysis::{self, Scope};
use crate::catalog::table_info;
use crate::import::{Imported, Reader, formats};
use crate::input::{Input, Job};
use crate::model::Part;
use crate::notice::Refusal;
use crate::run::{PartId, PartInfo};
use crate::table::Merger;
use foldhash::{HashMap, HashSet};
use std::collections::VecDeque;
use std::io::BufRead;

/// The summary tables of parts that were evicted, so that the usual questions need no second reading.
#[derive(Default)]
struct Folded {
    parts: Vec<PartId>,
    tables: HashMap<String, Merger>,
}

pub struct Store {
    input: Input,
    budget_bytes: usize,
    held_bytes: usize,
    jobs: HashMap<u32, Job>,
    held: HashMap<u32, Vec<Part>>,
    oldest_first: VecDeque<u32>,
    /// By group; a part without one has its own.
    folded: HashMap<Result<String, PartId>, Folded>,
    evicted: HashSet<u32>,
}

fn memory_bytes(parts: &[Part]) -> usize {
    parts.iter().map(Part::memory_bytes).sum()
}

impl Store {
    /// The latest job is held whatever its size.
    pub fn new(input: Input, budget_bytes: usize) -> Self {
        let (jobs, held, oldest_first, folded, evicted) = Default::default();
        Self { input, budget_bytes, held_bytes: 0, jobs, held, oldest_first, folded, evicted }
    }

    pub fn read(&mut self, id: u32, job: Job) -> Result<Vec<PartInfo>, Refusal> {
        let imported = self.import(&job);
        self.hold(id, job, imported)
    }

    /// Like [`Self::read`], for a job whose bytes the caller has fed.
    pub fn finish(&mut self, id: u32, job: Job, feed: Feed) -> Result<Vec<PartInfo>, Refusal> {
        let imported = feed.finish(&job, &self.input);
        self.hold(id, job, imported)
    }

    /// Takes over a job that a lost worker had read. It is read again when a table needs it.
    pub fn adopt(&mut self, id: u32, job: Job) {
        self.jobs.insert(id, job);
    }

    pub fn has(&self, part: PartId) -> bool {
        self.jobs.contains_key(&part.0)
    }

    fn import(&self, job: &Job) -> Imported {
        match formats().find(|format| format.id == job.format).map(|format| &format.reader) {
            Some(Reader::Pulling(read)) => read(job, &self.input),
            Some(Reader::Streaming(begin)) => {
                let (mut stream, mut bytes) = (begin(job), self.input.read(&job.sources[0])?);
                while let chunk @ [_, ..] = bytes.fill_buf()? {
                    let length = chunk.len();
                    stream.push(chunk);
                    bytes.consume(length);
                }
                stream.finish()
            }
            None => Err(Refusal::unreadable("This build of tracedrop has no reader for it.")),
        }
    }

    fn hold(&mut self, id: u32, job: Job, imported: Imported) -> Result<Vec<PartInfo>, Refusal> {
        let damage = self.input.take_damage();
        let mut parts = imported.map_err(|refusal| match damage.iter().next() {
            Some(notice) => Refusal::unreadable(format!("{} Copy it again.", notice.message)).of(&notice.file),
            None => refusal.of(job.path()),
        })?;
        for (index, part) in parts.iter_mut().enumerate() {
            part.info.id = PartId(id, index as u32);
            if part.info.path.is_empty() {
                part.info.path = job.path().into();
            }
            part.info.about.notices.extend(&damage);
            part.info.about.notices.name_file(&part.info.path);
            if let Some((start, end)) = part.kept_extent() {
                part.info.about.start_ns = part.info.about.start_ns.or(Some(part.moment(start)));
                part.info.duration_ns = end.saturating_sub(start);
                let names = part.steps().iter().map(|&row| part.strings.text(part.spans.name[row]));
                part.info.step_numbers = crate::run::step_numbers(names);
            }
            part.info.tables = analysis::tables_of(part);
        }
        let infos = parts.iter().map(|part| part.info.clone()).collect();
        self.held_bytes += memory_bytes(&parts);
        self.jobs.insert(id, job);
        self.held.insert(id, parts);
        while self.held_bytes > self.budget_bytes
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.evict(oldest);
        }
        self.oldest_first.push_back(id);
        Ok(infos)
    }

    fn evict(&mut self, id: u32) {
        let parts = self.held.remove(&id).unwrap_or_default();
        self.held_bytes -= memory_bytes(&parts);
        if !self.evicted.insert(id) {
            return;
        }
        for part in &parts {
            let folded = self.folded.entry(part.info.group.clone().ok_or(part.info.id)).or_default();
            folded.parts.push(part.info.id);
            for name in part.info.tables.iter().filter(|name| is_folded(name)) {
                let merger = folded.tables.entry(name.clone()).or_default();
                analysis::build(name, part, &Scope::default()).into_iter().for_each(|table| merger.add(table));
            }
        }
    }

    /// Each needed table, summed over those of the batch's parts that are here.
    pub fn share(&mut self, batch: &Batch) -> Result<Share, Refusal> {
        let mut sums: Vec<_> = batch.0.iter().map(|need| self.sum_of_folded(need)).collect();
        for id in batch.parts() {
            let is_wanted = sums.iter().any(|(_, unread)| unread.contains(id));
            let Some(job) = self.jobs.get(&id.0).filter(|_| is_wanted) else { continue };
            if !self.held.contains_key(&id.0) {
                self.read(id.0, job.clone())?;
            }
            let changed = || Refusal::unreadable("It has changed since it was opened. Open it again.");
            let part = self.held[&id.0].get(id.1 as usize).ok_or_else(|| changed().of(self.jobs[&id.0].path()))?;
            for (need, (sum, _)) in batch.0.iter().zip(&mut sums).filter(|(_, (_, unread))| unread.contains(id)) {
                analysis::build(&need.table, part, &need.scope).into_iter().for_each(|table| sum.add(table));
            }
        }
        Ok(sums.into_iter().map(|(sum, _)| sum.into_table()).collect())
    }

    /// What evicted parts have left of a table, and the parts that this does not cover.
    fn sum_of_folded(&self, need: &Need) -> (Merger, HashSet<PartId>) {
        let mut wanted: HashSet<PartId> = need.parts.iter().copied().collect();
        let mut sum = Merger::default();
        if need.scope == Scope::default() && is_folded(&need.table) {
            for folded in self.folded.values() {
                if folded.parts.iter().all(|part| wanted.contains(part)) {
                    folded.parts.iter().for_each(|part| _ = wanted.remove(part));
                    let table = folded.tables.get(&need.table).cloned().and_then(Merger::into_table);
                    table.into_iter().for_each(|table| sum.add(table));
                }
            }
        }
        (sum, wanted)
    }
}

fn is_folded(table: &str) -> bool {
    table_info(table).is_some_and(|info| info.is_saved())
}
