//! Reads a process's files and those of its counter passes, and parts the recordings that share a file.

use super::folder::Brief;
use super::form::Form;
use super::recording::Recording;
use super::runs::{self, Execution, Process};
use super::{csv_files, databases, json, trace_json};
use crate::import::Imported;
use crate::input::{Input, Job, Source};
use crate::model::Part;
use crate::notice::{Notices, Refusal};
use std::collections::BTreeMap;

/// The files are read again for each run that they hold.
const MAX_RUNS_IN_A_FILE: usize = 64;

pub fn read(job: &Job, input: &Input) -> Imported {
    let brief = Brief::of(job);
    let mut sets = brief.sets(job);
    let own = sets.remove(0);
    let mut recording = Recording::default();
    let outcome = add_files(input, own, false, &mut recording);
    if job.sources.len() == 1 {
        outcome?;
    }
    let processes = processes_within(&recording);
    let is_one_run = processes.iter().all(|process| process.passes.is_empty() && !process.has_other_runs);
    let (mut parts, others) = if is_one_run {
        let (recording, others) = with_passes(input, own, recording, sets);
        (vec![recording.finish()?], others)
    } else {
        (runs_within(input, own, &processes)?, sets)
    };
    if let [part] = &mut parts[..] {
        brief.join_run(part);
    }
    for files in others {
        let mut recording = Recording::default();
        _ = add_files(input, files, false, &mut recording);
        recording.part.info.path.clone_from(&files[0].path);
        recording.part.notices().add("several-recordings", || {
            "Its launches cannot be matched to those of one run beside it, so it is a run by itself.".into()
        });
        // A list of GPUs is no run.
        parts.extend(recording.finish().ok());
    }
    Ok(parts)
}

/// A file that cannot be read becomes a notice, and the last such refusal is given too.
pub fn add_files(input: &Input, files: &[Source], is_repeat: bool, recording: &mut Recording) -> Result<(), Refusal> {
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

/// Adds the counters of the passes. Also gives the sets that match no launch, which are of another program.
fn with_passes<'a>(
    input: &Input,
    own: &[Source],
    mut recording: Recording,
    mut passes: Vec<&'a [Source]>,
) -> (Recording, Vec<&'a [Source]>) {
    let mut others = Vec::new();
    passes.retain(|files| {
        let (matched, unmatched) = recording.match_counts();
        _ = add_files(input, files, true, &mut recording);
        let (matched_now, unmatched_now) = recording.match_counts();
        let is_of_another_program = matched_now == matched && unmatched_now > unmatched;
        if is_of_another_program {
            others.push(*files);
        }
        !is_of_another_program
    });
    if !others.is_empty() {
        recording = Recording::default();
        _ = add_files(input, own, false, &mut recording);
        for files in passes {
            _ = add_files(input, files, true, &mut recording);
        }
    }
    (recording, others)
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

/// A part for each run in files that hold several runs or passes, as `rocpd convert` and `cat` make them.
fn runs_within(input: &Input, files: &[Source], processes: &[Process]) -> Imported {
    let mut runs: BTreeMap<&str, (Vec<usize>, Vec<usize>)> = BTreeMap::new();
    for process in processes {
        let (own, passes) = runs.entry(&process.group).or_default();
        own.push(process.own);
        passes.extend(&process.passes);
    }
    if runs.len() > MAX_RUNS_IN_A_FILE {
        let message =
            format!("It holds more recordings than the limit of {MAX_RUNS_IN_A_FILE}. Give each its own files.");
        return Err(Refusal::unreadable(message));
    }
    let has_several = runs.len() > 1;
    let mut parts: Vec<Result<Part, Refusal>> = Vec::new();
    for (number, (own, passes)) in (1..).zip(runs.into_values()) {
        let mut recording = Recording::default();
        for (selected, is_repeat) in [(own, false), (passes, true)] {
            if !selected.is_empty() {
                recording.selected = Some(selected);
                _ = add_files(input, files, is_repeat, &mut recording);
            }
        }
        if has_several {
            recording.part.info.about.name = format!("{}, recording {number}", files[0].file_name());
            note_other_runs(&mut recording.part);
        }
        parts.push(recording.finish());
    }
    if parts.iter().any(Result::is_ok) {
        parts.retain(Result::is_ok);
    }
    parts.into_iter().collect()
}

pub fn note_other_runs(part: &mut Part) {
    part.notices().add("several-recordings", || {
        "Nothing shows that the processes beside it ran at the same time, so they are separate runs. If they are one \
         job, as on several hosts, merge them."
            .into()
    });
}
