//! XSpace, and HLO profiles in dumps and logs.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, &["xspace", "hlo-"]));
