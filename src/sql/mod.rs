//! SQLite over the tables of a run. A query only reads, and sees our columns through virtual tables.

mod access;
mod errors;
mod functions;
mod lookup;
mod result;
mod virtual_table;

use crate::base::Interrupt;
use crate::run::Run;
use crate::store::AnswerError;
use crate::table::{Listing, Table, TableId, sql_name};
use crate::view::sql_tables;
use access::{Access, Wanted};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use std::rc::Rc;

/// SQLite looks for an interrupt after this many of its instructions.
const INSTRUCTIONS_BETWEEN_CHECKS: i32 = 50_000;

/// Whose table a query names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schema {
    Main,
    Baseline,
}

impl Schema {
    fn name(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Baseline => "baseline",
        }
    }
}

pub struct Query<'a> {
    pub text: &'a str,
    pub run: &'a Run,
    pub baseline: Option<&'a Run>,
    pub interrupt: Interrupt,
}

/// A table that the connection has.
struct Source {
    schema: Schema,
    id: TableId,
    listing: Rc<Listing>,
}

impl Query<'_> {
    /// Building a table can mean reading every file again, so `build` is asked only for those that the query names.
    /// SQLite tells which they are: it is tried until it misses none.
    pub fn run(
        &self,
        mut build: impl FnMut(Schema, TableId) -> Result<Rc<Listing>, AnswerError>,
    ) -> Result<Table, AnswerError> {
        let mut sources: Vec<Source> = Vec::new();
        loop {
            let access = Access::default();
            let outcome = self
                .connect(&sources, &access)
                .and_then(|connection| result::collect(&connection, self.text, &sources));

            let mut wanted = access.wanted();
            wanted.extend(outcome.as_ref().err().and_then(errors::missing_table));
            let mut missing: Vec<(Schema, TableId)> = self.tables().collect();
            missing.retain(|&(schema, id)| {
                let is_there = sources.iter().any(|source| source.schema == schema && source.id == id);
                !is_there && wanted.iter().any(|wanted| wanted.matches(schema, id))
            });
            if missing.is_empty() {
                return outcome.map_err(|error| AnswerError::Failed(errors::explain(&error, self)));
            }
            for (schema, id) in missing {
                sources.push(Source { schema, id, listing: build(schema, id)? });
            }
        }
    }

    fn run_of(&self, schema: Schema) -> Option<&Run> {
        match schema {
            Schema::Main => Some(self.run),
            Schema::Baseline => self.baseline,
        }
    }

    fn tables(&self) -> impl Iterator<Item = (Schema, TableId)> {
        [Schema::Main, Schema::Baseline].into_iter().flat_map(|schema| {
            let tables = self.run_of(schema).map(sql_tables).unwrap_or_default();
            tables.into_iter().map(move |id| (schema, id))
        })
    }

    fn connect(&self, sources: &[Source], access: &Access) -> rusqlite::Result<Connection> {
        let mut connection = Connection::open_in_memory()?;
        // Otherwise a misspelt name in double quotes would quietly be a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        functions::register(&connection)?;
        connection.execute_batch("attach ':memory:' as baseline")?;
        for (number, source) in sources.iter().enumerate() {
            virtual_table::create(&connection, number, source)?;
        }
        access.restrict(&mut connection)?;
        let interrupt = self.interrupt.clone();
        connection.progress_handler(INSTRUCTIONS_BETWEEN_CHECKS, Some(move || interrupt.is_requested()))?;
        Ok(connection)
    }
}

impl Wanted {
    fn matches(&self, schema: Schema, id: TableId) -> bool {
        self.schema == schema && self.table.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&sql_name(id)))
    }
}
