//! The dropped files, read through the worker's host.

use js_sys::{Error, Uint8Array};
use std::io::{self, Read, Seek, SeekFrom};
use tracedrop::input::{ReadSeek, Storage};
use wasm_bindgen::prelude::*;

const KEPT_PIECE_BYTES: u64 = 8 << 20;

// Set by `worker-server.js`. A global, because storage must be `Send` and a JavaScript object is not.
#[wasm_bindgen(js_namespace = tracedropHost)]
extern "C" {
    #[wasm_bindgen(catch)]
    fn read(root: u32, offset: f64, length: u32) -> Result<Uint8Array, Error>;
    #[wasm_bindgen(catch, js_name = keepPiece)]
    fn keep_piece(bytes: &[u8]) -> Result<(), Error>;
    #[wasm_bindgen(catch, js_name = keepAll)]
    fn keep_all() -> Result<u32, Error>;
    pub fn panicked(message: &str);
}

fn io_error(error: Error) -> io::Error {
    io::Error::other(String::from(error.message()))
}

pub struct Blobs;

impl Storage for Blobs {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Blob { root, at: 0 }))
    }

    fn keep(&self, bytes: &mut dyn Read) -> io::Result<(u32, u64)> {
        let (mut piece, mut size) = (Vec::new(), 0);
        let kept = (|| {
            while bytes.take(KEPT_PIECE_BYTES).read_to_end(&mut piece)? > 0 {
                keep_piece(&piece).map_err(io_error)?;
                size += piece.len() as u64;
                piece.clear();
            }
            io::Result::Ok(())
        })();
        // Closed even after an error, so that the next archive starts empty.
        let root = keep_all().map_err(io_error)?;
        kept.map(|()| (root, size))
    }
}

struct Blob {
    root: u32,
    at: u64,
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = read(self.root, self.at as f64, buffer.len() as u32).map_err(io_error)?;
        let length = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..length]);
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Blob {
    /// A source knows its own size, and seeks only from the start.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(at) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.at = at;
        Ok(at)
    }
}
