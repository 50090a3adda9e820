//! The reports of Nsight Systems.
#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::NsysReport];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
