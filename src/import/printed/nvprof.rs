//! nvprof's summary and GPU trace, printed or as CSV.

use super::lines::Line;
use super::nvprof_columns::{Column, Header, Row};
use super::prefix::{Prefix, Tables};
use super::{Tool, note_damaged_row, note_if_cut, note_once};
use crate::base::{ImportError, Notices, demangled};
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::import::gpu::{BYTES, DYNAMIC_SHARED, REGISTERS, STATIC_SHARED, kernel_name, note_gaps, set};
use crate::import::nvprof::{FORMAT, RECORDING_ADVICE};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::percent;
use foldhash::HashMap;

/// The shares of a whole group add up to more, however they are rounded.
const MIN_WHOLE_GROUP_PCT: f64 = 99.0;

/// What the latest of nvprof's own lines has announced.
#[derive(Clone, Copy, Default, PartialEq)]
enum Title {
    #[default]
    Result,
    /// Older versions print the calls in a table of their own.
    Calls,
    /// The summary goes on for another GPU.
    Device,
    /// The tables that follow repeat the work inside each range.
    Nvtx,
}

/// The process id and the text of a line such as `==4410== Profiling result:`.
fn own_line(line: &str) -> Option<(&str, &str)> {
    let (before, text) = line.split_once("== ")?;
    let (_, process) = before.rsplit_once("==")?;
    process.bytes().all(|byte| byte.is_ascii_digit() || byte == b'=').then_some((process, text))
}

fn announces_counters(line: &str) -> bool {
    own_line(line).is_some_and(|(_, text)| text == "Metric result:" || text == "Event result:")
}

struct Table {
    header: Header,
    title: Title,
    first_line: u64,
    /// The rank in its prefix, and the process in its title.
    process: (String, String),
    /// What the rows of the current group are. Nothing for those that repeat others.
    group: Option<Subject>,
    sums: Vec<(Subject, Sum)>,
    gpu_share_pct: f64,
    /// The launches and copies of a trace, and the table's notices.
    part: Part,
    is_ended: bool,
}

impl Table {
    fn is_empty(&self) -> bool {
        self.sums.is_empty() && self.part.activities.is_empty()
    }

    fn read_line(&mut self, text: &str, line: &Line) {
        if self.is_ended || text.is_empty() || self.header.take_units(text) {
            return;
        }
        let row = self.header.split(text);
        let (is_read, begins_like_row) = if self.header.is_trace() {
            let is_read = add_activity(&row, &mut self.part).is_some();
            (is_read, row.time_ns(Column::Start).is_some() && !row.text(Column::Name).starts_with('['))
        } else {
            self.group = group_of(row.text(Column::Type), self.title).unwrap_or(self.group);
            let sum = sum_of(&row);
            let is_read = sum.is_some();
            if let Some((group, sum)) = self.group.zip(sum) {
                let subject =
                    if group == Subject::Kernels && sum.name.starts_with('[') { Subject::Copies } else { group };
                if group == Subject::Kernels {
                    self.gpu_share_pct += row.share_pct().unwrap_or(0.0);
                }
                self.sums.push((subject, sum));
            }
            (is_read, row.share_pct().is_some() && row.time_ns(Column::Time).is_some())
        };
        if !is_read && begins_like_row {
            note_damaged_row(self.part.notices(), line);
        }
    }
}

/// The group that a row's type begins, if it has a type.
fn group_of(row_type: &str, title: Title) -> Option<Option<Subject>> {
    Some(match row_type.trim_end_matches(':') {
        "Range" => Some(Subject::Spans),
        "GPU activities" | "API calls" if title == Title::Nvtx => None,
        "GPU activities" => Some(Subject::Kernels),
        "API calls" => Some(Subject::Spans),
        // Such as `OpenACC (excl)`, whose rows are constructs on the host.
        other if other.starts_with("Open") => Some(Subject::Spans),
        _ => return None,
    })
}

fn sum_of(row: &Row) -> Option<Sum> {
    row.share_pct()?;
    let sum = Sum {
        name: demangled(row.text(Column::Name)),
        calls: row.int(Column::Calls).filter(|&calls| calls > 0)?,
        total_ns: Some(row.time_ns(Column::Time)?),
        min_ns: row.time_ns(Column::Min),
        max_ns: row.time_ns(Column::Max),
        self_ns: None,
    };
    (!sum.name.is_empty()).then_some(sum)
}

fn add_activity(row: &Row, part: &mut Part) -> Option<()> {
    let start = row.time_ns(Column::Start)?;
    let duration = row.time_ns(Column::Duration)?;
    let grid = row.shape(Column::Grid, Column::GridAxis);
    let written = row.text(Column::Name);
    let kind = if written.starts_with('[') { ActivityKind::Memory } else { ActivityKind::Kernel };
    // Page faults are no work, and a trace of calls has rows without a grid.
    let is_copy = ["memcpy", "memset"].iter().any(|word| written.to_ascii_lowercase().contains(word));
    if written.is_empty()
        || (kind == ActivityKind::Memory && !is_copy)
        || (kind == ActivityKind::Kernel && grid == [0; 3])
    {
        return None;
    }
    // A kernel's name is followed by the number of its launch.
    let launch_number = written
        .strip_suffix(']')
        .and_then(|name| name.rsplit_once(" ["))
        .filter(|(_, number)| number.parse::<u64>().is_ok());
    let name = launch_number.map_or(written, |(name, _)| name);
    // As in `Tesla K80 (0)`, unless that is cut to 15 letters.
    let numbered_model = row.text(Column::Device).strip_suffix(')').and_then(|device| device.rsplit_once(" ("));
    let activity = Activity {
        start: Some(start),
        duration: Some(duration),
        device: numbered_model.and_then(|(_, number)| number.parse().ok()),
        stream: row.int(Column::Stream),
        grid,
        block: row.shape(Column::Block, Column::BlockAxis),
        ..Activity::new(kind, kernel_name(part, name))
    };
    let activity = part.activities.push(activity);
    set(part, activity, REGISTERS, row.int(Column::Registers).map(|registers| registers as f64));
    set(part, activity, STATIC_SHARED, row.bytes(Column::StaticShared));
    set(part, activity, DYNAMIC_SHARED, row.bytes(Column::DynamicShared));
    set(part, activity, BYTES, row.bytes(Column::Size));
    note_if_cut(part.notices(), name);
    if let Some((model, _)) = numbered_model
        && part.info.about.hardware.last().is_none_or(|last| last != model)
    {
        let hardware = &mut part.info.about.hardware;
        *hardware = crate::base::distinct(hardware.drain(..).chain([model.to_owned()]));
    }
    Some(())
}

#[derive(Default)]
pub struct Nvprof {
    tables: Tables<Table>,
    /// By the rank in the lines' prefix: the process and the title of nvprof's latest own line.
    titles: HashMap<String, (String, Title)>,
    has_counters: bool,
}

impl Nvprof {
    fn read_own_line(&mut self, line: &str, process: &str, text: &str) {
        let prefix = Prefix::new(line.split("==").next().unwrap_or_default());
        let title = match text {
            "Profiling result:" => Title::Result,
            "API calls:" => Title::Calls,
            "NVTX result:" => Title::Nvtx,
            _ if text.starts_with("Device \"") => Title::Device,
            _ if text.ends_with("result:") => Title::Result,
            _ => return,
        };
        self.titles.insert(prefix.process(), (process.into(), title));
        if let Some((table, _)) = self.tables.continued_by(line) {
            table.is_ended = true;
        }
    }
}

impl Tool for Nvprof {
    fn is_header(&self, line: &str) -> bool {
        Header::find(line).is_some() || announces_counters(line)
    }

    fn read_line(&mut self, line: &Line) {
        if let Some((process, text)) = own_line(line.text) {
            self.has_counters |= announces_counters(line.text);
            self.read_own_line(line.text, process, text.trim());
        } else if let Some((prefix, header)) = Header::find(line.text) {
            let prefix = Prefix::new(prefix);
            let rank = prefix.process();
            let (process, title) = self.titles.get(&rank).cloned().unwrap_or_default();
            let group = match title {
                Title::Result | Title::Device => Some(Subject::Kernels),
                Title::Calls => Some(Subject::Spans),
                Title::Nvtx => None,
            };
            let table = Table {
                header,
                title,
                first_line: line.number,
                process: (rank, process),
                group,
                sums: Vec::new(),
                gpu_share_pct: 0.0,
                part: Part::new(FORMAT),
                is_ended: false,
            };
            self.tables.begin(prefix, table);
        } else if let Some((table, text)) = self.tables.continued_by(line.text) {
            table.read_line(text, line);
        }
    }

    fn finish(self: Box<Self>) -> Result<Vec<(u64, Part)>, ImportError> {
        let tables = self.tables.into_all();
        let lacks_units = tables.iter().any(|table| table.header.lacks_units());
        let recordings = recordings(tables);
        if recordings.is_empty() && self.has_counters {
            return Err(ImportError::unreadable(
                "These are nvprof's metrics or events, which hold no times. Run nvprof without `--metrics` and \
                 `--events`, or use `ncu`.",
            ));
        } else if recordings.is_empty() && lacks_units {
            return Err(ImportError::unreadable(
                "This CSV of nvprof lacks the row of units under its header. Give it with that row.",
            ));
        }
        Ok(recordings.into_iter().map(|tables| (tables[0].first_line, part_of(tables))).collect())
    }
}

/// A process's recording ends where a kind of table that it has comes again.
fn recordings(tables: Vec<Table>) -> Vec<Vec<Table>> {
    let mut recordings: Vec<Vec<Table>> = Vec::new();
    let mut latest: HashMap<(String, String), usize> = HashMap::default();
    for table in tables.into_iter().filter(|table| !table.is_empty()) {
        let is_repeated = |known: &Table| known.header.is_trace() == table.header.is_trace();
        let position = latest.entry(table.process.clone()).or_insert(recordings.len());
        match recordings.get_mut(*position) {
            Some(recording) if table.title != Title::Result || !recording.iter().any(is_repeated) => {
                recording.push(table)
            }
            _ => {
                *position = recordings.len();
                recordings.push(vec![table]);
            }
        }
    }
    recordings
}

fn part_of(tables: Vec<Table>) -> Part {
    let mut part = Part::new(FORMAT);
    let mut notices = Notices::default();
    let mut sums = Sums::default();
    for mut table in tables {
        notices.extend(&std::mem::take(table.part.notices()));
        if 0.0 < table.gpu_share_pct && table.gpu_share_pct < MIN_WHOLE_GROUP_PCT {
            let share = percent(table.gpu_share_pct);
            notices.add("kernels-not-listed", || format!("Rows are missing from a table: the kernels and copies that are listed take {share} of its time. Totals cover only those."));
        }
        for (subject, sum) in table.sums {
            note_if_cut(&mut notices, &sum.name);
            sums.add(subject, sum);
        }
        if table.header.is_trace() {
            part = table.part;
        }
    }
    let mut rounded = "Its times are rounded to a few digits. For exact ones give the file that `nvprof -o` writes.";
    if !part.activities.is_empty() {
        part.metrics.distort_timeline = true;
        rounded = "Its times are rounded to a few digits, which is too coarse to tell idle time. For that, give the \
            file that `nvprof -o` writes.";
    }
    note_once(&mut notices, "scaled-values", rounded);
    part.notices().extend(&notices);
    sums.stand_in(&mut part);
    note_gaps(&mut part, RECORDING_ADVICE);
    part
}
