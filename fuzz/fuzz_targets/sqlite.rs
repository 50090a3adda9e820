//! The reading of pages, and the databases of both vendors.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["sqlite", "rocprof"]));
