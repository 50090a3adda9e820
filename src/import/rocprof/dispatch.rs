//! One launch, as every form describes it.

use crate::base::StringId;
use crate::import::gpu::notation::{Decimal, NO_MARKS};
use crate::import::gpu::{Known, REGISTERS, duration, set, shape, size_only};
use crate::model::{Activity, ActivityKind, Part};
use crate::table::Unit;
use std::borrow::Cow;

macro_rules! facts {
    ($($fact:ident = $keys:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Fact { $($fact,)* }

        /// For each fact what the files call it, in lower case and without punctuation. The first that a file has counts.
        pub const KEYS: [&str; [$($keys),*].len()] = [$($keys),*];
    };
}

facts! {
    Id = "dispatchid index",
    Process = "processid pid",
    Correlation = "correlationid corrid",
    Start = "starttimestamp beginns start",
    End = "endtimestamp endns end",
    Duration = "durationns",
    Called = "dispatchns",
    Device = "agentid gpuid agent devid",
    Stream = "streamid queueid queue",
    GridX = "gridsizex gridsize grd",
    GridY = "gridsizey",
    GridZ = "gridsizez",
    GroupX = "workgroupsizex workgroupsize wgr",
    GroupY = "workgroupsizey",
    GroupZ = "workgroupsizez",
    Vgprs = "vgprcount archvgpr vgpr",
    AccumulationVgprs = "accumvgprcount accumvgpr",
    Sgprs = "sgprcount sgpr",
    Lds = "ldsblocksize groupsegmentsize ldsperworkgroup lds",
    Scratch = "scratchsize privatesegmentsize scratchperworkitem scr",
}

/// The other columns that are not counters.
const BOOKKEEPING: &str = "kind guid kernelid kernelname threadid tid queueindex wavesize sig obj completens \
                           deltans duration agenttype node countername countervalue";

pub const ACCUMULATION_VGPRS: Known = ("accum_vgprs", "Accumulation registers per thread", Unit::Count);
pub const SGPRS: Known = ("sgprs", "Scalar registers per warp", Unit::Count);
pub const LDS: Known = ("shared_memory", "Shared memory per block", Unit::Bytes);
pub const SCRATCH: Known = ("local_memory_per_thread", "Stack and spills per thread", Unit::Bytes);

#[derive(Clone)]
pub struct Dispatch {
    pub name: StringId,
    pub facts: [Option<i64>; KEYS.len()],
}

impl Dispatch {
    /// From values that are looked up by their keys.
    pub fn from_named(name: StringId, value: impl Fn(&str) -> Option<i64>) -> Self {
        Self { name, facts: KEYS.map(|keys| keys.split(' ').find_map(&value)) }
    }

    pub fn get(&self, fact: Fact) -> Option<i64> {
        self.facts[fact as usize]
    }

    pub fn set(&mut self, fact: Fact, value: Option<i64>) {
        self.facts[fact as usize] = value;
    }

    pub fn activity(&self, kind: ActivityKind) -> Activity {
        let timed = duration(self.get(Fact::Start), self.get(Fact::End));
        let group = [Fact::GroupX, Fact::GroupY, Fact::GroupZ].map(|axis| self.get(axis).filter(|&size| size > 0));
        // The grid is given in work-items.
        let items = [Fact::GridX, Fact::GridY, Fact::GridZ].map(|axis| self.get(axis));
        let grid = [0, 1, 2].map(|axis| Some(items[axis]?.saturating_add(group[axis]? - 1) / group[axis]?));
        let [grid, block] = [grid, group].map(|axes| if group[1].is_some() { shape(axes) } else { size_only(axes[0]) });
        Activity {
            start: timed.and(self.get(Fact::Start)),
            duration: timed.or(self.get(Fact::Duration).filter(|&duration| duration >= 0)),
            device: self.get(Fact::Device).and_then(|device| device.try_into().ok()),
            stream: self.get(Fact::Stream),
            grid,
            block,
            call_start: self.get(Fact::Called).filter(|&time| time > 0),
            ..Activity::new(kind, self.name)
        }
    }

    /// Gives its row among the activities.
    pub fn add_to(&self, part: &mut Part) -> usize {
        let row = part.activities.push(self.activity(ActivityKind::Kernel));
        self.describe(part, row);
        row
    }

    /// Gives a launch the resources that this one uses.
    pub fn describe(&self, part: &mut Part, row: usize) {
        let resources = [
            (REGISTERS, Fact::Vgprs),
            (ACCUMULATION_VGPRS, Fact::AccumulationVgprs),
            (SGPRS, Fact::Sgprs),
            (LDS, Fact::Lds),
            (SCRATCH, Fact::Scratch),
        ];
        for (metric, fact) in resources {
            if part.metrics.number(metric.0, row).is_none() {
                set(part, row, metric, self.get(fact).map(|value| value as f64));
            }
        }
    }
}

/// From `2`, `Agent 2` or `Agent-2`.
pub fn agent_number(text: &str) -> Option<i64> {
    Decimal::parse(text.rsplit([' ', '\u{a0}', '-']).next()?, NO_MARKS)?.int()
}

/// Agents are numbered with the CPUs first, so of a copy's two ends the higher is a GPU.
pub fn copying_device(from: Option<i64>, to: Option<i64>) -> Option<i32> {
    from.max(to)?.try_into().ok()
}

/// Whether a column with this key holds a counter. Merging passes numbers the columns that repeat, as in `obj_2`.
pub fn is_counter(key: &str) -> bool {
    let key = key.trim_end_matches(|letter: char| letter.is_ascii_digit());
    !key.is_empty() && !KEYS.iter().chain([&BOOKKEEPING]).flat_map(|keys| keys.split(' ')).any(|known| known == key)
}

/// Undoes a change of case or of separators: `tcc hit sum` is `TCC_HIT_sum`.
fn as_written(name: &str) -> Cow<'_, str> {
    let is_changed = name.contains(' ') || name.ends_with("_SUM") || name.starts_with(char::is_lowercase);
    if is_changed { name.to_uppercase().replace(' ', "_").replace("_SUM", "_sum").into() } else { name.into() }
}

pub fn counter_named(part: &mut Part, name: &str) -> usize {
    let name = &*as_written(name);
    let is_derived = !name.contains('_');
    let is_share = ["Busy", "Util", "Utilization", "Percent", "Stalled", "Hit", "Conflict"];
    part.metrics.define_counter(name, || match name {
        "FETCH_SIZE" | "WRITE_SIZE" | "FetchSize" | "WriteSize" => Unit::Other("KiB".into()),
        _ if is_derived && is_share.iter().any(|end| name.ends_with(end)) => Unit::Percent,
        _ => Unit::Number,
    })
}

pub fn set_counter(part: &mut Part, row: usize, name: &str, value: f64) {
    let metric = counter_named(part, name);
    part.metrics.set(metric, row, value);
}
