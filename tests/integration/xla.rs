//! XLA: HLO execution profiles and XSpace.

use crate::damage::survives_damage;
use crate::support::{Opened, Scratch, corpus_cases, fixture, open, open_bytes, refusal, tracedrop};
use serde_json::{Value, json};
use std::io::Read;
use std::path::Path;

const DUMP: &str = "loop.hlo_execution_profile_data.gz";

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn int(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn text(field: u64, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(bytes.as_ref().len() as u64), bytes.as_ref()].concat()
}

fn message(field: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    text(field, fields.concat())
}

fn unpacked(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(fixture("xla").join(name)).unwrap())
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn named<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no row {name}"))
}

fn ops_at(folder: &Path, file: &str, ghz: &str) -> Vec<Value> {
    serde_json::from_str(&tracedrop(folder, &["table", "hlo-ops", "--json", "--clock-ghz", ghz, file]).out).unwrap()
}

#[test]
fn a_dump_counts_cycles_until_it_is_given_a_clock() {
    let mut dump = open(&[fixture("xla").join(DUMP)]);
    let ops = dump.rows("hlo-ops");
    let the_loop = named(&ops, "%while.2");
    assert_eq!(
        json!([the_loop["cycles"], the_loop["self_cycles"], the_loop["total_ns"]]),
        json!([68_881_530, 3626, null])
    );
    assert_eq!(named(&ops, "%dot.2")["source"], "/src/app/xla/prog.py:14");
    assert!(named(&ops, "%dot.2")["flops_per_cycle"].is_null(), "the loop's trips are unknown");
    assert_eq!(dump.summary()["totals"], json!({"cycles": 68_907_794}));
    assert_eq!(
        dump.rows("phases")[3]["path"].as_array().unwrap()[1..],
        ["%while.2", "wide.while_body_154_const_0__.38.clone.clone", "%dot.2"]
    );
    assert_eq!(named(&ops_at(&fixture("xla"), DUMP, "2"), "%while.2")["total_ns"], 34_440_765);
    assert_eq!(tracedrop(&fixture("xla"), &["summary", "--clock-ghz", "2400", DUMP]).status, 2);
}

#[test]
fn a_log_and_its_dump_are_one_run_with_the_best_of_each() {
    let [dump, log] = [DUMP, "loop.log.gz"].map(|name| fixture("xla").join(name));
    let (mut both, ids) = (open(&[&dump, &log]), ["name", "category", "cycles", "short_text"]);
    assert_eq!(both.0.run_names().len(), 1);
    assert_eq!(both.columns("hlo-ops", &["flops", "bytes"]), open(&[&dump]).columns("hlo-ops", &["flops", "bytes"]));
    assert_eq!(open(&[&log]).columns("hlo-ops", &ids), open(&[&dump]).columns("hlo-ops", &ids));
    assert_eq!(both.summary()["totals"]["op_ns"], 28_178_500);
    assert_eq!(open_bytes(unpacked("loop.log.gz").repeat(3)).0.run_names().len(), 3);
}

#[test]
fn a_log_that_is_cut_or_interleaved_says_so() {
    let log = String::from_utf8(unpacked("loop.log.gz")).unwrap();
    let mut before_entry = open_bytes(&log[..log.rfind("Execution profile for").unwrap()]);
    assert!(before_entry.notice_codes().contains(&"cut-short".into()));
    assert!(before_entry.summary()["totals"]["op_ns"].is_null(), "a loop's body is not the run");
    let among_rows = open_bytes(&log[..log.find("[total] [entry]").unwrap() + "[total] [entry]\n".len()]);
    assert!(among_rows.notice_codes().contains(&"cut-short".into()));
    assert!(!open_bytes(&log).notice_codes().contains(&"cut-short".into()));
    let of_two_processes: String = log.lines().map(|line| format!("{line}\n{line}\n")).collect();
    assert!(refusal(of_two_processes).contains("interleaved"));
}

#[test]
fn an_untimed_dump_of_another_program_of_the_same_name_stays_a_run() {
    let log = |text: &str| {
        let row = |text| format!("90 cycles (100.% 100Σ) :: 1.0 usec (0.0 optimal) ::  ::  ::  ::  :: {text}\n");
        format!("Execution profile for main: (1 us @ f_nom)\n{}{}", row("[total] [entry]"), row(text)).into_bytes()
    };
    let runs = |text| crate::support::open_files([("log", log(text)), ("dump", dump([0; 3]))]).0.run_names().len();
    assert_eq!([runs("%dot = f32[] dot()"), runs("%add = f32[] add()")], [1, 2]);
}

fn dump(counters: [u64; 3]) -> Vec<u8> {
    let float = |field: u8, value: f32| [&[field << 3 | 5][..], &value.to_le_bytes()].concat();
    let op = message(3, &[text(1, "%dot = f32[] dot()"), text(3, "dot"), float(4, 500.0), float(7, 0.25), int(8, 1)]);
    let metric = message(3, &[text(1, "spills"), int(2, 2)]);
    [message(1, &[message(1, &[text(1, "main"), op]), metric]), text(2, counters.map(varint).concat())].concat()
}

#[test]
fn optimal_times_extra_metrics_and_zero_counters() {
    let scratch = Scratch::new();
    let mut timed = open(&[scratch.write("dump", dump([1_100_000_000, 1_000_000_000, 7]))]);
    assert_eq!(timed.rows("hlo-metrics"), [json!({"name": "spills", "value": 7})]);
    assert_eq!(ops_at(scratch.path(), "dump", "1")[0]["above_optimum_ns"], 750_000_000);
    let mut zeros = open_bytes(dump([0; 3]));
    assert_eq!(zeros.columns("hlo-ops", &["cycles", "flops"]), json!([[null, 500]]));
    assert_eq!(zeros.notice_codes(), ["zero-counters"]);
}

/// One host, whose GPU runs a kernel for 3 µs of every 10. The first two are launched inside a step.
fn gpu_space(launches: u64) -> Vec<u8> {
    let map = |field, names: &[&str]| -> Vec<u8> {
        (1..).zip(names).flat_map(|(id, name)| message(field, &[int(1, id), message(2, &[text(2, name)])])).collect()
    };
    let stats = map(
        5,
        &[
            "correlation_id",
            "kernel_details",
            "hlo_op",
            "program_id",
            "step_num",
            "regs:32 grid:4,2,1 block:64,1,1",
            "fusion.1",
        ],
    );
    let stat = |id, field, value| message(4, &[int(1, id), int(field, value)]);
    let event = |id, start_us: u64, us: u64, stats: &[Vec<u8>]| {
        message(4, &[int(1, id), int(2, start_us * 1_000_000), int(3, us * 1_000_000), stats.concat()])
    };
    let kernel = |at| event(1, at * 10 + 5, 3, &[stat(1, 3, at), stat(2, 7, 6), stat(3, 7, 7), stat(4, 3, u64::MAX)]);
    let stream = message(3, &[text(2, "Stream #7(Compute)"), (0..launches).flat_map(kernel).collect()]);
    let echo = message(3, &[text(2, "XLA Ops"), kernel(0)]);
    let calls = (0..3).flat_map(|at| event(1, at * 10 + 1, 1, &[stat(1, 3, at), stat(3, 7, 7)])).collect();
    let thread = message(3, &[text(2, "python"), event(2, 0, 15, &[stat(5, 4, 9)]), calls]);
    let origin = message(7, &[text(2, "jit(f)/mul"), text(3, "model.py"), int(4, 12)]);
    let instruction = message(2, &[text(1, "fusion.1"), text(2, "fusion"), text(11, "kLoop"), origin]);
    let proto = message(5, &[message(6, &[message(1, &[message(3, &[instruction])])])]);
    let program = message(4, &[int(1, 1), message(2, &[text(2, format!("jit_f({})", u64::MAX)), proto])]);
    [
        message(1, &[text(2, "/host:metadata"), program]),
        message(1, &[int(1, 1), text(2, "/device:GPU:2"), stream, echo, map(4, &["multiply"]), stats.clone()]),
        message(1, &[text(2, "/host:CPU"), thread, map(4, &["cuLaunchKernel", "train"]), stats]),
    ]
    .concat()
}

#[test]
fn a_kernel_leads_to_its_op_its_source_and_its_step() {
    let mut space = open_bytes(gpu_space(3));
    let ids = [
        "name",
        "start_ns",
        "duration_ns",
        "registers",
        "grid_size",
        "device",
        "stream",
        "operator",
        "hlo_op",
        "source",
    ];
    assert_eq!(
        space.columns("launches", &ids)[0],
        json!(["multiply", 5000, 3000, 32, 8, 2, 7, "jit(f)/mul", "fusion.1", "model.py:12"])
    );
    assert_eq!(
        space.columns("hlo-ops", &["computation", "program", "category", "calls", "total_ns"]),
        json!([["jit_f", u64::MAX.to_string(), "loop fusion", 3, 9000]])
    );
    assert_eq!(space.columns("steps", &["name", "calls", "wall_ns"]), json!([["train 9", 2, 15_000], [null, 1, null]]));
}

#[test]
fn a_long_capture_is_summed_in_batches_to_the_same_totals() {
    let count = 450_000;
    let mut space = open_bytes(gpu_space(count));
    assert_eq!(space.columns("kernels", &["calls", "total_ns", "median_ns"]), json!([[count, count * 3000, null]]));
    assert_eq!(space.columns("devices", &["span_ns", "idle_ns"]), json!([[count * 10_000 - 7000, (count - 1) * 7000]]));
    let totals = space.summary()["totals"].take();
    assert_eq!(
        json!([totals["launches"], totals["gpu_span_ns"], totals["step_ns"]]),
        json!([count, count * 10_000 - 7000, 18_000])
    );
    assert_eq!(space.notice_codes(), ["launches-summed"]);
}

#[test]
fn hosts_are_one_run_and_their_json_copies_do_not_count() {
    let scratch = Scratch::new();
    for (space, copy) in [("a.xplane.pb", "a.trace.json"), ("b.XPLANE.PB", "b.trace.JSON")] {
        scratch.write(space, gpu_space(3));
        scratch.write(copy, r#"{"traceEvents": [{"ph": "X", "name": "x", "ts": 0, "dur": 1}]}"#);
    }
    let mut job = open(&[scratch.path()]);
    assert_eq!((job.0.run_names().len(), job.notice_codes()), (1, vec!["repeated-file".into()]));
    assert_eq!(job.columns("devices", &["rank", "compute_ns"]), json!([[0, 9000], [1, 9000]]));
}

#[test]
fn cpu_ops_have_their_category_and_source_line() {
    let ops = open(&[fixture("xla/cpu.xplane.pb.gz")]).rows("hlo-ops");
    let dot = named(&ops, "dot.1");
    assert_eq!(json!([dot["computation"], dot["category"], dot["calls"]]), json!(["jit_train_step", "dot", 5]));
    assert_eq!(dot["source"], "<stdin>:9");
}

#[test]
fn a_spoiled_xspace_names_the_cause() {
    let whole = unpacked("cpu.xplane.pb.gz");
    assert!(refusal(String::from_utf8_lossy(&whole).as_bytes()).contains("conversion to text"));
    assert!(refusal(whole.iter().map(|&byte| char::from(byte)).collect::<String>()).contains("conversion to text"));
    assert!(refusal(&whole[..whole.len() / 2]).contains("cut off"));
    let space = gpu_space(3);
    let mut cut = open_bytes(&space[..space.len() - 200]);
    assert!(cut.notice_codes().contains(&"cut-short".into()));
    assert_eq!(cut.columns("kernels", &["calls"]), json!([[3]]));
}

#[test]
fn damage_never_panics() {
    for bytes in [gpu_space(3), dump([9, 8, 7])] {
        survives_damage(&bytes);
    }
}

/// Such as `2.08GFLOP/s` or `158.11MiB/s`, and how far its rounding lets it be off.
fn printed_rate(text: &str) -> Option<(f64, f64)> {
    let (digits, unit) = text.trim().split_at(text.trim().find(char::is_alphabetic)?);
    let power = "KMG".find(unit[..1].to_ascii_uppercase().as_str()).map_or(0, |at| at + 1);
    let scale = if unit.contains("iB") { 1024f64 } else { 1000.0 }.powi(power as i32);
    let last_digit = 0.1f64.powi(digits.split_once('.').map_or(0, |(_, decimals)| decimals.len() as i32));
    Some((digits.parse::<f64>().ok()? * scale, last_digit * scale))
}

#[test]
fn corpus_rates_are_those_of_the_report() {
    for (case, expected) in corpus_cases("xla").into_iter().filter(|(_, it)| it["nonzero_counters"].as_i64() > Some(0))
    {
        let mut files =
            std::fs::read_dir(&case).unwrap().filter_map(|file| file.unwrap().file_name().into_string().ok());
        let dump = files.find(|name| name.ends_with("profile_data")).unwrap();
        let (ops, mut compared) = (ops_at(&case, &dump, &expected["clock_ghz_at_capture"].to_string()), 0);
        for line in std::fs::read_to_string(case.join("report.txt")).unwrap().lines().filter(|it| it.contains(" :: %"))
        {
            let cells: Vec<&str> = line.split(" :: ").collect();
            let op = named(&ops, cells[6].split(" = ").next().unwrap());
            let micros: f64 = cells[1].split_whitespace().next().unwrap().parse().unwrap();
            assert!((op["total_ns"].as_f64().unwrap() / 1000.0 - micros).abs() < 0.051, "{line}");
            for (cell, id) in cells[2..].iter().zip(["flops_per_s", "transcendentals_per_s", "bytes_per_s"]) {
                if let Some(((theirs, slack), ours)) = printed_rate(cell).zip(op[id].as_f64()) {
                    assert!((ours - theirs).abs() <= slack, "{id} is {ours} in {line}");
                    compared += 1;
                }
            }
        }
        assert!(compared >= 5, "{}", case.display());
    }
}

#[test]
fn corpus_ops_and_steps() {
    for (case, expected) in corpus_cases("xla").into_iter().filter(|(_, it)| it["planes"].is_array()) {
        let file =
            ["host.xplane.pb", "host.xplane.pb.gz"].map(|name| case.join(name)).into_iter().find(|it| it.exists());
        let mut space: Opened = open(&[file.unwrap()]);
        let ops = space.rows("hlo-ops");
        let nanos = |picos: &Value| json!((picos.as_i64().unwrap() + 500) / 1000);
        let wanted = ["gpu_hlo_ops", "tpu_hlo_ops", "cpu_hlo_ops"]
            .map(|key| expected[key].as_array().cloned().unwrap_or_default())
            .concat();
        assert_eq!(ops.len(), wanted.len(), "{}", case.display());
        for op in wanted {
            let same = [
                ("name", "op"),
                ("calls", "count"),
                ("program", "program_id"),
                ("computation", "module"),
                ("category", "category"),
                ("flops", "flops"),
                ("bytes", "bytes_accessed"),
            ];
            let fits = |row: &Value| {
                same.iter().all(|&(ours, theirs)| op[theirs].is_null() || row[ours] == op[theirs])
                    && row["self_ns"] == nanos(op.get("self_ps").unwrap_or(&op["total_ps"]))
            };
            assert!(ops.iter().any(fits), "{}: no row for {op}", case.display());
        }
        let longest =
            expected["steps"].as_array().unwrap().iter().map(|step| &step["duration_ps"]).max_by_key(|it| it.as_i64());
        assert_eq!(
            space.rows("steps").iter().filter_map(|step| step["wall_ns"].as_i64()).max(),
            longest.and_then(|it| nanos(it).as_i64())
        );
    }
}
