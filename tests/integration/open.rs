//! What `tracedrop open` serves, and what it does not.

use crate::support::{Printed, Scratch};
use crate::traces::{kernel, rank};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

/// A page of one file, two traces, and files that nobody named.
fn files(ranks: u32) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("site/index.html", "the page");
    for at in 0..ranks {
        scratch.write(&format!("job/rank #{at}.json"), rank(at, ranks, &[kernel("gemm", 1.0, 2.0)]));
    }
    scratch.write("job/notes.txt", "private");
    scratch.write("other.json", rank(0, 1, &[kernel("private", 1.0, 2.0)]));
    scratch
}

fn open(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedrop"));
    command.current_dir(scratch.path()).arg("open").args(arguments).arg("--no-browser");
    command.env("TRACEDROP_SITE", "site").env_remove("SSH_CONNECTION");
    command
}

struct Served {
    process: Child,
    socket: String,
    /// The random path, and what follows it.
    prefix: String,
    rest: String,
}

impl Served {
    fn by(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let ["http:", "", socket, token, rest] = address.splitn(5, '/').collect::<Vec<_>>()[..] else {
            panic!("{address}")
        };
        Self { process, socket: socket.into(), prefix: format!("/{token}/"), rest: rest.into() }
    }

    /// The whole response, from its status line on.
    fn request(&self, method: &str, path: &str, host: &str) -> String {
        let mut stream = TcpStream::connect(&self.socket).unwrap();
        let request = format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn get(&self, name: &str) -> String {
        self.request("GET", &format!("{}{name}", self.prefix), &self.socket)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn it_serves_the_page_and_only_the_named_traces() {
    let scratch = files(2);
    let served = Served::by(open(&scratch, &["./job", "--rank", "1"]));
    assert!(served.socket.starts_with("127.0.0.1:") && served.prefix.len() == 34);
    assert_eq!(served.rest, "?url=files/job/rank%2520%25230.json&url=files/job/rank%2520%25231.json#set.rank=1");
    assert!(served.get("").ends_with("the page"));
    assert!(served.get("files/job/rank%20%231.json").contains(r#""rank": 1"#));

    let outside = format!("{}/other.json", scratch.path().display());
    for name in [
        "files/job/notes.txt",
        "files/other.json",
        "files/../other.json",
        "../other.json",
        "%2e%2e/other.json",
        &outside,
    ] {
        assert!(served.get(name).starts_with("HTTP/1.1 404"), "{name}");
    }
    assert_ne!(Served::by(open(&scratch, &["job"])).prefix, served.prefix);
}

#[test]
fn it_answers_only_under_its_path_and_for_a_loopback_host() {
    let scratch = files(1);
    let served = Served::by(open(&scratch, &["job"]));
    let status = |method, path, host| served.request(method, path, host)[9..12].to_owned();
    for host in ["localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:80"] {
        assert_eq!(status("GET", &served.prefix, host), "200", "{host}");
    }
    for host in ["example.test", "localhost.example.test:80", "127.0.0.1.example.test"] {
        assert_eq!(status("GET", &served.prefix, host), "403", "{host}");
    }
    assert_eq!(["/", "/index.html", "/files.tar"].map(|path| status("GET", path, "localhost")), ["404"; 3]);
    assert_eq!(status("DELETE", &served.prefix, "localhost"), "405");
}

#[test]
fn many_files_go_as_one_archive_which_breaks_off_if_one_is_gone() {
    let scratch = files(9);
    let served = Served::by(open(&scratch, &["job"]));
    assert_eq!(served.rest, "?url=files.tar");
    let whole = served.get("files.tar");
    assert_eq!(whole.matches("gemm").count(), 9);
    assert!(whole.ends_with("0\r\n\r\n") && !whole.contains("private"));
    std::fs::remove_file(scratch.path().join("job/rank #5.json")).unwrap();
    assert!(!served.get("files.tar").ends_with("0\r\n\r\n"));
}

#[test]
fn over_ssh_it_prints_the_port_forward() {
    let scratch = files(1);
    let mut command = open(&scratch, &["job"]);
    command.env("SSH_CONNECTION", "set").env("USER", "ada");
    let mut served = Served::by(command);
    let port = served.socket.rsplit(':').next().unwrap().to_owned();
    let lines = BufReader::new(served.process.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let advice: String = lines.take_while(|line| !line.contains("Ctrl-C")).collect();
    assert!(advice.contains(&format!("ssh -N -L {port}:127.0.0.1:{port} ada@")), "{advice}");

    let taken = Printed::of(&mut open(&scratch, &["job", "--port", &port]));
    assert!(taken.status == 2 && taken.err.contains("Choose another with --port"), "{}", taken.err);
}

#[test]
fn it_fails_at_once_where_there_is_nothing_to_show() {
    let scratch = files(1);
    for (path, cause) in [("nowhere", "no such file"), ("job/notes.txt", "not a format that tracedrop reads")] {
        let printed = Printed::of(&mut open(&scratch, &[path]));
        assert!(printed.status == 2 && printed.err.contains(cause), "{}", printed.err);
    }
    let printed = Printed::of(open(&scratch, &["job"]).env("TRACEDROP_SITE", "job"));
    assert!(printed.status == 2 && printed.err.contains("The page is not there"), "{}", printed.err);
}
