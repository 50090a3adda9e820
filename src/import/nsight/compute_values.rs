//! The values that `ncu` prints, as text or as CSV, brought back to their base units.

use super::labels::{base_unit, metric_id};
use crate::import::gpu::notation::{Decimal, EITHER_MARK, NO_MARKS, is_missing};
use crate::import::gpu::summed::{Subject, Sum, Sums};
use crate::import::gpu::{kernel_name, nvidia, set_text, shape};
use crate::model::Part;
use crate::table::{Column, Order, Table, TableId, Unit, readable, row};
use foldhash::HashMap;

/// A printed value in its base unit. One that is scaled or a percentage has decimals, and never thousands alone.
fn measured(text: &str, (unit, power): &(Unit, i32)) -> Option<Decimal> {
    let marks = if *power != 0 || *unit == Unit::Percent { EITHER_MARK } else { NO_MARKS };
    Some(Decimal::parse(text, marks)?.times_ten_to(*power))
}

/// From `(32, 32, 1)`.
pub fn written_shape(text: &str) -> [u32; 3] {
    let mut axes = text.trim_matches(['(', ')']).split(',').map(|axis| axis.trim().parse().ok());
    shape([(); 3].map(|()| axes.next().flatten()))
}

/// From a compute capability such as `8.9`.
pub fn set_architecture(part: &mut Part, activity: usize, capability: &str) {
    if let Some(number) = Decimal::parse(capability, EITHER_MARK).and_then(|it| it.times_ten_to(1).int()) {
        set_text(part, activity, "architecture", &format!("sm_{number}"));
    }
}

/// `unit` is the base unit, and the power of ten that leads there.
pub fn set_metric(part: &mut Part, activity: usize, label: &str, unit: &(Unit, i32), text: &str) {
    let id = metric_id(label, &unit.0);
    if has_unknown_unit(id, &unit.0, part) {
        return;
    }
    let metric = part.metrics.define_counter(id, || unit.0.clone());
    if id != label {
        part.metrics.relabel(metric, label);
    }
    if is_missing(text) {
        return;
    }
    // Some instanced metrics print their total, then each instance in brackets.
    let number = measured(text, unit).or_else(|| measured(text.split_once(" (")?.0, unit));
    match number {
        Some(number) => part.metrics.set(metric, activity, number.float()),
        None => part.metrics.set_text(metric, activity, part.strings.intern(text)),
    }
    if id != nvidia::DURATION {
        return;
    }
    if part.metrics.at(metric).get(activity).is_none() {
        part.notices().add("unreadable-number", || "A launch's duration is no number, so it is unknown.".into());
    } else if unit.1 > 0 && !has_more_than_two_decimals(text) {
        note_rounding(part);
    }
}

/// A time or a rate that cannot be brought to its base unit would be off by a power of 1000.
fn has_unknown_unit(id: &str, unit: &Unit, part: &mut Part) -> bool {
    let Unit::Other(written) = unit else { return false };
    let is_scaled = matches!(nvidia::unit_of(id), Unit::Nanos | Unit::Hertz | Unit::BytesPerSecond);
    part.notices().add_many("unknown-unit", is_scaled.into(), || {
        format!("The unit “{written}” of {id} is none that `ncu` prints, so its value is unknown.")
    });
    is_scaled
}

fn has_more_than_two_decimals(text: &str) -> bool {
    text.rsplit_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() > 2)
}

fn note_rounding(part: &mut Part) {
    if !part.notices().iter().any(|notice| notice.code == "scaled-values") {
        part.notices().add("scaled-values", || {
            "Its values were scaled and rounded to two decimals, so differences under 1% mean nothing. For exact \
             ones give the .ncu-rep file, or add `--print-units base`."
                .into()
        });
    }
}

/// The page with a row for each kernel, grid, block and metric, and no single launches.
#[derive(Default)]
pub struct Summary {
    /// By process, kernel, grid, block and device.
    groups: HashMap<Vec<String>, Sum>,
    metrics: Option<Table>,
}

/// One metric of a group of launches, as it is printed.
pub struct SummaryRow<'a> {
    pub process: &'a str,
    pub kernel: &'a str,
    pub grid: &'a str,
    pub block: &'a str,
    pub device: &'a str,
    pub calls: i64,
    pub label: &'a str,
    pub unit: &'a str,
    /// The minimum, the maximum and the average.
    pub values: [&'a str; 3],
}

impl Summary {
    pub fn add(&mut self, row: SummaryRow, part: &mut Part) {
        let SummaryRow { process, kernel, grid, block, device, calls, label, unit, values } = row;
        let name = kernel_name(part, kernel);
        let name = part.strings.text(name).to_owned();
        let group = [process, kernel, grid, block, device].map(String::from);
        let sum =
            self.groups.entry(group.into()).or_insert_with(|| Sum { name: name.clone(), calls, ..Sum::default() });
        let unit = base_unit(unit);
        let id = metric_id(label, &unit.0);
        if has_unknown_unit(id, &unit.0, part) {
            return;
        }
        let [min, max, mean] = values.map(|text| measured(text, &unit));
        if id == nvidia::DURATION {
            sum.total_ns = mean.map(|mean| (mean.float() * calls as f64).round() as i64);
            sum.min_ns = min.and_then(Decimal::int);
            sum.max_ns = max.and_then(Decimal::int);
            if unit.1 > 0 {
                note_rounding(part);
            }
        }
        if mean.is_none() {
            return;
        }
        let [min, max, mean] = [min, max, mean].map(|value| value.map(Decimal::float));
        let shown = |value: Option<f64>| readable(value.into(), &unit.0);
        let shown_mean = shown(mean);
        let spread = format!("{} to {}", shown(min), shown(max));
        let base = String::from(unit.0.clone());
        let table = self.metrics.get_or_insert_with(metrics_table);
        table.push(row![&name, grid, block, calls, label, &shown_mean, &spread, &base, mean, min, max]);
    }

    pub fn stand_in(self, part: &mut Part) {
        let mut sums = Sums::default();
        for sum in self.groups.into_values() {
            sums.add(Subject::Kernels, sum);
        }
        sums.stand_in(part);
        part.tables.extend(self.metrics);
    }
}

fn metrics_table() -> Table {
    let text = |id, label| Column::same(id, label, Unit::Text);
    let number = |id, label| Column::same(id, label, Unit::Number).in_details();
    let columns = [
        Column::same("name", "Kernel", Unit::Name),
        text("grid", "Grid"),
        text("block", "Block"),
        Column::same("calls", "Calls", Unit::Id),
        text("metric", "Metric"),
        text("value", "Mean"),
        text("range", "Range"),
        text("unit", "Base unit").in_details(),
        number("mean", "Mean, in the base unit"),
        number("min", "Least"),
        number("max", "Most"),
    ];
    Table::new(TableId::KERNEL_METRICS, Order::Given, columns)
}
