//! Reads a stretch from the middle of a file, so that several workers can share one.
//!
//! Where a stretch's first event begins is a guess. It is spliced in only if the reader of all that comes before it stands
//! between two events at that very byte, so the result is always that of reading the file from end to end.

use super::collect::Trace;
use super::edges::Edges;
use super::pytorch::Kineto;
use super::scanner::{Outcome, Scanner};
use super::token::{Kind, Token};
use crate::input::{Job, Source};
use crate::model::{Activity, ActivityKind, Mark, Metric, Span, SpanKind, Track};
use crate::notice::Notices;
use crate::strings::{StringId, Strings};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use wide::bytemuck::cast;

const SPAN_BYTES: usize = 32;
const SPAN_KINDS: [SpanKind; 5] =
    [SpanKind::Plain, SpanKind::Operator, SpanKind::Annotation, SpanKind::Step, SpanKind::Call];

pub struct StretchReader {
    /// Of the first event, or of the next byte while none has been found.
    start: u64,
    scanner: Option<Scanner>,
    trace: Trace,
}

/// The whole events of a stretch, with strings and tracks that are numbered within it.
#[derive(Serialize, Deserialize)]
pub struct Stretch<'a> {
    /// In the file.
    pub range: Range<u64>,
    outcome: Outcome,
    notices: Notices,
    strings: Strings,
    tracks: Vec<Track>,
    /// At a fixed width, not as varints: they are most of a trace, and one worker alone splices them all.
    #[serde(skip)]
    spans: &'a [u8],
    marks: Vec<Mark>,
    activities: Vec<Activity>,
    metrics: Vec<Metric>,
    kineto: Kineto,
    edges: Edges,
    /// A process, one of its threads or none, and the name.
    names: Vec<(StringId, StringId, StringId)>,
}

impl StretchReader {
    /// For `size` bytes from `offset` in a file.
    pub fn new(offset: u64, size: u64) -> Self {
        let job = Job { sources: vec![Source::whole("", 0, size)], ..Job::default() };
        Self { start: offset, scanner: None, trace: Trace::new(job) }
    }

    pub fn push(&mut self, mut chunk: &[u8]) {
        if self.scanner.is_none() {
            let is_event = |&at: &usize| !Token { bytes: &chunk[at..], kind: Kind::Nested }.member("ph").is_absent();
            let first = memchr::memchr_iter(b'{', chunk).find(is_event);
            let skipped = first.unwrap_or(chunk.len());
            (self.start, chunk) = (self.start + skipped as u64, &chunk[skipped..]);
            self.scanner = first.map(|_| Scanner::amid_events(self.start));
        }
        if let Some(scanner) = &mut self.scanner {
            scanner.push(chunk, &mut self.trace);
        }
    }

    /// A [`Stretch`] as bytes. Nothing if it cannot be spliced, and must be read in its turn.
    pub fn finish(self) -> Option<Vec<u8>> {
        let (mut scanner, mut trace) = (self.scanner?, self.trace);
        let range = self.start..scanner.settle(&mut trace)?;
        let Trace { part, kineto, edges, clang, process_names, thread_names, .. } = trace;
        let outcome = scanner.into_outcome();
        // Clang's headers pair by their place in the whole file, and counters have a limit for the whole file.
        if outcome.has_event_array || clang.has_headers || part.activities.has(ActivityKind::CounterRange) {
            return None;
        }
        let processes = process_names.into_iter().map(|(process, name)| (process, StringId::NONE, name));
        let threads = thread_names.into_iter().map(|((process, thread), name)| (process, thread, name));
        let stretch = Stretch {
            range,
            outcome,
            notices: part.info.about.notices,
            strings: part.strings,
            tracks: part.tracks,
            spans: &[],
            marks: part.marks.iter().collect(),
            activities: part.activities.iter().collect(),
            metrics: part.metrics.into_vec(),
            kineto,
            edges,
            names: processes.chain(threads).collect(),
        };
        let mut bytes = postcard::to_allocvec(&stretch).ok()?;
        let (spans, packed_from) = (part.spans, bytes.len());
        bytes.resize(packed_from + spans.len() * SPAN_BYTES, 0);
        for (row, packed) in bytes[packed_from..].as_chunks_mut::<SPAN_BYTES>().0.iter_mut().enumerate() {
            let (name, detail) = (spans.name[row].index() as u32, spans.detail[row].index() as u32);
            let ids: [i64; 2] = cast([spans.track[row], name, detail, spans.kind[row] as u32]);
            *packed = cast([[spans.start[row], spans.duration[row]], ids]);
        }
        Some(bytes)
    }
}

/// From a stretch's numbers for strings and tracks to those of the whole trace.
pub struct Renumbering {
    strings: Vec<StringId>,
    tracks: Vec<u32>,
}

impl Renumbering {
    pub fn string(&self, id: StringId) -> StringId {
        self.string_at(id.index())
    }

    #[inline(always)]
    fn string_at(&self, index: usize) -> StringId {
        if index < self.strings.len() { self.strings[index] } else { StringId::NONE }
    }

    #[inline(always)]
    pub fn track(&self, track: u32) -> u32 {
        self.tracks[track as usize]
    }
}

impl<'a> Stretch<'a> {
    /// From what [`StretchReader::finish`] gave.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (stretch, spans) = postcard::take_from_bytes(bytes).ok()?;
        Some(Self { spans, ..stretch })
    }

    /// Says whether the scanner stood at its start, and so has taken it.
    pub(super) fn splice(self, scanner: &mut Scanner, trace: &mut Trace) -> bool {
        if scanner.settle(trace) != Some(self.range.start) {
            return false;
        }
        scanner.skip_to(self.range.end, &self.outcome);
        // In the order of their first use, so that all get the numbers that reading in turn gives.
        let strings = self.strings.iter().map(|(_, text)| trace.part.strings.intern(text)).collect();
        let mut ids = Renumbering { strings, tracks: Vec::new() };
        for track in self.tracks {
            ids.tracks.push(trace.track_named(ids.string(track.process), ids.string(track.name)));
        }
        for (process, thread, name) in self.names {
            match thread.is_some() {
                true => trace.thread_names.insert((ids.string(process), ids.string(thread)), ids.string(name)),
                false => trace.process_names.insert(ids.string(process), ids.string(name)),
            };
        }
        trace.kineto.append(self.kineto, &ids);
        trace.edges.append(self.edges, &ids);
        let part = &mut trace.part;
        part.notices().add_all(&self.notices);
        part.metrics.append(self.metrics, part.activities.len());
        for activity in self.activities {
            part.activities.push(Activity { name: ids.string(activity.name), ..activity });
        }
        for mark in self.marks {
            part.marks.push(Mark { name: ids.string(mark.name), ..mark });
        }
        for &packed in self.spans.as_chunks::<SPAN_BYTES>().0 {
            let [[start, duration], packed_ids]: [[i64; 2]; 2] = cast(packed);
            let [track, name, detail, kind]: [u32; 4] = cast(packed_ids);
            let (name, detail) = (ids.string_at(name as usize), ids.string_at(detail as usize));
            let (track, kind) = (ids.track(track), SPAN_KINDS[kind as usize]);
            part.spans.push(Span { track, start, duration, name, detail, kind });
        }
        true
    }
}
