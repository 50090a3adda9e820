//! Maps a scroll bar to the first row in view. The sheet itself stays pinned, and only its rows change.

use leptos::ev;
use leptos::html::Div;
use leptos::prelude::*;

/// As in the style sheet, for the header too. On a phone a name has two lines.
const ROW_PX: usize = 30;
const ROW_ON_A_PHONE_PX: usize = 42;
const PHONE_BELOW_PX: f64 = 640.0;
/// Browsers cap an element's height. Past this, a pixel of scrolling moves more than a pixel of rows.
const TALLEST_PX: usize = 8_000_000;
/// As many as the style sheet lets a grid among others show, so that it is drawn once and not again when measured.
const USUAL_ROWS: usize = 14;

fn row_px() -> usize {
    let width = window().inner_width().ok().and_then(|width| width.as_f64());
    if width.is_some_and(|width| width < PHONE_BELOW_PX) { ROW_ON_A_PHONE_PX } else { ROW_PX }
}

#[derive(Clone, Copy)]
pub struct Scroller {
    pub element: NodeRef<Div>,
    pub rows: Memo<usize>,
    pub top: RwSignal<usize>,
    pub fitting: RwSignal<usize>,
    row_px: RwSignal<usize>,
}

impl Scroller {
    /// It starts at the row in `top`.
    pub fn new(rows: Memo<usize>, top: RwSignal<usize>) -> Self {
        let scroller = Self {
            element: NodeRef::new(),
            rows,
            top,
            fitting: RwSignal::new(USUAL_ROWS),
            row_px: RwSignal::new(row_px()),
        };
        Effect::new(move || {
            rows.track();
            scroller.row_px.track();
            scroller.element.track();
            request_animation_frame(move || scroller.scroll_to(|top| top));
        });
        let resizing = window_event_listener(ev::resize, move |_| {
            scroller.row_px.set(row_px());
        });
        on_cleanup(move || resizing.remove());
        scroller
    }

    pub fn height_px(self) -> usize {
        ((self.rows.get() + 1) * self.row_px.get()).min(TALLEST_PX)
    }

    /// The element, how far it can scroll, and the row that is on top when it has.
    fn range(self) -> Option<(web_sys::HtmlDivElement, f64, usize)> {
        let element = self.element.try_get_untracked()??;
        let fitting = (element.client_height() as usize / self.row_px.get_untracked()).saturating_sub(1).max(1);
        if fitting != self.fitting.get_untracked() {
            self.fitting.set(fitting);
        }
        let scrollable = untrack(|| self.height_px()) as f64 - f64::from(element.client_height());
        Some((element, scrollable.max(1.0), self.rows.get_untracked().saturating_sub(fitting)))
    }

    pub fn follow_scroll_bar(self) {
        let Some((element, scrollable, last_top)) = self.range() else { return };
        let (scrolled, top) = (f64::from(element.scroll_top()), self.top.get_untracked());
        // A row that the keyboard put on top stays there, though a pixel may be worth several.
        let has_moved = (top as f64 * scrollable / last_top.max(1) as f64 - scrolled).abs() >= 1.5;
        if top > last_top || has_moved {
            let is_at_end = scrolled + 2.0 >= scrollable;
            self.top.set(if is_at_end { last_top } else { (scrolled / scrollable * last_top as f64).round() as usize });
        }
    }

    fn scroll_to(self, next_top: impl FnOnce(usize) -> usize) {
        let Some((element, scrollable, last_top)) = self.range() else { return };
        let top = next_top(self.top.get_untracked()).min(last_top);
        if top != self.top.get_untracked() {
            self.top.set(top);
        }
        element.set_scroll_top((top as f64 * scrollable / last_top.max(1) as f64).round() as i32);
    }

    /// Scrolls as little as brings a row into view.
    pub fn show(self, row: usize) {
        self.scroll_to(|top| top.clamp((row + 1).saturating_sub(self.fitting.get_untracked()), row));
    }
}
