//! The empty page: where to drop, what to try, and how to record.

use crate::blocks::CopyButton;
use crate::state::{Purpose, state};
use leptos::prelude::*;
use tracedrop::run::RECIPES;

/// By their names in `samples.js`.
const SAMPLES: &[(&str, &str)] = &[("one-gpu", "Training on one GPU"), ("four-ranks", "Four ranks with NCCL")];

#[component]
pub fn Start() -> impl IntoView {
    let state = state();
    let sample = |&(name, title): &'static (&str, &str)| {
        let open = move |_| {
            let wanted = js_sys::Object::new();
            _ = js_sys::Reflect::set(&wanted, &"sample".into(), &name.into());
            state.open(&wanted, Purpose::Runs);
        };
        view! { <button class="button" data-sample=name on:click=open>{title}" "<small>"synthetic"</small></button> }
    };
    let recipes = RECIPES.iter().map(|recipe| {
        view! {
            <article>
                <header><h3>{recipe.title}</h3><CopyButton text=recipe.command.into() label="Copy" /></header>
                <p class="muted">{recipe.files}</p>
                <pre tabindex="0">{recipe.command}</pre>
            </article>
        }
    });
    view! {
        <section class="welcome">
            <h1>"Drop a profile anywhere"</h1>
            <p>"See what takes the time, and why. Files, folders and archives are read on this machine; nothing is uploaded."</p>
            <div class="choices">
                <label class="button primary" for="files">"Choose files"</label>
                <label class="button" for="folder">"Choose a folder"</label>
            </div>
            <div class="choices"><span class="muted">"Or try"</span>{SAMPLES.iter().map(sample).collect_view()}</div>
        </section>
        <h2>"How to record"</h2>
        <div class="recipes">{recipes.collect_view()}</div>
    }
}
