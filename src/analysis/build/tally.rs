//! Adds up nested spans, so that time inside a span of the same row is not counted again.

use crate::analysis::flames::Flame;
use crate::base::StringId;
use crate::model::{BuildUnit, Nested, Part};
use crate::table::{Column, Order, Table, TableId, Unit, Value, row};
use foldhash::HashMap;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub calls: u64,
    pub total: i64,
    pub own: i64,
    /// How many spans of this row are open.
    open: u32,
}

/// One for each row, of which `row_of` gives the position. Rows that no span has are left with no calls.
pub fn tally(nest: &[Nested], mut row_of: impl FnMut(StringId) -> usize) -> Vec<Tally> {
    let (mut tallies, mut open) = (Vec::<Tally>::new(), Vec::<usize>::new());
    for span in nest {
        open.drain(span.depth as usize..).for_each(|row| tallies[row].open -= 1);
        if let Some(&parent) = open.last() {
            tallies[parent].own = tallies[parent].own.saturating_sub(span.duration);
        }
        let row = row_of(span.name);
        tallies.resize(tallies.len().max(row + 1), Tally::default());
        let tally = &mut tallies[row];
        tally.calls += 1;
        tally.own = tally.own.saturating_add(span.duration);
        tally.total = tally.total.saturating_add(if tally.open == 0 { span.duration } else { 0 });
        tally.open += 1;
        open.push(row);
    }
    tallies
}

/// The time during which at least one span is open.
pub fn covered(nest: &[Nested]) -> i64 {
    nest.iter().filter(|span| span.depth == 0).fold(0, |sum, span| sum.saturating_add(span.duration))
}

/// Visits each span with the names of those around it, outermost first.
pub fn walk(nest: &[Nested], mut visit: impl FnMut(&Nested, &[StringId])) {
    let mut open = Vec::new();
    for span in nest {
        open.truncate(span.depth as usize);
        visit(span, &open);
        open.push(span.name);
    }
}

impl Tally {
    /// The values of [`columns`], after the name.
    pub fn values(&self) -> [Value<'static>; 4] {
        row![self.total, self.own, self.calls, 1]
    }
}

pub fn columns(name: &str, unit: Unit, calls: &str) -> Vec<Column> {
    vec![
        Column::key("name", name, unit),
        Column::total("Inclusive"),
        Column::sum("self_ns", "Self", Unit::Nanos),
        Column { label: "Self share".into(), ..Column::share("self_ns") },
        Column::sum("calls", calls, Unit::Count),
        Column::sum("units", "Units", Unit::Count),
    ]
}

/// What the spans for which `is_wanted` holds cost in one unit, as a row with the key of that unit's.
pub fn in_unit(name: TableId, unit: &BuildUnit, nest: &[Nested], mut is_wanted: impl FnMut(StringId) -> bool) -> Table {
    let columns = [
        Column::same("name", "Unit", Unit::Text),
        Column::total("Inclusive"),
        Column::sum("self_ns", "Self", Unit::Nanos),
        Column::calls(),
        Column::ratio("unit_pct", "Share of unit", Unit::Percent, "total_ns", "unit_ns"),
        Column::sum("unit_ns", "Whole unit", Unit::Nanos),
        Column::key("trace", "Trace", Unit::Text).in_details(),
    ];
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    if let Some(found) = tally(nest, |name| usize::from(is_wanted(name))).get(1) {
        table.push(row![&unit.name, found.total, found.own, found.calls, unit.total_ns, &unit.trace]);
    }
    table
}

/// What lies directly inside the spans for which `is_wanted` holds.
pub fn inside(
    name: TableId,
    [label, calls]: [&str; 2],
    part: &Part,
    nest: &[Nested],
    mut is_wanted: impl FnMut(StringId) -> bool,
) -> Table {
    let columns = [
        Column::key("name", label, Unit::Name),
        Column::total("Inclusive"),
        Column::share("total_ns"),
        Column::sum("calls", calls, Unit::Count),
        Column::sum("units", "Units", Unit::Count),
    ];
    let mut children = HashMap::<StringId, (i64, u64)>::default();
    walk(nest, |span, around| {
        if around.last().is_some_and(|&parent| is_wanted(parent)) {
            let (total, calls) = children.entry(span.name).or_default();
            (*total, *calls) = (total.saturating_add(span.duration), *calls + 1);
        }
    });
    let mut table = Table::new(name, Order::descending("total_ns"), columns);
    children.into_iter().for_each(|(name, (total, calls))| table.push(row![part.strings.text(name), total, calls, 1]));
    table
}

/// The spans by path, each under the name that `name_of` gives it.
pub fn flame(nest: &[Nested], mut name_of: impl FnMut(StringId) -> StringId) -> Flame {
    let (mut flame, mut open) = (Flame::new(), vec![Flame::ROOT]);
    for span in nest {
        open.truncate(span.depth as usize + 1);
        open.push(flame.add(open[open.len() - 1], name_of(span.name), span.duration, Some(1)));
    }
    flame
}
