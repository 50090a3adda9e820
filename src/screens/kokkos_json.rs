//! Writes a run as Kokkos Tools' `kp_json_writer` does, for the scripts that read its JSON.

use crate::run::Run;
use crate::store::{AnswerError, TableCache};
use crate::table::{Table, TableId};

struct Row<'a> {
    name: &'a str,
    kind: &'a str,
    calls: i64,
    seconds: f64,
}

/// C's `%g`.
fn general(number: f64) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let scientific = format!("{number:.5e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, exponent @ -4..6)) => trimmed(&format!("{number:.*}", (5 - exponent) as usize)),
        Some((digits, exponent)) => format!("{}e{exponent:+03}", trimmed(digits)),
        None => "0".into(),
    }
}

/// Longest first. Nothing if a row is not a timer's.
fn rows(table: &Table) -> Option<Vec<Row<'_>>> {
    let row = |row| {
        let (name, kind) = (table.get(row, "name").text()?, table.get(row, "kind").text()?);
        Some(Row { name, kind, calls: table.get(row, "calls").int()?, seconds: table.get(row, "seconds").number()? })
    };
    let mut rows: Vec<Row> = (0..table.len()).map(row).collect::<Option<_>>()?;
    rows.sort_by(|a, b| b.seconds.total_cmp(&a.seconds).then((a.name, a.kind).cmp(&(b.name, b.kind))));
    Some(rows)
}

fn list(rows: &[Row]) -> String {
    let entry = |row: &Row| {
        format!(
            "    {{\n      \"kernel-name\": {},\n      \"call-count\": {},\n      \"total-time\": {},\n      \
             \"time-per-call\": {},\n      \"kernel-type\": \"{}{}\"\n    }}",
            serde_json::Value::from(row.name),
            row.calls,
            general(row.seconds),
            general(row.seconds / row.calls.max(1) as f64),
            if row.kind == "region" { "" } else { "PARALLEL_" },
            row.kind.to_ascii_uppercase().escape_default(),
        )
    };
    format!("[\n{}\n  ]", rows.iter().map(entry).collect::<Vec<_>>().join(",\n"))
}

pub fn kokkos_json(cache: &mut TableCache, run: &Run) -> Result<String, AnswerError> {
    let listings = cache.tables(run, &[TableId::TOTALS, TableId::REGIONS, TableId::KERNELS])?;
    let refuse = |cause: &str| {
        AnswerError::Failed(format!("{}: {cause} Give the Kokkos timer's .dat files, table or JSON.", run.about.name))
    };
    let totals = &listings[0].table;
    let app = totals.rows().next().and_then(|row| totals.get(row, "app_seconds").number());
    let app = app.ok_or_else(|| refuse("It does not tell a Kokkos application's time, which this JSON needs."))?;
    let (regions, kernels) = rows(&listings[1].table)
        .zip(rows(&listings[2].table))
        .ok_or_else(|| refuse("Some of its rows were cut, or come from another profiler."))?;
    let inside = kernels.iter().fold(0.0, |sum, row| sum + row.seconds);
    let members = [
        ("total-app-time", general(app)),
        ("total-kernel-time", general(inside)),
        ("total-non-kernel-time", general(app - inside)),
        ("percent-in-kernels", general(100.0 * inside / app)),
        ("unique-kernel-calls", kernels.iter().map(|row| i128::from(row.calls)).sum::<i128>().to_string()),
        ("region-data", list(&regions)),
        ("kernel-data", list(&kernels)),
    ];
    Ok(format!("{{\n{}\n}}\n", members.map(|(key, value)| format!("  \"{key}\" : {value}")).join(",\n")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_written_as_c_writes_them() {
        let written = [0.0, 100.0, 0.0001, 0.0000700951, 999_999.5, 123_456.4, -0.25, f64::NAN].map(super::general);
        assert_eq!(written, ["0", "100", "0.0001", "7.00951e-05", "1e+06", "123456", "-0.25", "0"]);
    }
}
