//! `compile_commands.json`, which tells the source file behind a trace.

use super::clean_path;
use crate::input::{Input, Source};
use foldhash::HashMap;
use serde::Deserialize;
use std::borrow::Cow;

#[derive(Deserialize)]
struct Command<'a> {
    directory: String,
    file: String,
    output: Option<String>,
    #[serde(default, borrow)]
    command: Cow<'a, str>,
    #[serde(default)]
    arguments: Vec<String>,
}

/// Objects without their extension, and their sources, by the object's name up to its first dot.
#[derive(Default)]
pub struct Commands(HashMap<String, Vec<(String, String)>>);

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn key(path: &str) -> &str {
    base_name(path).split('.').next().unwrap_or_default()
}

fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem)
}

/// Splits at spaces outside double quotes. Backslashes stay, since they part the names of a Windows path.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    command.split(move |letter| {
        is_quoted ^= letter == '"';
        letter == ' ' && !is_quoted
    })
}

impl Command<'_> {
    fn object(&self) -> &str {
        let words = words(&self.command).chain(self.arguments.iter().map(String::as_str));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let after_flag = words.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| pair[1]);
        let joined = || words.iter().find_map(|word| word.strip_prefix("/Fo").or(word.strip_prefix("-Fo")));
        after_flag.or_else(joined).or(self.output.as_deref()).unwrap_or(base_name(&self.file)).trim_matches('"')
    }

    fn absolute(&self, path: &str) -> String {
        let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        if is_absolute { clean_path(path) } else { clean_path(&format!("{}/{path}", self.directory)) }
    }
}

impl Commands {
    pub fn add(&mut self, input: &Input, database: &Source) -> Result<(), Box<dyn std::error::Error>> {
        let bytes = input.bytes(database)?;
        for command in serde_json::from_slice::<Vec<Command>>(&bytes)? {
            let object = command.absolute(command.object());
            let entry = (without_extension(&object).into(), command.absolute(&command.file));
            self.0.entry(key(&object).into()).or_default().push(entry);
        }
        Ok(())
    }

    /// The build has moved since, so paths are compared from their ends.
    pub fn source_of(&self, trace: &str) -> Option<String> {
        let (stem, device) = crate::import::trace_event::split_device(without_extension(trace));
        let ending = format!("/{stem}");
        let fits = |object: &str| {
            object.ends_with(&ending) || (device.is_some() && without_extension(object).ends_with(&ending))
        };
        let fitting = self.0.get(key(stem))?.iter().filter(|(object, _)| fits(object));
        fitting.min_by_key(|(object, _)| object.len()).map(|(_, source)| source.clone())
    }
}
