//! The command line's output, exit status and flags.

use crate::support::{Scratch, open_bytes, tracedrop};
use crate::traces::*;
use tracedrop::Export;

fn folder() -> Scratch {
    let folder = Scratch::new();
    folder.write("a.json", trace(&[kernel("gemm", 10.0, 1500.0), kernel("relu", 3000.0, 2.5)]));
    folder.write("b.json", trace(&[kernel("gemm", 10.0, 500.0)]));
    folder
}

#[test]
fn summary_prints_totals_findings_phases_and_top_rows() {
    let printed = tracedrop(folder().path(), &["summary", "a.json"]);
    assert_eq!((printed.status, &*printed.err), (0, ""));
    for expected in ["Kernel time", "1.50 ms", "* The GPU is idle 49.8%", "    Compute", "elementwise  relu"] {
        assert!(printed.out.contains(expected), "{expected} in {}", printed.out);
    }
}

#[test]
fn several_runs_need_a_choice_or_a_merge() {
    let folder = folder();
    let unchosen = tracedrop(folder.path(), &["table", "kernels", "a.json", "b.json"]);
    assert_eq!(unchosen.status, 2);
    assert!(unchosen.err.contains("1  a.json\n  2  b.json"));
    let gemm = |flags: &[&str]| {
        let printed = tracedrop(folder.path(), &[&["table", "kernels", ".", "--csv"], flags].concat());
        printed.out.lines().nth(1).unwrap().split(',').take(3).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([gemm(&["--run", "2"]), gemm(&["--merge"])], ["gemm 1 500000", "gemm 2 2000000"]);
}

#[test]
fn a_lacking_table_is_empty_and_bad_usage_exits_2() {
    let folder = folder();
    let lacking = tracedrop(folder.path(), &["table", "steps", "a.json", "--json"]);
    assert_eq!((lacking.status, &*lacking.out), (0, "[]\n"));
    let bad: [&[&str]; 4] = [
        &["table", "kernel", "a.json"],
        &["summary", "absent"],
        &["summary"],
        &["table", "kernels", "a.json", "--run", "2"],
    ];
    assert_eq!(bad.map(|arguments| tracedrop(folder.path(), arguments).status), [2; 4]);
}

#[test]
fn names_stay_text_in_every_output() {
    let folder = Scratch::new();
    folder.write("t\u{1b}[2J", trace(&[kernel("=SUM(A1)|<b>\"x\",\n\u{1b}[31m", 1.0, 1.0), "{".into()]));
    let printed = |arguments: &[&str]| {
        let printed = tracedrop(folder.path(), arguments);
        assert!(!printed.out.contains('\u{1b}') && !printed.err.contains('\u{1b}') && printed.err.contains("notice: "));
        printed.out
    };
    assert!(printed(&["summary", "."]).contains("=SUM(A1)|<b>"));
    assert!(printed(&["table", "kernels", ".", "--csv"]).contains("\n\"'=SUM(A1)|<b>\"\"x\"\", \u{fffd}[31m\",1,"));
    assert!(
        printed(&["table", "kernels", ".", "--markdown"]).contains("| =SUM(A1)\\|\\<b\\>\"x\", \u{fffd}\\[31m | 1 |")
    );
}

#[test]
fn no_cell_of_csv_starts_a_formula_and_no_address_becomes_a_link() {
    let names = ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", "\r=1", "https://www.example.com"];
    let events: Vec<_> = (1..).zip(names).map(|(at, name)| kernel(name, 1.0, 9.0 - f64::from(at))).collect();
    let mut run = open_bytes(trace(&events));
    let mut written = |format| run.0.table(0, "kernels", format).unwrap();
    let csv = written(Export::Csv);
    let cells: Vec<_> = csv.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(cells, ["'=1+1", "'+1", "'-1", "'@SUM(1)", "' =1", "' =1", names[6]]);
    assert!(written(Export::Markdown).contains(r"| https\://www\.example.com |"));
}

#[test]
fn names_stay_text_in_findings_comparisons_details_and_errors() {
    let (folder, name) = (Scratch::new(), "k|<b>[x](y)\u{1b}]0;title\u{7}\u{202e}");
    for (file, time) in [("a\u{1b}", 10.0), ("b", 90.0)] {
        folder.write(file, trace(&[gpu("gpu_memcpy", name, 1.0, 50.0, 7, 0), kernel(name, 60.0, time)]));
    }
    let commands =
        ["summary b", "diff a\u{1b} b", "launch 0 b", "table copies b", "table kernels .", "summary c\u{1b}"];
    for command in commands {
        let printed = tracedrop(folder.path(), &command.split(' ').collect::<Vec<_>>());
        let text = printed.out + &printed.err;
        assert!(text.contains('\u{fffd}') && !text.contains(['\u{1b}', '\u{7}', '\u{202e}']), "{command}: {text}");
    }
    let markdown = tracedrop(folder.path(), &["diff", "a\u{1b}", "b", "--markdown"]).out;
    assert!(markdown.contains(r"k\|\<b\>\[x\]") && !markdown.contains("k|") && !markdown.contains("<b>"), "{markdown}");
}
