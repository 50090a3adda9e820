//! Draws a timeline on a canvas.

use super::layout::{AXIS_PX, Band, Frame};
use tracedrop::internal::{Hue, Slices, Timeline, Unit, Value, grouped, unscaled};
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement};

/// The classes of the hidden swatches that tell a canvas the theme's colours, after those of [`Hue::ALL`].
pub const INKS: [&str; 4] = ["text", "muted", "border", "paper"];
/// Of the small font, on average.
pub const LETTER_PX: f64 = 6.7;

pub struct Scene<'a> {
    pub timeline: &'a Timeline,
    pub bands: &'a [Band],
    pub frame: Frame,
    pub slices: &'a Slices,
    /// The times between which the reader has dragged a ruler.
    pub measured: Option<(f64, f64)>,
}

struct Painter<'a> {
    pen: CanvasRenderingContext2d,
    colours: Vec<String>,
    scene: &'a Scene<'a>,
}

pub fn time_text(time: f64, unit: &Unit) -> String {
    // Neighbouring ticks differ in their last digits.
    unscaled(Value::Int(time.round() as i64), if *unit == Unit::Moment { &Unit::Nanos } else { unit })
}

pub fn paint(canvas: &HtmlCanvasElement, swatches: &Element, scene: &Scene) -> Option<()> {
    let (window, frame) = (leptos::prelude::window(), scene.frame);
    let swatches = std::iter::successors(swatches.first_element_child(), Element::next_element_sibling);
    let colours = swatches.map(|swatch| window.get_computed_style(&swatch).ok()??.get_property_value("color").ok());
    let pen: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
    let density = window.device_pixel_ratio();
    canvas.set_width((frame.width * density) as u32);
    canvas.set_height((frame.height * density) as u32);
    pen.scale(density, density).ok()?;
    pen.set_text_baseline("middle");
    let painter = Painter { pen, colours: colours.collect::<Option<_>>()?, scene };
    painter.slices();
    painter.titles();
    painter.axis();
    Some(())
}

impl Painter<'_> {
    fn ink(&self, name: &str) {
        let position = INKS.iter().position(|ink| *ink == name).unwrap_or(0);
        self.pen.set_fill_style_str(&self.colours[Hue::ALL.len() + position]);
    }

    /// Cut to fit.
    fn text(&self, text: &str, x: f64, y: f64, width: f64) {
        let fitting = (width / LETTER_PX) as usize;
        let shown = match text.char_indices().nth(fitting) {
            Some(_) => text.chars().take(fitting.saturating_sub(1)).chain(['…']).collect(),
            None => text.to_owned(),
        };
        _ = self.pen.fill_text(&shown, x, y);
    }

    fn slices(&self) {
        let Scene { timeline, bands, frame, slices, .. } = self.scene;
        self.ink("border");
        frame.ticks().for_each(|time| self.pen.fill_rect(frame.x(time).round(), AXIS_PX, 1.0, frame.height));
        self.pen.set_font("11px ui-monospace, monospace");
        for slice in &slices.slices {
            let Ok(lane) = timeline.lanes.binary_search_by_key(&slice.lane, |lane| lane.id) else { continue };
            let (left, right) =
                (frame.x(slice.start).max(frame.gutter()).round(), frame.x(slice.end).min(frame.width).round());
            let filled = slice
                .value
                .zip(timeline.lanes[lane].peak)
                .map_or(1.0, |(value, peak)| (value / peak.max(1.0)).clamp(0.0, 1.0));
            let (height, bottom) =
                ((bands[lane].height - 3.0) * filled, frame.y(&bands[lane]) + bands[lane].height - 1.0);
            if right < left {
                continue;
            }
            // Wide neighbours of one colour are told apart by a gap.
            let is_boxed = slice.value.is_none() && slice.hue != Hue::Faint && right - left > 6.0;
            self.pen.set_fill_style_str(&self.colours[slice.hue as usize]);
            self.pen.fill_rect(left, bottom - height, (right - left).max(1.0) - f64::from(u8::from(is_boxed)), height);
            if is_boxed && right - left > 8.0 * LETTER_PX {
                self.ink("text");
                self.text(
                    &slices.subjects[slice.subject as usize].0,
                    left + 4.0,
                    bottom - height / 2.0 + 0.5,
                    right - left - 8.0,
                );
            }
        }
    }

    fn titles(&self) {
        let Scene { timeline, bands, frame, .. } = self.scene;
        for position in frame.lanes_in_view(bands) {
            let (lane, band) = (&timeline.lanes[position], &bands[position]);
            if band.starts_group {
                self.pen.set_font("600 12px system-ui, sans-serif");
                self.ink("paper");
                self.pen.fill_rect(
                    0.0,
                    frame.y(band) - 20.0,
                    lane.group.chars().count() as f64 * (LETTER_PX + 0.6),
                    18.0,
                );
                self.ink("text");
                self.text(&lane.group, 0.0, frame.y(band) - 10.0, frame.width);
            }
            self.pen.set_font("11px system-ui, sans-serif");
            self.ink("muted");
            self.text(&lane.title, 8.0, frame.y(band) + 10.0, frame.gutter() - 8.0);
            if let Some(peak) = lane.peak {
                self.text(&format!("up to {}", grouped(peak as i64)), 8.0, frame.y(band) + 23.0, frame.gutter() - 8.0);
            }
        }
    }

    fn axis(&self) {
        let Scene { timeline, frame, measured, .. } = self.scene;
        self.ink("paper");
        self.pen.fill_rect(0.0, 0.0, frame.width, AXIS_PX);
        self.ink("border");
        self.pen.fill_rect(0.0, AXIS_PX - 1.0, frame.width, 1.0);
        self.pen.set_font("11px system-ui, sans-serif");
        self.ink("muted");
        for time in frame.ticks() {
            let text = time_text(time, &timeline.unit);
            self.pen.fill_rect(frame.x(time).round(), 6.0, 1.0, AXIS_PX - 6.0);
            if frame.x(time) + text.len() as f64 * LETTER_PX < frame.width {
                _ = self.pen.fill_text(&text, frame.x(time) + 5.0, 12.0);
            }
        }
        if let Some((start, end)) = *measured {
            let [left, right] = [start.min(end), start.max(end)].map(|time| frame.x(time).max(frame.gutter()));
            self.ink("text");
            self.pen.set_global_alpha(0.18);
            self.pen.fill_rect(left, 0.0, right - left, frame.height);
        }
    }
}
