//! A table's rows in SQL's order, for finding and grouping rows without comparing their texts.

use super::order::sort_by_rank;
use super::{Cells, Table};

impl Table {
    /// All rows, ascending by these columns. Unknowns come first, and text goes by its bytes.
    pub fn rows_sorted_by(&self, columns: &[usize]) -> Vec<u32> {
        let mut rows: Vec<u32> = (0..self.len as u32).collect();
        // The sort is stable, so the column that is sorted last decides first.
        for &column in columns.iter().rev() {
            sort_by_rank(&mut rows, &self.binary_ranks(column));
        }
        rows
    }

    fn binary_ranks(&self, column: usize) -> Vec<u64> {
        const SIGN: u64 = 1 << 63;
        match &self.cells[column] {
            Cells::Text(ids) => {
                let mut texts: Vec<(&str, usize)> = self.strings.iter().map(|(id, text)| (text, id.index())).collect();
                texts.sort_unstable();
                let mut places = vec![0; texts.len()];
                for (place, (_, id)) in (1..).zip(texts) {
                    places[id] = place;
                }
                ids.iter().map(|id| places.get(id.index()).copied().unwrap_or(0)).collect()
            }
            // An unknown is held as the smallest integer.
            Cells::Int(integers) => integers.iter().map(|&integer| integer as u64 ^ SIGN).collect(),
            _ => {
                let ordered = |number: f64| if number < 0.0 { !number.to_bits() } else { number.to_bits() | SIGN };
                (0..self.len).map(|row| self.cell(row, column).number().map_or(0, ordered)).collect()
            }
        }
    }
}
