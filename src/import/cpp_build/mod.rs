//! A C++ build folder: which files belong to which build, and the files that lie beside the traces.

mod commands;
mod ninja;
mod roots;

use super::{Format, FormatId, JobDetails, Reader, Sniff};
use crate::base::{ImportError, without_extension};
use crate::import::{Entry, Job, Plan};
use crate::input::Head;
use crate::model::Part;
use commands::Commands;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub const FORMATS: &[Format] = &[
    Format::new(
        FormatId::NinjaLog,
        |head| head.text_start().starts_with(b"# ninja log v").into(),
        Reader::Pulling(ninja::read),
    ),
    Format::new(FormatId::CompileCommands, sniff_commands, Reader::Pulling(|_, _| Err(commands_alone()))),
];

fn sniff_commands(head: &Head) -> Sniff {
    let has_command = || head.contains("\"command\"") || head.contains("\"arguments\"");
    (head.text_start().starts_with(b"[") && head.contains("\"directory\"") && has_command() && !head.contains("\"ph\""))
        .into()
}

fn commands_alone() -> ImportError {
    ImportError::unreadable(
        "It lists a build's commands, but no trace of them came with it. Add -ftime-trace to Clang's flags, build \
         again, and give the build folder.",
    )
}

/// Where a file lies in its build.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placement {
    root: String,
    /// Under the root, without a suffix of compression.
    pub path: String,
    /// From the compilation database.
    pub source: Option<String>,
    /// The build has other files.
    pub has_company: bool,
    pub has_units: bool,
    /// Some of the build's units are for a GPU.
    pub has_devices: bool,
}

impl Placement {
    pub fn of(job: &Job) -> Self {
        match &job.details {
            JobDetails::CppBuild(placement) => placement.clone(),
            _ => Self { path: job.sources[0].file_name().into(), ..Self::default() },
        }
    }

    pub fn join_build(&self, part: &mut Part) {
        part.info.about.format = "cpp-build".into();
        part.info.group = Some(format!("build {}", self.root));
        let name = self.root.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | ".."));
        if self.has_company {
            part.info.about.name = name.unwrap_or("build").into();
        }
    }
}

/// Resolves `.` and `..` as text, since the files are on another machine, and writes `/` throughout.
pub fn clean_path(path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    if path.starts_with(['/', '\\']) { format!("/{}", names.join("/")) } else { names.join("/") }
}

/// CMake names a trace after its source file, extension included.
pub fn is_named_like_a_unit(name: &str) -> bool {
    let extension =
        without_extension(name, ".json").and_then(|stem| stem.rsplit_once('.')).map(|(_, extension)| extension);
    matches!(extension, Some("c" | "cc" | "cpp" | "cxx" | "c++" | "C" | "cu" | "hip" | "m" | "mm" | "cppm"))
}

/// What CMake compiles to find out about the compiler.
fn is_probe(path: &str) -> bool {
    path.split("CMakeFiles/").skip(1).any(|inside| {
        let mut names = inside.split('/');
        matches!(names.next(), Some("CMakeTmp" | "CMakeScratch"))
            || names.next().is_some_and(|name| name.starts_with("CompilerId") && names.next().is_some())
    })
}

/// Tells every trace where it lies, though only reading it shows whether a compiler wrote it.
pub fn plan(plan: &mut Plan) {
    let marked = roots::marked(&plan.entries);
    leave_out_probes(plan);
    leave_out_earlier_traces(plan, &marked);
    let entries: Vec<Entry> =
        plan.entries.extract_if(.., |entry| entry.is(FormatId::TraceEvent) || entry.is(FormatId::NinjaLog)).collect();
    if entries.is_empty() {
        return;
    }
    name_spoiled_traces(plan);
    let databases = plan.take(|entry| entry.is(FormatId::CompileCommands));
    let roots = roots::assign(&entries, &marked, &plan.archives);
    let is_for_device = |entry: &Entry| super::trace_event::split_device(entry.source.file_name()).1.is_some();
    let device_builds: HashSet<&String> =
        entries.iter().zip(&roots).filter(|(entry, _)| is_for_device(entry)).map(|(_, root)| root).collect();
    let mut builds: HashMap<&str, (usize, bool, Commands)> = HashMap::default();
    for (entry, root) in entries.iter().zip(&roots) {
        let (files, has_units, _) = builds.entry(root).or_default();
        *files += 1;
        *has_units |= entry.is(FormatId::TraceEvent) && !entry.source.has_extension(".time-trace");
    }
    for database in &databases {
        // Editors want a copy in the source folder, which is of use only to a build that has none.
        let is_near = |root: &str| root == database.folder() || databases.iter().all(|other| other.folder() != root);
        for (_, (.., commands)) in builds.iter_mut().filter(|(root, _)| is_near(root)) {
            if let Err(cause) = commands.add(plan.input, database) {
                plan.planned.notices.add_for(&database.path, "unreadable-commands", 1, || {
                    format!("It is damaged ({cause}), so source files are named from the traces. No time is affected.")
                });
            }
        }
    }
    for (Entry { source, format }, root) in entries.into_iter().zip(&roots) {
        let (Ok(format), (files, has_units, commands)) = (format, &builds[root.as_str()]) else { continue };
        let folder = source.folder()[root.len()..].trim_start_matches('/');
        if format.id == FormatId::NinjaLog && !folder.is_empty() {
            plan.planned.notices.add_for(&source.path, "nested-ninja-log", 1, || {
                "The log of a build inside the build is left out: its steps ran inside steps of the outer one.".into()
            });
            continue;
        }
        let path = format!("{folder}/{}", source.file_name()).trim_start_matches('/').to_owned();
        let source_file = commands.source_of(&path);
        let placement = Placement {
            root: root.clone(),
            path,
            source: source_file,
            has_company: *files > 1,
            has_units: *has_units,
            has_devices: device_builds.contains(root),
        };

        plan.planned.jobs.push(Job::new(format, vec![source]).with(JobDetails::CppBuild(placement)));
    }
}

/// Clang writes plain files and overwrites them, so a compressed trace beside one of its name is an earlier build's.
fn leave_out_earlier_traces(plan: &mut Plan, marked: &HashSet<String>) {
    let is_unit = |entry: &Entry| {
        let is_in_build = || roots::ancestors(entry.source.folder()).any(|folder| marked.contains(folder));
        entry.is(FormatId::NinjaLog)
            || entry.is(FormatId::TraceEvent) && (is_named_like_a_unit(entry.source.file_name()) || is_in_build())
    };
    let plain = plan.entries.iter().filter(|entry| is_unit(entry) && !entry.source.is_named_as_compressed());
    let plain_paths: HashSet<String> = plain.map(|entry| entry.source.path.clone()).collect();
    let earlier = plan.take(|entry| {
        let plain_path = entry.source.path.rsplit_once('.').map_or("", |(plain_path, _)| plain_path);
        entry.source.is_named_as_compressed() && plain_paths.contains(plain_path) && is_unit(entry)
    });
    let message = "Left out: it differs from the plain file of its name, so it is of another build. Open it by itself.";
    plan.pass_over(&earlier, "earlier-trace", message);
}

fn leave_out_probes(plan: &mut Plan) {
    if plan
        .entries
        .iter()
        .any(|entry| (entry.is(FormatId::TraceEvent) || entry.is(FormatId::NinjaLog)) && !is_probe(&entry.source.path))
    {
        let probes = plan.take(|entry| entry.is(FormatId::TraceEvent) && is_probe(&entry.source.path));
        let message = "Left out: CMake's own tests of the compiler are no part of the build.";
        plan.pass_over(&probes, "cmake-probes", message);
    }
}

/// An empty or overwritten trace would hide among the unrelated files, and its unit go missing unnoticed.
fn name_spoiled_traces(plan: &mut Plan) {
    for entry in plan.entries.iter_mut().filter(|entry| is_named_like_a_unit(entry.source.file_name())) {
        if entry.format.as_ref().is_err_and(|refusal| refusal.unrelated) {
            let message = "It is named like a compiler's trace, but is empty or holds none. Compile that file again.";
            entry.format = Err(ImportError::unreadable(message));
        }
    }
}
