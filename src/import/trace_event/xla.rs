//! The Trace Event files of JAX and TensorFlow.
//!
//! They draw each kernel on several rows: its stream's, and those of ops, modules, name scopes or all streams.
//! Only the stream's row is work.

use super::collect::Trace;
use super::event::Event;
use crate::base::{StringId, Strings, demangled, grouped};
use crate::import::launch_links::LaunchLinks;
use crate::model::{Activity, ActivityKind, Part, SpanKind};
use crate::table::Unit;
use foldhash::HashMap;

/// XLA's exporter keeps this many events, the earliest, and says nothing of the rest.
const EXPORT_LIMIT: usize = 1_000_000;

/// The arguments of a span that matter if it turns out to be XLA's.
#[derive(Clone, Copy)]
struct Arguments {
    correlation: Option<i64>,
    step: Option<i64>,
    kernel_details: StringId,
    copy_details: StringId,
    operator: StringId,
}

#[derive(Default)]
pub struct Xla {
    /// By the span's row before the spans are sorted.
    arguments: HashMap<usize, Arguments>,
    is_recognised: bool,
    /// Before the repeating rows were dropped.
    events: usize,
}

impl Xla {
    pub fn note_span(&mut self, event: &Event, row: usize, strings: &mut Strings) {
        let keys = ["correlation_id", "step_num", "kernel_details", "memcpy_details", "memset_details", "tf_op"];
        let values @ [correlation, step, kernel, copy, fill, operator] = keys.map(|key| event.arg(key));
        if values.iter().all(|value| value.is_absent()) {
            return;
        }
        let arguments = Arguments {
            correlation: correlation.int(),
            step: step.int(),
            kernel_details: kernel.intern_if_present(strings),
            copy_details: if copy.is_absent() { fill } else { copy }.intern_if_present(strings),
            operator: operator.intern_if_present(strings),
        };
        self.arguments.insert(row, arguments);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    Host,
    Stream {
        device: i32,
        stream: Option<i64>,
    },
    /// TensorFlow 1's `stream:all` and `memcpy`, which are work only where the streams have no rows of their own.
    AllStreams {
        device: i32,
    },
    Repeat,
}

fn leading_number(text: &str) -> Option<i64> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// From names such as `/device:GPU:0` and `Stream #13(Compute)`, or TensorFlow 1's `/gpu:0/stream:12 Compute`.
fn row_of(process: &str, thread: &str) -> Row {
    let process = process.to_ascii_lowercase();
    let found = process.split_once("/device:gpu:").or(process.split_once("/gpu:"));
    let Some((device, rest)) = found.and_then(|(_, rest)| Some((leading_number(rest)? as i32, rest))) else {
        return Row::Host;
    };
    match rest.split_once("/stream:") {
        Some((_, stream)) if stream.starts_with("all") => Row::AllStreams { device },
        Some((_, stream)) => Row::Stream { device, stream: leading_number(stream) },
        None if rest.contains("/memcpy") => Row::AllStreams { device },
        // The host's dispatch of the ops that are placed on that GPU.
        None if process.contains("/job:") && process.ends_with(" compute") => Row::Host,
        None => match thread.strip_prefix("Stream") {
            Some(stream) => Row::Stream { device, stream: leading_number(stream.trim_start_matches([' ', '#'])) },
            None => Row::Repeat,
        },
    }
}

fn detail<'a>(details: &'a str, key: &str) -> Option<&'a str> {
    details.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix(':'))
}

fn shape(details: &str, key: &str) -> [u32; 3] {
    let mut axes = detail(details, key).unwrap_or_default().split(',').map(|axis| axis.parse().unwrap_or(0));
    [axes.next().unwrap_or(0), axes.next().unwrap_or(1), axes.next().unwrap_or(1)]
}

/// Turns the spans on streams into activities, and drops those that repeat them. The spans must not be sorted yet.
pub fn take_gpu_work(trace: &mut Trace) {
    let Trace { part, xla, process_names, .. } = trace;
    let process_name = |id: StringId| process_names.get(&id).map_or("", |&name| part.strings.text(name));
    let mut rows: Vec<Row> =
        part.tracks.iter().map(|it| row_of(process_name(it.process), part.strings.text(it.name))).collect();
    let has_streams = rows.iter().any(|row| matches!(row, Row::Stream { .. }));
    for row in &mut rows {
        if let Row::AllStreams { device } = *row {
            *row = if has_streams { Row::Repeat } else { Row::Stream { device, stream: None } };
        }
    }
    xla.is_recognised = part.activities.is_empty()
        && (rows.iter().any(|row| matches!(row, Row::Stream { .. }))
            || part.tracks.iter().any(|track| process_name(track.process).contains("/host:CPU")));
    if !xla.is_recognised {
        return;
    }
    xla.events = part.spans.len() + part.marks.len();

    let mut links = LaunchLinks::default();
    for row in 0..part.spans.len() {
        let arguments = xla.arguments.get(&row).copied();
        let correlation = arguments.and_then(|it| it.correlation).map(|id| (0, id));
        match rows[part.spans.track[row] as usize] {
            Row::Stream { device, stream } => {
                let activity = add_activity(part, row, device, stream, arguments);
                if let Some(correlation) = correlation {
                    links.add_activity(correlation, activity);
                }
            }
            Row::Host if let Some(number) = arguments.and_then(|it| it.step) => {
                let name = format!("{} {number}", part.strings.text(part.spans.name[row]));
                part.spans.name[row] = part.strings.intern(&name);
                part.spans.kind[row] = SpanKind::Step;
            }
            Row::Host if let Some(correlation) = correlation => {
                part.spans.kind[row] = SpanKind::Call;
                links.add_call(correlation, row);
            }
            _ => {}
        }
    }
    links.link(part);
    part.retain_spans(|span| rows[span.track as usize] == Row::Host);
}

fn add_activity(part: &mut Part, row: usize, device: i32, stream: Option<i64>, arguments: Option<Arguments>) -> usize {
    let span = part.spans.get(row);
    let (kernel_details, copy_details) =
        arguments.map_or((StringId::NONE, StringId::NONE), |it| (it.kernel_details, it.copy_details));
    let written = part.strings.text(span.name);
    let is_named_copy =
        written.get(..6).is_some_and(|it| it.eq_ignore_ascii_case("memcpy") || it.eq_ignore_ascii_case("memset"));
    let is_copy = !kernel_details.is_some() && (copy_details.is_some() || is_named_copy);
    let name = if written.starts_with("_Z") { part.strings.intern(&demangled(written)) } else { span.name };
    let details = part.strings.text(kernel_details);
    let activity = part.activities.push(Activity {
        start: Some(span.start),
        duration: Some(span.duration),
        device: Some(device),
        stream,
        grid: shape(details, "grid"),
        block: shape(details, "block"),
        operator: arguments.map_or(StringId::NONE, |it| it.operator),
        ..Activity::new(if is_copy { ActivityKind::Memory } else { ActivityKind::Kernel }, name)
    });
    if let Some(bytes) = detail(part.strings.text(copy_details), "size").and_then(|size| size.parse().ok()) {
        let metric = part.metrics.define("bytes", "Size", Unit::Bytes);
        part.metrics.set(metric, activity, bytes);
    }
    activity
}

pub fn interpret(trace: &mut Trace) -> bool {
    let Trace { part, xla, .. } = trace;
    if !xla.is_recognised {
        return false;
    }
    // A few of the million are neither spans nor marks.
    if (EXPORT_LIMIT - EXPORT_LIMIT / 1000..=EXPORT_LIMIT).contains(&xla.events) {
        part.notices().add("cut-short", || {
            format!(
                "JAX and TensorFlow cut this file off at {} events, so totals cover only the start of the recording. \
                 Give the .xplane.pb file, which has all of it.",
                grouped(EXPORT_LIMIT as i64)
            )
        });
    }
    part.has_operators = part.activities.operator.iter().any(|operator| operator.is_some());
    part.finish_gpu_work(&[]);
    true
}
