//! Flame graphs.

use crate::support::{Opened, Scratch, fixture, open, open_bytes};
use crate::timeline::contents;
use crate::traces::{call, gpu, host, trace};
use tracedrop::table::TableId;
use tracedrop::view::{Content, Flame};

fn flame(opened: &mut Opened, row: &str) -> Flame {
    let run = opened.0.runs()[0].clone();
    let Content::Flame(flame) = contents(opened, run, "flame", Some(row)).remove(1) else { panic!() };
    flame
}

fn boxes(flame: &Flame) -> Vec<(usize, &str, f64)> {
    flame.boxes.iter().map(|it| (it.depth, &*it.label, it.total_ns / 1000.0)).collect()
}

fn steps(gemm_us: f64) -> String {
    let step = |number: u32| {
        let at = f64::from(number) * 1000.0;
        [
            host("user_annotation", &format!("ProfilerStep#{number}"), at, 100.0, ""),
            host("user_annotation", "forward", at + 10.0, 60.0, ""),
            host("cpu_op", "aten::mm", at + 20.0, 30.0, ""),
            call(at + 21.0, number),
            gpu("kernel", "gemm", at + 50.0, gemm_us, 7, number),
            gpu("kernel", "stray", at + 500.0, 5.0, 7, 99),
        ]
    };
    trace(&[step(1), step(2)].concat())
}

#[test]
fn spans_merge_by_call_path_and_kernels_lie_under_their_operators() {
    let mut run = open_bytes(steps(20.0));
    let spans = flame(&mut run, "flame-spans");
    let expected = [
        (0, "All", 200.0),
        (1, "Steps", 200.0),
        (2, "forward", 120.0),
        (3, "aten::mm", 60.0),
        (4, "cudaLaunchKernel", 2.0),
    ];
    assert_eq!(boxes(&spans), expected);
    assert_eq!((spans.boxes[3].self_ns, spans.boxes[3].calls, spans.boxes[3].width), (58_000.0, Some(2.0), 0.3));
    let expected = [
        (0, "All", 50.0),
        (1, "forward", 40.0),
        (2, "aten::mm", 40.0),
        (3, "gemm", 40.0),
        (1, "(unattributed)", 10.0),
        (2, "stray", 10.0),
    ];
    assert_eq!(boxes(&flame(&mut run, "flame-kernels")), expected);

    let zoomed = flame(&mut run, &format!("flame-spans,{}", spans.boxes[2].id));
    assert_eq!((zoomed.zoomed, zoomed.boxes[2].width, zoomed.boxes[3].width), (2, 1.0, 0.5));
}

#[test]
fn each_path_knows_its_time_in_the_baseline_and_one_that_is_gone_is_drawn_too() {
    let scratch = Scratch::new();
    let before = steps(20.0).replace("stray", "gone").replace("\"dur\": 5,", "\"dur\": 15,");
    let mut both = open(&[scratch.write("a.json", steps(30.0)), scratch.write("b.json", before)]);
    both.0.runs().sort_by(|a, b| a.about.name.cmp(&b.about.name));
    both.0.runs()[0].baseline = Some(Box::new(both.0.runs()[1].clone()));
    let flame = flame(&mut both, "flame-kernels");
    let leaves = flame.boxes.iter().filter(|it| ["gemm", "gone", "stray"].contains(&&*it.label));
    let times: Vec<_> = leaves.map(|it| (&*it.label, it.before_ns.unwrap() / 1000.0, it.total_ns / 1000.0)).collect();
    assert_eq!(times, [("gemm", 40.0, 60.0), ("gone", 30.0, 0.0), ("stray", 0.0, 10.0)]);
}

#[test]
fn templates_includes_and_regions_add_up_to_their_totals() {
    let mut build = open(&[fixture("cpp-build/hip")]);
    let totals = build.rows("totals").remove(0);
    for (table, total) in [("flame-templates", "templates_ns"), ("flame-includes", "headers_ns")] {
        let flame = flame(&mut build, table);
        assert_eq!((flame.table.as_str(), Some(flame.boxes[0].total_ns)), (table, totals[total].as_f64()));
    }
    let mut stack = open(&[fixture("kokkos/stack.log")]);
    let (phases, regions) = (stack.rows("phases"), flame(&mut stack, ""));
    assert_eq!(Some(regions.boxes[0].total_ns), phases[0]["total_ns"].as_f64());
    assert!(regions.table == TableId::FLAME_REGIONS && regions.boxes.iter().any(|it| it.depth > 2));
}
