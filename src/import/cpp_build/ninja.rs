//! `.ninja_log`: a line for each output of each command, with no mark between one run of Ninja and the next.

use super::Placement;
use crate::base::ImportError;
use crate::import::log_text::text_of;
use crate::import::{Imported, Job};
use crate::input::Input;
use crate::model::{Build, Part, Step};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

/// Parallel steps can be logged a little out of the order in which they ended.
const ORDER_SLACK_MS: i64 = 50;
/// File times come from a coarser clock than Ninja's own.
const CLOCK_SLACK_MS: i64 = 20;
const NS_PER_MS: i64 = 1_000_000;

struct Line<'a> {
    start: i64,
    end: i64,
    /// A moment while the command ran, in milliseconds since some epoch. Earlier if it left its output alone.
    clock: Option<i64>,
    output: &'a str,
    hash: &'a str,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split('\t').map(str::trim);
        let [Some(start), Some(end), Some(mtime), Some(output), Some(hash), None] = [(); 6].map(|()| fields.next())
        else {
            return None;
        };
        let (start, end) = (start.parse::<u32>().ok()?.into(), end.parse::<u32>().ok()?.into());
        let clock = match mtime.parse::<i64>().ok()? {
            unix_ns @ 1_000_000_000_000_000_000.. => Some(unix_ns / NS_PER_MS),
            windows_ticks @ 1_000_000_000_000_000.. => Some(windows_ticks / 10_000),
            _ => None,
        };
        (start <= end && !hash.is_empty()).then_some(Self { start, end, clock, output, hash })
    }
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let text = text_of(&input.bytes(&job.sources[0])?);
    let mut rows = text.trim_start().lines().map(str::trim_end);
    let version = rows.next().and_then(|first| first.rsplit_once('v')?.1.parse::<u32>().ok()).unwrap_or(0);
    let rows: Vec<&str> = rows.filter(|row| !row.is_empty() && !row.starts_with('#')).collect();
    let lines: Vec<Line> = rows.iter().filter_map(|row| Line::parse(row)).collect();
    if lines.is_empty() {
        let cause = if rows.is_empty() { "lists no step" } else { "has no line of five fields with tabs between them" };
        return Err(ImportError::unreadable(format!(
            "This Ninja log {cause}. Run the build, and give the log as it is."
        )));
    }
    let mut part = Part::default();
    Placement::of(job).join_build(&mut part);
    part.notices().add_many("damaged-ninja-line", (rows.len() - lines.len()) as u64, || {
        "A line is cut off or damaged, and its step is left out.".into()
    });
    part.notices().add_many("ninja-version", u64::from(!(5..=7).contains(&version)), || {
        format!("This log has version {version}. It was read like versions 5 to 7, whose fields it seems to have.")
    });
    let is_latest = latest_of_each_output(&lines);
    let steps = latest_steps(&lines, &is_latest, &last_run(&lines, &is_latest));
    let earlier = steps.iter().filter(|step| !step.in_last_run).count();
    if earlier == steps.len() {
        part.notices().add("ninja-log-rewritten", || {
            "Ninja has rewritten this log out of order, so it does not tell which steps ran side by side.".into()
        });
    } else if earlier > 0 {
        part.notices().add("several-ninja-runs", || {
            let (last, all) = (steps.len() - earlier, steps.len());
            format!("The log holds several runs of Ninja, and the last ran {last} of its {all} steps. Each step shows its latest time.")
        });
    }
    part.build = Some(Build::Steps(steps));
    Ok(vec![part])
}

/// Whether each line is the last one of its output.
fn latest_of_each_output(lines: &[Line]) -> Vec<bool> {
    let mut outputs = HashSet::with_capacity(lines.len());
    let mut is_latest: Vec<bool> = lines.iter().rev().map(|line| outputs.insert(line.output)).collect();
    is_latest.reverse();
    is_latest
}

/// Whether each line is of the last run.
fn last_run(lines: &[Line], is_latest: &[bool]) -> Vec<bool> {
    // A run logs each output once, as its steps end.
    let goes_back = |at: usize| lines.get(at + 1).is_some_and(|next| lines[at].end > next.end + ORDER_SLACK_MS);
    let ordered = (0..lines.len()).rev().take_while(|&at| !goes_back(at) && is_latest[at]).count();
    let ordered_from = lines.len() - ordered;
    // Ninja rewrites a long log with one line for each output, in no order.
    let is_rewritten =
        (0..lines.len()).filter(|&at| goes_back(at)).count() * 4 > lines.len() && !is_latest.contains(&false);
    // Order alone joins two runs if the second's first step is a long one. The clock tells when the last run began.
    let began = lines.iter().filter_map(|line| Some(line.clock? - line.end)).max();
    let is_old = |line: &Line| line.clock.is_some() && line.clock < began;
    let is_recent = |line: &Line| line.clock.is_some_and(|clock| Some(clock - line.start + CLOCK_SLACK_MS) >= began);
    if is_rewritten {
        return lines.iter().map(is_recent).collect();
    }
    let first_recent = (ordered_from..lines.len()).find(|&at| is_recent(&lines[at])).unwrap_or(ordered_from);
    let first = (ordered_from..first_recent).rfind(|&at| is_old(&lines[at])).map_or(ordered_from, |old| old + 1);
    (0..lines.len()).map(|at| at >= first).collect()
}

fn latest_steps(lines: &[Line], is_latest: &[bool], last_run: &[bool]) -> Vec<Step> {
    let (mut steps, mut by_command) = (Vec::new(), HashMap::with_capacity(lines.len()));
    for (at, line) in lines.iter().enumerate().filter(|&(at, _)| is_latest[at]) {
        let step = *by_command.entry((line.start, line.end, line.hash)).or_insert_with(|| {
            let (start, duration) = (line.start * NS_PER_MS, (line.end - line.start) * NS_PER_MS);
            steps.push(Step { outputs: Vec::with_capacity(1), start, duration, in_last_run: false });
            steps.len() - 1
        });
        steps[step].outputs.push(line.output.into());
        steps[step].in_last_run |= last_run[at];
    }
    steps
}
