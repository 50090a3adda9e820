//! Lets SQLite read any source page by page: a file, a `Blob`, or a member of an archive.

use crate::input::ReadSeek;
use rusqlite::{Connection, OpenFlags, ffi};
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Once;

const VFS_NAME: &CStr = c"tracedrop";
/// A read from a `Blob` is slow whatever its size, so neighbouring pages come with the one that is asked for.
const BLOCK_BYTES: u64 = 256 << 10;
const CACHED_BLOCKS: usize = 32;

pub struct Pages {
    file: Box<dyn ReadSeek>,
    /// Of the whole pages that the file holds.
    pub size: u64,
    /// What its header says. SQLite is told this, so that it reads a file that was cut off up to the cut.
    pub stated_size: u64,
    /// Each with its offset; the latest used first.
    blocks: Vec<(u64, Vec<u8>)>,
}

impl Pages {
    pub fn new(mut file: Box<dyn ReadSeek>) -> io::Result<Self> {
        let mut header = [0; 100];
        file.read_exact(&mut header)?;
        let number = |at: usize, bytes| header[at..at + bytes].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let page_bytes = if number(16, 2) == 1 { 1 << 16 } else { number(16, 2).max(1) };
        let size = file.seek(SeekFrom::End(0))? / page_bytes * page_bytes;
        let is_count_current = number(24, 4) == number(92, 4);
        let stated_size = if is_count_current { size.max(number(28, 4) * page_bytes) } else { size };
        Ok(Self { file, size, stated_size, blocks: Vec::new() })
    }

    /// Fills the buffer, which lies within one page.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let start = offset / BLOCK_BYTES * BLOCK_BYTES;
        if let Some(cached) = self.blocks.iter().position(|(known, _)| *known == start) {
            self.blocks[..=cached].rotate_right(1);
        } else {
            let mut block = vec![0; self.size.saturating_sub(start).min(BLOCK_BYTES) as usize];
            self.file.seek(SeekFrom::Start(start))?;
            self.file.read_exact(&mut block)?;
            self.blocks.truncate(CACHED_BLOCKS - 1);
            self.blocks.insert(0, (start, block));
        }
        self.blocks[0].1.get((offset - start) as usize..).unwrap_or_default().read_exact(buffer)
    }

    pub fn connect(self) -> rusqlite::Result<Connection> {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(register);
        OPENING.set(Some(self));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Connection::open_with_flags_and_vfs("source", flags, VFS_NAME)
    }
}

thread_local! {
    /// Carries the pages through SQLite to `open`, which it calls on the same thread.
    static OPENING: Cell<Option<Pages>> = const { Cell::new(None) };
}

#[repr(C)]
struct File {
    base: ffi::sqlite3_file,
    pages: *mut Pages,
}

/// The default file system lends its clock and its random numbers.
fn register() {
    // SAFETY: SQLite has a default file system on every target, and ours is leaked, so it outlives every connection.
    unsafe {
        let vfs = ffi::sqlite3_vfs {
            szOsFile: size_of::<File>() as c_int,
            zName: VFS_NAME.as_ptr(),
            xOpen: Some(open),
            xFullPathname: Some(full_path),
            ..*ffi::sqlite3_vfs_find(std::ptr::null())
        };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    }
}

/// SQLite never writes, locks or syncs a file that is immutable and opened to be read.
static METHODS: ffi::sqlite3_io_methods = ffi::sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(close),
    xRead: Some(read),
    xFileSize: Some(file_size),
    xLock: Some(lock),
    xUnlock: Some(lock),
    xFileControl: Some(control),
    xDeviceCharacteristics: Some(characteristics),
    // SAFETY: every other field is an optional function, for which zero is `None`.
    ..unsafe { std::mem::zeroed() }
};

unsafe extern "C" fn full_path(_: *mut ffi::sqlite3_vfs, _: *const c_char, room: c_int, path: *mut c_char) -> c_int {
    let name = VFS_NAME.to_bytes_with_nul();
    // SAFETY: `path` has room for `room` bytes.
    unsafe { path.copy_from(name.as_ptr().cast(), name.len().min(room as usize)) };
    ffi::SQLITE_OK
}

unsafe extern "C" fn open(
    _: *mut ffi::sqlite3_vfs,
    _: *const c_char,
    file: *mut ffi::sqlite3_file,
    _: c_int,
    flags: *mut c_int,
) -> c_int {
    let Some(pages) = OPENING.take() else { return ffi::SQLITE_CANTOPEN };
    let base = ffi::sqlite3_file { pMethods: &METHODS };
    // SAFETY: SQLite has made room for a `File`, as `szOsFile` asks, and `flags` is null or writable.
    unsafe {
        file.cast::<File>().write(File { base, pages: Box::into_raw(Box::new(pages)) });
        flags.as_mut().into_iter().for_each(|flags| *flags = ffi::SQLITE_OPEN_READONLY);
    }
    ffi::SQLITE_OK
}

unsafe extern "C" fn close(file: *mut ffi::sqlite3_file) -> c_int {
    // SAFETY: `open` made the file, and SQLite closes it once.
    drop(unsafe { Box::from_raw((*file.cast::<File>()).pages) });
    ffi::SQLITE_OK
}

unsafe extern "C" fn read(file: *mut ffi::sqlite3_file, buffer: *mut c_void, length: c_int, offset: i64) -> c_int {
    // SAFETY: `open` made the file, and the buffer holds `length` bytes, which are cleared before they are borrowed.
    let (pages, buffer) = unsafe {
        buffer.cast::<u8>().write_bytes(0, length as usize);
        (&mut *(*file.cast::<File>()).pages, std::slice::from_raw_parts_mut(buffer.cast(), length as usize))
    };
    pages.read(offset as u64, buffer).map_or(ffi::SQLITE_IOERR_READ, |()| ffi::SQLITE_OK)
}

unsafe extern "C" fn file_size(file: *mut ffi::sqlite3_file, size: *mut i64) -> c_int {
    // SAFETY: `open` made the file, and `size` is writable.
    unsafe { *size = (*(*file.cast::<File>()).pages).stated_size as i64 };
    ffi::SQLITE_OK
}

extern "C" fn lock(_: *mut ffi::sqlite3_file, _: c_int) -> c_int {
    ffi::SQLITE_OK
}

extern "C" fn control(_: *mut ffi::sqlite3_file, _: c_int, _: *mut c_void) -> c_int {
    ffi::SQLITE_NOTFOUND
}

extern "C" fn characteristics(_: *mut ffi::sqlite3_file) -> c_int {
    ffi::SQLITE_IOCAP_IMMUTABLE
}
