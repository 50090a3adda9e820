use super::operator;
use crate::support::{Opened, open_bytes, open_files};
use crate::traces::{gpu, kernel, runtime, trace};
use serde_json::json;
use tracedrop::run::Route;
use tracedrop::table::TableId;
use tracedrop::view::{Related, Reply, Request, Rows};

/// Each kernel with its operator. The two GEMMs share a name.
const LAYER: [(&str, &str); 5] = [
    ("rms_norm", "_C::rms_norm"),
    ("gemm", "aten::mm"),
    ("paged_attention", "vllm::attention"),
    ("gemm", "aten::addmm"),
    ("silu", "aten::silu"),
];

fn replayed() -> String {
    let names = ["embedding"].into_iter().chain(LAYER.iter().cycle().take(20).map(|(name, _)| *name)).chain(["argmax"]);
    let mut events = vec![runtime("hipGraphLaunch", 10.0, 5.0, 1)];
    events.extend(
        (0..)
            .zip(names)
            .map(|(at, name)| gpu("kernel", name, 100.0 + 10.0 * f64::from(at), f64::from(1 + at % 5), 7, 1)),
    );
    trace(&events)
}

fn related(opened: &mut Opened, place: Route) -> Option<Related> {
    let mut others = opened.0.runs().clone();
    let run = others.remove(0);
    let Reply::Related(related) = opened.0.ask(&Request::Related { run, others, place }).unwrap() else { panic!() };
    related
}

#[test]
fn a_layer_is_shown_once_with_the_time_of_each_position() {
    let rows = open_bytes(replayed()).columns("replay", &["name", "position", "calls", "total_ns"]);
    let expected = json!([
        ["rms_norm", 1, 4, 8000],
        ["gemm", 2, 4, 12_000],
        ["paged_attention", 3, 4, 16_000],
        ["gemm", 4, 4, 20_000],
        ["silu", 5, 4, 4000],
        ["(in no repeating unit)", null, 2, 3000]
    ]);
    assert_eq!(rows, expected);
}

#[test]
fn an_eager_run_lends_its_operators_by_position() {
    let launches = (1..).zip(LAYER.iter().cycle().take(15));
    let eager: Vec<String> =
        launches.flat_map(|(at, (name, op))| operator(op, 100.0 * f64::from(at), "", &[(name, 1.0)])).collect();
    let mut both = open_files([("a.json", replayed()), ("b.json", trace(&eager))]);
    let inferred = related(&mut both, Route::to_table(TableId::REPLAY)).unwrap();
    assert_eq!(inferred.rows.iter().map(|row| &row.cells[3]).collect::<Vec<_>>(), LAYER.map(|(_, operator)| operator));
    assert!(inferred.about.contains("inferred") && inferred.about.contains("b.json"));
    assert_eq!(related(&mut open_bytes(replayed()), Route::to_table(TableId::REPLAY)), None);
}

#[test]
fn a_kernel_is_found_in_other_runs_and_an_uncertain_match_says_so() {
    let names = ["void scale<float>(float*)", "scale<float>(float *)", "void scale<double>(double*)", "rescale"];
    let mut runs = open_files(
        (0..).zip(names).map(|(at, name): (u8, _)| (format!("{at}.json"), trace(&[kernel(name, 1.0, 2.0)]))),
    );
    let request =
        Request::Window { run: runs.0.runs()[0].clone(), rows: Rows::of(TableId::KERNELS), offset: 0, count: 1 };
    let Reply::Window(window) = runs.0.ask(&request).unwrap() else { panic!() };
    let found = related(&mut runs, Route::to_row(TableId::KERNELS, window.rows[0].key.clone())).unwrap();
    let [same, uncertain] = &found.rows[..] else { panic!("{found:?}") };
    assert_eq!((&*same.cells[2], &*same.cells[3]), ("Calls: 1 · Mean: 2.00 µs · Total: 2.00 µs", "Same name"));
    assert!(
        uncertain.cells[3].starts_with("Uncertain") && uncertain.link.as_ref().unwrap().0 == runs.0.runs()[2].parts[0]
    );
}
