//! `tracedrop diff`: what changed between two runs, and the gate for CI.

use super::filters::Filters;
use super::text::grid;
use super::{Outcome, open, print_notices};
use crate::base::printable;
use crate::compare::{Change, Comparison, Side, comparable_tables};
use crate::run::{Grouping, Metadata, SavedRun, Settings, Summary};
use crate::table::{Column, Export, Listing, Order, Selection, Table, TableId, Unit};
use crate::view::{BRIEF_ROWS, comparison_brief};
use clap::Args;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const TOP_ROWS: usize = 10;

#[derive(Args)]
pub struct Diff {
    /// A trace, folder, archive or summary
    before: PathBuf,
    after: PathBuf,
    /// Print this table alone, and whole
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Exact numbers, with times in nanoseconds
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
    /// A verdict and a few lines, for a pull request
    #[arg(long)]
    markdown: bool,
    /// Exit 1 if the headline time, or with --table that table's total, grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_over: Option<f64>,
    /// Divide sums by each run's number of steps
    #[arg(long)]
    per_step: bool,
    /// Line up names that differ only in template arguments or a generated suffix
    #[arg(long)]
    match_similar: bool,
    /// Make each file a run of its own, and so refuse a side with several
    #[arg(long, conflicts_with = "merge")]
    separate: bool,
    /// Make all the files of each side one run
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    filters: Filters,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').trim_end().parse().ok();
    percent.filter(|percent: &f64| percent.is_finite()).ok_or_else(|| "Give a percentage, such as 5 or 2.5.".into())
}

/// The run's tables, as a summary holds them, so that a trace and its summary compare alike.
fn side(path: &Path, grouping: Grouping, filters: &Filters) -> Outcome<Side> {
    let mut session = open(&[path], grouping)?;
    filters.apply(&mut session);
    let mut runs = Summary::parse(session.summary_json(None)?.as_bytes())?.runs;
    if runs.len() > 1 {
        let (path, count) = (printable(&path.to_string_lossy()), runs.len());
        return Err(format!("{path}: It holds {count} runs. Give one, or add them up with --merge.").into());
    }
    print_notices(&session, [0]);
    let SavedRun { about, tables, .. } = runs.remove(0);
    Ok(Side::new(about, tables.into_values().map(|saved| Rc::new(Listing::new(saved.0))).collect()))
}

fn brief(comparison: &Comparison, abouts: [&Metadata; 2]) -> String {
    let leading = comparison.leading_table().and_then(|table| comparison.table(table));
    let first_rows = leading.map(|table| Listing::new(table).window(&Selection::default(), 0, BRIEF_ROWS));
    comparison_brief(comparison, abouts, first_rows.as_ref().map(|window| (window, "")))
}

impl Diff {
    /// What to print, and the exit status.
    pub fn run(&self) -> Outcome<(String, u8)> {
        let grouping = super::grouping(self.separate, self.merge);
        let settings = Settings { per_step: self.per_step, match_similar: self.match_similar, ..Settings::default() };
        let table = self.table.as_deref().map(TableId::named);
        let (before, after) =
            (side(&self.before, grouping, &self.filters)?, side(&self.after, grouping, &self.filters)?);
        let abouts = [before.about.clone(), after.about.clone()];
        let comparison = Comparison::new(before, after, &settings)?;
        let text = match table {
            Some(name) => {
                let reason = comparison.sentences().into_iter().find(|finding| finding.at_stake_ns.is_none());
                let reason =
                    reason.filter(|it| ["other-kind", "nothing-in-filter", "other-definitions"].contains(&&*it.rule));
                let reason = reason.map(|finding| format!(" {}", finding.sentence)).unwrap_or_default();
                let unfit = || printable(&format!("The runs share no table `{name}` that can be compared.{reason}"));
                self.rows(comparison.table(name).ok_or_else(unfit)?, usize::MAX)
            }
            None if self.json => self.document(&comparison)?,
            None if self.markdown => brief(&comparison, abouts.each_ref()),
            None => self.overview(&comparison),
        };
        let Some(limit) = self.fail_over else { return Ok((text, 0)) };
        let judged = match comparison.judged(table) {
            Ok(judged) => judged,
            Err(reason) => {
                tell!("error: The gate cannot judge these runs fairly. {}", printable(&reason));
                return Ok((text, 2));
            }
        };
        let has_failed = judged.percent().is_none_or(|percent| percent > limit);
        let ([before, after, percent], verdict) = (judged.texts(), if has_failed { "over" } else { "within" });
        let label = printable(&judged.label);
        tell!("{label} went from {before} to {after} ({percent}), {verdict} the limit of {limit}%.");
        Ok((text, has_failed.into()))
    }

    fn rows(&self, table: Table, most: usize) -> String {
        let (listing, all) = (Listing::new(table), Selection { unfolded: most == usize::MAX, ..Selection::default() });
        let rows = listing.rows(&all);
        match (self.json, self.markdown) {
            (true, _) => listing.table.write(&rows, Export::Json),
            (_, true) => listing.table.write(&rows[..rows.len().min(most)], Export::Markdown),
            _ => grid(&listing.window(&all, 0, most)),
        }
    }

    fn overview(&self, comparison: &Comparison) -> String {
        let labels = ["Total", "Before", "After", "Change"];
        let mut totals =
            Table::new(TableId::TOTALS, Order::Given, labels.map(|label| Column::same(label, label, Unit::Text)));
        for change in comparison.totals() {
            totals.push(std::iter::once(&change.label).chain(&change.texts()).map(Into::into));
        }

        let mut text: String =
            comparison.sentences().iter().map(|it| format!("* {}\n", printable(&it.sentence))).collect();
        if !totals.is_empty() {
            text += &format!("\n{}", self.rows(totals, usize::MAX));
        }
        for table in
            [TableId::PHASES].into_iter().chain(comparison.leading_table()).filter_map(|name| comparison.table(name))
        {
            text += &format!("\n{}", self.rows(table, TOP_ROWS));
        }
        text
    }

    fn document(&self, comparison: &Comparison) -> Outcome<String> {
        let total = |change: &Change| {
            (change.id.clone(), json!({"before": change.before, "after": change.after, "change_pct": change.percent()}))
        };
        let mut tables = serde_json::Map::new();
        for table in comparable_tables(|_| true).into_iter().filter_map(|name| comparison.table(name)) {
            tables.insert(table.id.to_string(), serde_json::from_str(&self.rows(table, usize::MAX))?);
        }
        let headline = comparison.headline();
        let mut totals: serde_json::Map<_, _> = comparison.totals().iter().map(total).collect();
        totals.extend(headline.as_ref().map(total));
        let document = json!({
            "headline": headline.map(|change| change.id),
            "totals": totals,
            "findings": comparison.sentences(),
            "tables": tables,
        });
        Ok(format!("{document}\n"))
    }
}
