//! PyTorch traces from devices other than NVIDIA's and AMD's.

use crate::support::{Opened, open_bytes};
use serde_json::{Value, json};

fn event(category: &str, name: &str, process: i64, start: i64, duration: i64, args: Value) -> Value {
    json!({"ph": "X", "cat": category, "name": name, "pid": process, "tid": 3, "ts": start, "dur": duration, "args": args})
}

fn process_name(process: i64, name: &str) -> Value {
    json!({"ph": "M", "name": "process_name", "pid": process, "tid": 0, "args": {"name": name}})
}

fn kineto(events: &[Value]) -> Opened {
    open_bytes(json!({"schemaVersion": 1, "traceEvents": events}).to_string())
}

#[test]
fn the_kernels_of_a_plug_in_device_have_operators_and_demangled_names() {
    for category in ["privateuse1_runtime", "some_other_vendors_driver"] {
        let mut opened = kineto(&[
            event("cpu_op", "aten::sum", 1, 100, 50, json!({})),
            event(category, "launch", 1, 110, 5, json!({"correlation": 7})),
            event("kernel", "_Z6reduceIfEvPT_", 0, 120, 9, json!({"correlation": 7})),
            event("kernel", "_Zero_fill", 0, 200, 2, json!({"correlation": 8})),
        ]);
        assert_eq!(opened.columns("kernels", &["name"]), json!([["void reduce<float>(float*)"], ["_Zero_fill"]]));
        assert_eq!(opened.columns("operators", &["name", "total_ns"]), json!([["aten::sum", 9000], [null, 2000]]));
    }
}

#[test]
fn the_devices_of_mtia_and_gaudi_are_left_out_and_named() {
    let operator = event("cpu_op", "aten::add", 1, 100, 50, json!({}));
    let mtia = [
        event("mtia_ccp_events", "event_wait", 9, 100, 900, json!({})),
        event("mtia_insight", "dma", 9, 100, 5, json!({})),
    ];
    let gaudi = [process_name(9, "/device:HPU:0"), event("kernel", "add", 9, 120, 9, json!({"device": 0}))];
    for (device, events) in [("MTIA", mtia), ("Gaudi", gaudi)] {
        let mut opened = kineto(&[&events[..], std::slice::from_ref(&operator)].concat());
        assert_eq!(opened.columns("spans", &["name"]), json!([["aten::add"]]));
        assert!(opened.rows("kernels").is_empty());
        assert!(opened.0.notices(0)[0].message.contains(device));
    }
}

#[test]
fn an_ascend_trace_gives_kernels_and_their_operators() {
    let time = |micros: &str| format!("1704161511{micros}");
    let task = |process, name, start, duration| json!({"ph": "X", "name": name, "pid": process, "tid": 3, "ts": time(start), "dur": duration});
    // The two ids are one number as floats.
    let flow = |phase, process, start, id: i64| json!({"ph": phase, "cat": "async_npu", "id": 1_704_161_511_422_904_200 + id, "pid": process, "tid": 3, "ts": time(start)});
    let operator = |name, start| json!({"ph": "X", "cat": "cpu_op", "name": name, "pid": 1, "tid": 3, "ts": time(start), "dur": 20});
    let events = json!([
        operator("aclnnMm", "000100.001"),
        operator("aclnnAdd", "000200.001"),
        process_name(800, "Ascend Hardware"),
        process_name(900, "Overlap Analysis"),
        process_name(901, "HCCL"),
        task(800, "MatMul", "000130.250", 40),
        task(800, "Add", "000230.250", 3),
        task(800, "MEMCPY_ASYNC", "000300.000", 7),
        task(800, "EVENT_WAIT", "000310.000", 500),
        task(900, "Computing", "000130.250", 40),
        task(901, "hcom_allReduce", "000400.000", 9),
        flow("s", 1, "000100.001", 1),
        flow("s", 1, "000200.001", 2),
        flow("f", 800, "000130.250", 1),
        flow("f", 800, "000230.250", 2),
    ]);
    let mut opened = open_bytes(events.to_string());
    assert_eq!(opened.columns("kernels", &["name", "total_ns"]), json!([["MatMul", 40_000], ["Add", 3000]]));
    assert_eq!(opened.columns("operators", &["name", "total_ns"]), json!([["aclnnMm", 40_000], ["aclnnAdd", 3000]]));
    assert_eq!(opened.columns("copies", &["total_ns"]), json!([[7000]]));
    assert_eq!(opened.rows("spans").len(), 2);
    assert_eq!(opened.notice_codes(), ["unread-collectives"]);
}

#[test]
fn a_symbol_of_thousands_of_letters_keeps_its_key_and_is_shown_demangled() {
    // `S2_` repeats the long type, so the readable name is many times as long as the symbol.
    let symbol = format!("_Z4gemmI4TileI30{}E{}Evv", "A".repeat(30), "S2_".repeat(40));
    let mut opened = kineto(&[event("kernel", &symbol, 0, 120, 9, json!({"stream": 7}))]);
    assert_eq!(opened.columns("kernels", &["name"]), json!([[symbol]]));
    assert!(tracedrop::base::short_names(&[&symbol])[0].starts_with("gemm<"));
}
