//! Reads a stretch of a file, for the worker that splices them all together.

use tracedrop::internal;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct StretchReader(internal::StretchReader);

#[wasm_bindgen]
impl StretchReader {
    #[wasm_bindgen(constructor)]
    pub fn new(offset: f64, size: f64) -> Self {
        Self(internal::StretchReader::new(offset as u64, size as u64))
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.0.push(chunk);
    }

    pub fn finish(self) -> Option<Vec<u8>> {
        self.0.finish()
    }
}
