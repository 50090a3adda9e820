//! Beside the listing: what the current instruction waits for, and the source that it comes from.

use super::scroll::Scroll;
use super::{LATENCY, Shared, cycles};
use leptos::prelude::*;
use std::collections::HashMap;
use tracedrop::base::grouped;
use tracedrop_ui::{Links, css_percent};

pub fn aside(shared: Shared) -> impl IntoView {
    let source = Memo::new(move |last: Option<&Option<(usize, u32)>>| {
        shared.line(shared.current.get()).source.or(*last.unwrap_or(&None))
    });
    let file = Memo::new(move |_| source.get().map(|(file, _)| file));
    view! {
        <aside>
            {move || about(shared, shared.current.get())}
            {move || file.get().map(|file| source_view(shared, file, source))}
        </aside>
    }
}

fn about(shared: Shared, at: usize) -> impl IntoView {
    let line = shared.line(at);
    let summary = match line.costs {
        [0, ..] => "No record: it did not run, or the hardware does not log it.".into(),
        [hits, latency, ..] => {
            format!(
                "{} of the cycles; {} a hit.",
                shared.share(cycles(&line)),
                grouped((latency as f64 / hits as f64).round() as i64)
            )
        }
    };
    let code = shared.code.read_value();
    let awaiting = code.lines.iter().enumerate().filter_map(|(wait, line)| {
        line.waits_for.iter().find(|(operation, _)| *operation == at).map(|&(_, cycles)| (wait, cycles))
    });
    let list = |title: &'static str, lines: Vec<(usize, i64)>| {
        let item = |&(other, cycles): &(usize, i64)| {
            let line = shared.line(other);
            let cycles = (cycles > 0).then(|| format!("{} cycles", grouped(cycles)));
            view! { <li>{shared.link(other, line.number.to_string())} <code title=line.text.clone()>{line.text.clone()}</code> <span class="muted">{cycles}</span></li> }
        };
        (!lines.is_empty())
            .then(|| view! { <h3>{title}</h3> <ul aria-label=title>{lines.iter().map(item).collect_view()}</ul> })
    };
    view! {
        <div class="current">
            <h3><a href=Links::to(shared.place(at))>"Line " {line.number}</a> " " <span class="muted">{summary}</span></h3>
            <code>{line.text.clone()}</code>
            {list("Waits for", line.waits_for)}
            {list("Awaited by", awaiting.collect())}
        </div>
    }
}

/// The file's text if it was dropped. Otherwise only the numbers of its lines that have instructions.
fn source_view(shared: Shared, file: usize, source: Memo<Option<(usize, u32)>>) -> impl IntoView {
    let (code, scroll) = (shared.code.read_value(), Scroll::new());
    let (path, text) = code.files[file].clone();
    let mut costs: HashMap<u32, i64> = HashMap::new();
    for line in &code.lines {
        line.source
            .filter(|source| source.0 == file)
            .into_iter()
            .for_each(|(_, number)| *costs.entry(number).or_default() += line.costs[LATENCY]);
    }
    let lines: Vec<(u32, String)> = match &text {
        Some(text) => (1..).zip(text.lines().map(Into::into)).collect(),
        None => costs
            .keys()
            .map(|&number| (number, String::new()))
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect(),
    };
    let (count, most) = (lines.len(), costs.values().copied().max().unwrap_or(0).max(1) as f64);
    let (lines, costs) = (StoredValue::new(lines), StoredValue::new(costs));
    Effect::new(move || {
        let number = source.get().map_or(0, |(_, number)| number);
        scroll.show(lines.read_value().partition_point(|(known, _)| *known < number));
    });
    let row = move |row: usize| {
        let (number, text) = lines.read_value()[row].clone();
        let (cost, here) = (costs.read_value().get(&number).copied(), Some((file, number)));
        let go = move |_| {
            let code = shared.code.read_value();
            shared.go_to_hottest((0..code.lines.len()).filter(|&line| code.lines[line].source == here));
        };
        view! {
            <div role="row" class:unused=cost.is_none() aria-selected=move || (source.get() == here).to_string() on:click=go>
                <span role="cell">{number}</span>
                <span role="cell" class="cost" data-cost="latency">
                    <i style:width=css_percent(cost.unwrap_or(0) as f64 / most) />
                    <span>{cost.filter(|&cost| cost > 0).map(grouped)}</span>
                </span>
                <span role="cell" title=text.clone()>{text.clone()}</span>
            </div>
        }
    };
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    let hint = text
        .is_none()
        .then(|| view! { <label class="button" for="added-files">"Add " {name.clone()} " to see its text…"</label> });
    view! {
        <div class="listing source" role="grid" aria-label="Source" tabindex="0" node_ref=scroll.element on:scroll=move |_| scroll.measure()>
            <div class="header" role="row">
                <span role="columnheader">"Line"</span>
                <span role="columnheader">"Latency"</span>
                <span role="columnheader" title=path>{name}</span>
            </div>
            {scroll.rows(count, row)}
        </div>
        {hint}
    }
}
