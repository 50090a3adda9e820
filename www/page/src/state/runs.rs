//! An open run's identity, and a name that tells it from the others.

use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;
use tracedrop::base::{counted, fingerprint};
use tracedrop::run::{PartInfo, Run};

/// An id ends with this and a hash, so that it can be told from a position and can name a run that is not open.
const HASH_MARK: char = '.';
const LONGEST_NAME_IN_ID: usize = 60;

#[derive(Clone, PartialEq)]
pub struct OpenRun {
    /// The same wherever the same files are opened.
    pub id: String,
    pub run: Arc<Run>,
    /// The name that its files give it. Nothing once the user has chosen another.
    pub own_name: Option<String>,
}

/// The files that were given together, as `page.js` describes them.
#[derive(Deserialize)]
pub struct FileSet {
    /// Names the set in the browser's storage.
    pub key: String,
    /// Each file's path, and a stamp of its content or of its address.
    pub files: Vec<(String, String)>,
    /// They came from addresses, whose content may change while links to them should still work.
    pub are_linked: bool,
    pub bytes: f64,
}

#[derive(Clone)]
pub struct OpenPart {
    pub info: PartInfo,
    /// The key of its [`FileSet`].
    pub set: String,
    /// The position of its file in that set.
    pub position: usize,
    pub is_large: bool,
    identity: u64,
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

impl OpenPart {
    /// Below this, any screen comes at once.
    const LARGE_BYTES: f64 = 4e6;

    pub fn all_of(parts: Vec<PartInfo>, set: &FileSet) -> Vec<Self> {
        // A part is named after a file, a folder of files, or an entry of an archive.
        let mut stamps: HashMap<&str, (usize, u64)> = HashMap::new();
        for (position, (path, stamp)) in set.files.iter().enumerate() {
            for path in folders(path).chain([""]) {
                let (_, sum) = stamps.entry(path).or_insert((position, 0));
                *sum = sum.wrapping_add(fingerprint(stamp.bytes()));
            }
        }
        let open = |info: PartInfo| {
            let found = folders(&info.path).chain([""]).find_map(|path| stamps.get(path));
            let (position, stamp) = found.copied().unwrap_or_default();
            let name = info.path.rsplit('/').next().unwrap_or_default();
            let times = (!set.are_linked).then_some((info.about.start_ns, info.duration_ns));
            let identity = fingerprint(format!("{stamp} {name} {} {times:?}", info.id.1).bytes());
            Self { info, set: set.key.clone(), position, is_large: set.bytes >= Self::LARGE_BYTES, identity }
        };
        parts.into_iter().map(open).collect()
    }

    /// Finds the part again when its set is read anew.
    pub fn key(&self) -> u64 {
        fingerprint(self.info.path.bytes().chain(self.info.id.1.to_le_bytes()))
    }
}

/// A run's name and a hash of its parts. `is_taken` tells of the ids in use, since one file can be opened twice.
pub fn run_id(run: &Run, parts: &[OpenPart], is_taken: impl Fn(&str) -> bool) -> String {
    let name = run.about.name.rsplit('/').next().unwrap_or_default();
    let name: String = name.chars().take(LONGEST_NAME_IN_ID).collect();
    let hash = parts.iter().fold(0_u64, |sum, part| sum.wrapping_add(part.identity));
    let mut ids = (0..).map(|copy: u64| format!("{name}{HASH_MARK}{:08x}", (hash >> 32).wrapping_add(copy) as u32));
    ids.find(|id| !is_taken(id)).unwrap_or_default()
}

pub fn name_in_id(id: &str) -> &str {
    id.rsplit_once(HASH_MARK).map_or(id, |(name, _)| name)
}

/// For runs of one name, each with its first part's path, names that differ: by the folder in which their paths differ,
/// else by date, else by size, else by number.
pub fn distinct_names(name: &str, runs: &[(&Run, &str)]) -> Vec<String> {
    let are_distinct = |names: &Vec<String>| (1..names.len()).all(|at| !names[..at].contains(&names[at]));
    let folder = |depth: usize, path: &str| {
        let above = path.rfind(name).map_or(path, |at| &path[..at]);
        above.trim_end_matches('/').rsplit('/').nth(depth).filter(|folder| !folder.is_empty()).map(String::from)
    };
    let by_folder =
        (0..8).map(|depth| runs.iter().map(|(_, path)| Some(format!("{}/{name}", folder(depth, path)?))).collect());
    let by_date = [10, 16, 19].map(|letters| {
        let date = |run: &Run| Some(run.about.date.as_ref()?.get(..letters)?.replace('T', " "));
        runs.iter().map(|(run, _)| Some(format!("{name} ({})", date(run)?))).collect()
    });
    let by_size = runs.iter().map(|(run, _)| Some(format!("{name} ({})", counted(run.parts.len(), "file")))).collect();
    let candidates: Vec<Option<Vec<String>>> = by_folder.chain(by_date).chain([by_size]).collect();
    let numbered = |number| if number == 1 { name.into() } else { format!("{name} ({number})") };
    candidates.into_iter().flatten().find(are_distinct).unwrap_or_else(|| (1..=runs.len()).map(numbered).collect())
}
