//! The page. Its thread only draws: workers parse, and answer with what is on screen.

mod blocks;
mod shell;
mod state;

use state::host;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start(host: host::Host) {
    host::install(host);
    leptos::mount::mount_to_body(shell::App);
}
