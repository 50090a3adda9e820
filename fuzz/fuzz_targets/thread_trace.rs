//! Raw thread traces with their code objects, and decoded folders.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["thread-trace", "amd-code-object"]));
