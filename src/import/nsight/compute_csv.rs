//! `ncu --csv`: the details page, the raw page, and the summary for each kernel.

use super::compute::{FORMAT, add_advice, finish, set_ranges};
use super::labels::{base_unit, metric_id};
use crate::base::ImportError;
use crate::import::gpu::csv_file::{CsvFile, Header, Row, Unusable, name_recordings, notices_of_table};
use crate::import::gpu::notation::{Decimal, EITHER_MARK, NO_MARKS, is_missing};
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::import::gpu::{kernel_name, nvidia, set_text, shape};
use crate::import::{Imported, Job, Sniff};
use crate::input::{Head, Input};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::{Column, Order, Table, TableId, Unit, readable, row};
use foldhash::HashMap;

fn is_header(header: &Header) -> bool {
    let is_raw_page = || header.names.iter().any(|name| name.contains("__")) || header.has("processid");
    header.has("kernelname") && (header.has("metricname") || (header.has("id") && is_raw_page()))
}

pub fn sniff(head: &Head) -> Sniff {
    let is_long = head.source.size > head.bytes.len() as u64 || !head.source.codecs.is_empty();
    match Header::sniff(head, is_header) {
        Some(_) => Sniff::Yes,
        None if head.contains("==PROF==") => Sniff::Yes,
        // The program may have printed any amount before the profiler did.
        None if is_long && head.source.has_extension(".csv") && !head.contains("\0") => Sniff::Perhaps,
        None => Sniff::No,
    }
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let file = CsvFile::open(input, &job.sources[0], is_header).map_err(|refusal| {
        let start = input.read(&job.sources[0]).and_then(|mut text| Ok(text.fill_buf()?.to_vec()));
        match memchr::memmem::find(&start.unwrap_or_default(), b"==PROF==") {
            Some(_) if refusal.unrelated => ImportError::unreadable(
                "This is Nsight Compute's log, without a CSV table. Give the .ncu-rep file, or run `ncu` with --csv.",
            ),
            _ => refusal,
        }
    })?;
    let (mut recordings, mut pages) = (Vec::new(), Pages::default());
    let notices = file.read(|row| {
        if pages.is_ended_by(row) {
            let next = Pages { units: pages.units.clone(), ..Pages::default() };
            recordings.push(std::mem::replace(&mut pages, next));
        }
        pages.row(row)
    })?;
    recordings.push(pages);
    let count = recordings.len();
    let mut parts = Vec::new();
    for (number, Pages { mut part, summary, .. }) in (1..).zip(recordings) {
        part.info.about.format = FORMAT.into();
        part.notices().extend(&notices_of_table(&notices, number == count));
        summary.stand_in(&mut part);
        parts.push(finish(part));
    }
    name_recordings(&mut parts, &job.sources[0]);
    Ok(parts)
}

/// One recording.
#[derive(Default)]
struct Pages {
    part: Part,
    /// By the text of their ids: each one's row, and the id of its process.
    launches: HashMap<String, (usize, String)>,
    /// The keys of its header, once it has a row.
    column_keys: Vec<String>,
    /// On the raw page, for each column of a metric its unit.
    units: Vec<(Unit, i32)>,
    summary: Summary,
}

/// A printed value in its base unit. One that is scaled or a percentage has decimals, and never thousands alone.
fn measured(text: &str, (unit, power): &(Unit, i32)) -> Option<Decimal> {
    let marks = if *power != 0 || *unit == Unit::Percent { EITHER_MARK } else { NO_MARKS };
    Some(Decimal::parse(text, marks)?.times_ten_to(*power))
}

/// From `(32, 32, 1)`.
fn written_shape(text: &str) -> [u32; 3] {
    let mut axes = text.trim_matches(['(', ')']).split(',').map(|axis| axis.trim().parse().ok());
    shape([(); 3].map(|()| axes.next().flatten()))
}

/// The names in a cell like `1234 "domain:name:payload…" "domain:name:…"`, which has six more fields for each range.
fn written_ranges(cell: &str) -> impl Iterator<Item = String> {
    cell.split('"').skip(1).step_by(2).filter_map(|range| {
        let (domain, rest) = range.split_once(':')?;
        let pieces: Vec<&str> = rest.split(':').collect();
        // The last field repeats the name, which can itself hold colons.
        let repeats = |&length: &usize| pieces.len() == 2 * length + 5 && pieces.ends_with(&pieces[..length]);
        let name = pieces[..(1..pieces.len()).find(repeats).unwrap_or(pieces.len().saturating_sub(6).max(1))].join(":");
        Some(if domain == "<default domain>" { name } else { format!("{domain}:{name}") })
    })
}

impl Pages {
    /// Whether a row begins another recording. Each numbers its launches from 0, under a header of its own.
    fn is_ended_by(&self, row: &Row) -> bool {
        if self.column_keys.is_empty() {
            return false;
        }
        let id = row.named(&["id"]);
        if row.is_first {
            let is_next_page = row.header.keys == self.column_keys && !matches!(id, "" | "0");
            return !is_next_page;
        }
        // Tables that were joined without the second header differ in their processes.
        let process = row.named(&["processid"]);
        !process.is_empty() && self.launches.get(id).is_some_and(|(_, known)| known != process)
    }

    fn row(&mut self, row: &Row) -> Result<(), Unusable> {
        let is_raw = !row.header.has("metricname");
        if self.column_keys.is_empty() {
            self.column_keys.clone_from(&row.header.keys);
            if row.is_first {
                self.units = row.header.names.iter().map(|name| (nvidia::unit_of(name), 0)).collect();
            }
        }
        match row.named(&["kernelname"]) {
            _ if row.overflows() => Err(Unusable),
            "" if is_raw && self.launches.is_empty() => {
                self.units.iter_mut().zip(row.cells).for_each(|(unit, cell)| *unit = base_unit(cell));
                Ok(())
            }
            "" => Err(Unusable),
            _ if row.header.has("invocations") => self.summary.row(row, &mut self.part),
            _ if is_raw => self.raw(row),
            _ => self.details(row),
        }
    }

    fn launch(&mut self, row: &Row) -> Result<usize, Unusable> {
        let id = Some(row.named(&["id"])).filter(|id| !id.is_empty()).ok_or(Unusable)?;
        if let Some(&(known, _)) = self.launches.get(id) {
            return Ok(known);
        }
        let (part, int) = (&mut self.part, |key| row.int(row.header.find(&[key])));
        let mut launch = Activity::new(ActivityKind::Kernel, kernel_name(part, row.named(&["kernelname"])));
        (launch.grid, launch.block) =
            (written_shape(row.named(&["gridsize"])), written_shape(row.named(&["blocksize"])));
        (launch.device, launch.stream) =
            (row.named(&["device"]).split(['.', ',']).next().and_then(|device| device.parse().ok()), int("stream"));
        let activity = part.activities.push(launch);
        self.launches.insert(id.into(), (activity, row.named(&["processid"]).into()));
        if let Some(process) = int("processid") {
            set_text(part, activity, "process", &format!("[{process}] {}", row.named(&["processname"])));
        }
        if let Some(capability) =
            Decimal::parse(row.named(&["cc"]), EITHER_MARK).and_then(|it| it.times_ten_to(1).int())
        {
            set_text(part, activity, "architecture", &format!("sm_{capability}"));
        }
        let ranges = row.header.keys.iter().position(|key| key.contains("pushpoprange"));
        set_ranges(part, activity, written_ranges(row.text(ranges)));
        Ok(activity)
    }

    fn set(&mut self, activity: usize, label: &str, unit: &(Unit, i32), text: &str) {
        let (part, id) = (&mut self.part, metric_id(label, &unit.0));
        if has_unknown_unit(id, &unit.0, part) {
            return;
        }
        let metric = part.metrics.define_counter(id, || unit.0.clone());
        if id != label {
            part.metrics.relabel(metric, label);
        }
        match measured(text, unit) {
            Some(number) => part.metrics.set(metric, activity, number.float()),
            None if is_missing(text) => {}
            // Some instanced metrics print their total, then each instance in brackets.
            None => match text.split_once(" (").and_then(|(total, _)| measured(total, unit)) {
                Some(total) => part.metrics.set(metric, activity, total.float()),
                None => part.metrics.set_text(metric, activity, part.strings.intern(text)),
            },
        }
        if id == nvidia::DURATION && !is_missing(text) && part.metrics.at(metric).get(activity).is_none() {
            part.notices().add("unreadable-number", || "A launch's duration is no number, so it is unknown.".into());
        } else if id == nvidia::DURATION && unit.1 > 0 && !is_missing(text) && !has_more_than_two_decimals(text) {
            note_rounding(part);
        }
    }

    fn details(&mut self, row: &Row) -> Result<(), Unusable> {
        let activity = self.launch(row)?;
        match row.named(&["metricname"]) {
            "" if ["inf", "ok"].contains(&&*row.named(&["ruletype"]).to_ascii_lowercase()) => {}
            "" => add_advice(&mut self.part, activity, row.named(&["rulename"]), row.named(&["ruledescription"])),
            label => self.set(activity, label, &base_unit(row.named(&["metricunit"])), row.named(&["metricvalue"])),
        }
        Ok(())
    }

    fn raw(&mut self, row: &Row) -> Result<(), Unusable> {
        let (activity, units) = (self.launch(row)?, std::mem::take(&mut self.units));
        if row.is_first && activity == 0 {
            self.part.notices().add("no-units", || {
                "The row of units under the header is missing. Values are taken to be in ns, Hz and bytes.".into()
            });
        }
        let is_metric = |name: &str| name.contains('_') && !name.contains([':', ' ']);
        for ((name, unit), cell) in row.header.names.iter().zip(&units).zip(row.cells) {
            if is_metric(name) {
                self.set(activity, &name.to_ascii_lowercase(), unit, cell.trim());
            }
        }
        self.units = units;
        Ok(())
    }
}

/// A time or a rate that cannot be brought to its base unit would be off by a power of 1000.
fn has_unknown_unit(id: &str, unit: &Unit, part: &mut Part) -> bool {
    let Unit::Other(written) = unit else { return false };
    let is_scaled = matches!(nvidia::unit_of(id), Unit::Nanos | Unit::Hertz | Unit::BytesPerSecond);
    part.notices().add_many("unknown-unit", is_scaled.into(), || {
        format!("The unit “{written}” of {id} is none that `ncu` prints, so its value is unknown.")
    });
    is_scaled
}

fn has_more_than_two_decimals(text: &str) -> bool {
    text.rsplit_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() > 2)
}

fn note_rounding(part: &mut Part) {
    if !part.notices().iter().any(|notice| notice.code == "scaled-values") {
        part.notices().add("scaled-values", || {
            "Its values were scaled and rounded to two decimals, so differences under 1% mean nothing. For exact \
             ones give the .ncu-rep file, or add `--print-units base`."
                .into()
        });
    }
}

/// The page with a row for each kernel, grid, block and metric, and no single launches.
#[derive(Default)]
struct Summary {
    /// By the cells before the metric's, which tell the groups of launches apart.
    groups: HashMap<Vec<String>, Sum>,
    metrics: Option<Table>,
}

impl Summary {
    fn row(&mut self, row: &Row, part: &mut Part) -> Result<(), Unusable> {
        let calls = row.int(row.header.find(&["invocations"])).filter(|&calls| calls > 0).ok_or(Unusable)?;
        let name = kernel_name(part, row.named(&["kernelname"]));
        let name = part.strings.text(name).to_owned();
        let group = ["processid", "kernelname", "gridsize", "blocksize", "device"].map(|key| row.named(&[key]).into());
        let sum =
            self.groups.entry(group.into()).or_insert_with(|| Sum { name: name.clone(), calls, ..Sum::default() });
        let (label, unit) = (row.named(&["metricname"]), base_unit(row.named(&["metricunit"])));
        if has_unknown_unit(metric_id(label, &unit.0), &unit.0, part) {
            return Ok(());
        }
        let values = ["average", "minimum", "maximum"].map(|key| measured(row.named(&[key]), &unit));
        if metric_id(label, &unit.0) == nvidia::DURATION {
            sum.total_ns = values[0].map(|mean| (mean.float() * calls as f64).round() as i64);
            (sum.min_ns, sum.max_ns) = (values[1].and_then(Decimal::int), values[2].and_then(Decimal::int));
            if unit.1 > 0 {
                note_rounding(part);
            }
        }
        if values[0].is_some() {
            let [mean, min, max] = values.map(|value| value.map(Decimal::float));
            let shown = |value: Option<f64>| readable(value.into(), &unit.0);
            let (spread, base) = (format!("{} to {}", shown(min), shown(max)), String::from(unit.0.clone()));
            let (grid, block, shown) = (row.named(&["gridsize"]), row.named(&["blocksize"]), shown(mean));
            let table = self.metrics.get_or_insert_with(metrics_table);
            table.push(row![&name, grid, block, calls, label, &shown, &spread, &base, mean, min, max]);
        }
        Ok(())
    }

    fn stand_in(self, part: &mut Part) {
        let mut sums = Sums::default();
        self.groups.into_values().for_each(|sum| sums.add(Subject::Kernels, sum));
        sums.stand_in(part);
        part.tables.extend(self.metrics);
    }
}

fn metrics_table() -> Table {
    let text = |id, label| Column::same(id, label, Unit::Text);
    let number = |id, label| Column::same(id, label, Unit::Number).in_details();
    let columns = [
        Column::same("name", "Kernel", Unit::Name),
        text("grid", "Grid"),
        text("block", "Block"),
        Column::same("calls", "Calls", Unit::Id),
        text("metric", "Metric"),
        text("value", "Mean"),
        text("range", "Range"),
        text("unit", "Base unit").in_details(),
        number("mean", "Mean, in the base unit"),
        number("min", "Least"),
        number("max", "Most"),
    ];
    Table::new(TableId::KERNEL_METRICS, Order::Given, columns)
}
