//! Sorts an output folder into processes, so that nothing in it is counted twice.
//!
//! The files of one process share a prefix, and may hold the same launches in several forms. A pass that runs the
//! program again for more counters has a prefix or a folder of its own, and is joined to the process that it repeats.

use super::FORMAT;
use super::form::{Form, is_header};
use crate::import::gpu::csv_file::CsvFile;
use crate::input::{Input, Job, Plan, Source};
use std::collections::BTreeMap;

/// What the profilers put after a prefix. One that ends with another comes before it.
const SUFFIXES: &str = "kernel_trace counter_collection agent_info kernel_stats domain_stats memory_copy_trace \
    memory_copy_stats hip_api_trace hip_api_stats hsa_api_trace hsa_api_stats marker_api_trace marker_api_stats \
    rccl_api_trace rccl_api_stats rocdecode_api_trace rocdecode_api_stats rocjpeg_api_trace rocjpeg_api_stats \
    scratch_memory_stats memory_allocation_stats hip_stats hsa_stats copy_stats roctx_stats stats trace results";

struct File {
    source: Source,
    form: Form,
}

/// The files with one prefix, in the order in which they are read.
struct Set {
    prefix: String,
    files: Vec<File>,
    /// Tells the passes of one process apart. It is empty for a process's own files.
    pass: String,
}

struct Process {
    sets: Vec<Set>,
    group: String,
}

fn prefix_of(source: &Source) -> String {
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
pub fn group_of(path: &str) -> String {
    let source = Source::whole(path, 0, 0);
    let pattern = prefix_of(&source).replace(|letter: char| letter.is_ascii_digit(), "");
    format!("rocprof {}/{pattern}", folder_and_pass(&source).0)
}

/// How many of a job's sources are the process's own, and its group.
pub fn read_note(job: &Job) -> (usize, Option<String>) {
    let (own, group) = job.note.split_once(' ').unzip();
    (own.and_then(|own| own.parse().ok()).unwrap_or(usize::MAX), group.map(Into::into))
}

pub fn plan(plan: &mut Plan) {
    let mut folders: BTreeMap<String, Vec<File>> = BTreeMap::new();
    for source in plan.take(|entry| entry.is(FORMAT.id)) {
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
        let processes = if is_workload { vec![workload(files)] } else { processes(sets(files, plan)) };
        plan.planned.jobs.extend(processes.into_iter().map(job));
    }
}

fn is_merged(file: &File) -> bool {
    file.source.is_named("pmc_perf.csv")
}

/// A folder of rocprofiler-compute. Every file of launches in it describes the same ones.
fn workload(mut files: Vec<File>) -> Process {
    if files.iter().any(is_merged) {
        files.retain(|file| is_merged(file) || file.form == Form::Machine);
    }
    files.sort_by_key(|file| (file.form, file.source.path.clone()));
    let group = format!("rocprof {}", files[0].source.folder());
    Process { sets: vec![Set { prefix: String::new(), files, pass: String::new() }], group }
}

fn sets(files: Vec<File>, plan: &mut Plan) -> Vec<Set> {
    let mut by_prefix: BTreeMap<(String, String), Vec<File>> = BTreeMap::new();
    for file in files {
        by_prefix.entry((folder_and_pass(&file.source).1, prefix_of(&file.source))).or_default().push(file);
    }
    let mut sets = Vec::new();
    for ((mut pass, prefix), mut files) in by_prefix {
        files.sort_by_key(|file| (file.form, file.source.path.clone()));
        let folder = files[0].source.folder().to_owned();
        let is_twin = |source: &Source| source.folder() == folder && prefix_of(source) == prefix;
        if files[0].form <= Form::WideCounters {
            plan.take(|entry| entry.is("perfetto") && is_twin(&entry.source));
        } else if plan.entries.iter().any(|entry| entry.is("perfetto") && is_twin(&entry.source)) {
            continue;
        }
        drop_repeats(&mut files, plan.input);
        if pass.is_empty() && matches!(files[0].form, Form::LongCounters | Form::WideCounters) {
            pass = first_counter(plan.input, &files[0].source);
        }
        sets.push(Set { prefix, files, pass });
    }
    sets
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

/// Two files with the same counters are two processes. With other counters, they are two passes.
fn first_counter(input: &Input, source: &Source) -> String {
    let counter =
        CsvFile::open(input, source, is_header).ok().and_then(|file| match file.header.find(&["countername"]) {
            Some(column) => file.first_cell(column),
            None => file.header.names.last().cloned(),
        });
    format!("counter {}", counter.unwrap_or_default())
}

fn processes(mut sets: Vec<Set>) -> Vec<Process> {
    let has_launches = |set: &Set| set.files[0].form <= Form::WideCounters;
    let is_only_machine = |set: &Set| set.files[0].form >= Form::Machine;
    sets.sort_by_key(|set| (is_only_machine(set), !set.files[0].form.is_trace(), !set.pass.is_empty()));
    let mut processes: Vec<Process> = Vec::new();
    for set in sets {
        let lacks_it = |process: &&mut Process| {
            let is_free = has_launches(&process.sets[0]) && process.sets.iter().all(|known| known.pass != set.pass);
            is_only_machine(&set) || (is_free && !set.pass.is_empty())
        };
        let mut candidates: Vec<&mut Process> = processes.iter_mut().filter(lacks_it).collect();
        // Among several runs in one folder, only its name can tell which one a pass repeats.
        if candidates.iter().any(|process| process.group != candidates[0].group) && !is_only_machine(&set) {
            candidates.retain(|process| set.prefix.starts_with(&process.sets[0].prefix));
            candidates.sort_by_key(|process| std::cmp::Reverse(process.sets[0].prefix.len()));
        }
        match candidates.first_mut() {
            Some(process) => process.sets.push(set),
            None => processes.push(Process { group: group(&set), sets: vec![set] }),
        }
    }
    processes
}

/// rocprof v1 writes no process ids into names, so there `kernel1.csv` and `kernel2.csv` are two runs.
fn group(set: &Set) -> String {
    let (first, name) = (&set.files[0].source, set.files[0].source.file_name().to_lowercase());
    let has_v3_name = ["_trace.", "_collection.", "_results.", "_stats."].iter().any(|end| name.contains(end));
    if has_v3_name { group_of(&first.path) } else { format!("rocprof {}/{}", first.folder(), set.prefix) }
}

fn job(Process { sets, group }: Process) -> Job {
    let note = format!("{} {group}", sets[0].files.len());
    let sources = sets.into_iter().flat_map(|set| set.files).map(|file| file.source);
    Job { note, ..Job::new(&FORMAT, sources.collect()) }
}
