//! The JSON of the kernel timer, of `kp_json_writer` and of the space-time stack. None of them escapes names.

use super::{Process, is_time, stack};
use crate::base::ImportError;
use crate::import::{Imported, Job, Sniff};
use crate::input::{Head, Input};
use crate::model::{Part, TimerKind};
use serde_json::Value;

const STACK: &str = "space-time-stack-data";
const NAME_KEYS: [&str; 3] = ["\"kernel-name\"", "\"region-name\"", "\"name\""];
const KEYS_AFTER_NAME: [&str; 3] = ["\"call-count\"", "\"region\"", "\"parent-id\""];
/// Each list, and whether it holds regions, which some versions type as scans.
const LISTS: [(&str, bool); 4] =
    [("region-data", true), ("region-perf-info", true), ("kernel-data", false), ("kernel-perf-info", false)];

pub fn sniff(head: &Head) -> Sniff {
    let keys = ["\"total-app-time\"", "\"kernel-data\"", "\"kokkos-kernel-data\"", "\"space-time-stack-data\""];
    (head.text_start().starts_with(b"{") && keys.iter().any(|key| head.contains(key)) && !head.contains("\"ph\""))
        .into()
}

/// The name that starts a line, as written, with what precedes and follows it.
fn split_name(text: &str) -> Option<(&str, &str, &str)> {
    let value = NAME_KEYS.iter().find_map(|key| text.trim_start().strip_prefix(key))?;
    let value = value.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
    let is_followed = |&at: &usize| KEYS_AFTER_NAME.iter().any(|key| value[at + 2..].trim_start().starts_with(key));
    let end = value.match_indices("\",").map(|(at, _)| at).find(is_followed)?;
    Some((&text[..text.len() - value.len() - 1], &value[..end], &value[end + 1..]))
}

/// Escapes the names, and replaces the numbers that are none.
fn repaired(mut text: &str) -> String {
    let (mut json, escapes_quotes) = (String::new(), text.contains(STACK));
    while let Some(line) = text.split_inclusive('\n').next() {
        if let Some((before, name, after)) = split_name(text) {
            let name = if escapes_quotes { name.replace("\\\"", "\"") } else { name.into() };
            json += &format!("{before}{}", Value::from(name));
            text = after;
        } else {
            let value = line.rsplit_once(':').map(|(key, value)| (key, value.trim().trim_matches(['-', ','])));
            match value {
                Some((key, "nan" | "inf")) => {
                    json += &format!("{key}: null{}", if line.contains(',') { "," } else { "" })
                }
                _ => json += line,
            }
            text = &text[line.len()..];
        }
    }
    json
}

fn parse(text: &str, part: &mut Part) -> Result<Value, ImportError> {
    let error = match serde_json::from_str(text) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let json = repaired(text);
    if let Ok(value) = serde_json::from_str(&json) {
        part.notices().add("repaired-text", || {
            "It is not valid JSON, since Kokkos does not escape names. They were taken as written; no number is affected.".into()
        });
        return Ok(value);
    }
    part.notices().add("cut-short", || "The file is cut off. Only the rows before the cut count.".into());
    let whole_rows = &json[..json.rfind('}').map_or(0, |at| at + 1)];
    ["]}", "]}}"].iter().find_map(|end| serde_json::from_str(&format!("{whole_rows}{end}")).ok()).ok_or_else(|| {
        ImportError::unreadable(format!(
            "This Kokkos JSON is damaged ({error}). Record it again, or give the .dat files."
        ))
    })
}

pub fn read(job: &Job, input: &Input) -> Imported {
    let (bytes, mut part) = (input.bytes(&job.sources[0])?, Part::default());
    let document = parse(&String::from_utf8_lossy(&bytes), &mut part)?;
    let mut process = Process::new(job, part);
    if let Some(nodes) = document[STACK].as_array() {
        return Ok(vec![stack::from_json(process, nodes)?]);
    }
    let data = document.get("kokkos-kernel-data").unwrap_or(&document);
    if data.get("total-app-time").is_none() && !LISTS.iter().any(|(list, _)| data[list].is_array()) {
        return Err(ImportError::unrelated("JSON that mentions Kokkos but holds none of its reports"));
    }
    process.timers.app_seconds = seconds(&data["total-app-time"]);
    process.part.info.about.ranks.extend(count(&data["mpi-rank"]).and_then(|rank| i64::try_from(rank).ok()));
    for (list, are_regions) in LISTS {
        for row in data[list].as_array().into_iter().flatten() {
            match timer(row, are_regions) {
                Some((name, kind, calls, seconds)) => _ = process.add(name, kind, calls, seconds),
                None => process
                    .part
                    .notices()
                    .add("damaged-row", || "A row lacks its name, kind, calls or time, and is left out.".into()),
            }
        }
    }
    Ok(vec![process.finish()])
}

/// From the start of a file, without parsing it.
pub fn app_seconds_in(text: &str) -> Option<f64> {
    let value = text.split_once("\"total-app-time\"")?.1.split([',', '}']).next()?;
    value
        .trim_matches(|letter: char| letter.is_whitespace() || ":\"".contains(letter))
        .parse()
        .ok()
        .filter(|&it| is_time(it))
}

/// A script that has rewritten the file may have quoted its numbers.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

pub fn count(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| number(value).filter(|it| it.fract() == 0.0 && *it >= 0.0).map(|count| count as u64))
}

pub fn seconds(value: &Value) -> Option<f64> {
    number(value).filter(|&seconds| is_time(seconds))
}

fn timer(row: &Value, is_region: bool) -> Option<(&str, TimerKind, u64, f64)> {
    let kind = match is_region {
        true => TimerKind::Region,
        false => super::kind_named(&row["kernel-type"].as_str()?.rsplit(['-', '_']).next()?.to_ascii_lowercase())?,
    };
    let name = row["kernel-name"].as_str().or(row["region-name"].as_str())?;
    Some((name, kind, count(&row["call-count"])?, seconds(&row["total-time"])?))
}
