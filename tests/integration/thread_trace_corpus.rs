//! Thread traces against the corpus: single records as AMD's decoder gives them, and instructions as LLVM spells them.

use crate::support::{corpus_cases, open};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tracedrop::import::{Plan, Reader, formats};
use tracedrop::input::{Input, ReadSeek, Source, Storage};
use tracedrop::model::Part;
use tracedrop::model::waves::{Category, Record, Wave, WaveTrace};

struct Files(Vec<Vec<u8>>);

impl Storage for Files {
    fn open(&self, root: u32) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Cursor::new(self.0[root as usize].clone())))
    }

    fn keep(&self, _: &mut dyn Read) -> io::Result<(u32, u64)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    all.filter(|path| path.is_file()).collect()
}

fn raw_files(case: &Path) -> Vec<PathBuf> {
    let is_raw = |path: &PathBuf| [".att", ".out"].iter().any(|suffix| path.to_str().unwrap().contains(suffix));
    files_under(&case.join("input")).into_iter().filter(is_raw).collect()
}

/// The parts of a case's raw files, by their paths within the case.
fn raw_parts(case: &Path) -> BTreeMap<String, Part> {
    let paths = raw_files(case);
    let files = Files(paths.iter().map(|path| std::fs::read(path).unwrap()).collect());
    let name = |path: &PathBuf| path.strip_prefix(case).unwrap().to_str().unwrap().trim_end_matches(".gz").to_owned();
    let sources =
        paths.iter().zip(0..).map(|(path, root)| Source::whole(&name(path), root, files.0[root as usize].len() as u64));
    let (sources, input) = (sources.collect(), Input::new(Arc::new(files)));
    let read = |job: &tracedrop::import::Job| match formats().find(|format| format.id == job.format).unwrap().reader {
        Reader::Pulling(read) => (job.path().into(), read(job, &input).unwrap().remove(0)),
        Reader::Streaming(_) => unreachable!(),
    };
    Plan::make(&input, sources).jobs.iter().map(read).collect()
}

fn text_of(path: &Path) -> String {
    let (bytes, mut text) = (std::fs::read(path).unwrap(), String::new());
    match path.extension().is_some_and(|suffix| suffix == "gz") {
        true => flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut text).map(|_| text).unwrap(),
        false => String::from_utf8(bytes).unwrap(),
    }
}

fn numbers(rows: &Value) -> Vec<Vec<i64>> {
    serde_json::from_value(rows.clone()).unwrap()
}

fn raw_cases() -> Vec<(PathBuf, Value)> {
    corpus_cases("thread-trace").into_iter().filter(|(_, expected)| expected["dispatches"].is_array()).collect()
}

/// Time, category, stall, duration, code object and address.
type Row = Vec<i64>;

/// Our records, turned back into the conventions of AMD's decoder 0.1.6. With each, whether its times could be.
fn in_older_conventions(trace: &WaveTrace, wave: &Wave, gfx: i64) -> Vec<(Row, bool)> {
    let mut rows: Vec<(Row, bool)> = Vec::new();
    let mut follows_barrier = false;
    for (at, record) in
        wave.records.iter().enumerate().filter(|(_, record)| gfx == 9 || record.category != Category::Trap)
    {
        let line = trace.line_of(record);
        let (text, place) =
            line.map_or(("", [0, 0]), |line| (&line.text, [line.code_object as i64, line.address as i64]));
        let mut row =
            [record.time, record.category as i64, record.stall.into(), record.duration.into(), place[0], place[1]]
                .to_vec();
        let next = wave.records.get(at + 1).map(|next| next.category);
        let is_unstitched_barrier = line.is_none() && next == Some(Category::Immediate);
        let is_barrier = record.category == Category::Message && (text == "s_barrier" || is_unstitched_barrier);
        let mut is_comparable = !(follows_barrier || gfx == 11 && text.contains("f64"));
        if gfx == 9 && follows_barrier {
            let first = &mut rows.last_mut().unwrap().0;
            let cycles = record.finish() - first[0];
            first[1..4].copy_from_slice(&[Category::Immediate as i64, cycles, cycles]);
            follows_barrier = false;
            continue;
        } else if gfx == 9 && record.category == Category::Message && next.is_none() {
            is_comparable = false;
        } else if gfx > 9 && is_barrier {
            (row[1], row[3]) = (Category::Immediate as i64, row[2] + 1);
        }
        follows_barrier = is_barrier;
        rows.push((row, is_comparable));
    }
    rows
}

#[test]
fn single_records_equal_those_of_amds_decoder() {
    let mut faults = Vec::new();
    for (case, _) in raw_cases().into_iter().filter(|(case, _)| case.join("expected-waves.json.gz").exists()) {
        let name = case.file_name().unwrap().to_str().unwrap();
        let expected: Vec<Value> = serde_json::from_str(&text_of(&case.join("expected-waves.json.gz"))).unwrap();
        let parts = raw_parts(&case);
        for file in &expected {
            let (part, gfx) = (&parts[file["file"].as_str().unwrap()], file["gfxip"].as_i64().unwrap());
            let mut check = |what: &str, ours: Value, theirs: &Value| {
                if ours != *theirs {
                    faults.push(format!(
                        "{name} {} {what}: {:.200} is not {:.200}",
                        file["file"],
                        ours.to_string(),
                        theirs.to_string()
                    ));
                }
            };
            check_samples(part, file, &mut check);
            let trace = part.waves.as_deref().unwrap();
            let mut waves: Vec<&Value> = file["waves"].as_array().unwrap().iter().collect();
            waves.sort_by_key(|wave| ["simd", "slot", "begin"].map(|key| wave[key].as_i64()));
            check("waves", trace.waves.len().into(), &waves.len().into());
            for (ours, theirs) in trace.waves.iter().zip(waves) {
                check_wave(trace, ours, theirs, gfx, &mut check);
            }
        }
    }
    assert!(faults.is_empty(), "{} differences:\n{}", faults.len(), faults.join("\n"));
}

fn check_samples(part: &Part, file: &Value, check: &mut impl FnMut(&str, Value, &Value)) {
    let trace = part.waves.as_deref().unwrap();
    let sorted =
        |rows: Vec<Vec<i64>>, columns: usize| json!(rows.iter().map(|row| &row[..columns]).collect::<BTreeSet<_>>());
    let occupancy = trace
        .occupancy
        .iter()
        .map(|event| json!([event.time, event.place.cu, event.place.simd, event.place.slot, u8::from(event.starts)]));
    check("occupancy", sorted(numbers(&occupancy.collect()), 5), &sorted(numbers(&file["occupancy"]), 5));
    // AMD ends each series of counters with a row of zeros.
    let counters = trace
        .counters
        .iter()
        .map(|at| json!([at.time, at.values[0], at.values[1], at.values[2], at.values[3], at.cu, at.bank]));
    let counted = |rows: &Value| sorted(numbers(rows).into_iter().filter(|row| row[1..5] != [0; 4]).collect(), 7);
    check("counters", counted(&counters.collect()), &counted(&file["perf"]));
    check("real time", json!(trace.clock_samples), &file["realtime"]);
    check("its rate", json!(trace.reference_hertz), &json!(file["realtime_hz"].as_f64()));
    let warnings = file["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning.as_str().unwrap().to_lowercase().replace('_', "-"));
    // Where no record could be stitched, the notice names the missing file instead.
    let lacks_all_code = |code| code == "missing-code-object" && trace.lines.is_empty();
    let codes = part
        .info
        .about
        .notices
        .iter()
        .map(|notice| if lacks_all_code(&notice.code) { "stitch-incomplete" } else { &notice.code });
    let codes = codes.filter(|code| ["data-lost", "wave-incomplete", "stitch-incomplete"].contains(code));
    check("warnings", json!(codes.collect::<BTreeSet<_>>()), &json!(warnings.collect::<BTreeSet<_>>()));
}

fn check_wave(trace: &WaveTrace, ours: &Wave, theirs: &Value, gfx: i64, check: &mut impl FnMut(&str, Value, &Value)) {
    let (rows, wanted) = (in_older_conventions(trace, ours, gfx), numbers(&theirs["instructions"]));
    let name = format!("wave from {}", ours.begin);
    check(&name, json!([ours.begin, rows.len()]), &json!([theirs["begin"], wanted.len()]));
    let differs = |((row, is_comparable), wanted): &(&(Row, bool), &Row)| {
        if *is_comparable { row != *wanted } else { row[4..] != wanted[4..] }
    };
    // The older decoder loses its place at a skipped scalar load, and finds it again further on.
    let was_skipped = |record: &&Record| {
        record.category == Category::Immediate
            && trace.line_of(record).is_some_and(|line| line.text.starts_with("s_prefetch"))
    };
    let misplaced = ours.records.iter().position(|record| was_skipped(&record)).map_or(0..0, |first| first..first + 41);
    let pairs = rows.iter().zip(&wanted).enumerate().filter(|(at, _)| !misplaced.contains(at));
    if let Some(((row, _), wanted)) = pairs.map(|(_, pair)| pair).find(differs) {
        let text = trace.lines.iter().find(|line| line.address as i64 == row[5]).map_or("", |line| &line.text);
        check(&format!("{name} {text}"), json!(row), &json!(wanted));
    }
    if gfx > 9 && rows.iter().all(|(_, is_comparable)| *is_comparable) {
        let timeline = numbers(&theirs["timeline"]);
        let cycles_in = |state| timeline.iter().filter(|span| span[0] == state).map(|span| span[1]).sum::<i64>();
        check(&format!("{name} states"), json!(ours.state_cycles), &json!([1, 2, 3, 4].map(cycles_in)));
    }
}

/// The text and the size of each instruction, by address.
fn llvm_listing(path: &Path) -> BTreeMap<u64, (String, u64)> {
    let path = if path.exists() { path.into() } else { PathBuf::from(format!("{}.gz", path.display())) };
    let instruction = |line: &str| {
        let (text, rest) = line.strip_prefix('\t')?.split_once("// ")?;
        let (address, words) = rest.split_once(": ")?;
        let size = 4 * words.split(' ').take_while(|word| word.len() == 8).count() as u64;
        let text = if words.contains("mnemonic only") { format!("{} ?", text.trim()) } else { text.trim().into() };
        Some((u64::from_str_radix(address, 16).ok()?, (text, size)))
    };
    text_of(&path).lines().filter_map(instruction).collect()
}

#[test]
fn disassembly_equals_llvms() {
    let (mut executed, mut unequal) = (0, Vec::new());
    for (case, expected) in raw_cases() {
        let about: Value = serde_json::from_str(&text_of(&case.join("case.json"))).unwrap();
        let listing_of = |object: &Value| {
            (object["id"].as_u64().unwrap(), llvm_listing(&case.join(object["listing"].as_str().unwrap())))
        };
        let listings: BTreeMap<_, _> = about["code_objects"].as_array().unwrap().iter().map(listing_of).collect();
        let expected_lines = expected["dispatches"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|dispatch| dispatch["lines"].as_array().unwrap());
        let texts: BTreeMap<_, _> =
            expected_lines.map(|line| ((line[0].as_u64(), line[1].as_u64()), line[2].as_str().unwrap())).collect();
        let mut seen = BTreeSet::new();
        for trace in raw_parts(&case).into_values().filter_map(|part| part.waves) {
            for (at, line) in
                trace.lines.iter().enumerate().filter(|(_, line)| seen.insert((line.code_object, line.address)))
            {
                let listed = listings[&line.code_object].get(&line.address);
                let (text, size) = listed.unwrap_or_else(|| panic!("{}: LLVM has nothing at {line:?}", case.display()));
                // The mnemonics of the instructions that LLVM rejects were filled in with a suffix that it would leave out.
                let mnemonic = |spelt: &str| {
                    spelt
                        .split(' ')
                        .next()
                        .unwrap()
                        .trim_end_matches(if text.ends_with('?') { "_e32" } else { " " })
                        .to_owned()
                };
                assert_eq!(mnemonic(&line.text), mnemonic(text), "{}: {line:?}", case.display());
                if let Some(next) = trace.lines.get(at + 1).filter(|next| next.function == line.function) {
                    assert_eq!(next.address, line.address + size, "{}: {line:?}", case.display());
                }
                // The listing shows a branch's label where there is one.
                let text = texts
                    .get(&(Some(line.code_object), Some(line.address)))
                    .filter(|_| line.target.is_some())
                    .copied()
                    .unwrap_or(text);
                if trace.costs[at].hits > 0 && !text.ends_with('?') {
                    executed += 1;
                    assert!(line.target.is_none() || line.text == text, "{}: {line:?}", case.display());
                    unequal.extend((line.text != text).then(|| format!("{} is not {text}", line.text)));
                }
            }
        }
    }
    println!("{} of {executed} executed lines differ:\n{}", unequal.len(), unequal.join("\n"));
    // What is left is LLVM's remarks on operands that no assembler would accept.
    assert!(unequal.iter().all(|difference| difference.contains("/*")) && unequal.len() * 100 <= executed);
}

#[test]
fn waits_name_the_operations_that_rocprofv3_names() {
    for (case, _) in corpus_cases("thread-trace") {
        let files = files_under(&case.join("input"));
        let named = |name: &str| {
            files.iter().filter(|path| path.file_name().unwrap().to_str().unwrap().contains(name)).collect::<Vec<_>>()
        };
        let (&[code], waves @ [_, ..]) = (&named("code.json")[..], &named("_wv")[..]) else { continue };
        let code: Value = serde_json::from_str(&text_of(code)).unwrap();
        let address = |line: &Value| code["code"][line.as_u64().unwrap() as usize][5].as_u64();
        let mut theirs = BTreeSet::new();
        for wave in waves {
            let wave: Value = serde_json::from_str(&text_of(wave)).unwrap();
            for wait in wave["wave"]["waitcnt"].as_array().into_iter().flatten() {
                theirs.extend(
                    wait[1]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|operation| (address(&wait[0]), address(&operation[0]))),
                );
            }
        }
        let ours = open(&[case.join("input")]).rows("waits");
        let ours: BTreeSet<_> =
            ours.iter().map(|row| (row["address"].as_u64(), row["operation_address"].as_u64())).collect();
        assert_eq!(ours.symmetric_difference(&theirs).collect::<Vec<_>>(), [&(None, None); 0], "{}", case.display());
    }
}

#[test]
fn dwarf_gives_the_source_lines_that_rocprofv3_gives() {
    for (case, _) in raw_cases().into_iter().filter(|(case, _)| case.ends_with("mi350-fp4-gemm")) {
        let folder =
            files_under(&case.join("input")).into_iter().filter(|path| path.to_str().unwrap().contains("ui_output"));
        let sources = |files: Vec<PathBuf>| {
            let rows = open(&files).rows("isa").into_iter().filter(|row| row["hits"] != 0 && !row["source"].is_null());
            rows.map(|row| (row["address"].as_u64(), row["source"].clone())).collect::<BTreeMap<_, _>>()
        };
        let (ours, theirs) = (sources(raw_files(&case)), sources(folder.collect()));
        // Where DWARF says that an instruction has no line, rocprofv3 repeats the one before.
        assert_eq!(theirs.len() - ours.len(), 5);
        assert_eq!(ours.iter().find(|(address, source)| theirs[address] != **source), None);
    }
}
