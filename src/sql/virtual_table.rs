//! One of our tables as SQLite reads it: cell by cell, from the columns where they lie.

use super::Source;
use super::lookup::Lookup;
use crate::base::PATH_SEPARATOR;
use crate::table::{Listing, SQL_PATH_SEPARATOR, Shown, Table, Unit, Value, sql_identifier, sql_name};
use rusqlite::types::Null;
use rusqlite::vtab::{Context, CreateVTab, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor, VTabKind};
use rusqlite::{Connection, Error, Result, ffi};
use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ffi::{CStr, CString, c_int};
use std::panic::RefUnwindSafe;
use std::rc::Rc;

/// `number` must differ among the tables of a connection.
pub fn create(connection: &Connection, number: usize, source: &Source) -> Result<()> {
    const MODULE: Module<VirtualTable> = Module::read_only_module();
    let module = format!("tracedrop_{number}");
    connection.create_module(module.as_str(), &MODULE, Some(OnThisThread(source.listing.clone())))?;
    let name = sql_identifier(&sql_name(source.id));
    connection.execute_batch(&format!("create virtual table {}.{name} using {module}", source.schema.name()))
}

/// rusqlite asks for types that can change threads, because a connection can.
struct OnThisThread<T>(T);

// SAFETY: `Query::run` makes each connection and drops it within one call, and SQLite calls a virtual table only on the
// thread that runs the statement.
unsafe impl<T> Send for OnThisThread<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for OnThisThread<T> {}
impl<T> RefUnwindSafe for OnThisThread<T> {}

#[repr(C)]
struct VirtualTable {
    base: ffi::sqlite3_vtab,
    contents: OnThisThread<Contents>,
}

// SAFETY: as for `OnThisThread`.
unsafe impl Send for VirtualTable {}

struct Contents {
    listing: Rc<Listing>,
    /// The table's column for each of SQLite's.
    columns: Vec<usize>,
    /// Those that the planner has considered. It names the one that it chose by its position here.
    indexes: RefCell<Vec<Rc<Index>>>,
}

struct Index {
    lookup: Lookup,
    rows: OnceCell<Vec<u32>>,
}

/// A column as SQLite knows it.
struct Exposed<'a> {
    name: &'a str,
    position: usize,
    /// `select *` leaves it out, and so gives the columns that an export has.
    is_hidden: bool,
}

fn exposed_columns(table: &Table) -> Vec<Exposed<'_>> {
    let mut exposed = Vec::new();
    for (position, column) in table.columns().iter().enumerate() {
        if !column.unit.is_distribution() {
            exposed.push(Exposed { name: &column.id, position, is_hidden: column.shown == Shown::Never });
        }
    }
    // The page calls a launch's annotation its range.
    exposed.extend(table.column("annotation").map(|position| Exposed { name: "range", position, is_hidden: true }));
    // SQLite's names ignore case, so of two that differ only in that, the first is kept.
    let mut names = foldhash::HashSet::default();
    exposed.retain(|column| names.insert(column.name.to_ascii_lowercase()));
    exposed
}

fn declaration(table: &Table, columns: &[Exposed<'_>]) -> String {
    let mut declared = Vec::new();
    for column in columns {
        let affinity = if table.columns()[column.position].unit.is_text() { "text" } else { "numeric" };
        let hidden = if column.is_hidden { " hidden" } else { "" };
        declared.push(format!("{} {affinity}{hidden}", sql_identifier(column.name)));
    }
    // A filter can leave a table with no rows, and so with no columns.
    if declared.is_empty() {
        declared.push("name text".into());
    }
    format!("create table x({})", declared.join(", "))
}

// SAFETY: the struct is `repr(C)`, and begins with SQLite's own.
unsafe impl VTab for VirtualTable {
    type Aux = OnThisThread<Rc<Listing>>;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        listing: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let listing = listing.ok_or(Error::InvalidQuery)?.0.clone();
        let exposed = exposed_columns(&listing.table);
        let declaration = CString::new(declaration(&listing.table, &exposed))?;
        let columns = exposed.iter().map(|column| column.position).collect();
        let contents = Contents { listing, columns, indexes: RefCell::default() };
        Ok((declaration.into(), Self { base: Default::default(), contents: OnThisThread(contents) }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let Contents { listing, columns, indexes } = &self.contents.0;
        let table = &listing.table;
        // SQLite sees a path with another separator, and so in another order.
        let sortable = |column: c_int| {
            let column = *columns.get(usize::try_from(column).ok()?)?;
            (table.columns()[column].unit != Unit::Path).then_some(column)
        };
        let lookup = Lookup::choose(table, info, sortable)?;
        let mut indexes = indexes.borrow_mut();
        let position = indexes.iter().position(|index| index.lookup == lookup).unwrap_or(indexes.len());
        if position == indexes.len() {
            indexes.push(Rc::new(Index { lookup, rows: OnceCell::new() }));
        }
        info.set_idx_num(position as c_int);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor { base: Default::default(), contents: &self.contents.0, index: None, remaining: 0..0 })
    }
}

impl CreateVTab for VirtualTable {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    contents: &'a Contents,
    index: Option<Rc<Index>>,
    /// Places among the index's rows.
    remaining: std::ops::Range<usize>,
}

impl Cursor<'_> {
    fn row(&self) -> usize {
        let rows = self.index.as_ref().and_then(|index| index.rows.get());
        rows.map_or(0, |rows| rows[self.remaining.start] as usize)
    }
}

// SAFETY: the struct is `repr(C)`, and begins with SQLite's own.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, position: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        let table = &self.contents.listing.table;
        let index = self.contents.indexes.borrow()[position as usize].clone();
        let rows = index.rows.get_or_init(|| table.rows_sorted_by(&index.lookup.sorted_by));
        self.remaining = index.lookup.narrow(table, rows, values.iter());
        self.index = Some(index);
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.remaining.start += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.remaining.is_empty()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let table = &self.contents.listing.table;
        let Some(&column) = self.contents.columns.get(column as usize) else { return context.set_result(Null) };
        match table.cell(self.row(), column) {
            Value::Int(integer) => context.set_result(integer),
            Value::Float(number) => context.set_result(number),
            Value::Text(path) if table.columns()[column].unit == Unit::Path => {
                context.set_result(path.replace(PATH_SEPARATOR, SQL_PATH_SEPARATOR))
            }
            Value::Text(text) => context.set_result(text),
            _ => context.set_result(Null),
        }
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.row() as i64)
    }
}
