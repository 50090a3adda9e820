//! Reads a `ui_output` folder, which rocprofv3 has decoded and stitched already. Its numbers are shown as they are.

use super::totals::{Totals, csv_rows, json_rows};
use super::{NO_WAVES, details_of, kernel_spans, part_of};
use crate::base::{ImportError, Notices, counted, demangled};
use crate::import::thread_trace::header::Generation;
use crate::import::thread_trace::names;
use crate::import::thread_trace::plan::DispatchDetails;
use crate::import::{Imported, Job};
use crate::input::{Input, Source};
use crate::model::waves::{Category, CounterSample, Record, Residency, Wave, WaveSlot, WaveTrace};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;

/// Far more than a trace spans. The cap keeps sums of damaged times from overflowing.
const LATEST_TIME: i64 = 1 << 50;

/// Time, category, stall, duration and line.
type RecordRow = (i64, usize, i64, i64, i64);
/// Time, four values, compute unit and bank.
type CounterRow = (i64, u16, u16, u16, u16, u8, u8);

/// `filenames.json`. The writer puts `null` for every empty list.
#[derive(Default, Deserialize)]
struct Index {
    gfxip: Option<u32>,
    counter_names: Option<Vec<String>>,
    thread_trace: Option<bool>,
    #[serde(default)]
    wave_filenames: Value,
}

#[derive(Deserialize)]
struct WaveFile {
    wave: WaveEntry,
}

#[derive(Deserialize)]
struct WaveEntry {
    cu: u8,
    simd: u8,
    slot: u8,
    begin: i64,
    end: i64,
    instructions: Option<Vec<RecordRow>>,
    timeline: Option<Vec<(usize, i64)>>,
}

#[derive(Deserialize)]
struct CounterFile {
    data: Option<Vec<CounterRow>>,
}

#[derive(Default)]
struct Engine {
    waves: Vec<Wave>,
    counters: Vec<CounterSample>,
    occupancy: Vec<Residency>,
    /// For each of `occupancy`.
    kernels: Vec<Option<i64>>,
}

struct Folder<'a> {
    files: &'a [Source],
    input: &'a Input,
    notices: Notices,
}

fn time(cycles: i64) -> i64 {
    cycles.clamp(-LATEST_TIME, LATEST_TIME)
}

fn parse<T: DeserializeOwned>(file: &Source, input: &Input) -> Result<T, String> {
    serde_json::from_slice(&input.bytes(file).map_err(|error| error.to_string())?).map_err(|error| error.to_string())
}

pub fn counter_names(index: &Source, input: &Input) -> Vec<String> {
    parse::<Index>(index, input).ok().and_then(|index| index.counter_names).unwrap_or_default()
}

impl<'a> Folder<'a> {
    fn file(&self, name: &str) -> Option<&'a Source> {
        self.files.iter().find(|file| file.is_named(name))
    }

    fn read<T: DeserializeOwned>(&mut self, file: Option<&Source>) -> Option<T> {
        let path = &file?.path;
        let report = |error| {
            let message = || format!("It is cut off or damaged ({error}), and is left out. Copy it again.");
            self.notices.add_for(path, "damaged-file", 1, message);
        };
        parse(file?, self.input).map_err(report).ok()
    }

    fn totals(&mut self, generation: Generation) -> Result<Totals, ImportError> {
        let is_listing = |file: &&Source| !names::belongs_to_decoded_folder(file.file_name());
        let Some(file) = self.file("code.json").or(self.files.iter().find(is_listing)) else {
            return Ok(Totals::new(Vec::new(), generation));
        };
        let bytes = self.input.bytes(file)?;
        let rows = match bytes.trim_ascii_start().starts_with(b"{") {
            true => json_rows(&bytes),
            false => csv_rows(self.input, file, &mut self.notices),
        };
        Ok(Totals::new(rows.map_err(|refusal| refusal.of(&file.path))?, generation))
    }

    fn engines(&mut self, totals: &Totals, occupancy: &Value) -> BTreeMap<Option<u32>, Engine> {
        let mut engines: BTreeMap<Option<u32>, Engine> = BTreeMap::new();
        for file in self.files {
            let (name, engine) = (file.file_name(), names::engine_of_decoded(file.file_name()));
            if names::is_wave(name) {
                let wave = self.read(Some(file)).map(|WaveFile { wave }| wave_of(wave, totals));
                engines.entry(engine).or_default().waves.extend(wave);
            } else if name.contains("perfcounter") {
                let rows = self.read(Some(file)).and_then(|CounterFile { data }| data).into_iter().flatten();
                let samples = rows.map(|(at, a, b, c, d, cu, bank)| CounterSample {
                    time: time(at),
                    values: [a, b, c, d],
                    cu,
                    bank,
                });
                engines.entry(engine).or_default().counters.extend(samples);
            }
        }
        for (number, events) in occupancy.as_object().into_iter().flatten() {
            let Ok(number) = number.parse() else { continue };
            let engine = engines.entry(Some(number)).or_default();
            for event in events.as_array().into_iter().flatten() {
                let [at, cu, simd, slot, starts, kernel] = [0, 1, 2, 3, 4, 5].map(|at| event[at].as_i64().unwrap_or(0));
                let place = WaveSlot { cu: cu as u8, simd: simd as u8, slot: slot as u8 };
                engine.occupancy.push(Residency { time: time(at), place, starts: starts != 0 });
                engine.kernels.push(Some(kernel));
            }
        }
        engines
    }
}

fn wave_of(entry: WaveEntry, totals: &Totals) -> Wave {
    let record = |(start, category, stall, duration, line): RecordRow| Record {
        line: totals.line(line.max(0) as u64),
        ..Record::new(Category::numbered(category), time(start), stall, duration)
    };
    let mut records: Vec<Record> = entry.instructions.into_iter().flatten().map(record).collect();
    records.shrink_to_fit();
    let mut state_cycles = [0_i64; 4];
    for (state, cycles) in entry.timeline.into_iter().flatten() {
        state_cycles.get_mut(state.wrapping_sub(1)).into_iter().for_each(|sum| *sum = time(*sum + time(cycles)));
    }
    let place = WaveSlot { cu: entry.cu, simd: entry.simd, slot: entry.slot };
    Wave { place, begin: time(entry.begin), end: time(entry.end), records, state_cycles, ..Wave::default() }
}

fn count_listed_waves(node: &Value) -> usize {
    node.as_object().map_or(usize::from(node.is_array()), |children| children.values().map(count_listed_waves).sum())
}

/// `occupancy.json` gives a kernel's name, or its place as `<code object> / 0x<address>`.
fn kernel_name(label: &str, code: &WaveTrace) -> Option<String> {
    let Some((id, address)) = label.split_once(" / 0x") else { return Some(demangled(label)) };
    let place = (id.parse().ok()?, u64::from_str_radix(address, 16).ok()?);
    let line = code.lines.iter().find(|line| (line.code_object, line.address) == place)?;
    Some(code.functions[line.function as usize].clone())
}

pub fn decoded(job: &Job, input: &Input) -> Imported {
    let details = details_of(job)?;
    let mut folder = Folder { files: &job.sources, input, notices: Notices::default() };
    let index: Index = folder.read(folder.file("filenames.json")).unwrap_or_default();
    if index.thread_trace == Some(false) {
        return Err(ImportError::unreadable(
            "This folder holds PC samples, not a thread trace. Record with `rocprofv3 --att`.",
        ));
    }
    let generation = match index.gfxip {
        Some(10 | 11) => Generation::Gfx11,
        Some(12..) => Generation::Gfx12,
        _ => Generation::Gfx9,
    };
    let mut totals = folder.totals(generation)?;
    let occupancy: Value = folder.read(folder.file("occupancy.json")).unwrap_or_default();
    let clocks: Value = folder.read(folder.file("realtime.json")).unwrap_or_default();
    let mut engines = folder.engines(&totals, &occupancy);

    let wave_count: usize = engines.values().map(|engine| engine.waves.len()).sum();
    let listed_costs = totals.costs.take().filter(|_| wave_count == 0);
    if wave_count == 0 && listed_costs.is_none() {
        return Err(ImportError::unreadable(
            "This listing lacks some of the columns Hitcount, Latency, Stall and Idle, as older ones do. Give the \
             whole `ui_output` folder, or the `.att` files with their code objects.",
        ));
    }
    report_gaps(
        &mut folder.notices,
        wave_count,
        count_listed_waves(&index.wave_filenames),
        totals.listing.lines.is_empty(),
    );
    if wave_count == 0 && engines.is_empty() {
        engines.insert(None, Engine::default());
    }
    let size =
        |engine: &Engine| (engine.waves.iter().map(|wave| wave.records.len()).sum::<usize>(), engine.occupancy.len());
    let lead = engines.iter().rev().max_by_key(|(_, engine)| size(engine)).map(|(number, _)| *number);
    let code = totals.listing.into_trace(&details.sources, input);
    let part_of_engine = |(number, engine): (Option<u32>, Engine)| {
        let leads = Some(number) == lead;
        let name_of = |kernel: i64| kernel_name(occupancy["dispatches"][kernel.to_string()].as_str()?, &code);
        let kernels = kernel_spans(&engine.occupancy, &engine.kernels)
            .into_iter()
            .map(|(kernel, cycles)| (name_of(kernel), cycles));
        let samples = number.and_then(|number| Deserialize::deserialize(&clocks[format!("SE{number}")]).ok());
        let base = if leads || !engine.waves.is_empty() { code.clone() } else { WaveTrace::default() };
        let trace = WaveTrace {
            costs: listed_costs.clone().filter(|_| leads).unwrap_or_default(),
            waves: engine.waves,
            occupancy: engine.occupancy,
            counters: engine.counters,
            counter_names: index.counter_names.clone().unwrap_or_default(),
            clock_samples: samples.unwrap_or_default(),
            reference_hertz: clocks["metadata"]["frequency"].as_f64().filter(|&hertz| hertz > 0.0),
            ..base
        };
        let mut part = part_of(&DispatchDetails { engine: number, leads, ..details.clone() }, trace, kernels.collect());
        if job.sources.len() > 1 {
            part.info.path = job.sources[0].folder().into();
        }
        if leads {
            part.notices().extend(&folder.notices);
        }
        part
    };
    Ok(engines.into_iter().map(part_of_engine).collect())
}

fn report_gaps(notices: &mut Notices, waves: usize, listed_waves: usize, lacks_code: bool) {
    match (waves, lacks_code) {
        (0, true) if listed_waves == 0 => notices.add("no-traced-waves", || NO_WAVES.into()),
        (0, false) => notices.add("totals-only", || {
            "No wave files were given, so there is no timeline, and it is unknown what each wait waits for. Give the \
             whole `ui_output` folder, or the `.att` files with their code objects."
                .into()
        }),
        (_, true) => notices.add("missing-code-object", || {
            "There is no listing, so records have a class but no instruction. Give the folder with its `code.json`."
                .into()
        }),
        _ => {}
    }
    if listed_waves > waves && (waves > 0 || lacks_code) {
        notices.add("missing-waves", || {
            let missing = counted(listed_waves - waves, "wave file");
            format!(
                "It lacks {missing} of the {listed_waves} that it lists, so totals are short. Copy the whole folder."
            )
        });
    }
}
