//! Sorts a folder's files into the ranks of a job, and the reports that only repeat them.

use super::jobs::{self, ProcessFile};
use super::{dat, json};
use crate::import::{Entry, FormatId, Job, JobDetails, Plan, Reader};
use crate::input::Input;
use crate::model::Part;
use crate::table::percent;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A larger log is not read twice to find out.
const LARGEST_REPORT_BYTES: u64 = 16 << 20;
/// Reports print six digits, or five decimals.
const ROUNDING: f64 = 1e-5;

/// How a process stands to the others of its folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Membership {
    /// Shared with the other ranks of its job, if there are any.
    pub group: Option<String>,
    /// Set for the first file of a job only, so that each is said once.
    has_other_jobs: bool,
    uneven_spread: Option<f64>,
}

impl Membership {
    pub fn of(job: &Job) -> Self {
        match &job.details {
            JobDetails::Kokkos(membership) => membership.clone(),
            _ => Self::default(),
        }
    }

    pub fn join_job(self, part: &mut Part) {
        part.info.group = self.group;
        part.notices().add_many("several-recordings", self.has_other_jobs.into(), || {
            "Other files in its folder are too far from it in process id or application time to be ranks of its \
             job, so they are separate runs. If they are one job, merge them."
                .into()
        });
        if let Some(spread) = self.uneven_spread {
            part.notices().add("uneven-ranks", || {
                format!(
                    "The files are added up as the ranks of one job, but their application times differ by {}, so no \
                     rank is said to hold up the others. If they are separate runs, split them.",
                    percent(spread * 100.0)
                )
            });
        }
    }
}

/// Each process writes `<host>-<pid>`, and some tools add `-<rank>`. JSON under another name holds a whole job.
fn is_one_process(entry: &Entry) -> bool {
    let stem = super::process_of(&entry.source);
    let is_pid = |word: &str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_digit());
    entry.is(FormatId::KokkosDat)
        || entry.is(FormatId::KokkosTracing)
        || (entry.is(FormatId::KokkosJson) && stem.rsplit('-').take(2).any(is_pid))
}

pub fn plan(plan: &mut Plan) {
    leave_out_repeats(plan);
    let mut folders: HashMap<(String, FormatId), Vec<Job>> = HashMap::default();
    for Entry { source, format } in plan.entries.extract_if(.., |entry| is_one_process(entry)) {
        if let Ok(format) = format {
            folders.entry((source.folder().into(), format.id)).or_default().push(Job::new(format, vec![source]));
        }
    }
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_by(|a, b| a.0.cmp(&b.0));
    for ((folder, format), processes) in folders {
        let files: Vec<ProcessFile> = processes.iter().map(|process| process_file(process, plan.input)).collect();
        let all_ranks = jobs::of_files(&files);
        for (number, ranks) in all_ranks.iter().enumerate() {
            let uneven_spread = jobs::uneven_spread(ranks.iter().filter_map(|&rank| files[rank].app_seconds));
            for &rank in ranks {
                let is_first = rank == ranks[0];
                let membership = Membership {
                    group: (ranks.len() > 1).then(|| format!("{format:?} in {folder}, job {number}")),
                    has_other_jobs: is_first && all_ranks.len() > 1,
                    uneven_spread: uneven_spread.filter(|_| is_first),
                };

                plan.planned.jobs.push(processes[rank].clone().with(JobDetails::Kokkos(membership)));
            }
        }
    }
}

fn process_file<'a>(process: &'a Job, input: &Input) -> ProcessFile<'a> {
    let source = &process.sources[0];
    let head = || input.head(source).unwrap_or_default();
    let app_seconds = match process.format {
        FormatId::KokkosDat => dat::app_seconds(&mut &head()[..]),
        FormatId::KokkosJson => json::app_seconds_in(&String::from_utf8_lossy(&head())),
        _ => None,
    };
    let is_compressed = source.is_named_as_compressed();
    ProcessFile { name: super::process_of(source), app_seconds, is_compressed }
}

/// The application's time in a file that holds one of the timer's reports and nothing else.
fn reported_seconds(entry: &Entry, input: &Input) -> Option<f64> {
    let format =
        entry.format.as_ref().ok().filter(|format| [FormatId::KokkosJson, FormatId::KokkosLog].contains(&format.id))?;
    let (Reader::Pulling(read), ..=LARGEST_REPORT_BYTES) = (&format.reader, entry.source.size) else { return None };
    match &read(&Job::new(format, vec![entry.source.clone()]), input).ok()?[..] {
        [part] if part.phases.is_empty() => part.timers.as_ref()?.app_seconds,
        _ => None,
    }
}

/// `kp_reader` and `kp_json_writer` add up the application's time over their files, which tells what they were given.
fn leave_out_repeats(plan: &mut Plan) {
    let mut seconds: HashMap<String, f64> = HashMap::default();
    if plan.entries.iter().any(|entry| entry.is(FormatId::KokkosJson) || entry.is(FormatId::KokkosLog)) {
        for Entry { source, .. } in plan.entries.iter().filter(|entry| entry.is(FormatId::KokkosDat)) {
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
    let message = "Passed over: a report of the .dat files beside it, which are exact and are counted once.";
    plan.pass_over(&repeats, "repeated-report", message);
}
