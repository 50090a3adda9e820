//! Finds reports among whatever else a program printed.

use crate::input::Head;
use memchr::memmem::Finder;
use std::io::BufRead;

/// A file with a NUL byte this early is not text.
const CHECKED_FOR_NUL_BYTES: usize = 4096;

/// A log's text with every line ending in `\n`, however it was saved.
pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether a file is one JSON value. A log may begin with a Python dictionary, or with a line of JSON.
fn is_json(start: &[u8]) -> bool {
    let is_opened_like_json = match start {
        [b'{', rest @ ..] => rest.trim_ascii_start().starts_with(b"\""),
        [b'[', b'{' | b'\n' | b'\r', ..] => true,
        _ => false,
    };
    let (first_line, rest) = start.split_at(memchr::memchr(b'\n', start).unwrap_or(start.len()));
    let is_line_of_json =
        start.starts_with(b"{") && first_line.trim_ascii_end().ends_with(b"}") && !rest.trim_ascii().is_empty();
    is_opened_like_json && !is_line_of_json
}

/// Whether a text file holds one of these phrases. A report comes at the end of a log, so all of it is searched.
pub fn mentions(head: &Head, phrases: &[&str]) -> bool {
    let is_json = is_json(head.text_start());
    let is_binary = head.bytes.iter().take(CHECKED_FOR_NUL_BYTES).any(|&byte| byte == 0);
    if is_binary || (is_json && head.contains("\"ph\"")) {
        return false;
    }
    let finders: Vec<Finder> = phrases.iter().map(Finder::new).collect();
    let holds_phrase = |text: &[u8]| finders.iter().any(|finder| finder.find(text).is_some());
    if holds_phrase(head.bytes) {
        return true;
    }
    let is_head_whole = head.source.codecs.is_empty() && head.source.size <= head.bytes.len() as u64;
    if is_head_whole || is_json {
        return false;
    }
    let Ok(mut file) = head.input.read(head.source) else { return false };
    let longest_phrase = phrases.iter().map(|phrase| phrase.len()).max().unwrap_or(0);
    // The end of one chunk and the start of the next, since a phrase may lie across them.
    let mut border = Vec::new();
    while let Ok(chunk @ [_, ..]) = file.fill_buf() {
        border.extend(chunk.iter().take(longest_phrase));
        if holds_phrase(&border) || holds_phrase(chunk) {
            return true;
        }
        let length = chunk.len();
        border = chunk[length.saturating_sub(longest_phrase)..].to_vec();
        file.consume(length);
    }
    false
}
