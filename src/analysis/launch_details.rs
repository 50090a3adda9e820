//! One launch: what limits it, its sections, and every metric that it has.

use super::Scope;
use super::launch_sections::{HEADER, LAUNCH_STATISTICS, LIMITS, Line, OCCUPANCY, SPEED_OF_LIGHT, WORKLOAD};
use super::launches::STANDARD_METRICS;
use super::metrics::words_of;
use super::stalls::{Stall, stalls};
use crate::base::Terminology;
use crate::catalog::Bound;
use crate::model::{Metric, Part};
use crate::table::{Unit, Value, percent};
use crate::view::{Layout, Reading, Section};

/// Achieved occupancy this many points under the theoretical is worth a sentence.
const OCCUPANCY_GAP_PCT: f64 = 15.0;

struct Launch<'a> {
    part: &'a Part,
    row: usize,
    words: Terminology,
    sections: Vec<Section>,
}

/// The sections of the launch that the scope has selected. The first has no title, and adds to the launch's own row.
pub fn launch_details(part: &Part, scope: &Scope) -> Vec<Section> {
    let row = scope.focus.as_ref().and_then(|focus| focus.get("activity")?.parse().ok());
    let Some(row) = row.filter(|&row| row < part.activities.len()) else { return Vec::new() };
    let mut launch = Launch { part, row, words: words_of(part, scope), sections: Vec::new() };
    launch.section("", HEADER);
    launch.verdict();
    launch.section("Speed of light", SPEED_OF_LIGHT);
    for Stall { reason, label, share_pct } in stalls(part, row) {
        launch.add(
            ("Stall reasons", Layout::Shares),
            &format!("stall_{reason}"),
            &label,
            Unit::Percent,
            share_pct.into(),
        );
    }
    launch.section("Launch statistics", LAUNCH_STATISTICS);
    launch.section("Occupancy", OCCUPANCY);
    if let Some(resources) = launch.limiting_resources() {
        launch.add(("Occupancy", Layout::Values), "occupancy_limit", "Limited by", Unit::Text, (&resources).into());
    }
    launch.section("Workload analysis", WORKLOAD);
    for (number, advice) in part.metrics.advice.iter().filter(|advice| advice.activity == row).enumerate() {
        let (title, text) = (part.strings.text(advice.title), part.strings.text(advice.text));
        launch.add(
            ("The profiler's advice", Layout::Notes),
            &format!("advice_{number}"),
            title,
            Unit::Text,
            text.into(),
        );
    }
    let mut metrics: Vec<&Metric> = part.metrics.iter().filter(|it| !STANDARD_METRICS.contains(&&*it.id)).collect();
    metrics.sort_by_key(|metric| metric.id.to_lowercase());
    for metric in metrics {
        let value = metric.value(row, &part.strings);
        if value.is_known() {
            launch.add(("All metrics", Layout::List), &metric.id, &metric.label, metric.unit.clone(), value);
        }
    }
    launch.sections
}

impl<'a> Launch<'a> {
    fn add(&mut self, (title, layout): (&str, Layout), id: &str, label: &str, unit: Unit, value: Value) {
        let (label, text) = (self.words.translate(label), value.text().map(String::from));
        let reading = Reading { id: id.into(), label, unit, number: value.number(), text };
        match self.sections.last_mut().filter(|section| section.title == title) {
            Some(section) => section.readings.push(reading),
            None => self.sections.push(Section { title: title.into(), layout, readings: vec![reading] }),
        }
    }

    /// Nothing if the file has no such metric for any launch.
    fn value(&self, (id, _, _, others): &Line) -> Option<Value<'a>> {
        let (part, kernel) = (self.part, self.part.activities.get(self.row));
        let ids = others.split_whitespace().map(|id| id.replace('…', ".avg.pct_of_peak_sustained"));
        let metrics = ids.chain([id.to_string()]).filter_map(|id| part.metrics.find(&id));
        let own = match *id {
            "grid_size" => kernel.grid_size(),
            "block_size" => kernel.block_size(),
            _ => None,
        };
        let values = metrics.map(|metric| metric.value(self.row, &part.strings)).chain(own.map(Value::from));
        values.reduce(|first, next| if first.is_known() { first } else { next })
    }

    fn number(&self, id: &str) -> Option<f64> {
        let line = LAUNCH_STATISTICS.iter().chain(OCCUPANCY).find(|line| line.0 == id)?;
        self.value(line)?.number()
    }

    fn section(&mut self, title: &str, lines: &[Line]) {
        let process = self.process();
        let value = |line: &Line| match (line.0, &process) {
            ("process", Some(process)) => Some(Value::Text(process)),
            _ => self.value(line),
        };
        let values: Vec<(&Line, Value)> = lines.iter().filter_map(|line| Some((line, value(line)?))).collect();
        // A clock rate alone measures nothing of this launch.
        let is_measured = |(line, value): &(&Line, Value)| value.is_known() && line.2 != Unit::Hertz;
        if values.iter().any(is_measured) {
            for ((id, label, unit, _), value) in values {
                self.add((title, Layout::Values), id, label, unit.clone(), value);
            }
        }
    }

    /// Where its id and name are two metrics.
    fn process(&self) -> Option<String> {
        let value = |id| Some(self.part.metrics.find(id)?.value(self.row, &self.part.strings).exact());
        Some(format!("[{}] {}", value("process_id")?, value("process_name")?)).filter(|process| process != "[] ")
    }

    /// Those that allow the fewest blocks, unless the multiprocessor is full anyway.
    fn limiting_resources(&self) -> Option<String> {
        let limits: Vec<(f64, &str)> = LIMITS.iter().filter_map(|&(id, name)| Some((self.number(id)?, name))).collect();
        let least = limits.iter().map(|(blocks, _)| *blocks).reduce(f64::min)?;
        if self.number("theoretical_occupancy_pct").is_some_and(|occupancy| occupancy >= 100.0) {
            return Some("nothing".into());
        }
        let names: Vec<&str> = limits.iter().filter(|(blocks, _)| *blocks == least).map(|(_, name)| *name).collect();
        Some(self.words.translate(&names.join(" and ")))
    }

    fn verdict(&mut self) {
        let [compute, memory] = ["compute_pct", "memory_pct"].map(|id| self.part.metrics.number(id, self.row));
        let mut notes = Vec::new();
        if let Some((compute, memory)) = compute.zip(memory) {
            let bound = Bound::of(compute, memory, self.number("waves_per_multiprocessor"));
            let (compute, memory, advice) = (percent(compute), percent(memory), bound.advice());
            let text = format!("It is {}: compute at {compute} of peak, memory at {memory}. {advice}", bound.phrase());
            notes.push(("bound", "Throughput", text));
        }
        if let Some(theoretical) = self.number("theoretical_occupancy_pct") {
            let held = self.limiting_resources().filter(|_| theoretical < 100.0);
            let held = held.map(|resources| format!("It is held to {} by {resources}.", percent(theoretical)));
            let short = self.number("achieved_occupancy_pct").filter(|it| theoretical - it >= OCCUPANCY_GAP_PCT);
            let short = short.map(|achieved| {
                let (achieved, theoretical) = (percent(achieved), percent(theoretical));
                format!("It reaches {achieved} of a possible {theoretical}: the kernel is short, or its blocks are few or uneven.")
            });
            let sentences: Vec<String> = held.into_iter().chain(short).collect();
            notes.extend((!sentences.is_empty()).then(|| ("occupancy", "Occupancy", sentences.join(" "))));
        }
        for (id, label, text) in notes {
            let text = self.words.translate(&text);
            self.add(("What limits it", Layout::Notes), id, label, Unit::Text, (&text).into());
        }
    }
}
