//! The spread of one column's values.

use crate::table::{Listing, Selection, readable};
use crate::view::Histogram;

const MAX_BINS: usize = 40;
/// Past this ratio of largest to smallest, even bins would put nearly everything in the first.
const LOGARITHMIC_FROM: f64 = 30.0;

/// Nothing for fewer than two values.
pub fn histogram(listing: &Listing, selection: &Selection, column: &str) -> Option<Histogram> {
    let (table, column) = (&listing.table, listing.table.column(column)?);
    let rows = listing.rows(selection).into_iter().map(|row| row as usize).filter(|row| table.rows().contains(row));
    let values: Vec<f64> = rows.filter_map(|row| table.cell(row, column).number()).collect();
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    if values.len() < 2 {
        return None;
    }
    let logarithmic = low > 0.0 && high / low > LOGARITHMIC_FROM;
    let scale = |value: f64| if logarithmic { value.ln() } else { value };
    let bins = if low == high { 1 } else { (values.len().isqrt() * 2).clamp(8, MAX_BINS) };
    let width = (scale(high) - scale(low)) / bins as f64;
    let mut counts = vec![0; bins];
    values.iter().for_each(|&value| counts[(((scale(value) - scale(low)) / width) as usize).min(bins - 1)] += 1);
    let edges = (0..=bins).map(|bin| scale(low) + width * bin as f64).map(|at| if logarithmic { at.exp() } else { at });
    let edges = edges.map(|edge| readable(edge.into(), &table.columns()[column].unit)).collect();
    Some(Histogram { edges, counts, logarithmic })
}
