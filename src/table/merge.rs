//! The one merge, which joins the parts of a run, the results of workers, and saved summaries.

use super::{Cells, Merge, Order, Sketch, Table, Unit, Value};
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};

/// Adds tables up by key. Rows of a table without key columns are kept apart.
#[derive(Clone, Default)]
pub struct Merger {
    sum: Option<Table>,
    rows_by_key: HashTable<(u64, u32)>,
    /// For each row, how many of the cut tables listed it.
    listings: Vec<u32>,
    remainders: Vec<Table>,
    /// Rows were added up, or came from a table in which that was done after cutting.
    has_summed_rows: bool,
}

impl Table {
    /// Merges tables, and gives the result its order and its derived columns.
    pub fn merged(tables: impl IntoIterator<Item = Table>) -> Option<Table> {
        let mut merger = Merger::default();
        tables.into_iter().for_each(|table| merger.add(table));
        merger.into_table().map(Table::finished)
    }

    /// Gives a merged table its order and its derived columns.
    pub fn finished(mut self) -> Table {
        self.derive_within_rows();
        self.put_in_order();
        self.derive_across_rows();
        self
    }

    /// Merges a row of `other` into one of ours. `sources` gives its column for each of ours.
    pub(super) fn merge_row(&mut self, row: usize, other: &Table, other_row: usize, sources: &[Option<usize>]) {
        let theirs = |column: usize| sources[column].map_or(Value::Unknown, |source| other.cell(other_row, source));
        // Means and their like go first, while the columns that they go by are still apart.
        for column in 0..self.columns.len() {
            if let Merge::Mean { by } = &self.columns[column].merge {
                let weights = self.get(row, by).number().zip(other.get(other_row, by).number());
                let means = self.cell(row, column).number().zip(theirs(column).number());
                let mean = weights.zip(means).map(|((v, w), (a, b))| (a * v + b * w) / (v + w));
                self.set(row, column, mean.into());
            } else if let Merge::WithMax { of } = &self.columns[column].merge {
                match self.get(row, of).number().zip(other.get(other_row, of).number()) {
                    Some((a, b)) if a > b || (a == b && self.cell(row, column).text() <= theirs(column).text()) => {}
                    known => self.set(row, column, known.map(|_| theirs(column)).into()),
                }
            }
        }
        for column in 0..self.columns.len() {
            let theirs = theirs(column);
            if let (Cells::Samples(cells), Value::Samples(more)) = (&mut self.cells[column], theirs)
                && !cells[row].is_empty()
            {
                if self.columns[column].unit == Unit::Sketch {
                    let pair = Sketch::decode(&cells[row]).zip(Sketch::decode(more));
                    cells[row] = pair.map(|(ours, theirs)| ours.merged(&theirs).encode()).unwrap_or_default();
                } else {
                    cells[row].extend_from_slice(more);
                }
                continue;
            }
            let ours = self.cell(row, column);
            let merged = match (&self.columns[column].merge, ours, theirs) {
                (Merge::Key | Merge::Mean { .. } | Merge::WithMax { .. }, ..) => continue,
                (Merge::Same, ..) if ours == theirs => continue,
                (Merge::Sum, Value::Int(a), Value::Int(b)) => (i128::from(a) + i128::from(b)).into(),
                (Merge::Min, Value::Int(a), Value::Int(b)) => a.min(b).into(),
                (Merge::Max, Value::Int(a), Value::Int(b)) => a.max(b).into(),
                (merge, ..) => match (merge, ours.number().zip(theirs.number())) {
                    (Merge::Sum, Some((a, b))) => (a + b).into(),
                    (Merge::Min, Some((a, b))) => a.min(b).into(),
                    (Merge::Max, Some((a, b))) => a.max(b).into(),
                    _ => Value::Unknown,
                },
            };
            self.set(row, column, merged);
        }
    }

    /// For each of our columns, its position in `other`.
    pub(super) fn sources_in(&self, other: &Table) -> Vec<Option<usize>> {
        self.columns.iter().map(|column| other.column(&column.id)).collect()
    }

    pub(super) fn copy_row(&mut self, other: &Table, other_row: usize, sources: &[Option<usize>]) -> usize {
        let row = self.add_row();
        for (column, source) in sources.iter().enumerate() {
            if let Some(source) = *source {
                self.set(row, column, other.cell(other_row, source));
            }
        }
        row
    }

    pub(super) fn empty_copy(&self) -> Table {
        Table::new(self.id, self.order.clone(), self.columns.iter().cloned())
    }

    fn add_columns_of(&mut self, other: &Table) {
        for column in &other.columns {
            if self.column(&column.id).is_none() {
                self.add_column(column.clone());
            }
        }
    }

    /// Totals that one part lacks, such as kernel time on a rank without a GPU, take nothing from it.
    fn merge_single(&mut self, other: &Table) {
        let mut shared = self.empty_copy();
        shared.copy_row(self, 0, &self.sources_in(self));
        shared.merge_row(0, other, 0, &self.sources_in(other));
        self.add_columns_of(other);
        for (column, source) in self.sources_in(other).into_iter().enumerate() {
            match source {
                Some(_) if column < shared.columns.len() => self.set(0, column, shared.cell(0, column)),
                Some(source) => self.set(0, column, other.cell(0, source)),
                None => {}
            }
        }
    }
}

impl Merger {
    pub fn add(&mut self, mut table: Table) {
        if self.sum.is_none() && !table.has_remainder && self.index_if_distinct(&table) {
            self.sum = Some(table);
            return;
        }
        // Samples merge with sketches only as sketches.
        if let Some(sum) = &mut self.sum
            && (sum.has_unit(&Unit::Sketch) || table.has_unit(&Unit::Sketch))
        {
            sum.sketch_samples();
            table.sketch_samples();
        }
        match &mut self.sum {
            Some(sum) if sum.order == Order::Single && sum.len == 1 && table.len == 1 => sum.merge_single(&table),
            _ => self.add_rows(&table),
        }
    }

    /// Whether no two rows have one key, in which case the table is its own sum.
    fn index_if_distinct(&mut self, table: &Table) -> bool {
        let keys = table.key_columns();
        if keys.is_empty() {
            return true;
        }
        let mut index = HashTable::with_capacity(table.len);
        for row in table.rows() {
            let hash = hash_values(keys.iter().map(|&column| table.cell(row, column)));
            if index.find(hash, |&(known, _)| known == hash).is_some() {
                return false;
            }
            index.insert_unique(hash, (hash, row as u32), hash_of);
        }
        self.rows_by_key = index;
        true
    }

    fn add_rows(&mut self, table: &Table) {
        self.has_summed_rows |= self.sum.is_some() || table.rest_may_be_larger;
        let sum = self.sum.get_or_insert_with(|| table.empty_copy());
        sum.add_columns_of(table);
        let (sources, keys) = (sum.sources_in(table), sum.key_columns());
        for from in table.rows() {
            let key = |column: usize| sources[column].map_or(Value::Unknown, |source| table.cell(from, source));
            let hash = hash_values(keys.iter().map(|&column| key(column)));
            let same = |&(known, row): &(u64, u32)| {
                known == hash && keys.iter().all(|&column| sum.cell(row as usize, column) == key(column))
            };
            let row = match self.rows_by_key.find(hash, same) {
                Some(&(_, row)) => {
                    sum.merge_row(row as usize, table, from, &sources);
                    self.has_summed_rows = true;
                    row as usize
                }
                None => {
                    let row = sum.copy_row(table, from, &sources);
                    if !keys.is_empty() {
                        self.rows_by_key.insert_unique(hash, (hash, row as u32), hash_of);
                    }
                    row
                }
            };
            if table.has_remainder {
                self.listings.resize(sum.len, 0);
                self.listings[row] += 1;
            }
        }
        if table.has_remainder {
            let mut remainder = table.empty_copy();
            remainder.copy_row(table, table.len - 1, &table.sources_in(table));
            self.remainders.push(remainder);
        }
    }

    /// The sum so far, which can be merged further. [`Table::merged`] also makes it fit to show.
    pub fn into_table(mut self) -> Option<Table> {
        let mut sum = self.sum?;
        if self.remainders.is_empty() {
            return Some(sum);
        }
        // A row that a cut table does not list may hide in its remainder, so its sum would be short.
        self.listings.resize(sum.len, 0);
        let whole = |&row: &u32| self.listings[row as usize] as usize == self.remainders.len();
        let (kept, doubtful): (Vec<u32>, Vec<u32>) = (0..sum.len as u32).partition(whole);
        sum.fold_into_remainder(&kept, &doubtful, &self.remainders);
        sum.rest_may_be_larger = self.has_summed_rows;
        Some(sum)
    }
}

fn hash_of(&(hash, _): &(u64, u32)) -> u64 {
    hash
}

fn hash_values<'a>(values: impl Iterator<Item = Value<'a>>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for value in values {
        match value {
            Value::Text(text) => hasher.write(text.as_bytes()),
            Value::Int(number) => hasher.write_i64(number),
            Value::Float(number) => hasher.write_u64(number.to_bits()),
            Value::Unknown | Value::Samples(_) => hasher.write_u8(0),
        }
    }
    hasher.finish()
}
