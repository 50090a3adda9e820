//! `nsys stats --format csv`: the trace of GPU work, and the summaries. One file can hold several reports.

use super::labels::base_unit;
use super::{DYNAMIC_SHARED, STATIC_SHARED};
use crate::import::Imported;
use crate::import::gpu::csv_file::{CsvFile, Header, Row, Unusable, key_of};
use crate::import::gpu::notation::{EITHER_MARK, NO_MARKS};
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::import::gpu::{BYTES, REGISTERS, kernel_name, note_gaps, set, shape};
use crate::input::{Head, Input, Job};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;

/// A header's name without its unit, and the unit: `Total Time (ns)`.
fn split(name: &str) -> (String, &str) {
    let (name, unit) = name.split_once('(').unwrap_or((name, ""));
    (key_of(name), unit.trim_end_matches(')'))
}

/// A column, and the power of ten that brings it to nanoseconds or bytes.
#[derive(Clone, Copy, Default)]
struct Measure(Option<usize>, i32);

impl Measure {
    fn find(header: &Header, keys: &[&str]) -> Self {
        let measure = header.names.iter().enumerate().find_map(|(column, name)| {
            let (key, unit) = split(name);
            let power = match &*unit.to_ascii_lowercase() {
                "b" => 0,
                "kb" => 3,
                "mb" => 6,
                "gb" => 9,
                unit => Some(base_unit(unit)).filter(|(unit, _)| *unit == Unit::Nanos)?.1,
            };
            keys.contains(&&*key).then_some(Self(Some(column), power))
        });
        measure.unwrap_or_default()
    }

    /// The tool never groups digits, and gives three decimals to all but nanoseconds.
    fn of(self, row: &Row) -> Option<i64> {
        let marks = if self.1 == 0 { NO_MARKS } else { EITHER_MARK };
        row.decimal(self.0, marks)?.times_ten_to(self.1).int().filter(|&value| value >= 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Report {
    Trace,
    Summary(Subject),
}

fn report_of(header: &Header) -> Option<Report> {
    let has = |key| Measure::find(header, &[key]).0.is_some();
    match () {
        _ if header.has("grdx") && header.has("name") && has("duration") => Some(Report::Trace),
        _ if !has("totaltime") || header.has("nvtxrange") || header.has("gridxyz") => None,
        _ if header.has("numcalls") || header.has("range") => Some(Report::Summary(Subject::Spans)),
        _ if header.has("category") || header.has("name") && header.has("instances") => {
            Some(Report::Summary(Subject::Kernels))
        }
        _ if header.has("operation") => Some(Report::Summary(Subject::Copies)),
        _ => None,
    }
}

/// Of any report, so that the rows of one that is not read are not taken for those of the one before.
fn is_header(header: &Header) -> bool {
    let is_measure = |name: &String| ["ns", "us", "µs", "ms", "s", "mb", "%"].contains(&&*split(name).1.to_lowercase());
    header.names.iter().filter(|name| is_measure(name)).count() >= 2 || report_of(header).is_some()
}

pub fn sniff(head: &Head) -> bool {
    Header::sniff(head, |header| report_of(header).is_some()).is_some()
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let (mut part, mut sums) = (Part::new("nsight-systems"), Sums::default());
    let mut seen: Vec<(Report, Vec<String>)> = Vec::new();
    for source in &job.sources {
        let (mut report, mut measures) = (None, [Measure::default(); 8]);
        let notices = CsvFile::open(input, source, is_header)?.read(|row| {
            if row.is_first {
                // Several reports list the same kernels, each under a header of its own.
                let is_other = |(known, keys): &(Report, Vec<String>)| {
                    Some(*known) == report_of(row.header) && *keys != row.header.keys
                };
                report = report_of(row.header);
                report = report.filter(|&it| it == Report::Summary(Subject::Spans) || !seen.iter().any(is_other));
                seen.extend(report.map(|report| (report, row.header.keys.clone())));
                measures = MEASURES.map(|keys| Measure::find(row.header, keys));
                part.notices().add_many("other-report", u64::from(report.is_none()), || {
                    "A report in it is left out: it repeats another, or is not about kernels, copies or calls.".into()
                });
            }
            let [start, duration, fixed, dynamic, bytes, total, min, max] = measures;
            match report {
                None => Ok(()),
                Some(_) if row.overflows() => Err(Unusable),
                Some(Report::Trace) => activity(row, [start, duration, fixed, dynamic, bytes], &mut part),
                Some(Report::Summary(subject)) => sum(row, subject, [total, min, max], &mut sums),
            }
        })?;
        part.notices().extend(&notices);
    }
    sums.stand_in(&mut part);
    note_gaps(&mut part, "Ask `nsys stats` for the report cuda_gpu_trace, or give the SQLite export.");
    Ok(vec![part])
}

const MEASURES: [&[&str]; 8] = [
    &["start"],
    &["duration"],
    &["stcsmem"],
    &["dymsmem"],
    &["bytes"],
    &["totaltime"],
    &["min", "minimum"],
    &["max", "maximum"],
];

fn sum(row: &Row, subject: Subject, times: [Measure; 3], sums: &mut Sums) -> Result<(), Unusable> {
    let subject = match &*row.named(&["category"]).to_ascii_uppercase() {
        "" | "CUDA_KERNEL" => subject,
        "MEMORY_OPER" => Subject::Copies,
        _ => Subject::Spans,
    };
    let calls = row.int(row.header.find(&["instances", "numcalls", "count", "operations"])).ok_or(Unusable)?;
    let name = row.named(&["name", "range", "operation"]);
    let name = if row.header.has("range") { name.strip_prefix(':').unwrap_or(name) } else { name };
    let [total_ns, min_ns, max_ns] = times.map(|time| time.of(row));
    let sum = Sum { name: crate::import::demangle::demangled(name), calls, total_ns, min_ns, max_ns };
    if name.is_empty() || total_ns.is_none() || sum.is_grand_total() {
        return Err(Unusable);
    }
    sums.add(subject, sum);
    Ok(())
}

fn activity(row: &Row, measures: [Measure; 5], part: &mut Part) -> Result<(), Unusable> {
    let int = |key| row.int(row.header.find(&[key]));
    let [start, duration, fixed, dynamic, bytes] = measures.map(|measure| measure.of(row));
    let name = Some(row.named(&["name"])).filter(|name| !name.is_empty() && start.or(duration).is_some());
    let kind = if int("grdx").is_some() { ActivityKind::Kernel } else { ActivityKind::Memory };
    // As in `Tesla T4 (0)`.
    let (model, device) = row.named(&["device"]).trim_end_matches(')').rsplit_once('(').unwrap_or_default();
    let activity = Activity {
        start,
        duration,
        device: device.parse().ok(),
        stream: int("strm"),
        grid: shape(["grdx", "grdy", "grdz"].map(int)),
        block: shape(["blkx", "blky", "blkz"].map(int)),
        ..Activity::new(kind, kernel_name(part, name.ok_or(Unusable)?))
    };
    let activity = part.activities.push(activity);
    let hardware = &mut part.info.about.hardware;
    if !model.is_empty() && !hardware.iter().any(|known| known == model.trim()) {
        hardware.push(model.trim().into());
    }
    let values = [(REGISTERS, int("regtrd")), (STATIC_SHARED, fixed), (DYNAMIC_SHARED, dynamic), (BYTES, bytes)];
    values.into_iter().for_each(|(metric, value)| set(part, activity, metric, value.map(|value| value as f64)));
    let is_coarse = measures[4].1 > 3;
    if is_coarse && !part.notices().iter().any(|notice| notice.code == "rounded-sizes") {
        part.notices().add("rounded-sizes", || {
            "Shared memory and the sizes of copies are rounded to 1000 bytes. The SQLite export has them exactly."
                .into()
        });
    }
    Ok(())
}
