//! A choice of rows, held as runs: those in a range of time lie mostly side by side, and are copied a run at a time.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct RowRanges(Vec<Range<usize>>);

impl RowRanges {
    /// The rows below `count` that pass.
    #[inline(always)]
    pub fn of(count: usize, passes: impl Fn(usize) -> bool) -> Self {
        let (mut runs, mut start) = (Vec::new(), 0);
        for row in 0..count {
            if !passes(row) {
                if start < row {
                    runs.push(start..row);
                }
                start = row + 1;
            }
        }
        runs.push(start..count);
        Self(runs)
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    pub fn gather<T: Copy>(&self, column: &[T]) -> Vec<T> {
        let mut gathered = Vec::with_capacity(self.0.iter().map(Range::len).sum());
        self.0.iter().for_each(|run| gathered.extend_from_slice(&column[run.clone()]));
        gathered
    }
}
