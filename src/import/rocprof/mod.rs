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
mod recording;
mod trace_json;

pub use analysis_db::{is_analysis, read_analysis};
pub use databases::is_recording;
pub use dispatch::{Dispatch, agent_number, copying_device, is_counter, set_counter};

use super::{Format, Imported, Reader};
use crate::display::Words;
use crate::input::{Input, Job};
use crate::model::Part;
use form::Form;
use recording::Recording;

const FORMAT: Format = Format {
    plan: Some(folder::plan),
    ..Format::new("rocprof", |head| Form::of(head).is_some().into(), Reader::Pulling(read))
};

pub const FORMATS: &[Format] = &[FORMAT];

/// Reads one process: its own files, and then those of the passes that ran it again for more counters.
pub fn read(job: &Job, input: &Input) -> Imported {
    let (own_files, group) = folder::read_note(job);
    let mut recording = Recording::default();
    for (place, source) in job.sources.iter().enumerate() {
        recording.begin_file(place >= own_files);
        let notices = match Form::of_source(input, source) {
            Some(Form::Json) => json::read(input, source, &mut recording),
            Some(Form::TraceJson) => trace_json::read(input, source, &mut recording),
            Some(Form::Fragment) => continue,
            Some(Form::Database) | None => databases::read(input, source, &mut recording),
            Some(_) => csv_files::read(input, source, &mut recording),
        };
        match notices {
            Ok(mut notices) => {
                notices.name_file(&source.path);
                recording.part.notices().extend(&notices);
            }
            Err(refusal) if job.sources.len() == 1 => return Err(refusal),
            Err(refusal) => recording
                .part
                .notices()
                .add_for(&source.path, "unreadable-file", 1, || format!("It is left out. {}", refusal.message)),
        }
    }
    let mut part = recording.finish()?;
    part.info.group = group;
    Ok(vec![part])
}

/// Makes a Perfetto trace that rocprofv3 wrote one with the other processes of its folder.
pub fn adopt(part: &mut Part, path: &str) {
    part.info.about.format = FORMAT.id.into();
    part.info.group = Some(folder::group_of(path));
    part.metrics.words = Words::Hip;
}
