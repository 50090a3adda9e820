//! The listing that rocprofv3 decoded, with each instruction's totals: `code.json`, or the `stats_` CSV file.

use super::listing::Listing;
use crate::import::thread_trace::csv_header_row;
use crate::import::thread_trace::header::Generation;
use crate::import::thread_trace::isa::describe;
use crate::model::{LineCost, Record};
use crate::notice::Refusal;
use foldhash::HashMap;
use serde_json::Value;

pub struct Row {
    /// What a wave's records call it.
    number: u64,
    text: String,
    source: String,
    code_object: u64,
    address: u64,
    /// Older files lack stall and idle.
    cost: Option<LineCost>,
}

pub struct Totals {
    pub listing: Listing,
    pub costs: Option<Vec<LineCost>>,
    lines_by_number: HashMap<u64, u32>,
}

fn cost([hits, latency, stall, idle]: [Option<u64>; 4]) -> Option<LineCost> {
    let cycles = |value: Option<u64>| i64::try_from(value?).ok();
    Some(LineCost { hits: cycles(hits)?, latency: cycles(latency)?, stall: cycles(stall)?, idle: cycles(idle)? })
}

fn damaged(cause: impl std::fmt::Display) -> Refusal {
    Refusal::unreadable(format!(
        "This listing is cut off or damaged ({cause}). Copy it again, or give the `.att` files."
    ))
}

pub fn json_rows(bytes: &[u8]) -> Result<Vec<Row>, Refusal> {
    #[derive(serde::Deserialize)]
    struct File {
        code: Option<Vec<Vec<Value>>>,
    }
    let row = |cells: &Vec<Value>| {
        let (text, number) =
            (|at: usize| Some(cells.get(at)?.as_str()?.to_owned()), |at: usize| cells.get(at)?.as_u64());
        let (source, cost) = (text(3).unwrap_or_default(), cost([6, 7, 8, 9].map(number)));
        Some(Row { number: number(2)?, text: text(0)?, source, code_object: number(4)?, address: number(5)?, cost })
    };
    let rows = serde_json::from_slice::<File>(bytes).map_err(damaged)?.code.unwrap_or_default();
    rows.iter()
        .enumerate()
        .map(|(at, cells)| row(cells).ok_or_else(|| damaged(format!("row {at} lacks a column"))))
        .collect()
}

/// Every number here is whole, so a mark before three digits can only group thousands.
fn whole_number(text: &str) -> Option<u64> {
    let groups: Vec<&str> = text.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    groups[1..].iter().all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}

pub fn csv_rows(bytes: &[u8]) -> Result<Vec<Row>, Refusal> {
    // A spreadsheet may have saved it under a title, and with its own separator.
    let title_rows = csv_header_row(bytes).unwrap_or(0);
    let bytes = bytes.splitn(title_rows + 1, |&byte| byte == b'\n').last().unwrap_or_default();
    let separator = bytes.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).flexible(true).trim(csv::Trim::All).from_reader(bytes);
    let names = reader.headers().map_err(damaged)?.clone();
    let mut rows = Vec::new();
    for (at, cells) in reader.records().enumerate() {
        let cells = cells.map_err(damaged)?;
        if cells.iter().all(str::is_empty) {
            continue;
        }
        let column = |name: &str| names.iter().position(|known| known.eq_ignore_ascii_case(name));
        let text = |name| column(name).and_then(|column| cells.get(column)).unwrap_or_default();
        let number = |name| {
            whole_number(text(name))
                .ok_or_else(|| damaged(format!("row {} has no number under {name}", title_rows + at + 2)))
        };
        let [hits, latency, stall, idle] =
            ["Hitcount", "Latency", "Stall", "Idle"].map(|name| column(name).map(|_| number(name)).transpose());
        rows.push(Row {
            number: at as u64,
            text: text("Instruction").into(),
            source: text("Source").into(),
            code_object: number("CodeObj")?,
            address: number("Vaddr")?,
            cost: cost([hits?, latency?, stall?, idle?]),
        });
    }
    Ok(rows)
}

impl Totals {
    pub fn new(mut rows: Vec<Row>, generation: Generation) -> Self {
        // A function's name comes before the instruction that shares its address.
        rows.sort_by_key(|row| (row.code_object, row.address, !row.text.starts_with(';')));
        let mut totals =
            Self { listing: Listing::default(), costs: Some(Vec::new()), lines_by_number: HashMap::default() };
        for Row { number, text, source, code_object, address, cost } in rows {
            if let Some(name) = text.strip_prefix(';') {
                totals.listing.begin_function(Some(name.trim()));
                continue;
            }
            let line = totals.listing.lines.len();
            totals.listing.push(describe(generation, code_object, address, text.trim().into()));
            totals.listing.set_source(line, innermost(&source));
            totals.lines_by_number.insert(number, line as u32);
            match (&mut totals.costs, cost) {
                (Some(costs), Some(cost)) => costs.push(cost),
                (costs, _) => *costs = None,
            }
        }
        totals
    }

    pub fn line(&self, number: u64) -> u32 {
        self.lines_by_number.get(&number).copied().filter(|_| number > 0).unwrap_or(Record::UNSTITCHED)
    }
}

/// From `path:line`, which the places that it was inlined into may follow.
fn innermost(source: &str) -> Option<(String, u32)> {
    let (path, line) = source.split(" -> ").next()?.rsplit_once(':')?;
    Some((path.into(), line.trim().parse().ok()?))
}
