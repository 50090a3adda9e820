//! Why each stream waits, by HolisticTraceAnalysis's rule, so that the two tools can be compared.
//!
//! That rule gives a whole gap to one cause. The devices' tables divide a gap more finely.

use super::nanos;
use crate::analysis::Scope;
use crate::model::Part;
use crate::model::sweep::KERNEL_GAP_NS;
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

#[derive(Default)]
struct Stream {
    busy_until: i64,
    activities: usize,
    overlapping: usize,
    busy: i128,
    host_wait: i128,
    kernel_wait: i128,
    other_wait: i128,
}

pub fn streams(part: &Part, _: &Scope) -> Table {
    let activities = &part.activities;
    let mut streams: HashMap<(Option<i32>, Option<i64>), Stream> = HashMap::default();
    for &(start, row) in part.activities_in_order() {
        let row = row as usize;
        let first = || Stream { busy_until: start, ..Stream::default() };
        let stream = streams.entry((activities.device[row], activities.stream[row])).or_insert_with(first);
        let gap = i128::from(start) - i128::from(stream.busy_until);
        if gap < 0 {
            stream.overlapping += 1;
        } else if activities.call_start[row].is_some_and(|call| call > stream.busy_until) {
            stream.host_wait += gap;
        } else if gap < KERNEL_GAP_NS.into() {
            stream.kernel_wait += gap;
        } else {
            stream.other_wait += gap;
        }
        let end = start.saturating_add(activities.duration[row].unwrap_or(0));
        stream.activities += 1;
        stream.busy += i128::from(end.saturating_sub(start.max(stream.busy_until)).max(0));
        stream.busy_until = stream.busy_until.max(end);
    }
    let columns = [
        Column::key("rank", "Rank", Unit::Id),
        Column::key("device", "Device", Unit::Id),
        Column::key("stream", "Stream", Unit::Id),
        Column::sum("activities", "Activities", Unit::Count),
        Column::sum("overlapping", "Overlapping", Unit::Count),
        nanos("busy_ns", "Busy"),
        nanos("host_wait_ns", "Host wait"),
        nanos("kernel_wait_ns", "Kernel wait"),
        nanos("other_wait_ns", "Other wait"),
    ];
    let mut table = Table::new(TableId::STREAMS, Order::ByKey, columns);
    for ((device, number), stream) in streams {
        let Stream { activities, overlapping, busy, host_wait, kernel_wait, other_wait, .. } = stream;
        table.push(row![
            part.rank(),
            device,
            number,
            activities,
            overlapping,
            busy,
            host_wait,
            kernel_wait,
            other_wait
        ]);
    }
    table
}
