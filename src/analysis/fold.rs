//! Sums a recording's activities a batch at a time, where all of them would not fit in memory.

use super::{Scope, build, devices, kernels, steps};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::{Merger, Table, TableId, Unit, Value};

const BY_NAME: [TableId; 4] = [TableId::KERNELS, TableId::CLASSES, TableId::OPERATORS, TableId::COPIES];
const BY_TIME: [TableId; 2] = [TableId::DEVICES, TableId::PHASES];

#[derive(Default)]
pub struct Fold {
    by_name: [Merger; BY_NAME.len()],
    by_time: [Merger; BY_TIME.len()],
    totals: Merger,
    /// The device of the last batch, and when its work ended.
    reached: Option<(Option<i32>, i64)>,
}

/// Samples grow with the launches, so percentiles stay unknown.
fn without_samples(mut table: Table) -> Table {
    if let Some(samples) = table.columns().iter().position(|column| column.unit == Unit::Samples) {
        table.rows().for_each(|row| table.set(row, samples, Value::Unknown));
    }
    table
}

fn add_tables(ids: &[TableId], sums: &mut [Merger], part: &Part) {
    for (&id, sum) in ids.iter().zip(sums) {
        for table in build(id, part, &Scope::default()).unwrap_or_default() {
            sum.add(without_samples(table));
        }
    }
}

impl Fold {
    /// Takes the part's activities out. A device's batches come in order, and no activity runs across two.
    pub fn take(&mut self, part: &mut Part) {
        let Some(&device) = part.activities.device.last() else { return };
        part.classify();
        part.summed_step_work = part.step_work();
        part.is_summed = true;
        add_tables(&BY_NAME, &mut self.by_name, part);
        self.totals.add(kernels::totals(part, &Scope::default()));

        let rows = (0..part.activities.len()).filter(|&row| part.activities.device[row] == device);
        let ends = rows.filter_map(|row| Some(part.activities.interval(row)?.1));
        let reached = std::mem::replace(&mut self.reached, ends.max().map(|end| (device, end)));
        // An instant where the last batch ended makes the gap after it count as idle.
        if let Some((device, end)) = reached.filter(|(last, _)| *last == device) {
            let instant = Activity::new(ActivityKind::Memory, part.activities.name[0]);
            part.activities.push(Activity { start: Some(end), duration: Some(0), device, ..instant });
        }
        add_tables(&BY_TIME, &mut self.by_time, part);
        self.totals.add(devices::totals(part, &Scope::default()));
        (part.activities, part.metrics, part.derived) = Default::default();
    }

    /// Gives the part the sums as ready-made tables.
    pub fn finish(self, part: &mut Part) {
        let sums = self.by_name.into_iter().chain(self.by_time).chain([self.totals]);
        part.tables.extend(sums.filter_map(Merger::into_table));
        if !part.steps().is_empty() {
            part.tables.push(steps::steps(part, &Scope::default()));
        }
        // The longest span is a device's, not a batch's.
        let devices = part.tables.iter().find(|table| table.id == TableId::DEVICES);
        let longest = devices.and_then(|it| it.rows().filter_map(|row| it.get(row, "span_ns").int()).max());
        for table in part.tables.iter_mut().filter(|table| table.id == TableId::TOTALS) {
            for column in ["gpu_span_ns", "steady_span_ns"].map(|id| table.column(id)).into_iter().flatten() {
                table.set(0, column, longest.into());
            }
        }
    }
}
