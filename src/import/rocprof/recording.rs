//! One process, gathered from its files. The first file with launches gives them; later ones only add counters.

use super::agents::Agents;
use super::derived::derive;
use super::dispatch::{Dispatch, Fact};
use super::survey::Survey;
use crate::base::{ImportError, StringId, Terminology};
use crate::import::gpu::launches::Launches;
use crate::import::gpu::summed::Sums;
use crate::import::gpu::{BYTES, Threads, duration, note_gaps, set};
use crate::model::{Activity, ActivityKind, Part, Span, SpanKind};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

/// A call, a named range or a copy.
#[derive(Clone, Copy)]
pub struct Timed {
    pub name: StringId,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub correlation: Option<i64>,
}

#[derive(Default)]
pub struct Recording {
    pub part: Part,
    pub agents: Agents,
    pub sums: Sums,
    /// Of each process whose records were read, by its number. Later passes are not among them.
    pub surveys: BTreeMap<usize, Survey>,
    /// With these, the records of other processes are skipped.
    pub selected: Option<Vec<usize>>,
    /// With this, only the first rows of a database's tables are read.
    pub max_rows: Option<usize>,
    /// Tells apart the processes of a file that holds several.
    process: usize,
    guids: HashMap<String, usize>,
    /// The file is of a later pass, whose calls, copies and statistics repeat the process's own.
    pub is_repeat: bool,
    launches: Launches,
    threads: Threads,
    /// An earlier file gave the launches.
    has_launches: bool,
    /// The launches by process and dispatch id.
    by_dispatch_id: HashMap<(usize, i64), usize>,
    /// The launches that this file has counters for, by process, its id in the system, and dispatch id.
    counted: HashMap<(usize, Option<i64>, i64), usize>,
    /// The launches that this file has repeated.
    repeated: HashSet<usize>,
    /// For each process and counter, the launch and the start of the pass that this file last gave it for.
    latest: HashMap<(usize, usize), (usize, Option<i64>)>,
    /// The launches with counters that were found among the earlier ones.
    matched: u64,
    /// Those of them that another pass ran.
    joined: u64,
    unmatched: u64,
}

impl Recording {
    pub fn begin_file(&mut self, is_repeat: bool) {
        (self.is_repeat, self.has_launches) = (is_repeat, self.part.activities.has(ActivityKind::Kernel));
        self.process = 0;
        self.counted.clear();
        self.repeated.clear();
        self.latest.clear();
    }

    /// Says whose records follow, and gives whether they are wanted.
    pub fn enter_process(&mut self, number: usize) -> bool {
        self.process = number;
        self.selected.as_ref().is_none_or(|selected| selected.contains(&number))
    }

    /// The number of the process with this id, which is the same in all files.
    pub fn process_with_guid(&mut self, guid: &str) -> usize {
        if let Some(&number) = self.guids.get(guid) {
            return number;
        }
        self.guids.insert(guid.into(), self.guids.len());
        self.guids.len() - 1
    }

    /// That of the current process, unless the file is of a later pass.
    pub fn survey(&mut self) -> Option<&mut Survey> {
        (!self.is_repeat).then(|| self.surveys.entry(self.process).or_default())
    }

    /// How many launches with counters were found among the earlier ones, and how many were not.
    pub fn match_counts(&self) -> (u64, u64) {
        (self.matched, self.unmatched)
    }

    fn note_time(&mut self, start: Option<i64>, end: Option<i64>) {
        if let Some(survey) = self.survey() {
            survey.note_time(start, end);
        }
    }

    fn correlation(&self, id: Option<i64>) -> Option<(i64, i64)> {
        Some((self.process as i64, id?))
    }

    /// For a file that lists launches twice: counters that `add` gives join the launches that it has `traced`.
    pub fn after_trace(&mut self, traced: bool, add: impl FnOnce(&mut Self)) {
        let had_launches = self.has_launches;
        self.has_launches |= traced;
        add(self);
        self.has_launches = had_launches;
    }

    /// A launch in a trace. Gives its row, unless an earlier file has given the launches.
    pub fn launch(&mut self, dispatch: &Dispatch) -> Option<usize> {
        let row = (!self.has_launches).then(|| dispatch.add_to(&mut self.part))?;
        self.by_dispatch_id.extend(dispatch.get(Fact::Id).map(|id| ((self.process, id), row)));
        self.launches.activity(self.correlation(dispatch.get(Fact::Correlation)), row);
        if let Some(survey) = self.survey() {
            survey.has_launches = true;
            survey.devices.extend(dispatch.get(Fact::Device));
            survey.note_time(dispatch.get(Fact::Start), dispatch.get(Fact::End));
        }
        Some(row)
    }

    /// The row that takes the counters of a launch, which may have been seen before.
    pub fn counted(&mut self, dispatch: &Dispatch) -> usize {
        let key = dispatch.get(Fact::Id).map(|id| (self.process, dispatch.get(Fact::Process), id));
        if let Some(&row) = key.and_then(|key| self.counted.get(&key)) {
            return row;
        }
        let own = self.launch(dispatch);
        self.part.metrics.distort_timeline |= own.is_some();
        let row = own.or_else(|| self.repeat(dispatch)).unwrap_or_else(|| {
            self.unmatched += 1;
            self.part.activities.push(Activity::new(ActivityKind::CounterRange, dispatch.name))
        });
        self.counted.extend(key.map(|key| (key, row)));
        row
    }

    /// The launch with the same number, name and size. Times cannot tell, since each pass has its own.
    fn original_of(&self, id: i64, again: &Activity) -> Option<usize> {
        let launch_of = |process: usize| {
            let row = *self.by_dispatch_id.get(&(process, id))?;
            let known = self.part.activities.get(row);
            let differ = known.block_size().zip(again.block_size()).is_some_and(|(a, b)| a != b);
            (known.name == again.name && !differ).then_some(row)
        };
        if !self.is_repeat && self.surveys.get(&self.process).is_some_and(|survey| survey.has_launches) {
            return launch_of(self.process);
        }
        // A pass has processes of its own. Each repeats the one that used the same GPU.
        let launches = self.surveys.keys().filter_map(|&process| launch_of(process));
        launches.min_by_key(|row| (self.part.activities.device[*row] != again.device, self.repeated.contains(row)))
    }

    /// Gives the row of the launch that this one repeats, and fills in what that one lacks.
    fn repeat(&mut self, dispatch: &Dispatch) -> Option<usize> {
        let again = dispatch.activity(ActivityKind::Kernel);
        let row = self.original_of(dispatch.get(Fact::Id)?, &again)?;
        let known = self.part.activities.get(row);
        self.repeated.insert(row);
        self.matched += 1;
        if known.duration.is_none() {
            (self.part.activities.start[row], self.part.activities.duration[row]) = (again.start, again.duration);
        }
        match again.start.is_some() && self.part.activities.start[row] == again.start {
            true => self.part.metrics.distort_timeline = true,
            false => self.joined += 1,
        }
        dispatch.describe(&mut self.part, row);
        Some(row)
    }

    /// A counter can come once for each instance of its hardware, and adds up; from a later pass it is dropped.
    pub fn counter(&mut self, row: usize, pass_start: Option<i64>, metric: usize, value: f64) {
        let earlier = self.part.metrics.at(metric).get(row);
        let key = (self.process, metric);
        if earlier.is_some() && self.latest.get(&key) != Some(&(row, pass_start)) {
            return;
        }
        self.part.metrics.set(metric, row, earlier.unwrap_or(0.0) + value);
        if self.latest.insert(key, (row, pass_start)).is_none() {
            let name = self.part.metrics.at(metric).id.clone();
            if let Some(survey) = self.survey() {
                survey.counters.insert(name);
            }
        }
    }

    /// `domain` is the profiler's name for the kind of call.
    pub fn call(&mut self, domain: &str, thread: Option<i64>, Timed { name, start, end, correlation }: Timed) {
        if self.is_repeat {
            return;
        }
        self.note_time(start, end);
        let Some((start, duration)) = start.zip(duration(start, end)) else {
            return self.part.notices().add("untimed-span", || "A call has no usable time, and is left out.".into());
        };
        let track = self.threads.track(&mut self.part, self.process as i64, thread.unwrap_or(0));
        let is_range = domain.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("marker"));
        let kind = if is_range { SpanKind::Annotation } else { SpanKind::Call };
        let span = Span { track, start, duration, name, detail: StringId::NONE, kind };
        let correlation = self.correlation(correlation).filter(|_| !is_range);
        self.launches.call(&mut self.part, correlation, span);
    }

    pub fn copy(&mut self, copy: Timed, device: Option<i32>, stream: Option<i64>, bytes: Option<i64>) {
        if !self.is_repeat {
            self.note_time(copy.start, copy.end);
            let duration = duration(copy.start, copy.end);
            let activity = Activity::new(ActivityKind::Memory, copy.name);
            let start = duration.and(copy.start);
            let row = self.part.activities.push(Activity { start, duration, device, stream, ..activity });
            set(&mut self.part, row, BYTES, bytes.map(|bytes| bytes as f64));
            self.launches.activity(self.correlation(copy.correlation), row);
        }
    }

    pub fn finish(self) -> Result<Part, ImportError> {
        let Self { mut part, agents, sums, launches, joined, unmatched, .. } = self;
        launches.attribute(&mut part);
        sums.stand_in(&mut part);
        if part.activities.is_empty() && part.spans.is_empty() && part.tables.is_empty() {
            let cause = part.notices().iter().next().map(|notice| format!(" {}", notice.message)).unwrap_or_default();
            return Err(ImportError::unreadable(format!(
                "It is from an AMD profiler, but holds no kernels, copies or calls.{cause} Give the whole output \
                 folder, of a run with `rocprofv3 --kernel-trace`."
            )));
        }
        (part.info.about.format, part.metrics.words) = (super::FORMAT_NAME.into(), Terminology::Hip);
        derive(&mut part, &agents);
        part.notices().add_many("counters-of-another-pass", joined, || {
            "Counters from another run of the program were matched to a launch by dispatch number, name and \
             workgroup size. Its duration is from the first run."
                .into()
        });
        part.notices().add_many("unmatched-counters", unmatched, || {
            "A launch with counters is not among the traced ones. It is in the Counters table, and in no total.".into()
        });
        if part.metrics.distort_timeline && part.extent().is_some() {
            part.notices().add("serialised-launches", || {
                "Kernels ran one at a time while their counters were read, so idle time is not shown.".into()
            });
        }
        note_gaps(&mut part, "Give rocprofv3 the option --kernel-trace, and give the whole output folder.");
        Ok(part)
    }
}
