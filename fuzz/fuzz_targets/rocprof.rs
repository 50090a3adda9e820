//! The CSV and JSON of AMD's profilers.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["rocprof"]));
