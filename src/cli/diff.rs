//! `tracedrop diff`: what changed between two runs, and the gate for CI.

use crate::text::grid;
use crate::{Outcome, open, print_notices};
use clap::Args;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tracedrop::internal::*;
use tracedrop::{Export, Grouping};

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
    /// For a pull request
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
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.trim().trim_end_matches('%').trim_end().parse().ok();
    percent.filter(|percent: &f64| percent.is_finite()).ok_or_else(|| "Give a percentage, such as 5 or 2.5.".into())
}

/// The run's tables, as a summary holds them, so that a trace and its summary compare alike.
fn side(path: &Path, grouping: Grouping) -> Outcome<Vec<Rc<Listing>>> {
    let mut session = open(&[path], grouping)?;
    let mut runs = Summary::parse(session.summary_json(None)?.as_bytes())?.runs;
    if runs.len() > 1 {
        let (path, count) = (printable(&path.to_string_lossy()), runs.len());
        return Err(format!("{path}: It holds {count} runs. Give one, or add them up with --merge.").into());
    }
    print_notices(&session, [0]);
    Ok(runs.remove(0).tables.into_values().map(|saved| Rc::new(Listing::new(saved.0))).collect())
}

impl Diff {
    /// What to print, and whether the gate failed.
    pub fn run(&self) -> Outcome<(String, bool)> {
        let grouping = crate::grouping(self.separate, self.merge);
        let flags = [(PER_STEP, self.per_step), (MATCH_SIMILAR, self.match_similar)];
        let settings =
            flags.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| (name.into(), "1".into())).collect();
        let comparison = Comparison::new(side(&self.before, grouping)?, side(&self.after, grouping)?, &settings)?;
        let (text, gated) = match &self.table {
            Some(name) => {
                let unfit = || format!("The runs share no table `{}` that can be compared.", printable(name));
                (self.rows(comparison.table(name).ok_or_else(unfit)?, usize::MAX), comparison.table_total(name))
            }
            None if self.json => (self.document(&comparison)?, comparison.headline()),
            None => (self.overview(&comparison), comparison.headline()),
        };
        let Some(limit) = self.fail_over else { return Ok((text, false)) };
        let gated = gated.filter(|change| change.before.and(change.after).is_some());
        let gated = gated.ok_or("The runs share no known time for --fail-over to judge.")?;
        let has_failed = gated.percent().is_none_or(|percent| percent > limit);
        let ([before, after, percent], verdict) = (gated.texts(), if has_failed { "over" } else { "within" });
        eprintln!(
            "{} went from {before} to {after} ({percent}), {verdict} the limit of {limit}%.",
            printable(&gated.label)
        );
        Ok((text, has_failed))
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
        let mut totals = Table::new("totals", Order::Given, labels.map(|label| Column::same(label, label, Unit::Text)));
        for change in comparison.totals() {
            totals.push(std::iter::once(&change.label).chain(&change.texts()).map(Into::into));
        }
        let escaped = |text: &str| if self.markdown { markdown_text(text) } else { printable(text) };
        let mut text = self.rows(totals, usize::MAX) + "\n";
        text.extend(comparison.sentences().iter().map(|finding| format!("* {}\n", escaped(&finding.sentence))));
        for table in ["phases"].into_iter().chain(comparison.leading_table()).filter_map(|name| comparison.table(name))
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
            tables.insert(table.name.clone(), serde_json::from_str(&self.rows(table, usize::MAX))?);
        }
        let document = json!({
            "headline": comparison.headline().map(|change| change.id),
            "totals": Value::Object(comparison.totals().iter().map(total).collect()),
            "findings": comparison.sentences(),
            "tables": tables,
        });
        Ok(format!("{document}\n"))
    }
}
