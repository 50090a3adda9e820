//! The columns that are computed from others once rows have been merged.

use super::{Cells, Merge, Table, Value};
use crate::base::PATH_SEPARATOR;

/// Interpolates between the two nearest samples, as NumPy does by default.
fn percentile(sorted: &[i64], percent: f64) -> f64 {
    let place = (sorted.len() - 1) as f64 * percent.clamp(0.0, 100.0) / 100.0;
    let (below, above) = (sorted[place.floor() as usize] as f64, sorted[place.ceil() as usize] as f64);
    ((below + (above - below) * place.fract()) * 1000.0).round() / 1000.0
}

impl Table {
    pub(super) fn derive_within_rows(&mut self) {
        for cells in &mut self.cells {
            if let Cells::Samples(cells) = cells {
                cells.iter_mut().for_each(|samples| samples.sort_unstable());
            }
        }
        for column in 0..self.columns.len() {
            match self.columns[column].merge.clone() {
                Merge::Ratio { of, per, times } => {
                    let Some((of, per)) = self.column(&of).zip(self.column(&per)) else { continue };
                    for row in 0..self.len {
                        let operands = self.cell(row, of).number().zip(self.cell(row, per).number());
                        self.set(row, column, operands.map(|(of, per)| of * times / per).into());
                    }
                }
                Merge::Difference { of, less } => {
                    let Some((of, less)) = self.column(&of).zip(self.column(&less)) else { continue };
                    for row in 0..self.len {
                        let operands = self.cell(row, of).number().zip(self.cell(row, less).number());
                        self.set(row, column, operands.map(|(of, less)| of - less).into());
                    }
                }
                Merge::Percentile { of, percent } => {
                    let Some(of) = self.column(&of) else { continue };
                    for row in 0..self.len {
                        if let Value::Samples(samples) = self.cell(row, of) {
                            self.set(row, column, percentile(samples, percent).into());
                        }
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn derive_across_rows(&mut self) {
        for column in 0..self.columns.len() {
            match &self.columns[column].merge.clone() {
                Merge::Position => self.rows().for_each(|row| self.set(row, column, row.into())),
                merge @ (Merge::Share { of } | Merge::RunningShare { of }) => {
                    let Some(of) = self.column(of) else { continue };
                    let (whole, mut above) = (self.whole(of), 0.0);
                    for row in 0..self.len {
                        let part = self.cell(row, of).number().map(|part| part + above);
                        if matches!(merge, Merge::RunningShare { .. }) {
                            above = part.unwrap_or(above);
                        }
                        self.set(row, column, part.map(|part| part * 100.0 / whole).into());
                    }
                }
                _ => {}
            }
        }
    }

    /// The sum of a column's known cells; in a tree, of its roots.
    pub fn whole(&self, column: usize) -> f64 {
        let is_child = |row| self.get(row, "path").text().is_some_and(|path| path.contains(PATH_SEPARATOR));
        let counted = (0..self.len).filter(|&row| !self.is_tree() || !is_child(row));
        counted.filter_map(|row| self.cell(row, column).number()).sum()
    }
}
