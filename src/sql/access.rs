//! What a query may do, which is to read.

use super::Schema;
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use std::sync::{Arc, Mutex, PoisonError};

/// These load code, or take a pointer to it.
const DENIED_FUNCTIONS: [&str; 2] = ["load_extension", "fts3_tokenizer"];

/// A table that a query names. Without a name, it asks for the list of all.
#[derive(Clone)]
pub struct Wanted {
    pub schema: Schema,
    pub table: Option<String>,
}

/// Notes the tables that a query asks about. SQLite would not miss those, and would answer as if they did not exist.
#[derive(Clone, Default)]
pub struct Access(Arc<Mutex<Vec<Wanted>>>);

impl Access {
    pub fn restrict(&self, connection: &mut Connection) -> rusqlite::Result<()> {
        connection.pragma_update(None, "query_only", true)?;
        let access = self.clone();
        connection.authorizer(Some(
            move |context: AuthContext<'_>| {
                if access.allows(&context) { Authorization::Allow } else { Authorization::Deny }
            },
        ))
    }

    fn allows(&self, context: &AuthContext<'_>) -> bool {
        let is_baseline = context.database_name.is_some_and(|name| name.eq_ignore_ascii_case(Schema::Baseline.name()));
        let schema = if is_baseline { Schema::Baseline } else { Schema::Main };
        match context.action {
            AuthAction::Select | AuthAction::Recursive => true,
            AuthAction::Function { function_name } => !DENIED_FUNCTIONS.contains(&function_name),
            AuthAction::Read { table_name, .. } => {
                if ["sqlite_master", "sqlite_schema"].iter().any(|name| name.eq_ignore_ascii_case(table_name)) {
                    self.note(Wanted { schema, table: None });
                }
                true
            }
            AuthAction::Pragma { pragma_name, pragma_value: Some(table) }
                if pragma_name.eq_ignore_ascii_case("table_info") =>
            {
                self.note(Wanted { schema, table: Some(table.into()) });
                true
            }
            _ => false,
        }
    }

    fn note(&self, wanted: Wanted) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(wanted);
    }

    pub fn wanted(&self) -> Vec<Wanted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
