//! The database of `nvprof -o`. Its tables are named like those of an Nsight Systems export, but the columns differ.

use super::Imported;
use super::gpu::cuda_recording::{CudaRecording, HostEvent, Kernel, NvtxKind, ThreadId, Work};
use super::nsight::scan_work;
use super::sqlite::{Cell, Database};
use crate::base::ImportError;
use foldhash::HashMap;

pub const FORMAT: &str = "nvprof";
pub const RECORDING_ADVICE: &str = "Check that the program launches kernels, and ends without an error.";

/// The database numbers its calls. These are the runtime's commonest.
const RUNTIME_CALLS: [(i64, &str); 8] = [
    (13, "cudaLaunch"),
    (20, "cudaMalloc"),
    (22, "cudaFree"),
    (31, "cudaMemcpy"),
    (41, "cudaMemcpyAsync"),
    (131, "cudaStreamSynchronize"),
    (165, "cudaDeviceSynchronize"),
    (211, "cudaLaunchKernel"),
];

/// In a marker's `flags`.
const INSTANT_FLAG: i64 = 1;
/// A marker's `objectKind` where it was pushed on a thread.
const THREAD_OBJECT: i64 = 2;

pub fn is_database(database: &Database) -> bool {
    database.has("StringTable") && database.tables.iter().any(|table| table.starts_with("CUPTI_ACTIVITY_KIND_"))
}

pub fn read(database: Database) -> Imported {
    let mut recording = CudaRecording::new(FORMAT);
    database.scan("StringTable", ["_id_", "value"], |[id, text]| {
        if let Some(id) = id.int() {
            recording.strings.insert(id, &text.text());
        }
    });
    database.scan("CUPTI_ACTIVITY_KIND_DEVICE", ["id", "name"], |[id, name]| {
        if let Some(model) = name.int().and_then(|name| recording.strings.get(name)) {
            recording.gpu_models.push((id.int(), model.into()));
        }
    });
    let process = read_calls(&database, &mut recording);
    read_gpu_work(&database, process, &mut recording);
    read_markers(&database, process, &mut recording);
    recording.start_date_ns = recording.part.extent().map(|(first, _)| first);
    let mut parts = recording.finish(RECORDING_ADVICE);
    let notices = database.into_notices();
    if parts[0].activities.is_empty() && parts[0].spans.is_empty() {
        let cause = notices.iter().next().map_or(RECORDING_ADVICE, |notice| &notice.message);
        return Err(ImportError::unreadable(format!(
            "This is nvprof's database, but nothing was recorded in it. {cause}"
        )));
    }
    parts[0].notices().extend(&notices);
    Ok(parts)
}

/// Gives the id of the process. A database holds one, and only its calls name it.
fn read_calls(database: &Database, recording: &mut CudaRecording) -> i64 {
    let mut first_process = None;
    for (table, library, known) in [("RUNTIME", "runtime", &RUNTIME_CALLS[..]), ("DRIVER", "driver", &[])] {
        let columns = ["start", "end", "processId", "threadId", "cbid", "correlationId", "returnValue"];
        database.scan(&format!("CUPTI_ACTIVITY_KIND_{table}"), columns, |cells| {
            let [start, end, process, thread, number, correlation, error] = cells.map(Cell::int);
            let process = *first_process.get_or_insert(process.unwrap_or(0));
            let number = number.unwrap_or(0);
            let name = match known.iter().find(|(known, _)| *known == number) {
                Some((_, name)) => recording.part.strings.intern(name),
                None => recording.part.strings.intern(&format!("CUDA {library} call {number}")),
            };
            let thread = thread_id(process, thread.unwrap_or(0));
            recording.add_call(HostEvent { start, end, thread }, name, correlation, error);
        });
    }
    first_process.unwrap_or(0)
}

/// A thread's id has 32 bits, and is stored with a sign in some places and without in others.
fn thread_id(process: i64, thread: i64) -> ThreadId {
    ThreadId { process, thread: i64::from(thread as u32) }
}

fn read_gpu_work(database: &Database, process: i64, recording: &mut CudaRecording) {
    // Kernels go to the second table when counters are collected, which runs them one at a time.
    for table in ["CONCURRENT_KERNEL", "KERNEL"] {
        let columns = [
            "name",
            "gridX",
            "gridY",
            "gridZ",
            "blockX",
            "blockY",
            "blockZ",
            "registersPerThread",
            "staticSharedMemory",
            "dynamicSharedMemory",
            "localMemoryPerThread",
        ];
        scan_work(database, table, columns, |work, cells| {
            let [name, grid_x, grid_y, grid_z, block_x, block_y, block_z, resources @ ..] = cells;
            let [registers, static_shared, dynamic_shared, local_memory] = resources;
            let grid = [grid_x, grid_y, grid_z];
            let block = [block_x, block_y, block_z];
            let kernel = Kernel {
                name,
                grid,
                block,
                registers,
                static_shared,
                dynamic_shared,
                local_memory,
                ..Kernel::default()
            };
            recording.add_kernel(Work { process, ..work }, &kernel);
            recording.part.metrics.distort_timeline |= table == "KERNEL";
        });
    }
    if recording.part.metrics.distort_timeline {
        recording.part.notices().add("serialised-launches", || {
            "Kernels ran one at a time under the profiler, so idle time is not shown.".into()
        });
    }
    // The second table holds the copies between GPUs.
    for table in ["MEMCPY", "MEMCPY2"] {
        scan_work(database, table, ["copyKind", "bytes"], |work, [kind, bytes]| {
            recording.add_copy(Work { process, ..work }, kind, bytes);
        });
    }
    scan_work(database, "MEMSET", ["bytes"], |work, [bytes]| recording.add_fill(Work { process, ..work }, bytes));
}

/// NVTX. The start and the end of a range are two rows with one id, and only the start has a name.
fn read_markers(database: &Database, process: i64, recording: &mut CudaRecording) {
    let mut starts = Vec::new();
    let mut ends = HashMap::default();
    let columns = ["id", "timestamp", "name", "flags", "objectKind", "objectId"];
    database.scan("CUPTI_ACTIVITY_KIND_MARKER", columns, |[id, time, name, flags, object_kind, object]| {
        if name.int().unwrap_or(0) == 0 {
            ends.insert(id.int(), time.int());
            return;
        }
        // The object is the ids of the process and of the thread, of four bytes each.
        let thread = object.blob().get(4..).and_then(<[u8]>::first_chunk).map(|&bytes| u32::from_le_bytes(bytes));
        let thread = thread.filter(|_| object_kind.int() == Some(THREAD_OBJECT));
        let kind = match thread {
            _ if flags.int().unwrap_or(0) & INSTANT_FLAG != 0 => NvtxKind::Mark,
            Some(_) => NvtxKind::PushedRange,
            None => NvtxKind::StartedRange,
        };
        starts.push((id.int(), kind, time.int(), thread_id(process, thread.unwrap_or(0).into()), name.int()));
    });
    for (id, kind, start, thread, name) in starts {
        let end = ends.get(&id).copied().flatten();
        recording.add_nvtx(kind, HostEvent { start, end, thread }, None, name, "");
    }
}
