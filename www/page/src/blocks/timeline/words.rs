//! What a timeline says: times, tooltips, and the line about what is selected.

use super::chart::Chart;
use crate::blocks::controls::button;
use crate::blocks::subject::address_of;
use leptos::prelude::*;
use tracedrop::base::{counted, grouped};
use tracedrop::table::{Unit, Value, duration, percent, readable, unscaled};
use tracedrop::view::{Lead, Slice, Target};

pub fn length_text(length: f64, unit: &Unit) -> String {
    if *unit == Unit::Nanos { duration(length) } else { unscaled(Value::Int(length.round() as i64), unit) }
}

/// A moment, in the unit that suits `largest`, with the digits that tell it from one that is `apart`.
pub fn moment_text(time: f64, largest: f64, apart: f64, unit: &Unit) -> String {
    if *unit != Unit::Nanos {
        return length_text(time, unit);
    }
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (scale, name) = units.into_iter().find(|(scale, _)| largest >= *scale).unwrap_or((1.0, "ns"));
    let decimals = ((scale / apart.max(1.0)).log10() - 1e-9).ceil().max(0.0) as usize;
    format!("{:.decimals$} {name}", time / scale)
}

pub fn range_text(from: f64, to: f64, unit: &Unit) -> String {
    let [start, end] = [from, to].map(|time| moment_text(time, to, (to - from) / 500.0, unit));
    format!("{start} to {end} ({})", length_text(to - from, unit))
}

/// A tooltip's label, amount and time.
pub fn of_slice(chart: Chart, slice: Slice, time: f64) -> [String; 3] {
    let (frame, fixed) = (chart.frame.get(), chart.fixed.read_value());
    let (unit, label) = (&fixed.timeline.unit, chart.slices.read().subjects[slice.subject as usize].0.clone());
    let at = format!(", at {}", moment_text(time, frame.to, (frame.to - frame.from) / frame.plot_width(), unit));
    match (slice.value, slice.duration, slice.count as usize) {
        (Some(value), _, 1) => [label, readable(value.into(), &Unit::Number), at],
        (Some(value), ..) => [label, format!("Up to {}", readable(value.into(), &Unit::Number)), at],
        (_, length, 1) => [label, length.map(|it| length_text(it as f64, unit)).unwrap_or_default(), at],
        (_, busy, count) => {
            let busy =
                busy.map(|busy| format!("Busy {}", percent(busy as f64 * 100.0 / (slice.end - slice.start) as f64)));
            [counted(count, "slice"), busy.unwrap_or("A click zooms in".into()), at]
        }
    }
}

pub fn of_search(chart: Chart) -> String {
    match chart.picked.read().as_ref().and_then(|picked| picked.position) {
        Some((place, count)) => format!("{} of {}", grouped(place as i64), grouped(count as i64)),
        None if chart.has_found_nothing.get() => "Nothing found".into(),
        None => String::new(),
    }
}

pub fn of_selection(chart: Chart) -> AnyView {
    let fixed = chart.fixed.read_value();
    let (unit, mut actions) = (&fixed.timeline.unit, Vec::new());
    let mut arguments = None;
    let picked = chart.picked.get();
    // A drag must not draw a picked slice's line anew on every frame.
    let range = picked.is_none().then(|| chart.range.get()).flatten();
    let (name, facts) = match (picked, range) {
        (Some(picked), _) => {
            let (start, length) = (picked.slice.start as f64, picked.slice.duration.unwrap_or(0) as f64);
            let mut facts =
                format!("{}, at {}", length_text(length, unit), moment_text(start, start, length / 100.0, unit));
            if let Some(call) = picked.causes.first().filter(|call| call.start <= picked.slice.start) {
                facts += &format!(", {} after its launch call", duration(start - call.start as f64));
            }
            if !picked.note.is_empty() {
                facts += &format!(" · {}", picked.note);
            }
            for Lead { label, target } in picked.leads {
                actions.push(match target {
                    Target::Slice(event) => {
                        view! { <button class="button" on:click=move |_| chart.go_to(event)>{label}</button> }
                            .into_any()
                    }
                    target => {
                        let href = move || {
                            chart.range.track();
                            address_of(target.clone(), &chart.fixed.read_value().parts).map(|to| to.fragment())
                        };
                        view! { <a class="button" href=href>{label}</a> }.into_any()
                    }
                });
            }
            arguments =
                Some(untrack(|| super::arguments::arguments(fixed.run.clone(), picked.event, picked.arguments)));
            actions.extend(fixed.is_main.then(|| button("Filter to it", "R", move || chart.range_from_view())));
            (Some(view! { <code title=picked.name>{picked.label}</code> }), facts)
        }
        (None, Some((from, to))) if fixed.is_main => (
            None,
            format!(
                "{}. A kernel on the edge counts whole, and a host's span by its part inside.",
                range_text(from, to, unit)
            ),
        ),
        (None, Some((from, to))) => (None, format!("Measured {}", length_text(to - from, unit))),
        _ if fixed.has_events() => {
            let drag = if fixed.is_main { "filters the tables" } else { "measures" };
            (None, format!("W and S, or Ctrl and the wheel, zoom. A and D, or Shift and a drag, move. A drag {drag}."))
        }
        _ => (None, "Ctrl and wheel zooms, a drag moves, Shift and a drag measures.".into()),
    };
    actions.extend(
        untrack(|| chart.selection()).map(|_| button("Zoom to selection", "F", move || chart.zoom_to_selection())),
    );
    view! { <p>{name}<span class="muted">{facts}</span></p><div class="actions">{actions}</div>{arguments} }.into_any()
}
