//! What the names of rocprofv3's files say. The dispatch, the engine and a code object's id are nowhere else.

const SOURCE_SUFFIXES: &str = "c cc cl cpp cu cuh cxx f90 h hh hip hpp hxx inc inl ll mlir mojo py rs s asm";
const FOLDER_FILES: [&str; 5] = ["code.json", "filenames.json", "occupancy.json", "realtime.json", "snapshots.json"];

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DispatchName {
    pub pid: Option<u64>,
    pub agent: Option<u64>,
    pub dispatch: Option<u64>,
    /// What tells it from others where the numbers are missing.
    pub stem: String,
}

/// The number that a text starts with. A copy's name may go on, as in `20 (1).att`.
fn leading_number(text: &str) -> Option<u64> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn number_after(text: &str, mark: &str) -> Option<u64> {
    leading_number(text.rsplit_once(mark)?.1)
}

fn suffix(name: &str) -> String {
    name.rsplit_once('.').map_or("", |(_, suffix)| suffix).to_ascii_lowercase()
}

pub fn is_trace(name: &str) -> bool {
    suffix(name) == "att"
}

pub fn is_source(name: &str) -> bool {
    SOURCE_SUFFIXES.split(' ').any(|known| known == suffix(name))
}

/// `<pid>_<agent>_shader_engine_<engine>_<dispatch>.att`, or rocprofv2's `<kernel>_v<n>_se<engine>.att`.
pub fn of_trace(name: &str) -> (DispatchName, Option<u32>) {
    let current = || {
        let (process, rest) = name.split_once("_shader_engine_")?;
        let (engine, dispatch) = rest.split_once('_')?;
        let (pid, agent) = (pid(name), number_after(process, "_"));
        let stem = if pid.is_some() { "" } else { process }.into();
        Some((DispatchName { pid, agent, dispatch: Some(leading_number(dispatch)?), stem }, Some(engine.parse().ok()?)))
    };
    current().unwrap_or_else(|| {
        let engine = number_after(name, "_se").and_then(|engine| engine.try_into().ok());
        let stem = name.rsplit_once("_se").filter(|_| engine.is_some()).map_or(name, |(stem, _)| stem);
        (DispatchName { stem: stem.into(), ..DispatchName::default() }, engine)
    })
}

/// A path that holds `ui_output_agent_<agent>_dispatch_<dispatch>`.
pub fn of_decoded(path: &str) -> DispatchName {
    let (agent, dispatch) = (number_after(path, "ui_output_agent_"), number_after(path, "_dispatch_"));
    DispatchName { pid: None, agent, dispatch, stem: if dispatch.is_some() { "" } else { path }.into() }
}

/// The folder that holds a decoded folder, or an archive of it.
pub fn above_decoded(mut folder: &str) -> &str {
    while let (above, name) = folder.rsplit_once('/').unwrap_or(("", folder))
        && name.starts_with("ui_output")
    {
        folder = above;
    }
    folder
}

pub fn pid(name: &str) -> Option<u64> {
    name.split_once('_')?.0.parse().ok()
}

pub fn code_object_id(name: &str) -> Option<u64> {
    number_after(name, "code_object_id_")
}

/// `se<engine>_…json`: a wave, or an engine's counters.
pub fn engine_of_decoded(name: &str) -> Option<u32> {
    leading_number(name.strip_prefix("se").filter(|_| suffix(name) == "json")?)?.try_into().ok()
}

pub fn is_wave(name: &str) -> bool {
    engine_of_decoded(name).is_some() && name.contains("_wv")
}

pub fn belongs_to_decoded_folder(name: &str) -> bool {
    let is_derived =
        ["wstates", "shaderdata", "other_simd"].iter().any(|mark| name.contains(mark)) && suffix(name) == "json";
    FOLDER_FILES.contains(&&*name.to_ascii_lowercase()) || engine_of_decoded(name).is_some() || is_derived
}

/// What rocprofv3 writes about a process in any mode.
pub fn is_other_output(name: &str) -> bool {
    matches!(&*suffix(name), "csv" | "json" | "db")
}
