//! From each activity's launch call to the operator, the ranges and the step around that call.
//!
//! This is one pass for all formats. An importer only links activities to their calls, and gives each span its kind.
//! Nesting decides, because PyTorch's own `External id` points at the wrong operator in the files of 2023.

use super::calls::{CallKind, CallKinds};
use super::{Part, Span, SpanKind, Spans, StepMark, ThreadRole};
use crate::base::{StringId, Strings, by_time, child_path};
use foldhash::HashMap;

/// A range inside this many others counts as its ancestor.
const MAX_RANGE_DEPTH: usize = 32;
/// Ranges that begin while this many are open on one thread own nothing. It keeps the pass linear.
const MAX_OPEN_RANGES: usize = 1024;
/// The operator in which autograd runs one node of the backward pass.
const BACKWARD_NODE: &str = "autograd::engine::evaluate_function";

impl Part {
    /// Fills in what surrounds each activity's launch call. What the file has stated already stands.
    /// The spans must be in order. `unclosed_ranges` own kernels too, though they are no spans.
    pub fn attribute(&mut self, unclosed_ranges: &[Span]) {
        self.copy_launch_calls();
        self.attribute_operators();
        self.attribute_ranges(unclosed_ranges);
        self.attribute_steps();
    }

    fn copy_launch_calls(&mut self) {
        let kinds = CallKinds::of(self);
        let Self { activities, spans, .. } = self;
        for row in 0..activities.len() {
            let Some(call) = activities.launch[row].get() else { continue };
            activities.call_start[row] = Some(spans.start[call]);
            // Some tracers name the call after its kernel.
            if spans.name[call] != activities.name[row] {
                activities.call[row] = spans.name[call];
            }
            activities.is_from_graph[row] |= kinds.get(spans.name[call]) == CallKind::GraphLaunch;
        }
    }

    /// The activities that have a launch call, each after a key of that call, in the order of the keys.
    fn launches_by(&self, key: impl Fn(usize) -> i64) -> Vec<(i64, u32)> {
        let calls = self.activities.launch.iter().zip(0..);
        let mut launches: Vec<_> = calls.filter_map(|(call, row)| Some((key(call.get()?), row))).collect();
        by_time(&mut launches);
        launches
    }

    fn attribute_operators(&mut self) {
        let launches = self.launches_by(|call| call as i64);
        let Self { spans, activities, strings, .. } = self;
        let (mut next_span, mut open) = (0, Vec::<usize>::new());
        let mut tidy_shapes: HashMap<StringId, StringId> = HashMap::default();
        for (call, row) in launches {
            let (track, time) = (spans.track[call as usize], spans.start[call as usize]);
            let holds_call = |span: usize| spans.track[span] == track && time < spans.end(span);
            while open.pop_if(|span| !holds_call(*span)).is_some() {}
            while next_span < spans.len() && (spans.track[next_span], spans.start[next_span]) <= (track, time) {
                if spans.kind[next_span] == SpanKind::Operator && holds_call(next_span) {
                    open.push(next_span);
                }
                next_span += 1;
            }
            let Some(&operator) = open.last() else { continue };
            activities.operator[row as usize] = spans.name[operator];
            let shapes = spans.detail[operator];
            if shapes.is_some() {
                let tidy = || strings.intern(&without_layout(strings.text(shapes)));
                activities.shapes[row as usize] = *tidy_shapes.entry(shapes).or_insert_with(tidy);
            }
        }
    }

    fn attribute_ranges(&mut self, unclosed_ranges: &[Span]) {
        let closed = (0..self.spans.len()).filter(|&row| self.spans.kind[row] == SpanKind::Annotation);
        let mut ranges: Vec<Span> = closed.map(|row| self.spans.get(row)).collect();
        ranges.extend(unclosed_ranges);
        if ranges.is_empty() {
            return;
        }
        ranges.sort_by_key(|range| (range.start, -range.duration));
        let callers = backward_callers(self);
        let launches = self.launches_by(|call| self.spans.start[call]);
        let Self { spans, activities, strings, tracks, .. } = self;

        let mut of_thread: Vec<OpenRanges> = tracks.iter().map(|_| OpenRanges::default()).collect();
        let mut of_process: HashMap<StringId, OpenRanges> = HashMap::default();
        for range in ranges {
            let track = tracks[range.track as usize];
            match track.role {
                ThreadRole::Process => of_process.entry(track.process).or_default().all.push(range),
                _ => of_thread[range.track as usize].all.push(range),
            }
        }
        let mut paths = RangePaths::default();
        let mut around: Vec<Span> = Vec::new();
        for (time, row) in launches {
            let row = row as usize;
            let Some(thread) = activities.launch[row].get().map(|call| spans.track[call] as usize) else { continue };
            around.clear();
            if let Some(caller) = callers[thread] {
                around.extend(of_thread[caller].at(time));
            }
            around.extend(of_thread[thread].at(time));
            if let Some(process) = of_process.get_mut(&tracks[thread].process) {
                for range in process.at(time).iter().take(MAX_RANGE_DEPTH) {
                    let later = around.iter().position(|other| other.start > range.start);
                    around.insert(later.unwrap_or(around.len()), *range);
                }
            }
            around.truncate(MAX_RANGE_DEPTH);
            if let Some(innermost) = around.last() {
                activities.annotation[row] = innermost.name;
                activities.ranges[row] = paths.of(&around, strings);
            }
        }
    }

    /// Backward runs on another thread than the step, so the step of any thread counts.
    fn attribute_steps(&mut self) {
        let mut steps = self.step_marks();
        let Self { spans, activities, tracks, .. } = self;
        steps.retain(|step| tracks[spans.track[step.span] as usize].role != ThreadRole::Device);
        if steps.is_empty() {
            return;
        }
        for (step, call_start) in activities.step.iter_mut().zip(&activities.call_start) {
            if let Some(found) = call_start.and_then(|time| step_at(spans, &steps, time)) {
                *step = steps[found].name;
            }
        }
    }
}

/// The position of the step that holds a moment. `steps` are in order of start.
pub fn step_at(spans: &Spans, steps: &[StepMark], time: i64) -> Option<usize> {
    /// Steps overlap only where several threads mark steps of their own.
    const MAX_OVERLAPPING: usize = 64;
    let begun = steps.partition_point(|step| spans.start[step.span] <= time);
    (0..begun).rev().take(MAX_OVERLAPPING).find(|&position| time < spans.end(steps[position].span))
}

/// The ranges of one thread or process, for moments that are asked for in order.
#[derive(Default)]
struct OpenRanges {
    /// In order of start.
    all: Vec<Span>,
    next: usize,
    open: Vec<Span>,
}

impl OpenRanges {
    /// Outermost first.
    fn at(&mut self, time: i64) -> &[Span] {
        self.open.retain(|range| time < range.end());
        while let Some(range) = self.all.get(self.next).filter(|range| range.start <= time) {
            if time < range.end() && self.open.len() < MAX_OPEN_RANGES {
                self.open.push(*range);
            }
            self.next += 1;
        }
        &self.open
    }
}

/// Interns the paths of nested ranges, by a parent's path and a name.
#[derive(Default)]
struct RangePaths(HashMap<(StringId, StringId), StringId>);

impl RangePaths {
    fn of(&mut self, ranges: &[Span], strings: &mut Strings) -> StringId {
        let mut path = StringId::NONE;
        for range in ranges {
            let deeper = || strings.intern(&child_path(strings.text(path), strings.text(range.name)));
            path = *self.0.entry((path, range.name)).or_insert_with(deeper);
        }
        path
    }
}

/// For each of autograd's threads, the thread that called `backward` and waits for it.
fn backward_callers(part: &Part) -> Vec<Option<usize>> {
    #[derive(Clone, Copy, Default)]
    struct Tally {
        has_steps: bool,
        /// Operators that lie in no other operator.
        forward: usize,
        backward: usize,
        calls: usize,
    }
    let Part { spans, tracks, strings, .. } = part;
    let mut tallies = vec![Tally::default(); tracks.len()];
    let mut outer_operator_end = (u32::MAX, 0);
    for row in 0..spans.len() {
        let (track, start) = (spans.track[row], spans.start[row]);
        let tally = &mut tallies[track as usize];
        match spans.kind[row] {
            SpanKind::Step => tally.has_steps = true,
            SpanKind::Call => tally.calls += 1,
            SpanKind::Operator if outer_operator_end.0 != track || outer_operator_end.1 <= start => {
                outer_operator_end = (track, spans.end(row));
                match is_backward_node(strings.text(spans.name[row])) {
                    true => tally.backward += 1,
                    false => tally.forward += 1,
                }
            }
            _ => {}
        }
    }
    // The calling thread runs a few nodes itself, for tensors on the CPU.
    let is_autograd = |thread: usize| {
        let Tally { has_steps, forward, backward, .. } = tallies[thread];
        let runs_nodes = backward > 0 && backward * 10 >= forward;
        tracks[thread].role == ThreadRole::Autograd || (runs_nodes && !has_steps && !tracks[thread].is_main)
    };
    let likelihood = |thread: usize| {
        let tally = tallies[thread];
        (
            tally.has_steps,
            tracks[thread].role == ThreadRole::Forward,
            tracks[thread].is_main,
            tally.forward + tally.calls,
        )
    };
    let mut caller_of_process: HashMap<StringId, usize> = HashMap::default();
    for thread in (0..tracks.len()).filter(|&it| !is_autograd(it) && tracks[it].role != ThreadRole::Process) {
        let caller = caller_of_process.entry(tracks[thread].process).or_insert(thread);
        if likelihood(thread) > likelihood(*caller) {
            *caller = thread;
        }
    }
    let caller = |thread: usize| caller_of_process.get(&tracks[thread].process).copied();
    (0..tracks.len()).map(|thread| caller(thread).filter(|_| is_autograd(thread))).collect()
}

/// In 2021 a node has only its own name, such as `AddmmBackward0`.
pub fn is_backward_node(operator: &str) -> bool {
    operator.starts_with(BACKWARD_NODE)
        || operator.trim_end_matches(|letter: char| letter.is_ascii_digit()).ends_with("Backward")
        || operator.starts_with("torch::autograd::")
}

/// The same shapes read the same, however the file was laid out.
pub fn without_layout(shapes: &str) -> String {
    shapes.split_whitespace().collect::<String>().replace(',', ", ")
}
