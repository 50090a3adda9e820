//! Turns the records of NVIDIA's tracing library into parts, whichever file held them: an Nsight Systems report, its
//! SQLite export, or nvprof's database.

use super::launches::{Launches, attribute_linked};
use super::{
    BYTES, DYNAMIC_SHARED, Known, REGISTERS, STATIC_SHARED, Threads, duration, kernel_name, note_gaps, set, shape,
};
use crate::base::{StringId, distinct};
use crate::import::protobuf::ById;
use crate::model::{Activity, ActivityKind, Mark, Part, RowRanges, Span, SpanKind, ThreadRole};
use crate::table::{Unit, duration as shown_duration};
use foldhash::HashMap;
use std::ops::Range;

/// By their numbers in the records.
const COPY_KINDS: [&str; 14] = [
    "Unknown",
    "Host-to-Device",
    "Device-to-Host",
    "Host-to-Array",
    "Array-to-Host",
    "Array-to-Array",
    "Array-to-Device",
    "Device-to-Array",
    "Device-to-Device",
    "Host-to-Host",
    "Peer-to-Peer",
    "Unified Host-to-Device",
    "Unified Device-to-Host",
    "Unified Device-to-Device",
];

const SHARED_CONFIGURATION: Known = ("launch__shared_mem_config_size", "Shared memory configuration size", Unit::Bytes);
const LOCAL_MEMORY: Known = ("local_memory_per_thread", "Local memory per thread", Unit::Bytes);

/// The file's strings by their ids. Most are never used, and some hold the environment with its keys, so a string
/// enters the part only when a record uses it.
#[derive(Default)]
pub struct StringTable {
    text: String,
    places: ById<Range<usize>>,
}

impl StringTable {
    pub fn insert(&mut self, id: i64, text: &str) {
        let start = self.text.len();
        self.text += text;
        self.places.insert(id as u64, start..self.text.len());
    }

    pub fn get(&self, id: i64) -> Option<&str> {
        self.places.get(id as u64).map(|place| &self.text[place.clone()])
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId {
    pub process: i64,
    pub thread: i64,
}

impl ThreadId {
    /// Nsight Systems packs the process into bits 24 to 47 of one number, and the thread below it.
    pub fn of_global(global: Option<i64>) -> Self {
        let global = global.unwrap_or(0);
        Self { process: (global >> 24) & 0xff_ffff, thread: global & 0xff_ffff }
    }
}

/// What all work on the GPU has.
#[derive(Clone, Copy)]
pub struct Work {
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub process: i64,
    /// The process's own number for the GPU.
    pub device: Option<i64>,
    pub stream: Option<i64>,
    pub correlation: Option<i64>,
}

#[derive(Default)]
pub struct Kernel {
    /// An id in the string table.
    pub name: Option<i64>,
    pub grid: [Option<i64>; 3],
    pub block: [Option<i64>; 3],
    pub registers: Option<i64>,
    pub static_shared: Option<i64>,
    pub dynamic_shared: Option<i64>,
    pub shared_configuration: Option<i64>,
    pub local_memory: Option<i64>,
    pub is_from_graph: bool,
}

/// A stretch of time on a host thread.
#[derive(Clone, Copy)]
pub struct HostEvent {
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub thread: ThreadId,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NvtxKind {
    Mark,
    PushedRange,
    StartedRange,
    DomainName,
}

impl NvtxKind {
    /// From the event's type in Nsight Systems.
    pub fn numbered(number: i64) -> Option<Self> {
        match number {
            34 => Some(Self::Mark),
            59 => Some(Self::PushedRange),
            60 => Some(Self::StartedRange),
            75 => Some(Self::DomainName),
            _ => None,
        }
    }
}

struct Nvtx {
    kind: NvtxKind,
    event: HostEvent,
    domain: Option<i64>,
    text: StringId,
}

/// Takes the records in any order, once `strings` and `machine_gpus` are filled.
#[derive(Default)]
pub struct CudaRecording {
    pub part: Part,
    pub strings: StringTable,
    /// From a process and its own number for a GPU to the machine's number.
    pub machine_gpus: HashMap<(i64, i64), i64>,
    /// By the machine's number.
    pub gpu_models: Vec<(Option<i64>, String)>,
    /// Where the file names kinds of copy by itself.
    pub copy_kinds: HashMap<i64, String>,
    /// By process.
    pub mpi_ranks: HashMap<i64, i64>,
    /// Nanoseconds since 1970.
    pub start_date_ns: Option<i64>,
    names: HashMap<Option<i64>, StringId>,
    threads: Threads,
    launches: Launches,
    /// These wait for the end, since they depend on the domains' names, the last record and the program's threads.
    nvtx: Vec<Nvtx>,
    overheads: Vec<(HostEvent, Option<i64>)>,
    autograd_threads: Vec<ThreadId>,
    /// The process of each activity, and of each mark.
    activity_processes: Vec<i64>,
    mark_processes: Vec<i64>,
}

impl CudaRecording {
    pub fn new(format: &str) -> Self {
        Self { part: Part::new(format), ..Self::default() }
    }

    /// A string of the table, as the name of a kernel or a call.
    pub fn name(&mut self, id: Option<i64>) -> StringId {
        *self.names.entry(id).or_insert_with(|| {
            let written = id.and_then(|id| self.strings.get(id));
            kernel_name(&mut self.part, written.unwrap_or_default())
        })
    }

    fn add_work(&mut self, work: Work, activity: Activity) -> usize {
        let device = work.device.map(|own| *self.machine_gpus.get(&(work.process, own)).unwrap_or(&own) as i32);
        let duration = duration(work.start, work.end);
        let row = self.part.activities.push(Activity {
            start: work.start,
            duration,
            device,
            stream: work.stream,
            ..activity
        });
        self.launches.activity(work.correlation.map(|id| (work.process, id)), row);
        self.activity_processes.push(work.process);
        row
    }

    pub fn add_kernel(&mut self, work: Work, kernel: &Kernel) {
        let activity = Activity {
            grid: shape(kernel.grid),
            block: shape(kernel.block),
            is_from_graph: kernel.is_from_graph,
            ..Activity::new(ActivityKind::Kernel, self.name(kernel.name))
        };
        let row = self.add_work(work, activity);
        let resources = [
            (REGISTERS, kernel.registers),
            (STATIC_SHARED, kernel.static_shared),
            (DYNAMIC_SHARED, kernel.dynamic_shared),
            (SHARED_CONFIGURATION, kernel.shared_configuration),
            (LOCAL_MEMORY, kernel.local_memory),
        ];
        for (metric, value) in resources {
            set(&mut self.part, row, metric, value.map(|value| value as f64));
        }
    }

    pub fn add_copy(&mut self, work: Work, kind: Option<i64>, bytes: Option<i64>) {
        let kind = kind.unwrap_or(0);
        let usual_label = usize::try_from(kind).ok().and_then(|kind| COPY_KINDS.get(kind).copied());
        let label = self.copy_kinds.get(&kind).map(String::as_str).or(usual_label).unwrap_or(COPY_KINDS[0]);
        self.add_memory_work(work, &format!("[CUDA memcpy {label}]"), bytes);
    }

    pub fn add_fill(&mut self, work: Work, bytes: Option<i64>) {
        self.add_memory_work(work, "[CUDA memset]", bytes);
    }

    fn add_memory_work(&mut self, work: Work, name: &str, bytes: Option<i64>) {
        let name = self.part.strings.intern(name);
        let row = self.add_work(work, Activity::new(ActivityKind::Memory, name));
        set(&mut self.part, row, BYTES, bytes.map(|bytes| bytes as f64));
    }

    /// One launch of a graph whose kernels were not recorded.
    pub fn add_graph(&mut self, work: Work) {
        let name = self.part.strings.intern("[CUDA graph]");
        self.add_work(work, Activity::new(ActivityKind::Graph, name));
    }

    fn track(&mut self, id: ThreadId) -> u32 {
        self.threads.track(&mut self.part, id.process, id.thread)
    }

    /// `error` is what the call returned.
    pub fn add_call(&mut self, call: HostEvent, name: StringId, correlation: Option<i64>, error: Option<i64>) {
        let Some((start, duration)) = call.start.zip(duration(call.start, call.end)) else {
            self.part.notices().add("untimed-span", || "A call has no usable time, and is left out.".into());
            return;
        };
        // A call that failed launched nothing, so no kernel is missing for it.
        let kind = if error.unwrap_or(0) == 0 { SpanKind::Call } else { SpanKind::Plain };
        let span = Span { track: self.track(call.thread), start, duration, name, detail: StringId::NONE, kind };
        self.launches.call(&mut self.part, correlation.map(|id| (call.thread.process, id)), span);
    }

    /// The text is a registered string if `text_id` names one, and else `written`.
    pub fn add_nvtx(
        &mut self,
        kind: NvtxKind,
        event: HostEvent,
        domain: Option<i64>,
        text_id: Option<i64>,
        written: &str,
    ) {
        let text = text_id.and_then(|id| self.strings.get(id)).unwrap_or(written);
        let text = self.part.strings.intern(text);
        self.nvtx.push(Nvtx { kind, event, domain, text });
    }

    pub fn add_profiler_overhead(&mut self, event: HostEvent, name: Option<i64>) {
        self.overheads.push((event, name));
    }

    /// The file lists the threads of every process on the host, so their names stay out of the part.
    pub fn note_thread_name(&mut self, thread: ThreadId, name: Option<i64>) {
        if name.and_then(|id| self.strings.get(id)).is_some_and(|name| name.starts_with("pt_autograd")) {
            self.autograd_threads.push(thread);
        }
    }

    /// Gives one part for each MPI rank, or one for all. `advice` tells how to record kernels.
    pub fn finish(mut self, advice: &str) -> Vec<Part> {
        self.add_ranges_and_marks();
        self.describe_threads();
        let Self {
            mut part, launches, mpi_ranks, activity_processes, mark_processes, gpu_models, start_date_ns, ..
        } = self;
        let unclosed_ranges = launches.link(&mut part);
        let mut parts = split_into_ranks(part, &mpi_ranks, &activity_processes, &mark_processes);
        for part in &mut parts {
            attribute_linked(part, &unclosed_ranges);
            describe(part, start_date_ns, &gpu_models);
            note_graphs(part);
            note_gaps(part, advice);
        }
        parts
    }

    fn add_ranges_and_marks(&mut self) {
        let events = std::mem::take(&mut self.nvtx);
        let domain_names = events.iter().filter(|nvtx| nvtx.kind == NvtxKind::DomainName);
        let domains: HashMap<_, _> =
            domain_names.map(|nvtx| ((nvtx.event.thread.process, nvtx.domain), nvtx.text)).collect();
        let last_end = self.part.extent().map_or(0, |(_, last)| last);
        for Nvtx { kind, event, domain, text } in events {
            let Some(start) = event.start.filter(|_| kind != NvtxKind::DomainName) else { continue };
            let strings = &mut self.part.strings;
            let name = match domains.get(&(event.thread.process, domain)) {
                Some(&domain) => strings.intern(&format!("{}:{}", strings.text(domain), strings.text(text))),
                None => text,
            };
            let mut track = self.track(event.thread);
            if kind == NvtxKind::Mark {
                self.part.marks.push(Mark { time: start, name, value: f64::NAN });
                self.mark_processes.push(event.thread.process);
                continue;
            }
            // These belong to the process. They need not nest, so they must take no self time from any thread's spans.
            if kind == NvtxKind::StartedRange {
                let key = (event.thread.process, -1 - name.index() as i64);
                track = self.threads.track_named(&mut self.part, key, || "NVTX".into());
                self.part.tracks[track as usize].role = ThreadRole::Process;
            }
            let duration = event.end.unwrap_or(last_end).saturating_sub(start).max(0);
            let range = Span { track, start, duration, name, detail: StringId::NONE, kind: SpanKind::Annotation };
            if event.end.is_some() {
                self.part.spans.push(range);
                continue;
            }
            self.launches.unclosed_range(range);
            self.part.notices().add("unclosed-span", || {
                "An NVTX range never ends. It owns the kernels launched after its start, but has no time as a span."
                    .into()
            });
        }
    }

    fn describe_threads(&mut self) {
        for id in &self.autograd_threads {
            if let Some(track) = self.threads.find((id.process, id.thread)) {
                self.part.tracks[track as usize].role = ThreadRole::Autograd;
            }
        }
        // The profiler's work holds the program up only where it is done on one of the program's threads.
        for (event, name) in std::mem::take(&mut self.overheads) {
            let Some(track) = self.threads.find((event.thread.process, event.thread.thread)) else { continue };
            let Some((start, duration)) = event.start.zip(duration(event.start, event.end)) else { continue };
            let name = self.name(name);
            self.part.spans.push(Span {
                track,
                start,
                duration,
                name,
                detail: StringId::NONE,
                kind: SpanKind::ProfilerOverhead,
            });
        }
    }
}

/// `ranks` is by process. What a process without a rank did, such as the launcher, goes with the first rank.
fn split_into_ranks(mut part: Part, ranks: &HashMap<i64, i64>, activities: &[i64], marks: &[i64]) -> Vec<Part> {
    let numbers = distinct(ranks.values().copied());
    if numbers.len() < 2 {
        part.info.about.ranks = numbers;
        return vec![part];
    }
    let rank_of = |process: i64| ranks.get(&process).copied().unwrap_or(numbers[0]);
    let subset = |&rank: &i64| {
        let rows_of = |processes: &[i64]| RowRanges::of(processes.len(), |row| rank_of(processes[row]) == rank);
        let has_process = |process| rank_of(part.strings.text(process).parse().unwrap_or(-1)) == rank;
        let mut subset = part.subset(has_process, &rows_of(activities), &rows_of(marks));
        subset.info.about.ranks = vec![rank];
        subset
    };
    numbers.iter().map(subset).collect()
}

fn describe(part: &mut Part, start_date_ns: Option<i64>, gpu_models: &[(Option<i64>, String)]) {
    let about = &mut part.info.about;
    if let Some(start) = start_date_ns {
        about.set_date(start);
        // Each rank's report counts from its own start.
        if !about.ranks.is_empty() {
            part.clock_offset_ns = start;
        }
    }
    part.info.group = about.rank_group();
    for (id, model) in gpu_models {
        let is_used = part.activities.device.contains(&id.map(|id| id as i32));
        if is_used && !about.hardware.contains(model) {
            about.hardware.push(model.clone());
        }
    }
}

fn note_graphs(part: &mut Part) {
    let graphs = || part.activities.of_kind(ActivityKind::Graph);
    let count = graphs().count() as u64;
    let time = graphs().filter_map(|(_, graph)| Some(graph.duration? as f64)).sum();
    part.notices().add_many("graph-launches", count, || {
        format!(
            "CUDA graphs ran for {} in all, and their kernels were not recorded, so kernel totals lack them. \
             Record with `--cuda-graph-trace=node`.",
            shown_duration(time)
        )
    });
}
