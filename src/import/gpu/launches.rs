//! The calls, named ranges and GPU work of a vendor's profiler, gathered until they can be linked.

use crate::base::StringId;
use crate::import::launch_links::{Correlation, LaunchLinks};
use crate::model::{Part, Span, SpanKind, is_backward_node};
use foldhash::HashMap;

/// What PyTorch's `emit_nvtx` appends to an operator's name. The numbers differ from call to call.
const OPERATOR_SUFFIXES: [&str; 5] = [", seq = ", ", stashed seq = ", ", op_id = ", ", sizes = ", ", input_op_ids = "];

#[derive(Default)]
pub struct Launches {
    links: LaunchLinks,
    unclosed_ranges: Vec<Span>,
}

impl Launches {
    /// Adds a span, which is a launch call if it has a correlation.
    pub fn call(&mut self, part: &mut Part, correlation: Option<Correlation>, span: Span) {
        let row = part.spans.push(span);
        if let Some(correlation) = correlation {
            self.links.add_call(correlation, row);
        }
    }

    pub fn activity(&mut self, correlation: Option<Correlation>, activity: usize) {
        if let Some(correlation) = correlation {
            self.links.add_activity(correlation, activity);
        }
    }

    /// A range that never ends owns kernels, but is no span.
    pub fn unclosed_range(&mut self, range: Span) {
        self.unclosed_ranges.push(range);
    }

    pub fn attribute(self, part: &mut Part) {
        let unclosed_ranges = self.link(part);
        attribute_linked(part, &unclosed_ranges);
    }

    /// The first half of [`Self::attribute`], for a part that is still to be split. Gives the unclosed ranges.
    pub fn link(self, part: &mut Part) -> Vec<Span> {
        self.links.link(part);
        part.put_spans_in_order();
        recognise_operators(part);
        self.unclosed_ranges
    }
}

pub fn attribute_linked(part: &mut Part, unclosed_ranges: &[Span]) {
    part.finish_gpu_work(unclosed_ranges);
    part.ranges_are_phases = true;
    if part.spans.kind.contains(&SpanKind::Annotation) || !unclosed_ranges.is_empty() {
        let unlinked = part.activities.launch.iter().filter(|call| call.get().is_none()).count();
        part.notices().add_many("no-launch-call", unlinked as u64, || {
            "A kernel or copy has no recorded launch call, so it is put down to no range.".into()
        });
    }
}

/// Turns the ranges that PyTorch writes for its operators into operators, and drops the numbers from their names.
fn recognise_operators(part: &mut Part) {
    let Part { spans, strings, has_operators, .. } = part;
    let mut known: HashMap<StringId, Option<(StringId, StringId, SpanKind)>> = HashMap::default();
    for row in 0..spans.len() {
        if spans.kind[row] != SpanKind::Annotation {
            continue;
        }
        let written = spans.name[row];
        let meaning = *known.entry(written).or_insert_with(|| {
            let text = strings.text(written).to_owned();
            let (name, shapes, kind) = parse_pytorch_range(&text)?;
            Some((strings.intern(name), shapes.map_or(StringId::NONE, |shapes| strings.intern(shapes)), kind))
        });
        if let Some(meaning) = meaning {
            (spans.name[row], spans.detail[row], spans.kind[row]) = meaning;
            *has_operators |= spans.kind[row] == SpanKind::Operator;
        }
    }
}

/// The name, input shapes and kind in a text such as `aten::mm, seq = 1, op_id = 2, sizes = [[2, 3], [3, 4]]`.
fn parse_pytorch_range(text: &str) -> Option<(&str, Option<&str>, SpanKind)> {
    let (name, suffix) = text.split_at(OPERATOR_SUFFIXES.iter().filter_map(|suffix| text.find(suffix)).min()?);
    let shapes = suffix.split_once(", sizes = ").map(|(_, rest)| rest.split(", input_op_ids").next().unwrap_or(rest));
    // The user's `record_function` ranges get the same suffixes, but no sequence number.
    let kind = if name.starts_with("ProfilerStep#") {
        SpanKind::Step
    } else if name.contains("::") || suffix.contains("seq = ") || is_backward_node(name) {
        SpanKind::Operator
    } else {
        SpanKind::Annotation
    };
    Some((name, shapes.filter(|_| kind == SpanKind::Operator), kind))
}
