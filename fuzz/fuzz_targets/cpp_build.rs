//! Clang's traces, Ninja's log and compile_commands.json.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(
    bytes,
    &["trace-event", "ninja-log", "compile-commands"]
));
