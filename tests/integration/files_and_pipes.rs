//! Links, pipes and padding: the ways in which a good file reaches the command line oddly.

use crate::support::{Printed, Scratch, fixture, open, open_bytes};
use std::io::Read;
use std::process::{Command, Stdio};

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedrop"));
    command.current_dir(fixture("printed")).args(arguments);
    command
}

#[test]
fn a_dash_reads_standard_input() {
    let log = std::fs::File::open(fixture("printed/pytorch.log")).unwrap();
    let piped = Printed::of(command(&["table", "kernels", "-", "--csv"]).stdin(log));
    assert_eq!(
        (piped.status, piped.out),
        (0, Printed::of(&mut command(&["table", "kernels", "pytorch.log", "--csv"])).out)
    );
    assert!(piped.err.contains("standard input: "), "{}", piped.err);
    let empty = Printed::of(command(&["summary", "-"]).stdin(Stdio::null()));
    assert!(empty.status == 2 && empty.err.contains("is empty"), "{}", empty.err);
}

#[test]
fn closed_output_changes_no_exit_status() {
    let cases: [(&[&str], i32); 4] = [
        (&["summary", "pytorch.log"], 0),
        (&["table", "waves", "pytorch.log"], 0),
        (&["diff", "nsys-2020.txt", "nsys-2020.txt", "--fail-over", "5"], 0),
        (&["summary", "absent"], 2),
    ];
    for (arguments, status) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{arguments:?}");
    }
}

#[test]
fn zeros_after_gzip_are_ignored() {
    let log = std::fs::File::open(fixture("printed/nsys-2020.txt")).unwrap();
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(log, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    for zeros in [1, 10_240] {
        let mut opened = open_bytes([&packed[..], &vec![0; zeros]].concat());
        assert_eq!((opened.total_of_each_run("launches"), opened.notice_codes()), (vec![80], Vec::new()));
    }
    assert_eq!(open_bytes([&packed[..], b"\0\0 and other bytes"].concat()).notice_codes(), ["damaged-compression"]);
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_each_other_are_listed_once_and_a_dangling_link_costs_only_itself() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    scratch.write("outside/table.txt", std::fs::read(fixture("printed/nsys-2020.txt")).unwrap());
    for from in 0..50 {
        let folder = scratch.path().join(format!("given/{from}"));
        std::fs::create_dir_all(&folder).unwrap();
        symlink("../../outside", folder.join("outside")).unwrap();
        for to in 0..50 {
            symlink(format!("../{to}"), folder.join(to.to_string())).unwrap();
        }
    }
    symlink("gone", scratch.path().join("given/dangling")).unwrap();
    let mut opened = open(&[scratch.path().join("given")]);
    assert_eq!(opened.total_of_each_run("launches"), [80]);
    assert_eq!(opened.notice_codes(), ["unreadable-file"]);
    assert!(opened.0.notices(0)[0].file.ends_with("given/dangling"));
}
