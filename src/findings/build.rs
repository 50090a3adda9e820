//! Findings on what to change in a build.

use super::{Evidence, Finding, Rule};
use crate::display::{counted, duration, percent};
use crate::table::Table;

/// Of the compile time.
const HEADER_THRESHOLD_PCT: f64 = 5.0;
const REPEATED_THRESHOLD_PCT: f64 = 5.0;
/// A header that spends this much of its time in one include is only the way to it.
const PASSED_ON_PCT: f64 = 80.0;
/// Of Ninja's last run.
const ALONE_THRESHOLD_PCT: f64 = 10.0;
/// Times the mean of the other units.
const LONG_UNIT_FACTOR: f64 = 2.0;
/// A unit holds a build up only once there are this many cores or fewer.
const MOST_CORES: f64 = 64.0;
/// Where libraries are installed. What their headers include is not the user's to change.
const INSTALLED: [&str; 6] = ["/usr/", "/opt/", ".sdk/", "Program Files", "/nix/store/", "/include/c++/"];

pub const RULES: &[Rule] = &[
    Rule { tables: &["headers", "includes", "totals"], check: costly_header },
    Rule { tables: &["templates", "totals"], check: repeated_templates },
    Rule { tables: &["build-steps", "totals"], check: step_alone },
    Rule { tables: &["units", "totals", "build-steps"], check: long_unit },
];

fn number(table: &Table, row: usize, column: &str) -> f64 {
    table.get(row, column).number().unwrap_or(0.0)
}

fn largest(table: &Table, column: &str) -> Option<usize> {
    let column = table.column(column)?;
    table.rows().rev().max_by_key(|&row| table.cell(row, column).int())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_installed(path: &str) -> bool {
    INSTALLED.iter().any(|place| path.contains(place))
}

fn costly_header(evidence: &Evidence) -> Option<Finding> {
    let (headers, includes) = (evidence.table("headers")?, evidence.table("includes")?);
    let (mut row, mut passed) = (headers.rows().next()?, Vec::new());
    let mut header = headers.get(row, "name").text()?;
    // Both tables come longest first, so the first row that matches is the costliest.
    while !is_installed(header)
        && !passed.contains(&row)
        && let Some(include) = includes.find("includer", header.into())
        && number(includes, include, "total_ns") * 100.0 >= number(headers, row, "total_ns") * PASSED_ON_PCT
    {
        passed.push(row);
        header = includes.get(include, "name").text()?;
        row = headers.find("name", header.into())?;
    }
    let (total, compile) = (number(headers, row, "total_ns"), evidence.sum("totals", "compile_ns")?);
    let share = Some(total * 100.0 / compile).filter(|&share| share >= HEADER_THRESHOLD_PCT)?;
    let include = includes.find("name", header.into())?;
    let (name, through_ns, units) =
        (file_name(header), number(includes, include, "total_ns"), number(headers, row, "units"));
    let includer = includes.get(include, "includer").text();
    let (way, advice) = match includer.map(file_name) {
        Some(library) if includer.is_some_and(is_installed) => {
            (format!("through {library}"), format!("Precompile {library}, or include it in fewer source files."))
        }
        Some(includer) => (
            format!("through {includer}"),
            format!(
                "Take {name} out of {includer}: declare what it needs there, and include {name} in the source files that use it. Or precompile it."
            ),
        ),
        None => (
            "by the source files themselves".into(),
            format!("Precompile {name}, or include smaller headers in its place."),
        ),
    };
    let mostly = match through_ns * 100.0 / total {
        99.0.. => "",
        50.0.. => "mostly ",
        _ => "partly ",
    };
    let sentence = format!(
        "{name}, included {mostly}{way}, takes {} of the compile time ({} in {}).",
        percent(share),
        duration(total),
        counted(units as usize, "unit"),
    );
    let numbers = [("header_ns", total), ("header_pct", share), ("through_ns", through_ns), ("units", units)];
    Some(Finding::new("costly-header", "headers", sentence, &advice, total).with_numbers(&numbers).at(evidence, row))
}

fn repeated_templates(evidence: &Evidence) -> Option<Finding> {
    let templates = evidence.table("templates")?;
    // Self times, since inclusive ones overlap.
    let repeated = evidence.sum("templates", "self_ns")? - evidence.sum("templates", "longest_self_ns")?;
    let share = repeated * 100.0 / evidence.sum("totals", "compile_ns")?;
    let row = largest(templates, "repeated_ns").filter(|_| share >= REPEATED_THRESHOLD_PCT)?;
    let (units, most) = (number(templates, row, "units"), number(templates, row, "repeated_ns"));
    let sentence = format!(
        "{} ({} of the compile time) goes to templates that another unit instantiates too. {} repeats the most: {} over {}, with all that it instantiates.",
        duration(repeated),
        percent(share),
        evidence.name("templates", row, "name")?,
        duration(most),
        counted(units as usize, "unit"),
    );
    let advice = "Declare it as an extern template and instantiate it in one source file, or call it from a function that is \
                  not inline. A unity build shares instantiations too.";
    let numbers =
        [("repeated_ns", repeated), ("repeated_pct", share), ("template_repeated_ns", most), ("units", units)];
    let finding = Finding::new("repeated-templates", "templates", sentence, advice, repeated);
    Some(finding.with_numbers(&numbers).at(evidence, row))
}

/// In a run that did go parallel.
fn step_alone(evidence: &Evidence) -> Option<Finding> {
    let (steps, wall) = (evidence.table("build-steps")?, evidence.sum("totals", "last_run_ns")?);
    let row = largest(steps, "alone_ns").filter(|_| evidence.sum("totals", "peak_running") > Some(1.0))?;
    let alone = number(steps, row, "alone_ns");
    let share = Some(alone * 100.0 / wall).filter(|&share| share >= ALONE_THRESHOLD_PCT)?;
    let sentence = format!(
        "The build waits for {}: nothing else runs for {} ({} of the last Ninja run).",
        steps.get(row, "name").text()?,
        duration(alone),
        percent(share),
    );
    let advice = "Split it, or let it start earlier by removing dependencies that it does not need.";
    let numbers = [("alone_ns", alone), ("alone_pct", share), ("last_run_ns", wall)];
    Some(
        Finding::new("step-runs-alone", "build-steps", sentence, advice, alone)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}

/// What would happen with enough cores, where no log shows what did.
fn long_unit(evidence: &Evidence) -> Option<Finding> {
    let units = evidence.table("units").filter(|units| units.rows().len() > 1 && step_alone(evidence).is_none())?;
    let (longest, next) = (number(units, 0, "total_ns"), number(units, 1, "total_ns"));
    let (compile, count) = (evidence.sum("totals", "compile_ns")?, evidence.sum("totals", "units")?);
    let (factor, cores) = (longest * (count - 1.0) / (compile - longest), (compile / longest).ceil());
    let name = units.get(0, "name").text().filter(|_| factor >= LONG_UNIT_FACTOR && cores <= MOST_CORES)?;
    let sentence = format!(
        "With {cores} or more cores the build waits for {name}: it takes {}, {factor:.1} times the mean of the other units.",
        duration(longest),
    );
    let advice = "Split it into several source files, so that its instantiations compile side by side.";
    let numbers = [("unit_ns", longest), ("factor", factor), ("cores", cores)];
    Some(Finding::new("long-unit", "units", sentence, advice, longest - next).with_numbers(&numbers).at(evidence, 0))
}
