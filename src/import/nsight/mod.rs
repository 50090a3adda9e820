//! NVIDIA's profilers: Nsight Compute has counters and no timeline, Nsight Systems a timeline and no counters.

mod compute;
mod compute_csv;
mod labels;
mod report;
mod systems_csv;
mod systems_export;
mod systems_reports;

pub use systems_export::read_export;

use super::gpu::Known;
use super::{Format, FormatId, Reader, Sniff};
use crate::base::{ImportError, Notices, without_extension};
use crate::import::{Entry, Job, Plan};
use crate::input::{Head, Source};
use crate::table::Unit;

pub const FORMATS: &[Format] = &[
    Format::new(
        FormatId::NcuReport,
        |head| head.bytes.starts_with(report::MAGIC).into(),
        Reader::Pulling(report::read),
    ),
    Format::new(FormatId::NcuCsv, compute_csv::sniff, Reader::Pulling(compute_csv::read)),
    SYSTEMS_CSV,
];

const SYSTEMS_CSV: Format =
    Format { plan: Some(plan), ..Format::new(FormatId::NsysCsv, sniff_systems, Reader::Pulling(systems_csv::read)) };

const STATIC_SHARED: Known = ("launch__shared_mem_per_block_static", "Static shared memory", Unit::Bytes);
const DYNAMIC_SHARED: Known = ("launch__shared_mem_per_block_dynamic", "Dynamic shared memory", Unit::Bytes);

fn sniff_systems(head: &Head) -> Sniff {
    if !head.bytes.starts_with(b"NVIDIA Tegra Profiler Report") {
        return systems_csv::sniff(head).into();
    }
    let name = head.source.file_name();
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-+".contains(letter));
    let name = if is_plain { name.into() } else { format!("'{}'", name.replace('\'', "'\\''")) };
    Sniff::Refuse(ImportError::unreadable(format!(
        "This is an Nsight Systems report, whose format is not published. Export it, which needs no GPU, and give \
         the .sqlite file: nsys export --type sqlite {name}"
    )))
}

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
    let is_export = source.has_extension(".sqlite") || source.has_extension(".nsys-rep");
    let recording = REPORT_NAMES.split(' ').find_map(before_report).filter(|_| !is_export);
    format!("{}/{}", source.folder(), recording.unwrap_or(stem))
}

/// A report, its export and its statistics all describe one recording, of which the export says most.
fn plan(plan: &mut Plan) {
    let is_report = |entry: &Entry| entry.format.is_err() && entry.source.has_extension(".nsys-rep");
    let origins_of = |plan: &Plan, format| -> std::collections::BTreeSet<String> {
        plan.entries.iter().filter(|entry| entry.is(format)).map(|entry| origin(&entry.source)).collect()
    };
    let (exported, printed) = (origins_of(plan, FormatId::Sqlite), origins_of(plan, FormatId::NsysCsv));
    for recording in exported.union(&printed) {
        let mut files = plan.take(|entry| entry.is(FormatId::NsysCsv) && origin(&entry.source) == *recording);
        plan.take(|entry| is_report(entry) && origin(&entry.source) == *recording);
        if !exported.contains(recording) {
            // Compressed files may be of an earlier recording, whose reports must then come together.
            files.sort_by_key(|file| file.is_compressed());
            plan.planned.jobs.push(Job::new(&SYSTEMS_CSV, files));
        } else if let Some(first) = files.first() {
            let mut notice = Notices::default();
            let message = "Passed over: a report of the SQLite export beside it, which is counted once.";
            notice.add_for_files(&first.path, "repeated-report", files.len() as u64, message);
            plan.planned.notices.extend(&notice);
        }
    }
}
