//! Tables that PyTorch, `nsys`, `ncu` and nvprof printed. The fixtures are synthetic, in the tools' layouts.

use crate::encodings::marked_forms;
use crate::support::{Opened, fixture, fixture_files, open_bytes, refusal};
use serde_json::{Value, json};

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixture("printed").join(name)).unwrap().replace("\r\n", "\n")
}

fn with_each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect()
}

fn without_lines(text: &str, word: &str) -> String {
    text.lines().filter(|line| !line.contains(word)).map(|line| format!("{line}\n")).collect()
}

/// The totals, tables and notices' codes of every run.
fn results(mut opened: Opened) -> Vec<Value> {
    let summary: Value = serde_json::from_str(&opened.0.summary_json(None).unwrap()).unwrap();
    let result = |run: &Value| {
        let codes: Vec<&Value> = run["notices"].as_array().unwrap().iter().map(|notice| &notice["code"]).collect();
        json!([run["totals"], run["tables"], codes])
    };
    summary["runs"].as_array().unwrap().iter().map(result).collect()
}

fn has_notice(opened: &Opened, code: &str) -> bool {
    opened.notice_codes().iter().any(|known| known == code)
}

#[test]
fn each_layout_gives_its_kernel_time() {
    let expected: [(&str, &[i64]); 9] = [
        ("pytorch.log", &[1_348_415_500]),
        ("pytorch-sorted-twice.txt", &[73_750_000]),
        ("nsys-2020.txt", &[8_612_928]),
        ("nsys-timestamps.log", &[25_379_648]),
        ("nsys-two-runs.txt", &[338_090_432, 1_357_946_720]),
        ("ncu-2022.txt", &[2_297_360]),
        ("nvprof-summary.txt", &[1_320_510_000]),
        ("nvprof-summary.csv", &[1_320_510_000]),
        ("nvprof-trace.txt", &[1_254_972]),
    ];
    for (name, times) in expected {
        assert_eq!(open_bytes(text_of(name)).total_of_each_run("kernel_ns"), times, "{name}");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_logged_saved_or_pasted() {
    for (name, _) in fixture_files("printed") {
        let text = text_of(name.trim_start_matches("printed/"));
        let words = |line: &str, gap: &str| line.split_whitespace().collect::<Vec<_>>().join(gap);
        let mut forms: Vec<(&str, Vec<u8>)> = [
            ("CRLF", text.replace('\n', "\r\n")),
            ("CR", text.replace('\n', "\r")),
            ("empty lines", text.replace('\n', "\n\n")),
            ("squeezed", with_each_line(&text, |_, line| words(line, " "))),
            ("no-break spaces", text.replace("  ", " \u{a0}")),
            ("quoted", with_each_line(&text, |_, line| format!("> {line}"))),
            (
                "timestamps",
                with_each_line(&text, |number, line| format!("[2026-01-02 10:00:{:02},5] {line}", number % 60)),
            ),
            ("colours", with_each_line(&text, |_, line| format!("\x1b[1;36m(Worker pid=77)\x1b[0;0m {line}"))),
            ("late", format!("{}{text}", "{'loss': 1.5}\n".repeat(6000))),
            ("after JSON lines", format!("{}{text}", "{\"loss\": 1.5}\n".repeat(6000))),
        ]
        .map(|(form, text)| (form, text.into_bytes()))
        .into();
        forms.extend(marked_forms(&text).map(|bytes| ("marked", bytes)));
        let expected = results(open_bytes(&text));
        for (form, bytes) in forms {
            assert_eq!(results(open_bytes(bytes)), expected, "{name}, {form}");
        }
    }
}

#[test]
fn digits_may_be_grouped_in_any_way() {
    let swiss = text_of("nsys-timestamps.log");
    for mark in ["", ",", " ", "\u{202f}"] {
        assert_eq!(results(open_bytes(swiss.replace('’', mark))), results(open_bytes(&swiss)), "{mark:?}");
    }
    let german = text_of("ncu-2022.txt");
    let english = german.replace("16.384", "16,384").replace("1,25", "1.25").replace("1.762.500", "1 762 500");
    assert_eq!(results(open_bytes(english)), results(open_bytes(german)));
    let csv = text_of("nvprof-summary.csv");
    let resaved = with_each_line(&csv, |_, line| {
        line.replace(", ", "\0").replace(',', ";").replace('.', ",").replace('\0', ", ")
    });
    assert_eq!(results(open_bytes(resaved)), results(open_bytes(csv)));
}

#[test]
fn ranks_that_print_at_once_are_runs_of_their_own() {
    let table = without_lines(&text_of("pytorch.log"), "[rank1]");
    let other_rank = |line: &str| line.replace("[rank0]", "[rank1]").replace("9.125ms", "9.000ms");
    let mixed = with_each_line(&table, |_, line| format!("{line}\n{}", other_rank(line)));
    assert_eq!(open_bytes(mixed).total_of_each_run("kernel_ns"), [1_348_290_500, 1_348_415_500]);
    for name in ["ncu-2022.txt", "nvprof-summary.txt", "nvprof-trace.txt"] {
        let once = open_bytes(text_of(name)).total_of_each_run("kernel_ns");
        assert_eq!(open_bytes(text_of(name).repeat(2)).total_of_each_run("kernel_ns"), once.repeat(2), "{name}");
    }
}

#[test]
fn a_range_is_no_kernel_even_if_its_host_row_is_hidden() {
    let mut opened = open_bytes(without_lines(&text_of("pytorch.log"), "21.000ms       5.250ms       0.000us"));
    assert_eq!(opened.total_of_each_run("kernel_ns"), [1_348_415_500]);
    assert!(has_notice(&opened, "range-as-kernel"));
    assert!(!has_notice(&open_bytes(text_of("pytorch.log")), "range-as-kernel"));
}

#[test]
fn missing_and_damaged_rows_make_a_notice() {
    for (name, kernel) in
        [("pytorch.log", "ncclDevKernel"), ("nsys-2020.txt", "blur_rows"), ("nvprof-summary.txt", "step_bodies")]
    {
        let text = text_of(name);
        assert!(!has_notice(&open_bytes(&text), "kernels-not-listed"), "{name}");
        let without_range = without_lines(&text, "nccl:all_reduce");
        assert!(has_notice(&open_bytes(without_lines(&without_range, kernel)), "kernels-not-listed"), "{name}");
    }
    let wrong_total = text_of("nsys-2020.txt").replace("3366464", "336646");
    assert!(has_notice(&open_bytes(wrong_total), "damaged-row"));
    let ncu = text_of("ncu-2022.txt");
    assert!(has_notice(&open_bytes(&ncu[..ncu.rfind("Grid Size").unwrap()]), "cut-short"));
}

#[test]
fn the_summary_of_ncu_multiplies_the_mean_by_the_invocations() {
    let text = "[9] app@127.0.0.1
  void scale<int, 2>(float *) (2, 2, 2)x(8, 8, 8), Device 0, CC 8.9, Invocations 4
    Section: GPU Speed Of Light Throughput
    ----------- ----------- ------- ------- -------
    Metric Name Metric Unit Minimum Maximum Average
    ----------- ----------- ------- ------- -------
    Duration             us    2.00    4.00    2.50
    ----------- ----------- ------- ------- -------
";
    let kernels = open_bytes(text).columns("kernels", &["name", "calls", "total_ns", "min_ns", "max_ns"]);
    assert_eq!(kernels, json!([["void scale<int, 2>(float *)", 4, 10_000, 2000, 4000]]));
}

#[test]
fn nvprof_does_not_count_kernels_again_under_their_ranges() {
    let ranges = "==4410== NVTX result:
==4410==       Range \"orbit\"
           Type  Time(%)      Time     Calls       Avg       Min       Max  Name
         Range:  100.00%  1.50000s         1  1.50000s  1.50000s  1.50000s  orbit
GPU activities:  100.00%  510.00us        12  42.500us  41.500us  43.500us  kinetic_energy(double4 const *, double*)
";
    let mut opened = open_bytes(text_of("nvprof-summary.txt") + ranges);
    assert_eq!(opened.total_of_each_run("kernel_ns"), [1_320_510_000]);
    assert!(opened.rows("spans").iter().any(|span| span["name"] == "orbit"));
}

#[test]
fn the_trace_of_nvprof_as_csv_has_a_unit_for_each_column() {
    let csv = r#""Start","Duration","Grid X","Grid Y","Grid Z","Block X","Block Y","Block Z","Registers Per Thread","Size","Device","Context","Stream","Name","Correlation_ID"
ms,us,,,,,,,,MB,,,,,
1.500000,20.000000,,,,,,,,2.000000,"Tesla T4 (1)","1","7","[CUDA memcpy HtoD]",5
2.250000,3.500000,4,2,1,64,1,1,16,,"Tesla T4 (1)","1","7","add(int*, int)",6
"#;
    let mut opened = open_bytes(csv);
    let launches = opened.columns("launches", &["name", "duration_ns", "grid_size", "device"]);
    assert_eq!(launches, json!([["add(int*, int)", 3500, 8, 1]]));
    assert_eq!(opened.columns("copies", &["bytes"]), json!([[2 << 20]]));
    assert!(opened.summary()["totals"]["idle_pct"].is_null());
    assert!(refusal(without_lines(csv, "ms,us")).contains("row of units"));
}

#[test]
fn a_header_without_rows_is_prose() {
    let prose = "Its header is\n\n  Time (%)  Total Time (ns)  Instances  Name\n\nand 2 of 3 kernels matter.\n";
    assert!(refusal(prose).contains("not a format that tracedrop reads"));
}
