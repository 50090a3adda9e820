//! The open runs in the top bar, and merging some of them.

use crate::blocks::controls::{close_menus, menu};
use crate::state::state;
use leptos::html::Nav;
use leptos::prelude::*;
use tracedrop::Grouping;

#[component]
pub fn RunList() -> impl IntoView {
    let (state, list) = (state(), NodeRef::<Nav>::new());
    let current = Memo::new(move |_| state.address.read().run.clone());
    let baseline = Memo::new(move |_| state.address.read().baseline.clone());
    let entries = Memo::new(move |_| {
        let open = state.runs.get().into_iter().map(|open| (open.id, open.run.about.name.clone(), false));
        open.chain(state.lost.get().into_iter().map(|(id, name)| (id, name, true))).collect::<Vec<_>>()
    });
    Effect::new(move || {
        current.track();
        entries.track();
        request_animation_frame(move || _ = scroll_to_current(list));
    });

    let entry = move |(id, name, is_lost): (String, String, bool)| {
        let id = StoredValue::new(id);
        let is = move |chosen: Memo<Option<String>>| chosen.read().as_ref() == Some(&id.read_value());
        // Where the reader last was changes only while the run is the current one.
        let href = move || match is(current) {
            true => state.address.read().to(Default::default()).fragment(),
            false => state.address_of_run(&id.read_value()).fragment(),
        };
        let title = if is_lost { format!("{name}: its files must be given again") } else { name.clone() };
        view! {
            <span class="run" class:current=move || is(current) class:baseline=move || is(baseline) class:lost=is_lost>
                <a href=href title=title aria-current=move || is(current).then_some("page")>{name.clone()}</a>
                <button aria-label=format!("Close {name}") title="Close, and forget its files" on:click=move |_| state.close(&id.get_value())>"×"</button>
            </span>
        }
    };
    let has_several = Memo::new(move |_| state.runs.read().len() > 1);
    view! {
        <nav class="runs" aria-label="Open runs" node_ref=list>
            <For each=move || entries.get() key=Clone::clone children=entry />
        </nav>
        {move || has_several.get().then(merge_menu)}
    }
}

fn scroll_to_current(list: NodeRef<Nav>) -> Option<()> {
    let list = list.try_get_untracked()??;
    let current = list.query_selector(".current").ok()??.get_bounding_client_rect();
    let shown = list.get_bounding_client_rect();
    let hidden_px = (current.right() - shown.right()).max(0.0) + (current.left() - shown.left()).min(0.0);
    list.set_scroll_left(list.scroll_left() + hidden_px.ceil() as i32);
    Some(())
}

fn merge_menu() -> AnyView {
    let state = state();
    let ticked = RwSignal::new(Vec::<String>::new());
    let chosen = move || {
        let ids = state.runs.get().into_iter().map(|open| open.id);
        ids.filter(|id| ticked.read().contains(id)).collect::<Vec<_>>()
    };
    let choices = move || {
        let choice = |open: crate::state::OpenRun| {
            let (id, own) = (open.id.clone(), open.id);
            let tick = move |change| {
                ticked.write().retain(|other| *other != id);
                if event_target_checked(&change) {
                    ticked.write().push(id.clone());
                }
            };
            view! { <label><input type="checkbox" prop:checked=move || ticked.read().contains(&own) on:change=tick />{open.run.about.name.clone()}</label> }
        };
        state.runs.get().into_iter().map(choice).collect_view()
    };
    let tick_all = move |_| ticked.set(state.runs.get_untracked().into_iter().map(|open| open.id).collect());
    let merge = move |_| {
        close_menus();
        state.regroup(untrack(chosen), Grouping::Merge);
    };
    menu(
        "Merge…",
        view! {
            <p class="muted">"Add these up as one run:"</p>
            <div class="list">{choices}</div>
            <div class="actions">
                <button class="button" on:click=tick_all>"Select all"</button>
                <button class="button primary" disabled=move || chosen().len() < 2 on:click=merge>"Merge"</button>
            </div>
        }
        .into_any(),
    )
}
