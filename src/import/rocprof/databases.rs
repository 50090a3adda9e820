//! rocpd, which ROCm 7 writes by default, and rocprof v1's database.

use super::agents::Agent;
use super::csv_files::Layout;
use super::dispatch::{Dispatch, Fact, copying_device, counter_named};
use super::recording::{Recording, Timed};
use crate::base::{ImportError, Notices};
use crate::import::gpu::csv_file::{Header, Row};
use crate::import::gpu::kernel_name;
use crate::import::sqlite::{Cell, Database};
use crate::input::{Input, Source};
use csv::StringRecord;
use foldhash::HashMap;
use serde_json::Value;

const DISPATCHES: &str = "rocpd_kernel_dispatch";
/// The tables of rocprof v1 that can hold kernels; the first that there is counts.
const V1_KERNELS: [&str; 2] = ["KERN", "A"];

const DISPATCH_COLUMNS: [(&str, Fact); 14] = [
    ("dispatch_id", Fact::Id),
    ("start", Fact::Start),
    ("end", Fact::End),
    ("agent_id", Fact::Device),
    ("stream_id", Fact::Stream),
    ("event_id", Fact::Correlation),
    ("grid_size_x", Fact::GridX),
    ("grid_size_y", Fact::GridY),
    ("grid_size_z", Fact::GridZ),
    ("workgroup_size_x", Fact::GroupX),
    ("workgroup_size_y", Fact::GroupY),
    ("workgroup_size_z", Fact::GroupZ),
    ("group_segment_size", Fact::Lds),
    ("private_segment_size", Fact::Scratch),
];

pub fn is_recording(database: &Database) -> bool {
    database.has(V1_KERNELS[0]) || database.tables.iter().any(|table| table.starts_with(DISPATCHES))
}

pub fn read(input: &Input, source: &Source, recording: &mut Recording) -> Result<Notices, ImportError> {
    let mut database = Database::open(input, source)?;
    database.max_rows = recording.max_rows;
    // Each process has its own tables, which end in its id.
    for (number, suffix) in (0..).zip(database.tables.iter().filter_map(|table| table.strip_prefix(DISPATCHES))) {
        if recording.enter_process(number) {
            Rocpd::new(&database, suffix, recording).read(recording);
        }
    }
    if let Some(table) = V1_KERNELS.into_iter().find(|table| database.has(table)) {
        read_v1(&database, table, recording);
    }
    Ok(database.into_notices())
}

fn read_v1(database: &Database, table: &str, recording: &mut Recording) {
    let header = Header::new(database.columns(table).iter().map(String::as_str));
    let Some(layout) = Layout::new(&header, recording) else { return };
    database.scan_any(table, &header.names.iter().map(String::as_str).collect::<Vec<_>>(), &mut |cells| {
        let cells: StringRecord = cells.iter().map(|cell| cell.text().into_owned()).collect();
        if layout.launch(&Row::new(&header, false, &cells), recording).is_err() {
            recording.part.notices().add("damaged-row", || "A row names no kernel, and is left out.".into());
        }
    });
}

/// What calls and launches share: a category, the number that links the two, and a marker's text.
#[derive(Default)]
struct Event {
    category: Option<i64>,
    stack: Option<i64>,
    message: Option<Box<str>>,
}

struct Rocpd<'a> {
    database: &'a Database,
    suffix: &'a str,
    strings: HashMap<Option<i64>, String>,
    devices: HashMap<Option<i64>, Option<i64>>,
    events: HashMap<Option<i64>, Event>,
}

impl<'a> Rocpd<'a> {
    fn new(database: &'a Database, suffix: &'a str, recording: &mut Recording) -> Self {
        let (mut strings, mut devices, mut events) = (HashMap::default(), HashMap::default(), HashMap::default());
        let json = |cell: Cell| serde_json::from_str(&cell.text()).unwrap_or(Value::Null);
        database.scan(&format!("rocpd_string{suffix}"), ["id", "string"], |[id, text]| {
            strings.insert(id.int(), text.text().into());
        });
        database.scan(&format!("rocpd_info_agent{suffix}"), ["id", "logical_index", "extdata"], |[id, index, more]| {
            devices.insert(id.int(), index.int());
            recording.agents.add(Agent::from_json(&json(more)));
        });
        let columns = ["id", "category_id", "stack_id", "extdata"];
        database.scan(&format!("rocpd_event{suffix}"), columns, |[id, category, stack, more]| {
            let message = more.text().contains("message").then(|| json(more)["message"].as_str().map(Into::into));
            events.insert(id.int(), Event { category: category.int(), stack: stack.int(), message: message.flatten() });
        });
        Self { database, suffix, strings, devices, events }
    }

    fn table(&self, name: &str) -> String {
        format!("rocpd_{name}{}", self.suffix)
    }

    fn text(&self, id: Option<i64>) -> &str {
        self.strings.get(&id).map_or("", String::as_str)
    }

    fn device(&self, agent: Option<i64>) -> Option<i64> {
        *self.devices.get(&agent)?
    }

    fn timed(&self, [name, start, end, event]: [Cell; 4], recording: &mut Recording) -> Timed {
        let event = self.events.get(&event.int());
        let name = event.and_then(|event| event.message.as_deref()).unwrap_or(self.text(name.int()));
        let (name, correlation) = (kernel_name(&mut recording.part, name), event.and_then(|event| event.stack));
        Timed { name, start: start.int(), end: end.int(), correlation: correlation.filter(|&stack| stack != 0) }
    }

    fn read(&self, recording: &mut Recording) {
        if let Some(survey) = recording.survey() {
            self.database.scan(&self.table("info_node"), ["hostname"], |[host]| survey.host = host.text().into());
            self.database.scan(&self.table("info_process"), ["start", "end"], |[start, end]| {
                survey.note_lifetime(start.int(), end.int());
            });
        }
        self.launches(recording);
        let columns = ["name_id", "start", "end", "event_id", "tid"];
        self.database.scan(&self.table("region"), columns, |[name, start, end, event, thread]| {
            let timed = self.timed([name, start, end, event], recording);
            let category = self.events.get(&event.int()).and_then(|event| event.category);
            recording.call(self.text(category), thread.int(), timed);
        });
        let columns = ["name_id", "start", "end", "event_id", "src_agent_id", "dst_agent_id", "stream_id", "size"];
        self.database.scan(&self.table("memory_copy"), columns, |[name, start, end, event, from, to, stream, size]| {
            let timed = self.timed([name, start, end, event], recording);
            let device = copying_device(self.device(from.int()), self.device(to.int()));
            recording.copy(timed, device, stream.int(), size.int());
        });
    }

    fn launches(&self, recording: &mut Recording) {
        let mut symbols = HashMap::default();
        let columns = ["id", "display_name", "kernel_name", "arch_vgpr_count", "accum_vgpr_count", "sgpr_count"];
        self.database.scan(&self.table("info_kernel_symbol"), columns, |[id, shown, mangled, vgprs, accum, sgprs]| {
            let name = if shown.text().is_empty() { mangled } else { shown }.text().into_owned();
            symbols.insert(id.int(), (name, [vgprs, accum, sgprs].map(Cell::int)));
        });
        let (mut names, mut counters) = (HashMap::default(), HashMap::<_, Vec<(usize, f64)>>::default());
        self.database.scan(&self.table("info_pmc"), ["id", "name"], |[id, name]| {
            names.insert(id.int(), counter_named(&mut recording.part, &name.text()));
        });
        self.database.scan(&self.table("pmc_event"), ["event_id", "pmc_id", "value"], |[event, counter, value]| {
            let Some((&metric, value)) = names.get(&counter.int()).zip(value.float()) else { return };
            // A counter has a row for each instance of its hardware.
            let sums = counters.entry(event.int()).or_default();
            match sums.iter_mut().rev().find(|(known, _)| *known == metric) {
                Some((_, sum)) => *sum += value,
                None => sums.push((metric, value)),
            }
        });
        let columns = [&["kernel_id"][..], &DISPATCH_COLUMNS.map(|(column, _)| column)].concat();
        self.database.scan_any(&self.table("kernel_dispatch"), &columns, &mut |cells| {
            let (name, registers) = symbols.get(&cells[0].int()).map_or(("", [None; 3]), |(name, it)| (name, *it));
            let mut dispatch = Dispatch { name: kernel_name(&mut recording.part, name), facts: Default::default() };
            let facts = DISPATCH_COLUMNS.iter().zip(&cells[1..]).map(|((_, fact), cell)| (*fact, cell.int()));
            let registers = [Fact::Vgprs, Fact::AccumulationVgprs, Fact::Sgprs].into_iter().zip(registers);
            facts.chain(registers).for_each(|(fact, value)| dispatch.set(fact, value));
            let event = dispatch.get(Fact::Correlation);
            dispatch.set(Fact::Correlation, self.events.get(&event).and_then(|event| event.stack));
            dispatch.set(Fact::Device, self.device(dispatch.get(Fact::Device)));
            let Some(counters) = counters.get(&event) else {
                recording.launch(&dispatch);
                return;
            };
            let row = recording.counted(&dispatch);
            counters.iter().for_each(|&(metric, sum)| recording.counter(row, None, metric, sum));
        });
    }
}
