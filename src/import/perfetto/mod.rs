//! Perfetto's protobuf traces: GPU launches with their counters, and track events.

mod clocks;
mod counters;
mod interned;
mod packets;
mod stages;
mod tracks;

use super::protobuf::{Fault, Field, FieldStream, Fields};
use super::{Format, FormatId, Imported, Reader, Sniff, Stream};
use crate::base::{ImportError, grouped};
use crate::import::Job;
use crate::input::Head;
use packets::Trace;

pub const FORMATS: &[Format] = &[Format::new(FormatId::Perfetto, sniff, Reader::Streaming(begin))];

/// Other protobuf files, and text after a blank line, also begin like a packet. So many sound ones settle it.
const CONVINCING_PACKETS: usize = 3;
/// The tags of zlib and zstd packets, which can be longer than the head.
const COMPRESSED_TAGS: [&[u8]; 2] = [b"\x92\x03", b"\xaa\x08"];

fn sniff(head: &Head) -> Sniff {
    let (mut records, mut sound, mut is_marked) = (Fields::new(head.bytes), 0, false);
    while !(is_marked && sound >= CONVINCING_PACKETS) {
        match records.try_next() {
            Ok((1, Field::Bytes(packet))) => {
                let mut fields = Fields::new(packet);
                is_marked |= fields.by_ref().filter(is_mark).count() > 0;
                if !fields.rest().is_empty() {
                    return Sniff::No;
                }
                sound += 1;
            }
            Err(Fault::Short) => {
                let length = records.rest().strip_prefix(b"\n").unwrap_or_default();
                let packet = length.iter().position(|byte| *byte < 0x80).map_or(&[][..], |last| &length[last + 1..]);
                return (is_marked || COMPRESSED_TAGS.iter().any(|tag| packet.starts_with(tag))).into();
            }
            _ => return Sniff::No,
        }
    }
    Sniff::Yes
}

/// A sequence id, compressed packets, or an event that only Perfetto has.
fn is_mark(field: &(u32, Field)) -> bool {
    matches!(field, (10, Field::Varint(_)) | (50 | 133 | 52 | 53 | 60, Field::Bytes(_)))
}

struct TraceStream {
    records: FieldStream,
    trace: Trace,
    path: String,
}

fn begin(job: &Job) -> Box<dyn Stream> {
    let size = job.sources.first().filter(|source| source.codecs.is_empty()).map(|source| source.size);
    Box::new(TraceStream { records: FieldStream::of_size(size), trace: Trace::new(), path: job.path().into() })
}

impl Stream for TraceStream {
    fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |number, packet| self.trace.record(number, packet));
    }

    fn finish(self: Box<Self>) -> Imported {
        let Self { records, trace, path } = *self;
        let mut part = trace.finish(&path);
        if let Some((fault, at)) = records.fault() {
            let at = grouped(at as i64);
            let (code, what) = match fault {
                Fault::Short => ("cut-short", format!("The file is incomplete: it breaks off at byte {at}.")),
                Fault::Invalid => ("damaged-packet", format!("The file cannot be read past byte {at}.")),
            };
            if part.extent().is_none() {
                return Err(ImportError::unreadable(format!(
                    "{what} No event comes before that. Copy or record it again."
                )));
            }
            part.notices().add(code, || format!("{what} Totals cover only the events before that."));
        }
        Ok(vec![part])
    }
}
