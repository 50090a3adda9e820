//! Trace Event JSON: one streaming reader, and a dialect for each producer whose files mean more than spans.

mod clang;
mod collect;
pub(super) mod edges;
pub(super) mod event;
mod kokkos;
mod layouts;
mod number;
mod pytorch;
mod repair;
pub(super) mod scanner;
mod separators;
pub(super) mod token;
mod xla;

use super::{Format, FormatId, Imported, Reader, Sniff, Stream};
use crate::base::ImportError;
use crate::import::Job;
use crate::input::Head;
use collect::Trace;
use scanner::Scanner;

pub use clang::split_device;

pub const FORMATS: &[Format] = &[
    Format::new(FormatId::KokkosTracing, kokkos::sniff, Reader::Streaming(begin)),
    Format { plan: Some(super::cpp_build::plan), ..Format::new(FormatId::TraceEvent, sniff, Reader::Streaming(begin)) },
];

pub const FIRST_ENGINE_FORMATS: &[Format] =
    &[Format::new(FormatId::TraceEvent, pytorch::sniff, Reader::Streaming(begin))];

/// A producer whose files mean more than spans. Each hook must recognise the producer by itself.
struct Dialect {
    /// Sees the spans as they were written, before those that open and close are paired.
    before_pairing: fn(&mut Trace),
    /// Sees all spans, in the rows that they got when they were read.
    before_sorting: fn(&mut Trace),
    /// Gives the part its meaning, and says whether it did. No later dialect is then asked.
    interpret: fn(&mut Trace) -> bool,
}

impl Dialect {
    const fn new(interpret: fn(&mut Trace) -> bool) -> Self {
        Self { before_pairing: |_| {}, before_sorting: |_| {}, interpret }
    }
}

const PYTORCH: Dialect =
    Dialect { before_sorting: pytorch::unread_devices::leave_out, ..Dialect::new(pytorch::interpret) };

const DIALECTS: &[Dialect] = if crate::IS_FULL {
    &[
        Dialect { before_pairing: clang::prepare, ..Dialect::new(clang::interpret) },
        Dialect::new(kokkos::interpret),
        Dialect { before_sorting: xla::take_gpu_work, ..Dialect::new(xla::interpret) },
        // Once its device's work is taken, it is a trace of PyTorch like any other.
        Dialect { before_sorting: pytorch::ascend::take_device_work, ..Dialect::new(|_| false) },
        PYTORCH,
    ]
} else {
    &[PYTORCH]
};

fn interpret(trace: &mut Trace) {
    for dialect in DIALECTS {
        (dialect.before_pairing)(trace);
    }
    trace.pair_and_link();
    for dialect in DIALECTS {
        (dialect.before_sorting)(trace);
    }
    trace.put_in_order();
    for dialect in DIALECTS {
        if (dialect.interpret)(trace) {
            break;
        }
    }
}

fn sniff(head: &Head) -> Sniff {
    match head.text_start().first() {
        Some(b'{') if head.contains("\"traceEvents\"") => Sniff::Yes,
        Some(b'{') if head.contains("\"nodes\"") && head.contains("\"schema\"") => {
            Sniff::Refuse(ImportError::unreadable(
                "This is a PyTorch execution trace, a graph of operators without timing, not a profiler trace. \
             Give the file that `prof.export_chrome_trace()` writes.",
            ))
        }
        Some(b'{') if head.contains("\"ph\"") => Sniff::Refuse(ImportError::unreadable(
            "It holds trace events outside a `traceEvents` array. Put `[` before the first and commas between them.",
        )),
        // The events may follow other keys of any size.
        Some(b'{') => Sniff::Perhaps,
        Some(b'[') if head.contains("\"ph\"") => Sniff::Perhaps,
        _ => Sniff::No,
    }
}

struct TraceStream {
    scanner: Scanner,
    trace: Trace,
}

fn begin(job: &Job) -> Box<dyn Stream> {
    Box::new(TraceStream { scanner: Scanner::default(), trace: Trace::new(job.clone()) })
}

impl Stream for TraceStream {
    fn push(&mut self, chunk: &[u8]) {
        self.scanner.push(chunk, &mut self.trace);
    }

    fn part_so_far(&self) -> Option<&crate::model::Part> {
        Some(&self.trace.part)
    }

    fn finish(self: Box<Self>) -> Imported {
        let Self { scanner, mut trace } = *self;
        let outcome = scanner.finish(&mut trace);
        clang::refuse_if_cut(&trace, &outcome.notices)?;
        if !outcome.has_event_array {
            return Err(ImportError::unrelated("JSON without trace events"));
        }
        if outcome.events == 0 {
            let cause = if outcome.notices.is_empty() {
                "holds no events"
            } else {
                "is cut off or damaged before its first event"
            };
            let message =
                format!("This trace {cause}. Check that the profiler was on and ran to its end, and record again.");
            return Err(ImportError::unreadable(message));
        }
        trace.part.notices().extend(&outcome.notices);
        if outcome.lacks_closing_bracket && trace.job.format == FormatId::KokkosTracing {
            trace.part.notices().add("cut-short", || {
                "The file is incomplete: Kokkos closes it when the program ends, and it is not closed. Totals cover \
                 only the events before the cut."
                    .into()
            });
        }
        interpret(&mut trace);
        let mut parts = std::mem::take(&mut trace.ranks);
        if parts.is_empty() {
            parts.push(trace.part);
        }
        let part = &mut parts[0];
        if part.build.is_none() && part.spans.is_empty() && part.activities.is_empty() && part.marks.is_empty() {
            part.notices()
                .add("nothing-timed", || "None of its events has a duration, so there is nothing to add up.".into());
        }
        Ok(parts)
    }
}
