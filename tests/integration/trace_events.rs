//! The Trace Event reader: every type of event, every way of writing one, and damage.

use crate::support::{Scratch, open_bytes, refusal};
use crate::traces::*;
use serde_json::{Value, json};
use tracedrop::import::{FormatId, Job, JobDetails, Reader, formats};
use tracedrop::{Grouping, Session};

const SPAN_COLUMNS: [&str; 4] = ["name", "calls", "total_ns", "self_ns"];

#[test]
fn every_type_of_event_is_read_in_the_array_form_left_open() {
    let mut run = open_bytes(
        r#"[{}, {"ph":"E","pid":1,"tid":"2","ts":100}, {"ph":"B","name":"outer","pid":1,"tid":2,"ts":0},
        {"args":{"x":[{"y":"}"}]},"dur":"3e1","name":"in\u006eer","ts":"10","cat":"kernel","ph":"X","pid":1,"tid":2},
        {"ph":"b","name":"fetch","cat":"net","id":"0x1","pid":1,"tid":2,"ts":5},
        {"ph":"b","name":"fetch","cat":"net","id":"0x2","pid":1,"tid":2,"ts":6},
        {"ph":"e","name":"fetch","cat":"net","id":"0x1","pid":1,"tid":3,"ts":7},
        {"ph":"e","name":"fetch","cat":"net","id":"0x2","pid":1,"tid":3,"ts":9},
        {"ph":"S","name":"old","id":1,"ts":1}, {"ph":"F","name":"old","id":1,"ts":2},
        {"ph":"C","name":"heap","ts":1,"args":{"used":5}}, {"ph":"C","name":"heap","ts":2,"args":{"used":9.5}},
        {"ph":"i","name":"tick","ts":3}, {"ph":"s","id":1,"ts":1}, {"ph":"f","id":1,"ts":2},
        {"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"main"}},"#,
    );
    assert_eq!(
        run.columns("spans", &SPAN_COLUMNS),
        json!([
            ["outer", 1, 100_000, 70_000],
            ["inner", 1, 30_000, 30_000],
            ["fetch", 2, 5000, 5000],
            ["old", 1, 1000, 1000]
        ])
    );
    assert_eq!(run.columns("phases", &["path"])[1], json!([["outer", "inner"]]));
    assert_eq!(run.columns("marks", &["name", "calls", "max"]), json!([["heap used", 2, 9.5], ["tick", 1, null]]));
    assert_eq!(run.summary()["format"], "trace-event");
    assert!(run.notice_codes().is_empty());
}

#[test]
fn what_cannot_be_counted_makes_a_notice() {
    let mut run = open_bytes(
        r#"[{"ph":"X","name":"a","ts":1,"dur":2}, {"ph":"X","name":"b","ts":1}, {"ph":"X","name":"c","dur":1},
        {"ph":"B","name":"d","ts":5}, {"ph":"E","tid":4,"ts":5}, {"ph":"P","ts":1}] [1]"#,
    );
    assert_eq!(run.columns("spans", &["name"]), json!([["a"]]));
    let codes = [
        "event-without-duration",
        "event-without-time",
        "unknown-event-type",
        "trailing-data",
        "unclosed-span",
        "unopened-span",
    ];
    assert_eq!(run.notice_codes(), codes);
}

#[test]
fn a_span_that_crosses_its_parent_is_kept_whole() {
    let mut run = open_bytes(trace(&[host("", "a", 10.0, 10.0, ""), host("", "b", 15.0, 20.0, "")]));
    assert_eq!(run.columns("spans", &SPAN_COLUMNS), json!([["b", 1, 20_000, 20_000], ["a", 1, 10_000, 5000]]));
    assert_eq!(run.columns("phases", &["path", "total_ns"]), json!([[["b"], 20_000], [["a"], 10_000]]));
}

#[test]
fn layout_and_letter_case_change_nothing() {
    let plain = trace(&random_events(1));
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&plain).unwrap()).unwrap();
    let expected = open_bytes(&plain).summary();
    let old_schema =
        plain.replace("\"kernel\"", "\"Kernel\"").replace("cuda_runtime", "Runtime").replace("cpu_op", "Operator");
    for variant in
        [pretty, plain.replace('\n', ""), format!("\u{feff}\r\n{}\r\n", plain.replace('\n', "\r\n")), old_schema]
    {
        let mut summary = open_bytes(variant).summary();
        summary["name"] = expected["name"].clone();
        assert_eq!(summary, expected);
    }
}

#[test]
fn damage_costs_only_the_damaged_event() {
    let names = [r#"say "hi""#, r#"{5", 7}"#, r#"x"}, y"#, r"C:\dir\", r#""]}"#];
    for (name, place) in names.into_iter().flat_map(|name| (0..3).map(move |place| (name, place))) {
        let mut events = vec![kernel("a", 10.0, 1.0), kernel("a", 20.0, 2.0)];
        events.insert(place, host("python_function", "NAME", 1.0, 1.0, r#""x": [{"y": [1]}]"#).replace("NAME", name));
        for text in [trace(&events), trace(&events).replace('\n', "")] {
            let mut run = open_bytes(text);
            assert_eq!(run.columns("kernels", &["calls", "total_ns"]), json!([[2, 3000]]), "{name} at {place}");
            let notices = run.0.notices(0);
            assert!(
                notices.iter().any(|notice| notice.code == "damaged-event" && notice.count == 1),
                "{name}: {notices:?}"
            );
            assert!(notices.iter().all(|notice| notice.code != "cut-short"), "{name} at {place}");
        }
    }
}

#[test]
fn text_that_json_forbids_is_kept_as_written() {
    let mut bytes = trace(&[host("", "NAME", 1.0, 1.0, r#""rate": -nan(ind), "x": inf"#)])
        .replace("NAME", "D:\\proj\\net\t~")
        .into_bytes();
    *bytes.iter_mut().find(|byte| **byte == b'~').unwrap() = 0xff;
    let mut run = open_bytes(bytes);
    assert_eq!(run.rows("spans")[0]["name"], "D:\\proj\\net\t\u{fffd}");
    assert_eq!(run.notice_codes(), ["repaired-text"]);
}

#[test]
fn damaged_metadata_costs_no_event() {
    let mut run = open_bytes(rank(3, 8, &[kernel("a", 1.0, 1.0)]).replacen('{', r#"{"host": "a "b" {c", "#, 1));
    assert_eq!(run.summary()["ranks"], json!([3]));
    assert_eq!(run.notice_codes(), ["damaged-metadata"]);
}

#[test]
fn a_cut_anywhere_keeps_the_whole_events_before_it() {
    let events = [kernel("a", 10.0, 125.0), kernel("a", 200.0, 125.0), kernel("a", 400.0, 125.0)];
    let text = trace(&events);
    for cut in 1..text.len() {
        let whole = events.iter().filter(|event| text[..cut].contains(*event)).count();
        if whole == 0 {
            assert!(refusal(&text[..cut]).contains("input: "));
            continue;
        }
        let mut run = open_bytes(&text[..cut]);
        assert_eq!(run.rows("kernels")[0]["total_ns"], whole * 125_000, "cut at {cut}");
        assert!(run.notice_codes().contains(&"cut-short".into()), "cut at {cut}");
    }
}

fn corrupted(random: &mut fastrand::Rng, text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..6) {
        let at = random.usize(..bytes.len());
        let pieces: [&[u8]; 12] =
            [b"\"", b"\\", b"{", b"}", b"[", b"]", b",", b"-", b"\0", b"\xff", b"e15", b"4611686018427"];
        bytes.splice(at..at + random.usize(..2), pieces[random.usize(..pieces.len())].iter().copied());
    }
    bytes
}

#[test]
fn any_split_into_chunks_gives_the_same_part() {
    let Reader::Streaming(begin) = formats().find(|format| format.id == FormatId::TraceEvent).unwrap().reader else {
        panic!()
    };
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let bytes = corrupted(&mut random, &trace(&random_events(seed)[..20]));
        let read = |size: usize| {
            let mut stream =
                begin(&Job { format: FormatId::TraceEvent, sources: Vec::new(), details: JobDetails::None });
            bytes.chunks(size).for_each(|chunk| stream.push(chunk));
            stream.finish().map(|parts| format!("{:?} {:?} {:?}", parts[0].info, parts[0].spans, parts[0].activities))
        };
        assert_eq!(read(random.usize(1..200)), read(bytes.len()), "seed {seed}");
    }
}

#[test]
fn corruption_never_panics() {
    let (scratch, mut opened) = (Scratch::new(), 0);
    for seed in 0..300 {
        let path =
            scratch.write("t", corrupted(&mut fastrand::Rng::with_seed(seed), &trace(&random_events(seed)[..12])));
        if let Ok(mut session) = Session::open(&[path], Grouping::Together) {
            opened += usize::from(session.summary_json(Some(2)).is_ok());
        }
    }
    assert!(opened > 250, "only {opened} opened");
}

#[test]
fn the_reader_agrees_with_serde_json_on_valid_json() {
    for seed in 0..50 {
        let mut random = fastrand::Rng::with_seed(seed);
        let letters = ['a', '"', '\\', '/', '\n', '\u{1}', 'é', '😀', '}', ',', ' '];
        let mut name = |at| {
            (0..random.usize(..40)).map(|_| letters[random.usize(..letters.len())]).collect::<String>()
                + &format!("#{at}")
        };
        let events: Vec<Value> = (1..20)
            .map(|at| json!({"ph": "X", "name": name(at), "ts": at * 50, "dur": at, "args": {name(0): [name(0), {}]}}))
            .collect();
        let text = serde_json::to_string(&events).unwrap().replace('😀', "\\ud83d\\ude00");
        let expected: Value =
            events.iter().rev().map(|event| json!([event["name"], event["dur"].as_i64().unwrap() * 1000])).collect();
        assert_eq!(open_bytes(text).columns("spans", &["name", "total_ns"]), expected, "seed {seed}");
    }
}
