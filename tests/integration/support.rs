//! What the tests share: scratch files, the command line, and the corpus.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use tracedrop::{Export, Grouping, Session};

/// A folder that is deleted when the test ends.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

/// The runs of some files. The methods speak of the first run.
pub struct Opened(pub Session, pub Option<Scratch>);

pub fn open(paths: &[impl AsRef<Path>]) -> Opened {
    Opened(Session::open(paths, Grouping::Together).unwrap(), None)
}

/// Opens bytes under a name that tells nothing of their format.
pub fn open_bytes(bytes: impl AsRef<[u8]>) -> Opened {
    let scratch = Scratch::new();
    Opened(open(&[scratch.write("input", bytes)]).0, Some(scratch))
}

/// Opens a folder of files with these names and contents.
pub fn open_files(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Opened {
    let scratch = Scratch::new();
    files.into_iter().for_each(|(name, bytes)| _ = scratch.write(name.as_ref(), bytes));
    Opened(open(&[scratch.path()]).0, Some(scratch))
}

/// The files of a fixture, unpacked, by their paths within it.
pub fn fixture_files(name: &str) -> Vec<(String, Vec<u8>)> {
    files_under(&fixture(name), &fixture(""))
}

/// The files at or under a path, unpacked, by their paths from `base`.
pub fn files_under(path: &Path, base: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let (path, mut bytes) = (entry.path().strip_prefix(base).unwrap(), std::fs::read(entry.path()).unwrap());
        let path = path.to_str().unwrap();
        if path.ends_with(".gz") {
            let packed = std::mem::take(&mut bytes);
            std::io::copy(&mut flate2::read::GzDecoder::new(&packed[..]), &mut bytes).unwrap();
        }
        (path.trim_end_matches(".gz").to_owned(), bytes)
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

/// The message with which bytes are refused.
pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    Session::open(&[scratch.write("input", bytes)], Grouping::Together).err().expect("a refusal").to_string()
}

impl Opened {
    pub fn rows(&mut self, table: &str) -> Vec<Value> {
        serde_json::from_str(&self.0.table(0, table, Export::Json).unwrap()).unwrap()
    }

    /// The named columns of every row, as an array of arrays.
    pub fn columns(&mut self, table: &str, ids: &[&str]) -> Value {
        self.rows(table).iter().map(|row| ids.iter().map(|id| row[*id].clone()).collect::<Value>()).collect()
    }

    pub fn summary(&mut self) -> Value {
        serde_json::from_str::<Value>(&self.0.summary_json(None).unwrap()).unwrap()["runs"][0].take()
    }

    pub fn finding_rules(&mut self) -> Vec<String> {
        self.summary()["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().into()).collect()
    }

    /// Null where the rule is silent.
    pub fn finding(&mut self, rule: &str) -> Value {
        self.summary()["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule).cloned().unwrap_or_default()
    }

    /// A total of each run, smallest first.
    pub fn total_of_each_run(&mut self, id: &str) -> Vec<i64> {
        let summary: Value = serde_json::from_str(&self.0.summary_json(None).unwrap()).unwrap();
        let runs = summary["runs"].as_array().unwrap();
        let mut totals: Vec<i64> = runs.iter().map(|run| run["totals"][id].as_i64().unwrap()).collect();
        totals.sort_unstable();
        totals
    }

    pub fn notice_codes(&self) -> Vec<String> {
        self.0.notices(0).into_iter().map(|notice| notice.code).collect()
    }
}

pub struct Printed {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Printed {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        let (out, err) = (text(output.stdout), text(output.stderr));
        Self { status: output.status.code().unwrap_or_else(|| panic!("{}: {err}", output.status)), out, err }
    }
}

/// Runs the command line in a folder.
pub fn tracedrop(folder: &Path, arguments: &[&str]) -> Printed {
    Printed::of(Command::new(env!("CARGO_BIN_EXE_tracedrop")).current_dir(folder).args(arguments))
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The cases of a family of the corpus beside the checkout, with their `expected.json`.
/// There are none under `./dev check`, which must be quick, or without the corpus. Either is an error in CI.
pub fn corpus_cases(family: &str) -> Vec<(PathBuf, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus").join(family);
    if !folder.is_dir() || std::env::var_os("SKIP_CORPUS").is_some() {
        assert!(std::env::var_os("CI").is_none(), "CI needs the corpus in ../shared");
        // Written past the harness, which hides what a passing test prints.
        _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: the corpus of {family}\n").as_bytes());
        return Vec::new();
    }
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let case = |path: PathBuf| {
        (path.parent().unwrap().into(), serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap())
    };
    files.filter(|path| path.ends_with("expected.json")).map(case).collect()
}
