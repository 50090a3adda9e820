//! Finds the kernels that were launched and that the file does not hold, and when they may have run.

use super::calls::{CallKind, CallKinds};
use super::intervals::{Interval, Intervals};
use super::{ActivityKind, Part, SpanKind};
use crate::base::{StringId, counted};
use foldhash::HashMap;

#[derive(Debug, Default)]
pub struct LostWork {
    /// The starts of the launch calls whose kernels the profiler lost.
    pub lost_calls: Vec<i64>,
    /// The starts of the launch calls whose kernels were still to run when the recording stopped.
    pub unfinished_calls: Vec<i64>,
    /// The rows of both kinds of call.
    pub call_spans: Vec<usize>,
    /// When work of unknown timing may have run, and on which device if that is known.
    uncertain: Vec<(Option<i32>, Interval)>,
}

impl LostWork {
    /// A gap in these times is not known to be idle.
    pub fn uncertain_on(&self, device: Option<i32>) -> Intervals {
        let own = self.uncertain.iter().filter(|(on, _)| on.is_none() || *on == device);
        own.map(|&(_, interval)| interval).collect()
    }
}

impl Part {
    /// Launch calls must be linked already.
    pub(super) fn find_lost_work(&mut self) {
        // A counter run records only the kernels that it was asked for.
        if self.metrics.distort_timeline || self.activities.has(ActivityKind::CounterRange) {
            return;
        }
        let kinds = CallKinds::of(self);
        let calls = self.launches_without_work(&kinds);
        let is_untimed = |&row: &usize| self.activities.interval(row).is_none();
        let untimed = (0..self.activities.len()).filter(is_untimed).filter_map(|row| self.activities.launch[row].get());
        let uncertain_calls: Vec<usize> = untimed.chain(calls.iter().copied()).collect();
        if uncertain_calls.is_empty() {
            return;
        }
        let uncertain = self.when_they_may_have_run(&uncertain_calls);

        let spans = &self.spans;
        let is_sync =
            |&row: &usize| spans.kind[row] == SpanKind::Call && kinds.get(spans.name[row]) == CallKind::DeviceSync;
        let syncs = (0..spans.len()).filter(is_sync).map(|row| spans.start[row]);
        let last_sync = syncs.max().unwrap_or(i64::MIN);
        // For each process, the start and the launch call of the kernel that ran last.
        let process = |call: usize| self.tracks[spans.track[call] as usize].process;
        let mut last_kernels: HashMap<StringId, (i64, i64)> = HashMap::default();
        for row in self.activities.rows_of(ActivityKind::Kernel) {
            if let Some((call, start)) = self.activities.launch[row].get().zip(self.activities.start[row]) {
                let last = last_kernels.entry(process(call)).or_insert((start, spans.start[call]));
                *last = (start, spans.start[call]).max(*last);
            }
        }
        let (mut lost_calls, mut unfinished_calls) = (Vec::new(), Vec::new());
        for &call in &calls {
            let reached = last_kernels.get(&process(call)).map_or(i64::MAX, |&(_, launched)| launched.max(last_sync));
            let start = spans.start[call];
            if start < reached { lost_calls.push(start) } else { unfinished_calls.push(start) }
        }

        let (lost, unfinished) = (lost_calls.len(), unfinished_calls.len());
        self.notices().add_many("lost-kernels", (lost > 0).into(), || {
            format!(
                "No kernel is recorded for {}: the profiler dropped or filtered the records. Totals lack those \
                 kernels, and the time in which they may have run counts as not recorded rather than idle.",
                counted(lost, "launch call")
            )
        });
        self.notices().add_many("unfinished-launches", (unfinished > 0).into(), || {
            format!(
                "The recording stopped before the kernels of its last {} ran, so totals lack them. Wait for the GPU \
                 before stopping the profiler.",
                counted(unfinished, "launch call")
            )
        });
        self.lost_work = LostWork { lost_calls, unfinished_calls, call_spans: calls, uncertain };
    }

    /// The rows of the launch calls that should have a kernel and have none, in order of time.
    fn launches_without_work(&self, kinds: &CallKinds) -> Vec<usize> {
        let Self { spans, activities, .. } = self;
        let mut has_work = vec![false; spans.len()];
        for call in activities.launch.iter().filter_map(|call| call.get()) {
            has_work[call] = true;
        }
        let (mut calls, mut capture_edges) = (Vec::new(), Vec::new());
        // The runtime's launch call can hold the driver's. They launch one kernel, which is linked to either.
        let mut outer: Option<usize> = None;
        for row in (0..spans.len()).filter(|&row| spans.kind[row] == SpanKind::Call) {
            let kind = kinds.get(spans.name[row]);
            let holds = |&other: &usize| spans.track[other] == spans.track[row] && spans.end(row) <= spans.end(other);
            if let Some(outer) = outer.filter(holds) {
                calls.pop_if(|call| *call == outer && has_work[row]);
            } else if kind.is_launch() {
                outer = Some(row);
                calls.extend((!has_work[row]).then_some(row));
            } else if matches!(kind, CallKind::BeginCapture | CallKind::EndCapture) {
                capture_edges.push((spans.start[row], kind == CallKind::BeginCapture));
            }
        }
        let captures = captures(capture_edges);
        calls.retain(|&row| !captures.contains(spans.start[row]));
        calls.sort_by_key(|&row| spans.start[row]);

        // Some tracers record the kernel and lose only its link to the call.
        let is_unlinked = |&row: &usize| activities.launch[row].get().is_none();
        let unlinked =
            (0..activities.len()).filter(is_unlinked).filter(|&it| activities.kind[it] != ActivityKind::Memory);
        let mut starts: Vec<i64> = unlinked.map(|row| activities.start[row].unwrap_or(i64::MAX)).collect();
        starts.sort_unstable();
        let mut starts = starts.into_iter();
        calls.retain(|&row| !starts.any(|start| start >= spans.start[row]));
        calls
    }

    /// A kernel runs after its launch call, and between the work that its thread launched before and after it.
    fn when_they_may_have_run(&self, calls: &[usize]) -> Vec<(Option<i32>, Interval)> {
        let Self { spans, activities, .. } = self;
        let timed = (0..activities.len()).filter(|&row| activities.interval(row).is_some());
        let mut timed: Vec<(usize, usize)> =
            timed.filter_map(|row| Some((activities.launch[row].get()?, row))).collect();
        timed.sort_unstable();
        let when = |&call: &usize| {
            let next = timed.partition_point(|&(other, _)| other <= call);
            let on_same_thread = |at: usize| {
                let &(other, row) = timed.get(at)?;
                (spans.track[other] == spans.track[call]).then(|| activities.get(row))
            };
            let (before, after) = (on_same_thread(next.wrapping_sub(1)), on_same_thread(next));
            let from = spans.start[call].max(before.and_then(|it| it.start).unwrap_or(i64::MIN));
            let until = after.and_then(|it| it.start).unwrap_or(i64::MAX);
            (after.or(before).and_then(|it| it.device), (from, until))
        };
        calls.iter().map(when).collect()
    }
}

/// The times in which a graph is being captured, from the moments at which a capture begins (true) or ends.
fn captures(mut edges: Vec<(i64, bool)>) -> Intervals {
    edges.sort_unstable();
    let (mut open, mut captures) = (Vec::new(), Vec::new());
    for (time, begins) in edges {
        if begins {
            open.push(time);
        } else {
            // The capture may have begun before the recording did.
            captures.push((open.pop().unwrap_or(i64::MIN), time));
        }
    }
    captures.into_iter().chain(open.into_iter().map(|start| (start, i64::MAX))).collect()
}
