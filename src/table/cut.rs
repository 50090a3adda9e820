//! Cutting a table to its top rows, with the rest kept as one row so that totals stay right.

use super::{Merge, Order, Table, Value};
use crate::base::child_path;

/// The name of the row that stands for the rows that were cut.
const REMAINDER: &str = "(the rest)";

/// A tree is the run's overview, so it is cut only where it is large.
const SMALLEST_CUT_TREE: usize = 100;

impl Table {
    /// The first `top` rows of a finished table, and one for the rest.
    pub fn cut(&self, top: usize) -> Table {
        let top = if self.is_tree() { top.max(SMALLEST_CUT_TREE) } else { top };
        if self.rows().len() <= top || self.order == Order::Single {
            return self.clone();
        }
        if self.is_tree() {
            return self.cut_tree(top);
        }
        let (mut cut, sources) = (self.empty_copy(), self.sources_in(self));
        for row in 0..=top {
            cut.copy_row(self, row, &sources);
        }
        (top + 1..self.len).for_each(|row| cut.merge_row(top, self, row, &sources));
        cut.mark_remainder();
        cut.rest_may_be_larger = self.rest_may_be_larger;
        cut.finished()
    }

    pub(super) fn fold_into_remainder(&mut self, kept: &[u32], folded: &[u32], remainders: &[Table]) {
        let (mut result, sources) = (self.empty_copy(), self.sources_in(self));
        for &row in kept {
            result.copy_row(self, row as usize, &sources);
        }
        let earlier = remainders.iter().map(|table| (table, 0));
        for (table, row) in earlier.chain(folded.iter().map(|&row| (&*self, row as usize))) {
            let sources = result.sources_in(table);
            if result.len == kept.len() {
                result.copy_row(table, row, &sources);
            } else {
                result.merge_row(kept.len(), table, row, &sources);
            }
        }
        result.mark_remainder();
        *self = result;
    }

    fn mark_remainder(&mut self) {
        let row = self.len - 1;
        let name = self.columns.iter().position(|column| column.unit.is_text());
        for column in 0..self.columns.len() {
            if Some(column) == name {
                self.set(row, column, REMAINDER.into());
            } else if matches!(self.columns[column].merge, Merge::Key | Merge::Same) {
                self.set(row, column, Value::Unknown);
            }
        }
        self.has_remainder = true;
    }

    /// Keeps the largest nodes. Each gets one more child for those of its children that went.
    fn cut_tree(&self, top: usize) -> Table {
        let (Order::Tree(size), Some(path)) = (&self.order, self.column("path")) else { return self.clone() };
        let parents = self.parents();
        let mut by_size: Vec<usize> = self.rows().collect();
        let size = |row: usize| self.get(row, size).number().unwrap_or(0.0);
        by_size.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        let mut kept = vec![false; self.len];
        for &row in &by_size[..top] {
            std::iter::successors(Some(row), |&row| parents[row]).for_each(|row| kept[row] = true);
        }
        let (mut cut, sources) = (self.empty_copy(), self.sources_in(self));
        for row in self.rows().filter(|&row| parents[row].is_none_or(|parent| kept[parent])) {
            let copy = cut.copy_row(self, row, &sources);
            if !kept[row] {
                let parent = parents[row].and_then(|parent| self.cell(parent, path).text());
                cut.set(copy, path, (&child_path(parent.unwrap_or_default(), REMAINDER)).into());
                if let Some(own) = cut.column("self_ns") {
                    cut.set(copy, own, self.get(row, "total_ns"));
                }
            }
        }
        Table::merged([cut]).unwrap_or_else(|| self.clone())
    }
}
