//! What a column is: its id, its unit, and how it merges.

use serde::{Deserialize, Serialize};

macro_rules! units {
    ($($(#[$doc:meta])* $unit:ident = $name:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum Unit {
            $($(#[$doc])* $unit,)*
            /// A number whose unit is written after it as given, such as `inst/cycle`.
            Other(String),
        }

        impl From<String> for Unit {
            fn from(name: String) -> Self {
                match name.as_str() {
                    $($name => Self::$unit,)*
                    _ => Self::Other(name),
                }
            }
        }

        impl From<Unit> for String {
            fn from(unit: Unit) -> Self {
                match unit {
                    $(Unit::$unit => $name.into(),)*
                    Unit::Other(name) => name,
                }
            }
        }
    };
}

units! {
    Text = "text",
    /// Text that needs only a narrow column, such as a kind.
    Word = "word",
    /// A symbol, which is shortened for display.
    Name = "name",
    /// Names joined by [`crate::base::PATH_SEPARATOR`]; an array in JSON.
    Path = "path",
    /// A number that identifies and does not measure, so it gets no bar.
    Id = "id",
    Address = "address",
    /// True or false, held as 1 or 0.
    Flag = "flag",
    Count = "count",
    Number = "number",
    Nanos = "ns",
    /// Nanoseconds since the run's first event.
    Moment = "ns since start",
    Percent = "%",
    /// Differences, which are written with their sign.
    NanosChange = "ns change",
    PercentChange = "% change",
    Cycles = "cycles",
    Bytes = "B",
    BytesPerSecond = "B/s",
    Flops = "FLOP",
    FlopsPerSecond = "FLOP/s",
    Hertz = "Hz",
    /// Every value behind a row, from which percentiles stay exact through a merge. Saved as a sketch.
    Samples = "samples",
    /// A histogram of those values, from which percentiles are estimated after a merge.
    Sketch = "sketch",
}

impl Unit {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Word | Self::Name | Self::Path)
    }

    pub fn is_quantity(&self) -> bool {
        let is_label = matches!(self, Self::Id | Self::Flag | Self::Address | Self::Moment);
        !self.is_text() && !self.is_distribution() && !is_label
    }

    /// Whether a cell stands for many values.
    pub fn is_distribution(&self) -> bool {
        matches!(self, Self::Samples | Self::Sketch)
    }
}

/// How the cells of rows with equal keys become one. An unknown among them makes the result unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    Key,
    Sum,
    Min,
    Max,
    /// Kept where all agree.
    Same,
    /// The mean, weighted by the column `by`.
    Mean {
        by: String,
    },
    /// That of the row with the largest `of`; of several, the first by its own text.
    WithMax {
        of: String,
    },
    /// Derived: `of - less`.
    Difference {
        of: String,
        less: String,
    },
    /// Derived: `of / per * times`.
    Ratio {
        of: String,
        per: String,
        times: f64,
    },
    /// Derived: the percentage of the sum of `of`; in a tree, of its sum over the roots.
    Share {
        of: String,
    },
    /// Derived: [`Merge::Share`] of this row and those above it.
    RunningShare {
        of: String,
    },
    /// Derived from the samples in `of`. Without them it is kept for one row. For several it is estimated from their
    /// sketches, or else unknown.
    Percentile {
        of: String,
        percent: f64,
    },
    /// Derived: the row's place in the table's order, from 0.
    Position,
}

impl Merge {
    pub fn is_derived(&self) -> bool {
        !matches!(
            self,
            Self::Key | Self::Sum | Self::Min | Self::Max | Self::Same | Self::Mean { .. } | Self::WithMax { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    #[default]
    Always,
    /// In exports and in a row's details, but not in the grid.
    InDetails,
    /// For analyses and charts alone.
    Never,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub id: String,
    pub label: String,
    pub unit: Unit,
    pub merge: Merge,
    #[serde(default)]
    pub shown: Shown,
}

impl Column {
    pub fn new(id: &str, label: &str, unit: Unit, merge: Merge) -> Self {
        Self { id: id.into(), label: label.into(), unit, merge, shown: Shown::Always }
    }

    pub fn key(id: &str, label: &str, unit: Unit) -> Self {
        Self::new(id, label, unit, Merge::Key)
    }

    pub fn sum(id: &str, label: &str, unit: Unit) -> Self {
        Self::new(id, label, unit, Merge::Sum)
    }

    pub fn same(id: &str, label: &str, unit: Unit) -> Self {
        Self::new(id, label, unit, Merge::Same)
    }

    pub fn ratio(id: &str, label: &str, unit: Unit, of: &str, per: &str) -> Self {
        let times = if unit == Unit::Percent { 100.0 } else { 1.0 };
        Self::new(id, label, unit, Merge::Ratio { of: of.into(), per: per.into(), times })
    }

    pub fn calls() -> Self {
        Self::sum("calls", "Calls", Unit::Count)
    }

    pub fn total(label: &str) -> Self {
        Self::sum("total_ns", label, Unit::Nanos)
    }

    pub fn mean() -> Self {
        Self::ratio("mean_ns", "Mean", Unit::Nanos, "total_ns", "calls")
    }

    pub fn share(of: &str) -> Self {
        Self::new("share_pct", "Share", Unit::Percent, Merge::Share { of: of.into() })
    }

    pub fn in_details(self) -> Self {
        Self { shown: Shown::InDetails, ..self }
    }

    pub fn hidden(self) -> Self {
        Self { shown: Shown::Never, ..self }
    }
}
