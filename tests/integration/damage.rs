//! Whatever is done to a file, it opens or is refused: nothing panics or hangs, and phase trees add up.

use crate::support::{Opened, Scratch, fixture_files, open_bytes, open_files};
use crate::traces::*;
use serde_json::Value;
use tracedrop::run::Route;
use tracedrop::table::TableId;
use tracedrop::view::{Content, Reply, Request};
use tracedrop::{Grouping, Session};

const FIXTURES: [&str; 22] = [
    "version-1/same.json",
    "version-1/saved.json",
    "version-1/slower.json",
    "cpp-build",
    "kokkos/kp_json_writer.json",
    "kokkos/noname.json",
    "kokkos/ranks",
    "kokkos/stack.log",
    "kokkos/timer.json",
    "kokkos/timer.log",
    "nsight",
    "other-tools",
    "summary-v1.json",
    "thread-trace/gfx1030-barrier",
    "thread-trace/gfx1100-irregular",
    "thread-trace/gfx1200-calls",
    "thread-trace/gfx942-calls",
    "thread-trace/gfx942-irregular",
    "xla",
    "xla/cpu.xplane.pb.gz",
    "xla/loop.hlo_execution_profile_data.gz",
    "xla/loop.log.gz",
];

/// Each file of this folder is an input of its own.
const PRINTED_TABLES: &str = "printed";

const EXTREMES: [&str; 7] =
    ["0", "-1", "4294967295", "4611686018427387", "9223372036854775807", "-9223372036854775807", "1e308"];

/// Replaces about four of a text's numbers.
fn with_extreme_numbers(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut pieces: Vec<&[u8]> = bytes.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
    for _ in 0..8 {
        let at = random.usize(..pieces.len());
        if pieces[at][0].is_ascii_digit() {
            pieces[at] = random.choice(EXTREMES).unwrap().as_bytes();
        }
    }
    pieces.concat()
}

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let length = bytes.len();
    match random.u8(..4) {
        0 => bytes.truncate(random.usize(..length)),
        1 if !bytes.contains(&0) => *bytes = with_extreme_numbers(bytes, random),
        2 => (0..random.usize(1..=length / 30 + 1)).for_each(|_| bytes[random.usize(..length)] = random.u8(..)),
        _ => (0..3).for_each(|_| bytes[random.usize(..length)] = random.choice(*b"\0\x7f\xff9,\"-").unwrap()),
    }
}

/// Builds the summary, the pictures, and every table with its tab and its first row's details.
fn look_through(session: &mut Session) {
    session.summary_json(Some(2)).unwrap();
    let run = session.runs()[0].clone();
    for view in [TableId::TIMELINE, TableId::FLAME] {
        // A run may have nothing to draw.
        _ = session.ask(&Request::Screen { run: run.clone(), place: Route { table: Some(view), row: None } });
    }
    for table in &run.tables {
        let place = |row| Route { table: Some(*table), row };
        let mut screen = |row| session.ask(&Request::Screen { run: run.clone(), place: place(row) });
        let Reply::Screen(tab) = screen(None).unwrap() else { panic!("no screen") };
        if let Some(Content::Grid { first, .. }) = tab.blocks.last().map(|block| &block.content) {
            _ = screen(first.rows.first().map(|row| row.key.clone()));
        }
    }
}

/// Damages one of the files in turn.
pub fn files_survive_damage(files: &[(String, Vec<u8>)], rounds: usize) {
    let (mut random, mut opened) = (fastrand::Rng::with_seed(7), 0);
    for round in 0..rounds {
        let (scratch, mut files) = (Scratch::new(), files.to_vec());
        let chosen = round % files.len();
        damage(&mut files[chosen].1, &mut random);
        files.iter().for_each(|(name, bytes)| _ = scratch.write(name, bytes));
        if let Ok(mut session) = Session::open(&[scratch.path()], Grouping::Together) {
            look_through(&mut session);
            opened += 1;
        }
    }
    assert!(opened * 10 >= rounds, "only {opened} of {rounds} of {} opened, so little was tested", files[0].0);
}

pub fn survives_damage(bytes: &[u8]) {
    files_survive_damage(&[("input".into(), bytes.into())], 60);
}

#[test]
fn every_fixture_survives_damage() {
    FIXTURES.iter().for_each(|name| files_survive_damage(&fixture_files(name), 30));
    fixture_files(PRINTED_TABLES).into_iter().for_each(|file| files_survive_damage(&[file], 30));
    let covered: Vec<_> = FIXTURES.iter().chain([&PRINTED_TABLES]).flat_map(|name| fixture_files(name)).collect();
    for file in fixture_files("") {
        assert!(covered.contains(&file), "{} is not listed", file.0);
    }
}

#[test]
fn ranks_survive_damage() {
    let step = host("user_annotation", "ProfilerStep#1", 1.0, 900.0, "");
    let sync = host("cuda_runtime", "cudaDeviceSynchronize", 1.0, 300.0, "");
    let file = |at: u32| {
        let events = [&random_events(at.into())[..12], &[step.clone(), sync.clone()]].concat();
        (at.to_string(), rank(at, 2, &events).into_bytes())
    };
    files_survive_damage(&[file(0), file(1)], 100);
}

fn assert_adds_up(run: &mut Opened, what: &str) {
    let phases = run.rows("phases");
    for parent in &phases {
        let Some((total, own)) = parent["total_ns"].as_i64().zip(parent["self_ns"].as_i64()) else { continue };
        let path = parent["path"].as_array().unwrap();
        let is_child = |row: &&Value| row["path"].as_array().unwrap().split_last().unwrap().1 == &path[..];
        let inside: i64 = phases.iter().filter(is_child).map(|child| child["total_ns"].as_i64().unwrap()).sum();
        // The space-time stack rounds each row to three digits, and cycles are rounded to nanoseconds.
        let slack = match parent["cycles"].is_null() {
            _ if what.ends_with("stack.log") => total / 100,
            true => 0,
            false => phases.iter().filter(is_child).count() as i64,
        };
        assert!(own >= 0 && (total - own - inside).abs() <= slack, "{what}: {parent} holds {inside}");
    }
    assert!(!phases.is_empty(), "{what}");
}

#[test]
fn phase_trees_add_up() {
    for seed in 0..30 {
        let events = random_events(seed);
        let host_only: Vec<_> = events.iter().filter(|event| !event.contains("stream")).cloned().collect();
        for events in [events, host_only] {
            assert_adds_up(&mut open_bytes(trace(&events)), &format!("seed {seed}"));
        }
    }
    FIXTURES.iter().for_each(|name| assert_adds_up(&mut open_files(fixture_files(name)), name));
}
