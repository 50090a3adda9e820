//! One run: its heading, its tabs, its filter, and the screen that is open.

use super::filter_bar::filter_bar;
use super::heading::heading;
use super::tabs::{screens_of_tab, tab_list};
use crate::blocks::ScreenView;
use crate::blocks::overdue::overdue;
use crate::state::state;
use leptos::prelude::*;
use std::sync::Arc;
use tracedrop::catalog::tabs;
use tracedrop::run::{Run, Settings};
use tracedrop_ui::NoticeList;

#[component]
pub fn RunView() -> impl IntoView {
    let state = state();
    // Without its settings, so that no control is redrawn, and loses the focus or its text, when one of them changes.
    let run = Memo::new(move |_| {
        let shown = state.shown.read();
        shown.as_ref().map(|shown| {
            (shown.id.clone(), Arc::new(Run { settings: Settings::default(), ..Run::clone(&shown.whole) }))
        })
    });
    let frame = move || {
        let (id, run) = run.get()?;
        document().set_title(&format!("{} · tracedrop", run.about.name));
        let tabs = tabs(&run);
        Some(view! {
            {heading(id, run.clone())}
            {run.baseline.as_ref().map(|before| view! { <NoticeList notices=before.about.notices.clone() of_baseline=true /> })}
            <NoticeList notices=run.about.notices.clone() />
            {tab_list(tabs.clone())}
            <div class="under-tabs" class:filtered=move || state.address.read().settings.filter.is_active()>
                {screens_of_tab(tabs)}
                {filter_bar(&run)}
            </div>
        })
    };
    on_cleanup(|| document().set_title("tracedrop"));
    let is_busy = Memo::new(move |_| state.is_stale());
    view! {
        {frame}
        <div role="tabpanel" aria-label="Results" tabindex="-1" class:overdue=overdue(is_busy) aria-busy=move || is_busy.get().to_string()>
            <ScreenView />
        </div>
    }
}
