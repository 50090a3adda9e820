//! A conclusion in a sentence, with the numbers behind it and the screen that shows them.

use super::Route;
use crate::table::TableId;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The rule's stable id.
    pub rule: String,
    pub sentence: String,
    /// What to try.
    pub advice: String,
    /// The numbers in the sentence, exactly.
    pub numbers: BTreeMap<String, f64>,
    /// The most that acting on it could save.
    pub at_stake_ns: Option<i64>,
    pub evidence: Route,
}

impl Finding {
    /// A finding whose evidence is a table's tab. Set `evidence.row` to point at one row.
    pub fn new(rule: &str, table: TableId, sentence: String, advice: &str, at_stake_ns: f64) -> Self {
        Self {
            rule: rule.into(),
            sentence,
            advice: advice.into(),
            numbers: Default::default(),
            at_stake_ns: Some(at_stake_ns.round() as i64),
            evidence: Route::to_table(table),
        }
    }

    /// A sentence with no time at stake, and no evidence to link to.
    pub fn remark(rule: &str, sentence: String) -> Self {
        Self { at_stake_ns: None, evidence: Route::default(), ..Self::new(rule, TableId::TOTALS, sentence, "", 0.0) }
    }

    /// Whether it speaks of something that the steady state leaves out.
    pub fn offers_steady_state(&self) -> bool {
        ["warm-up", "stray-kernels"].contains(&self.rule.as_str()) || self.numbers.contains_key("late_start_ns")
    }

    pub fn with_numbers(mut self, numbers: &[(&str, f64)]) -> Self {
        self.numbers
            .extend(numbers.iter().filter(|(_, value)| value.is_finite()).map(|&(id, value)| (id.into(), value)));
        self
    }
}
