//! The listing that rocprofv3 decoded, with each instruction's totals: `code.json`, or the `stats_` CSV file.

use super::listing::Listing;
use crate::base::{ImportError, Notices};
use crate::import::gpu::csv_file::{CsvFile, Unusable, key_of};
use crate::import::gpu::notation::NO_MARKS;
use crate::import::thread_trace::header::Generation;
use crate::import::thread_trace::is_listing;
use crate::import::thread_trace::isa::describe;
use crate::input::{Input, Source};
use crate::model::waves::{LineCost, Record};
use foldhash::HashMap;
use serde_json::Value;

const NUMBER_COLUMNS: [&str; 6] = ["CodeObj", "Vaddr", "Hitcount", "Latency", "Stall", "Idle"];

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

fn damaged(cause: impl std::fmt::Display) -> ImportError {
    ImportError::unreadable(format!(
        "This listing is cut off or damaged ({cause}). Copy it again, or give the `.att` files."
    ))
}

pub fn json_rows(bytes: &[u8]) -> Result<Vec<Row>, ImportError> {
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

pub fn csv_rows(input: &Input, source: &Source, notices: &mut Notices) -> Result<Vec<Row>, ImportError> {
    let (mut rows, mut lacking) = (Vec::new(), None);
    let skipped = CsvFile::open(input, source, is_listing)?.read(|row| {
        let number = |name: &str| {
            let exact = row.decimal(row.header.find(&[&key_of(name)]), NO_MARKS).filter(|it| !it.is_rounded());
            u64::try_from(exact?.int()?).ok()
        };
        let numbers @ [code_object, address, hits, latency, stall, idle] = NUMBER_COLUMNS.map(number);
        code_object.or(address).ok_or(Unusable)?;
        let is_lacking = |(name, number): &(&str, Option<u64>)| number.is_none() && row.header.has(&key_of(name));
        if let Some((name, _)) = NUMBER_COLUMNS.into_iter().zip(numbers).find(is_lacking) {
            lacking.get_or_insert((rows.len() + 1, name));
        }
        rows.push(Row {
            number: rows.len() as u64,
            text: row.named(&["instruction"]).into(),
            source: row.named(&["source"]).into(),
            code_object: code_object.unwrap_or(0),
            address: address.unwrap_or(0),
            cost: cost([hits, latency, stall, idle]),
        });
        Ok(())
    })?;
    notices.extend(&skipped);
    lacking
        .map_or(Ok(rows), |(row, name)| Err(damaged(format!("row {row} below the header has no number under {name}"))))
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
