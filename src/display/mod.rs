//! Numbers and names as people read them, the same on every surface.

mod names;
mod numbers;
mod words;

pub use names::{name_stem, short_names};
pub use numbers::{duration, grouped, percent, readable, unscaled};
pub use words::Words;

/// Replaces control characters, so that a name from a file cannot steer a terminal or break a line.
pub fn printable(text: &str) -> String {
    let reorders = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(['\t', '\n', '\r'], " ").replace(|letter: char| letter.is_control() || reorders(letter), "\u{fffd}")
}

/// `1 rank`, `2 ranks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as i64), if count == 1 { "" } else { "s" })
}
