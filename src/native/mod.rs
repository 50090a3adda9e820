//! The engine on threads, over files on disk.

mod disk;
mod session;
mod threads;

pub use session::{Error, Session};
