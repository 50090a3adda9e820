//! From each GPU activity to its launch call, and from there to the operator, range and step around the call.
//!
//! Nesting decides, because `External id` points at the wrong operator in the files of 2023.

use super::{Call, Kineto};
use crate::model::{Part, SpanKind, Spans};
use crate::sorting::SharedSort;
use crate::strings::{StringId, Strings};
use foldhash::HashMap;

pub fn attribute(part: &mut Part, kineto: &mut Kineto) {
    let launches = launch_calls(kineto);
    let Part { spans, activities, strings, .. } = part;
    let mut steps = spans.steps();
    steps.arrange_by_key(|&step| spans.start[step]);
    let (mut operators, mut annotations) =
        (Sweep::new(spans, SpanKind::Operator), Sweep::new(spans, SpanKind::Annotation));
    let mut compact_shapes: HashMap<StringId, StringId> = HashMap::default();
    for (call, row) in launches {
        (activities.call[row], activities.call_start[row]) = (call.name, Some(call.start));
        let (operator, annotation) = (operators.innermost(&call), annotations.innermost(&call));
        activities.annotation[row] = annotation.map_or(StringId::NONE, |range| spans.name[range]);
        // Backward runs on another thread than the step, so any thread's step counts.
        let begun = &steps[..steps.partition_point(|&step| spans.start[step] <= call.start)];
        let step = begun.iter().rev().take(OVERLAPPING_STEPS).find(|&&step| call.start < spans.end(step));
        activities.step[row] = step.map_or(StringId::NONE, |&step| spans.name[step]);
        if let Some(operator) = operator.map(|operator| spans.get(operator)) {
            let kind = kineto.collectives.get(&(operator.track, operator.start)).copied();
            let collective =
                collective_name(strings, operator.name, activities.name[row], activities.annotation[row], kind);
            activities.operator[row] = collective.unwrap_or(operator.name);
            if operator.detail.is_some() {
                let compact = || strings.intern(&without_layout(strings.text(operator.detail)));
                activities.shapes[row] = *compact_shapes.entry(operator.detail).or_insert_with(compact);
            }
        }
        // This call alone gives its grid in work-items.
        if strings.text(call.name) == "hipExtModuleLaunchKernel" {
            let (grid, block) = (activities.grid[row], activities.block[row]);
            activities.grid[row] =
                [0, 1, 2].map(|axis| if block[axis] == 0 { 0 } else { grid[axis].div_ceil(block[axis]) });
        }
    }
}

/// Steps overlap only where several threads mark them; this many are searched.
const OVERLAPPING_STEPS: usize = 64;

/// Each activity that has a launch call, in the order of the calls' tracks and starts.
fn launch_calls(kineto: &mut Kineto) -> Vec<(Call, usize)> {
    let mut calls = std::mem::take(&mut kineto.calls);
    calls.sort_by_key(|call| call.correlation);
    let call_of = |correlation: i64| {
        calls
            .get(calls.partition_point(|call| call.correlation < correlation))
            .filter(|call| call.correlation == correlation)
    };
    let linked = kineto.correlations.iter().enumerate().filter_map(|(row, id)| Some((*call_of((*id)?)?, row)));
    let mut launches: Vec<(Call, usize)> = linked.collect();
    launches.sort_by_key(|(call, _)| (call.track, call.start));
    launches
}

/// Finds the innermost span of one kind around each of a series of calls, in one pass over the spans.
struct Sweep<'a> {
    spans: &'a Spans,
    kind: SpanKind,
    next: usize,
    open: Vec<usize>,
}

impl<'a> Sweep<'a> {
    fn new(spans: &'a Spans, kind: SpanKind) -> Self {
        Self { spans, kind, next: 0, open: Vec::new() }
    }

    fn innermost(&mut self, call: &Call) -> Option<usize> {
        let spans = self.spans;
        let is_over = |span: &mut usize| spans.track[*span] != call.track || spans.end(*span) <= call.start;
        while self.next < spans.len() && (spans.track[self.next], spans.start[self.next]) <= (call.track, call.start) {
            if spans.kind[self.next] == self.kind && !is_over(&mut self.next.clone()) {
                while self.open.pop_if(is_over).is_some() {}
                self.open.push(self.next);
            }
            self.next += 1;
        }
        while self.open.pop_if(is_over).is_some() {}
        self.open.last().copied()
    }
}

/// Every collective runs under the same few operators, so it takes its own name: that of its range, else its kind.
fn collective_name(
    strings: &mut Strings,
    operator: StringId,
    kernel: StringId,
    annotation: StringId,
    kind: Option<StringId>,
) -> Option<StringId> {
    let operator = strings.text(operator);
    if operator != "record_param_comms" && !operator.starts_with("c10d::") {
        return None;
    }
    if ["nccl:", "rccl:", "xccl:", "gloo:"].iter().any(|backend| strings.text(annotation).starts_with(backend)) {
        return Some(annotation);
    }
    let kind = strings.get(kind?).filter(|_| strings.text(kernel).contains("ccl"))?;
    let name = format!("nccl:{}", kind.replace("allreduce", "all_reduce").replace("allgather", "all_gather"));
    Some(strings.intern(&name))
}

/// The same shapes read the same, however the file was laid out.
fn without_layout(shapes: &str) -> String {
    shapes.split_whitespace().collect::<String>().replace(',', ", ")
}
