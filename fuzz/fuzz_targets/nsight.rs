//! Nsight Compute's reports and CSV, and Nsight Systems' CSV.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["ncu-", "nsys-"]));
