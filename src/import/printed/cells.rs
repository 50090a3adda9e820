//! Takes titles and values from the start of a printed line.

use super::prefix::MAX_PREFIX_BYTES;
use crate::import::gpu::notation::{Decimal, EITHER_MARK};
use crate::import::nsight::labels::base_unit;
use crate::table::Unit;

/// Takes the first word off a text. It is empty at the end.
pub fn take_word<'a>(text: &mut &'a str) -> &'a str {
    let start = text.trim_start();
    let (word, rest) = start.split_at(start.find(char::is_whitespace).unwrap_or(start.len()));
    *text = rest;
    word
}

/// Like [`take_word`], but a single space before three digits only groups them, as in `2 030 694`.
pub fn take_spaced_number<'a>(text: &mut &'a str) -> &'a str {
    let start = text.trim_start();
    let mut group = take_word(text);
    while group.len() <= 3 && group.bytes().all(|byte| byte.is_ascii_digit()) {
        let Some(mut after_space) = text.strip_prefix(' ') else { break };
        if after_space.bytes().take_while(u8::is_ascii_digit).count() != 3 {
            break;
        }
        group = take_word(&mut after_space);
        *text = after_space;
    }
    &start[..start.len() - text.len()]
}

/// Takes a title of one or more words off a text, in any case and with any spacing. `*` stands for any word.
pub fn take_title(text: &mut &str, title: &str) -> bool {
    let mut rest = *text;
    for wanted in title.split(' ') {
        let word = take_word(&mut rest);
        if word.is_empty() || !(wanted == "*" || word.eq_ignore_ascii_case(wanted)) {
            return false;
        }
    }
    *text = rest;
    true
}

/// The first of these titles that the text begins with, which is taken off it.
pub fn take_any_title<T: Copy>(text: &mut &str, titles: &[(&str, T)]) -> Option<T> {
    titles.iter().find(|(title, _)| take_title(text, title)).map(|&(_, meaning)| meaning)
}

/// Splits a line into a prefix and a header, where `parse` first accepts what follows. Only the starts of words
/// with one of the capital `initials` are tried, in either case.
pub fn find_header<'a, T>(
    line: &'a str,
    initials: &[u8],
    parse: impl Fn(&'a str) -> Option<T>,
) -> Option<(&'a str, T)> {
    let bytes = line.as_bytes();
    let begins_word = |at: usize| at == 0 || !bytes[at - 1].is_ascii_alphanumeric();
    let mut starts = (0..bytes.len().min(MAX_PREFIX_BYTES))
        .filter(|&at| initials.contains(&bytes[at].to_ascii_uppercase()) && begins_word(at));
    starts.find_map(|at| Some((&line[..at], parse(&line[at..])?)))
}

/// A line of dashes above or under a header, or under the rows.
pub fn is_rule(line: &str) -> bool {
    line.contains("---") && line.bytes().all(|byte| b"-+|: \t".contains(&byte))
}

/// The power of ten that brings a unit such as `us` to nanoseconds.
pub fn time_power(unit: &str) -> Option<i32> {
    let (base, power) = base_unit(unit);
    (base == Unit::Nanos).then_some(power)
}

/// Splits a cell such as `1.204ms` into its number and its unit.
pub fn split_unit(cell: &str) -> (&str, &str) {
    cell.split_at(cell.trim_end_matches(|letter: char| letter.is_alphabetic() || letter == '/').len())
}

/// A time that carries its own unit, such as `1.204ms`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PrintedTime {
    pub ns: i64,
    /// By how much it can be off, if it has three decimals.
    pub rounding_ns: i64,
}

impl PrintedTime {
    pub fn parse(cell: &str) -> Option<Self> {
        let (number, unit) = split_unit(cell);
        let number = Decimal::parse(number, EITHER_MARK)?;
        let power = time_power(unit)?;
        Some(Self { ns: number.times_ten_to(power).int()?, rounding_ns: 10_i64.pow(power.max(3) as u32 - 3) })
    }
}
