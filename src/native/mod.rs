//! The engine on threads, over files on disk.

mod disk;
pub mod distributed;
mod files;
mod filter_check;
mod session;
mod threads;

pub use files::Files;
pub use session::{Error, Session};
