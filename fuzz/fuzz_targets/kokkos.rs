//! Kokkos Tools' records, JSON, reports and traces.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["kokkos-"]));
