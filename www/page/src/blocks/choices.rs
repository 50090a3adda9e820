//! The switches for units and words, and the metrics that are added as columns. All live in the address.

use crate::state::{History, state};
use leptos::prelude::*;
use tracedrop::base::Terminology;
use tracedrop::run::Settings;

#[component]
pub fn Choices(
    words: Terminology,
    /// The id and the label of each that can be added.
    metrics: Vec<(String, String)>,
) -> impl IntoView {
    let state = state();
    let change =
        move |edit: &dyn Fn(&mut Settings)| state.change(History::Replace, |address| edit(&mut address.settings));
    let settings = state.address.read_untracked().settings.clone();
    let switch_units = move |event| change(&|settings| settings.base_units = !event_target_checked(&event));
    let switch_words =
        move |event| change(&|settings| settings.terminology = Terminology::named(&event_target_value(&event)));
    let toggle = move |id: &str| {
        change(&|settings| match settings.metrics.iter().position(|chosen| chosen == id) {
            Some(at) => _ = settings.metrics.remove(at),
            None => settings.metrics.push(id.into()),
        })
    };
    let picker = (!metrics.is_empty()).then(|| {
        let chosen = settings.metrics.clone();
        let label_of = |id: &String| metrics.iter().find(|(known, _)| known == id).map_or(id, |(_, label)| label).clone();
        let chip = |id: &String| {
            let (id, label) = (id.clone(), label_of(id));
            let remove = format!("Remove the column {label}");
            view! { <button class="button chip" aria-label=remove title=id.clone() on:click=move |_| toggle(&id)>{label}</button> }
        };
        let chips = chosen.iter().map(chip).collect_view();
        let others: Vec<_> = metrics.iter().filter(|(id, _)| !chosen.contains(id)).cloned().collect();
        let options = others.iter().map(|(id, label)| view! { <option value=id.clone()>{(id != label).then(|| label.clone())}</option> });
        let options = options.collect_view();
        let add = move |event| {
            let typed = event_target_value(&event);
            let is_meant = |(id, label): &&(String, String)| [id, label].iter().any(|it| it.eq_ignore_ascii_case(typed.trim()));
            others.iter().find(is_meant).into_iter().for_each(|(id, _)| toggle(id));
        };
        view! {
            <input list="metrics" placeholder="Add a metric as a column" aria-label="Add a metric as a column" on:change=add />
            <datalist id="metrics">{options}</datalist>
            {chips}
        }
    });
    view! {
        <div class="tools switches">
            {picker}
            <label><input type="checkbox" checked=!settings.base_units on:change=switch_units />"Scaled units"</label>
            <select aria-label="Words" title="Whose words to use for threads, warps and blocks" on:change=switch_words>
                {Terminology::ALL.map(|it| view! { <option selected=it == words>{it.title()}</option> })}
            </select>
        </div>
    }
}
