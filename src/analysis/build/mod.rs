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
use crate::input::without_extension;
use crate::model::{Build, BuildUnit, Part};
use crate::row;
use crate::table::{Column, Merge, Order, Table, Unit, Value, child_path};
use foldhash::HashMap;

/// Link-time optimisation nests its passes far deeper than is of use in a tree.
const DEEPEST_LINK_PHASE: usize = 6;

const fn table(table: &'static str, applies: fn(&Part) -> bool, build: fn(&Part, &Scope) -> Table) -> Analysis {
    Analysis::new(table, Reads::Sums, applies, build)
}

pub const ANALYSES: &[Analysis] = &[
    Analysis::new("build-steps", Reads::AndFilters, steps::applies, steps::steps),
    table("totals", is_unit, unit_totals),
    table("totals", is_link, link_totals),
    table("totals", steps::applies, steps::totals),
    table("units", is_unit, units),
    table("unit-phases", is_unit, |part, _| stated_phases("unit-phases", part)),
    table("templates", has_templates, |part, _| templates::templates("templates", part)),
    table("unit-templates", has_templates, |part, _| templates::templates("unit-templates", part)),
    table("target-templates", is_among_devices, templates::by_target),
    table("template-sets", has_templates, templates::sets),
    table("namespaces", has_templates, templates::namespaces),
    table("template-units", has_templates, templates::units),
    table("template-children", has_templates, templates::children),
    table("flame-templates", has_templates, templates::flame),
    table("flame-includes", has_headers, headers::flame),
    table("headers", has_headers, |part, _| headers::headers("headers", part)),
    table("unit-headers", has_headers, |part, _| headers::headers("unit-headers", part)),
    table("includes", has_headers, headers::includes),
    table("include-chains", has_headers, headers::chains),
    table("header-children", has_headers, headers::children),
    table("header-units", has_headers, headers::units),
    table("functions", has_functions, |part, _| functions::functions("functions", part)),
    table("unit-functions", has_functions, |part, _| functions::functions("unit-functions", part)),
    table("links", is_link, links),
    table("link-phases", is_link, |part, _| link_phases("link-phases", part)),
    table("phases", is_link, links_as_phases),
    table("build-activity", steps::has_last_run, steps::activity),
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
        "totals",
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
    let mut table = Table::new("units", Order::descending("total_ns"), columns);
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
    Table::single("totals", [(Column::sum("link_ns", "Link time", Unit::Nanos), total.into())])
}

fn links(part: &Part, _: &Scope) -> Table {
    let columns =
        [Column::key("name", "Link", Unit::Text), Column::total("Wall time"), Column::share("total_ns"), part_column()];
    let mut table = Table::new("links", Order::descending("total_ns"), columns);
    if let Some((trace, total)) = link_of(part) {
        table.push(row![without_extension(trace, ".time-trace").unwrap_or(trace), total, part.info.id.number()]);
    }
    table
}

/// Beside compilers, links stay out of the tree, whose shares are of the compile time.
fn links_as_phases(part: &Part, _: &Scope) -> Table {
    match part.build {
        Some(Build::Link { is_alone: true, .. }) => link_phases("phases", part),
        _ => Phases::new("phases").into_table(),
    }
}

/// The main thread alone, since the others run beside it.
fn link_phases(name: &str, part: &Part) -> Table {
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
