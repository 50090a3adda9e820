//! Adds up a table's rows by one of its columns, as the reader asks.

use super::{Column, Merge, Order, Shown, Table, Unit, Value};

/// These count distinct things, which several rows may share.
const DISTINCT_COUNTS: [&str; 2] = ["units", "ranks"];
/// A comparison states these for each row, and they add up.
const COMPARED_SUMS: [&str; 5] = ["before", "after", "change", "calls_before", "calls_after"];

impl Table {
    pub(super) fn can_group_by(&self, at: usize) -> bool {
        let column = &self.columns[at];
        let is_label = !column.unit.is_quantity()
            && !matches!(column.unit, Unit::Moment | Unit::Samples | Unit::Sketch | Unit::Address);
        let is_setting =
            column.unit == Unit::Count && column.merge == Merge::Same && !COMPARED_SUMS.contains(&&*column.id);
        let is_unique = column.merge == Merge::Position || self.key_columns() == [at];
        // The rows that a cut table has added up belong to no one group.
        let has_plain_rows = !self.is_tree() && !self.is_cut();
        (is_label || is_setting) && !is_unique && has_plain_rows && column.shown != Shown::Never
    }

    /// The columns of the groups, each with the column that it is made of. What cannot be added up is left out.
    pub(super) fn added_up_columns(&self) -> Vec<(Column, usize)> {
        // Rows that have a self time lie inside one another, so their totals would count twice.
        let is_nested = self.column("self_ns").is_some();
        let mut columns = Vec::new();
        for (at, column) in self.columns.iter().enumerate() {
            let merged_by = |merge| Column { merge, ..column.clone() };
            let id = column.id.as_str();
            match &column.merge {
                _ if DISTINCT_COUNTS.contains(&id) || !column.unit.is_quantity() => {}
                _ if is_nested && column.unit == Unit::Nanos && id != "self_ns" => {}
                Merge::Share { of } if is_nested && of != "self_ns" => {}
                Merge::Same if id == "duration_ns" => {
                    columns.push((Column::total("Total"), at));
                    columns.push((Column::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "rows"), at));
                    columns.push((Column::new("min_ns", "Min", Unit::Nanos, Merge::Min), at));
                    columns.push((Column::new("max_ns", "Max", Unit::Nanos, Merge::Max), at));
                }
                Merge::Same if id == "change_pct" => {
                    columns.push((
                        merged_by(Merge::Ratio { of: "change".into(), per: "before".into(), times: 100.0 }),
                        at,
                    ));
                }
                Merge::Same if COMPARED_SUMS.contains(&id) => columns.push((merged_by(Merge::Sum), at)),
                // A share stays one of the whole table, whatever the filter leaves.
                Merge::Share { .. } => columns.push((merged_by(Merge::Sum), at)),
                Merge::Sum | Merge::Min | Merge::Max | Merge::Ratio { .. } => columns.push((column.clone(), at)),
                _ => {}
            }
        }
        let ids: Vec<String> = columns.iter().map(|(column, _)| column.id.clone()).chain(["rows".into()]).collect();
        columns.retain(|(column, _)| match &column.merge {
            Merge::Ratio { of, per, .. } => ids.contains(of) && ids.contains(per),
            _ => true,
        });
        columns
    }

    /// One row for each value that the column `by` has in these rows.
    pub(super) fn grouped(&self, by: usize, rows: &[u32]) -> Table {
        let key = Column { merge: Merge::Key, shown: Shown::Always, ..self.columns[by].clone() };
        let added_up = self.added_up_columns();
        let is_kept = |id: &&str| added_up.iter().any(|(column, _)| column.id == *id);
        let own_order = self.ordering_column().map(String::as_str);
        let order = own_order.into_iter().chain(["total_ns", "self_ns", "after"]).find(is_kept).unwrap_or("rows");

        let columns = [key, Column::sum("rows", "Rows", Unit::Count)];
        let columns = columns.into_iter().chain(added_up.iter().map(|(column, _)| column.clone()));
        let mut groups = Table::new(self.id, Order::descending(order), columns);
        for row in rows.iter().map(|&row| row as usize) {
            let given = added_up.iter().filter(|(column, _)| !column.merge.is_derived());
            groups
                .push([self.cell(row, by), Value::Int(1)].into_iter().chain(given.map(|&(_, at)| self.cell(row, at))));
        }
        Table::merged([groups]).expect("one table was given")
    }
}
