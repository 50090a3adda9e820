//! Decoded thread traces, and through them the analyses of code and their findings.

use crate::damage::files_survive_damage;
use crate::support::{Opened, Scratch, files_under, fixture, open, refusal};
use crate::thread_trace::screen;
use serde_json::{Value, json};
use tracedrop::view::Content;

const FOLDER: &str = "ui_output_agent_1_dispatch_1";

/// A folder with one wave. Each instruction has four bytes, and comes from the line of `k.hip` that has its number.
/// A record is a line from 1, a stall and a duration.
fn folder(gfx: u8, code: &[&str], records: &[(usize, i64, i64)]) -> Scratch {
    let (scratch, mut time) = (Scratch::new(), 0);
    let line = |(text, at): (&&str, usize)| {
        json!([text, 0, at, format!("/src/k.hip:{at} -> /src/main.hip:9"), 1, 252 + 4 * at, 0, 0, 0, 0])
    };
    let rows: Vec<Value> = [json!(["; _Z4gemmPf", 0, 0, "", 1, 256, 0, 0, 0, 0])]
        .into_iter()
        .chain(code.iter().zip(1..).map(line))
        .collect();
    let record = |&(line, stall, duration): &(usize, i64, i64)| {
        time += duration;
        json!([time - duration, 6, stall, duration, line])
    };
    let records: Vec<Value> = records.iter().map(record).collect();
    let wave =
        json!({"cu": 1, "simd": 0, "slot": 0, "begin": 0, "end": time, "instructions": records, "timeline": null});
    let files = [
        ("code.json", json!({"code": rows})),
        (
            "filenames.json",
            json!({"gfxip": gfx, "wave_filenames": {"0": {"0": {"0": {"0": ["se0_sm0_sl0_wv0.json", 0, time]}}}}}),
        ),
        ("se0_sm0_sl0_wv0.json", json!({"num_stitched": 0, "wave": wave})),
    ];
    files.iter().for_each(|(name, content)| _ = scratch.write(&format!("{FOLDER}/{name}"), content.to_string()));
    scratch
}

#[test]
fn the_extensions_of_a_folder_may_be_in_capitals() {
    let made = || folder(9, &["s_nop 0", "s_endpgm"], &[(1, 0, 4), (2, 0, 8)]);
    let renamed = made();
    for entry in std::fs::read_dir(renamed.path().join(FOLDER)).unwrap().map(Result::unwrap) {
        std::fs::rename(entry.path(), entry.path().with_extension("JSON")).unwrap();
    }
    let (mut renamed, mut clean) = (opened(renamed), opened(made()));
    assert_eq!((renamed.rows("isa"), renamed.notice_codes()), (clean.rows("isa"), clean.notice_codes()));
}

fn opened(scratch: Scratch) -> Opened {
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

/// Each line runs once, for these cycles.
fn straight(gfx: u8, lines: &[(&str, i64)]) -> Opened {
    let records: Vec<_> = lines.iter().zip(1..).map(|((_, cycles), line)| (line, 0, *cycles)).collect();
    opened(folder(gfx, &lines.iter().map(|(text, _)| *text).collect::<Vec<_>>(), &records))
}

fn findings(run: &mut Opened) -> Vec<(String, String)> {
    let texts =
        |finding: &Value| (finding["rule"].as_str().unwrap().into(), finding["sentence"].as_str().unwrap().into());
    run.summary()["findings"].as_array().unwrap().iter().map(texts).collect()
}

fn waits(gfx: u8, code: &[&str]) -> Value {
    let mut rows = straight(gfx, &code.iter().map(|&text| (text, 10)).collect::<Vec<_>>())
        .columns("waits", &["line", "operation_line", "latency"]);
    rows.as_array_mut().unwrap().sort_by_key(Value::to_string);
    rows
}

#[test]
fn a_wait_takes_all_but_the_newest_operations_of_its_queue() {
    let code = [
        "global_load_dword",
        "global_store_dword",
        "ds_read_b32",
        "global_load_dword",
        "s_waitcnt vmcnt(1)",
        "s_waitcnt vmcnt(0) lgkmcnt(0)",
    ];
    assert_eq!(waits(9, &code), json!([[5, 1, 0], [5, 2, 10], [6, 3, 0], [6, 4, 10]]));
    // From gfx10 on, stores have their own queue.
    assert_eq!(waits(11, &[&code[..5], &["s_waitcnt_vscnt null, 0x0"]].concat()), json!([[5, 1, 10], [6, 2, 10]]));
}

#[test]
fn only_an_empty_queue_settles_operations_that_overtake() {
    let code = ["s_load_dword", "ds_read_b32", "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)"];
    assert_eq!(waits(9, &code), json!([[4, 1, 0], [4, 2, 10]]));
}

#[test]
fn gfx12_has_a_queue_for_each_kind() {
    let code = [
        "s_load_b32",
        "ds_load_b32",
        "global_load_b32",
        "global_load_b32",
        "s_wait_loadcnt_dscnt 0x100",
        "s_wait_kmcnt 0x0",
    ];
    assert_eq!(waits(12, &code), json!([[5, 2, 0], [5, 3, 10], [6, 1, 10]]));
}

#[test]
fn loops_nest_and_a_backward_branch_alone_is_none() {
    let code = [
        "s_branch 5",
        "v_add_f32",
        "v_mul_f32",
        "s_cbranch_scc1 65534",
        "s_cbranch_scc0 65532",
        "s_endpgm",
        "s_branch 65530",
    ];
    let path = [1, 7, 2, 3, 4, 3, 4, 5, 2, 3, 4, 5, 6];
    let mut run = opened(folder(9, &code, &path.map(|line| (line, 0, 4))));
    assert_eq!(
        run.columns("loops", &["lines", "loop_depth", "hits", "latency"]),
        json!([["2–5", 1, 2, 40], ["3–4", 2, 3, 24]])
    );
    let blocks = json!([["3–4", 3], ["2–2", 2], ["5–5", 2], ["1–1", 1], ["6–6", 1], ["7–7", 1]]);
    assert_eq!(run.columns("blocks", &["lines", "hits"]), blocks);
    let Content::Code(code) = screen(&mut run, "isa", None).blocks.remove(0).content else { panic!() };
    assert_eq!(code.lines.iter().filter_map(|line| line.target).collect::<Vec<_>>(), [6, 2, 1, 1]);
}

#[test]
fn source_lines_show_the_text_of_the_file_whose_path_fits_best() {
    let code_of = |files: &[(&str, &str)]| {
        let scratch = folder(9, &["v_add_f32", "v_mul_f32"], &[(1, 0, 4), (2, 0, 8)]);
        files.iter().for_each(|(name, text)| _ = scratch.write(name, text));
        opened(scratch).columns("source-lines", &["source", "code"])[0].clone()
    };
    assert_eq!(code_of(&[]), json!(["k.hip:2", null]));
    assert_eq!(code_of(&[("old/k.hip", "a\nb"), ("src/k.hip", "sum\r\n  product\r\n")]), json!(["k.hip:2", "product"]));
    assert_eq!(code_of(&[("old/k.hip", "a\nb"), ("new/k.hip", "a\nbc")]), json!(["k.hip:2", null]), "a tie");
    let named = |name: &str| format!("{FOLDER}/{name}");
    let (index, copy, other) = (named("snapshots.json"), named("source_1_k.hip"), named("source_0_k.hip"));
    let tree = r#"{"/": {"src": {"k.hip": "source_1_k.hip"}, "lib": {"k.hip": "source_0_k.hip"}}}"#;
    assert_eq!(code_of(&[(&index, tree), (&copy, "a\ncopied"), (&other, "a\nb")]), json!(["k.hip:2", "copied"]));
}

#[test]
fn the_longest_wait_is_found_with_the_load_behind_it() {
    let with_wait = |cycles| {
        findings(&mut straight(
            9,
            &[("global_load_dword v1", 4), ("v_add_f32", 96 - cycles), ("s_waitcnt vmcnt(0)", cycles)],
        ))
    };
    let sentence = "`s_waitcnt vmcnt(0)` (line 3, k.hip:3) holds 5.0% of wave time, 5 cycles a hit. It waits for \
                    `global_load_dword v1` (line 1, k.hip:1).";
    assert_eq!(with_wait(5), [("longest-wait".into(), sentence.into())]);
    assert_eq!(with_wait(4), []);
}

#[test]
fn a_wait_for_the_kernels_arguments_has_its_own_advice() {
    let finding = |first: &str| {
        straight(9, &[(first, 4), ("s_load_dword s2", 4), ("s_waitcnt lgkmcnt(0)", 90)]).finding("longest-wait")
    };
    let arguments = finding("s_load_dword s1");
    assert!(arguments["advice"].as_str().unwrap().contains("kernel's arguments"));
    assert!(arguments["sentence"].as_str().unwrap().contains("2 operations, probably longest for `s_load_dword s2`"));
    assert!(finding("global_load_dword v1")["advice"].as_str().unwrap().starts_with("Issue the operation earlier"));
}

#[test]
fn barriers_and_stalls_are_found_from_a_tenth_of_wave_time() {
    let with_barrier = |cycles| findings(&mut straight(9, &[("v_add_f32", 100 - cycles), ("s_barrier", cycles)]));
    assert_eq!((&*with_barrier(10)[0].0, with_barrier(9).len()), ("barrier-waits", 0));
    let with_stall = |stall: i64| {
        findings(&mut opened(folder(9, &["ds_read_b32", "ds_write_b32"], &[(1, 1, 50), (2, stall - 1, 50)])))
    };
    let sentence = "Waves stall on LDS for 10.0% of their time, most at `ds_write_b32` (line 2, k.hip:2).";
    assert_eq!((with_stall(10), with_stall(9)), (vec![("stalled-unit".into(), sentence.into())], vec![]));
}

#[test]
fn nothing_is_found_where_many_records_are_unstitched() {
    let mut run = opened(folder(9, &["s_waitcnt vmcnt(0)"], &[(1, 0, 100), (0, 0, 4)]));
    assert_eq!((findings(&mut run), run.notice_codes()), (vec![], vec!["unstitched-records".into()]));
}

#[test]
fn raw_files_win_if_they_have_their_code() {
    let waves_with = |suffixes: &[&str]| {
        let scratch = folder(9, &["v_add_f32"], &[(1, 0, 4)]);
        scratch.write(
            &format!("stats_{FOLDER}.csv"),
            "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle\n1,256,v_add_f32,1,4,0,0\n",
        );
        for file in std::fs::read_dir(fixture("thread-trace/gfx942-calls")).unwrap().map(|entry| entry.unwrap().path())
        {
            if suffixes.iter().any(|suffix| file.extension().unwrap() == *suffix) {
                scratch.write(&format!("host/{}", file.file_name().unwrap().display()), std::fs::read(&file).unwrap());
            }
        }
        let mut run = opened(scratch);
        assert_eq!((run.0.run_names().len(), run.rows("launches").len()), (1, 1));
        run.rows("waves").len()
    };
    assert_eq!([waves_with(&["att", "out"]), waves_with(&["att"]), waves_with(&[])], [3, 1, 1]);
}

#[test]
fn a_csv_file_alone_gives_the_listing_however_it_was_saved() {
    let clean = "\"CodeObj\",\"Vaddr\",\"Instruction\",\"Hitcount\",\"Latency\",\"Stall\",\"Idle\",\"Source\"\n\
                 1,256,\"; gemm\",0,0,0,0,\"\"\n1,256,\"v_mov_b32 v0, 1\",4,2000,4,2,\"k.hip:3\"\n";
    let resaved = "\u{feff}My kernel\r\n\r\ncodeobj;vaddr;instruction;hitcount;latency;stall;idle;source\r\n\
                   1;256;\"; gemm\";0;0;0;0;\r\n;;;;;;;\r\n1;256;v_mov_b32 v0, 1;4;2.000;4;2;k.hip:3\r\n";
    let retyped = clean.replace("Hitcount", "Hit Count").replace(",2000,", ",2000.0,").replace('\n', "\r");
    for text in [clean, resaved, &retyped] {
        let mut run = crate::support::open_bytes(text);
        let columns = ["text", "hits", "latency", "stall", "idle", "source", "function"];
        assert_eq!(run.columns("isa", &columns), json!([["v_mov_b32 v0, 1", 4, 2000, 4, 2, "k.hip:3", "gemm"]]));
        assert_eq!(run.notice_codes(), ["totals-only"]);
    }
    assert!(refusal("CodeObj,Vaddr,Instruction,Hitcount,Latency\n1,256,s_nop 0,4,20\n").contains("Stall"));
    assert!(refusal(clean.replace("2000", "2.0E+03")).contains("row 2 below the header has no number under Latency"));
}

#[test]
fn a_folder_says_what_it_lacks() {
    let scratch = folder(9, &["v_add_f32"], &[(1, 0, 4)]);
    scratch.write(&format!("{FOLDER}/se0_sm1_sl0_wv0.json"), "{\"num_stitched\": 1, \"wave\": {");
    scratch.write(&format!("{FOLDER}/filenames.json"), r#"{"wave_filenames": {"0": {"0": ["a"], "1": ["b"]}}}"#);
    let mut run = opened(scratch);
    assert_eq!(run.notice_codes(), ["damaged-file", "missing-waves"]);
    assert_eq!(run.columns("kernels", &["name", "total_ns"]), json!([["gemm(float*)", null]]));
}

#[test]
fn damage_never_panics() {
    let scratch =
        folder(9, &["ds_read_b32", "s_waitcnt lgkmcnt(0)", "s_cbranch_scc0 65533"], &[(1, 0, 4), (2, 9, 9), (3, 0, 4)]);
    files_survive_damage(&files_under(scratch.path(), scratch.path()), 60);
}
