//! A phase tree as a picture: each level a bar, each phase under its parent.

use crate::{Links, css_percent};
use leptos::prelude::*;
use tracedrop::run::Route;
use tracedrop::table::{TableId, Window, percent};
use tracedrop::view::phase_boxes;

const MAX_IN_LEGEND: usize = 8;
/// Every class of kernels is listed.
const MAX_CLASSES_IN_LEGEND: usize = 12;
/// A narrower box has no room for a word.
const LABELLED_FROM: f64 = 0.05;

#[component]
pub fn Breakdown(
    window: Window,
    levels: usize,
    /// The table that the legend stands for, and whose rows it opens. Without one, the table itself is at hand.
    #[prop(optional_no_strip)]
    legend: Option<TableId>,
) -> impl IntoView {
    let phases = phase_boxes(&window, levels);
    let bar = |level: usize| {
        let boxes = phases.iter().filter(|phase| phase.level == level).map(|phase| {
            let title = format!("{}: {}, {}", phase.path, phase.time, percent(phase.width * 100.0));
            let label = (phase.width >= LABELLED_FROM).then(|| phase.name.clone());
            let (left, width) = (css_percent(phase.left), css_percent(phase.width));
            view! { <span class=phase.colour.clone() title=title style:left=left style:width=width>{label}</span> }
        });
        view! { <div>{boxes.collect_view()}</div> }
    };
    let bars = (0..=phases.iter().map(|phase| phase.level).max().unwrap_or(0)).map(bar).collect_view();
    // The second level is listed too where all of it fits.
    let deepest = usize::from(phases.iter().filter(|phase| phase.level <= 1).count() <= MAX_IN_LEGEND);
    let most = if legend == Some(TableId::CLASSES) { MAX_CLASSES_IN_LEGEND } else { MAX_IN_LEGEND };
    let listed = phases.iter().filter(|phase| phase.level <= deepest).take(most).map(|phase| {
        let href = legend.and_then(|table| Links::to(Route::to_row(table, phase.key.clone())));
        view! {
            <tr class:inner={phase.level > 0}>
                <th scope="row" title=phase.path.clone()><i class=phase.colour.clone() /><a href=href>{phase.name.clone()}</a></th>
                <td>{phase.time.clone()}</td>
                <td>{percent(phase.width * 100.0)}</td>
            </tr>
        }
    });
    let listed = listed.collect_view();
    view! {
        <div class="breakdown" role="img" aria-label="Phases, each as wide as its share of the time">{bars}</div>
        {legend.map(|table| view! { <table class="legend" data-table=table.as_str()><tbody>{listed}</tbody></table> })}
    }
}
