//! PyTorch's profiler (Kineto): its GPU activities, and what it says of the job.

pub mod arguments;
pub mod ascend;
mod collectives;
mod merged_ranks;
pub mod unread_devices;

use super::collect::Trace;
use super::event::{ByLayout, Event};
use super::token::Token;
use crate::base::{StringId, demangled, distinct};
use crate::import::Sniff;
use crate::import::launch_links::{Correlation, LaunchLinks};
use crate::input::Head;
use crate::model::{Activity, ActivityKind, Part, SpanKind};
use crate::table::Unit;
use std::rc::Rc;

/// Categories in every spelling since 2021.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Activity(ActivityKind),
    Operator,
    Annotation,
    Call,
    ProfilerOverhead,
    /// The span of the whole recording.
    Session,
    /// Waits and user ranges drawn again on a GPU's rows. Counting them would double time.
    Echo,
    /// Kernels and waits alike, on an MTIA device.
    Mtia,
    Other,
}

impl Category {
    #[inline]
    pub fn of(event: &Event) -> Self {
        let category = match event.cat().bytes {
            b"cpu_op" => Self::Operator,
            b"cuda_runtime" => Self::Call,
            b"python_function" | b"" => Self::Other,
            written => Self::in_any_case(written),
        };
        // Other producers have a category `kernel` too, and mean the operating system's.
        let is_on_gpu = || ["stream", "device", "correlation"].iter().any(|key| !event.arg(key).is_absent());
        match category {
            Self::Activity(ActivityKind::Kernel | ActivityKind::Memory) if !is_on_gpu() => Self::Other,
            // ROCm 7.1 files its copies under the kernels.
            Self::Activity(ActivityKind::Kernel) if event.name().bytes.starts_with(b"MEMORY_COPY_") => {
                Self::Activity(ActivityKind::Memory)
            }
            Self::Other if event.cat().bytes == b"Trace" && event.name().bytes.starts_with(b"PyTorch Profiler") => {
                Self::Session
            }
            Self::Other if event.cat().bytes == b"overhead" && PROFILER_WORK.contains(&event.name().bytes) => {
                Self::ProfilerOverhead
            }
            Self::Other if is_plug_in_call(event) => Self::Call,
            category => category,
        }
    }

    /// Whether [`Self::of`] gives a host's span of any name the same category as this one.
    pub fn ignores_name(event: &Event) -> bool {
        !matches!(event.cat().bytes, b"Trace" | b"overhead")
    }

    fn in_any_case(written: &[u8]) -> Self {
        let mut lower = [0; 20];
        let Some(lower) = lower.get_mut(..written.len()) else { return Self::Other };
        lower.copy_from_slice(written);
        lower.make_ascii_lowercase();
        match &*lower {
            b"kernel" => Self::Activity(ActivityKind::Kernel),
            b"gpu_memcpy" | b"gpu_memset" | b"memcpy" | b"memset" => Self::Activity(ActivityKind::Memory),
            b"cuda_profiler_range" => Self::Activity(ActivityKind::CounterRange),
            b"cpu_op" | b"operator" => Self::Operator,
            b"user_annotation" => Self::Annotation,
            b"cuda_runtime" | b"cuda_driver" | b"runtime" | b"xpu_runtime" | b"xpu_driver" | b"mtia_runtime" => {
                Self::Call
            }
            b"gpu_user_annotation" | b"cuda_sync" | b"cuda_event" => Self::Echo,
            b"mtia_ccp_events" => Self::Mtia,
            _ => Self::Other,
        }
    }
}

/// Plug-in devices and forks of Kineto name their own categories of call, such as `privateuse1_runtime`.
#[inline]
fn is_plug_in_call(event: &Event) -> bool {
    let category = event.cat().bytes;
    (category.ends_with(b"_runtime") || category.ends_with(b"_driver")) && !event.arg("correlation").is_absent()
}

/// The kinds of overhead that are the profiler's. The others, such as lazy loading, the program has without it too.
const PROFILER_WORK: [&[u8]; 4] = [b"Activity Buffer Request", b"Buffer Flush", b"Instrumentation", b"Resource"];

/// An activity's `args` that are kept: the key, and the metric's id, label and unit.
const METRICS: [(&str, &str, &str, Unit); 7] = [
    ("registers per thread", "registers", "Registers", Unit::Count),
    ("shared memory", "shared_memory", "Shared memory", Unit::Bytes),
    ("est. achieved occupancy %", "estimated_occupancy_pct", "Occupancy, estimated", Unit::Percent),
    ("blocks per SM", "blocks_per_sm", "Blocks per SM", Unit::Number),
    ("warps per SM", "warps_per_sm", "Warps per SM", Unit::Number),
    ("In msg nelems", "message_elements", "Message elements", Unit::Count),
    ("bytes", "bytes", "Size", Unit::Bytes),
];

/// What is gathered while reading and used at the end, since a kernel can precede its launch call.
#[derive(Default)]
pub struct Kineto {
    is_recognised: bool,
    pub links: LaunchLinks,
    pub ascend_flows: ascend::LaunchFlows,
    mtia_processes: foldhash::HashSet<StringId>,
    merged: merged_ranks::MergedRanks,
    arguments: arguments::ArgumentReader,
    roles: ByLayout<Rc<[(usize, ArgRole)]>>,
}

/// What an argument of a GPU activity tells.
#[derive(Clone, Copy)]
enum ArgRole {
    Device,
    Stream,
    Correlation,
    GraphNode,
    Grid,
    Block,
    Collective,
    /// With the metric's position in the part.
    Metric(usize),
}

fn shape(array: Token) -> [u32; 3] {
    let mut axes = array.items().map(|axis| axis.int().and_then(|axis| u32::try_from(axis).ok()).unwrap_or(0));
    [axes.next().unwrap_or(0), axes.next().unwrap_or(1), axes.next().unwrap_or(1)]
}

impl Kineto {
    pub fn member(&mut self, key: &[u8], value: Token, part: &mut Part) {
        match key {
            b"distributedInfo" => {
                part.info.about.ranks = value.member("rank").int().filter(|&rank| rank >= 0).into_iter().collect();
                part.info.about.world_size = value.member("world_size").int();
            }
            b"deviceProperties" => {
                part.gpus = value.items().map(arguments::gpu).collect();
            }
            _ => return,
        }
        self.is_recognised = true;
    }

    /// Takes the complete events that are not the host's spans, and says whether this was one.
    #[inline]
    pub fn take(&mut self, event: &Event, category: Category, part: &mut Part) -> bool {
        match category {
            Category::Activity(kind) => self.activity(event, kind, part),
            Category::Echo => {}
            Category::Mtia => _ = self.mtia_processes.insert(event.pid().intern(&mut part.strings)),
            Category::Session => {
                let end = event.ts().nanos().zip(event.dur().nanos()).map(|(start, duration)| start + duration);
                part.recording_end = part.recording_end.max(end);
            }
            Category::Other if event.pid().bytes == b"CUDA functions" => part.notices().add("legacy-gpu-rows", || {
                "The legacy profiler's “CUDA functions” rows time operators, not kernels, and are left out. \
                 Record with torch.profiler to see kernels."
                    .into()
            }),
            _ => return false,
        }
        self.is_recognised = true;
        true
    }

    #[inline(always)]
    pub fn note_span(&mut self, event: &Event, row: usize, part: &mut Part) {
        self.arguments.read_span(event, row, part);
        if part.spans.kind[row] == SpanKind::Call
            && let Some(id) = event.arg("correlation").int()
        {
            let correlation: Correlation = (self.merged.split_pid(event.pid()).0, id);
            self.links.add_call(correlation, row);
        }
    }

    /// The arguments that are kept, by their positions. They are the same for all the events of a layout.
    fn roles(&mut self, event: &Event, kind: ActivityKind, part: &mut Part) -> Rc<[(usize, ArgRole)]> {
        if let Some(roles) = self.roles.get(event) {
            return roles.clone();
        }
        let role = |(position, (key, _)): (usize, (Token, Token))| {
            let role = match key.bytes {
                b"device" => ArgRole::Device,
                b"stream" => ArgRole::Stream,
                b"correlation" => ArgRole::Correlation,
                b"graph node id" => ArgRole::GraphNode,
                b"grid" => ArgRole::Grid,
                b"block" => ArgRole::Block,
                b"Collective name" => ArgRole::Collective,
                other => match METRICS.iter().find(|metric| metric.0.as_bytes() == other) {
                    Some((_, id, label, unit)) => ArgRole::Metric(part.metrics.define(id, label, unit.clone())),
                    None if kind == ActivityKind::CounterRange && other.contains(&b'_') => {
                        ArgRole::Metric(part.metrics.define(&key.text(), &key.text(), Unit::Number))
                    }
                    None => return None,
                },
            };
            Some((position, role))
        };
        let roles: Rc<[_]> = event.args().enumerate().filter_map(role).collect();
        self.roles.remember(event, roles.clone());
        roles
    }

    fn activity(&mut self, event: &Event, kind: ActivityKind, part: &mut Part) {
        let mut activity = Activity::new(kind, event.name().intern(&mut part.strings));
        let (row, mut correlation) = (part.activities.len(), None);
        let (rank, mut device) = self.merged.split_pid(event.pid());
        let tid = event.tid();
        let mut stream = Token { bytes: tid.bytes.strip_prefix(b"stream ").unwrap_or(tid.bytes), ..tid };
        for &(position, role) in self.roles(event, kind, part).iter() {
            let value = event.arg_at(position);
            match role {
                ArgRole::Device => device = value,
                ArgRole::Stream => stream = value,
                ArgRole::Correlation => correlation = value.int(),
                ArgRole::GraphNode => activity.is_from_graph = value.int().is_some_and(|node| node != 0),
                ArgRole::Grid => activity.grid = shape(value),
                ArgRole::Block => activity.block = shape(value),
                ArgRole::Collective => arguments::read_kernel_collective(event, row, part),
                ArgRole::Metric(metric) => {
                    if let Some(number) = value.float() {
                        part.metrics.set(metric, row, number);
                    }
                }
            }
        }
        activity.device = device.int().and_then(|device| device.try_into().ok());
        activity.stream = stream.int();
        // A counter run's times are invented: the session, divided evenly.
        if kind != ActivityKind::CounterRange {
            activity.start = event.ts().nanos();
            activity.duration = event.dur().nanos().filter(|&duration| duration >= 0);
        }
        part.activities.push(activity);
        self.merged.note_activity(row, rank);
        if let Some(correlation) = correlation {
            self.links.add_activity((rank, correlation), row);
        }
    }
}

/// Says yes only to what can be no other producer's.
pub fn sniff(head: &Head) -> Sniff {
    let is_kineto = ["\"schemaVersion\"", "\"deviceProperties\"", "\"cpu_op\""].iter().any(|key| head.contains(key));
    (head.text_start().starts_with(b"{") && head.contains("\"traceEvents\"") && is_kineto).into()
}

pub fn interpret(trace: &mut Trace) -> bool {
    let Trace { part, kineto, members, ranks, mark_processes, .. } = trace;
    let is_legacy = part.tracks.iter().any(|track| part.strings.text(track.process) == "CPU functions");
    if !(kineto.is_recognised || is_legacy || members.contains_key("schemaVersion")) {
        return false;
    }
    part.info.about.format = "pytorch".into();
    part.has_operators = true;
    part.clock_offset_ns = members.get("baseTimeNanoseconds").and_then(|base| *base).unwrap_or(0);
    drop_untimed_spans(part);
    demangle_kernels(part);
    *ranks = kineto.merged.split(part, mark_processes);
    if ranks.is_empty() {
        finish_rank(part);
    }
    for rank in ranks {
        finish_rank(rank);
    }
    true
}

fn finish_rank(part: &mut Part) {
    part.info.group = part.info.about.rank_group();
    part.finish_gpu_work(&[]);
    collectives::name_operators(part);
    part.finish_allocations();
    count_grids_in_blocks(part);
    note_limits(part);
    // AMD numbers its devices otherwise than the list does, so where no id fits, all are named.
    let used = distinct(part.activities.device.chunk_by(|a, b| a == b).filter_map(|same| same[0].map(i64::from)));
    let is_used = |id: &Option<i64>| id.is_some_and(|id| used.binary_search(&id).is_ok());
    let any_used = part.gpus.iter().any(|gpu| is_used(&gpu.number));
    let models =
        part.gpus.iter().filter(|gpu| !gpu.name.is_empty() && !used.is_empty() && (is_used(&gpu.number) || !any_used));
    part.info.about.hardware = distinct(models.map(|gpu| gpu.name.clone()));
    if let Some((start, _)) = part.extent() {
        let start = part.moment(start);
        part.info.about.start_ns = Some(start);
        part.info.about.set_date(start);
    }
}

/// A longer name is only ever read as its short label, which is demangled too. Its key stays the symbol, a fifth as long.
const LONGEST_DEMANGLED_BYTES: usize = 1024;

/// PyTorch on Windows, and some plug-in devices, write mangled names.
fn demangle_kernels(part: &mut Part) {
    let Part { activities, spans, strings, .. } = part;
    let mut readable: foldhash::HashMap<StringId, StringId> = Default::default();
    for (name, launch) in activities.name.iter_mut().zip(&activities.launch) {
        let written = *name;
        if !strings.text(written).starts_with(['_', '?']) {
            continue;
        }
        *name = *readable.entry(written).or_insert_with(|| {
            let text = demangled(strings.text(written));
            if text.len() <= LONGEST_DEMANGLED_BYTES { strings.intern(&text) } else { written }
        });
        // Some tracers name the call after its kernel.
        if let Some(call) = launch.get()
            && spans.name[call] == written
        {
            spans.name[call] = *name;
        }
    }
}

/// One of HIP's launch calls gives its grid in work-items.
fn count_grids_in_blocks(part: &mut Part) {
    let Some(call) = part.strings.find(b"hipExtModuleLaunchKernel") else { return };
    let activities = &mut part.activities;
    for row in (0..activities.call.len()).filter(|&row| activities.call[row] == call) {
        let (grid, block) = (activities.grid[row], activities.block[row]);
        activities.grid[row] =
            [0, 1, 2].map(|axis| if block[axis] == 0 { 0 } else { grid[axis].div_ceil(block[axis]) });
    }
}

/// The profiler writes 0 for a time that it lost, which would stretch the trace to days.
fn drop_untimed_spans(part: &mut Part) {
    let lost = part.spans.start.iter().filter(|&&start| start == 0).count();
    if lost > 0 && part.is_far_from_zero() {
        part.retain_spans(|span| span.start != 0);
        part.notices()
            .add_many("untimed-span", lost as u64, || "A host span has lost its time, and is left out.".into());
    }
}

fn note_limits(part: &mut Part) {
    let all = &part.activities;
    let is_untimed = |&row: &usize| all.kind[row] != ActivityKind::CounterRange && all.interval(row).is_none();
    let untimed = (0..all.len()).filter(is_untimed).count() as u64;
    part.notices().add_many("untimed-launch", untimed, || {
        "A GPU activity has lost its timing. It counts as a call, but not in spans, idle time or, without a \
         duration, totals and means."
            .into()
    });
    if part.activities.has(ActivityKind::CounterRange) {
        part.notices().add("counter-run", || {
            "This is a counter run, whose kernel times are invented and not shown. Record again without counters for times.".into()
        });
    }
}
