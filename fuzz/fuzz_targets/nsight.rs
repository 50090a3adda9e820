//! Nsight Compute's reports and CSV, and Nsight Systems' CSV.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::NcuReport, FormatId::NcuCsv, FormatId::NsysCsv];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
