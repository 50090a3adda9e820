//! The frames around the events. Before them come the session and the counts, and after them the strings, the names
//! of the threads if any has one, and the machine.

use super::StartTimes;
use super::file::{Fault, ReportFile};
use crate::import::gpu::cuda_recording::{CudaRecording, ThreadId};
use crate::import::protobuf::{Field, Fields};

/// The kind of the clock that counts from 1970, in `Time Conversion Data`.
const UTC_CLOCK: i64 = 11;

pub struct Session {
    pub start: StartTimes,
    /// The report's own counts, which prove that nothing was lost.
    pub event_count: Option<i64>,
    string_count: Option<i64>,
    pub batches_offset: u64,
}

fn number(message: Fields, field: u32) -> Option<i64> {
    message.get(field).map(Field::int)
}

/// The messages at a path of field numbers, any of which may repeat.
fn messages_at<'a>(message: Fields<'a>, path: &[u32]) -> Vec<Fields<'a>> {
    let mut found = vec![message];
    for &field in path {
        found = found.into_iter().flat_map(|parent| parent.repeated(field)).map(Field::fields).collect();
    }
    found
}

impl Session {
    pub fn read(file: &mut ReportFile) -> Result<Self, Fault> {
        let clocks = file.section("Time Conversion Data")?;
        file.seek_frame(0)?;
        let session = file.plain_frame()?;
        let session = Fields::new(&session);
        let counts = file.plain_frame()?;
        let counts = Fields::new(&counts);
        let start = number(session, 17);
        let to_utc = offset_since_2025_6(Fields::new(&clocks)).or_else(|| offset_until_2025_5(session));
        let date_ns = start.zip(to_utc).map(|(start, offset)| start.wrapping_add(offset));
        Ok(Self {
            start: StartTimes { session: start, date_ns },
            event_count: number(counts, 1),
            string_count: number(counts, 3),
            batches_offset: file.frame_offset(),
        })
    }

    /// Reads all that the events refer to.
    pub fn read_names(&self, file: &mut ReportFile, recording: &mut CudaRecording) -> Result<(), Fault> {
        file.seek_frame(file.strings_offset)?;
        let mut string_count = 0;
        for field in file.packed_frame()? {
            if let (1, string) = field? {
                recording.strings.insert(string_count, &string.text());
                string_count += 1;
            }
        }
        if Some(string_count) != self.string_count {
            return Err(Fault::NotUnderstood("it holds another number of names than it states"));
        }

        let mut machine = file.plain_frame()?;
        if file.frame_offset() < file.end_offset {
            let threads = std::mem::replace(&mut machine, file.plain_frame()?);
            for thread in messages_at(Fields::new(&threads), &[1]) {
                recording.note_thread_name(ThreadId::of_global(number(thread, 4)), number(thread, 2));
            }
        }
        if file.frame_offset() != file.end_offset {
            return Err(Fault::NotUnderstood("unknown blocks follow its names"));
        }
        read_gpus(Fields::new(&machine), recording);
        Ok(())
    }
}

fn read_gpus(machine: Fields, recording: &mut CudaRecording) {
    for gpu in messages_at(machine, &[1, 2, 7]) {
        let model = gpu.get(2).map(Field::text).unwrap_or_default();
        recording.gpu_models.push((number(gpu, 1), model.into()));
    }
    for device in messages_at(machine, &[1, 2, 9]) {
        let [gpu, own_number, process] = [1, 2, 3].map(|field| number(device, field));
        recording.machine_gpus.extend(process.zip(own_number).zip(gpu));
    }
}

/// From the host's clock to UTC. A link holds one reading of each of two clocks.
fn offset_since_2025_6(conversions: Fields) -> Option<i64> {
    let utc = messages_at(conversions, &[1, 1]).into_iter().find(|&clock| number(clock, 2) == Some(UTC_CLOCK))?;
    let link = messages_at(conversions, &[2, 1]).into_iter().find(|link| link.get(1) == utc.get(1))?;
    let readings = *messages_at(link, &[3, 1]).first()?;
    Some(number(readings, 1)?.wrapping_sub(number(readings, 2)?))
}

/// From the host's clock to UTC, by way of a third clock. The offsets are decimal text, modulo 2⁶⁴.
fn offset_until_2025_5(session: Fields) -> Option<i64> {
    let links = messages_at(session, &[16, 1]);
    let offset = |from, to| {
        let link = links.iter().find(|&&link| number(link, 1) == Some(from) && number(link, 2) == Some(to))?;
        Some(link.get(5)?.text().parse::<i128>().ok()? as i64)
    };
    Some(offset(1, 3)?.wrapping_add(offset(3, 9)?).wrapping_neg())
}
