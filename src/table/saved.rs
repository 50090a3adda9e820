//! A table as the summary document holds it.

use super::write::JsonCell;
use super::{Column, Order, Sketch, Table, TableId, Unit, Value};
use crate::base::child_path;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;
use std::borrow::Cow;

/// Reads and writes a [`Table`] with an array for each row. Its columns say how they merge, so any release can.
#[derive(Clone, Debug)]
pub struct SavedTable(pub Table);

#[derive(Serialize, Deserialize)]
struct Document<'a, Rows> {
    name: TableId,
    order: Cow<'a, Order>,
    columns: Vec<Cow<'a, Column>>,
    cut: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    rest_may_be_larger: bool,
    rows: Rows,
}

struct Rows<'a>(&'a Table, &'a [usize]);

#[derive(Serialize)]
#[serde(untagged)]
enum SavedCell<'a> {
    Plain(JsonCell<'a>),
    Sketch(&'a [i64]),
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(table, columns) = *self;
        let cell = |row: usize, column: usize| match table.cell(row, column) {
            // A remainder's sketch would be large, and nothing is estimated from it.
            Value::Samples(sketch) if table.rows().contains(&row) => SavedCell::Sketch(sketch),
            value => SavedCell::Plain(JsonCell(value, &table.columns[column].unit)),
        };
        let cells = |row: usize| columns.iter().map(|&column| cell(row, column)).collect::<Vec<_>>();
        serializer.collect_seq((0..table.len).map(cells))
    }
}

impl Serialize for SavedTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = Cow::Borrowed(&self.0);
        if table.has_unit(&Unit::Samples) {
            table.to_mut().sketch_samples();
        }
        let table = table.as_ref();
        // The number of a part means nothing outside the process that read it.
        let saved: Vec<usize> = (0..table.columns.len()).filter(|&at| table.columns[at].id != "part").collect();
        let document = Document {
            name: table.id,
            order: Cow::Borrowed(&table.order),
            columns: saved.iter().map(|&column| Cow::Borrowed(&table.columns[column])).collect(),
            cut: table.has_remainder,
            rest_may_be_larger: table.rest_may_be_larger,
            rows: Rows(table, &saved),
        };
        document.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SavedTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Document::<Vec<Vec<Json>>> { name, order, columns, cut, rest_may_be_larger, rows } =
            Document::deserialize(deserializer)?;
        let mut table = Table::new(name, order.into_owned(), columns.into_iter().map(Cow::into_owned));
        for cells in rows {
            let row = table.add_row();
            let misfit = || D::Error::custom(format!("row {} of table `{name}` does not fit its columns", row + 1));
            if cells.len() != table.columns.len() {
                return Err(misfit());
            }
            for (column, cell) in cells.iter().enumerate() {
                let (path, sketch): (String, Vec<i64>);
                let value = match (cell, &table.columns[column].unit) {
                    (Json::Null, _) => Value::Unknown,
                    (&Json::Bool(flag), Unit::Flag) => flag.into(),
                    (Json::String(text), Unit::Text | Unit::Word | Unit::Name) => text.into(),
                    (Json::Array(names), Unit::Path) => {
                        let join = |path: String, name: &Json| Some(child_path(&path, name.as_str()?));
                        path = names.iter().try_fold(String::new(), join).ok_or_else(misfit)?;
                        (&path).into()
                    }
                    (Json::Array(numbers), Unit::Sketch) => {
                        sketch = numbers.iter().map(Json::as_i64).collect::<Option<_>>().ok_or_else(misfit)?;
                        Sketch::decode(&sketch).ok_or_else(misfit)?;
                        Value::Samples(&sketch)
                    }
                    (Json::Number(number), unit) if !unit.is_text() => {
                        number.as_i64().map_or(number.as_f64().into(), Value::Int)
                    }
                    _ => return Err(misfit()),
                };
                table.set(row, column, value);
            }
        }
        table.has_remainder = cut && !table.is_empty();
        table.rest_may_be_larger = rest_may_be_larger;
        if table.order == Order::Single {
            table.put_totals_in_order();
        }
        Ok(Self(table))
    }
}
