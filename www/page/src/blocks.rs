//! Draws a screen's blocks, whichever tables they come from.

use crate::choices::Choices;
use crate::code::CodeView;
use crate::grid::Grid;
use crate::host::host;
use crate::sections::Sections;
use crate::state::{Shown, state};
use crate::timeline::timeline_view;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::internal::{
    Block, Cell, Content, FOUND_ON_THE_TIMELINE, Place, RANGE_FILTER, Run, TIMELINE, Window, counted, table_title,
    view_named,
};
use tracedrop_ui::{
    Address, Breakdown, Facts, Findings, HistogramChart, Links, ScatterChart, SeriesChart, Sheet, SheetEvent, Totals,
};

#[component]
pub fn ScreenView() -> impl IntoView {
    let state = state();
    // The timeline of its own tab stays as it is, zoomed and in focus, while a range changes the tables under it.
    let timeline = Memo::new(move |_| {
        let shown = state.shown.read();
        let Shown { run, place, screen, .. } = shown.as_ref()?;
        let block = screen.as_ref().ok()?.blocks.first().filter(|_| is_timeline_tab(place))?;
        let mut run = Run::clone(run);
        run.settings.remove(RANGE_FILTER);
        Some((Arc::new(run), Place { row: None, ..place.clone() }, block.clone()))
    });
    let timeline = move || timeline.get().map(|(run, place, block)| block_view(&run, &place, block));
    view! { <div class="blocks">{timeline} {move || state.shown.get().map(screen_view)}</div> }
}

pub fn is_timeline_tab(place: &Place) -> bool {
    place.table.as_deref() == Some(TIMELINE)
}

fn screen_view(Shown { run, place, screen, .. }: Shown) -> Vec<AnyView> {
    let screen = match screen {
        Ok(screen) => screen,
        Err(message) => {
            return vec![
                view! { <div class="alert" role="alert"><p>{run.about.name.clone()}": "{message}</p></div> }.into_any(),
            ];
        }
    };
    let table = place.table.clone().unwrap_or_default();
    let is_a_row = place.row.is_some() && view_named(&table).is_none();
    let is_drawn = run.has("lanes") && run.baseline.is_none() && FOUND_ON_THE_TIMELINE.contains(&&*table);
    let subject = is_a_row.then(|| view! { <Subject table name=screen.subject is_drawn /> }.into_any());
    let blocks = screen.blocks.into_iter().skip(usize::from(is_timeline_tab(&place)));
    subject.into_iter().chain(blocks.map(|block| block_view(&run, &place, block))).collect()
}

fn block_view(run: &Arc<Run>, place: &Place, Block { title, about, content }: Block) -> AnyView {
    let is_overview = place.table.is_none();
    let is_half = is_overview && matches!(content, Content::Findings(_) | Content::Breakdown(_));
    let is_timeline = matches!(content, Content::Timeline(_));
    let content = match content {
        Content::Totals(window) => return view! { <Totals window /> }.into_any(),
        Content::Sections(sections) => return view! { <Sections sections /> }.into_any(),
        Content::Choices { words, metrics } => return view! { <Choices words metrics /> }.into_any(),
        Content::Scatter(scatter) => view! { <ScatterChart scatter /> }.into_any(),
        Content::Changes(changes) => return view! { <tracedrop_ui::Changes changes /> }.into_any(),
        Content::Facts(window) => view! { <Facts window /> }.into_any(),
        Content::Findings(findings) => view! { <Findings findings /> }.into_any(),
        Content::Breakdown(window) if is_overview => {
            view! { <Breakdown window levels=3 legend=Some("phases") /> }.into_any()
        }
        Content::Breakdown(window) => view! { <Breakdown window levels=6 /> }.into_any(),
        Content::Histogram(histogram) => view! { <HistogramChart histogram /> }.into_any(),
        Content::Series(window) => view! { <SeriesChart window /> }.into_any(),
        Content::Timeline(timeline) => timeline_view(run.clone(), timeline, is_timeline_tab(place)),
        Content::Flame(flame) => crate::flame::flame_view(flame),
        Content::Heat(heat) => crate::heat::heat_view(heat, run.has("lanes")),
        Content::Menu(menu) => return crate::controls::forms(menu),
        Content::Note(note) => view! { <p class="note" role="note">{note}</p> }.into_any(),
        Content::Code(code) => view! { <CodeView code /> }.into_any(),
        Content::Top { table, window } => view! { <Top table window /> }.into_any(),
        Content::Grid { rows, first } => {
            let is_main = place.row.is_none() && place.table.as_ref() == Some(&rows.table);
            view! { <Grid run=run.clone() rows first is_main /> }.into_any()
        }
    };
    view! {
        <section class="card" class:half=is_half class:of-timeline=is_timeline>
            {(!title.is_empty()).then(|| view! { <h2>{title}</h2> })}
            {(!about.is_empty()).then(|| view! { <p class="muted about">{about}</p> })}
            {content}
        </section>
    }
    .into_any()
}

#[component]
fn Top(table: String, window: Window) -> impl IntoView {
    let (state, tab) = (state(), Place { table: Some(table.clone()), row: None });
    let whole = if window.selected_rows > window.rows.len() {
        format!("All {}", counted(window.selected_rows, "row"))
    } else {
        "Open the table".into()
    };
    let all = view! { <a class="more" href=Links::to(tab.clone())>{whole}</a> };
    let on_event = Callback::new(move |event| {
        let tab = state.address.read_untracked().at(tab.clone());
        match event {
            SheetEvent::Sort(sort) => state.go(Address { sort: Some(sort), ..tab }, false),
            SheetEvent::Open(row) | SheetEvent::Point(_, row) | SheetEvent::Toggle(row) => {
                state.go(tab.at(Place { row: Some(row.key), ..tab.place.clone() }), false);
            }
        }
    });
    view! { <div class="top" data-table=table.clone()><Sheet window on_event=Some(on_event) label=table_title(&table) /></div> {all} }
}

/// The timeline's search for exactly this name.
pub fn whole_name(name: &str) -> String {
    format!("\"{name}\"")
}

/// The name of the row that is open: short, and whole.
#[component]
fn Subject(table: String, name: Option<Cell>, is_drawn: bool) -> impl IntoView {
    let back = Links::to(Place { table: Some(table.clone()), row: None });
    let name = name.map(|Cell { text, exact, .. }| {
        let whole = (exact != text && !exact.is_empty()).then(|| view! { <pre tabindex="0">{exact.clone()}</pre> });
        let timeline = state().address.read_untracked().at(Place { table: Some(TIMELINE.into()), row: None });
        let href = Address { filter: whole_name(&exact), ..timeline }.fragment();
        let show =
            (is_drawn && !exact.is_empty()).then(|| view! { <a class="button" href=href>"Show on the timeline"</a> });
        view! { <header><h2>{text}</h2>{show}<CopyButton text=exact label="Copy name" /></header> {whole} }
    });
    view! { <div class="subject"><a href=back>"← " {table_title(&table).to_owned()}</a> {name}</div> }
}

#[component]
pub fn CopyButton(text: String, label: &'static str) -> impl IntoView {
    let is_copied = RwSignal::new(false);
    let copy = move |_| {
        host().copy(&text);
        is_copied.set(true);
    };
    view! { <button class="button" on:click=copy on:blur=move |_| _ = is_copied.try_set(false)>{move || if is_copied.get() { "Copied" } else { label }}</button> }
}
