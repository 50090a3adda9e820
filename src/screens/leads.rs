//! Where the details of a row lead on to.

use super::listing;
use crate::base::PATH_SEPARATOR;
use crate::catalog::{FOUND_ON_THE_TIMELINE, has_screen, main_timeline, table_title};
use crate::run::{Route, Run, SelectedRow, TimelineId};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Selection, Sort, TableId, Value};
use crate::view::{Block, Content, EventId, EventKind, Lead, Target};

/// A launch's columns that name a row of another table.
const OWNERS_OF_A_LAUNCH: [(&str, TableId, &str); 4] = [
    ("name", TableId::KERNELS, "Its kernel"),
    ("operator", TableId::OPERATORS, "Its operator"),
    ("annotation", TableId::ANNOTATIONS, "Its range"),
    ("step", TableId::STEPS, "Its step"),
];

/// The tables that list what a phase is made of, by a word of that phase's name or of one above it.
const BEHIND_A_PHASE: [(&str, &[TableId]); 11] = [
    ("communication", &[TableId::COLLECTIVES, TableId::KERNELS]),
    ("compute", &[TableId::KERNELS, TableId::CLASSES]),
    ("copies", &[TableId::COPIES]),
    ("idle", &[TableId::IDLE, TableId::SYNCS]),
    ("template", &[TableId::TEMPLATES]),
    ("instantiat", &[TableId::TEMPLATES]),
    ("pars", &[TableId::HEADERS]),
    ("header", &[TableId::HEADERS]),
    ("front", &[TableId::HEADERS, TableId::TEMPLATES]),
    ("back", &[TableId::FUNCTIONS]),
    ("wait", &[TableId::WAITS]),
];

/// The row of this name in the first of these tables that has one.
pub fn row_named(
    cache: &mut TableCache,
    run: &Run,
    tables: &[TableId],
    name: &str,
) -> Result<Option<Route>, AnswerError> {
    for &table in tables.iter().filter(|&&table| run.has(table)) {
        let listing = match cache.table(run, table, None) {
            Err(AnswerError::Filter(_)) => continue,
            listing => listing?,
        };
        if let Some(row) = listing.table.find("name", Value::Text(name)) {
            return Ok(Some(Route::to_row(table, listing.key(row))));
        }
    }
    Ok(None)
}

/// The row of a launch that the timeline names as an event.
pub fn launch_row(launches: &Listing, run: &Run, key: &str) -> Option<usize> {
    let event = EventId::parse(key, &run.parts)?;
    let table = &launches.table;
    let (part, activity) = (table.column("part")?, table.column("activity")?);
    table.rows().find(|&row| {
        table.cell(row, activity) == event.row.into() && table.cell(row, part) == event.part.number().into()
    })
}

/// `blocks` are the row's details.
pub fn leads(
    cache: &mut TableCache,
    run: &Run,
    open: &SelectedRow,
    blocks: &[Block],
) -> Result<Vec<Lead>, AnswerError> {
    let mut leads = Vec::from_iter(slowest_launch(cache, run, blocks)?);
    if main_timeline(run) == Some(TimelineId::Events) {
        leads.extend(on_the_timeline(run, open).map(|target| Lead::new("Show on the timeline", target)));
    }
    if open.table == TableId::LAUNCHES {
        for (column, table, label) in OWNERS_OF_A_LAUNCH {
            if let Some(name) = open.get(column)
                && let Some(place) = row_named(cache, run, &[table], name)?
            {
                leads.push(Lead::new(label, Target::Screen(place)));
            }
        }
    }
    if open.table == TableId::PHASES && !run.has(TableId::PHASE_KERNELS) {
        leads.extend(behind_a_phase(cache, run, open.get("path").unwrap_or_default())?);
    }
    Ok(leads)
}

fn slowest_launch(cache: &mut TableCache, run: &Run, blocks: &[Block]) -> Result<Option<Lead>, AnswerError> {
    let launches = blocks.iter().find_map(|block| match &block.content {
        Content::Grid { rows, .. } if rows.table == TableId::LAUNCHES => Some(rows),
        _ => None,
    });
    let Some(rows) = launches else { return Ok(None) };
    let sort = Some(Sort { column: "duration_ns".into(), descending: true });
    let window = listing(cache, run, rows)?.window(&Selection { sort, ..rows.selection.clone() }, 0, 1);
    let slowest = window.rows.first().filter(|row| window.number(row, "duration_ns").is_some());
    Ok(slowest
        .map(|row| Lead::new("Slowest launch", Target::Screen(Route::to_row(TableId::LAUNCHES, row.key.clone())))))
}

fn on_the_timeline(run: &Run, open: &SelectedRow) -> Option<Target> {
    if open.table != TableId::LAUNCHES {
        return FOUND_ON_THE_TIMELINE.contains(&open.table).then_some(Target::Search(open.get("name")?.into()));
    }
    open.get("start_ns").and(open.get("duration_ns"))?;
    let number: i64 = open.get("part")?.parse().ok()?;
    let part = *run.parts.iter().find(|part| part.number() == number)?;
    Some(Target::Slice(EventId { part, kind: EventKind::Activity, row: open.get("activity")?.parse().ok()? }))
}

fn behind_a_phase(cache: &mut TableCache, run: &Run, path: &str) -> Result<Vec<Lead>, AnswerError> {
    let own_name = path.rsplit(PATH_SEPARATOR).next().unwrap_or(path);
    let named_tables = [TableId::REGIONS, TableId::KERNELS, TableId::HLO_OPS, TableId::HLO_CATEGORIES, TableId::SPANS];
    if let Some(place) = row_named(cache, run, &named_tables, own_name)? {
        return Ok(vec![Lead::new("All of this name", Target::Screen(place))]);
    }
    for name in path.to_lowercase().rsplit(PATH_SEPARATOR) {
        let listed = BEHIND_A_PHASE
            .iter()
            .filter(|(word, _)| name.contains(word))
            .flat_map(|(_, tables)| tables.iter().copied());
        let lead = |table| {
            Lead::new(&format!("See {}", table_title(table).to_lowercase()), Target::Screen(Route::to_table(table)))
        };
        let mut leads: Vec<Lead> = listed.filter(|&table| has_screen(run, table)).map(lead).collect();
        leads.dedup();
        if !leads.is_empty() {
            return Ok(leads);
        }
    }
    Ok(Vec::new())
}
