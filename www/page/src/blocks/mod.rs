//! Draws a screen's blocks, whichever tables they come from.

mod canvas;
mod choices;
mod code;
pub mod controls;
pub mod flame;
mod grid;
mod heat;
pub mod overdue;
mod related;
mod rules;
pub mod sections;
mod sql;
mod subject;
pub mod timeline;

use crate::blocks::choices::Choices;
use crate::blocks::code::CodeView;
use crate::blocks::grid::Grid;
use crate::blocks::sections::Sections;
use crate::blocks::subject::subject;
use crate::blocks::timeline::{SoughtTime, timeline_view};
use crate::state::host::ask;
use crate::state::{Address, History, Shown, state};
use leptos::prelude::*;
use leptos::task::spawn_local;
use std::mem::discriminant;
use std::sync::Arc;
use tracedrop::base::counted;
use tracedrop::catalog::{table_info, table_title, view_named};
use tracedrop::run::{Route, Run};
use tracedrop::table::{TableId, Window};
use tracedrop::view::{Block, Content, Reply, Request};
use tracedrop_ui::{
    Breakdown, Facts, Findings, HistogramChart, Links, ScatterChart, SeriesChart, Sheet, SheetEvent, Totals,
};

#[component]
pub fn ScreenView() -> impl IntoView {
    let state = state();
    provide_context(SoughtTime::default());
    // The timeline of its own tab stays as it is, zoomed and in focus, while a range changes the tables under it.
    let timeline = Memo::new(move |_| {
        let shown = state.shown.read();
        let Shown { run, place, screen, .. } = shown.as_ref()?;
        let block = screen.as_ref().ok()?.blocks.first().filter(|_| is_timeline_tab(place))?;
        let mut run = Run::clone(run);
        run.settings.filter.range = None;
        Some((Arc::new(run), Route { row: None, ..place.clone() }, block.clone()))
    });
    let timeline = move || timeline.get().map(|(run, place, block)| untrack(|| block_view(&run, &place, block)));
    view! { <div class="blocks">{timeline} {move || state.shown.get().map(|shown| untrack(|| screen_view(shown)))}</div> }
}

pub fn is_timeline_tab(place: &Route) -> bool {
    place.table == Some(TableId::TIMELINE)
}

fn screen_view(Shown { run, whole, place, screen, .. }: Shown) -> Vec<AnyView> {
    let screen = match screen {
        Ok(screen) => screen,
        Err(message) => return vec![failure(&run, message)],
    };
    if place.table == Some(TableId::SQL) {
        // With all its parts, so that launches keep their IDs under a rank's filter.
        return vec![sql::sql_view(whole)];
    }
    let mut views = Vec::new();
    if let Some(table) = place.table.filter(|&table| place.row.is_some() && view_named(table).is_none()) {
        views.push(subject(&whole, table, &screen));
    }
    let charted = place.table.filter(|_| place.row.is_none() && run.baseline.is_none());
    for block in screen.blocks.into_iter().skip(usize::from(is_timeline_tab(&place))) {
        views.push(match charted.filter(|&table| is_chart_of(table, &block)) {
            Some(table) => filtered_chart(run.clone(), table, block),
            None => block_view(&run, &place, block),
        });
    }
    match place.table.filter(|_| place.row.is_none()) {
        Some(TableId::CLASSES) => views.push(rules::class_rules()),
        Some(TableId::EFFICIENCY) => views.push(rules::peaks()),
        _ => {}
    }
    // On a kernel's page it follows the name and the facts. A replay's operators come before its kernels.
    let position = if place.row.is_some() { views.len().min(2) } else { 0 };
    views.insert(position, related::from_other_runs(&run, &place));
    views
}

/// Whatever the address asked for, one of these links leads to a screen that works.
fn failure(run: &Run, message: String) -> AnyView {
    let now = state().address.get_untracked();
    let plain = Address { settings: Default::default(), ..now.clone() };
    let reset = (plain != now).then(|| view! { <a class="button" href=plain.fragment()>"Reset the settings"</a> });
    let overview =
        now.place.table.map(|_| view! { <a class="button" href=Links::to(Route::default())>"Go to the overview"</a> });
    view! { <div class="alert" role="alert"><p>{run.about.name.clone()}": "{message}</p>{reset}{overview}</div> }
        .into_any()
}

fn is_chart_of(table: TableId, block: &Block) -> bool {
    let charts = table_info(table).map_or(&[][..], |info| info.charts);
    let is_chart = matches!(
        block.content,
        Content::Scatter(_) | Content::Histogram(_) | Content::Breakdown(_) | Content::Series(_)
    );
    is_chart && charts.iter().any(|panel| panel.table == table && panel.title == block.title)
}

/// A chart above a table, which is drawn again of the rows that pass that table's filter.
fn filtered_chart(run: Arc<Run>, table: TableId, whole: Block) -> AnyView {
    let (state, place) = (state(), Route::to_table(table));
    let filter = Memo::new(move |last: Option<&String>| {
        let address = state.address.read();
        if address.place == Route::to_table(table) { address.filter.clone() } else { last.cloned().unwrap_or_default() }
    });
    let drawn = RwSignal::new((String::new(), whole.clone()));
    let (is_asking, asked_run) = (StoredValue::new(false), run.clone());
    Effect::new(move || {
        let wanted = filter.get();
        if drawn.read().0 == wanted || std::mem::replace(&mut *is_asking.write_value(), true) {
            return;
        }
        let (run, whole) = (Run::clone(&asked_run), whole.clone());
        spawn_local(async move {
            let charts = match ask(run.parts[0], &Request::Charts { run, table, filter: wanted.clone() }).await {
                Ok(Reply::Screen(screen)) => screen.blocks,
                _ => Vec::new(),
            };
            let is_same = |chart: &Block| {
                chart.title == whole.title && discriminant(&chart.content) == discriminant(&whole.content)
            };
            let chart = charts.into_iter().find(is_same);
            let empty =
                Block { content: Content::Note("The table's filter leaves nothing to draw here.".into()), ..whole };
            // The screen may be gone by now.
            if is_asking.try_set_value(false).is_none() {
                drawn.set((wanted, chart.unwrap_or(empty)));
            }
        });
    });
    let is_busy = move || (drawn.read().0 != *filter.read()).to_string();
    view! { <div aria-busy=is_busy>{move || block_view(&run, &place, drawn.get().1)}</div> }.into_any()
}

fn block_view(run: &Arc<Run>, place: &Route, Block { title, about, content }: Block) -> AnyView {
    let is_overview = place.table.is_none();
    let is_half = is_overview && matches!(content, Content::Findings(_) | Content::Shares { .. });
    let is_timeline = matches!(content, Content::Timeline(_));
    let content = match content {
        Content::Totals(window) => return view! { <Totals window /> }.into_any(),
        Content::Sections(sections) => return view! { <Sections sections /> }.into_any(),
        Content::Choices { words, metrics } => return view! { <Choices words metrics /> }.into_any(),
        Content::Scatter(scatter) => view! { <ScatterChart scatter /> }.into_any(),
        Content::Changes(changes) => return view! { <tracedrop_ui::Changes changes /> }.into_any(),
        Content::Facts(window) => view! { <Facts window /> }.into_any(),
        Content::Findings(findings) => view! { <Findings findings /> }.into_any(),
        Content::Shares { table, window } => view! { <Breakdown window levels=3 legend=Some(table) /> }.into_any(),
        Content::Breakdown(window) => view! { <Breakdown window levels=6 /> }.into_any(),
        Content::Histogram(histogram) => view! { <HistogramChart histogram /> }.into_any(),
        Content::Series(window) => view! { <SeriesChart window /> }.into_any(),
        Content::Timeline(timeline) => timeline_view(run.clone(), timeline, is_timeline_tab(place)),
        Content::Flame(flame) => crate::blocks::flame::flame_view(run.clone(), flame),
        Content::Heat(heat) => crate::blocks::heat::heat_view(heat, run.has_events()),
        Content::Menu(menu) => return crate::blocks::controls::forms(menu),
        Content::Note(note) => view! { <p class="note" role="note">{note}</p> }.into_any(),
        Content::Code(code) => view! { <CodeView code /> }.into_any(),
        Content::Top { table, window } => view! { <Top table window /> }.into_any(),
        Content::Grid { rows, first } => {
            let is_main = place.row.is_none() && place.table.as_ref() == Some(&rows.table);
            view! { <Grid run=run.clone() rows first is_main title=title.clone() /> }.into_any()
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
        let tab = state.address.read_untracked().to(tab.clone());
        match event {
            SheetEvent::Sort(sort) => state.go(Address { sort: Some(sort), ..tab }, History::Push),
            SheetEvent::Open(_, row) | SheetEvent::Point(_, row) | SheetEvent::Toggle(row) => {
                state.visit(Route::to_row(table, row.key))
            }
        }
    });
    view! { <div class="top" data-table=table.as_str()><Sheet window on_event=Some(on_event) label=table_title(table) /></div> {all} }
}
