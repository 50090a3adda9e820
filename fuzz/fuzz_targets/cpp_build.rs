//! Clang's traces, Ninja's log and compile_commands.json.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::TraceEvent, FormatId::NinjaLog, FormatId::CompileCommands];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
