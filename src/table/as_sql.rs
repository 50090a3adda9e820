//! The query that gives the rows which a reader has chosen of a table.

use super::row_filter::{Condition, Operand, RowFilter};
use super::{Listing, Merge, Selection, Shown, Table, TableId, Unit};
use crate::base::PATH_SEPARATOR;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Stands between the names of a path, as it does in CSV.
pub const SQL_PATH_SEPARATOR: &str = " > ";

/// The words that SQLite takes for a name only in quotes.
const RESERVED: &str = "add all alter and as autoincrement between case check collate commit constraint create default \
    deferrable delete distinct drop else escape except exists foreign from group having in index insert intersect into \
    is isnull join limit not nothing notnull null on or order primary references returning select set table then to \
    transaction union unique update using values when where";

pub fn sql_name(table: TableId) -> String {
    table.as_str().replace('-', "_")
}

/// A name as a query must spell it.
pub fn sql_identifier(name: &str) -> String {
    let is_plain = name.starts_with(|letter: char| letter.is_ascii_lowercase())
        && name.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_')
        && !RESERVED.split(' ').any(|word| word == name);
    if is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace(PATH_SEPARATOR, SQL_PATH_SEPARATOR).replace('\'', "''"))
}

impl Listing {
    /// With the selection's columns, filter, grouping and order. The error is that of a filter which cannot be read.
    pub fn as_sql(&self, selection: &Selection) -> Result<String, String> {
        let table = &self.table;
        let group = selection.group.as_ref().and_then(|id| table.column(id)).filter(|&at| table.can_group_by(at));
        let columns = match group {
            Some(by) => table.grouped_expressions(by),
            None => self.shown_columns(selection).into_iter().map(|at| table.identifier(at)).collect(),
        };
        let mut query = format!("select {}\nfrom {}", columns.join(", "), sql_identifier(&sql_name(table.id)));

        let mut conditions: Vec<String> = selection.matching.iter().map(|(id, value)| equality(id, value)).collect();
        conditions.extend(RowFilter::parse(&selection.filter, table)?.0.iter().map(|it| table.condition(it)));
        if !conditions.is_empty() {
            query += &format!("\nwhere {}", conditions.join("\n  and "));
        }
        if let Some(by) = group {
            query += &format!("\ngroup by {}", table.identifier(by));
        }
        // Without an order, a tree keeps its parents first.
        if let Some(sort) = self.window(selection, 0, 0).sort.filter(|_| !table.is_tree()) {
            let direction = if sort.descending { "desc" } else { "nulls last" };
            query += &format!("\norder by {} {direction}", sql_identifier(&sort.column));
        }
        Ok(query)
    }

    /// The query that sets the table's leading sum beside the baseline's, as a comparison does.
    pub fn as_sql_against_baseline(&self) -> Option<String> {
        let table = &self.table;
        let is_sum = |id: &&String| table.column(id).is_some_and(|at| table.columns[at].merge == Merge::Sum);
        let first_time =
            table.columns.iter().find(|it| it.merge == Merge::Sum && matches!(it.unit, Unit::Nanos | Unit::Cycles));
        let measure = table.ordering_column().filter(is_sum).or(first_time.map(|column| &column.id))?;
        let ending = if measure.ends_with("_ns") { "_ns" } else { "" };
        let (name, measure) = (sql_identifier(&sql_name(table.id)), sql_identifier(measure));

        let keys: Vec<String> = table.key_columns().into_iter().map(|at| table.identifier(at)).collect();
        let keys = Some(keys.join(", ")).filter(|keys| !keys.is_empty())?;
        Some(format!(
            "select {keys}, sum(old) as before{ending}, sum(new) as after{ending}, total(new) - total(old) as change{ending}\n\
             from (select {keys}, {measure} as old, null as new from baseline.{name}\n  \
             union all select {keys}, null, {measure} from {name})\n\
             group by {keys}\norder by abs(change{ending}) desc"
        ))
    }
}

fn equality(id: &str, value: &str) -> String {
    let column = sql_identifier(id);
    if value.is_empty() { format!("{column} is null") } else { format!("{column} = {}", literal(value)) }
}

fn operator(orders: &[Ordering]) -> &'static str {
    match [Less, Equal, Greater].map(|order| orders.contains(&order)) {
        [true, false, false] => "<",
        [true, true, false] => "<=",
        [false, true, true] => ">=",
        [false, false, true] => ">",
        [true, false, true] => "!=",
        _ => "=",
    }
}

impl Table {
    fn identifier(&self, column: usize) -> String {
        sql_identifier(&self.columns[column].id)
    }

    fn condition(&self, condition: &Condition) -> String {
        let (column, orders, operand) = match condition {
            Condition::Word(word) => return self.holds_word(word),
            Condition::Comparison { column, orders, operand } => (*column, *orders, operand),
        };
        let (name, wants_equal) = (self.identifier(column), orders.contains(&Equal));
        match operand {
            Operand::Number(number) => format!("{name} {} {number}", operator(orders)),
            Operand::Unknown => format!("{name} {} null", if wants_equal { "is" } else { "is not" }),
            Operand::Text(text) => {
                let is_exact = (0..self.len).any(|row| self.cell(row, column).text() == Some(text));
                let collation = if is_exact { "" } else { " collate nocase" };
                format!("{name} {} {}{collation}", if wants_equal { "=" } else { "is not" }, literal(text))
            }
        }
    }

    /// The reader's word is looked for in every column. The query names only those in which it is.
    fn holds_word(&self, word: &str) -> String {
        let texts = super::row_filter::texts_where(self, |text| text.to_ascii_lowercase().contains(word));
        let mut places = Vec::new();
        for (at, column) in self.columns.iter().enumerate().filter(|(_, column)| column.shown != Shown::Never) {
            if let super::Cells::Text(ids) = &self.cells[at] {
                if ids.iter().any(|id| texts.get(id.index()) == Some(&true)) {
                    places.push(format!("instr(lower({}), {})", self.identifier(at), literal(word)));
                }
            } else if let (Unit::Id, Ok(number)) = (&column.unit, word.parse::<i64>()) {
                places.push(format!("{} = {number}", self.identifier(at)));
            }
        }
        match &places[..] {
            [] => "false".into(),
            [only] => only.clone(),
            _ => format!("({})", places.join(" or ")),
        }
    }

    fn grouped_expressions(&self, by: usize) -> Vec<String> {
        let added_up = self.added_up_columns();
        let aggregate = |id: &str| match added_up.iter().find(|(column, _)| column.id == id) {
            Some((column, source)) => {
                let function = match column.merge {
                    Merge::Min => "min",
                    Merge::Max => "max",
                    _ => "sum",
                };
                format!("{function}({})", self.identifier(*source))
            }
            None => "count(*)".into(),
        };
        let mut expressions = vec![self.identifier(by), "count(*) as rows".into()];
        for (column, _) in added_up.iter().filter(|(column, _)| column.shown == Shown::Always) {
            let expression = match &column.merge {
                Merge::Ratio { of, per, times } => format!("{times:?} * {} / {}", aggregate(of), aggregate(per)),
                _ => aggregate(&column.id),
            };
            expressions.push(format!("{expression} as {}", sql_identifier(&column.id)));
        }
        expressions
    }
}
