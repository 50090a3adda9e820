//! The table that the kernel timer and `kp_reader` print, wherever in a log it lies.

use super::jobs::{self, LoggedTable};
use super::{Process, is_time};
use crate::base::ImportError;
use crate::import::{Imported, Job};
use crate::model::{Part, TimerKind};

pub const APP_TIME: &str = "Total Execution Time (incl. Kokkos";
const CALLS: &str = "Total Calls to Kokkos Kernels:";
/// `--fixed-width` pads names to this.
const NAME_WIDTH: usize = 100;

const KINDS: [(&str, TimerKind); 5] = [
    ("(ParFor)", TimerKind::For),
    ("(ParRed)", TimerKind::Reduce),
    ("(ParScan)", TimerKind::Scan),
    ("(REGION)", TimerKind::Region),
    ("(Region)", TimerKind::Region),
];

#[derive(Default)]
struct Table {
    rows: Vec<(String, TimerKind, u64, f64)>,
    has_kernel_heading: bool,
    app_seconds: Option<f64>,
    stated_calls: Option<u64>,
    damaged_rows: u64,
    /// The program printed something between the table before and this one.
    follows_output: bool,
}

struct Numbers {
    kind: TimerKind,
    seconds: f64,
    calls: u64,
    is_padded: bool,
}

/// The second line of an entry. Whatever is no part of a number parts two, since users choose the delimiter.
fn numbers(line: &str) -> Option<Numbers> {
    let (rest, kind) = KINDS.iter().find_map(|&(label, kind)| Some((line.trim_start().strip_prefix(label)?, kind)))?;
    let is_delimiter = |letter: char| !letter.is_ascii_alphanumeric() && !".+-".contains(letter);
    let [seconds, calls, _, _, _] = rest.split(is_delimiter).filter(|word| !word.is_empty()).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let is_padded = seconds.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 5);
    Some(Numbers {
        kind,
        seconds: seconds.parse().ok().filter(|&it| is_time(it))?,
        calls: calls.parse().ok()?,
        is_padded,
    })
}

fn interleaved() -> ImportError {
    ImportError::unreadable(
        "The tables of several ranks are interleaved in this log, so names and times cannot be matched. Set \
         KOKKOS_TOOLS_TIMER_BINARY=1 and give the .dat files, or label each rank's lines (srun --label).",
    )
}

/// Whether a line that lies outside the tables is the program's own.
fn is_output(line: &str) -> bool {
    let is_the_timers = ["(Type)", "Regions:", "Kernels:", "KokkosP: Finalization"].iter().any(|it| line.contains(it));
    line.contains(char::is_alphanumeric) && !is_the_timers
}

fn tables<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Vec<Table>, ImportError> {
    let (mut done, mut open) = (Vec::new(), None::<Table>);
    // The lines since the last entry, from the last that can begin a name: a name may hold line breaks.
    let mut name: Vec<&str> = Vec::new();
    let mut has_output = false;
    for line in lines {
        match &mut open {
            Some(table) => table.follows_output |= std::mem::take(&mut has_output),
            None => has_output |= is_output(line),
        }
        let number_after = |label: &str| line.split_once(label)?.1.rsplit(':').next()?.split_whitespace().next();
        match line.trim() {
            "Regions:" if open.as_ref().is_some_and(|table| table.app_seconds.is_none()) => return Err(interleaved()),
            "Regions:" => done.extend(open.replace(Table::default())),
            "Kernels:" if std::mem::replace(&mut open.get_or_insert_default().has_kernel_heading, true) => {
                return Err(interleaved());
            }
            "Kernels:" => {}
            _ if line.starts_with("- ") => {
                name = vec![line];
                continue;
            }
            _ if let Some(Numbers { kind, seconds, calls, is_padded }) = numbers(line) => {
                let (table, lines) = (open.get_or_insert_default(), name.join("\n"));
                match lines.strip_prefix("- ") {
                    Some(name) if is_padded && name.len() == NAME_WIDTH => {
                        table.rows.push((name.trim_start().into(), kind, calls, seconds));
                    }
                    Some(name) => table.rows.push((name.trim_end_matches([' ', '\t']).into(), kind, calls, seconds)),
                    None => table.damaged_rows += 1,
                }
            }
            trimmed if KINDS.iter().any(|(label, _)| trimmed.starts_with(label)) => {
                open.iter_mut().for_each(|table| table.damaged_rows += 1);
            }
            _ if let Some(seconds) = number_after(APP_TIME).and_then(|seconds| seconds.parse().ok()) => {
                open.get_or_insert_default().app_seconds = Some(seconds).filter(|&seconds| is_time(seconds));
            }
            _ if let Some(calls) = number_after(CALLS) => {
                done.extend(open.take().map(|table| Table { stated_calls: calls.parse().ok(), ..table }));
            }
            _ => {
                name.extend(Some(line).filter(|_| !name.is_empty()));
                continue;
            }
        }
        name.clear();
    }
    done.extend(open);
    done.retain(|table| !table.rows.is_empty() || table.app_seconds.is_some());
    Ok(done)
}

/// What a job launcher put before each rank's lines, such as `3: `. Where there is none, one empty label.
fn labels(log: &str) -> Vec<&str> {
    let mut labels: Vec<&str> = log.lines().filter_map(|line| Some(line.split_once(APP_TIME)?.0)).collect();
    labels.sort_unstable();
    labels.dedup();
    if labels.is_empty() { vec![""] } else { labels }
}

pub fn read(job: &Job, log: &str) -> Imported {
    let (mut labels, mut found) = (labels(log), Vec::new());
    let heads_a_table =
        |label: &str| log.lines().any(|line| line.strip_prefix(label).map(str::trim) == Some("Kernels:"));
    // A time stamp differs from line to line, but not in its width.
    if !labels[0].is_empty() && !labels.iter().any(|label| heads_a_table(label)) {
        let width = std::mem::take(&mut labels)[0].len();
        let own = tables(log.lines().map(|line| line.get(width..).unwrap_or_default()))?;
        found.extend(own.into_iter().map(|table| ("", table)));
    }
    for label in labels {
        let own = tables(log.lines().filter_map(|line| line.strip_prefix(label)))?;
        found.extend(own.into_iter().map(|table| (label.trim().trim_end_matches(':'), table)));
    }
    let calls_of = |table: &Table| {
        let kernels = table.rows.iter().filter(|(_, kind, ..)| kind.is_kernel());
        kernels.fold(0u64, |sum, (.., calls, _)| sum.saturating_add(*calls))
    };
    let is_short = |table: &Table| table.stated_calls.is_some_and(|stated| stated != calls_of(table));
    let count = found.len();
    if count > 1 && found.iter().any(|(label, table)| label.is_empty() && is_short(table)) {
        return Err(interleaved());
    }
    let mut logged = Vec::new();
    for (label, table) in &found {
        logged.push(LoggedTable { label, app_seconds: table.app_seconds, follows_output: table.follows_output });
    }
    let job_numbers = jobs::of_tables(&logged);
    let mut rank_counts = vec![0; job_numbers.iter().max().map_or(0, |last| last + 1)];
    for &number in &job_numbers {
        rank_counts[number] += 1;
    }
    let mut parts = Vec::new();
    for (index, (label, table)) in found.iter().enumerate() {
        let mut process = Process::new(job, Part::default());
        process.timers.app_seconds = table.app_seconds;
        table.rows.iter().for_each(|(name, kind, calls, seconds)| _ = process.add(name, *kind, *calls, *seconds));
        let notices = process.part.notices();
        notices
            .add_many("damaged-row", table.damaged_rows, || "A row of the table is damaged, and is left out.".into());
        notices.add_many("calls-do-not-add-up", is_short(table).into(), || {
            format!(
                "The rows hold {} kernel calls, and the table states {}: lines are missing, or mixed with another \
                 rank's. Set KOKKOS_TOOLS_TIMER_BINARY=1 and give the .dat files.",
                calls_of(table),
                table.stated_calls.unwrap_or(0),
            )
        });
        notices.add_many("cut-short", table.app_seconds.is_none().into(), || {
            "The table has no summary, so it may be cut off, and the application's time is unknown.".into()
        });
        let (number, ranks) = (job_numbers[index], rank_counts[job_numbers[index]]);
        if rank_counts.len() > 1 {
            process.part.info.about.name = format!("{}, job {}", job.sources[0].file_name(), number + 1);
            process.part.notices().add("several-recordings", || {
                format!(
                    "The log's {count} tables are taken as {} jobs, since a label repeats or their application times \
                     differ. If they are the ranks of one job, merge them.",
                    rank_counts.len()
                )
            });
        }
        if ranks > 1 {
            process.part.notices().add("several-tables", || {
                format!("{ranks} tables of the log are taken as the ranks of one job. Split the run if they are not.")
            });
            process.part.info.group = Some(format!("tables in {}, job {number}", job.path()));
            process.timers.has_peers = true;
            process.timers.process = if label.is_empty() { format!("table {}", index + 1) } else { (*label).into() };
            process.part.info.path = format!("{}/{}", job.path(), process.timers.process);
            process.part.notices().name_file(job.path());
        }
        parts.push(process.finish());
    }
    Ok(parts)
}
