//! Trace Event JSON, and PyTorch's dialect of it.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::TraceEvent];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
