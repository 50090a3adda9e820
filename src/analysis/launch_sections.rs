//! The sections of a launch's details, as data.

use crate::table::Unit::{self, Bytes, BytesPerSecond, Count, Hertz, Nanos, Number, Percent, Text};

/// A row's id, label and unit, and the metrics that can give its value besides the one with that id.
/// In these `…` stands for `.avg.pct_of_peak_sustained`.
pub type Line = (&'static str, &'static str, Unit, &'static str);

pub const HEADER: &[Line] = &[("architecture", "Architecture", Text, ""), ("process", "Process", Text, "")];

pub const SPEED_OF_LIGHT: &[Line] = &[
    ("compute_throughput", "Compute (SM) throughput", Percent, "sm__throughput…_elapsed"),
    ("memory_throughput", "Memory throughput", Percent, "gpu__compute_memory_throughput…_elapsed"),
    ("vector_alu_pct", "Vector ALU active", Percent, ""),
    ("matrix_pct", "Matrix units active", Percent, ""),
    ("l1_throughput", "L1 cache throughput", Percent, "l1tex__throughput…_active"),
    ("l2_throughput", "L2 cache throughput", Percent, "lts__throughput…_elapsed"),
    ("dram_pct", "DRAM throughput", Percent, "gpu__dram_throughput…_elapsed"),
    ("dram_bytes_per_s", "DRAM bandwidth", BytesPerSecond, ""),
    ("counted_duration", "Duration", Nanos, "gpu__time_duration.sum GRBM_TIME_DUR_max"),
    ("elapsed_cycles", "Elapsed cycles", Count, "gpc__cycles_elapsed.max GRBM_GUI_ACTIVE_avr"),
    ("active_cycles", "SM active cycles", Count, "sm__cycles_active.avg SQ_BUSY_CYCLES_avr"),
    ("sm_frequency", "SM frequency", Hertz, "gpc__cycles_elapsed.avg.per_second GRBM_GUI_ACTIVE_avr_per_second"),
    ("dram_frequency", "DRAM frequency", Hertz, "dram__cycles_elapsed.avg.per_second"),
];

pub const LAUNCH_STATISTICS: &[Line] = &[
    ("grid_size", "Grid size", Count, "launch__grid_size"),
    ("block_size", "Block size", Count, "launch__block_size workgroup_size"),
    ("thread_count", "Threads", Count, "launch__thread_count"),
    ("waves_per_multiprocessor", "Waves per SM", Number, "launch__waves_per_multiprocessor"),
    ("registers", "Registers per thread", Count, ""),
    ("accum_vgprs", "Accumulation registers per thread", Count, ""),
    ("sgprs", "Scalar registers per warp", Count, ""),
    ("local_memory_per_thread", "Stack and spills per thread", Bytes, ""),
    ("shared_memory", "Shared memory per block", Bytes, ""),
    ("shared_mem_static", "Static shared memory per block", Bytes, "launch__shared_mem_per_block_static"),
    ("shared_mem_dynamic", "Dynamic shared memory per block", Bytes, "launch__shared_mem_per_block_dynamic"),
    ("shared_mem_config_size", "Shared memory configuration size", Bytes, "launch__shared_mem_config_size"),
    ("barriers_per_block", "Barriers per block", Count, "launch__barrier_count"),
    ("func_cache_config", "Function cache configuration", Text, "launch__func_cache_config"),
];

/// The resources that limit how many blocks fit a multiprocessor, as the occupancy section names them.
pub const LIMITS: [(&str, &str); 5] = [
    ("occupancy_limit_registers", "registers"),
    ("occupancy_limit_shared_mem", "shared memory"),
    ("occupancy_limit_warps", "block size"),
    ("occupancy_limit_blocks", "blocks per SM"),
    ("occupancy_limit_barriers", "barriers"),
];

pub const OCCUPANCY: &[Line] = &[
    ("theoretical_occupancy_pct", "Theoretical occupancy", Percent, "sm__maximum_warps_per_active_cycle_pct"),
    ("achieved_occupancy_pct", "Achieved occupancy", Percent, "sm__warps_active…_active"),
    ("theoretical_warps", "Theoretical active warps per SM", Number, "sm__maximum_warps_avg_per_active_cycle"),
    ("achieved_warps", "Achieved active warps per SM", Number, "sm__warps_active.avg.per_cycle_active"),
    ("occupancy_limit_blocks", "Block limit SM", Count, "launch__occupancy_limit_blocks"),
    ("occupancy_limit_registers", "Block limit registers", Count, "launch__occupancy_limit_registers"),
    ("occupancy_limit_shared_mem", "Block limit shared memory", Count, "launch__occupancy_limit_shared_mem"),
    ("occupancy_limit_warps", "Block limit warps", Count, "launch__occupancy_limit_warps"),
    ("occupancy_limit_barriers", "Block limit barriers", Count, "launch__occupancy_limit_barriers"),
];

pub const WORKLOAD: &[Line] = &[
    ("ipc_active", "Executed IPC active", Number, "sm__inst_executed.avg.per_cycle_active"),
    ("ipc_elapsed", "Executed IPC elapsed", Number, "sm__inst_executed.avg.per_cycle_elapsed"),
    ("sm_busy", "SM busy", Percent, "sm__instruction_throughput…_active"),
    ("alu_active", "ALU pipe active", Percent, "sm__pipe_alu_cycles_active…_active"),
    ("alu_executed", "ALU pipe inst executed", Percent, "sm__inst_executed_pipe_alu…_active"),
    ("fma_active", "FMA pipe active", Percent, "sm__pipe_fma_cycles_active…_active"),
    ("fma_executed", "FMA pipe inst executed", Percent, "sm__inst_executed_pipe_fma…_active"),
    ("fp16_active", "FP16 pipe active", Percent, "sm__pipe_fp16_cycles_active…_active"),
    ("fp16_executed", "FP16 pipe inst executed", Percent, "sm__inst_executed_pipe_fp16…_active"),
    ("fp32_active", "FP32 pipe active", Percent, "sm__pipe_fp32_cycles_active…_active"),
    ("fp32_executed", "FP32 pipe inst executed", Percent, "sm__inst_executed_pipe_fp32…_active"),
    ("fp64_active", "FP64 pipe active", Percent, "sm__pipe_fp64_cycles_active…_active"),
    ("fp64_executed", "FP64 pipe inst executed", Percent, "sm__inst_executed_pipe_fp64…_active"),
    ("tensor_active", "Tensor pipe active", Percent, "sm__pipe_tensor_cycles_active…_active"),
    ("scalar_alu_pct", "Scalar ALU active", Percent, ""),
    ("l1_hit_pct", "L1 hit rate", Percent, "l1tex__t_sector_hit_rate.pct"),
    ("l2_hit_pct", "L2 hit rate", Percent, "lts__t_sector_hit_rate.pct"),
];
