//! Track events. They are spans, except for rocprofv3's kernels and copies.

use super::clocks::{BOOT_TIME, Clocks, Stamp};
use super::interned::Text;
use super::packets::{Event, note_unresolved, note_untimed};
use crate::base::StringId;
use crate::import::counter_names::name_counters_apart;
use crate::import::gpu::csv_file::key_of;
use crate::import::gpu::launches::Launches;
use crate::import::gpu::{BYTES, Threads, kernel_name, set};
use crate::import::protobuf::Field;
use crate::import::rocprof::{self, Dispatch};
use crate::import::trace_event::edges::{Edge, Edges};
use crate::model::{Activity, ActivityKind, Mark, Part, Span, SpanKind};
use foldhash::HashMap;

enum Kind {
    Begin,
    End,
    /// With its duration.
    Whole(i64),
    /// An instant, or a counter's value.
    Sample(f64),
}

/// What a slice stands for.
#[derive(Clone, Copy)]
enum Meaning {
    Activity(usize),
    /// With its correlation id.
    Call(i64),
    Range,
}

#[derive(Default)]
pub struct Tracks {
    threads: Threads,
    /// By uuid.
    names: HashMap<u64, StringId>,
    parents: HashMap<u64, u64>,
    uuids: HashMap<u32, u64>,
    events: Vec<(Stamp, Kind, Span)>,
    /// By the position of the event that begins the slice.
    meanings: HashMap<usize, Meaning>,
    launches: Launches,
    is_from_rocprof: bool,
}

impl Tracks {
    pub fn describe(&mut self, descriptor: Field, part: &mut Part) {
        let fields = descriptor.fields();
        let nested = |message, name| fields.get(message)?.fields().get(name);
        let uuid = fields.get(1).map_or(0, Field::uint);
        self.parents.extend(fields.get(5).map(|parent| (uuid, parent.uint())));
        if let Some(name) = fields.get(2).or(fields.get(10)).or(nested(4, 5)).or(nested(3, 6)) {
            self.names.insert(uuid, part.strings.intern(&name.text()));
        }
    }

    pub fn event(&mut self, event: &Event, part: &mut Part, clocks: &mut Clocks) {
        let (sequence, mut stamp) = (event.sequence, event.stamp);
        let (mut kind, mut uuid, mut value) = (0, sequence.default_track, f64::NAN);
        let (mut name, mut category, mut legacy) = (Some(StringId::NONE), None, None);
        for (number, field) in event.body.fields() {
            match number {
                9 => kind = field.uint(),
                11 => uuid = Some(field.uint()),
                10 => name = sequence.text(Text::EventName, field),
                23 => name = Some(part.strings.intern(&field.text())),
                3 => category = field.varints().next().and_then(|id| sequence.text(Text::Category, Field::Varint(id))),
                22 => category = Some(part.strings.intern(&field.text())),
                30 => value = field.int() as f64,
                44 => value = field.float(),
                16 => stamp = Some(clocks.stamp(event.writer, BOOT_TIME, field.int().saturating_mul(1000))),
                6 => legacy = Some(field.fields()),
                _ => {}
            }
        }
        // Chrome's older events give the letter that they would have in JSON.
        let from_legacy = |number| legacy.and_then(|legacy| legacy.get(number));
        let kind = match (kind, from_legacy(2).map_or(0, Field::uint) as u8) {
            (1, _) | (0, b'B') => Kind::Begin,
            (2, _) | (0, b'E') => Kind::End,
            (0, b'X') => Kind::Whole(from_legacy(3).map_or(0, Field::int).saturating_mul(1000).max(0)),
            (3 | 4, _) | (0, b'I' | b'i' | b'R' | b'n') => Kind::Sample(value),
            _ => {
                let message = || "An event is neither a slice, an instant nor a counter, and is left out.".into();
                return part.notices().add("unknown-event-type", message);
            }
        };
        let Some(stamp) = stamp else { return note_untimed(part) };
        if name.is_none() {
            note_unresolved(part);
        }
        let name = from_legacy(1).and_then(|id| sequence.text(Text::EventName, id)).or(name).unwrap_or(StringId::NONE);
        let owner = uuid.map_or(i64::from(event.writer.sequence) + 1, |_| 0);
        let track = self.threads.track(part, owner, uuid.unwrap_or(0) as i64);
        self.uuids.extend(uuid.map(|uuid| (track, uuid)));
        let mut span = Span { track, start: 0, duration: 0, name, detail: StringId::NONE, kind: SpanKind::Plain };
        if let (Kind::Begin, Some(category)) = (&kind, category)
            && let Some(meaning) = self.rocprof_meaning(event, category, &mut span, part)
        {
            self.is_from_rocprof = true;
            self.meanings.insert(self.events.len(), meaning);
        }
        self.events.push((stamp, kind, span));
    }

    fn rocprof_meaning(
        &mut self,
        event: &Event,
        category: StringId,
        span: &mut Span,
        part: &mut Part,
    ) -> Option<Meaning> {
        let category = part.strings.text(category);
        let (is_kernel, is_range) = (category == "kernel_dispatch", category == "marker_api");
        let is_call = ["hip_api", "hsa_api", "rccl_api"].contains(&category);
        if !(is_kernel || is_range || is_call || category == "memory_copy") {
            return None;
        }
        let annotations = annotations(event, part);
        let whole = |key: &str| annotations.iter().find(|note| note.key == key).map(|note| note.whole);
        let correlation = whole("corrid");
        if is_range || is_call {
            span.kind = if is_range { SpanKind::Annotation } else { SpanKind::Call };
            return if is_range { Some(Meaning::Range) } else { correlation.map(Meaning::Call) };
        }
        // Where kernels overlap, the writer moves their slices' edges. The annotations keep the true times.
        let written = part.strings.text(span.name).to_owned();
        let dispatch = Dispatch::from_named(kernel_name(part, &written), whole);
        let row = if is_kernel {
            let row = dispatch.add_to(part);
            for note in annotations.iter().filter(|note| rocprof::is_counter(&note.key)) {
                rocprof::set_counter(part, row, &note.name, note.value);
            }
            row
        } else {
            let device = rocprof::copying_device(whole("srcagent"), whole("dstagent"));
            let row = part.activities.push(Activity { device, ..dispatch.activity(ActivityKind::Memory) });
            set(part, row, BYTES, whole("copybytes").map(|bytes| bytes as f64));
            row
        };
        self.launches.activity(correlation.map(|id| (0, id)), row);
        Some(Meaning::Activity(row))
    }

    pub fn finish(mut self, part: &mut Part, clocks: &mut Clocks, path: &str) {
        let track_name = |track: u32| self.names.get(self.uuids.get(&track)?).copied();
        for (track, named) in (0..).zip(&mut part.tracks) {
            named.name = track_name(track).unwrap_or(named.name);
        }
        let (mut edges, mut meanings) = (Edges::default(), HashMap::<_, Vec<Meaning>>::default());
        let mut owners = vec![StringId::NONE; part.marks.len()];
        let mut owner_names: HashMap<u32, StringId> = HashMap::default();
        let mut owner_of = |track: u32, part: &mut Part| {
            *owner_names.entry(track).or_insert_with(|| {
                let parent = self.uuids.get(&track).and_then(|uuid| self.parents.get(uuid)).copied().unwrap_or(0);
                let name = self.names.get(&parent).map_or("track", |&name| part.strings.text(name));
                part.strings.intern(&format!("{name} {parent}"))
            })
        };
        for (position, (stamp, kind, mut span)) in self.events.into_iter().enumerate() {
            span.start = clocks.time(stamp);
            if !span.name.is_some() {
                span.name = track_name(span.track).unwrap_or_else(|| part.strings.intern("(unnamed)"));
            }
            if let Some(&meaning) = self.meanings.get(&position) {
                meanings.entry((span.track, span.start, span.name)).or_default().push(meaning);
            }
            match kind {
                Kind::Whole(duration) => _ = part.spans.push(Span { duration, ..span }),
                Kind::Sample(value) => {
                    part.marks.push(Mark { time: span.start, name: span.name, value });
                    owners.push(owner_of(span.track, part));
                }
                _ => edges.push(Edge { span, opens: matches!(kind, Kind::Begin), by_name: false }),
            }
        }
        name_counters_apart(part, &owners, |part, owner| part.strings.text(owner).into());
        edges.pair(part);
        if self.is_from_rocprof {
            for span in std::mem::take(&mut part.spans).iter() {
                match meanings.get_mut(&(span.track, span.start, span.name)).and_then(Vec::pop) {
                    Some(Meaning::Activity(row)) => {
                        part.activities.start[row].get_or_insert(span.start);
                        part.activities.duration[row].get_or_insert(span.duration);
                    }
                    Some(Meaning::Call(id)) => self.launches.call(part, Some((0, id)), span),
                    Some(Meaning::Range) => _ = part.spans.push(Span { kind: SpanKind::Annotation, ..span }),
                    None => _ = part.spans.push(span),
                }
            }
            rocprof::adopt(part, path);
        }
        self.launches.attribute(part);
    }
}

/// An annotation with a number. Text such as `Agent-2` counts as its last digits.
struct Annotation {
    name: String,
    key: String,
    whole: i64,
    value: f64,
}

fn annotations(event: &Event, part: &Part) -> Vec<Annotation> {
    let interned = |table, id: Field| part.strings.text(event.sequence.text(table, id).unwrap_or(StringId::NONE));
    let both = |number: i64| (number, number as f64);
    let read = |annotation: Field| {
        let (mut name, mut number) = (String::new(), None);
        for (kind, field) in annotation.fields() {
            match kind {
                1 => name = interned(Text::AnnotationName, field).into(),
                10 => name = field.text().into(),
                3 | 4 => number = Some(both(field.int())),
                5 => number = Some((field.float() as i64, field.float())),
                6 => number = rocprof::agent_number(&field.text()).map(both),
                17 => number = rocprof::agent_number(interned(Text::Value, field)).map(both),
                _ => {}
            }
        }
        number.map(|(whole, value)| Annotation { key: key_of(&name), name, whole, value })
    };
    event.body.fields().repeated(4).filter_map(read).collect()
}
