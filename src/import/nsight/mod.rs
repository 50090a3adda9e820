//! NVIDIA's profilers: Nsight Compute has counters and no timeline, Nsight Systems a timeline and no counters.

mod compute;
mod compute_csv;
mod labels;
mod report;
mod systems_csv;
mod systems_export;

pub use systems_export::read_export;

use super::gpu::Known;
use super::{Format, Reader, Sniff};
use crate::input::{Entry, Head, Job, Plan, Source};
use crate::notice::Refusal;
use crate::table::Unit;

pub const FORMATS: &[Format] = &[
    Format::new("ncu-rep", |head| head.bytes.starts_with(report::MAGIC).into(), Reader::Pulling(report::read)),
    Format::new("ncu-csv", compute_csv::sniff, Reader::Pulling(compute_csv::read)),
    SYSTEMS_CSV,
];

const SYSTEMS_CSV: Format =
    Format { plan: Some(plan), ..Format::new("nsys-csv", sniff_systems, Reader::Pulling(systems_csv::read)) };

const STATIC_SHARED: Known = ("launch__shared_mem_per_block_static", "Static shared memory", Unit::Bytes);
const DYNAMIC_SHARED: Known = ("launch__shared_mem_per_block_dynamic", "Dynamic shared memory", Unit::Bytes);

fn sniff_systems(head: &Head) -> Sniff {
    if !head.bytes.starts_with(b"NVIDIA Tegra Profiler Report") {
        return systems_csv::sniff(head).into();
    }
    let name = head.source.file_name();
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-+".contains(letter));
    let name = if is_plain { name.into() } else { format!("'{}'", name.replace('\'', "'\\''")) };
    Sniff::Refuse(Refusal::unreadable(format!(
        "This is an Nsight Systems report, whose format is not published. Export it, which needs no GPU, and give \
         the .sqlite file: nsys export --type sqlite {name}"
    )))
}

/// The path of the report that a file was made from, without its ending: `a/report` for `a/report_nvtx_sum.csv`.
fn origin(source: &Source) -> String {
    let name = source.file_name();
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let reports = ["_cuda_", "_nvtx_", "_osrt_", "_gpukernsum", "_gputrace", "_cudaapisum", "_gpumem"];
    let cut = reports.iter().filter_map(|report| stem.rfind(report)).max().filter(|_| source.has_extension(".csv"));
    format!("{}/{}", source.folder(), &stem[..cut.unwrap_or(stem.len())])
}

/// A report, its export and its statistics all describe one recording, of which the export says most.
fn plan(plan: &mut Plan) {
    let is_report = |entry: &Entry| entry.format.is_err() && entry.source.has_extension(".nsys-rep");
    let origins_of = |plan: &Plan, format| -> std::collections::BTreeSet<String> {
        plan.entries.iter().filter(|entry| entry.is(format)).map(|entry| origin(&entry.source)).collect()
    };
    let (exported, printed) = (origins_of(plan, "sqlite"), origins_of(plan, SYSTEMS_CSV.id));
    for recording in exported.union(&printed) {
        let files = plan.take(|entry| entry.is(SYSTEMS_CSV.id) && origin(&entry.source) == *recording);
        plan.take(|entry| is_report(entry) && origin(&entry.source) == *recording);
        if !exported.contains(recording) {
            plan.planned.jobs.push(Job::new(&SYSTEMS_CSV, files));
        }
    }
}
