//! What the pointer, the wheel and the keys do to a timeline.

use super::chart::Chart;
use leptos::ev::{KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::prelude::*;
use tracedrop::view::Direction;

/// A press that moves less is a click.
const DRAG_PX: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
enum Drag {
    Pan,
    Range,
    /// On the overview strip: chooses what is in view.
    Window,
}

#[derive(Clone, Copy)]
struct Press {
    x: f64,
    time: f64,
    drag: Drag,
    has_moved: bool,
}

#[derive(Clone, Copy)]
pub struct Input {
    chart: Chart,
    /// Where the pointer hovers.
    pub pointer: RwSignal<Option<(f64, f64)>>,
    press: StoredValue<Option<Press>>,
}

fn point_of(event: &MouseEvent) -> (f64, f64) {
    (event.offset_x().into(), event.offset_y().into())
}

impl Input {
    pub fn new(chart: Chart) -> Self {
        Self { chart, pointer: RwSignal::new(None), press: StoredValue::new(None) }
    }

    fn time_at(self, x: f64, is_on_strip: bool) -> f64 {
        let frame = self.chart.frame.get_untracked();
        if is_on_strip { frame.of_whole(&self.chart.fixed.read_value().timeline) } else { frame }.time(x)
    }

    pub fn on_press(self, event: PointerEvent) {
        let ((x, y), frame) = (point_of(&event), self.chart.frame.get_untracked());
        let selects = self.chart.fixed.read_value().has_events() && event.pointer_type() != "touch";
        let drag = match () {
            _ if y < frame.strip => Drag::Window,
            _ if y < frame.top() || selects != event.shift_key() => Drag::Range,
            _ => Drag::Pan,
        };
        let time = self.time_at(x, drag == Drag::Window);
        self.press.set_value((event.button() == 0).then_some(Press { x, time, drag, has_moved: false }));
        _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
    }

    pub fn on_move(self, event: PointerEvent) {
        let (chart, (x, y)) = (self.chart, point_of(&event));
        let dragged = self.press.get_value().filter(|press| press.has_moved || (press.x - x).abs() >= DRAG_PX);
        self.pointer.set(dragged.is_none().then_some((x, y)));
        let Some(held) = dragged else { return };
        self.press.set_value(Some(Press { has_moved: true, ..held }));
        let (time, frame) = (self.time_at(x, held.drag == Drag::Window), chart.frame.get_untracked());
        match held.drag {
            Drag::Range => chart.drag_range(Some((held.time, time))),
            Drag::Window => chart.show(held.time.min(time), held.time.max(time)),
            Drag::Pan => chart.adjust(1.0, None, (held.time - time) / (frame.to - frame.from)),
        }
    }

    pub fn on_release(self, event: PointerEvent) {
        let (chart, frame) = (self.chart, self.chart.frame.get_untracked());
        let Some(press) = self.press.write_value().take() else { return };
        match (press.drag, press.has_moved) {
            (Drag::Range, true) => chart.set_range(chart.range.get_untracked()),
            (_, true) => {}
            (Drag::Window, _) => chart.adjust(1.0, None, (press.time - frame.from) / (frame.to - frame.from) - 0.5),
            _ => untrack(|| self.click(point_of(&event))),
        }
    }

    /// A drag that the browser takes over, to scroll, leaves the range as it was.
    pub fn on_cancel(self) {
        self.press.set_value(None);
        self.chart.reset_range();
    }

    fn click(self, point: (f64, f64)) {
        let (chart, (state, has_events)) = (self.chart, self.chart.fixed.with_value(|it| (it.state, it.has_events())));
        match chart.slice_at(point) {
            Some(slice) if !has_events => {
                let place = chart.slices.read().subjects[slice.subject as usize].1.clone();
                if let Some(place) = place {
                    state.visit(place);
                }
            }
            Some(slice) if slice.count > 1 => chart.adjust(0.1, Some(self.time_at(point.0, false)), 0.0),
            Some(slice) if slice.value.is_none() => chart.pick_slice(&slice),
            _ if has_events => chart.deselect(),
            _ => chart.range.set(None),
        }
    }

    /// A pinch on a touchpad comes as a wheel with Ctrl.
    pub fn on_wheel(self, event: WheelEvent) {
        let (chart, (x, y), frame) = (self.chart, point_of(&event), self.chart.frame.get_untracked());
        if event.delta_x().abs() > event.delta_y().abs() {
            chart.adjust(1.0, None, event.delta_x() / frame.plot_width());
        } else if event.ctrl_key() || event.meta_key() || y < frame.top() {
            let around = (y >= frame.strip).then(|| self.time_at(x, false));
            chart.adjust((event.delta_y().clamp(-60.0, 60.0) / 120.0).exp(), around, 0.0);
        } else {
            return;
        }
        event.prevent_default();
    }

    pub fn on_key(self, key: &KeyboardEvent) {
        let (chart, has_events) = (self.chart, self.chart.fixed.read_value().has_events());
        let frame = chart.frame.get_untracked();
        let over_lanes = self.pointer.get_untracked().filter(|&(x, y)| x >= frame.gutter() && y >= frame.strip);
        let around = over_lanes.map(|(x, _)| frame.time(x));
        match key.key().to_ascii_lowercase().as_str() {
            _ if key.ctrl_key() || key.meta_key() || key.alt_key() => return,
            "+" | "=" | "w" => chart.adjust(0.5, around, 0.0),
            "-" | "s" => chart.adjust(2.0, around, 0.0),
            "arrowleft" | "a" => chart.adjust(1.0, None, -0.2),
            "arrowright" | "d" => chart.adjust(1.0, None, 0.2),
            "0" => chart.adjust(f64::INFINITY, None, 0.0),
            "f" => chart.zoom_to_selection(),
            "escape" if chart.picked.read_untracked().is_some() => chart.deselect(),
            "escape" => chart.set_range(None),
            _ if !has_events => return,
            "n" => chart.step(Direction::Forwards),
            "p" => chart.step(Direction::Backwards),
            "l" => chart.follow_arrow(),
            "r" => chart.range_from_view(),
            _ => return,
        }
        key.prevent_default();
    }
}
