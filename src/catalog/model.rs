//! The tables that explain a model: classes, efficiency, collectives, iterations, modules, memory and replays.

use super::{Link, Panel, Plot, Role, Shape, TableInfo};
use crate::run::Run;
use crate::table::TableId;

const fn panel(title: &'static str, table: TableId, shape: Shape, link: Link) -> Panel {
    Panel { title, table, shape, link }
}

const fn launches(link: &'static [(&str, &str)]) -> Panel {
    panel("Launches", TableId::LAUNCHES, Shape::Grid, Link::Matching(link))
}

/// Its rows are kernels, and open as such.
const fn some_kernels(id: TableId) -> TableInfo {
    TableInfo { opens: Some(TableId::KERNELS), ..TableInfo::new(id, "Kernels", Role::Detail, "") }
}

const ROOFLINE: Plot = Plot {
    title: "Roofline",
    x: "flop_per_byte",
    y: "flop_per_s",
    series: "name",
    weight: "total_ns",
    roof: Some(["type", "roof_flop_per_s", "roof_bytes_per_s"]),
    absent: "which have no formula or do no arithmetic",
};

const TIME_AGAINST_TOKENS: Plot = Plot {
    title: "Time against tokens",
    x: "tokens",
    y: "time_ns",
    series: "phase",
    weight: "time_ns",
    roof: None,
    absent: "whose names do not give their tokens",
};

pub const ITERATION_PHASES: Panel = panel("Iterations by phase", TableId::ITERATION_PHASES, Shape::Grid, Link::All);
const KERNELS_OF_MODULE: Panel = panel("Kernels", TableId::MODULE_KERNELS, Shape::Grid, Link::SelectedRow);

pub const TABLES: &[TableInfo] = &[
    TableInfo {
        charts: &[panel("", TableId::CLASSES, Shape::Breakdown, Link::All)],
        details: &[panel("Kernels", TableId::CLASS_KERNELS, Shape::Grid, Link::SelectedRow)],
        ..TableInfo::new(
            TableId::CLASSES,
            "Classes",
            Role::Aggregate,
            "Kernel time by kind of work. A kernel's class comes from its name, and from the operator and ranges around its launch.",
        )
    },
    some_kernels(TableId::CLASS_KERNELS),
    TableInfo {
        charts: &[panel("", TableId::EFFICIENCY, Shape::Scatter(&[ROOFLINE]), Link::All)],
        ..TableInfo::new(
            TableId::EFFICIENCY,
            "Efficiency",
            Role::Aggregate,
            "FLOPs and bytes from the recorded shapes, divided by the time of each operator's kernels. The peak is that of \
             the arithmetic or of the memory, whichever bounds the operator. An operator without a formula has no figure.",
        )
    },
    TableInfo {
        charts: &[
            ITERATION_PHASES,
            panel("Classes by phase", TableId::ITERATION_CLASSES, Shape::Breakdown, Link::All),
            panel("", TableId::ITERATIONS, Shape::Scatter(&[TIME_AGAINST_TOKENS]), Link::All),
        ],
        details: &[launches(&[("step", "step")])],
        ..TableInfo::new(
            TableId::ITERATIONS,
            "Iterations",
            Role::Aggregate,
            "An iteration lasts until the GPU work that it launched has ended. It starts when its range does, or when the \
             previous one finishes if that is later.",
        )
    },
    TableInfo::new(
        TableId::ITERATION_PHASES,
        "Iterations by phase",
        Role::Supporting,
        "The whole iterations of each phase.",
    ),
    TableInfo::new(
        TableId::ITERATION_CLASSES,
        "Classes by phase",
        Role::Supporting,
        "Kernel time by the phase of its iteration, and by class.",
    ),
    TableInfo {
        details: &[KERNELS_OF_MODULE],
        ..TableInfo::new(
            TableId::MODULE_TYPES,
            "Layers",
            Role::Aggregate,
            "Kernel time by module, with repeated layers folded into one. The backward pass counts for the module of its \
             forward operator.",
        )
    },
    TableInfo {
        details: &[KERNELS_OF_MODULE],
        ..TableInfo::new(
            TableId::MODULES,
            "Modules",
            Role::Aggregate,
            "Kernel time by each instance of nn.Module. The backward pass counts for the module of its forward operator.",
        )
    },
    some_kernels(TableId::MODULE_KERNELS),
    TableInfo::new(
        TableId::KERNEL_ORIGINS,
        "Launched from",
        Role::Detail,
        "The operators, shapes, modules and functions that launch a kernel.",
    ),
    TableInfo {
        details: &[launches(&[("name", "name")])],
        ..TableInfo::new(
            TableId::REPLAY,
            "Graph replay",
            Role::Aggregate,
            "The kernels that repeat inside a graph replay, shown once and in order. Such a unit is one layer of the model, or a few.",
        )
    },
    TableInfo::new(
        TableId::LAUNCH_SEQUENCE,
        "Launch sequence",
        Role::Detail,
        "The kernels that operators launched or captured, in order.",
    ),
    TableInfo {
        details: &[panel(
            "Calls on all ranks",
            TableId::COLLECTIVE_CALLS,
            Shape::Grid,
            Link::Matching(&[("name", "name"), ("group_size", "group_size"), ("bytes", "bytes")]),
        )],
        ..TableInfo::new(
            TableId::COLLECTIVES,
            "Collectives",
            Role::Aggregate,
            "A collective's time includes waiting for the last rank, so its bandwidth is a lower bound. With several ranks \
             open, the calls that are matched across them are split into waiting and transfer. Exposed time has no compute beside it.",
        )
    },
    TableInfo::new(
        TableId::COLLECTIVE_CALLS,
        "Calls of collectives",
        Role::Supporting,
        "Each call by its place in its group and step.",
    ),
    TableInfo {
        details: &[panel(
            "What holds the peak",
            TableId::MEMORY_HOLDERS,
            Shape::Grid,
            Link::Matching(&[("rank", "rank"), ("memory", "name")]),
        )],
        charts: &[panel("What holds the peaks", TableId::MEMORY_HOLDERS, Shape::Grid, Link::All)],
        ..TableInfo::new(
            TableId::MEMORY,
            "Memory",
            Role::Aggregate,
            "The most that PyTorch's allocator had in tensors, and had reserved. The timeline shows both over time.",
        )
    },
    TableInfo::new(
        TableId::MEMORY_HOLDERS,
        "What holds the peak",
        Role::Supporting,
        "The allocations that are live at the peak, by operator.",
    ),
];

/// Each table, what it tells, and the option of PyTorch's profiler that it needs.
const NEEDED_OPTIONS: [(TableId, &str, &str); 4] = [
    (TableId::EFFICIENCY, "TFLOP/s and the share of the GPU's peak", "record_shapes=True"),
    (TableId::MODULES, "time by module", "with_stack=True"),
    (TableId::MODULE_TYPES, "time by layer", "with_stack=True"),
    (TableId::MEMORY, "the peak of memory", "profile_memory=True"),
];

/// A sentence that says what to record to get a table.
pub fn what_to_record(table: TableId) -> Option<String> {
    if table == TableId::ITERATIONS {
        return Some("Iterations come from the ranges that recent releases of vLLM and SGLang write.".into());
    }
    let (_, answer, option) = NEEDED_OPTIONS.iter().find(|(known, ..)| *known == table)?;
    Some(format!("For {answer}, record with torch.profiler.profile({option})."))
}

/// A sentence that says what else a PyTorch trace could tell, if anything.
pub fn what_else_to_record(run: &Run) -> Option<String> {
    let is_lacking = |&&(table, ..): &&(TableId, &str, &str)| !run.has(table) && table != TableId::MODULE_TYPES;
    let hints: Vec<String> =
        NEEDED_OPTIONS.iter().filter(is_lacking).map(|(_, answer, option)| format!("{option} for {answer}")).collect();
    let is_trace = run.about.format == "pytorch" && run.has(TableId::LAUNCHES);
    (is_trace && !hints.is_empty()).then(|| format!("This trace could tell more. Record with {}.", hints.join(", ")))
}
