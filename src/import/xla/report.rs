//! The report that `--xla_hlo_profile` logs: a block for each computation that ran, the entry last.

use super::execution::{Computation, Execution, Instruction};
use crate::base::ImportError;
use crate::input::Source;
use crate::model::Cost;
use foldhash::HashMap;

const HEADING: &str = "Execution profile for ";
pub const HEADING_END: &str = " @ f_nom)";
/// Of a computation's cycles. Rows that explain less, with nothing after them, have been cut off.
const MIN_LISTED_SHARE: f64 = 0.99;

struct Row<'a> {
    cycles: i64,
    micros: f64,
    optimal_micros: Option<f64>,
    /// Flops, transcendentals and bytes, each a second.
    rates: [Option<f64>; 3],
    text: &'a str,
}

/// Such as `2.08GFLOP/s` or `158.11MiB/s`. XLA leaves a count's rate blank where the count is 0.
fn rate(text: &str, units: &[&str], step: f64) -> Option<f64> {
    let Some(number) = units.iter().find_map(|unit| text.trim().strip_suffix(unit)) else {
        return (text.trim().is_empty() && step == 1000.0).then_some(0.0);
    };
    let digits = number.trim_end_matches(char::is_alphabetic);
    let power = ["", "K", "M", "G", "T", "P"].iter().position(|it| it.eq_ignore_ascii_case(&number[digits.len()..]))?;
    Some(digits.parse::<f64>().ok()? * step.powi(power as i32))
}

fn row(line: &str) -> Option<Row<'_>> {
    let [cycles, time, flops, transcendentals, bytes, _, text] = line.splitn(7, " :: ").collect::<Vec<_>>()[..] else {
        return None;
    };
    let (micros, optimal) = time.split_once("usec")?;
    Some(Row {
        cycles: cycles
            .split_once(" cycles (")?
            .0
            .split_whitespace()
            .last()?
            .parse()
            .ok()
            .filter(|&cycles| cycles >= 0)?,
        micros: micros.trim().parse().ok()?,
        optimal_micros: optimal.trim().trim_start_matches('(').split_whitespace().next().and_then(|it| it.parse().ok()),
        rates: [
            rate(flops, &["FLOP/s"], 1000.0),
            rate(transcendentals, &["TROP/s"], 1000.0),
            rate(bytes, &["iB/s", "B/s"], 1024.0),
        ],
        text: text.trim_end(),
    })
}

#[derive(Default)]
struct Report {
    done: Vec<Execution>,
    open: Execution,
    /// The cycles and microseconds of the longest row, which give the clock rate most exactly.
    longest: (i64, f64),
    /// The open computation's instructions by name.
    places: HashMap<String, usize>,
    /// Inside the table of microseconds, the latest heading.
    category: Option<String>,
    /// The open computation's rows have begun, and the tables that follow them have not.
    is_in_rows: bool,
    /// Rows of several reports came mixed.
    is_interleaved: bool,
}

impl Report {
    fn line(&mut self, line: &str) {
        if let Some((name, _)) = line.split_once(HEADING).and_then(|(_, rest)| rest.rsplit_once(": (")) {
            if !self.open.entry.is_empty() || self.open.computations.iter().any(|known| known.name == name) {
                self.close();
            }
            self.open.computations.push(Computation { name: name.into(), ..Computation::default() });
            (self.places, self.category) = Default::default();
            self.is_in_rows = true;
        } else if let Some((name, value)) = line.split_once("Extra metric ").and_then(|(_, it)| it.rsplit_once(": ")) {
            if !self.open.entry.is_empty() {
                self.close();
            }
            self.open.extra_metrics.extend(value.trim().parse().ok().map(|value| (name.into(), value)));
        } else if line.contains(" cycles (") && line.contains(" :: ") {
            self.row(row(line));
        } else if line.contains(" report ******") || line.contains("** 0 total cycles **") {
            self.is_in_rows = false;
        } else if let Some((_, table)) = line.split_once("********** categories table for ") {
            self.category = table.starts_with("microseconds *").then(String::new);
        } else if let Some(category) = &mut self.category {
            let listed =
                line.split_once("* ").and_then(|(_, rest)| rest.split_once("% ")).map(|(_, text)| text.trim_end());
            let place = listed.and_then(|text| self.places.get(text.split_once(" = ")?.0));
            if let Some(((text, &place), computation)) = listed.zip(place).zip(self.open.computations.last_mut()) {
                let instruction = &mut computation.instructions[place];
                (instruction.short_text, instruction.category) = (text.into(), category.clone());
            } else if let Some((_, heading)) = line.split_once("%)   ").filter(|_| line.trim_end().ends_with(" ops)")) {
                *category = heading.rsplit_once(" (").map_or(heading, |(name, _)| name).into();
            }
        }
    }

    fn row(&mut self, row: Option<Row>) {
        let (Some(row), Some(computation)) = (row, self.open.computations.last_mut()) else {
            let message = "A row of the report is damaged or has no heading, and is left out.";
            return self.open.part.notices().add("damaged-row", || message.into());
        };
        if row.cycles > self.longest.0 {
            self.longest = (row.cycles, row.micros);
        }
        if row.text.starts_with("[total]") {
            self.is_interleaved |= computation.cycles > 0;
            computation.cycles = row.cycles;
            if row.text.contains("[entry]") {
                self.open.entry.clone_from(&computation.name);
            }
            return;
        }
        // They stay rates until the clock is known.
        let [flops, transcendentals, bytes] = row.rates;
        let optimal_ns = row.optimal_micros.filter(|&micros| micros > 0.0).map(|micros| micros * 1000.0);
        let cost = Cost { flops, transcendentals, bytes, optimal_ns };
        let instruction = Instruction { text: row.text.into(), cycles: row.cycles, cost, ..Instruction::default() };
        // A computation lists each instruction once, the longest first.
        let is_listed = self.places.insert(instruction.name().into(), computation.instructions.len()).is_some();
        self.is_interleaved |=
            is_listed || computation.instructions.last().is_some_and(|last| last.cycles < row.cycles);
        computation.instructions.push(instruction);
    }

    fn close(&mut self) {
        let (mut execution, (cycles, micros)) = (std::mem::take(&mut self.open), std::mem::take(&mut self.longest));
        (self.places, self.category) = Default::default();
        let clock_ghz = Some(cycles as f64 / micros / 1000.0).filter(|ghz| ghz.is_normal() && *ghz > 0.0);
        for Instruction { cycles, cost, .. } in execution.computations.iter_mut().flat_map(|it| &mut it.instructions) {
            for rate in [&mut cost.flops, &mut cost.transcendentals, &mut cost.bytes] {
                *rate = rate.zip(clock_ghz).map(|(rate, ghz)| (rate * *cycles as f64 / ghz / 1e9).round());
            }
        }
        execution.part.notices().add_many("cut-short", execution.entry.is_empty().into(), || {
            "The report ends before its entry computation, so the run's total is missing.".into()
        });
        let lacks_rows = execution.computations.last().is_some_and(|last| {
            let listed: f64 = last.instructions.iter().map(|instruction| instruction.cycles as f64).sum();
            listed < last.cycles as f64 * MIN_LISTED_SHARE
        });
        if std::mem::take(&mut self.is_in_rows) && lacks_rows {
            let message = "The report ends among the rows of a computation, so its shorter ops are missing.";
            execution.part.notices().add("cut-short", || message.into());
        }
        if cycles > 0 {
            self.done.push(Execution { clock_ghz, has_rough_costs: true, ..execution });
        }
    }
}

pub fn read(log: &str, source: &Source) -> Result<Vec<Execution>, ImportError> {
    let mut report = Report::default();
    log.lines().for_each(|line| report.line(line));
    report.close();
    if report.is_interleaved {
        return Err(ImportError::unreadable(
            "The execution profiles of several processes or threads are interleaved in this log, so their rows \
             cannot be told apart. Give each process a log of its own.",
        ));
    }
    let count = report.done.len();
    for (index, Execution { part, .. }) in report.done.iter_mut().enumerate() {
        part.info.path.clone_from(&source.path);
        if count > 1 {
            part.info.about.name = format!("{}, execution {}", source.file_name(), index + 1);
        }
    }
    if count == 0 {
        return Err(ImportError::unreadable(
            "Its XLA execution profile counts no cycles. Give the whole log, or record with jax.profiler.trace().",
        ));
    }
    Ok(report.done)
}
