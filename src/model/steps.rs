//! How long each step takes once its GPU work is counted, and which steps are fit for a mean.

use super::attribution::step_at;
use super::{ActivityKind, Part, SpanKind};
use crate::base::StringId;
use foldhash::HashMap;

/// A leading step that takes more than this many times the median of the later ones is warm-up.
const WARM_UP_FACTOR: i64 = 2;
/// The median needs this many later steps.
const STEPS_AFTER_WARM_UP: usize = 3;
/// A kernel that starts this long after its launch call has returned was queued behind other work.
const QUEUED_NS: i64 = 1_000_000;
/// The profiler closes the step that is open when it stops, a little after it stops the recording.
const END_TOLERANCE_NS: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepState {
    Counted,
    WarmUp,
    /// What stopping the profiler leaves after the last real step.
    Stub,
    /// The recording ends inside it.
    Cut,
    LostKernels,
}

impl StepState {
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Counted | Self::WarmUp)
    }

    /// Why it is in no mean.
    pub fn reason(self) -> Option<&'static str> {
        match self {
            Self::Counted => None,
            Self::WarmUp => Some("warm-up"),
            Self::Stub => Some("stub"),
            Self::Cut => Some("cut"),
            Self::LostKernels => Some("lost kernels"),
        }
    }
}

/// A span that marks a step, and the name by which filters and tables know that step.
#[derive(Clone, Copy, Debug)]
pub struct StepMark {
    pub span: usize,
    pub name: StringId,
}

#[derive(Clone, Copy, Debug)]
pub struct StepTime {
    pub name: StringId,
    pub host_start: i64,
    pub host_end: i64,
    /// Its host start, or the previous step's finish if that is later.
    pub begin: i64,
    /// When its host span, its GPU work and the previous step have all ended.
    pub finish: i64,
    pub state: StepState,
}

impl StepTime {
    pub fn time(&self) -> i64 {
        self.finish.saturating_sub(self.begin)
    }

    pub fn wall(&self) -> i64 {
        self.host_end.saturating_sub(self.host_start)
    }
}

/// The GPU work that one step launched.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepWork {
    pub activities: u64,
    pub kernels: u64,
    pub timed_kernels: u64,
    pub kernel_ns: i128,
    last_end: Option<i64>,
}

/// By the step's name. Work outside all steps is under [`StringId::NONE`].
pub type WorkByStep = HashMap<StringId, StepWork>;

impl Part {
    /// In order of start.
    pub(super) fn step_marks(&self) -> Vec<StepMark> {
        if self.iterations_are_steps {
            return self
                .iterations
                .iter()
                .map(|iteration| StepMark { span: iteration.span, name: iteration.name })
                .collect();
        }
        let mut rows = self.spans.steps();
        rows.sort_by_key(|&row| self.spans.start[row]);
        rows.into_iter().map(|span| StepMark { span, name: self.spans.name[span] }).collect()
    }

    /// Adds these activities to the work of their steps.
    pub fn add_step_work(&self, rows: impl Iterator<Item = usize>, by_step: &mut WorkByStep) {
        let activities = &self.activities;
        // Neighbouring rows are mostly of one step, which spares most of the hashing.
        let mut rows = rows.peekable();
        while let Some(step) = rows.peek().map(|&row| activities.step[row]) {
            let work = by_step.entry(step).or_default();
            while let Some(row) = rows.next_if(|&row| activities.step[row] == step) {
                work.activities += 1;
                work.last_end = work.last_end.max(activities.interval(row).map(|(_, end)| end));
                if activities.kind[row] == ActivityKind::Kernel {
                    work.kernels += 1;
                    work.timed_kernels += u64::from(activities.duration[row].is_some());
                    work.kernel_ns += i128::from(activities.duration[row].unwrap_or(0));
                }
            }
        }
    }

    /// Of all activities, with those that were summed and dropped.
    pub fn step_work(&self) -> WorkByStep {
        let mut by_step = self.summed_step_work.clone();
        self.add_step_work(0..self.activities.len(), &mut by_step);
        by_step
    }

    /// In order of start.
    pub fn step_times(&self) -> &[StepTime] {
        self.derived.step_times.get_or_init(|| step_times(self))
    }

    /// Gives each step a name of its own, since filters and tables know a step by its name. Where several threads
    /// mark one step, the longest mark is the step. The spans must be in order.
    pub fn name_steps_apart(&mut self) {
        let Self { spans, strings, .. } = self;
        let mut steps = spans.steps();
        steps.sort_by_key(|&row| spans.start[row]);
        // By the name in the file: the latest step of that name, and how many there were.
        let mut seen: HashMap<StringId, (usize, usize)> = HashMap::default();
        for row in steps {
            let written = spans.name[row];
            let (latest, count) = seen.entry(written).or_insert((row, 1));
            if *latest == row {
                continue;
            }
            if spans.start[row] >= spans.end(*latest) {
                *count += 1;
                spans.name[row] = strings.intern(&format!("{} ({count})", strings.text(written)));
                *latest = row;
            } else if spans.duration[row] > spans.duration[*latest] {
                spans.name[row] = spans.name[*latest];
                spans.kind[*latest] = SpanKind::Plain;
                *latest = row;
            } else {
                spans.kind[row] = SpanKind::Plain;
            }
        }
    }
}

fn step_times(part: &Part) -> Vec<StepTime> {
    let (spans, marks) = (&part.spans, part.steps());
    let Some(first) = marks.first() else { return Vec::new() };
    let work = part.step_work();
    let work_of = |mark: &StepMark| work.get(&mark.name).copied().unwrap_or_default();
    let own_end = |mark: &StepMark| spans.end(mark.span).max(work_of(mark).last_end.unwrap_or(i64::MIN));
    let mut previous_finish = backlog_end(part, spans.start[first.span], own_end(first));
    if part.iterations_are_steps {
        previous_finish = previous_finish.max(unrecorded_backlog_end(part).unwrap_or(i64::MIN).min(own_end(first)));
    }
    let mut steps = Vec::with_capacity(marks.len());
    for mark in marks {
        let (host_start, host_end) = (spans.start[mark.span], spans.end(mark.span));
        let (begin, finish) = (host_start.max(previous_finish), own_end(mark).max(previous_finish));
        steps.push(StepTime { name: mark.name, host_start, host_end, begin, finish, state: StepState::Counted });
        previous_finish = finish;
    }
    let launches: Vec<u64> = marks.iter().map(|mark| work_of(mark).activities).collect();
    // Iterations differ in their work, so a long first one is no warm-up and a small last one is not cut.
    if !part.iterations_are_steps {
        mark_short_last_step(part, &launches, &mut steps);
    }
    mark_incomplete(part, &mut steps);
    if !part.iterations_are_steps {
        mark_warm_up(&mut steps);
    }
    steps
}

/// A server is recorded in mid-run, so its first work can queue behind an iteration that the file lacks.
fn unrecorded_backlog_end(part: &Part) -> Option<i64> {
    let &(start, row) = part.activities_in_order().first()?;
    let queued = start.saturating_sub(part.launch_return(row as usize)?);
    (queued > QUEUED_NS && !part.has_clock_mismatch).then_some(start)
}

/// When the work that was launched before the first step ends, as far as it delays that step.
fn backlog_end(part: &Part, first_start: i64, first_end: i64) -> i64 {
    let activities = &part.activities;
    let is_earlier = |row: usize| {
        !activities.step[row].is_some() && activities.call_start[row].is_none_or(|call| call < first_start)
    };
    let candidates: Vec<usize> = (0..activities.len()).filter(|&row| is_earlier(row)).collect();
    if candidates.is_empty() {
        return i64::MIN;
    }
    // A stream runs in order, so work without a launch call is older only if it precedes the stream's other work.
    let stream = |row: usize| (activities.device[row], activities.stream[row]);
    let mut first_own: HashMap<_, i64> = HashMap::default();
    for row in (0..activities.len()).filter(|&row| !is_earlier(row)) {
        if let Some(start) = activities.start[row] {
            let first = first_own.entry(stream(row)).or_insert(start);
            *first = start.min(*first);
        }
    }
    let first_of_all = first_own.values().copied().min().unwrap_or(first_start);
    let end_if_older = |row: usize| {
        let (start, end) = activities.interval(row)?;
        let limit = first_own.get(&stream(row)).copied().unwrap_or(first_of_all);
        (start <= limit && end < first_end).then_some(end)
    };
    candidates.into_iter().filter_map(end_if_older).max().unwrap_or(i64::MIN)
}

fn mark_short_last_step(part: &Part, launches: &[u64], steps: &mut [StepTime]) {
    if let Some((last, earlier)) = launches.split_last() {
        let fewest = earlier.iter().copied().min().unwrap_or(0);
        let index = earlier.len();
        // With one other step, that one may be a warm-up that launches far more.
        let factor = if earlier.len() > 1 { 2 } else { 10 };
        if *last == 0 && (earlier.iter().any(|&count| count > 0) || is_host_stub(part)) {
            steps[index].state = StepState::Stub;
        } else if last * factor < fewest {
            steps[index].state = StepState::Cut;
        }
    }
}

fn mark_incomplete(part: &Part, steps: &mut [StepTime]) {
    let is_cut_short = part.info.about.notices.iter().any(|notice| notice.means_cut_short());
    let last_launch = part.activities.call_start.iter().flatten().max().filter(|_| is_cut_short);
    let recorded_until = part.recording_end.map_or(i64::MAX, |end| end.saturating_add(END_TOLERANCE_NS));
    for step in steps.iter_mut().filter(|step| step.state == StepState::Counted) {
        if step.host_end > recorded_until || last_launch.is_some_and(|&launch| step.host_end > launch) {
            step.state = StepState::Cut;
        }
    }
    let lost = &part.lost_work;

    for (calls, state) in [(&lost.unfinished_calls, StepState::Cut), (&lost.lost_calls, StepState::LostKernels)] {
        for position in calls.iter().filter_map(|&call| step_at(&part.spans, part.steps(), call)) {
            steps[position].state = state;
        }
    }
}

/// Without GPU work, the stub is a last step that runs no operator where the one before it does, or that takes under a
/// hundredth of its time.
fn is_host_stub(part: &Part) -> bool {
    let (spans, [.., StepMark { span: previous, .. }, StepMark { span: last, .. }]) = (&part.spans, part.steps())
    else {
        return false;
    };
    let has_operators = |step: usize| {
        let time = spans.start[step]..spans.end(step);
        (0..spans.len()).any(|row| spans.kind[row] == SpanKind::Operator && time.contains(&spans.start[row]))
    };
    spans.duration[*last] < spans.duration[*previous] / 100 || (has_operators(*previous) && !has_operators(*last))
}

fn mark_warm_up(steps: &mut [StepTime]) {
    let mut whole: Vec<&mut StepTime> = steps.iter_mut().filter(|step| step.state.is_whole()).collect();
    let mut later: Vec<i64> = whole.iter().map(|step| step.time()).collect();
    later.sort_unstable();
    for step in &mut whole {
        later.remove(later.partition_point(|&time| time < step.time()));
        if later.len() < STEPS_AFTER_WARM_UP {
            return;
        }
        let median = later[(later.len() - 1) / 2].midpoint(later[later.len() / 2]);
        if step.time() <= median.saturating_mul(WARM_UP_FACTOR) {
            return;
        }
        step.state = StepState::WarmUp;
    }
}
