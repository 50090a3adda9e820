//! What a reader types above a table: words that a row must contain, and comparisons such as `mean > 50us`.

use super::{Cells, Column, Shown, Table, Unit, Value};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Each with the orders that satisfy it. A spelling comes before those that it begins with.
const OPERATORS: [(&str, &[Ordering]); 9] = [
    (">=", &[Greater, Equal]),
    ("≥", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("≤", &[Less, Equal]),
    ("!=", &[Less, Greater]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
];
const TIME_UNITS: [(&str, f64); 8] =
    [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9), ("sec", 1e9), ("min", 6e10)];
const PREFIXES: [&str; 5] = ["k", "m", "g", "t", "p"];

pub(super) enum Operand {
    Number(f64),
    Text(String),
    /// Written as `""`.
    Unknown,
}

pub(super) enum Condition {
    Word(String),
    Comparison { column: usize, orders: &'static [Ordering], operand: Operand },
}

pub(super) struct RowFilter(pub Vec<Condition>);

/// The comparison that keeps the rows with exactly this value.
pub fn equality_filter(column: &str, exact: &str) -> String {
    let is_plain =
        !exact.is_empty() && exact.chars().all(|letter| letter.is_alphanumeric() || "_:.-#".contains(letter));
    if is_plain { format!("{column} = {exact}") } else { format!("{column} = \"{}\"", exact.replace('"', "\"\"")) }
}

/// A column goes by its id, its id without the unit, and its label.
fn spellings(column: &Column) -> impl Iterator<Item = &str> {
    let stem = ["_ns", "_pct"].iter().find_map(|unit| column.id.strip_suffix(unit));
    [column.id.as_str(), column.label.as_str()].into_iter().chain(stem)
}

fn split_operator(text: &str) -> Option<(&'static [Ordering], &str)> {
    let text = text.trim_start();
    OPERATORS.iter().find_map(|(spelling, orders)| Some((*orders, text.strip_prefix(spelling)?.trim_start())))
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

/// A word, or a text in quotes in which a quote is doubled.
fn split_text(text: &str) -> (String, &str) {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (word, rest) = split_word(text);
        return (word.into(), rest);
    };
    let mut quoted = String::new();
    while let Some((piece, after)) = rest.split_once('"') {
        quoted += piece;
        let Some(after) = after.strip_prefix('"') else { return (quoted, after) };
        quoted.push('"');
        rest = after;
    }
    (quoted + rest, "")
}

/// What a number is multiplied by when this is written after it, in a column of that unit.
fn factor(suffix: &str, unit: &Unit) -> Option<f64> {
    let suffix = suffix.to_lowercase();
    if matches!(unit, Unit::Nanos | Unit::NanosChange | Unit::Moment) {
        return TIME_UNITS.iter().find(|(name, _)| *name == suffix).map(|&(_, nanos)| nanos);
    }
    let own = if *unit == Unit::PercentChange { "%".into() } else { String::from(unit.clone()).to_lowercase() };
    let prefix = suffix.strip_suffix(&own).unwrap_or(&suffix);
    if prefix.is_empty() {
        return Some(1.0);
    }
    let (letter, base) = prefix.strip_suffix('i').map_or((prefix, 1000_f64), |letter| (letter, 1024.0));
    PREFIXES.iter().position(|known| *known == letter).map(|power| base.powi(power as i32 + 1))
}

/// Takes `1,000` as the page writes a thousand, and `1,5` as a decimal comma.
fn parse_number(digits: &str) -> Option<f64> {
    let mut groups = digits.split('.').next()?.split(',');
    let is_grouped =
        !groups.next()?.trim_start_matches(['-', '+', '0']).is_empty() && groups.all(|group| group.len() == 3);
    digits.replace(',', if is_grouped { "" } else { "." }).parse().ok().filter(|number: &f64| number.is_finite())
}

/// A number with its unit, which may stand apart from it, in the column's base unit.
fn split_number<'a>(text: &'a str, column: &Column, named_by_id: bool) -> Result<(f64, &'a str), String> {
    let (word, rest) = split_word(text);
    let word = word.replace('−', "-").to_lowercase();
    let spelled_out = match column.unit {
        Unit::Flag => ["no", "yes", "false", "true"].iter().position(|known| *known == word).map(|at| (at % 2) as f64),
        Unit::Address => word.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok()).map(|it| it as f64),
        _ => None,
    };
    if let Some(number) = spelled_out {
        return Ok((number, rest));
    }
    let is_time = matches!(column.unit, Unit::Nanos | Unit::NanosChange | Unit::Moment);
    let example = if is_time { "a time with its unit, such as 50us or 2ms" } else { "a number, such as 100 or 2.5k" };
    let fault = || format!("Compare {} with {example}.", column.label);
    let (digits, suffix) = word.split_at(word.rfind(|letter: char| letter.is_ascii_digit()).ok_or_else(fault)? + 1);
    let number = parse_number(digits).ok_or_else(fault)?;
    let (next, after_next) = split_word(rest);
    if suffix.is_empty()
        && !next.is_empty()
        && let Some(factor) = factor(next, &column.unit)
    {
        return Ok((number * factor, after_next));
    }
    // An id such as `mean_ns` says the unit, and zero needs none.
    if suffix.is_empty() && (number == 0.0 || named_by_id && column.id.ends_with("_ns")) {
        return Ok((number, rest));
    }
    let scaled = number * factor(suffix, &column.unit).ok_or_else(fault)?;
    // 1.1 × 1000 is not quite 1100.
    Ok((if (scaled - scaled.round()).abs() < 1e-6 { scaled.round() } else { scaled }, rest))
}

/// The comparison that a text begins with, and the rest. Names hold `<` too, so only a column's name begins one.
fn split_comparison<'a>(text: &'a str, table: &Table) -> Option<Result<(Condition, &'a str), String>> {
    let visible = table.columns.iter().enumerate().filter(|(_, column)| column.shown != Shown::Never);
    let mut names = visible.flat_map(|(at, column)| spellings(column).map(move |name| (at, name)));
    let (at, name, orders, rest) = names.find_map(|(at, name)| {
        let (start, rest) = text.split_at_checked(name.len())?;
        let (orders, rest) = split_operator(rest).filter(|_| start.eq_ignore_ascii_case(name))?;
        let is_equality = orders.contains(&Less) == orders.contains(&Greater);
        (is_equality || !table.columns[at].unit.is_text()).then_some((at, name, orders, rest))
    })?;
    let column = &table.columns[at];
    let operand = match split_text(rest) {
        _ if rest.is_empty() => Err(format!("Give a value to compare {} with.", column.label)),
        (text, rest) if text.is_empty() => Ok((Operand::Unknown, rest)),
        (text, rest) if column.unit.is_text() => Ok((Operand::Text(text), rest)),
        _ => split_number(rest, column, name == column.id).map(|(number, rest)| (Operand::Number(number), rest)),
    };
    Some(operand.map(|(operand, rest)| (Condition::Comparison { column: at, orders, operand }, rest)))
}

impl RowFilter {
    /// The error says what to type instead.
    pub fn parse(text: &str, table: &Table) -> Result<Self, String> {
        let mut conditions = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (condition, after) = match split_comparison(rest, table) {
                Some(comparison) => comparison?,
                None => {
                    let (word, after) = split_word(rest);
                    let begins_number = |text: &str| text.starts_with(|letter: char| letter.is_ascii_digit());
                    if split_operator(after).is_some_and(|(_, operand)| begins_number(operand)) {
                        return Err(format!("This table has no column of numbers named “{word}”."));
                    }
                    (Condition::Word(word.to_ascii_lowercase()), after)
                }
            };
            rest = after.trim_start();
            if matches!(condition, Condition::Comparison { .. }) {
                rest = rest.strip_prefix("and ").unwrap_or(rest).trim_start();
            }
            conditions.push(condition);
        }
        Ok(Self(conditions))
    }

    /// Clears the flag of each row that fails a condition.
    pub fn apply(&self, table: &Table, wanted: &mut [bool]) {
        for condition in &self.0 {
            let passes = match condition {
                Condition::Word(word) => rows_with_word(table, word),
                Condition::Comparison { column, orders, operand } => rows_that_compare(table, *column, orders, operand),
            };
            for (wanted, passes) in wanted.iter_mut().zip(passes) {
                *wanted &= passes;
            }
        }
    }
}

/// Each distinct text is tested once, however many rows hold it.
pub(super) fn texts_where(table: &Table, test: impl Fn(&str) -> bool) -> Vec<bool> {
    table.strings.iter().map(|(_, text)| test(text)).collect()
}

fn rows_with_word(table: &Table, word: &str) -> Vec<bool> {
    let texts = texts_where(table, |text| text.to_ascii_lowercase().contains(word));
    let id = word.parse().ok().map(Value::Int);
    let mut has_word = vec![false; table.len];
    for (at, column) in table.columns.iter().enumerate().filter(|(_, column)| column.shown != Shown::Never) {
        if let Cells::Text(ids) = &table.cells[at] {
            for (has_word, id) in has_word.iter_mut().zip(ids) {
                *has_word |= texts.get(id.index()) == Some(&true);
            }
        } else if id.is_some() && column.unit == Unit::Id {
            for (row, has_word) in has_word.iter_mut().enumerate() {
                *has_word |= Some(table.cell(row, at)) == id;
            }
        }
    }
    has_word
}

fn rows_that_compare(table: &Table, column: usize, orders: &[Ordering], operand: &Operand) -> Vec<bool> {
    let values = (0..table.len).map(|row| table.cell(row, column));
    let wants_equal = orders.contains(&Equal);
    match operand {
        Operand::Unknown => values.map(|value| value.is_known() != wants_equal).collect(),
        Operand::Text(text) => {
            // Case matters only where the column has the text as it was typed.
            let is_exact = values.clone().any(|value| value.text() == Some(text));
            let is_equal = |cell: &str| if is_exact { cell == text } else { cell.eq_ignore_ascii_case(text) };
            values.map(|value| value.text().is_some_and(is_equal) == wants_equal).collect()
        }
        Operand::Number(number) => {
            let order_of = |value: Value| value.number()?.partial_cmp(number);
            values.map(|value| order_of(value).is_some_and(|order| orders.contains(&order))).collect()
        }
    }
}
