//! Counts a recording once where its report, its export and its statistics are given together.

use super::systems_export::{is_export, session_start, start_date_ns};
use super::systems_report::{StartTimes, start_times};
use super::{SYSTEMS_CSV, SYSTEMS_REPORT};
use crate::base::without_extension;
use crate::import::sqlite::Database;
use crate::import::{FormatId, Job, Plan};
use crate::input::{Input, Source};
use std::collections::{BTreeMap, BTreeSet};

/// What `nsys stats` puts after the name of a recording. Those without `_` are from before 2023.
const REPORT_NAMES: &str = "cuda_api_gpu_sum cuda_api_sum cuda_api_trace cuda_gpu_kern_gb_sum cuda_gpu_kern_sum \
    cuda_gpu_mem_size_sum cuda_gpu_mem_time_sum cuda_gpu_sum cuda_gpu_trace cuda_kern_exec_sum cuda_kern_exec_trace \
    mpi_event_sum nvtx_gpu_proj_sum nvtx_kern_sum nvtx_pushpop_sum nvtx_startend_sum nvtx_sum openacc_sum openmp_sum \
    osrt_sum syscall_sum apigpusum cudaapisum gpukerngbsum gpukernsum gpumemsizesum gpumemtimesum gpusum gputrace \
    nvtxppsum nvtxsesum nvtxsum openaccsum openmpevtsum osrtsum";
/// The arguments of a report, which follow its name.
const REPORT_OPTIONS: [&str; 3] = ["_base", "_mangled", "_nvtx-name"];

/// The path of the report that a file was made from, without its ending: `a/report` for `a/report_nvtx_sum.csv`.
fn origin(source: &Source) -> String {
    let name = source.file_name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let mut without_options = stem;
    while let Some(shorter) = REPORT_OPTIONS.iter().find_map(|option| without_extension(without_options, option)) {
        without_options = shorter;
    }
    let before_report = |report| {
        let before = without_extension(without_options, report)?;
        if before.is_empty() { Some(before) } else { before.strip_suffix('_') }
    };
    let has_all_records = [".sqlite", ".nsys-rep", ".qdrep"].iter().any(|extension| source.has_extension(extension));
    let recording = REPORT_NAMES.split(' ').find_map(before_report).filter(|_| !has_all_records);
    format!("{}/{}", source.folder(), recording.unwrap_or(stem))
}

pub fn plan(plan: &mut Plan) {
    let mut reports = Vec::new();
    for source in plan.take(|entry| entry.is(FormatId::NsysReport)) {
        reports.push(Report { start: start_times(plan.input, &source), source });
    }
    let exports = plan.entries.iter().filter(|entry| entry.is(FormatId::Sqlite)).map(|entry| &entry.source);
    let readable_reports = reports.iter().filter(|report| report.start.is_some()).map(|report| &report.source);
    let recorded: BTreeSet<String> = exports.chain(readable_reports).map(origin).collect();
    let printed = plan_statistics(plan, &recorded);
    plan_reports(plan, reports, &printed);
}

struct Report {
    source: Source,
    /// Nothing if it is cut off or not understood.
    start: Option<StartTimes>,
}

struct Export {
    source: Source,
    origin: String,
    start: StartTimes,
    has_mpi_ranks: bool,
}

impl Export {
    fn survey(input: &Input, source: &Source) -> Option<Self> {
        let database = Database::open(input, source).ok().filter(is_export)?;
        let start = StartTimes { session: session_start(&database), date_ns: start_date_ns(&database) };
        Some(Self { source: source.clone(), origin: origin(source), start, has_mpi_ranks: database.has("MPI_RANKS") })
    }

    /// Names decide only where times cannot, since an export is often left over from an earlier recording.
    fn is_of(&self, report_start: Option<StartTimes>, report_origin: &str) -> bool {
        let by_session = report_start.and_then(|start| start.session.zip(self.start.session));
        let by_date = report_start.and_then(|start| start.date_ns.zip(self.start.date_ns));
        match by_session.or(by_date) {
            Some((theirs, ours)) => theirs == ours,
            None => self.origin == report_origin,
        }
    }
}

/// The CSV files of one recording are read together. Gives the recordings of which there are only such files.
fn plan_statistics(plan: &mut Plan, recorded: &BTreeSet<String>) -> BTreeSet<String> {
    let mut by_origin: BTreeMap<String, Vec<Source>> = BTreeMap::new();
    for source in plan.take(|entry| entry.is(FormatId::NsysCsv)) {
        by_origin.entry(origin(&source)).or_default().push(source);
    }
    let mut printed = BTreeSet::new();
    for (origin, mut files) in by_origin {
        if recorded.contains(&origin) {
            let message = "Passed over: statistics of the report or SQLite export beside it, which is counted once.";
            plan.pass_over(&files, "repeated-report", message);
            continue;
        }
        // Compressed files may be of an earlier recording, whose tables must then come together.
        files.sort_by_key(Source::is_compressed);
        plan.planned.jobs.push(Job::new(&SYSTEMS_CSV, files));
        printed.insert(origin);
    }
    printed
}

/// A report is read in place of its export, which may hold only some of the records. Only the export tells MPI ranks.
fn plan_reports(plan: &mut Plan, reports: Vec<Report>, printed: &BTreeSet<String>) {
    if reports.is_empty() {
        return;
    }
    let databases = plan.entries.iter().filter(|entry| entry.is(FormatId::Sqlite));
    let mut exports: Vec<Export> = databases.filter_map(|entry| Export::survey(plan.input, &entry.source)).collect();
    let mut replaced = BTreeSet::new();
    for Report { source, start } in reports {
        let origin = origin(&source);
        let own_exports: Vec<Export> = exports.extract_if(.., |export| export.is_of(start, &origin)).collect();
        let has_stand_in = !own_exports.is_empty() || printed.contains(&origin);
        if (start.is_none() && has_stand_in) || own_exports.iter().any(|export| export.has_mpi_ranks) {
            continue;
        }
        let mut sources = vec![source];
        for export in own_exports {
            replaced.insert(export.source.path.clone());
            sources.push(export.source);
        }
        plan.planned.jobs.push(Job::new(&SYSTEMS_REPORT, sources));
    }
    plan.take(|entry| replaced.contains(&entry.source.path));
}
