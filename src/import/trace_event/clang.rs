//! Clang's `-ftime-trace` and lld's `--time-trace`.

use super::collect::Trace;
use crate::base::{ImportError, Notices, StringId, without_extension};
use crate::import::cpp_build::{Placement, clean_path, is_named_like_a_unit};
use crate::model::{Build, BuildUnit, Nest, Nested, Part, Phase, Span};
use foldhash::HashMap;
use std::cmp::Reverse;

const COMPILER: &str = "ExecuteCompiler";
const LINKER: &str = "ExecuteLinker";

/// Each phase that has children, and those. Other totals overlap one another, and make no tree.
const TREE: [(&str, &[&str]); 3] = [
    (COMPILER, &["Frontend", "Backend"]),
    ("Frontend", &["InstantiateFunction"]),
    ("Backend", &["Optimizer", "CodeGenPasses"]),
];

/// Spans by which a trace that has lost its totals is known.
const EARLY_SPANS: [&str; 5] =
    ["ParseClass", "ParseDeclarationOrFunctionDefinition", "InstantiateClass", "InstantiateFunction", "Source"];
const OPTIMISER_SPANS: [&str; 2] = ["PassManager<Function>", "PassManager<llvm::Function>"];

#[derive(Default)]
pub struct Clang {
    open_headers: Vec<Span>,
    totals: HashMap<String, i64>,
}

impl Clang {
    /// Since Clang 19 a header is a pair of events. All pairs share one id, and only the file's order matches them.
    pub fn header(&mut self, edge: Span, opens: bool, part: &mut Part) {
        if opens {
            self.open_headers.push(edge);
        } else if let Some(open) = self.open_headers.pop() {
            part.spans.push(Span { duration: edge.start.saturating_sub(open.start).max(0), ..open });
        }
    }
}

fn has_span(part: &Part, name: &str) -> bool {
    first_span(part, name).is_some()
}

/// The totals come last, longest first, so a trace that is cut off would make its build quietly short.
pub fn refuse_if_cut(trace: &Trace, notices: &Notices) -> Result<(), ImportError> {
    let is_cut = notices.iter().any(|notice| notice.code == "cut-short");
    let is_clang = || {
        is_named_like_a_unit(trace.job.sources[0].file_name())
            || trace.job.sources[0].has_extension(".time-trace")
            || EARLY_SPANS.iter().any(|name| has_span(&trace.part, name))
    };
    if is_cut && trace.process_names.is_empty() && Placement::of(&trace.job).has_company && is_clang() {
        return Err(ImportError::unreadable(
            "This trace is cut off before the compiler's totals; the compiler may have been stopped, or the disk full. \
             Compile that file again.",
        ));
    }
    Ok(())
}

pub fn interpret(trace: &mut Trace) -> bool {
    let Trace { part, job, members, clang: Clang { totals, .. }, .. } = trace;
    if totals.is_empty() {
        return false;
    }
    let is_link = totals.contains_key(LINKER);
    part.tracks.truncate(part.spans.track.last().map_or(0, |&last| last as usize + 1));
    let placement = Placement::of(job);
    placement.join_build(part);
    let began = members.get("beginningOfTime").and_then(|micros| micros.as_ref()?.checked_mul(1000));
    part.clock_offset_ns = began.unwrap_or(0);
    part.info.about.set_date(part.clock_offset_ns);
    let root = first_span(part, if is_link { LINKER } else { COMPILER });
    part.info.about.start_ns = Some(part.moment(root.map_or(0, |root| root.start)));
    part.build = Some(if is_link {
        let track = root.map_or(0, |root| root.track);
        Build::Link { trace: placement.path, track, total_ns: totals[LINKER], is_alone: !placement.has_units }
    } else {
        add_phases(part, totals, COMPILER, 0);
        Build::Unit(Box::new(BuildUnit { start: began.and(part.info.about.start_ns), ..unit(part, placement, totals) }))
    });
    true
}

fn first_span(part: &Part, name: &str) -> Option<Span> {
    let name = part.strings.find(name.as_bytes())?;
    part.spans.name.iter().position(|&found| found == name).map(|row| part.spans.get(row))
}

/// Before spans are sorted: takes out the counters, which are written as spans on threads of their own.
pub fn prepare(trace: &mut Trace) {
    let Trace { part, clang, .. } = trace;
    let root = [COMPILER, LINKER]
        .iter()
        .find_map(|root| first_span(part, &format!("Total {root}")).filter(|it| it.start == 0));
    let Some(root) = root else { return };
    // Headers nest among themselves but cross the other spans, so they take over a counter's track.
    part.tracks[root.track as usize].name = part.strings.intern("Headers");
    let (spans, source) = (&mut part.spans, part.strings.find(b"Source"));
    let (mut rows, mut headers, mut open) = (Vec::with_capacity(spans.len()), Vec::new(), Vec::new());
    // Spans are written as they end. Read backwards they come out of a stack in order, which spares most of the
    // sorting; and of two with the same times the later comes first, as it holds the other.
    for row in (0..spans.len()).rev() {
        let place = (spans.track[row], spans.start[row], Reverse(spans.duration[row]));
        if place.1 == 0
            && let Some(name) = part.strings.text(spans.name[row]).strip_prefix("Total ")
        {
            clang.totals.insert(name.into(), spans.duration[row]);
        } else if Some(spans.name[row]) == source {
            spans.track[row] = root.track;
            headers.push(row as u32);
        } else {
            rows.extend(std::iter::from_fn(|| open.pop_if(|(later, _)| *later > place)).map(|(_, row)| row));
            open.push((place, row as u32));
        }
    }
    rows.extend(open.into_iter().rev().map(|(_, row)| row));
    rows.reverse();
    rows.append(&mut headers);
    spans.keep(&rows);
}

fn add_phases(part: &mut Part, totals: &HashMap<String, i64>, name: &str, depth: usize) {
    let Some(&total_ns) = totals.get(name) else { return };
    part.phases.push(Phase::new(depth, name, total_ns));
    let Some((_, children)) = TREE.iter().find(|(parent, _)| *parent == name) else { return };
    children.iter().for_each(|child| add_phases(part, totals, child, depth + 1));
    match children
        .iter()
        .filter_map(|child| totals.get(*child))
        .fold(total_ns, |rest, child| rest.saturating_sub(*child))
    {
        0 => {}
        total_ns @ 1.. => part.phases.push(Phase::new(depth + 1, &format!("{name}_Other"), total_ns)),
        rest => part.notices().add("negative-residual", || {
            let excess = crate::table::duration(-rest as f64);
            format!("The phases inside {name} take {excess} longer than it does, so they do not add up to it.")
        }),
    }
}

/// Parts the stem of a device's trace, such as `gemm-hip-amdgcn-amd-amdhsa-gfx942`, from its architecture.
pub fn split_device(stem: &str) -> (&str, Option<&str>) {
    let start =
        ["-hip-", "-cuda-", "-openmp-"].iter().flat_map(|kind| stem.match_indices(kind)).filter_map(|(at, kind)| {
            let triple = &stem[at + kind.len()..];
            let is_device = ["amdgcn-", "nvptx-", "nvptx64-", "spirv64-"].iter().any(|name| triple.starts_with(name));
            is_device.then(|| (at, triple.splitn(4, '-').nth(3).unwrap_or(triple)))
        });
    start.max().map_or((stem, None), |(at, architecture)| (&stem[..at], Some(architecture)))
}

/// A device's trace is named without the extension of its source file, which the host's may have.
fn command_of(trace: &str) -> String {
    let stem = without_extension(trace, ".json").unwrap_or(trace);
    match (split_device(stem), stem.rsplit_once('.')) {
        ((source, Some(_)), _) => source.into(),
        (_, Some((source, _))) if is_named_like_a_unit(trace) => source.into(),
        _ => stem.into(),
    }
}

/// What the spans of this name worked on.
fn details_of(part: &Part, name: &str) -> Vec<StringId> {
    let name = part.strings.find(name.as_bytes());
    let rows = (0..part.spans.len()).filter(|&row| Some(part.spans.name[row]) == name);
    rows.map(|row| part.spans.detail[row]).filter(|detail| detail.is_some()).collect()
}

fn unit(part: &mut Part, placement: Placement, totals: &HashMap<String, i64>) -> BuildUnit {
    let stem = without_extension(&placement.path, ".json").unwrap_or(&placement.path);
    let names: Vec<&str> = stem.split('/').filter(|name| *name != "CMakeFiles" && !name.ends_with(".dir")).collect();
    let name = names.join("/");
    let stated = |span| {
        let name = part.strings.find(span)?;
        let mut rows = (0..part.spans.len()).filter(|&row| part.spans.name[row] == name);
        rows.find_map(|row| part.strings.get(part.spans.detail[row])).map(clean_path)
    };
    let spelled = || is_named_like_a_unit(&placement.path).then(|| clean_path(&name.replace("__/", "../")));
    let source = placement.source.or_else(|| stated(b"Frontend")).or_else(|| stated(b"OptModule")).or_else(spelled);
    let mut headers = nest(part, &["Source"]);
    let mut cleaned: HashMap<StringId, StringId> = HashMap::default();
    for header in &mut headers {
        let clean = || {
            let path = clean_path(part.strings.text(header.name));
            part.strings.intern(&path)
        };
        header.name = *cleaned.entry(header.name).or_insert_with(clean);
    }
    let optimised = nest(part, &OPTIMISER_SPANS);
    // Before this pass manager, the spans of code generation held the optimiser too.
    let is_split = OPTIMISER_SPANS.iter().chain(&["Optimizer"]).any(|name| totals.contains_key(*name));
    let is_unnamed = optimised.is_empty() && OPTIMISER_SPANS.iter().any(|name| has_span(part, name));
    BuildUnit {
        target: split_device(stem).1.unwrap_or("host").into(),
        command: placement.has_devices.then(|| command_of(&placement.path)),
        name,
        source,
        start: None,
        total_ns: totals[COMPILER],
        frontend_ns: totals.get("Frontend").copied(),
        backend_ns: totals.get("Backend").copied(),
        templates: nest(part, &["InstantiateClass", "InstantiateFunction"]),
        classes: details_of(part, "InstantiateClass"),
        headers,
        optimised,
        generated: nest(part, &["OptFunction"]),
        knows_optimised: is_split && !is_unnamed,
        knows_generated: is_split,
        trace: placement.path,
    }
}

/// The spans with one of these names, under the names of what they worked on.
fn nest(part: &Part, names: &[&str]) -> Nest {
    let names: Vec<StringId> = names.iter().filter_map(|name| part.strings.find(name.as_bytes())).collect();
    let (spans, mut nest) = (&part.spans, Nest::new());
    let mut open: Vec<(u32, i64)> = Vec::new();
    for row in (0..spans.len()).filter(|&row| names.contains(&spans.name[row]) && spans.detail[row].is_some()) {
        let span = spans.get(row);
        while open.pop_if(|(track, end)| *track != span.track || *end <= span.start).is_some() {}
        nest.push(Nested { name: span.detail, depth: open.len() as u32, duration: span.duration });
        open.push((span.track, span.end()));
    }
    nest
}
