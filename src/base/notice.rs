//! What was skipped, repaired or guessed, and why a file was not read at all.

use serde::{Deserialize, Serialize};
use std::fmt;

/// How a message names the manual's page on formats. The web page shows it as a link.
pub const LIST_OF_FORMATS: &str = "docs/formats.md";

/// Something that a reader of the numbers should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Notice {
    /// Stable across releases, such as `damaged-event`.
    pub code: String,
    /// What happened the first time, and what it means for the numbers.
    pub message: String,
    /// How many times it happened.
    pub count: u64,
    /// The first file in which it happened.
    pub file: String,
    /// How many further files it happened in.
    #[serde(default)]
    pub other_files: u64,
}

/// The notices that explain how a file was read, and leave every number as it would be without them.
const QUIET_CODES: [&str; 14] = [
    "beside-thread-trace",
    "cmake-probes",
    "derived-throughput",
    "inferred-load-address",
    "kernel-time-from-waves",
    "nested-ninja-log",
    "ninja-version",
    "repaired-text",
    "repeated-file",
    "repeated-report",
    "repeated-trace",
    "several-recordings",
    "unreadable-commands",
    "unrelated-files",
];

impl Notice {
    /// Whether it changes no number, so that a page need not draw the eye to it.
    #[doc(hidden)]
    pub fn is_quiet(&self) -> bool {
        QUIET_CODES.contains(&self.code.as_str())
    }

    /// Whether the file ends early, so that its totals are short.
    pub(crate) fn means_cut_short(&self) -> bool {
        ["cut-short", "damaged-compression", "damaged-table", "damaged-archive"].contains(&self.code.as_str())
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if self.other_files > 0 {
            write!(f, " and {} more", self.other_files)?;
        }
        write!(f, ": {}", self.message)?;
        if self.count > 1 && self.count != self.other_files + 1 {
            write!(f, " ({} times)", crate::base::grouped(self.count as i64))?;
        }
        Ok(())
    }
}

/// Notices, one for each code and file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Notices(Vec<Notice>);

/// Up to this many files with one kind of notice are each named.
const NAMED_FILES: usize = 8;

impl Notices {
    /// Counts one more occurrence. The message is built for the first only.
    pub fn add(&mut self, code: &str, message: impl FnOnce() -> String) {
        self.add_many(code, 1, message);
    }

    /// Counts `count` occurrences, which may be none.
    pub fn add_many(&mut self, code: &str, count: u64, message: impl FnOnce() -> String) {
        self.add_for("", code, count, message);
    }

    /// Like [`Self::add_many`], about a file other than the one being read.
    pub fn add_for(&mut self, file: &str, code: &str, count: u64, message: impl FnOnce() -> String) {
        match self.0.iter_mut().find(|notice| notice.code == code && notice.file == file) {
            Some(notice) => notice.count += count,
            None if count == 0 => {}
            None => {
                let notice = Notice { code: code.into(), message: message(), count, file: file.into(), other_files: 0 };
                self.0.push(notice);
            }
        }
    }

    /// One notice for a number of files, of which the first is named.
    pub fn add_for_files(&mut self, first: &str, code: &str, files: u64, message: &str) {
        let (code, message, file) = (code.into(), message.into(), first.into());
        self.0.push(Notice { code, message, count: files, file, other_files: files.saturating_sub(1) });
    }

    /// Gives this file to the notices that name none.
    pub fn name_file(&mut self, file: &str) {
        self.0.iter_mut().filter(|notice| notice.file.is_empty()).for_each(|notice| notice.file = file.into());
    }

    /// Takes over the notices of other files. Past a few files, those of one code become one.
    pub fn extend(&mut self, other: &Notices) {
        for notice in other.iter() {
            let alike: Vec<_> = self.0.iter_mut().filter(|known| known.code == notice.code).collect();
            if alike.iter().any(|known| *known == notice) {
                continue;
            }
            match alike.into_iter().nth(NAMED_FILES - 1) {
                Some(last) => {
                    last.count = last.count.saturating_add(notice.count);
                    last.other_files = last.other_files.saturating_add(notice.other_files).saturating_add(1);
                }
                None => self.0.push(notice.clone()),
            }
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Notice> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Why a file gave no run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportError {
    pub file: String,
    /// The cause and what to do, as sentences.
    pub message: String,
    /// It is no profiler's output. In a folder, such files share one notice.
    pub unrelated: bool,
}

impl ImportError {
    /// A profiler's file that cannot be used. The caller that knows the file's name adds it.
    pub fn unreadable(message: impl Into<String>) -> Self {
        Self { file: String::new(), message: message.into(), unrelated: false }
    }

    /// A file that seems to be `what`, such as "a JPEG image".
    pub fn unrelated(what: &str) -> Self {
        let message = format!(
            "This seems to be {what}, which is not a format that tracedrop reads. The formats, and how to record each, \
             are listed by `tracedrop --help` and in {LIST_OF_FORMATS}."
        );
        Self { file: String::new(), message, unrelated: true }
    }

    /// Names the file, unless a more exact one is named already.
    pub fn of(mut self, file: &str) -> Self {
        if self.file.is_empty() {
            self.file = file.into();
        }
        self
    }
}

impl From<std::io::Error> for ImportError {
    fn from(error: std::io::Error) -> Self {
        Self::unreadable(match error.kind() {
            std::io::ErrorKind::FileTooLarge => format!("It {error}. Give it unpacked, or record less."),
            _ => format!("It could not be read: {error}. Check the file, or copy it again."),
        })
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.message)
    }
}
