//! Draws a screen's blocks, whichever tables they come from.

mod canvas;
mod choices;
mod code;
pub mod controls;
pub mod flame;
mod grid;
mod heat;
pub mod overdue;
pub mod sections;
pub mod timeline;

use crate::blocks::choices::Choices;
use crate::blocks::code::CodeView;
use crate::blocks::grid::Grid;
use crate::blocks::sections::Sections;
use crate::blocks::timeline::timeline_view;
use crate::state::host::host;
use crate::state::{Shown, state};
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::base::counted;
use tracedrop::catalog::{FOUND_ON_THE_TIMELINE, table_title, view_named};
use tracedrop::run::{Route, Run};
use tracedrop::table::{Cell, TableId, Window};
use tracedrop::view::{Block, Content};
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
        run.settings.filter.range = None;
        Some((Arc::new(run), Route { row: None, ..place.clone() }, block.clone()))
    });
    let timeline = move || timeline.get().map(|(run, place, block)| block_view(&run, &place, block));
    view! { <div class="blocks">{timeline} {move || state.shown.get().map(screen_view)}</div> }
}

pub fn is_timeline_tab(place: &Route) -> bool {
    place.table == Some(TableId::TIMELINE)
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
    let row_of = place.table.filter(|&table| place.row.is_some() && view_named(table).is_none());
    let subject = row_of.map(|table| {
        let is_drawn = run.has_events() && run.baseline.is_none() && FOUND_ON_THE_TIMELINE.contains(&table);
        view! { <Subject table name=screen.subject is_drawn /> }.into_any()
    });
    let blocks = screen.blocks.into_iter().skip(usize::from(is_timeline_tab(&place)));
    subject.into_iter().chain(blocks.map(|block| block_view(&run, &place, block))).collect()
}

fn block_view(run: &Arc<Run>, place: &Route, Block { title, about, content }: Block) -> AnyView {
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
        Content::Flame(flame) => crate::blocks::flame::flame_view(flame),
        Content::Heat(heat) => crate::blocks::heat::heat_view(heat, run.has_events()),
        Content::Menu(menu) => return crate::blocks::controls::forms(menu),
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
fn Top(table: TableId, window: Window) -> impl IntoView {
    let (state, tab) = (state(), Route::to_table(table));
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
                state.go(tab.at(Route { row: Some(row.key), ..tab.place.clone() }), false);
            }
        }
    });
    view! { <div class="top" data-table=table.as_str()><Sheet window on_event=Some(on_event) label=table_title(table) /></div> {all} }
}

/// The timeline's search for exactly this name.
pub fn whole_name(name: &str) -> String {
    format!("\"{name}\"")
}

/// The name of the row that is open: short, and whole.
#[component]
fn Subject(table: TableId, name: Option<Cell>, is_drawn: bool) -> impl IntoView {
    let back = Links::to(Route::to_table(table));
    let name = name.map(|Cell { text, exact, .. }| {
        let whole = (exact != text && !exact.is_empty()).then(|| view! { <pre tabindex="0">{exact.clone()}</pre> });
        let timeline = state().address.read_untracked().at(Route::to_table(TableId::TIMELINE));
        let href = Address { filter: whole_name(&exact), ..timeline }.fragment();
        let show =
            (is_drawn && !exact.is_empty()).then(|| view! { <a class="button" href=href>"Show on the timeline"</a> });
        view! { <header><h2>{text}</h2>{show}<CopyButton text=exact label="Copy name" /></header> {whole} }
    });
    view! { <div class="subject"><a href=back>"← " {table_title(table)}</a> {name}</div> }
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
