//! The order of rows: a table's own, and the one that a reader asks for.

use super::cells::UNKNOWN_INT;
use super::{Cells, Table};
use crate::base::PATH_SEPARATOR;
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

/// These come from parts of another kind than the rest, and would else lead whenever such a part was merged first.
const TRAILING_TOTALS: [&str; 7] =
    ["link_ns", "last_run_ns", "mean_running", "peak_running", "last_run_steps_ns", "build_steps", "build_steps_ns"];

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
            Order::Given => return,
            Order::Single => return self.put_totals_in_order(),
            Order::ByKey => None,
            Order::Ascending(id) => self.column(id).map(|column| (column, false)),
            Order::Descending(id) | Order::Tree(id) => self.column(id).map(|column| (column, true)),
        };
        let ranks = first.map_or_else(|| vec![0; self.len], |(column, down)| self.ranks(column, down, &|_| None));
        sort_by_rank(&mut rows, &ranks);
        let mut keys = self.key_columns();
        // Events have no key. Those of one part keep their order.
        keys.extend(self.column("part").filter(|_| keys.is_empty()));
        for tied in rows.chunk_by_mut(|&a, &b| ranks[a as usize] == ranks[b as usize]).filter(|tied| tied.len() > 1) {
            for &column in keys.iter().rev() {
                let cells = tied.iter().map(|&row| (self.cell(row as usize, column), row));
                let mut keyed: Vec<_> = cells.map(|(it, row)| ((!it.is_known(), it.int(), it.text()), row)).collect();
                keyed.sort_by_key(|(key, _)| *key);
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

    pub(super) fn put_totals_in_order(&mut self) {
        for id in TRAILING_TOTALS {
            if let Some(column) = self.column(id) {
                self.columns[column..].rotate_left(1);
                self.cells[column..].rotate_left(1);
            }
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
            Cells::Int(ints) => {
                ints.iter().map(|&int| directed((int != UNKNOWN_INT).then_some(int as u64 ^ 1 << 63))).collect()
            }
            _ => {
                let ordered = |number: f64| if number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 };
                (0..self.len).map(|row| directed(self.cell(row, column).number().map(ordered))).collect()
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

const DIGIT_BITS: usize = 11;

/// Ties keep their order. By radix, since most columns differ in few bits, and comparing takes too long to follow a click.
pub(super) fn sort_by_rank(rows: &mut Vec<u32>, ranks: &[u64]) {
    if rows.is_sorted_by_key(|&row| ranks[row as usize]) {
        return;
    }
    let (mut unknown, mut least, mut most) = (Vec::new(), u64::MAX, 0);
    rows.retain(|&row| {
        match ranks[row as usize] {
            UNKNOWN_LAST => unknown.push(row),
            rank => (least, most) = (least.min(rank), most.max(rank)),
        }
        ranks[row as usize] != UNKNOWN_LAST
    });
    let mut dealt = vec![0; rows.len()];
    for shift in (0..u64::BITS - most.saturating_sub(least).leading_zeros()).step_by(DIGIT_BITS) {
        let digit = |row: u32| ((ranks[row as usize] - least) >> shift) as usize % (1 << DIGIT_BITS);
        let mut places = [0; 1 << DIGIT_BITS];
        for &row in rows.iter() {
            places[digit(row)] += 1;
        }
        places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &row in rows.iter() {
            let place = &mut places[digit(row)];
            dealt[*place] = row;
            *place += 1;
        }
        std::mem::swap(rows, &mut dealt);
    }
    rows.append(&mut unknown);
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

#[cfg(test)]
mod tests {
    use super::{UNKNOWN_LAST, sort_by_rank};

    #[test]
    fn the_radix_sort_agrees_with_the_standard_stable_sort() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in 0..64 {
            let least = random.u64(..) >> 1;
            let mut rank = |_| if random.u8(..9) == 0 { UNKNOWN_LAST } else { least + random.u64(..1 << bits) };
            let ranks: Vec<u64> = (0..300).map(&mut rank).collect();
            let mut ours: Vec<u32> = (0..300).filter(|row| row % 7 > 0).collect();
            let mut standard = ours.clone();
            sort_by_rank(&mut ours, &ranks);
            standard.sort_by_key(|&row| ranks[row as usize]);
            assert_eq!(ours, standard);
        }
    }
}
