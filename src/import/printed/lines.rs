//! The lines of a log, without what terminals and pasting have added to them.

use std::io::{self, BufRead};

/// The rest of a longer line is skipped. The longest names of kernels are far shorter.
const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Line<'a> {
    /// Without white space at its ends.
    pub text: &'a str,
    /// From 1.
    pub number: u64,
}

pub struct Lines {
    file: Box<dyn BufRead>,
    bytes: Vec<u8>,
    text: String,
    number: u64,
    /// What ended the latest line.
    ending: u8,
}

impl Lines {
    pub fn new(file: Box<dyn BufRead>) -> Self {
        Self { file, bytes: Vec::new(), text: String::new(), number: 0, ending: b'\n' }
    }

    /// A bare carriage return ends a line too, as progress bars write them.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        loop {
            let follows_return = self.ending == b'\r';
            if !self.read_to_line_end()? {
                return Ok(None);
            }
            if !(follows_return && self.bytes.is_empty() && self.ending == b'\n') {
                break;
            }
        }
        self.number += 1;
        self.text.clear();
        push_cleaned(&String::from_utf8_lossy(&self.bytes), &mut self.text);
        Ok(Some(Line { text: self.text.trim(), number: self.number }))
    }

    /// Says whether there was another line.
    fn read_to_line_end(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        loop {
            let chunk = self.file.fill_buf()?;
            if chunk.is_empty() {
                return Ok(!self.bytes.is_empty());
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let length = end.unwrap_or(chunk.len());
            self.bytes.extend_from_slice(&chunk[..length.min(MAX_LINE_BYTES - self.bytes.len())]);
            if let Some(end) = end {
                self.ending = chunk[end];
                self.file.consume(end + 1);
                return Ok(true);
            }
            self.file.consume(length);
        }
    }
}

/// Leaves out the codes that set a terminal's colours, and turns other spaces and the bars of a drawn table into spaces.
fn push_cleaned(line: &str, cleaned: &mut String) {
    let mut pieces = line.split("\x1b[");
    *cleaned += pieces.next().unwrap_or_default();
    for piece in pieces {
        *cleaned += piece.split_once(|letter: char| letter.is_ascii_alphabetic()).map_or("", |(_, after)| after);
    }
    if !cleaned.is_ascii() {
        *cleaned = cleaned.replace(['\u{a0}', '\u{202f}'], " ");
    }
    if cleaned.trim_end().ends_with('|') {
        *cleaned = format!(" {cleaned} ").replace(" | ", "   ");
    }
}
