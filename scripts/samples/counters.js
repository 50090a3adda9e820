// A made-up export of Nsight Compute's raw page, for a few versions of a matrix product and its neighbours.

const PEAK = '.avg.pct_of_peak_sustained';
const STALLS = ['long_scoreboard', 'short_scoreboard', 'mio_throttle', 'barrier', 'math_pipe_throttle', 'wait', 'not_selected'];

/**
 * @type {[name: string, micros: number, compute: number, memory: number, blocks: number, registers: number,
 *   occupancy: [theoretical: number, achieved: number], stalls: number[]][]}
 */
const KERNELS = [
  ['sgemm_naive(int, const float*, const float*, float*)', 9400, 22, 91, 16384, 32, [100, 93], [38, 0.4, 9, 0, 0.2, 2.1, 1.4]],
  ['sgemm_shared<32>(int, const float*, const float*, float*)', 3100, 58, 84, 16384, 40, [75, 71], [3.2, 4.6, 14, 5.1, 0.4, 2, 2.2]],
  ['sgemm_tiled<128, 8>(int, const float*, const float*, float*)', 980, 86, 47, 1024, 168, [25, 23], [0.5, 0.6, 0.4, 0.7, 1.9, 0.5, 2.4]],
  ['bias_gelu(int, const float*, float*)', 210, 18, 88, 65536, 18, [100, 86], [29, 0.8, 0.3, 0, 0.3, 2.4, 0.6]],
  ['row_softmax(int, const float*, float*)', 640, 9, 21, 32, 64, [50, 12], [11, 1.9, 0.1, 6.4, 0, 2.7, 0.1]],
];

export function countersCsv() {
  const columns = [
    ['ID', ''],
    ['Kernel Name', ''],
    ['gpu__time_duration.sum', 'ns'],
    [`sm__throughput${PEAK}_elapsed`, '%'],
    [`gpu__compute_memory_throughput${PEAK}_elapsed`, '%'],
    ['launch__grid_size', ''],
    ['launch__block_size', ''],
    ['launch__registers_per_thread', 'register/thread'],
    ['sm__maximum_warps_per_active_cycle_pct', '%'],
    [`sm__warps_active${PEAK}_active`, '%'],
    ...STALLS.map((reason) => [`smsp__average_warps_issue_stalled_${reason}_per_issue_active.ratio`, 'inst']),
  ];
  const launches = [1, 1.02, 0.99].flatMap((spread) =>
    KERNELS.map(([name, micros, compute, memory, blocks, registers, occupancy, stalls]) =>
      [name, Math.round(micros * 1000 * spread), compute, memory, blocks, 256, registers, ...occupancy, ...stalls]));
  const rows = [columns.map(([id]) => id), columns.map(([, unit]) => unit), ...launches.map((cells, id) => [id, ...cells])];
  return rows.map((cells) => `${cells.map((cell) => `"${cell}"`).join(',')}\n`).join('');
}
