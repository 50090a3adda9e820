//! Raw thread traces with their code objects, and decoded folders.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::RawThreadTrace, FormatId::DecodedThreadTrace, FormatId::AmdCodeObject];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
