//! Where a build's time goes: by unit, phase, template, header, function and step.

mod functions;
mod headers;
mod steps;
mod tally;
mod template_names;
mod templates;

use super::phases::{Phases, Tone};
use super::summed::stated_phases;
use super::{Analysis, Reads, Scope};
use crate::base::{child_path, without_extension};
use crate::model::{Build, BuildUnit, Part};
use crate::table::{Column, Merge, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

/// Link-time optimisation nests its passes far deeper than is of use in a tree.
const DEEPEST_LINK_PHASE: usize = 6;

const fn table(table: TableId, applies: fn(&Part) -> bool, build: fn(&Part, &Scope) -> Table) -> Analysis {
    Analysis::new(table, Reads::Sums, applies, build)
}

pub const ANALYSES: &[Analysis] = &[
    Analysis::new(TableId::BUILD_STEPS, Reads::AndFilters, steps::applies, steps::steps),
    table(TableId::TOTALS, is_unit, unit_totals),
    table(TableId::TOTALS, is_link, link_totals),
    table(TableId::TOTALS, steps::applies, steps::totals),
    table(TableId::UNITS, is_unit, units),
    table(TableId::UNIT_PHASES, is_unit, |part, _| stated_phases(TableId::UNIT_PHASES, part)),
    table(TableId::TEMPLATES, has_templates, |part, _| templates::templates(TableId::TEMPLATES, part)),
    table(TableId::UNIT_TEMPLATES, has_templates, |part, _| templates::templates(TableId::UNIT_TEMPLATES, part)),
    table(TableId::TARGET_TEMPLATES, is_among_devices, templates::by_target),
    table(TableId::TEMPLATE_SETS, has_templates, templates::sets),
    table(TableId::NAMESPACES, has_templates, templates::namespaces),
    table(TableId::TEMPLATE_UNITS, has_templates, templates::units),
    table(TableId::TEMPLATE_CHILDREN, has_templates, templates::children),
    table(TableId::FLAME_TEMPLATES, has_templates, templates::flame),
    table(TableId::FLAME_INCLUDES, has_headers, headers::flame),
    table(TableId::HEADERS, has_headers, |part, _| headers::headers(TableId::HEADERS, part)),
    table(TableId::UNIT_HEADERS, has_headers, |part, _| headers::headers(TableId::UNIT_HEADERS, part)),
    table(TableId::INCLUDES, has_headers, headers::includes),
    table(TableId::INCLUDE_CHAINS, has_headers, headers::chains),
    table(TableId::HEADER_CHILDREN, has_headers, headers::children),
    table(TableId::HEADER_UNITS, has_headers, headers::units),
    table(TableId::FUNCTIONS, has_functions, |part, _| functions::functions(TableId::FUNCTIONS, part)),
    table(TableId::UNIT_FUNCTIONS, has_functions, |part, _| functions::functions(TableId::UNIT_FUNCTIONS, part)),
    table(TableId::LINKS, is_link, links),
    table(TableId::LINK_PHASES, is_link, |part, _| link_phases(TableId::LINK_PHASES, part)),
    table(TableId::PHASES, is_link, links_as_phases),
    table(TableId::BUILD_ACTIVITY, steps::has_last_run, steps::activity),
];

fn unit_of(part: &Part) -> Option<&BuildUnit> {
    if let Some(Build::Unit(unit)) = &part.build { Some(unit) } else { None }
}

fn is_unit(part: &Part) -> bool {
    unit_of(part).is_some()
}

fn has_templates(part: &Part) -> bool {
    unit_of(part).is_some_and(|unit| !unit.templates.is_empty())
}

fn is_among_devices(part: &Part) -> bool {
    unit_of(part).is_some_and(|unit| unit.command.is_some())
}

fn has_headers(part: &Part) -> bool {
    unit_of(part).is_some_and(|unit| !unit.headers.is_empty())
}

fn has_functions(part: &Part) -> bool {
    unit_of(part).is_some_and(|unit| !unit.optimised.is_empty() || !unit.generated.is_empty())
}

fn is_link(part: &Part) -> bool {
    matches!(part.build, Some(Build::Link { .. }))
}

fn part_column() -> Column {
    Column::same("part", "Part", Unit::Id).hidden()
}

fn unit_totals(part: &Part, _: &Scope) -> Table {
    let time = |id, label, time: Option<i64>| (Column::sum(id, label, Unit::Nanos), Value::from(time));
    let unit = unit_of(part);
    Table::single(
        TableId::TOTALS,
        [
            time("compile_ns", "Compile time", unit.map(|unit| unit.total_ns)),
            (Column::sum("units", "Units", Unit::Count), 1.into()),
            time("headers_ns", "In headers", unit.map(|unit| tally::covered(&unit.headers))),
            time("templates_ns", "In templates", unit.map(|unit| tally::covered(&unit.templates))),
        ],
    )
}

fn units(part: &Part, _: &Scope) -> Table {
    let time = |id, label| Column::sum(id, label, Unit::Nanos);
    let columns = [
        Column::same("name", "Unit", Unit::Text),
        Column::same("target", "Target", Unit::Word),
        Column::total("Wall time"),
        Column::share("total_ns"),
        time("frontend_ns", "Front end"),
        time("backend_ns", "Back end"),
        time("headers_ns", "In headers"),
        time("templates_ns", "In templates"),
        Column::sum("instantiations", "Instantiations", Unit::Count).in_details(),
        Column::new("start_ns", "Start", Unit::Moment, Merge::Min).in_details(),
        Column::key("trace", "Trace", Unit::Text).in_details(),
        Column::same("source", "Source file", Unit::Text).in_details(),
        Column::same("command", "Command", Unit::Text).hidden(),
        part_column(),
    ];
    let mut table = Table::new(TableId::UNITS, Order::descending("total_ns"), columns);
    if let Some(unit) = unit_of(part) {
        table.push(row![
            &unit.name,
            &unit.target,
            unit.total_ns,
            unit.frontend_ns,
            unit.backend_ns,
            tally::covered(&unit.headers),
            tally::covered(&unit.templates),
            unit.templates.len(),
            unit.start,
            &unit.trace,
            unit.source.as_ref(),
            unit.command.as_ref(),
            part.info.id.number(),
        ]);
    }
    table
}

fn link_of(part: &Part) -> Option<(&str, i64)> {
    if let Some(Build::Link { trace, total_ns, .. }) = &part.build { Some((trace, *total_ns)) } else { None }
}

fn link_totals(part: &Part, _: &Scope) -> Table {
    let total = link_of(part).map(|(_, total)| total);
    Table::single(TableId::TOTALS, [(Column::sum("link_ns", "Link time", Unit::Nanos), total.into())])
}

fn links(part: &Part, _: &Scope) -> Table {
    let columns =
        [Column::key("name", "Link", Unit::Text), Column::total("Wall time"), Column::share("total_ns"), part_column()];
    let mut table = Table::new(TableId::LINKS, Order::descending("total_ns"), columns);
    if let Some((trace, total)) = link_of(part) {
        table.push(row![without_extension(trace, ".time-trace").unwrap_or(trace), total, part.info.id.number()]);
    }
    table
}

/// Beside compilers, links stay out of the tree, whose shares are of the compile time.
fn links_as_phases(part: &Part, _: &Scope) -> Table {
    match part.build {
        Some(Build::Link { is_alone: true, .. }) => link_phases(TableId::PHASES, part),
        _ => Phases::new(TableId::PHASES).into_table(),
    }
}

/// The main thread alone, since the others run beside it.
fn link_phases(name: TableId, part: &Part) -> Table {
    let (spans, mut phases) = (&part.spans, Phases::new(name));
    let Some(Build::Link { track, .. }) = part.build else { return phases.into_table() };
    let mut times: HashMap<(String, &str), (i64, i64)> = HashMap::default();
    let mut paths: Vec<(String, &str)> = Vec::new();
    spans.walk(|row, open| {
        if spans.track[row] != track || open.len() >= DEEPEST_LINK_PHASE {
            return;
        }
        paths.truncate(open.len());
        let duration = spans.duration[row];
        if let Some((_, own)) = paths.last().and_then(|parent| times.get_mut(parent)) {
            *own = own.saturating_sub(duration);
        }
        let parent = paths.last().map(|(above, name)| child_path(above, name)).unwrap_or_default();
        let node = (parent, part.strings.text(spans.name[row]));
        let (total, own) = times.entry(node.clone()).or_default();
        (*total, *own) = (total.saturating_add(duration), own.saturating_add(duration));
        paths.push(node);
    });
    for ((parent, name), (total, own)) in times {
        phases.add(&parent, name, total, own.max(0), Tone::Any);
    }
    phases.into_table()
}
