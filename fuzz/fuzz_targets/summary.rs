//! Saved summaries, alone and in archives.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["summary"]));
