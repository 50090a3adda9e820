use super::operator;
use crate::support::open_bytes;
use crate::traces::{host, on_thread, trace};
use serde_json::json;

fn python(name: &str, ts: f64, dur: f64) -> String {
    host("python_function", name, ts, dur, "")
}

/// Two layers, and the backward node of the first. It is tied to its operator by a flow, or by its number alone.
fn model(has_flows: bool) -> String {
    let mut events = vec![python("train.py(7): step", 1.0, 900.0), python("nn.Module: Net_0", 50.0, 400.0)];
    for layer in 0..2 {
        let ts = 100.0 + 100.0 * f64::from(layer);
        events.push(python(&format!("nn.Module: Block_{layer}"), ts - 9.0, 50.0));
        events.push(python(&format!("nn.Module: Linear_{layer}"), ts - 6.0, 40.0));
        events.push(python("torch/nn/modules/linear.py(124): forward", ts - 3.0, 30.0));
        events.extend(operator(
            "aten::addmm",
            ts,
            &format!(r#""Sequence number": {layer}, "Fwd thread id": 0"#),
            &[("gemm", 10.0)],
        ));
    }
    let numbers = if has_flows { "" } else { r#""Sequence number": 0, "Fwd thread id": 1"# };
    events.extend(
        operator("AddmmBackward0", 600.0, numbers, &[("gemm", 25.0)]).into_iter().map(|event| on_thread(10, event)),
    );
    if has_flows {
        events.push(r#"{"ph": "s", "id": 1, "pid": 9, "tid": 9, "ts": 100, "cat": "fwdbwd", "name": "fwdbwd"}"#.into());
        events
            .push(r#"{"ph": "f", "id": 1, "pid": 9, "tid": 10, "ts": 600, "cat": "fwdbwd", "name": "fwdbwd"}"#.into());
    }
    trace(&events)
}

#[test]
fn the_backward_pass_counts_for_the_module_of_its_forward_operator() {
    for has_flows in [true, false] {
        let mut run = open_bytes(model(has_flows));
        let modules = run.columns("modules", &["path", "total_ns", "self_ns", "backward_ns"]);
        assert_eq!(modules[0], json!([["Net_0"], 45_000, 0, 25_000]));
        assert_eq!(modules[2], json!([["Net_0", "Block_0", "Linear_0"], 35_000, 35_000, 25_000]));
        assert_eq!(
            run.columns("module-types", &["path", "instances", "total_ns"])[2],
            json!([["Net", "Block", "Linear"], 2, 45_000])
        );
    }
}

#[test]
fn a_kernel_names_its_module_and_the_function_of_the_user() {
    let origins = open_bytes(model(true)).columns("kernel-origins", &["name", "function", "module"]);
    let (function, module) = ("train.py(7): step", "Linear in Block in Net");
    assert_eq!(origins, json!([["AddmmBackward0", function, module], ["aten::addmm", function, module]]));
}
