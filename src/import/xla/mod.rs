//! XLA: the HLO execution profile, as a dump and in a log, and XSpace.

mod dump;
mod execution;
mod report;
mod xspace;

use super::log_text::{mentions, text_of};
use super::{Format, FormatId, Imported, JobDetails, Reader};
use crate::base::{ImportError, Notices};
use crate::import::{Job, Plan};
use crate::input::Input;
use execution::Execution;

pub const FORMATS: &[Format] = &[
    Format { plan: Some(xspace::plan), ..Format::new(FormatId::Xspace, xspace::sniff, Reader::Pulling(xspace::read)) },
    Format { plan: Some(plan), ..Format::new(FormatId::HloDump, dump::sniff, Reader::Pulling(read)) },
];

pub const LOG_FORMATS: &[Format] =
    &[Format::new(FormatId::HloLog, |head| mentions(head, &[report::HEADING_END]).into(), Reader::Pulling(read))];

/// A log has the cycles and the clock, and a dump the exact costs, so they are read together.
fn plan(plan: &mut Plan) {
    let has = |format| plan.entries.iter().any(|entry| entry.is(format));
    if has(FormatId::HloLog) && has(FormatId::HloDump) {
        let mut sources = plan.take(|entry| entry.is(FormatId::HloLog));
        let details = JobDetails::HloProfile { logs: sources.len() };
        sources.extend(plan.take(|entry| entry.is(FormatId::HloDump)));
        plan.planned.jobs.push(Job::new(&LOG_FORMATS[0], sources).with(details));
    }
}

fn read(job: &Job, input: &Input) -> Imported {
    let logs = match job.details {
        JobDetails::HloProfile { logs } => logs,
        _ => usize::from(job.format == FormatId::HloLog),
    };
    let (mut logged, mut dumped, mut refusals) = (Vec::<Execution>::new(), Vec::new(), Vec::<ImportError>::new());
    for (at, source) in job.sources.iter().enumerate() {
        let read = input.bytes(source).map_err(ImportError::from).and_then(|bytes| match at < logs {
            true => report::read(&text_of(&bytes), source).map(|found| logged.extend(found)),
            false => dump::read(&bytes, source).map(|found| dumped.push(found)),
        });
        refusals.extend(read.err().map(|refusal| refusal.of(&source.path)));
    }
    for execution in &mut logged {
        execution.take_costs_from(&dumped);
    }
    dumped.retain(|dump| !logged.iter().any(|execution| execution.repeats(dump)));
    let mut parts: Vec<_> = logged.into_iter().chain(dumped).map(Execution::into_part).collect();
    if parts.is_empty() {
        return Err(refusals.remove(0));
    }
    let mut notices = Notices::default();
    for ImportError { file, message, .. } in refusals {
        notices.add_for(&file, "unreadable-file", 1, || format!("It is left out. {message}"));
    }
    parts.iter_mut().for_each(|part| part.notices().extend(&notices));
    Ok(parts)
}
