//! Turns events into columns, as far as they mean the same for every producer.

use super::clang::Clang;
use super::edges::{Edge, Edges};
use super::event::{ByLayout, Event, Visitor};
use super::pytorch::{Category, Kineto, arguments};
use super::token::{Kind, Token};
use super::xla::Xla;
use crate::base::{StringId, Strings, grouped};
use crate::import::Job;
use crate::import::counter_names::name_counters_apart;
use crate::model::{Mark, Part, Span, SpanKind, Track};
use foldhash::HashMap;

const USUAL_SPAN_BYTES: u64 = 220;
const USUAL_COMPRESSION: u64 = 10;
const MAX_EXPECTED_SPANS: u64 = 24 << 20;

/// A trace as it was written, before a dialect gives it more meaning.
pub struct Trace {
    pub job: Job,
    pub part: Part,
    /// Where a dialect finds several ranks in the file, these take the place of `part`.
    pub ranks: Vec<Part>,
    pub kineto: Kineto,
    /// Top-level values other than arrays and objects, as far as they are whole numbers.
    pub members: HashMap<String, Option<i64>>,
    /// By process id, and by process and thread id.
    pub process_names: HashMap<StringId, StringId>,
    thread_names: HashMap<(StringId, StringId), StringId>,
    /// The process id of each mark.
    pub mark_processes: Vec<StringId>,
    pub xla: Xla,
    tracks: HashMap<(StringId, StringId), u32>,
    /// The ids of the latest event's process and thread, and its track.
    latest: (Vec<u8>, Vec<u8>, Option<u32>),
    edges: Edges,
    pub clang: Clang,
    scratch: String,
    shortcuts: ByLayout<Shortcut>,
}

impl Token<'_> {
    #[inline(always)]
    pub fn intern(self, strings: &mut Strings) -> StringId {
        let known = (self.kind != Kind::Escaped).then(|| strings.find(self.bytes)).flatten();
        known.unwrap_or_else(|| strings.intern(&self.text()))
    }

    #[inline(always)]
    pub fn intern_if_present(self, strings: &mut Strings) -> StringId {
        if self.is_absent() { StringId::NONE } else { self.intern(strings) }
    }
}

/// What all the events of a layout come to.
#[derive(Clone, Copy)]
enum Shortcut {
    Nothing,
    Span { category: Category, track: u32 },
}

impl Trace {
    /// The way for an event whose layout has no shortcut.
    #[inline(never)]
    fn any_event(&mut self, event: &Event) {
        match event.ph().bytes {
            b"X" => self.complete(event),
            b"s" | b"f" if event.cat().is(b"fwdbwd") || event.cat().is(b"forward_backward") => {
                arguments::read_backward_flow(event, self.thread(event), &mut self.part)
            }
            b"i" | b"I" if event.name().is(b"[memory]") => {
                arguments::read_allocation(event, self.thread(event), &mut self.part);
                self.mark(event, None, f64::NAN);
            }
            b"s" | b"f" if event.cat().is(b"async_npu") => {
                let track = self.thread(event);
                self.kineto.ascend_flows.add(event, track);
            }
            // Other flows only repeat links that the ids in `args` give; they take no time.
            b"s" | b"t" | b"f" => self.shortcuts.remember(event, Shortcut::Nothing),
            b"B" | b"E" => self.edge(event, event.ph().bytes == b"B", false),
            b"b" | b"e" if event.cat().bytes == b"Source" && event.name().bytes == b"Source" => self.header(event),
            b"b" | b"S" => self.edge(event, true, true),
            b"e" | b"F" => self.edge(event, false, true),
            b"i" | b"I" | b"n" | b"R" | b"T" | b"p" => self.mark(event, None, f64::NAN),
            b"C" => event
                .args()
                .filter_map(|(key, value)| Some((key, value.float()?)))
                .for_each(|(key, value)| self.mark(event, Some(key), value)),
            b"M" => self.metadata(event),
            b"" if event.name().is_absent() && event.ts().is_absent() => {}
            _ => self.skip(
                event,
                "unknown-event-type",
                &format!("is of type “{}”, which holds no duration,", event.ph().text()),
            ),
        }
    }
}

impl Visitor for Trace {
    #[inline(always)]
    fn event(&mut self, event: &Event) {
        match self.shortcuts.get(event) {
            Some(Shortcut::Nothing) => {}
            Some(&Shortcut::Span { category, track }) => self.add_span(event, category, Some(track)),
            None => self.any_event(event),
        }
    }

    fn member(&mut self, key: &[u8], value: Token) {
        if value.kind == Kind::Nested {
            self.kineto.member(key, value, &mut self.part);
        } else {
            self.members.insert(String::from_utf8_lossy(key).into(), value.int());
        }
    }
}

impl Trace {
    pub fn new(job: Job) -> Self {
        let (kineto, members, process_names, thread_names, tracks, latest, edges, clang, scratch) = Default::default();
        let (ranks, mark_processes, xla) = Default::default();
        let mut part = Part::new("trace-event");
        // Columns that grow are copied, and leave as much memory behind as they take.
        let bytes = job
            .sources
            .first()
            .map_or(0, |it| it.size.saturating_mul(if it.is_compressed() { USUAL_COMPRESSION } else { 1 }));
        part.spans.reserve_if_possible((bytes / USUAL_SPAN_BYTES).min(MAX_EXPECTED_SPANS) as usize);
        Self {
            job,
            part,
            ranks,
            kineto,
            members,
            process_names,
            thread_names,
            mark_processes,
            xla,
            tracks,
            latest,
            edges,
            clang,
            scratch,
            shortcuts: ByLayout::default(),
        }
    }

    /// Pairs what was opened and closed. Tracks keep their process's id for the dialects.
    pub fn pair_and_link(&mut self) {
        std::mem::take(&mut self.edges).pair(&mut self.part);
        std::mem::take(&mut self.kineto.links).link(&mut self.part);
        for track in &mut self.part.tracks {
            track.name = self.thread_names.get(&(track.process, track.name)).copied().unwrap_or(track.name);
        }
    }

    pub fn put_in_order(&mut self) {
        self.part.put_spans_in_order();
        name_counters_apart(&mut self.part, &self.mark_processes, |part, process| {
            let name = self.process_names.get(&process).map_or("process", |&name| part.strings.text(name));
            format!("{name} {}", part.strings.text(process))
        });
    }

    #[cold]
    fn skip(&mut self, event: &Event, code: &str, fault: &str) {
        let at = event.offset as i64;
        self.part.notices().add(code, || format!("An event at byte {} {fault} and was skipped.", grouped(at)));
    }

    #[inline(always)]
    fn time(&mut self, event: &Event) -> Option<i64> {
        let time = event.ts().nanos();
        if time.is_none() {
            self.skip(event, "event-without-time", "has no usable `ts`");
        }
        time
    }

    fn track_named(&mut self, process: StringId, name: StringId) -> u32 {
        *self.tracks.entry((process, name)).or_insert_with(|| {
            self.part.tracks.push(Track::new(process, name));
            self.part.tracks.len() as u32 - 1
        })
    }

    /// The ids are compared as text, so `7` and `"7"` are one thread.
    #[inline]
    fn thread(&mut self, event: &Event) -> u32 {
        let (pid, tid) = (event.pid(), event.tid());
        if let (latest_pid, latest_tid, Some(track)) = &self.latest
            && tid.is(latest_tid)
            && pid.is(latest_pid)
        {
            return *track;
        }
        let (process, thread) = (pid.intern(&mut self.part.strings), tid.intern(&mut self.part.strings));
        let track = self.track_named(process, thread);
        pid.bytes.clone_into(&mut self.latest.0);
        tid.bytes.clone_into(&mut self.latest.1);
        self.latest.2 = Some(track);
        track
    }

    /// Asynchronous events nest by category and id, whichever thread writes them.
    fn series(&mut self, event: &Event) -> u32 {
        let (id2, mut process) = (event.id2(), StringId::NONE);
        let mut id = event.id();
        if let Some((key, value)) = id2.members().first() {
            id = *value;
            if key.bytes == b"local" {
                process = event.pid().intern(&mut self.part.strings);
            }
        }
        // The older spelling does not nest, and matches by name too.
        let name = if matches!(event.ph().bytes, b"S" | b"F") { event.name() } else { Token::default() };
        let name = self.joined(&[event.cat(), event.scope(), id, name]);
        self.track_named(process, name)
    }

    fn joined(&mut self, words: &[Token]) -> StringId {
        self.scratch.clear();
        for word in words.iter().filter(|word| !word.is_absent()) {
            self.scratch += if self.scratch.is_empty() { "" } else { " " };
            self.scratch += &word.text();
        }
        self.part.strings.intern(&self.scratch)
    }

    #[inline(always)]
    fn span(&mut self, event: &Event, category: Category, track: u32, start: i64, duration: i64) -> Span {
        let (name, strings) = (event.name(), &mut self.part.strings);
        let (kind, detail) = match category {
            Category::Operator | Category::Annotation if name.bytes.starts_with(b"ProfilerStep#") => {
                (SpanKind::Step, Token::default())
            }
            Category::Operator => (SpanKind::Operator, event.arg("Input Dims")),
            Category::Annotation => (SpanKind::Annotation, Token::default()),
            Category::Call => (SpanKind::Call, Token::default()),
            Category::ProfilerOverhead => (SpanKind::ProfilerOverhead, Token::default()),
            // Kokkos tells a span's kind by its category alone.
            _ if event.cat().bytes.starts_with(b"[") => (SpanKind::Plain, event.cat()),
            _ if name.bytes == b"Frontend" => (SpanKind::Plain, event.arg("file")),
            _ => (SpanKind::Plain, event.arg("detail")),
        };
        // Runs of events work on one thing, whose name is long: comparing it costs less than looking it up.
        let latest = || self.part.spans.detail.last().copied().unwrap_or(StringId::NONE);
        let is_latest =
            detail.kind == Kind::Plain && strings.get(latest()).is_some_and(|it| it.as_bytes() == detail.bytes);
        let detail = if is_latest { latest() } else { detail.intern_if_present(strings) };
        Span { track, start, duration, name: name.intern(strings), detail, kind }
    }

    #[inline]
    fn complete(&mut self, event: &Event) {
        let category = Category::of(event);
        if self.kineto.take(event, category, &mut self.part) {
            return;
        }
        self.add_span(event, category, None);
    }

    /// `track` is known where the event has a shortcut.
    #[inline(always)]
    fn add_span(&mut self, event: &Event, category: Category, track: Option<u32>) {
        let Some(start) = self.time(event) else { return };
        let Some(duration) = event.dur().nanos().filter(|&duration| duration >= 0) else {
            return self.skip(event, "event-without-duration", "has no `dur`, or a negative one,");
        };
        let track = track.unwrap_or_else(|| self.thread_and_shortcut(event, category));
        let span = self.span(event, category, track, start, duration);
        let row = self.part.spans.push(span);
        if category != Category::Other {
            self.kineto.note_span(event, row, &mut self.part);
        } else if event.cat().is_absent() {
            self.xla.note_span(event, row, &mut self.part.strings);
        }
    }

    #[inline(never)]
    fn thread_and_shortcut(&mut self, event: &Event, category: Category) -> u32 {
        let track = self.thread(event);
        if Category::ignores_name(event) {
            self.shortcuts.remember(event, Shortcut::Span { category, track });
        }
        track
    }

    fn edge(&mut self, event: &Event, opens: bool, is_async: bool) {
        let Some(time) = self.time(event) else { return };
        let track = if is_async { self.series(event) } else { self.thread(event) };
        let span = self.span(event, Category::of(event), track, time, 0);
        self.edges.push(Edge { span, opens, by_name: !event.name().bytes.is_empty() });
    }

    fn header(&mut self, event: &Event) {
        let Some(time) = self.time(event) else { return };
        let track = self.thread(event);
        let span = self.span(event, Category::Other, track, time, 0);
        self.clang.header(span, event.ph().bytes == b"b", &mut self.part);
    }

    fn mark(&mut self, event: &Event, series: Option<Token>, value: f64) {
        let Some(time) = self.time(event) else { return };
        let name = match series {
            Some(series) => self.joined(&[event.name(), event.id(), series]),
            None => event.name().intern(&mut self.part.strings),
        };
        self.part.marks.push(Mark { time, name, value });
        self.mark_processes.push(event.pid().intern(&mut self.part.strings));
    }

    fn metadata(&mut self, event: &Event) {
        let strings = &mut self.part.strings;
        let (process, name) = (event.pid().intern(strings), event.arg("name").intern(strings));
        match event.name().bytes {
            b"process_name" => _ = self.process_names.insert(process, name),
            b"thread_name" => _ = self.thread_names.insert((process, event.tid().intern(strings)), name),
            _ => {}
        }
    }
}
