//! Kokkos Tools: the kernel timer's files and tables, and the space-time stack.

mod dat;
mod folder;
mod jobs;
mod json;
mod stack;
mod text;

use super::log_text::{mentions, text_of};
use super::{Format, FormatId, Imported, Reader, Sniff};
use crate::base::{ImportError, StringId, demangled_type, without_extension};
use crate::import::Job;
use crate::input::{Head, Input, Source};
use crate::model::{Part, Timer, TimerKind, Timers};
use foldhash::HashMap;

pub use folder::Membership;

pub const FORMATS: &[Format] = &[
    Format { plan: Some(folder::plan), ..Format::new(FormatId::KokkosDat, dat::sniff, Reader::Pulling(dat::read)) },
    Format::new(FormatId::KokkosJson, json::sniff, Reader::Pulling(json::read)),
];

pub const LOG_FORMATS: &[Format] = &[Format::new(FormatId::KokkosLog, sniff_log, Reader::Pulling(read_log))];

/// A `.dat` file begins with a float, whose bytes can look like a byte order mark.
pub fn is_dat(head: &Head) -> bool {
    matches!(dat::sniff(head), Sniff::Yes)
}

fn sniff_log(head: &Head) -> Sniff {
    mentions(head, &[text::APP_TIME, " (ParFor) ", " (ParRed) ", stack::BEGINNING]).into()
}

fn read_log(job: &Job, input: &Input) -> Imported {
    let log = text_of(&input.bytes(&job.sources[0])?);
    let mut parts = text::read(job, &log)?;
    parts.extend(stack::read_text(job, &log));
    if parts.is_empty() {
        return Err(ImportError::unrelated("text that mentions Kokkos but holds none of its reports"));
    }
    Ok(parts)
}

/// Gathers the timers of one process, joining those of one name and kind.
pub struct Process {
    pub part: Part,
    pub timers: Timers,
    rows: HashMap<(StringId, TimerKind), usize>,
}

impl Process {
    pub fn new(job: &Job, mut part: Part) -> Self {
        let (source, membership) = (&job.sources[0], Membership::of(job));
        let has_peers = membership.group.is_some();
        part.info.about.format = "kokkos".into();
        membership.join_job(&mut part);
        let process = process_of(source).into();
        Self { part, timers: Timers { process, has_peers, ..Timers::default() }, rows: HashMap::default() }
    }

    pub fn add(&mut self, raw_name: &str, kind: TimerKind, calls: u64, seconds: f64) -> &mut Timer {
        let strings = &mut self.part.strings;
        let (name, raw_name) = match readable_name(raw_name) {
            Some(name) => (strings.intern(&name), strings.intern(raw_name)),
            None => (strings.intern(raw_name), StringId::NONE),
        };
        let rows = &mut self.timers.rows;
        let row = *self.rows.entry((name, kind)).or_insert_with(|| {
            rows.push(Timer { name, raw_name, kind, calls: 0, seconds: 0.0, range: None });
            rows.len() - 1
        });
        rows[row].calls = rows[row].calls.saturating_add(calls);
        rows[row].seconds += seconds;
        &mut rows[row]
    }

    pub fn finish(self) -> Part {
        let Self { mut part, mut timers, .. } = self;
        timers.rows.shrink_to_fit();
        if let Some(open) = timers.rows.iter().find(|timer| timer.calls == 0 && timer.kind == TimerKind::Region) {
            let name = part.strings.text(open.name).to_owned();
            part.notices().add("open-region", || {
                format!("The region “{name}” was still open when the program ended, so its time was not recorded.")
            });
        }
        let inside: f64 = timers.rows.iter().filter(|timer| timer.kind.is_kernel()).map(|timer| timer.seconds).sum();
        // Some writers round the application's time to a millisecond.
        if timers.app_seconds.is_some_and(|app| inside > app * 1.01 + 0.001) {
            part.notices().add("kernels-exceed-application", || {
                "The kernels add up to more than the application's time, as happens when several threads launch them.".into()
            });
        }
        let has_unlisted = timers.abridged.is_some_and(|abridged| abridged.unlisted_kernel_seconds > 0.0);
        if !has_unlisted && !timers.rows.iter().any(|timer| timer.kind.is_kernel()) {
            part.notices().add("no-kernels", || "No kernel was recorded in this process.".into());
        }
        part.timers = Some(timers);
        part
    }
}

/// An unlabelled kernel is named by its functor's mangled type, and then by `/` and its tag's.
fn readable_name(raw: &str) -> Option<String> {
    // Labels such as `f` and `Si` are mangled types too, but no functor's.
    let side = |side: &str| matches!(side.as_bytes(), [b'N' | b'Z' | b'0'..=b'9', ..]).then(|| demangled_type(side))?;
    let Some((functor, tag)) = raw.split_once('/') else { return side(raw) };
    match (side(functor), side(tag)) {
        (None, None) => None,
        (left, right) => Some(format!("{}/{}", left.as_deref().unwrap_or(functor), right.as_deref().unwrap_or(tag))),
    }
}

/// Seconds that a process can have measured.
fn is_time(seconds: f64) -> bool {
    (0.0..1e9).contains(&seconds)
}

pub fn kind_named(name: &str) -> Option<TimerKind> {
    TimerKind::ALL.into_iter().find(|kind| kind.name() == name)
}

/// A file is named after the process that wrote it.
fn process_of(source: &Source) -> &str {
    let name = source.file_name();
    without_extension(name, ".dat").or(without_extension(name, ".json")).unwrap_or(name)
}
