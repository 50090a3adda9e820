//! Processes that wrote only a Perfetto trace. Another importer reads it, and this module tells its run.

use super::folder::{ProcessDetails, pattern_of, prefix_of, start_of};
use super::runs::{self, Execution};
use super::survey::Survey;
use crate::base::ImportError;
use crate::import::{Format, FormatId, Imported, Job, JobDetails, Plan, Reader, Sniff, perfetto};
use crate::input::{Input, Source};
use std::collections::BTreeMap;
use std::io::BufRead;

/// Only the planner gives a file this format.
pub const FORMAT: Format = Format::new(FormatId::RocprofPerfetto, |_| Sniff::No, Reader::Pulling(read));

pub fn plan(plan: &mut Plan) {
    let mut by_pattern: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for source in plan.take(|entry| entry.is(FormatId::Perfetto) && entry.source.has_extension("_results.pftrace")) {
        by_pattern.entry(pattern_of(&source.path)).or_default().push(source);
    }
    for (pattern, sources) in by_pattern {
        if sources.len() == 1 {
            plan.planned.jobs.push(Job::new(&perfetto::FORMATS[0], sources));
            continue;
        }
        let input = plan.input;
        let execution = |source: &Source| {
            let first_records = Some(survey(input, start_of(source))).filter(|survey| survey.time.is_some());
            let is_surveyed_whole = first_records.is_none();
            let survey = first_records.unwrap_or_else(|| survey(input, source.clone()));
            let (prefix, pattern) = (prefix_of(source), pattern.clone());
            Execution { prefix, pattern, survey, is_surveyed_whole, ..Execution::default() }
        };
        let mut executions: Vec<Execution> = sources.iter().map(execution).collect();
        for process in runs::arrange(&mut executions, &mut |at| survey(input, sources[at].clone())) {
            let details = ProcessDetails {
                set_sizes: vec![1],
                group: Some(process.group),
                has_other_runs: process.has_other_runs,
            };
            plan.planned
                .jobs
                .push(Job::new(&FORMAT, vec![sources[process.own].clone()]).with(JobDetails::Rocprof(details)));
        }
    }
}

fn survey(input: &Input, source: Source) -> Survey {
    let mut survey = Survey::default();
    for part in read(&Job::new(&FORMAT, vec![source]), input).unwrap_or_default() {
        let (first, last) = part.extent().map(|(first, last)| (part.moment(first), part.moment(last))).unzip();
        survey.note_time(first, last);
        survey.devices.extend(part.activities.device.iter().flatten().map(|&device| i64::from(device)));
    }
    survey
}

fn read(job: &Job, input: &Input) -> Imported {
    let Reader::Streaming(begin) = perfetto::FORMATS[0].reader else {
        return Err(ImportError::unreadable("This build of tracedrop has no reader for it."));
    };
    let (mut stream, mut bytes) = (begin(job), input.read(&job.sources[0])?);
    while let chunk @ [_, ..] = bytes.fill_buf()? {
        let length = chunk.len();
        stream.push(chunk);
        bytes.consume(length);
    }
    let (mut parts, details) = (stream.finish()?, ProcessDetails::of(job));
    for part in parts.iter_mut().filter(|part| part.info.about.format == super::FORMAT_NAME) {
        details.join_run(part);
    }
    Ok(parts)
}
