//! The part of a recording that shows how the program usually runs.
//!
//! It leaves out warm-up steps, a first collective that waits for a rank to start, and stray kernels far from the work.
//! Each happens once, so advice that is drawn from it would be wrong.

use super::Part;
use super::intervals::{ALWAYS, Interval};
use super::steps::StepState;

/// Strays are at most this share of the GPU's work, or this many activities if that is more.
const STRAY_WORK_PCT: i128 = 2;
const STRAY_COUNT: usize = 3;
/// The gap that parts strays from the work is this many times any gap within the work.
const STRAY_GAP_FACTOR: i64 = 5;
/// A shorter gap is not worth pointing out.
const MIN_STRAY_GAP_NS: i64 = 1_000_000;
/// A first collective that takes this many times the longest later one has waited for a rank to start.
const LATE_START_FACTOR: i64 = 5;
const COLLECTIVES_AFTER_FIRST: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct SteadyState {
    /// [`ALWAYS`] where nothing is left out.
    pub window: Interval,
    pub stray_activities: usize,
    /// The strays and the gaps that part them from the work.
    pub stray_ns: i64,
    /// The duration of the first collective, where that is left out.
    pub late_start_ns: i64,
}

impl Part {
    pub fn steady_state(&self) -> &SteadyState {
        self.derived.steady_state.get_or_init(|| {
            let mut steady = SteadyState { window: ALWAYS, stray_activities: 0, stray_ns: 0, late_start_ns: 0 };
            // One batch of activities cannot tell what is usual.
            if self.is_summed {
                return steady;
            }
            if let Some(warm_up) = self.step_times().iter().rfind(|step| step.state == StepState::WarmUp) {
                steady.window.0 = warm_up.finish;
            }
            if !self.metrics.distort_timeline {
                self.leave_out_late_start(&mut steady);
                self.leave_out_strays(&mut steady);
            }
            steady
        })
    }

    /// The timed activities from a moment on, in order of start.
    fn work_since(&self, time: i64) -> &[(i64, u32)] {
        let order = self.activities_in_order();
        &order[order.partition_point(|&(start, _)| start < time)..]
    }

    fn leave_out_late_start(&self, steady: &mut SteadyState) {
        let activities = &self.activities;
        let order = self.activities_in_order();
        let rows = order.iter().map(|&(_, row)| row as usize);
        let mut collectives = rows.filter(|&row| self.communicates(row)).filter_map(|row| activities.interval(row));
        let Some((start, end)) = collectives.next().filter(|&(start, _)| start >= steady.window.0) else { return };
        let (count, longest) = collectives.fold((0, 0), |(count, longest), it| (count + 1, longest.max(it.1 - it.0)));
        let rest = order.last().map_or(0, |&(last, _)| last.saturating_sub(end));
        let duration = end - start;
        if count >= COLLECTIVES_AFTER_FIRST && duration / LATE_START_FACTOR > longest && duration > rest / 10 {
            steady.window.0 = end;
            steady.late_start_ns = duration;
        }
    }

    fn leave_out_strays(&self, steady: &mut SteadyState) {
        let activities = &self.activities;
        let work = self.work_since(steady.window.0);
        let duration = |at: usize| activities.duration[work[at].1 as usize].unwrap_or(0);
        // Before each activity, how long nothing has run on any device.
        let mut gaps = Vec::with_capacity(work.len());
        let mut busy_until = work.first().map_or(0, |&(start, _)| start);
        let mut total = 0i128;
        for (at, &(start, _)) in work.iter().enumerate() {
            gaps.push(start.saturating_sub(busy_until).max(0));
            busy_until = busy_until.max(start.saturating_add(duration(at)));
            total += i128::from(duration(at));
        }
        // How many activities at one end could be strays. Work that a step launched is no stray.
        let candidates = |positions: &mut dyn Iterator<Item = usize>| {
            let mut sum = 0;
            let is_minor = |&at: &usize| {
                sum += i128::from(duration(at));
                sum * 100 <= total * STRAY_WORK_PCT && !activities.step[work[at].1 as usize].is_some()
            };
            let most = STRAY_COUNT.max(work.len() * STRAY_WORK_PCT as usize / 100).min(work.len() / 3);
            positions.take(most).take_while(is_minor).count()
        };
        let (mut leading, mut trailing) = (candidates(&mut (0..work.len())), candidates(&mut (0..work.len()).rev()));
        // Where one gap is nearly all of the span, its smaller side is stray however much that holds.
        let span = work.first().map_or(0, |&(first, _)| busy_until.saturating_sub(first));
        if let Some(at) = gaps.iter().position(|&gap| gap > span - span / 1000).filter(|_| work.len() > STRAY_COUNT) {
            (leading, trailing) = if at * 2 <= work.len() { (at, 0) } else { (0, work.len() - at) };
        }
        if leading + trailing == 0 {
            return;
        }
        let core = leading..work.len() - trailing;
        let core_span = work[core.end - 1].0.saturating_add(duration(core.end - 1)).saturating_sub(work[core.start].0);
        let widest_inside = gaps[core.start + 1..core.end].iter().copied().max().unwrap_or(0);
        let least = (core_span / 2).max(widest_inside.saturating_mul(STRAY_GAP_FACTOR)).max(MIN_STRAY_GAP_NS);
        if let Some(first) = (1..=core.start).rfind(|&at| gaps[at] >= least) {
            steady.window.0 = work[first].0;
            steady.stray_activities += first;
            steady.stray_ns += work[first].0.saturating_sub(work[0].0);
        }
        if let Some(after) = (core.end..work.len()).find(|&at| gaps[at] >= least) {
            steady.window.1 = work[after].0 - gaps[after];
            steady.stray_activities += work.len() - after;
            steady.stray_ns = steady.stray_ns.saturating_add(busy_until.saturating_sub(steady.window.1));
        }
    }
}
