//! The summaries that `nsys stats` and `nsys profile --stats=true` print.

use super::cells::{find_header, is_rule, take_any_title, take_spaced_number, take_word, time_power};
use super::lines::Line;
use super::prefix::{Prefix, Tables};
use super::{Tool, note_damaged_row, note_if_cut, note_once};
use crate::base::{ImportError, demangled};
use crate::import::gpu::notation::{Decimal, DecimalMarks, EITHER_MARK, NO_MARKS};
use crate::import::gpu::summed::{Subject, Sum};
use crate::import::nsight::systems_stats::{Report, part_of, recordings};
use crate::model::Part;
use crate::table::percent;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Column {
    Share,
    Total,
    Instances,
    Calls,
    Count,
    Mean,
    Min,
    Max,
    /// The median or the standard deviation.
    OtherTime,
    /// A grid or a block, of three numbers.
    Shape,
    Style,
    Category,
    Name,
    Range,
    Operation,
}

/// A title that begins another comes after it.
const TITLES: &[(&str, Column)] = &[
    ("Time (%)", Column::Share),
    ("Time(%)", Column::Share),
    ("Total Time", Column::Total),
    ("Time", Column::Total),
    ("Instances", Column::Instances),
    ("Num Calls", Column::Calls),
    ("Calls", Column::Calls),
    ("Count", Column::Count),
    ("Operations", Column::Count),
    ("Avg", Column::Mean),
    ("Average", Column::Mean),
    ("Min", Column::Min),
    ("Minimum", Column::Min),
    ("Max", Column::Max),
    ("Maximum", Column::Max),
    ("Med", Column::OtherTime),
    ("Median", Column::OtherTime),
    ("StdDev", Column::OtherTime),
    ("GridXYZ", Column::Shape),
    ("BlockXYZ", Column::Shape),
    ("Style", Column::Style),
    ("Category", Column::Category),
    ("Name", Column::Name),
    ("Range", Column::Range),
    ("Operation", Column::Operation),
];

/// Each column with the power of ten that brings its times to nanoseconds. The last holds the names.
struct Header(Vec<(Column, i32)>);

impl Header {
    fn find(line: &str) -> Option<(&str, Self)> {
        find_header(line, b"T", Self::parse)
    }

    fn parse(mut text: &str) -> Option<Self> {
        let mut columns = Vec::new();
        // nvprof's header has the same titles, but no units and no `Total`.
        let whole = text;
        let mut has_units = false;
        while !text.is_empty() && columns.len() < TITLES.len() {
            let column = take_any_title(&mut text, TITLES)?;
            let mut power = 0;
            if text.trim_start().starts_with('(') {
                power = time_power(take_word(&mut text).trim_matches(['(', ')']))?;
                has_units = true;
            }
            columns.push((column, power));
        }
        let is_from_nsys = has_units || whole.to_ascii_lowercase().contains("total");
        let header = Self(columns);
        let has_calls = [Column::Instances, Column::Calls, Column::Count].into_iter().any(|column| header.has(column));
        let ends_in_names = matches!(header.0.last()?.0, Column::Name | Column::Range | Column::Operation);
        (is_from_nsys && text.is_empty() && header.has(Column::Total) && has_calls && ends_in_names).then_some(header)
    }

    fn has(&self, wanted: Column) -> bool {
        self.0.iter().any(|&(column, _)| column == wanted)
    }

    /// `take_number` takes one number off the start of a text.
    fn parse_row<'a>(&self, mut text: &'a str, take_number: fn(&mut &'a str) -> &'a str) -> Option<Row<'a>> {
        let mut row = Row::default();
        // The share always has one decimal, so it shows which mark begins a fraction.
        let mut decimal_mark: Option<DecimalMarks> = None;
        for &(column, power) in &self.0[..self.0.len() - 1] {
            match column {
                Column::Share => {
                    let share = take_word(&mut text);
                    decimal_mark = Some(if share.contains(',') { &[','] } else { &['.'] });
                    row.share_pct = Some(Decimal::parse(share, EITHER_MARK)?.float());
                }
                Column::Instances | Column::Calls | Column::Count => {
                    row.sum.calls = Decimal::parse(take_number(&mut text), NO_MARKS)?.int()?;
                }
                Column::Shape => {
                    for _ in 0..3 {
                        take_word(&mut text).parse::<u64>().ok()?;
                    }
                }
                Column::Style | Column::Category | Column::Name | Column::Range | Column::Operation => {
                    row.category = take_word(&mut text)
                }
                Column::Total | Column::Mean | Column::Min | Column::Max | Column::OtherTime => {
                    let marks = if power == 0 { NO_MARKS } else { decimal_mark.unwrap_or(EITHER_MARK) };
                    let time = Decimal::parse(take_number(&mut text), marks)?
                        .times_ten_to(power)
                        .int()
                        .filter(|&time| time >= 0)?;
                    match column {
                        Column::Total => row.sum.total_ns = Some(time),
                        Column::Mean => row.mean_ns = Some(time),
                        Column::Min => row.sum.min_ns = Some(time),
                        Column::Max => row.sum.max_ns = Some(time),
                        _ => {}
                    }
                }
            }
        }
        row.name = text.trim();
        (!row.name.is_empty() && row.sum.calls > 0).then_some(row)
    }

    fn subject_of(&self, row: &Row) -> Subject {
        match row.category {
            "CUDA_KERNEL" => Subject::Kernels,
            "MEMORY_OPER" => Subject::Copies,
            _ if self.has(Column::Category) || self.has(Column::Range) => Subject::Spans,
            _ if row.name.starts_with("[CUDA ") || self.has(Column::Operation) => Subject::Copies,
            _ if self.has(Column::Instances) => Subject::Kernels,
            _ => Subject::Spans,
        }
    }

    /// By how much a time can be off. Those in any unit but nanoseconds have three decimals.
    fn rounding_ns(&self) -> i64 {
        let power = self.0.iter().map(|&(_, power)| power).max().unwrap_or(0);
        if power > 3 { 10_i64.pow(power as u32 - 3) } else { 0 }
    }
}

#[derive(Default)]
struct Row<'a> {
    sum: Sum,
    name: &'a str,
    category: &'a str,
    share_pct: Option<f64>,
    mean_ns: Option<i64>,
}

impl Row<'_> {
    /// The mean proves that the cells were told apart rightly, and that the line is a row at all.
    fn adds_up(&self, rounding_ns: i64) -> bool {
        let Some((mean, total)) = self.mean_ns.zip(self.sum.total_ns) else { return true };
        let exact_mean = total as f64 / self.sum.calls as f64;
        (mean as f64 - exact_mean).abs() <= exact_mean * 0.01 + rounding_ns as f64 + 1.0
    }
}

struct Table {
    header: Header,
    report: Report,
    /// The largest share, and the time of that row.
    largest: (f64, i64),
    /// Some versions drop the decimals of the shares.
    has_fractional_share: bool,
    is_ended: bool,
}

impl Table {
    fn read_line(&mut self, text: &str, line: &Line) {
        // A rule after the rows is that of the next table, whatever its kind.
        self.is_ended |= is_rule(text) && !self.report.sums.is_empty();
        if self.is_ended || !text.starts_with(|letter: char| letter.is_ascii_digit()) {
            return;
        }
        let parsed =
            |take_number| self.header.parse_row(text, take_number).filter(|row| row.adds_up(self.report.rounding_ns));
        let has_wide_gaps = text.contains("  ") || text.contains('\t');
        let with_spaced_digits = if has_wide_gaps { parsed(take_spaced_number) } else { None };
        match with_spaced_digits.or_else(|| parsed(take_word)) {
            Some(row) => self.add(row),
            None if begins_like_row(text) => note_damaged_row(&mut self.report.notices, line),
            None => {}
        }
    }

    fn add(&mut self, row: Row) {
        if let Some(share) = row.share_pct {
            self.has_fractional_share |= share.fract() != 0.0;
            if share > self.largest.0 {
                self.largest = (share, row.sum.total_ns.unwrap_or(0));
            }
        }
        let subject = self.header.subject_of(&row);
        // A range of the default domain has an empty domain before its colon.
        let name = row.name.strip_prefix(':').filter(|_| self.header.has(Column::Range)).unwrap_or(row.name);
        note_if_cut(&mut self.report.notices, name);
        self.report.sums.push((subject, Sum { name: demangled(name), ..row.sum }));
    }

    fn into_report(mut self) -> Report {
        let Report { sums, notices, rounding_ns, .. } = &mut self.report;
        if *rounding_ns > 0 {
            note_once(
                notices,
                "scaled-values",
                "Its times are rounded to three decimals. For exact ones give the .nsys-rep file.",
            );
        }
        // The largest row and its share tell the least that all rows can add up to.
        let (share, time) = self.largest;
        let share_rounding = if self.has_fractional_share { 0.1 } else { 1.0 };
        let least_whole = time as f64 * 100.0 / (share + share_rounding);
        let listed: f64 = sums.iter().map(|(_, sum)| sum.total_ns.unwrap_or(0) as f64 + *rounding_ns as f64).sum();
        if share > 0.0 && listed < least_whole * 0.999 {
            let (code, rows) = match sums[0].0 {
                Subject::Kernels => ("kernels-not-listed", "kernels"),
                Subject::Copies => ("rows-not-listed", "copies"),
                _ => ("rows-not-listed", "calls or ranges"),
            };
            let listed_share = percent(listed / time as f64 * share);
            notices.add(code, || format!("Rows are missing from a table: the {rows} that are listed take {listed_share} of its time. Totals cover only those."));
        }
        self.report
    }
}

/// Whether a line begins with a share and another number.
fn begins_like_row(mut text: &str) -> bool {
    let share = take_word(&mut text);
    share.contains(['.', ','])
        && [share, take_word(&mut text)].iter().all(|cell| Decimal::parse(cell, EITHER_MARK).is_some())
}

/// Whether a line is the header of a report that is not read, such as the trace of single launches.
fn is_other_header(line: &str) -> bool {
    line.matches("(ns)").count() >= 2
        && !line.contains(',')
        && ["Start", "Total Time", "Avg"].iter().any(|title| line.contains(title))
}

#[derive(Default)]
pub struct Nsys {
    tables: Tables<Table>,
    has_other_report: bool,
}

impl Tool for Nsys {
    fn is_header(&self, line: &str) -> bool {
        Header::find(line).is_some() || is_other_header(line)
    }

    fn read_line(&mut self, line: &Line) {
        if let Some((prefix, header)) = Header::find(line.text) {
            let prefix = Prefix::new(prefix);
            let report = Report {
                export: prefix.process(),
                first_line: line.number,
                column_keys: header.0.iter().map(|(column, _)| format!("{column:?}").to_lowercase()).collect(),
                rounding_ns: header.rounding_ns(),
                ..Report::default()
            };
            self.tables.begin(
                prefix,
                Table { header, report, largest: (0.0, 0), has_fractional_share: false, is_ended: false },
            );
            return;
        }
        let is_other_header = is_other_header(line.text);
        self.has_other_report |= is_other_header;
        if let Some((table, text)) = self.tables.continued_by(line.text) {
            table.is_ended |= is_other_header;
            table.read_line(text, line);
        }
    }

    fn finish(self: Box<Self>) -> Result<Vec<(u64, Part)>, ImportError> {
        let tables = self.tables.into_all().into_iter().filter(|table| !table.report.sums.is_empty());
        let recordings = recordings(tables.map(Table::into_report).collect());
        let mut parts: Vec<_> =
            recordings.into_iter().map(|reports| (reports[0].first_line, part_of(reports))).collect();
        if self.has_other_report {
            let Some((_, first)) = parts.first_mut() else {
                let message = "It has a table of `nsys stats` that is no summary of kernels, copies or calls. Give the \
                    .nsys-rep file, or print the report cuda_gpu_kern_sum.";
                return Err(ImportError { unrelated: true, ..ImportError::unreadable(message) });
            };
            first.notices().add("other-report", || {
                "A report in it is left out: it is no summary of kernels, copies or calls.".into()
            });
        }
        Ok(parts)
    }
}
