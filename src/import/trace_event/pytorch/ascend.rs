//! The `trace_view.json` of PyTorch on Ascend NPUs. It is not Kineto's: the device's events have no category, and
//! only the names of the processes tell what they are.

use crate::base::{StringId, distinct};
use crate::import::trace_event::collect::Trace;
use crate::import::trace_event::event::Event;
use crate::model::{Activity, ActivityKind, Part, SpanKind, SpanRow};
use foldhash::HashMap;

/// How the names of the tasks begin that only wait or signal.
const NOT_WORK: [&str; 3] = ["EVENT_", "NOTIFY_", "PROFILING_"];

/// A track, and a time on it.
type Moment = (u32, i64);

/// The flows of the category `async_npu`, each from the start of an operator to the start of its kernel.
#[derive(Default)]
pub struct LaunchFlows {
    starts: HashMap<i64, Moment>,
    ids_by_end: HashMap<Moment, i64>,
}

impl LaunchFlows {
    pub fn add(&mut self, event: &Event, track: u32) {
        let Some((id, time)) = event.id().int().zip(event.ts().nanos()) else { return };
        if event.ph().is(b"s") {
            self.starts.insert(id, (track, time));
        } else {
            self.ids_by_end.insert((track, time), id);
        }
    }

    fn start_of(&self, end: Moment) -> Option<&Moment> {
        self.starts.get(self.ids_by_end.get(&end)?)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Process {
    Host,
    Device,
    Collectives,
    /// Its rows, such as `Computing` and `Free`, are derived from the device's.
    Derived,
}

/// Turns the device's spans into activities, and drops those that repeat them.
pub fn take_device_work(trace: &mut Trace) {
    let Trace { part, kineto, process_names, .. } = trace;
    let kind_of = |process: &StringId| match process_names.get(process).map(|&name| part.strings.text(name)) {
        Some("Ascend Hardware") => Process::Device,
        Some("HCCL" | "Communication") => Process::Collectives,
        Some("Overlap Analysis") => Process::Derived,
        _ => Process::Host,
    };
    let devices = distinct(process_names.keys().copied().filter(|process| kind_of(process) == Process::Device));
    if devices.is_empty() {
        return;
    }
    let processes: Vec<Process> = part.tracks.iter().map(|track| kind_of(&track.process)).collect();
    kineto.is_recognised = true;

    let operators = operators_by_start(part);
    for row in 0..part.spans.len() {
        let span = part.spans.get(row);
        let track = part.tracks[span.track as usize];
        match processes[span.track as usize] {
            Process::Device if let Some(kind) = kind_of_task(part.strings.text(span.name)) => {
                let operator =
                    kineto.ascend_flows.start_of((span.track, span.start)).and_then(|start| operators.get(start));
                // The file does not number its devices.
                let device = devices.binary_search(&track.process).ok().filter(|_| devices.len() > 1);
                part.activities.push(Activity {
                    start: Some(span.start),
                    duration: Some(span.duration),
                    device: device.map(|position| position as i32),
                    stream: part.strings.text(track.name).trim_start_matches("Stream ").parse().ok(),
                    launch: operator.map_or(SpanRow::NONE, |&row| SpanRow::new(row)),
                    ..Activity::new(kind, span.name)
                });
            }
            Process::Collectives => part.notices().add("unread-collectives", || {
                "The rows of HCCL are left out, so its collectives are in no total, and their time counts as idle."
                    .into()
            }),
            _ => {}
        }
    }
    part.retain_spans(|span| processes[span.track as usize] == Process::Host);
}

/// `Task Type` is `Other` for nearly all tasks, so their names decide.
fn kind_of_task(name: &str) -> Option<ActivityKind> {
    if NOT_WORK.iter().any(|start| name.starts_with(start)) {
        None
    } else if name.starts_with("MEMCPY") || name.starts_with("MEMSET") {
        Some(ActivityKind::Memory)
    } else {
        Some(ActivityKind::Kernel)
    }
}

/// The row of the innermost operator that starts at each moment.
fn operators_by_start(part: &Part) -> HashMap<Moment, usize> {
    let spans = &part.spans;
    let mut operators = HashMap::default();
    for row in (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Operator) {
        let innermost = operators.entry((spans.track[row], spans.start[row])).or_insert(row);
        if spans.duration[row] < spans.duration[*innermost] {
            *innermost = row;
        }
    }
    operators
}
