//! AMD thread traces: rocprofv3's raw `.att` files with their code objects, and what it decodes from them.
//!
//! A trace logs what kind of instruction each wave issued, and when. [`decode`] gives those records, [`isa`] reads the
//! code, and [`stitch`] walks both together to find the instruction behind each record.

mod decode;
mod header;
mod isa;
mod names;
mod plan;
mod read;
mod stitch;

pub use plan::DispatchDetails;

use super::gpu::csv_file::Header;
use super::{Format, FormatId, Imported, Reader, Sniff};
use crate::base::ImportError;
use crate::import::Job;
use crate::input::{Head, Input};

const RAW: Format =
    Format { plan: Some(plan::plan), ..Format::new(FormatId::RawThreadTrace, sniff_raw, Reader::Pulling(read::raw)) };
const DECODED: Format = Format::new(FormatId::DecodedThreadTrace, sniff_decoded, Reader::Pulling(read::decoded));
const CODE_OBJECT: Format =
    Format::new(FormatId::AmdCodeObject, sniff_code_object, Reader::Pulling(refuse_code_object));

pub const FORMATS: &[Format] = &[RAW, DECODED, CODE_OBJECT];

/// A trace has no magic number, and one file in a thousand starts as its header does.
fn sniff_raw(head: &Head) -> Sniff {
    match (header::parse(head.bytes), names::is_trace(head.source.file_name())) {
        (Ok(_), true) => Sniff::Yes,
        (Ok(_), false) => Sniff::Perhaps,
        (Err(reason), true) if head.bytes.contains(&0) => Sniff::Refuse(ImportError::unreadable(reason)),
        (Err(_), _) => Sniff::No,
    }
}

fn sniff_decoded(head: &Head) -> Sniff {
    let has_all = |marks: &[&str]| marks.iter().all(|mark| head.contains(mark));
    let start = head.text_start();
    match start.strip_prefix(b"{").map(<[u8]>::trim_ascii_start) {
        Some(keys) if keys.starts_with(b"\"code\"") => head.source.is_named("code.json") || has_all(&["\"; ", "\"s_"]),
        Some(_) => has_all(&["\"wave_filenames\""]) || has_all(&["\"num_stitched\"", "\"wave\""]),
        None => Header::sniff(head, is_listing).is_some(),
    }
    .into()
}

fn is_listing(header: &Header) -> bool {
    ["codeobj", "vaddr", "instruction", "hitcount"].iter().all(|key| header.has(key))
}

fn sniff_code_object(head: &Head) -> Sniff {
    const AMDGPU: &[u8] = &[224, 0];
    (head.bytes.starts_with(b"\x7fELF") && head.bytes.get(18..20) == Some(AMDGPU)).into()
}

/// The planner takes every code object that comes with a trace.
fn refuse_code_object(_: &Job, _: &Input) -> Imported {
    let message = "This is an AMD code object, which holds no times. Give it together with the `.att` files that \
                   `rocprofv3 --att` wrote beside it.";
    Err(ImportError { unrelated: true, ..ImportError::unreadable(message) })
}
