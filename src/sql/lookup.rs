//! How a virtual table finds and orders its rows.
//!
//! SQLite makes no index for a virtual table, so a join would compare every pair of rows, and a GROUP BY would copy and
//! sort every long kernel name. Instead the rows' numbers are sorted once by the columns in question. SQLite still tests
//! each row that it is given, so a lookup may give too many rows, but never too few.

use crate::table::{Merge, Table, Value};
use rusqlite::types::ValueRef;
use rusqlite::vtab::{DistinctMode, IndexConstraintOp, IndexInfo};
use std::cmp::Ordering;
use std::ops::Range;

/// Guesses for SQLite's planner: each kind of condition leaves one row in so many.
const EQUALITY_SELECTIVITY: f64 = 20.0;
const BOUND_SELECTIVITY: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Test {
    Equal,
    AtLeast,
    AtMost,
}

#[derive(Clone, Default, PartialEq)]
pub struct Lookup {
    /// The columns by which the rows are sorted.
    pub sorted_by: Vec<usize>,
    /// A column and its test for each value that SQLite passes, in the order of `sorted_by`.
    tests: Vec<(usize, Test)>,
}

/// A condition of the query that sorted rows can serve.
struct Condition {
    position: usize,
    column: usize,
    test: Test,
    is_constant: bool,
}

impl Lookup {
    /// Chooses a lookup, and tells SQLite of it. `sortable` gives the table's column for one of SQLite's.
    pub fn choose(
        table: &Table,
        info: &mut IndexInfo,
        sortable: impl Fn(i32) -> Option<usize>,
    ) -> rusqlite::Result<Self> {
        let conditions = conditions(info, &sortable)?;
        // SQLite gives a GROUP BY the directions of the ORDER BY, though it needs only that equal rows come together.
        let is_any_direction = info.distinct() == DistinctMode::Grouped;
        let ascending = info
            .order_bys()
            .map(|term| sortable(term.column()).filter(|_| is_any_direction || !term.is_order_by_desc()));
        let order: Vec<usize> = ascending.collect::<Option<_>>().unwrap_or_default();

        let mut chosen: Vec<&Condition> = conditions.iter().filter(|it| it.test == Test::Equal).collect();
        // For a constant, one pass over the rows costs no more than sorting them.
        let bounds = || conditions.iter().filter(|it| it.test != Test::Equal && !it.is_constant);
        let bounds_of = |column: usize| bounds().filter(move |it| it.column == column);
        let bounded = bounds().map(|it| it.column).max_by_key(|&column| bounds_of(column).count());
        chosen.extend(bounded.into_iter().flat_map(bounds_of));

        let mut lookup = Self::default();
        let mut rows = table.len() as f64;
        for (argument, condition) in (1..).zip(chosen) {
            info.constraint_usage(condition.position).set_argv_index(argument);
            lookup.sort_by(condition.column);
            lookup.tests.push((condition.column, condition.test));
            rows /= match (condition.test, &table.columns()[condition.column].merge) {
                (Test::Equal, Merge::Position | Merge::Key) => rows.max(1.0),
                (Test::Equal, _) => EQUALITY_SELECTIVITY,
                _ => BOUND_SELECTIVITY,
            };
        }
        if bounded.is_none() && !order.is_empty() {
            for column in order {
                lookup.sort_by(column);
            }
            info.set_order_by_consumed(true);
        }
        info.set_estimated_rows(rows.ceil() as i64);
        info.set_estimated_cost(rows + 1.0);
        Ok(lookup)
    }

    fn sort_by(&mut self, column: usize) {
        if !self.sorted_by.contains(&column) {
            self.sorted_by.push(column);
        }
    }

    /// The stretch of the sorted rows that can pass the tests.
    pub fn narrow<'v>(&self, table: &Table, rows: &[u32], values: impl Iterator<Item = ValueRef<'v>>) -> Range<usize> {
        let (mut start, mut end) = (0, rows.len());
        for (&(column, test), value) in self.tests.iter().zip(values) {
            let is_text = table.columns()[column].unit.is_text();
            let is_same_type = match value {
                ValueRef::Null => true,
                ValueRef::Integer(_) | ValueRef::Real(_) => !is_text,
                ValueRef::Text(_) => is_text,
                ValueRef::Blob(_) => false,
            };
            // SQLite converts one side of such a comparison, so the order of the rows does not help.
            if !is_same_type {
                break;
            }
            let order = |row: &u32| compare(table.cell(*row as usize, column), value);
            if test != Test::AtMost {
                start += rows[start..end].partition_point(|row| order(row).is_lt());
            }
            if test != Test::AtLeast {
                end = start + rows[start..end].partition_point(|row| order(row).is_le());
            }
        }
        start..end
    }
}

fn conditions(info: &IndexInfo, sortable: impl Fn(i32) -> Option<usize>) -> rusqlite::Result<Vec<Condition>> {
    use IndexConstraintOp as Op;
    let mut conditions = Vec::new();
    for (position, constraint) in info.constraints().enumerate() {
        let test = match constraint.operator() {
            Op::SQLITE_INDEX_CONSTRAINT_EQ | Op::SQLITE_INDEX_CONSTRAINT_IS => Test::Equal,
            Op::SQLITE_INDEX_CONSTRAINT_GE | Op::SQLITE_INDEX_CONSTRAINT_GT => Test::AtLeast,
            Op::SQLITE_INDEX_CONSTRAINT_LE | Op::SQLITE_INDEX_CONSTRAINT_LT => Test::AtMost,
            _ => continue,
        };
        if let Some(column) = sortable(constraint.column())
            && constraint.is_usable()
            && info.collation(position)?.eq_ignore_ascii_case("binary")
        {
            conditions.push(Condition { position, column, test, is_constant: info.rhs_value(position)?.is_some() });
        }
    }
    Ok(conditions)
}

fn compare(cell: Value<'_>, value: ValueRef<'_>) -> Ordering {
    let numbers = |cell: Value<'_>, number: f64| cell.number().and_then(|cell| cell.partial_cmp(&number));
    let order = match (cell, value) {
        (Value::Unknown, ValueRef::Null) => Some(Ordering::Equal),
        (_, ValueRef::Null) => Some(Ordering::Greater),
        (Value::Int(cell), ValueRef::Integer(number)) => Some(cell.cmp(&number)),
        (_, ValueRef::Integer(number)) => numbers(cell, number as f64),
        (_, ValueRef::Real(number)) => numbers(cell, number),
        (Value::Text(cell), ValueRef::Text(text)) => Some(cell.as_bytes().cmp(text)),
        _ => None,
    };
    // What is left is an unknown cell, which comes before every value.
    order.unwrap_or(Ordering::Less)
}
