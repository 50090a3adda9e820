//! Tables from times that a profiler has added up already.

use super::phases::{Phases, Tone};
use super::{Analysis, Reads, Scope};
use crate::model::{Part, Phase, TimerKind, Timers};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};

/// The notices that say that some of a process's kernels may be missing.
const MISSING_ROWS: [&str; 5] =
    ["cut-short", "damaged-compression", "damaged-row", "calls-do-not-add-up", "unnamed-timer"];
/// Of the application's time. With more of it under no row, an abridged report does not tell the time outside kernels.
const MAX_UNEXPLAINED_PCT: f64 = 5.0;

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(
        TableId::PHASES,
        Reads::Sums,
        |part| !part.phases.is_empty(),
        |part, _| stated_phases(TableId::PHASES, part),
    ),
    Analysis::new(
        TableId::FLAME_REGIONS,
        Reads::Sums,
        |part| part.timers.is_some() && !part.phases.is_empty(),
        super::flames::regions,
    ),
    Analysis::new(TableId::PHASES, Reads::Sums, has_app_time, kinds),
    Analysis::new(TableId::TOTALS, Reads::Sums, |part| part.timers.is_some(), totals),
    Analysis::new(TableId::KERNELS, Reads::Sums, has_kernels, kernels),
    Analysis::new(TableId::REGIONS, Reads::Sums, |part| has(part, |kind| kind == TimerKind::Region), regions),
    Analysis::new(TableId::COPIES, Reads::Sums, |part| has(part, |kind| kind == TimerKind::Copy), copies),
    Analysis::new(TableId::PROCESSES, Reads::Sums, has_peers, processes),
    Analysis::new(
        TableId::PROCESS_KERNELS,
        Reads::Sums,
        |part| has_peers(part) && has_kernels(part),
        |part, _| by_name(TableId::PROCESS_KERNELS, "Kernel", part, TimerKind::is_kernel, false),
    ),
    Analysis::new(TableId::PROCESS_TIMES, Reads::Sums, has_peers, process_times),
];

pub fn stated_phases(name: TableId, part: &Part) -> Table {
    let (mut phases, mut paths) = (Phases::new(name), vec![String::new()]);
    for (at, phase) in part.phases.iter().enumerate() {
        let inside = part.phases[at + 1..].iter().take_while(|other| other.depth > phase.depth);
        let children = inside.filter(|other| other.depth == phase.depth + 1);
        // Rounded children can exceed their parent.
        let own = children.fold(phase.total_ns, |rest, child| rest.saturating_sub(child.total_ns)).max(0);
        paths.truncate(phase.depth + 1);
        paths.push(phases.add(&paths[paths.len() - 1], &phase.name, phase.total_ns, own, Tone::Any));
    }
    let mut table = phases.into_table();
    let mut add = |column, cell: fn(&Phase) -> Value| {
        if part.phases.iter().any(|phase| cell(phase).is_known()) {
            let column = table.add_column(column);
            part.phases.iter().enumerate().for_each(|(row, phase)| table.set(row, column, cell(phase)));
        }
    };
    add(Column::calls(), |phase| phase.calls.into());
    add(Column::same("imbalance_pct", "Imbalance", Unit::Percent), |phase| phase.imbalance_pct.into());
    table
}

fn timers_of(part: &Part) -> &Timers {
    part.timers.as_ref().expect("it applies to timers")
}

fn has(part: &Part, is_wanted: fn(TimerKind) -> bool) -> bool {
    part.timers.iter().flat_map(|timers| &timers.rows).any(|timer| is_wanted(timer.kind))
}

fn has_kernels(part: &Part) -> bool {
    has(part, TimerKind::is_kernel) || unlisted_ns(part) > 0
}

/// The time of the kernels that an abridged report leaves out.
fn unlisted_ns(part: &Part) -> i64 {
    let abridged = part.timers.as_ref().and_then(|timers| timers.abridged);
    abridged.map_or(0, |abridged| nanos(abridged.unlisted_kernel_seconds))
}

fn has_peers(part: &Part) -> bool {
    part.timers.as_ref().is_some_and(|timers| timers.has_peers)
}

fn has_app_time(part: &Part) -> bool {
    part.timers.as_ref().is_some_and(|timers| timers.app_seconds.is_some())
}

fn nanos(seconds: f64) -> i64 {
    (seconds * 1e9).round() as i64
}

/// Time and calls.
fn sum(timers: &Timers, is_wanted: impl Fn(TimerKind) -> bool) -> (i64, i128) {
    let wanted = timers.rows.iter().filter(|timer| is_wanted(timer.kind));
    wanted.fold((0, 0), |(time, calls), it| (time.saturating_add(nanos(it.seconds)), calls + i128::from(it.calls)))
}

/// Flat timers do not tell how regions nest, so the tree has kinds of kernel alone.
fn kinds(part: &Part, _: &Scope) -> Table {
    let (timers, mut phases) = (timers_of(part), Phases::new(TableId::PHASES));
    let (app, inside) = (timers.app_seconds.map_or(0, nanos), sum(timers, TimerKind::is_kernel).0);
    let root = phases.add("", "Application", app, 0, Tone::Any);
    if inside > 0 {
        let path = phases.add(&root, "In kernels", inside, 0, Tone::Work);
        for kind in TimerKind::ALL.into_iter().filter(|kind| kind.is_kernel()) {
            phases.add_leaf(&path, &format!("parallel_{}", kind.name()), sum(timers, |it| it == kind).0, Tone::Any);
        }
    }
    let rest = if lacks_rows(part) { "Outside kernels, or in missing ones" } else { "Outside kernels" };
    phases.add_leaf(&root, rest, app.saturating_sub(inside).max(0), Tone::Waiting);
    phases.into_table()
}

fn lacks_rows(part: &Part) -> bool {
    part.info.about.notices.iter().any(|notice| MISSING_ROWS.contains(&notice.code.as_str()))
}

/// Unknown where kernels that the file does not list could be much of it.
fn outside_ns(part: &Part, inside_ns: i64) -> Option<i64> {
    let timers = timers_of(part);
    let app_ns = nanos(timers.app_seconds?);
    let rest_ns = app_ns.saturating_sub(inside_ns);
    let is_known = match timers.abridged {
        Some(abridged) => {
            let unexplained_ns = rest_ns.saturating_sub(nanos(abridged.min_outside_seconds));
            unexplained_ns as f64 * 100.0 <= app_ns as f64 * MAX_UNEXPLAINED_PCT
        }
        None => !lacks_rows(part),
    };
    is_known.then_some(rest_ns)
}

fn process_cells<'a>(part: &Part, app_label: &str) -> [(Column, Value<'a>); 5] {
    let timers = timers_of(part);
    let (app, (listed, calls)) = (timers.app_seconds.map(nanos), sum(timers, TimerKind::is_kernel));
    let inside = listed.saturating_add(unlisted_ns(part));
    [
        (Column::sum("app_ns", app_label, Unit::Nanos), app.into()),
        (Column::sum("kernel_ns", "In kernels", Unit::Nanos), inside.into()),
        (Column::ratio("kernel_pct", "Share in kernels", Unit::Percent, "kernel_ns", "app_ns"), Value::Unknown),
        (Column::sum("outside_ns", "Outside kernels", Unit::Nanos), outside_ns(part, inside).into()),
        (Column::sum("launches", "Kernel calls", Unit::Count), calls.into()),
    ]
}

fn totals(part: &Part, _: &Scope) -> Table {
    let timers = timers_of(part);
    let label = if timers.has_peers { "Application, all ranks" } else { "Application time" };
    let seconds = (Column::sum("app_seconds", "Application seconds", Unit::Number).hidden(), timers.app_seconds.into());
    let peers = timers.has_peers.then(|| (Column::sum("processes", "Ranks", Unit::Count), 1.into()));
    let least_outside = timers.abridged.map(|abridged| {
        let column = Column::sum("min_outside_ns", "Outside kernels, at least", Unit::Nanos).in_details();
        (column, nanos(abridged.min_outside_seconds).into())
    });
    Table::single(
        TableId::TOTALS,
        process_cells(part, label).into_iter().chain(peers).chain(least_outside).chain([seconds]),
    )
}

fn processes(part: &Part, _: &Scope) -> Table {
    let timers = timers_of(part);
    let name = (Column::key("name", "Rank", Unit::Text), Value::from(&timers.process));
    let number = (Column::same("part", "Part", Unit::Id).hidden(), part.info.id.number().into());
    let cells = || [name.clone()].into_iter().chain(process_cells(part, "Application time")).chain([number.clone()]);
    let mut table = Table::new(TableId::PROCESSES, Order::descending("kernel_ns"), cells().map(|(column, _)| column));
    table.push(cells().filter(|(column, _)| !column.merge.is_derived()).map(|(_, value)| value));
    table
}

fn kernels(part: &Part, _: &Scope) -> Table {
    let mut table = by_name(TableId::KERNELS, "Kernel", part, TimerKind::is_kernel, has_peers(part));
    // Without this row, the shares would be of the listed kernels alone.
    if unlisted_ns(part) > 0 {
        table.push(row!["(under the threshold)", Value::Unknown, Value::Unknown, unlisted_ns(part)]);
    }
    table
}

fn regions(part: &Part, _: &Scope) -> Table {
    by_name(TableId::REGIONS, "Region", part, |kind| kind == TimerKind::Region, has_peers(part))
}

fn copies(part: &Part, _: &Scope) -> Table {
    by_name(TableId::COPIES, "Copy", part, |kind| kind == TimerKind::Copy, has_peers(part))
}

/// Over the ranks that have the row.
fn spread_columns() -> [Column; 7] {
    let excess = Merge::Difference { of: "rank_max_ns".into(), less: "rank_mean_ns".into() };
    [
        Column::sum("ranks", "Ranks", Unit::Count),
        Column::new("rank_min_ns", "Rank min", Unit::Nanos, Merge::Min),
        Column::ratio("rank_mean_ns", "Rank mean", Unit::Nanos, "total_ns", "ranks"),
        Column::new("rank_max_ns", "Rank max", Unit::Nanos, Merge::Max),
        Column::new("excess_ns", "Max over mean", Unit::Nanos, excess).in_details(),
        Column::ratio("imbalance_pct", "Imbalance", Unit::Percent, "excess_ns", "rank_mean_ns"),
        Column::new("slowest_rank", "Slowest rank", Unit::Word, Merge::WithMax { of: "rank_max_ns".into() }),
    ]
}

fn by_name(name: TableId, label: &str, part: &Part, is_wanted: fn(TimerKind) -> bool, has_spread: bool) -> Table {
    let (timers, are_kernels) = (timers_of(part), is_wanted(TimerKind::For));
    let shown_if = |is_shown: bool, column: Column| if is_shown { column } else { column.in_details() };
    let has_ranges = !has_spread && timers.rows.iter().any(|timer| timer.range.is_some());
    let mut columns = vec![
        Column::key("name", label, Unit::Name),
        shown_if(are_kernels, Column::key("kind", "Kind", Unit::Word)),
        Column::calls(),
        Column::total(if is_wanted(TimerKind::Region) { "Inclusive" } else { "Total" }),
        shown_if(!has_spread, Column::mean()),
        shown_if(has_ranges, Column::new("min_ns", "Min", Unit::Nanos, Merge::Min)),
        shown_if(has_ranges, Column::new("max_ns", "Max", Unit::Nanos, Merge::Max)),
        Column::same("raw_name", "Mangled name", Unit::Text).in_details(),
        Column::sum("seconds", "Seconds", Unit::Number).hidden(),
    ];
    // Regions hold one another, so their sum is no whole.
    if !is_wanted(TimerKind::Region) {
        columns.insert(4, Column::share("total_ns"));
    }
    columns.extend(spread_columns().into_iter().filter(|_| has_spread));
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    for timer in timers.rows.iter().filter(|timer| is_wanted(timer.kind)) {
        let (total, (least, most)) = (nanos(timer.seconds), timer.range.unzip());
        let (name, raw_name) = (part.strings.text(timer.name), part.strings.get(timer.raw_name));
        let values = row![name, timer.kind.name(), timer.calls, total, least, most, raw_name, timer.seconds];
        table.push(values.into_iter().chain(row![1, total, total, &timers.process]));
    }
    table
}

/// The open kernel or region on each rank.
fn process_times(part: &Part, scope: &Scope) -> Table {
    let columns = [Column::key("name", "Rank", Unit::Text), Column::calls(), Column::total("Total"), Column::mean()];
    let (timers, mut table) =
        (timers_of(part), Table::new(TableId::PROCESS_TIMES, Order::descending("total_ns"), columns));
    let open = scope.focus.as_ref().map(|focus| (focus.get("name"), focus.get("kind")));
    for timer in timers.rows.iter().filter(|it| open == Some((part.strings.get(it.name), Some(it.kind.name())))) {
        table.push(row![&timers.process, timer.calls, nanos(timer.seconds)]);
    }
    table
}
