//! Cost by instruction, and by the source line that instructions come from.

use super::{Traced, classes, cost_columns, cost_values, flow, line_keys};
use crate::model::waves::LineCost;
use crate::table::{Column, Order, Table, TableId, Unit, row};
use foldhash::HashMap;

pub fn instructions(traced: &Traced) -> Table {
    let naming = [Column::same("line", "Line", Unit::Id), Column::same("text", "Instruction", Unit::Text)];
    let context = [
        Column::share("cycles"),
        Column::ratio("mean_latency", "Latency per hit", Unit::Cycles, "latency", "hits").in_details(),
        Column::same("class", "Class", Unit::Text).in_details(),
        Column::same("source", "Source", Unit::Text).in_details(),
        Column::same("function", "Function", Unit::Name).in_details(),
    ];
    let columns = line_keys().chain(naming).chain(cost_columns("Hits")).chain(context);
    let (trace, mut table) = (traced.trace, Table::new(TableId::ISA, Order::descending("latency"), columns));
    for (position, (line, &cost)) in trace.lines.iter().zip(&trace.costs).enumerate() {
        let (naming, source) = (row![traced.line_number(position), &line.text], traced.source(line));
        let context = row![classes::style(line.purpose).0, source.as_ref(), &trace.functions[line.function as usize]];
        table.push(traced.line(line).chain(naming).chain(cost_values(cost)).chain(context));
    }
    table
}

/// The dispatch or wave in focus, in the order of its addresses.
pub fn listing(traced: &Traced) -> Table {
    let texts = ["text", "function", "file"].map(|id| Column::same(id, id, Unit::Text));
    let numbers = ["line", "target", "source_line", "loop_depth"].map(|id| Column::same(id, id, Unit::Id));
    let mut table =
        Table::new(TableId::LISTING, Order::ByKey, line_keys().chain(texts).chain(numbers).chain(cost_columns("Hits")));
    let (trace, costs) = (traced.trace, traced.costs());
    let depths = if costs.is_empty() { Vec::new() } else { flow::loop_depths(trace) };
    for (position, (line, &cost)) in trace.lines.iter().zip(costs.iter()).enumerate() {
        let (file, source_line) = line.source.map(|(file, number)| (&trace.files[file as usize].path, number)).unzip();
        let texts = row![&line.text, &trace.functions[line.function as usize], file];
        let numbers = row![traced.line_number(position), line.target, source_line, depths[position]];
        table.push(traced.line(line).chain(texts).chain(numbers).chain(cost_values(cost)));
    }
    table
}

pub fn source_lines(traced: &Traced) -> Table {
    let trace = traced.trace;
    let naming = [
        Column::same("source", "Source", Unit::Text),
        Column::key("file", "File", Unit::Text).in_details(),
        Column::key("source_line", "Line", Unit::Id).in_details(),
        Column::same("code", "Code", Unit::Text),
    ];
    let columns = naming.into_iter().chain(cost_columns("Instruction hits")).chain([Column::share("cycles")]);
    let mut table = Table::new(TableId::SOURCE_LINES, Order::descending("latency"), columns);
    let mut costs: HashMap<_, (LineCost, _)> = HashMap::default();
    for (line, &cost) in trace.lines.iter().zip(&trace.costs).filter(|(_, cost)| cost.hits > 0) {
        costs.entry(line.source).or_insert((LineCost::default(), line)).0 += cost;
    }
    let texts: Vec<Vec<&str>> =
        trace.files.iter().map(|file| file.text.iter().flat_map(|text| text.lines()).collect()).collect();
    for (source, (cost, line)) in costs {
        let code =
            source.and_then(|(file, number)| texts[file as usize].get(number as usize - 1)).map(|code| code.trim());
        let (file, number) = source.map(|(file, number)| (&trace.files[file as usize].path, number)).unzip();
        let name = traced.source(line).unwrap_or("(no source line)".into());
        table.push(row![&name, file, number, code].into_iter().chain(cost_values(cost)));
    }
    table
}

pub fn source_files(traced: &Traced) -> Table {
    let columns = [Column::key("file", "File", Unit::Text), Column::same("text", "Text", Unit::Text)];
    let mut table = Table::new(TableId::SOURCE_FILES, Order::ByKey, columns);
    for file in traced.trace.files.iter().filter(|_| traced.is_in_focus()) {
        table.push(row![&file.path, file.text.as_ref()]);
    }
    table
}
