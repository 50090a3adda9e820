//! Reads one engine's `.att` file: decodes it, places its code, and stitches its waves.

use super::program::Program;
use super::{NO_WAVES, bases, decoded, details_of, kernel_spans, part_of};
use crate::base::{ImportError, Notices, counted, demangled};
use crate::import::thread_trace::decode::{Decoded, Ending, TracedWave, decode};
use crate::import::thread_trace::names;
use crate::import::thread_trace::stitch::Stitcher;
use crate::import::{Imported, Job};
use crate::input::{Input, Source};
use crate::model::waves::{Wave, WaveTrace};
use std::collections::BTreeSet;

pub fn raw(job: &Job, input: &Input) -> Imported {
    let (mut details, source) = (details_of(job)?, &job.sources[0]);
    let mut decoded = decode(input.read(source)?)?;
    let is_sound = !decoded.occupancy.is_empty() && decoded.impossible_tokens + decoded.missed_starts == 0;
    if !is_sound && !names::is_trace(source.file_name()) {
        return Err(ImportError::unrelated("binary data of an unknown kind"));
    }
    let mut notices = input.take_damage();
    report_damage(&decoded, &mut notices);

    // The engine that leads is only the largest file, and another may know more of the dispatch.
    let stand_in =
        if details.leads && !has_records(&decoded) { best_informed(&details.other_engines, input) } else { None };
    let witness =
        stand_in.as_ref().filter(|other| has_records(other) || decoded.occupancy.is_empty()).unwrap_or(&decoded);
    if details.leads && !has_records(witness) {
        notices.add("no-traced-waves", || NO_WAVES.into());
    }
    let spans = kernel_spans(&witness.occupancy, &witness.entries);
    let anchors = decoded.waves.iter().flat_map(|traced| &traced.anchors).filter_map(|anchor| anchor.address);
    let wanted = anchors.chain(spans.iter().filter(|_| details.leads).map(|(entry, _)| *entry)).collect();
    let mut program = Program::new(input, decoded.generation, std::mem::take(&mut details.code_objects));
    bases::pool_markers(&mut program, &decoded, &wanted, &details.other_engines, input);
    let inferred = bases::infer(&mut program, witness);
    for &file in &inferred {
        notices.add_for(&program.files[file].source.path, "inferred-load-address", 1, || {
            "No marker in the trace says where this code object was loaded. Its address is inferred: of all kernels \
             given, one of its own fits the records best."
                .into()
        });
    }
    let unfinished_waves = count_unfinished(&decoded);
    let mut waves = stitch(&mut decoded, &mut program, &inferred, &mut notices);

    let code_of = |entry: u64| program.locate(entry, i64::MAX);
    let name_of =
        |entry: u64| code_of(entry).and_then(|(object, address)| Some(demangled(&object.function_at(address)?.name)));
    let kernels = spans.iter().map(|&(entry, cycles)| (name_of(entry), cycles)).collect();
    let code = program.list(&mut waves).into_trace(&details.sources, input);
    let names = details.counter_names.as_ref().filter(|_| !decoded.counters.is_empty());
    let trace = WaveTrace {
        waves,
        unfinished_waves,
        occupancy: decoded.occupancy,
        counters: decoded.counters,
        counter_names: names.map(|file| decoded::counter_names(file, input)).unwrap_or_default(),
        clock_samples: decoded.clock_samples,
        reference_hertz: decoded.registers.reference_hertz,
        base_is_inferred: !inferred.is_empty(),
        ..code
    };
    let mut part = part_of(&details, trace, kernels);
    // The folder is named after the host, which says little without the folder above it.
    let folders: Vec<&str> = details.output.split('/').filter(|name| !matches!(*name, "" | "." | "..")).collect();
    part.info.about.name = folders[folders.len().saturating_sub(2)..].join("/");
    part.info.about.hardware.extend(spans.iter().find_map(|&(entry, _)| Some(code_of(entry)?.0.chip_name.into())));
    program.report_unusable_files(&mut notices);
    notices.extend(part.notices());
    *part.notices() = notices;
    Ok(vec![part])
}

fn stitch(decoded: &mut Decoded, program: &mut Program, inferred: &[usize], notices: &mut Notices) -> Vec<Wave> {
    let mut stitcher = Stitcher::new(decoded.generation, decoded.omits_barrier_waits);
    let (mut lost, mut missing) = (0, BTreeSet::new());
    for traced in decoded.waves.iter_mut().filter(|traced| !traced.wave.records.is_empty()) {
        for address in traced.anchors.iter().filter_map(|anchor| anchor.address) {
            match program.placement(address, traced.wave.end) {
                Some(placement) if placement.file.is_some() => {}
                placement => _ = missing.insert(placement.map(|placement| placement.marker.id)),
            }
        }
        // An inferred address has a notice of its own.
        let file = traced.entry().and_then(|entry| program.placement(entry, traced.wave.end)?.file);
        let has_code = file.is_some_and(|file| !inferred.contains(&file) && program.object(file).is_some());
        let outcome = stitcher.stitch(traced, program);
        lost += usize::from(outcome.stopped_early && has_code && traced.ending != Ending::Missing);
    }
    notices.add_many("stitch-incomplete", u64::from(lost > 0), || {
        let cause = if decoded.losses > 0 {
            "The data that the GPU dropped is the likely cause."
        } else {
            "The code object may be from another build or recording: give the `.out` files that were written with \
             this trace."
        };
        format!("In {} the records stop agreeing with the code. {cause}", counted(lost, "wave"))
    });
    if !missing.is_empty() {
        notices.add("missing-code-object", || missing_code(&missing, !program.files.is_empty()));
    }
    decoded.waves.drain(..).map(|TracedWave { wave, .. }| wave).collect()
}

/// `ids` holds nothing for code that no marker names.
fn missing_code(ids: &BTreeSet<Option<u64>>, were_any_given: bool) -> String {
    let files: Vec<String> = ids.iter().flatten().map(|id| format!("`…_code_object_id_{id}.out`")).collect();
    let (cause, files) = match (files.is_empty(), were_any_given) {
        (false, _) => ("Its waves ran code that was not given", files.join(" and ")),
        (true, true) => ("Its waves ran code that none of the given code objects fits", "the `.out` files".into()),
        (true, false) => ("No code object was given", "the `.out` files".into()),
    };
    format!(
        "{cause}, so those records have a class but no instruction. Add {files}, which `rocprofv3 --att` writes \
         beside the trace, or the kernel's `.hsaco`."
    )
}

fn report_damage(decoded: &Decoded, notices: &mut Notices) {
    notices.add_many("data-lost", decoded.losses, || {
        "The GPU dropped trace data, so counts are short and later records may be misplaced. Record again with fewer \
         SIMDs (`--att-simd-select`) or counters."
            .into()
    });
    let unfinished = count_unfinished(decoded);
    notices.add_many("wave-incomplete", u64::from(unfinished > 0), || {
        format!(
            "The trace stops before the end of {}, so the costs are short. The file is cut off, or the buffer \
             filled up: copy it again, or record with a larger `--att-buffer-size`.",
            counted(unfinished, "wave")
        )
    });
    notices.add_many("damaged-token", decoded.impossible_tokens, || {
        "A token names a wave slot that does not exist, and is skipped. The file may be damaged: copy it again.".into()
    });
    notices.add_many("wave-start-missing", decoded.missed_starts, || {
        "A wave ends whose start is not in the trace. Occupancy counts it from the trace's beginning.".into()
    });
}

fn count_unfinished(decoded: &Decoded) -> usize {
    decoded.waves.iter().filter(|traced| traced.ending == Ending::Missing).count()
}

fn has_records(decoded: &Decoded) -> bool {
    decoded.waves.iter().any(|traced| !traced.wave.records.is_empty())
}

/// The first engine with traced waves, else the one that ran most waves.
fn best_informed(engines: &[Source], input: &Input) -> Option<Decoded> {
    let mut best: Option<Decoded> = None;
    for engine in engines.iter().filter_map(|engine| decode(input.read(engine).ok()?).ok()) {
        let is_enough = has_records(&engine);
        if is_enough || best.as_ref().is_none_or(|best| best.occupancy.len() < engine.occupancy.len()) {
            best = Some(engine);
        }
        if is_enough {
            break;
        }
    }
    // Their own jobs report what is wrong with them.
    input.take_damage();
    best
}
