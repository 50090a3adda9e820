//! The peak of each device's memory, and the operators whose allocations make it up.

use super::filtered_part::window;
use super::{Analysis, Reads, Scope};
use crate::base::StringId;
use crate::model::{Allocation, Part, SpanKind, memory_device_name};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, row};
use foldhash::HashMap;
use std::collections::BTreeMap;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::MEMORY, Reads::AndFilters, |part| !part.allocations.is_empty(), memory),
    Analysis::new(
        TableId::MEMORY_HOLDERS,
        Reads::AndFilters,
        |part| part.allocations.address.iter().any(Option::is_some),
        holders,
    ),
];

/// These allocate for the operator around them.
const ALLOCATORS: [&str; 6] = [
    "aten::empty",
    "aten::empty_strided",
    "aten::empty_like",
    "aten::resize_",
    "aten::new_empty",
    "aten::new_empty_strided",
];

#[derive(Default)]
struct Peak {
    /// The row of the event after which most memory is in use.
    event: usize,
    allocated: Option<i64>,
    reserved: Option<i64>,
    /// Since the recording began.
    growth: i64,
    allocations: u64,
}

/// By device. What is in use when the filter's time begins counts too.
fn peaks(part: &Part, scope: &Scope) -> BTreeMap<Option<i32>, Peak> {
    let (from, to) = window(part, scope);
    let is_wanted = |event: &Allocation| {
        from < to && scope.filter().device.is_none_or(|only| event.device.map(i64::from) == Some(only))
    };
    let mut peaks: BTreeMap<Option<i32>, Peak> = BTreeMap::new();
    let mut growth: HashMap<Option<i32>, i64> = HashMap::default();
    for (row, event) in part
        .allocations
        .iter()
        .enumerate()
        .take_while(|(_, event)| event.time < to)
        .filter(|(_, event)| is_wanted(event))
    {
        let grown = growth.entry(event.device).or_default();
        *grown = grown.saturating_add(event.bytes);
        let peak = peaks.entry(event.device).or_default();
        if event.time < from {
            *peak = Peak {
                event: row,
                allocated: event.allocated,
                reserved: event.reserved,
                growth: *grown,
                allocations: 0,
            };
            continue;
        }
        if (event.allocated, *grown) > (peak.allocated, peak.growth) {
            peak.event = row;
        }
        peak.allocated = peak.allocated.max(event.allocated);
        peak.reserved = peak.reserved.max(event.reserved);
        peak.growth = peak.growth.max(*grown);
        peak.allocations += u64::from(event.bytes > 0);
    }
    peaks
}

fn memory(part: &Part, scope: &Scope) -> Table {
    let most = |id, label| Column::new(id, label, Unit::Bytes, Merge::Max);
    let columns = [
        Column::key("rank", "Rank", Unit::Id),
        Column::key("device", "Device", Unit::Id).in_details(),
        Column::same("name", "Memory", Unit::Name),
        most("peak_allocated_bytes", "Peak allocated"),
        most("peak_reserved_bytes", "Peak reserved"),
        most("peak_growth_bytes", "Most growth in the recording"),
        Column::same("peak_at_ns", "Peak at", Unit::Moment),
        Column::sum("allocations", "Allocations", Unit::Count),
    ];
    let mut table = Table::new(TableId::MEMORY, Order::descending("peak_allocated_bytes"), columns);
    for (device, peak) in peaks(part, scope) {
        let (name, moment) = (memory_device_name(device), part.moment(part.allocations.time[peak.event]));
        table.push(row![
            part.rank(),
            device,
            &name,
            peak.allocated,
            peak.reserved,
            peak.growth,
            moment,
            peak.allocations
        ]);
    }
    table
}

/// The innermost operator around an allocation that does more than allocate.
fn allocating_operator(part: &Part, event: Allocation) -> Option<usize> {
    let spans = &part.spans;
    let track_start = spans.track.partition_point(|&track| track < event.track);
    let track_end = spans.track.partition_point(|&track| track <= event.track);
    let begun = spans.start[track_start..track_end].partition_point(|&start| start <= event.time);
    let latest = track_start + begun.checked_sub(1)?;
    let around = [latest].into_iter().chain(part.ancestors(latest));
    let operators: Vec<usize> =
        around.filter(|&span| spans.kind[span] == SpanKind::Operator && event.time <= spans.end(span)).collect();
    let does_more = |span: &&usize| !ALLOCATORS.contains(&part.strings.text(spans.name[**span]));
    operators.iter().find(does_more).or(operators.last()).copied()
}

fn holders(part: &Part, scope: &Scope) -> Table {
    let columns = [
        Column::key("name", "Allocated in", Unit::Name),
        Column::key("rank", "Rank", Unit::Id),
        Column::key("memory", "Memory", Unit::Word),
        Column::sum("bytes", "Held at the peak", Unit::Bytes),
        Column::sum("allocations", "Allocations", Unit::Count),
    ];
    let mut table = Table::new(TableId::MEMORY_HOLDERS, Order::descending("bytes"), columns);
    for (device, peak) in peaks(part, scope) {
        let mut live: HashMap<u64, Allocation> = HashMap::default();
        for event in part.allocations.iter().take(peak.event + 1).filter(|event| event.device == device) {
            match event.address {
                Some(address) if event.bytes > 0 => _ = live.insert(address, event),
                Some(address) => _ = live.remove(&address),
                None => {}
            }
        }
        let mut held: HashMap<StringId, (i64, u64)> = HashMap::default();
        for &event in live.values() {
            let operator = allocating_operator(part, event).map_or(StringId::NONE, |span| part.spans.name[span]);
            let (bytes, count) = held.entry(operator).or_default();
            *bytes = bytes.saturating_add(event.bytes);
            *count += 1;
        }
        let memory = memory_device_name(device);
        let mut older = peak.allocated.unwrap_or(0);
        for (operator, (bytes, count)) in held {
            older = older.saturating_sub(bytes);
            table.push(row![
                part.strings.get(operator).unwrap_or("(outside operators)"),
                part.rank(),
                &memory,
                bytes,
                count
            ]);
        }
        if older > 0 {
            table.push(row!["(before the recording)", part.rank(), &memory, older]);
        }
    }
    table
}
