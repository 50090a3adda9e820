//! `.ncu-rep`: blocks, each a header and then records, all of them protobuf behind a length.

use super::compute::{FORMAT, add_advice, finish, set_ranges};
use crate::base::{ImportError, grouped};
use crate::import::gpu::{kernel_name, nvidia, set_text, shape};
use crate::import::protobuf::{Field, Fields};
use crate::import::{Imported, Job};
use crate::input::Input;
use crate::model::{Activity, ActivityKind, Part};
use foldhash::HashMap;
use std::io::{self, BufRead, ErrorKind, Read, Take};

pub const MAGIC: &[u8] = b"NVR\0";

/// Of the messages of a rule: the others only say that all is well.
const MESSAGES_WORTH_READING: std::ops::RangeInclusive<u64> = 2..=4;

struct Report {
    part: Part,
    /// The file's one table of strings, to which each block appends; and each one's metric, once it has been used.
    names: Vec<(String, Option<usize>)>,
    /// What the sections call each metric.
    labels: HashMap<String, String>,
    process: String,
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let (names, labels, process) = Default::default();
    let mut report = Report { part: Part::new(FORMAT), names, labels, process };
    let source = &job.sources[0];
    let size = if source.codecs.is_empty() { source.size } else { u64::MAX };
    let mut file = input.read(source)?.take(size);
    let outcome = report.blocks(&mut file);
    let Report { mut part, labels, .. } = report;
    match outcome {
        Err(error) if !matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::InvalidData) => Err(error)?,
        Err(_) if part.activities.is_empty() => {
            Err(ImportError::unreadable("This report is cut off or damaged before its first launch. Copy it again."))?
        }
        Err(_) => part.notices().add("cut-short", || {
            let at = grouped((size - file.limit()) as i64);
            format!("The file is incomplete or damaged: it breaks off at byte {at}. Only earlier launches are listed.")
        }),
        Ok(()) => {}
    }
    for (id, label) in labels {
        part.metrics.position(&id).into_iter().for_each(|metric| part.metrics.relabel(metric, &label));
    }
    Ok(vec![finish(part)])
}

/// Copies a record as its bytes come, and none that claims more than is left, so a false length allocates nothing.
fn record(file: &mut Take<impl Read>, to: &mut dyn io::Write) -> io::Result<()> {
    let mut length = [0; 4];
    file.read_exact(&mut length)?;
    let length = u64::from(u32::from_le_bytes(length));
    if length > file.limit() || io::copy(&mut file.take(length), to)? < length {
        Err(ErrorKind::UnexpectedEof.into())
    } else {
        Ok(())
    }
}

fn message(file: &mut Take<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    record(file, &mut bytes)?;
    let mut fields = Fields::new(&bytes);
    fields.by_ref().count();
    if fields.rest().is_empty() { Ok(bytes) } else { Err(ErrorKind::InvalidData.into()) }
}

fn text(message: Fields, number: u32) -> String {
    message.get(number).map(Field::text).unwrap_or_default().into()
}

impl Report {
    fn blocks(&mut self, file: &mut Take<impl BufRead>) -> io::Result<()> {
        file.read_exact(&mut [0; MAGIC.len()])?;
        message(file)?;
        while !file.fill_buf()?.is_empty() {
            let header = message(file)?;
            let header = Fields::new(&header);
            self.describe(header);
            let count = |number| header.get(number).map_or(0, Field::uint);
            let is_cut = count(5) > file.limit();
            let size = count(5).min(file.limit());
            let mut payload = file.take(size);
            for _ in 0..count(1) {
                record(&mut payload, &mut io::sink())?;
            }
            for _ in 0..count(2) {
                self.launch(Fields::new(&message(&mut payload)?));
            }
            let others = [7, 8, 9].map(|number| u64::from(count(number) as u32)).iter().sum();
            self.part.notices().add_many("range-results", others, || {
                "A result covers a range or a graph rather than one kernel, and is left out. Record with \
                 `--replay-mode kernel --graph-profiling node` to see its kernels."
                    .into()
            });
            io::copy(&mut payload, &mut io::sink())?;
            if is_cut || payload.limit() > 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(())
    }

    fn describe(&mut self, header: Fields) {
        let names = header.repeated(4).flat_map(|table| table.fields().repeated(1));
        self.names.extend(names.map(|name| (name.text().into(), None)));
        if let Some(process) = header.get(6).map(Field::fields) {
            let program = text(process, 3);
            let program = program.rsplit(['/', '\\']).next().unwrap_or_default();
            self.process = format!("[{}] {program}", process.get(1).map_or(0, Field::uint));
        }
        if let Some(created) = header.get(3).and_then(|session| session.fields().get(2)) {
            self.part.info.about.set_date(created.int().saturating_mul(1_000_000_000));
        }
    }

    fn launch(&mut self, result: Fields) {
        let written = [31, 7, 5, 6].into_iter().map(|number| text(result, number)).find(|name| !name.is_empty());
        let mut launch = Activity::new(ActivityKind::Kernel, kernel_name(&mut self.part, &written.unwrap_or_default()));
        let axes = |number| shape([1, 2, 3].map(|axis| Some(result.get(number)?.fields().get(axis)?.int())));
        (launch.grid, launch.block, launch.stream) = (axes(10), axes(11), result.get(23).map(Field::int));
        let row = self.part.activities.push(launch);
        set_text(&mut self.part, row, "process", &self.process);
        for (number, field) in result {
            match number {
                13 => self.metric(row, field.fields()),
                17 => self.learn_labels(field.fields()),
                19 => advise(&mut self.part, row, field.fields()),
                21 => {
                    let domains = field.fields().repeated(2).flat_map(|thread| thread.fields().repeated(2));
                    let ranges = domains.flat_map(|domain| domain.fields().repeated(3));
                    set_ranges(&mut self.part, row, ranges.map(|range| text(range.fields(), 1)));
                }
                _ => {}
            }
        }
        let [major, minor] = ["major", "minor"].map(|it| format!("device__attribute_compute_capability_{it}"));
        if let Some((major, minor)) = self.part.metrics.number(&major, row).zip(self.part.metrics.number(&minor, row)) {
            set_text(&mut self.part, row, "architecture", &format!("sm_{major}{minor}"));
        }
        let device = self.part.metrics.number("device__attribute_device_index", row);
        self.part.activities.device[row] = device.map(|device| device as i32);
    }

    fn metric(&mut self, row: usize, metric: Fields) {
        let part = &mut self.part;
        let Some((name, position)) = self.names.get_mut(metric.get(1).map_or(0, Field::uint) as usize) else {
            return part
                .notices()
                .add("unnamed-metric", || "A metric has no name in the file, and is left out.".into());
        };
        let Some((kind, value)) = metric.get(2).and_then(|value| value.fields().next()) else { return };
        // These hold the names of other metrics.
        if name.starts_with("breakdown:") || name.starts_with("group:") {
            return;
        }
        let position = *position.get_or_insert_with(|| part.metrics.define_counter(name, || nvidia::unit_of(name)));
        match kind {
            1 => part.metrics.set_text(position, row, part.strings.intern(&value.text())),
            2 | 3 => part.metrics.set(position, row, value.float()),
            4 | 5 => part.metrics.set(position, row, value.uint() as f64),
            _ => {}
        }
    }

    fn learn_labels(&mut self, section: Fields) {
        for entry in section.repeated(4).flat_map(|header| header.fields().repeated(2)).map(Field::fields) {
            if entry.get(2).is_some_and(|label| !label.bytes().is_empty()) {
                self.labels.entry(text(entry, 1)).or_insert_with(|| text(entry, 2));
            }
        }
    }
}

fn advise(part: &mut Part, row: usize, rule: Fields) {
    let items = rule.repeated(3).flat_map(|body| body.fields().repeated(1));
    for message in items.filter_map(|item| item.fields().get(1)).map(Field::fields) {
        if MESSAGES_WORTH_READING.contains(&message.get(2).map_or(0, Field::uint)) {
            let title = Some(text(message, 4)).filter(|heading| !heading.is_empty());
            add_advice(part, row, &title.unwrap_or_else(|| text(rule, 2)), &text(message, 1));
        }
    }
}
