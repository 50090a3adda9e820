//! `.nsys-rep` and `.qdrep`, the reports of Nsight Systems.
//!
//! NVIDIA does not publish the format, so whatever differs from the known layout refuses the whole report. Fields and
//! events that are merely new are skipped. No message quotes the file, which holds the environment of its host.

mod events;
mod file;
mod session;

use super::{RECORDING_ADVICE, SYSTEMS_FORMAT, read_export};
use crate::base::ImportError;
use crate::import::gpu::cuda_recording::CudaRecording;
use crate::import::protobuf::{Field, Fields};
use crate::import::sqlite::Database;
use crate::import::{Imported, Job};
use crate::input::{Input, Source};
use crate::model::Part;
use file::{Fault, ReportFile};
use session::Session;

pub use file::MAGIC;

/// A second source is the report's export, which stands in if the report is not understood.
pub fn read(job: &Job, input: &Input) -> Imported {
    let source = &job.sources[0];
    let mut version = None;
    let parts = ReportFile::open(input, source).and_then(|mut file| {
        version = file.version();
        read_records(&mut file)
    });
    match (parts, job.sources.get(1)) {
        (Ok(parts), _) => Ok(parts),
        (Err(_), Some(export)) => Ok(read_export(Database::open(input, export)?)),
        (Err(fault), None) => Err(refusal(fault, source, version)),
    }
}

/// When a recording began: on the host's clock, and in nanoseconds since 1970.
#[derive(Clone, Copy)]
pub struct StartTimes {
    pub session: Option<i64>,
    pub date_ns: Option<i64>,
}

/// Nothing for a report whose outline is not understood.
pub fn start_times(input: &Input, source: &Source) -> Option<StartTimes> {
    let mut file = ReportFile::open(input, source).ok()?;
    Some(Session::read(&mut file).ok()?.start)
}

fn read_records(file: &mut ReportFile) -> Result<Vec<Part>, Fault> {
    let mut recording = CudaRecording::new(SYSTEMS_FORMAT);
    let session = Session::read(file)?;
    recording.start_date_ns = session.start.date_ns;
    session.read_names(file, &mut recording)?;

    file.seek_frame(session.batches_offset)?;
    let mut event_count = 0;
    while file.frame_offset() < file.strings_offset {
        for field in file.packed_frame()? {
            if let (1, event) = field? {
                events::add(event.bytes(), &mut recording)?;
                event_count += 1;
            }
        }
    }
    if file.frame_offset() != file.strings_offset || Some(event_count) != session.event_count {
        return Err(Fault::NotUnderstood("it holds another number of events than it states"));
    }
    Ok(recording.finish(RECORDING_ADVICE))
}

fn refusal(fault: Fault, source: &Source, version: Option<String>) -> ImportError {
    let version = version.map(|version| format!(" of version {version}")).unwrap_or_default();
    let cause = match fault {
        Fault::Io(error) => return error.into(),
        Fault::CutShort => "is incomplete: it is cut short before its list of names. Copy it again. If it stays so, \
            try to export it"
            .into(),
        Fault::NotUnderstood(why) => format!(
            "is damaged, or laid out in a way that tracedrop does not know: {why}. \
            Export it, which needs no GPU,"
        ),
    };
    let name = source.file_name();
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-+".contains(letter));
    let name = if is_plain { name.into() } else { format!("'{}'", name.replace('\'', "'\\''")) };
    ImportError::unreadable(format!(
        "This Nsight Systems report{version} {cause} and give the .sqlite file: nsys export --type sqlite {name}"
    ))
}

/// The fields of a message. Unlike [`Fields`], it tells of damage.
struct CheckedFields<'a>(Fields<'a>);

impl<'a> CheckedFields<'a> {
    fn new(message: &'a [u8]) -> Self {
        Self(Fields::new(message))
    }
}

impl<'a> Iterator for CheckedFields<'a> {
    type Item = Result<(u32, Field<'a>), Fault>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.rest().is_empty() {
            return None;
        }
        Some(self.0.try_next().map_err(|_| Fault::NotUnderstood("a record cannot be read")))
    }
}
