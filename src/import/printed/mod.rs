//! Tables that a profiler printed, wherever they stand in a log, a note or a ticket.
//!
//! A table is found by its header line. Its cells are counted from one end of each row and never cut at fixed
//! positions, because pasting shifts and squeezes them.

mod cells;
mod lines;
mod ncu;
mod nsys;
mod nvprof;
mod nvprof_columns;
mod prefix;
mod pytorch;
mod pytorch_table;

use super::gpu::csv_file::name_recordings;
use super::log_text::mentions;
use super::{Format, FormatId, Imported, Job, Plan, Reader, Sniff, refuse};
use crate::base::{ImportError, Notices, grouped};
use crate::input::{Head, Input};
use crate::model::Part;
use lines::{Line, Lines};

const FORMAT: Format =
    Format { plan: Some(plan), ..Format::new(FormatId::PrintedTables, sniff, Reader::Pulling(read)) };
pub const FORMATS: &[Format] = &[FORMAT];

/// Every table has one of these words in its header, so a text without any is passed over at the speed of a search.
const HEADER_WORDS: &[&str] = &[
    "Self CPU",
    "self cpu",
    "SELF CPU",
    "Self\u{a0}CPU",
    "CPU total",
    "Total Time",
    "total time",
    "TOTAL TIME",
    "Total\u{a0}Time",
    "Time(%)",
    "(ns)",
    "Context",
    "Invocations",
    "Duration",
];

/// Reads the tables of one tool from the lines of a text.
trait Tool {
    /// Whether the line surely begins or announces one of the tool's tables.
    fn is_header(&self, line: &str) -> bool;

    fn read_line(&mut self, line: &Line);

    /// A part for each recording, with the number of the line where it begins. It fails where the text has only
    /// tables of the tool that are of no use.
    fn finish(self: Box<Self>) -> Result<Vec<(u64, Part)>, ImportError>;
}

fn tools() -> [Box<dyn Tool>; 4] {
    [
        Box::<pytorch::PyTorch>::default(),
        Box::<nsys::Nsys>::default(),
        Box::<ncu::Ncu>::default(),
        Box::<nvprof::Nvprof>::default(),
    ]
}

fn sniff(head: &Head) -> Sniff {
    if !mentions(head, HEADER_WORDS) {
        return Sniff::No;
    }
    let Ok(text) = head.input.read(head.source) else { return Sniff::No };
    let tools = tools();
    let mut lines = Lines::new(text);
    while let Ok(Some(line)) = lines.next_line() {
        if tools.iter().any(|tool| tool.is_header(line.text)) {
            return Sniff::Yes;
        }
    }
    Sniff::No
}

/// A log that another importer has claimed may hold these tables too.
fn plan(plan: &mut Plan) {
    for entry in plan.entries.iter().filter(|entry| entry.is(FormatId::HloLog) || entry.is(FormatId::KokkosLog)) {
        let bytes = plan.input.head(&entry.source).unwrap_or_default();
        if matches!(sniff(&Head { bytes: &bytes, source: &entry.source, input: plan.input }), Sniff::Yes) {
            plan.planned.jobs.push(Job::new(&FORMAT, vec![entry.source.clone()]));
        }
    }
}

fn read(job: &Job, input: &Input) -> Imported {
    let source = &job.sources[0];
    let mut tools = tools();
    let mut lines = Lines::new(input.read(source)?);
    while let Some(line) = lines.next_line()? {
        for tool in &mut tools {
            tool.read_line(&line);
        }
    }
    let mut recordings = Vec::new();
    let mut refusal = None;
    for tool in tools {
        match tool.finish() {
            Ok(found) => recordings.extend(found),
            Err(error) => refusal = Some(error),
        }
    }
    if recordings.is_empty() {
        // A header with no row under it is prose.
        let bytes = input.head(source)?;
        return Err(refusal.unwrap_or_else(|| refuse(&Head { bytes: &bytes, source, input })));
    }
    recordings.sort_by_key(|(first_line, _)| *first_line);
    let mut parts: Vec<Part> = recordings.into_iter().map(|(_, part)| part).collect();
    if let Some(refusal) = refusal {
        parts[0].notices().add("other-report", || format!("Another table in it is left out. {}", refusal.message));
    }
    name_recordings(&mut parts, source);
    Ok(parts)
}

fn note_damaged_row(notices: &mut Notices, line: &Line) {
    notices.add("damaged-row", || {
        format!("Line {} is no complete row of its table, and is left out.", grouped(line.number as i64))
    });
}

/// For a notice that holds of a whole recording, however many of its rows or tables show it.
fn note_once(notices: &mut Notices, code: &str, message: &str) {
    if !notices.iter().any(|notice| notice.code == code) {
        notices.add(code, || message.into());
    }
}

fn note_if_cut(notices: &mut Notices, name: &str) {
    if name.ends_with('…') || name.ends_with("...") {
        let message = "Long names are cut short in this table. Kernels whose names are cut alike share one row, which \
            holds the time of them all.";
        note_once(notices, "cut-names", message);
    }
}
