//! What a reader can do with a table, and what is written for others to read.

use crate::support::tracedrop;
use tracedrop::table::{Column, Listing, Order, Selection, Table, TableId, Unit, Value};

fn launches() -> Listing {
    let columns = [
        Column::same("name", "Kernel", Unit::Name),
        Column::same("duration_ns", "Duration", Unit::Nanos),
        Column::same("bytes", "Shared memory", Unit::Bytes),
        Column::same("grid_size", "Grid size", Unit::Count),
    ];
    let mut table = Table::new(TableId::LAUNCHES, Order::Given, columns);
    let rows = [
        ("gemm<4, \"a b\">", Some(1100), 1000, 1500),
        ("gemm<4, \"a b\">", Some(50_000), 1024, 2),
        ("Relu", Some(2_000_000), 0, 1000),
        ("copy", None, 0, 1),
    ];
    for (name, duration, bytes, grid) in rows {
        table.push([name.into(), Value::from(duration), bytes.into(), grid.into()]);
    }
    Listing::new(table)
}

fn filtered(filter: &str) -> Selection {
    Selection { filter: filter.into(), ..Selection::default() }
}

#[test]
fn a_comparison_is_read_however_it_is_typed() {
    let cases: [(&str, &[u32]); 17] = [
        ("duration > 50us", &[2]),
        ("DURATION>=50 µs", &[1, 2]),
        ("duration ≥ 0,05ms gemm", &[1]),
        ("duration = 1.1us", &[0]),
        ("duration_ns < 5e4", &[0]),
        ("duration > 0 and duration < 1s", &[0, 1, 2]),
        ("duration != 2MS", &[0, 1]),
        ("duration = \"\"", &[3]),
        ("shared memory >= 1KiB", &[1]),
        ("shared memory >= 1 kB", &[0, 1]),
        ("grid size > 1,000", &[0]),
        ("grid_size >= 1k", &[0, 2]),
        ("kernel = relu", &[2]),
        ("name != Relu", &[0, 1, 3]),
        ("name = \"gemm<4, \"\"a b\"\">\"", &[0, 1]),
        ("gemm<4", &[0, 1]),
        ("", &[0, 1, 2, 3]),
    ];
    for (filter, expected) in cases {
        assert_eq!(launches().rows(&filtered(filter)), expected, "{filter}");
    }
}

#[test]
fn a_comparison_that_is_unclear_says_why_and_keeps_no_row() {
    for (filter, cause) in [
        ("duration > 50", "with its unit"),
        ("duration > 5kB", "with its unit"),
        ("speed > 5", "“speed”"),
        ("duration >", "Give a value"),
    ] {
        let window = launches().window(&filtered(filter), 0, 10);
        assert!(window.rows.is_empty() && window.problem.is_some_and(|problem| problem.contains(cause)), "{filter}");
    }
}

#[test]
fn groups_add_up_the_filtered_rows_and_keep_an_unknown_unknown() {
    let selection = Selection { group: Some("name".into()), ..filtered("name != Relu") };
    let csv = launches().export(&selection, tracedrop::Export::Csv);
    assert_eq!(
        csv,
        "name,rows,total_ns,mean_ns,min_ns,max_ns\n\"gemm<4, \"\"a b\"\">\",2,51100,25550,1100,50000\ncopy,1,,,,\n"
    );
}

#[test]
fn the_report_and_the_markdown_give_a_verdict_and_keep_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    for (name, micros) in [("before", 100), ("after", 150)] {
        let kernel = format!(
            r#"{{"ph":"X","cat":"kernel","name":"<img>","ts":1,"dur":{micros},"args":{{"device":0,"stream":7}}}}"#
        );
        std::fs::write(folder.path().join(name), format!(r#"{{"schemaVersion":1,"traceEvents":[{kernel}]}}"#)).unwrap();
    }
    let run = |command: &str| tracedrop(folder.path(), &command.split(' ').collect::<Vec<_>>());
    assert!(
        run("diff before after --markdown")
            .out
            .starts_with("**Slower. GPU span went from 100 µs to 150 µs (+50.0%).**")
    );
    assert!(run("diff after before --markdown").out.starts_with("**Faster."));
    assert!(run("summary after --markdown").out.contains(r"| \<img\> |"));

    run("report after --baseline before --output report.html");
    let report = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(report.contains(r#"data-total="kernel_ns" data-value="150000" data-baseline="100000""#));
    assert!(report.contains("&lt;img&gt;") && !report.contains("<img>"));
    assert!(run("report after --output after").err.contains("would replace this input"));
}
