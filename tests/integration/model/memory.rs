use super::set;
use crate::support::open_bytes;
use crate::traces::{host, trace};
use serde_json::json;

fn allocation(ts: u32, address: u32, bytes: i32, totals: &str) -> String {
    format!(
        r#"{{"ph": "i", "name": "[memory]", "pid": 9, "tid": 9, "ts": {ts},
            "args": {{"Device Type": 6, "Device Id": 0, "Addr": {address}, "Bytes": {bytes}{totals}}}}}"#
    )
}

fn events(has_totals: bool) -> String {
    let totals = |allocated: u32| {
        if has_totals { format!(r#", "Total Allocated": {allocated}, "Total Reserved": 4096"#) } else { String::new() }
    };
    trace(&[
        host("cpu_op", "aten::mm", 10.0, 10.0, ""),
        host("cpu_op", "aten::empty", 11.0, 2.0, ""),
        allocation(12, 1, 300, &totals(1300)),
        allocation(30, 2, 50, &totals(1350)),
        allocation(40, 1, -300, &totals(1050)),
        allocation(50, 1, 20, &totals(1070)),
    ])
}

#[test]
fn the_peak_includes_what_is_older_than_the_recording() {
    let mut run = open_bytes(events(true));
    let peaks = ["name", "peak_allocated_bytes", "peak_reserved_bytes", "peak_growth_bytes"];
    assert_eq!(run.columns("memory", &peaks), json!([["GPU 0", 1350, 4096, 350]]));
    let holders = json!([["(before the recording)", 1000], ["aten::mm", 300], ["(outside operators)", 50]]);
    assert_eq!(run.columns("memory-holders", &["name", "bytes"]), holders);
    assert!(run.rows("marks").iter().any(|row| row["name"] == "GPU 0 allocated, MiB" && row["calls"] == 4));
    assert_eq!(set(&mut run, "range", "35000..39000").columns("memory", &peaks[1..2]), json!([[1050]]));
    assert_eq!(open_bytes(events(false)).columns("memory", &peaks), json!([["GPU 0", null, null, 350]]));
}
