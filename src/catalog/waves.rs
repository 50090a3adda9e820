//! The tables of traced waves and their instructions.

use super::views::drawn;
use super::{Link, Panel, Role, Shape, TableInfo};
use crate::run::TimelineId;
use crate::table::TableId;

pub const LISTING: Panel =
    Panel { title: "Listing", table: TableId::LISTING, shape: Shape::Code, link: Link::SelectedRow };
pub const WAVES: Panel = timeline("Waves over time", TimelineId::Waves);
const OCCUPANCY: Panel = timeline("Resident waves, on all compute units", TimelineId::Occupancy);
const COUNTERS: Panel = timeline("Counters over time", TimelineId::WaveCounters);

const fn timeline(title: &'static str, id: TimelineId) -> Panel {
    Panel { title, table: TableId::ENGINES, shape: Shape::Timeline(id), link: Link::SelectedRow }
}

const fn grid(title: &'static str, table: TableId) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::All }
}

const fn of_code(name: TableId, title: &'static str, role: Role, about: &'static str) -> TableInfo {
    TableInfo { details: &[LISTING], ..TableInfo::new(name, title, role, about) }
}

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 60,
        charts: &[LISTING],
        ..of_code(
            TableId::ISA,
            "Instructions",
            Role::Aggregate,
            "Cycles over all traced waves, which overlap. Latency includes stall; idle is the gap before an instruction. \
             Share counts latency and idle.",
        )
    },
    of_code(
        TableId::WAITS,
        "Waits",
        Role::Aggregate,
        "The memory operations that each wait waits for. The trace does not say which came back last, so a wait's \
         cycles are put down to the latest operation of the slowest kind.",
    ),
    TableInfo {
        charts: &[grid("Loops", TableId::LOOPS)],
        ..of_code(TableId::BLOCKS, "Blocks", Role::Aggregate, "Basic blocks: instructions that always run together.")
    },
    of_code(TableId::LOOPS, "Loops", Role::Supporting, "A loop's cost includes the loops inside it."),
    of_code(
        TableId::SOURCE_LINES,
        "Source",
        Role::Aggregate,
        "Instructions by the source line that they come from: the innermost, where code was inlined. Drop the source \
         files too to see their text.",
    ),
    TableInfo {
        charts: &[WAVES],
        details: &[WAVES, LISTING],
        ..TableInfo::new(
            TableId::WAVES,
            "Waves",
            Role::Events,
            "The waves on each engine's traced compute unit. Begin is on that engine's clock, while the timeline counts \
             from each engine's first wave. Sums include unstitched records.",
        )
    },
    TableInfo {
        charts: &[OCCUPANCY, COUNTERS, grid("Counters", TableId::WAVE_COUNTERS)],
        ..TableInfo::new(
            TableId::ENGINES,
            "Engines",
            Role::Aggregate,
            "Each shader engine in each dispatch. All of its waves count for occupancy, but only those on one compute \
             unit are traced.",
        )
    },
    TableInfo::new(
        TableId::WAVE_COUNTERS,
        "Counters",
        Role::Supporting,
        "Hardware counters, over all sampled compute units.",
    ),
    drawn(TableId::LISTING),
    drawn(TableId::SOURCE_FILES),
];
