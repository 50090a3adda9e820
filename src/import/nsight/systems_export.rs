//! The SQLite export of Nsight Systems. A table exists only if it has rows, and columns come and go.

use super::{DYNAMIC_SHARED, STATIC_SHARED};
use crate::base::StringId;
use crate::import::gpu::launches::{Launches, attribute_linked};
use crate::import::gpu::{BYTES, Known, REGISTERS, Threads, duration, kernel_name, note_gaps, set, shape};
use crate::import::launch_links::Correlation;
use crate::import::sqlite::{Cell, Database};
use crate::model::{Activity, ActivityKind, Mark, Part, RowRanges, Span, SpanKind, ThreadRole};
use crate::table::{Unit, duration as shown_duration};
use foldhash::HashMap;

const MARK: i64 = 34;
const PUSHED_RANGE: i64 = 59;
const STARTED_RANGE: i64 = 60;
const DOMAIN_NAME: i64 = 75;

/// The columns that all GPU work has.
const COMMON: [&str; 6] = ["start", "end", "deviceId", "streamId", "correlationId", "globalPid"];

const KERNEL_METRICS: [(&str, Known); 5] = [
    ("registersPerThread", REGISTERS),
    ("staticSharedMemory", STATIC_SHARED),
    ("dynamicSharedMemory", DYNAMIC_SHARED),
    ("sharedMemoryExecuted", ("launch__shared_mem_config_size", "Shared memory configuration size", Unit::Bytes)),
    ("localMemoryPerThread", ("local_memory_per_thread", "Local memory per thread", Unit::Bytes)),
];

/// A global id holds the process in bits 24 to 47, and the thread below.
fn process_of(global: Cell) -> i64 {
    global.int().unwrap_or(0) >> 24 & 0xff_ffff
}

fn thread_key(global: Cell) -> (i64, i64) {
    (process_of(global), global.int().unwrap_or(0) & 0xff_ffff)
}

fn correlation(id: Cell, global: Cell) -> Option<Correlation> {
    Some((process_of(global), id.int()?))
}

struct Export<'a> {
    database: &'a Database,
    part: Part,
    /// Most are never used, and some hold the environment, so they stay out of the part until they are.
    strings: HashMap<i64, Box<str>>,
    names: HashMap<i64, StringId>,
    /// From a process and its own number for a device to the machine's.
    gpus: HashMap<(i64, i64), i64>,
    threads: Threads,
    launches: Launches,
    /// The process of each activity, and of each mark.
    activity_processes: Vec<i64>,
    mark_processes: Vec<i64>,
}

/// Gives one part for each MPI rank, or one for all where the export names no ranks.
pub fn read_export(database: Database) -> Vec<Part> {
    let (strings, names, gpus, threads, launches, activity_processes, mark_processes) = Default::default();
    let part = Part::new("nsight-systems");
    let mut export = Export {
        database: &database,
        part,
        strings,
        names,
        gpus,
        threads,
        launches,
        activity_processes,
        mark_processes,
    };
    database.scan("StringIds", ["id", "value"], |[id, text]| {
        export.strings.extend(id.int().map(|id| (id, text.text().into())));
    });
    database.scan("TARGET_INFO_CUDA_DEVICE", ["pid", "cudaId", "gpuId"], |[process, own, gpu]| {
        export.gpus.extend(process.int().zip(own.int()).zip(gpu.int()));
    });
    export.kernels();
    export.copies_and_graphs();
    export.calls();
    export.ranges();
    export.find_autograd_threads();
    export.profiler_overhead();
    let Export { mut part, launches, activity_processes, mark_processes, .. } = export;
    let unclosed_ranges = launches.link(&mut part);

    let mut ranks: HashMap<i64, i64> = HashMap::default();
    database.scan("MPI_RANKS", ["globalTid", "rank"], |[thread, rank]| {
        ranks.extend(rank.int().map(|rank| (process_of(thread), rank)));
    });
    let mut parts = split_into_ranks(part, &ranks, &activity_processes, &mark_processes);
    for part in &mut parts {
        attribute_linked(part, &unclosed_ranges);
        describe(&database, part);
        note_gaps(part, "Record with `nsys profile --trace cuda,nvtx`.");
    }
    parts[0].notices().extend(&database.into_notices());
    parts
}

/// `ranks` is by process. What a process without a rank did, such as the launcher, goes with the first rank.
fn split_into_ranks(mut part: Part, ranks: &HashMap<i64, i64>, activities: &[i64], marks: &[i64]) -> Vec<Part> {
    let numbers = crate::base::distinct(ranks.values().copied());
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

fn describe(database: &Database, part: &mut Part) {
    let about = &mut part.info.about;
    database.scan("TARGET_INFO_SESSION_START_TIME", ["utcEpochNs"], |[start]| {
        about.set_date(start.int().unwrap_or(0));
        // Each rank's report counts from its own start.
        if !about.ranks.is_empty() {
            part.clock_offset_ns = start.int().unwrap_or(0);
        }
    });
    part.info.group = about.rank_group();
    database.scan("TARGET_INFO_GPU", ["id", "name"], |[id, name]| {
        let is_used = part.activities.device.contains(&id.int().map(|id| id as i32));
        if is_used && !about.hardware.iter().any(|known| *known == name.text()) {
            about.hardware.push(name.text().into());
        }
    });
    let graphs = || part.activities.of_kind(ActivityKind::Graph);
    let (count, time) = (graphs().count(), graphs().filter_map(|(_, graph)| Some(graph.duration? as f64)).sum());
    part.notices().add_many("graph-launches", count as u64, || {
        format!(
            "CUDA graphs ran for {} in all, and their kernels were not recorded, so kernel totals lack them. \
             Record with `--cuda-graph-trace=node`.",
            shown_duration(time)
        )
    });
}

impl Export<'_> {
    fn name(&mut self, id: Cell) -> StringId {
        let id = id.int().unwrap_or(-1);
        let written = || self.strings.get(&id).map_or("", |text| text);
        *self.names.entry(id).or_insert_with(|| kernel_name(&mut self.part, written()))
    }

    /// Visits the rows of a table of GPU work: each one's place among the activities, and its `more` columns.
    fn work(&mut self, table: &str, kind: ActivityKind, more: &[&str], visit: &dyn Fn(&mut Self, usize, &[Cell])) {
        let columns = [&COMMON, more].concat();
        self.database.scan_any(&format!("CUPTI_ACTIVITY_KIND_{table}"), &columns, &mut |cells| {
            let Some((&[start, end, device, stream, id, process], more)) = cells.split_first_chunk() else { return };
            let device = device.int().map(|own| *self.gpus.get(&(process_of(process), own)).unwrap_or(&own) as i32);
            let (start, duration) = (start.int(), duration(start.int(), end.int()));
            let activity = Activity::new(kind, StringId::NONE);
            let row = self.part.activities.push(Activity { start, duration, device, stream: stream.int(), ..activity });
            self.launches.activity(correlation(id, process), row);
            self.activity_processes.push(process_of(process));
            visit(self, row, more);
        });
    }

    fn kernels(&mut self) {
        let sizes = ["gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"];
        let columns =
            [&sizes[..], &["demangledName", "shortName", "graphNodeId"], &KERNEL_METRICS.map(|(column, _)| column)]
                .concat();
        self.work("KERNEL", ActivityKind::Kernel, &columns, &|export, row, cells| {
            let axes = |first: usize| shape([0, 1, 2].map(|axis| cells[first + axis].int()));
            export.part.activities.name[row] = export.name(cells[if cells[6].int().is_some() { 6 } else { 7 }]);
            (export.part.activities.grid[row], export.part.activities.block[row]) = (axes(0), axes(3));
            export.part.activities.is_from_graph[row] = cells[8].int().is_some_and(|node| node != 0);
            for ((_, metric), cell) in KERNEL_METRICS.into_iter().zip(&cells[9..]) {
                set(&mut export.part, row, metric, cell.float());
            }
        });
    }

    fn copies_and_graphs(&mut self) {
        let usual = [(1, "Host-to-Device"), (2, "Device-to-Host"), (8, "Device-to-Device"), (10, "Peer-to-Peer")];
        let mut kinds: HashMap<i64, String> = usual.into_iter().map(|(id, label)| (id, label.into())).collect();
        self.database.scan("ENUM_CUDA_MEMCPY_OPER", ["id", "label"], |[id, label]| {
            kinds.extend(id.int().map(|id| (id, label.text().into())));
        });
        let named = |export: &mut Self, row: usize, name: &str, bytes: Option<&Cell>| {
            export.part.activities.name[row] = export.part.strings.intern(name);
            set(&mut export.part, row, BYTES, bytes.and_then(|bytes| bytes.float()));
        };
        self.work("MEMCPY", ActivityKind::Memory, &["bytes", "copyKind"], &|export, row, cells| {
            let kind = cells[1].int().and_then(|kind| kinds.get(&kind)).map_or("Unknown", String::as_str);
            named(export, row, &format!("[CUDA memcpy {kind}]"), cells.first());
        });
        self.work("MEMSET", ActivityKind::Memory, &["bytes"], &|export, row, cells| {
            named(export, row, "[CUDA memset]", cells.first());
        });
        self.work("GRAPH_TRACE", ActivityKind::Graph, &[], &|export, row, _| named(export, row, "[CUDA graph]", None));
    }

    fn thread(&mut self, global: Cell) -> u32 {
        let (process, thread) = thread_key(global);
        self.threads.track(&mut self.part, process, thread)
    }

    fn calls(&mut self) {
        let columns = ["start", "end", "globalTid", "correlationId", "nameId", "returnValue"];
        self.database.scan("CUPTI_ACTIVITY_KIND_RUNTIME", columns, |[start, end, thread, id, name, error]| {
            let Some((start, duration)) = start.int().zip(duration(start.int(), end.int())) else {
                return self
                    .part
                    .notices()
                    .add("untimed-span", || "A call has no usable time, and is left out.".into());
            };
            let (track, name) = (self.thread(thread), self.name(name));
            // A call that failed launched nothing, so no kernel is missing for it.
            let kind = if error.int().unwrap_or(0) == 0 { SpanKind::Call } else { SpanKind::Plain };
            let call = Span { track, start, duration, name, detail: StringId::NONE, kind };
            self.launches.call(&mut self.part, correlation(id, thread), call);
        });
    }

    /// The export lists the threads of every process on the host, so their names stay out of the part.
    fn find_autograd_threads(&mut self) {
        self.database.scan("ThreadNames", ["nameId", "globalTid"], |[name, thread]| {
            let name = name.int().and_then(|id| self.strings.get(&id));
            if let Some(track) = self.threads.find(thread_key(thread))
                && name.is_some_and(|name| name.starts_with("pt_autograd"))
            {
                self.part.tracks[track as usize].role = ThreadRole::Autograd;
            }
        });
    }

    /// The profiler's work holds the program up only where it is done on one of the program's threads.
    fn profiler_overhead(&mut self) {
        self.database.scan(
            "PROFILER_OVERHEAD",
            ["start", "end", "globalTid", "nameId"],
            |[start, end, thread, name]| {
                let timing = start.int().zip(duration(start.int(), end.int()));
                if let (Some((start, duration)), Some(track)) = (timing, self.threads.find(thread_key(thread))) {
                    let (name, kind) = (self.name(name), SpanKind::ProfilerOverhead);
                    self.part.spans.push(Span { track, start, duration, name, detail: StringId::NONE, kind });
                }
            },
        );
    }

    fn ranges(&mut self) {
        let text = |export: &Self, text: Cell, id: Cell| match id.int().and_then(|id| export.strings.get(&id)) {
            Some(registered) => registered.to_string(),
            None => text.text().into_owned(),
        };
        let columns = ["start", "end", "eventType", "globalTid", "domainId", "text", "textId"];
        let mut domains: HashMap<(i64, Option<i64>), String> = HashMap::default();
        self.database.scan("NVTX_EVENTS", columns, |[_, _, kind, thread, domain, written, id]| {
            if kind.int() == Some(DOMAIN_NAME) {
                domains.insert((process_of(thread), domain.int()), text(self, written, id));
            }
        });
        let last = self.part.extent().map_or(0, |(_, last)| last);
        self.database.scan("NVTX_EVENTS", columns, |[start, end, kind, thread, domain, written, id]| {
            let (Some(start), Some(kind @ (MARK | PUSHED_RANGE | STARTED_RANGE))) = (start.int(), kind.int()) else {
                return;
            };
            let domain = domains.get(&(process_of(thread), domain.int())).map(|domain| format!("{domain}:"));
            let name = domain.unwrap_or_default() + &text(self, written, id);
            let (name, track) = (self.part.strings.intern(&name), self.thread(thread));
            if kind == MARK {
                self.part.marks.push(Mark { time: start, name, value: f64::NAN });
                self.mark_processes.push(process_of(thread));
                return;
            }
            let duration = end.int().unwrap_or(last).saturating_sub(start).max(0);
            let mut range = Span { track, start, duration, name, detail: StringId::NONE, kind: SpanKind::Annotation };
            // These belong to the process. They need not nest, so they must take no self time from any thread's spans.
            if kind == STARTED_RANGE {
                let key = (process_of(thread), -1 - name.index() as i64);
                range.track = self.threads.track_named(&mut self.part, key, || "NVTX".into());
                self.part.tracks[range.track as usize].role = ThreadRole::Process;
            }
            if end.int().is_some() {
                self.part.spans.push(range);
                return;
            }
            self.launches.unclosed_range(range);
            self.part.notices().add("unclosed-span", || {
                "An NVTX range never ends. It owns the kernels launched after its start, but has no time as a span."
                    .into()
            });
        });
    }
}
