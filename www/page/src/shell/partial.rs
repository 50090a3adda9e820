//! The running totals of a large file, while it loads.

use crate::state::state;
use leptos::prelude::*;
use tracedrop::view::PartialTotals;
use tracedrop_ui::{Sheet, Totals};

#[component]
pub fn TotalsSoFar() -> impl IntoView {
    let state = state();
    let so_far = Memo::new(move |_| state.progress.read().as_ref()?.so_far.clone());
    move || {
        let (path, PartialTotals { totals, top }) = so_far.get()?;
        Some(view! {
            <section class="blocks" data-partial="">
                <p class="muted">
                    <strong>"Partial."</strong>" These totals cover only the start of "{path}", and grow as it is read."
                </p>
                <Totals window=totals />
                <div class="card top"><Sheet window=top label="The longest so far" /></div>
            </section>
        })
    }
}
