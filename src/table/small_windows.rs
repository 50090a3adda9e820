//! The small windows that are drawn as something other than a grid.

use super::{Cell, Listing, Selection, Shown, Window};

/// A picture of a tree leaves out the nodes below this share of the whole.
const SMALLEST_DRAWN_PCT: f64 = 0.05;

impl Listing {
    /// The one row of a table of totals.
    pub fn totals(&self) -> Window {
        self.window(&Selection::default(), 0, 1)
    }

    /// The nodes of a tree that are large enough to draw, with every column.
    pub fn breakdown(&self) -> Window {
        self.breakdown_of(&Selection::default())
    }

    /// Like [`Self::breakdown`], of the nodes that pass a selection's filter and those above them.
    pub fn breakdown_of(&self, selection: &Selection) -> Window {
        let passing =
            self.rows(&Selection { filter: selection.filter.clone(), unfolded: true, ..Selection::default() });
        let passing = passing.into_iter().map(|row| row as usize).filter(|row| self.table.rows().contains(row));
        let share = |row| self.table.get(row, "share_pct").number().unwrap_or(0.0);
        let drawn: Vec<usize> = passing.filter(|&row| share(row) >= SMALLEST_DRAWN_PCT).collect();
        self.excerpt(&drawn)
    }

    /// A row's name, and its other known values.
    pub fn facts(&self, row: usize) -> (Option<Cell>, Window) {
        let mut window = self.excerpt(&[row]);
        let cells = std::mem::take(&mut window.rows[0].cells);
        let mut subject = None;
        for (column, cell) in std::mem::take(&mut window.columns).into_iter().zip(cells) {
            if subject.is_none() && column.unit.is_text() && column.shown == Shown::Always {
                subject = Some(cell);
            } else if column.shown == Shown::Always || (column.shown == Shown::InDetails && !cell.exact.is_empty()) {
                window.columns.push(column);
                window.rows[0].cells.push(cell);
            }
        }
        (subject, window)
    }
}
