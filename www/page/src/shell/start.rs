//! The empty page: where to drop, what to try, and how to record.

use crate::blocks::controls::CopyButton;
use crate::state::host::wanted;
use crate::state::kept::kept_runs;
use crate::state::{Address, Purpose, state};
use leptos::prelude::*;
use tracedrop::run::RECIPES;

/// The name that `samples.js` knows each by, its title, and whether it is made up or was recorded.
const SAMPLES: &[(&str, &str, &str)] = &[
    ("one-gpu", "Training on one GPU", "synthetic"),
    ("four-ranks", "Four ranks with NCCL", "synthetic"),
    ("serving", "LLM serving", "synthetic"),
    ("model", "A model's efficiency", "synthetic"),
    ("counters", "Nsight Compute counters", "synthetic"),
    ("rocprof", "A solver under rocprofv3", "synthetic"),
    ("build", "A C++ build", "synthetic"),
    ("kokkos", "Kokkos on four ranks", "recorded"),
    ("xla", "JAX on a CPU", "recorded"),
    ("thread-trace", "An AMD thread trace", "synthetic"),
];

#[component]
pub fn Start() -> impl IntoView {
    let state = state();
    let sample = |&(name, title, origin): &'static (&str, &str, &str)| {
        let open = move |_| state.open(&wanted(&[("sample", &name.into())]), Purpose::Runs);
        view! { <button class="button" data-sample=name on:click=open>{title}" "<small>{origin}</small></button> }
    };
    let kept = RwSignal::new(kept_runs());
    let kept_list = move || {
        let entry = |run: crate::state::kept::KeptRun| {
            let (href, label) = (Address::of_run(&run.id).fragment(), format!("Forget {}", run.name));
            let forget = move |_| {
                state.close(&run.id);
                kept.set(kept_runs());
            };
            view! { <span class="run"><a href=href>{run.name}</a><button aria-label=label title="Forget its files" on:click=forget>"×"</button></span> }
        };
        let entries: Vec<_> = kept.get().into_iter().rev().map(entry).collect();
        (!entries.is_empty())
            .then(|| view! { <h2>"Kept in this browser"</h2> <div class="actions" data-kept="">{entries}</div> })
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
        {kept_list}
        <h2>"How to record"</h2>
        <div class="recipes">{recipes.collect_view()}</div>
    }
}
