//! Wave time by the class of instruction that it went to.

use super::Traced;
use crate::analysis::phases::Tone;
use crate::base::child_path;
use crate::model::waves::{Category, Line, LineCost, Purpose, Queue, Record, WaveTrace};
use crate::table::{Column, Order, Table, TableId, Unit, row};
use crate::view::Hue;
use foldhash::HashMap;

const IDLE: &str = "Idle between instructions";

pub fn style(purpose: Purpose) -> (&'static str, Hue) {
    match purpose {
        Purpose::Matrix => ("Matrix", Hue::Indigo),
        Purpose::Vector => ("Vector ALU", Hue::Blue),
        Purpose::Scalar => ("Scalar ALU", Hue::Teal),
        Purpose::Branch => ("Branches", Hue::Teal),
        Purpose::ScalarMemory => ("Scalar memory", Hue::Teal),
        Purpose::VectorMemory => ("Vector memory", Hue::Green),
        Purpose::Lds => ("LDS", Hue::Purple),
        Purpose::MemoryWait => ("Memory waits", Hue::Yellow),
        Purpose::Barrier => ("Barriers", Hue::Orange),
        Purpose::Other => ("Other", Hue::Grey),
    }
}

/// An unstitched record has only its category to go by.
pub fn purpose_of(trace: &WaveTrace, record: &Record) -> Purpose {
    trace.line_of(record).map_or_else(
        || match record.category {
            Category::Vector => Purpose::Vector,
            Category::Scalar => Purpose::Scalar,
            Category::ScalarMemory => Purpose::ScalarMemory,
            Category::VectorMemory | Category::Flat | Category::RayTracing => Purpose::VectorMemory,
            Category::Lds => Purpose::Lds,
            Category::BranchTaken | Category::BranchNotTaken => Purpose::Branch,
            Category::Immediate | Category::Message | Category::Trap | Category::Unknown => Purpose::Other,
        },
        |line| line.purpose,
    )
}

/// What divides a class, where stall and issue do not.
fn detail(line: &Line) -> Option<&str> {
    let waits_on = |queues: &[Queue]| queues.iter().any(|&queue| line.waits[queue as usize].is_some());
    let vector = waits_on(&[Queue::Load, Queue::Store, Queue::Sample, Queue::RayTracing]);
    match (line.purpose, vector, waits_on(&[Queue::Lds, Queue::Scalar])) {
        (Purpose::MemoryWait, true, true) => Some("On several kinds"),
        (Purpose::MemoryWait, true, false) => Some("On vector memory"),
        (Purpose::MemoryWait, false, true) => Some("On LDS or scalar memory"),
        (Purpose::MemoryWait | Purpose::Barrier | Purpose::Other, ..) => line.text.split(' ').next(),
        _ => None,
    }
}

pub fn phases(Traced { trace, .. }: &Traced) -> Table {
    let mut costs: HashMap<(Purpose, Option<&str>), LineCost> = HashMap::default();
    let mut idle = 0_i64;
    for (line, &cost) in trace.lines.iter().zip(&trace.costs) {
        *costs.entry((line.purpose, detail(line))).or_default() += cost;
        idle = idle.saturating_add(cost.idle);
    }
    // A line's idle time takes in the unstitched records before it, which have their own classes here.
    if trace.waves.iter().any(|wave| wave.lineless.0 > 0) {
        idle = 0;
        for wave in &trace.waves {
            let mut busy_until = wave.begin;
            for record in &wave.records {
                idle += (record.time - busy_until).max(0);
                busy_until = busy_until.max(record.finish());
                if trace.line_of(record).is_none() {
                    let purpose = purpose_of(trace, record);
                    let detail =
                        if record.category == Category::Trap { "Traps" } else { "Unstitched waits and messages" };
                    *costs.entry((purpose, (purpose == Purpose::Other).then_some(detail))).or_default() +=
                        record.cost();
                }
            }
        }
    }

    let columns = [
        Column::key("path", "Class", Unit::Path),
        Column::sum("cycles", "Total", Unit::Cycles),
        Column::share("cycles"),
        Column::total("As time").in_details(),
        Column::sum("self_ns", "Self, as time", Unit::Nanos).in_details(),
        Column::same("tone", "Colour", Unit::Id).hidden(),
    ];
    let mut table = Table::new(TableId::PHASES, Order::Tree("cycles".into()), columns);
    let mut add = |path: &str, cycles: i64, is_leaf: bool, tone: Tone| {
        if cycles > 0 {
            let own = if is_leaf { cycles } else { 0 };
            table.push(row![
                path,
                cycles,
                trace.nanos(cycles),
                trace.nanos(own),
                Some(tone as u8).filter(|&tone| tone > 0)
            ]);
        }
    };
    add(IDLE, idle, true, Tone::Waiting);
    for ((purpose, detail), cost) in costs {
        let (class, _) = style(purpose);
        add(class, cost.latency, false, Tone::Any);
        let stall = cost.stall.min(cost.latency);
        let parts = detail
            .map_or(vec![("Stalled", stall), ("Issuing", cost.latency - stall)], |name| vec![(name, cost.latency)]);
        parts.into_iter().for_each(|(name, cycles)| add(&child_path(class, name), cycles, true, Tone::Any));
    }
    table
}
