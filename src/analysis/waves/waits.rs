//! Which memory operations each wait waits for, found by replaying a wave's queues.

use super::{Traced, line_keys};
use crate::model::waves::{Line, Purpose, Queue, Wave};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;
use std::collections::VecDeque;

/// Some queues are never waited on. Operations this far back are long done.
const QUEUE_LENGTH: usize = 1024;

/// For a wait and an operation, how many of the operation it waited for, and the cycles put down to that.
type Pairs = HashMap<(u32, u32), (i64, i64)>;

/// A bit for each queue that the line joins or waits on.
fn queues_of(line: &Line) -> u8 {
    let waits = (0..).zip(line.waits).fold(0, |bits, (queue, wait)| bits | u8::from(wait.is_some()) << queue);
    if line.joins != 0 || line.purpose == Purpose::MemoryWait { line.joins | waits } else { 0 }
}

#[inline(never)]
fn replay(wave: &Wave, lines: &[Line], involved: &[u8], pairs: &mut Pairs) {
    let mut queues: [VecDeque<u32>; Queue::COUNT] = Default::default();
    for record in &wave.records {
        let at = record.line;
        let Some(mut left @ 1..) = involved.get(at as usize).copied() else { continue };
        let line = &lines[at as usize];
        // The trace does not say which came back last. The likeliest is the latest in the slowest queue.
        let mut blamed = None;
        while left != 0 {
            let number = left.trailing_zeros() as usize;
            let queue = &mut queues[number];
            left &= left - 1;
            if line.joins >> number & 1 == 1 {
                if queue.len() == QUEUE_LENGTH {
                    queue.pop_front();
                }
                queue.push_back(at);
            }
            let Some(staying) = line.waits[number].map(usize::from) else { continue };
            // Where operations overtake one another, only an empty queue tells which are done.
            if staying == 0 || !queue.iter().any(|&operation| lines[operation as usize].overtakes) {
                let done = queue.len().saturating_sub(staying);
                blamed = blamed.or(done.checked_sub(1).map(|latest| queue[latest]));
                queue.drain(..done).for_each(|operation| pairs.entry((at, operation)).or_default().0 += 1);
            }
        }
        if let Some(operation) = blamed {
            pairs.entry((at, operation)).or_default().1 += i64::from(record.duration);
        }
    }
}

pub fn waits(traced: &Traced) -> Table {
    let columns = [
        Column::same("line", "Line", Unit::Id),
        Column::same("text", "Wait", Unit::Text),
        Column::key("operation_object", "Operation's code object", Unit::Id).in_details(),
        Column::key("operation_address", "Operation's address", Unit::Address).in_details(),
        Column::same("operation_line", "For line", Unit::Id),
        Column::same("operation", "Operation", Unit::Text),
        Column::same("operation_source", "Operation's source", Unit::Text).in_details(),
        Column::sum("hits", "Times", Unit::Count),
        Column::sum("latency", "Waited", Unit::Cycles),
    ];
    let mut table = Table::new(TableId::WAITS, Order::descending("latency"), line_keys().chain(columns));
    let (lines, mut pairs) = (&traced.trace.lines, Pairs::default());
    let involved: Vec<u8> = lines.iter().map(queues_of).collect();
    traced.waves().iter().for_each(|wave| replay(wave, lines, &involved, &mut pairs));
    for ((wait_at, operation_at), (hits, latency)) in pairs {
        let (wait, operation) = (&lines[wait_at as usize], &lines[operation_at as usize]);
        let (number, source) = (traced.line_number(operation_at as usize), traced.source(operation));
        let operation =
            row![operation.code_object, operation.address, number, &operation.text, source.as_ref(), hits, latency];
        table.push(traced.line(wait).chain(row![traced.line_number(wait_at as usize), &wait.text]).chain(operation));
    }
    table
}
