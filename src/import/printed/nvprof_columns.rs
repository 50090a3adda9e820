//! Cuts the lines of nvprof's summary and GPU trace into cells, whether they are printed or CSV.

use super::cells::{find_header, split_unit, take_any_title, take_word, time_power};
use crate::import::gpu::notation::{Decimal, EITHER_MARK, NO_MARKS};
use crate::import::gpu::shape;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Type,
    Share,
    Time,
    Calls,
    Mean,
    Min,
    Max,
    Start,
    Duration,
    /// Printed as `(4097 1 1)`.
    Grid,
    Block,
    /// In CSV each axis has a column.
    GridAxis(usize),
    BlockAxis(usize),
    Registers,
    StaticShared,
    DynamicShared,
    Size,
    Device,
    Context,
    Stream,
    Name,
    Other,
}

/// A title that begins another comes after it.
const TITLES: &[(&str, Column)] = &[
    ("Type", Column::Type),
    ("Time(%)", Column::Share),
    ("Time", Column::Time),
    ("Calls", Column::Calls),
    ("Avg", Column::Mean),
    ("Min", Column::Min),
    ("Max", Column::Max),
    ("Start", Column::Start),
    ("Duration", Column::Duration),
    ("Grid Size", Column::Grid),
    ("Block Size", Column::Block),
    ("Grid X", Column::GridAxis(0)),
    ("Grid Y", Column::GridAxis(1)),
    ("Grid Z", Column::GridAxis(2)),
    ("Block X", Column::BlockAxis(0)),
    ("Block Y", Column::BlockAxis(1)),
    ("Block Z", Column::BlockAxis(2)),
    ("Regs*", Column::Registers),
    ("Registers Per Thread", Column::Registers),
    ("SSMem*", Column::StaticShared),
    ("Static SMem", Column::StaticShared),
    ("DSMem*", Column::DynamicShared),
    ("Dynamic SMem", Column::DynamicShared),
    ("Size", Column::Size),
    ("Device", Column::Device),
    ("Context", Column::Context),
    ("Stream", Column::Stream),
    ("Name", Column::Name),
    ("Src *", Column::Other),
    ("Dst *", Column::Other),
    ("Unified Memory", Column::Other),
    ("Virtual Address", Column::Other),
    ("*", Column::Other),
];

/// A header with more columns is no table of nvprof's.
const MAX_COLUMNS: usize = 40;

pub struct Header {
    columns: Vec<Column>,
    /// Only CSV has one.
    separator: Option<u8>,
    /// In CSV the second row holds a unit for each column. Printed cells carry their own.
    units: Vec<String>,
}

impl Header {
    /// Gives what stands before the header too.
    pub fn find(line: &str) -> Option<(&str, Self)> {
        if !line.contains("Name") {
            return None;
        }
        find_header(line, b"\"TS", Self::parse)
    }

    fn parse(mut text: &str) -> Option<Self> {
        let separator = [b',', b';', b'\t']
            .into_iter()
            .find(|&separator| text.bytes().filter(|&byte| byte == separator).count() >= 3);
        // Pasting can put tabs between printed cells, but only CSV has quotes or columns for single axes.
        let separator = separator.filter(|&separator| separator != b'\t' || text.contains('"'));
        let mut columns = Vec::new();
        match separator {
            Some(separator) => {
                for title in csv_cells(text, separator) {
                    let mut rest = title.as_str();
                    columns
                        .push(take_any_title(&mut rest, TITLES).filter(|_| rest.is_empty()).unwrap_or(Column::Other));
                }
            }
            None => {
                while columns.len() <= MAX_COLUMNS
                    && let Some(column) = take_any_title(&mut text, TITLES)
                {
                    columns.push(column);
                }
            }
        }
        let header = Self { columns, separator, units: Vec::new() };
        let is_summary = matches!(
            header.columns[..],
            [Column::Type, Column::Share, Column::Time, Column::Calls, ..]
                | [Column::Share, Column::Time, Column::Calls, ..]
        );
        let is_trace = header.is_trace()
            && [Column::Grid, Column::GridAxis(0), Column::Stream].into_iter().any(|column| header.has(column));
        let has_names =
            if separator.is_some() { header.has(Column::Name) } else { header.columns.last() == Some(&Column::Name) };
        // The summaries of an early `nsys` begin alike, with units among their titles.
        let has_only_known_titles = !header.has(Column::Other);
        (((is_summary && has_only_known_titles) || is_trace) && has_names && header.columns.len() <= MAX_COLUMNS)
            .then_some(header)
    }

    pub fn is_trace(&self) -> bool {
        self.columns.starts_with(&[Column::Start, Column::Duration])
    }

    pub fn has(&self, column: Column) -> bool {
        self.columns.contains(&column)
    }

    pub fn lacks_units(&self) -> bool {
        self.separator.is_some() && self.units.is_empty()
    }

    /// Takes the line as the units of the columns, if they are still missing and it holds them.
    pub fn take_units(&mut self, text: &str) -> bool {
        let Some(separator) = self.separator.filter(|_| self.lacks_units()) else { return false };
        let cells = csv_cells(text, separator);
        let are_units = cells.iter().filter(|cell| time_power(cell).is_some()).count() >= 2;
        if are_units {
            self.units = cells;
        }
        are_units
    }

    pub fn split(&self, text: &str) -> Row<'_> {
        let cells = match self.separator {
            Some(separator) => csv_cells(text, separator),
            None => self.cells_between_gaps(text).unwrap_or_else(|| self.cells_by_words(text)),
        };
        Row { header: self, cells }
    }

    /// As nvprof prints a trace, two spaces or more part its cells.
    fn cells_between_gaps(&self, text: &str) -> Option<Vec<String>> {
        let cells: Vec<String> =
            text.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).map(String::from).collect();
        (self.is_trace() && cells.len() == self.columns.len()).then_some(cells)
    }

    fn cells_by_words(&self, mut text: &str) -> Vec<String> {
        let mut cells = Vec::new();
        for column in &self.columns {
            text = text.trim_start();
            let length = match column {
                // Only the first row of a group has its type.
                Column::Type if text.starts_with(|letter: char| letter.is_ascii_digit()) => 0,
                Column::Type => text.find(':').map_or(0, |colon| colon + 1),
                Column::Grid | Column::Block if text.starts_with('(') => text.find(')').map_or(0, |end| end + 1),
                Column::Device => device_length(text),
                Column::Name => text.len(),
                _ => text.find(char::is_whitespace).unwrap_or(text.len()),
            };
            let (cell, rest) = text.split_at(length);
            cells.push(cell.trim().into());
            text = rest;
        }
        cells
    }
}

/// A GPU's model can end in a number. It is followed by the context, the stream, and then something else.
fn device_length(text: &str) -> usize {
    let is_id = |word: &str| word == "-" || word.parse::<u64>().is_ok();
    let mut rest = text;
    while !take_word(&mut rest).is_empty() {
        let mut ahead = rest;
        let [context, stream, next] = [(); 3].map(|()| take_word(&mut ahead));
        if is_id(context) && is_id(stream) && next.parse::<u64>().is_err() {
            break;
        }
    }
    text.len() - rest.len()
}

/// Splits at the separators outside quotes. A reader of the `csv` crate costs too much to build for each line of a log.
fn csv_cells(line: &str, separator: u8) -> Vec<String> {
    let mut is_quoted = false;
    let cells = line.split(|letter| {
        is_quoted ^= letter == '"';
        letter == char::from(separator) && !is_quoted
    });
    cells.map(|cell| cell.trim().trim_matches('"').replace("\"\"", "\"")).collect()
}

pub struct Row<'a> {
    header: &'a Header,
    cells: Vec<String>,
}

impl Row<'_> {
    fn position(&self, wanted: Column) -> Option<usize> {
        self.header.columns.iter().position(|&column| column == wanted)
    }

    pub fn text(&self, column: Column) -> &str {
        self.position(column).and_then(|position| self.cells.get(position)).map_or("", String::as_str)
    }

    pub fn int(&self, column: Column) -> Option<i64> {
        Decimal::parse(self.text(column), NO_MARKS)?.int()
    }

    pub fn share_pct(&self) -> Option<f64> {
        Some(Decimal::parse(self.text(Column::Share), EITHER_MARK)?.float())
    }

    fn number_and_unit(&self, column: Column) -> Option<(Decimal, &str)> {
        let (number, own_unit) = split_unit(self.text(column));
        let unit = if own_unit.is_empty() { self.header.units.get(self.position(column)?)? } else { own_unit };
        Some((Decimal::parse(number, EITHER_MARK)?, unit))
    }

    pub fn time_ns(&self, column: Column) -> Option<i64> {
        let (number, unit) = self.number_and_unit(column)?;
        number.times_ten_to(time_power(unit)?).int().filter(|&time| time >= 0)
    }

    /// Its prefixes are powers of 1024.
    pub fn bytes(&self, column: Column) -> Option<f64> {
        let (number, unit) = self.number_and_unit(column)?;
        let power = ["B", "KB", "MB", "GB", "TB"].iter().position(|known| known.eq_ignore_ascii_case(unit))?;
        Some((number.float() * 1024_f64.powi(power as i32)).round())
    }

    /// From the printed column, or from the three of CSV.
    pub fn shape(&self, printed: Column, axis_column: fn(usize) -> Column) -> [u32; 3] {
        let mut printed_axes = self.text(printed).trim_matches(['(', ')']).split_whitespace();
        shape(
            [0, 1, 2]
                .map(|axis| printed_axes.next().and_then(|size| size.parse().ok()).or(self.int(axis_column(axis)))),
        )
    }
}
