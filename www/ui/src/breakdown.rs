//! A phase tree as a picture: each level a bar, each phase under its parent.

use crate::css_percent;
use leptos::prelude::*;
use tracedrop::table::{Window, WindowRow, percent};

const COLOURS: usize = 8;
const MAX_IN_LEGEND: usize = 8;
/// A narrower box has no room for a word.
const LABELLED_FROM: f64 = 0.05;

struct Phase {
    name: String,
    path: String,
    time: String,
    level: usize,
    /// As fractions of the whole.
    left: f64,
    width: f64,
    colour: String,
}

fn lay_out(window: &Window, levels: usize) -> Vec<Phase> {
    let share = |row: &WindowRow| window.number(row, "share_pct").unwrap_or(0.0) / 100.0;
    // A root that is the whole would fill a bar and say nothing.
    let skipped = usize::from(window.rows.len() > 1 && window.rows.first().is_some_and(|root| share(root) > 0.9995));
    let (mut phases, mut colours_used) = (Vec::new(), 0);
    // For each open level: where its next phase starts, and its parent's colour.
    let mut open: Vec<(f64, String)> = vec![(0.0, String::new())];
    for row in &window.rows {
        let Some(level) = row.depth.checked_sub(skipped).filter(|&level| level < levels.min(open.len())) else {
            continue;
        };
        open.truncate(level + 1);
        let (left, width) = (open[level].0, share(row));
        let colour = match window.number(row, "tone") {
            Some(tone) => format!("tone-{}", tone as u8),
            None if level == 0 || width >= 0.1 && open[0].0 > 0.6 => {
                colours_used += 1;
                format!("colour-{}", (colours_used - 1) % COLOURS)
            }
            None => open[level].1.clone(),
        };
        open[level].0 += width;
        open.push((left, colour.clone()));
        let (name, time) = (row.cells[0].clone(), row.cells.get(1).map(|cell| cell.text.clone()).unwrap_or_default());
        phases.push(Phase { name: name.text, path: name.exact, time, level, left, width, colour });
    }
    phases
}

#[component]
pub fn Breakdown(
    window: Window,
    levels: usize,
    /// The table that the legend stands for. Without one there is no legend, as the table itself is at hand.
    #[prop(optional_no_strip)]
    legend: Option<&'static str>,
) -> impl IntoView {
    let phases = lay_out(&window, levels);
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
    let listed = phases.iter().filter(|phase| phase.level <= deepest).take(MAX_IN_LEGEND).map(|phase| {
        view! {
            <tr class:inner={phase.level > 0}>
                <th scope="row" title=phase.path.clone()><i class=phase.colour.clone() />{phase.name.clone()}</th>
                <td>{phase.time.clone()}</td>
                <td>{percent(phase.width * 100.0)}</td>
            </tr>
        }
    });
    let listed = listed.collect_view();
    view! {
        <div class="breakdown" role="img" aria-label="Phases, each as wide as its share of the time">{bars}</div>
        {legend.map(|table| view! { <table class="legend" data-table=table><tbody>{listed}</tbody></table> })}
    }
}
