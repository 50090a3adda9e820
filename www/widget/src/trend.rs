//! How the headline time and the top rows moved over a series of summaries.

use leptos::prelude::*;
use std::rc::Rc;
use tracedrop::compare::Change;
use tracedrop::compare::history::{LevelChange, level_changes};
use tracedrop::table::{Listing, TableId, Unit, Value, readable};
use tracedrop::view::change_class;
use tracedrop_ui::RunSummary;

const TOP_ROWS: usize = 4;
/// The chart's own coordinates, which are stretched to its box.
const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;
/// A chart spans at least this share of its largest value, so that noise stays flat.
const LEAST_SPAN: f64 = 0.2;

struct Series {
    id: String,
    name: String,
    unit: Unit,
    /// Unknown where a run lacks the row, as one whose table was cut may.
    values: Vec<Option<f64>>,
}

/// The time that a comparison would judge the latest run by. It is unknown for a run that defines it otherwise.
fn headline(runs: &[Rc<RunSummary>]) -> Option<Series> {
    let latest = runs.last()?;
    let mut comparisons = runs.iter().rev().skip(1).filter_map(|before| latest.since(before));
    let Change { id, label, unit, .. } = comparisons.find_map(|comparison| comparison.headline())?;
    let value = |run: &Rc<RunSummary>| {
        let comparison = latest.since(run)?;
        let mut changes = comparison.totals().into_iter().chain(comparison.headline());
        let totals = &run.tables.get(&TableId::TOTALS)?.table;
        // The span without stray kernels is among the totals that a comparison lists only where it matters.
        let unlisted = || (id == "steady_span_ns" && !totals.is_empty()).then(|| totals.get(0, &id).number())?;
        changes.find(|change| change.id == id).map_or_else(unlisted, |change| change.before)
    };
    let values = runs.iter().map(value).collect();
    Some(Series { id, name: label, unit, values })
}

/// The latest run's top rows; in a tree, those of the first level that has several.
fn top_rows(runs: &[Rc<RunSummary>], table: TableId) -> Option<Vec<Series>> {
    let latest: &Listing = runs.last()?.tables.get(&table)?;
    let name = latest.table.columns().iter().position(|column| column.unit.is_text())?;
    latest.table.column("total_ns")?;
    let level =
        usize::from(latest.table.is_tree() && latest.table.rows().filter(|&row| latest.depth(row) == 0).count() == 1);
    let series = latest.table.rows().filter(|&row| latest.depth(row) == level).take(TOP_ROWS).map(|row| {
        let key = latest.key(row);
        let value = |run: &Rc<RunSummary>| {
            let listing = run.tables.get(&table)?;
            listing.table.get(listing.row_of(&key)?, "total_ns").number()
        };
        let values = runs.iter().map(value).collect();
        Series { id: latest.table.cell(row, name).exact(), name: latest.text(row, name), unit: Unit::Nanos, values }
    });
    Some(series.collect())
}

/// Each run's day where those tell the runs apart, else its name, else its number.
fn labels_of(runs: &[Rc<RunSummary>]) -> Vec<String> {
    let days = runs.iter().map(|run| Some(run.about.date.as_ref()?.get(..10)?.to_owned())).collect();
    let names = Some(runs.iter().map(|run| run.about.name.clone()).collect());
    let differ = |labels: &Vec<String>| labels.windows(2).all(|pair| pair[0] != pair[1]);
    [days, names]
        .into_iter()
        .flatten()
        .find(differ)
        .unwrap_or_else(|| (1..=runs.len()).map(|number| format!("run {number}")).collect())
}

#[component]
pub fn Trend(runs: Vec<Rc<RunSummary>>, table: Option<TableId>) -> impl IntoView {
    let (headline, labels) = (headline(&runs), labels_of(&runs));
    let steps = headline.iter().flat_map(|series| {
        let sentence = |change: LevelChange| {
            let class = change_class(Some(change.percent));
            view! { <p data-step=change.at>{series.name.clone()}" stepped "<b class=class>{percent_text(change.percent)}</b>" at "{labels[change.at].clone()}"."</p> }
        };
        level_changes(&series.values).into_iter().map(sentence)
    });
    let steps = steps.collect_view();
    let rows = table.and_then(|table| top_rows(&runs, table)).unwrap_or_default();
    (runs.len() > 1).then(|| view! {
        <figure class="trend" data-trend=runs.len()>
            {headline.iter().chain(&rows).map(|series| line(series, &labels)).collect_view()}
            <figcaption>{steps}<p class="muted">{format!("{} runs, from {} to {}", runs.len(), labels[0], labels[runs.len() - 1])}</p></figcaption>
        </figure>
    })
}

fn percent_text(percent: f64) -> String {
    readable(percent.into(), &Unit::PercentChange)
}

/// Each series has a chart of its own, from its least value to its largest.
fn line(Series { id, name, unit, values }: &Series, labels: &[String]) -> impl IntoView + use<> {
    let known = || values.iter().flatten().copied();
    let (least, largest) = (known().fold(f64::MAX, f64::min), known().fold(f64::MIN_POSITIVE, f64::max));
    let (span, middle) = ((largest - least).max(largest * LEAST_SPAN), least.midpoint(largest));
    let x_of = |at: f64| (at * WIDTH / (values.len() - 1) as f64) as i32;
    let text = |value: Option<f64>| readable(Value::from(value), unit);
    let (mut path, mut dots, mut is_joined) = (String::new(), Vec::new(), false);
    for (at, (value, label)) in values.iter().zip(labels).enumerate() {
        if let Some(value) = *value {
            let point = format!("{},{}", x_of(at as f64), (HEIGHT * (0.5 - (value - middle) / span)) as i32);
            path += &format!("{}{point}", if is_joined { "L" } else { "M" });
            let title = leptos::svg::title().child(format!("{label}: {}", text(Some(value))));
            dots.push(view! { <path class="dot" d=format!("M{point}h0") data-value=Value::from(value).exact()>{title}</path> });
        }
        is_joined = value.is_some();
    }
    let mark = |change: LevelChange| {
        let class = format!("step {}", change_class(Some(change.percent)));
        view! { <path class=class d=format!("M{},0v{HEIGHT}", x_of(change.at as f64 - 0.5)) /> }
    };
    let marks = level_changes(values).into_iter().map(mark).collect_view();
    let last = values[values.len() - 1];
    let change = known().next().zip(last).map(|(first, last)| (last / first - 1.0) * 100.0);
    let change = change.filter(|change| change.is_finite() && dots.len() > 1);
    let class = change_class(change.filter(|change| change.abs() >= 1.0));
    view! {
        <div data-series=id.clone()>
            <span title=name.clone()>{name.clone()}</span>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" role="img" aria-label=format!("Trend of {name}")>
                {marks}<path d=path />{dots}
            </svg>
            <b>{text(last)}</b>
            <small class=class title="Since the first run">{change.map(percent_text)}</small>
        </div>
    }
}
