//! Finds one event of a Trace Event file again, for all its arguments. Keeping those while the file is first read would
//! cost every load time and memory.

use super::{FormatId, Job};
use crate::input::Input;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::io::{self, Read};

const CHUNK_BYTES: u64 = 4 << 20;
/// An event that reaches further than this on either side of its timestamp is not found.
const REACH_BYTES: usize = 256 << 10;
const LONGEST_VALUE: usize = 2000;

pub struct Sought<'a> {
    pub name: &'a str,
    /// On the file's own clock.
    pub start_ns: i64,
    pub duration_ns: i64,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(default)]
    name: String,
    ph: String,
    #[serde(borrow)]
    ts: &'a RawValue,
    dur: Option<&'a RawValue>,
    #[serde(default)]
    args: BTreeMap<String, &'a RawValue>,
}

/// Producers write microseconds as numbers or as strings.
fn is_time(micros: &RawValue, nanos: i64) -> bool {
    let written = micros.get().trim_matches('"').parse::<f64>();
    // A double holds a timestamp since 1970 only to a quarter of a microsecond.
    written.is_ok_and(|micros| (micros - nanos as f64 / 1000.0).abs() <= 0.001_f64.max(micros.abs() * 4e-16))
}

impl Event<'_> {
    fn is(&self, sought: &Sought) -> bool {
        // Importers number the steps that share a name, and demangle kernels.
        let has_name = sought.name.starts_with(&self.name) && !self.name.is_empty() || self.name.starts_with("_Z");
        let has_length = self.dur.is_none_or(|length| is_time(length, sought.duration_ns));
        has_name
            && has_length
            && is_time(self.ts, sought.start_ns)
            && ["X", "B", "b", "i", "I", "n"].contains(&self.ph.as_str())
    }

    fn arguments(&self) -> Vec<(String, String)> {
        let text = |value: &RawValue| {
            let mut text = serde_json::from_str::<String>(value.get()).unwrap_or_else(|_| value.get().to_owned());
            if text.len() > LONGEST_VALUE {
                text.replace_range(text.floor_char_boundary(LONGEST_VALUE).., "…");
            }
            text
        };
        self.args.iter().map(|(name, value)| (name.clone(), text(value))).collect()
    }
}

/// The event whose text holds this position.
fn event_around(bytes: &[u8], position: usize) -> Option<Event<'_>> {
    let first = position.saturating_sub(REACH_BYTES);
    for brace in memchr::memrchr_iter(b'{', &bytes[first..position]).map(|at| first + at) {
        let mut events = serde_json::Deserializer::from_slice(&bytes[brace..]).into_iter::<Event>();
        if let Some(Ok(event)) = events.next() {
            return (brace + events.byte_offset() > position).then_some(event);
        }
    }
    None
}

/// Empty for other formats, where the event is not found, and where several events look alike and differ in arguments.
pub fn event_arguments(job: &Job, input: &Input, sought: &Sought) -> io::Result<Vec<(String, String)>> {
    if job.format != FormatId::TraceEvent {
        return Ok(Vec::new());
    }
    let whole_micros = (sought.start_ns / 1000).to_string();
    let timestamps = memchr::memmem::Finder::new(br#""ts""#);
    let mut file = input.read(&job.sources[0])?;
    let (mut bytes, mut searched) = (Vec::new(), 0);
    let mut found: Option<Vec<(String, String)>> = None;
    loop {
        let is_last = (&mut file).take(CHUNK_BYTES).read_to_end(&mut bytes).unwrap_or(0) == 0;
        let end = if is_last { bytes.len() } else { bytes.len().saturating_sub(REACH_BYTES) };
        for key in timestamps.find_iter(&bytes[searched..]).map(|at| searched + at).take_while(|&at| at < end) {
            let value = &bytes[key + timestamps.needle().len()..];
            let digits = value.iter().position(|byte| !b": \t\r\n\"".contains(byte)).map_or(value, |at| &value[at..]);
            let has_micros = digits
                .strip_prefix(whole_micros.as_bytes())
                .is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_digit));
            let Some(event) = has_micros.then(|| event_around(&bytes, key)).flatten().filter(|event| event.is(sought))
            else {
                continue;
            };
            if *found.get_or_insert_with(|| event.arguments()) != event.arguments() {
                return Ok(Vec::new());
            }
        }
        if is_last {
            return Ok(found.unwrap_or_default());
        }
        let dropped = end.saturating_sub(REACH_BYTES);
        bytes.drain(..dropped);
        searched = end - dropped;
    }
}
