//! How the total and the top rows moved over a series of summaries.

use leptos::prelude::*;
use std::rc::Rc;
use tracedrop::table::{Listing, Shown, TableId, Unit, Value, readable};
use tracedrop::view::change_class;
use tracedrop_ui::RunSummary;

const TOP_ROWS: usize = 4;
/// The chart's own coordinates, which are stretched to its box.
const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;

struct Series {
    id: String,
    name: String,
    unit: Unit,
    /// Unknown where a run lacks the row, as one whose table was cut may.
    values: Vec<Option<f64>>,
}

/// The first time among the latest run's totals.
fn total(runs: &[Rc<RunSummary>]) -> Option<Series> {
    let columns = runs.last()?.tables.get(&TableId::TOTALS)?.table.columns();
    let column = columns
        .iter()
        .find(|column| matches!(column.unit, Unit::Nanos | Unit::Cycles) && column.shown == Shown::Always)?;
    let value = |run: &Rc<RunSummary>| {
        run.tables.get(&TableId::TOTALS).filter(|totals| !totals.table.is_empty())?.table.get(0, &column.id).number()
    };
    Some(Series {
        id: column.id.clone(),
        name: column.label.clone(),
        unit: column.unit.clone(),
        values: runs.iter().map(value).collect(),
    })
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

#[component]
pub fn Trend(runs: Vec<Rc<RunSummary>>, table: Option<TableId>) -> impl IntoView {
    let rows = table.and_then(|table| top_rows(&runs, table)).unwrap_or_default();
    let series: Vec<Series> = total(&runs).into_iter().chain(rows).collect();
    let label = |run: &Rc<RunSummary>| {
        run.about.date.as_ref().and_then(|date| date.get(..10)).unwrap_or(&run.about.name).to_owned()
    };
    let labels: Vec<String> = runs.iter().map(label).collect();
    (runs.len() > 1).then(|| {
        view! {
            <figure class="trend" data-trend=runs.len()>
                {series.iter().map(|series| line(series, &labels)).collect_view()}
                <figcaption class="muted">{format!("{} runs, from {} to {}", runs.len(), labels[0], labels[runs.len() - 1])}</figcaption>
            </figure>
        }
    })
}

/// Each series has a chart of its own, from zero to its largest value.
fn line(series: &Series, labels: &[String]) -> impl IntoView + use<> {
    let Series { id, name, unit, values } = series;
    let largest = values.iter().flatten().fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    let text = |value: Option<f64>| readable(Value::from(value), unit);
    let (mut path, mut dots, mut is_joined) = (String::new(), Vec::new(), false);
    for (at, (value, label)) in values.iter().zip(labels).enumerate() {
        if let Some(value) = *value {
            let (x, y) = (at as f64 * WIDTH / (values.len() - 1) as f64, HEIGHT * (1.0 - value / largest));
            let point = format!("{},{}", x as i32, y as i32);
            path += &format!("{}{point}", if is_joined { "L" } else { "M" });
            let title = format!("{label}: {}", text(Some(value)));
            dots.push(view! { <path class="dot" d=format!("M{point}h0") data-value=Value::from(value).exact()>{leptos::svg::title().child(title)}</path> });
        }
        is_joined = value.is_some();
    }
    let (first, last) = (values.iter().flatten().next().copied(), values[values.len() - 1]);
    let change = first
        .zip(last)
        .filter(|_| dots.len() > 1)
        .map(|(first, last)| (last / first - 1.0) * 100.0)
        .filter(|it| it.is_finite());
    let class = change_class(change.filter(|change| change.abs() >= 1.0));
    view! {
        <div data-series=id.clone()>
            <span title=name.clone()>{name.clone()}</span>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" role="img" aria-label=format!("Trend of {name}")>
                <path d=path />{dots}
            </svg>
            <b>{text(last)}</b>
            <small class=class title="Since the first run">{change.map(|change| readable(change.into(), &Unit::PercentChange))}</small>
        </div>
    }
}
