//! AMD's profilers: rocprofv3, rocprof v1 and rocprofiler-compute. Each writes several files for one process.

mod agents;
mod analysis_db;
mod csv_files;
mod databases;
mod derived;
mod dispatch;
mod folder;
mod form;
mod json;
mod perfetto_files;
mod process;
mod recording;
mod runs;
mod survey;
mod trace_json;

pub use analysis_db::{is_analysis, read_analysis};
pub use databases::is_recording;
pub use dispatch::{Dispatch, agent_number, copying_device, is_counter, set_counter};
pub use folder::ProcessDetails;
pub use process::read;

use super::{Format, FormatId, Reader};
use crate::base::Terminology;
use crate::model::Part;
use form::Form;

/// How a run names its format.
const FORMAT_NAME: &str = "rocprof";

const FORMAT: Format = Format {
    plan: Some(folder::plan),
    ..Format::new(FormatId::Rocprof, |head| Form::of(head).is_some().into(), Reader::Pulling(read))
};

pub const FORMATS: &[Format] = &[FORMAT, perfetto_files::FORMAT];

/// Makes a Perfetto trace that rocprofv3 wrote one with the other processes of its folder.
pub fn adopt(part: &mut Part, path: &str) {
    part.info.about.format = FORMAT_NAME.into();
    part.info.group = Some(folder::pattern_of(path));
    part.metrics.words = Terminology::Hip;
}
