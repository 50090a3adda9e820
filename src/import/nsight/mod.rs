//! NVIDIA's profilers: Nsight Compute has counters and no timeline, Nsight Systems a timeline and no counters.

pub(super) mod compute;
mod compute_csv;
mod compute_report;
pub(super) mod compute_values;
pub(super) mod labels;
mod systems_csv;
mod systems_export;
mod systems_plan;
mod systems_report;
pub(super) mod systems_stats;

pub use systems_export::{is_export, read_export, scan_work};

use super::{Format, FormatId, Reader};

const SYSTEMS_FORMAT: &str = "nsight-systems";
const RECORDING_ADVICE: &str = "Record with `nsys profile --trace cuda,nvtx`.";

pub const FORMATS: &[Format] = &[
    Format::new(
        FormatId::NcuReport,
        |head| head.bytes.starts_with(compute_report::MAGIC).into(),
        Reader::Pulling(compute_report::read),
    ),
    SYSTEMS_REPORT,
    Format::new(FormatId::NcuCsv, compute_csv::sniff, Reader::Pulling(compute_csv::read)),
    SYSTEMS_CSV,
];

const SYSTEMS_REPORT: Format = Format {
    plan: Some(systems_plan::plan),
    ..Format::new(
        FormatId::NsysReport,
        |head| head.bytes.starts_with(systems_report::MAGIC).into(),
        Reader::Pulling(systems_report::read),
    )
};

const SYSTEMS_CSV: Format =
    Format::new(FormatId::NsysCsv, |head| systems_csv::sniff(head).into(), Reader::Pulling(systems_csv::read));
