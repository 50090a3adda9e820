//! Perfetto's protobuf.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::Perfetto];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
