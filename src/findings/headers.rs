//! The finding on a build's costliest header, with only the advice that is safe for it.

use super::build::number;
use super::{Evidence, Finding};
use crate::base::counted;
use crate::catalog::is_standard_header;
use crate::table::{TableId, duration, percent};

/// Of the compile time.
const THRESHOLD_PCT: f64 = 5.0;
/// A header that spends this much of its time in one include is only the way to it.
const PASSED_ON_PCT: f64 = 80.0;
/// A header that spends this much of its time in standard headers is merely the first to include them.
const STANDARD_PCT: f64 = 90.0;
/// Where libraries are installed. What their headers include is not the user's to change.
const INSTALLED_FOLDERS: [&str; 8] =
    ["/usr/", "/opt/", ".sdk/", "Program Files", "/nix/store/", "/vcpkg", "/.conan", "/site-packages/"];
/// Where a project keeps its copies of libraries.
const VENDORED_FOLDERS: [&str; 7] =
    ["/_deps/", "/external/", "/extern/", "/third_party/", "/third-party/", "/thirdparty/", "/vendor/"];
/// Such files are included for their text, often under macros, so they can be neither moved nor precompiled.
const FRAGMENT_EXTENSIONS: [&str; 8] = [".inc", ".inl", ".ipp", ".def", ".c", ".cc", ".cpp", ".cxx"];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_installed(path: &str) -> bool {
    is_standard_header(path) || INSTALLED_FOLDERS.iter().any(|folder| path.contains(folder))
}

fn is_of_library(path: &str) -> bool {
    let rooted = format!("/{path}");
    is_installed(path) || VENDORED_FOLDERS.iter().any(|folder| rooted.contains(folder))
}

/// The header that a finding is about.
struct Header<'a> {
    path: &'a str,
    /// The header that includes it at most cost. It is absent where source files do.
    includer: Option<&'a str>,
    units: f64,
    /// The share of its time in standard headers. A summary that was saved without it does not tell.
    standard_pct: Option<f64>,
}

impl Header<'_> {
    fn only_leads_to_standard_headers(&self) -> bool {
        !is_standard_header(self.path) && self.standard_pct >= Some(STANDARD_PCT)
    }

    fn advice(&self) -> String {
        let name = file_name(self.path);
        let own_includer = self.includer.filter(|path| !is_of_library(path)).map(file_name);
        let only_declares = ["fwd", "forward"].iter().any(|word| name.to_ascii_lowercase().contains(word));
        if FRAGMENT_EXTENSIONS.iter().any(|extension| name.ends_with(extension)) {
            return "It is no ordinary header. Make it smaller, or include it, or the header around it, in fewer source \
                    files."
                .into();
        }
        if self.units < 2.0 {
            return "Check that the unit needs it. Precompiling it saves time only where several units share it, or \
                    when this one is built again."
                .into();
        }
        if self.only_leads_to_standard_headers() {
            return "Precompile those standard headers. Without this header, their cost would mostly pass to the next \
                    one that includes them."
                .into();
        }
        match own_includer {
            _ if is_standard_header(self.path) => {
                let unused =
                    own_includer.map(|includer| format!(" Drop it from {includer} only if nothing there uses it."));
                format!(
                    "Put the standard headers that most units use in a precompiled header.{}",
                    unused.unwrap_or_default()
                )
            }
            Some(includer) if !only_declares && self.standard_pct.is_some() => {
                let declarations =
                    if is_of_library(self.path) { "the library's own forward header" } else { "forward declarations" };
                format!(
                    "If {includer} can do with {declarations}, include {name} only in the source files that use it. \
                     Or precompile it."
                )
            }
            None if self.includer.is_some() => {
                "Precompile the library header that brings it in, or include that in fewer source files. Its include \
                 chains name it."
                    .into()
            }
            _ => format!("Precompile {name}, or include it in fewer source files."),
        }
    }
}

pub fn costly_header(evidence: &Evidence) -> Option<Finding> {
    let (headers, includes) = (evidence.table(TableId::HEADERS)?, evidence.table(TableId::INCLUDES)?);
    let (mut row, mut passed) = (headers.rows().next()?, Vec::new());
    let mut path = headers.get(row, "name").text()?;
    // Both tables come longest first, so the first row that matches is the costliest.
    while !is_installed(path)
        && !passed.contains(&row)
        && let Some(include) = includes.find("includer", path.into())
        && number(includes, include, "total_ns") * 100.0 >= number(headers, row, "total_ns") * PASSED_ON_PCT
    {
        passed.push(row);
        path = includes.get(include, "name").text()?;
        row = headers.find("name", path.into())?;
    }
    let (total, compile) = (number(headers, row, "total_ns"), evidence.sum(TableId::TOTALS, "compile_ns")?);
    let share = Some(total * 100.0 / compile).filter(|&share| share >= THRESHOLD_PCT)?;
    let include = includes.find("name", path.into())?;
    let through_ns = number(includes, include, "total_ns");
    let standard_ns = headers.get(row, "standard_ns").number();
    let header = Header {
        path,
        includer: includes.get(include, "includer").text(),
        units: number(headers, row, "units"),
        standard_pct: standard_ns.map(|standard_ns| standard_ns * 100.0 / total),
    };

    let mostly = match through_ns * 100.0 / total {
        99.0.. => "",
        50.0.. => "mostly ",
        _ => "partly ",
    };
    let way =
        header.includer.map_or("by the source files themselves".into(), |it| format!("through {}", file_name(it)));
    let mut sentence = format!(
        "{}, included {mostly}{way}, takes {} of the compile time ({} in {}).",
        file_name(path),
        percent(share),
        duration(total),
        counted(header.units as usize, "unit"),
    );
    if let Some(standard_pct) = header.standard_pct.filter(|&pct| pct >= 50.0 && !is_standard_header(path)) {
        sentence +=
            &format!(" Of that, {} is standard headers that it is the first to include.", percent(standard_pct));
    }
    let mut advice = header.advice();
    if evidence.table(TableId::TARGET_TEMPLATES).is_some() {
        advice += " A precompiled header serves one target, so the host's does not help the GPUs' units.";
    }
    let numbers = [
        ("header_ns", total),
        ("header_pct", share),
        ("through_ns", through_ns),
        ("units", header.units),
        ("standard_ns", standard_ns.unwrap_or(f64::NAN)),
    ];
    Some(
        Finding::new("costly-header", TableId::HEADERS, sentence, &advice, total)
            .with_numbers(&numbers)
            .at(evidence, row),
    )
}
