//! The profile that TensorRT's `trtexec --exportProfile` writes: a count of runs, then the time of each layer.

use super::gpu::summed::{Subject, Sum, Sums};
use super::{Format, FormatId, Imported, Job, Reader, Sniff};
use crate::base::ImportError;
use crate::input::{Head, Input};
use crate::model::Part;
use serde::Deserialize;

pub const FORMATS: &[Format] = &[Format::new(FormatId::Trtexec, sniff, Reader::Pulling(read))];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    count: Option<i64>,
    name: Option<String>,
    time_ms: Option<f64>,
}

fn sniff(head: &Head) -> Sniff {
    (head.text_start().starts_with(b"[") && head.contains("\"timeMs\"") && head.contains("\"averageMs\"")).into()
}

fn read(job: &Job, input: &Input) -> Imported {
    let damaged = |cause: &str| {
        ImportError::unreadable(format!("This profile of trtexec is damaged: {cause}. Copy or export it again."))
    };
    let bytes = input.bytes(&job.sources[0])?;
    let items: Vec<Item> =
        serde_json::from_str(&String::from_utf8_lossy(&bytes)).map_err(|error| damaged(&error.to_string()))?;
    let runs = items.iter().find_map(|item| item.count).filter(|&runs| runs > 0);
    let calls = runs.ok_or_else(|| damaged("it does not say how often the network ran"))?;
    let mut part = Part::new("trtexec");
    let mut sums = Sums::default();
    for Item { name, time_ms, .. } in items {
        let Some(name) = name else { continue };
        let total_ns = time_ms.filter(|&time| time >= 0.0).map(|time| (time * 1e6).round() as i64);
        if total_ns.is_none() {
            part.notices().add("unreadable-number", || "A layer has no usable time, so that is unknown.".into());
        }
        sums.add(Subject::Kernels, Sum { name, calls, total_ns, ..Sum::default() });
    }
    sums.stand_in(&mut part);
    part.notices().add("layers-as-kernels", || {
        "The rows of Kernels are TensorRT's layers, each of any number of kernels. Their times are rounded to six digits.".into()
    });
    Ok(vec![part])
}
