//! The top of a row's details: its name, the way back to its table, and where it leads on to.

use super::controls::CopyButton;
use super::timeline::whole_name;
use crate::state::{Address, state};
use leptos::prelude::*;
use tracedrop::catalog::{has_screen, table_title};
use tracedrop::run::{PartId, Route, Run};
use tracedrop::table::{Cell, TableId};
use tracedrop::view::{Content, Lead, Screen, Target};

/// `parts` are all of the run's, whatever the filter.
pub fn address_of(target: Target, parts: &[PartId]) -> Option<Address> {
    let now = state().address.get_untracked();
    let timeline = now.to(Route::to_table(TableId::TIMELINE));
    Some(match target {
        Target::Screen(place) => now.to(place),
        Target::Launch(event) => now.to(Route::to_row(TableId::LAUNCHES, event.spell(parts)?)),
        Target::Slice(event) => Address { at: Some(event.spell(parts)?), ..timeline },
        Target::Search(name) => Address { filter: whole_name(&name), ..timeline },
        Target::Before(place) => Address { run: now.baseline.clone(), baseline: None, ..now.to(place) },
        Target::After(place) => Address { baseline: None, ..now.to(place) },
    })
}

pub fn subject(run: &Run, table: TableId, screen: &Screen) -> AnyView {
    let state = state();
    let link = |Lead { label, target }| {
        let is_event = matches!(target, Target::Slice(_));
        let mut address = address_of(target, &run.parts)?;
        // A launch opens under any filter, but the timeline of another rank or GPU would not have it.
        let fact = |id: &str| own_number(screen, id);
        let filter = &mut address.settings.filter;
        if is_event {
            filter.rank = filter.rank.filter(|&rank| fact("rank") == Some(rank));
            filter.device = filter.device.filter(|&device| fact("device") == Some(device));
        }
        Some(view! { <a class="button" href=address.fragment()>{label}</a> })
    };
    let links = screen.leads.iter().cloned().map(link).collect_view();
    let (name, whole, copy) = match screen.subject.clone() {
        Some(Cell { text, exact, .. }) => {
            let whole = (exact != text && !exact.is_empty()).then(|| view! { <pre tabindex="0">{exact.clone()}</pre> });
            (text, whole, Some(view! { <CopyButton text=exact label="Copy name" /> }))
        }
        None => (table_title(table).into(), None, None),
    };
    let back = has_screen(run, table).then(|| {
        let href = untrack(|| state.address_of_tab(Some(table))).fragment();
        view! { <a href=href>"← " {table_title(table)}</a> }
    });
    view! { <div class="subject">{back}<header><h2>{name}</h2><div class="actions">{links}{copy}</div></header>{whole}</div> }.into_any()
}

/// One of the numbers in a launch's first section.
fn own_number(screen: &Screen, id: &str) -> Option<i64> {
    let own = screen.blocks.iter().find_map(|block| match &block.content {
        Content::Sections(sections) => sections.first(),
        _ => None,
    })?;
    Some(own.readings.iter().find(|reading| reading.id == id)?.number? as i64)
}
