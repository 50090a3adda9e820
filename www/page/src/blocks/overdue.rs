//! Tells when an answer is late enough to dim what it will replace.

use leptos::prelude::*;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_millis(150);

/// A delayed transition in the style sheet would be painted at once, and take a core from the worker that is awaited.
pub fn overdue(is_busy: Memo<bool>) -> RwSignal<bool> {
    let is_overdue = RwSignal::new(false);
    Effect::new(move |timer: Option<Option<TimeoutHandle>>| {
        timer.flatten().iter().for_each(TimeoutHandle::clear);
        is_overdue.set(false);
        is_busy.get().then(|| set_timeout_with_handle(move || _ = is_overdue.try_set(true), PATIENCE).ok())?
    });
    is_overdue
}
