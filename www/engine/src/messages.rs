//! The values that cross between the engine and JavaScript.

use js_sys::Uint8Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracedrop::import::{Job, Planned};
use tracedrop::input::Source;
use wasm_bindgen::prelude::*;

pub fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T, JsError> {
    postcard::from_bytes(message).map_err(failure)
}

pub fn encode(value: &impl Serialize) -> Uint8Array {
    postcard::to_allocvec(value).expect("messages are plain data")[..].into()
}

pub fn failure(message: impl ToString) -> JsError {
    JsError::new(&message.to_string())
}

/// What the pool needs to know of a plan, to spread its jobs over workers.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanOutline {
    needs_full_engine: bool,
    jobs: Vec<JobOutline>,
    /// The [`Planned`] without its jobs.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    planned: Uint8Array,
}

#[derive(Serialize)]
struct JobOutline {
    /// The first source, which names the job and which a worker may read ahead.
    source: Source,
    /// The stored size of all its sources.
    size: u64,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    bytes: Uint8Array,
}

impl PlanOutline {
    pub fn of(mut planned: Planned) -> Self {
        let outline = |job: Job| JobOutline {
            source: job.sources.first().cloned().unwrap_or_default(),
            size: job.sources.iter().map(|source| source.size).sum(),
            bytes: encode(&job),
        };
        let jobs = std::mem::take(&mut planned.jobs).into_iter().map(outline).collect();
        Self { needs_full_engine: planned.needs_full_engine, jobs, planned: encode(&planned) }
    }

    pub fn to_js(&self) -> Result<JsValue, JsError> {
        Ok(self.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
    }
}
