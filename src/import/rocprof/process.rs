//! Reads a process's files and those of its counter passes, and parts the recordings that share a file.

use super::folder::ProcessDetails;
use super::form::Form;
use super::recording::Recording;
use super::runs::{self, Execution, Process};
use super::{csv_files, databases, json, trace_json};
use crate::base::{ImportError, Notices};
use crate::import::{Imported, Job};
use crate::input::{Input, Source};
use crate::model::Part;
use std::collections::BTreeMap;

/// Files that hold several runs or passes are read again for each.
const MAX_READINGS: usize = 64;

/// The records of one run or pass.
struct Records<'a> {
    files: &'a [Source],
    /// Where the files also hold others, the numbers of its processes.
    processes: Option<Vec<usize>>,
}

impl Records<'_> {
    fn add_to(&self, recording: &mut Recording, input: &Input, is_repeat: bool) {
        recording.selected.clone_from(&self.processes);
        // A file that cannot be read has left a notice.
        _ = add_files(input, self.files, is_repeat, recording);
    }

    fn read(&self, input: &Input) -> Recording {
        let mut recording = Recording::default();
        self.add_to(&mut recording, input, false);
        recording
    }
}

/// A run's own records, and those of its later passes.
type Run<'a> = (Records<'a>, Vec<Records<'a>>);

pub fn read(job: &Job, input: &Input) -> Imported {
    let details = ProcessDetails::of(job);
    let mut sets: Vec<Records> =
        details.sets(job).into_iter().map(|files| Records { files, processes: None }).collect();
    let own = sets.remove(0);
    let mut whole = Recording::default();
    let outcome = add_files(input, own.files, false, &mut whole);
    if job.sources.len() == 1 {
        outcome?;
    }

    let mut strangers = Vec::new();
    let mut recordings = Vec::new();
    let mut runs = runs_within(own.files, &whole)?;
    if runs.is_empty() {
        recordings.push(with_passes(input, (own, sets), whole, &mut strangers));
    } else {
        drop(whole);
        match &mut runs[..] {
            [(_, passes)] => passes.extend(sets),
            _ => strangers.extend(sets),
        }
        for run in runs {
            let recording = run.0.read(input);
            recordings.push(with_passes(input, run, recording, &mut strangers));
        }
    }

    let has_several = recordings.len() > 1;
    let mut parts: Vec<Result<Part, ImportError>> = Vec::new();
    for (number, mut recording) in (1..).zip(recordings) {
        if has_several {
            recording.part.info.about.name = format!("{}, recording {number}", job.sources[0].file_name());
            note_other_runs(&mut recording.part);
        } else {
            details.join_run(&mut recording.part);
        }
        parts.push(recording.finish());
    }
    for records in strangers {
        let mut recording = records.read(input);
        recording.part.info.path.clone_from(&records.files[0].path);
        recording.part.notices().add("several-recordings", || {
            "Its launches cannot be matched to those of one run beside it, so it is a run by itself.".into()
        });
        parts.push(recording.finish());
    }
    // A list of GPUs, or a process that did nothing, is no run.
    if parts.iter().any(Result::is_ok) {
        parts.retain(Result::is_ok);
    }
    parts.into_iter().collect()
}

/// A file that cannot be read becomes a notice, and the last such refusal is given too.
pub fn add_files(
    input: &Input,
    files: &[Source],
    is_repeat: bool,
    recording: &mut Recording,
) -> Result<(), ImportError> {
    let mut outcome = Ok(());
    for source in files {
        recording.begin_file(is_repeat);
        let read = match Form::of_source(input, source) {
            Some(Form::Json) => json::read(input, source, recording),
            Some(Form::TraceJson) => trace_json::read(input, source, recording),
            Some(Form::Fragment) => continue,
            Some(Form::Database) | None => databases::read(input, source, recording),
            Some(_) => csv_files::read(input, source, recording),
        };
        let mut notices = read.unwrap_or_else(|refusal| {
            let mut notices = Notices::default();
            notices.add("unreadable-file", || format!("It is left out. {}", refusal.message));
            outcome = Err(refusal);
            notices
        });
        notices.name_file(&source.path);
        recording.part.notices().extend(&notices);
    }
    outcome
}

/// Adds the passes to the recording of a run's own records. One that matches no launch is of another program, and
/// goes to `strangers`.
fn with_passes<'a>(
    input: &Input,
    (own, passes): Run<'a>,
    mut recording: Recording,
    strangers: &mut Vec<Records<'a>>,
) -> Recording {
    let (pass_count, mut matching) = (passes.len(), Vec::new());
    for pass in passes {
        let (matched_before, unmatched_before) = recording.match_counts();
        pass.add_to(&mut recording, input, true);
        let (matched, unmatched) = recording.match_counts();
        if matched == matched_before && unmatched > unmatched_before {
            strangers.push(pass);
        } else {
            matching.push(pass);
        }
    }
    if matching.len() < pass_count {
        recording = own.read(input);
        for pass in matching {
            pass.add_to(&mut recording, input, true);
        }
    }
    recording
}

/// Here executions are named by their numbers in the recording.
fn processes_within(recording: &Recording) -> Vec<Process> {
    let mut executions: Vec<Execution> = Vec::new();
    for survey in recording.surveys.values() {
        executions.push(Execution { survey: survey.clone(), is_surveyed_whole: true, ..Execution::default() });
    }
    let numbers: Vec<usize> = recording.surveys.keys().copied().collect();
    let mut processes = runs::arrange(&mut executions, &mut |_| Default::default());
    for process in &mut processes {
        for execution in process.passes.iter_mut().chain([&mut process.own]) {
            *execution = numbers[*execution];
        }
    }
    processes
}

/// The runs in files that hold several runs or passes, as `rocpd convert` and `cat` make them. Other files give none.
fn runs_within<'a>(files: &'a [Source], whole: &Recording) -> Result<Vec<Run<'a>>, ImportError> {
    let processes = processes_within(whole);
    if processes.iter().all(|process| process.passes.is_empty() && !process.has_other_runs) {
        return Ok(Vec::new());
    }
    let mut by_group: BTreeMap<&str, Vec<&Process>> = BTreeMap::new();
    for process in &processes {
        by_group.entry(&process.group).or_default().push(process);
    }
    let records_of = |processes| Records { files, processes: Some(processes) };
    let mut runs: Vec<Run> = Vec::new();
    for members in by_group.values() {
        let mut by_counters: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &pass in members.iter().flat_map(|process| &process.passes) {
            by_counters.entry(&whole.surveys[&pass].counters).or_default().push(pass);
        }
        let own = records_of(members.iter().map(|process| process.own).collect());
        runs.push((own, by_counters.into_values().map(records_of).collect()));
    }
    if runs.iter().map(|(_, passes)| 1 + passes.len()).sum::<usize>() > MAX_READINGS {
        let message =
            format!("It holds more runs and passes than the limit of {MAX_READINGS}. Give each its own files.");
        return Err(ImportError::unreadable(message));
    }
    Ok(runs)
}

pub fn note_other_runs(part: &mut Part) {
    part.notices().add("several-recordings", || {
        "Nothing shows that the processes beside it ran at the same time, so they are separate runs. If they are one \
         job, as on several hosts, merge them."
            .into()
    });
}
