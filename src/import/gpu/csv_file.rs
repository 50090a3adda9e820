//! CSV as profilers leave it: under the program's own output, with any separator, and perhaps cut off.

use super::notation::{Decimal, DecimalMarks, NO_MARKS, is_missing};
use crate::base::{ImportError, Notices, grouped};
use crate::import::refuse;
use crate::input::{Head, Input, Source, past_limit};
use crate::model::Part;
use csv::{ByteRecord, StringRecord};
use std::cell::Cell;
use std::io::{self, BufRead, Read};

const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];
/// Each header that is read has one of these.
const HEADER_WORDS: [&[u8]; 6] = [b"name", b"time", b"dura", b"addr", b"arch", b"hbmb"];
/// How the profilers' own messages begin, which may come between rows.
const MESSAGES: [&str; 5] = ["==", "Processing ", "Generating ", "SKIPPED", "NOTICE"];
/// How `nsys stats` begins the line that names the export of the next table.
const TITLE_START: &str = "Processing [";
/// A quote that is never closed would make the rest of a file one row.
const LONGEST_ROW_BYTES: usize = 16 << 20;
/// The start of keys that only a profiler's table has, and the keys that say what its rows are of.
const TELLING_KEYS: &str =
    "kernelname metricname countername processid totaltime totalduration starttimestamp beginns grdx hitcount";
const NAME_KEYS: [&str; 7] = ["kernelname", "name", "function", "direction", "operation", "range", "instruction"];

#[derive(Default)]
pub struct Header {
    pub names: Vec<String>,
    pub keys: Vec<String>,
    /// The line of `nsys stats` that came before it, or empty.
    pub title: String,
    separator: u8,
}

pub type IsHeader = fn(&Header) -> bool;

/// A name's letters and digits in lower case, so that `Kernel_Name` and `KernelName` are one.
pub fn key_of(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).map(|letter| letter.to_ascii_lowercase()).collect()
}

impl Header {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let bare = |name: &str| name.trim_matches(|letter: char| letter == '"' || letter.is_whitespace()).to_owned();
        let names: Vec<String> = names.map(bare).collect();
        Self { keys: names.iter().map(|name| key_of(name)).collect(), names, title: String::new(), separator: b',' }
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let count = |separator: &u8| memchr::memchr_iter(*separator, line).count();
        let separator = SEPARATORS.into_iter().max_by_key(count).filter(|separator| count(separator) >= 2)?;
        // Every text file of a drop comes by here, so most lines must be passed over cheaply.
        line.windows(4).find(|word| HEADER_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))?;
        Some(Self { separator, ..Self::new(String::from_utf8_lossy(line).split(char::from(separator))) })
    }

    /// The first header in the start of a file.
    pub fn sniff(head: &Head, is_header: IsHeader) -> Option<Self> {
        let text = head.bytes;
        let is_json =
            head.text_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""));
        if is_json || memchr::memchr(0, text).is_some() {
            return None;
        }
        first_header(&mut &*text, is_header).ok()?.map(|(header, _)| header)
    }

    /// The column with the first of these keys that there is.
    pub fn find(&self, keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|key| self.keys.iter().position(|known| known == key))
    }

    pub fn has(&self, key: &str) -> bool {
        self.find(&[key]).is_some()
    }

    pub fn is_comma_separated(&self) -> bool {
        self.separator == b','
    }
}

/// For a file in which no importer has found its header.
pub fn lacking_column(head: &Head) -> Option<String> {
    let is_telling: IsHeader =
        |header| header.keys.iter().any(|key| TELLING_KEYS.split(' ').any(|start| key.starts_with(start)));
    let lack = match Header::sniff(head, is_telling)?.find(&NAME_KEYS) {
        None => "no column of names, such as `Kernel Name` or `Name`",
        Some(_) => "no columns of times or counters under the headings that the profiler gave them",
    };
    Some(format!("This table seems to be a GPU profiler's, but has {lack}. Give the file with all its columns."))
}

fn check_row(bytes: usize) -> io::Result<()> {
    match bytes > LONGEST_ROW_BYTES {
        true => Err(past_limit(format!("has a row longer than the limit of {} MiB", LONGEST_ROW_BYTES >> 20))),
        false => Ok(()),
    }
}

/// Goes by lines rather than records, since the text above a header may hold a stray quote.
/// Also gives the number of the header's line.
fn first_header(text: &mut dyn BufRead, is_header: IsHeader) -> io::Result<Option<(Header, u64)>> {
    let (mut line, mut lines, mut title) = (Vec::new(), 1, String::new());
    loop {
        let rest = text.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', rest);
        line.extend_from_slice(&rest[..end.unwrap_or(rest.len())]);
        let (taken, is_last) = (end.unwrap_or(rest.len()), rest.is_empty());
        let is_line_feed = rest.get(taken) == Some(&b'\n');
        text.consume(taken);
        check_row(line.len())?;
        if end.is_some() || is_last {
            if line.starts_with(TITLE_START.as_bytes()) {
                title = String::from_utf8_lossy(&line).into();
            }
            match Header::of_line(&line).filter(is_header) {
                None if !is_last => line.clear(),
                header => return Ok(header.map(|header| (Header { title, ..header }, lines))),
            }
            text.consume(1);
            lines += u64::from(is_line_feed);
        }
    }
}

/// Notes how the text ends, which the CSV reader does not tell.
struct Ending {
    text: Box<dyn BufRead>,
    last: u8,
    is_in_quotes: bool,
    /// Read since the last row ended.
    row_bytes: usize,
}

impl Read for Ending {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        self.last = buffer[..read].last().copied().unwrap_or(self.last);
        self.is_in_quotes ^= memchr::memchr_iter(b'"', &buffer[..read]).count() % 2 == 1;
        self.row_bytes += read;
        check_row(self.row_bytes).map(|()| read)
    }
}

pub struct CsvFile {
    pub header: Header,
    is_header: IsHeader,
    header_line: u64,
    reader: csv::Reader<Ending>,
    path: String,
}

/// A column that the header lacks is `None`, and its cells are empty.
pub struct Row<'a> {
    pub header: &'a Header,
    /// It is the first under its header, of which a file may have several.
    pub is_first: bool,
    pub cells: &'a StringRecord,
    met_rounded: Cell<bool>,
    /// The column of a cell that should hold a number and does not.
    unreadable: Cell<Option<usize>>,
}

impl<'a> Row<'a> {
    pub fn new(header: &'a Header, is_first: bool, cells: &'a StringRecord) -> Self {
        Self { header, is_first, cells, met_rounded: Cell::new(false), unreadable: Cell::new(None) }
    }

    pub fn text(&self, column: Option<usize>) -> &'a str {
        column.and_then(|column| self.cells.get(column)).unwrap_or_default().trim()
    }

    pub fn named(&self, keys: &[&str]) -> &'a str {
        self.text(self.header.find(keys))
    }

    pub fn decimal(&self, column: Option<usize>, marks: DecimalMarks) -> Option<Decimal> {
        let Some(number) = Decimal::parse(self.text(column), marks) else {
            self.unreadable.set(self.unreadable.get().or(column.filter(|_| !is_missing(self.text(column)))));
            return None;
        };
        self.met_rounded.set(self.met_rounded.get() || number.is_rounded());
        Some(number)
    }

    pub fn int(&self, column: Option<usize>) -> Option<i64> {
        self.decimal(column, NO_MARKS)?.int()
    }

    /// It has cells beyond its header's, so they cannot be told apart.
    pub fn overflows(&self) -> bool {
        self.cells.iter().skip(self.header.names.len()).any(|cell| !cell.trim().is_empty())
    }
}

/// What [`CsvFile::read`] said of a file, for one of its tables. Only the last table can be cut off.
pub fn notices_of_table(of_file: &Notices, is_last: bool) -> Notices {
    let mut notices = Notices::default();
    for notice in of_file.iter().filter(|notice| is_last || !["cut-short", "no-line-end"].contains(&&*notice.code)) {
        notices.add_for(&notice.file, &notice.code, notice.count, || notice.message.clone());
    }
    notices
}

/// Makes each of the recordings that one file holds a run with a name.
pub fn name_recordings(parts: &mut [Part], source: &Source) {
    let count = parts.len();
    for (number, part) in (1..).zip(parts).filter(|_| count > 1) {
        part.info.about.name = format!("{}, recording {number}", source.file_name());
        part.notices().add("several-recordings", || {
            format!("These tables are of {count} recordings, and each is a run. If they are one job's, merge them.")
        });
    }
}

/// A row that lacks what it needs, and is left out.
pub struct Unusable;

impl CsvFile {
    pub fn open(input: &Input, source: &Source, is_header: IsHeader) -> Result<Self, ImportError> {
        let mut text = input.read(source)?;
        let Some((header, header_line)) = first_header(&mut text, is_header)? else {
            return Err(refuse(&Head { bytes: &input.head(source)?, source, input }));
        };
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(header.separator);
        let reader = builder.from_reader(Ending { text, last: b'\n', is_in_quotes: false, row_bytes: 0 });
        Ok(Self { header, is_header, header_line, reader, path: source.path.clone() })
    }

    fn next_row(&mut self, row: &mut ByteRecord) -> io::Result<bool> {
        self.reader.get_mut().row_bytes = 0;
        self.reader.read_byte_record(row).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            _ => io::ErrorKind::InvalidData.into(),
        })
    }

    /// Visits each row, and tells what was left out.
    pub fn read(mut self, mut visit: impl FnMut(&Row) -> Result<(), Unusable>) -> Result<Notices, ImportError> {
        let (mut notices, mut is_first, mut width) = (Notices::default(), true, self.header.names.len());
        let (mut record, mut ahead) = (ByteRecord::new(), ByteRecord::new());
        let mut title = String::new();
        let mut has_more = self.next_row(&mut ahead)?;
        while has_more {
            std::mem::swap(&mut record, &mut ahead);
            has_more = self.next_row(&mut ahead)?;
            let line = self.header_line + record.position().map_or(1, |position| position.line().max(2)) - 1;
            let mut note = |code, what: &str| {
                notices.add_for(&self.path, code, 1, || format!("Line {} {what}", grouped(line as i64)));
            };
            let ending = self.reader.get_ref();
            if !has_more && !matches!(ending.last, b'\n' | b'\r') {
                if ending.is_in_quotes || record.len() < width {
                    note("cut-short", "is incomplete: the file breaks off. Totals cover only the rows before it.");
                    break;
                } else if ending.last.is_ascii_alphanumeric() {
                    note("no-line-end", "has no line end. If the file was cut off, its last value is incomplete.");
                }
            }
            let cells = StringRecord::from_byte_record_lossy(record);
            let has_number = cells.iter().any(|cell| cell.starts_with(|letter: char| letter.is_ascii_digit()));
            let is_message = MESSAGES.iter().any(|start| cells.as_slice().starts_with(start));
            if let Some(header) = (!has_number).then(|| Header::new(cells.iter())).filter(self.is_header) {
                self.header = Header { separator: self.header.separator, title: std::mem::take(&mut title), ..header };
                is_first = true;
            } else if cells.as_slice().starts_with(TITLE_START) {
                title = cells.as_slice().into();
            } else if !is_message && !cells.as_slice().trim().is_empty() {
                let row = Row::new(&self.header, std::mem::take(&mut is_first), &cells);
                match visit(&row) {
                    Err(Unusable) => note("damaged-row", "is no complete row of this table, and is left out."),
                    Ok(()) => width = cells.len(),
                }
                if let Some(column) = row.unreadable.get() {
                    let name = &row.header.names[column];
                    note("unreadable-number", &format!("has no number under {name}, so that value is unknown."));
                }
                if row.met_rounded.get() {
                    let what = "has a number like 1.2E+15, whose last digits a spreadsheet has dropped. \
                                Use the profiler's own file.";
                    note("rounded-number", what);
                }
            }
            record = cells.into_byte_record();
        }
        Ok(notices)
    }
}
