//! Kokkos Tools' records, JSON, reports and traces.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::KokkosDat, FormatId::KokkosJson, FormatId::KokkosLog, FormatId::KokkosTracing];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
