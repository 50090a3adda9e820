//! What changed between two runs. It needs only their merged tables, so traces and saved summaries compare alike.

mod context;
mod gate;
mod gpu_causes;
pub mod history;
mod rows;
mod same_kernel;
mod sentences;

pub use same_kernel::{KernelName, NameMatch};

use crate::catalog::{Role, leading_table, tables};
use crate::run::{Metadata, Settings};
use crate::table::{Column, Listing, Merge, Shown, Table, TableId, Unit, Value, readable};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// The first of these totals that both runs have is the one that says which is faster.
const HEADLINES: [&str; 6] = ["step_ns", "gpu_span_ns", "app_ns", "compile_ns", "kernel_ns", "wall_ns"];

/// One headline number, before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub id: String,
    pub label: String,
    pub unit: Unit,
    pub before: Option<f64>,
    pub after: Option<f64>,
}

impl Change {
    /// Unknown if either side is, or if something grew from nothing.
    pub fn percent(&self) -> Option<f64> {
        let (before, after) = (self.before?, self.after?);
        if before == after { Some(0.0) } else { Some((after - before) * 100.0 / before).filter(|pct| pct.is_finite()) }
    }

    /// Before, after and the change, as they are shown.
    pub fn texts(&self) -> [String; 3] {
        let text = |value: Option<f64>, unit| readable(value.into(), unit);
        let change = match self.unit {
            Unit::Percent => {
                text(self.after.zip(self.before).map(|(a, b)| a - b), &Unit::PercentChange).replace('%', " points")
            }
            _ => text(self.percent(), &Unit::PercentChange),
        };
        [text(self.before, &self.unit), text(self.after, &self.unit), change]
    }
}

/// One of the two runs.
#[derive(Clone)]
pub struct Side {
    pub about: Metadata,
    /// Of all its tables, whether or not they are at hand.
    pub names: Vec<TableId>,
    /// `totals`, and whichever other tables will be asked for.
    pub tables: Vec<Rc<Listing>>,
}

impl Side {
    /// From all the tables of a run.
    pub fn new(about: Metadata, tables: Vec<Rc<Listing>>) -> Self {
        Self { about, names: tables.iter().map(|listing| listing.table.id).collect(), tables }
    }

    fn has(&self, table: TableId) -> bool {
        self.names.contains(&table)
    }

    fn table(&self, name: TableId) -> Option<&Table> {
        self.tables.iter().map(|listing| &listing.table).find(|table| table.id == name)
    }

    fn total(&self, id: &str) -> Option<f64> {
        self.table(TableId::TOTALS).filter(|totals| !totals.is_empty())?.get(0, id).number()
    }
}

#[derive(Clone)]
pub struct Comparison {
    /// The run before, and the run after.
    sides: [Side; 2],
    /// What each side's sums are divided by.
    divisors: [f64; 2],
    match_similar: bool,
}

/// The tables that a comparison of runs with these tables can use, in the order of their tabs.
pub fn comparable_tables(both_have: impl Fn(TableId) -> bool) -> Vec<TableId> {
    tables().filter(|info| info.role == Role::Aggregate && both_have(info.id)).map(|info| info.id).collect()
}

impl Comparison {
    pub fn new(before: Side, after: Side, settings: &Settings) -> Result<Self, String> {
        let match_similar = settings.match_similar;
        let mut comparison = Self { sides: [before, after], divisors: [1.0; 2], match_similar };
        if settings.per_step {
            comparison.divisors = comparison.steps().ok_or("Comparing by step needs steps in both runs.")?;
        }
        Ok(comparison)
    }

    /// What the sums before and after are divided by.
    pub fn divisors(&self) -> [f64; 2] {
        self.divisors
    }

    /// A table of both runs, if it means the same in both.
    fn pair(&self, name: TableId) -> Option<[&Table; 2]> {
        let [before, after] = self.sides.each_ref().map(|side| side.table(name));
        Some([before?, after?]).filter(|&pair| self.are_alike(name, pair))
    }

    fn total(&self, id: &str) -> [Option<f64>; 2] {
        self.sides.each_ref().map(|side| side.total(id).filter(|_| self.is_total_alike(id)))
    }

    fn steps(&self) -> Option<[f64; 2]> {
        let [before, after] = self.total("steps").map(|steps| steps.filter(|&steps| steps > 0.0));
        Some([before?, after?])
    }

    /// The headline numbers that both runs have.
    pub fn totals(&self) -> Vec<Change> {
        let Some([before, after]) = self.pair(TableId::TOTALS) else { return Vec::new() };
        let is_shared = |column: &&Column| {
            column.shown == Shown::Always && before.column(&column.id).is_some() && self.is_total_alike(&column.id)
        };
        after.columns().iter().filter(is_shared).map(|column| self.change_of(column)).collect()
    }

    fn change_of(&self, total: &Column) -> Change {
        let is_divided = matches!(total.merge, Merge::Sum | Merge::Max);
        let values = self.total(&total.id);
        let [before, after] =
            [0, 1].map(|side| Some(values[side]? / if is_divided { self.divisors[side] } else { 1.0 }));
        Change { id: total.id.clone(), label: total.label.clone(), unit: total.unit.clone(), before, after }
    }

    pub fn headline(&self) -> Option<Change> {
        let known: Vec<Change> = self.totals().into_iter().filter(|it| it.before.and(it.after).is_some()).collect();
        let named = HEADLINES.iter().find_map(|id| known.iter().find(|change| change.id == *id));
        let headline =
            named.or_else(|| known.iter().find(|change| matches!(change.unit, Unit::Nanos | Unit::Cycles)))?;
        Some(self.steady_span().filter(|_| headline.id == "gpu_span_ns").unwrap_or_else(|| headline.clone()))
    }

    /// The GPU span without stray kernels and late starts, if a run has any. They would hide any change in the rest.
    fn steady_span(&self) -> Option<Change> {
        let totals = self.sides[1].table(TableId::TOTALS)?;
        let (steady, whole) = (self.total("steady_span_ns"), self.total("gpu_span_ns"));
        let column = &totals.columns()[totals.column("steady_span_ns")?];
        let is_summed_over_steps = self.steps().is_some();
        (steady != whole && !steady.contains(&None) && !is_summed_over_steps).then(|| self.change_of(column))
    }

    /// The sum of the column by which a table is compared.
    pub fn table_total(&self, name: TableId) -> Option<Change> {
        let pair = self.pair(name)?;
        let measure = rows::measure(pair)?;
        let [before, after] = [0, 1].map(|side| {
            let (table, column) = (pair[side], pair[side].column(&measure.id)?);
            let is_known = table.is_empty() || (0..table.len()).any(|row| table.cell(row, column).is_known());
            is_known.then(|| table.whole(column) / self.divisors[side])
        });
        let label = format!("The total of {name}");
        Some(Change { id: measure.id.clone(), label, unit: measure.unit.clone(), before, after })
    }

    /// Both runs' rows by key, largest change first. Nothing for a table that has no key or no sum.
    pub fn table(&self, name: TableId) -> Option<Table> {
        rows::compare(self.pair(name)?, self.divisors, self.match_similar)
    }

    /// The table that says most. Vendors share no kernel names, so where little lines up it is the classes.
    pub fn leading_table(&self) -> Option<TableId> {
        let leading = leading_table(|name| self.pair(name).is_some())?.id;
        let lines_up = |name| {
            let table = self.table(name)?;
            let (status, after) = (table.column("status")?, table.column("after")?);
            let added = table.rows().filter(|&row| table.cell(row, status) == Value::Text(rows::ADDED));
            Some(added.filter_map(|row| table.cell(row, after).number()).sum::<f64>() <= table.whole(after) / 2.0)
        };
        let says_something =
            |table: &TableId| lines_up(*table) == Some(true) && (*table != TableId::CLASSES || self.are_classified());
        let instead = [TableId::CLASSES, TableId::OPERATORS].into_iter().find(says_something);
        Some(instead.filter(|_| lines_up(leading) == Some(false)).unwrap_or(leading))
    }

    /// Whether most kernel time of both runs has a class.
    fn are_classified(&self) -> bool {
        let is_classified = |classes: &&Table| {
            classes.find("name", "other".into()).is_none_or(|row| classes.get(row, "share_pct").number() < Some(50.0))
        };
        self.pair(TableId::CLASSES).is_some_and(|pair| pair.iter().all(is_classified))
    }
}
