//! The view state that is too personal for a link: how far a table is scrolled, which tracks are pinned, and where the
//! reader last was in each run and tab. It lasts as long as the browser's tab.

use super::host::Stored;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

const STORED: Stored = Stored { storage: "sessionStorage", key: "tracedrop-view" };

/// Values as JSON, by the run's id and a name.
#[derive(Clone, Copy)]
pub struct Memory(StoredValue<BTreeMap<String, String>>);

impl Memory {
    pub fn load() -> Self {
        let memory = Self(StoredValue::new(STORED.get()));
        _ = window_event_listener(leptos::ev::pagehide, move |_| STORED.set(&*memory.0.read_value()));
        memory
    }

    pub fn get<T: DeserializeOwned>(self, run: &str, name: &str) -> Option<T> {
        serde_json::from_str(self.0.read_value().get(&format!("{run}\n{name}"))?).ok()
    }

    pub fn set(self, run: &str, name: &str, value: &impl Serialize) {
        if let Ok(json) = serde_json::to_string(value) {
            self.0.write_value().insert(format!("{run}\n{name}"), json);
        }
    }

    pub fn forget(self, run: &str) {
        let prefix = format!("{run}\n");
        self.0.write_value().retain(|key, _| !key.starts_with(&prefix));
    }

    /// A signal that starts with the value that it last had.
    pub fn signal<T>(self, run: String, name: String) -> RwSignal<T>
    where
        T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let signal = RwSignal::new(self.get::<T>(&run, &name).unwrap_or_default());
        Effect::new(move || signal.with(|value| self.set(&run, &name, value)));
        signal
    }
}
