//! The tables of traced waves and their instructions.

use super::{Link, Panel, Role, Shape, TableInfo};

pub const LISTING: Panel = Panel { title: "Listing", table: "listing", shape: Shape::Code, link: Link::Focus };
pub const WAVES: Panel = timeline("Waves over time", "wave-lanes");
const OCCUPANCY: Panel = timeline("Resident waves, on all compute units", "occupancy-lanes");
const COUNTERS: Panel = timeline("Counters over time", "counter-lanes");

const fn timeline(title: &'static str, table: &'static str) -> Panel {
    Panel { title, table, shape: Shape::Timeline, link: Link::Focus }
}

const fn grid(title: &'static str, table: &'static str) -> Panel {
    Panel { title, table, shape: Shape::Grid, link: Link::All }
}

const fn drawn(name: &'static str) -> TableInfo {
    TableInfo::new(name, name, Role::Detail, "")
}

const fn of_code(name: &'static str, title: &'static str, role: Role, about: &'static str) -> TableInfo {
    TableInfo { details: &[LISTING], ..TableInfo::new(name, title, role, about) }
}

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        lead: 60,
        charts: &[LISTING],
        ..of_code(
            "isa",
            "Instructions",
            Role::Aggregate,
            "Cycles over all traced waves, which overlap. Latency includes stall; idle is the gap before an instruction. \
             Share counts latency and idle.",
        )
    },
    of_code(
        "waits",
        "Waits",
        Role::Aggregate,
        "The memory operations that each wait waits for. The trace does not say which came back last, so a wait's \
         cycles are put down to the latest operation of the slowest kind.",
    ),
    TableInfo {
        charts: &[grid("Loops", "loops")],
        ..of_code("blocks", "Blocks", Role::Aggregate, "Basic blocks: instructions that always run together.")
    },
    of_code("loops", "Loops", Role::Supporting, "A loop's cost includes the loops inside it."),
    of_code(
        "source-lines",
        "Source",
        Role::Aggregate,
        "Instructions by the source line that they come from: the innermost, where code was inlined. Drop the source \
         files too to see their text.",
    ),
    TableInfo {
        charts: &[WAVES],
        details: &[WAVES, LISTING],
        ..TableInfo::new(
            "waves",
            "Waves",
            Role::Events,
            "The waves on each engine's traced compute unit. Begin is on that engine's clock, while the timeline counts \
             from each engine's first wave. Sums include unstitched records.",
        )
    },
    TableInfo {
        charts: &[OCCUPANCY, COUNTERS, grid("Counters", "wave-counters")],
        ..TableInfo::new(
            "engines",
            "Engines",
            Role::Aggregate,
            "Each shader engine in each dispatch. All of its waves count for occupancy, but only those on one compute \
             unit are traced.",
        )
    },
    TableInfo::new("wave-counters", "Counters", Role::Supporting, "Hardware counters, over all sampled compute units."),
    drawn("listing"),
    drawn("source-files"),
    drawn("wave-lanes"),
    drawn("occupancy-lanes"),
    drawn("counter-lanes"),
];
