//! Compression, archives, grouping into runs, and refusals.

use crate::damage::survives_damage;
use crate::support::{Opened, Scratch, open, open_bytes, open_files, refusal};
use crate::traces::*;
use serde_json::json;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tracedrop::import::Plan;
use tracedrop::input::{Input, ReadSeek, Source, Storage};
use tracedrop::{Grouping, Session};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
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
    let cases: [(&[u8], &str); 9] = [
        (b"", "is empty"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG image"),
        (b"hello\n", "plain text"),
        (b"<!doctype html>", "a web page"),
        (br#"{"name": "left-pad"}"#, "JSON without trace events"),
        (br#"{"schema": "1.0.1", "nodes": []}"#, "PyTorch execution trace"),
        (br#"{"traceEvents": []}"#, "holds no events"),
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

/// A rank of two, with one kernel of this many microseconds.
fn rank_file(number: i64, micros: f64) -> Vec<u8> {
    rank(number as _, 2, &[kernel("a", 1.0, micros)]).into_bytes()
}

#[test]
fn a_copy_beside_a_file_is_passed_over_and_named() {
    let (first, second) = (rank_file(0, 1.0), rank_file(1, 2.0));
    let packed = gzip(&first);
    let copies = [
        ("0.json.gz", packed.clone()),
        ("0.json.zst", zstd(&first)),
        ("0.gz", packed.clone()),
        ("0 (1).json", first.clone()),
        ("0 - Copy.json", first.clone()),
        ("0.json.bak", first.clone()),
        ("0.json.gz", packed[..packed.len() - 12].to_vec()),
    ];
    for (name, copy) in copies {
        let mut run = open_files([("0.json", first.clone()), ("1.json", second.clone()), (name, copy)]);
        assert_eq!(run.total_of_each_run("kernel_ns"), [3000], "{name}");
        let notices = run.0.notices(0);
        assert_eq!(run.notice_codes(), ["repeated-file"], "{name}");
        assert!(notices[0].file.ends_with(name) && notices[0].message.contains("/0.json,"), "{notices:?}");
    }
}

#[test]
fn files_that_come_again_in_an_archive_count_once() {
    let (first, second) = (rank_file(0, 1.0), rank_file(1, 2.0));
    let both = [("job/0.json", &first[..]), ("job/1.json", &second[..])];
    let drops = [
        vec![("0.json", first.clone()), ("1.json", second.clone()), ("all.zip", zip(&both))],
        vec![("0.json", first.clone()), ("all.zip", zip(&both))],
        vec![("0.json", first.clone()), ("1.json", second.clone()), ("one.zip", zip(&both[..1]))],
        vec![("all.tar.gz", gzip(tar(&both))), ("all.zip", zip(&both))],
    ];
    for (at, files) in drops.into_iter().enumerate() {
        let mut run = open_files(files);
        assert_eq!(run.total_of_each_run("kernel_ns"), [3000], "drop {at}");
        assert!(run.notice_codes().contains(&"repeated-file".into()), "drop {at}");
    }
}

#[test]
fn equal_names_or_equal_bytes_alone_make_no_copy() {
    // These differ only past the start that tells their format.
    let long = |last: f64| trace(&[vec![kernel("a", 1.0, 1.0); 3000], vec![kernel("a", 1.0, last)]].concat());
    let mut older = open_files([("t.json", long(1.0).into_bytes()), ("t.json.gz", gzip(long(2.0)))]);
    assert_eq!(older.total_of_each_run("kernel_ns"), [3_001_000, 3_002_000]);

    let same = trace(&[kernel("a", 1.0, 1.0)]);
    assert_eq!(open_files([("x.json", &same), ("y.json", &same), ("old/x.json", &same)]).0.run_names().len(), 3);

    // Two recordings share one file, and each needs it.
    let (shared, before, after) = (rank_file(0, 1.0), rank_file(1, 2.0), rank_file(1, 4.0));
    let archive = zip(&[("0.json", &shared), ("1.json", &before)]);
    let mut both = open_files([("after/0.json", shared), ("after/1.json", after), ("before.zip", archive)]);
    assert_eq!(both.total_of_each_run("kernel_ns"), [3000, 5000]);
}

/// Files in memory, which count the bytes that are read of them.
struct Metered(Vec<Vec<u8>>, Arc<AtomicUsize>);

struct MeteredFile(Cursor<Vec<u8>>, Arc<AtomicUsize>);

impl Storage for Metered {
    fn open(&self, root: u32) -> std::io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(MeteredFile(Cursor::new(self.0[root as usize].clone()), self.1.clone())))
    }

    fn keep(&self, _: &mut dyn Read) -> std::io::Result<(u32, u64)> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

impl Read for MeteredFile {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(buffer).inspect(|&read| _ = self.1.fetch_add(read, Ordering::Relaxed))
    }
}

impl Seek for MeteredFile {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.0.seek(to)
    }
}

/// How many bytes are read of these files before their jobs begin.
pub fn bytes_read_by_planning(files: &[(&str, &str)]) -> usize {
    let read = Arc::new(AtomicUsize::new(0));
    let storage = Metered(files.iter().map(|(_, text)| text.as_bytes().to_vec()).collect(), read.clone());
    let sources = (0..).zip(files).map(|(root, (name, text))| Source::whole(name, root, text.len() as u64));
    Plan::make(&Input::new(Arc::new(storage)), sources.collect());
    read.load(Ordering::Relaxed)
}

#[test]
fn only_files_that_look_alike_are_read_twice() {
    let text = trace(&vec![kernel("a", 1.0, 1.0); 10_000]);
    assert!(bytes_read_by_planning(&[("a/t.json", &text), ("a/u.json", &text), ("b/t.json", &text)]) < text.len() / 2);
    assert!(bytes_read_by_planning(&[("t.json", &text), ("t (1).json", &text)]) > text.len() * 2);
}
