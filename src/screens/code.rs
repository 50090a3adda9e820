//! Puts together the listing of one dispatch, opened at the instruction that a row is about.

use super::listing;
use crate::base::{counted, grouped, short_names};
use crate::run::{Route, Run, SelectedRow};
use crate::store::{AnswerError, TableCache};
use crate::table::{Listing, Table, TableId};
use crate::view::{Code, CodeLine, Menu, Rows};
use foldhash::{HashMap, HashSet};

const DISPATCH: [&str; 2] = ["dispatch", "process"];
/// The others are a row of their table away.
const MAX_MENU_ENTRIES: usize = 1000;

/// Whether a row agrees with the focus in those of these columns that the focus has.
fn agrees(table: &Table, row: usize, focus: &SelectedRow, columns: &[&str]) -> bool {
    columns.iter().all(|id| focus.get(id).is_none_or(|value| table.get(row, id).exact() == value))
}

fn place(listing: &Listing, row: usize) -> Route {
    Route { table: Some(listing.table.id), row: Some(listing.key(row)) }
}

/// Nothing if the row that is open has no code.
pub fn code(cache: &mut TableCache, run: &Run, open: Option<&SelectedRow>) -> Result<Option<Code>, AnswerError> {
    let open = open.cloned().unwrap_or(SelectedRow { table: TableId::ISA, values: Vec::new() });
    let [isa, engines, waves] = &cache.tables(run, &[TableId::ISA, TableId::ENGINES, TableId::WAVES])?[..] else {
        return Ok(None);
    };
    // The instructions come hottest first, so the first that fits tells the dispatch.
    let is_about = |row: &usize| {
        let is_same = |ours, theirs| open.get(theirs).is_none_or(|value| isa.table.get(*row, ours).exact() == value);
        agrees(&isa.table, *row, &open, &["dispatch", "process", "code_object", "address"])
            && (open.get("dispatch").is_some() || is_same("function", "name") && is_same("source", "source"))
    };
    let Some(hottest) = isa.table.rows().find(is_about) else { return Ok(None) };
    let dispatch = DISPATCH.iter().map(|&id| (id.into(), isa.table.get(hottest, id).exact()));
    let wave = ["part", "wave"]
        .into_iter()
        .filter_map(|id| Some((id.into(), open.get(id).filter(|_| open.table == TableId::WAVES)?.into())));
    let focus = SelectedRow { table: TableId::ISA, values: dispatch.chain(wave).collect() };

    // Other dispatches may have left memory, and need not be read again for this.
    let own_engines = engines.table.rows().filter(|&row| agrees(&engines.table, row, &focus, &DISPATCH));
    let own: HashSet<_> = own_engines.map(|row| engines.table.get(row, "part").int()).collect();
    let mut run = run.clone();
    run.parts.retain(|part| own.contains(&Some(part.number())) || own.contains(&None));
    let mut in_focus = |table| listing(cache, &run, &Rows { focus: Some(focus.clone()), ..Rows::of(table) });
    let mut code = lines(
        &*in_focus(TableId::LISTING)?,
        &in_focus(TableId::WAITS)?.table,
        &in_focus(TableId::SOURCE_FILES)?.table,
        &open,
    );
    code.coverage = coverage(if focus.get("wave").is_some() { &waves.table } else { &engines.table }, &focus);
    code.menus = [dispatch_menu(isa, &focus), wave_menu(waves, place(isa, hottest), &focus)].into();
    code.menus.retain(|menu| menu.entries.len() > 1);
    Ok(Some(code))
}

fn lines(keyed: &Listing, waits: &Table, files: &Table, open: &SelectedRow) -> Code {
    let listing = &keyed.table;
    let place = |table: &Table, row, ids: [&str; 2]| ids.map(|id| table.get(row, id).int());
    let line_at: HashMap<_, usize> =
        listing.rows().map(|row| (place(listing, row, ["code_object", "address"]), row)).collect();
    let files: Vec<(String, Option<String>)> = files
        .rows()
        .map(|row| (files.get(row, "file").exact(), files.get(row, "text").text().map(Into::into)))
        .collect();
    let line = |row: usize| {
        let number = |id| listing.get(row, id).int().unwrap_or(0);
        let file = files.iter().position(|(path, _)| listing.get(row, "file").text() == Some(path));
        CodeLine {
            key: keyed.key(row),
            function: (number("line") == 1).then(|| listing.get(row, "function").exact()),
            number: number("line") as u32,
            address: number("address") as u64,
            text: listing.get(row, "text").exact(),
            costs: ["hits", "latency", "stall", "idle"].map(number),
            loop_depth: number("loop_depth") as u8,
            target: line_at.get(&place(listing, row, ["code_object", "target"])).copied(),
            source: file.map(|file| (file, number("source_line") as u32)),
            waits_for: Vec::new(),
        }
    };
    let mut lines: Vec<CodeLine> = listing.rows().map(line).collect();
    let mut pairs: Vec<usize> = waits.rows().collect();
    pairs.sort_by_key(|&row| std::cmp::Reverse(["latency", "hits"].map(|id| waits.get(row, id).int())));
    for row in pairs {
        let find = |ids| line_at.get(&place(waits, row, ids)).copied();
        if let Some((wait, operation)) =
            find(["code_object", "address"]).zip(find(["operation_object", "operation_address"]))
        {
            lines[wait].waits_for.push((operation, waits.get(row, "latency").int().unwrap_or(0)));
        }
    }
    let fitting = listing
        .rows()
        .rev()
        .filter(|&row| agrees(listing, row, open, &["code_object", "address", "file", "source_line"]));
    Code { current: fitting.max_by_key(|&row| lines[row].costs[1]).unwrap_or(0), lines, files, ..Code::default() }
}

/// From the rows of engines, or of waves, that are in focus.
fn coverage(table: &Table, focus: &SelectedRow) -> String {
    let rows: Vec<usize> =
        table.rows().filter(|&row| agrees(table, row, focus, &["dispatch", "process", "part", "wave"])).collect();
    let sum = |id| rows.iter().map(|&row| table.get(row, id).int()).sum::<Option<i64>>();
    let Some((records, unstitched)) = sum("records").or(sum("instructions")).zip(sum("unstitched")) else {
        return "Totals as the profiler wrote them".into();
    };
    let is_inferred = rows.iter().any(|&row| table.get(row, "load_address").text() == Some("inferred"));
    let remark = if is_inferred { ", load address inferred" } else { "" };
    format!("{}, {} unstitched{remark}", counted(records as usize, "record"), grouped(unstitched))
}

fn dispatch_menu(isa: &Listing, focus: &SelectedRow) -> Menu {
    let (table, mut seen) = (&isa.table, HashSet::default());
    let dispatch = |row: &usize| ["process", "dispatch"].map(|id| table.get(*row, id).int());
    let mut hottest: Vec<usize> = table.rows().filter(|row| seen.insert(dispatch(row))).collect();
    hottest.sort_by_key(dispatch);
    let entry = |&row: &usize| {
        let name = short_names(&[table.get(row, "function").text().unwrap_or_default()]).remove(0);
        (format!("{}: {name}", table.get(row, "dispatch").exact()), place(isa, row))
    };
    let chosen = hottest.iter().position(|&row| agrees(table, row, focus, &DISPATCH)).unwrap_or(0);
    Menu { label: "Dispatch".into(), entries: hottest.iter().map(entry).collect(), chosen }
}

fn wave_menu(waves: &Listing, all: Route, focus: &SelectedRow) -> Menu {
    let table = &waves.table;
    let rows: Vec<usize> = table.rows().filter(|&row| agrees(table, row, focus, &DISPATCH)).collect();
    let mut menu =
        Menu { label: "Waves".into(), entries: vec![(format!("All {}", grouped(rows.len() as i64)), all)], chosen: 0 };
    for (position, row) in rows.into_iter().enumerate() {
        let is_chosen = focus.get("wave").is_some() && agrees(table, row, focus, &["part", "wave"]);
        if is_chosen {
            menu.chosen = menu.entries.len();
        }
        if is_chosen || position < MAX_MENU_ENTRIES {
            let [engine, simd, slot, begin] = ["engine", "simd", "slot", "begin"].map(|id| table.get(row, id).exact());
            menu.entries
                .push((format!("Engine {engine} SIMD {simd} slot {slot}, from cycle {begin}"), place(waves, row)));
        }
    }
    menu
}
