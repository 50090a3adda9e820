//! Lines two tables up by key.

use crate::base::name_stem;
use crate::table::{Column, Merge, Order, Shown, Table, Unit, Value, row};
use foldhash::HashMap;
use std::borrow::Cow;

pub const ADDED: &str = "added";
pub const REMOVED: &str = "removed";
/// The row is absent from a table that was cut, so it may be in the remainder.
pub const UNKNOWN: &str = "unknown";
pub const WITHIN_SPREAD: &str = "within spread";

/// A change of up to this many standard deviations is noise.
const NOISE_DEVIATIONS: f64 = 2.0;
/// A distribution has shifted if all its quantiles move one way by more than this.
const SHIFT_PCT: f64 = 3.0;

/// The column by which two tables are compared: the sum that orders them, else their first time that is known.
pub fn measure([before, after]: [&Table; 2]) -> Option<&Column> {
    let is_known = |table: &Table, id: &str| table.is_empty() || table.rows().any(|row| table.get(row, id).is_known());
    let is_usable = |column: &&Column| {
        column.merge == Merge::Sum
            && column.unit.is_quantity()
            && is_known(before, &column.id)
            && is_known(after, &column.id)
    };
    let sums = || after.columns().iter().filter(is_usable);
    let ordering = sums().find(|column| after.ordering_column() == Some(&column.id));
    ordering
        .or_else(|| sums().find(|column| matches!(column.unit, Unit::Nanos | Unit::Cycles)))
        .or_else(|| sums().next())
}

/// The table with the rows of names that share a stem added up.
fn by_stem(table: &Table) -> Cow<'_, Table> {
    let Some(name) = table.columns().iter().position(|it| it.merge == Merge::Key && it.unit == Unit::Name) else {
        return Cow::Borrowed(table);
    };
    let mut renamed = table.clone();
    table.rows().for_each(|row| renamed.set(row, name, table.cell(row, name).text().map(name_stem).as_ref().into()));
    Table::merged([renamed]).map_or(Cow::Borrowed(table), Cow::Owned)
}

/// What one run says of a row.
#[derive(Clone, Copy, Default)]
struct Side {
    value: Option<f64>,
    calls: Option<f64>,
    mean: Option<f64>,
    /// Of the value, between recordings of the same work.
    variance: Option<f64>,
    /// The shortest launch, the median and the 95th percentile.
    quantiles: [Option<f64>; 3],
}

impl Side {
    fn of(table: &Table, row: Option<usize>, measure: &str, divisor: f64) -> Self {
        let Some(row) = row else {
            let nothing = (!table.is_cut()).then_some(0.0);
            return Self { value: nothing, calls: nothing, ..Self::default() };
        };
        let number = |id| table.get(row, id).number();
        Self {
            value: number(measure).map(|value| value / divisor),
            calls: number("calls").map(|calls| calls / divisor),
            mean: number(measure).zip(number("timed_calls").or(number("calls"))).map(|(value, calls)| value / calls),
            variance: number("total_variance").map(|variance| variance / divisor.powi(2)),
            quantiles: ["min_ns", "median_ns", "p95_ns"].map(number),
        }
    }

    fn is_within_spread_of(&self, other: &Self) -> Option<bool> {
        let moved = other.value? - self.value?;
        let noise = NOISE_DEVIATIONS * (self.variance? + other.variance?).sqrt();
        // Launches of many sizes make the noise look large, so a shift of the whole distribution is no noise.
        let is_shifted = self.quantiles.into_iter().zip(other.quantiles).all(|(ours, theirs)| {
            ours.zip(theirs).is_some_and(|(ours, theirs)| (theirs - ours) * moved.signum() * 100.0 > ours * SHIFT_PCT)
        });
        Some(self.calls == other.calls && moved != 0.0 && moved.abs() <= noise && !is_shifted)
    }
}

fn columns(keys: &[&Column], measure: &Column, has_calls: bool) -> Vec<Column> {
    let change = if measure.unit == Unit::Nanos { Unit::NanosChange } else { measure.unit.clone() };
    let value = |id, label| Column::same(id, label, measure.unit.clone());
    let sums = [
        value("before", "Before"),
        value("after", "After"),
        Column::same("change", "Change", change),
        Column::same("change_pct", "Change %", Unit::PercentChange),
        Column::same("size", "Size of the change", Unit::Number).hidden(),
        Column::same("status", "Note", Unit::Word),
        Column::same("similar", "Similar to", Unit::Name).in_details(),
    ];
    let calls = [
        Column::same("calls_before", "Calls before", Unit::Count),
        Column::same("calls_after", "Calls after", Unit::Count),
        value("mean_before", "Mean before"),
        value("mean_after", "Mean after"),
    ];
    let keys = keys.iter().map(|&key| Column { shown: Shown::Always, ..key.clone() });
    keys.chain(sums).chain(calls.into_iter().filter(|_| has_calls)).collect()
}

pub fn compare(pair: [&Table; 2], divisors: [f64; 2], match_similar: bool) -> Option<Table> {
    let tables = pair.map(|table| if match_similar { by_stem(table) } else { Cow::Borrowed(table) });
    let pair @ [before, after] = [&*tables[0], &*tables[1]];
    let measure = measure(pair)?;
    let is_key = |table: &Table, id: &str| table.column(id).is_some_and(|at| table.columns()[at].merge == Merge::Key);
    let keys: Vec<&Column> =
        after.columns().iter().filter(|it| is_key(after, &it.id) && is_key(before, &it.id)).collect();
    keys.first()?;
    // Where one format has a key that the other lacks, its rows are added up over that key.
    let tables = pair.map(|table| table.keyed_by(&keys));
    let pair = [&*tables[0], &*tables[1]];

    let mut rows: HashMap<Vec<Option<String>>, [Option<usize>; 2]> = HashMap::default();
    for (side, table) in pair.into_iter().enumerate() {
        for row in table.rows() {
            let key = keys.iter().map(|key| Some(table.get(row, &key.id)).filter(|it| it.is_known()).map(Value::exact));
            rows.entry(key.collect()).or_default()[side] = Some(row);
        }
    }
    let lone_name = |rows: &[Option<usize>; 2]| match *rows {
        [Some(row), None] => Some((0, pair[0].get(row, "name").text()?)),
        [None, Some(row)] => Some((1, pair[1].get(row, "name").text()?)),
        _ => None,
    };
    let mut lone: HashMap<(usize, String), &str> = HashMap::default();
    for (side, name) in rows.values().filter_map(lone_name) {
        lone.entry((side, name_stem(name))).and_modify(|first| *first = name.min(first)).or_insert(name);
    }

    let order = if after.is_tree() { Order::Tree("size".into()) } else { Order::descending("size") };
    let has_calls = measure.id != "calls" && pair.iter().all(|table| table.column("calls").is_some());
    let mut compared = Table::new(after.id, order, columns(&keys, measure, has_calls));
    for rows in rows.values() {
        let [was, is] = [0, 1].map(|side| Side::of(pair[side], rows[side], &measure.id, divisors[side]));
        let change = is.value.zip(was.value).map(|(is, was)| is - was);
        let status = match rows {
            [Some(_), Some(_)] => was.is_within_spread_of(&is).unwrap_or(false).then_some(WITHIN_SPREAD),
            _ if pair[usize::from(rows[1].is_none())].is_cut() => Some(UNKNOWN),
            [None, _] => Some(ADDED),
            [_, None] => Some(REMOVED),
        };
        // A row that a cut table lacks is no larger there than the rows that were kept, which bounds its change.
        let least_change = || {
            let (cut, known) = if rows[0].is_none() { (0, is.value?) } else { (1, was.value?) };
            Some((known - pair[cut].most_of_a_cut_row(&measure.id)? / divisors[cut]).max(0.0))
        };
        let size = if status == Some(UNKNOWN) { least_change() } else { change.map(f64::abs) };
        let similar = lone_name(rows).and_then(|(side, name)| lone.get(&(1 - side, name_stem(name))).copied());
        let percent = change.zip(was.value).map(|(change, was)| if change == 0.0 { 0.0 } else { change * 100.0 / was });
        let (table, row) = rows[1].map(|row| (pair[1], row)).or(rows[0].map(|row| (pair[0], row)))?;
        let values = row![was.value, is.value, change, percent, size, status, similar];
        let calls = row![was.calls, is.calls, was.mean, is.mean];
        compared.push(keys.iter().map(|key| table.get(row, &key.id)).chain(values).chain(calls));
    }
    Table::merged([compared])
}
