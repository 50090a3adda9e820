//! Gathers a dispatch's instructions with their functions, and finds their source files among those dropped.

use crate::base::demangled;
use crate::input::{Input, Source};
use crate::model::waves::{Line, SourceFile, WaveTrace};
use serde_json::Value;

/// Larger files are generated, and not read beside a listing.
const MAX_SOURCE_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    pub functions: Vec<String>,
    paths: Vec<String>,
}

impl Listing {
    pub fn begin_function(&mut self, name: Option<&str>) {
        self.functions.push(name.map_or("(no symbol)".into(), demangled));
    }

    pub fn push(&mut self, line: Line) {
        if self.functions.is_empty() {
            self.begin_function(None);
        }
        self.lines.push(Line { function: self.functions.len() as u32 - 1, ..line });
    }

    /// Line 0 is how compilers say that an instruction comes from no line.
    pub fn set_source(&mut self, line: usize, source: Option<(String, u32)>) {
        self.lines[line].source = source.filter(|(_, number)| *number > 0).map(|(path, number)| {
            let file = self.paths.iter().position(|known| *known == path).unwrap_or_else(|| {
                self.paths.push(path);
                self.paths.len() - 1
            });
            (file as u32, number)
        });
    }

    /// A trace that has the code, and nothing else yet.
    pub fn into_trace(self, dropped: &[Source], input: &Input) -> WaveTrace {
        let origins = if self.paths.is_empty() { Vec::new() } else { origins(dropped, input) };
        let text_of = |path: &str| {
            let source = best_match(path, &origins).filter(|source| source.size <= MAX_SOURCE_BYTES)?;
            Some(String::from_utf8_lossy(&input.bytes(source).ok()?).into_owned())
        };
        let files = self.paths.into_iter().map(|path| SourceFile { text: text_of(&path), path }).collect();
        WaveTrace { lines: self.lines, functions: self.functions, files, ..WaveTrace::default() }
    }
}

/// Each dropped source with its path: the one that it was copied from, if a `snapshots.json` beside it tells.
fn origins<'a>(dropped: &'a [Source], input: &Input) -> Vec<(String, &'a Source)> {
    let (indexes, files): (Vec<&Source>, Vec<&Source>) =
        dropped.iter().partition(|file| file.is_named("snapshots.json"));
    let mut copied = foldhash::HashMap::default();
    for index in indexes {
        let tree = input.bytes(index).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut pending = vec![(String::new(), tree.unwrap_or(Value::Null))];
        while let Some((path, node)) = pending.pop() {
            match node {
                Value::Object(children) => {
                    pending.extend(children.into_iter().map(|(name, child)| (format!("{path}/{name}"), child)))
                }
                Value::String(copy) => _ = copied.insert((index.folder(), copy), path),
                _ => {}
            }
        }
    }
    let origin = |file: &Source| {
        let name = file.file_name();
        let uncopied = name
            .strip_prefix("source_")
            .and_then(|rest| rest.split_once('_'))
            .filter(|(number, _)| number.parse::<u32>().is_ok());
        let guess = || format!("{}/{}", file.folder(), uncopied.map_or(name, |(_, name)| name));
        copied.get(&(file.folder(), name.to_owned())).cloned().unwrap_or_else(guess)
    };
    files.into_iter().map(|file| (origin(file), file)).collect()
}

/// The file whose path ends most like this one, unless different files do equally.
fn best_match<'a>(path: &str, origins: &[(String, &'a Source)]) -> Option<&'a Source> {
    let names = |path| str::rsplit(path, ['/', '\\']).filter(|name| !matches!(*name, "" | "."));
    let likeness = |origin| names(path).zip(names(origin)).take_while(|(ours, theirs)| ours == theirs).count();
    let best = origins.iter().map(|(origin, _)| likeness(origin)).max().filter(|&best| best > 0)?;
    let mut likest = origins.iter().filter(|(origin, _)| likeness(origin) == best).map(|(_, source)| *source);
    likest.next().filter(|first| likest.all(|other| other.size == first.size))
}
