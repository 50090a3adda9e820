//! Decides which parts form one run, and what a drop's refused files come to.

use crate::base::{ImportError, Notices, counted, distinct};
use crate::import::Planned;
use crate::run::{Grouping, Metadata, PartId, PartInfo, Run, clock_shifts};
use crate::table::duration;
use crate::view::Opened;
use foldhash::HashMap;
use std::collections::BTreeSet;

/// The refusals that are quoted when nothing in a drop could be read.
const QUOTED_REFUSALS: usize = 5;

/// Forms the runs of a drop. Refused files become notices or, where there is no run, the error.
pub fn group_into_runs(
    Planned { mut refusals, mut notices, .. }: Planned,
    results: Vec<Result<Vec<PartInfo>, ImportError>>,
    grouping: Grouping,
) -> Result<Opened, String> {
    let mut parts = Vec::new();
    for result in results {
        match result {
            Ok(read) => parts.extend(read),
            Err(refusal) => refusals.push(refusal),
        }
    }
    refusals.sort_by(|a, b| (a.unrelated, &a.file).cmp(&(b.unrelated, &b.file)));
    if parts.is_empty() {
        return Err(explain(&refusals, &notices));
    }
    let (broken, unrelated) = refusals.split_at(refusals.partition_point(|refusal| !refusal.unrelated));
    for refusal in broken {
        let mut notice = Notices::default();
        notice.add_for(&refusal.file, "unreadable-file", 1, || format!("It is left out. {}", refusal.message));
        notices.extend(&notice);
    }
    if let Some(first) = unrelated.first() {
        notices.add_for_files(
            &first.file,
            "unrelated-files",
            unrelated.len() as u64,
            "Passed over: not a format that tracedrop reads.",
        );
    }
    parts.sort_by_key(|part| part.id);
    let mut runs = group(&parts, grouping);
    for run in &mut runs {
        run.about.notices.extend(&notices);
        // Kept with a part too, so that they outlive Split and Merge.
        if let Ok(first) = parts.binary_search_by_key(&run.parts[0], |part| part.id) {
            parts[first].about.notices.extend(&notices);
        }
    }
    Ok(Opened { parts, runs })
}

fn explain(refusals: &[ImportError], notices: &Notices) -> String {
    let mut lines: Vec<String> = refusals.iter().take(QUOTED_REFUSALS).map(ImportError::to_string).collect();
    if refusals.len() > QUOTED_REFUSALS {
        lines.push(format!("Nor could the other {} be used.", counted(refusals.len() - QUOTED_REFUSALS, "file")));
    }
    lines.extend(notices.iter().map(ToString::to_string));
    if lines.is_empty() {
        lines.push("There are no files here. Give a trace, or a folder or archive that holds some.".into());
    }
    lines.iter().map(|line| crate::base::printable(line)).collect::<Vec<_>>().join("\n")
}

pub fn group(parts: &[PartInfo], grouping: Grouping) -> Vec<Run> {
    let mut groups: Vec<Vec<&PartInfo>> = match grouping {
        Grouping::Separate => parts.iter().map(|part| vec![part]).collect(),
        Grouping::Merge => vec![parts.iter().collect()],
        Grouping::Together => {
            let alike = partition(parts.iter().collect(), |part| part.group.as_ref().ok_or(part.id));
            alike.into_iter().flat_map(recordings).collect()
        }
    };
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| group[0].id);
    let mut runs: Vec<Run> = groups.iter().map(|group| run_of(group)).collect();
    let mut namesakes: HashMap<String, usize> = HashMap::default();
    runs.iter().for_each(|run| *namesakes.entry(run.about.name.clone()).or_default() += 1);
    for (run, group) in runs.iter_mut().zip(&groups) {
        if namesakes[&run.about.name] > 1 {
            run.about.name = group[0].path.clone() + if group.len() > 1 { ", …" } else { "" };
        }
    }
    runs
}

fn partition<'a, K: Ord>(mut parts: Vec<&'a PartInfo>, key: impl Fn(&'a PartInfo) -> K) -> Vec<Vec<&'a PartInfo>> {
    parts.sort_by_key(|part| key(part));
    parts.chunk_by(|a, b| key(a) == key(b)).map(<[_]>::to_vec).collect()
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The clocks of a job's hosts, and the moments at which its ranks start to record, differ by less than this.
const CLOCK_SKEW_NS: i64 = 60_000_000_000;

/// Whether two ranks can be of one recording: they share a step, and ran at about the same time.
fn can_join(a: &PartInfo, b: &PartInfo) -> bool {
    let share_steps = a.step_numbers.zip(b.step_numbers).is_none_or(|(a, b)| a.0 <= b.1 && b.0 <= a.1);
    // Without a date, a start counts from the host's boot or from the recording's own start.
    let start = |part: &PartInfo| part.about.start_ns.filter(|_| part.about.date.is_some());
    let is_near = start(a).zip(start(b)).is_none_or(|(a_start, b_start)| {
        let ends_before = |start: i64, part: &PartInfo, other: i64| {
            start.saturating_add(part.duration_ns).saturating_add(CLOCK_SKEW_NS) < other
        };
        !ends_before(a_start, a, b_start) && !ends_before(b_start, b, a_start)
    });
    share_steps && is_near
}

/// Splits the parts of one group into recordings. Where a rank comes twice, each folder has recordings of its own.
fn recordings(parts: Vec<&PartInfo>) -> Vec<Vec<&PartInfo>> {
    if parts.iter().all(|part| part.about.ranks.is_empty()) {
        return vec![parts];
    }
    let mut seen = BTreeSet::new();
    if parts.iter().flat_map(|part| &part.about.ranks).all(|rank| seen.insert(rank)) {
        return match_ranks(parts);
    }
    partition(parts, |part| folder(&part.path)).into_iter().flat_map(match_ranks).collect()
}

fn match_ranks(mut parts: Vec<&PartInfo>) -> Vec<Vec<&PartInfo>> {
    parts.sort_by_key(|part| part.about.start_ns);
    let mut by_rank = partition(parts, |part| &part.about.ranks);
    // The rank with the most files shows which recordings there are.
    by_rank.sort_by_key(|files| std::cmp::Reverse(files.len()));
    let mut recordings: Vec<(BTreeSet<i64>, Vec<&PartInfo>)> = Vec::new();
    for files in by_rank {
        let (known, has_all) = (recordings.len(), files.len() == recordings.len());
        for (position, part) in files.into_iter().enumerate() {
            let fits = |&at: &usize| {
                let (ranks, members) = &recordings[at];
                !part.about.ranks.iter().any(|rank| ranks.contains(rank)) && can_join(members[0], part)
            };
            let start = |part: &PartInfo| part.about.start_ns.unwrap_or(0);
            let nearest = || (0..known).filter(fits).min_by_key(|&at| start(recordings[at].1[0]).abs_diff(start(part)));
            // With a file for each recording, the order tells more than the clocks do.
            let at = Some(position).filter(|at| has_all && fits(at)).or_else(nearest).unwrap_or(recordings.len());
            if at == recordings.len() {
                recordings.push(Default::default());
            }
            recordings[at].0.extend(&part.about.ranks);
            recordings[at].1.push(part);
        }
    }
    let in_order = |(_, mut parts): (_, Vec<_>)| {
        parts.sort_by_key(|part: &&PartInfo| part.id);
        parts
    };
    recordings.into_iter().map(in_order).collect()
}

fn run_of(parts: &[&PartInfo]) -> Run {
    let clock_shifts = clock_shifts(parts);
    let abouts = || parts.iter().map(|part| &part.about);
    let mut about = Metadata {
        name: name_of(parts),
        format: distinct(abouts().map(|about| about.format.as_str())).join(" + "),
        ranks: distinct(abouts().flat_map(|about| about.ranks.iter().copied())),
        world_size: abouts().filter_map(|about| about.world_size).max(),
        date: abouts().filter_map(|about| about.date.clone()).min(),
        start_ns: abouts().filter_map(|about| about.start_ns).min(),
        hardware: distinct(abouts().flat_map(|about| about.hardware.iter().cloned())),
        notices: Notices::default(),
        filter: if let [only] = parts { only.about.filter.clone() } else { parts[0].about.filter.without_rank() },
        classes: parts[0].about.classes.clone(),
        definitions: abouts().filter_map(|about| about.definitions).min(),
    };
    abouts().for_each(|part| about.notices.extend(&part.notices));
    note_clock_shifts(parts, &clock_shifts, &mut about);
    Run {
        about,
        clock_shifts,
        parts: parts.iter().map(|part| part.id).collect(),
        tables: distinct(parts.iter().flat_map(|part| part.tables.iter().copied())),
        timelines: distinct(parts.iter().flat_map(|part| part.timelines.iter().copied())),
        findings: parts[0].findings.clone().filter(|_| parts.len() == 1),
        ..Run::default()
    }
}

/// Moves the run's first event with the clocks, and says that they were moved.
fn note_clock_shifts(parts: &[&PartInfo], shifts: &[(PartId, i64)], about: &mut Metadata) {
    let shift_by_part: HashMap<PartId, i64> = shifts.iter().copied().collect();
    let shift_of = |part: &PartInfo| shift_by_part.get(&part.id).copied().unwrap_or(0);
    let Some(furthest) = parts.iter().max_by_key(|part| shift_of(part).unsigned_abs()).filter(|_| !shifts.is_empty())
    else {
        return;
    };
    about.start_ns = parts.iter().filter_map(|part| Some(part.about.start_ns?.saturating_add(shift_of(part)))).min();
    about.notices.add_for(&furthest.path, "clocks-aligned", 1, || {
let (ranks, most) = (counted(shifts.len(), "rank"), duration(shift_of(furthest).unsigned_abs() as f64));
format!("The clocks of {ranks} are moved by up to {most}, so that collectives end together on the timeline. No duration changes.")
});
}

/// The name that the parts agree on, else their file's, else their folder's.
fn name_of(parts: &[&PartInfo]) -> String {
    let first = parts[0];
    let last_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
    if !first.about.name.is_empty() && parts.iter().all(|part| part.about.name == first.about.name) {
        return first.about.name.clone();
    }
    let holds_all = |folder: &&str| {
        parts
            .iter()
            .all(|part| part.path.strip_prefix(*folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    };
    let folders = std::iter::successors(Some(first.path.as_str()), |path| Some(path.rsplit_once('/')?.0));
    let shared = folders.into_iter().find(holds_all).map(last_name).filter(|name| !matches!(&**name, "" | "." | ".."));
    shared.unwrap_or_else(|| format!("{} and {} more", last_name(&first.path), parts.len() - 1))
}
