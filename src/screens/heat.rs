//! A table with two keys as a grid of values.

use crate::base::grouped;
use crate::catalog::Axes;
use crate::run::Condition;
use crate::table::{Listing, Selection, Sort};
use crate::view::{Heat, HeatAxis, Measure};
use foldhash::HashMap;

/// More would be too small to point at, and slow to send.
const MAX_CELLS: usize = 16_384;
const MAX_ALONG_AN_AXIS: usize = 1024;

/// The known values of a column in order, and each row's place among them.
fn axis(listing: &Listing, column: &str, filter: Condition) -> Option<(HeatAxis, Vec<usize>)> {
    let (table, at) = (&listing.table, listing.table.column(column)?);
    let sorted = Selection { sort: Some(Sort { column: column.into(), descending: false }), ..Selection::default() };
    let (mut names, mut places, mut known) = (Vec::new(), vec![usize::MAX; table.len()], HashMap::default());
    for row in listing.rows(&sorted).into_iter().map(|row| row as usize).filter(|&row| table.cell(row, at).is_known()) {
        let name = table.cell(row, at).exact();
        places[row] = *known.entry(name.clone()).or_insert(names.len());
        names.extend((places[row] == names.len()).then_some(name));
    }
    Some((HeatAxis { label: table.columns()[at].label.clone(), filter, names }, places))
}

/// Nothing for a single row of cells, which the table says as well.
pub fn heat(listing: &Listing, axes: &Axes) -> Option<Heat> {
    let (table, mut note) = (&listing.table, String::new());
    let ((mut down, rows), (mut across, columns)) =
        (axis(listing, axes.down.0, axes.down.1)?, axis(listing, axes.across.0, axes.across.1)?);
    let widest = MAX_ALONG_AN_AXIS.min(MAX_CELLS / down.names.len().clamp(1, MAX_ALONG_AN_AXIS));
    for (axis, most) in [(&mut down, MAX_ALONG_AN_AXIS), (&mut across, widest)] {
        if axis.names.len() > most {
            note += &format!("{}: the first {most} of {} are drawn. ", axis.label, grouped(axis.names.len() as i64));
            axis.names.truncate(most);
        }
    }
    let (height, width) = (down.names.len(), across.names.len());
    let measure = |id: &&str| {
        let (at, mut values) = (table.column(id)?, vec![None; height * width]);
        for row in table.rows().filter(|&row| rows[row] < height && columns[row] < width) {
            values[rows[row] * width + columns[row]] = table.cell(row, at).number();
        }
        let (label, unit) = (table.columns()[at].label.clone(), table.columns()[at].unit.clone());
        values.iter().any(|&value| value > Some(0.0)).then_some(Measure { label, unit, values })
    };
    let measures: Vec<Measure> = axes.measures.iter().filter_map(measure).collect();
    (height > 1 && !measures.is_empty()).then_some(Heat { down, across, measures, note })
}
