//! A run, or a comparison, as one HTML file that is already drawn and needs no network and no script.

mod html;
mod pictures;

use super::layout::{screen, unless_unfiltered};
use super::listing;
use super::timeline::slices;
use crate::base::counted;
use crate::catalog::{screen_title, table_info, tabs, view_named};
use crate::run::{Route, Run};
use crate::store::{AnswerError, TableCache};
use crate::table::TableId;
use crate::view::{Block, Content, ReportView, Rows, Timeline, TimelineSource, Viewport};
use html::escaped;

const MAX_ROWS: usize = 200;
const HEAD: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">"#;
const STYLES: [&str; 2] =
    [include_str!("../../www/styles/components.css"), include_str!("../../www/styles/report.css")];

struct Report<'a> {
    cache: &'a mut TableCache,
    run: &'a Run,
    view: &'a ReportView,
    body: String,
}

/// The screen that the reader had open comes first, then the overview, then every table that a summary would hold.
pub fn report(cache: &mut TableCache, run: &Run, view: &ReportView) -> Result<String, AnswerError> {
    let screens = tabs(run).into_iter().flat_map(|tab| tab.screens).filter_map(|(table, _)| table);
    let is_listed =
        |&table: &TableId| view_named(table).is_none() && table_info(table).is_none_or(|info| info.is_saved());
    let tables: Vec<TableId> =
        screens.filter(is_listed).filter(|&table| view.place != Route::to_table(table)).collect();
    // All in one batch, since each batch reads the evicted parts again.
    cache.tables_that_filter(run, &tables)?;

    let title = match &run.baseline {
        Some(before) => format!("{} against {}", run.about.name, before.about.name),
        None => run.about.name.clone(),
    };
    let mut report = Report { cache, run, view, body: format!("<h1>{}</h1>", escaped(&title)) };
    report.introduce();
    if let Some(table) = view.place.table {
        report.heading(table);
        report.screen(&view.place)?;
        for rows in &view.tables {
            if let Some(query) = &rows.query {
                let result = report.rows(rows)?;
                report.body += &format!("<pre>{}</pre>{result}", escaped(query));
            }
        }
        report.body += "<h2>Overview</h2>";
    }
    report.screen(&Route::default())?;
    for table in tables {
        report.whole_table(table)?;
    }
    let (title, styles, body) = (escaped(&title), STYLES.concat(), report.body);
    Ok(format!(
        "{HEAD}\n<title>{title}</title>\n<style>{styles}</style>\n<body class=\"tracedrop\"><main>{body}</main></body></html>\n"
    ))
}

impl Report<'_> {
    fn introduce(&mut self) {
        let about = self.run.about_under_filter();
        self.body += &html::remark(&about.facts().join(" · "));
        if about.filter.is_active() {
            self.body += &html::filter_note(&about.filter.describe());
        }
        if let Some(before) = &self.run.baseline {
            let divided = if self.run.settings.per_step { " Sums are divided by each run's steps." } else { "" };
            self.body += &html::remark(&format!("Baseline: {}.{divided}", before.about.facts().join(" · ")));
            self.body += &html::notices(&before.about.notices);
        }
        self.body += &html::notices(&about.notices);
    }

    fn heading(&mut self, table: TableId) {
        self.body += &format!("<h2>{}</h2>", escaped(screen_title(table)));
    }

    fn screen(&mut self, place: &Route) -> Result<(), AnswerError> {
        let screen = screen(self.cache, self.run, place)?;
        if let Some(subject) = screen.subject {
            self.body += &format!("<pre>{}</pre>", escaped(&subject.exact));
        }
        for Block { title, about, content } in screen.blocks {
            let drawn = self.content(content, place)?;
            if drawn.is_empty() {
                continue;
            }
            if !title.is_empty() {
                self.body += &format!("<h3>{}</h3>", escaped(&title));
            }
            self.body += &(html::remark(&about) + &drawn);
        }
        Ok(())
    }

    /// Empty for what has no meaning without the page, such as a switch.
    fn content(&mut self, content: Content, place: &Route) -> Result<String, AnswerError> {
        let is_filtered = |rows: &Rows| Some(rows.table) == place.table && !rows.selection.filter.is_empty();
        let is_chart = matches!(content, Content::Breakdown(_) | Content::Histogram(_) | Content::Scatter(_));
        let mut content = content;
        if let Some(rows) = self.view.tables.iter().find(|rows| is_chart && place.row.is_none() && is_filtered(rows)) {
            let charts = super::charts(self.cache, self.run, rows.table, &rows.selection.filter)?.blocks;
            let is_alike = |chart: &Block| std::mem::discriminant(&chart.content) == std::mem::discriminant(&content);
            let Some(chart) = charts.into_iter().find(is_alike) else { return Ok(String::new()) };
            content = chart.content;
        }
        Ok(match content {
            Content::Totals(window) => html::totals(&window),
            Content::Changes(changes) => html::changes(&changes),
            Content::Facts(window) => html::facts(&window),
            Content::Findings(findings) => html::findings(&findings),
            Content::Sections(sections) => html::sections(&sections),
            Content::Note(note) => html::remark(&note),
            Content::Code(code) => html::code(&code),
            Content::Heat(heat) => html::heat(&heat),
            Content::Breakdown(window) | Content::Shares { window, .. } => pictures::breakdown(&window),
            Content::Histogram(histogram) => pictures::histogram(&histogram),
            Content::Scatter(scatter) => pictures::scatter(&scatter),
            Content::Flame(flame) => pictures::flame(&flame),
            Content::Timeline(timeline) => self.timeline(&timeline)?,
            Content::Grid { rows, .. } => {
                let is_same =
                    |shown: &&Rows| shown.table == rows.table && shown.selection.matching == rows.selection.matching;
                self.rows(self.view.tables.iter().find(is_same).unwrap_or(&rows))?
            }
            // The overview's first rows follow in full.
            _ => String::new(),
        })
    }

    fn timeline(&mut self, timeline: &Timeline) -> Result<String, AnswerError> {
        let zoom = self.view.zoom.map(|(from, to)| (from as f64, to as f64));
        let (from, to) = zoom.unwrap_or((timeline.from, timeline.to));
        let lanes = &timeline.lanes[..timeline.lanes.len().min(pictures::MAX_LANES)];
        let (first_lane, last_lane) = (lanes[0].id, lanes[lanes.len() - 1].id);
        let viewport = Viewport { from, to, columns: pictures::TIMELINE_COLUMNS, first_lane, last_lane };
        let source = TimelineSource { search: self.view.search.clone(), ..timeline.source.clone() };
        let mut whole = self.run.clone();
        whole.settings.filter.range = None;
        Ok(pictures::timeline(timeline, viewport, &slices(self.cache, &whole, &source, viewport)?))
    }

    fn rows(&mut self, rows: &Rows) -> Result<String, AnswerError> {
        let listing = match unless_unfiltered(listing(self.cache, self.run, rows))? {
            Ok(listing) => listing,
            Err(note) => return Ok(html::remark(&note)),
        };
        let mut selection = rows.selection.clone();
        selection.unfolded = selection.toggled.is_empty();
        let window = listing.window(&selection, 0, MAX_ROWS);
        let narrowed = selection.describe();
        let mut text = if narrowed.is_empty() { String::new() } else { html::filter_note(&narrowed) };
        text += &html::sheet(rows.table, &window);
        if window.selected_rows > MAX_ROWS {
            text += &html::remark(&format!("The first {MAX_ROWS} of {}.", counted(window.selected_rows, "row")));
        }
        Ok(text)
    }

    fn whole_table(&mut self, table: TableId) -> Result<(), AnswerError> {
        let rows = match self.rows(&Rows::of(table)) {
            // Two runs can both have a table that does not mean the same in them.
            Err(AnswerError::Failed(_)) if self.run.baseline.is_some() => return Ok(()),
            rows => rows?,
        };
        self.heading(table);
        if let Some(info) = table_info(table).filter(|_| self.run.baseline.is_none()) {
            self.body += &html::remark(info.about);
        }
        self.body += &rows;
        Ok(())
    }
}
