//! The space-time stack's top-down tree. Its bottom-up tree repeats the same times.

use super::json::{count, number, seconds};
use super::{Process, is_time, kind_named, readable_name};
use crate::base::ImportError;
use crate::import::Job;
use crate::model::{Abridged, Part, Phase, TimerKind, Timers};
use crate::table::duration;
use serde_json::Value;

pub const BEGINNING: &str = "BEGIN KOKKOS PROFILING REPORT";
const BRANCH: &str = "|-> ";
/// Each level repeats the path to it, so a tree's size grows with the square of its depth.
const DEEPEST_ROW: usize = 256;
/// The share by which a time with three digits can be off.
const ROUNDING: f64 = 0.005;

struct Node<'a> {
    depth: usize,
    name: &'a str,
    kind: TimerKind,
    seconds: f64,
    calls: u64,
    imbalance_pct: Option<f64>,
    /// Its share in kernels and copies, whether or not they are listed.
    kokkos_pct: Option<f64>,
}

/// Versions differ in their columns. Every one but the calls has a point, a unit or a dash.
fn node(line: &str, margin: usize) -> Option<Node<'_>> {
    let (indent, rest) = line.split_once(BRANCH)?;
    let (seconds, mut rest) = rest.split_once(" sec ")?;
    let mut percentages = Vec::new();
    let calls = loop {
        let (word, after) = rest.split_once(' ')?;
        rest = after;
        percentages.extend(word.strip_suffix('%'));
        if let Ok(calls) = word.parse() {
            break calls;
        }
    };
    let (name, kind) = rest.trim_end().strip_suffix(']')?.rsplit_once(" [")?;
    let imbalance_pct = percentages.get(if percentages.len() > 2 { 2 } else { 1 }).and_then(|it| it.parse().ok());
    let seconds = seconds.parse().ok().filter(|&seconds| is_time(seconds))?;
    Some(Node {
        depth: indent.len().saturating_sub(margin) / 4,
        name,
        kind: kind_named(kind)?,
        seconds,
        calls,
        imbalance_pct,
        kokkos_pct: percentages.get(1).filter(|_| percentages.len() > 2).and_then(|it| it.parse().ok()),
    })
}

pub fn read_text(job: &Job, log: &str) -> Vec<Part> {
    let reports: Vec<&str> = log.split(BEGINNING).skip(1).collect();
    let part_of = |(index, report): (usize, &&str)| {
        let mut process = Process::new(job, Part::default());
        let total = report.split_once("TOTAL TIME:")?.1.split_whitespace().next()?;
        process.timers.app_seconds = total.parse().ok().filter(|&seconds| is_time(seconds));
        let top_down = report.split_once("BOTTOM-UP").map(|(tree, _)| tree);
        if top_down.is_none() {
            process
                .part
                .notices()
                .add("cut-short", || "The report is cut off. Only the rows before the cut count.".into());
        }
        let lines: Vec<&str> = top_down.unwrap_or(report).lines().filter(|line| line.contains(BRANCH)).collect();
        // A job launcher may have put a label before every line.
        let margin = lines.first().and_then(|line| line.find(BRANCH)).unwrap_or(0);
        let nodes: Vec<Node> = lines.iter().filter_map(|line| node(line, margin)).collect();
        process.part.notices().add_many("damaged-row", (lines.len() - nodes.len()) as u64, || {
            "A row of the tree is damaged, and is left out.".into()
        });
        if reports.len() > 1 {
            process.part.info.about.name = format!("{}, report {}", job.sources[0].file_name(), index + 1);
        }
        Some(finish(process, &nodes))
    };
    reports.iter().enumerate().filter_map(part_of).collect()
}

pub fn from_json(mut process: Process, rows: &[Value]) -> Result<Part, ImportError> {
    let (mut nodes, mut open) = (Vec::new(), Vec::new());
    for row in rows {
        open.truncate(open.iter().position(|id| *id == &row["parent-id"]).map_or(0, |parent| parent + 1));
        if open.len() >= DEEPEST_ROW {
            return Err(ImportError::unreadable(format!(
                "Its regions nest deeper than the limit of {DEEPEST_ROW} levels. Check that each pushRegion has its popRegion."
            )));
        }
        let node = || {
            Some(Node {
                depth: open.len(),
                name: row["name"].as_str()?,
                kind: kind_named(&row["kernel-type"].as_str()?.trim().to_ascii_lowercase())?,
                seconds: seconds(&row["average-time"])?,
                calls: count(&row["number-of-calls"])?,
                imbalance_pct: number(&row["imbalance"]),
                kokkos_pct: number(&row["percent-kokkos"]),
            })
        };
        nodes.extend(node());
        open.push(&row["id"]);
    }
    let notices = process.part.notices();
    notices.add_many("damaged-row", (rows.len() - nodes.len()) as u64, || "A row is damaged, and is left out.".into());
    notices.add("estimated-total", || {
        "The file does not state the application's time. It is estimated from the largest row's percentage.".into()
    });
    let shares = rows.iter().filter_map(|row| number(&row["percent"]).zip(seconds(&row["average-time"])));
    let estimate = shares.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(percent, seconds)| seconds * 100.0 / percent);
    process.timers.app_seconds = estimate.filter(|&seconds| is_time(seconds));
    Ok(finish(process, &nodes))
}

/// What the outermost rows state of the time that the threshold hides.
fn abridged(nodes: &[Node], timers: &Timers) -> Abridged {
    let listed = |is_wanted: fn(TimerKind) -> bool| -> f64 {
        timers.rows.iter().filter(|timer| is_wanted(timer.kind)).map(|timer| timer.seconds).sum()
    };
    let (kernels, copies) = (listed(TimerKind::is_kernel), listed(|kind| kind == TimerKind::Copy));
    let (mut in_kokkos, mut outside_kokkos) = (0.0, 0.0);
    for node in nodes.iter().filter(|node| node.depth == 0) {
        let kokkos_pct = if node.kind == TimerKind::Region { node.kokkos_pct } else { Some(100.0) };
        // Reports from before 2018 lack the column.
        if let Some(kokkos_pct) = kokkos_pct.filter(|pct| (0.0..1000.0).contains(pct)) {
            in_kokkos += node.seconds * kokkos_pct.min(100.0) / 100.0;
            outside_kokkos += node.seconds * (100.0 - kokkos_pct).max(0.0) / 100.0;
        }
    }
    let unlisted = in_kokkos - kernels - copies;
    Abridged {
        unlisted_kernel_seconds: if unlisted > in_kokkos * ROUNDING { unlisted } else { 0.0 },
        min_outside_seconds: outside_kokkos + copies,
    }
}

fn finish(mut process: Process, nodes: &[Node]) -> Part {
    let nanos = |seconds: f64| (seconds * 1e9).round() as i64;
    let has_ranks = nodes.iter().any(|node| node.imbalance_pct > Some(0.0));
    let root = process.timers.app_seconds.map(|seconds| Phase::new(0, "Application", nanos(seconds)));
    let below = usize::from(root.is_some());
    process.part.phases.extend(root);
    let mut open: Vec<&Node> = Vec::new();
    for node in nodes {
        open.truncate(node.depth);
        let is_repeat = open.iter().any(|outer| (outer.name, outer.kind) == (node.name, node.kind));
        process.add(node.name, node.kind, node.calls, if is_repeat { 0.0 } else { node.seconds });
        let name = readable_name(node.name).unwrap_or_else(|| node.name.into());
        let phase = Phase::new(open.len() + below, &name, nanos(node.seconds));
        let imbalance_pct = node.imbalance_pct.filter(|_| has_ranks);
        process.part.phases.push(Phase { calls: Some(node.calls), imbalance_pct, ..phase });
        open.push(node);
    }
    let abridged = abridged(nodes, &process.timers);
    process.timers.abridged = Some(abridged);
    process.part.notices().add("stack-threshold", || {
        let unlisted = Some(abridged.unlisted_kernel_seconds * 1e9).filter(|&ns| ns >= 1.0).map(duration);
        format!(
            "The space-time stack leaves out rows under its threshold (0.1% of the run by default) and rounds to \
             three digits, so kernel times and calls are lower bounds.{}",
            unlisted.map_or(String::new(), |time| {
                format!(" The time in kernels includes {time} that the regions state and no row lists.")
            })
        )
    });
    process.part.notices().add_many("stack-ranks", has_ranks.into(), || {
        "Times are the mean of the ranks, and calls are those of rank 0. A stated total is the slowest rank's.".into()
    });
    process.finish()
}
