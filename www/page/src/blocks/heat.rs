//! A heat map. Choosing a cell filters the run to it.

use crate::blocks::canvas::{Ink, LETTER_PX, Pen, Swatches};
use crate::blocks::controls::select;
use crate::state::{History, state};
use leptos::ev::{self, KeyboardEvent, MouseEvent};
use leptos::html::Canvas;
use leptos::prelude::*;
use tracedrop::run::Route;
use tracedrop::table::{TableId, readable};
use tracedrop::view::{Heat, Hue, Measure};

const GUTTER_PX: f64 = 72.0;
const HEADING_PX: f64 = 20.0;
const TALLEST_PX: f64 = 420.0;
const TALLEST_CELL_PX: f64 = 24.0;
/// The colours span at least this share of the largest value, so that noise stays faint.
const LEAST_SPREAD: f64 = 0.1;

/// The values of the faintest and of the strongest colour.
fn scale(measure: &Measure) -> (f64, f64) {
    let (low, high) =
        measure.values.iter().flatten().fold((f64::MAX, 0.0), |(low, high), &it| (it.min(low), it.max(high)));
    (low, high.max(low + high * LEAST_SPREAD))
}

/// A cell's width and height.
fn cell_size(heat: &Heat, width: f64) -> (f64, f64) {
    let (rows, columns) = (heat.down.names.len() as f64, heat.across.names.len() as f64);
    ((width - GUTTER_PX) / columns, (TALLEST_PX / rows).floor().clamp(1.0, TALLEST_CELL_PX))
}

fn paint(pen: &Pen, heat: &Heat, measure: &Measure, width: f64, pointed: Option<(usize, usize)>) {
    let ((wide, tall), (low, high), columns) = (cell_size(heat, width), scale(measure), heat.across.names.len());
    let corner =
        |row: usize, column: usize| ((GUTTER_PX + column as f64 * wide).round(), HEADING_PX + row as f64 * tall);
    let gap = |size: f64| if size >= 6.0 { 1.0 } else { 0.0 };
    pen.font("11px system-ui, sans-serif");
    for (at, value) in measure.values.iter().enumerate() {
        let Some(value) = *value else { continue };
        let ((x, y), (next, _)) = (corner(at / columns, at % columns), corner(0, at % columns + 1));
        pen.hue(Hue::Orange);
        pen.opacity(0.1 + 0.9 * (value - low) / (high - low));
        pen.fill_rect(x, y, next - x - gap(wide), tall - gap(tall));
        if wide >= 64.0 && tall >= 16.0 {
            pen.opacity(1.0);
            pen.ink(Ink::Text);
            pen.text(&readable(value.into(), &measure.unit), x + 6.0, y + tall / 2.0, wide);
        }
    }
    pen.opacity(1.0);
    pen.ink(Ink::Muted);
    for (row, name) in heat.down.names.iter().enumerate().step_by((13.0 / tall).ceil() as usize) {
        pen.text(&format!("{} {name}", heat.down.label), 0.0, corner(row, 0).1 + tall / 2.0, GUTTER_PX);
    }
    let longest = heat.across.names.iter().fold(0, |most, name| name.chars().count().max(most)).min(24);
    let every = ((longest + 1) as f64 * LETTER_PX / wide).ceil();
    for (column, name) in heat.across.names.iter().enumerate().step_by(every as usize) {
        let x = corner(0, column).0;
        pen.text(name, x, HEADING_PX / 2.0, (every * wide).min(width - x));
    }
    if let Some((x, y)) = pointed.map(|(row, column)| corner(row, column)) {
        pen.ink(Ink::Text);
        pen.stroke_rect(x + 0.5, y + 0.5, wide - 1.5, tall - 1.5);
    }
}

pub fn heat_view(heat: Heat, has_timeline: bool) -> AnyView {
    let (state, canvas, swatches) = (state(), NodeRef::<Canvas>::new(), Swatches::new());
    let (rows, columns) = (heat.down.names.len(), heat.across.names.len());
    let height = HEADING_PX + cell_size(&heat, 0.0).1 * rows as f64;
    let options = heat.measures.iter().enumerate().map(|(at, it)| (at.to_string(), it.label.clone())).collect();
    let (chosen, pointed) =
        (state.remembered::<usize>("heat measure"), state.remembered::<Option<(usize, usize)>>("heat cell"));
    // Under another filter the map can be smaller.
    chosen.update(|chosen| *chosen = (*chosen).min(heat.measures.len() - 1));
    pointed.update(|cell| *cell = cell.filter(|&(row, column)| row < rows && column < columns));
    let width = RwSignal::new(0.0);
    let (note, heat) = (heat.note.clone(), StoredValue::new(heat));
    let measure = move || canvas.try_get().flatten().iter().for_each(|canvas| width.set(canvas.client_width().into()));
    Effect::new(measure);
    let resizing = window_event_listener(ev::resize, move |_| untrack(measure));
    on_cleanup(move || resizing.remove());
    Effect::new(move || {
        let (heat, width, chosen, pointed) = (heat.read_value(), width.get(), chosen.get(), pointed.get());
        let pen = canvas.get().filter(|_| width > GUTTER_PX).and_then(|canvas| swatches.pen(&canvas, width, height));
        pen.iter().for_each(|pen| paint(pen, &heat, &heat.measures[chosen], width, pointed));
    });
    let point = move |event: &MouseEvent| {
        let (wide, tall) = cell_size(&heat.read_value(), width.get_untracked());
        let (x, y) = (f64::from(event.offset_x()) - GUTTER_PX, f64::from(event.offset_y()) - HEADING_PX);
        let cell = (x >= 0.0 && y >= 0.0)
            .then_some((((y / tall) as usize).min(rows - 1), ((x / wide) as usize).min(columns - 1)));
        pointed.maybe_update(|known| std::mem::replace(known, cell) != cell);
    };
    let open = move || {
        let Some((row, column)) = pointed.get_untracked().filter(|_| has_timeline) else { return };
        let mut address = state.address.get_untracked().to(Route::to_table(TableId::TIMELINE));
        for (axis, at) in [(&heat.read_value().down, row), (&heat.read_value().across, column)] {
            address.settings.filter.set(axis.filter, &axis.names[at]);
        }
        state.go(address, History::Push);
    };
    let on_key = move |key: KeyboardEvent| {
        let (down, across) = match key.key().as_str() {
            _ if key.alt_key() || key.meta_key() => return,
            "Enter" => return open(),
            "ArrowUp" => (-1, 0),
            "ArrowDown" => (1, 0),
            "ArrowLeft" => (0, -1),
            "ArrowRight" => (0, 1),
            _ => return,
        };
        key.prevent_default();
        let moved = |(row, column): (usize, usize)| {
            (row.saturating_add_signed(down).min(rows - 1), column.saturating_add_signed(across).min(columns - 1))
        };
        pointed.update(|cell| *cell = Some(cell.map_or((0, 0), moved)));
    };
    let status = move || {
        let heat = heat.read_value();
        let text = |measure: &Measure, value: Option<f64>| readable(value.into(), &measure.unit);
        let Some((row, column)) = pointed.get() else {
            let (measure, hint) =
                (&heat.measures[chosen.get()], if has_timeline { "A cell opens its timeline." } else { "" });
            let (low, high) = scale(measure);
            return format!(
                "Faintest {}, strongest {}. {note}{hint}",
                text(measure, Some(low)),
                text(measure, Some(high))
            );
        };
        let values =
            heat.measures.iter().map(|it| format!(" · {} {}", it.label, text(it, it.values[row * columns + column])));
        format!(
            "{} {}, {}{}",
            heat.down.label,
            heat.down.names[row],
            heat.across.names[column],
            values.collect::<String>()
        )
    };
    view! {
        <div class="tools">
            {select("Colour by", options, &chosen.get_untracked().to_string(), Box::new(move |at| chosen.set(at.parse().unwrap_or(0))))}
            <p class="muted" role="status">{status}</p>
        </div>
        <canvas
            class="heat"
            class:linked=has_timeline
            tabindex="0"
            role="img"
            aria-label="Heat map"
            node_ref=canvas
            style:height=format!("{height}px")
            on:mousemove=move |event| point(&event)
            on:mouseleave=move |_| _ = pointed.try_set(None)
            on:click=move |event| { point(&event); open() }
            on:keydown=on_key
        />
        {swatches.view()}
    }
    .into_any()
}
