//! A saved summary as an input: each of its runs is a part whose tables are ready-made.

use super::{Format, FormatId, Imported, Reader, Sniff};
use crate::base::ImportError;
use crate::import::Job;
use crate::input::{Head, Input};
use crate::model::Part;
use crate::run::{SavedRun, Summary, step_numbers};
use crate::table::TableId;

pub const FORMATS: &[Format] = &[Format::new(FormatId::Summary, sniff, Reader::Pulling(read))];

fn sniff(head: &Head) -> Sniff {
    let first_key = head.text_start().strip_prefix(b"{").unwrap_or_default().trim_ascii_start();
    // A tool that sorts keys puts the version last.
    let is_sorted = first_key.starts_with(b"\"runs\"") && head.contains("\"findings\"");
    (first_key.starts_with(b"\"tracedrop\"") || is_sorted).into()
}

fn read(job: &Job, input: &Input) -> Imported {
    let summary = Summary::parse(&input.bytes(&job.sources[0])?).map_err(ImportError::unreadable)?;
    let is_alone = summary.runs.len() == 1;
    Ok(summary.runs.into_iter().map(|run| part_of(run, is_alone)).collect())
}

/// Runs that were saved side by side were meant to stay apart.
fn part_of(SavedRun { about, findings, tables, .. }: SavedRun, may_join: bool) -> Part {
    let mut part = Part::default();
    for (name, saved) in tables {
        let mut table = saved.0;
        table.id = name;
        table.shift_moments(about.start_ns.unwrap_or(0));
        if table.id == TableId::STEPS && !table.is_cut() {
            part.info.step_numbers = step_numbers(table.rows().filter_map(|row| table.get(row, "name").text()));
        } else if table.id == TableId::TOTALS && !table.is_empty() {
            let times = ["gpu_span_ns", "wall_ns"].map(|id| table.get(0, id).int());
            part.info.duration_ns = times.into_iter().flatten().max().unwrap_or(0);
        }
        part.tables.push(table);
    }
    part.info.group = about.rank_group().filter(|_| may_join);
    part.info.about = about;
    part.info.findings = Some(findings);
    part
}
