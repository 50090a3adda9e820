//! Buttons and choices.

use leptos::prelude::*;
use tracedrop::view::Menu;
use tracedrop_ui::Links;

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
    let link = |(at, (title, place))| {
        view! { <a href=Links::to(place) aria-current=(at == chosen).to_string()>{title}</a> }.into_any()
    };
    view! { <nav class="forms" aria-label=label>{entries.into_iter().enumerate().map(link).collect_view()}</nav> }
        .into_any()
}
