//! One row's values, each with a unit of its own, and how they differ from a baseline's.

use crate::table::{Unit, Value, readable, unscaled};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    Values,
    /// Percentages of one whole, as a bar chart.
    Shares,
    /// Sentences, which are not compared.
    Notes,
    /// Long enough to need searching.
    List,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub layout: Layout,
    pub readings: Vec<Reading>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Rows are matched with a baseline's by this.
    pub id: String,
    pub label: String,
    pub unit: Unit,
    /// In the base unit.
    pub number: Option<f64>,
    pub text: Option<String>,
}

impl Section {
    /// The reading of `baseline` that one of this section's is held against.
    pub fn counterpart<'a>(&self, reading: &Reading, baseline: &'a [Section]) -> Option<&'a Reading> {
        let alike = baseline.iter().filter(|other| other.layout == self.layout && self.layout != Layout::Notes);
        alike.flat_map(|section| &section.readings).find(|other| other.id == reading.id)
    }
}

impl Reading {
    pub fn value(&self) -> Value<'_> {
        self.text.as_ref().map_or(self.number.into(), Value::from)
    }

    pub fn shown(&self, in_base_units: bool) -> String {
        self.show(self.value(), in_base_units)
    }

    fn show(&self, value: Value, in_base_units: bool) -> String {
        if in_base_units && self.unit.is_quantity() { unscaled(value, &self.unit) } else { readable(value, &self.unit) }
    }

    /// As `+430 µs (+43.0%)`, or for text the baseline's. Nothing where text agrees, and for ids.
    pub fn difference(&self, baseline: &Reading, in_base_units: bool) -> Option<String> {
        let Some((ours, theirs)) = self.number.zip(baseline.number) else {
            let differs = self.value() != baseline.value() && baseline.value().is_known();
            return differs.then(|| format!("baseline: {}", baseline.shown(in_base_units)));
        };
        // Files spell the units of plain counts in many ways, and some not at all.
        let is_plain = |unit: &Unit| matches!(unit, Unit::Count | Unit::Number);
        if !self.unit.is_quantity() {
            return None;
        } else if self.unit != baseline.unit && !is_plain(&self.unit) && !is_plain(&baseline.unit) {
            return Some(format!("baseline, in another unit: {}", baseline.shown(in_base_units)));
        } else if ours == theirs {
            return Some("=".into());
        }
        let (sign, change) = (if ours > theirs { '+' } else { '−' }, (ours - theirs).abs());
        let amount = self.show(change.into(), in_base_units).replace('%', " pts");
        let relative = (theirs != 0.0).then(|| crate::table::percent(100.0 * change / theirs.abs()));
        Some(format!("{sign}{amount} ({})", relative.map_or("from 0".into(), |relative| format!("{sign}{relative}"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(number: Option<f64>, unit: Unit) -> Reading {
        Reading { id: "a".into(), label: "A".into(), unit, number, text: None }
    }

    fn difference(ours: f64, theirs: f64, unit: Unit) -> String {
        reading(Some(ours), unit.clone()).difference(&reading(Some(theirs), unit), false).unwrap()
    }

    #[test]
    fn differences_have_an_amount_and_a_share() {
        assert_eq!(difference(1_430_000.0, 1_000_000.0, Unit::Nanos), "+430 µs (+43.0%)");
        assert_eq!(difference(40.0, 50.0, Unit::Percent), "−10.0 pts (−20.0%)");
        assert_eq!(difference(8192.0, 0.0, Unit::Bytes), "+8.00 KiB (from 0)");
        assert_eq!(difference(3.0, 3.0, Unit::Count), "=");
    }

    #[test]
    fn what_cannot_be_subtracted_shows_the_baseline() {
        let against = |ours: Reading| ours.difference(&reading(Some(5.0), Unit::Cycles), false).unwrap();
        assert_eq!(against(reading(None, Unit::Cycles)), "baseline: 5 cycles");
        assert_eq!(against(reading(Some(5.0), Unit::Nanos)), "baseline, in another unit: 5 cycles");
    }
}
