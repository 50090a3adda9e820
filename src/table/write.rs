//! A table as JSON, CSV or Markdown.

use super::{Shown, Table, Unit, Value};
use crate::base::{PATH_SEPARATOR, printable};
use crate::table::readable;
use serde::{Deserialize, Serialize, Serializer};

/// How a table is written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Export {
    /// An array with an object for each row, keyed by column id.
    Json,
    /// Exact numbers under the columns' ids.
    Csv,
    /// Readable numbers under the columns' labels.
    Markdown,
}

pub(super) struct JsonCell<'a>(pub Value<'a>, pub &'a Unit);

impl Serialize for JsonCell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Int(flag) if *self.1 == Unit::Flag => serializer.serialize_bool(flag != 0),
            Value::Int(number) => serializer.serialize_i64(number),
            Value::Float(number) => serializer.serialize_f64(number),
            Value::Text(path) if *self.1 == Unit::Path => serializer.collect_seq(path.split(PATH_SEPARATOR)),
            Value::Text(text) => serializer.serialize_str(text),
            Value::Unknown | Value::Samples(_) => serializer.serialize_none(),
        }
    }
}

struct JsonRow<'a>(&'a Table, usize, &'a [usize]);

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(table, row, columns) = *self;
        let specs = columns.iter().map(|&column| (column, &table.columns[column]));
        serializer.collect_map(specs.map(|(column, spec)| (&spec.id, JsonCell(table.cell(row, column), &spec.unit))))
    }
}

/// A spreadsheet would run text that starts like a formula, and a terminal would obey escapes.
fn csv_text(text: &str) -> String {
    let text = printable(&text.replace(PATH_SEPARATOR, " > "));
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

pub fn markdown_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in printable(&text.replace(PATH_SEPARATOR, " › ")).chars() {
        if "\\`*_[]<>|&~$#@!".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    // GitHub makes a link of a bare address.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

impl Table {
    pub fn write(&self, rows: &[u32], format: Export) -> String {
        let wanted = |shown| shown == Shown::Always || (shown == Shown::InDetails && format != Export::Markdown);
        let columns: Vec<usize> = (0..self.columns.len()).filter(|&at| wanted(self.columns[at].shown)).collect();
        let rows = rows.iter().map(|&row| row as usize);
        match format {
            Export::Json => {
                let line = |row| serde_json::to_string(&JsonRow(self, row, &columns)).expect("cells are plain data");
                format!("[{}]\n", rows.map(line).collect::<Vec<_>>().join(",\n"))
            }
            Export::Csv => self.csv(rows, &columns).expect("writing to memory cannot fail"),
            Export::Markdown => self.markdown(rows, &columns),
        }
    }

    fn csv(&self, rows: impl Iterator<Item = usize>, columns: &[usize]) -> Option<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(columns.iter().map(|&column| csv_text(&self.columns[column].id))).ok()?;
        for row in rows {
            let cells = columns.iter().map(|&column| self.cell(row, column));
            writer.write_record(cells.map(|cell| cell.text().map_or_else(|| cell.exact(), csv_text))).ok()?;
        }
        String::from_utf8(writer.into_inner().ok()?).ok()
    }

    fn markdown(&self, rows: impl Iterator<Item = usize>, columns: &[usize]) -> String {
        let line = |cell: &dyn Fn(usize) -> String| {
            format!("| {} |\n", columns.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(" | "))
        };
        let mut text = line(&|column| markdown_text(&self.columns[column].label));
        text += &line(&|column| if self.columns[column].unit.is_text() { "---" } else { "---:" }.into());
        for row in rows {
            text += &line(&|column| markdown_text(&readable(self.cell(row, column), &self.columns[column].unit)));
        }
        text
    }
}
