//! Every request that the page makes of a worker, and the replies.

use crate::base::Terminology;
use crate::run::{Finding, Grouping, PartInfo, Route, Run, SelectedRow};
use crate::table::{Cell, Export, Selection, TableId, Window};
use crate::view::{
    Code, EventId, Flame, FlameMatches, Heat, Lead, Pick, Picked, Scatter, Section, Slices, Timeline, TimelineSource,
    Viewport,
};
use serde::{Deserialize, Serialize};

/// What a drop came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub parts: Vec<PartInfo>,
    pub runs: Vec<Run>,
}

/// Some rows of one table of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub table: TableId,
    pub focus: Option<SelectedRow>,
    pub selection: Selection,
    /// With this SQL, the rows are those of its result.
    pub query: Option<String>,
}

impl Rows {
    /// In words, all that these rows are narrowed to, the run's own filter included. Empty where they are the whole table.
    pub fn describe_filters(&self, run: &Run) -> String {
        let mut words = vec![run.about_under_filter().filter.describe(), self.describe()];
        words.retain(|word| !word.is_empty());
        words.join(", ")
    }

    /// Like [`Self::describe_filters`], without the run's filter.
    pub fn describe(&self) -> String {
        let open_row = self.focus.as_ref().and_then(|row| row.get("name").or(row.get("path")));
        let mut words = Vec::from_iter(open_row.map(|name| format!("those of {name}")));
        words
            .extend(self.selection.matching.iter().map(|(column, value)| crate::table::equality_filter(column, value)));
        words.push(self.selection.describe());
        words.retain(|word| !word.is_empty());
        words.join(", ")
    }

    pub fn of(table: TableId) -> Self {
        Self { table, focus: None, selection: Selection::default(), query: None }
    }

    pub fn of_query(query: &str) -> Self {
        Self { query: Some(query.into()), ..Self::of(TableId::SQL) }
    }
}

/// What is on screen when a report is saved. The default is the overview.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReportView {
    pub place: Route,
    /// The screen's tables, as the reader has sorted and filtered them.
    pub tables: Vec<Rows>,
    /// The timeline's zoom and search.
    pub zoom: Option<(i64, i64)>,
    pub search: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by [`Reply::Screen`].
    Screen { run: Run, place: Route },
    /// Answered by [`Reply::Screen`]: the charts above a table, of the rows that pass its filter.
    Charts { run: Run, table: TableId, filter: String },
    /// Answered by [`Reply::Text`]. Like [`Request::Export`], but the text says which filters it is under.
    SaveRows { run: Run, rows: Rows, format: Export },
    /// Answered by [`Reply::Text`]: an HTML file with what is on screen, the overview and the tables.
    Report { run: Run, view: ReportView },
    /// Answered by [`Reply::Text`]: a verdict and a few lines of Markdown, with these rows in place of the usual ones.
    Brief { run: Run, rows: Option<Rows>, top: Option<usize> },
    /// Answered by [`Reply::Arguments`], once the file has been read again.
    Arguments { run: Run, event: EventId },
    /// Answered by [`Reply::FlameMatches`].
    FlameSearch { run: Run, table: TableId, zoomed: i64, words: String },
    /// Answered by [`Reply::Picked`].
    Event { run: Run, source: TimelineSource, event: EventId },
    /// Answered by [`Reply::Window`].
    Window { run: Run, rows: Rows, offset: usize, count: usize },
    /// Answered by [`Reply::Slices`].
    Slices { run: Run, source: TimelineSource, viewport: Viewport },
    /// Answered by [`Reply::Picked`].
    Pick { run: Run, source: TimelineSource, pick: Pick },
    /// Answered by [`Reply::Text`].
    Export { run: Run, rows: Rows, format: Export },
    /// Answered by [`Reply::Text`]. `also` names a table to include though summaries leave it out.
    Summary { runs: Vec<Run>, top: Option<usize>, also: Option<TableId> },
    /// Answered by [`Reply::Text`]: the query that gives these rows.
    AsSql { run: Run, rows: Rows },
    /// Answered by [`Reply::Text`].
    KokkosJson { run: Run },
    /// Answered by [`Reply::Related`]. `others` are the other open runs.
    Related { run: Run, others: Vec<Run>, place: Route },
    /// Answered by [`Reply::Runs`].
    Group { parts: Vec<PartInfo>, grouping: Grouping },
}

impl Request {
    /// Whether answering it runs SQL, which only the full engine has.
    pub fn has_query(&self) -> bool {
        match self {
            Self::Window { rows, .. } | Self::Export { rows, .. } | Self::SaveRows { rows, .. } => rows.query.is_some(),
            Self::Brief { rows, .. } => rows.iter().any(|rows| rows.query.is_some()),
            Self::Report { view, .. } => view.tables.iter().any(|rows| rows.query.is_some()),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Screen(Screen),
    Window(Window),
    Slices(Slices),
    Picked(Option<Picked>),
    FlameMatches(FlameMatches),
    /// Each name and value.
    Arguments(Vec<(String, String)>),
    Text(String),
    Runs(Vec<Run>),
    Related(Option<super::Related>),
}

/// A screen is data: the page draws blocks, and knows no table by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// The row's name, on a screen of details.
    pub subject: Option<Cell>,
    /// Where to go on to from that row.
    pub leads: Vec<Lead>,
    pub blocks: Vec<Block>,
}

impl Screen {
    /// A screen that is about no one row.
    pub fn of(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub title: String,
    /// What the numbers mean.
    pub about: String,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// One row, as headline numbers.
    Totals(Window),
    /// The headline numbers against a baseline.
    Changes(Vec<crate::compare::Change>),
    /// One row, as labels and values.
    Facts(Window),
    Findings(Vec<Finding>),
    /// A tree, as a picture.
    Breakdown(Window),
    /// The top of a breakdown, with a legend whose entries open the table's rows.
    Shares {
        table: TableId,
        window: Window,
    },
    Histogram(Histogram),
    Scatter(Scatter),
    Sections(Vec<Section>),
    /// The words in force, and the id and label of each metric that can become a column.
    Choices {
        words: Terminology,
        metrics: Vec<(String, String)>,
    },
    Timeline(Timeline),
    Flame(Flame),
    Heat(Heat),
    /// The screen's other forms.
    Menu(Menu),
    /// Why there is nothing to show.
    Note(String),
    Code(Code),
    /// Even slices of time, whose columns are the start, the end and a value.
    Series(Window),
    /// The first rows, with a link to the rest.
    Top {
        table: TableId,
        window: Window,
    },
    /// Every row; `first` lets it be drawn at once.
    Grid {
        rows: Rows,
        first: Window,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The bounds of the bins with their unit: one more than there are counts.
    pub edges: Vec<String>,
    pub counts: Vec<usize>,
    /// Each bin is wider than the one before by a fixed factor.
    pub logarithmic: bool,
}

/// A choice among screens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Menu {
    pub label: String,
    pub entries: Vec<(String, Route)>,
    pub chosen: usize,
}
