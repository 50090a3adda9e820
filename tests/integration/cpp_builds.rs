//! C++ build folders: Clang, lld and Ninja.

use crate::damage::survives_damage;
use crate::support::{Opened, Scratch, corpus_cases, fixture, open, open_bytes, refusal, tracedrop};
use serde_json::{Value, json};
use tracedrop::run::Route;
use tracedrop::table::TableId;
use tracedrop::view::{Content, Reply, Request, Rows};
use tracedrop::{Grouping, Session};

const MS: i64 = 1_000_000;

/// A span's name, detail, start and duration in milliseconds. Children come first, as Clang writes them.
type Span<'a> = (&'a str, &'a str, i64, i64);

fn trace(spans: &[Span], totals: &[(&str, i64)]) -> String {
    let mut events = Vec::new();
    for &(name, detail, start, duration) in spans {
        let event = |ph, ms: i64| json!({"pid": 1, "tid": 1, "ph": ph, "ts": ms * 1000, "name": name});
        let (mut first, mut last) =
            (event(if name == "Source" { "b" } else { "X" }, start), event("e", start + duration));
        first["args"] = json!({"detail": detail});
        if name == "Source" {
            (first["cat"], last["cat"], first["id"], last["id"]) = (name.into(), name.into(), 0.into(), 0.into());
            events.extend([first, last]);
        } else {
            first["dur"] = (duration * 1000).into();
            events.push(first);
        }
    }
    for (tid, (name, ms)) in (2..).zip(totals) {
        events
            .push(json!({"pid": 1, "tid": tid, "ph": "X", "ts": 0, "dur": ms * 1000, "name": format!("Total {name}")}));
    }
    events.push(json!({"pid": 1, "tid": 1, "ph": "M", "ts": 0, "name": "process_name", "args": {"name": "clang"}}));
    json!({"traceEvents": events}).to_string()
}

fn unit(spans: &[Span], total: i64) -> String {
    trace(spans, &[("ExecuteCompiler", total), ("Frontend", total)])
}

const HEAVY: &[Span] = &[
    ("Source", "/usr/bin/../include/big.hpp", 0, 45),
    ("Source", "./src/config.h", 0, 50),
    ("InstantiateClass", "lib::List<int, 1>", 60, 10),
    ("InstantiateClass", "lib::List<int, 2>", 60, 10),
    ("InstantiateFunction", "run<lib::List<int, 2>>", 55, 30),
];

fn build(files: &[(&str, String)]) -> Opened {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

fn two_heavy_units() -> Opened {
    build(&[
        ("a/CMakeFiles/a.dir/util.cpp.json", unit(HEAVY, 100)),
        ("b/CMakeFiles/b.dir/util.cpp.json", unit(HEAVY, 110)),
    ])
}

/// The exact cells of the panel with this title, in the details of a table's row.
fn panel(session: &mut Session, table: &str, row: usize, title: &str) -> Vec<Vec<String>> {
    let run = session.runs()[0].clone();
    let request = Request::Window { run: run.clone(), rows: Rows::of(TableId::named(table)), offset: row, count: 1 };
    let Ok(Reply::Window(window)) = session.ask(&request) else { panic!("no window") };
    let place = Route { table: Some(TableId::named(table)), row: Some(window.rows[0].key.clone()) };
    let Ok(Reply::Screen(screen)) = session.ask(&Request::Screen { run, place }) else { panic!("no screen") };
    let Content::Grid { first, .. } = screen.blocks.into_iter().find(|it| it.title == title).unwrap().content else {
        panic!("no grid")
    };
    first.rows.iter().map(|row| row.cells[..2].iter().map(|cell| cell.exact.clone()).collect()).collect()
}

#[test]
fn nested_time_counts_once() {
    let mut build = two_heavy_units();
    let ids = ["name", "calls", "total_ns", "self_ns", "units"];
    assert_eq!(
        build.columns("templates", &ids),
        json!([
            ["run<lib::List<int, 2>>", 2, 60 * MS, 40 * MS, 2],
            ["lib::List<int, 1>", 2, 20 * MS, 20 * MS, 2],
            ["lib::List<int, 2>", 2, 20 * MS, 0, 2],
        ])
    );
    assert_eq!(build.columns("template-sets", &ids)[1], json!(["lib::List<$>", 4, 20 * MS, 20 * MS, 2]));
    assert_eq!(build.columns("namespaces", &["name", "self_ns"]), json!([["(global)", 40 * MS], ["lib", 20 * MS]]));
    let shapes = build.columns("templates", &["namespace", "template", "arguments", "nesting", "repeated_ns"]);
    assert_eq!(shapes[0], json!(["(global)", "run", 1, 2, 30 * MS]));
    assert_eq!(
        build.columns("headers", &ids),
        json!([["src/config.h", 2, 100 * MS, 10 * MS, 2], ["/usr/include/big.hpp", 2, 90 * MS, 90 * MS, 2]])
    );
}

#[test]
fn rows_open_their_details_even_after_eviction() {
    let Opened(_, Some(scratch)) = two_heavy_units() else { unreachable!() };
    for budget in [0, usize::MAX] {
        let session = &mut Session::open_with(&[scratch.path()], Grouping::Together, budget, &|_, _| {}).unwrap();
        assert_eq!(panel(session, "units", 0, "Headers")[0], ["src/config.h", "50000000"]);
        assert_eq!(panel(session, "headers", 1, "Include chains that bring it in"), [["config.h", "90000000"]]);
        assert_eq!(panel(session, "templates", 0, "What it instantiates in turn"), [["lib::List<int, 2>", "20000000"]]);
        let units = panel(session, "template-sets", 1, "Units that instantiate it");
        assert_eq!(units, [["a/util.cpp", "10000000"], ["b/util.cpp", "10000000"]]);
    }
}

#[test]
fn a_missing_total_is_left_out_and_a_negative_residual_is_a_notice() {
    let mut unit = open_bytes(trace(&[], &[("ExecuteCompiler", 10), ("Frontend", 4), ("InstantiateFunction", 5)]));
    let names: Vec<Value> =
        unit.rows("phases").iter().map(|row| row["path"].as_array().unwrap().last().unwrap().clone()).collect();
    assert_eq!(names, ["ExecuteCompiler", "ExecuteCompiler_Other", "Frontend", "InstantiateFunction"]);
    assert_eq!(unit.columns("units", &["frontend_ns", "backend_ns"]), json!([[4 * MS, null]]));
    assert_eq!(unit.notice_codes(), ["negative-residual"]);
}

#[test]
fn functions_are_demangled_and_split_by_stage() {
    let spans =
        [("PassManager<Function>", "_Z1fi", 0, 3), ("OptFunction", "_Z1fi", 5, 2), ("OptFunction", "?g@@YAHH@Z", 8, 1)];
    let mut unit = open_bytes(trace(&spans, &[("ExecuteCompiler", 10), ("Optimizer", 4)]));
    assert_eq!(
        unit.columns("functions", &["name", "total_ns", "optimizer_ns", "codegen_ns"]),
        json!([["f(int)", 5 * MS, 3 * MS, 2 * MS], ["int __cdecl g(int)", MS, 0, MS]])
    );
    let mut old = open_bytes(trace(&spans[1..2], &[("ExecuteCompiler", 10)]));
    assert_eq!(old.columns("functions", &["total_ns", "optimizer_ns"]), json!([[2 * MS, null]]));
}

#[test]
fn device_traces_have_their_architecture_and_their_source() {
    let scratch = Scratch::new();
    for file in std::fs::read_dir(fixture("cpp-build/hip/CMakeFiles/gemm.dir")).unwrap().map(Result::unwrap) {
        scratch
            .write(&format!("CMakeFiles/gemm.dir/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    let command = "clang++ -o \"CMakeFiles\\gemm.dir\\gemm_f64.hip.obj\" -c x";
    scratch.write(
        "compile_commands.json",
        json!([{"directory": "C:\\b", "command": command, "file": "..\\k.hip"}]).to_string(),
    );
    let mut units = open(&[scratch.path()]).rows("units");
    units.sort_by_key(|unit| unit["target"].to_string());
    let facts: Vec<_> = units.iter().map(|unit| json!([unit["target"], unit["source"]])).collect();
    assert_eq!(facts, [json!(["gfx942", "C:/k.hip"]), json!(["host", "C:/k.hip"])]);
}

#[test]
fn a_broken_trace_costs_only_itself_and_is_named() {
    let good = unit(HEAVY, 100);
    for length in [0, 10, good.len() / 2, good.find("Total Frontend").unwrap()] {
        let mut build = build(&[("good.cpp.json", good.clone()), ("bad.cpp.json", good[..length].into())]);
        assert_eq!(build.0.run_names().len(), 1);
        assert_eq!(build.columns("units", &["name", "total_ns"]), json!([["good.cpp", 100 * MS]]));
        let notices = build.0.notices(0);
        assert!(
            notices.iter().any(|it| it.code == "unreadable-file" && it.file.ends_with("bad.cpp.json")),
            "{notices:?}"
        );
    }
}

#[test]
fn each_build_root_is_a_run_without_probes_or_other_files() {
    let (unit, log) = (|| unit(&[], 10), || "# ninja log v5\n0\t10\t0\ta.o\tff\n".to_owned());
    let mut one = build(&[
        (".ninja_log", log()),
        ("a.json", unit()),
        ("a.o", "\x7fELF".into()),
        ("data.json", "{\"a\": 1}".into()),
        ("_deps/fmt/.ninja_log", log()),
        ("_deps/fmt/b.json", unit()),
        ("CMakeFiles/3.30.1/CompilerIdCXX/a-CMakeCXXCompilerId.json", unit()),
    ]);
    assert_eq!(one.columns("units", &["trace"]), json!([["_deps/fmt/b.json"], ["a.json"]]));
    assert_eq!(one.notice_codes(), ["cmake-probes", "nested-ninja-log", "unrelated-files"]);
    let marked = build(&[
        ("debug/.ninja_log", log()),
        ("debug/a.json", unit()),
        ("release/build.ninja", "x".into()),
        ("release/b.json", unit()),
    ]);
    assert_eq!(marked.0.run_names().len(), 2);
    assert_eq!(build(&[("before/a.json", unit()), ("after/a.json", unit())]).0.run_names().len(), 2);
    assert_eq!(build(&[("core/a.json", unit()), ("io/b.json", unit())]).0.run_names().len(), 1);
    assert!(refusal(r#"[{"directory": "/b", "command": "cc", "file": "a.c"}]"#).contains("-ftime-trace"));
}

fn ninja_log(steps: &[(i64, i64, i64, &str)]) -> String {
    let line = |&(began, start, end, output): &(i64, i64, i64, &str)| {
        format!("{start}\t{end}\t{}\t{output}\t{}\r\n", (1_800_000_000_000 + began + start) * MS, output.len())
    };
    "# ninja log v7\r\n".to_owned() + &steps.iter().map(line).collect::<String>()
}

#[test]
fn the_clock_parts_ninja_runs_whose_end_times_never_go_down() {
    let log = ninja_log(&[(0, 0, 100, "a"), (500, 0, 200, "bb"), (500, 0, 1000, "ccc"), (500, 0, 1000, "ddd")]);
    let mut build = open_bytes(log + "12\t13");
    assert_eq!(
        build.columns("build-steps", &["name", "duration_ns", "alone_ns", "other_outputs"]),
        json!([["ccc", 1000 * MS, 800 * MS, "ddd"], ["bb", 200 * MS, 0, null], ["a", 100 * MS, null, null]])
    );
    let running = build.columns("build-activity", &["running"]);
    assert_eq!((&running[15], &running[16]), (&json!([2]), &json!([1])));
    assert_eq!(build.notice_codes(), ["damaged-ninja-line", "several-ninja-runs"]);
}

#[test]
fn findings_fire_and_stay_silent() {
    let mut heavy = two_heavy_units();
    assert_eq!(heavy.finding_rules(), ["costly-header", "repeated-templates"]);
    let sentence = heavy.summary()["findings"][0]["sentence"].take();
    assert_eq!(sentence, "big.hpp, included through config.h, takes 42.9% of the compile time (90.0 ms in 2 units).");
    let units = |totals: [i64; 2]| build(&[("a.json", unit(HEAVY, totals[0])), ("b.json", unit(HEAVY, totals[1]))]);
    assert!(units([1000, 1100]).finding_rules().is_empty());
    assert_eq!(units([1000, 2000]).finding_rules(), ["long-unit"]);
    let steps = |second: (i64, i64)| open_bytes(ninja_log(&[(0, 0, 950, "a"), (0, second.0, second.1, "bb")]));
    assert_eq!(steps((0, 2000)).finding_rules(), ["step-runs-alone"]);
    assert!(steps((0, 1000)).finding_rules().is_empty());
    assert!(steps((950, 5000)).finding_rules().is_empty(), "one step at a time is the user's choice");
}

fn advice(build: &mut Opened, rule: &str) -> String {
    build.finding(rule)["advice"].as_str().unwrap_or_default().into()
}

#[test]
fn header_advice_fits_the_header() {
    // `config.h` includes the header, which spends `standard_ms` of its 45 in `<map>`.
    let advice_for = |header: &str, standard_ms: i64, units: usize| {
        let spans = [
            ("Source", "/usr/include/c++/12/map", 1, standard_ms),
            ("Source", header, 0, 45),
            ("Source", "src/config.h", 0, 50),
        ];
        let files = ["a.json", "b.json"].map(|name| (name, unit(&spans, 100)));
        advice(&mut build(&files[..units]), "costly-header")
    };
    assert!(advice_for("/usr/include/json.hpp", 20, 2).starts_with("If config.h can do with the library's own"));
    assert!(advice_for("src/mesh.h", 20, 2).starts_with("If config.h can do with forward declarations"));
    assert!(advice_for("/usr/include/json.hpp", 43, 2).starts_with("Precompile those standard headers."));
    assert!(advice_for("/usr/include/json_fwd.hpp", 20, 2).starts_with("Precompile json_fwd.hpp"));
    for string in ["/usr/include/c++/12/string", "D:/VC/Tools/MSVC/14/include/string", "toolchain/include/string"] {
        let advice = advice_for(string, 20, 2);
        assert!(advice.starts_with("Put the standard headers") && !advice.contains("declar"), "{advice}");
    }
    assert!(advice_for("src/ops.inc", 20, 2).starts_with("It is no ordinary header."));
    assert!(advice_for("/usr/include/json.hpp", 20, 1).starts_with("Check that the unit needs it."));
}

#[test]
fn extern_template_is_advised_only_where_it_can_work() {
    let advice_for = |spans: &[Span]| {
        advice(&mut build(&[("a.json", unit(spans, 100)), ("b.json", unit(spans, 100))]), "repeated-templates")
    };
    assert!(advice_for(&[("InstantiateFunction", "parse<int>", 0, 50)]).contains("extern template"));
    let small: Vec<Span> = (0..)
        .zip(["a<1>", "a<2>", "a<3>", "a<4>", "a<5>"])
        .map(|(at, name)| ("InstantiateFunction", name, at * 10, 10))
        .collect();
    let others = [
        &[("InstantiateClass", "List<int>", 0, 50)],
        &[("InstantiateFunction", "std::sort<int *>", 0, 50)],
        &[("InstantiateFunction", "apply<(lambda at a.h:1:2)>", 0, 50)],
        &small[..],
    ];
    for advice in others.map(advice_for) {
        assert!(advice.contains("unity build") && !advice.contains("extern"), "{advice}");
    }
}

#[test]
fn the_targets_of_one_source_share_no_templates_and_compile_in_turn() {
    let spans = [("InstantiateFunction", "gemm<int>", 0, 50)];
    let sources = |second: &[Span], second_ms: i64| {
        build(&[
            ("a.hip.json", unit(&spans, 100)),
            ("a-hip-amdgcn-amd-amdhsa-gfx90a.json", unit(&spans, 100)),
            ("a-hip-amdgcn-amd-amdhsa-gfx942.json", unit(&spans, 100)),
            ("b.cpp.json", unit(second, second_ms)),
        ])
    };
    let mut apart = sources(&[], 100);
    assert_eq!(apart.finding_rules(), ["long-unit"]);
    let sentence = "With 2 or more cores the build waits for a.hip: it takes 300 ms for 3 targets in turn, 3.0 times the \
                    mean of the other source files.";
    assert_eq!(apart.finding("long-unit")["sentence"], sentence);
    assert_eq!(sources(&spans, 300).finding("repeated-templates")["at_stake_ns"], 50 * MS);
}

#[test]
fn a_long_unit_is_not_split_where_its_headers_are_the_cost() {
    let advice_for = |header_ms| {
        let long = unit(&[("Source", "a.h", 0, header_ms)], 100);
        advice(&mut build(&[("a.json", long), ("b.json", unit(&[], 10))]), "long-unit")
    };
    assert!(advice_for(49).starts_with("Split it") && advice_for(50).starts_with("Headers take 50.0%"));
}

#[test]
fn an_earlier_build_inside_a_build_folder_is_not_added_to_it() {
    use crate::inputs::{gzip, tar};
    let (now, earlier) = (unit(&[], 10).into_bytes(), unit(&[], 30).into_bytes());
    let compile_times = |more: (&str, Vec<u8>)| {
        let files = [("build.ninja", b"x".to_vec()), ("a.json", now.clone()), ("b.json", now.clone()), more];
        crate::support::open_files(files).total_of_each_run("compile_ns")
    };
    assert_eq!(compile_times(("a.json.gz", gzip(&earlier))), [20 * MS]);
    let archive = tar(&[("build.ninja", b"x"), ("a.json", &earlier), ("b.json", &now)]);
    assert_eq!(compile_times(("before.tar", archive)), [20 * MS, 40 * MS]);
}

#[test]
fn the_summary_prints_the_tree_indented() {
    let scratch = Scratch::new();
    scratch.write("a.json", trace(&[], &[("ExecuteCompiler", 4000), ("Backend", 3000), ("Optimizer", 3000)]));
    let printed = tracedrop(scratch.path(), &["summary", "a.json"]).out;
    assert!(
        printed.contains("3.00 s       0   75.0%    Backend\n3.00 s  3.00 s   75.0%      Optimizer\n"),
        "{printed}"
    );
}

#[test]
fn damage_never_panics() {
    survives_damage(unit(HEAVY, 100).as_bytes());
    survives_damage(ninja_log(&[(0, 0, 100, "a"), (500, 0, 200, "bb")]).as_bytes());
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn ns(micros: &Value) -> Value {
    micros.as_i64().map(|micros| micros * 1000).into()
}

fn assert_has(rows: &Value, wanted: Value, case: &std::path::Path) {
    assert!(items(rows).contains(&wanted), "{}: no row {wanted}", case.display());
}

#[test]
fn corpus_units_rows_and_include_chains() {
    for (case, expected) in corpus_cases("clang-build") {
        let mut build = open(&[case.join("input")]);
        let units = build.columns("units", &["trace", "total_ns", "headers_ns", "templates_ns"]);
        let sources = build.columns("units", &["trace", "source"]);
        assert_eq!(items(&units).len(), items(&expected["units"]).len());
        for unit in items(&expected["units"]) {
            let times = ["total_us", "headers_us", "templates_us"].map(|key| ns(&unit[key]));
            assert_has(&units, json!([unit["trace"], times[0], times[1], times[2]]), &case);
            if !unit["source"].is_null() {
                assert_has(&sources, json!([unit["trace"], unit["source"]]), &case);
            }
        }
        for family in ["templates", "template_sets", "headers"] {
            let rows = build.columns(&family.replace('_', "-"), &["name", "calls", "total_ns", "self_ns", "units"]);
            for row in items(&expected[family]["by_self"]).iter().filter(|row| row["name"].is_string()) {
                let wanted =
                    json!([row["name"], row["count"], ns(&row["inclusive_us"]), ns(&row["self_us"]), row["units"]]);
                assert_has(&rows, wanted, &case);
            }
        }
        let own: i64 = build.rows("functions").iter().map(|row| row["self_ns"].as_i64().unwrap()).sum();
        let stages = ["functions", "functions_optimizer"].map(|it| expected[it]["total_self_us"].as_i64().unwrap_or(0));
        assert_eq!(own, (stages[0] + stages[1]) * 1000, "{}", case.display());
        let chains = build.columns("include-chains", &["name", "chain", "calls", "total_ns"]);
        for header in items(&expected["include_chains"]) {
            assert_eq!(items(&chains).iter().filter(|row| row[0] == header["header"]).count(), header["distinct"]);
            for chain in items(&header["top"]) {
                let via: Vec<&str> = items(&chain["via"]).iter().filter_map(Value::as_str).collect();
                assert_has(
                    &chains,
                    json!([header["header"], via.join(" → "), chain["count"], ns(&chain["us"])]),
                    &case,
                );
            }
        }
    }
}

#[test]
fn corpus_ninja_runs_and_links() {
    for (case, expected) in corpus_cases("clang-build") {
        let mut build = open(&[case.join("input")]);
        let (totals, ninja) = (build.summary()["totals"].take(), &expected["ninja"]);
        if !ninja.is_null() {
            let last = items(&ninja["true_runs"]).last().unwrap_or(&ninja["end_time_rule"]["last"]);
            let times = [&ninja["latest_sum_ms"], &last["wall_ms"], &last["sum_ms"]].map(|ms| ns(&ns(ms)));
            let ids = ["build_steps", "peak_running", "build_steps_ns", "last_run_ns", "last_run_steps_ns"];
            let wanted = json!([ninja["latest_steps"], last["peak_parallel"], times[0], times[1], times[2]]);
            assert_eq!(json!(ids.map(|id| &totals[id])), wanted, "{}", case.display());
        }
        for link in items(&expected["links"]) {
            let name = link["trace"].as_str().unwrap();
            assert_has(
                &build.columns("links", &["name", "total_ns"]),
                json!([name.replace(".time-trace", ""), ns(&link["total_us"])]),
                &case,
            );
            let phases = open(&[case.join("input").join(name)]).rows("phases");
            for depth in 0..3 {
                let found = phases.iter().filter(|row| items(&row["path"]).len() == depth + 1);
                let wanted = items(&link["main_thread"]).iter().filter(|span| span["depth"] == depth);
                let own = found.filter_map(|row| row["self_ns"].as_i64()).sum::<i64>();
                assert_eq!(own, wanted.filter_map(|span| ns(&span["self_us"]).as_i64()).sum::<i64>(), "{name} {depth}");
            }
        }
    }
}

#[test]
fn totals_have_one_order_whichever_file_comes_first() {
    let ids = |began: i64| {
        let unit = unit(&[], 10).replacen('{', r#"{"beginningOfTime":1800000001000000,"#, 1);
        let totals = &build(&[(".ninja_log", ninja_log(&[(began, 0, 10, "a.o")])), ("a.json", unit)]).summary()["tables"]
            ["totals"];
        totals["columns"].as_array().unwrap().iter().map(|column| column["id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(ids(0), ids(5000));
    assert_eq!(ids(0)[0], "compile_ns");
}
