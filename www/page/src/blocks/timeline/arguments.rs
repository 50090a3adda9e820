//! The arguments of the selected slice: those that were kept, and then all that its file has.

use crate::state::host::ask;
use crate::state::state;
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::sync::Arc;
use tracedrop::run::Run;
use tracedrop::view::{EventId, Reply, Request};

/// The runs whose files are Trace Event JSON, which alone has free arguments.
const FORMATS: [&str; 3] = ["pytorch", "trace-event", "cpp-build"];

#[derive(Clone, PartialEq)]
enum FromFile {
    NotAsked,
    Awaited,
    Read(Vec<(String, String)>),
}

pub fn arguments(run: Arc<Run>, event: EventId, kept: Vec<(String, String)>) -> AnyView {
    let (state, from_file) = (state(), RwSignal::new(FromFile::NotAsked));
    let has_more = FORMATS.iter().any(|format| run.about.format.contains(format));
    let run = StoredValue::new(run);
    let read = move || {
        from_file.set(FromFile::Awaited);
        let run = Run::clone(&run.read_value());
        spawn_local(async move {
            match ask(run.parts[0], &Request::Arguments { run, event }).await {
                Ok(Reply::Arguments(arguments)) => _ = from_file.try_set(FromFile::Read(arguments)),
                other => {
                    from_file.try_set(FromFile::NotAsked);
                    state.error.set(other.err());
                }
            }
        });
    };
    // A large file takes a while to search, during which the timeline would stand still.
    let is_quick = !state.is_large(event.part);
    if has_more && is_quick {
        read();
    }
    let item = |class: &'static str| move |(label, value): (String, String)| view! { <div class=class><dt>{label}</dt><dd>{value}</dd></div> };
    let listed = kept.clone().into_iter().map(item("")).collect_view();
    let more = move || {
        let FromFile::Read(mut arguments) = from_file.get() else { return None };
        let is_listed = |(name, value): &(String, String)| {
            kept.iter().any(|(label, known)| known == value && (label.eq_ignore_ascii_case(name) || value.len() > 8))
        };
        arguments.retain(|argument| !is_listed(argument));
        Some(arguments.into_iter().map(item("from-file")).collect_view())
    };
    let offer = move || match &*from_file.read() {
        _ if !has_more || is_quick => ().into_any(),
        FromFile::NotAsked => {
            view! { <button class="link" on:click=move |_| read()>"Read all its arguments from the file"</button> }
                .into_any()
        }
        FromFile::Awaited => view! { <span class="muted">"Reading the file…"</span> }.into_any(),
        FromFile::Read(arguments) => arguments
            .is_empty()
            .then(|| view! { <span class="muted">"No more were found in the file."</span> })
            .into_any(),
    };
    let is_busy = move || (*from_file.read() == FromFile::Awaited).to_string();
    view! { <div class="arguments" tabindex="0" role="group" aria-label="Arguments" aria-busy=is_busy><dl>{listed}{more}</dl>{offer}</div> }.into_any()
}
