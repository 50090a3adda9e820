//! The back end's time for each function.

use super::tally::{self, tally};
use super::unit_of;
use crate::base::{StringId, Strings, demangled};
use crate::model::Part;
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

pub fn functions(name: TableId, part: &Part) -> Table {
    let stages = [
        Column::sum("optimizer_ns", "Optimiser", Unit::Nanos),
        Column::sum("codegen_ns", "Code generation", Unit::Nanos),
    ];
    let mut columns = tally::columns("Function", Unit::Name, "Passes");
    columns[1].label = "Total".into();
    columns[2] = columns[2].clone().in_details();
    columns[3].label = "Share".into();
    let mut table = Table::new(name, Order::descending("total_ns"), columns.into_iter().chain(stages));
    let Some(unit) = unit_of(part) else { return table };
    // The variants of a constructor have one name, and so one row.
    let (mut names, mut rows) = (Strings::default(), HashMap::<StringId, usize>::default());
    let [optimised, generated] = [&unit.optimised, &unit.generated].map(|nest| {
        tally(nest, |name| {
            *rows.entry(name).or_insert_with(|| names.intern(&demangled(part.strings.text(name))).index())
        })
    });
    for (id, name) in names.iter() {
        let [optimised, generated] = [&optimised, &generated].map(|it| it.get(id.index()).copied().unwrap_or_default());
        table.push(row![
            name,
            optimised.total.saturating_add(generated.total),
            optimised.own.saturating_add(generated.own),
            optimised.calls + generated.calls,
            1,
            unit.knows_optimised.then_some(optimised.total),
            unit.knows_generated.then_some(generated.total),
        ]);
    }
    table
}
