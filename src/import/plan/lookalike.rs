//! Says what a file that no importer wants seems to be.

use crate::base::ImportError;
use crate::input::{Head, unrelated_kind};

const UNPACK: &str = "Unpack it, or pack it with gzip, zstd, zip or tar.";

/// What users may well mistake for something that tracedrop opens.
const MISTAKEN: &[(&[u8], &str, &str)] = &[
    (b"\xfd7zXZ", "an xz archive", UNPACK),
    (b"BZh", "a bzip2 archive", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (b"Rar!", "a RAR archive", UNPACK),
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the real file with `git lfs pull`."),
    (b"PERFILE2", "a Linux perf recording", "Convert it to Trace Event JSON, or open it with `perf report`."),
];

/// The output of profilers that are too rare for a reader, with what to do.
fn unsupported_profile(head: &Head) -> Option<&'static str> {
    let has_all = |words: &[&str]| words.iter().all(|word| head.contains(word));
    Some(match head.text_start().first()? {
        b'<' if has_all(&["<session", "timelineoptions"]) => {
            "This is a session of NVIDIA's Visual Profiler, which holds only settings. Give the file that `nvprof -o` writes."
        }
        b'[' if has_all(&["\"frame\"", "\"metrics\"", "\"children\""]) => {
            "This is a profile of Triton's Proton, which tracedrop does not read. Open it with `proton-viewer`, or record \
with PyTorch's profiler."
        }
        b'[' if has_all(&["\"startComputeMs\""]) => {
            "These are trtexec's times of whole runs. Give the file that `--exportProfile` writes, which has the layers."
        }
        _ if head.source.has_extension(".qdstrm") => {
            "This is what Nsight Systems leaves when it cannot finish a report. Convert it with the QdstrmImporter of the \
same version, and give the .nsys-rep file."
        }
        _ => return None,
    })
}

/// What keeps a text from being read, where it may have been a profiler's.
fn spoilt_text(head: &Head) -> Option<String> {
    let text = head.text_start();
    if let Some(at) = memchr::memchr(0, text) {
        let is_stray = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let line = memchr::memchr_iter(b'\n', &text[..at]).count() + 1;
        return (text.iter().filter(is_stray).count() * 100 <= text.len())
            .then(|| format!("This text has a NUL byte on line {line}. Remove these with `tr -d '\\000'`."));
    }
    let (first, rest) = text.split_at(memchr::memchr(b'\n', text)?);
    if matches!(first, [b'`' | b'/' | b'#', ..]) && matches!(rest.trim_ascii_start(), [b'{' | b'[', ..]) {
        return Some(
            "This seems to be JSON under a comment or a code fence, which JSON forbids. Delete those lines.".into(),
        );
    }
    crate::import::lacking_column(head)
}

pub fn refuse(head: &Head) -> ImportError {
    let text = head.text_start();
    if let Some((_, what, advice)) = MISTAKEN.iter().find(|(magic, ..)| head.bytes.starts_with(magic)) {
        return ImportError::unreadable(format!("This is {what}, which tracedrop does not read. {advice}"));
    }
    if text.is_empty() {
        let message = "The file is empty. The profiler may have stopped before it wrote anything: record it again.";
        return ImportError { unrelated: true, ..ImportError::unreadable(message) };
    }
    if let Some(message) = unsupported_profile(head) {
        return ImportError::unreadable(message);
    }
    if let Some(message) = spoilt_text(head) {
        // In a folder it may as well be somebody's notes.
        return ImportError { unrelated: true, ..ImportError::unreadable(message) };
    }
    ImportError::unrelated(match unrelated_kind(head.bytes) {
        Some(kind) => kind,
        None if head.bytes.get(4..8) == Some(b"ftyp") => "a photo or a video",
        None if head.bytes.starts_with(b"\x80") => "a Python pickle, such as a memory snapshot",
        None if text.contains(&0) => "binary data of an unknown kind",
        None if text.starts_with(b"<") => "a web page or XML",
        None if text.starts_with(b"{") || text.starts_with(b"[") => "JSON without trace events",
        None => "plain text",
    })
}
