//! rocprofv3's JSON. It is read a record at a time, so that a file that was cut off keeps those before the cut.

use super::agents::Agent;
use super::dispatch::{Dispatch, Fact, counter_named};
use super::recording::{Recording, Timed};
use crate::base::{ImportError, Notices};
use crate::import::gpu::kernel_name;
use crate::input::{Input, Source};
use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::io::{BufRead, BufReader};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Id {
    #[serde(alias = "internal")]
    handle: i64,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Axes {
    x: i64,
    y: i64,
    z: i64,
}

/// The fields of all kinds of record and of what they nest, in one type, which keeps the engine small.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    kind: usize,
    operation: usize,
    thread_id: Option<i64>,
    correlation_id: Option<Id>,
    start_timestamp: Option<i64>,
    end_timestamp: Option<i64>,
    #[serde(alias = "dispatch_info", alias = "dispatch_data")]
    inner: Option<Box<Record>>,
    #[serde(alias = "dst_agent_id")]
    agent_id: Option<Id>,
    src_agent_id: Option<Id>,
    stream_id: Option<Id>,
    queue_id: Option<Id>,
    kernel_id: i64,
    dispatch_id: Option<i64>,
    grid_size: Axes,
    workgroup_size: Axes,
    group_segment_size: Option<i64>,
    private_segment_size: Option<i64>,
    bytes: Option<i64>,
    formatted_kernel_name: String,
    kernel_name: String,
    arch_vgpr_count: Option<i64>,
    accum_vgpr_count: Option<i64>,
    sgpr_count: Option<i64>,
    records: Vec<Counter>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counter {
    counter_id: Id,
    value: Option<f64>,
}

/// A call's kind, operation, thread, correlation id, start and end. There can be millions.
type Call = (usize, usize, Option<i64>, Option<i64>, Option<i64>, Option<i64>);

#[derive(Default)]
struct Process {
    /// Those of `metadata`, `agents`, `counters` and `strings` that have come.
    tables: HashMap<String, Value>,
    symbols: HashMap<i64, Record>,
    dispatches: Vec<Record>,
    counted: Vec<Record>,
    copies: Vec<Record>,
    calls: Vec<Call>,
}

/// Goes down to the lists of records. `key` is that of the value being read.
struct Descent<'a> {
    key: &'a str,
    processes: &'a mut Vec<Process>,
}

impl<'de> DeserializeSeed<'de> for Descent<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Descent<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "a list or an object for `{}`", self.key)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        if self.key == "process" {
            self.processes.push(Process::default());
        }
        while let Some(key) = members.next_key::<String>()? {
            match (&*key, self.processes.last_mut()) {
                ("metadata" | "agents" | "counters" | "strings", Some(process)) => {
                    process.tables.insert(key, members.next_value()?);
                }
                (
                    "rocprofiler-sdk-tool"
                    | "buffer_records"
                    | "callback_records"
                    | "kernel_symbols"
                    | "kernel_dispatch"
                    | "counter_collection"
                    | "memory_copy"
                    | "hip_api"
                    | "hsa_api"
                    | "marker_api"
                    | "rccl_api",
                    _,
                ) => members.next_value_seed(Descent { key: &key, processes: self.processes })?,
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if self.key == "rocprofiler-sdk-tool" {
            while items.next_element_seed(Descent { key: "process", processes: self.processes })?.is_some() {}
            return Ok(());
        }
        while let Some((record, process)) = items.next_element::<Record>()?.zip(self.processes.last_mut()) {
            let Timed { start, end, correlation, .. } = record.timed();
            match self.key {
                "kernel_symbols" => _ = process.symbols.insert(record.kernel_id, record),
                "kernel_dispatch" => process.dispatches.push(record),
                "counter_collection" => process.counted.push(record),
                "memory_copy" => process.copies.push(record),
                _ => process.calls.push((record.kind, record.operation, record.thread_id, correlation, start, end)),
            }
        }
        Ok(())
    }
}

impl Record {
    fn timed(&self) -> Timed {
        let (name, correlation) = (crate::base::StringId::NONE, self.correlation_id.map(|id| id.handle));
        Timed { name, start: self.start_timestamp, end: self.end_timestamp, correlation }
    }
}

pub fn read(input: &Input, source: &Source, recording: &mut Recording) -> Result<Notices, ImportError> {
    let (mut processes, mut notices, mut file) = (Vec::new(), Notices::default(), input.read(source)?);
    if file.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
        file.consume(3);
    }
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, file));
    if let Err(error) = (Descent { key: "", processes: &mut processes }).deserialize(&mut json) {
        let (code, what) = if error.is_eof() { ("cut-short", "incomplete") } else { ("damaged-event", "damaged") };
        notices.add(code, || format!("The file is {what} ({error}). Totals cover only the records before that."));
    }
    for (number, process) in (0..).zip(processes) {
        if recording.enter_process(number) {
            process.add_to(recording);
        }
    }
    Ok(notices)
}

impl Process {
    fn add_to(&self, recording: &mut Recording) {
        let table = |name: &str| self.tables.get(name).unwrap_or(&Value::Null);
        let list = |list: &Value| list.as_array().cloned().unwrap_or_default();
        if let Some(survey) = recording.survey() {
            let metadata = table("metadata");
            survey.host = metadata["node"]["hostname"].as_str().unwrap_or_default().into();
            survey.note_lifetime(metadata["init_time"].as_i64(), metadata["fini_time"].as_i64());
        }
        let mut devices = HashMap::default();
        for agent in list(table("agents")) {
            devices.extend(agent["id"]["handle"].as_i64().zip(agent["logical_node_id"].as_i64()));
            recording.agents.add(Agent::from_json(&agent));
        }
        let device = |agent: Option<Id>| devices.get(&agent?.handle).copied();
        let dispatch = |record: &Record, recording: &mut Recording| {
            let (info, unknown) = (record.inner.as_deref().unwrap_or(record), Record::default());
            let symbol = self.symbols.get(&info.kernel_id).unwrap_or(&unknown);
            let name = [&symbol.formatted_kernel_name, &symbol.kernel_name].into_iter().find(|name| !name.is_empty());
            let name = kernel_name(&mut recording.part, name.map_or("", |name| name));
            let (grid, group, timed) = (info.grid_size, info.workgroup_size, record.timed());
            let mut dispatch = Dispatch { name, facts: Default::default() };
            let facts = [
                (Fact::Id, info.dispatch_id),
                (Fact::Correlation, timed.correlation),
                (Fact::Start, timed.start),
                (Fact::End, timed.end),
                (Fact::Device, device(info.agent_id)),
                (Fact::Stream, record.stream_id.or(info.queue_id).map(|id| id.handle)),
                (Fact::Vgprs, symbol.arch_vgpr_count),
                (Fact::AccumulationVgprs, symbol.accum_vgpr_count),
                (Fact::Sgprs, symbol.sgpr_count),
                (Fact::Lds, info.group_segment_size),
                (Fact::Scratch, info.private_segment_size),
            ];
            let axes = [Fact::GridX, Fact::GridY, Fact::GridZ, Fact::GroupX, Fact::GroupY, Fact::GroupZ];
            let sizes = axes.into_iter().zip([grid.x, grid.y, grid.z, group.x, group.y, group.z].map(Some));
            facts.into_iter().chain(sizes).for_each(|(fact, value)| dispatch.set(fact, value));
            dispatch
        };
        for record in &self.dispatches {
            let dispatch = dispatch(record, recording);
            recording.launch(&dispatch);
        }
        let named = |counter: &Value| Some((counter["id"]["handle"].as_i64()?, counter["name"].as_str()?.to_owned()));
        let counters: HashMap<i64, String> = list(table("counters")).iter().filter_map(named).collect();
        recording.after_trace(!self.dispatches.is_empty(), |recording| {
            for record in &self.counted {
                let dispatch = dispatch(record.inner.as_deref().unwrap_or(record), recording);
                let row = recording.counted(&dispatch);
                for Counter { counter_id: Id { handle }, value } in &record.records {
                    let name = counters.get(handle).cloned().unwrap_or_else(|| format!("COUNTER_{handle}"));
                    let metric = counter_named(&mut recording.part, &name);
                    recording.counter(row, None, metric, value.unwrap_or(f64::NAN));
                }
            }
        });

        let kinds = &table("strings")["buffer_records"];
        let operation = |kind: usize, operation: usize| kinds[kind]["operations"][operation].as_str().unwrap_or("");
        let message = |entry: &Value| Some((entry["key"].as_i64()?, entry["value"].as_str()?.to_owned()));
        let messages: HashMap<i64, String> = list(&table("strings")["marker_api"]).iter().filter_map(message).collect();
        for &(kind, number, thread, correlation, start, end) in &self.calls {
            let domain = kinds[kind]["kind"].as_str().unwrap_or_default();
            let message = correlation.filter(|_| domain.starts_with("MARKER")).and_then(|id| messages.get(&id));
            let name = kernel_name(&mut recording.part, message.map_or(operation(kind, number), |message| message));
            recording.call(domain, thread, Timed { name, start, end, correlation });
        }
        for copy in &self.copies {
            let name = kernel_name(&mut recording.part, operation(copy.kind, copy.operation));
            let gpu = super::copying_device(device(copy.src_agent_id), device(copy.agent_id));
            recording.copy(Timed { name, ..copy.timed() }, gpu, copy.stream_id.map(|id| id.handle), copy.bytes);
        }
    }
}
