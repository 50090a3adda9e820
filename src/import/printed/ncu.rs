//! The details page that `ncu` prints: a heading for each launch, then sections of metrics and advice.

use super::cells::{is_rule, take_spaced_number, take_title, take_word};
use super::lines::Line;
use super::prefix::{MAX_PREFIX_BYTES, Prefix};
use super::{Tool, note_if_cut};
use crate::base::ImportError;
use crate::import::gpu::notation::{Decimal, NO_MARKS};
use crate::import::gpu::{kernel_name, set_text};
use crate::import::nsight::compute::{FORMAT, add_advice, finish};
use crate::import::nsight::compute_values::{Summary, SummaryRow, set_architecture, set_metric, written_shape};
use crate::import::nsight::labels::base_unit;
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;
use foldhash::{HashMap, HashSet};

/// Such as `NAME (1823, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.9`.
#[derive(Default)]
struct Heading {
    name: String,
    grid: String,
    block: String,
    stream: Option<i64>,
    device: String,
    capability: String,
    /// Only in a summary of several launches.
    invocations: Option<i64>,
}

impl Heading {
    /// It is read from its end, since names hold commas and brackets.
    fn parse(mut text: &str) -> Option<Self> {
        if !text.ends_with(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        let mut heading = Self::default();
        let mut has_context = false;
        while let Some((before, field)) = text.rsplit_once(", ") {
            match field.trim().split_once(' ') {
                Some(("Invocations", count)) => {
                    heading.invocations = Some(Decimal::parse(count, NO_MARKS)?.int().filter(|&count| count > 0)?)
                }
                Some(("CC", capability)) => heading.capability = capability.into(),
                Some(("Device", device)) => heading.device = device.into(),
                Some(("Stream", stream)) => heading.stream = stream.parse().ok(),
                Some(("Context" | "Green", _)) => has_context = true,
                // Until 2022: the date and the time.
                Some((date, time))
                    if has_context && date.matches('-').count() == 2 && time.matches(':').count() == 2 => {}
                Some(("Grid" | "Block", _)) if heading.invocations.is_some() => {}
                _ => break,
            }
            text = before;
        }
        if !(has_context && heading.stream.is_some()) && heading.invocations.is_none() {
            return None;
        }
        if let Some((before, block)) = text.rsplit_once(")x(")
            && let Some((name, grid)) = before.rsplit_once('(')
        {
            heading.grid = format!("({grid})");
            heading.block = format!("({block}");
            text = name;
        }
        heading.name = text.trim().into();
        Some(heading)
    }
}

/// What the lines under a heading describe.
enum Target {
    Launch(usize),
    Summary(Heading),
}

#[derive(Default)]
struct Recording {
    first_line: u64,
    part: Part,
    summary: Summary,
    has_metrics: bool,
    /// The ids of the processes that `ncu` said it connected to.
    connected: HashSet<String>,
    /// Such as `[5311] python`.
    process: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Outside,
    /// No row has come yet, so a rule does not end the rows.
    BeforeRows,
    Rows,
    Advice,
}

#[derive(Default)]
pub struct Ncu {
    recordings: Vec<Recording>,
    /// By the rank in the lines' prefix: the position of its latest recording.
    latest: HashMap<String, usize>,
    /// A heading counts once a section follows it, whose line also shows the prefix.
    pending_heading: Option<String>,
    prefix: Prefix,
    target: Option<(usize, Target)>,
    section: String,
    state: State,
    advice: String,
}

impl Tool for Ncu {
    fn is_header(&self, line: &str) -> bool {
        Heading::parse(line).is_some()
    }

    fn read_line(&mut self, line: &Line) {
        if self.is_header(line.text) {
            self.end_section();
            self.target = None;
            self.pending_heading = Some(line.text.into());
        } else if let Some((prefix, title)) =
            line.text.split_once("Section: ").filter(|(prefix, _)| prefix.len() <= MAX_PREFIX_BYTES)
        {
            self.begin_section(Prefix::new(prefix), title, line.number);
        } else if let Some((prefix, mut rest)) = line.text.split_once("==PROF== Connected to process ") {
            self.connect(&Prefix::new(prefix), take_word(&mut rest));
        } else if let Some((prefix, id, program)) = process_line(line.text) {
            self.enter_process(&Prefix::new(prefix), id, program);
        } else if (self.state != State::Outside || self.target.is_some())
            && let Some(text) = self.prefix.strip(line.text)
        {
            self.read_section_line(text);
        }
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<(u64, Part)>, ImportError> {
        let is_cut = self.state == State::Rows || self.state == State::BeforeRows || self.pending_heading.is_some();
        self.end_section();
        self.recordings.retain(|recording| recording.has_metrics);
        if let Some(last) = self.recordings.last_mut().filter(|_| is_cut) {
            last.part.notices().add("cut-short", || {
                "The text ends inside a section, so later metrics and launches are missing.".into()
            });
        }
        let mut parts = Vec::new();
        for Recording { first_line, mut part, summary, .. } in self.recordings {
            part.info.about.format = FORMAT.into();
            summary.stand_in(&mut part);
            parts.push((first_line, finish(part)));
        }
        Ok(parts)
    }
}

/// The prefix, the id and the program in a line such as `[5311] python@127.0.0.1`.
fn process_line(line: &str) -> Option<(&str, &str, &str)> {
    let (before_host, host) = line.rsplit_once('@')?;
    let (prefix, process) = before_host.rsplit_once('[')?;
    let (id, program) = process.split_once("] ")?;
    let is_process = id.parse::<u32>().is_ok() && !host.contains(' ') && prefix.len() <= MAX_PREFIX_BYTES;
    is_process.then_some((prefix, id, program))
}

impl Ncu {
    /// The position of the latest recording under a prefix. A new one begins if `is_over` says so of that.
    fn recording(&mut self, prefix: &Prefix, is_over: impl Fn(&Recording) -> bool) -> usize {
        let position = self.latest.entry(prefix.process()).or_insert(self.recordings.len());
        if self.recordings.get(*position).is_none_or(is_over) {
            *position = self.recordings.len();
            self.recordings.push(Recording::default());
        }
        *position
    }

    /// `ncu` prints its results when the program has ended, so a connection after them is of another recording.
    fn connect(&mut self, prefix: &Prefix, process_id: &str) {
        let position = self.recording(prefix, |recording| recording.has_metrics);
        self.recordings[position].connected.insert(process_id.into());
    }

    fn enter_process(&mut self, prefix: &Prefix, id: &str, program: &str) {
        let position = self.recording(prefix, |recording| recording.has_metrics && !recording.connected.contains(id));
        self.recordings[position].process = format!("[{id}] {program}");
    }

    fn begin_section(&mut self, prefix: Prefix, title: &str, line_number: u64) {
        self.end_section();
        if let Some(heading) = self.pending_heading.take() {
            // A logger may have put its prefix before the first line only.
            let heading = Heading::parse(prefix.strip(&heading).unwrap_or(&heading)).unwrap_or_default();
            let position = self.recording(&prefix, |_| false);
            let recording = &mut self.recordings[position];
            if !recording.has_metrics {
                recording.first_line = line_number;
            }
            self.target = Some((position, recording.begin(heading)));
            self.prefix = prefix;
        } else if self.target.is_none() || prefix != self.prefix {
            return;
        }
        self.section = title.into();
        self.state = State::BeforeRows;
    }

    fn end_section(&mut self) {
        let advice = std::mem::take(&mut self.advice);
        if let Some((recording, Target::Launch(activity))) = self.target {
            add_advice(&mut self.recordings[recording].part, activity, &self.section, &advice);
        }
        self.state = State::Outside;
    }

    fn read_section_line(&mut self, text: &str) {
        let mut rest = text;
        let first_word = take_word(&mut rest);
        let mut after_title = text;
        if ["OPT", "WRN", "ERR", "INF"].contains(&first_word) {
            self.end_section();
            // Information only says that all is well.
            if first_word != "INF" {
                self.state = State::Advice;
                self.advice = rest.trim().into();
            }
        } else if take_title(&mut after_title, "Metric Name") && (text.ends_with("Value") || text.ends_with("Average"))
        {
            self.end_section();
            self.state = State::BeforeRows;
        } else if text.is_empty() || is_rule(text) || text.starts_with("```") {
            if self.state == State::Advice || (self.state == State::Rows && !text.is_empty()) {
                self.end_section();
            }
        } else if self.state == State::Advice {
            self.advice += " ";
            self.advice += text;
        } else if self.state != State::Outside
            && let Some((recording, target)) = &self.target
        {
            self.recordings[*recording].add_row(target, text);
            self.state = State::Rows;
        }
    }
}

impl Recording {
    fn begin(&mut self, heading: Heading) -> Target {
        let part = &mut self.part;
        note_if_cut(part.notices(), &heading.name);
        if heading.invocations.is_some() {
            return Target::Summary(heading);
        }
        let launch = Activity {
            grid: written_shape(&heading.grid),
            block: written_shape(&heading.block),
            device: heading.device.parse().ok(),
            stream: heading.stream,
            ..Activity::new(ActivityKind::Kernel, kernel_name(part, &heading.name))
        };
        let activity = part.activities.push(launch);
        set_text(part, activity, "process", &self.process);
        set_architecture(part, activity, &heading.capability);
        Target::Launch(activity)
    }

    fn add_row(&mut self, target: &Target, text: &str) {
        // A launch that failed has a warning sign before each value.
        let text = text.replace("(!)", "");
        match target {
            Target::Launch(activity) => {
                let Some((label, unit, [value])) = split_row(&text) else { return };
                set_metric(&mut self.part, *activity, label, &base_unit(unit), value);
            }
            Target::Summary(Heading { name, grid, block, device, invocations, .. }) => {
                let Some((label, unit, values)) = split_row(&text) else { return };
                let calls = invocations.unwrap_or(0);
                let row = SummaryRow {
                    process: &self.process,
                    kernel: name,
                    grid,
                    block,
                    device,
                    calls,
                    label,
                    unit,
                    values,
                };
                self.summary.add(row, &mut self.part);
            }
        }
        self.has_metrics = true;
    }
}

/// Splits off the last cell of a text: a word, a number with spaces in it, or a total with its instances in brackets.
fn split_last_cell(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_end();
    let without_instances =
        text.strip_suffix(')').and_then(|text| text.rsplit_once(" (")).map_or(text, |(total, _)| total);
    if let Some((before, cell)) = without_instances.rsplit_once("  ") {
        let mut after_number = cell;
        take_spaced_number(&mut after_number);
        if after_number.is_empty() {
            return Some((before, cell));
        }
    }
    without_instances.rsplit_once(char::is_whitespace)
}

/// The label, the unit and the values of a row. The unit may be empty, and one space may be all that parts two cells.
fn split_row<const N: usize>(mut text: &str) -> Option<(&str, &str, [&str; N])> {
    let mut values = [""; N];
    for value in values.iter_mut().rev() {
        (text, *value) = split_last_cell(text)?;
    }
    let text = text.trim_end();
    match text.rsplit_once(char::is_whitespace) {
        Some((label, unit)) if label.ends_with(char::is_whitespace) || label.contains("__") || is_unit(unit) => {
            Some((label.trim_end(), unit, values))
        }
        _ => Some((text, "", values)),
    }
}

/// The words of labels have capitals, and most units have none.
fn is_unit(word: &str) -> bool {
    let is_rate = word.split_once('/').is_some_and(|(_, per)| per.starts_with(char::is_lowercase));
    word.starts_with(char::is_lowercase) || is_rate || (!matches!(base_unit(word).0, Unit::Other(_)))
}
