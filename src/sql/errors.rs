//! SQLite's errors, with the place in the query and what to do.

use super::access::Wanted;
use super::{Query, Schema};
use crate::base::{Interrupt, printable};
use crate::catalog::{Role, tables};
use crate::table::{TableId, sql_name};
use crate::view::sql_tables;
use rusqlite::{Error, ErrorCode};

pub const ONLY_READS: &str = "A query can only read: begin it with SELECT or WITH.";

/// SQLite's own words, without the query that rusqlite adds.
fn message(error: &Error) -> String {
    match error {
        Error::SqlInputError { msg, .. } => msg.clone(),
        _ => error.to_string(),
    }
}

pub fn missing_table(error: &Error) -> Option<Wanted> {
    let name = message(error).strip_prefix("no such table: ")?.to_ascii_lowercase();
    let (schema, table) = match name.split_once('.') {
        Some(("baseline", table)) => (Schema::Baseline, table),
        Some(("main", table)) => (Schema::Main, table),
        _ => (Schema::Main, name.as_str()),
    };
    Some(Wanted { schema, table: Some(table.into()) })
}

pub fn explain(error: &Error, query: &Query) -> String {
    let message = printable(&message(error));
    if let Some(wanted) = missing_table(error) {
        return format!("{message}. {}", tables_at_hand(&wanted, query));
    }
    let is_refused = message.contains("may not be modified")
        || matches!(error.sqlite_error_code(), Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly));
    match error {
        Error::Empty => "The query is empty. Try: select * from totals".into(),
        Error::MultipleStatement => "Give one statement at a time. WITH names the steps of a longer query.".into(),
        _ if is_refused => format!("{message}. {ONLY_READS}"),
        _ if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => Interrupt::MESSAGE.into(),
        Error::SqlInputError { sql, offset, .. } => {
            // The statement that failed may be a later one, which is then the end of the text.
            let statement_start = query.text.len().saturating_sub(sql.len());
            format!("{message}, {}", place(query.text, statement_start + *offset as usize))
        }
        _ => message,
    }
}

/// The line and the column, and that line with a mark under the place.
fn place(text: &str, offset: usize) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let line_before = before.rsplit('\n').next().unwrap_or_default();
    let line_after = after.lines().next().unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let column = line_before.chars().count() + 1;
    format!("at line {line}, column {column}:\n{}{}\n{:>column$}", printable(line_before), printable(line_after), "^")
}

fn tables_at_hand(wanted: &Wanted, query: &Query) -> String {
    let Some(run) = query.run_of(wanted.schema) else {
        return "There is no baseline. Give one to compare with.".into();
    };
    let has_events = |id: TableId, role: Role| id == TableId::EVENTS || role == Role::Events;
    let wants_events = tables().any(|info| has_events(info.id, info.role) && wanted.matches(wanted.schema, info.id));
    let is_summary = run.timelines.is_empty() && run.has(TableId::DEVICES);
    let reason = if wants_events && is_summary { "A summary holds no single events: query the traces. " } else { "" };
    let subject = if wanted.schema == Schema::Main { "This run" } else { "The baseline" };
    let names: Vec<String> = sql_tables(run).into_iter().map(sql_name).collect();
    format!("{reason}{subject} has: {}.", printable(&names.join(", ")))
}
