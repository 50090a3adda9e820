//! Finds the GPU timestamps and durations that cannot be true, and makes them unknown.
//!
//! Tracers now and then write zero, a stale value or garbage for one end of a kernel. One such kernel would stretch a
//! recording to days, and read as idle time or as work.

use super::calls::{CallKind, CallKinds};
use super::{ActivityKind, Part, SpanKind, is_communication};
use foldhash::HashMap;

/// The GPU's and the host's clocks can drift apart by this much in a sound recording.
const CLOCK_TOLERANCE_NS: i64 = 10_000_000;
/// No drift explains an error of this size.
const GROSS_ERROR_NS: i64 = 1_000_000_000;
/// Smaller errors in more than one of this many activities are a fault of the clocks, not of single records.
const RARE: usize = 20;
/// Kernels on one stream can overlap at their ends, but this many do not run wholly inside another.
const KERNELS_INSIDE: usize = 3;

/// What is wrong with one activity.
#[derive(Clone, Copy)]
struct Fault {
    row: usize,
    error_ns: i64,
    loses_start: bool,
    loses_duration: bool,
}

impl Part {
    /// Launch calls must be linked already.
    pub(super) fn drop_impossible_times(&mut self) {
        let mut dropped = self.drop_zero_starts();
        let faults = self.faults();
        let is_rare = faults.len() <= (self.activities.len() / RARE).max(1);
        let is_minority = faults.len() * 2 < self.activities.len();
        let mut kept = 0;
        for fault in faults {
            if is_rare || (is_minority && fault.error_ns > GROSS_ERROR_NS) {
                self.activities.start[fault.row].take_if(|_| fault.loses_start);
                self.activities.duration[fault.row].take_if(|_| fault.loses_duration);
                dropped += 1;
            } else {
                kept += 1;
            }
        }
        self.notices().add_many("impossible-time", dropped, || {
            "A GPU activity has a timestamp or duration that cannot be true, given its launch call and the work \
             around it. That value is treated as unknown."
                .into()
        });
        self.has_clock_mismatch = kept > 0;
        self.notices().add_many("clock-mismatch", kept, || {
            "The GPU's timestamps disagree with the host's by over 10 ms: work starts before its launch call, or ends \
             after the host had waited for it. Durations are right, but the causes of idle time cannot be told."
                .into()
        });
    }

    /// A start of 0, in a recording that lies far from 0, was lost. Gives how many had kept their end.
    fn drop_zero_starts(&mut self) -> u64 {
        if !self.activities.start.contains(&Some(0)) || !self.is_far_from_zero() {
            return 0;
        }
        let first = self.nonzero_starts().min().unwrap_or(0);
        let mut with_end = 0;
        for (start, duration) in self.activities.start.iter_mut().zip(&mut self.activities.duration) {
            if start.take_if(|start| *start == 0).is_some() {
                with_end += u64::from(duration.take_if(|duration| *duration >= first).is_some());
                duration.take_if(|duration| *duration == 0);
            }
        }
        with_end
    }

    fn nonzero_starts(&self) -> impl Iterator<Item = i64> {
        self.spans.start.iter().chain(self.activities.start.iter().flatten()).copied().filter(|&start| start != 0)
    }

    /// Whether 0 lies further before the events than they last.
    pub fn is_far_from_zero(&self) -> bool {
        let (first, last) = self.nonzero_starts().fold((i64::MAX, i64::MIN), |(a, b), at| (a.min(at), b.max(at)));
        first <= last && first >= last.saturating_sub(first).max(GROSS_ERROR_NS)
    }

    fn faults(&self) -> Vec<Fault> {
        let Self { activities, spans, .. } = self;
        if spans.is_empty() || self.metrics.distort_timeline {
            return Vec::new();
        }
        let syncs = self.device_syncs();
        let recording_end = self.recording_end.unwrap_or(i64::MAX);
        let (mut faults, mut long_kernels) = (Vec::new(), Vec::new());
        for row in 0..activities.len() {
            let Some(((start, end), call_start)) = activities.interval(row).zip(activities.call_start[row]) else {
                continue;
            };
            // A wait for the device that began after the launch returns only when the work is done.
            let next_sync = syncs.get(syncs.partition_point(|&(sync_start, _)| sync_start <= call_start));
            let deadline = next_sync.map_or(recording_end.saturating_add(GROSS_ERROR_NS), |&(_, sync_end)| sync_end);
            let (too_early, too_late) = (call_start.saturating_sub(start), end.saturating_sub(deadline));
            if too_early > CLOCK_TOLERANCE_NS {
                faults.push(Fault { row, error_ns: too_early, loses_start: true, loses_duration: end >= call_start });
            } else if too_late > CLOCK_TOLERANCE_NS {
                let loses_duration = start <= deadline || end - start > deadline.saturating_sub(call_start);
                faults.push(Fault { row, error_ns: too_late, loses_start: start > deadline, loses_duration });
            } else if end - start > CLOCK_TOLERANCE_NS {
                long_kernels.push(row);
            }
        }
        faults.extend(self.overtaken(long_kernels));
        faults
    }

    /// The waits for the whole device, in order. With several devices it is unknown which one a wait is for.
    fn device_syncs(&self) -> Vec<(i64, i64)> {
        let Self { activities, spans, .. } = self;
        if activities.device.iter().any(|device| Some(device) != activities.device.first()) {
            return Vec::new();
        }
        let kinds = CallKinds::of(self);
        let is_sync =
            |&row: &usize| spans.kind[row] == SpanKind::Call && kinds.get(spans.name[row]) == CallKind::DeviceSync;
        let process = |row: usize| self.tracks[spans.track[row] as usize].process;
        let launchers = || activities.launch.iter().filter_map(|call| call.get()).map(process);
        let Some(launcher) = launchers().next().filter(|&first| launchers().all(|other| other == first)) else {
            return Vec::new();
        };
        let own = (0..spans.len()).filter(is_sync).filter(|&row| process(row) == launcher);
        let mut syncs: Vec<_> = own.map(|row| (spans.start[row], spans.end(row))).collect();
        syncs.sort_unstable();
        syncs
    }

    /// Those of these kernels that claim to be running while later work on their stream has come and gone.
    fn overtaken(&self, mut suspects: Vec<usize>) -> Vec<Fault> {
        let activities = &self.activities;
        // A graph's branches share a stream's number, and so do a collective and its neighbours in some tracers.
        suspects.retain(|&row| {
            activities.kind[row] == ActivityKind::Kernel
                && activities.stream[row].is_some()
                && !activities.is_from_graph[row]
                && !is_communication(self.strings.text(activities.name[row]))
        });
        let queue = |row: usize| {
            let thread = activities.launch[row].get().map(|call| self.spans.track[call]);
            (activities.device[row], activities.stream[row], thread)
        };
        let mut by_queue: HashMap<_, Vec<(i64, i64)>> = suspects.iter().map(|&row| (queue(row), Vec::new())).collect();
        if by_queue.is_empty() {
            return Vec::new();
        }
        for row in activities.rows_of(ActivityKind::Kernel) {
            if let Some((intervals, interval)) = by_queue.get_mut(&queue(row)).zip(activities.interval(row)) {
                intervals.push(interval);
            }
        }
        for intervals in by_queue.values_mut() {
            intervals.sort_unstable();
        }
        let fault = |row: usize| {
            let ((start, end), intervals) = (activities.interval(row)?, &by_queue[&queue(row)]);
            let next = intervals.partition_point(|&(other, _)| other <= start);
            let followers_end = intervals.get(next..next + KERNELS_INSIDE)?.iter().map(|&(_, end)| end).max()?;
            let error_ns = Some(end.saturating_sub(followers_end)).filter(|&error| error > CLOCK_TOLERANCE_NS)?;
            Some(Fault { row, error_ns, loses_start: false, loses_duration: true })
        };
        suspects.into_iter().filter_map(fault).collect()
    }
}
