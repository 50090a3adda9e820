//! What a surface must know of SQL without running any: the names of a run's tables, and queries to start from.

use crate::catalog::{Role, table_info};
use crate::run::Run;
use crate::table::TableId;

/// The tables that a query can read. The others are built only for a picture, or for one row's details.
pub fn sql_tables(run: &Run) -> Vec<TableId> {
    let stands_alone = |table: &TableId| {
        [TableId::EVENTS, TableId::METRICS].contains(table)
            || table_info(*table).is_none_or(|info| info.role != Role::Detail)
    };
    run.tables.iter().copied().filter(stands_alone).collect()
}

pub struct Example {
    pub title: &'static str,
    /// It is offered for a run that has all of these.
    needs: &'static [TableId],
    /// The baseline must have them too.
    compares: bool,
    pub query: &'static str,
}

const fn example(title: &'static str, needs: &'static [TableId], query: &'static str) -> Example {
    Example { title, needs, compares: false, query }
}

const fn comparing(title: &'static str, needs: &'static [TableId], query: &'static str) -> Example {
    Example { title, needs, compares: true, query }
}

const EXAMPLES: &[Example] = &[
    comparing(
        "Kernels that slowed down most",
        &[TableId::KERNELS],
        "select name, old.mean_ns as before_ns, new.mean_ns as after_ns,\n  \
         new.total_ns - old.total_ns as change_ns\n\
         from kernels new join baseline.kernels old using (name)\norder by change_ns desc",
    ),
    comparing(
        "Kernels that the baseline lacks",
        &[TableId::KERNELS],
        "select name, calls, total_ns\nfrom kernels\nwhere name not in (select name from baseline.kernels)",
    ),
    example(
        "Kernels whose time varies most",
        &[TableId::LAUNCHES],
        "select name, count(*) as calls, median(duration_ns) as median_ns,\n  \
         percentile(duration_ns, 99) as p99_ns\n\
         from launches\ngroup by name\norder by p99_ns - median_ns desc",
    ),
    example(
        "Kernel time by step and class",
        &[TableId::LAUNCHES, TableId::STEPS, TableId::CLASSES],
        "select step, class, count(*) as calls, sum(duration_ns) as total_ns\n\
         from launches\ngroup by step, class\norder by step, total_ns desc",
    ),
    example(
        "Operators that launch tiny kernels",
        &[TableId::LAUNCHES, TableId::OPERATORS],
        "select operator, count(*) as calls, sum(duration_ns) as total_ns\n\
         from launches\nwhere duration_ns < 5000\ngroup by operator\norder by calls desc",
    ),
    example(
        "Longest gaps between kernels",
        &[TableId::LAUNCHES, TableId::STREAMS],
        "select name, rank, stream, start_ns,\n  \
         start_ns - lag(start_ns + duration_ns) over queue as gap_before_ns\n\
         from launches\nwindow queue as (partition by rank, device, stream order by start_ns)\n\
         order by gap_before_ns desc\nlimit 100",
    ),
    example(
        "The slowest rank of each step",
        &[TableId::RANK_STEPS],
        "select name as step, rank, max(compute_ns) as compute_ns,\n  avg(compute_ns) as mean_of_ranks_ns\n\
         from rank_steps\ngroup by number\norder by number",
    ),
    example(
        "Templates that many units instantiate",
        &[TableId::TEMPLATES],
        "select name, units, total_ns\nfrom templates\nwhere units > 1\norder by total_ns desc",
    ),
    example(
        "Units bound by the back end",
        &[TableId::UNITS],
        "select name, total_ns, 100.0 * backend_ns / total_ns as backend_pct\nfrom units\norder by backend_ns desc",
    ),
    example(
        "Stalls by opcode",
        &[TableId::ISA],
        "select substr(text, 1, instr(text || ' ', ' ') - 1) as opcode,\n  sum(hits) as hits, sum(stall) as stall_cycles\n\
         from isa\ngroup by opcode\norder by stall_cycles desc",
    ),
    example(
        "HLO time by category",
        &[TableId::HLO_OPS],
        "select category, count(*) as ops, sum(self_ns) as self_ns\nfrom hlo_ops\ngroup by category\norder by self_ns desc",
    ),
    example(
        "Longest calls to the GPU's runtime",
        &[TableId::EVENTS, TableId::LAUNCHES],
        "select name, parent, start_ns, duration_ns\nfrom events\nwhere kind = 'call'\norder by duration_ns desc\nlimit 100",
    ),
    example(
        "Host spans whose time varies most",
        &[TableId::EVENTS],
        "select name, count(*) as calls, median(duration_ns) as median_ns, max(duration_ns) as max_ns\n\
         from events\ngroup by name\norder by max_ns - median_ns desc",
    ),
    example(
        "Kernels that are called most",
        &[TableId::KERNELS],
        "select name, calls, mean_ns, total_ns\nfrom kernels\norder by calls desc",
    ),
    example(
        "Phases with the most time of their own",
        &[TableId::PHASES],
        "select path, self_ns, total_ns\nfrom phases\norder by self_ns desc",
    ),
];

/// The examples that this run can answer.
pub fn sql_examples(run: &Run) -> Vec<&'static Example> {
    let fits = |example: &&Example| {
        let has_tables = |run: &Run| example.needs.iter().all(|&table| run.has(table));
        let lacks_ranks = example.needs.contains(&TableId::RANK_STEPS) && run.about.ranks.len() < 2;
        has_tables(run) && !lacks_ranks && (!example.compares || run.baseline.as_deref().is_some_and(has_tables))
    };
    EXAMPLES.iter().filter(fits).collect()
}
