use super::{operator, set};
use crate::support::{Scratch, open_bytes, tracedrop};
use crate::traces::{host, kernel, trace};
use serde_json::json;
use tracedrop::Export;

#[test]
fn the_operator_and_the_range_overrule_the_name() {
    let events = [
        operator("aten::mm", 100.0, "", &[("cutlass_80_tensorop_s1688gemm", 5.0)]),
        operator(
            "aten::cudnn_convolution",
            200.0,
            "",
            &[("nchwToNhwcKernel", 3.0), ("cutlass_80_tensorop_s1688gemm", 7.0)],
        ),
        vec![host("user_annotation", "Optimizer.step#SGD.step", 290.0, 40.0, "")],
        operator("aten::_foreach_add_", 300.0, "", &[("multi_tensor_apply_kernel<Add>", 2.0)]),
        operator("aten::_foreach_add_", 400.0, "", &[("multi_tensor_apply_kernel<Add>", 1.0)]),
    ];
    let mut run = open_bytes(trace(&events.concat()));
    let expected = json!([
        ["convolution", 7000],
        ["matmul", 5000],
        ["data-movement", 3000],
        ["optimizer", 2000],
        ["elementwise", 1000]
    ]);
    assert_eq!(run.columns("classes", &["name", "total_ns"]), expected);
    assert_eq!(run.columns("kernels", &["class"])[0], json!(["convolution"]));
    assert_eq!(run.columns("launches", &["class"])[0], json!(["matmul"]));
}

fn two_kernels() -> String {
    trace(&[kernel("void swap_halo<8>(float*)", 10.0, 4.0), kernel("advect_gemm", 20.0, 6.0)])
}

#[test]
fn an_own_rule_comes_first_and_changes_what_is_communication() {
    for pattern in ["HALO|ghost", "void swap_halo<8>(float*)", "halo<8>(float"] {
        let mut run = open_bytes(two_kernels());
        assert_eq!(run.columns("devices", &["communication_ns"]), json!([[0]]));
        set(set(&mut run, "class", &format!("Communication={pattern}")), "class", "physics=^advect");
        assert_eq!(run.columns("classes", &["name", "total_ns"]), json!([["physics", 6000], ["communication", 4000]]));
        assert_eq!(run.columns("devices", &["communication_ns"]), json!([[4000]]));
    }
}

#[test]
fn a_summary_keeps_its_rules_and_refuses_others() {
    let scratch = Scratch::new();
    scratch.write("trace.json", two_kernels());
    let saved = tracedrop(scratch.path(), &["summary", "trace.json", "--json", "--class", "halo=halo"]).out;
    let mut run = open_bytes(&saved);
    assert_eq!(run.summary()["classes"], json!([{"class": "halo", "pattern": "halo"}]));
    assert_eq!(run.columns("classes", &["name"]), json!([["matmul"], ["halo"]]));
    let error = set(&mut run, "class", "physics=advect").0.table(0, "classes", Export::Json).unwrap_err();
    assert!(error.to_string().contains("added up under other rules"), "{error}");
    assert_eq!(tracedrop(scratch.path(), &["summary", "trace.json", "--class", "halo"]).status, 2);
}
