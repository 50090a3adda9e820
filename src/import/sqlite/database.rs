//! Scans of a database's tables, which keep the rows before any damage.
//!
//! Importers join in memory. A join in SQL would read pages at random, and lose every row to one damaged table.

use super::pages::Pages;
use crate::base::{ImportError, Notices, grouped};
use crate::input::{Input, Source};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use std::borrow::Cow;
use std::cell::RefCell;

pub struct Database {
    connection: Connection,
    /// Stored ones only: a view is the file's own program, and is never run.
    pub tables: Vec<String>,
    /// With this, a scan visits only the first rows of its table.
    pub max_rows: Option<usize>,
    path: String,
    notices: RefCell<Notices>,
}

/// A column that the table lacks is null.
#[derive(Clone, Copy)]
pub struct Cell<'a>(ValueRef<'a>);

impl<'a> Cell<'a> {
    pub fn int(self) -> Option<i64> {
        match self.0 {
            ValueRef::Integer(number) => Some(number),
            _ => self.float().map(|number| number.round() as i64),
        }
    }

    pub fn float(self) -> Option<f64> {
        match self.0 {
            ValueRef::Integer(number) => Some(number as f64),
            ValueRef::Real(number) => Some(number),
            _ => self.text().parse().ok(),
        }
    }

    pub fn blob(self) -> &'a [u8] {
        self.0.as_blob().unwrap_or_default()
    }

    pub fn text(self) -> Cow<'a, str> {
        match self.0 {
            ValueRef::Text(text) => String::from_utf8_lossy(text),
            ValueRef::Integer(number) => number.to_string().into(),
            ValueRef::Real(number) => number.to_string().into(),
            _ => "".into(),
        }
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Database {
    pub fn open(input: &Input, source: &Source) -> Result<Self, ImportError> {
        let (pages, mut notices) = (Pages::new(input.seekable(source)?)?, Notices::default());
        if pages.size < pages.stated_size {
            let (size, stated) = (grouped(pages.size as i64), grouped(pages.stated_size as i64));
            notices.add_for(&source.path, "cut-short", 1, || {
                format!("The database is incomplete: it has {size} of {stated} bytes. Totals cover only those.")
            });
        }
        let list = |connection: Connection| {
            let query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0";
            let tables = connection.prepare(query)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok(Self { connection, tables, max_rows: None, path: source.path.clone(), notices: notices.into() })
        };
        pages.connect().and_then(list).map_err(|error| {
            let message = format!("The database is cut off or damaged ({error}). Copy or export it again.");
            ImportError::unreadable(message).of(&source.path)
        })
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.iter().any(|name| name == table)
    }

    pub fn columns(&self, table: &str) -> Vec<String> {
        let names = || -> rusqlite::Result<_> {
            let mut names = self.connection.prepare("SELECT name FROM pragma_table_info(?1)")?;
            names.query_map([table], |row| Ok(Cell(row.get_ref(0)?).text().into()))?.collect()
        };
        names().unwrap_or_default()
    }

    /// Visits the named cells of each row. A table that is absent has no rows.
    pub fn scan<const N: usize>(&self, table: &str, columns: [&str; N], mut visit: impl FnMut([Cell; N])) {
        self.scan_any(table, &columns, &mut |cells| visit(std::array::from_fn(|at| cells[at])));
    }

    pub fn scan_any(&self, table: &str, columns: &[&str], visit: &mut dyn FnMut(&[Cell])) {
        if !self.has(table) {
            return;
        }
        let known = self.columns(table);
        let select = |name: &&str| if known.iter().any(|known| known == name) { quoted(name) } else { "NULL".into() };
        let list = columns.iter().map(select).collect::<Vec<_>>().join(", ");
        let mut scan = || -> rusqlite::Result<()> {
            let limit = self.max_rows.map(|rows| format!("LIMIT {rows}")).unwrap_or_default();
            let mut statement =
                self.connection.prepare(&format!("SELECT {list} FROM {} NOT INDEXED {limit}", quoted(table)))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                visit(&(0..columns.len()).map(|at| row.get_ref(at).map(Cell)).collect::<Result<Vec<_>, _>>()?);
            }
            Ok(())
        };
        if let Err(error) = scan() {
            self.notices.borrow_mut().add_for(&self.path, "damaged-table", 1, || {
                format!("The table {table} cannot be read to its end ({error}). Totals cover only the rows before.")
            });
        }
    }

    pub fn into_notices(self) -> Notices {
        self.notices.into_inner()
    }
}
