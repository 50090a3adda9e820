//! The page. Its thread only draws: workers parse, and answer with what is on screen.

mod app;
mod baseline;
mod blocks;
mod canvas;
mod choices;
mod code;
mod controls;
mod filter_bar;
mod flame;
mod grid;
mod heat;
mod host;
mod overdue;
mod run_extras;
mod run_view;
mod sections;
mod start;
mod state;
mod timeline;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start(host: host::Host) {
    host::install(host);
    leptos::mount::mount_to_body(app::App);
}
