//! Runs and their parts, as they are known outside the worker that holds the columns.

use crate::filter::{FILTERS, Filter};
use crate::findings::Finding;
use crate::notice::Notices;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Which files form one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Grouping {
    /// Those that belong together, such as the ranks of a job.
    #[default]
    Together,
    /// Each by itself.
    Separate,
    /// All of them.
    Merge,
}

/// The job that read a part, and the part's place among that job's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PartId(pub u32, pub u32);

impl PartId {
    /// The value of the hidden column `part`, which leads from a row back to its part.
    pub fn number(self) -> i64 {
        i64::from(self.0) << 20 | i64::from(self.1)
    }
}

/// What a part or a run says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    /// A part's is empty unless it has a better one than its file's.
    pub name: String,
    pub format: String,
    pub ranks: Vec<i64>,
    pub world_size: Option<i64>,
    /// When it was recorded, as `2026-01-31T12:00:00Z`.
    pub date: Option<String>,
    /// The first event, on the clock that the parts of a run share.
    pub start_ns: Option<i64>,
    /// The models of its GPUs.
    pub hardware: Vec<String>,
    pub notices: Notices,
    /// The filter that a summary was saved under.
    pub filter: Settings,
    /// For a summary from an earlier format version, that version. Some of its numbers were defined otherwise.
    pub definitions: Option<u64>,
}

/// A part without its columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartInfo {
    pub id: PartId,
    pub path: String,
    pub about: About,
    /// Parts with equal groups and distinct ranks form one run. A part without a group is a run by itself.
    pub group: Option<String>,
    /// How long it lasts, and the lowest and highest number of its steps. These tell the recordings of a job apart.
    pub duration_ns: i64,
    pub step_numbers: Option<(i64, i64)>,
    /// The names of the tables that it has.
    pub tables: Vec<String>,
    /// A saved summary's own, which were drawn from whole tables.
    pub findings: Option<Vec<Finding>>,
}

/// The number that a step's name ends with.
pub fn step_number(name: &str) -> Option<i64> {
    name.rsplit(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// The lowest and the highest number of the steps with these names.
pub fn step_numbers<'a>(names: impl Iterator<Item = &'a str>) -> Option<(i64, i64)> {
    names.filter_map(step_number).map(|number| (number, number)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// What the user tells an analysis, such as a clock rate, by name.
pub type Settings = BTreeMap<String, String>;

/// The setting that turns cycles into time, where a file holds no clock rate.
pub const CLOCK_GHZ: &str = "clock_ghz";

pub fn parse_clock_ghz(text: &str) -> Result<f64, String> {
    let number = text.trim().to_ascii_lowercase().trim_end_matches("ghz").trim().replace(',', ".").parse().ok();
    number.filter(|ghz| (0.01..=100.0).contains(ghz)).ok_or_else(|| "Give the rate in GHz, such as 2.4.".into())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub about: About,
    pub parts: Vec<PartId>,
    pub tables: Vec<String>,
    pub findings: Option<Vec<Finding>>,
    pub settings: Settings,
    /// With one, its screens and tables show what changed since that run.
    pub baseline: Option<Box<Run>>,
}

impl Run {
    pub fn has(&self, table: &str) -> bool {
        self.tables.iter().any(|name| name == table)
    }

    pub fn filter(&self) -> Filter<'_> {
        Filter::of(&self.settings)
    }

    /// What it says of itself, and of the filter that is in force.
    pub fn about_under_filter(&self) -> About {
        let mut about = self.about.clone();
        let filters = self.settings.iter().filter(|(name, _)| FILTERS.contains(&name.as_str()));
        about.filter.extend(filters.map(|(name, value)| (name.clone(), value.clone())));
        if let Some(rank) = self.filter().rank {
            about.ranks.retain(|&other| other == rank);
        }
        about
    }

    /// With all its events, and no baseline.
    pub fn unfiltered(&self) -> Self {
        let mut run = Self { baseline: None, ..self.clone() };
        FILTERS.iter().for_each(|name| _ = run.settings.remove(*name));
        run
    }

    /// Under this run's filter, so that like is compared with like.
    pub fn filtered_baseline(&self) -> Option<Self> {
        let mut before = Self::clone(self.baseline.as_ref()?);
        for name in FILTERS {
            before.settings.extend(self.settings.get(name).map(|value| (name.into(), value.clone())));
        }
        Some(before)
    }
}

impl About {
    /// Sets the date from nanoseconds since 1970, unless they are too few to count from then.
    pub fn set_date(&mut self, unix_ns: i64) {
        let moment = time::UtcDateTime::from_unix_timestamp(unix_ns / 1_000_000_000).ok();
        self.date = moment.filter(|moment| (2005..2100).contains(&moment.year())).map(|at| {
            let day = format!("{}-{:02}-{:02}", at.year(), u8::from(at.month()), at.day());
            format!("{day}T{:02}:{:02}:{:02}Z", at.hour(), at.minute(), at.second())
        });
    }

    /// The group in which a part joins the other ranks of its job, if it has a rank.
    pub fn rank_group(&self) -> Option<String> {
        let Self { format, world_size, definitions, .. } = self;
        let filter = Filter { rank: None, ..Filter::of(&self.filter) };
        (!self.ranks.is_empty()).then(|| format!("{format} ranks of {world_size:?} {definitions:?} {filter:?}"))
    }

    /// A few words for under the run's name: its format, ranks, GPUs and date.
    pub fn facts(&self) -> Vec<String> {
        let ranks = match (&self.ranks[..], self.world_size) {
            ([], _) | ([0], None | Some(1)) => None,
            ([rank], None) => Some(format!("rank {rank}")),
            ([rank], Some(size)) => Some(format!("rank {rank} of {size}")),
            (ranks, Some(size)) if size != ranks.len() as i64 => Some(format!("{} of {size} ranks", ranks.len())),
            (ranks, _) => Some(format!("{} ranks", ranks.len())),
        };
        let date = self.date.as_ref().map(|date| date.replace('T', " ").replace('Z', " UTC"));
        let format = crate::recipes::format_title(&self.format).to_owned();
        let filter =
            Some(Filter::of(&self.filter)).filter(Filter::is_active).map(|it| format!("only {}", it.describe()));
        [format].into_iter().chain(ranks).chain(self.hardware.iter().cloned()).chain(date).chain(filter).collect()
    }
}
