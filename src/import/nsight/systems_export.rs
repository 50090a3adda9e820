//! The SQLite export of Nsight Systems. A table exists only if it has rows, and columns come and go.

use super::{RECORDING_ADVICE, SYSTEMS_FORMAT};
use crate::import::gpu::cuda_recording::{CudaRecording, HostEvent, Kernel, NvtxKind, ThreadId, Work};
use crate::import::sqlite::{Cell, Database};
use crate::model::Part;

/// The columns that all GPU work has.
const WORK_COLUMNS: [&str; 6] = ["start", "end", "deviceId", "streamId", "correlationId", "globalPid"];

pub fn is_export(database: &Database) -> bool {
    database.has("StringIds")
}

pub fn read_export(database: Database) -> Vec<Part> {
    let mut recording = CudaRecording::new(SYSTEMS_FORMAT);
    read_names(&database, &mut recording);
    read_gpu_work(&database, &mut recording);
    read_host_events(&database, &mut recording);
    let mut parts = recording.finish(RECORDING_ADVICE);
    parts[0].notices().extend(&database.into_notices());
    parts
}

/// When the recording began, on the host's clock. The oldest exports do not say.
pub fn session_start(database: &Database) -> Option<i64> {
    first_number(database, "ANALYSIS_DETAILS", "startTime")
}

/// When the recording began, in nanoseconds since 1970.
pub fn start_date_ns(database: &Database) -> Option<i64> {
    first_number(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs")
}

fn first_number(database: &Database, table: &str, column: &str) -> Option<i64> {
    let mut first = None;
    database.scan(table, [column], |[cell]| first = first.or(cell.int()));
    first
}

fn read_names(database: &Database, recording: &mut CudaRecording) {
    recording.start_date_ns = start_date_ns(database);
    database.scan("StringIds", ["id", "value"], |[id, text]| {
        if let Some(id) = id.int() {
            recording.strings.insert(id, &text.text());
        }
    });
    database.scan("TARGET_INFO_CUDA_DEVICE", ["pid", "cudaId", "gpuId"], |[process, own, gpu]| {
        recording.machine_gpus.extend(process.int().zip(own.int()).zip(gpu.int()));
    });
    database.scan("TARGET_INFO_GPU", ["id", "name"], |[id, name]| {
        recording.gpu_models.push((id.int(), name.text().into()));
    });
    database.scan("ENUM_CUDA_MEMCPY_OPER", ["id", "label"], |[id, label]| {
        recording.copy_kinds.extend(id.int().map(|id| (id, label.text().into())));
    });
    database.scan("MPI_RANKS", ["globalTid", "rank"], |[thread, rank]| {
        let process = ThreadId::of_global(thread.int()).process;
        recording.mpi_ranks.extend(rank.int().map(|rank| (process, rank)));
    });
    database.scan("ThreadNames", ["nameId", "globalTid"], |[name, thread]| {
        recording.note_thread_name(ThreadId::of_global(thread.int()), name.int());
    });
}

/// Visits the rows of a table of GPU work, each with the numbers in its `more` columns.
pub fn scan_work<const N: usize>(
    database: &Database,
    kind: &str,
    more: [&str; N],
    mut visit: impl FnMut(Work, [Option<i64>; N]),
) {
    let columns = [&WORK_COLUMNS[..], &more].concat();
    database.scan_any(&format!("CUPTI_ACTIVITY_KIND_{kind}"), &columns, &mut |cells| {
        let Some((common, more)) = cells.split_first_chunk() else { return };
        let [start, end, device, stream, correlation, process] = common.map(Cell::int);
        let work = Work { start, end, process: ThreadId::of_global(process).process, device, stream, correlation };
        visit(work, std::array::from_fn(|column| more[column].int()));
    });
}

fn read_gpu_work(database: &Database, recording: &mut CudaRecording) {
    let columns = [
        "demangledName",
        "shortName",
        "graphNodeId",
        "gridX",
        "gridY",
        "gridZ",
        "blockX",
        "blockY",
        "blockZ",
        "registersPerThread",
        "staticSharedMemory",
        "dynamicSharedMemory",
        "sharedMemoryExecuted",
        "localMemoryPerThread",
    ];
    scan_work(database, "KERNEL", columns, |work, cells| {
        let [name, short_name, graph_node, grid_x, grid_y, grid_z, block_x, block_y, block_z, resources @ ..] = cells;
        let [registers, static_shared, dynamic_shared, shared_configuration, local_memory] = resources;
        let kernel = Kernel {
            name: name.or(short_name),
            grid: [grid_x, grid_y, grid_z],
            block: [block_x, block_y, block_z],
            registers,
            static_shared,
            dynamic_shared,
            shared_configuration,
            local_memory,
            is_from_graph: graph_node.is_some_and(|node| node != 0),
        };
        recording.add_kernel(work, &kernel);
    });
    scan_work(database, "MEMCPY", ["copyKind", "bytes"], |work, [kind, bytes]| recording.add_copy(work, kind, bytes));
    scan_work(database, "MEMSET", ["bytes"], |work, [bytes]| recording.add_fill(work, bytes));
    scan_work(database, "GRAPH_TRACE", [], |work, []| recording.add_graph(work));
}

fn host_event(start: Cell, end: Cell, thread: Cell) -> HostEvent {
    HostEvent { start: start.int(), end: end.int(), thread: ThreadId::of_global(thread.int()) }
}

fn read_host_events(database: &Database, recording: &mut CudaRecording) {
    let columns = ["start", "end", "globalTid", "correlationId", "nameId", "returnValue"];
    database.scan("CUPTI_ACTIVITY_KIND_RUNTIME", columns, |[start, end, thread, correlation, name, error]| {
        let name = recording.name(name.int());
        recording.add_call(host_event(start, end, thread), name, correlation.int(), error.int());
    });
    let columns = ["start", "end", "globalTid", "eventType", "domainId", "textId", "text"];
    database.scan("NVTX_EVENTS", columns, |[start, end, thread, kind, domain, text_id, text]| {
        if let Some(kind) = kind.int().and_then(NvtxKind::numbered) {
            recording.add_nvtx(kind, host_event(start, end, thread), domain.int(), text_id.int(), &text.text());
        }
    });
    database.scan("PROFILER_OVERHEAD", ["start", "end", "globalTid", "nameId"], |[start, end, thread, name]| {
        recording.add_profiler_overhead(host_event(start, end, thread), name.int());
    });
}
