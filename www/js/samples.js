// Synthetic traces for the start page and the tests. They are made up here; no GPU ran them.

import {modelTrace, servingTrace} from './samples-model.js';
import {blobOf, named} from './sources.js';

const NATIVE = 'void at::native::';
const elementwise = (/** @type {string} */ functor) =>
  `${NATIVE}vectorized_elementwise_kernel<4, at::native::${functor}<c10::BFloat16>, std::array<char*, 3ul> >` +
  `(int, at::native::${functor}<c10::BFloat16>, std::array<char*, 3ul>)`;
const GEMM = 'sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize';
const TOKENS = '[8192, 4096]';

/** @typedef {[operator: string, shapes: string, kernel: string, micros: number, blocks: number, registers: number]} Op */

/** @type {Op[]} */
const LAYER = [
  ['aten::native_layer_norm', `[${TOKENS}]`, `${NATIVE}vectorized_layer_norm_kernel<c10::BFloat16, float>(int, float)`, 62, 8192, 40],
  ['aten::mm', `[${TOKENS}, [4096, 12288]]`, `${GEMM}256x128x64`, 1180, 132, 168],
  ['aten::_flash_attention_forward', '[[4, 2048, 32, 128]]', 'flash_fwd_kernel<128, 128, 64, 4>', 640, 2048, 255],
  ['aten::mm', `[${TOKENS}, [4096, 4096]]`, `${GEMM}128x128x64`, 410, 132, 168],
  ['aten::add', `[${TOKENS}, ${TOKENS}]`, elementwise('CUDAFunctor_add'), 71, 65536, 22],
  ['aten::mm', `[${TOKENS}, [4096, 16384]]`, `${GEMM}256x128x64`, 1560, 132, 168],
  ['aten::gelu', '[[8192, 16384]]', elementwise('GeluFunctor'), 190, 262144, 30],
  ['aten::mul', `[${TOKENS}, []]`, elementwise('MulFunctor'), 48, 65536, 18],
];
/** @type {Op} */
const ALL_REDUCE = ['record_param_comms', '[[50331648]]', 'ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevComm*)', 2900, 24, 96];
/** @type {Op} */
const ADAM = ['aten::_fused_adam_', '[[]]', `${NATIVE}multi_tensor_apply_kernel<FusedAdamMathFunctor<float, 4> >(int)`, 820, 320, 64];
/** @type {Op} */
const COPY = ['aten::copy_', `[${TOKENS}, ${TOKENS}]`, 'Memcpy HtoD (Pageable -> Device)', 1400, 0, 0];

/**
 * One rank of a data-parallel training job, as PyTorch's profiler would write it.
 * `slowdown` multiplies the time of its matrix products.
 * @param {{rank?: number, ranks?: number, steps?: number, loadingUs?: number, slowdown?: number}} options
 */
export function trainingTrace({rank = 0, ranks = 1, steps = 6, loadingUs = 24_000, slowdown = 1} = {}) {
  /** @type {object[]} */
  const events = [];
  let seed = 1 + rank;
  const jitter = (/** @type {number} */ micros) => micros * (0.93 + (0.14 * (seed = (seed * 48271) % 2147483647)) / 2147483647);
  const round = (/** @type {number} */ micros) => Math.round(micros * 1000) / 1000;
  /** @type {Record<number, number>} */
  const streamFree = {7: 0, 20: 0};
  let now = 5e9;
  let correlation = 0;

  /** @type {(cat: string, name: string, inside: () => void, args?: object) => void} */
  const span = (cat, name, inside, args = {}) => {
    const start = now;
    now += 3;
    inside();
    now = round(now + 2);
    events.push({ph: 'X', cat, name, pid: 4000 + rank, tid: 1, ts: round(start), dur: round(now - start), args});
  };

  /** @type {(op: Op, stream?: number) => void} */
  const launch = ([operator, shapes, name, micros, blocks, registers], stream = 7) => {
    const call = () => span('cuda_runtime', blocks ? 'cudaLaunchKernel' : 'cudaMemcpyAsync', () => {}, {correlation: ++correlation});
    span('cpu_op', operator, stream === 7 ? call : () => span('user_annotation', 'nccl:all_reduce', call), {'Input Dims': JSON.parse(shapes)});
    const [ts, dur] = [round(Math.max(now, streamFree[stream], streamFree[7]) + 1.5), round(jitter(micros) * (name.startsWith(GEMM) ? slowdown : 1))];
    const shape = blocks ? {grid: [blocks, 1, 1], block: [128, 1, 1], 'registers per thread': registers} : {bytes: 16 << 20};
    const args = {device: rank, stream, correlation, ...shape};
    events.push({ph: 'X', cat: blocks ? 'kernel' : 'gpu_memcpy', name, pid: rank, tid: stream, ts, dur, args});
    streamFree[stream] = ts + dur;
  };

  const layers = (/** @type {boolean} */ reduces) => () => {
    for (let layer = 0; layer < 6; layer++) {
      LAYER.forEach((op) => launch(op));
      if (reduces && ranks > 1) (layer < 5 ? [ALL_REDUCE] : [ALL_REDUCE, ALL_REDUCE]).forEach((op) => launch(op, 20));
    }
    streamFree[7] = Math.max(streamFree[7], streamFree[20]);
  };

  for (let step = 0; step < steps; step++) {
    span('user_annotation', `ProfilerStep#${step}`, () => {
      span('user_annotation', 'enumerate(DataLoader)#__next__', () => (now += jitter(loadingUs)));
      launch(COPY);
      span('user_annotation', 'forward', layers(false));
      span('user_annotation', 'backward', layers(true));
      span('user_annotation', 'Optimizer.step#Adam.step', () => launch(ADAM));
      span('cuda_runtime', 'cudaStreamSynchronize', () => (now = Math.max(now, streamFree[7])));
    });
  }
  return JSON.stringify({
    schemaVersion: 1,
    deviceProperties: [{id: rank, name: 'Synthetic GPU'}],
    distributedInfo: ranks > 1 ? {rank, world_size: ranks} : undefined,
    traceEvents: events,
  });
}

/** @type {Record<string, () => [path: string, text: string][]>} */
const SAMPLES = {
  'one-gpu': () => [['synthetic-training.json', trainingTrace()]],
  serving: () => [['synthetic-serving.json', servingTrace()]],
  model: () => [['synthetic-model.json', modelTrace()]],
  'four-ranks': () =>
    [0, 1, 2, 3].map((rank) => [`synthetic-four-ranks/rank-${rank}.json`, trainingTrace({rank, ranks: 4, loadingUs: 2000})]),
};

/** @param {string} name */
export async function sample(name) {
  if (name in SAMPLES) return SAMPLES[name]().map(([path, text]) => named(path, new Blob([text])));
  // The others are written when the site is built.
  const {root} = await blobOf(new URL(`samples/${name}.json`, import.meta.url));
  /** @type {[path: string, base64: string][]} */
  const files = JSON.parse(await root.text());
  return files.map(([path, base64]) => named(path, new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))])));
}
