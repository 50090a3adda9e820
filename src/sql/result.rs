//! The rows that a query gives, as a table with a unit for each column.

use super::Source;
use super::errors::ONLY_READS;
use crate::table::{Column, Order, Table, TableId, Unit, Value, sql_name};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result, Statement};
use std::borrow::Cow;

/// A query that gives rows without end fails here, rather than when the memory runs out.
const MAX_RESULT_BYTES: usize = 1 << 30;

/// A computed column has the unit that its name ends with, as our own columns do.
const UNITS_BY_ENDING: [(&str, Unit); 5] = [
    ("start_ns", Unit::Moment),
    ("ns", Unit::Nanos),
    ("pct", Unit::Percent),
    ("bytes", Unit::Bytes),
    ("cycles", Unit::Cycles),
];

/// These give a value in the unit of their argument.
const UNIT_KEEPING_FUNCTIONS: [&str; 7] = ["sum", "total", "avg", "min", "max", "median", "stddev"];

fn failure(message: &str) -> Error {
    Error::UserFunctionError(message.into())
}

pub fn collect(connection: &Connection, query: &str, sources: &[Source]) -> Result<Table> {
    let mut statement = connection.prepare(query)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(failure(ONLY_READS));
    }
    let columns = columns_of(&statement, sources);
    let count = columns.len();
    let mut table = Table::new(TableId::SQL, Order::Given, columns);
    let mut rows = statement.query([])?;
    while let Some(cells) = rows.next()? {
        let row = table.len();
        table.push([]);
        for column in 0..count {
            set_cell(&mut table, row, column, cells.get_ref(column)?);
        }
        if table.memory_bytes() > MAX_RESULT_BYTES {
            return Err(failure("The result is larger than the limit of 1 GiB. Add a WHERE, a GROUP BY or a LIMIT."));
        }
    }
    Ok(table)
}

/// SQLite lets any cell have any type. A column that meets text becomes text, so that no value is lost.
fn set_cell(table: &mut Table, row: usize, column: usize, cell: ValueRef<'_>) {
    let number: Value<'_> = match cell {
        ValueRef::Null => return,
        // The smallest integer stands for an unknown in a table.
        ValueRef::Integer(i64::MIN) => Value::Float(i64::MIN as f64),
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(_) | ValueRef::Blob(_) => Value::Unknown,
    };
    let unit = &table.columns()[column].unit;
    let text: Cow<'_, str> = match cell {
        ValueRef::Text(text) => String::from_utf8_lossy(text),
        ValueRef::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02X}")).collect(),
        _ if unit.is_text() => number.exact().into(),
        _ => {
            if *unit == Unit::Flag && !matches!(number, Value::Int(0 | 1)) {
                table.set_unit(column, Unit::Number);
            }
            return table.set(row, column, number);
        }
    };
    if !unit.is_text() {
        table.set_unit(column, Unit::Text);
    }
    table.set(row, column, Value::Text(&text));
}

fn columns_of(statement: &Statement<'_>, sources: &[Source]) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for metadata in statement.columns_with_metadata() {
        let is_origin = |source: &&Source| {
            metadata.database_name() == Some(source.schema.name())
                && metadata.table_name() == Some(&sql_name(source.id))
        };
        let origin = sources.iter().find(is_origin).zip(metadata.origin_name());
        let unit = match origin.and_then(|(source, id)| unit_in(source, id)) {
            Some(Unit::Path) => Unit::Text,
            Some(unit) => unit,
            None => unit_by_name(metadata.name()),
        };
        // A join can give one name twice, and JSON would keep only one of them.
        let mut id = metadata.name().to_owned();
        let mut repeats = 1;
        while columns.iter().any(|column| column.id == id) {
            repeats += 1;
            id = format!("{}_{repeats}", metadata.name());
        }
        columns.push(Column::same(&id, &id, unit));
    }
    columns
}

fn unit_in(source: &Source, id: &str) -> Option<Unit> {
    let table = &source.listing.table;
    Some(table.columns()[table.column(id)?].unit.clone())
}

/// A column without an alias is named by its expression, whose unit is known only in a case like `sum(duration_ns)`.
fn unit_by_name(name: &str) -> Unit {
    let lower_case = name.to_ascii_lowercase();
    let call = lower_case.strip_suffix(')').and_then(|call| call.split_once('('));
    let name = match call {
        Some((function, argument)) if UNIT_KEEPING_FUNCTIONS.contains(&function.trim()) => argument.trim(),
        _ => &lower_case,
    };
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_' || letter == '.');
    // `calls_per_ns` is a rate.
    if !is_plain || name.contains("_per_") {
        return Unit::Number;
    }
    let ends_with =
        |ending: &str| name.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with(['_', '.']));
    UNITS_BY_ENDING.into_iter().find(|(ending, _)| ends_with(ending)).map_or(Unit::Number, |(_, unit)| unit)
}
