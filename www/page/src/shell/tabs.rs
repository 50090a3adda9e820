//! The tabs of a run, and under them the screens of the tab that is open.

use crate::state::state;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use tracedrop::catalog::Tab;
use tracedrop::table::TableId;
use wasm_bindgen::JsCast;

fn holds(tab: &Tab, table: Option<TableId>) -> bool {
    tab.screens.iter().any(|(id, _)| *id == table)
}

pub fn tab_list(tabs: Vec<Tab>) -> AnyView {
    let state = state();
    let link = |tab: Tab| {
        let ids: Vec<&str> = tab.screens.iter().filter_map(|(id, _)| Some(id.as_ref()?.as_str())).collect();
        let (title, question, first) = (tab.title, tab.question, tab.screens[0].0);
        let is_open = Memo::new(move |_| holds(&tab, state.address.read().place.table));
        view! {
            <a
                role="tab"
                href=move || state.address_of_tab(first).fragment()
                title=question
                data-tables=ids.join(" ")
                aria-selected=move || is_open.get().to_string()
                on:keydown=step_to_neighbour
            >
                {title}
            </a>
        }
    };
    view! { <div class="tabs" role="tablist">{tabs.into_iter().map(link).collect_view()}</div> }.into_any()
}

pub fn screens_of_tab(tabs: Vec<Tab>) -> AnyView {
    let state = state();
    let open_tab = Memo::new(move |_| tabs.iter().find(|tab| holds(tab, state.address.read().place.table)).cloned());
    let link = move |(table, title): (Option<TableId>, &'static str)| {
        let is_open = move || (state.address.read().place.table == table).to_string();
        let href = move || state.address_of_tab(table).fragment();
        view! { <a href=href aria-current=is_open data-screen=table.map(TableId::as_str)>{title}</a> }
    };
    let screens = move || {
        let Tab { screens, question, .. } = open_tab.get()?;
        Some(match screens.len() {
            1 => view! { <p class="muted question">{question}</p> }.into_any(),
            _ => view! { <nav class="forms" aria-label=question>{screens.into_iter().map(link).collect_view()}</nav> }
                .into_any(),
        })
    };
    screens.into_any()
}

fn step_to_neighbour(key: KeyboardEvent) {
    let tab: web_sys::Element = event_target(&key);
    let neighbour = match key.key().as_str() {
        // With Alt, the arrows are the browser's Back and Forward.
        _ if key.alt_key() || key.meta_key() => None,
        "ArrowLeft" => tab.previous_element_sibling(),
        "ArrowRight" => tab.next_element_sibling(),
        _ => None,
    };
    if let Some(neighbour) = neighbour.map(JsCast::unchecked_into::<web_sys::HtmlElement>) {
        _ = neighbour.focus();
        neighbour.click();
    }
}
