//! The page's filters as flags.

use super::Outcome;
use crate::base::printable;
use crate::native::Session;
use crate::run::Filter;
use crate::table::TableId;
use crate::view::{Reply, Request, Rows};
use clap::Args;

/// A message lists this many of the values that a run has.
const MAX_LISTED: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only this step, by its name in the table `steps`
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// Only this rank
    #[arg(long, value_name = "N")]
    rank: Option<i64>,
    /// Only the GPUs of this number
    #[arg(long, value_name = "N")]
    device: Option<i64>,
    /// Only this time, in nanoseconds from the run's first event
    #[arg(long, value_name = "FROM:TO", value_parser = parse_range)]
    range: Option<(i64, i64)>,
    /// Leave out warm-up steps and stray kernels
    #[arg(long)]
    steady: bool,
}

fn parse_range(text: &str) -> Result<(i64, i64), String> {
    let number = |text: &str| text.trim().replace('_', "").parse::<f64>().ok().map(|number| number as i64);
    let ends = text.split_once(':').or(text.split_once("..")).and_then(|(from, to)| number(from).zip(number(to)));
    let message = "Give a start and a later end in nanoseconds, such as 2000000:8000000 or 2e6:8e6.";
    ends.filter(|(from, to)| from < to).ok_or_else(|| message.into())
}

impl Filters {
    pub fn apply(&self, session: &mut Session) {
        let Self { step, rank, device, range, steady } = self;
        for run in session.runs() {
            run.settings.filter =
                Filter { step: step.clone(), rank: *rank, device: *device, range: *range, steady: *steady };
        }
    }

    /// Fails where a filter names something that the run lacks, since an empty table would pass for no work.
    pub fn check(&self, session: &mut Session, run: usize) -> Outcome<()> {
        let run = session.runs()[run].unfiltered();
        let mut values_in = |table: TableId, column: &str| -> Outcome<Vec<String>> {
            let request = Request::Window { run: run.clone(), rows: Rows::of(table), offset: 0, count: usize::MAX };
            let Reply::Window(window) = session.ask(&request)? else { return Ok(Vec::new()) };
            let cells = window.rows.iter().filter_map(|row| window.cell(row, column));
            Ok(cells.map(|cell| cell.exact.clone()).filter(|value| !value.is_empty()).collect())
        };
        let require = |noun: &str, wanted: String, mut known: Vec<String>| -> Outcome<()> {
            if known.contains(&wanted) {
                return Ok(());
            }
            let mut seen = foldhash::HashSet::default();
            known.retain(|value| seen.insert(value.clone()));
            let more = if known.len() > MAX_LISTED { ", …" } else { "" };
            known.truncate(MAX_LISTED);
            let has = if known.is_empty() { "none".into() } else { known.join(", ") };
            Err(printable(&format!("{} has no {noun} {wanted}. It has {has}{more}.", run.about.name)).into())
        };
        if let Some(step) = &self.step {
            require("step", step.clone(), values_in(TableId::STEPS, "name")?)?;
        }
        if let Some(rank) = self.rank {
            require("rank", rank.to_string(), run.about.ranks.iter().map(i64::to_string).collect())?;
        }
        if let Some(device) = self.device {
            let table = if run.has(TableId::DEVICES) { TableId::DEVICES } else { TableId::LAUNCHES };
            require("device", device.to_string(), values_in(table, "device")?)?;
        }
        Ok(())
    }
}
