//! What the importers of GPU vendors' profilers share.

pub mod csv_file;
pub mod cuda_recording;
pub mod launches;
pub mod notation;
pub mod nvidia;
pub mod summed;

use crate::base::StringId;
use crate::model::{ActivityKind, MAX_METRIC_VALUES, Part, Track};
use crate::table::{TableId, Unit};
use foldhash::HashMap;

/// A metric that analyses know, whatever the vendor calls it: its id, label and unit.
pub type Known = (&'static str, &'static str, Unit);

pub const COMPUTE_PCT: Known = ("compute_pct", "Compute", Unit::Percent);
pub const MEMORY_PCT: Known = ("memory_pct", "Memory", Unit::Percent);
pub const REGISTERS: Known = ("registers", "Registers", Unit::Count);
pub const STATIC_SHARED: Known = ("launch__shared_mem_per_block_static", "Static shared memory", Unit::Bytes);
pub const DYNAMIC_SHARED: Known = ("launch__shared_mem_per_block_dynamic", "Dynamic shared memory", Unit::Bytes);
pub const BYTES: Known = ("bytes", "Size", Unit::Bytes);
pub const DRAM_BANDWIDTH: Known = ("dram_bytes_per_s", "DRAM bandwidth", Unit::BytesPerSecond);
pub const PEAK_DRAM_BANDWIDTH: Known = ("peak_dram_bytes_per_s", "Peak DRAM bandwidth", Unit::BytesPerSecond);

/// A kind of arithmetic: its rate, and its peak.
pub type Precision = (Known, Known);

macro_rules! precision {
    ($id:literal, $label:literal) => {
        (
            (concat!($id, "_flop_per_s"), $label, Unit::FlopsPerSecond),
            (concat!("peak_", $id, "_flop_per_s"), concat!($label, " peak"), Unit::FlopsPerSecond),
        )
    };
}
pub(super) use precision;

pub const FP32: Precision = precision!("fp32", "FP32");
pub const FP64: Precision = precision!("fp64", "FP64");

pub fn define(part: &mut Part, (id, label, unit): Known) -> usize {
    part.metrics.position(id).unwrap_or_else(|| {
        let metric = part.metrics.define_counter(id, || unit);
        part.metrics.relabel(metric, label);
        metric
    })
}

pub fn set(part: &mut Part, activity: usize, known: Known, value: Option<f64>) {
    if let Some(value) = value {
        let metric = define(part, known);
        part.metrics.set(metric, activity, value);
    }
}

pub fn set_text(part: &mut Part, activity: usize, id: &str, text: &str) {
    if !text.is_empty() {
        let metric = part.metrics.define_counter(id, || Unit::Text);
        part.metrics.set_text(metric, activity, part.strings.intern(text));
    }
}

/// A kernel's name as people read it.
pub fn kernel_name(part: &mut Part, written: &str) -> StringId {
    match written {
        "" => part.strings.intern("(unnamed)"),
        _ if written.starts_with(['_', '?']) => part.strings.intern(&crate::base::demangled(written)),
        // As in a table that was copied from a web page.
        _ if !written.is_ascii() => part.strings.intern(&written.replace('\u{a0}', " ")),
        _ => part.strings.intern(written),
    }
}

/// Sizes along three axes; unknown if one is absent or absurd.
pub fn shape(axes: [Option<i64>; 3]) -> [u32; 3] {
    let axes = axes.map(|axis| axis.and_then(|axis| u32::try_from(axis).ok()).unwrap_or(0));
    if axes.contains(&0) { [0; 3] } else { axes }
}

/// A shape of which only the product is known.
pub fn size_only(size: Option<i64>) -> [u32; 3] {
    [shape([size; 3])[0], 0, 0]
}

/// From a start and an end. Zero stands for a time that the profiler lost.
pub fn duration(start: Option<i64>, end: Option<i64>) -> Option<i64> {
    end.filter(|&end| end != 0)?.checked_sub(start?).filter(|&duration| duration >= 0)
}

/// The tracks of a part, by whatever tells its threads apart.
#[derive(Default)]
pub struct Threads(HashMap<(i64, i64), u32>);

impl Threads {
    pub fn track(&mut self, part: &mut Part, process: i64, thread: i64) -> u32 {
        self.track_named(part, (process, thread), || thread.to_string())
    }

    /// Nothing for a thread that has no track yet.
    pub fn find(&self, key: (i64, i64)) -> Option<u32> {
        self.0.get(&key).copied()
    }

    pub fn track_named(&mut self, part: &mut Part, key: (i64, i64), name: impl FnOnce() -> String) -> u32 {
        *self.0.entry(key).or_insert_with(|| {
            let (process, name) = (part.strings.intern(&key.0.to_string()), part.strings.intern(&name()));
            part.tracks.push(Track::new(process, name));
            part.tracks.len() as u32 - 1
        })
    }
}

/// Says what a part that is otherwise complete lacks. `advice` tells how to record kernels.
pub fn note_gaps(part: &mut Part, advice: &str) {
    let kernels = || part.activities.of_kind(ActivityKind::Kernel);
    let (all, untimed) = (kernels().count(), kernels().filter(|(_, kernel)| kernel.duration.is_none()).count());
    if all == 0 && !part.tables.iter().any(|table| table.id == TableId::KERNELS) {
        part.notices().add("no-kernels", || format!("It records no kernel launch. {advice}"));
    } else if all > 0 && untimed == all {
        part.notices().add("no-durations", || "It records no usable kernel times, so all times are unknown.".into());
    } else {
        part.notices().add_many("untimed-launch", untimed as u64, || {
            "A launch has no usable duration: it failed, or was not timed. It counts as a call, but not in totals \
             and means."
                .into()
        });
    }
    let untimed = part.activities.rows_of(ActivityKind::Memory).filter(|&row| part.activities.duration[row].is_none());
    let untimed = untimed.count() as u64;
    part.notices().add_many("untimed-copy", untimed, || {
        "A copy or fill has no usable duration. It counts as a call, but not in totals and means.".into()
    });
    let lost = part.metrics.lost_values;
    part.notices().add_many("too-many-metrics", lost, || {
        let limit = MAX_METRIC_VALUES / 1_000_000;
        format!(
            "Launches times metrics exceed the limit of {limit} million, so values are left out. Profile fewer kernels."
        )
    });
}
