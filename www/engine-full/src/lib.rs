//! The same engine, built with the features that `Cargo.toml` adds.

pub use tracedrop_engine::Engine;
