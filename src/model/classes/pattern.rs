//! The patterns of `rules.txt`.
//!
//! They are words with anchors, not regular expressions. Every kernel name of a trace meets some hundreds of them
//! before the first screen is drawn, and a search for a word needs no compiling.

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Anywhere,
    OfText,
    OfWord,
}

/// A text in lower case, ready to meet many patterns.
pub struct Text<'a> {
    text: &'a str,
    letter_pairs: u128,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, letter_pairs: letter_pairs(text) }
    }
}

/// A bit for each two letters that stand side by side. A text that lacks one of a word's bits cannot contain the word.
fn letter_pairs(text: &str) -> u128 {
    let bit = |pair: &[u8]| 1 << ((usize::from(pair[0]) * 31 + usize::from(pair[1])) % 128);
    text.as_bytes().windows(2).fold(0, |bits, pair| bits | bit(pair))
}

pub struct Pattern {
    letter_pairs: u128,
    start: Start,
    /// What stands before the first `*`.
    head: &'static str,
    /// What stands after it, if there is one.
    tail: Option<&'static str>,
    ends_text: bool,
}

impl Pattern {
    pub fn new(written: &'static str) -> Self {
        let (start, rest) = match written.split_at_checked(1) {
            Some(("^", rest)) => (Start::OfText, rest),
            Some(("<", rest)) => (Start::OfWord, rest),
            _ => (Start::Anywhere, written),
        };
        let body = rest.trim_end_matches('$');
        let (head, tail) = body.split_once('*').map_or((body, None), |(head, tail)| (head, Some(tail)));
        let letter_pairs = body.split('*').fold(0, |bits, word| bits | letter_pairs(word));
        Self { letter_pairs, start, head, tail, ends_text: body.len() < rest.len() }
    }

    #[inline]
    pub fn matches(&self, text: &Text<'_>) -> bool {
        self.letter_pairs & !text.letter_pairs == 0 && self.is_found_in(text.text)
    }

    fn is_found_in(&self, text: &str) -> bool {
        if self.start == Start::OfText {
            return text.strip_prefix(self.head).is_some_and(|rest| self.matches_after_head(rest));
        }
        text.contains(self.head)
            && text.match_indices(self.head).any(|(at, head)| {
                let is_inside_word = text[..at].ends_with(|letter: char| letter.is_ascii_alphabetic());
                (self.start == Start::Anywhere || !is_inside_word) && self.matches_after_head(&text[at + head.len()..])
            })
    }

    fn matches_after_head(&self, mut rest: &str) -> bool {
        let Some(tail) = self.tail else { return !self.ends_text || rest.is_empty() };
        let mut words = tail.split('*').peekable();
        while let Some(word) = words.next() {
            if self.ends_text && words.peek().is_none() {
                return rest.ends_with(word);
            }
            match rest.split_once(word) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::{Pattern, Text};

    #[test]
    fn anchors_and_wildcards() {
        let matching = |pattern| {
            let texts = ["rope_fwd", "apply_rope", "europe", "a::rope_b_fwd2"];
            texts.into_iter().filter(|text| Pattern::new(pattern).matches(&Text::new(text))).collect::<Vec<_>>()
        };
        assert_eq!(matching("^rope"), ["rope_fwd"]);
        assert_eq!(matching("<rope"), ["rope_fwd", "apply_rope", "a::rope_b_fwd2"]);
        assert_eq!(matching("rope$"), ["apply_rope", "europe"]);
        assert_eq!(matching("rope*fwd"), ["rope_fwd", "a::rope_b_fwd2"]);
        assert_eq!(matching("rope*fwd$"), ["rope_fwd"]);
    }
}
