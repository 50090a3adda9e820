//! What Nsight Compute's launches mean, whether they come from a report or from a CSV.

use crate::base::child_path;
use crate::import::gpu::{COMPUTE_PCT, MEMORY_PCT, REGISTERS, note_gaps, nvidia, set, shape, size_only};
use crate::model::{Advice, Part};

pub const FORMAT: &str = "nsight-compute";

/// Puts a launch under its NVTX ranges, which come outermost first.
pub fn set_ranges(part: &mut Part, row: usize, ranges: impl Iterator<Item = impl AsRef<str>>) {
    let mut path = String::new();
    for range in ranges {
        path = child_path(&path, range.as_ref());
        part.activities.annotation[row] = part.strings.intern(range.as_ref());
        part.activities.ranges[row] = part.strings.intern(&path);
    }
}

pub fn add_advice(part: &mut Part, activity: usize, title: &str, text: &str) {
    if !text.trim().is_empty() {
        let (title, text) = (part.strings.intern(title), part.strings.intern(&without_markup(text.trim())));
        part.metrics.advice.push(Advice { activity, title, text });
    }
}

/// Leaves the words of links such as `@section:Id:Label@` and `@url:Label:https://…@`.
fn without_markup(text: &str) -> String {
    let words = |piece: &str| match piece.splitn(3, ':').collect::<Vec<_>>()[..] {
        ["url", label, _] | ["section" | "metric", _, label] => label.to_owned(),
        _ => piece.to_owned(),
    };
    text.split('@').map(words).collect()
}

/// Fills in what the launch table shows from each launch's metrics.
pub fn finish(mut part: Part) -> Part {
    for row in 0..part.activities.len() {
        let number = |id: &str| part.metrics.number(id, row);
        let stated = |kind: &str, written: [u32; 3]| {
            let axis = |axis| number(&format!("launch__{kind}_dim_{axis}")).map(|size| size as i64);
            let (axes, size) = (shape(['x', 'y', 'z'].map(axis)), number(&format!("launch__{kind}_size")));
            // Some versions print the grid in threads, and some print no shape, so the metrics come first.
            let fits = |shape: [u32; 3]| size.is_none_or(|size| shape.map(f64::from).iter().product::<f64>() == size);
            let flat = size_only(size.map(|size| size as i64));
            [axes, written].into_iter().find(|&shape| shape != [0; 3] && fits(shape)).unwrap_or(flat)
        };
        let known = [
            (COMPUTE_PCT, number(nvidia::COMPUTE)),
            (MEMORY_PCT, number(nvidia::MEMORY)),
            (REGISTERS, number("launch__registers_per_thread")),
        ];
        part.activities.grid[row] = stated("grid", part.activities.grid[row]);
        part.activities.block[row] = stated("block", part.activities.block[row]);
        part.activities.duration[row] = number(nvidia::DURATION).filter(|&ns| ns >= 0.0).map(|ns| ns.round() as i64);
        known.into_iter().for_each(|(metric, value)| set(&mut part, row, metric, value));
    }
    if let Some(models) = part.metrics.find("device__attribute_display_name") {
        let models = (0..part.activities.len()).filter_map(|row| models.value(row, &part.strings).text());
        part.info.about.hardware =
            models.collect::<std::collections::BTreeSet<_>>().into_iter().map(Into::into).collect();
    }
    nvidia::derive_roofline(&mut part);
    note_gaps(&mut part, "Check that the program launches kernels, and that --kernel-name matches some.");
    part
}
