//! A summary as one HTML file, already drawn, that needs no network and no script.

use leptos::prelude::*;
use std::rc::Rc;
use tracedrop::catalog::tables;
use tracedrop::run::{Route, Summary};
use tracedrop_ui::{Links, RunSummary, STYLES, SummaryOverview, SummaryTable};
use wasm_bindgen::prelude::*;

const HEAD: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">"#;

pub fn report(summary: String) -> Result<String, String> {
    let run = Rc::new(RunSummary::from(Summary::parse(summary.as_bytes())?.runs.remove(0)));
    let element = |tag| document().create_element(tag).map_err(|_| format!("The browser made no <{tag}>."));
    // The browser writes the markup, so text from the trace stays text.
    let (title, body) = (element("title")?, element("main")?);
    title.set_text_content(Some(&run.about.name));
    let mounted = leptos::mount::mount_to(body.clone().unchecked_into(), move || view! { <Report run /> });
    let (title, body) = (title.outer_html(), body.outer_html());
    drop(mounted);
    let styles = include_str!("../../../styles/report.css");
    Ok(format!("{HEAD}\n{title}\n<style>{STYLES}{styles}</style>\n<body class=\"tracedrop\">{body}</body></html>\n"))
}

#[component]
fn Report(run: Rc<RunSummary>) -> impl IntoView {
    provide_context(Links(Callback::new(|place: Route| Some(format!("#{}", place.table?)))));
    let sections = tables().filter(|info| info.has_tab()).filter_map(|info| {
        let listing = run.tables.get(&info.id)?.clone();
        Some(view! {
            <h2 id=info.id.as_str()>{info.title}</h2>
            <p class="muted">{info.about}</p>
            <SummaryTable name=info.id listing rows=usize::MAX />
        })
    });
    view! {
        <h1>{run.about.name.clone()}</h1>
        <p class="muted">{run.about.facts().join(" · ")}</p>
        <SummaryOverview run=run.clone() findings=usize::MAX phase_levels=4 />
        {sections.collect_view()}
    }
}
