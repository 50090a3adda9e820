//! `ncu --csv`: the details page, the raw page, and the summary for each kernel.

use super::compute::{FORMAT, add_advice, finish, set_ranges};
use super::compute_values::{Summary, SummaryRow, set_architecture, set_metric, written_shape};
use super::labels::base_unit;
use crate::base::ImportError;
use crate::import::gpu::csv_file::{CsvFile, Header, Row, Unusable, name_recordings, notices_of_table};
use crate::import::gpu::{kernel_name, nvidia, set_text};
use crate::import::{Imported, Job, Sniff};
use crate::input::{Head, Input};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;
use foldhash::HashMap;

fn is_header(header: &Header) -> bool {
    let is_raw_page = || header.names.iter().any(|name| name.contains("__")) || header.has("processid");
    header.has("kernelname") && (header.has("metricname") || (header.has("id") && is_raw_page()))
}

pub fn sniff(head: &Head) -> Sniff {
    let is_long = head.source.size > head.bytes.len() as u64 || !head.source.codecs.is_empty();
    match Header::sniff(head, is_header) {
        Some(_) => Sniff::Yes,
        // Its tables may be printed as text, which another format reads.
        None if head.contains("==PROF==") => Sniff::Perhaps,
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
                "This is Nsight Compute's log, without any table of metrics. Give the .ncu-rep file, or all that `ncu` printed.",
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
            _ if row.header.has("invocations") => {
                self.summary.add(summary_row(row)?, &mut self.part);
                Ok(())
            }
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
        set_architecture(part, activity, row.named(&["cc"]));
        let ranges = row.header.keys.iter().position(|key| key.contains("pushpoprange"));
        set_ranges(part, activity, written_ranges(row.text(ranges)));
        Ok(activity)
    }

    fn details(&mut self, row: &Row) -> Result<(), Unusable> {
        let activity = self.launch(row)?;
        match row.named(&["metricname"]) {
            "" if ["inf", "ok"].contains(&&*row.named(&["ruletype"]).to_ascii_lowercase()) => {}
            "" => add_advice(&mut self.part, activity, row.named(&["rulename"]), row.named(&["ruledescription"])),
            label => set_metric(
                &mut self.part,
                activity,
                label,
                &base_unit(row.named(&["metricunit"])),
                row.named(&["metricvalue"]),
            ),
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
                set_metric(&mut self.part, activity, &name.to_ascii_lowercase(), unit, cell.trim());
            }
        }
        self.units = units;
        Ok(())
    }
}

fn summary_row<'a>(row: &Row<'a>) -> Result<SummaryRow<'a>, Unusable> {
    Ok(SummaryRow {
        process: row.named(&["processid"]),
        kernel: row.named(&["kernelname"]),
        grid: row.named(&["gridsize"]),
        block: row.named(&["blocksize"]),
        device: row.named(&["device"]),
        calls: row.int(row.header.find(&["invocations"])).filter(|&calls| calls > 0).ok_or(Unusable)?,
        label: row.named(&["metricname"]),
        unit: row.named(&["metricunit"]),
        values: ["minimum", "maximum", "average"].map(|key| row.named(&[key])),
    })
}
