//! What the user adds to the built-in knowledge: rules for classes of kernels, and a GPU's peak rates.

use crate::state::{History, state};
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use tracedrop::run::{ClassRule, Peak, Settings};

/// A list in the settings, whose entries are typed as the command line takes them.
struct SettingList {
    title: &'static str,
    about: &'static str,
    label: &'static str,
    example: &'static str,
    entries: fn(&Settings) -> Vec<String>,
    add: fn(&mut Settings, &str) -> Result<(), String>,
    remove: fn(&mut Settings, usize),
}

pub fn class_rules() -> AnyView {
    editor(&SettingList {
        title: "Your own classes",
        about: "Type a class, then = and a part of a kernel's name or a regular expression. Your rules come before the \
                built-in ones, and travel in the link and in a saved summary.",
        label: "Add a class rule",
        example: "routing=moe_align|topk",
        entries: |settings| settings.classes.iter().map(ClassRule::to_string).collect(),
        add: |settings, text| {
            settings.classes.push(ClassRule::parse(text)?);
            Ok(())
        },
        remove: |settings, position| _ = settings.classes.remove(position),
    })
}

pub fn peaks() -> AnyView {
    editor(&SettingList {
        title: "Peak rates",
        about: "For a GPU that tracedrop does not know, or one with other clocks, type the peak of a data type in TFLOP/s, \
                or that of the memory in GB/s.",
        label: "Add a peak rate",
        example: "bf16=989 or memory=3350",
        entries: |settings| settings.peaks.iter().map(Peak::to_string).collect(),
        add: |settings, text| {
            let peak = Peak::parse(text)?;
            settings.peaks.retain(|earlier| earlier.kind != peak.kind);
            settings.peaks.push(peak);
            Ok(())
        },
        remove: |settings, position| _ = settings.peaks.remove(position),
    })
}

fn editor(&SettingList { title, about, label, example, entries, add, remove }: &SettingList) -> AnyView {
    let state = state();
    let (typed, problem) = (RwSignal::new(String::new()), RwSignal::new(None));
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let mut settings = state.address.read_untracked().settings.clone();
        match add(&mut settings, &typed.read_untracked()) {
            Ok(()) => state.change(History::Push, |address| address.settings = settings),
            Err(message) => problem.set(Some(message)),
        }
    };
    let chip = move |(position, entry): (usize, String)| {
        let remove = move |_| state.change(History::Push, |address| remove(&mut address.settings, position));
        let label = format!("Remove {entry}");
        view! { <button type="button" class="button chip" aria-label=label on:click=remove>{entry}</button> }
    };
    let chips = move || entries(&state.address.read().settings).into_iter().enumerate().map(chip).collect_view();
    view! {
        <section class="card">
            <h2>{title}</h2>
            <p class="muted about">{about}</p>
            <form class="tools rules" on:submit=submit>
                <input aria-label=label placeholder=example spellcheck="false" on:input=move |event| typed.set(event_target_value(&event)) />
                <button class="button">"Add"</button>
                {chips}
            </form>
            {move || problem.get().map(|message| view! { <p class="slower" role="alert">{message}</p> })}
        </section>
    }
    .into_any()
}
