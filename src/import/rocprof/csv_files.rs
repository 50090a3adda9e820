//! The CSV files, and the table of rocprof v1's database that has the same columns.

use super::agents::Agent;
use super::dispatch::{Dispatch, Fact, KEYS, agent_number, copying_device, counter_named, is_counter};
use super::form::{Form, is_header};
use super::recording::{Recording, Timed};
use crate::base::{ImportError, Notices, demangled};
use crate::import::gpu::csv_file::{CsvFile, Header, Row, Unusable};
use crate::import::gpu::kernel_name;
use crate::import::gpu::notation::{DecimalMarks, EITHER_MARK, NO_MARKS};
use crate::import::gpu::summed::{Subject, Sum};
use crate::input::{Input, Source};
use crate::table::Unit;
use foldhash::{HashMap, HashSet};

pub fn read(input: &Input, source: &Source, recording: &mut Recording) -> Result<Notices, ImportError> {
    let (mut layout, file_name) = (None, source.file_name().to_lowercase());
    let mut tables = Tables::default();
    CsvFile::open(input, source, is_header)?.read(|row| {
        if row.is_first {
            layout = Layout::new(row.header, recording);
        }
        let layout = layout.as_ref().ok_or(Unusable)?;
        if layout.form != Form::Machine {
            let process = match row.text(layout.guid) {
                "" => tables.process_of(row, layout),
                guid => recording.process_with_guid(guid),
            };
            if !recording.enter_process(process) {
                return Ok(());
            }
        }
        match layout.form {
            Form::Machine => {
                let cells = row.cells.iter().map(|cell| cell.trim().into());
                recording.agents.add(Agent::new(row.header.names.iter().map(String::as_str).zip(cells)));
                Ok(())
            }
            _ if row.overflows() => Err(Unusable),
            Form::Statistics => statistic(row, &file_name, recording),
            Form::Calls | Form::Copies => layout.call_or_copy(row, recording),
            _ => layout.launch(row, recording),
        }
    })
}

/// Tells files that were joined end to end from one table whose header comes again on each page.
#[derive(Default)]
struct Tables {
    process: usize,
    /// For each header, the process under its last occurrence, and that one's first dispatch or correlation id.
    starts: HashMap<Vec<String>, (usize, Option<i64>)>,
    /// The rows of the current process's statistics.
    names: HashSet<String>,
}

impl Tables {
    fn process_of(&mut self, row: &Row, layout: &Layout) -> usize {
        let name = (layout.form == Form::Statistics).then(|| row.named(&["name"]));
        if row.is_first {
            let id = row.int(layout.facts[Fact::Id as usize].or(layout.facts[Fact::Correlation as usize]));
            let earlier = self.starts.get(&row.header.keys).copied();
            let (mut process, mut first_id) = earlier.unwrap_or((0, id));
            let repeats_id = id.is_some() && id <= first_id;
            if earlier.is_some() && (repeats_id || name.is_some_and(|name| self.names.contains(name))) {
                (process, first_id) = (process + 1, id);
                self.names.clear();
            }
            self.starts.insert(row.header.keys.clone(), (process, first_id));
            self.process = process;
        }
        self.names.extend(name.map(String::from));
        self.process
    }
}

pub struct Layout {
    form: Form,
    /// `rocpd convert` writes all processes to one file, and only this column tells them apart.
    guid: Option<usize>,
    name: Option<usize>,
    facts: [Option<usize>; KEYS.len()],
    /// In the long form, the columns of a counter's name and value.
    counter: (Option<usize>, Option<usize>),
    /// In the wide form, each counter's column and metric.
    counters: Vec<(usize, usize)>,
}

impl Layout {
    pub fn new(header: &Header, recording: &mut Recording) -> Option<Self> {
        let form = Form::of_header(header)?;
        // A kernel trace never has counters, so a column that is new to us is not one.
        let is_wide = matches!(form, Form::Launches | Form::WideCounters) && !header.has("gridsizex");
        let counters = header.keys.iter().enumerate().filter(|(_, key)| is_wide && is_counter(key));
        Some(Self {
            form,
            guid: header.find(&["guid"]),
            name: header.find(&["kernelname", "function", "direction"]),
            facts: KEYS.map(|keys| keys.split(' ').find_map(|key| header.find(&[key]))),
            counter: (header.find(&["countername"]), header.find(&["countervalue"])),
            counters: counters.map(|(at, _)| (at, counter_named(&mut recording.part, &header.names[at]))).collect(),
        })
    }

    fn dispatch(&self, row: &Row, recording: &mut Recording) -> Result<Dispatch, Unusable> {
        let name = row.text(self.name).trim_matches('"');
        let mut numbers = self.facts;
        let device = agent_number(row.text(numbers[Fact::Device as usize].take()));
        let mut dispatch =
            Dispatch { name: kernel_name(&mut recording.part, name), facts: numbers.map(|at| row.int(at)) };
        dispatch.set(Fact::Device, device);
        // The difference of two rounded timestamps would be far off.
        for time in [Fact::Start, Fact::End] {
            if row.text(self.facts[time as usize]).contains(['e', 'E']) {
                let exact = row.decimal(self.facts[time as usize], NO_MARKS).filter(|time| !time.is_rounded());
                dispatch.set(time, exact.and_then(|time| time.int()));
            }
        }
        if name.is_empty() || dispatch.facts.iter().all(Option::is_none) { Err(Unusable) } else { Ok(dispatch) }
    }

    pub fn launch(&self, row: &Row, recording: &mut Recording) -> Result<(), Unusable> {
        let dispatch = self.dispatch(row, recording)?;
        // A column of remarks that someone has added does not make a trace a counter run.
        let is_counted = |&(column, _): &(usize, usize)| row.decimal(Some(column), EITHER_MARK).is_some();
        if self.counter.0.is_none() && !self.counters.iter().any(is_counted) {
            recording.launch(&dispatch);
            return Ok(());
        }
        let named = self.counter.1.map(|value| (value, counter_named(&mut recording.part, row.text(self.counter.0))));
        let launch = recording.counted(&dispatch);
        for &(column, metric) in self.counters.iter().chain(&named) {
            // The profilers print in the C locale. Once a spreadsheet has changed that, a raw count has no fraction.
            let is_count = recording.part.metrics.at(metric).unit == Unit::Number;
            let marks: DecimalMarks = match row.header.is_comma_separated() {
                true => &['.'],
                false if is_count && recording.part.metrics.at(metric).adds_up() => NO_MARKS,
                false => EITHER_MARK,
            };
            if let Some(value) = row.decimal(Some(column), marks) {
                recording.counter(launch, dispatch.get(Fact::Start), metric, value.float());
            }
        }
        Ok(())
    }

    fn call_or_copy(&self, row: &Row, recording: &mut Recording) -> Result<(), Unusable> {
        let facts = self.dispatch(row, recording)?;
        let (start, end, correlation) = (facts.get(Fact::Start), facts.get(Fact::End), facts.get(Fact::Correlation));
        let timed = Timed { name: facts.name, start, end, correlation };
        let agent = |key| agent_number(row.named(&[key]));
        if self.form == Form::Calls {
            recording.call(row.named(&["domain"]), row.int(row.header.find(&["threadid"])), timed);
        } else {
            let device = copying_device(agent("sourceagentid"), agent("destinationagentid"));
            recording.copy(timed, device, facts.get(Fact::Stream), row.int(row.header.find(&["bytes", "size"])));
        }
        Ok(())
    }
}

/// Statistics of kernels, calls and copies all look alike. The file's name tells; if it was changed, the row's does.
fn subject_of(file_name: &str, name: &str) -> Option<Subject> {
    let file_has = |words: &[&str]| words.iter().any(|word| file_name.contains(word));
    let starts = |words: &[&str]| words.iter().any(|word| name.starts_with(word));
    let is_call =
        name.trim_start_matches('_').strip_prefix("hip").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    match () {
        _ if file_has(&["kernel_stats", "results.stats"]) => Some(Subject::Kernels),
        _ if file_has(&["domain_stats", "scratch_memory_stats", "allocation_stats"]) => None,
        _ if ["KERNEL_DISPATCH", "MEMORY_COPY", "HIP_API", "HSA_API", "MARKER_API"].contains(&name) => None,
        _ if file_has(&["copy_stats"]) || starts(&["MEMORY_COPY_", "CopyHostTo", "CopyDeviceTo"]) => {
            Some(Subject::Copies)
        }
        _ if file_has(&["api_stats", "hip_stats", "hsa_stats", "roctx_stats"]) => Some(Subject::Spans),
        _ if (is_call && !name.contains('(')) || starts(&["hsa_"]) => Some(Subject::Spans),
        _ => Some(Subject::Kernels),
    }
}

fn statistic(row: &Row, file_name: &str, recording: &mut Recording) -> Result<(), Unusable> {
    let (name, int) = (row.named(&["name"]), |key| row.int(row.header.find(&[key])).filter(|&number| number >= 0));
    let [total_ns, min_ns, max_ns] = ["totaldurationns", "minns", "maxns"].map(int);
    let sum =
        Sum { name: demangled(name), calls: int("calls").ok_or(Unusable)?, total_ns, min_ns, max_ns, self_ns: None };
    if name.is_empty() || total_ns.is_none() || sum.is_grand_total() {
        return Err(Unusable);
    }
    if let Some(subject) = subject_of(file_name, name).filter(|_| !recording.is_repeat) {
        // A process with statistics alone is still a process.
        recording.survey();
        recording.sums.add(subject, sum);
    }
    Ok(())
}
