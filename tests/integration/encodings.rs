//! Text gives the same run in every encoding that a byte order mark announces.

use crate::support::{files_under, fixture, open_bytes, open_files};
use serde_json::Value;

/// The text as Notepad and PowerShell save it.
pub fn marked_forms(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{text}");
    let little_endian = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    [marked.into_bytes(), little_endian, big_endian]
}

#[test]
fn every_text_fixture_opens_in_every_encoding() {
    let mut checked = 0;
    for (path, bytes) in files_under(&fixture(""), &fixture("")) {
        let Some(text) = str::from_utf8(&bytes).ok().filter(|text| text.len() < 100_000 && !text.contains('\0')) else {
            continue;
        };
        let totals = |bytes: &[u8]| -> Option<Value> {
            let scratch = crate::support::Scratch::new();
            let session =
                tracedrop::Session::open(&[scratch.write(&path, bytes)], tracedrop::Grouping::Together).ok()?;
            Some(crate::support::Opened(session, None).summary()["totals"].take())
        };
        let Some(expected) = totals(&bytes) else { continue };
        for form in marked_forms(text) {
            assert_eq!(totals(&form).as_ref(), Some(&expected), "{path}");
        }
        checked += 1;
    }
    assert!(checked > 10, "only {checked} fixtures are text");
}

#[test]
fn a_kokkos_time_that_looks_like_a_mark_stays_binary() {
    let app_seconds = f64::from_bits(2.0_f64.to_bits() | 0xfeff);
    let record =
        [&33_u32.to_le_bytes()[..], &1_u32.to_le_bytes(), b"k", &3_u64.to_le_bytes(), &1.5_f64.to_le_bytes(), &[0; 12]];
    let file = [&app_seconds.to_le_bytes()[..], &record.concat()].concat();
    assert_eq!(open_bytes(&file).rows("kernels")[0]["total_ns"], 1_500_000_000);
    assert_eq!(open_files([("host-100.dat", &file)]).rows("kernels")[0]["calls"], 3);
}
