//! Finds reports among whatever else a program printed.

use crate::input::Head;
use memchr::memmem::Finder;
use std::io::BufRead;

/// A log's text with every line ending in `\n`, however it was saved.
pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether a text file holds one of these phrases. A report comes at the end of a log, so all of it is searched.
pub fn mentions(head: &Head, phrases: &[&str]) -> bool {
    let is_json = matches!(head.text_start(), [b'{', ..] | [b'[', b'{' | b'\n' | b'\r', ..]);
    if head.bytes.iter().take(4096).any(|&byte| byte == 0) || (is_json && head.contains("\"ph\"")) {
        return false;
    }
    let finders: Vec<Finder> = phrases.iter().map(Finder::new).collect();
    let holds = |text: &[u8]| finders.iter().any(|finder| finder.find(text).is_some());
    let is_whole = head.source.codecs.is_empty() && head.source.size <= head.bytes.len() as u64;
    if holds(head.bytes) || is_whole || is_json {
        return holds(head.bytes);
    }
    let Ok(mut file) = head.input.read(head.source) else { return false };
    let (longest, mut seam) = (phrases.iter().map(|phrase| phrase.len()).max().unwrap_or(0), Vec::new());
    while let Ok(chunk @ [_, ..]) = file.fill_buf() {
        seam.extend(chunk.iter().take(longest));
        if holds(&seam) || holds(chunk) {
            return true;
        }
        let length = chunk.len();
        seam = chunk[length.saturating_sub(longest)..].to_vec();
        file.consume(length);
    }
    false
}
