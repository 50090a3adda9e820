//! Sorts a folder's files into the ranks of a job, and the reports that only repeat them.

use super::{DAT, HAS_PEERS, JSON, LOG, TRACING, dat};
use crate::import::Reader;
use crate::input::{Entry, Input, Job, Plan};
use foldhash::HashMap;

/// A larger log is not read twice to find out.
const LARGEST_REPORT_BYTES: u64 = 16 << 20;
/// Reports print six digits, or five decimals.
const ROUNDING: f64 = 1e-5;

/// Each process writes `<host>-<pid>`, and some tools add `-<rank>`. JSON under another name holds a whole job.
fn is_one_process(entry: &Entry) -> bool {
    let stem = super::process_of(&entry.source);
    let is_pid = |word: &str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_digit());
    entry.is(DAT) || entry.is(TRACING) || (entry.is(JSON) && stem.rsplit('-').take(2).any(is_pid))
}

pub fn plan(plan: &mut Plan) {
    leave_out_repeats(plan);
    let mut folders: HashMap<(String, &str), Vec<Job>> = HashMap::default();
    for Entry { source, format } in plan.entries.extract_if(.., |entry| is_one_process(entry)) {
        if let Ok(format) = format {
            folders.entry((source.folder().into(), format.id)).or_default().push(Job::new(format, vec![source]));
        }
    }
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_by(|a, b| a.0.cmp(&b.0));
    for (_, jobs) in folders {
        let note = if jobs.len() > 1 { HAS_PEERS } else { "" };
        plan.planned.jobs.extend(jobs.into_iter().map(|job| Job { note: note.into(), ..job }));
    }
}

/// The application's time in a file that holds one of the timer's reports and nothing else.
fn reported_seconds(entry: &Entry, input: &Input) -> Option<f64> {
    let format = entry.format.as_ref().ok().filter(|format| [JSON, LOG].contains(&format.id))?;
    let (Reader::Pulling(read), ..=LARGEST_REPORT_BYTES) = (&format.reader, entry.source.size) else { return None };
    match &read(&Job::new(format, vec![entry.source.clone()]), input).ok()?[..] {
        [part] if part.phases.is_empty() => part.timers.as_ref()?.app_seconds,
        _ => None,
    }
}

/// `kp_reader` and `kp_json_writer` add up the application's time over their files, which tells what they were given.
fn leave_out_repeats(plan: &mut Plan) {
    let mut seconds: HashMap<String, f64> = HashMap::default();
    if plan.entries.iter().any(|entry| entry.is(JSON) || entry.is(LOG)) {
        for Entry { source, .. } in plan.entries.iter().filter(|entry| entry.is(DAT)) {
            let head = plan.input.head(source).unwrap_or_default();
            *seconds.entry(source.folder().into()).or_default() += dat::app_seconds(&mut &head[..]).unwrap_or(0.0);
        }
    }
    let input = plan.input;
    let repeats = plan.take(|entry| {
        let is_near =
            |all: f64| reported_seconds(entry, input).is_some_and(|it| (it - all).abs() <= all.max(1.0) * ROUNDING);
        seconds.get(entry.source.folder()).copied().is_some_and(is_near)
    });
    if let Some(first) = repeats.first() {
        let message = "Passed over: a report of the .dat files beside it, which are exact and are counted once.";
        plan.planned.notices.add_for_files(&first.path, "repeated-report", repeats.len() as u64, message);
    }
}
