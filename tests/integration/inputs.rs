//! Compression, archives, grouping into runs, and refusals.

use crate::damage::survives_damage;
use crate::support::{Opened, Scratch, open, open_bytes, refusal};
use crate::traces::*;
use serde_json::json;
use std::io::{Cursor, Write};
use tracedrop::{Grouping, Session};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes.as_ref(), ruzstd::encoding::CompressionLevel::Fastest)
}

pub fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn packing_changes_nothing() {
    let text = trace(&random_events(2));
    let (bytes, expected) = (text.as_bytes(), open_bytes(&text).rows("launches"));
    let (front, back) = bytes.split_at(1000);
    let skipped_frame = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
    let packings = [
        gzip(bytes),
        [gzip(front), gzip(back)].concat(),
        zstd(bytes),
        [skipped_frame, zstd(front), zstd(back)].concat(),
        zip(&[("a/t.json", bytes)]),
        gzip(tar(&[("./t.json.gz", &gzip(bytes))])),
        zstd(tar(&[("inner.zip", &zip(&[("t", bytes)]))])),
    ];
    for (at, packed) in packings.iter().enumerate() {
        let mut run = open_bytes(packed);
        assert_eq!((run.rows("launches"), run.notice_codes()), (expected.clone(), vec![]), "packing {at}");
    }
}

#[test]
fn cut_off_packing_keeps_what_came_before() {
    let text = trace(&random_events(3));
    let all = open_bytes(&text).rows("launches").len();
    for (packed, code) in [(gzip(&text), "damaged-compression"), (tar(&[("t", text.as_bytes())]), "damaged-archive")] {
        let mut run = open_bytes(&packed[..packed.len() * 2 / 3]);
        assert!((1..all).contains(&run.rows("launches").len()));
        assert!(run.notice_codes().contains(&code.into()), "{:?}", run.notice_codes());
    }
}

#[test]
fn archives_survive_damage() {
    let text = trace(&random_events(2)[..9]);
    let files = [("a.json", text.as_bytes()), ("b.json.zst", &zstd(&text)), ("c.json.gz", &gzip(&text))];
    [zip(&files), tar(&files)].iter().for_each(|archive| survives_damage(archive));
}

#[test]
fn a_refusal_names_the_file_and_what_it_seems_to_be() {
    let cases: [(&[u8], &str); 10] = [
        (b"", "is empty"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG image"),
        (b"hello\n", "plain text"),
        (b"<!doctype html>", "a web page"),
        (br#"{"name": "left-pad"}"#, "JSON without trace events"),
        (br#"{"schema": "1.0.1", "nodes": []}"#, "PyTorch execution trace"),
        (br#"{"traceEvents": []}"#, "holds no events"),
        (b"\xff\xfe{\0", "Save it as UTF-8"),
        (b"\x1f\x8b\x08\0\0", "compressed data is cut off"),
        (b"PK\x03\x04 and no more", "zip archive is damaged"),
    ];
    for (bytes, cause) in cases {
        let message = refusal(bytes);
        assert!(message.contains("/input: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_bad_file_among_good_ones_costs_only_itself() {
    let folder = Scratch::new();
    folder.write("good.json", trace(&[kernel("a", 1.0, 1.0)]));
    folder.write("broken.json", r#"{"traceEvents": [{"ph"#);
    folder.write("a.png", b"\x89PNG");
    folder.write("b.txt", "notes");
    let notices = open(&[folder.path()]).0.notices(0);
    let seen: Vec<_> =
        notices.iter().map(|notice| (&*notice.code, notice.file.rsplit('/').next().unwrap(), notice.count)).collect();
    assert_eq!(seen, [("unreadable-file", "broken.json", 1), ("unrelated-files", "a.png", 2)]);
}

#[test]
fn ranks_of_one_job_form_one_run() {
    let (folder, events) = (Scratch::new(), [kernel("a", 1.0, 1.0)]);
    for (name, text) in [
        ("after/0.json", rank(0, 2, &events)),
        ("after/1.json", rank(1, 2, &events)),
        ("before/0.json", rank(0, 2, &events)),
        ("before/1.json", rank(1, 2, &events)),
        ("larger.json", rank(2, 4, &events)),
        ("x.json", trace(&events)),
        ("y.json", trace(&events)),
    ] {
        folder.write(name, text);
    }
    let names = |grouping| Session::open(&[folder.path()], grouping).unwrap().run_names().join(" ");
    assert_eq!(names(Grouping::Together), "after before larger.json x.json y.json");
    assert_eq!((names(Grouping::Separate).split(' ').count(), names(Grouping::Merge).split(' ').count()), (7, 1));
    let twice = [folder.path().join("after"), folder.path().join("after/0.json")];
    assert_eq!(open(&twice).columns("devices", &["rank", "span_ns"]), json!([[0, 1000], [1, 1000]]));
}

#[test]
fn evicted_parts_give_the_same_tables() {
    let folder = Scratch::new();
    (0..9).for_each(|at| _ = folder.write(&format!("{at}.json"), rank(at, 9, &random_events(at.into()))));
    let mut starved = Opened(Session::open_with(&[folder.path()], Grouping::Together, 0, &|_, _| {}).unwrap(), None);
    let mut roomy = open(&[folder.path()]);
    assert_eq!(starved.summary(), roomy.summary());
    assert_eq!(starved.rows("launches"), roomy.rows("launches"));
}
