//! Unpacks gzip for another worker, which parses meanwhile.

use js_sys::Uint8Array;
use tracedrop::input::Gunzip;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct Unpacker(Gunzip);

#[wasm_bindgen]
impl Unpacker {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.0.push(chunk);
    }

    /// Writes the next piece into `spare`, or into a new array if that is too short. Nothing once it needs more.
    pub fn pull(&mut self, spare: Option<Uint8Array>) -> Option<Uint8Array> {
        let piece = Some(self.0.pull()).filter(|piece| !piece.is_empty())?;
        let length = piece.len() as u32;
        let room =
            spare.filter(|spare| spare.length() >= length).unwrap_or_else(|| Uint8Array::new_with_length(length));
        let filled = room.subarray(0, length);
        filled.copy_from(piece);
        Some(filled)
    }

    pub fn damage(self) -> Option<String> {
        self.0.damage().map(|damage| damage.to_string())
    }
}
