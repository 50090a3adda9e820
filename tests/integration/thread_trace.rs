//! Raw thread traces: whole, incomplete, renamed and damaged.

use crate::support::{Opened, Scratch, fixture, open, refusal};
use serde_json::{Value, json};
use tracedrop::run::Route;
use tracedrop::table::TableId;
use tracedrop::view::{Content, Reply, Request, Screen, Viewport};
use tracedrop::{Grouping, Session};

const TRACE: &str = "1000_1_shader_engine_0_1.att";
const CALLER: &str = "1000_gfx942_code_object_id_1.out";
const CALLEE: &str = "1000_gfx942_code_object_id_2.out";

fn bytes(case: &str, name: &str) -> Vec<u8> {
    std::fs::read(fixture("thread-trace").join(case).join(name)).unwrap()
}

fn calls(name: &str) -> Vec<u8> {
    bytes("gfx942-calls", name)
}

fn dropped(files: &[(&str, Vec<u8>)]) -> Opened {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, bytes)| _ = scratch.write(name, bytes));
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

fn sum(rows: &[Value], column: &str) -> i64 {
    rows.iter().map(|row| row[column].as_i64().unwrap()).sum()
}

fn message(run: &Opened, code: &str) -> String {
    run.0.notices(0).into_iter().find(|notice| notice.code == code).unwrap_or_else(|| panic!("no {code}")).message
}

/// Writes gfx9 tokens for slot 0 of SIMD 0.
struct Gfx9(Vec<u8>);

impl Gfx9 {
    fn tracing(cu: u64) -> Self {
        Self((4 << 13 | cu << 20).to_le_bytes().into())
    }

    /// Four cycles after the previous token.
    fn token(mut self, kind: u64, fields: u64, size: usize) -> Self {
        self.0.extend(&(kind | 1 << 4 | fields).to_le_bytes()[..size]);
        self
    }

    fn register(self, address: u64, values: &[u64]) -> Self {
        values.iter().fold(self, |trace, value| trace.token(2, address << 16 | value << 32, 8))
    }

    fn marker(self, id: u64, base: u64) -> Self {
        let field = |kind: u64| 4 | kind << 8;
        self.register(0xC342, &[0x434F_5200, field(1), 0x2000, field(2), base, field(0), id << 2 | 2])
    }

    /// A wave on compute unit 0 with these operations, of which 0 stands for an immediate.
    fn wave(self, entry: u64, operations: &[u64]) -> Self {
        let started = self.token(5, 1 << 7 | 0xC << 9 | entry >> 8 << 16, 6).token(3, 0, 4);
        let issue = |trace: Self, &operation: &u64| match operation {
            0 => trace.token(13, 3 << 8, 4),
            _ => trace.token(13, 2 << 8, 4).token(10, operation << 11, 2),
        };
        operations.iter().fold(started, issue).token(6, 0, 2)
    }
}

/// The first five instructions of the kernel in `gfx942-irregular`.
fn looper(trace: Gfx9) -> Gfx9 {
    trace.wave(0x5_1300, &[16, 0, 2, 0, 5])
}

fn looper_code() -> (&'static str, Vec<u8>) {
    (CALLER, bytes("gfx942-irregular", CALLER))
}

#[test]
fn each_generation_gives_the_totals_of_amds_decoder() {
    let cases = [
        ("gfx942-calls", [39, 608, 464, 88]),
        ("gfx942-irregular", [90, 2012, 1740, 856]),
        ("gfx1030-barrier", [27, 615, 478, 22]),
        ("gfx1100-irregular", [78, 1675, 1533, 369]),
        ("gfx1200-calls", [39, 620, 530, 50]),
    ];
    for (case, totals) in cases {
        let isa = open(&[fixture("thread-trace").join(case)]).rows("isa");
        assert_eq!(["hits", "latency", "stall", "idle"].map(|column| sum(&isa, column)), totals, "{case}");
    }
}

#[test]
fn phases_add_up_to_the_latency_of_waves_and_idle_time() {
    let mut run = open(&[fixture("thread-trace/gfx942-irregular")]);
    let is_busy =
        |row: &Value| row["path"].as_array().unwrap().len() == 1 && row["path"][0] != "Idle between instructions";
    let classes: Vec<Value> = run.rows("phases").into_iter().filter(is_busy).collect();
    assert_eq!(sum(&classes, "cycles"), sum(&run.rows("waves"), "latency"));
    assert_eq!(classes[0]["path"], json!(["Memory waits"]));
    assert_eq!(run.notice_codes(), ["data-lost", "wave-incomplete", "stitch-incomplete", "unstitched-records"]);
}

#[test]
fn a_missing_code_object_is_named_and_the_rest_is_shown() {
    let mut run = dropped(&[(TRACE, calls(TRACE)), (CALLER, calls(CALLER))]);
    assert!(message(&run, "missing-code-object").contains("_code_object_id_2.out"));
    assert_eq!(sum(&run.rows("isa"), "hits"), 24);
    assert_eq!(run.summary()["totals"]["unstitched"], 18);

    let mut alone = dropped(&[(TRACE, calls(TRACE))]);
    assert_eq!((alone.rows("isa").len(), sum(&alone.rows("waves"), "unstitched")), (0, 42));
    assert!(!alone.rows("phases").is_empty());
}

#[test]
fn a_wrong_code_object_is_reported() {
    let swapped = dropped(&[(TRACE, looper(Gfx9::tracing(0).marker(1, 0x5_0000)).0), (CALLER, calls(CALLEE))]);
    assert!(message(&swapped, "stitch-incomplete").contains("another build"));
    let foreign =
        dropped(&[(TRACE, calls(TRACE)), (CALLER, bytes("gfx1200-calls", "1000_gfx1200_code_object_id_1.out"))]);
    assert!(message(&foreign, "unusable-code-object").contains("gfx1200"));
    let cut = dropped(&[(TRACE, calls(TRACE)), (CALLER, calls(CALLER)[..900].into())]);
    assert!(message(&cut, "unusable-code-object").contains("cut off"));
    assert!(refusal(calls(CALLER)).contains(".att"));
}

#[test]
fn a_trace_without_waves_says_how_to_get_some() {
    let mut run = dropped(&[(TRACE, Gfx9::tracing(3).wave(0x5_1300, &[]).0), looper_code()]);
    assert!(message(&run, "no-traced-waves").contains("--att-target-cu"));
    assert_eq!(run.columns("engines", &["launched_waves", "waves"]), json!([[1, 0]]));
}

#[test]
fn a_cut_off_trace_has_no_kernel_time() {
    let sample = |trace: Gfx9, ticks| trace.register(0xC343, &[5, ticks, 0, ticks]);
    let timed = sample(Gfx9::tracing(0).marker(1, 0x5_0000).register(0xC342, &[6 | 100_000 << 12]), 0);
    // Sixteen cycles to a tick of 10 ns.
    let whole = looper(sample(timed, 1)).0;
    let mut run = dropped(&[(TRACE, whole.clone()), looper_code()]);
    assert_eq!(run.columns("kernels", &["name", "calls", "span_cycles", "total_ns"]), json!([["looper", 1, 36, 23]]));
    let mut cut = dropped(&[(TRACE, whole[..whole.len() - 3].into()), looper_code()]);
    assert!(message(&cut, "wave-incomplete").contains("--att-buffer-size"));
    assert_eq!(cut.columns("kernels", &["calls", "total_ns"]), json!([[1, null]]));
}

#[test]
fn markers_are_pooled_over_a_dispatch_and_its_engines_add_up() {
    let unmarked = || looper(Gfx9::tracing(0)).0;
    let mut run = dropped(&[
        (TRACE, unmarked()),
        ("1000_1_shader_engine_1_1.att", Gfx9::tracing(0).marker(1, 0x5_0000).0),
        ("1000_1_shader_engine_2_1.att", unmarked()),
        ("1000_1_shader_engine_0_2.att", unmarked()),
        looper_code(),
    ]);
    let addresses = json!([[1, 0, "recorded"], [1, 1, null], [1, 2, "recorded"], [2, 0, "inferred"]]);
    assert_eq!(run.columns("engines", &["dispatch", "engine", "load_address"]), addresses);
    assert_eq!(run.notice_codes(), ["inferred-load-address"]);
    let first_lines: Vec<Value> = run
        .rows("isa")
        .into_iter()
        .filter(|row| row["line"] == 1)
        .map(|row| json!([row["dispatch"], row["hits"]]))
        .collect();
    assert_eq!(first_lines, [json!([1, 2]), json!([2, 1])]);
    assert_eq!(run.columns("kernels", &["name", "calls"]), json!([["looper", 2]]));
}

#[test]
fn the_kernel_that_fits_is_inferred_and_none_that_does_not() {
    let trace = (TRACE, looper(Gfx9::tracing(0)).0);
    let mut run = dropped(&[trace.clone(), (CALLER, calls(CALLEE)), (CALLEE, looper_code().1)]);
    assert_eq!(run.rows("isa")[0]["code_object"], 2);
    assert!(message(&dropped(&[trace, (CALLER, calls(CALLEE))]), "missing-code-object").contains("none of the given"));
}

#[test]
fn renamed_files_give_the_same_costs() {
    let costs = |mut run: Opened| run.columns("isa", &["code_object", "address", "hits", "latency"]);
    let trace = bytes("gfx942-irregular", TRACE);
    let wanted = costs(open(&[fixture("thread-trace/gfx942-irregular")]));
    for name in ["TRACE.ATT", "kernel_v0_se0.att", "1000_1_shader_engine_0_1 (1).att", "recording"] {
        assert_eq!(costs(dropped(&[(name, trace.clone()), ("kernel.hsaco", looper_code().1)])), wanted, "{name}");
    }
}

#[test]
fn output_folders_are_runs_and_processes_stay_apart() {
    let trace = || looper(Gfx9::tracing(0).marker(1, 0x5_0000)).0;
    let (before, after) = (format!("before/{TRACE}"), format!("after/{TRACE}"));
    assert_eq!(dropped(&[(&before, trace()), (&after, trace())]).0.run_names().len(), 2);
    let mut run = dropped(&[
        (TRACE, trace()),
        ("2000_1_shader_engine_0_1.att", trace()),
        looper_code(),
        ("1000_results.json", b"{}".into()),
    ]);
    assert_eq!((run.0.run_names().len(), run.rows("waves").len()), (1, 2));
    assert!(run.notice_codes().contains(&"beside-thread-trace".into()));
}

#[test]
fn a_later_generation_is_refused_by_name() {
    let scratch = Scratch::new();
    let error =
        Session::open(&[scratch.write(TRACE, (0x11_u64 | 9 << 7).to_le_bytes())], Grouping::Together).err().unwrap();
    assert!(error.to_string().contains("format version 9"), "{error}");
}

pub fn screen(run: &mut Opened, table: &str, row: Option<String>) -> Screen {
    let request =
        Request::Screen { run: run.0.runs()[0].clone(), place: Route { table: Some(TableId::named(table)), row } };
    let Ok(Reply::Screen(screen)) = run.0.ask(&request) else { panic!("no screen for {table}") };
    screen
}

#[test]
fn a_slice_of_the_timeline_leads_to_its_instruction_at_any_zoom() {
    let mut run = open(&[fixture("thread-trace/gfx942-calls")]);
    let Content::Timeline(timeline) = screen(&mut run, "waves", None).blocks.remove(0).content else { panic!() };
    assert_eq!(
        timeline.lanes.iter().map(|lane| &lane.title).collect::<Vec<_>>(),
        ["SIMD 0 slot 0", "SIMD 0 slot 1", "SIMD 0 slot 2"]
    );
    for (columns, most) in [(10, 10), (10_000, 100)] {
        let lane = timeline.lanes[1].id;
        let viewport = Viewport { from: timeline.from, to: timeline.to, columns, first_lane: lane, last_lane: lane };
        let request = Request::Slices { run: run.0.runs()[0].clone(), source: timeline.source.clone(), viewport };
        let Ok(Reply::Slices(slices)) = run.0.ask(&request) else { panic!() };
        assert!((2..most).contains(&slices.slices.len()) && slices.slices.iter().all(|slice| slice.lane == lane));
        let linked: Vec<_> = slices.subjects.into_iter().filter_map(|(text, place)| Some((text, place?))).collect();
        assert!(linked.iter().any(|(text, _)| text.starts_with("s_waitcnt")));
        for (text, place) in linked {
            let Content::Code(code) = screen(&mut run, "isa", place.row).blocks.remove(1).content else { panic!() };
            assert_eq!(code.lines[code.current].text, text);
        }
    }
}

#[test]
fn the_listing_of_one_wave_holds_its_records_alone() {
    let mut run = open(&[fixture("thread-trace/gfx942-calls")]);
    let Content::Code(all) = screen(&mut run, "isa", None).blocks.remove(0).content else { panic!() };
    let second_wave = all.menus[0].entries[2].1.row.clone();
    let Some(Content::Code(one)) = screen(&mut run, "waves", second_wave).blocks.pop().map(|block| block.content)
    else {
        panic!()
    };
    let hits = [&all, &one].map(|code| code.lines.iter().map(|line| line.costs[0]).sum::<i64>());
    assert_eq!((hits, one.menus[0].chosen), ([39, 14], 2));
    assert_eq!([&all.coverage, &one.coverage], ["42 records, 3 unstitched", "14 records, 0 unstitched"]);
}

#[test]
fn a_trace_that_ends_before_its_waves_do_supports_no_finding() {
    let files = crate::support::fixture_files("thread-trace/gfx1030-barrier");
    assert_eq!(crate::support::open_files(files.clone()).finding_rules(), ["longest-wait"]);
    let cut_to = |length: usize| {
        let cut = |(name, bytes): &(String, Vec<u8>)| {
            let kept = if name.ends_with(".att") { length.min(bytes.len()) } else { bytes.len() };
            (name.clone(), bytes[..kept].to_vec())
        };
        crate::support::open_files(files.iter().map(cut))
    };
    let whole_length = files.iter().find(|(name, _)| name.ends_with(".att")).unwrap().1.len();
    let mut cuts = (0..whole_length).rev().map(cut_to);
    let mut cut = cuts.find(|run| run.notice_codes().contains(&"wave-incomplete".into())).unwrap();
    assert!(!cut.rows("waits").is_empty() && cut.finding_rules().is_empty());
}
