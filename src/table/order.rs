//! The order of rows: a table's own, and the one that a reader asks for.

use super::{Cells, PATH_SEPARATOR, Table};
use crate::sorting::SharedSort;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A table's own order. Ties go by key, so that the order of a merge's inputs does not show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// As the rows were pushed.
    Given,
    /// There is one row.
    Single,
    ByKey,
    Ascending(String),
    Descending(String),
    /// By the column `path`: parents first, and siblings by this column, descending.
    Tree(String),
}

impl Order {
    pub fn descending(column: &str) -> Self {
        Self::Descending(column.into())
    }

    pub fn ascending(column: &str) -> Self {
        Self::Ascending(column.into())
    }
}

const UNKNOWN_LAST: u64 = u64::MAX;

/// Ignores case, and puts `step 9` before `step 10`.
fn natural_key(text: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(text.len() + 4);
    for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.extend([b'0', run.len().min(255) as u8]);
        }
        key.extend(run.iter().map(u8::to_ascii_lowercase));
    }
    key
}

impl Table {
    pub(super) fn put_in_order(&mut self) {
        let mut rows: Vec<u32> = self.rows().map(|row| row as u32).collect();
        let first = match &self.order {
            Order::Given | Order::Single => return,
            Order::ByKey => None,
            Order::Ascending(id) => self.column(id).map(|column| (column, false)),
            Order::Descending(id) | Order::Tree(id) => self.column(id).map(|column| (column, true)),
        };
        let ranks = first.map_or_else(|| vec![0; self.len], |(column, down)| self.ranks(column, down, &|_| None));
        sort_by_rank(&mut rows, &ranks);
        let keys = self.key_columns();
        for tied in rows.chunk_by_mut(|&a, &b| ranks[a as usize] == ranks[b as usize]).filter(|tied| tied.len() > 1) {
            for &column in keys.iter().rev() {
                let cells = tied.iter().map(|&row| (self.cell(row as usize, column), row));
                let mut keyed: Vec<_> = cells.map(|(it, row)| ((!it.is_known(), it.int(), it.text()), row)).collect();
                keyed.arrange_by_key(|(key, _)| *key);
                tied.iter_mut().zip(keyed).for_each(|(row, (_, sorted))| *row = sorted);
            }
        }
        if self.is_tree() {
            rows = parents_first(&rows, &self.parents());
        }
        rows.extend(self.has_remainder.then(|| self.len as u32 - 1));
        if !rows.iter().copied().eq(0..self.len as u32) {
            self.keep_rows(&rows);
        }
    }

    /// For each row, a number that sorts as its cell should. `label` gives what a text is shown as.
    pub(super) fn ranks<'a>(
        &'a self,
        column: usize,
        descending: bool,
        label: &dyn Fn(&'a str) -> Option<&'a str>,
    ) -> Vec<u64> {
        let directed = |rank: Option<u64>| match rank {
            None => UNKNOWN_LAST,
            Some(rank) if descending => (!rank).min(UNKNOWN_LAST - 1),
            Some(rank) => rank.min(UNKNOWN_LAST - 1),
        };
        let cells = (0..self.len).map(|row| self.cell(row, column));
        match &self.cells[column] {
            Cells::Text(ids) => {
                let keyed =
                    self.strings.iter().map(|(id, text)| (natural_key(label(text).unwrap_or(text)), id.index()));
                let mut texts: Vec<(Vec<u8>, usize)> = keyed.collect();
                texts.sort_unstable();
                let mut places = vec![0; texts.len()];
                texts.iter().enumerate().for_each(|(place, (_, id))| places[*id] = place as u64);
                ids.iter().map(|id| directed(places.get(id.index()).copied())).collect()
            }
            Cells::Int(_) => cells.map(|cell| directed(cell.int().map(|int| int as u64 ^ 1 << 63))).collect(),
            _ => {
                let ordered = |number: f64| if number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 };
                cells.map(|cell| directed(cell.number().map(ordered))).collect()
            }
        }
    }

    /// For each row of a tree, its parent's row.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let Some(column) = self.column("path") else { return vec![None; self.len] };
        let path = |row| self.cell(row, column).text().unwrap_or_default();
        let rows: HashMap<&str, usize> = (0..self.len).map(|row| (path(row), row)).collect();
        (0..self.len).map(|row| rows.get(path(row).rsplit_once(PATH_SEPARATOR)?.0).copied()).collect()
    }
}

/// Ties keep the order of their row numbers.
pub(super) fn sort_by_rank(rows: &mut [u32], ranks: &[u64]) {
    let mut ranked: Vec<(u64, u32)> = rows.iter().map(|&row| (ranks[row as usize], row)).collect();
    ranked.sort_unstable();
    rows.iter_mut().zip(ranked).for_each(|(row, (_, sorted))| *row = sorted);
}

/// Walks a tree depth first, taking siblings in the order of `rows`. Rows under an absent parent are left out.
pub(super) fn parents_first(rows: &[u32], parents: &[Option<usize>]) -> Vec<u32> {
    let (mut children, mut pending) = (vec![Vec::new(); parents.len()], Vec::new());
    for &row in rows.iter().rev() {
        parents[row as usize].map_or(&mut pending, |parent| &mut children[parent]).push(row);
    }
    let mut walk = Vec::with_capacity(rows.len());
    while let Some(row) = pending.pop() {
        walk.push(row);
        pending.append(&mut children[row as usize]);
    }
    walk
}
