use super::{operator, set};
use crate::support::{Opened, open_bytes};
use crate::traces::{call, host, trace};
use serde_json::{Value, json};

fn inputs(shapes: Value, values: Value) -> String {
    let type_of = |shape: &Value| if *shape == json!([]) { "Scalar" } else { "c10::BFloat16" };
    let types: Value = shapes.as_array().unwrap().iter().map(type_of).collect();
    format!(r#""Input Dims": {shapes}, "Input type": {types}, "Concrete Inputs": {values}"#)
}

fn on_gpu(name: &str, events: &[String]) -> Opened {
    open_bytes(trace(events).replacen('{', &format!(r#"{{"deviceProperties": [{{"id": 0, "name": "{name}"}}],"#), 1))
}

fn square_matmul(microseconds: f64) -> Vec<String> {
    let square = inputs(json!([[5000, 5000], [5000, 5000]]), json!([]));
    let mut events = vec![host("cpu_op", "aten::linear", 90.0, 40.0, &square)];
    events.extend(operator("aten::mm", 100.0, &square, &[("gemm", microseconds - 100.0), ("splitKreduce", 100.0)]));
    events
}

#[test]
fn a_call_counts_once_and_has_a_share_only_of_a_known_peak() {
    let columns = ["name", "calls", "flops", "bytes", "tflops", "peak_pct", "bound"];
    let mut run = on_gpu("Some GPU", &square_matmul(1000.0));
    assert_eq!(
        run.columns("efficiency", &columns),
        json!([["aten::mm", 1, 250_000_000_000i64, 150_000_000, 250, null, null]])
    );
    set(set(&mut run, "peak", "BF16 = 500 TFLOP/s"), "peak", "memory=1000");
    assert_eq!(run.columns("efficiency", &["peak_pct", "bound"]), json!([[50, "compute"]]));
    assert_eq!(run.columns("totals", &["flop_per_s", "covered_pct"]), json!([[250_000_000_000_000i64, 100]]));
}

#[test]
fn a_range_that_cuts_a_call_leaves_its_rate_alone() {
    let mut run = on_gpu("Some GPU", &square_matmul(1000.0));
    assert_eq!(
        set(&mut run, "range", "0..500000").columns("efficiency", &["total_ns", "tflops"]),
        json!([[900_000, 250]])
    );
}

#[test]
fn a_call_that_lost_a_kernel_has_no_figure() {
    let events = [square_matmul(1000.0), vec![call(110.0, 999)], operator("aten::relu", 2000.0, "", &[("relu", 5.0)])];
    assert_eq!(
        on_gpu("Some GPU", &events.concat()).columns("efficiency", &["name", "flops"])[0],
        json!(["aten::mm", null])
    );
}

#[test]
fn each_formula_gives_its_flops() {
    let flops = |name: &str, shapes: Value, values: Value| {
        on_gpu("Some GPU", &operator(name, 100.0, &inputs(shapes, values), &[("k", 10.0)]))
            .columns("efficiency", &["flops"])[0][0]
            .clone()
    };
    assert_eq!(flops("aten::baddbmm", json!([[2, 3, 5], [2, 3, 4], [2, 4, 5]]), json!([])), 2 * 2 * 3 * 4 * 5);
    let image = json!([[2, 3, 10, 10], [8, 3, 3, 3], [], [], [], [], [], [], []]);
    let strided = json!(["", "", "", "[2, 2]", "[1]", "[1, 1]", "False", "[0, 0]", "1"]);
    assert_eq!(flops("aten::convolution", image.clone(), strided), 2 * 2 * 25 * (8 * 27));
    assert_eq!(flops("aten::convolution", image, json!([])), Value::Null);
    let heads = json!([2, 4, 16, 8]);
    let attention =
        |name, causal: &str| flops(name, json!([heads, heads, heads, [], []]), json!(["", "", "", "0.", causal]));
    assert_eq!(attention("aten::_scaled_dot_product_flash_attention", "False"), 2 * 2 * 4 * 16 * 16 * 16);
    assert_eq!(attention("aten::_scaled_dot_product_flash_attention", "True"), 2 * 4 * 16 * 16 * 16);
    let mut values = vec![""; 12];
    values[11] = "False";
    assert_eq!(
        flops("aten::_flash_attention_backward", json!([heads, heads, heads, heads]), json!(values)),
        5 * 2 * 16 * 4 * 4 * 16
    );
    assert_eq!(flops("aten::add_", json!([[6, 1], [7], []]), json!([])), 42);
}

#[test]
fn a_matmul_is_slow_only_against_what_its_gpu_reaches() {
    // 417 TFLOP/s is 42% of an H100's peak, and 32% of an MI300X's.
    let finding = on_gpu("NVIDIA H100 80GB HBM3", &square_matmul(600.0)).finding("slow-matmul");
    assert_eq!(finding["numbers"]["best_pct"], 80.0);
    assert!((283_000..285_000).contains(&finding["at_stake_ns"].as_i64().unwrap()), "{finding}");
    assert_eq!(on_gpu("AMD Instinct MI300X", &square_matmul(600.0)).finding("slow-matmul"), Value::Null);
}
