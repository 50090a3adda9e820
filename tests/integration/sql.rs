//! SQL over the tables of a run.

use crate::support::{Opened, Scratch, corpus_cases, open, open_bytes, open_files, tracedrop};
use crate::traces::*;
use serde_json::{Value, json};
use tracedrop::Export;
use tracedrop::base::Interrupt;
use tracedrop::table::{Selection, Sort, TableId, sql_name};
use tracedrop::view::{Reply, Request, Rows, sql_examples, sql_tables};

fn query(run: &mut Opened, text: &str) -> Value {
    let result = run.0.sql(0, text, Export::Json).unwrap_or_else(|error| panic!("{text}: {error}"));
    serde_json::from_str(&result).unwrap()
}

fn error(run: &mut Opened, text: &str) -> String {
    run.0.sql(0, text, Export::Json).expect_err(text).to_string()
}

fn two_ranks(seed: u64) -> Opened {
    open_files((0..2).map(|at| (format!("{at}.json"), rank(at, 2, &random_events(seed + u64::from(at))))))
}

#[test]
fn every_table_has_the_rows_of_its_export() {
    let mut run = two_ranks(1);
    let tables = sql_tables(&run.0.runs()[0]);
    assert!([TableId::LAUNCHES, TableId::EVENTS, TableId::OPERATOR_SHAPES].iter().all(|id| tables.contains(id)));
    for table in tables {
        let mut exported = run.rows(table.as_str());
        for path in exported.iter_mut().filter_map(|row| row.get_mut("path")) {
            let names: Vec<&str> = path.as_array().unwrap().iter().filter_map(Value::as_str).collect();
            *path = names.join(" > ").into();
        }
        assert_eq!(query(&mut run, &format!("select * from {}", sql_name(table))), json!(exported), "{table}");
    }
}

#[test]
fn events_are_the_host_spans_and_add_up_as_spans_do_under_a_filter() {
    let events =
        [step(1, 10.0, 100.0), host("cpu_op", "aten::mm", 20.0, 30.0, ""), call(25.0, 1), kernel("k", 40.0, 5.0)];
    let mut run = open_bytes(trace(&events));
    assert_eq!(
        query(&mut run, "select name, start_ns, duration_ns, kind, parent, depth from events where depth > 0"),
        json!([
            {"name": "aten::mm", "start_ns": 10_000, "duration_ns": 30_000, "kind": "operator", "parent": "ProfilerStep#1", "depth": 1},
            {"name": "cudaLaunchKernel", "start_ns": 15_000, "duration_ns": 1000, "kind": "call", "parent": "aten::mm", "depth": 2},
        ])
    );
    run.0.runs()[0].settings.filter.range = Some((20_000, 60_000));
    let sums = query(&mut run, "select name, sum(duration_ns) as ns from events group by name");
    assert_eq!(sums, json!([{"name": "ProfilerStep#1", "ns": 40_000}, {"name": "aten::mm", "ns": 20_000}]));
    assert_eq!(sums, query(&mut run, "select name, total_ns as ns from spans order by name"));
}

/// SQLite's own copy of the rows is the reference for our lookups and orders.
#[test]
fn lookups_and_orders_agree_with_a_plain_copy() {
    let queries = [
        "select name, operator, count(*) n, sum(duration_ns) ns from L group by name, operator order by 1, 2",
        "select operator, stream, id from L order by operator, stream, id",
        "select id from L order by name desc, id",
        "select name, count(*) n from L group by name order by name desc",
        "select name, stream, count(*) n from L group by name, stream order by name, stream desc",
        "select name, max(id) last from L group by name order by last desc",
        "select distinct operator from L order by operator collate nocase",
        "select id from L where rank = '1' and stream = 2.0 and name = 'gemm_1' order by id",
        "select id from L where name = 'GEMM_1' collate nocase order by id",
        "select id from L where operator is null or stream in (0, 2) order by id",
        "select stream, count(*) n from L where name in ('gemm_1', 'gemm_2', 'gemm_3') group by stream order by 1",
        "select a.id, b.id other from L a join L b on b.id = a.id + 1 order by 1",
        "select a.id, count(b.id) n from L a left join L b on b.operator is a.operator and b.rank = a.rank group by 1 order by 1",
        "select a.id, count(*) n from L a join L b on b.name > a.name and b.duration_ns <= a.duration_ns / 1.5 group by 1 order by 1",
        "select l.id, count(*) n from E e join L l on l.rank = e.rank and l.start_ns between e.start_ns and e.start_ns + e.duration_ns group by 1 order by 1",
        "select a.name, (select count(*) from K b where b.mean_ns < a.mean_ns) n from K a order by mean_ns, name",
    ];
    let copies = "with L as materialized (select * from launches), E as materialized (select * from events), \
        K as materialized (select * from kernels) ";
    for seed in 0..4 {
        let mut run = two_ranks(seed * 2);
        for text in queries {
            let direct = text.replace(" L ", " launches ").replace(" E ", " events ").replace(" K ", " kernels ");
            assert_eq!(query(&mut run, &direct), query(&mut run, &format!("{copies}{text}")), "{text}");
        }
        let plan = query(&mut run, "explain query plan select name, count(*) from launches group by name").to_string();
        assert!(plan.contains("VIRTUAL TABLE") && !plan.contains("B-TREE"), "{plan}");
        let largest_first = "explain query plan select name, count(*) n from launches group by name order by n desc";
        let plan = query(&mut run, largest_first).to_string();
        assert!(plan.contains("B-TREE FOR ORDER BY") && !plan.contains("B-TREE FOR GROUP BY"), "{plan}");
    }
}

#[test]
fn a_result_keeps_every_value_and_name() {
    let mut run = open_bytes(trace(&[kernel("=k", 1.0, 2.0), kernel("=k", 5.0, 4.0), kernel("=k", 10.0, 9.0)]));
    assert_eq!(
        query(&mut run, "select 9007199254740993 a, 1 b, null c, x'0aff' a union all select 1, 'two', 0.5, 3"),
        json!([{"a": 9_007_199_254_740_993i64, "b": "1", "c": null, "a_2": "0AFF"}, {"a": 1, "b": "two", "c": 0.5, "a_2": "3"}])
    );
    assert_eq!(
        query(
            &mut run,
            "select median(duration_ns) m, percentile(duration_ns, 75) p, round(stddev(duration_ns)) s, sqrt(16) r from launches"
        ),
        json!([{"m": 4000, "p": 6500, "s": 3606, "r": 4}])
    );
    let sums = "select name, sum(duration_ns), sum(duration_ns) / 1000, count(*) as tiny_pct from launches";
    let markdown = run.0.sql(0, sums, Export::Markdown).unwrap();
    assert!(markdown.ends_with("| =k | 15.0 µs | 15 | 3.0% |\n"), "{markdown}");
    assert_eq!(run.0.sql(0, "select name from KERNELS; -- done", Export::Csv).unwrap(), "name\n'=k\n");
}

#[test]
fn the_schema_can_be_asked_for() {
    let mut run = two_ranks(1);
    let listed = query(&mut run, "select count(*) n from sqlite_master");
    assert_eq!(listed, json!([{"n": sql_tables(&run.0.runs()[0]).len()}]));
    for text in ["pragma table_info(launches)", "select * from pragma_table_info('launches')"] {
        assert_eq!(query(&mut run, text)[0]["name"], "id", "{text}");
    }
    assert_eq!(query(&mut run, "select sum(value) n from json_each('[2, 3]')"), json!([{"n": 5}]));
}

#[test]
fn a_query_only_reads() {
    let (scratch, mut run) = (Scratch::new(), two_ranks(1));
    let file = scratch.path().join("other.db");
    let statements = [
        "delete from kernels".into(),
        "update launches set name = 'x' returning id".into(),
        "drop table kernels".into(),
        "create temp table copy as select * from kernels".into(),
        "pragma query_only = off".into(),
        "begin".into(),
        format!("attach '{}' as other", file.display()),
        format!("vacuum into '{}'", file.display()),
    ];
    for statement in statements {
        let message = error(&mut run, &statement);
        assert!(message.contains("A query can only read"), "{statement}: {message}");
    }
    assert!(error(&mut run, "select load_extension('x')").contains("not authorized"));
    assert!(error(&mut run, "select readfile('x')").contains("no such function"));
    assert!(!file.exists());
}

#[test]
fn an_error_has_sqlites_message_and_the_place() {
    let mut run = two_ranks(1);
    assert_eq!(
        error(&mut run, "select 'é',\n  'é', nope\nfrom kernels"),
        "no such column: nope, at line 2, column 8:\n  'é', nope\n       ^"
    );
    assert!(error(&mut run, "select 1; selec 2").contains("syntax error, at line 1, column 11"));
    assert!(error(&mut run, r#"select "nope" from kernels"#).contains("no such column"));
    assert!(error(&mut run, "select * from waves").starts_with("no such table: waves. This run has: "));
    assert!(error(&mut run, "select * from baseline.kernels").contains("There is no baseline"));
    assert!(error(&mut run, "select 1; select 2").contains("one statement"));
    assert!(error(&mut run, " -- nothing").contains("empty"));
    let mut summary = open_bytes(run.0.summary_json(None).unwrap());
    assert!(error(&mut summary, "select * from launches").contains("A summary holds no single events"));
}

#[test]
fn a_runaway_query_stops_and_the_run_stays() {
    let mut run = two_ranks(1);
    let interrupt = Interrupt::default();
    run.0.set_interrupt(&interrupt);
    let stopper = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        interrupt.request();
    });
    let endless = "with recursive up(n) as (select 1 union all select n + 1 from up) select count(*) from up";
    assert_eq!(error(&mut run, endless), "It was interrupted.");
    stopper.join().unwrap();
    run.0.set_interrupt(&Interrupt::default());
    assert_eq!(query(&mut run, "select count(distinct rank) n from launches"), json!([{"n": 2}]));
}

#[test]
fn the_command_line_joins_a_baseline_under_the_same_filter() {
    let scratch = Scratch::new();
    scratch.write("before.json", trace(&async_steps(&[100.0, 200.0, 300.0])));
    scratch.write("after.json", trace(&async_steps(&[100.0, 250.0, 900.0])));
    let change =
        "select a.id, a.duration_ns - b.duration_ns as change_ns from launches a join baseline.launches b using (id)";
    let arguments = ["sql", change, "after.json", "--baseline", "before.json", "--step", "ProfilerStep#2", "--csv"];
    assert_eq!(tracedrop(scratch.path(), &arguments).out, "id,change_ns\n1,50000\n");
    assert!(tracedrop(scratch.path(), &arguments[..7]).out.contains("50.0 µs"));
    let failed = tracedrop(scratch.path(), &["sql", "-- why\nselect nope", "after.json"]);
    assert_eq!((failed.status, failed.out.as_str()), (2, ""));
    assert!(failed.err.starts_with("error: no such column: nope, at line 2"), "{}", failed.err);
}

#[test]
fn a_selection_opens_as_a_query_with_the_same_rows() {
    let mut run = open_bytes(trace(&[random_events(3), vec![kernel("it's a GEMM", 5.0, 1.0)]].concat()));
    let filtered = |filter: &str| Selection { filter: filter.into(), ..Selection::default() };
    let sort = Some(Sort { column: "duration_ns".into(), descending: true });
    let matching = vec![("operator".into(), String::new()), ("stream".into(), "7".into())];
    let selections = [
        (TableId::LAUNCHES, Selection { sort, ..filtered("gemm duration < 20us") }),
        (TableId::LAUNCHES, Selection { matching, ..filtered("it's") }),
        (TableId::LAUNCHES, filtered("operator != op1 stream >= 1 name = GEMM_1")),
        (TableId::LAUNCHES, Selection { group: Some("operator".into()), ..filtered("1") }),
        (TableId::KERNELS, Selection { columns: vec!["name".into(), "p95_ns".into()], ..filtered("calls > 1") }),
    ];
    for (table, selection) in selections {
        let (whole, rows) = (run.0.runs()[0].clone(), Rows { selection, ..Rows::of(table) });
        let text = run.0.text(&Request::AsSql { run: whole.clone(), rows: rows.clone() }).unwrap();
        let mut cells = |rows: Rows| -> Vec<Vec<String>> {
            let request = Request::Window { run: whole.clone(), rows, offset: 0, count: 100 };
            let Ok(Reply::Window(window)) = run.0.ask(&request) else { panic!("{text}") };
            window.rows.into_iter().map(|row| row.cells.into_iter().map(|cell| cell.exact).collect()).collect()
        };
        let shown = cells(rows);
        assert!(!shown.is_empty(), "{text}");
        assert_eq!(cells(Rows::of_query(&text)), shown, "{text}");
    }
}

#[test]
fn every_example_runs_on_the_runs_that_it_is_offered_for() {
    let mut sessions = vec![two_ranks(1), open_bytes(rank(0, 2, &async_steps(&[100.0; 3])))];
    for family in ["clang-build", "kokkos", "nsight", "thread-trace", "xla"] {
        sessions.extend(corpus_cases(family).first().map(|(folder, _)| open(&[folder])));
    }
    for mut session in sessions {
        let mut run = session.0.runs()[0].clone();
        run.baseline = Some(Box::new(run.clone()));
        assert!(!sql_examples(&run).is_empty(), "{}", run.about.name);
        for example in sql_examples(&run) {
            let request =
                Request::Window { run: run.clone(), rows: Rows::of_query(example.query), offset: 0, count: 5 };
            let reply = session.0.ask(&request);
            assert!(matches!(reply, Ok(Reply::Window(_))), "{} on {}: {reply:?}", example.title, run.about.name);
        }
    }
}

#[test]
fn a_launch_carries_its_class_operator_range_step_and_rank() {
    let around = [
        step(4, 10.0, 100.0),
        host("user_annotation", "forward", 15.0, 50.0, ""),
        host("cpu_op", "aten::mm", 20.0, 30.0, ""),
    ];
    let mut run = open_bytes(rank(3, 8, &[&around[..], &launched("sgemm", 25.0, 40.0, 5.0)].concat()));
    assert_eq!(
        query(
            &mut run,
            "select class, operator, range, step, rank from launches where range = 'forward' group by range"
        ),
        json!([{"class": "matmul", "operator": "aten::mm", "range": "forward", "step": "ProfilerStep#4", "rank": 3}])
    );
}
