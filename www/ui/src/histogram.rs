//! A histogram as bars over a few labelled edges.

use crate::css_percent;
use leptos::prelude::*;
use tracedrop::base::grouped;
use tracedrop::view::Histogram;

#[component]
pub fn HistogramChart(histogram: Histogram) -> impl IntoView {
    let Histogram { edges, counts, logarithmic } = histogram;
    let (bins, tallest) = (counts.len(), counts.iter().copied().max().unwrap_or(1));
    let bars = counts.iter().zip(edges.windows(2)).map(|(&count, edges)| {
        let title = format!("{} from {} to {}", grouped(count as i64), edges[0], edges[1]);
        let height = css_percent(count as f64 / tallest as f64);
        view! { <div title=title data-count=count>{(count > 0).then(|| view! { <i style:height=height /> })}</div> }
    });
    let label = format!("Histogram from {} to {}", edges[0], edges[bins]);
    let scale = if logarithmic { ", logarithmic bins" } else { "" };
    view! {
        <figure class="histogram">
            <figcaption class="muted">"Tallest bar: " {grouped(tallest as i64)} {scale}</figcaption>
            <div class="bars" role="img" aria-label=label>{bars.collect_view()}</div>
            <div class="axis muted">{[0, bins / 2, bins].map(|edge| view! { <span>{edges[edge].clone()}</span> })}</div>
        </figure>
    }
}
