//! The events of a report. Each has a type and one payload. Types have changed between versions and payloads have
//! not, so the payload's field number tells what an event is.

use super::CheckedFields;
use super::file::Fault;
use crate::import::gpu::cuda_recording::{CudaRecording, HostEvent, Kernel, NvtxKind, ThreadId, Work};
use crate::import::protobuf::Field;

const NVTX: u32 = 102;
const GPU_WORK: u32 = 107;
const CALL: u32 = 108;

/// The fields of GPU work that hold what is particular to its kind.
const KERNEL: u32 = 101;
const COPY: u32 = 102;
const FILL: u32 = 103;
const GRAPH: u32 = 107;

/// The classes of call that are read. Others are of the operating system and of libraries.
const CUDA_RUNTIME: i64 = 0;
const CUDA_DRIVER: i64 = 1;
const PROFILER_OVERHEAD: i64 = 3;

/// The whole numbers of a message by their field numbers, and the last of its other fields that is asked for.
struct Record<'a> {
    numbers: [Option<i64>; 23],
    nested: Option<(u32, Field<'a>)>,
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn read(message: &'a [u8], is_wanted: impl Fn(u32) -> bool) -> Result<Self, Fault> {
        let mut record = Self { numbers: [None; _], nested: None };
        for field in CheckedFields::new(message) {
            match field? {
                (number, Field::Varint(value)) => {
                    if let Some(slot) = record.numbers.get_mut(number as usize) {
                        *slot = Some(value as i64);
                    }
                }
                (number, field @ Field::Bytes(_)) if is_wanted(number) => record.nested = Some((number, field)),
                _ => {}
            }
        }
        Ok(record)
    }

    /// The string id in a field, which must lie inside the table.
    fn string_id(&self, field: usize, recording: &CudaRecording) -> Result<Option<i64>, Fault> {
        match self.numbers[field] {
            Some(id) if recording.strings.get(id).is_none() => {
                Err(Fault::NotUnderstood("a record's name is not in its list of names"))
            }
            id => Ok(id),
        }
    }
}

/// The payload that an event of this type must have. If it moved, kernels or calls would go missing unnoticed.
fn required_payload(event_type: i64) -> Option<u32> {
    match event_type {
        79 | 80 | 130 | 142 => Some(GPU_WORK),
        48 | 152 => Some(CALL),
        59 | 60 => Some(NVTX),
        _ => None,
    }
}

pub fn add(event: &[u8], recording: &mut CudaRecording) -> Result<(), Fault> {
    let mut event_type = 0;
    let mut payload = None;
    for field in CheckedFields::new(event) {
        match field? {
            (1, field) => event_type = field.int(),
            (number @ (NVTX | GPU_WORK | CALL), Field::Bytes(bytes)) => payload = Some((number, bytes)),
            _ => {}
        }
    }
    if required_payload(event_type).is_some_and(|required| payload.is_none_or(|(number, _)| number != required)) {
        return Err(Fault::NotUnderstood("its kernels, calls or ranges have an unknown layout"));
    }
    match payload {
        Some((GPU_WORK, work)) => add_gpu_work(work, recording),
        Some((CALL, call)) => add_call(call, recording),
        Some((NVTX, nvtx)) => add_nvtx(nvtx, recording),
        _ => Ok(()),
    }
}

fn add_gpu_work(message: &[u8], recording: &mut CudaRecording) -> Result<(), Fault> {
    const UNKNOWN_LAYOUT: Fault = Fault::NotUnderstood("its GPU work has an unknown layout");
    let record = Record::read(message, |number| matches!(number, KERNEL | COPY | FILL | GRAPH))?;
    if record.numbers[1..=8].contains(&None) {
        return Err(UNKNOWN_LAYOUT);
    }
    let [_, start, end, correlation, device, _context, stream, kind, process, ..] = record.numbers;
    let work = Work { start, end, process: ThreadId::of_global(process).process, device, stream, correlation };
    let expected = match kind {
        Some(1) => Some(COPY),
        Some(2) => Some(FILL),
        Some(3) => Some(KERNEL),
        Some(7) => Some(GRAPH),
        _ => None,
    };
    let Some((found, details)) = record.nested else {
        return if expected.is_some() { Err(UNKNOWN_LAYOUT) } else { Ok(()) };
    };
    if expected.is_some_and(|expected| expected != found) {
        return Err(UNKNOWN_LAYOUT);
    }
    let details = Record::read(details.bytes(), |_| false)?;
    let numbers = &details.numbers;
    match found {
        KERNEL => {
            let kernel = Kernel {
                name: Some(
                    details.string_id(1, recording)?.or(details.string_id(2, recording)?).ok_or(UNKNOWN_LAYOUT)?,
                ),
                grid: [numbers[10], numbers[11], numbers[12]],
                block: [numbers[13], numbers[14], numbers[15]],
                static_shared: numbers[16],
                dynamic_shared: numbers[17],
                local_memory: numbers[18],
                registers: numbers[21],
                shared_configuration: numbers[22],
                // The field is not known. The launch call tells the same.
                is_from_graph: false,
            };
            recording.add_kernel(work, &kernel);
        }
        COPY => recording.add_copy(work, numbers[2], numbers[1]),
        FILL => recording.add_fill(work, numbers[1]),
        _ => recording.add_graph(work),
    }
    Ok(())
}

fn add_call(message: &[u8], recording: &mut CudaRecording) -> Result<(), Fault> {
    let record = Record::read(message, |_| false)?;
    let [_, start, end, correlation, _, _, class, name, error, ..] = record.numbers;
    let call = HostEvent { start, end, thread: ThreadId::of_global(record.numbers[13]) };
    match class {
        Some(CUDA_RUNTIME | CUDA_DRIVER) => {
            let name = recording.name(record.string_id(7, recording)?);
            recording.add_call(call, name, correlation, error);
        }
        Some(PROFILER_OVERHEAD) => recording.add_profiler_overhead(call, name),
        _ => {}
    }
    Ok(())
}

fn add_nvtx(message: &[u8], recording: &mut CudaRecording) -> Result<(), Fault> {
    let record = Record::read(message, |number| number == 7)?;
    let numbers = &record.numbers;
    let Some(kind) = numbers[1].and_then(NvtxKind::numbered) else { return Ok(()) };
    let event = HostEvent { start: numbers[2], end: numbers[10], thread: ThreadId::of_global(numbers[9]) };
    let written = record.nested.map(|(_, text)| text.text()).unwrap_or_default();
    let text_id = record.string_id(12, recording)?;
    recording.add_nvtx(kind, event, numbers[13], text_id, &written);
    Ok(())
}
