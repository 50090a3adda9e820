//! `nsys stats --format csv`: the trace of GPU work, and the summaries. One file can hold several reports.

use super::labels::base_unit;
use super::systems_stats::{Report, part_of, recordings};
use crate::base::ImportError;
use crate::import::gpu::csv_file::{CsvFile, Header, Row, Unusable, key_of, name_recordings, notices_of_table};
use crate::import::gpu::notation::{Decimal, EITHER_MARK, NO_MARKS};
use crate::import::gpu::summed::{Subject, Sum};
use crate::import::gpu::{BYTES, DYNAMIC_SHARED, REGISTERS, STATIC_SHARED, kernel_name, set, shape};
use crate::import::{Imported, Job};
use crate::input::{Head, Input, Source};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;

/// The rows of a whole summary have shares that add up to more, however they are rounded.
const MIN_WHOLE_SUMMARY_PCT: f64 = 95.0;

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
enum Kind {
    Trace,
    Summary(Subject),
}

fn kind_of(header: &Header) -> Option<Kind> {
    let has = |key| Measure::find(header, &[key]).0.is_some();
    match () {
        _ if header.has("grdx") && header.has("name") && has("duration") => Some(Kind::Trace),
        _ if !has("totaltime") || header.has("nvtxrange") => None,
        _ if header.has("numcalls") || header.has("range") => Some(Kind::Summary(Subject::Spans)),
        _ if header.has("category") || header.has("name") && header.has("instances") => {
            Some(Kind::Summary(Subject::Kernels))
        }
        _ if header.has("operation") => Some(Kind::Summary(Subject::Copies)),
        _ => None,
    }
}

/// Of any report, so that the rows of one that is not read are not taken for those of the one before.
fn is_header(header: &Header) -> bool {
    let is_measure = |name: &String| ["ns", "us", "µs", "ms", "s", "mb", "%"].contains(&&*split(name).1.to_lowercase());
    header.names.iter().filter(|name| is_measure(name)).count() >= 2 || kind_of(header).is_some()
}

pub fn sniff(head: &Head) -> bool {
    Header::sniff(head, |header| kind_of(header).is_some()).is_some()
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let mut reports = Vec::new();
    for source in &job.sources {
        reports.extend(reports_in(input, source)?);
    }
    let mut parts: Vec<Part> = recordings(reports).into_iter().map(part_of).collect();
    name_recordings(&mut parts, &job.sources[0]);
    Ok(parts)
}

/// How far a table has come, which tells whether a header that comes again only begins its next page.
#[derive(Default)]
struct Progress {
    share_pct: f64,
    /// Of a trace's latest row.
    start_and_id: Option<(i64, i64)>,
}

fn start_and_id(row: &Row, start: Measure) -> Option<(i64, i64)> {
    start.of(row).zip(row.int(row.header.find(&["corrid"])))
}

impl Progress {
    fn goes_on_with(&self, row: &Row, start: Measure) -> bool {
        match self.start_and_id.zip(start_and_id(row, start)) {
            Some((earlier, later)) => earlier.0 < later.0 && earlier.1 < later.1,
            None => 0.0 < self.share_pct && self.share_pct < MIN_WHOLE_SUMMARY_PCT,
        }
    }
}

/// At least one, which holds the file's notices.
fn reports_in(input: &Input, source: &Source) -> Result<Vec<Report>, ImportError> {
    let (mut reports, mut report) = (Vec::new(), Report::default());
    let (mut kind, mut measures, mut progress) = (None, [Measure::default(); 8], Progress::default());
    let notices = CsvFile::open(input, source, is_header)?.read(|row| {
        if row.is_first {
            kind = kind_of(row.header);
            measures = MEASURES.map(|keys| Measure::find(row.header, keys));
            let is_same_table = row.header.keys == report.column_keys && row.header.title.is_empty();
            if !(is_same_table && progress.goes_on_with(row, measures[0])) {
                reports.push(std::mem::replace(&mut report, empty_report(row.header, source)));
                progress = Progress::default();
            }
        }
        let [start, duration, fixed, dynamic, bytes, total, min, max] = measures;
        match kind {
            None => Ok(()),
            Some(_) if row.overflows() => Err(Unusable),
            Some(Kind::Trace) => {
                progress.start_and_id = start_and_id(row, start);
                activity(row, [start, duration, fixed, dynamic, bytes], report.trace.get_or_insert_default())
            }
            Some(Kind::Summary(subject)) => {
                report.sums.push(sum(row, subject, [total, min, max])?);
                let share_pct = Decimal::parse(row.named(&["time"]).trim_end_matches('%'), EITHER_MARK);
                progress.share_pct += share_pct.map_or(0.0, Decimal::float);
                Ok(())
            }
        }
    })?;
    reports.retain(|report| !report.column_keys.is_empty());
    for earlier in &mut reports {
        earlier.notices.extend(&notices_of_table(&notices, false));
    }
    report.notices.extend(&notices);
    reports.push(report);
    Ok(reports)
}

fn empty_report(header: &Header, source: &Source) -> Report {
    // As in `Processing [report.sqlite] with [cuda_gpu_kern_sum.py]`.
    let export = header.title.split(['[', ']']).nth(1).unwrap_or_default();
    // Times in any unit but nanoseconds have three decimals.
    let Measure(_, power) = Measure::find(header, &["totaltime", "duration"]);
    let mut report = Report {
        file_name: source.file_name().into(),
        export: export.into(),
        column_keys: header.keys.clone(),
        rounding_ns: if power >= 3 { 10_i64.pow(power as u32 - 3) } else { 0 },
        ..Report::default()
    };
    if kind_of(header).is_none() {
        report.notices.add_for(&source.path, "other-report", 1, || {
            "A report in it is left out: it is no trace of the GPU, and no summary of kernels, copies or calls.".into()
        });
    }
    report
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

fn sum(row: &Row, subject: Subject, times: [Measure; 3]) -> Result<(Subject, Sum), Unusable> {
    let subject = match &*row.named(&["category"]).to_ascii_uppercase() {
        "" | "CUDA_KERNEL" => subject,
        "MEMORY_OPER" => Subject::Copies,
        _ => Subject::Spans,
    };
    let calls = row.int(row.header.find(&["instances", "numcalls", "count", "operations"])).ok_or(Unusable)?;
    let name = row.named(&["name", "range", "operation"]);
    let name = if row.header.has("range") { name.strip_prefix(':').unwrap_or(name) } else { name };
    let [total_ns, min_ns, max_ns] = times.map(|time| time.of(row));
    let sum = Sum { name: crate::base::demangled(name), calls, total_ns, min_ns, max_ns, self_ns: None };
    if name.is_empty() || total_ns.is_none() || sum.is_grand_total() {
        return Err(Unusable);
    }
    Ok((subject, sum))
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
