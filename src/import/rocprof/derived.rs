//! What AMD's counters say of a launch, by the definitions of rocprofiler-compute.
//!
//! No AMD tool gives one figure for compute and one for memory. Here they are those of the busiest unit.

use super::agents::{Agent, Agents};
use super::dispatch::{ACCUMULATION_VGPRS, LDS};
use crate::import::gpu::{
    COMPUTE_PCT, DRAM_BANDWIDTH, FP32, FP64, Known, MEMORY_PCT, PEAK_DRAM_BANDWIDTH, Precision, REGISTERS, precision,
    set, set_text,
};
use crate::model::{ActivityKind, Part};
use crate::table::Unit;

pub const VECTOR_PCT: Known = ("vector_alu_pct", "Vector ALU active", Unit::Percent);
pub const MATRIX_PCT: Known = ("matrix_pct", "Matrix units active", Unit::Percent);
pub const SCALAR_PCT: Known = ("scalar_alu_pct", "Scalar ALU active", Unit::Percent);
pub const DRAM_PCT: Known = ("dram_pct", "DRAM throughput", Unit::Percent);
pub const L2_HIT_PCT: Known = ("l2_hit_pct", "L2 hit rate", Unit::Percent);
pub const OCCUPANCY_PCT: Known = ("achieved_occupancy_pct", "Achieved occupancy", Unit::Percent);
const CYCLES: Known = ("elapsed_cycles", "Elapsed cycles", Unit::Cycles);

/// Each precision, whether the matrix units run it, how its counters end, and its key among the measured peaks.
pub const PRECISIONS: [(Precision, bool, &str, &str); 7] = [
    (precision!("fp16", "FP16"), false, "F16", "fp16flops"),
    (FP32, false, "F32", "fp32flops"),
    (FP64, false, "F64", "fp64flops"),
    (precision!("matrix_fp16", "Matrix FP16"), true, "F16", "mfmaf16flops"),
    (precision!("matrix_bf16", "Matrix BF16"), true, "BF16", "mfmabf16flops"),
    (precision!("matrix_fp32", "Matrix FP32"), true, "F32", "mfmaf32flops"),
    (precision!("matrix_fp64", "Matrix FP64"), true, "F64", "mfmaf64flops"),
];

const WAVEFRONT: f64 = 64.0;
const SIMDS: f64 = 4.0;

struct Launch<'a> {
    part: &'a Part,
    row: usize,
    agent: Option<&'a Agent>,
}

pub fn derive(part: &mut Part, agents: &Agents) {
    let has_counters = part.metrics.iter().any(|metric| metric.id.starts_with(char::is_uppercase));
    let rows: Vec<usize> = part.activities.of_kind(ActivityKind::Kernel).map(|(row, _)| row).collect();
    let mut device = None;
    for row in rows {
        let own = part.activities.device[row];
        let (_, agent) =
            *device.insert(device.filter(|(known, _)| *known == own).unwrap_or_else(|| (own, agents.of(own))));
        let launch = Launch { part, row, agent };
        let mut values = launch.occupancy_limits().unwrap_or_default();
        if has_counters {
            values.extend(launch.utilisation().into_iter().chain(launch.roofline(&agents.measured)));
        }
        values.into_iter().for_each(|(metric, value)| set(part, row, metric, value));
        set_throughputs(part, row);
        set_text(part, row, "architecture", agent.and_then(Agent::architecture).unwrap_or_default());
        let (hardware, model) = (&mut part.info.about.hardware, agent.and_then(Agent::model));
        let is_new = !hardware.iter().any(|known| Some(&**known) == model);
        hardware.extend(model.filter(|_| is_new).map(Into::into));
    }
    if part.metrics.find(COMPUTE_PCT.0).or(part.metrics.find(MEMORY_PCT.0)).is_some() {
        part.notices().add("derived-throughput", || {
            "AMD's tools give no single compute or memory figure. Compute is that of the busier of the vector and \
             matrix units; memory is DRAM traffic against its peak, or MemUnitBusy if that is higher. A kernel that \
             the caches or LDS hold back shows in neither."
                .into()
        });
    }
}

fn set_throughputs(part: &mut Part, row: usize) {
    for (metric, units) in [(COMPUTE_PCT, [VECTOR_PCT.0, MATRIX_PCT.0]), (MEMORY_PCT, [DRAM_PCT.0, "MemUnitBusy"])] {
        let busiest = units.iter().filter_map(|unit| part.metrics.number(unit, row)).reduce(f64::max);
        set(part, row, metric, busiest);
    }
}

impl Launch<'_> {
    fn counter(&self, name: &str) -> Option<f64> {
        self.part.metrics.number(name, self.row)
    }

    fn per_second(&self, amount: Option<f64>) -> Option<f64> {
        Some(amount? * 1e9 / self.part.activities.duration[self.row].filter(|&duration| duration > 0)? as f64)
    }

    /// Between the L2 cache and memory. Requests come in sizes, of which each generation counts others.
    fn dram_bytes(&self) -> Option<f64> {
        let requests =
            |kind: &str| ["EA", "EA0"].iter().find_map(|port| self.counter(&format!("TCC_{port}_{kind}_sum")));
        let from_requests = || {
            let large = match self.agent?.architecture()? {
                "gfx906" | "gfx908" | "gfx90a" => 0.0,
                "gfx940" | "gfx941" | "gfx942" => self.counter("TCC_BUBBLE_sum")?,
                _ => requests("RDREQ_128B")?,
            };
            let read = 64.0 * requests("RDREQ")? + 64.0 * large - 32.0 * requests("RDREQ_32B")?;
            Some(read + 32.0 * (requests("WRREQ")? + requests("WRREQ_64B")?))
        };
        let kibibytes = |names: [&str; 2]| names.iter().find_map(|name| self.counter(name));
        let from_sizes = || Some(kibibytes(["FETCH_SIZE", "FetchSize"])? + kibibytes(["WRITE_SIZE", "WriteSize"])?);
        from_requests().or_else(|| Some(from_sizes()? * 1024.0))
    }

    fn utilisation(&self) -> [(Known, Option<f64>); 8] {
        let cycles = self.counter("GRBM_GUI_ACTIVE").zip(self.agent).map(|(active, agent)| active / agent.dies());
        let of_units = |name, times: f64| Some(times * self.counter(name)? / (cycles? * self.agent?.compute_units()?));
        let slots = self.agent.and_then(|agent| agent.number(&["maxwavespercu"]));
        let bandwidth = self.per_second(self.dram_bytes());
        let hits = self.counter("TCC_HIT_sum").zip(self.counter("TCC_MISS_sum"));
        [
            (CYCLES, cycles),
            (VECTOR_PCT, self.counter("VALUBusy").or(of_units("SQ_ACTIVE_INST_VALU", 100.0))),
            (SCALAR_PCT, self.counter("SALUBusy").or(of_units("SQ_ACTIVE_INST_SCA", 100.0))),
            (MATRIX_PCT, self.counter("MfmaUtil").or(of_units("SQ_VALU_MFMA_BUSY_CYCLES", 100.0 / SIMDS))),
            // The counter ticks once in four cycles.
            (
                OCCUPANCY_PCT,
                self.counter("OccupancyPercent").or(slots.and_then(|it| of_units("SQ_WAVE_CYCLES", 400.0 / it))),
            ),
            (L2_HIT_PCT, self.counter("L2CacheHit").or(hits.map(|(hits, misses)| 100.0 * hits / (hits + misses)))),
            (DRAM_BANDWIDTH, bandwidth),
            (DRAM_PCT, bandwidth.zip(self.agent.and_then(Agent::peak_bytes_per_s)).map(|(it, peak)| 100.0 * it / peak)),
        ]
    }

    fn roofline(&self, measured: &Agent) -> Vec<(Known, Option<f64>)> {
        let peak = |key| measured.number(&[key]).map(|billions| billions * 1e9);
        let mut values = vec![(PEAK_DRAM_BANDWIDTH, peak("hbmbw").or(self.agent.and_then(Agent::peak_bytes_per_s)))];
        for ((rate, most), is_matrix, ending, key) in PRECISIONS {
            let executed = |operation: &str| self.counter(&format!("SQ_INSTS_VALU_{operation}_{ending}"));
            let flops = || match is_matrix {
                true => Some(512.0 * executed("MFMA_MOPS")?),
                false => Some(
                    WAVEFRONT * (executed("ADD")? + executed("MUL")? + executed("TRANS")? + 2.0 * executed("FMA")?),
                ),
            };
            let flops = self.per_second(flops());
            values.extend([(rate, flops), (most, flops.and(peak(key)))]);
        }
        values
    }

    /// How many workgroups fit a compute unit of MI200 or MI300, whose vector and accumulation registers are one file.
    fn occupancy_limits(&self) -> Option<Vec<(Known, Option<f64>)>> {
        const SLOTS: f64 = 8.0;
        const REGISTERS_PER_LANE: f64 = 512.0;
        const LDS_BYTES: f64 = 65536.0;
        self.agent?.architecture().filter(|name| ["gfx90a", "gfx940", "gfx941", "gfx942"].contains(name))?;
        let waves = (self.part.activities.get(self.row).block_size()? as f64 / WAVEFRONT).ceil();
        let registers =
            ((self.counter(REGISTERS.0)? + self.counter(ACCUMULATION_VGPRS.0)?) / 8.0).ceil().max(1.0) * 8.0;
        let by_registers = ((REGISTERS_PER_LANE / registers).floor() * SIMDS / waves).floor();
        let by_lds = Some((LDS_BYTES / self.counter(LDS.0)?).floor()).filter(|limit| limit.is_finite());
        let by_slots = (SLOTS * SIMDS / waves).floor();
        let resident = by_registers.min(by_slots).min(by_lds.unwrap_or(f64::MAX)) * waves;
        Some(vec![
            (("occupancy_limit_registers", "Block limit, registers", Unit::Count), Some(by_registers)),
            (("occupancy_limit_shared_mem", "Block limit, shared memory", Unit::Count), by_lds),
            (("occupancy_limit_warps", "Block limit, warps", Unit::Count), Some(by_slots)),
            (("theoretical_warps", "Theoretical active warps per SM", Unit::Count), Some(resident)),
            (
                ("theoretical_occupancy_pct", "Theoretical occupancy", Unit::Percent),
                Some(resident * 100.0 / (SLOTS * SIMDS)),
            ),
        ])
    }
}
