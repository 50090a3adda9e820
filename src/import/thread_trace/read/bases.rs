//! Finds where the code was loaded: from this engine's markers, another engine's, or by trying what fits.

use super::code_object::PRELOAD_BYTES;
use super::program::{Placement, Program};
use crate::import::thread_trace::decode::{Decoded, Marker, TracedWave, decode};
use crate::import::thread_trace::stitch::Stitcher;
use crate::input::{Input, Source};
use crate::model::waves::Wave;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Read;

/// The markers of the code that was loaded before a trace began come first in it.
const MARKER_BYTES: u64 = 1 << 20;
const PAGE_BYTES: u64 = 4096;
/// Enough of a wave to tell kernels apart.
const TRIAL_RECORDS: usize = 20_000;

/// Not every engine's trace has markers. Other engines are asked only while one of `addresses` is unexplained.
pub fn pool_markers(program: &mut Program, own: &Decoded, addresses: &BTreeSet<u64>, others: &[Source], input: &Input) {
    own.registers.markers.iter().for_each(|&marker| program.place(marker));
    for other in others {
        if addresses.iter().all(|&address| program.placement(address, i64::MAX).is_some()) {
            return;
        }
        let start = input.read(other).ok().and_then(|file| decode(file.take(MARKER_BYTES)).ok());
        // Another engine's clock says nothing about ours.
        for marker in start.into_iter().flat_map(|start| start.registers.markers) {
            if program.placement(marker.base, i64::MAX).is_none() {
                program.place(Marker { since: i64::MIN, ..marker });
            }
        }
    }
    // Their own jobs report what is wrong with them.
    input.take_damage();
}

/// Places the code of the waves whose entry has no file yet. Gives the files that were placed so.
pub fn infer(program: &mut Program, decoded: &Decoded) -> Vec<usize> {
    let entries: BTreeSet<u64> = decoded.waves.iter().filter_map(TracedWave::entry).collect();
    let mut inferred = Vec::new();
    for entry in entries {
        let waves = decoded.waves.iter().filter(|traced| traced.entry() == Some(entry));
        let Some(longest) = waves.max_by_key(|traced| traced.wave.records.len().min(TRIAL_RECORDS)) else { continue };
        let marked = match program.placement(entry, longest.wave.begin) {
            Some(Placement { file: Some(_), .. }) => continue,
            placement => placement.map(|placement| placement.marker),
        };
        let guesses = guesses(program, entry, marked).into_iter();
        let tried = guesses.filter_map(|(marker, file)| {
            Some((trial(program, decoded, longest, marker, file)?, Reverse(file), marker))
        });
        if let Some((_, Reverse(file), marker)) = tried.max_by_key(|&(fit, file, _)| (fit, file)) {
            program.placements.push(Placement { marker, file: Some(file) });
            inferred.push(file);
        }
    }
    inferred
}

/// Code is loaded at a page's start, so only a function that lies as far into a page as the entry can be it.
fn guesses(program: &Program, entry: u64, marked: Option<Marker>) -> Vec<(Marker, usize)> {
    let first_free_id = program.files.iter().filter_map(|file| file.id).max().map_or(0, |id| id.saturating_add(1));
    let mut guesses = Vec::new();
    // Where a marker names the code object, only a file without an id can stand in for it.
    for (file, candidate) in program.files.iter().enumerate().filter(|(_, file)| marked.is_none() || file.id.is_none())
    {
        let Some(object) = program.object(file) else { continue };
        let size = object.functions.last().map_or(0, |last| last.addresses.end);
        let starts = object.functions.iter().map(|function| function.addresses.start);
        let bases =
            starts.flat_map(|start| [start, start + PRELOAD_BYTES]).filter_map(|start| entry.checked_sub(start));
        for base in bases.filter(|&base| marked.map_or(base % PAGE_BYTES == 0, |marker| marker.base == base)) {
            let id = candidate.id.unwrap_or(first_free_id.saturating_add(file as u64));
            guesses.push((marked.unwrap_or(Marker { id, base, size, since: i64::MIN }), file));
        }
    }
    guesses
}

/// How well a guess fits: the records that it places, then the lines that it passes over. Nothing if most stay out.
fn trial(
    program: &mut Program,
    decoded: &Decoded,
    traced: &TracedWave,
    marker: Marker,
    file: usize,
) -> Option<(usize, Reverse<u64>)> {
    let mut sample = TracedWave::new(traced.wave.place, traced.wave.begin, None);
    sample.anchors.clone_from(&traced.anchors);
    sample.wave = Wave { records: traced.wave.records.iter().take(TRIAL_RECORDS).copied().collect(), ..sample.wave };
    // A call may leave for another code object, so only what comes before the first counts against the guess.
    let own = traced.anchors.get(1).map_or(usize::MAX, |call| call.record).min(sample.wave.records.len());
    program.placements.push(Placement { marker, file: Some(file) });
    let outcome = Stitcher::new(decoded.generation, decoded.omits_barrier_waits).stitch(&mut sample, program);
    program.placements.pop();
    sample.wave.count_lineless();
    let placed = sample.wave.records.len() - sample.wave.unstitched_count();
    (placed * 2 > own).then_some((placed, Reverse(outcome.passed_over)))
}
