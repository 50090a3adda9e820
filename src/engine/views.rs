//! The tabs that are pictures: the timeline with a table under it, and the flame graphs.

use super::desk::Need;
use super::screens::{FIRST_ROWS, block, or_note};
use super::{Desk, Halt};
use crate::catalog::{Drawing, FLAME, TIMELINE, View, table_title};
use crate::display::counted;
use crate::drawn::Menu;
use crate::filter::RANGE_FILTER;
use crate::protocol::{Block, Content, Focus, Place, Rows, Screen};
use crate::run::Run;

/// The columns of more parts than this would not stay in memory, and each frame would read files again.
pub(super) const MOST_PARTS_DRAWN: usize = 8;

/// Each is offered under the timeline where the run has the second, of which a range can be taken.
const UNDER_THE_TIMELINE: [(&str, &str); 9] = [
    ("kernels", "launches"),
    ("operators", "launches"),
    ("annotations", "launches"),
    ("copies", "streams"),
    ("launches", "launches"),
    ("devices", "streams"),
    ("idle", "streams"),
    ("spans", "flame-spans"),
    ("marks", "marks"),
];

/// A choice among tables, which the row of the view's place names.
fn menu(view: &str, label: &str, entries: &[(&str, &str)], wanted: Option<&str>) -> Menu {
    let place = |table: &str| Place { table: Some(view.into()), row: Some(table.into()) };
    Menu {
        label: label.into(),
        chosen: entries.iter().position(|(table, _)| Some(*table) == wanted).unwrap_or(0),
        entries: entries.iter().map(|(table, title)| (title.to_string(), place(table))).collect(),
    }
}

impl Desk {
    pub(super) fn view(&mut self, run: &Run, info: &View, row: Option<&str>) -> Result<Screen, Halt> {
        let sources: Vec<&Drawing> = info.sources(run).collect();
        let blocks = match sources.first() {
            None => return Err(Halt::Failed(format!("This run has no {}.", info.title.to_lowercase()))),
            Some(lanes) if info.name == TIMELINE => self.timeline(run, lanes.table, row)?,
            Some(_) => self.flames(run, &sources, row.unwrap_or_default())?,
        };
        Ok(Screen { subject: None, blocks })
    }

    fn timeline(&mut self, run: &Run, lanes: &str, wanted: Option<&str>) -> Result<Vec<Block>, Halt> {
        let (mut rows, mut about) = (Rows::of(lanes), String::new());
        let mut tables: Vec<(&str, &str)> = Vec::new();
        if lanes == "step-lanes" {
            // Only the log is asked, since the units of a large build are not in memory.
            let steps = self.listings(&run.unfiltered(), &["build-steps"])?.remove(0);
            let mut parts = steps.table.rows().map(|row| steps.table.get(row, "part").int());
            let part = parts.next().flatten().filter(|&first| parts.all(|part| part == Some(first)));
            let values = Vec::from_iter(part.map(|part| ("part".into(), part.to_string())));
            rows.focus = Some(Focus { table: TIMELINE.into(), values });
            tables.push(("build-steps", table_title("build-steps")));
        } else {
            let offered = UNDER_THE_TIMELINE.iter().filter(|(table, timed)| run.has(table) && run.has(timed));
            tables.extend(offered.map(|(table, _)| (*table, table_title(table))));
            if run.parts.len() > MOST_PARTS_DRAWN {
                let (all, way) = (
                    counted(run.parts.len(), "file"),
                    if run.about.ranks.is_empty() { "Open a row of a table" } else { "Choose a rank" },
                );
                about = format!("The timeline shows the first {MOST_PARTS_DRAWN} of {all}. {way} to see another.");
            }
        }
        let mut unranged = run.clone();
        unranged.settings.remove(RANGE_FILTER);
        let listing = self.fetch(vec![Need::of_lanes(&unranged, &rows)])?.remove(0);
        let focus = rows.focus.clone();
        let timeline = super::timeline::outline(&listing.table, rows).map(Content::Timeline);
        let mut blocks = vec![block("", &about, timeline.unwrap_or(Content::Note("Nothing here is timed.".into())))];
        if focus.is_none() && run.has("totals") {
            let totals = or_note(self.listing(run, &Rows::of("totals")).map(|it| Content::Totals(it.totals())))?;
            blocks.extend(matches!(totals, Content::Totals(_)).then(|| block("", "", totals)));
        }
        let menu = menu(TIMELINE, "Table", &tables, wanted);
        if let Some((table, _)) = tables.get(menu.chosen) {
            let rows = Rows { focus, ..Rows::of(table) };
            let first = self.listing(run, &rows).map(|listing| listing.window(&rows.selection, 0, FIRST_ROWS));
            let grid = or_note(first.map(|first| Content::Grid { rows, first }))?;
            blocks.extend([block("", "", Content::Menu(menu)), block("", "", grid)]);
        }
        Ok(blocks)
    }

    /// `row` is a table and, after a comma, the node that is zoomed to.
    fn flames(&mut self, run: &Run, sources: &[&Drawing], row: &str) -> Result<Vec<Block>, Halt> {
        let (wanted, node) = row.split_once(',').unwrap_or((row, ""));
        let entries: Vec<(&str, &str)> = sources.iter().map(|it| (it.table, it.title)).collect();
        let menu = menu(FLAME, "Flame graph of", &entries, Some(wanted));
        let Drawing { table, about, .. } = sources[menu.chosen];
        let flame = or_note(self.flame(run, table, node.parse().ok()))?;
        Ok(vec![block("", "", Content::Menu(menu)), block("", about, flame)])
    }

    fn flame(&mut self, run: &Run, table: &str, zoomed: Option<i64>) -> Result<Content, Halt> {
        let (after, mut before, mut divisors) = (self.listings(run, &[table])?.remove(0), None, [1.0; 2]);
        if let Some(baseline) = run.filtered_baseline() {
            before = self.listings(&baseline, &[table])?.pop();
            divisors = self.comparison(&baseline, run, Some("totals"))?.divisors();
        }
        let mut sides = vec![(&after.table, divisors[1])];
        sides.extend(before.as_ref().map(|listing| (&listing.table, divisors[0])));
        Ok(Content::Flame(super::flame::flame(&sides, zoomed)))
    }
}
