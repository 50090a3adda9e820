//! Splits the time of collectives into transfer and waiting, once the ranks' tables are merged.
//!
//! A collective's kernel spins until the last rank arrives. So the shortest duration among the ranks is about the
//! transfer, and what the others spend beyond it is waiting.

use crate::model::collectives::CollectiveKind;
use crate::table::{Column, Table, Unit, Value};
use foldhash::HashMap;

/// Where the file does not name the group or the step, this share of the pairs must be seen to run at the same time.
const OVERLAPPING_PCT: usize = 90;

/// They stay unknown until [`add_waits`] fills them.
pub fn columns() -> [Column; 5] {
    [
        Column::sum("wait_ns", "Waiting", Unit::Nanos),
        Column::sum("matched_calls", "Calls matched", Unit::Count),
        Column::ratio("transfer_gbps", "Bus GB/s without waiting", Unit::Number, "matched_bus_bytes", "transfer_ns"),
        Column::sum("transfer_ns", "Transfer", Unit::Nanos).in_details(),
        Column::sum("matched_bus_bytes", "Matched bytes on the bus", Unit::Bytes).hidden(),
    ]
}

/// The kind, the group's size and the message's size.
type RowKey<'a> = (Option<&'a str>, Option<i64>, Option<i64>);

fn row_key(table: &Table, row: usize) -> RowKey<'_> {
    (table.get(row, "name").text(), table.get(row, "group_size").int(), table.get(row, "bytes").int())
}

/// The rows of `collective-calls` at each place of one group. There are several where the ranks disagree.
type Places<'a> = HashMap<(Option<&'a str>, Option<i64>), Vec<usize>>;

/// The places at which several ranks meet. There are none if the ranks' sequences disagree anywhere.
fn meetings(calls: &Table, places: Places) -> Vec<Vec<usize>> {
    let number = |row: usize, id: &str| calls.get(row, id).int().unwrap_or_default();
    let has_several_ranks = |rows: &Vec<usize>| rows.iter().map(|&row| number(row, "ranks")).sum::<i64>() > 1;
    let meetings: Vec<Vec<usize>> = places.into_values().filter(has_several_ranks).collect();
    let is_all_to_all = |&row: &usize| calls.get(row, "name").text() == Some(CollectiveKind::AllToAll.name());
    let agree = meetings.iter().all(|rows| rows.len() == 1 || rows.iter().all(is_all_to_all));
    let is_confirmed = |rows: &&Vec<usize>| {
        let last_start = rows.iter().map(|&row| number(row, "start_ns")).max();
        let first_end = rows.iter().map(|&row| number(row, "end_ns")).min();
        number(rows[0], "is_sure") == 1 || last_start <= first_end
    };
    let are_confirmed = meetings.iter().filter(is_confirmed).count() * 100 >= meetings.len() * OVERLAPPING_PCT;
    if agree && are_confirmed { meetings } else { Vec::new() }
}

#[derive(Clone, Copy, Default)]
struct Matched {
    calls: i64,
    wait_ns: i64,
    transfer_ns: i64,
}

/// Gives `collectives` with the columns that need all ranks. Nothing where `calls` cannot tell them.
pub fn add_waits(collectives: &Table, calls: &Table) -> Option<Table> {
    let has_several_ranks = calls.rows().any(|row| calls.get(row, "ranks").int() > Some(1))
        || calls.rows().any(|row| calls.get(row, "last_rank") != calls.get(0, "last_rank"));
    if !has_several_ranks || calls.is_cut() {
        return None;
    }
    let mut groups: HashMap<Option<&str>, Places> = HashMap::default();
    for row in calls.rows() {
        let place = (calls.get(row, "step").text(), calls.get(row, "position").int());
        groups.entry(calls.get(row, "group").text()).or_default().entry(place).or_default().push(row);
    }
    let number = |row: usize, id: &str| calls.get(row, id).int().unwrap_or_default();
    let mut matched: HashMap<RowKey, Matched> = HashMap::default();
    for rows in groups.into_values().flat_map(|places| meetings(calls, places)) {
        let shortest = rows.iter().map(|&row| number(row, "transfer_ns")).min()?;
        for row in rows {
            let transfer_ns = shortest.saturating_mul(number(row, "ranks"));
            let sum = matched.entry(row_key(calls, row)).or_default();
            sum.calls = sum.calls.saturating_add(number(row, "ranks"));
            sum.transfer_ns = sum.transfer_ns.saturating_add(transfer_ns);
            sum.wait_ns = sum.wait_ns.saturating_add(number(row, "total_ns").saturating_sub(transfer_ns));
        }
    }

    let mut table = collectives.clone();
    for row in collectives.rows() {
        let sum = matched.get(&row_key(collectives, row));
        let bus_bytes = collectives.get(row, "bus_bytes").number().zip(collectives.get(row, "calls").number());
        let values: [(&str, Value); 4] = [
            ("wait_ns", sum.map(|sum| sum.wait_ns).into()),
            ("matched_calls", sum.map_or(0, |sum| sum.calls).into()),
            ("transfer_ns", sum.map(|sum| sum.transfer_ns).into()),
            (
                "matched_bus_bytes",
                sum.zip(bus_bytes).map(|(sum, (bytes, calls))| (bytes * sum.calls as f64 / calls).round()).into(),
            ),
        ];
        for (id, value) in values {
            table.set(row, collectives.column(id)?, value);
        }
    }
    Some(table.finished())
}
