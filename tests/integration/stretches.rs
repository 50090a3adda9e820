//! A trace that is read in stretches, by several workers, gives what reading it from end to end gives.

use crate::traces::*;
use std::ops::Range;
use tracedrop::internal::{Job, Reader, Stream, Stretch, StretchReader, formats};

/// One of each kind of event that leaves something behind, and some that look like events and are none.
fn other_events(at: u64) -> Vec<String> {
    let event =
        |ph: &str, rest: &str| format!(r#"{{"ph": "{ph}", "pid": {}, "tid": {at}, "ts": {at}, {rest}}}"#, at % 2);
    let launch = format!(r#""stream": 1, "correlation": {}, "grid": [{at}, 1, 1]"#, 100 + at);
    vec![
        event("B", &format!(r#""name": "open{at}", "args": {{"detail": "d{at}"}}"#)),
        event("E", r#""name": "open""#),
        event("b", r#""name": "async", "cat": "c", "id": 3"#),
        event("e", r#""name": "async", "cat": "c", "id": 3"#),
        event("i", &format!(r#""name": "instant{at}""#)),
        event("C", &format!(r#""name": "memory", "args": {{"used": {at}}}"#)),
        event("M", &format!(r#""name": "thread_name", "args": {{"name": "thread {at}"}}"#)),
        event("M", &format!(r#""name": "process_name", "args": {{"name": "process {at}"}}"#)),
        event("X", r#""name": "no duration""#),
        event("X", r#""name": "C:\lone", "dur": 1"#),
        event("X", r#""name": "decoy", "dur": 1, "args": {"list": [{"ph": "X", "name": "inner", "ts": 1, "dur": 1}]}"#),
        host("user_annotation", &format!("ProfilerStep#{at}"), at as f64 * 300.0, 300.0, ""),
        host("cpu_op", "record_param_comms", 2000.0 + at as f64 * 9.0, 5.0, r#""Collective name": "allreduce""#),
        call(2001.0 + at as f64 * 9.0, 100 + at as u32),
        host("kernel", "ncclKernel", 3000.0, 1.0, &format!(r#"{launch}, "registers per thread": {at}, "bytes": 4"#)),
    ]
}

fn begin() -> Box<dyn Stream> {
    let Reader::Streaming(begin) = formats().find(|format| format.id == "trace-event").unwrap().reader else {
        panic!()
    };
    begin(&Job::default())
}

fn described(stream: Box<dyn Stream>) -> Option<String> {
    let part = stream.finish().ok()?.remove(0);
    let (strings, metrics): (Vec<_>, Vec<_>) = (part.strings.iter().collect(), part.metrics.iter().collect());
    Some(format!("{:?}", (&part.info, strings, &part.tracks, &part.spans, &part.marks, &part.activities, metrics)))
}

fn read_stretch(bytes: &[u8], range: Range<usize>) -> Option<Vec<u8>> {
    let mut reader = StretchReader::new(range.start as u64, range.len() as u64);
    bytes[range].chunks(300).for_each(|chunk| reader.push(chunk));
    reader.finish()
}

/// Checks one way of cutting a file, and says how many of its bytes were spliced in.
fn spliced_bytes(bytes: &[u8], stretch_bytes: usize) -> usize {
    let (mut whole, mut pieced, mut fed, mut spliced) = (begin(), begin(), 0, 0);
    for start in (0..bytes.len()).step_by(stretch_bytes) {
        let Some(read) = read_stretch(bytes, start..bytes.len().min(start + stretch_bytes)) else { continue };
        let stretch = Stretch::decode(&read).unwrap();
        let (start, end) = (stretch.range.start as usize, stretch.range.end as usize);
        pieced.push(&bytes[fed..start]);
        fed = if pieced.splice(stretch) { end } else { start };
        spliced += fed - start;
    }
    pieced.push(&bytes[fed..]);
    whole.push(bytes);
    assert_eq!(described(pieced), described(whole), "{stretch_bytes} bytes at a time");
    spliced
}

#[test]
fn any_cut_into_stretches_gives_the_same_part() {
    let (mut spliced, mut all) = (0, 0);
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut events = [&random_events(seed)[..30], &other_events(1), &other_events(2), &other_events(3)].concat();
        random.shuffle(&mut events);
        let text = trace(&events);
        let bytes = if seed % 2 == 0 { text.into_bytes() } else { corrupted(&mut random, &text) };
        spliced += spliced_bytes(&bytes, random.usize(200..3000));
        all += bytes.len();
    }
    assert!(spliced * 2 > all, "only {spliced} of {all} bytes were spliced in, so little was tested");
}

#[test]
fn what_only_looks_like_events_is_not_spliced_in() {
    let events = random_events(1).join(",");
    let nested = trace(&[host("cpu_op", "outer", 1.0, 2.0, &format!(r#""list": [{events}]"#))]);
    let beside = trace(&[kernel("k", 1.0, 2.0)]).replacen('{', &format!(r#"{{"samples": [{events}],"#), 1);
    for text in [nested, beside] {
        assert!(read_stretch(text.as_bytes(), 2000..4000).is_some());
        assert_eq!(spliced_bytes(text.as_bytes(), 2000), 0);
    }
}

#[test]
fn events_that_depend_on_the_whole_file_are_read_in_turn() {
    let header = |ph: &str| format!(r#"{{"ph": "{ph}", "cat": "Source", "name": "Source", "ts": 1, "id": 0}}"#);
    let counted = host("cuda_profiler_range", "k", 1.0, 1.0, r#""dram__bytes.sum": 3"#);
    for event in [header("b"), header("e"), counted] {
        let events = [vec![event; 100], vec![kernel("k", 1.0, 2.0)]].concat();
        assert_eq!(spliced_bytes(trace(&events).as_bytes(), 1000), 0);
    }
}
