//! What the charts that are drawn on a canvas share: the theme's colours, and a tooltip.

use leptos::html::Div;
use leptos::prelude::*;
use std::cell::Cell;
use tracedrop::view::Hue;
use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, Element, HtmlCanvasElement};

/// Of the small font, on average.
pub const LETTER_PX: f64 = 6.7;

#[derive(Clone, Copy)]
pub enum Ink {
    Text,
    Muted,
    Border,
    Paper,
    Accent,
}

/// The classes of the swatches, in the order of [`Ink`].
const INKS: [&str; 5] = ["text", "muted", "border", "paper", "accent"];

/// Hidden elements that tell a canvas the theme's colours.
#[derive(Clone, Copy)]
pub struct Swatches {
    element: NodeRef<Div>,
    theme: Trigger,
    /// Read once for each theme, since reading them makes the browser work out the page's styles.
    colours: Memo<Option<Vec<String>>>,
}

/// Remembers its colour, opacity and font, since setting them costs more than a rectangle does.
pub struct Pen {
    context: CanvasRenderingContext2d,
    colours: Vec<String>,
    colour: Cell<usize>,
    opacity: Cell<f64>,
    font: Cell<&'static str>,
}

impl Swatches {
    pub fn new() -> Self {
        let (element, theme) = (NodeRef::<Div>::new(), Trigger::new());
        let colours = Memo::new(move |_| {
            theme.track();
            let swatches = std::iter::successors(element.get()?.first_element_child(), Element::next_element_sibling);
            swatches.map(|it| window().get_computed_style(&it).ok()??.get_property_value("color").ok()).collect()
        });
        Self { element, theme, colours }
    }

    pub fn view(self) -> AnyView {
        let classes = (0..Hue::COUNT).map(|hue| format!("hue-{hue}")).chain(INKS.map(|ink| format!("ink-{ink}")));
        let swatches = classes.map(|class| view! { <i class=class /> }.into_any()).collect_view();
        // Their colours have a transition, whose end tells that the theme has changed.
        view! { <div class="swatches" node_ref=self.element on:transitionend=move |_| self.theme.notify()>{swatches}</div> }
            .into_any()
    }

    /// Clears a canvas and gives it this size. An effect that calls this runs again when the theme changes.
    pub fn pen(self, canvas: &HtmlCanvasElement, width: f64, height: f64) -> Option<Pen> {
        let colours = self.colours.get()?;
        let context: CanvasRenderingContext2d = canvas.get_context("2d").ok()??.unchecked_into();
        let density = window().device_pixel_ratio();
        let pixels = ((width * density) as u32, (height * density) as u32);
        if pixels != (canvas.width(), canvas.height()) {
            canvas.set_width(pixels.0);
            canvas.set_height(pixels.1);
        }
        context.set_transform(density, 0.0, 0.0, density, 0.0, 0.0).ok()?;
        context.clear_rect(0.0, 0.0, width, height);
        context.set_global_alpha(1.0);
        context.set_text_baseline("middle");
        Some(Pen { context, colours, colour: Cell::new(usize::MAX), opacity: Cell::new(1.0), font: Cell::new("") })
    }
}

impl std::ops::Deref for Pen {
    type Target = CanvasRenderingContext2d;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

impl Pen {
    pub fn hue(&self, hue: Hue) {
        self.fill_with(hue.number());
    }

    /// For lines too.
    pub fn ink(&self, ink: Ink) {
        let colour = Hue::COUNT + ink as usize;
        self.fill_with(colour);
        self.set_stroke_style_str(&self.colours[colour]);
    }

    fn fill_with(&self, colour: usize) {
        if self.colour.replace(colour) != colour {
            self.set_fill_style_str(&self.colours[colour]);
        }
    }

    pub fn opacity(&self, opacity: f64) {
        if self.opacity.replace(opacity) != opacity {
            self.set_global_alpha(opacity);
        }
    }

    pub fn font(&self, font: &'static str) {
        if self.font.replace(font) != font {
            self.set_font(font);
        }
    }

    /// Cut to fit.
    pub fn text(&self, text: &str, x: f64, y: f64, width: f64) {
        let fitting = (width / LETTER_PX) as usize;
        let text = fitted(text, fitting);
        let shown = match text.char_indices().nth(fitting) {
            Some(_) => text.chars().take(fitting.saturating_sub(1)).chain(['…']).collect(),
            None => text.to_owned(),
        };
        _ = self.fill_text(&shown, x, y);
    }
}

/// A path that is longer than so many letters loses its folders, since its end is what tells it apart.
pub fn fitted(text: &str, letters: usize) -> &str {
    let is_path = |(folders, name): &(&str, &str)| !folders.contains(['<', '(', ' ']) && !name.is_empty();
    text.rsplit_once('/').filter(|_| text.len() > letters).filter(is_path).map_or(text, |(_, name)| name)
}

/// Beside a point of a stage of this size, on the side that has room.
pub fn tip(point: (f64, f64), (width, height): (f64, f64), label: String, amount: String, rest: String) -> AnyView {
    let side = |is_used: bool, offset: f64| if is_used { format!("{}px", offset as i32 + 14) } else { "auto".into() };
    let (is_left, is_above) = (point.0 < width / 2.0, point.1 < height / 2.0);
    view! {
        <div
            class="tip"
            role="tooltip"
            style:left=side(is_left, point.0)
            style:right=side(!is_left, width - point.0)
            style:top=side(is_above, point.1)
            style:bottom=side(!is_above, height - point.1)
        >
            <code>{label}</code>
            <p><b>{amount}</b><span class="muted">{rest}</span></p>
        </div>
    }
    .into_any()
}
