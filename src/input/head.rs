//! The start of a file, from which its format is told.

use super::{Codec, Input, Source};
use std::io::{self, Read};

const MAGIC_BYTES: u64 = 4 << 10;
const HEAD_BYTES: u64 = 64 << 10;

/// The start of an unpacked file, for telling its format.
pub struct Head<'a> {
    /// Up to 64 KiB; fewer for object files and images.
    pub bytes: &'a [u8],
    pub source: &'a Source,
    /// For the rare format that must look further.
    pub input: &'a Input,
}

impl Head<'_> {
    /// The bytes after any white space.
    pub fn text_start(&self) -> &[u8] {
        self.bytes.trim_ascii_start()
    }

    pub fn contains(&self, text: &str) -> bool {
        memchr::memmem::find(self.bytes, text.as_bytes()).is_some()
    }
}

/// How files begin that are surely no profiler's, and what they are.
const UNRELATED: &[(&[u8], &str)] = &[
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"\x89PNG", "a PNG image"),
    (b"GIF8", "a GIF image"),
    (b"RIFF", "a WebP image or a sound"),
    (b"%PDF", "a PDF document"),
    (b"\x7fELF", "a program or object file"),
    (b"\xcf\xfa\xed\xfe", "a program or object file"),
    (b"\x64\x86", "a Windows object file"),
    (b"CPCH", "a precompiled header"),
    (b"BC\xc0\xde", "LLVM bitcode"),
    (b"!<arch>", "a static library"),
    (b"\0asm", "a WebAssembly module"),
    (b"\0\x05\x16\x07", "macOS file metadata"),
];

/// What a file is, if its first few bytes suffice to pass it over.
pub fn unrelated_kind(bytes: &[u8]) -> Option<&'static str> {
    UNRELATED.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, kind)| kind)
}

impl Input {
    /// The bytes of a [`Head`].
    pub fn head(&self, source: &Source) -> io::Result<Vec<u8>> {
        let mut file = self.read_by(source, MAGIC_BYTES)?;
        let mut bytes = Vec::with_capacity(HEAD_BYTES as usize);
        file.by_ref().take(MAGIC_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == MAGIC_BYTES && unrelated_kind(&bytes).is_none() && Codec::sniff(&bytes).is_none() {
            bytes.clear();
            self.read_by(source, HEAD_BYTES)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }
}
