//! Tables narrowed to a range, a step, a rank or a device.

use crate::support::{Opened, Scratch, corpus_cases, fixture, open, open_bytes};
use crate::timeline::contents;
use crate::traces::{call, gpu, host, kernel, random_events, rank, trace};
use serde_json::{Value, json};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tracedrop::engine::{answer_now, group_into_runs};
use tracedrop::import::Plan;
use tracedrop::input::{Input, ReadSeek, Source, Storage};
use tracedrop::run::{Route, Settings};
use tracedrop::store::Store;
use tracedrop::view::{Content, Request};
use tracedrop::{Export, Grouping, Session};

fn filtered<'a>(opened: &'a mut Opened, filters: &[(&str, &str)]) -> &'a mut Opened {
    let mut settings = Settings::default();
    for (name, value) in filters {
        settings.set(name, value);
    }
    opened.0.runs()[0].settings = settings;
    opened
}

fn two_steps() -> Vec<String> {
    vec![
        host("user_annotation", "ProfilerStep#1", 1000.0, 100.0, ""),
        host("cpu_op", "aten::mm", 1010.0, 40.0, ""),
        call(1020.0, 1),
        gpu("kernel", "gemm", 1090.0, 30.0, 7, 1),
        host("user_annotation", "ProfilerStep#2", 1100.0, 100.0, ""),
        call(1110.0, 2),
        host(
            "kernel",
            "add",
            1130.0,
            10.0,
            r#""device": 1, "stream": 7, "correlation": 2, "registers per thread": 40"#,
        ),
    ]
}

#[test]
fn a_launch_on_the_edge_of_a_range_counts_whole_and_a_span_by_its_part_inside() {
    let mut run = open_bytes(trace(&two_steps()));
    let run = filtered(&mut run, &[("range", "30000..100000")]);
    assert_eq!(run.columns("kernels", &["name", "total_ns"]), json!([["gemm", 30_000]]));
    let spans = run.columns("spans", &["name", "total_ns", "self_ns"]);
    assert_eq!(spans, json!([["ProfilerStep#1", 70_000, 50_000], ["aten::mm", 20_000, 20_000]]));
    assert_eq!(run.columns("steps", &["name", "wall_ns"]), json!([["ProfilerStep#1", null]]));
    // A range holds its start and not its end.
    assert_eq!(
        filtered(run, &[("range", "120000..130000")]).columns("totals", &["launches", "kernel_ns"]),
        json!([[0, 0]])
    );
}

#[test]
fn a_step_holds_the_kernels_that_it_launched_wherever_they_ran() {
    let mut run = open_bytes(trace(&two_steps()));
    let run = filtered(&mut run, &[("step", "ProfilerStep#2")]);
    assert_eq!(run.columns("launches", &["name", "start_ns", "registers"]), json!([["add", 130_000, 40]]));
    // The step before it finishes 20 µs into its host span.
    assert_eq!(run.columns("totals", &["step_ns"]), json!([[80_000]]));
    assert_eq!(run.columns("spans", &["name"]), json!([["ProfilerStep#2"], ["cudaLaunchKernel"]]));
    assert_eq!(filtered(run, &[("step", "no such step")]).rows("kernels").len(), 0);
}

#[test]
fn a_device_narrows_the_gpu_tables_and_the_hosts_say_that_they_have_none() {
    let mut run = open_bytes(trace(&two_steps()));
    let run = filtered(&mut run, &[("device", "0")]);
    assert_eq!(run.columns("operators", &["name", "total_ns"]), json!([["aten::mm", 30_000]]));
    assert!(run.0.table(0, "spans", Export::Json).unwrap_err().to_string().contains("belong to no device"));
}

#[test]
fn a_rank_is_found_in_traces_but_not_in_the_summary_of_several() {
    let scratch = Scratch::new();
    (0..2).for_each(|at| _ = scratch.write(&format!("{at}.json"), rank(at, 2, &[kernel("k", 5.0, f64::from(at + 1))])));
    let mut run = open(&[scratch.path()]);
    assert_eq!(filtered(&mut run, &[("rank", "1")]).columns("kernels", &["total_ns"]), json!([[2000]]));
    assert_eq!(run.summary()["filter"]["rank"], json!(1));
    let mut saved = open_bytes(filtered(&mut run, &[]).0.summary_json(None).unwrap());
    assert_eq!(saved.columns("kernels", &["total_ns"]), json!([[3000]]));
    for filter in [("rank", "1"), ("range", "0..10"), ("device", "0")] {
        let run = filtered(&mut saved, &[filter]).0.runs()[0].clone();
        for table in ["", "kernels"] {
            assert!(
                matches!(&contents(&mut saved, run.clone(), table, None)[..], [Content::Note(note)] if note.contains("sums"))
            );
        }
    }
}

/// Files in memory, and how often any was opened.
struct Counted(Vec<String>, AtomicUsize);

impl Storage for Counted {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        self.1.fetch_add(1, Relaxed);
        Ok(Box::new(io::Cursor::new(self.0[root as usize].clone().into_bytes())))
    }

    fn keep(&self, _: &mut dyn io::Read) -> io::Result<(u32, u64)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[test]
fn a_filtered_overview_reads_each_evicted_rank_once_and_loses_nothing() {
    let overview = |budget_bytes| {
        let files = Arc::new(Counted((0..4).map(|at| rank(at, 4, &two_steps())).collect(), AtomicUsize::new(0)));
        let source = |(at, text): (u32, &String)| Source::whole(&format!("{at}.json"), at, text.len() as u64);
        let input = Input::new(files.clone());
        let mut planned = Plan::make(&input, (0..).zip(&files.0).map(source).collect());
        let mut store = Store::new(input, budget_bytes);
        let read = (0..).zip(std::mem::take(&mut planned.jobs)).map(|(id, job)| store.read(id, job)).collect();
        let mut run = group_into_runs(planned, read, Grouping::Together).unwrap().runs.remove(0);
        run.settings.set("step", "ProfilerStep#2");
        let request = Request::Screen { run, place: Route::default() };
        files.1.store(0, Relaxed);
        let reply = answer_now(&Default::default(), &mut store, &request).unwrap();
        (serde_json::to_value(reply).unwrap(), files.1.load(Relaxed))
    };
    let (held, evicted) = (overview(usize::MAX), overview(0));
    assert_eq!((&evicted.0, held.1, evicted.1), (&held.0, 0, 4));
}

#[test]
fn totals_that_arrive_summed_refuse_a_range() {
    for (input, table) in [("kokkos/timer.log", "kernels"), ("cpp-build/hip", "templates")] {
        let mut run = open(&[fixture(input)]);
        assert!(!run.rows(table).is_empty());
        assert!(filtered(&mut run, &[("range", "0..1000")]).0.table(0, table, Export::Json).is_err());
    }
}

#[test]
fn any_range_gives_the_launches_that_overlap_it_and_splits_the_spans_exactly() {
    let sum = |rows: Vec<Value>, column: &str| rows.iter().map(|row| row[column].as_i64().unwrap()).sum::<i64>();
    for seed in 0..12 {
        let mut events = random_events(seed);
        events.extend(two_steps());
        let (mut run, mut random) = (open_bytes(trace(&events)), fastrand::Rng::with_seed(seed));
        let (launches, in_spans, tables) =
            (run.rows("launches"), sum(run.rows("spans"), "total_ns"), run.0.runs()[0].tables.clone());
        let cut = random.i64(..1_000_000).rem_euclid(1_000_000);
        let mut split = 0;
        for (from, to) in [(i64::MIN, cut), (cut, cut), (cut, i64::MAX)] {
            let overlaps = |it: &&Value| {
                let start = it["start_ns"].as_i64().unwrap();
                start < to && (start >= from || start + it["duration_ns"].as_i64().unwrap() > from)
            };
            let expected: Vec<Value> = launches.iter().filter(overlaps).cloned().collect();
            filtered(&mut run, &[("range", &format!("{from}..{to}"))]);
            assert_eq!(sum(run.rows("kernels"), "calls"), expected.len() as i64);
            assert_eq!(sum(run.rows("totals"), "kernel_ns"), sum(expected, "duration_ns"));
            split += sum(run.rows("spans"), "total_ns");
            tables.iter().for_each(|table| _ = run.rows(table.as_str()));
        }
        assert_eq!(split, in_spans);
        filtered(&mut run, &[("device", "99")]);
        tables.iter().for_each(|table| _ = run.0.table(0, table.as_str(), Export::Json));
    }
}

#[test]
fn a_range_that_holds_everything_changes_only_the_idle_time_at_its_edges() {
    let events = [random_events(3), two_steps()].concat();
    let real = ["pytorch/a100-alexnet-sync/trace.json.gz", "pytorch/cpu-only/trace.json.gz"];
    let is_wanted = |folder: &std::path::Path| real.iter().any(|case| folder.join("trace.json.gz").ends_with(case));
    let real = corpus_cases("pytorch").into_iter().filter(|(folder, _)| is_wanted(folder));
    for mut run in
        real.map(|(folder, _)| open(&[folder.join("trace.json.gz")])).chain([open_bytes(rank(0, 2, &events))])
    {
        let with_edges = ["totals", "devices", "phases", "idle", "syncs", "ranks", "rank-steps"];
        let busy = |run: &mut Opened, filters| filtered(run, filters).columns("devices", &["compute_ns", "copies_ns"]);
        assert_eq!(busy(&mut run, &[("range", "-1..999000000000000")]), busy(&mut run, &[]));
        for table in run.0.runs()[0].tables.clone().into_iter().filter(|table| !with_edges.contains(&table.as_str())) {
            let rows = |run: &mut Opened, filters| {
                let mut rows: Vec<String> =
                    filtered(run, filters).rows(table.as_str()).iter().map(Value::to_string).collect();
                rows.sort();
                rows
            };
            assert_eq!(rows(&mut run, &[("range", "-1..999000000000000")]), rows(&mut run, &[]), "{table}");
        }
    }
}

#[test]
fn a_filter_that_leaves_nothing_still_gives_every_screen() {
    let mut opened = open_bytes(rank(0, 2, &two_steps()));
    for filter in [("rank", "7"), ("device", "7"), ("step", "none"), ("range", "-9..-5")] {
        let run = filtered(&mut opened, &[filter]).0.runs()[0].clone();
        assert!(opened.rows("kernels").is_empty());
        for screen in ["", "timeline", "flame", "kernels", "launches", "phases", "ranks", "idle"] {
            assert!(!contents(&mut opened, run.clone(), screen, None).is_empty());
        }
    }
}

#[test]
fn a_range_of_build_steps_is_not_taken_for_one_of_the_compilers_clock() {
    let scratch = Scratch::new();
    let log = scratch.write(".ninja_log", "# ninja log v5\n0\t40\t1\ta.o\ta1\n40\t90\t1\tb.o\tb1\n");
    let mut run = Opened(Session::open(&[log, fixture("cpp-build/hip")], Grouping::Merge).unwrap(), None);
    assert_eq!(filtered(&mut run, &[("range", "0..1000")]).columns("build-steps", &["name"]), json!([["a.o"]]));
    assert!(run.0.table(0, "spans", Export::Json).unwrap_err().to_string().contains("clock"));
}
