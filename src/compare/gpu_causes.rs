//! Why the headline time of a GPU run changed.
//!
//! A GPU's time is kernels, copies and idle, so a cause is a row of one of those three tables. Time on the host matters
//! only where the GPU waits for it, which is what the table `idle` holds. A sleeping thread is never in it.

use super::Comparison;
use super::context::capitalised;
use super::rows::compare;
use super::sentences::{ChangedRow, NOTABLE_PCT, finding, hardly_moved, moved};
use crate::run::Finding;
use crate::table::{Column, Listing, Order, Table, TableId, Unit, duration, percent, row};

/// A run whose GPU waits for the host for this share of its time is bound by the host.
const HOST_BOUND_PCT: f64 = 50.0;
/// A row is named as the cause of a change if it makes up this much of it.
const CAUSE_PCT: f64 = 25.0;

/// A sentence, and how much its subject adds to or takes from the GPU's time.
struct Cause {
    effect: f64,
    finding: Finding,
}

/// The name of a host's span without what differs between two runs of the same code.
/// Nothing for a call into the GPU's runtime that launches work, since each vendor has its own.
fn comparable_name(name: &str) -> Option<String> {
    let is_runtime = ["cu", "hip", "ze", "ur"].iter().any(|prefix| name.starts_with(prefix));
    if is_runtime && name.contains("Launch") {
        return None;
    }
    // A data loader's span names its kind of iterator, which changes with the number of workers.
    if name.starts_with("enumerate(DataLoader)#") {
        return Some("enumerate(DataLoader)".into());
    }
    // Python frames have an object's address, or a line number that another release moves.
    let name = name.split_once(" at 0x").map_or(name.into(), |(start, _)| format!("{start}>"));
    let frame = name.split_once(".py(").and_then(|(file, rest)| Some(format!("{file}.py{}", rest.split_once(')')?.1)));
    let name = frame.unwrap_or(name);
    Some(
        name.strip_prefix("hip")
            .filter(|it| it.starts_with(char::is_uppercase))
            .map_or(name.clone(), |it| format!("cuda{it}")),
    )
}

impl Comparison {
    /// A table of the host's spans, compared by one column under names that line up between runs.
    pub(super) fn host_table(&self, name: TableId, column: &str) -> Option<Table> {
        let pair = self.pair(name).filter(|pair| pair.iter().all(|table| table.column(column).is_some()))?;
        let are_same_vendor = pair.iter().all(|it| has_hip_calls(it)) || !pair.iter().any(|it| has_hip_calls(it));
        let renamed = |table: &Table| {
            let columns = [Column::key("name", "Span", Unit::Name), Column::total("Total")];
            let mut renamed = Table::new(name, Order::descending("total_ns"), columns);
            for row in table.rows() {
                let Some(written) = table.get(row, "name").text() else { continue };
                let is_step = written.starts_with("ProfilerStep#");
                // A row that only the other run's cut table may hide would look new.
                let is_sure = pair.iter().all(|it| !it.is_cut() || it.find("name", written.into()).is_some());
                let keeps_name = are_same_vendor && (written.starts_with("hip") || written.starts_with("cu"));
                let comparable = if keeps_name { Some(written.into()) } else { comparable_name(written) };
                if let Some(comparable) = comparable.filter(|_| is_sure && !is_step) {
                    renamed.push(row![&comparable, table.get(row, column).number()]);
                }
            }
            Table::merged([renamed])
        };
        compare([&renamed(pair[0])?, &renamed(pair[1])?], self.divisors, false)
    }

    /// The sum of a column of `devices` in each run, for the steady state where both runs have that.
    fn device_sums(&self, id: &str) -> Option<[f64; 2]> {
        let pair = self.pair(TableId::DEVICES)?;
        let id = self.steady_column(TableId::DEVICES, id);
        let [before, after] =
            [0, 1].map(|side| Some(pair[side].whole(pair[side].column(&id)?) / self.host_divisors()[side]));
        Some([before?, after?])
    }

    fn steady_column(&self, table: TableId, id: &str) -> String {
        let steady = format!("steady_{id}");
        let is_shared = self.pair(table).is_some_and(|pair| pair.iter().all(|table| table.column(&steady).is_some()));
        if is_shared { steady } else { id.into() }
    }

    /// Like the divisors, for sums that leave out warm-up.
    fn host_divisors(&self) -> [f64; 2] {
        let (steps, warm_up) = (self.total("steps"), self.total("warm_up_steps"));
        [0, 1].map(|side| {
            let ranks = self.sides[side].about.ranks.len().max(1) as f64;
            let share = steps[side].zip(warm_up[side]).map_or(1.0, |(all, warm_up)| 1.0 - warm_up * ranks / all);
            self.divisors[side] * if share > 0.0 { share } else { 1.0 }
        })
    }

    pub(super) fn gpu_causes(&self) -> Vec<Finding> {
        let mut causes: Vec<Cause> =
            [self.idle_cause(), self.kernel_cause(), self.copy_cause()].into_iter().flatten().collect();
        causes.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        let mut findings: Vec<Finding> = self.headline_sentence().into_iter().collect();
        findings.extend(causes.into_iter().map(|cause| cause.finding));
        let steady_kernels = self
            .totals()
            .into_iter()
            .find(|change| change.id == "kernel_ns" && change.percent().is_some_and(|pct| pct.abs() < NOTABLE_PCT));
        if !findings
            .iter()
            .any(|finding| finding.rule == "changed-row" && finding.numbers.contains_key("kernel_change_ns"))
        {
            findings.extend(steady_kernels.as_ref().map(hardly_moved));
        }
        findings
    }

    fn headline_sentence(&self) -> Option<Finding> {
        let headline = self.headline()?;
        let (before, after) = (headline.before?, headline.after?);
        let mut finding = match headline.percent() {
            Some(change) if change.abs() < NOTABLE_PCT => hardly_moved(&headline),
            _ => {
                let sentence = format!("{} {} ({}).", headline.label, moved(before, after), headline.texts()[2]);
                let table = if headline.id == "step_ns" { TableId::STEPS } else { TableId::DEVICES };
                finding("changed-headline", table, sentence, (before, after))
            }
        };
        let waiting = self.device_sums("idle_host_ns").zip(self.device_sums("span_ns"));
        let shares = waiting.map(|(waiting, span)| [0, 1].map(|side| waiting[side] * 100.0 / span[side]));
        if let Some([before, after]) =
            shares.filter(|it| self.pair(TableId::IDLE).is_some() && it.iter().all(|&share| share >= HOST_BOUND_PCT))
        {
            finding.sentence += &format!(
                " It is bound by the host: the GPU waits for launches {} of the time before, and {} after.",
                percent(before),
                percent(after)
            );
        }
        Some(finding)
    }

    fn is_notable(&self, effect: f64) -> bool {
        self.device_sums("span_ns")
            .is_some_and(|[before, after]| effect.abs() * 100.0 > before.max(after) * NOTABLE_PCT)
    }

    /// The rows that move a sum the way that it went, and make up much of that. The largest comes first.
    fn rows_behind(listing: &Listing, change: f64) -> Vec<ChangedRow> {
        let named = listing.table.rows().filter(|&row| listing.table.get(row, "name").is_known());
        let changed = named.filter_map(|row| ChangedRow::of(listing, row));
        changed.filter(|row| row.change() * change.signum() * 100.0 >= change.abs() * CAUSE_PCT).take(2).collect()
    }

    fn idle_cause(&self) -> Option<Cause> {
        let overhead = self.device_sums("idle_profiler_ns").unwrap_or_default();
        let idle = self.device_sums("idle_ns")?;
        let [before, after] = [0, 1].map(|side| idle[side] - overhead[side]);
        let effect = Some(after - before).filter(|&effect| self.is_notable(effect))?;
        let per = self.unit_of_work();
        let mut sentence = format!("Idle time {}{per}", moved(before, after));
        let host = self.device_sums("idle_host_ns").filter(|_| self.pair(TableId::IDLE).is_some());
        if host.is_some_and(|[before, after]| (after - before) / effect > 0.5) {
            sentence += ", mostly in waiting for the host";
        }
        sentence += ".";
        let steady = Self { divisors: self.host_divisors(), ..self.clone() };
        let spans = steady.host_table(TableId::IDLE, &self.steady_column(TableId::IDLE, "total_ns")).map(Listing::new);
        if let Some(spans) = &spans
            && let Some(span) = Self::rows_behind(spans, effect).first()
        {
            sentence += &format!(" The wait for {} {}.", spans.text(span.row, 0), moved(span.before, span.after));
        }
        let table = if spans.is_some() { TableId::IDLE } else { TableId::DEVICES };
        Some(Cause { effect, finding: finding("changed-phase", table, sentence, (before, after)) })
    }

    fn kernel_cause(&self) -> Option<Cause> {
        let name = self
            .leading_table()
            .filter(|name| [TableId::KERNELS, TableId::CLASSES, TableId::OPERATORS].contains(name))?;
        let (listing, total) = (Listing::new(self.table(name)?), self.table_total(TableId::KERNELS)?);
        let (before, after) = (total.before?, total.after?);
        let change = Some(after - before).filter(|change| change.abs() * 100.0 > before.max(after) * NOTABLE_PCT)?;
        // Communication that compute hides changes the kernels' sum, but not the GPU's time.
        let on_gpu = self.device_sums("compute_ns").zip(self.device_sums("communication_exposed_ns"));
        let effect = on_gpu.map_or(change, |(compute, exposed)| compute[1] + exposed[1] - compute[0] - exposed[0]);
        let per = self.unit_of_work();
        let mut sentence = format!("Kernel time {}{per}.", moved(before, after));
        let column = listing.table.column("name")?;
        for row in Self::rows_behind(&listing, change) {
            let name = listing.text(row.row, column);
            let name = if listing.table.id == TableId::CLASSES { capitalised(&name) } else { name };
            let (part, whole) = (duration(row.change().abs()), duration(change.abs()));
            sentence += &match row.change().abs() < change.abs() && part != whole {
                true => format!(" {name} is {part} of those {whole}: it {}.", row.predicate),
                false => format!(" {name} {}.", row.predicate),
            };
        }
        if name == TableId::CLASSES
            && let Some(operators) = self.table(TableId::OPERATORS).map(Listing::new)
            && let Some(operator) = Self::rows_behind(&operators, change).first()
        {
            sentence += &format!(" The operator that changed most is {}.", operators.text(operator.row, 0));
        }
        if effect.abs() * 2.0 < change.abs() {
            sentence += " Most of that runs beside other kernels, so it hardly changes the GPU's time.";
        }
        let finding =
            finding("changed-row", name, sentence, (before, after)).with_numbers(&[("kernel_change_ns", change)]);
        Some(Cause { effect, finding })
    }

    fn copy_cause(&self) -> Option<Cause> {
        let [before, after] = self.device_sums("copies_ns")?;
        let effect = Some(after - before).filter(|&effect| self.is_notable(effect))?;
        let mut sentence =
            format!("Copies with no kernel beside them {}{}.", moved(before, after), self.unit_of_work());
        if let Some(copies) = self.table(TableId::COPIES).map(Listing::new)
            && let Some(copy) = Self::rows_behind(&copies, effect).first()
        {
            sentence += &format!(" {} {}.", copies.text(copy.row, 0), copy.predicate);
        }
        Some(Cause { effect, finding: finding("changed-phase", TableId::DEVICES, sentence, (before, after)) })
    }
}

fn has_hip_calls(table: &Table) -> bool {
    let is_hip = |name: &str| name.strip_prefix("hip").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    table.rows().any(|row| table.get(row, "name").text().is_some_and(is_hip))
}
