//! The list of tables beside the editor. A table is built only when it is opened to see its columns.

use super::Editor;
use crate::state::host::ask;
use leptos::prelude::*;
use leptos::task::spawn_local;
use tracedrop::catalog::{leading_table, table_info};
use tracedrop::run::Run;
use tracedrop::table::{Column, TableId, sql_identifier, sql_name};
use tracedrop::view::{Reply, Request, Rows, sql_tables};

/// With more parts than this, building `launches` unasked would read files again.
const MAX_PARTS_OPENED: usize = 8;

pub(super) fn schema(editor: Editor) -> AnyView {
    let run = editor.run.get_value();
    let has_launches = run.has(TableId::LAUNCHES) && run.parts.len() <= MAX_PARTS_OPENED;
    let leading = leading_table(|table| run.has(table)).map(|info| info.id);
    let opened = if has_launches { Some(TableId::LAUNCHES) } else { leading };

    let mut tables = sql_tables(&run);
    tables.sort_by_key(|&table| (Some(table) != opened, table));
    let mut entries: Vec<AnyView> =
        tables.into_iter().map(|table| entry(editor, "", table, Some(table) == opened)).collect();
    let of_baseline = run.baseline.as_deref().map(sql_tables).unwrap_or_default();
    entries.extend(of_baseline.into_iter().map(|table| entry(editor, "baseline.", table, false)));
    view! { <div class="schema" role="group" aria-label="Tables"><div>{entries}</div></div> }.into_any()
}

fn entry(editor: Editor, schema: &str, table: TableId, is_open: bool) -> AnyView {
    let name = format!("{schema}{}", sql_identifier(&sql_name(table)));
    let columns = RwSignal::new(Err::<Vec<Column>, String>("Loading…".into()));
    let query = format!("select * from {name} limit 0");
    let load = move |_| {
        if columns.read_untracked().is_ok() {
            return;
        }
        let run = Run::clone(&editor.run.read_value());
        let (lead, request) =
            (run.parts[0], Request::Window { run, rows: Rows::of_query(&query), offset: 0, count: 0 });
        spawn_local(async move {
            let loaded = match ask(lead, &request).await {
                Ok(Reply::Window(window)) => Ok(window.columns),
                other => Err(other.err().unwrap_or_default()),
            };
            _ = columns.try_set(loaded);
        });
    };
    let column = move |Column { id, unit, .. }: Column| {
        let (name, unit) = (sql_identifier(&id), String::from(unit));
        view! { <button title=unit on:click=move |_| editor.insert(&name)>{id}</button> }
    };
    let content = move || match columns.get() {
        Ok(columns) => columns.into_iter().map(column).collect_view().into_any(),
        Err(words) => view! { <span class="muted">{words}</span> }.into_any(),
    };
    let about = table_info(table).map(|info| info.about);
    view! { <details open=is_open on:toggle=load><summary title=about>{name}</summary><div>{content}</div></details> }
        .into_any()
}
