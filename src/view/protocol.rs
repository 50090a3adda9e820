//! Every request that the page makes of a worker, and the replies.

use crate::base::Terminology;
use crate::run::{Finding, Grouping, PartInfo, Route, Run, SelectedRow};
use crate::table::{Cell, Export, Selection, TableId, Window};
use crate::view::{Code, Flame, Heat, Pick, Picked, Scatter, Section, Slices, Timeline, TimelineSource, Viewport};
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
    pub fn of(table: TableId) -> Self {
        Self { table, focus: None, selection: Selection::default(), query: None }
    }

    pub fn of_query(query: &str) -> Self {
        Self { query: Some(query.into()), ..Self::of(TableId::QUERY) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by [`Reply::Screen`].
    Screen { run: Run, place: Route },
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
    /// Answered by [`Reply::Text`].
    KokkosJson { run: Run },
    /// Answered by [`Reply::Related`]. `others` are the other open runs.
    Related { run: Run, others: Vec<Run>, place: Route },
    /// Answered by [`Reply::Runs`].
    Group { parts: Vec<PartInfo>, grouping: Grouping },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Screen(Screen),
    Window(Window),
    Slices(Slices),
    Picked(Option<Picked>),
    Text(String),
    Runs(Vec<Run>),
    Related(Option<super::Related>),
}

/// A screen is data: the page draws blocks, and knows no table by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    /// The row's name, on a screen of details.
    pub subject: Option<Cell>,
    pub blocks: Vec<Block>,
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
