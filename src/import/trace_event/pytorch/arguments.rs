//! Reads the arguments that explain a model: operators' inputs, collectives, memory events and autograd's links.

use crate::base::{StringId, Strings};
use crate::import::trace_event::event::Event;
use crate::import::trace_event::token::Token;
use crate::model::arguments::{BackwardFlow, CollectiveArguments, OperatorInputs, SequenceNumber};
use crate::model::calls::CallKind;
use crate::model::collectives::names_a_collective;
use crate::model::formulas::Formula;
use crate::model::tensors::ElementType;
use crate::model::{Allocation, Gpu, Part, SpanKind, ThreadRole};

/// The `Device Type` of memory on the host.
const CPU: i64 = 0;

/// Which arguments of a span are kept. Its name decides.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Nothing,
    Inputs,
    Collective,
    /// It is a call that begins or ends the capture of a graph.
    CaptureEdge {
        begins: bool,
    },
}

impl Kept {
    fn of(name: &str) -> Self {
        match CallKind::of(name) {
            CallKind::BeginCapture => Self::CaptureEdge { begins: true },
            CallKind::EndCapture => Self::CaptureEdge { begins: false },
            _ if name == "record_param_comms" => Self::Collective,
            _ if Formula::of(name).is_some() || names_a_collective(name) => Self::Inputs,
            _ => Self::Nothing,
        }
    }
}

#[derive(Default)]
pub struct ArgumentReader {
    kept_by_name: Vec<Option<Kept>>,
    is_capturing: bool,
}

impl ArgumentReader {
    #[inline(always)]
    fn kept(&mut self, name: StringId, strings: &Strings) -> Kept {
        if name.index() >= self.kept_by_name.len() {
            self.kept_by_name.resize(strings.len(), None);
        }
        *self.kept_by_name[name.index()].get_or_insert_with(|| Kept::of(strings.text(name)))
    }

    #[inline(always)]
    pub fn read_span(&mut self, event: &Event, row: usize, part: &mut Part) {
        match self.kept(part.spans.name[row], &part.strings) {
            Kept::Nothing => {}
            Kept::Inputs => read_inputs(event, row, part),
            Kept::Collective => {
                if let Some(collective) = collective(event, &mut part.strings) {
                    part.arguments.span_collectives.push(row, collective);
                }
            }
            Kept::CaptureEdge { begins } => self.is_capturing = begins,
        }
        match part.spans.kind[row] {
            SpanKind::Operator => read_sequence_number(event, row, part),
            // ROCm names the kernel of every launch call. Only a captured call has no kernel to tell that.
            SpanKind::Call if self.is_capturing && !event.arg("kernel").is_absent() => {
                let kernel = event.arg("kernel").intern(&mut part.strings);
                part.arguments.captured_kernels.push(row, kernel);
            }
            _ => {}
        }
    }
}

#[inline(never)]
fn read_inputs(event: &Event, row: usize, part: &mut Part) {
    let types = event.arg("Input type");
    if types.is_absent() {
        return;
    }
    let strings = &mut part.strings;
    let strides = event.arg("Input Strides");
    let has_zero = strides.bytes.windows(2).any(|pair| pair[1] == b'0' && !pair[0].is_ascii_digit());
    let inputs = OperatorInputs {
        types: types.intern(strings),
        values: event.arg("Concrete Inputs").intern_if_present(strings),
        strides: if has_zero { strides.intern(strings) } else { StringId::NONE },
    };
    if part.spans.kind[row] == SpanKind::Annotation {
        part.spans.detail[row] = event.arg("Input Dims").intern_if_present(strings);
    }
    part.arguments.inputs.push(row, inputs);
}

#[inline]
fn read_sequence_number(event: &Event, row: usize, part: &mut Part) {
    let Some(number) = event.arg("Sequence number").int() else { return };
    let role = &mut part.tracks[part.spans.track[row] as usize].role;
    if *role == ThreadRole::Unknown {
        *role = ThreadRole::Forward;
    }
    if let Ok(number) = u32::try_from(number) {
        let forward_thread = event.arg("Fwd thread id").int().unwrap_or(0) as u32;
        part.arguments.sequence_numbers.push(row, SequenceNumber { number, forward_thread });
    }
}

pub fn read_kernel_collective(event: &Event, row: usize, part: &mut Part) {
    if let Some(collective) = collective(event, &mut part.strings) {
        part.arguments.kernel_collectives.push(row, collective);
    }
}

/// The kernel and the operator `record_param_comms` have the same arguments.
fn collective(event: &Event, strings: &mut Strings) -> Option<CollectiveArguments> {
    let kind = Some(event.arg("Collective name")).filter(|kind| !kind.is_absent())?;
    let element = ElementType::named(&event.arg("dtype").text());
    let bytes = |key| event.arg(key).int()?.checked_mul(element?.bytes.into()).filter(|&bytes| bytes >= 0);
    // A name is unique only among the groups of one rank.
    let (name, ranks) = (event.arg("Process Group Name"), event.arg("Process Group Ranks"));
    let has_group = !name.is_absent() || !ranks.is_absent();
    Some(CollectiveArguments {
        kind: kind.intern(strings),
        group: if has_group {
            strings.intern(format!("{} {}", name.text(), ranks.text()).trim())
        } else {
            StringId::NONE
        },
        group_size: event.arg("Group size").int().and_then(|size| size.try_into().ok()).filter(|&size| size > 0),
        input_bytes: bytes("In msg nelems"),
        output_bytes: bytes("Out msg nelems"),
        sequence: event.arg("Seq").int().filter(|&number| number >= 0),
    })
}

/// Reads an instant named `[memory]`.
pub fn read_allocation(event: &Event, track: u32, part: &mut Part) {
    let (Some(time), Some(bytes)) = (event.ts().nanos(), event.arg("Bytes").int()) else { return };
    let is_on_gpu = event.arg("Device Type").int().is_some_and(|kind| kind != CPU);
    part.allocations.push(Allocation {
        time,
        track,
        device: is_on_gpu.then(|| event.arg("Device Id").int().unwrap_or(0) as i32),
        bytes,
        address: event.arg("Addr").int().map(|address| address as u64),
        allocated: event.arg("Total Allocated").int().filter(|&total| total >= 0),
        reserved: event.arg("Total Reserved").int().filter(|&total| is_on_gpu && total >= 0),
    });
}

/// Reads one end of a flow of the category `fwdbwd`.
pub fn read_backward_flow(event: &Event, track: u32, part: &mut Part) {
    if let (Some(id), Some(time)) = (event.id().int(), event.ts().nanos()) {
        part.arguments.backward_flows.push(BackwardFlow { id, track, time, is_forward_end: event.ph().bytes == b"s" });
    }
}

/// Reads an item of `deviceProperties`.
pub fn gpu(properties: Token) -> Gpu {
    let number = |key| properties.member(key).int();
    Gpu {
        number: number("id"),
        name: properties.member("name").text().into(),
        version: number("computeMajor").zip(number("computeMinor")),
        units: number("numSms"),
        memory_bytes: number("totalGlobalMem"),
    }
}
