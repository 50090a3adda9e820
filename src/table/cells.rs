//! The values of one column, and one value of any column.

use crate::base::{StringId, Strings};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Unknown,
    Int(i64),
    Float(f64),
    Text(&'a str),
    Samples(&'a [i64]),
}

impl<'a> Value<'a> {
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub fn int(self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => Some(value.round() as i64),
            _ => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_known(self) -> bool {
        self != Self::Unknown
    }

    /// The value with all its digits and no unit; empty when unknown.
    pub fn exact(self) -> String {
        match self {
            Self::Int(value) => value.to_string(),
            Self::Float(value) => value.to_string(),
            Self::Text(text) => text.into(),
            Self::Unknown | Self::Samples(_) => String::new(),
        }
    }
}

macro_rules! integer_values {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value<'_> {
            fn from(value: $integer) -> Self {
                i64::try_from(value).map_or(Self::Float(value as f64), Self::Int)
            }
        }
    )*};
}
integer_values!(u8, u16, i32, u32, u64, usize, i128);

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Int(flag.into())
    }
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

/// Whole numbers become integers, and what is not finite becomes unknown.
impl From<f64> for Value<'_> {
    fn from(value: f64) -> Self {
        match value {
            _ if !value.is_finite() => Self::Unknown,
            _ if value.fract() == 0.0 && value.abs() < 9e15 => Self::Int(value as i64),
            _ => Self::Float(value),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a [i64]> for Value<'a> {
    fn from(samples: &'a [i64]) -> Self {
        Self::Samples(samples)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Into::into)
    }
}

pub(super) const UNKNOWN_INT: i64 = i64::MIN;

/// A numeric column holds exact integers until it is given a fraction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Cells {
    Int(Vec<i64>),
    Float(Vec<f64>),
    Text(Vec<StringId>),
    Samples(Vec<Vec<i64>>),
}

impl Cells {
    pub fn get<'a>(&'a self, row: usize, strings: &'a Strings) -> Value<'a> {
        match self {
            Self::Int(cells) => Some(cells[row]).filter(|&cell| cell != UNKNOWN_INT).into(),
            Self::Float(cells) => cells[row].into(),
            Self::Text(cells) => strings.get(cells[row]).into(),
            Self::Samples(cells) => Some(&cells[row][..]).filter(|samples| !samples.is_empty()).into(),
        }
    }

    pub fn set(&mut self, row: usize, value: Value<'_>, strings: &mut Strings) {
        match (&mut *self, value) {
            (Self::Int(cells), Value::Float(fraction)) => {
                let widen = |&cell| if cell == UNKNOWN_INT { f64::NAN } else { cell as f64 };
                let mut floats: Vec<f64> = cells.iter().map(widen).collect();
                floats[row] = fraction;
                *self = Self::Float(floats);
            }
            (Self::Int(cells), _) => cells[row] = value.int().unwrap_or(UNKNOWN_INT),
            (Self::Float(cells), _) => cells[row] = value.number().unwrap_or(f64::NAN),
            (Self::Text(cells), _) => cells[row] = value.text().map_or(StringId::NONE, |text| strings.intern(text)),
            (Self::Samples(cells), Value::Samples(samples)) => cells[row] = samples.to_vec(),
            (Self::Samples(cells), _) => cells[row].clear(),
        }
    }

    pub fn push(&mut self, value: Value<'_>, strings: &mut Strings) {
        match (&mut *self, value) {
            (Self::Int(cells), Value::Int(whole)) => cells.push(whole),
            (Self::Int(cells), Value::Unknown) => cells.push(UNKNOWN_INT),
            (Self::Int(cells), _) => {
                let row = cells.len();
                cells.push(UNKNOWN_INT);
                self.set(row, value, strings);
            }
            (Self::Float(cells), _) => cells.push(value.number().unwrap_or(f64::NAN)),
            (Self::Text(cells), _) => cells.push(value.text().map_or(StringId::NONE, |text| strings.intern(text))),
            (Self::Samples(cells), Value::Samples(samples)) => cells.push(samples.to_vec()),
            (Self::Samples(cells), _) => cells.push(Vec::new()),
        }
    }

    /// The largest size in these rows.
    #[inline(never)]
    pub fn largest(&self, rows: &[u32]) -> f64 {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            // The size of an unknown wraps round to below zero.
            Self::Int(cells) => rows.fold(0, |most, row| cells[row].wrapping_abs().max(most)) as f64,
            Self::Float(cells) => {
                rows.fold(0.0, |most, row| if cells[row].abs() > most { cells[row].abs() } else { most })
            }
            _ => 0.0,
        }
    }

    /// Adds unknown cells up to `len`.
    pub fn grow(&mut self, len: usize) {
        match self {
            Self::Int(cells) => cells.resize(len, UNKNOWN_INT),
            Self::Float(cells) => cells.resize(len, f64::NAN),
            Self::Text(cells) => cells.resize(len, StringId::NONE),
            Self::Samples(cells) => cells.resize(len, Vec::new()),
        }
    }

    /// Keeps these rows, each at most once, in this order.
    pub fn keep(&mut self, rows: &[u32]) {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            Self::Int(cells) => *cells = rows.map(|row| cells[row]).collect(),
            Self::Float(cells) => *cells = rows.map(|row| cells[row]).collect(),
            Self::Text(cells) => *cells = rows.map(|row| cells[row]).collect(),
            Self::Samples(cells) => *cells = rows.map(|row| std::mem::take(&mut cells[row])).collect(),
        }
    }
}
