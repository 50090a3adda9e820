//! Unpacks a drop, tells each file's format by its content, and decides which files are read together.

mod copies;
mod lookalike;

pub use lookalike::refuse;

use crate::base::{ImportError, Notices};
use crate::import::{Format, FormatId, Job, Sniff, formats};
use crate::input::{Archive, Codec, Head, Input, MAX_FILES, MAX_LAYERS, Source, check_unpacked};
use copies::Candidate;
use serde::{Deserialize, Serialize};

/// A file that no job has taken yet.
pub struct Entry {
    pub source: Source,
    pub format: Result<&'static Format, ImportError>,
}

impl Entry {
    pub fn is(&self, format: FormatId) -> bool {
        self.format.as_ref().is_ok_and(|found| found.id == format)
    }
}

/// What the start of a file tells.
struct Sniffed {
    format: &'static Format,
    /// False where the format is only worth a try.
    is_recognised: bool,
    head_hash: u64,
}

/// A format's planner takes entries of any format and adds jobs. Each entry that is left becomes a job by itself.
pub struct Plan<'a> {
    pub input: &'a Input,
    pub entries: Vec<Entry>,
    pub planned: Planned,
    /// The paths of the archives that have been listed.
    pub archives: Vec<String>,
    /// The entries that may be copies of one another.
    candidates: Vec<Candidate>,
    /// Those that have been listed, whether or not they have been looked at.
    files: usize,
    /// Of the archives that have been unpacked.
    kept_bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Planned {
    pub jobs: Vec<Job>,
    pub refusals: Vec<ImportError>,
    /// About the drop as a whole. Every run of it carries them.
    pub notices: Notices,
    /// The first engine met a file that it does not know, and gave up. The full engine must plan anew.
    pub needs_full_engine: bool,
}

impl Plan<'_> {
    pub fn make(input: &Input, files: Vec<Source>) -> Planned {
        let first = files.first().map(|file| file.path.clone()).unwrap_or_default();
        let (entries, planned, archives, candidates) = Default::default();
        let mut plan = Plan { input, entries, planned, archives, candidates, files: 0, kept_bytes: 0 };
        plan.add(files, 0, None);
        if plan.planned.needs_full_engine {
            return plan.planned;
        }
        if plan.files > MAX_FILES {
            let message = format!("There are more files than the limit of {MAX_FILES}. Give a smaller folder.");
            return Planned { refusals: vec![ImportError::unreadable(message).of(&first)], ..Planned::default() };
        }
        plan.leave_out_copies();
        formats().filter_map(|format| format.plan).for_each(|planner| planner(&mut plan));
        for Entry { source, format } in plan.entries {
            match format {
                Ok(format) => plan.planned.jobs.push(Job::new(format, vec![source])),
                Err(refusal) => plan.planned.refusals.push(refusal.of(&source.path)),
            }
        }
        // Damage that sniffing met is met again, and reported, by the job that reads the file.
        input.take_damage();
        plan.planned
    }

    /// Removes the entries for which `wanted` holds, and gives their sources.
    pub fn take(&mut self, mut wanted: impl FnMut(&Entry) -> bool) -> Vec<Source> {
        self.entries.extract_if(.., |entry| wanted(entry)).map(|entry| entry.source).collect()
    }

    /// Tells in one notice why some files are not read.
    pub fn pass_over(&mut self, files: &[Source], code: &str, message: &str) {
        if let Some(first) = files.first() {
            self.planned.notices.add_for_files(&first.path, code, files.len() as u64, message);
        }
    }

    fn leave_out_copies(&mut self) {
        let candidates = std::mem::take(&mut self.candidates);
        let originals = copies::originals(self.input, &candidates);
        let mut is_copy = vec![false; self.entries.len()];
        for (candidate, original) in candidates.iter().zip(originals) {
            let Some(original) = original else { continue };
            is_copy[candidate.entry] = true;
            let mut notice = Notices::default();
            notice.add_for(&candidate.source.path, "repeated-file", 1, || {
                format!("Passed over: it is a copy of {}, so its records count once.", candidates[original].source.path)
            });
            self.planned.notices.extend(&notice);
        }
        let mut is_copy = is_copy.into_iter();
        self.entries.retain(|_| is_copy.next() == Some(false));
    }

    /// `archive` is the position in [`Self::archives`] of the one that holds the files.
    fn add(&mut self, files: Vec<Source>, layers: usize, archive: Option<usize>) {
        self.files += files.len();
        for mut source in files {
            if self.files > MAX_FILES || self.planned.needs_full_engine {
                return;
            }
            let Some(sniffed) = self.unpack(&mut source, layers).transpose() else { continue };
            if let Ok(Sniffed { is_recognised, head_hash, .. }) = sniffed {
                let entry = self.entries.len();
                self.candidates.push(Candidate { source: source.clone(), entry, archive, is_recognised, head_hash });
            }
            self.entries.push(Entry { source, format: sniffed.map(|sniffed| sniffed.format) });
        }
    }

    fn add_archive(&mut self, archive: Archive, source: &Source, layers: usize) -> Result<(), ImportError> {
        let mut source = source.clone();
        if !source.codecs.is_empty() {
            // Unpacked once, since reaching each file through the compression would take quadratic time.
            check_unpacked(self.kept_bytes)?;
            let (root, size) = self.input.storage.keep(&mut self.input.read(&source)?)?;
            self.planned.notices.extend(&self.input.take_damage());
            self.kept_bytes += size;
            source = Source::whole(&source.path, root, size);
        }
        let mut files = archive.list(self.input, &source, &mut self.planned.notices)?;
        if files.is_empty() {
            return Err(ImportError::unreadable("This archive holds no file that can be unpacked. Pack it again."));
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        self.archives.push(source.path);
        self.add(files, layers + 1, Some(self.archives.len() - 1));
        Ok(())
    }

    /// Gives the file's format, or nothing for an archive, whose files are added instead.
    fn unpack(&mut self, source: &mut Source, layers: usize) -> Result<Option<Sniffed>, ImportError> {
        if layers > MAX_LAYERS {
            let message = format!("It is packed in more than the limit of {MAX_LAYERS} layers. Unpack it first.");
            return Err(ImportError::unreadable(message));
        }
        self.input.take_damage();
        let bytes = self.input.head(source)?;
        if let Some(codec) = Codec::sniff(&bytes) {
            source.codecs.push(codec);
            return self.unpack(source, layers + 1);
        }
        let damage = self.input.take_damage();
        if let Some(archive) = Archive::sniff(&bytes) {
            return self.add_archive(archive, source, layers).map(|()| None);
        }
        let head = Head { bytes: &bytes, source, input: self.input };
        if let Some(codec) = Codec::sniff_text(&bytes)
            && !super::kokkos::is_dat(&head)
        {
            source.codecs.push(codec);
            return self.unpack(source, layers + 1);
        }
        let sniffed = |format, is_recognised| Sniffed { format, is_recognised, head_hash: copies::hash_of(&bytes) };
        let mut fallback = None;
        for format in formats() {
            match (format.sniff)(&head) {
                Sniff::Yes => {
                    self.planned.needs_full_engine |= format.id == FormatId::ForFullEngine;
                    return Ok(Some(sniffed(format, true)));
                }
                Sniff::Refuse(refusal) => return Err(refusal),
                Sniff::Perhaps => fallback = fallback.or(Some(format)),
                Sniff::No => {}
            }
        }
        match fallback {
            None if let Some(notice) = damage.iter().next() => {
                let cause = notice.message.split_inclusive(").").next().unwrap_or_default();
                Err(ImportError::unreadable(format!("{cause} Copy it again.")))
            }
            None => Err(lookalike::refuse(&head)),
            Some(format) => Ok(Some(sniffed(format, false))),
        }
    }
}
