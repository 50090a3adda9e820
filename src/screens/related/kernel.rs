//! One kernel as the other open runs know it: its launches, counters, hottest instructions and compile time.

use crate::base::{demangled, short_names};
use crate::compare::{KernelName, NameMatch};
use crate::run::{Route, Run, format_title};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, TableId};
use crate::view::{Related, RelatedRow};

/// A table that can know a kernel.
struct Source {
    table: TableId,
    name_column: &'static str,
    /// What a row of it is.
    title: &'static str,
    /// The columns that are quoted, where they are known.
    facts: &'static [&'static str],
    /// The rows come largest first, and this many are shown.
    rows: usize,
}

const SOURCES: [Source; 5] = [
    Source {
        table: TableId::KERNELS,
        name_column: "name",
        title: "Launches",
        facts: &["calls", "mean_ns", "total_ns", "compute_pct", "memory_pct"],
        rows: 2,
    },
    Source {
        table: TableId::KERNEL_OCCUPANCY,
        name_column: "name",
        title: "Occupancy",
        facts: &["achieved_pct", "theoretical_pct"],
        rows: 1,
    },
    Source {
        table: TableId::ISA,
        name_column: "function",
        title: "Hot instruction",
        facts: &["text", "latency", "stall"],
        rows: 3,
    },
    Source {
        table: TableId::FUNCTIONS,
        name_column: "name",
        title: "Compile time, back end",
        facts: &["total_ns", "units"],
        rows: 1,
    },
    Source {
        table: TableId::TEMPLATES,
        name_column: "name",
        title: "Compile time, instantiation",
        facts: &["total_ns", "units"],
        rows: 1,
    },
];

/// The rows with the surest match that the table has.
fn best_rows(listing: &Listing, source: &Source, kernel: &KernelName) -> Vec<(NameMatch, usize)> {
    let table = &listing.table;
    let Some(column) = table.column(source.name_column) else { return Vec::new() };
    let match_of = |row: usize| {
        let name = table.cell(row, column).text().filter(|name| kernel.may_match(name))?;
        Some((kernel.matches(&KernelName::new(&demangled(name)))?, row))
    };
    let mut matches: Vec<_> = table.rows().filter_map(match_of).collect();
    let surest = matches.iter().map(|&(found, _)| found).min();
    matches.retain(|&(found, _)| Some(found) == surest);
    matches.truncate(source.rows);
    matches
}

fn describe(other: &Run, listing: &Listing, source: &Source, (found, row): (NameMatch, usize)) -> RelatedRow {
    let table = &listing.table;
    let known =
        source.facts.iter().filter_map(|id| table.column(id)).filter(|&column| table.cell(row, column).is_known());
    let facts: Vec<String> =
        known.map(|column| format!("{}: {}", table.columns()[column].label, listing.text(row, column))).collect();
    let mut certainty = found.describe().to_owned();
    if found == NameMatch::FunctionOnly {
        certainty +=
            &format!(" ({})", short_names(&[table.get(row, source.name_column).text().unwrap_or_default()])[0]);
    }
    let run = format!("{} ({})", other.about.name, format_title(&other.about.format));
    // Occupancy has the keys of `kernels`, and is shown on the kernel's page.
    let opened = if source.table == TableId::KERNEL_OCCUPANCY { TableId::KERNELS } else { source.table };
    let link = Some((other.parts[0], Route::to_row(opened, listing.key(row))));
    RelatedRow { cells: vec![source.title.into(), run, facts.join(" · "), certainty], link }
}

pub fn in_other_runs(
    cache: &mut TableCache,
    run: &Run,
    others: &[Run],
    key: &str,
) -> Result<Option<Related>, AnswerError> {
    let kernels = cache.table(&run.unfiltered(), TableId::KERNELS, None)?;
    let Some(name) = kernels.row_of(key).and_then(|row| kernels.table.get(row, "name").text()) else { return Ok(None) };
    let kernel = KernelName::new(&demangled(name));
    let mut rows = Vec::new();
    for other in others {
        for source in SOURCES.iter().filter(|source| other.has(source.table)) {
            let listing = cache.table(other, source.table, None)?;
            rows.extend(
                best_rows(&listing, source, &kernel).into_iter().map(|found| describe(other, &listing, source, found)),
            );
        }
    }
    Ok(Some(Related {
        title: "In the other open runs".into(),
        about: "Kernels are matched by their demangled names.".into(),
        headings: ["What", "Run", "Figures", "Match"].map(String::from).into(),
        rows,
    }))
}
