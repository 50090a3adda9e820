//! The header, the rows and the footers of one table that `key_averages().table()` printed.

use super::cells::{PrintedTime, find_header, is_rule, take_any_title, take_title, take_word};
use super::lines::Line;
use super::note_damaged_row;
use crate::base::Notices;
use crate::import::gpu::notation::{Decimal, EITHER_MARK, NO_MARKS, is_missing};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    SelfCpu,
    CpuTotal,
    SelfDevice,
    SelfDeviceShare,
    OtherShare,
    OtherTime,
    /// A number and a unit, as two words.
    Memory,
    Calls,
}

/// `*` is the device: `CUDA`, `XPU` or a plug-in's name. A title that fits another comes after it.
const TITLES: &[(&str, Column)] = &[
    ("Self CPU total %", Column::OtherShare),
    ("Self CPU total", Column::SelfCpu),
    ("Self * Mem", Column::Memory),
    ("Self CPU %", Column::OtherShare),
    ("Self CPU", Column::SelfCpu),
    ("Self * %", Column::SelfDeviceShare),
    ("Self *", Column::SelfDevice),
    ("* total %", Column::OtherShare),
    ("CPU total", Column::CpuTotal),
    ("* total", Column::OtherTime),
    ("* time avg", Column::OtherTime),
    ("* Mem", Column::Memory),
    ("# of Calls", Column::Calls),
    ("Number of Calls", Column::Calls),
];

/// The columns between the name and the calls, with the latter. What follows, such as input shapes, is not read.
pub struct Header(Vec<Column>);

impl Header {
    pub fn find(line: &str) -> Option<(&str, Self)> {
        find_header(line, b"N", Self::parse)
    }

    fn parse(mut text: &str) -> Option<Self> {
        if !take_title(&mut text, "Name") {
            return None;
        }
        // Its cells stay a part of the names.
        take_title(&mut text, "Overload Name");
        let mut columns = Vec::new();
        while columns.last() != Some(&Column::Calls) && columns.len() < 2 * TITLES.len() {
            let Some(column) = take_any_title(&mut text, TITLES) else { break };
            columns.push(column);
        }
        (columns.contains(&Column::SelfCpu) || columns.contains(&Column::CpuTotal)).then_some(Self(columns))
    }

    /// The layout of 2019 and 2020 has device times only with those of nested operators in them.
    pub fn has_only_nested_device_times(&self) -> bool {
        !self.0.contains(&Column::SelfDevice)
            && self.0.iter().filter(|&&column| column == Column::OtherTime).count() > 1
    }

    pub fn has_calls(&self) -> bool {
        self.0.contains(&Column::Calls)
    }

    /// Names hold spaces, so the name ends at the first word from which all cells fit.
    fn parse_row(&self, text: &str) -> Option<Row> {
        let mut cells = text;
        while !take_word(&mut cells).is_empty() {
            if let Some(row) = self.parse_cells(cells) {
                let name = &text[..text.len() - cells.len()];
                return Some(Row { name: name.into(), ..row });
            }
        }
        None
    }

    fn parse_cells(&self, mut cells: &str) -> Option<Row> {
        let mut row = Row::default();
        for column in &self.0 {
            let cell = take_word(&mut cells);
            match column {
                Column::SelfCpu => row.self_cpu = Some(PrintedTime::parse(cell)?),
                Column::CpuTotal => row.cpu_total = Some(PrintedTime::parse(cell)?),
                Column::SelfDevice => row.self_device = PrintedTime::parse(cell)?,
                Column::OtherTime => _ = PrintedTime::parse(cell)?,
                Column::SelfDeviceShare => row.exceeds_all_kernels = share(cell)? > 100.0,
                Column::OtherShare => _ = share(cell)?,
                Column::Memory => {
                    Decimal::parse(cell, EITHER_MARK)?;
                    take_word(&mut cells).strip_suffix(['b', 'B'])?;
                }
                Column::Calls => row.calls = Decimal::parse(cell, NO_MARKS)?.int().filter(|&calls| calls >= 0)?,
            }
        }
        Some(row)
    }
}

/// An asynchronous event has a bare `0`, and the share of a zero total is `NaN`.
fn share(cell: &str) -> Option<f64> {
    if cell == "0" || (!cell.is_empty() && is_missing(cell.trim_end_matches('%'))) {
        return Some(0.0);
    }
    Some(Decimal::parse(cell.strip_suffix('%')?, EITHER_MARK)?.float())
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Row {
    pub name: String,
    pub self_cpu: Option<PrintedTime>,
    pub cpu_total: Option<PrintedTime>,
    pub self_device: PrintedTime,
    /// Its share of the device's time is above 100%.
    pub exceeds_all_kernels: bool,
    pub calls: i64,
}

impl Row {
    pub fn is_on_host(&self) -> bool {
        [self.self_cpu, self.cpu_total].into_iter().flatten().any(|time| time.ns != 0)
    }
}

/// The totals under a table, which cover the rows that it hides too.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Footers {
    pub cpu: Option<PrintedTime>,
    pub device: Option<PrintedTime>,
}

pub struct Table {
    pub header: Header,
    pub first_line: u64,
    /// The rank or process in its lines' prefix, or empty.
    pub process: String,
    pub rows: Vec<Row>,
    pub footers: Footers,
    pub notices: Notices,
    /// The rule under the rows has come.
    is_closed: bool,
}

impl Table {
    pub fn new(header: Header, first_line: u64, process: String) -> Self {
        Self {
            header,
            first_line,
            process,
            rows: Vec::new(),
            footers: Footers::default(),
            notices: Notices::default(),
            is_closed: false,
        }
    }

    pub fn read_line(&mut self, text: &str, line: &Line) {
        let mut after_title = text;
        if take_title(&mut after_title, "Self CPU time total:") {
            self.footers.cpu = self.footers.cpu.or(PrintedTime::parse(take_word(&mut after_title)));
            self.is_closed = true;
        } else if take_title(&mut after_title, "Self * time total:") {
            self.footers.device = self.footers.device.or(PrintedTime::parse(take_word(&mut after_title)));
            self.is_closed = true;
        } else if is_rule(text) {
            self.is_closed |= !self.rows.is_empty();
        } else if !self.is_closed {
            match self.header.parse_row(text) {
                Some(row) => self.rows.push(row),
                None if has_share_and_time(text) => note_damaged_row(&mut self.notices, line),
                None => {}
            }
        }
    }
}

fn has_share_and_time(text: &str) -> bool {
    let words = text.split_whitespace();
    words.clone().zip(words.skip(1)).any(|(share, time)| share.ends_with('%') && PrintedTime::parse(time).is_some())
}
