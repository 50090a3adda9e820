//! Charts as HTML boxes, which need no script.

use super::html::{escaped, remark};
use crate::base::{counted, grouped};
use crate::table::{Unit, Window, duration, percent, readable};
use crate::view::{Flame, Histogram, Scatter, Slices, Timeline, Viewport, css_percent, phase_boxes};

pub const MAX_LANES: usize = 100;
pub const TIMELINE_COLUMNS: u32 = 300;
const PHASE_LEVELS: usize = 4;
/// A narrower box has no room for a word.
const LABELLED_FROM: f64 = 0.03;

/// `left` and `width` are fractions of a bar.
fn placed_box(class: &str, (left, width): (f64, f64), label: &str, title: &str) -> String {
    let label = if width >= LABELLED_FROM { escaped(label) } else { String::new() };
    let (left, width, title) = (css_percent(left), css_percent(width), escaped(title));
    format!(r#"<span class="{class}" title="{title}" style="left:{left};width:{width}">{label}</span>"#)
}

/// Each box comes with its level.
fn stacked_bars(class: &str, label: &str, boxes: impl Iterator<Item = (usize, String)>) -> String {
    let mut bars: Vec<String> = Vec::new();
    for (level, html) in boxes {
        bars.resize(bars.len().max(level + 1), String::new());
        bars[level] += &html;
    }
    let bars: String = bars.iter().map(|bar| format!("<div>{bar}</div>")).collect();
    format!(r#"<div class="{class}" role="img" aria-label="{label}">{bars}</div>"#)
}

pub fn breakdown(window: &Window) -> String {
    let boxes = phase_boxes(window, PHASE_LEVELS).into_iter().map(|phase| {
        let title = format!("{}: {}, {}", phase.path, phase.time, percent(phase.width * 100.0));
        (phase.level, placed_box(&phase.colour, (phase.left, phase.width), &phase.name, &title))
    });
    stacked_bars("breakdown", "Phases, each as wide as its share of the time", boxes)
}

pub fn flame(flame: &Flame) -> String {
    let boxes = flame.boxes.iter().map(|it| {
        let before = it.before_ns.map(|before| format!(", from {}", duration(before))).unwrap_or_default();
        let title = format!("{}: {}{before}", it.label, duration(it.total_ns));
        (it.depth, placed_box(&it.colour_class(), (it.left, it.width), &it.label, &title))
    });
    stacked_bars("breakdown even", "Flame graph", boxes)
}

pub fn histogram(Histogram { edges, counts, .. }: &Histogram) -> String {
    let tallest = counts.iter().copied().max().unwrap_or(1);
    let bar = |&count: &usize| match count {
        0 => "<div></div>".into(),
        _ => format!(
            r#"<div title="{count}"><i style="height:{}"></i></div>"#,
            css_percent(count as f64 / tallest as f64)
        ),
    };
    let bars: String = counts.iter().map(bar).collect();
    let axis =
        [0, counts.len() / 2, counts.len()].map(|edge| format!("<span>{}</span>", escaped(&edges[edge]))).concat();
    let caption = format!(r#"<figcaption class="muted">Tallest bar: {}</figcaption>"#, grouped(tallest as i64));
    format!(
        r#"<figure class="histogram">{caption}<div class="bars">{bars}</div><div class="axis muted">{axis}</div></figure>"#
    )
}

pub fn scatter(scatter: &Scatter) -> String {
    let across = |place: f32| css_percent(place.into());
    let down = |place: f32| css_percent(1.0 - f64::from(place));
    let mut shapes = String::new();
    for (at, text) in &scatter.x.ticks {
        shapes +=
            &format!(r#"<text x="{}" y="100%" dy="16" text-anchor="middle">{}</text>"#, across(*at), escaped(text));
    }
    for (at, text) in &scatter.y.ticks {
        shapes += &format!(r#"<text y="{}" dx="-8" dy="4" text-anchor="end">{}</text>"#, down(*at), escaped(text));
    }
    for roof in &scatter.roofs {
        for (from, to) in [(roof.start, roof.ridge), (roof.ridge, [1.0, roof.ridge[1]])] {
            let (x1, y1, x2, y2) = (across(from[0]), down(from[1]), across(to[0]), down(to[1]));
            shapes += &format!(r#"<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>"#);
        }
        shapes += &format!(
            r#"<text x="100%" y="{}" dy="-4" text-anchor="end">{}</text>"#,
            down(roof.ridge[1]),
            escaped(&roof.label)
        );
    }
    for point in &scatter.points {
        let class = point.series.map_or("tone-4".into(), |series| format!("colour-{series}"));
        let (x, y, label) = (across(point.at[0]), down(point.at[1]), escaped(&point.label));
        shapes += &format!(r#"<circle class="{class}" cx="{x}" cy="{y}" r="5"><title>{label}</title></circle>"#);
    }
    let axes = format!("{} against {}. {}", scatter.y.label, scatter.x.label, scatter.note);
    format!(r#"<h3>{}</h3>{}<div class="plot"><svg>{shapes}</svg></div>"#, escaped(&scatter.title), remark(&axes))
}

pub fn timeline(timeline: &Timeline, Viewport { from, to, .. }: Viewport, slices: &Slices) -> String {
    let fraction = |time: i64| ((time as f64 - from) / (to - from)).clamp(0.0, 1.0);
    let (mut html, mut group) = (String::new(), "");
    for lane in timeline.lanes.iter().take(MAX_LANES) {
        let boxes = slices.slices.iter().filter(|slice| slice.lane == lane.id && slice.value.is_none()).map(|slice| {
            let label = &slices.subjects[slice.subject as usize].0;
            let class = format!("hue-{}{}", slice.hue.number(), if slice.is_faded { " faded" } else { "" });
            let length = slice.duration.map(|length| readable(length.into(), &timeline.unit)).unwrap_or_default();
            let title =
                if slice.count > 1 { counted(slice.count as usize, "slice") } else { format!("{label}: {length}") };
            let left = fraction(slice.start);
            placed_box(&class, (left, fraction(slice.end) - left), label, &title)
        });
        let boxes: String = boxes.collect();
        if lane.peak.is_some() || (boxes.is_empty() && lane.title.is_empty()) {
            continue;
        }
        if group != lane.group {
            group = &lane.group;
            html += &format!("<b>{}</b>", escaped(group));
        }
        html += &format!("<small>{}</small><div>{boxes}</div>", escaped(&lane.title));
    }
    let unit = if timeline.unit == Unit::Nanos { &Unit::Moment } else { &timeline.unit };
    let mut caption = format!("From {} to {}", readable(from.into(), unit), readable(to.into(), unit));
    caption += &format!(" ({}). Counters are not drawn.", readable((to - from).into(), &timeline.unit));
    if timeline.lanes.len() > MAX_LANES {
        caption += &format!(" The first {MAX_LANES} of {}.", counted(timeline.lanes.len(), "lane"));
    }
    format!(r#"{}<div class="breakdown even lanes" role="img" aria-label="Timeline">{html}</div>"#, remark(&caption))
}
