//! Findings on what to change in a build.

use super::headers::costly_header;
use super::{Evidence, Finding, Rule};
use crate::base::counted;
use crate::table::{Table, TableId, duration, percent};
use std::collections::BTreeMap;

/// Of the compile time.
const REPEATED_THRESHOLD_PCT: f64 = 5.0;
/// Of the repeated time. With less, sharing one template does little.
const MAIN_TEMPLATE_PCT: f64 = 25.0;
/// Of a unit's time. With more, splitting it mostly repeats its headers.
const HEADER_BOUND_PCT: f64 = 50.0;
/// Of Ninja's last run.
const ALONE_THRESHOLD_PCT: f64 = 10.0;
/// Times the mean of the other units.
const LONG_UNIT_FACTOR: f64 = 2.0;
/// A unit holds a build up only once there are this many cores or fewer.
const MAX_CORES: f64 = 64.0;

pub const RULES: &[Rule] = &[
    Rule {
        tables: &[TableId::HEADERS, TableId::INCLUDES, TableId::TOTALS, TableId::TARGET_TEMPLATES],
        check: costly_header,
    },
    Rule { tables: &[TableId::TEMPLATES, TableId::TOTALS, TableId::TARGET_TEMPLATES], check: repeated_templates },
    Rule { tables: &[TableId::BUILD_STEPS, TableId::TOTALS], check: step_alone },
    Rule { tables: &[TableId::UNITS, TableId::TOTALS, TableId::BUILD_STEPS], check: long_unit },
];

pub(super) fn number(table: &Table, row: usize, column: &str) -> f64 {
    table.get(row, column).number().unwrap_or(0.0)
}

fn largest(table: &Table, column: &str) -> Option<usize> {
    let column = table.column(column)?;
    table.rows().rev().max_by_key(|&row| table.cell(row, column).int())
}

/// Whether a program can make one instantiation of a function serve all units.
fn can_be_shared(templates: &Table, row: usize) -> bool {
    let name = templates.get(row, "name").text().unwrap_or_default();
    // Every unit that needs a class's members must instantiate the class, whatever is declared `extern`.
    let is_function = templates.get(row, "is_class").int() == Some(0);
    let is_standard = name.starts_with("std::") || name.starts_with("__");
    let is_nameless = ["(lambda", "(anonymous", "(unnamed"].iter().any(|mark| name.contains(mark));
    is_function && !is_standard && !is_nameless
}

fn repeated_templates(evidence: &Evidence) -> Option<Finding> {
    // Each target must make its own instantiations, so only those within one repeat.
    let has_targets = evidence.table(TableId::TARGET_TEMPLATES).is_some();
    let table = if has_targets { TableId::TARGET_TEMPLATES } else { TableId::TEMPLATES };
    let templates = evidence.table(table)?;
    // Self times, since inclusive ones overlap.
    let repeated = evidence.sum(table, "self_ns")? - evidence.sum(table, "longest_self_ns")?;
    let share = repeated * 100.0 / evidence.sum(TableId::TOTALS, "compile_ns")?;
    let row = largest(templates, "repeated_ns").filter(|_| share >= REPEATED_THRESHOLD_PCT)?;
    let (units, most) = (number(templates, row, "units"), number(templates, row, "repeated_ns").min(repeated));
    let sentence = format!(
        "{} ({} of the compile time) goes to templates that another unit{} instantiates too. {} repeats the most: {} \
         over {}, with all that it instantiates.",
        duration(repeated),
        percent(share),
        if has_targets { " for the same target" } else { "" },
        evidence.name(table, row, "name")?,
        duration(most),
        counted(units as usize, "unit"),
    );
    let is_for_host = templates.get(row, "target").text().is_none_or(|target| target == "host");
    let advice = if most * 100.0 < repeated * MAIN_TEMPLATE_PCT {
        "No one template explains much of it. A unity build, which compiles several source files as one, shares them."
    } else if is_for_host && can_be_shared(templates, row) {
        "Unless it runs at compile time, call it from one function that is not inline, in one source file. An extern \
         template does the same, but not for a function that is inline or defined in its class. A unity build shares \
         instantiations too."
    } else {
        "Keep the code that uses it out of shared headers, in as few source files as possible. A unity build shares \
         instantiations too."
    };
    let numbers =
        [("repeated_ns", repeated), ("repeated_pct", share), ("template_repeated_ns", most), ("units", units)];
    let finding =
        Finding::new("repeated-templates", TableId::TEMPLATES, sentence, advice, repeated).with_numbers(&numbers);
    match evidence.table(TableId::TEMPLATES)?.find("name", templates.get(row, "name")) {
        Some(listed) => Some(finding.at(evidence, listed)),
        None => Some(finding),
    }
}

/// In a run that did go parallel.
fn step_alone(evidence: &Evidence) -> Option<Finding> {
    let (steps, wall) = (evidence.table(TableId::BUILD_STEPS)?, evidence.sum(TableId::TOTALS, "last_run_ns")?);
    let row = largest(steps, "alone_ns").filter(|_| evidence.sum(TableId::TOTALS, "peak_running") > Some(1.0))?;
    let alone = number(steps, row, "alone_ns");
    let share = Some(alone * 100.0 / wall).filter(|&share| share >= ALONE_THRESHOLD_PCT)?;
    let output = steps.get(row, "name").text()?;
    let (all, last) = (steps.rows().len(), steps.rows().filter(|&row| steps.get(row, "start_ns").is_known()).count());
    let sentence = format!(
        "The build waits for {output}: nothing else runs for {} ({} of the last Ninja run{}).",
        duration(alone),
        percent(share),
        if last < all { format!(", which ran {last} of {}", counted(all, "step")) } else { String::new() },
    );
    let advice = if output.ends_with(".o") || output.ends_with(".obj") {
        "Split its source file, or let it start earlier by removing dependencies that it does not need."
    } else {
        "Make this step faster (for a link, try lld or mold), or remove dependencies that it does not need."
    };
    let numbers = [("alone_ns", alone), ("alone_pct", share), ("last_run_ns", wall)];
    Some(
        Finding::new("step-runs-alone", TableId::BUILD_STEPS, sentence, advice, alone)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}

/// One run of the compiler's driver, which compiles a source file for its targets one after another.
#[derive(Default)]
struct Command {
    /// The row of its unit for the host, or else of its longest.
    row: usize,
    targets: usize,
    total_ns: f64,
    headers_ns: f64,
}

/// Longest first.
fn commands(units: &Table) -> Vec<Command> {
    let mut by_key: BTreeMap<Result<&str, usize>, Command> = BTreeMap::new();
    for row in units.rows() {
        let key = units.get(row, "command").text().ok_or(row);
        let command = by_key.entry(key).or_insert(Command { row, ..Command::default() });
        if units.get(row, "target").text() == Some("host") {
            command.row = row;
        }
        command.targets += 1;
        command.total_ns += number(units, row, "total_ns");
        command.headers_ns += number(units, row, "headers_ns");
    }
    let mut commands: Vec<Command> = by_key.into_values().collect();
    commands.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    commands
}

/// What would happen with enough cores, where no log shows what did.
fn long_unit(evidence: &Evidence) -> Option<Finding> {
    let units = evidence.table(TableId::UNITS).filter(|_| step_alone(evidence).is_none())?;
    let commands = commands(units);
    let [longest, next, ..] = &commands[..] else { return None };
    let compile = evidence.sum(TableId::TOTALS, "compile_ns")?;
    // The totals also count the units that a cut summary does not list.
    let others = evidence.sum(TableId::TOTALS, "units")? - (units.rows().len() - commands.len()) as f64 - 1.0;
    let factor = longest.total_ns * others / (compile - longest.total_ns);
    let cores = (compile / longest.total_ns).ceil();
    let name = units.get(longest.row, "name").text().filter(|_| factor >= LONG_UNIT_FACTOR && cores <= MAX_CORES)?;
    let sentence = format!(
        "With {cores} or more cores the build waits for {name}: it takes {}{}, {factor:.1} times the mean of the \
         other {}.",
        duration(longest.total_ns),
        if longest.targets > 1 { format!(" for {} targets in turn", longest.targets) } else { String::new() },
        if commands.len() < units.rows().len() { "source files" } else { "units" },
    );
    let headers_pct = longest.headers_ns * 100.0 / longest.total_ns;
    let advice = if headers_pct >= HEADER_BOUND_PCT {
        format!(
            "Headers take {} of it, and each part of a split would parse them again. Include fewer, or \
             precompile those that other units use too.",
            percent(headers_pct)
        )
    } else {
        "Split it into several source files, which compile side by side. Each parses its headers again.".into()
    };
    let numbers = [("unit_ns", longest.total_ns), ("factor", factor), ("cores", cores)];
    let finding = Finding::new("long-unit", TableId::UNITS, sentence, &advice, longest.total_ns - next.total_ns);
    Some(finding.with_numbers(&numbers).at(evidence, longest.row))
}
