//! Saving and copying what a worker writes.

use super::State;
use super::host::{ask, host};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::run::Run;
use tracedrop::view::{Reply, Request, Rows};

/// File systems allow 255 bytes.
const LONGEST_STEM_BYTES: usize = 70;

/// A table, as the reader has sorted and filtered it.
#[derive(Clone)]
pub struct TableOnScreen {
    pub title: String,
    pub run: Arc<Run>,
    pub rows: Memo<Rows>,
}

/// Words as a part of a file's name.
fn stem(words: &str) -> String {
    let words = words.trim_end_matches(".gz").trim_end_matches(".json");
    let pieces = words.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    let joined = pieces.filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join("-");
    joined[..joined.floor_char_boundary(LONGEST_STEM_BYTES)].into()
}

/// Such as `after.vs-before.only-rank-1.report.html`.
fn file_name(run: &Run, filters: &str, suffix: &str) -> String {
    let mut name = stem(&run.about.name);
    if let Some(before) = &run.baseline {
        name += &format!(".vs-{}", stem(&before.about.name));
    }
    if !filters.is_empty() {
        let spelled = filters.replace("!=", " not ").replace('>', " over ").replace('<', " under ");
        name += &format!(".only-{}", stem(&spelled));
    }
    format!("{name}.{suffix}")
}

impl State {
    /// Lists a table in the Save menu for as long as it is drawn.
    pub fn offer_table(self, table: TableOnScreen) {
        let rows = table.rows;
        self.tables.write().push(table);
        on_cleanup(move || self.tables.write().retain(|table| table.rows != rows));
    }

    fn with_text(self, run: &Run, request: Request, take: impl FnOnce(String) + 'static) {
        let lead = run.parts[0];
        spawn_local(async move {
            match ask(lead, &request).await {
                Ok(Reply::Text(text)) => take(text),
                other => self.error.set(other.err()),
            }
        });
    }

    /// Asks for a text, and saves it. `filters` says in words what it is narrowed to.
    pub fn save(self, run: &Run, request: Request, filters: &str, suffix: &str) {
        let name = file_name(run, filters, suffix);
        self.with_text(run, request, move |text| host().save(&name, &text));
    }

    /// Asks for a text, copies it, and then calls `done`.
    pub fn copy(self, run: &Run, request: Request, done: impl FnOnce() + 'static) {
        self.with_text(run, request, move |text| {
            host().copy(&text);
            done();
        });
    }
}
