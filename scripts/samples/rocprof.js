// A made-up kernel trace of rocprofv3: a conjugate gradient solver that reads its residual back after each iteration.

/** @type {[name: string, micros: number, workgroups: number, vgprs: number][]} */
const ITERATION = [
  ['void spmv_csr<double, 256>(int, int const*, int const*, double const*, double const*, double*)', 410, 16384, 48],
  ['void dot<double>(int, double const*, double const*, double*)', 38, 1024, 16],
  ['void axpy<double>(int, double, double const*, double*)', 52, 16384, 12],
  ['void axpy<double>(int, double, double const*, double*)', 51, 16384, 12],
  ['void dot<double>(int, double const*, double const*, double*)', 37, 1024, 16],
  ['void xpay<double>(int, double, double const*, double*)', 54, 16384, 12],
];
const ITERATIONS = 40;
const READ_BACK_NS = 140_000;

export function kernelTraceCsv() {
  const axes = (/** @type {string} */ name) => ['X', 'Y', 'Z'].map((axis) => `${name}_${axis}`);
  /** @type {(string | number)[][]} */
  const rows = [[
    'Kind', 'Agent_Id', 'Queue_Id', 'Stream_Id', 'Thread_Id', 'Dispatch_Id', 'Kernel_Id', 'Kernel_Name', 'Correlation_Id',
    'Start_Timestamp', 'End_Timestamp', 'VGPR_Count', ...axes('Workgroup_Size'), ...axes('Grid_Size'),
  ]];
  let now = 1e12;
  for (let iteration = 0; iteration < ITERATIONS; iteration++) {
    for (const [kernel, [name, micros, workgroups, vgprs]] of ITERATION.entries()) {
      const id = rows.length;
      const end = now + micros * (980 + ((id * 17) % 40));
      rows.push(['KERNEL_DISPATCH', 'Agent 2', 1, 0, 100, id, kernel + 1, name, id, now, end, vgprs, 256, 1, 1, workgroups * 256, 1, 1]);
      now = end + 4000;
    }
    now += READ_BACK_NS;
  }
  return rows.map((cells) => `${cells.map((cell) => JSON.stringify(cell)).join(',')}\n`).join('');
}
