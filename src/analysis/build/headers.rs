//! Headers, and the includes that bring each in.

use super::tally::{self, tally, walk};
use super::unit_of;
use crate::analysis::Scope;
use crate::base::StringId;
use crate::catalog::is_standard_header;
use crate::model::{Nested, Part};
use crate::table::{Column, Order, Table, TableId, Unit, row};

const CALLS: &str = "Times parsed";
const LINK: &str = " → ";

fn nest_of(part: &Part) -> &[Nested] {
    unit_of(part).map_or(&[], |unit| &unit.headers)
}

/// By the index of each header's name, its time in the outermost standard headers under it.
fn time_in_standard_headers(part: &Part) -> Vec<i64> {
    let mut times = vec![0_i64; part.strings.len()];
    // The depth of the outermost standard header that is open.
    let mut standard_depth = None;
    walk(nest_of(part), |span, around| {
        standard_depth.take_if(|depth| span.depth <= *depth);
        if standard_depth.is_some() || !is_standard_header(part.strings.text(span.name)) {
            return;
        }
        standard_depth = Some(span.depth);
        for (at, includer) in around.iter().enumerate() {
            if !around[..at].contains(includer) {
                times[includer.index()] = times[includer.index()].saturating_add(span.duration);
            }
        }
    });
    times
}

pub fn headers(name: TableId, part: &Part) -> Table {
    let standard = Column::sum("standard_ns", "In standard headers", Unit::Nanos).in_details();
    let columns = tally::columns("Header", Unit::Name, CALLS).into_iter().chain([Column::mean(), standard]);
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    let standard_times = time_in_standard_headers(part);
    let tallies = part.strings.iter().zip(tally(nest_of(part), StringId::index));
    for ((id, name), tally) in tallies.filter(|(_, tally)| tally.calls > 0) {
        let standard_ns = if is_standard_header(name) { tally.total } else { standard_times[id.index()] };
        table.push(row![name].into_iter().chain(tally.values()).chain(row![standard_ns]));
    }
    table
}

/// A row for each header and the header that includes it, which is unknown for a source file.
pub fn includes(part: &Part, _: &Scope) -> Table {
    let columns = [
        Column::key("name", "Header", Unit::Name),
        Column::key("includer", "Included by", Unit::Text).in_details(),
        Column::total("Inclusive"),
        Column::sum("calls", CALLS, Unit::Count),
    ];
    let mut table = Table::new(TableId::INCLUDES, Order::descending("total_ns"), columns);
    walk(nest_of(part), |span, around| {
        let includer = around.last().map(|&includer| part.strings.text(includer));
        let total = if around.contains(&span.name) { 0 } else { span.duration };
        table.push(row![part.strings.text(span.name), includer, total, 1]);
    });
    table
}

/// Whether a header is the open row. Without one, all are.
fn is_open(part: &Part, scope: &Scope) -> impl Fn(StringId) -> bool {
    let wanted =
        scope.focus.as_ref().and_then(|focus| focus.get("name")).map(|name| part.strings.find(name.as_bytes()));
    move |name| wanted.is_none_or(|wanted| wanted == Some(name))
}

pub fn chains(part: &Part, scope: &Scope) -> Table {
    let name = Column::key("name", "Header", Unit::Name);
    let columns = [
        Column::same("through", "Through", Unit::Text),
        if scope.focus.is_some() { name.in_details() } else { name },
        Column::total("Inclusive"),
        Column::share("total_ns"),
        Column::sum("calls", CALLS, Unit::Count),
        Column::key("chain", "Full paths", Unit::Text),
    ];
    let (mut table, is_open) =
        (Table::new(TableId::INCLUDE_CHAINS, Order::descending("total_ns"), columns), is_open(part, scope));
    walk(nest_of(part), |span, around| {
        if is_open(span.name) {
            let paths: Vec<&str> = around.iter().map(|&header| part.strings.text(header)).collect();
            let names: Vec<&str> = paths.iter().filter_map(|path| path.rsplit('/').next()).collect();
            let through = if names.is_empty() { "(the source file itself)".into() } else { names.join(LINK) };
            let total = if around.contains(&span.name) { 0 } else { span.duration };
            table.push(row![&through, part.strings.text(span.name), total, 1, &paths.join(LINK)]);
        }
    });
    table
}

pub fn units(part: &Part, scope: &Scope) -> Table {
    let unit = unit_of(part).expect("it applies to units");
    tally::in_unit(TableId::HEADER_UNITS, unit, &unit.headers, is_open(part, scope))
}

pub fn children(part: &Part, scope: &Scope) -> Table {
    tally::inside(TableId::HEADER_CHILDREN, ["Header", CALLS], part, nest_of(part), is_open(part, scope))
}

pub fn flame(part: &Part, _: &Scope) -> Table {
    tally::flame(nest_of(part), |name| name).into_table(TableId::FLAME_INCLUDES, &part.strings, "")
}
