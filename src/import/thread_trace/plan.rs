//! Pairs each engine's trace with its code objects and sources, and sees that no dispatch is read twice.

use super::names::{self, DispatchName};
use super::{DECODED, RAW};
use crate::import::{Format, FormatId, Job, JobDetails, Plan};
use crate::input::Source;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What a job's reader is told. These files are read only if they turn out to be needed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DispatchDetails {
    /// The profiler's output folder, whose dispatches form one run.
    pub output: String,
    pub process: u32,
    pub dispatch: u64,
    pub engine: Option<u32>,
    /// This engine speaks for the dispatch as a whole.
    pub leads: bool,
    /// With their ids, where the names tell them.
    pub code_objects: Vec<(Option<u64>, Source)>,
    pub other_engines: Vec<Source>,
    /// Source files, and the `snapshots.json` that say where copies of them came from.
    pub sources: Vec<Source>,
    /// A `filenames.json`: the trace itself does not name its counters.
    pub counter_names: Option<Source>,
}

struct Raw {
    folder: String,
    name: DispatchName,
    engines: BTreeMap<Option<u32>, Source>,
}

/// A `ui_output` folder, or a CSV file of totals.
struct Decoded {
    output: String,
    name: DispatchName,
    files: Vec<Source>,
}

pub fn plan(plan: &mut Plan) {
    let mut raws = raw_dispatches(plan);
    let mut decodeds = decoded_dispatches(plan);
    if raws.is_empty() && decodeds.is_empty() {
        return;
    }
    let objects = plan.take(|entry| entry.is(FormatId::AmdCodeObject));
    let mut sources = plan.take(|entry| entry.format.is_err() && names::is_source(entry.source.file_name()));
    sources.extend(decodeds.iter().filter_map(|decoded| decoded.file("snapshots.json")));
    pass_over_other_output(plan, &raws);

    let mut jobs = Jobs::default();
    raws.retain(|raw| {
        let mut twins = decodeds.iter().filter(|decoded| decoded.repeats(raw));
        let has_code = !code_objects_of(raw, &objects).is_empty();
        twins.all(|twin| {
            twin.engines().is_empty()
                || has_code && twin.engines().iter().all(|engine| raw.engines.contains_key(&Some(*engine)))
        })
    });
    for raw in &raws {
        let twins: Vec<Decoded> = decodeds.extract_if(.., |decoded| decoded.repeats(raw)).collect();
        let details = DispatchDetails {
            code_objects: code_objects_of(raw, &objects),
            sources: sources.clone(),
            counter_names: twins.iter().find_map(|twin| twin.file("filenames.json")),
            ..jobs.details(&raw.folder, &raw.name)
        };
        // The engine with most to say is the likeliest to have traced waves.
        let lead = raw.engines.iter().rev().max_by_key(|(_, source)| source.size).map(|(engine, _)| engine);
        for (engine, source) in &raw.engines {
            let other_engines = raw.engines.values().filter(|other| *other != source).cloned().collect();
            let details =
                DispatchDetails { engine: *engine, leads: Some(engine) == lead, other_engines, ..details.clone() };
            jobs.add(&RAW, vec![source.clone()], &details);
        }
    }
    for Decoded { output, name, files } in decodeds {
        let output = raws.iter().map(|raw| &raw.folder).find(|folder| lies_in(folder, &output)).unwrap_or(&output);
        let details = DispatchDetails { leads: true, sources: sources.clone(), ..jobs.details(output, &name) };
        jobs.add(&DECODED, files, &details);
    }
    plan.planned.jobs.extend(jobs.all);
}

/// Raw files lie in the output folder, or in a folder of it that is named after the host.
fn lies_in(raw_folder: &str, output: &str) -> bool {
    raw_folder == output || raw_folder.rsplit_once('/').map_or("", |(above, _)| above) == output
}

fn raw_dispatches(plan: &mut Plan) -> Vec<Raw> {
    let mut found: BTreeMap<(String, DispatchName), BTreeMap<Option<u32>, Source>> = BTreeMap::new();
    for source in plan.take(|entry| entry.is(FormatId::RawThreadTrace)) {
        let (name, engine) = names::of_trace(source.file_name());
        let engines = found.entry((source.folder().into(), name)).or_default();
        if let Some(copy) = engines.insert(engine, source) {
            let message = || "Passed over: another file holds the same engine of the same dispatch.".into();
            plan.planned.notices.add_for(&copy.path, "repeated-trace", 1, message);
        }
    }
    found.into_iter().map(|((folder, name), engines)| Raw { folder, name, engines }).collect()
}

/// Of those that hold the same dispatch, such as a folder and its CSV file, the fullest.
fn decoded_dispatches(plan: &mut Plan) -> Vec<Decoded> {
    let in_folder = |source: &Source| names::belongs_to_decoded_folder(source.file_name());
    let known = plan.entries.iter().filter(|entry| entry.is(FormatId::DecodedThreadTrace) && in_folder(&entry.source));
    let mut folders: BTreeMap<String, Vec<Source>> =
        known.map(|entry| (entry.source.folder().into(), Vec::new())).collect();
    for source in plan.take(|entry| folders.contains_key(entry.source.folder()) && in_folder(&entry.source)) {
        folders.entry(source.folder().into()).or_default().push(source);
    }
    let mut found: Vec<Decoded> = Vec::new();
    for (folder, files) in &folders {
        let (output, name) = (names::above_decoded(folder).into(), names::of_decoded(folder));
        found.push(Decoded { output, name, files: files.clone() });
    }
    for source in plan.take(|entry| entry.is(FormatId::DecodedThreadTrace)) {
        let name = names::of_decoded(&source.path);
        if name.dispatch.is_some() || !folders.contains_key(source.folder()) {
            found.push(Decoded { output: names::above_decoded(source.folder()).into(), name, files: vec![source] });
        }
    }
    found.sort_by_key(|decoded| (decoded.output.clone(), decoded.name.clone(), usize::MAX - decoded.files.len()));
    found.dedup_by(|later, kept| (&later.output, &later.name) == (&kept.output, &kept.name));
    found
}

impl Decoded {
    fn file(&self, name: &str) -> Option<Source> {
        self.files.iter().find(|file| file.is_named(name)).cloned()
    }

    /// Those with waves.
    fn engines(&self) -> BTreeSet<u32> {
        self.files
            .iter()
            .map(Source::file_name)
            .filter(|name| names::is_wave(name))
            .filter_map(names::engine_of_decoded)
            .collect()
    }

    /// Files that were picked out of their folder have lost its name, and are taken to match what lies beside them.
    fn repeats(&self, raw: &Raw) -> bool {
        match self.name.dispatch {
            Some(_) => {
                lies_in(&raw.folder, &self.output)
                    && (self.name.agent, self.name.dispatch) == (raw.name.agent, raw.name.dispatch)
            }
            None => self.files[0].folder() == raw.folder,
        }
    }
}

/// Those of the trace's own process, nearest first. The ids of another process mean nothing here.
fn code_objects_of(raw: &Raw, objects: &[Source]) -> Vec<(Option<u64>, Source)> {
    let pid = |object: &Source| names::code_object_id(object.file_name()).and(names::pid(object.file_name()));
    let has_own = raw.name.pid.is_some() && objects.iter().any(|object| pid(object) == raw.name.pid);
    let mut usable: Vec<_> = objects
        .iter()
        .filter(|object| !has_own || pid(object).is_none() || pid(object) == raw.name.pid)
        .map(|object| {
            let is_foreign = pid(object).zip(raw.name.pid).is_some_and(|(theirs, ours)| theirs != ours);
            (names::code_object_id(object.file_name()).filter(|_| !is_foreign), object.clone())
        })
        .collect();
    usable.sort_by_key(|(_, object)| object.folder() != raw.folder);
    let mut ids = BTreeSet::new();
    usable.retain(|(id, _)| id.is_none_or(|id| ids.insert(id)));
    usable
}

/// rocprofv3's lists of the same dispatches would form a second run, whose times the tracing has distorted.
fn pass_over_other_output(plan: &mut Plan, raws: &[Raw]) {
    let processes: BTreeSet<_> = raws.iter().filter_map(|raw| Some((raw.folder.as_str(), raw.name.pid?))).collect();
    let is_of_traced_process = |source: &Source| {
        let name = source.file_name();
        names::is_other_output(name) && names::pid(name).is_some_and(|pid| processes.contains(&(source.folder(), pid)))
    };
    let passed = plan.take(|entry| is_of_traced_process(&entry.source));
    for source in passed.iter().filter(|source| !source.file_name().contains("agent_info")) {
        let message = || "Passed over, so that the traced dispatches count once. Open it by itself to see it.".into();
        plan.planned.notices.add_for(&source.path, "beside-thread-trace", 1, message);
    }
}

#[derive(Default)]
struct Jobs {
    all: Vec<Job>,
    /// For each output folder, its processes and agents, and how many of its dispatches have no number.
    outputs: BTreeMap<String, (Vec<DispatchName>, u64)>,
}

impl Jobs {
    fn details(&mut self, output: &str, name: &DispatchName) -> DispatchDetails {
        let (processes, unnumbered) = self.outputs.entry(output.into()).or_default();
        let is_same = |known: &DispatchName| {
            (known.agent, known.dispatch.is_some()) == (name.agent, name.dispatch.is_some())
                && (name.pid.is_none() || known.pid == name.pid)
                && (name.dispatch.is_none() || known.stem == name.stem)
        };
        let process = processes.iter().position(is_same).unwrap_or_else(|| {
            processes.push(name.clone());
            processes.len() - 1
        });
        *unnumbered += u64::from(name.dispatch.is_none());
        let dispatch = name.dispatch.unwrap_or(*unnumbered);
        DispatchDetails { output: output.into(), process: process as u32, dispatch, ..DispatchDetails::default() }
    }

    fn add(&mut self, format: &Format, sources: Vec<Source>, details: &DispatchDetails) {
        let details = JobDetails::ThreadTrace(Box::new(details.clone()));
        self.all.push(Job::new(format, sources).with(details));
    }
}
