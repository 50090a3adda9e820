//! Points on two axes, under roofs if there are any. A point is a link to its row.

use crate::{Links, css_percent};
use leptos::prelude::*;
use tracedrop::run::Route;
use tracedrop::view::{Point, Roof, Scatter};

fn along(place: f32) -> String {
    css_percent(place.into())
}

#[component]
pub fn ScatterChart(scatter: Scatter) -> impl IntoView {
    let Scatter { title, note, table, x, y, series, points, roofs } = scatter;
    let colour = |series: Option<usize>| series.map_or("tone-4".into(), |series| format!("colour-{series}"));
    // The table below is the keyboard's way to the same rows.
    let point = |Point { at, key, label, series }| {
        let href = Links::to(Route::to_row(table, key));
        view! { <a class=colour(series) href=href title=label tabindex="-1" style:left=along(at[0]) style:bottom=along(at[1]) /> }
    };
    let line = |from: [f32; 2], to: [f32; 2]| {
        view! { <line x1=along(from[0]) y1=along(1.0 - from[1]) x2=along(to[0]) y2=along(1.0 - to[1]) /> }
    };
    let lines = roofs.iter().flat_map(|roof| [line(roof.start, roof.ridge), line(roof.ridge, [1.0, roof.ridge[1]])]);
    let lines = lines.collect_view();
    let roof_label = |Roof { label, ridge, .. }| view! { <b style:bottom=along(ridge[1])>{label}</b> };
    let others =
        points.iter().any(|point| point.series.is_none()).then(|| view! { <li class=colour(None)>"Others"</li> });
    let legend = series.into_iter().enumerate().map(|(at, name)| {
        view! { <li class=colour(Some(at)) title=name.clone()>{name.clone()}</li> }
    });
    let description = format!("{} against {}", y.label, x.label);
    view! {
        <figure class="scatter">
            <figcaption><h2>{title}</h2><span class="muted">{note}</span></figcaption>
            <span class="y-label muted">{y.label}</span>
            <div class="plot" role="group" aria-label=description>
                {x.ticks.into_iter().map(|(at, text)| view! { <span class="x" style:left=along(at)><i>{text}</i></span> }).collect_view()}
                {y.ticks.into_iter().map(|(at, text)| view! { <span class="y" style:bottom=along(at)><i>{text}</i></span> }).collect_view()}
                <svg>{lines}</svg>
                {roofs.into_iter().map(roof_label).collect_view()}
                {points.into_iter().map(point).collect_view()}
            </div>
            <ul>{legend.collect_view()}{others}</ul>
            <span class="x-label muted">{x.label}</span>
        </figure>
    }
}
