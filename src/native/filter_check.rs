//! Checks that a filter names what its run has.

use super::{Error, Session};
use crate::base::printable;
use crate::run::Run;
use crate::table::TableId;

/// A message lists this many of the values that a run has.
const MAX_LISTED: usize = 8;

impl Session {
    /// Fails where the run's filter names something that the run lacks, since an empty table would pass for no work.
    #[doc(hidden)]
    pub fn check_filter(&self, run: &Run) -> Result<(), Error> {
        let filter = run.filter();
        if let Some(step) = &filter.step {
            require(run, "step", step, self.values_in(run, TableId::STEPS, "name")?)?;
        }
        if let Some(rank) = filter.rank {
            require(run, "rank", &rank.to_string(), run.about.ranks.iter().map(i64::to_string).collect())?;
        }
        if let Some(device) = filter.device {
            let table = if run.has(TableId::DEVICES) { TableId::DEVICES } else { TableId::LAUNCHES };
            require(run, "device", &device.to_string(), self.values_in(run, table, "device")?)?;
        }
        Ok(())
    }

    fn values_in(&self, run: &Run, table: TableId, column: &str) -> Result<Vec<String>, Error> {
        let listing = self.listing(&run.unfiltered(), table)?;
        let cells = listing.table.rows().map(|row| listing.table.get(row, column));
        Ok(cells.filter(|cell| cell.is_known()).map(|cell| cell.exact()).collect())
    }
}

fn require(run: &Run, noun: &str, wanted: &str, mut known: Vec<String>) -> Result<(), Error> {
    if known.iter().any(|value| value == wanted) {
        return Ok(());
    }
    let mut seen = foldhash::HashSet::default();
    known.retain(|value| seen.insert(value.clone()));
    let more = if known.len() > MAX_LISTED { ", …" } else { "" };
    known.truncate(MAX_LISTED);
    let listed = if known.is_empty() { "none".into() } else { known.join(", ") };
    Err(Error(printable(&format!("{} has no {noun} {wanted}. It has {listed}{more}.", run.about.name))))
}
