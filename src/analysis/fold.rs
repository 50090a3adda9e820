//! Sums a recording's activities a batch at a time, where all of them would not fit in memory.

use super::{Scope, build};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::{Merger, Table, Unit, Value};

const BY_NAME: [&str; 4] = ["kernels", "operators", "steps", "copies"];
const BY_TIME: [&str; 3] = ["totals", "devices", "phases"];

#[derive(Default)]
pub struct Fold {
    sums: [Merger; BY_NAME.len() + BY_TIME.len()],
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

impl Fold {
    /// Takes the part's activities out. A device's batches come in order, and no activity runs across two.
    pub fn take(&mut self, part: &mut Part) {
        let (Some(&device), scope) = (part.activities.device.last(), Scope::default()) else { return };
        let rows = (0..part.activities.len()).filter(|&row| part.activities.device[row] == device);
        let ends = rows.filter_map(|row| Some(part.activities.interval(row)?.1));
        let reached = std::mem::replace(&mut self.reached, ends.max().map(|end| (device, end)));
        for (name, sum) in BY_NAME.iter().chain(&BY_TIME).zip(&mut self.sums) {
            // An instant where the last batch ended makes the gap after it count as idle.
            if let Some((device, end)) = reached.filter(|(last, _)| *last == device && *name == BY_TIME[0]) {
                let instant = Activity::new(ActivityKind::Memory, part.activities.name[0]);
                part.activities.push(Activity { start: Some(end), duration: Some(0), device, ..instant });
            }
            build(name, part, &scope).into_iter().for_each(|table| sum.add(without_samples(table)));
        }
        (part.activities, part.metrics, part.derived) = Default::default();
    }

    /// Gives the part the sums as ready-made tables.
    pub fn finish(self, part: &mut Part) {
        part.tables.extend(self.sums.into_iter().filter_map(Merger::into_table));
        // The longest span is a device's, not a batch's.
        let devices = part.tables.iter().find(|table| table.name == "devices");
        let longest = devices.and_then(|it| it.rows().filter_map(|row| it.get(row, "span_ns").int()).max());
        for table in &mut part.tables {
            table.column("gpu_span_ns").into_iter().for_each(|column| table.set(0, column, longest.into()));
        }
    }
}
