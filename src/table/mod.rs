//! Every analysis gives a [`Table`], and every surface shows one.

mod as_sql;
mod cells;
mod column;
mod cut;
mod derive;
mod format;
mod group_by;
mod id;
mod index;
mod listing;
mod merge;
mod order;
mod row_filter;
mod saved;
mod sketch;
mod small_windows;
mod window;
mod write;

pub use as_sql::{SQL_PATH_SEPARATOR, sql_identifier, sql_name};
pub use cells::Value;
pub use column::{Column, Merge, Shown, Unit};
pub use derive::percentile;
pub use format::{duration, percent, readable, unscaled};
pub use id::TableId;
pub use listing::{Listing, key_of_name};
pub use merge::Merger;
pub use order::Order;
pub use row_filter::equality_filter;
pub use saved::SavedTable;
pub use window::{Cell, OfferedColumn, Selection, Sort, Window, WindowRow};
pub use write::{Export, markdown_text};

use crate::base::Strings;
use cells::Cells;
use serde::{Deserialize, Serialize};
use sketch::Sketch;
use std::borrow::Cow;

/// The values of a row, for [`Table::push`].
macro_rules! row {
    ($($value:expr),* $(,)?) => { [$($crate::table::Value::from($value)),*] };
}
pub(crate) use row;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub id: TableId,
    order: Order,
    columns: Vec<Column>,
    cells: Vec<Cells>,
    strings: Strings,
    len: usize,
    /// The last row sums up the rows that were cut.
    has_remainder: bool,
    /// Cut tables were merged into it, so a row in the remainder can be larger than one that is listed.
    rest_may_be_larger: bool,
}

impl Table {
    pub fn new(id: TableId, order: Order, columns: impl IntoIterator<Item = Column>) -> Self {
        let strings = Strings::default();
        let (has_remainder, rest_may_be_larger) = (false, false);
        let mut table =
            Self { id, order, columns: vec![], cells: vec![], strings, len: 0, has_remainder, rest_may_be_larger };
        for column in columns {
            table.add_column(column);
        }
        table
    }

    /// A table of one row, such as the headline totals. Derived columns take [`Value::Unknown`].
    pub fn single<'a>(id: TableId, cells: impl IntoIterator<Item = (Column, Value<'a>)>) -> Self {
        let mut table = Self::new(id, Order::Single, []);
        table.add_row();
        for (column, value) in cells {
            let column = table.add_column(column);
            table.set(0, column, value);
        }
        table
    }

    /// Adds a column of unknowns, and gives its position.
    pub fn add_column(&mut self, column: Column) -> usize {
        let mut cells = match column.unit {
            Unit::Samples | Unit::Sketch => Cells::Samples(vec![]),
            _ if column.unit.is_text() => Cells::Text(vec![]),
            _ => Cells::Int(vec![]),
        };
        cells.grow(self.len);
        self.cells.push(cells);
        self.columns.push(column);
        self.columns.len() - 1
    }

    /// Gives a column another unit. Where that makes it text, its numbers are spelled out.
    pub fn set_unit(&mut self, column: usize, unit: Unit) {
        if unit.is_text() && !self.columns[column].unit.is_text() {
            let mut texts = Cells::Text(Vec::with_capacity(self.len));
            for row in 0..self.len {
                let number = self.cell(row, column);
                let spelled = number.is_known().then(|| number.exact());
                texts.push(spelled.as_ref().into(), &mut self.strings);
            }
            self.cells[column] = texts;
        }
        self.columns[column].unit = unit;
    }

    /// Replaces every column of samples by sketches, whose size does not grow with the number of samples.
    pub fn sketch_samples(&mut self) {
        for (column, cells) in self.columns.iter_mut().zip(&mut self.cells) {
            if let (Unit::Samples, Cells::Samples(cells)) = (&column.unit, cells) {
                column.unit = Unit::Sketch;
                for cell in cells {
                    *cell = Sketch::of(cell).map(|sketch| sketch.encode()).unwrap_or_default();
                }
            }
        }
    }

    fn has_unit(&self, unit: &Unit) -> bool {
        self.columns.iter().any(|column| column.unit == *unit)
    }

    pub fn memory_bytes(&self) -> usize {
        self.len * self.columns.len() * size_of::<i64>() + self.strings.memory_bytes()
    }

    /// Adds a row from one value for each column that is not derived. Keys may repeat until [`Table::merged`].
    pub fn push<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) {
        let mut values = values.into_iter().fuse();
        self.len += 1;
        for (cells, column) in self.cells.iter_mut().zip(&self.columns) {
            let given = if column.merge.is_derived() { None } else { values.next() };
            cells.push(given.unwrap_or(Value::Unknown), &mut self.strings);
        }
    }

    fn add_row(&mut self) -> usize {
        self.len += 1;
        self.cells.iter_mut().for_each(|cells| cells.grow(self.len));
        self.len - 1
    }

    pub fn set(&mut self, row: usize, column: usize, value: Value<'_>) {
        self.cells[column].set(row, value, &mut self.strings);
    }

    pub fn cell(&self, row: usize, column: usize) -> Value<'_> {
        self.cells[column].get(row, &self.strings)
    }

    /// A cell by its column's id: unknown where the table has no such column.
    pub fn get(&self, row: usize, id: &str) -> Value<'_> {
        self.column(id).map_or(Value::Unknown, |column| self.cell(row, column))
    }

    pub fn column(&self, id: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.id == id)
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The rows that stand for themselves: all but a cut table's remainder.
    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.len - usize::from(self.has_remainder)
    }

    pub fn is_cut(&self) -> bool {
        self.has_remainder
    }

    /// The most that a row which a cut table does not list can have in a column of sums.
    pub fn most_of_a_cut_row(&self, id: &str) -> Option<f64> {
        let remainder = self.get(self.len.checked_sub(1)?, id).number().filter(|_| self.has_remainder)?;
        let are_smaller = self.order == Order::descending(id) && !self.rest_may_be_larger;
        let smallest = self.rows().last().filter(|_| are_smaller).and_then(|row| self.get(row, id).number());
        Some(smallest.map_or(remainder, |smallest| smallest.min(remainder)))
    }

    pub fn ordering_column(&self) -> Option<&String> {
        match &self.order {
            Order::Ascending(column) | Order::Descending(column) | Order::Tree(column) => Some(column),
            _ => None,
        }
    }

    /// The table with its rows added up over any key column other than these.
    pub fn keyed_by(&self, keys: &[&Column]) -> Cow<'_, Table> {
        let is_other = |column: &Column| column.merge == Merge::Key && keys.iter().all(|key| key.id != column.id);
        if !self.columns.iter().any(is_other) {
            return Cow::Borrowed(self);
        }
        let mut table = self.clone();
        table.columns.iter_mut().filter(|column| is_other(column)).for_each(|column| column.merge = Merge::Same);
        Table::merged([table]).map_or(Cow::Borrowed(self), Cow::Owned)
    }

    pub fn is_tree(&self) -> bool {
        matches!(self.order, Order::Tree(_))
    }

    /// The first row whose column `id` holds `value`.
    pub fn find(&self, id: &str, value: Value<'_>) -> Option<usize> {
        let column = self.column(id)?;
        self.rows().find(|&row| self.cell(row, column) == value)
    }

    /// Keeps these rows, each at most once, in this order.
    pub fn keep_rows(&mut self, rows: &[u32]) {
        self.has_remainder &= rows.last().is_some_and(|&last| last as usize == self.len - 1);
        self.cells.iter_mut().for_each(|cells| cells.keep(rows));
        self.len = rows.len();
    }

    /// Moves the zero of every column of moments.
    pub fn shift_moments(&mut self, by_ns: i64) {
        let moments: Vec<usize> = (0..self.columns.len()).filter(|&at| self.columns[at].unit == Unit::Moment).collect();
        for column in moments {
            for row in 0..self.len {
                let moved = self.cell(row, column).int().map(|moment| moment.saturating_add(by_ns));
                self.set(row, column, moved.into());
            }
        }
    }

    /// The column that numbers the rows, if there is one.
    fn position_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.merge == Merge::Position)
    }

    fn key_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column].merge == Merge::Key).collect()
    }
}
