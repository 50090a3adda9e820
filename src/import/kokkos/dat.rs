//! The kernel timer's binary file: the application's time, then a record for each name.

use super::{Process, is_time};
use crate::base::{ImportError, counted, grouped};
use crate::import::{Imported, Job, Sniff};
use crate::input::{Head, Input};
use crate::model::{Part, TimerKind};

/// What a record's first length counts besides the name.
const FIXED_BYTES: u32 = 32;

struct Record<'a> {
    name: &'a [u8],
    kind: TimerKind,
    calls: u64,
    seconds: f64,
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

pub fn app_seconds(bytes: &mut &[u8]) -> Option<f64> {
    // The clock ticks in microseconds, which tells a time from most other eight bytes.
    take(bytes).map(f64::from_le_bytes).filter(|&seconds| seconds == 0.0 || (is_time(seconds) && seconds > 1e-7))
}

fn name_length(bytes: &mut &[u8]) -> Option<usize> {
    let (whole, name) = (u32::from_le_bytes(take(bytes)?), u32::from_le_bytes(take(bytes)?));
    (whole.checked_sub(FIXED_BYTES) == Some(name)).then_some(name as usize)
}

fn record<'a>(bytes: &mut &'a [u8]) -> Option<Record<'a>> {
    let length = name_length(bytes)?;
    let name = bytes.split_off(..length)?;
    let (calls, seconds) = (u64::from_le_bytes(take(bytes)?), f64::from_le_bytes(take(bytes)?));
    // The sum of squares, which the timer left uninitialised until 2024.
    take::<8>(bytes)?;
    let kind = *TimerKind::ALL[..4].get(u32::from_le_bytes(take(bytes)?) as usize)?;
    is_time(seconds).then_some(Record { name, kind, calls, seconds })
}

pub fn sniff(head: &Head) -> Sniff {
    let mut bytes = head.bytes;
    let is_named = head.source.has_extension(".dat");
    match app_seconds(&mut bytes) {
        Some(_) if bytes.len() < 8 => is_named.into(),
        Some(_) if is_named => name_length(&mut bytes).is_some().into(),
        Some(_) => record(&mut bytes).is_some().into(),
        None if is_named && head.bytes.len() < 8 => Sniff::Refuse(ImportError::unreadable(
            "It is empty. The Kokkos timer fills its file in Kokkos::finalize(): check that this rank got there.",
        )),
        None => Sniff::No,
    }
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let file = input.bytes(&job.sources[0])?;
    let (mut bytes, mut process, mut records) = (&file[..], Process::new(job, Part::default()), 0);
    process.timers.app_seconds = app_seconds(&mut bytes);
    while !bytes.is_empty() {
        let at = (file.len() - bytes.len()) as i64;
        let Some(Record { name, kind, calls, seconds }) = record(&mut bytes) else {
            process.part.notices().add("cut-short", || {
                format!(
                    "The file is cut off or damaged at byte {}. Its {} count; later kernels are missing, so the \
                     time outside kernels is unknown.",
                    grouped(at),
                    counted(records, "whole record"),
                )
            });
            break;
        };
        records += 1;
        if name.is_empty() {
            process.part.notices().add("unnamed-timer", || "A record has no name, and is left out.".into());
        } else {
            process.add(&String::from_utf8_lossy(name), kind, calls, seconds);
        }
    }
    Ok(vec![process.finish()])
}
