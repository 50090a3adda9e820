//! Files as people and their programs save them again: the same result, or a message that names the cause.

use crate::support::{fixture_files, open_bytes, open_files, refusal};
use serde_json::json;

fn text_of(name: &str) -> String {
    String::from_utf8(fixture_files(name).remove(0).1).unwrap()
}

const NINJA: &str = "# ninja log v7\n0\t100\t0\ta\t1\n100\t300\t0\tb\t2\n";

#[test]
fn line_ends_and_trailing_spaces_change_no_log() {
    for log in [text_of("kokkos/timer.log"), text_of("kokkos/stack.log"), text_of("xla/loop.log.gz"), NINJA.into()] {
        let clean = open_bytes(&log).summary()["tables"].take();
        for end in ["\r", "\r\n", "  \n"] {
            assert_eq!(
                open_bytes(log.replace('\n', end)).summary()["tables"],
                clean,
                "{end:?} in {}",
                log.lines().next().unwrap()
            );
        }
    }
}

#[test]
fn a_table_without_a_column_that_it_needs_says_which() {
    let nameless = [
        "Time (%),Total Time (ns),Instances\n99.0,2487,2\n",
        "ID,Process ID,gpu__time_duration.sum\n,,ns\n0,1,3000\n",
        "Kind,Dispatch_Id,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,1,10,20\n",
        "Calls;TotalDurationNs;AverageNs\n1;101;101\n",
    ];
    for table in nameless {
        assert!(refusal(table).contains("no column of names"), "{table}");
    }
    assert!(refusal("Kind,Kernel_Name,End_Timestamp\nKERNEL_DISPATCH,a,20\n").contains("no columns of times"));
    assert!(refusal("Name,Street,Town\nAda,High Street,London\n").contains("plain text"));
}

#[test]
fn stray_bytes_and_lines_are_named() {
    assert!(
        refusal(format!("Name,Calls,TotalDurationNs\n{}b\0,1,2\n", "a,1,2\n".repeat(20)))
            .contains("NUL byte on line 22")
    );
    for first in ["```json", "// from the cluster"] {
        assert!(refusal(format!("{first}\n{{\"traceEvents\": []}}")).contains("JSON under a comment or a code fence"));
    }
}

#[test]
fn a_time_in_an_unknown_unit_is_unknown() {
    let duration = |unit: &str| {
        let mut run =
            open_bytes(format!("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n0,k,Duration,{unit},2\n"));
        (run.rows("launches")[0]["duration_ns"].as_i64(), run.notice_codes().contains(&"unknown-unit".into()))
    };
    assert_eq!(["msecond", "msec", "ms."].map(duration), [(Some(2_000_000), false); 3]);
    assert_eq!(duration("Millisekunden"), (None, true));
}

#[test]
fn a_column_of_remarks_does_not_make_a_counter_run() {
    let mut run = open_bytes("Index,KernelName,BeginNs,EndNs,Remarks\n0,a,10,20,checked\n1,a,50,60,\n");
    assert_eq!(run.columns("devices", &["idle_ns"]), json!([[30]]));
}

#[test]
fn kokkos_numbers_may_be_quoted_or_have_a_point() {
    for (calls, seconds) in [("3.0", "0.5"), ("\"3\"", "\"0.5\"")] {
        let row =
            format!(r#""kernel-name": "k", "call-count": {calls}, "total-time": {seconds}, "kernel-type": "for""#);
        let mut run = open_bytes(format!(r#"{{"total-app-time": {seconds}, "kernel-data": [{{{row}}}]}}"#));
        assert_eq!(run.columns("kernels", &["calls", "total_ns"]), json!([[3, 500_000_000]]));
        assert_eq!(run.summary()["totals"]["app_ns"], 500_000_000);
    }
}

#[test]
fn a_copy_without_a_time_makes_a_notice() {
    let mut run = open_bytes(
        "Kind,Direction,Start_Timestamp,End_Timestamp\nMEMORY_COPY,HOST_TO_DEVICE,10,30\nMEMORY_COPY,HOST_TO_DEVICE,n/a,90\n",
    );
    assert_eq!(run.columns("copies", &["calls", "total_ns"]), json!([[2, 20]]));
    assert!(run.notice_codes().contains(&"untimed-copy".into()));
}

#[test]
fn an_extension_may_be_in_capitals_and_a_whole_number_have_a_point() {
    let clean = text_of("cpp-build/hip/CMakeFiles/gemm.dir/gemm_f64.hip.json.gz");
    let resaved = clean.replace("1798215398781133}", "1798215398781133.0}");
    assert_ne!(resaved, clean);
    assert_eq!(open_files([("gemm.JSON", resaved)]).columns("units", &["name", "start_ns"]), json!([["gemm", 0]]));
}
