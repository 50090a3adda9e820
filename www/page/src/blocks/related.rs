//! What the other open runs know of a kernel, or of the kernels in a graph replay.

use crate::state::host::ask;
use crate::state::{Address, state};
use leptos::prelude::*;
use leptos::task::spawn_local;
use tracedrop::run::{Route, Run};
use tracedrop::table::TableId;
use tracedrop::view::{Related, RelatedRow, Reply, Request};

/// It comes after the rest of the screen, which does not wait for it.
pub fn from_other_runs(run: &Run, place: &Route) -> AnyView {
    if !matches!((place.table, &place.row), (Some(TableId::KERNELS), Some(_)) | (Some(TableId::REPLAY), None)) {
        return ().into_any();
    }
    let (state, related) = (state(), RwSignal::new(None));
    let (run, place) = (run.clone(), place.clone());
    Effect::new(move || {
        let open = state.runs.get();
        let others = open.iter().filter(|other| !other.run.parts.contains(&run.parts[0]));
        let others: Vec<Run> = others.map(|other| Run::clone(&other.run)).collect();
        if others.is_empty() {
            return related.set(None);
        }
        let (lead, request) = (run.parts[0], Request::Related { run: run.clone(), others, place: place.clone() });
        spawn_local(async move {
            let answer = match ask(lead, &request).await {
                Ok(Reply::Related(found)) => found.map(Ok),
                other => other.err().map(Err),
            };
            related.try_set(answer);
        });
    });
    let card = move || match related.get()? {
        Ok(related) => Some(table(related)),
        Err(message) => {
            Some(view! { <p class="note" role="note">"The other runs could not be searched. "{message}</p> }.into_any())
        }
    };
    card.into_any()
}

fn table(Related { title, about, headings, rows }: Related) -> AnyView {
    let state = state();
    let line = |RelatedRow { cells, link }| {
        let href = link.and_then(|(part, place)| {
            let id = state.runs.read_untracked().iter().find(|open| open.run.parts.contains(&part))?.id.clone();
            Some(Address { place, ..Address::of_run(&id) }.fragment())
        });
        let mut cells = cells.into_iter();
        let first = cells.next();
        view! { <tr><th scope="row"><a href=href>{first}</a></th>{cells.map(|text| view! { <td>{text}</td> }).collect_view()}</tr> }
    };
    view! {
        <section class="card related">
            <h2>{title}</h2>
            <p class="muted about">{about}</p>
            <table>
                <thead><tr>{headings.into_iter().map(|text| view! { <th scope="col">{text}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(line).collect_view()}</tbody>
            </table>
        </section>
    }
    .into_any()
}
