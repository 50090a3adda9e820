//! A list of which only the rows in view exist.

use leptos::prelude::*;
use std::ops::Range;

/// As in the style sheet.
const ROW_PX: usize = 22;
/// Drawn on either side of those in view, so that scrolling shows no gap.
const MARGIN_ROWS: usize = 12;
/// More than fit in the tallest list.
const MAX_IN_VIEW: usize = 64;

#[derive(Clone, Copy)]
pub struct Scroll {
    pub element: NodeRef<leptos::html::Div>,
    top: RwSignal<usize>,
}

impl Scroll {
    pub fn new() -> Self {
        Self { element: NodeRef::new(), top: RwSignal::new(0) }
    }

    pub fn measure(self) {
        let top = self.element.get_untracked().map_or(0, |element| element.scroll_top() as usize / ROW_PX);
        self.top.maybe_update(|known| std::mem::replace(known, top) != top);
    }

    /// The rows that are whole on screen, under a header of one row.
    pub fn in_view(self) -> Range<usize> {
        let fitting = self.element.get().map_or(1, |element| element.client_height() as usize / ROW_PX);
        self.top.get()..self.top.get() + fitting.saturating_sub(1)
    }

    /// Brings a row into view: by a step if it is just outside, else to the middle.
    pub fn show(self, row: usize) {
        let (Some(element), view) = (self.element.get(), untrack(|| self.in_view())) else { return };
        let top = match row {
            _ if view.contains(&row) => return,
            _ if row + 1 == view.start => row,
            _ if row == view.end => view.start + 1,
            _ => row.saturating_sub(view.len() / 2),
        };
        element.set_scroll_top((top * ROW_PX) as i32);
        self.measure();
    }

    pub fn rows<V: IntoView + 'static>(
        self,
        count: usize,
        row: impl Fn(usize) -> V + Send + Clone + 'static,
    ) -> impl IntoView {
        let first = move || self.top.get().saturating_sub(MARGIN_ROWS);
        let drawn = move || first()..(self.top.get() + MAX_IN_VIEW + MARGIN_ROWS).min(count);
        view! {
            <div class="rows" role="rowgroup" style:height=format!("{}px", count * ROW_PX) style:padding-top=move || format!("{}px", first() * ROW_PX)>
                <For each=drawn key=|at| *at children=row />
            </div>
        }
    }
}
