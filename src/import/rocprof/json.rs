//! rocprofv3's JSON. It is read a record at a time, so that a file that was cut off keeps those before the cut.

use super::agents::Agent;
use super::dispatch::{Dispatch, Fact, counter_named};
use super::recording::{Recording, Timed};
use crate::base::{ImportError, Notices};
use crate::import::gpu::kernel_name;
use crate::input::{Input, Source};
use crate::model::Part;
use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::io::BufReader;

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct KernelSymbol {
    kernel_id: i64,
    formatted_kernel_name: String,
    kernel_name: String,
    arch_vgpr_count: Option<i64>,
    accum_vgpr_count: Option<i64>,
    sgpr_count: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DispatchRecord {
    correlation_id: Option<Id>,
    start_timestamp: Option<i64>,
    end_timestamp: Option<i64>,
    stream_id: Option<Id>,
    dispatch_info: DispatchInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DispatchInfo {
    agent_id: Option<Id>,
    queue_id: Option<Id>,
    kernel_id: i64,
    dispatch_id: Option<i64>,
    grid_size: Axes,
    workgroup_size: Axes,
    group_segment_size: Option<i64>,
    private_segment_size: Option<i64>,
}

/// The counters that were collected for one dispatch.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CounterRecord {
    dispatch_data: DispatchRecord,
    records: Vec<Counter>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counter {
    counter_id: Id,
    value: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CopyRecord {
    kind: usize,
    operation: usize,
    correlation_id: Option<Id>,
    start_timestamp: Option<i64>,
    end_timestamp: Option<i64>,
    src_agent_id: Option<Id>,
    dst_agent_id: Option<Id>,
    stream_id: Option<Id>,
    bytes: Option<i64>,
}

/// A call of any library, or a marker.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CallRecord {
    kind: usize,
    operation: usize,
    thread_id: Option<i64>,
    correlation_id: Option<Id>,
    start_timestamp: Option<i64>,
    end_timestamp: Option<i64>,
}

#[derive(Default)]
struct Process {
    /// Those of `metadata`, `agents`, `counters` and `strings` that have come.
    tables: HashMap<String, Value>,
    symbols: Vec<KernelSymbol>,
    dispatches: Vec<DispatchRecord>,
    counted: Vec<CounterRecord>,
    copies: Vec<CopyRecord>,
    calls: Vec<CallRecord>,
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
        let Some(process) = self.processes.last_mut() else { return Ok(()) };
        match self.key {
            "kernel_symbols" => read_records(items, &mut process.symbols),
            "kernel_dispatch" => read_records(items, &mut process.dispatches),
            "counter_collection" => read_records(items, &mut process.counted),
            "memory_copy" => read_records(items, &mut process.copies),
            _ => read_records(items, &mut process.calls),
        }
    }
}

/// After an error, `records` keeps those that came before it.
fn read_records<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(
    mut items: A,
    records: &mut Vec<T>,
) -> Result<(), A::Error> {
    while let Some(record) = items.next_element()? {
        records.push(record);
    }
    Ok(())
}

pub fn read(input: &Input, source: &Source, recording: &mut Recording) -> Result<Notices, ImportError> {
    let mut processes = Vec::new();
    let mut notices = Notices::default();
    let file = input.read(source)?;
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

/// The logical node of each agent, by its handle.
type Devices = HashMap<i64, i64>;

fn device_of(agent: Option<Id>, devices: &Devices) -> Option<i64> {
    devices.get(&agent?.handle).copied()
}

fn handle(id: Option<Id>) -> Option<i64> {
    Some(id?.handle)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl DispatchRecord {
    fn to_dispatch(&self, symbols: &HashMap<i64, &KernelSymbol>, devices: &Devices, part: &mut Part) -> Dispatch {
        let info = &self.dispatch_info;
        let unknown = KernelSymbol::default();
        let symbol = symbols.get(&info.kernel_id).copied().unwrap_or(&unknown);
        let name =
            if symbol.formatted_kernel_name.is_empty() { &symbol.kernel_name } else { &symbol.formatted_kernel_name };
        let mut dispatch = Dispatch { name: kernel_name(part, name), facts: Default::default() };
        dispatch.set(Fact::Id, info.dispatch_id);
        dispatch.set(Fact::Correlation, handle(self.correlation_id));
        dispatch.set(Fact::Start, self.start_timestamp);
        dispatch.set(Fact::End, self.end_timestamp);
        dispatch.set(Fact::Device, device_of(info.agent_id, devices));
        dispatch.set(Fact::Stream, handle(self.stream_id.or(info.queue_id)));
        dispatch.set(Fact::Vgprs, symbol.arch_vgpr_count);
        dispatch.set(Fact::AccumulationVgprs, symbol.accum_vgpr_count);
        dispatch.set(Fact::Sgprs, symbol.sgpr_count);
        dispatch.set(Fact::Lds, info.group_segment_size);
        dispatch.set(Fact::Scratch, info.private_segment_size);
        dispatch.set(Fact::GridX, Some(info.grid_size.x));
        dispatch.set(Fact::GridY, Some(info.grid_size.y));
        dispatch.set(Fact::GridZ, Some(info.grid_size.z));
        dispatch.set(Fact::GroupX, Some(info.workgroup_size.x));
        dispatch.set(Fact::GroupY, Some(info.workgroup_size.y));
        dispatch.set(Fact::GroupZ, Some(info.workgroup_size.z));
        dispatch
    }
}

impl Process {
    fn table(&self, name: &str) -> &Value {
        self.tables.get(name).unwrap_or(&Value::Null)
    }

    fn add_to(&self, recording: &mut Recording) {
        if let Some(survey) = recording.survey() {
            let metadata = self.table("metadata");
            survey.host = metadata["node"]["hostname"].as_str().unwrap_or_default().into();
            survey.note_lifetime(metadata["init_time"].as_i64(), metadata["fini_time"].as_i64());
        }
        let mut devices = Devices::default();
        for agent in items(self.table("agents")) {
            devices.extend(agent["id"]["handle"].as_i64().zip(agent["logical_node_id"].as_i64()));
            recording.agents.add(Agent::from_json(agent));
        }
        self.add_dispatches(&devices, recording);
        self.add_calls(recording);
        self.add_copies(&devices, recording);
    }

    fn add_dispatches(&self, devices: &Devices, recording: &mut Recording) {
        let symbols = self.symbols.iter().map(|symbol| (symbol.kernel_id, symbol)).collect();
        for record in &self.dispatches {
            let dispatch = record.to_dispatch(&symbols, devices, &mut recording.part);
            recording.launch(&dispatch);
        }
        let id_and_name =
            |counter: &Value| Some((counter["id"]["handle"].as_i64()?, counter["name"].as_str()?.to_owned()));
        let names: HashMap<i64, String> = items(self.table("counters")).iter().filter_map(id_and_name).collect();
        recording.after_trace(!self.dispatches.is_empty(), |recording| {
            for record in &self.counted {
                let dispatch = record.dispatch_data.to_dispatch(&symbols, devices, &mut recording.part);
                let row = recording.counted(&dispatch);
                for Counter { counter_id: Id { handle }, value } in &record.records {
                    let name = names.get(handle).cloned().unwrap_or_else(|| format!("COUNTER_{handle}"));
                    let metric = counter_named(&mut recording.part, &name);
                    recording.counter(row, None, metric, value.unwrap_or(f64::NAN));
                }
            }
        });
    }

    fn operation_name(&self, kind: usize, operation: usize) -> &str {
        self.table("strings")["buffer_records"][kind]["operations"][operation].as_str().unwrap_or_default()
    }

    fn add_calls(&self, recording: &mut Recording) {
        let strings = self.table("strings");
        let id_and_text = |entry: &Value| Some((entry["key"].as_i64()?, entry["value"].as_str()?.to_owned()));
        let messages: HashMap<i64, String> = items(&strings["marker_api"]).iter().filter_map(id_and_text).collect();
        for call in &self.calls {
            let domain = strings["buffer_records"][call.kind]["kind"].as_str().unwrap_or_default();
            let correlation = handle(call.correlation_id);
            let name = match correlation.and_then(|id| messages.get(&id)) {
                Some(message) if domain.starts_with("MARKER") => message,
                _ => self.operation_name(call.kind, call.operation),
            };
            let name = kernel_name(&mut recording.part, name);
            let timed = Timed { name, start: call.start_timestamp, end: call.end_timestamp, correlation };
            recording.call(domain, call.thread_id, timed);
        }
    }

    fn add_copies(&self, devices: &Devices, recording: &mut Recording) {
        for copy in &self.copies {
            let name = kernel_name(&mut recording.part, self.operation_name(copy.kind, copy.operation));
            let correlation = handle(copy.correlation_id);
            let timed = Timed { name, start: copy.start_timestamp, end: copy.end_timestamp, correlation };
            let gpu =
                super::copying_device(device_of(copy.src_agent_id, devices), device_of(copy.dst_agent_id, devices));
            recording.copy(timed, gpu, handle(copy.stream_id), copy.bytes);
        }
    }
}
