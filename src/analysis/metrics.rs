//! The metrics that a file has, and those of them that the user chose as columns.

use super::launches::own_columns;
use super::{Analysis, Reads, Scope};
use crate::base::{StringId, Terminology};
use crate::model::{ActivityKind, Metric, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

pub const ANALYSES: &[Analysis] =
    &[Analysis::new(TableId::METRICS, Reads::Metrics, |part| part.activities.has(ActivityKind::Kernel), metrics)];

/// The user's, else the vendor's.
pub fn words_of(part: &Part, scope: &Scope) -> Terminology {
    scope.settings.terminology.unwrap_or(part.metrics.words)
}

/// Those that are not columns already.
fn choosable(part: &Part) -> impl Iterator<Item = &Metric> {
    let own: Vec<Column> = own_columns().collect();
    part.metrics.iter().filter(move |metric| own.iter().all(|column| column.id != metric.id))
}

pub fn chosen_metrics<'a>(part: &'a Part, scope: &Scope) -> Vec<&'a Metric> {
    scope.settings.metrics.iter().filter_map(|id| choosable(part).find(|metric| metric.id == *id)).collect()
}

fn kernel_rows(part: &Part) -> impl Iterator<Item = usize> {
    part.activities.rows_of(ActivityKind::Kernel)
}

fn metrics(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::key("name", "Metric", Unit::Text),
        Column::same("label", "Label", Unit::Text),
        Column::same("unit", "Unit", Unit::Text),
        Column::same("words", "Words", Unit::Text).hidden(),
    ];
    let (mut table, words) = (Table::new(TableId::METRICS, Order::ByKey, columns), words_of(part, scope));
    for metric in choosable(part) {
        if kernel_rows(part).any(|row| metric.value(row, &part.strings).is_known()) {
            let unit = String::from(if metric.is_text() { Unit::Text } else { metric.unit.clone() });
            table.push(row![&metric.id, &words.translate(&metric.label), &unit, words.title()]);
        }
    }
    table
}

#[derive(Clone, Copy, Default)]
struct Aggregate {
    weighted: f64,
    weights: f64,
    has_gaps: bool,
}

/// The throughputs, and the chosen metrics that are numbers.
pub fn aggregated<'a>(part: &'a Part, scope: &Scope) -> Vec<&'a Metric> {
    let throughputs = ["compute_pct", "memory_pct"].into_iter().filter_map(|id| part.metrics.find(id));
    throughputs.chain(chosen_metrics(part, scope)).filter(|metric| !metric.is_text()).collect()
}

/// Adds throughputs and the chosen metrics to a table whose rows are those of the kernels in `names`.
///
/// A count gets its mean for one launch and its total. Any other metric gets its mean over time.
pub fn aggregate(table: &mut Table, names: &[StringId], part: &Part, scope: &Scope) {
    let has_durations = part.activities.duration.iter().any(Option::is_some);
    for metric in aggregated(part, scope) {
        let (id, adds_up) = (&metric.id, metric.adds_up());
        if table.column(id).is_some() {
            continue;
        }
        let mut aggregates: HashMap<StringId, Aggregate> = HashMap::default();
        for row in kernel_rows(part) {
            let aggregate = aggregates.entry(part.activities.name[row]).or_default();
            let weight = if adds_up || !has_durations { Some(1) } else { part.activities.duration[row] };
            match metric.get(row).zip(weight) {
                Some((value, weight)) => {
                    aggregate.weighted += value * weight as f64;
                    aggregate.weights += weight as f64;
                }
                None => aggregate.has_gaps = true,
            }
        }
        let label = words_of(part, scope).translate(&metric.label);
        let [weighted, weights, total] = ["weighted", "weights", "total"].map(|what| format!("{id}:{what}"));
        let mean = Merge::Ratio { of: weighted.clone(), per: weights.clone(), times: 1.0 };
        let mean_label = if adds_up { format!("Mean {label}") } else { label.clone() };
        table.add_column(Column::new(id, &mean_label, metric.unit.clone(), mean));
        let mut add = |column, cell: fn(Aggregate) -> Value<'static>| {
            let column = table.add_column(column);
            names.iter().enumerate().for_each(|(row, name)| table.set(row, column, cell(aggregates[name])));
        };
        add(Column::sum(&weighted, "", Unit::Number).hidden(), |it| it.weighted.into());
        add(Column::sum(&weights, "", Unit::Number).hidden(), |it| it.weights.into());
        if adds_up {
            let column = Column::sum(&total, &format!("Total {label}"), metric.unit.clone());
            add(column, |it| (!it.has_gaps).then_some(it.weighted).into());
        }
    }
}
