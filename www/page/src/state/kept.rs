//! The list of the runs whose files the browser keeps, so that a reload can open them again. `kept-files.js` has the
//! files themselves.

use super::host::{Stored, host};
use serde::{Deserialize, Serialize};

const KEPT: Stored = Stored { storage: "localStorage", key: "tracedrop-kept" };
/// The ids of the runs that this tab has open.
pub const OPEN_IN_TAB: Stored = Stored { storage: "sessionStorage", key: "tracedrop-open" };
/// A tab that is closed cannot tell that it will not be restored, so its runs are forgotten after a week.
const KEPT_FOR_MS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KeptRun {
    pub id: String,
    pub name: String,
    pub own_name: Option<String>,
    /// The key of each set of files that it is made of, with the keys of its parts there.
    pub parts: Vec<(String, Vec<u64>)>,
    pub used_at_ms: f64,
}

/// Those of all tabs, oldest first.
pub fn kept_runs() -> Vec<KeptRun> {
    let mut runs: Vec<KeptRun> = KEPT.get();
    runs.retain(|run| js_sys::Date::now() - run.used_at_ms < KEPT_FOR_MS);
    runs
}

pub fn kept_run(id: &str) -> Option<KeptRun> {
    kept_runs().into_iter().find(|run| run.id == id)
}

/// Adds or replaces some runs and forgets others. Files that no run needs any more are deleted.
pub fn update(open: Vec<KeptRun>, forgotten: &[String]) {
    let mut runs = kept_runs();
    runs.retain(|run| !forgotten.contains(&run.id) && open.iter().all(|newer| newer.id != run.id));
    runs.extend(open);
    KEPT.set(&runs);
    host().keep_only_files(runs.into_iter().flat_map(|run| run.parts).map(|(set, _)| set).collect());
}
