//! The database of rocmProfileData, a tool apart from rocprof.

use super::Imported;
use super::gpu::cuda_recording::StringTable;
use super::gpu::launches::Launches;
use super::gpu::{BYTES, Threads, duration, kernel_name, note_gaps, set, shape};
use super::sqlite::{Cell, Database};
use crate::base::{ImportError, StringId, Terminology};
use crate::model::{Activity, ActivityKind, Part, Span, SpanKind, is_backward_node};
use foldhash::{HashMap, HashSet};

const RECORDING_ADVICE: &str = "Check that the program launches kernels under runTracer.sh.";

/// Unlike the other launch calls, these take their grid in work-items.
const WORK_ITEM_CALLS: [&str; 2] = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"];

pub fn is_database(database: &Database) -> bool {
    database.has("rocpd_op")
}

#[derive(Default)]
struct Recording {
    part: Part,
    strings: StringTable,
    threads: Threads,
    launches: Launches,
    /// The ids of the calls that are in [`WORK_ITEM_CALLS`].
    work_item_calls: HashSet<i64>,
}

pub fn read(database: Database) -> Imported {
    let mut recording = Recording { part: Part::new("rpd"), ..Recording::default() };
    database.scan("rocpd_string", ["id", "string"], |[id, text]| {
        if let Some(id) = id.int() {
            recording.strings.insert(id, &text.text());
        }
    });
    recording.read_calls(&database);
    recording.read_gpu_work(&database);
    let Recording { mut part, launches, .. } = recording;
    part.notices().extend(&database.into_notices());
    if part.activities.is_empty() && part.spans.is_empty() {
        let cause = part.notices().iter().next().map_or(RECORDING_ADVICE, |notice| &notice.message);
        return Err(ImportError::unreadable(format!(
            "This is rocmProfileData's database, but nothing was recorded in it. {cause}"
        )));
    }
    part.metrics.words = Terminology::Hip;
    launches.attribute(&mut part);
    note_gaps(&mut part, RECORDING_ADVICE);
    Ok(vec![part])
}

fn text(strings: &StringTable, id: Option<i64>) -> &str {
    id.and_then(|id| strings.get(id)).unwrap_or_default()
}

impl Recording {
    fn read_calls(&mut self, database: &Database) {
        database.scan("rocpd_api", ["id", "pid", "tid", "start", "end", "apiName_id", "args_id"], |cells| {
            let [id, process, thread, start, end, function, arguments] = cells.map(Cell::int);
            let Some((start, duration)) = start.zip(duration(start, end)) else {
                self.part.notices().add("untimed-span", || "A call has no usable time, and is left out.".into());
                return;
            };
            let function = text(&self.strings, function);
            let (name, kind) = meaning_of_call(function, text(&self.strings, arguments));
            if WORK_ITEM_CALLS.contains(&function) {
                self.work_item_calls.extend(id);
            }
            self.part.has_operators |= kind == SpanKind::Operator;
            let track = self.threads.track(&mut self.part, process.unwrap_or(0), thread.unwrap_or(0));
            let span =
                Span { track, start, duration, name: self.part.strings.intern(name), detail: StringId::NONE, kind };
            // A call's id is unique in the whole file, so its process does not matter.
            self.launches.call(&mut self.part, id.map(|id| (0, id)), span);
        });
    }

    /// The grid in blocks and the block, by the id of the launch call.
    fn read_shapes(&self, database: &Database) -> HashMap<i64, ([u32; 3], [u32; 3])> {
        let mut shapes = HashMap::default();
        let columns = ["api_ptr_id", "gridX", "gridY", "gridZ", "workgroupX", "workgroupY", "workgroupZ"];
        database.scan("rocpd_kernelapi", columns, |cells| {
            let [Some(call), grid_x, grid_y, grid_z, block_x, block_y, block_z] = cells.map(Cell::int) else { return };
            let mut grid = shape([grid_x, grid_y, grid_z]);
            let block = shape([block_x, block_y, block_z]);
            if self.work_item_calls.contains(&call) {
                grid = [0, 1, 2].map(|axis| if block[axis] == 0 { 0 } else { grid[axis].div_ceil(block[axis]) });
            }
            shapes.insert(call, (grid, block));
        });
        shapes
    }

    fn read_gpu_work(&mut self, database: &Database) {
        let shapes = self.read_shapes(database);
        let calls = read_pairs(database, "rocpd_api_ops", ["op_id", "api_id"]);
        let sizes = read_pairs(database, "rocpd_copyapi", ["api_ptr_id", "size"]);
        let columns = ["id", "gpuId", "queueId", "start", "end", "description_id", "opType_id"];
        database.scan("rocpd_op", columns, |cells| {
            let [id, device, stream, start, end, description, kind] = cells.map(Cell::int);
            let Some((name, kind)) = meaning_of_work(text(&self.strings, kind), text(&self.strings, description))
            else {
                return;
            };
            let call = id.and_then(|id| calls.get(&id)).copied();
            let (grid, block) = call.and_then(|call| shapes.get(&call)).copied().unwrap_or_default();
            let activity = Activity {
                start,
                duration: duration(start, end),
                device: device.and_then(|device| device.try_into().ok()),
                stream,
                grid,
                block,
                ..Activity::new(kind, kernel_name(&mut self.part, name))
            };
            let row = self.part.activities.push(activity);
            self.launches.activity(call.map(|call| (0, call)), row);
            if kind == ActivityKind::Memory {
                let bytes = call.and_then(|call| sizes.get(&call));
                set(&mut self.part, row, BYTES, bytes.map(|&bytes| bytes as f64));
            }
        });
    }
}

/// The numbers in the second column, by those in the first.
fn read_pairs(database: &Database, table: &str, columns: [&str; 2]) -> HashMap<i64, i64> {
    let mut pairs = HashMap::default();
    database.scan(table, columns, |[key, value]| pairs.extend(key.int().zip(value.int())));
    pairs
}

/// A marker is named by its arguments. PyTorch writes its operators as markers.
fn meaning_of_call<'a>(function: &'a str, arguments: &'a str) -> (&'a str, SpanKind) {
    match function {
        "UserMarker" if arguments.starts_with("ProfilerStep#") => (arguments, SpanKind::Step),
        "UserMarker" if arguments.starts_with("aten::") || is_backward_node(arguments) => {
            (arguments, SpanKind::Operator)
        }
        "UserMarker" => (arguments, SpanKind::Annotation),
        _ if function.starts_with("hip") || function.starts_with("cu") => (function, SpanKind::Call),
        _ => (function, SpanKind::Plain),
    }
}

/// Nothing for barriers and markers, which do no work. The kernels of a graph have the type `Task`.
fn meaning_of_work<'a>(work_type: &'a str, description: &'a str) -> Option<(&'a str, ActivityKind)> {
    match work_type {
        "KernelExecution" | "Task" => Some((description, ActivityKind::Kernel)),
        _ if work_type.starts_with("Copy") || work_type.starts_with("Fill") => Some((work_type, ActivityKind::Memory)),
        "Barrier" | "Marker" | "InternalMarker" => None,
        _ if description.is_empty() => None,
        _ => Some((description, ActivityKind::Kernel)),
    }
}
