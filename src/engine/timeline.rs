//! Turns a timeline's table into what the page draws.

use super::desk::Need;
use super::{Desk, Halt};
use crate::analysis::timeline::Role;
use crate::display::short_names;
use crate::drawn::{Direction, Hue, Lane, Pick, Picked, Slice, Slices, Timeline, Viewport};
use crate::protocol::{Place, Rows};
use crate::run::Run;
use crate::table::{Table, Unit, Value};
use foldhash::HashMap;

/// Of the overview strip.
const BINS: usize = 400;

/// A row of a timeline's table.
struct Entry<'a> {
    role: i64,
    slice: Slice,
    /// The label, the table and row that it links to, and the note.
    texts: [&'a str; 4],
}

impl Entry<'_> {
    fn is(&self, role: Role) -> bool {
        self.role == role as i64
    }
}

fn entries(table: &Table) -> Vec<Entry<'_>> {
    let ints = ["role", "lane", "start", "end", "duration", "count", "hue"].map(|id| table.column(id));
    let (value, texts) = (table.column("value"), ["label", "table", "row", "note"].map(|id| table.column(id)));
    let entry = |row| {
        let cell = |column: Option<usize>| column.map_or(Value::Unknown, |column| table.cell(row, column));
        let [role, lane, start, end, duration, count, hue] = ints.map(|column| cell(column).int());
        let (hue, is_faded) = (*Hue::ALL.get(hue? as usize)?, role == Some(Role::Faded as i64));
        let (value, count) = (cell(value).number(), count? as u32);
        let slice = Slice { lane: lane?, start: start?, end: end?, duration, value, count, hue, is_faded, subject: 0 };
        Some(Entry { role: role?, slice, texts: texts.map(|column| cell(column).text().unwrap_or_default()) })
    };
    table.rows().filter_map(entry).collect()
}

/// From the table that is built without a viewport. Nothing if it has no lanes.
pub fn outline(table: &Table, rows: Rows) -> Option<Timeline> {
    let (unit, entries) = (table.columns()[table.column("start")?].unit.clone(), entries(table));
    let with = |role| entries.iter().filter(move |entry| entry.is(role));
    let extent = |role| with(role).map(|it| (it.slice.start, it.slice.end)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (from, to) = extent(Role::Lane).map(|(from, to)| (from as f64, (to as f64).max(from as f64 + 1.0)))?;
    let lane = |Entry { slice, texts: [title, _, _, group], .. }: &Entry| Lane {
        id: slice.lane,
        group: group.to_string(),
        title: title.to_string(),
        peak: slice.value,
    };
    let mut legend: Vec<(Hue, String)> = Vec::new();
    for Entry { slice, texts: [label, ..], .. } in with(Role::Legend) {
        legend.extend(legend.iter().all(|(_, known)| known != label).then(|| (slice.hue, label.to_string())));
    }
    let load = with(Role::Load).next().map(|first| {
        let alike = with(Role::Load).filter(|entry| entry.texts[0] == first.texts[0]);
        (first.texts[0].into(), strip(&mut alike.map(|entry| entry.slice), from, to))
    });
    let (lanes, marked) = (with(Role::Lane).map(lane).collect(), extent(Role::Marked));
    Some(Timeline { rows, unit, from, to, lanes, legend, load, marked })
}

/// Spreads the bins of each part over those of the whole, as percentages of the fullest.
fn strip(parts: &mut dyn Iterator<Item = Slice>, from: f64, to: f64) -> Vec<u8> {
    let mut bins = [0.0; BINS];
    for Slice { start, end, value, .. } in parts {
        let [left, right] = [start, end].map(|time| (time as f64 - from) / (to - from) * BINS as f64);
        for (at, bin) in bins.iter_mut().enumerate().take(right.ceil() as usize).skip(left as usize) {
            *bin += value.unwrap_or(0.0) * (right.min(at as f64 + 1.0) - left.max(at as f64)) / (right - left);
        }
    }
    let most = bins.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    bins.map(|bin| (bin * 100.0 / most).ceil() as u8).into()
}

impl Desk {
    pub(super) fn slices(&mut self, run: &Run, rows: &Rows, viewport: Viewport) -> Result<Slices, Halt> {
        let mut need = Need::of_lanes(run, rows);
        need.scope.viewport = Some(viewport);
        need.parts.retain(|&part| viewport.shows(part));
        let listing = self.fetch_once(need)?;
        let (table, mut found, mut subjects) = (&listing.table, Slices::default(), HashMap::default());
        let holds_symbols = table.columns().iter().any(|column| column.unit == Unit::Nanos);
        for Entry { slice, texts: [label, linked, key, _], .. } in entries(table) {
            let subject = *subjects.entry((label, linked, key)).or_insert_with(|| {
                let place = (!linked.is_empty()).then(|| Place { table: Some(linked.into()), row: Some(key.into()) });
                found
                    .subjects
                    .push((if holds_symbols { short_names(&[label]).remove(0) } else { label.into() }, place));
                found.subjects.len() as u32 - 1
            });
            found.slices.push(Slice { subject, ..slice });
        }
        Ok(found)
    }

    /// Nothing where no slice lies in that direction.
    pub(super) fn pick(&mut self, run: &Run, rows: &Rows, pick: Pick) -> Result<Option<Picked>, Halt> {
        let mut need = Need::of_lanes(run, rows);
        need.scope.pick = Some(pick);
        let listing = self.fetch(vec![need])?.remove(0);
        let entries = entries(&listing.table);
        let with = |role| entries.iter().filter(move |entry| entry.is(role));
        let is_backwards = pick.direction == Direction::Backwards;
        let place = |entry: &Entry| (entry.slice.start, entry.slice.lane);
        let best = with(Role::Picked).reduce(|a, b| if (place(a) < place(b)) != is_backwards { a } else { b });
        let Some(Entry { slice, texts: [name, table, _, note], .. }) = best else { return Ok(None) };
        let linked = |role| with(role).map(|entry| entry.slice).filter(|it| it.part() == slice.part()).collect();
        let earlier: usize = with(Role::Found).map(|entry| entry.slice.value.unwrap_or(0.0) as usize).sum();
        let total = with(Role::Found).map(|entry| entry.slice.count as usize).sum();
        let listed = if run.has(table) { self.listings(&run.unfiltered(), &[table])?.pop() } else { None };
        let key = listed.and_then(|listing| Some(listing.key(listing.table.find("name", Value::Text(name))?)));
        Ok(Some(Picked {
            slice: *slice,
            label: short_names(&[name]).remove(0),
            name: name.to_string(),
            note: note.to_string(),
            place: key.map(|key| Place { table: Some(table.to_string()), row: Some(key) }),
            position: (pick.direction != Direction::Here).then_some((earlier + usize::from(!is_backwards), total)),
            causes: linked(Role::Cause),
            effects: linked(Role::Effect),
        }))
    }
}
