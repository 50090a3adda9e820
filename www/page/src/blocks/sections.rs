//! The open row's sections, held against a baseline that is pinned from any run.

use crate::state::{Shown, state};
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::base::counted;
use tracedrop::run::PartId;
use tracedrop::table::Unit;
use tracedrop::view::{Content, Layout, Reading, Section};
use tracedrop_ui::css_percent;

/// A searchable list draws so many rows at a time.
const LISTED_ROWS: usize = 200;

/// A copy of the sections, so that it outlives its run.
pub struct Pinned {
    name: String,
    origin: Origin,
    sections: Vec<Section>,
}

/// A run's parts, and a row's key.
type Origin = (Vec<PartId>, String);

fn identify(Shown { run, place, screen, .. }: Shown) -> Option<(String, Origin)> {
    let screen = screen.ok()?;
    // The timeline names a launch as an event, so the route may not hold its ID.
    let own = screen.blocks.iter().find_map(|block| match &block.content {
        Content::Sections(sections) => sections.first(),
        _ => None,
    });
    let id = own.and_then(|own| own.readings.iter().find(|reading| reading.id == "id")?.number);
    let (row, subject) = (id.map(|id| id.to_string()).or(place.row)?, screen.subject?.text);
    Some((format!("ID {row} of {}: {subject}", run.about.name), (run.parts.clone(), row)))
}

pub type Baseline = RwSignal<Option<Arc<Pinned>>>;

#[component]
pub fn Sections(sections: Vec<Section>) -> impl IntoView {
    let (state, baseline) = (state(), expect_context::<Baseline>());
    let shown = state.shown.get_untracked();
    let in_base_units = shown.as_ref().is_some_and(|shown| shown.run.settings.base_units);
    let (name, origin) = shown.and_then(identify).unwrap_or_default();
    let this = Arc::new(Pinned { name, origin: origin.clone(), sections: sections.clone() });
    let is_this = Memo::new(move |_| baseline.read().as_ref().is_some_and(|pinned| pinned.origin == origin));
    let other = Signal::derive(move || baseline.get().filter(|_| !is_this.get()));
    let status = move || match (other.get(), is_this.get()) {
        (Some(other), _) => format!("Baseline: {}", other.name),
        (None, true) => "This is the baseline. Open another launch, of any run, to see how it differs.".into(),
        (None, false) => String::new(),
    };
    let section = |section: Section| {
        let (title, is_wide) =
            (section.title.clone(), matches!(section.layout, Layout::Notes | Layout::List) || section.title.is_empty());
        let class = match section.layout {
            Layout::Values if title.is_empty() => "readings own",
            Layout::Values => "readings",
            Layout::Shares => "readings shares",
            Layout::Notes => "readings notes",
            Layout::List => "readings list",
        };
        view! {
            <section class="card" class:wide=is_wide data-section=title.clone()>
                {(!title.is_empty()).then(|| view! { <h2>{title.clone()}</h2> })}
                <Readings section class other in_base_units />
            </section>
        }
    };
    view! {
        <div class="tools baseline">
            <button class="button" hidden=is_this on:click=move |_| baseline.set(Some(this.clone()))>"Pin as baseline"</button>
            <button class="button" hidden=move || baseline.read().is_none() on:click=move |_| baseline.set(None)>"Clear baseline"</button>
            <span role="status">{status}</span>
        </div>
        <div class="sections" class:compared=move || other.read().is_some()>{sections.into_iter().map(section).collect_view()}</div>
    }
}

#[component]
fn Readings(
    section: Section,
    class: &'static str,
    other: Signal<Option<Arc<Pinned>>>,
    in_base_units: bool,
) -> impl IntoView {
    let (is_list, section) = (section.layout == Layout::List, StoredValue::new(section));
    let (search, most) = (
        if is_list { state().remembered("metric search") } else { RwSignal::new(String::new()) },
        RwSignal::new(LISTED_ROWS),
    );
    let found = Memo::new(move |_| {
        let words = search.read().to_lowercase();
        let matches = |reading: &&Reading| {
            let names = format!("{} {}", reading.id, reading.label).to_lowercase();
            words.split_whitespace().all(|word| names.contains(word))
        };
        section.read_value().readings.iter().filter(matches).cloned().collect::<Vec<_>>()
    });
    let rows = move || {
        let (other, section) = (other.get(), section.read_value());
        let row = |reading| {
            let baseline = other.as_ref().and_then(|other| section.counterpart(reading, &other.sections));
            line(reading, baseline, is_list, in_base_units)
        };
        found.read().iter().take(most.get()).map(row).collect_view()
    };
    let tools = is_list.then(|| view! {
        <div class="tools">
            <input type="search" placeholder="Search" aria-label="Search the metrics" prop:value=search on:input=move |typed| search.set(event_target_value(&typed)) />
            <span class="muted" role="status">{move || counted(found.read().len(), "metric")}</span>
        </div>
    });
    let is_whole = move || found.read().len() <= most.get();
    view! {
        {tools}
        <dl class=class>{rows}</dl>
        <button class="button" hidden=is_whole on:click=move |_| most.set(usize::MAX)>"Show all"</button>
    }
}

fn line(reading: &Reading, baseline: Option<&Reading>, names_id: bool, in_base_units: bool) -> AnyView {
    let share =
        |reading: &Reading| Some(css_percent(reading.number? / 100.0)).filter(|_| reading.unit == Unit::Percent);
    let bars = share(reading).map(|ours| {
        let theirs = baseline.and_then(share).map(|theirs| view! { <i class="before" style:width=theirs /> });
        view! { <span class="gauge"><i style:width=ours />{theirs}</span> }
    });
    let difference = baseline.and_then(|baseline| {
        let (text, title) = (reading.difference(baseline, in_base_units)?, baseline.shown(in_base_units));
        Some(view! { <dd class="difference" class:same=text == "=" title=format!("Baseline: {title}")>{text.clone()}</dd> })
    });
    let id = (names_id && reading.id != reading.label).then(|| view! { <small>{reading.id.clone()}</small> });
    view! {
        <div data-fact=reading.id.clone()>
            <dt>{reading.label.clone()}{id}</dt>
            <dd title=reading.value().exact()>{bars}{reading.shown(in_base_units)}</dd>
            {difference}
        </div>
    }
    .into_any()
}
