//! Buttons, choices and menus.

use crate::state::host::host;
use crate::state::{Address, Purpose, state};
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use tracedrop::view::Menu;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement};

/// `hint` names its key, or says more.
pub fn button(label: &'static str, hint: &'static str, act: impl Fn() + 'static) -> AnyView {
    view! { <button class="button" title=hint on:click=move |_| act()>{label}</button> }.into_any()
}

/// Each option is a value and its text.
pub fn select(
    label: &'static str,
    options: Vec<(String, String)>,
    chosen: &str,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, text): (String, String)| {
        let is_chosen = value == chosen;
        view! { <option value=value prop:selected=is_chosen>{text}</option> }.into_any()
    };
    let options = options.into_iter().map(option).collect_view();
    let choose = move |change| choose(event_target_value(&change));
    view! { <label class="setting">{label}<select aria-label=label on:change=choose>{options}</select></label> }
        .into_any()
}

/// Links to a screen's other forms.
pub fn forms(Menu { label, entries, chosen }: Menu) -> AnyView {
    let state = state();
    // The search and the zoom stay.
    let link = |(at, (title, place)): (usize, (String, tracedrop::run::Route))| {
        let href = move || Address { place: place.clone(), ..state.address.get() }.fragment();
        view! { <a href=href aria-current=(at == chosen).to_string()>{title}</a> }.into_any()
    };
    view! { <nav class="forms" aria-label=label>{entries.into_iter().enumerate().map(link).collect_view()}</nav> }
        .into_any()
}

/// A button that opens a panel under it.
pub fn menu(label: &'static str, content: AnyView) -> AnyView {
    let on_key = |key: KeyboardEvent| {
        if key.key() == "Escape" {
            close_menus();
        }
    };
    view! { <details class="dropdown" name="menus" on:keydown=on_key><summary class="button">{label}</summary><div>{content}</div></details> }.into_any()
}

fn open_menu() -> Option<Element> {
    document().query_selector(".dropdown[open]").ok()?
}

/// The focus goes back to the menu's button.
pub fn close_menus() {
    let Some(menu) = open_menu() else { return };
    _ = menu.remove_attribute("open");
    if let Some(summary) = menu.first_element_child() {
        _ = summary.unchecked_into::<HtmlElement>().focus();
    }
}

pub fn close_menus_on_outside_click() {
    _ = window_event_listener(ev::pointerdown, |press| {
        if let Some(menu) = open_menu().filter(|menu| !menu.contains(Some(&event_target::<Element>(&press)))) {
            _ = menu.remove_attribute("open");
        }
    });
}

pub fn file_input(label: &'static str, id: &'static str, purpose: Purpose) -> AnyView {
    picker(label, id, purpose, false)
}

pub fn folder_input(label: &'static str, id: &'static str, purpose: Purpose) -> AnyView {
    picker(label, id, purpose, true)
}

fn picker(label: &'static str, id: &'static str, purpose: Purpose, is_folder: bool) -> AnyView {
    let state = state();
    let pick = move |change: ev::Event| {
        let input: HtmlInputElement = event_target(&change);
        if let Some(files) = input.files().filter(|files| files.length() > 0) {
            state.open(&files, purpose);
        }
        // Otherwise choosing the same file again would go unnoticed.
        input.set_value("");
        close_menus();
    };
    view! { <label class="button">{label}<input id=id type="file" multiple=!is_folder prop:webkitdirectory=is_folder on:change=pick /></label> }.into_any()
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
