//! The reports of Nsight Systems, and the files of nvprof, rocmProfileData and trtexec.

use crate::support::{Opened, Scratch, fixture, fixture_files, open, open_bytes, open_files, refusal};
use serde_json::json;

/// Both are written by `benches/inputs/nsys.mjs`, with 120 launches.
fn report() -> Vec<u8> {
    std::fs::read(fixture("nsight/ranges.nsys-rep")).unwrap()
}

fn export() -> Vec<u8> {
    std::fs::read(fixture("nsight/ranges.sqlite")).unwrap()
}

/// A database after some statements.
fn changed(database: &[u8], statements: &str) -> Vec<u8> {
    let scratch = Scratch::new();
    let path = scratch.write("database", database);
    rusqlite::Connection::open(&path).unwrap().execute_batch(statements).unwrap();
    std::fs::read(path).unwrap()
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = memchr::memmem::find(bytes, old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

/// The report, stating 363 events where it has 362.
fn report_with_wrong_count() -> Vec<u8> {
    replaced(&report(), b"\x08\xea\x02", b"\x08\xeb\x02")
}

fn launches_of_each_run(mut opened: Opened) -> Vec<i64> {
    opened.total_of_each_run("launches")
}

#[test]
fn a_report_gives_the_run_of_its_export() {
    let mut from_report = open_bytes(report());
    let mut from_export = open_bytes(export());
    assert_eq!(from_report.summary(), from_export.summary());
    assert_eq!(from_report.rows("launches"), from_export.rows("launches"));
    assert_eq!(from_report.columns("annotations", &["name", "calls"]), json!([["forward", 100], ["backward", 20]]));
    assert_eq!(launches_of_each_run(open_bytes([report(), b"\r\n".into()].concat())), [120]);
}

#[test]
fn a_report_and_its_export_count_once_whatever_their_names() {
    assert_eq!(launches_of_each_run(open_files([("a.nsys-rep", report()), ("exports/b.db", export())])), [120]);
    let partial = changed(&export(), "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE correlationId > 5");
    assert_eq!(launches_of_each_run(open_files([("a.nsys-rep", report()), ("a.sqlite", partial.clone())])), [120]);
    let of_another_recording = changed(&partial, "UPDATE ANALYSIS_DETAILS SET startTime = 1");
    assert_eq!(
        launches_of_each_run(open_files([("a.nsys-rep", report()), ("a.sqlite", of_another_recording)])),
        [5, 120]
    );
    assert_eq!(
        launches_of_each_run(open_files([("a.nsys-rep", report_with_wrong_count()), ("a.sqlite", export())])),
        [120]
    );
}

#[test]
fn a_report_that_may_have_lost_records_is_refused_with_the_export_command() {
    let whole = report();
    let cases = [
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (report_with_wrong_count(), "another number of events"),
        (replaced(&whole, b"\xea\x02\x18\x2a", b"\xea\x02\x18\x2b"), "another number of names"),
        (replaced(&whole, b"lz4", b"zst"), "compression is unknown"),
        (replaced(&whole, b"\x08\x4f\xda\x06", b"\x08\x4f\xfa\x07"), "unknown layout"),
    ];
    for (bytes, cause) in cases {
        let message = refusal(bytes);
        assert!(message.contains(cause) && message.ends_with("nsys export --type sqlite input"), "{message}");
    }
}

#[test]
fn a_string_that_no_record_uses_stays_in_the_file() {
    let with_secret = changed(&export(), "INSERT INTO StringIds VALUES (99, 'API_KEY=secret')");
    assert!(!open_bytes(with_secret).0.summary_json(None).unwrap().contains("secret"));
    // Only calls of the operating system use this name, and those are not read.
    assert!(!open_bytes(report()).0.summary_json(None).unwrap().contains("ioctl"));
}

#[test]
fn the_database_of_nvprof_gives_kernels_calls_and_ranges() {
    let (_, database) = fixture_files("other-tools/heat.nvvp.gz").remove(0);
    let mut opened = open(&[fixture("other-tools/heat.nvvp.gz")]);
    assert_eq!(opened.columns("kernels", &["calls", "total_ns"]), json!([[2, 240_258], [1, 30_177]]));
    assert_eq!(opened.columns("copies", &["name", "bytes"]), json!([["[CUDA memcpy Host-to-Device]", 8 << 20]]));
    let range = "INSERT INTO StringTable VALUES (9, 'solve'); INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES
        (1, 2, 1571234567890000000, 1, 2, x'290000002900000000000000', 9, 0),
        (2, 4, 1571234567899000000, 1, 2, x'290000002900000000000000', 0, 0)";
    assert_eq!(open_bytes(changed(&database, range)).columns("annotations", &["name", "calls"]), json!([["solve", 3]]));
    let emptied =
        ["CONCURRENT_KERNEL", "MEMCPY", "RUNTIME"].map(|table| format!("DELETE FROM CUPTI_ACTIVITY_KIND_{table};"));
    assert!(refusal(changed(&database, &emptied.concat())).contains("nothing was recorded"));
}

#[test]
fn the_database_of_rocm_profile_data_gives_the_kernels_of_calls_and_graphs() {
    let statements = "
        CREATE TABLE rocpd_metadata(id, tag, value);
        CREATE TABLE rocpd_string(id, string);
        INSERT INTO rocpd_string VALUES (1, ''), (2, 'KernelExecution'), (3, 'Task'), (4, 'CopyHostToDevice'), (5, '_Z4gemmv'),
            (6, 'hipExtModuleLaunchKernel'), (7, 'hipGraphLaunch'), (8, 'UserMarker'), (9, 'aten::mm'), (10, 'Barrier');
        CREATE TABLE rocpd_api(id, pid, tid, start, end, apiName_id, args_id);
        INSERT INTO rocpd_api VALUES (1, 7, 7, 1000, 2000, 8, 9), (2, 7, 7, 1100, 1200, 6, 1), (3, 7, 7, 3000, 3100, 7, 1);
        CREATE TABLE rocpd_op(id, gpuId, queueId, start, end, description_id, opType_id);
        INSERT INTO rocpd_op VALUES (1, 2, 0, 1300, 1800, 5, 2), (2, 2, 0, 3200, 3230, 5, 3), (3, 2, 0, 4000, 4007, 1, 4),
            (4, 2, 0, 5000, 9000, 1, 10);
        CREATE TABLE rocpd_api_ops(api_id, op_id);
        INSERT INTO rocpd_api_ops VALUES (2, 1), (3, 2);
        CREATE TABLE rocpd_kernelapi(api_ptr_id, gridX, gridY, gridZ, workgroupX, workgroupY, workgroupZ);
        INSERT INTO rocpd_kernelapi VALUES (2, 1024, 3, 1, 256, 1, 1);";
    let mut opened = open_bytes(changed(b"", statements));
    assert_eq!(
        opened.columns("launches", &["name", "duration_ns", "grid_size"]),
        json!([["gemm()", 500, 12], ["gemm()", 30, null]])
    );
    assert_eq!(opened.columns("operators", &["name", "total_ns"]), json!([["aten::mm", 500], [null, 30]]));
    assert_eq!(opened.columns("copies", &["total_ns"]), json!([[7]]));
}

#[test]
fn the_layers_of_trtexec_stand_in_for_kernels() {
    let profile = r#"[{"count": 4}, {"name": "Conv + Relu", "timeMs": 1.5, "averageMs": 0.375, "percentage": 100}]"#;
    let mut opened = open_bytes(profile);
    assert_eq!(opened.columns("kernels", &["name", "calls", "total_ns"]), json!([["Conv + Relu", 4, 1_500_000]]));
    assert_eq!(opened.notice_codes(), ["layers-as-kernels"]);
    assert!(refusal(&profile[..profile.len() - 1]).contains("trtexec is damaged"));
}

#[test]
fn a_profile_without_a_reader_is_named() {
    let cases = [
        ("==6== Metric result:\nInvocations  Metric Name  Min\n", "nvprof's metrics"),
        ("<session><timelineoptions/></session>", "Visual Profiler"),
        (r#"[{"children": [], "frame": {}, "metrics": {}}]"#, "Proton"),
        ("Start (ns)  Duration (ns)  CorrId  Name\n", "cuda_gpu_kern_sum"),
    ];
    for (text, named) in cases {
        assert!(refusal(text).contains(named), "{}", refusal(text));
    }
}
