//! The columns that are computed from others once rows have been merged.

use super::{Cells, Column, Merge, Sketch, Table, Unit, Value};
use crate::base::PATH_SEPARATOR;

/// The column that says of each row whether its percentiles come from a sketch.
const ESTIMATED: &str = "percentiles_estimated";
const ESTIMATE_MARK: &str = " (est.)";

/// Of `count` values, which `sorted` gives by their place. It interpolates between the two nearest, as NumPy does.
pub fn percentile(count: u64, percent: f64, sorted: impl Fn(u64) -> f64) -> f64 {
    let place = (count - 1) as f64 * percent.clamp(0.0, 100.0) / 100.0;
    let below = sorted(place.floor() as u64);
    let above = sorted((place.ceil() as u64).min(count - 1));
    below + (above - below) * place.fract()
}

fn to_thousandths(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

impl Table {
    pub(super) fn derive_within_rows(&mut self) {
        for (column, cells) in self.columns.iter().zip(&mut self.cells) {
            if let (Unit::Samples, Cells::Samples(cells)) = (&column.unit, cells) {
                for samples in cells {
                    samples.sort_unstable();
                }
            }
        }
        for column in 0..self.columns.len() {
            match self.columns[column].merge.clone() {
                Merge::Ratio { of, per, times } => {
                    self.derive_from_pair(column, [&of, &per], |of, per| of * times / per)
                }
                Merge::Difference { of, less } => self.derive_from_pair(column, [&of, &less], |of, less| of - less),
                Merge::Percentile { of, percent } => match self.column(&of) {
                    Some(of) if self.columns[of].unit == Unit::Sketch => self.estimate_percentile(column, of, percent),
                    Some(of) => self.derive_percentile(column, of, percent),
                    None => {}
                },
                _ => {}
            }
        }
        self.label_estimates();
    }

    fn derive_from_pair(&mut self, column: usize, ids: [&str; 2], combine: impl Fn(f64, f64) -> f64) {
        let [Some(first), Some(second)] = ids.map(|id| self.column(id)) else { return };
        for row in 0..self.len {
            let operands = self.cell(row, first).number().zip(self.cell(row, second).number());
            self.set(row, column, operands.map(|(first, second)| combine(first, second)).into());
        }
    }

    fn derive_percentile(&mut self, column: usize, samples: usize, percent: f64) {
        for row in 0..self.len {
            if let Value::Samples(sorted) = self.cell(row, samples) {
                let exact = percentile(sorted.len() as u64, percent, |place| sorted[place as usize] as f64);
                self.set(row, column, to_thousandths(exact).into());
            }
        }
    }

    /// A row that was not merged keeps the exact percentile that it was saved with.
    fn estimate_percentile(&mut self, column: usize, sketches: usize, percent: f64) {
        for row in self.rows() {
            if let (Value::Unknown, Value::Samples(numbers)) = (self.cell(row, column), self.cell(row, sketches))
                && let Some(sketch) = Sketch::decode(numbers)
            {
                self.set(row, column, to_thousandths(sketch.percentile(percent)).into());
                let flag = self.column(ESTIMATED).unwrap_or_else(|| {
                    self.add_column(Column::same(ESTIMATED, "Percentiles are estimates", Unit::Flag).in_details())
                });
                self.set(row, flag, true.into());
            }
        }
    }

    fn label_estimates(&mut self) {
        let Some(flag) = self.column(ESTIMATED) else { return };
        for row in self.rows() {
            if !self.cell(row, flag).is_known() {
                self.set(row, flag, false.into());
            }
        }
        for column in &mut self.columns {
            if matches!(column.merge, Merge::Percentile { .. }) && !column.label.ends_with(ESTIMATE_MARK) {
                column.label += ESTIMATE_MARK;
            }
        }
    }

    pub(super) fn derive_across_rows(&mut self) {
        for column in 0..self.columns.len() {
            match self.columns[column].merge.clone() {
                Merge::Position => {
                    for row in self.rows() {
                        self.set(row, column, row.into());
                    }
                }
                Merge::Share { of } => self.derive_share(column, &of, false),
                Merge::RunningShare { of } => self.derive_share(column, &of, true),
                _ => {}
            }
        }
    }

    fn derive_share(&mut self, column: usize, of: &str, is_running: bool) {
        let Some(of) = self.column(of) else { return };
        let whole = self.whole(of);
        let mut above = 0.0;
        for row in 0..self.len {
            let part = self.cell(row, of).number().map(|part| part + above);
            if is_running {
                above = part.unwrap_or(above);
            }
            self.set(row, column, part.map(|part| part * 100.0 / whole).into());
        }
    }

    /// The sum of a column's known cells; in a tree, of its roots.
    pub fn whole(&self, column: usize) -> f64 {
        let is_child = |row| self.get(row, "path").text().is_some_and(|path| path.contains(PATH_SEPARATOR));
        let counted = (0..self.len).filter(|&row| !self.is_tree() || !is_child(row));
        counted.filter_map(|row| self.cell(row, column).number()).sum()
    }
}
