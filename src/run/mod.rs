//! Runs and their parts, as they are known outside the worker that holds the columns.

mod classes;
mod clocks;
mod filter;
mod finding;
mod recipes;
mod route;
mod settings;
mod summary;

pub use classes::{CLASS_NAMES, ClassRule, OWN_CLASS_COLOURS, Peak, PeakKind, class_colour};
pub use clocks::{CollectiveEnd, clock_shifts};
pub use filter::{Condition, Filter, FilterRefusal, overlaps};
pub use finding::Finding;
pub use recipes::{RECIPES, Recipe, format_title};
pub use route::{Route, SelectedRow};
pub use settings::{Settings, parse_clock_ghz};
pub use summary::{SavedRun, Summary};

use crate::base::Notices;
use crate::table::TableId;
use serde::{Deserialize, Serialize};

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

/// The timelines that a part can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TimelineId {
    /// Streams, threads and counters.
    Events,
    /// The steps of a build system's last run.
    BuildSteps,
    Waves,
    Occupancy,
    WaveCounters,
}

impl TimelineId {
    /// As the page marks it, in `data-table`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "lanes",
            Self::BuildSteps => "step-lanes",
            Self::Waves => "wave-lanes",
            Self::Occupancy => "occupancy-lanes",
            Self::WaveCounters => "counter-lanes",
        }
    }
}

/// What a part or a run says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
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
    pub filter: Filter,
    /// For a summary from an earlier format version, that version. Some of its numbers were defined otherwise.
    pub definitions: Option<u64>,
    /// The class rules that a summary was saved with.
    pub classes: Vec<ClassRule>,
}

/// A part without its columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PartInfo {
    pub id: PartId,
    pub path: String,
    pub about: Metadata,
    /// Parts with equal groups and distinct ranks form one run. A part without a group is a run by itself.
    pub group: Option<String>,
    /// How long it lasts, and the lowest and highest number of its steps. These tell the recordings of a job apart.
    pub duration_ns: i64,
    pub step_numbers: Option<(i64, i64)>,
    /// A few of them, by which the clocks of a job's ranks are lined up.
    pub collective_ends: Vec<CollectiveEnd>,
    pub tables: Vec<TableId>,
    pub timelines: Vec<TimelineId>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub about: Metadata,
    pub parts: Vec<PartId>,
    pub tables: Vec<TableId>,
    pub timelines: Vec<TimelineId>,
    pub findings: Option<Vec<Finding>>,
    pub settings: Settings,
    /// What is added to the times of the parts whose clocks differ from the first rank's.
    pub clock_shifts: Vec<(PartId, i64)>,
    /// With one, its screens and tables show what changed since that run.
    pub baseline: Option<Box<Run>>,
}

impl Run {
    pub fn has(&self, table: TableId) -> bool {
        self.tables.contains(&table)
    }

    /// Whether single events are at hand, which a filter can choose among and a timeline can draw.
    pub fn has_events(&self) -> bool {
        self.timelines.contains(&TimelineId::Events)
    }

    pub fn filter(&self) -> &Filter {
        &self.settings.filter
    }

    /// What it says of itself, and of the filter that is in force.
    pub fn about_under_filter(&self) -> Metadata {
        let mut about = self.about.clone();
        if !self.settings.classes.is_empty() {
            about.classes = self.settings.classes.clone();
        }
        if self.filter().cuts_parts() {
            about.filter = self.filter().clone();
        }
        if let Some(rank) = self.filter().rank {
            about.filter.rank = Some(rank);
            about.ranks.retain(|&other| other == rank);
        }
        about
    }

    /// With all its events, and no baseline.
    pub fn unfiltered(&self) -> Self {
        let mut run = Self { baseline: None, ..self.clone() };
        run.settings.filter = Filter::default();
        run
    }

    /// The baseline under this run's filter, so that like is compared with like.
    pub fn filtered_baseline(&self) -> Option<Self> {
        let mut before = Self::clone(self.baseline.as_ref()?);
        before.settings.filter = self.filter().clone();
        before.settings.classes = self.settings.classes.clone();
        Some(before)
    }
}

impl Metadata {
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
        let Self { format, world_size, definitions, classes, .. } = self;
        let filter = self.filter.without_rank();
        (!self.ranks.is_empty())
            .then(|| format!("{format} ranks of {world_size:?} {definitions:?} {filter:?} {classes:?}"))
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
        let format = crate::run::format_title(&self.format).to_owned();
        let classes = self.classes.iter().map(|rule| format!("class {rule}"));
        let filter = self.filter.is_active().then(|| format!("only {}", self.filter.describe()));
        [format]
            .into_iter()
            .chain(ranks)
            .chain(self.hardware.iter().cloned())
            .chain(date)
            .chain(filter)
            .chain(classes)
            .collect()
    }
}
