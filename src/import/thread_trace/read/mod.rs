//! Turns a job into parts: one for each shader engine of a dispatch.

mod bases;
mod code_object;
mod decoded;
mod listing;
mod program;
mod raw;
mod totals;

pub use decoded::decoded;
pub use raw::raw;

use super::plan::DispatchDetails;
use crate::base::{ImportError, counted};
use crate::import::{Job, JobDetails};
use crate::model::waves::{Residency, WaveTrace};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;
use std::collections::BTreeMap;

const NO_WAVES: &str = "No wave ran on the traced compute unit, so there are no instructions to show. Launch more \
                        workgroups, or trace another unit with `--att-target-cu` and more engines with \
                        `--att-shader-engine-mask`.";

fn details_of(job: &Job) -> Result<DispatchDetails, ImportError> {
    match &job.details {
        JobDetails::ThreadTrace(details) => Ok(details.as_ref().clone()),
        _ => Err(ImportError::unreadable("It was not matched with a dispatch. Give its whole output folder.")),
    }
}

/// The kernels of a dispatch in the order of their first waves, each with its cycles unless a wave's start or end is
/// missing. `kernels` tells the kernel of each event.
fn kernel_spans<K: Ord + Copy>(occupancy: &[Residency], kernels: &[Option<K>]) -> Vec<(K, Option<i64>)> {
    let mut spans: BTreeMap<K, (i64, i64, i64)> = BTreeMap::new();
    for (event, kernel) in occupancy.iter().zip(kernels).filter_map(|(event, kernel)| Some((event, (*kernel)?))) {
        let (first, last, resident) = spans.entry(kernel).or_insert((event.time, event.time, 0));
        (*first, *last) = (event.time.min(*first), event.time.max(*last));
        *resident += if event.starts { 1 } else { -1 };
    }
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by_key(|(_, (first, ..))| *first);
    spans
        .into_iter()
        .map(|(kernel, (first, last, resident))| (kernel, (resident == 0).then_some(last - first)))
        .collect()
}

/// `kernels` holds names and cycles. Only the engine that leads counts them as launches.
fn part_of(details: &DispatchDetails, mut trace: WaveTrace, mut kernels: Vec<(Option<String>, Option<i64>)>) -> Part {
    let mut part = Part::new("thread-trace");
    part.info.group = Some(format!("thread trace in {}", details.output));
    (trace.dispatch, trace.process, trace.engine) = (details.dispatch, details.process, details.engine);
    trace.occupancy.sort_by_key(|event| event.time);
    trace.counters.sort_by_key(|sample| sample.time);
    trace.waves.sort_by_key(|wave| (wave.place, wave.begin));
    trace.waves.iter_mut().for_each(|wave| wave.count_lineless());
    if !trace.waves.is_empty() {
        trace.costs = trace.costs_in(&trace.waves);
    }
    if kernels.is_empty() {
        kernels.push((trace.functions.first().cloned(), None));
    }
    trace.kernel =
        kernels.iter().max_by_key(|(name, cycles)| (name.is_some(), *cycles)).and_then(|(name, _)| name.clone());
    // Said of the whole output folder, so that many dispatches make one notice.
    let output = Some(details.output.as_str()).filter(|output| !output.is_empty()).unwrap_or("Thread trace");
    for (name, cycles) in kernels.into_iter().filter(|_| details.leads) {
        let name = part.strings.intern(name.as_deref().unwrap_or("(unknown kernel)"));
        let duration = cycles.and_then(|cycles| trace.nanos(cycles));
        part.notices().add_for(output, "kernel-time-from-waves", u64::from(duration.is_some()), || {
            "A kernel's time here runs from its first wave to its last on one engine, while it was traced.".into()
        });
        let launch = part.activities.push(Activity { duration, ..Activity::new(ActivityKind::Kernel, name) });
        let metrics = [
            ("dispatch", "Dispatch", Unit::Id, Some(details.dispatch as i64)),
            ("span_cycles", "Span", Unit::Cycles, cycles),
        ];
        for (id, label, unit, value) in metrics {
            let metric = part.metrics.define(id, label, unit);
            value.into_iter().for_each(|value| part.metrics.set(metric, launch, value as f64));
        }
    }
    let (unstitched, records) = (trace.unstitched_count(), trace.record_count());
    part.notices().add_many("unstitched-records", u64::from(unstitched > 0), || {
        let (unstitched, records) = (crate::base::grouped(unstitched as i64), counted(records, "record"));
        format!("No instruction was found for {unstitched} of its {records}. They count for waves and phases, but not in the listing.")
    });
    part.waves = Some(Box::new(trace));
    part
}
