//! XSpace, and HLO profiles in dumps and logs.

#![no_main]

use tracedrop::import::FormatId;

const FORMATS: &[FormatId] = &[FormatId::Xspace, FormatId::HloDump, FormatId::HloLog];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tracedrop_fuzz::open(bytes, FORMATS));
