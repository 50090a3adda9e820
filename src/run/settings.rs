//! What the user tells the analyses and the comparison, and how an address spells that.

use super::{ClassRule, Condition, Filter, Peak};
use crate::base::Terminology;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub filter: Filter,
    /// Turns cycles into time, where a file holds no clock rate.
    pub clock_ghz: Option<f64>,
    /// Without one, the GPU's vendor decides.
    pub terminology: Option<Terminology>,
    /// The ids of the metrics that are added as columns.
    pub metrics: Vec<String>,
    /// They come before the built-in rules.
    pub classes: Vec<ClassRule>,
    pub peaks: Vec<Peak>,
    /// Numbers are written in their base unit, with all digits.
    pub base_units: bool,
    /// A comparison divides sums by each run's number of steps.
    pub per_step: bool,
    /// A comparison joins the rows whose names differ only in template arguments or a generated suffix.
    pub match_similar: bool,
}

pub fn parse_clock_ghz(text: &str) -> Result<f64, String> {
    let number = text.trim().to_ascii_lowercase().trim_end_matches("ghz").trim().replace(',', ".").parse().ok();
    number.filter(|ghz| (0.01..=100.0).contains(ghz)).ok_or_else(|| "Give the rate in GHz, such as 2.4.".into())
}

fn parse_range(text: &str) -> Option<(i64, i64)> {
    let (from, to) = text.split_once("..")?;
    let (from, to): (i64, i64) = (from.trim().parse().ok()?, to.trim().parse().ok()?);
    Some((from.min(to), from.max(to)))
}

impl Settings {
    /// Takes one parameter of an address, by the name that follows `set.`. What cannot be read is ignored.
    pub fn set(&mut self, name: &str, value: &str) {
        match name {
            "range" => self.filter.range = parse_range(value),
            "step" => self.filter.set(Condition::Step, value),
            "rank" => self.filter.set(Condition::Rank, value),
            "device" => self.filter.set(Condition::Device, value),
            "steady" => self.filter.steady = true,
            "clock_ghz" => self.clock_ghz = parse_clock_ghz(value).ok(),
            "words" => self.terminology = Terminology::named(value),
            "metrics" => self.set_metrics(value.split('|')),
            "class" => self.classes.extend(ClassRule::parse(value)),
            "peak" => self.peaks.extend(Peak::parse(value)),
            "units" => self.base_units = value == "base",
            "per_step" => self.per_step = true,
            "match_similar" => self.match_similar = true,
            _ => {}
        }
    }

    /// Keeps each id once.
    pub fn set_metrics<'a>(&mut self, ids: impl IntoIterator<Item = &'a str>) {
        self.metrics.clear();
        for id in ids {
            if !self.metrics.iter().any(|known| known == id) {
                self.metrics.push(id.to_owned());
            }
        }
    }

    /// The parameters that [`Self::set`] reads back. A name may repeat.
    pub fn parameters(&self) -> Vec<(&'static str, String)> {
        let flag = |is_on: bool| is_on.then(|| "1".to_owned());
        let parameters = [
            ("clock_ghz", self.clock_ghz.map(|ghz| ghz.to_string())),
            ("device", self.filter.get(Condition::Device)),
            ("match_similar", flag(self.match_similar)),
            ("metrics", Some(self.metrics.join("|")).filter(|ids| !ids.is_empty())),
            ("per_step", flag(self.per_step)),
            ("range", self.filter.range.map(|(from, to)| format!("{from}..{to}"))),
            ("rank", self.filter.get(Condition::Rank)),
            ("steady", flag(self.filter.steady)),
            ("step", self.filter.get(Condition::Step)),
            ("units", self.base_units.then(|| "base".to_owned())),
            ("words", self.terminology.map(|terminology| terminology.title().to_lowercase())),
        ];
        let single = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let classes = self.classes.iter().map(|rule| ("class", rule.to_string()));
        let peaks = self.peaks.iter().map(|peak| ("peak", peak.to_string()));
        single.chain(classes).chain(peaks).collect()
    }

    /// Without those that only change how finished tables are shown, so that those tables need not be built again.
    pub fn for_analyses(&self) -> Self {
        Self { base_units: false, per_step: false, match_similar: false, ..self.clone() }
    }
}
