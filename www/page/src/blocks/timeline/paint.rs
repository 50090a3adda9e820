//! Draws a timeline on a canvas.

use super::chart::Fixed;
use super::layout::{AXIS_PX, Frame};
use super::tracks::{Band, Placement};
use super::words::moment_text;
use crate::blocks::canvas::{Ink, Pen};
use tracedrop::view::{Hue, Picked, Slice, Slices};

pub use crate::blocks::canvas::LETTER_PX;

const SMALL_FONT: &str = "11px system-ui, sans-serif";

pub struct Scene<'a> {
    pub fixed: &'a Fixed,
    pub frame: Frame,
    pub placement: &'a Placement,
    pub slices: &'a Slices,
    pub picked: Option<&'a Picked>,
    pub range: Option<(f64, f64)>,
}

pub fn paint(pen: &Pen, scene: &Scene) {
    let frame = scene.frame;
    grid_lines(pen, frame, frame.height);
    slices(pen, scene, false);
    // The pinned tracks cover what has scrolled under them.
    pen.ink(Ink::Paper);
    pen.fill_rect(0.0, 0.0, frame.width, frame.scrolling_top());
    grid_lines(pen, frame, frame.scrolling_top());
    slices(pen, scene, true);
    if let Some(picked) = scene.picked {
        arrows(pen, scene, picked);
    }
    gutter(pen, scene);
    axis(pen, scene);
    ranges(pen, scene, scene.frame, scene.frame.top(), scene.frame.height);
    strip(pen, scene);
}

/// A slice's left, top, width and height. Nothing if it is out of view.
fn outline(Scene { fixed, frame, placement, .. }: &Scene, slice: &Slice) -> Option<[f64; 4]> {
    let lane = fixed.lane_at(slice.lane)?;
    let (left, right) = (frame.x(slice.start as f64).max(frame.gutter()), frame.x(slice.end as f64).min(frame.width));
    let peak = fixed.timeline.lanes[lane].peak.filter(|&peak| peak > 0.0).unwrap_or(1.0);
    let band = &placement.bands[lane]?;
    let height = (band.height - 3.0) * slice.value.map_or(1.0, |value| (value / peak).clamp(0.0, 1.0));
    let width = (right.round() - left.round()).max(1.0);
    (left <= right).then_some([left.round(), frame.y(band) + band.height - 1.0 - height, width, height])
}

fn grid_lines(pen: &Pen, frame: Frame, bottom: f64) {
    pen.ink(Ink::Border);
    for time in frame.ticks() {
        pen.fill_rect(frame.x(time).round(), frame.top(), 1.0, bottom - frame.top());
    }
}

impl Scene<'_> {
    fn band_of(&self, slice: &Slice) -> Option<Band> {
        self.placement.bands[self.fixed.lane_at(slice.lane)?]
    }
}

/// Draws either the slices of the pinned tracks, or the others.
fn slices(pen: &Pen, scene @ Scene { frame, slices, .. }: &Scene, are_fixed: bool) {
    pen.font("11px ui-monospace, monospace");
    for slice in
        slices.slices.iter().filter(|it| scene.band_of(it).is_some_and(|band| frame.is_fixed(&band) == are_fixed))
    {
        let Some([left, top, width, height]) = outline(scene, slice) else { continue };
        let load =
            slice.duration.filter(|_| slice.count > 1).map(|busy| busy as f64 / (slice.end - slice.start) as f64);
        pen.opacity(if slice.is_faded { 0.2 } else { load.map_or(1.0, |load| 0.3 + 0.7 * load.min(1.0)) });
        // Wide neighbours of one colour are told apart by a gap.
        let is_boxed = slice.value.is_none() && slice.hue != Hue::Faint && slice.count == 1 && width > 6.0;
        pen.hue(slice.hue);
        pen.fill_rect(left, top, width - f64::from(u8::from(is_boxed)), height);
        if is_boxed && width > 6.0 * LETTER_PX {
            pen.opacity(if slice.is_faded { 0.45 } else { 1.0 });
            pen.ink(Ink::Text);
            pen.text(&slices.subjects[slice.subject as usize].0, left + 4.0, top + height / 2.0 + 0.5, width - 8.0);
        }
    }
    pen.opacity(1.0);
}

/// Frames the picked slice, and draws an arrow from each launch call to its work.
fn arrows(pen: &Pen, scene @ Scene { frame, .. }: &Scene, picked: &Picked) {
    pen.ink(Ink::Text);
    pen.set_line_width(1.5);
    let start_of = |slice: &Slice| {
        let band = &scene.band_of(slice)?;
        Some((frame.x(slice.start as f64).clamp(-1e5, 1e5), frame.y(band) + band.height / 2.0))
    };
    let (causes, effects) = (picked.causes.iter(), picked.effects.iter());
    for (cause, effect) in causes.map(|it| (it, &picked.slice)).chain(effects.map(|it| (&picked.slice, it))) {
        let Some(((x0, y0), (x1, y1))) = start_of(cause).zip(start_of(effect)) else { continue };
        let bend = ((x1 - x0) / 2.0).clamp(24.0, 120.0);
        pen.begin_path();
        pen.move_to(x0, y0);
        pen.bezier_curve_to(x0 + bend, y0, x1 - bend, y1, x1 - 4.0, y1);
        pen.stroke();
        pen.begin_path();
        for (x, y) in [(0.0, 0.0), (-7.0, -4.0), (-7.0, 4.0)] {
            pen.line_to(x1 + x, y1 + y);
        }
        pen.fill();
    }
    pen.set_line_width(2.0);
    if let Some([left, top, width, height]) = outline(scene, &picked.slice) {
        pen.stroke_rect(left, top, width, height);
    }
}

/// Clears the room for the tracks' titles, and draws a line above each track.
fn gutter(pen: &Pen, Scene { fixed, frame, placement, .. }: &Scene) {
    pen.ink(Ink::Paper);
    pen.fill_rect(0.0, 0.0, frame.gutter(), frame.height);
    pen.ink(Ink::Border);
    for pair in
        placement.headings.windows(2).filter(|pair| fixed.has_events() && !pair[0].is_group && !pair[1].is_group)
    {
        let band = &pair[1].band;
        if frame.visible_part(band).0 == frame.y(band) {
            pen.fill_rect(8.0, frame.y(band) - 2.0, frame.width, 1.0);
        }
    }
    if frame.scrolling_top() > frame.top() {
        pen.ink(Ink::Muted);
        pen.fill_rect(0.0, frame.scrolling_top(), frame.width, 1.0);
    }
}

fn axis(pen: &Pen, Scene { fixed, frame, .. }: &Scene) {
    pen.ink(Ink::Paper);
    pen.fill_rect(0.0, 0.0, frame.width, frame.top());
    pen.ink(Ink::Border);
    pen.fill_rect(0.0, frame.top() - 1.0, frame.width, 1.0);
    pen.font(SMALL_FONT);
    pen.ink(Ink::Muted);
    for time in frame.ticks() {
        let text = moment_text(time, frame.to, frame.tick_step(), &fixed.timeline.unit);
        pen.fill_rect(frame.x(time).round(), frame.strip + 6.0, 1.0, AXIS_PX - 6.0);
        if frame.x(time) + text.len() as f64 * LETTER_PX < frame.width {
            _ = pen.fill_text(&text, frame.x(time) + 5.0, frame.strip + 12.0);
        }
    }
}

/// Veils what lies outside the filter's step and range, between two heights.
fn ranges(pen: &Pen, Scene { fixed, range, .. }: &Scene, frame: Frame, top: f64, bottom: f64) {
    let step = fixed.timeline.marked.map(|(from, to)| (from as f64, to as f64));
    for (from, to) in step.into_iter().chain(*range) {
        let [left, right] = [from, to].map(|time| frame.x(time).clamp(frame.gutter(), frame.width).round());
        pen.ink(Ink::Paper);
        // A step's kernels can run after it, so only its ends are marked.
        pen.opacity(if *range == Some((from, to)) { 0.55 } else { 0.0 });
        pen.fill_rect(frame.gutter(), top, left - frame.gutter(), bottom - top);
        pen.fill_rect(right, top, frame.width - right, bottom - top);
        pen.ink(Ink::Accent);
        pen.opacity(1.0);
        pen.fill_rect(left, top - 2.0, right - left, 3.0);
        for (time, x) in [(from, left), (to, right - 1.0)] {
            if (frame.from..=frame.to).contains(&time) {
                pen.fill_rect(x, top, 1.0, bottom - top);
            }
        }
    }
}

/// The whole timeline in small, with a frame around what is in view.
fn strip(pen: &Pen, scene @ Scene { fixed, frame, .. }: &Scene) {
    let Some((label, bins)) = &fixed.timeline.load else { return };
    let (whole, height) = (frame.of_whole(&fixed.timeline), frame.strip - 4.0);
    pen.ink(Ink::Muted);
    pen.text(label, 8.0, height / 2.0, frame.gutter() - 8.0);
    let [left, right] = [frame.from, frame.to].map(|time| whole.x(time).round());
    let edge = |bin: usize| (whole.gutter() + whole.plot_width() * bin as f64 / bins.len() as f64).round();
    for (bin, &load) in bins.iter().enumerate() {
        let filled = (f64::from(load) / 100.0 * (height - 3.0)).ceil();
        pen.hue(if edge(bin + 1) > left && edge(bin) < right { Hue::Blue } else { Hue::Grey });
        pen.fill_rect(edge(bin), height - filled, edge(bin + 1) - edge(bin), filled);
    }
    ranges(pen, scene, whole, 2.0, height);
    pen.set_line_width(1.0);
    pen.ink(Ink::Border);
    pen.stroke_rect(whole.gutter().round() + 0.5, 0.5, whole.plot_width() - 1.5, height);
    if frame.to - frame.from < whole.to - whole.from {
        pen.ink(Ink::Text);
        pen.stroke_rect(left + 0.5, 0.5, (right - left - 1.0).max(1.0), height);
    }
}
