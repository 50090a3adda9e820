//! The printed tables of PyTorch, nsys, ncu and nvprof, and trtexec's profile.
#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::PrintedTables, FormatId::Trtexec];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
