//! Trace Event JSON, and PyTorch's dialect of it.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["trace-event"]));
