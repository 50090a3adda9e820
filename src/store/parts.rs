//! Reads jobs, and keeps their parts as a cache under a memory budget.

use super::file_arguments::file_arguments;
use super::request::{Accumulator, Partial};
use super::{Batch, BatchResults, Feed, PartRequest, Product};
use crate::analysis::{self, Scope};
use crate::base::{ImportError, Interrupt};
use crate::catalog::table_info;
use crate::import::{FormatId, Imported, Job, JobDetails, Reader, formats};
use crate::input::Input;
use crate::model::Part;
use crate::run::{PartId, PartInfo, Run, Settings};
use crate::table::{Merger, Table, TableId};
use foldhash::{HashMap, HashSet};
use std::collections::VecDeque;
use std::io::BufRead;

/// The summary tables of parts that were evicted, so that the usual questions need no second reading.
#[derive(Default)]
struct Folded {
    parts: Vec<PartId>,
    tables: HashMap<TableId, Merger>,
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
    /// Makes [`Self::build`] fail before the next part.
    pub interrupt: Interrupt,
}

fn memory_bytes(parts: &[Part]) -> usize {
    parts.iter().map(Part::memory_bytes).sum()
}

impl Store {
    /// The latest job is held whatever its size.
    pub fn new(input: Input, budget_bytes: usize) -> Self {
        let (jobs, held, oldest_first, folded, evicted, interrupt) = Default::default();
        Self { input, budget_bytes, held_bytes: 0, jobs, held, oldest_first, folded, evicted, interrupt }
    }

    pub fn read(&mut self, id: u32, job: Job) -> Result<Vec<PartInfo>, ImportError> {
        let imported = self.import(&job);
        self.hold(id, job, imported)
    }

    /// Like [`Self::read`], for a job whose bytes the caller has fed.
    pub fn finish(&mut self, id: u32, job: Job, feed: Feed) -> Result<Vec<PartInfo>, ImportError> {
        let imported = feed.finish(&job, &self.input);
        self.hold(id, job, imported)
    }

    /// Takes over a job that a lost worker had read. It is read again when a table needs it.
    pub fn adopt(&mut self, id: u32, job: Job) {
        self.jobs.insert(id, job);
    }

    /// Holds a part that has no file to be read from again, and so is never evicted.
    pub fn keep(&mut self, part: Part) {
        let id = part.info.id.0;
        self.jobs.insert(id, Job { format: FormatId::Summary, sources: Vec::new(), details: JobDetails::None });
        self.held.insert(id, vec![part]);
    }

    /// The tables of one part that a summary holds, ready to be merged with those of others.
    pub fn summary_tables(&mut self, part: &PartInfo, settings: &Settings) -> Result<Vec<Table>, ImportError> {
        let run = Run { parts: vec![part.id], settings: settings.clone(), ..Run::default() };
        let saved = part.tables.iter().filter(|&&id| table_info(id).is_none_or(|info| info.is_saved()));
        let batch = Batch(saved.map(|&id| PartRequest::new(&run, Product::Table(id), None)).collect());
        let mut tables = Vec::new();
        for partial in self.build(&batch)? {
            if let Partial::Table(table) = partial {
                tables.push(table);
            }
        }
        Ok(tables)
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
            None => Err(ImportError::unreadable("This build of tracedrop has no reader for it.")),
        }
    }

    fn hold(&mut self, id: u32, job: Job, imported: Imported) -> Result<Vec<PartInfo>, ImportError> {
        let damage = self.input.take_damage();
        let mut parts = imported.map_err(|refusal| match damage.iter().next() {
            Some(notice) => ImportError::unreadable(format!("{} Copy it again.", notice.message)).of(&notice.file),
            None => refusal.of(job.path()),
        })?;
        for (index, part) in parts.iter_mut().enumerate() {
            part.info.id = PartId(id, index as u32);
            if part.info.path.is_empty() {
                part.info.path = job.path().into();
            }
            part.info.about.notices.extend(&damage);
            part.info.about.notices.name_file(&part.info.path);
            part.classify();
            part.info.collective_ends = part.collective_ends();
            if let Some((start, end)) = part.kept_extent() {
                part.info.about.start_ns = part.info.about.start_ns.or(Some(part.moment(start)));
                part.info.duration_ns = end.saturating_sub(start);
                let names = part.steps().iter().map(|step| part.strings.text(step.name));
                part.info.step_numbers = crate::run::step_numbers(names);
            }
            part.info.tables = analysis::tables_of(part);
            part.info.timelines = analysis::timelines_of(part);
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
        let mut parts = self.held.remove(&id).unwrap_or_default();
        self.held_bytes -= memory_bytes(&parts);
        if !self.evicted.insert(id) {
            return;
        }
        for part in &mut parts {
            Scope::default().prepare(part);
            let folded = self.folded.entry(part.info.group.clone().ok_or(part.info.id)).or_default();
            folded.parts.push(part.info.id);
            for &id in part.info.tables.iter().filter(|&&id| is_folded(id)) {
                let merger = folded.tables.entry(id).or_default();
                for table in analysis::build(id, part, &Scope::default()).unwrap_or_default() {
                    merger.add(table);
                }
            }
        }
    }

    /// Each product of a batch, added up over those of its parts that are here.
    pub fn build(&mut self, batch: &Batch) -> Result<BatchResults, ImportError> {
        let mut sums: Vec<_> = batch.0.iter().map(|request| self.sum_of_folded(request)).collect();
        for id in batch.parts() {
            if self.interrupt.is_requested() {
                return Err(ImportError::unreadable(Interrupt::MESSAGE));
            }
            let is_wanted = |(sum, unread): &(Accumulator, HashSet<PartId>)| unread.contains(id) && !sum.is_refused();
            let Some(job) = self.jobs.get(&id.0).filter(|_| sums.iter().any(is_wanted)) else { continue };
            if !self.held.contains_key(&id.0) {
                self.read(id.0, job.clone())?;
            }
            let changed = || ImportError::unreadable("It has changed since it was opened. Open it again.");
            let part = self.held.get_mut(&id.0).and_then(|parts| parts.get_mut(id.1 as usize));
            let part = part.ok_or_else(|| changed().of(self.jobs[&id.0].path()))?;
            for (request, sum) in batch.0.iter().zip(&mut sums).filter(|(_, sum)| is_wanted(sum)) {
                request.scope.prepare(part);
                sum.0.add_part(part, request);
                if let Product::FileArguments(event) = request.product {
                    sum.0.add(Partial::Sections(vec![file_arguments(&self.jobs[&id.0], &self.input, part, event)?]));
                }
            }
        }
        Ok(sums.into_iter().map(|(sum, _)| sum.finish()).collect())
    }

    /// What evicted parts have left of a table, and the parts that this does not cover.
    fn sum_of_folded(&self, request: &PartRequest) -> (Accumulator, HashSet<PartId>) {
        let mut unread: HashSet<PartId> = request.parts.iter().copied().collect();
        let mut sum = Accumulator::default();
        if let Product::Table(id) = request.product
            && request.scope == Scope::default()
            && is_folded(id)
        {
            for folded in self.folded.values() {
                if !folded.parts.iter().all(|part| unread.contains(part)) {
                    continue;
                }
                for part in &folded.parts {
                    unread.remove(part);
                }
                if let Some(table) = folded.tables.get(&id).cloned().and_then(Merger::into_table) {
                    sum.table.add(table);
                }
            }
        }
        (sum, unread)
    }
}

fn is_folded(table: TableId) -> bool {
    table_info(table).is_some_and(|info| info.is_saved())
}
