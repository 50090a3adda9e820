//! Sorts an output folder into processes, so that nothing in it is counted twice.
//!
//! The files of one process share a prefix, and may hold the same launches in several forms. A pass that runs the
//! program again for more counters has a prefix or a folder of its own, and is joined to the process that it repeats.

use super::form::Form;
use super::process::{add_files, note_other_runs};
use super::recording::Recording;
use super::runs::{self, Execution};
use super::survey::Survey;
use super::{FORMAT, perfetto_files};
use crate::import::{FormatId, Job, JobDetails, Plan};
use crate::input::{Input, Source};
use crate::model::Part;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How much of a file, and of each table of a database, is read to tell when and where its process ran.
const SURVEYED_BYTES: u64 = 256 << 10;
const SURVEYED_ROWS: usize = 20_000;

/// What the profilers put after a prefix. One that ends with another comes before it.
const SUFFIXES: &str = "kernel_trace spm_counter_collection counter_collection agent_info kernel_stats domain_stats \
    memory_copy_trace memory_copy_stats hip_api_trace hip_api_stats hsa_api_trace hsa_api_stats marker_api_trace \
    marker_api_stats rccl_api_trace rccl_api_stats rocdecode_api_trace rocdecode_api_stats rocjpeg_api_trace \
    rocjpeg_api_stats regions_trace scratch_memory_stats memory_allocation_stats hip_stats hsa_stats copy_stats \
    roctx_stats stats trace results";

struct File {
    source: Source,
    form: Form,
}

/// The files with one prefix, in the order in which they are read.
struct Set {
    prefix: String,
    pass_folder: String,
    /// The processes of one run share it.
    pattern: String,
    files: Vec<File>,
}

/// How the files of a job make up one process, and which run that belongs to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessDetails {
    /// How many of the job's sources each set has. The first set is the process's own.
    pub set_sizes: Vec<usize>,
    pub group: Option<String>,
    pub has_other_runs: bool,
}

impl ProcessDetails {
    pub fn of(job: &Job) -> Self {
        match &job.details {
            JobDetails::Rocprof(details) => details.clone(),
            _ => Self { set_sizes: vec![job.sources.len()], ..Self::default() },
        }
    }

    pub fn sets<'a>(&self, job: &'a Job) -> Vec<&'a [Source]> {
        let mut rest = &job.sources[..];
        self.set_sizes.iter().filter_map(|&size| rest.split_off(..size)).collect()
    }

    pub fn join_run(&self, part: &mut Part) {
        part.info.group.clone_from(&self.group);
        if self.has_other_runs {
            note_other_runs(part);
        }
    }
}

pub fn prefix_of(source: &Source) -> String {
    let name = source.file_name().to_lowercase();
    let mut prefix = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    for suffix in SUFFIXES.split(' ') {
        let is_whole = |rest: &&str| !rest.ends_with(char::is_alphanumeric);
        prefix = prefix.strip_suffix(suffix).filter(is_whole).unwrap_or(prefix).trim_end_matches(['_', '.', '-']);
    }
    prefix.into()
}

/// A file's folder without the names of passes, such as `pmc_2`, and those names.
fn folder_and_pass(source: &Source) -> (String, String) {
    let is_pass = |name: &&str| {
        let number = name.strip_prefix("pmc_").or(name.strip_prefix("pass_"));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let (passes, folders): (Vec<&str>, Vec<&str>) = source.folder().split('/').partition(is_pass);
    (folders.join("/"), passes.join("/"))
}

/// The processes of one run differ only in the numbers in their prefixes: process ids, or ranks.
pub fn pattern_of(path: &str) -> String {
    let source = Source::whole(path, 0, 0);
    let pattern = prefix_of(&source).replace(|letter: char| letter.is_ascii_digit(), "");
    format!("rocprof {}/{pattern}", folder_and_pass(&source).0)
}

pub fn plan(plan: &mut Plan) {
    let mut folders: BTreeMap<String, Vec<File>> = BTreeMap::new();
    for source in plan.take(|entry| entry.is(FormatId::Rocprof)) {
        let form = Form::of_source(plan.input, &source).unwrap_or(Form::Launches);
        folders.entry(folder_and_pass(&source).0).or_default().push(File { source, form });
    }
    let workloads: Vec<String> =
        folders.iter().filter(|(_, files)| files.iter().any(is_merged)).map(|(folder, _)| folder.clone()).collect();
    // A workload's subfolders hold the passes that it was merged from.
    let is_raw = |folder: &str| {
        let below = |workload: &String| folder.strip_prefix(workload.as_str()).map(|rest| rest.trim_start_matches('/'));
        workloads.iter().filter_map(below).any(|rest| matches!(rest.split('/').next(), Some("out" | "perfmon")))
    };
    for (_, files) in folders.into_iter().filter(|(folder, _)| !is_raw(folder)) {
        let is_workload = files.iter().any(|file| file.source.file_name().contains("pmc_perf"));
        let jobs = if is_workload { vec![workload(files)] } else { jobs(sets(files, plan), plan.input) };
        plan.planned.jobs.extend(jobs);
    }
    perfetto_files::plan(plan);
}

fn is_merged(file: &File) -> bool {
    file.source.is_named("pmc_perf.csv")
}

/// A folder of rocprofiler-compute. Every file of launches in it describes the same ones.
fn workload(mut files: Vec<File>) -> Job {
    if files.iter().any(is_merged) {
        files.retain(|file| is_merged(file) || file.form == Form::Machine);
    }
    files.sort_by_key(|file| (file.form, file.source.path.clone()));
    let group = format!("rocprof {}", files[0].source.folder());
    let details = ProcessDetails { set_sizes: vec![files.len()], group: Some(group), has_other_runs: false };
    Job::new(&FORMAT, files.into_iter().map(|file| file.source).collect()).with(JobDetails::Rocprof(details))
}

fn sets(files: Vec<File>, plan: &mut Plan) -> Vec<Set> {
    let mut by_prefix: BTreeMap<(String, String), Vec<File>> = BTreeMap::new();
    for file in files {
        by_prefix.entry((folder_and_pass(&file.source).1, prefix_of(&file.source))).or_default().push(file);
    }
    let mut sets = Vec::new();
    for ((pass_folder, prefix), mut files) in by_prefix {
        files.sort_by_key(|file| (file.form, file.source.path.clone()));
        let folder = files[0].source.folder().to_owned();
        let is_twin = |source: &Source| source.folder() == folder && prefix_of(source) == prefix;
        if files[0].form <= Form::WideCounters {
            plan.take(|entry| entry.is(FormatId::Perfetto) && is_twin(&entry.source));
        } else if plan.entries.iter().any(|entry| entry.is(FormatId::Perfetto) && is_twin(&entry.source)) {
            continue;
        }
        let compressed = take_compressed_recording(&mut files);
        for (mut files, mark) in [(files, ""), (compressed, " compressed")] {
            if !files.is_empty() {
                drop_repeats(&mut files, plan.input);
                let pattern = pattern(&files[0].source, &prefix) + mark;
                sets.push(Set { prefix: prefix.clone(), pass_folder: pass_folder.clone(), pattern, files });
            }
        }
    }
    sets
}

/// Copies have been left out, so a compressed file beside a plain one of its name is of another recording.
fn take_compressed_recording(files: &mut Vec<File>) -> Vec<File> {
    let is_compressed = |file: &File| file.source.is_named_as_compressed();
    let has_namesake = |file: &File| {
        files.iter().any(|other| !is_compressed(other) && other.source.file_name() == file.source.file_name())
    };
    if files.iter().any(|file| is_compressed(file) && has_namesake(file)) {
        files.extract_if(.., |file| is_compressed(file)).collect()
    } else {
        Vec::new()
    }
}

/// rocprofv3's JSON and its database each hold everything. rocprof v1's database holds no more than its other files.
fn drop_repeats(files: &mut Vec<File>, input: &Input) {
    let is_rocpd = |file: &File| {
        file.form == Form::Database
            && memchr::memmem::find(&input.head(&file.source).unwrap_or_default(), b"rocpd_").is_some()
    };
    if let Some(whole) = files.iter().position(is_rocpd).or(files.iter().position(|file| file.form == Form::Json)) {
        *files = vec![files.swap_remove(whole)];
    } else if files.iter().any(|file| matches!(file.form, Form::Launches | Form::TraceJson)) {
        files.retain(|file| file.form != Form::Database);
    }
}

/// rocprof v1 writes no process ids into names, so there `kernel1.csv` and `kernel2.csv` are two runs.
fn pattern(first: &Source, prefix: &str) -> String {
    let name = first.file_name().to_lowercase();
    let has_v3_name = ["_trace.", "_collection.", "_results.", "_stats."].iter().any(|end| name.contains(end));
    if has_v3_name { pattern_of(&first.path) } else { format!("rocprof {}/{prefix}", first.folder()) }
}

/// The start of a file, as if it had been cut off there.
pub fn start_of(source: &Source) -> Source {
    Source { size: source.size.min(SURVEYED_BYTES), ..source.clone() }
}

impl Set {
    fn form(&self) -> Form {
        self.files[0].form
    }

    fn sources(&self) -> impl Iterator<Item = Source> {
        self.files.iter().map(|file| file.source.clone())
    }

    /// Reads the first records of each file, or all of them.
    fn survey(&self, input: &Input, is_whole: bool) -> Survey {
        let source_of = |file: &File| {
            if is_whole || file.form == Form::Database { file.source.clone() } else { start_of(&file.source) }
        };
        let mut recording = Recording::default();
        recording.max_rows = Some(SURVEYED_ROWS).filter(|_| !is_whole);
        // The job that reads a file reports what is wrong with it.
        _ = add_files(input, &self.files.iter().map(source_of).collect::<Vec<_>>(), false, &mut recording);
        let mut survey = Survey::default();
        for process in recording.surveys.values() {
            survey.add(process);
        }
        survey
    }
}

/// Only sets that could be mistaken for one another are surveyed.
fn executions(sets: &[Set], input: &Input) -> Vec<Execution> {
    let mut executions: Vec<Execution> = Vec::new();
    let has_only_counters = |set: &Set| matches!(set.form(), Form::LongCounters | Form::WideCounters);
    for set in sets {
        let has_namesake = sets.iter().filter(|other| other.pattern == set.pattern).count() > 1;
        let is_surveyed = has_namesake || (sets.len() > 1 && has_only_counters(set));
        let unsurveyed = Survey { has_launches: set.form() <= Form::WideCounters, ..Survey::default() };
        let mut survey = if is_surveyed { set.survey(input, false) } else { unsurveyed };
        // The start of a file packed with zstd unpacks to nothing.
        let is_surveyed_whole = is_surveyed && survey.time.is_none();
        if is_surveyed_whole {
            survey = set.survey(input, true);
        }
        executions.push(Execution {
            prefix: set.prefix.clone(),
            pattern: set.pattern.clone(),
            pass_folder: set.pass_folder.clone(),
            has_only_counters: has_only_counters(set),
            survey,
            is_surveyed_whole,
        });
    }
    // The JSON has its launches and counters at its end. They matter only where it may be a pass.
    for (at, set) in sets.iter().enumerate().filter(|(_, set)| set.form() == Form::Json) {
        let survey = &executions[at].survey;
        let ran_apart = |other: &Execution| other.pattern == set.pattern && !other.survey.overlaps(survey);
        if survey.time.is_some() && executions.iter().any(ran_apart) {
            executions[at].survey = set.survey(input, true);
        } else {
            executions[at].survey.has_launches = true;
        }
    }
    executions
}

/// A job for each process.
fn jobs(sets: Vec<Set>, input: &Input) -> Vec<Job> {
    let (mut machines, mut sets): (Vec<Set>, Vec<Set>) = sets.into_iter().partition(|set| set.form() >= Form::Machine);
    if sets.is_empty() && !machines.is_empty() {
        sets.push(machines.remove(0));
    }
    let processes = runs::arrange(&mut executions(&sets, input), &mut |set| sets[set].survey(input, true));
    let mut jobs = Vec::new();
    for process in processes {
        let mut members = vec![&sets[process.own]];
        members.extend(process.passes.iter().map(|&pass| &sets[pass]));
        if jobs.is_empty() {
            members.extend(&machines);
        }
        let details = ProcessDetails {
            set_sizes: members.iter().map(|set| set.files.len()).collect(),
            group: Some(process.group),
            has_other_runs: process.has_other_runs,
        };
        let sources = members.into_iter().flat_map(Set::sources).collect();
        jobs.push(Job::new(&FORMAT, sources).with(JobDetails::Rocprof(details)));
    }
    jobs
}
