//! Finds the root folder of each build in a drop.

use crate::import::{Entry, FormatId};
use foldhash::{HashMap, HashSet};

const MARKERS: [&str; 3] = [".ninja_log", "build.ninja", "CMakeCache.txt"];

/// The folders that a build system has marked as its own.
pub fn marked(entries: &[Entry]) -> HashSet<String> {
    let root_of = |entry: &Entry| {
        let folder = entry.source.folder();
        let is_marker = entry.is(FormatId::NinjaLog) || MARKERS.contains(&entry.source.file_name());
        let above_probe = || folder.split_once("CMakeFiles/").filter(|_| super::is_probe(&entry.source.path));
        is_marker.then_some(folder).or_else(|| Some(above_probe()?.0.trim_end_matches('/'))).map(String::from)
    };
    entries.iter().filter_map(root_of).collect()
}

/// From the outermost, which is empty, to the folder itself.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(folder.match_indices('/').map(|(at, _)| &folder[..at])).chain([folder])
}

/// The root of each entry: the outermost marked folder, since builds hold the builds of their dependencies.
/// A build in an archive is never part of the build whose folder the archive lies in.
pub fn assign(entries: &[Entry], marked: &HashSet<String>, archives: &[String]) -> Vec<String> {
    let archives: HashSet<&str> = archives.iter().map(String::as_str).collect();
    let marked_root = |entry: &Entry| {
        let folders = || ancestors(entry.source.folder());
        let archive = folders().filter(|folder| archives.contains(folder)).last().unwrap_or_default();
        let roots = || folders().filter(|folder| marked.contains(*folder));
        roots().find(|root| root.len() >= archive.len()).or(roots().next()).map(String::from)
    };
    let loose: Vec<&Entry> = entries.iter().filter(|entry| marked_root(entry).is_none()).collect();
    let shared = shared_folder(&loose);
    let are_copies = are_copies(&loose, shared);
    let loose_root = |entry: &Entry| if are_copies { child_folder(entry, shared) } else { shared }.to_owned();
    entries.iter().map(|entry| marked_root(entry).unwrap_or_else(|| loose_root(entry))).collect()
}

/// Without the folders that CMake adds, which say nothing of the build and belong to its traces' paths.
fn shared_folder<'a>(entries: &[&'a Entry]) -> &'a str {
    let Some(first) = entries.first() else { return "" };
    let holds_all =
        |folder: &&str| entries.iter().all(|entry| ancestors(entry.source.folder()).any(|it| it == *folder));
    let above_cmake = ancestors(first.source.folder()).take_while(|folder| !folder.ends_with("CMakeFiles"));
    above_cmake.take_while(holds_all).last().unwrap_or_default()
}

fn child_folder<'a>(entry: &'a Entry, shared: &'a str) -> &'a str {
    ancestors(entry.source.folder()).find(|folder| folder.len() > shared.len()).unwrap_or(shared)
}

/// Whether the folders under `shared` hold mostly the same files, as a build before and after a change does.
fn are_copies(entries: &[&Entry], shared: &str) -> bool {
    let mut copies: HashMap<&str, usize> = HashMap::default();
    for entry in entries {
        *copies.entry(&entry.source.path[child_folder(entry, shared).len()..]).or_default() += 1;
    }
    copies.values().filter(|&&count| count > 1).sum::<usize>() * 4 > entries.len() * 3
}
