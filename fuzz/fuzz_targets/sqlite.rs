//! The reading of pages, and the databases of Nsight Systems, nvprof, rocprof and rocmProfileData.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::Sqlite, FormatId::Rocprof];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
