//! Every request that the page makes of a worker, and the replies.

use crate::display::Words;
use crate::drawn::{Code, Flame, Heat, Menu, Pick, Picked, Slices, Timeline, Viewport};
use crate::findings::Finding;
use crate::readings::Section;
use crate::run::{Grouping, PartInfo, Run};
use crate::scatter::Scatter;
use crate::table::{Cell, Export, Selection, Window};
use serde::{Deserialize, Serialize};

/// What a drop came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub parts: Vec<PartInfo>,
    pub runs: Vec<Run>,
}

/// The row whose details a table is built for, as exact values by column id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Focus {
    pub table: String,
    pub values: Vec<(String, String)>,
}

impl Focus {
    /// The value in a column, unless it is unknown.
    pub fn get(&self, column: &str) -> Option<&str> {
        self.values.iter().find(|(id, _)| id == column).map(|(_, value)| value.as_str())
    }
}

/// Some rows of one table of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub table: String,
    pub focus: Option<Focus>,
    pub selection: Selection,
}

impl Rows {
    pub fn of(table: &str) -> Self {
        Self { table: table.into(), ..Self::default() }
    }
}

/// A screen: the overview, a table's tab, or the details of one of its rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub table: Option<String>,
    /// The row's key.
    pub row: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by [`Reply::Screen`].
    Screen { run: Run, place: Place },
    /// Answered by [`Reply::Window`].
    Window { run: Run, rows: Rows, offset: usize, count: usize },
    /// Answered by [`Reply::Slices`]. The filter of the rows' selection is the search.
    Slices { run: Run, rows: Rows, viewport: Viewport },
    /// Answered by [`Reply::Picked`].
    Pick { run: Run, rows: Rows, pick: Pick },
    /// Answered by [`Reply::Text`].
    Export { run: Run, rows: Rows, format: Export },
    /// Answered by [`Reply::Text`]. `also` names a table to include though summaries leave it out.
    Summary { runs: Vec<Run>, top: Option<usize>, also: Option<String> },
    /// Answered by [`Reply::Text`].
    KokkosJson { run: Run },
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
        words: Words,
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
        table: String,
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
