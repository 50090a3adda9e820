//! Turns a timeline's table into what the page draws.

use crate::drawn::{Hue, Lane, Slice, Slices, Timeline};
use crate::protocol::{Place, Rows};
use crate::table::Table;
use foldhash::HashMap;

fn hue(number: Option<i64>) -> Hue {
    number.and_then(|number| Hue::ALL.get(number as usize)).copied().unwrap_or(Hue::Grey)
}

/// From the table that is built without a viewport. Nothing if it has no lanes.
pub fn outline(table: &Table, rows: Rows) -> Option<Timeline> {
    let unit = table.columns()[table.column("start")?].unit.clone();
    let mut timeline = Timeline { rows, unit, from: f64::MAX, to: f64::MIN, lanes: Vec::new(), legend: Vec::new() };
    for row in table.rows() {
        let (title, number) = (table.get(row, "label").exact(), |id| table.get(row, id).number());
        if let Some(id) = table.get(row, "lane").int() {
            timeline.from = timeline.from.min(number("start")?);
            timeline.to = timeline.to.max(number("end")?).max(timeline.from + 1.0);
            timeline.lanes.push(Lane { id, group: table.get(row, "group").exact(), title, peak: number("value") });
        } else if timeline.legend.iter().all(|(_, known)| *known != title) {
            timeline.legend.push((hue(table.get(row, "hue").int()), title));
        }
    }
    Some(timeline).filter(|timeline| !timeline.lanes.is_empty())
}

/// From the table that is built for a viewport.
pub fn slices(table: &Table) -> Slices {
    let columns =
        ["lane", "start", "end", "duration", "value", "hue", "label", "table", "row"].map(|id| table.column(id));
    let (mut found, mut subjects) = (Slices::default(), HashMap::default());
    for row in table.rows() {
        let [lane, start, end, duration, value, shade, label, linked, key] =
            columns.map(|column| column.map(|column| table.cell(row, column)));
        let [label, linked, key] = [label, linked, key].map(|cell| cell?.text());
        let [start, end, duration, value] = [start, end, duration, value].map(|cell| cell?.number());
        let [lane, shade] = [lane, shade].map(|cell| cell?.int());
        let (Some(lane), Some(start), Some(end)) = (lane, start, end) else { continue };
        let subject = *subjects.entry((label, linked, key)).or_insert_with(|| {
            let place = linked.map(|table| Place { table: Some(table.into()), row: key.map(Into::into) });
            found.subjects.push((label.unwrap_or_default().into(), place));
            found.subjects.len() as u32 - 1
        });
        found.slices.push(Slice { lane, start, end, duration, value, hue: hue(shade), subject });
    }
    found
}
