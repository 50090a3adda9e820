//! Finds the files of a drop that only repeat another, so that their records count once.
//!
//! Equal bytes alone make no copy: two ranks can write the same file, and two builds share every trace that was not
//! compiled again. So names and places choose the candidates, and only those are read and compared.

use crate::input::{Input, Source};
use std::hash::BuildHasher;
use std::io::{self, BufRead};

/// Small, since files that are no copies differ early.
const COMPARED_BYTES: u64 = 256 << 10;
/// Endings that a copy may gain or lose.
const EXTENSIONS: &str = "gz gzip zst zstd bak old orig json csv dat db sqlite log txt ncu-rep ncu-repz nsys-rep qdrep";
/// What browsers and file managers add to the name of a copy.
const COPY_MARKS: [&str; 4] = [" - copy", " copy", " (", "("];

/// A file that some importer wants.
pub struct Candidate {
    pub source: Source,
    /// Its position among the plan's entries.
    pub entry: usize,
    /// The position of the innermost archive that holds it, among those of the drop.
    pub archive: Option<usize>,
    /// False where only reading it can tell whether it is a profiler's file.
    pub is_recognised: bool,
    /// Of the unpacked bytes that were read to tell its format.
    pub head_hash: u64,
}

pub fn hash_of(head: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(head)
}

/// For each candidate, the position of the one that it repeats. Following these positions ends at one that is kept.
pub fn originals(input: &Input, files: &[Candidate]) -> Vec<Option<usize>> {
    let names = files.iter().map(|file| original_name(&file.source)).collect();
    let mut search = Search { input, files, names, originals: vec![None; files.len()] };
    search.within_folders();
    if files.iter().any(|file| file.archive.is_some()) {
        search.across_archives();
    }
    search.originals
}

/// A file's name without what copying or packing it may have changed.
fn original_name(source: &Source) -> String {
    let lower_case = source.file_name().to_ascii_lowercase();
    let mut pieces: Vec<&str> = Vec::new();
    for piece in lower_case.split('.') {
        let mark = COPY_MARKS.iter().find_map(|mark| piece.find(mark));
        let piece = &piece[..mark.unwrap_or(piece.len())];
        if pieces.is_empty() || !EXTENSIONS.split(' ').any(|extension| extension == piece) {
            pieces.push(piece);
        }
    }
    pieces.join(".")
}

struct Search<'a> {
    input: &'a Input,
    files: &'a [Candidate],
    names: Vec<String>,
    originals: Vec<Option<usize>>,
}

impl Search<'_> {
    fn within_folders(&mut self) {
        let (files, names) = (self.files, &self.names);
        let place = |file: usize| (files[file].source.folder(), &names[file]);
        // The plainest file of a name comes first, and is the one that is kept.
        let plainness = |file: usize| (files[file].source.codecs.len(), files[file].source.path.len());
        let mut order: Vec<usize> = (0..files.len()).collect();
        order.sort_by_key(|&file| (place(file), plainness(file)));
        for namesakes in order.chunk_by(|&a, &b| place(a) == place(b)) {
            for (at, &file) in namesakes.iter().enumerate() {
                let mut kept = namesakes[..at].iter().copied().filter(|&earlier| self.originals[earlier].is_none());
                self.originals[file] = kept.find(|&earlier| self.repeats(file, earlier));
            }
        }
    }

    /// An archive, or all that lies outside archives, is passed over only as a whole. If it holds any recording of
    /// its own, the files that it shares with the rest may belong to that recording too.
    fn across_archives(&mut self) {
        let files = self.files;
        let mut by_start: foldhash::HashMap<(&str, u64), Vec<usize>> = Default::default();
        let mut by_archive: std::collections::BTreeMap<Option<usize>, Vec<usize>> = Default::default();
        for file in (0..files.len()).filter(|&file| self.originals[file].is_none()) {
            by_start.entry((&self.names[file], files[file].head_hash)).or_default().push(file);
            by_archive.entry(files[file].archive).or_default().push(file);
        }
        for (archive, members) in by_archive.into_iter().rev() {
            let lookalikes = |member: usize| {
                let alike = by_start[&(self.names[member].as_str(), files[member].head_hash)].iter().copied();
                alike.filter(|&other| files[other].archive != archive && self.originals[other].is_none())
            };
            let is_own = |member: usize, original: Option<usize>| files[member].is_recognised && original.is_none();
            if members.iter().any(|&member| is_own(member, lookalikes(member).next())) {
                continue;
            }
            let compare = |&member: &usize| {
                let original = lookalikes(member).find(|&other| self.repeats(member, other));
                (!is_own(member, original)).then_some((member, original))
            };
            let copies: Option<Vec<_>> = members.iter().map(compare).collect();
            for (member, original) in copies.unwrap_or_default() {
                self.originals[member] = original;
            }
        }
    }

    fn repeats(&self, copy: usize, original: usize) -> bool {
        let (copy, original) = (&self.files[copy], &self.files[original]);
        let is_plain = copy.source.codecs.is_empty() && original.source.codecs.is_empty();
        if is_plain && copy.source.size != original.source.size {
            return false;
        }
        // A compressed copy that was cut off has a shorter head.
        let is_compressed = copy.source.is_compressed() || original.source.is_compressed();
        let may_be_cut = is_compressed && copy.source.file_name() == original.source.file_name();
        let is_worth_reading = may_be_cut || copy.head_hash == original.head_hash;
        // The job that reads a file reports an error in it.
        is_worth_reading && holds_nothing_new(self.input, &copy.source, &original.source).unwrap_or(false)
    }
}

/// Whether `copy` unpacks to the bytes of `original`, or to their start before its compression breaks off.
fn holds_nothing_new(input: &Input, copy: &Source, original: &Source) -> io::Result<bool> {
    input.take_damage();
    let mut copied = input.read_by(copy, COMPARED_BYTES)?;
    let mut written = input.read_by(original, COMPARED_BYTES)?;
    loop {
        let (ours, theirs) = (copied.fill_buf()?, written.fill_buf()?);
        if ours.is_empty() {
            return Ok(theirs.is_empty() || input.take_damage().iter().any(|notice| notice.file == copy.path));
        }
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(false);
        }
        copied.consume(length);
        written.consume(length);
    }
}
