//! Past each limit, the command line says which, within a cap on memory and processor time.
#![cfg(target_os = "linux")]

use crate::inputs::{gzip, tar};
use crate::support::{Printed, Scratch};
use crate::traces::*;
use std::path::Path;
use std::process::Command;

/// Generous enough for a build without optimisation. Without its limit, each input would need many times more.
const SECONDS: u32 = 30;

fn capped(path: &Path, mebibytes: u32) -> Printed {
    let script = format!("ulimit -d {} && ulimit -t {SECONDS} && exec \"$0\" summary --json \"$1\"", mebibytes * 1024);
    Printed::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_tracedrop")]).arg(path))
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, mebibytes: u32, cause: &str) {
    let printed = capped(&Scratch::new().write("input", bytes), mebibytes);
    assert!(printed.status == 2 && printed.err.contains("input: ") && printed.err.contains(cause), "{}", printed.err);
}

/// Gzip may have many members, so a great deal is packed in no time.
fn gzip_repeating(start: &str, piece: &[u8], mebibytes: usize) -> Vec<u8> {
    [gzip(start), gzip(piece.repeat((1 << 20) / piece.len())).repeat(mebibytes)].concat()
}

const EVENTS: &str = r#"{"traceEvents": ["#;

#[test]
fn layers() {
    assert_refused((0..20).fold(b"[]".to_vec(), |bytes, _| gzip(bytes)), 64, "limit of 8 layers");
}

#[test]
fn files() {
    let header = &tar(&[("a", b"")])[..512];
    assert_refused(gzip_repeating("", header, 490), 384, "more files than the limit of 1000000");
}

/// A zstd frame of `EVENTS` and then 128 KiB of spaces for each block, whose header may state a size.
fn zstd_spaces(blocks: usize, stated_size: Option<u64>) -> Vec<u8> {
    let block = |kind: u32, size: usize| ((size as u32) << 3 | kind << 1).to_le_bytes()[..3].to_vec();
    let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, if stated_size.is_some() { 0xc0 } else { 0 }, 0x38];
    frame.extend(stated_size.iter().flat_map(|size| size.to_le_bytes()));
    frame.extend([block(0, EVENTS.len()), EVENTS.into()].concat());
    frame.extend([block(1, 128 << 10), vec![b' ']].concat().repeat(blocks));
    frame
}

#[test]
fn unpacked_size() {
    assert_refused(zstd_spaces(8, Some(65 << 30)), 64, "limit of 64 GiB");
}

#[test]
fn growth() {
    assert_refused(gzip(gzip(zstd_spaces(400_000, None))), 64, "limit of 10000 times its size");
}

#[test]
fn a_window_of_zstd() {
    let mut frame = zstd_spaces(8, None);
    frame[5] = 0xa8;
    assert_refused(frame, 64, "window of more than the limit of 128 MiB");
}

#[test]
fn a_file_held_whole() {
    let scratch = Scratch::new();
    let path = scratch.write("input", r#"{"tracedrop": 1, "runs": ["#);
    std::fs::File::options().write(true).open(&path).unwrap().set_len(2 << 30).unwrap();
    let printed = capped(&path, 64);
    assert!(printed.status == 2 && printed.err.contains("limit of 1536 MiB"), "{}", printed.err);
}

#[test]
fn a_row_of_a_table() {
    let open_quote = gzip_repeating("Name,Calls,TotalDurationNs\n\"a", b"b,1,2\n", 1000);
    assert_refused(open_quote, 128, "row longer than the limit of 16 MiB");
}

#[test]
fn nesting_in_a_document() {
    let deep = "[".repeat(1 << 20) + &"]".repeat(1 << 20);
    assert_refused(format!(r#"{{"tracedrop": 1, "runs": [{{"x": {deep}}}]}}"#), 64, "recursion limit");
    assert_refused(format!(r#"{{"kernel-data": {deep}}}"#), 64, "recursion limit");
}

#[test]
fn nesting_of_regions() {
    let row = |id: i32| {
        let times = r#""kernel-type": "region", "average-time": 1, "number-of-calls": 1"#;
        format!(r#"{{"name": "r", "id": {id}, "parent-id": {}, {times}}}"#, id - 1)
    };
    let rows: Vec<String> = (0..30_000).map(row).collect();
    assert_refused(format!(r#"{{"space-time-stack-data": [{}]}}"#, rows.join(",")), 128, "limit of 256 levels");
}

#[test]
fn nesting_in_an_event_costs_that_event() {
    let deep = host("", "deep", 1.0, 1.0, &format!(r#""x": {}{}"#, "[".repeat(100_000), "]".repeat(100_000)));
    let printed = capped(&Scratch::new().write("input", trace(&[deep, kernel("a", 1.0, 1.0)])), 64);
    assert!(printed.out.contains(r#""launches":1"#) && printed.out.contains("damaged-event"), "{}", printed.err);
}

#[test]
fn a_time_of_centuries_is_no_time() {
    let printed = capped(&Scratch::new().write("input", trace(&[host("", "a", 5e15, 1.0, "")])), 64);
    assert!(printed.out.contains("event-without-time"), "{}", printed.err);
}

#[test]
fn launches_times_metrics() {
    let mut table = "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n".to_owned();
    table.extend((0..20_000).map(|launch| format!("{launch},k,C0,1\n")));
    table.extend((1..20_000).map(|counter| format!("19999,k,C{counter},1\n")));
    let printed = capped(&Scratch::new().write("input", table), 2048);
    assert!(printed.out.contains("limit of 120 million"), "{}", printed.err);
}

#[test]
fn long_names_are_cut_and_stay_apart() {
    let named = |last: &str, start| kernel(&("x".repeat(2 << 20) + last), start, 1.0);
    let events = [named("a", 1.0), named("b", 2.0), named("a", 3.0)];
    let printed = capped(&Scratch::new().write("input", trace(&events)), 128);
    let summary: serde_json::Value = serde_json::from_str(&printed.out).unwrap();
    let rows = summary["runs"][0]["tables"]["kernels"]["rows"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row[1]).collect::<Vec<_>>(), [2, 1]);
    let name = rows[0][0].as_str().unwrap();
    assert!(name.len() <= 1 << 20 && name.contains("cut at the limit of 1 MiB"));
}

#[test]
fn a_symbol_that_would_demangle_to_gigabytes_stays_mangled() {
    // Each argument is a pair of the one before it.
    let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUV".chars();
    let symbol = digits.fold("_Z1f1PIiiE".to_owned(), |symbol, at| symbol + &format!("S_IS{at}_S{at}_E"));
    let printed = capped(&Scratch::new().write("input", format!("Name,Calls,TotalDurationNs\n{symbol},1,2\n")), 64);
    assert!(printed.out.contains(&symbol), "{}", printed.err);
}
