//! rocprof v1's Trace Event file. Its `dur` is cut to microseconds, so the times come from `args`.

use super::dispatch::{Dispatch, Fact};
use super::recording::{Recording, Timed};
use crate::base::{ImportError, Notices};
use crate::import::gpu::csv_file::key_of;
use crate::import::gpu::kernel_name;
use crate::import::trace_event::event::{Event, Visitor};
use crate::import::trace_event::scanner::Scanner;
use crate::import::trace_event::token::Token;
use crate::input::{Input, Source};
use foldhash::HashMap;
use std::io::BufRead;

/// Each slice is kept with its process and thread until the names of the processes are sure to have come.
struct Slices<'a> {
    recording: &'a mut Recording,
    processes: HashMap<Option<i64>, String>,
    slices: Vec<(Option<i64>, Option<i64>, Dispatch)>,
}

impl Visitor for Slices<'_> {
    fn event(&mut self, event: &Event) {
        match event.ph().bytes {
            b"M" if event.name().bytes == b"process_name" => {
                self.processes.insert(event.pid().int(), event.arg("name").text().into());
            }
            b"X" => {
                let args: Vec<_> = event.args().map(|(name, value)| (key_of(&name.text()), value.int())).collect();
                let name = kernel_name(&mut self.recording.part, &event.name().text());
                let mut slice = Dispatch::from_named(name, |key| args.iter().find(|(known, _)| known == key)?.1);
                if slice.get(Fact::Start).is_none() {
                    let (start, duration) = (event.ts().nanos(), event.dur().nanos());
                    slice.set(Fact::Start, start);
                    slice.set(Fact::End, start.zip(duration).map(|(start, duration)| start.saturating_add(duration)));
                }
                self.slices.push((event.pid().int(), event.tid().int(), slice));
            }
            _ => {}
        }
    }

    fn member(&mut self, _: &[u8], _: Token) {}
}

pub fn read(input: &Input, source: &Source, recording: &mut Recording) -> Result<Notices, ImportError> {
    let (mut scanner, mut file) = (Scanner::default(), input.read(source)?);
    let mut read = Slices { recording, processes: HashMap::default(), slices: Vec::new() };
    while let chunk @ [_, ..] = file.fill_buf()? {
        let length = chunk.len();
        scanner.push(chunk, &mut read);
        file.consume(length);
    }
    let outcome = scanner.finish(&mut read);
    for (process, thread, slice) in &read.slices {
        let timed =
            Timed { name: slice.name, start: slice.get(Fact::Start), end: slice.get(Fact::End), correlation: None };
        let process = read.processes.get(process).map_or("", String::as_str);
        // With HIP tracing, a GPU's rows also hold its copies, fills and barriers.
        let name = read.recording.part.strings.text(slice.name);
        let is_copy = ["CopyHostTo", "CopyDeviceTo", "FillBuffer"].iter().any(|start| name.starts_with(start));
        if process == "COPY" || (process.starts_with("GPU") && is_copy) {
            let device = slice.get(Fact::Device).and_then(|device| device.try_into().ok());
            read.recording.copy(timed, device, slice.get(Fact::Stream), None);
        } else if process.starts_with("GPU") && !["<barrier packet>", "Marker"].contains(&name) {
            read.recording.launch(slice);
        } else {
            read.recording.call(process, *thread, timed);
        }
    }
    Ok(outcome.notices)
}
