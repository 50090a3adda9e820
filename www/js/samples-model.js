// Synthetic traces of a server and of a transformer's layers. They are made up here; no GPU ran them.

const [HIDDEN, HEADS, HEAD_SIZE, LAYERS] = [4096, 32, 128, 8];
const BF16 = 'c10::BFloat16';
/** What the made-up kernels reach at best, in FLOPs and in bytes a microsecond. */
const [FLOPS_PER_US, BYTES_PER_US] = [720e6, 2.7e6];

/**
 * @typedef {object} Operation
 * @property {string} operator
 * @property {string} kernel
 * @property {number} micros
 * @property {number[][]} shapes
 * @property {string[]} [values]
 * @property {string} [module]
 */

/** Writes events as PyTorch's profiler would, for one thread and one stream. */
class Recorder {
  /** @type {object[]} */
  events = [];
  now = 5e9;
  gpuFree = 0;
  #correlation = 0;
  #seed = 7;

  /** @param {number} micros */
  jitter(micros) {
    this.#seed = (this.#seed * 48271) % 2147483647;
    return micros * (0.96 + (0.08 * this.#seed) / 2147483647);
  }

  /**
   * @param {string} cat
   * @param {string} name
   * @param {() => void} inside
   */
  span(cat, name, inside, args = {}) {
    const start = this.now;
    this.now += 2;
    inside();
    this.now += 1;
    this.events.push({ph: 'X', cat, name, pid: 4000, tid: 4000, ts: start, dur: this.now - start, args});
  }

  /**
   * @param {string} call
   * @param {Operation[]} operations
   */
  launch(call, operations) {
    const correlation = ++this.#correlation;
    this.span('cuda_runtime', call, () => {}, {correlation});
    for (const {kernel, micros} of operations) {
      const [ts, dur] = [Math.max(this.now, this.gpuFree) + 1, Math.ceil(this.jitter(micros))];
      this.events.push({ph: 'X', cat: 'kernel', name: kernel, pid: 0, tid: 7, ts, dur, args: {device: 0, stream: 7, correlation}});
      this.gpuFree = ts + dur;
    }
  }

  /**
   * @param {Operation} operation
   * @param {() => void} allocate
   */
  run(operation, allocate = () => {}) {
    const {operator, shapes, values = []} = operation;
    const args = {'Input Dims': shapes, 'Input type': shapes.map((shape) => (shape.length ? BF16 : 'Scalar')), 'Concrete Inputs': values};
    const inside = () => {
      allocate();
      this.launch('cudaLaunchKernel', [operation]);
    };
    this.span('cpu_op', operator, inside, args);
  }

  synchronize() {
    this.span('cuda_runtime', 'cudaStreamSynchronize', () => (this.now = Math.max(this.now, this.gpuFree)));
  }

  toString() {
    return JSON.stringify({schemaVersion: 1, deviceProperties: [{id: 0, name: 'Synthetic H100 80GB HBM3'}], traceEvents: this.events});
  }
}

/**
 * @param {number} tokens
 * @param {number} inputs
 * @param {number} outputs
 * @returns {Operation}
 */
function linear(tokens, inputs, outputs) {
  const isAligned = outputs % 8 === 0;
  const compute = (2 * tokens * inputs * outputs) / (FLOPS_PER_US * (isAligned ? 1 : 0.2));
  const memory = (2 * (tokens * inputs + inputs * outputs + tokens * outputs)) / BYTES_PER_US;
  const kernel = isAligned ? `nvjet_tst_${tokens < 128 ? '64x16' : '256x128'}_64x4_TNT` : 'cutlass_75_tensorop_bf16_s1688gemm_128x64_tn_align1';
  return {operator: 'aten::mm', kernel, micros: 3 + Math.max(compute, memory), shapes: [[tokens, inputs], [inputs, outputs]], module: 'Linear'};
}

/**
 * @param {string} operator
 * @param {string} kernel
 * @param {number[][]} shapes
 * @param {string} [module]
 * @returns {Operation}
 */
function pointwise(operator, kernel, shapes, module) {
  const [[rows, columns]] = shapes;
  return {operator, kernel, micros: 2 + (2 * (shapes.length + 1) * rows * columns) / BYTES_PER_US, shapes, module};
}

/**
 * @param {number} tokens
 * @param {Operation} attention
 */
function layer(tokens, attention) {
  const norm = pointwise('aten::native_layer_norm', 'vectorized_layer_norm_kernel<c10::BFloat16>', [[tokens, HIDDEN]], 'LayerNorm');
  const add = pointwise('aten::add', 'vectorized_elementwise_kernel<8, CUDAFunctor_add>', [[tokens, HIDDEN], [tokens, HIDDEN]]);
  const gelu = pointwise('aten::gelu', 'vectorized_elementwise_kernel<8, GeluCUDAKernelImpl>', [[tokens, 4 * HIDDEN]], 'GELU');
  const attend = [norm, linear(tokens, HIDDEN, 3 * HIDDEN), attention, linear(tokens, HIDDEN, HIDDEN), add];
  return [...attend, norm, linear(tokens, HIDDEN, 4 * HIDDEN), gelu, linear(tokens, 4 * HIDDEN, HIDDEN), add];
}

/** A server whose prefills run eagerly, and whose decodes replay a graph and then wait for the scheduler. */
export function servingTrace() {
  const recorder = new Recorder();
  let requests = 12;
  for (let iteration = 0; iteration < 60; iteration++) {
    const prompt = iteration % 7 === 0 ? 256 * (2 + ((iteration * 5) % 11)) : 0;
    const decodes = iteration % 14 === 0 ? 0 : requests;
    const tokens = prompt + decodes;
    const attention = {operator: 'vllm::unified_attention', kernel: 'kernel_unified_attention_2d', micros: 4 * decodes + prompt / 12, shapes: [[tokens, HEADS, HEAD_SIZE]]};
    const operations = Array(LAYERS).fill(layer(tokens, attention)).flat();
    recorder.span('user_annotation', `execute_context_${Math.sign(prompt)}(${prompt})_generation_${decodes}(${decodes})`, () => {
      if (prompt) operations.forEach((operation) => recorder.run(operation));
      else recorder.launch('cudaGraphLaunch', operations);
    });
    recorder.synchronize();
    recorder.span('user_annotation', 'schedule', () => (recorder.now += Math.round(recorder.jitter(900))));
    requests += Math.sign(prompt);
  }
  return String(recorder);
}

/** Forward passes with shapes, modules and memory. The vocabulary is not padded, which slows the last matmul. */
export function modelTrace() {
  const recorder = new Recorder();
  const [batch, length] = [4, 2048];
  const heads = [batch, HEADS, length, HEAD_SIZE];
  const attention = {
    operator: 'aten::_scaled_dot_product_flash_attention',
    kernel: 'flash_fwd_kernel<128, 128, 64, 4>',
    micros: 410,
    shapes: [heads, heads, heads, [], []],
    values: ['', '', '', '0.', 'True'],
  };
  const weightBytes = 2 * (12 * HIDDEN * HIDDEN * LAYERS + 50257 * HIDDEN);
  /** @type {number[]} */
  const live = [];
  let reserved = 0;
  const noteMemory = (/** @type {number} */ bytes, /** @type {number} */ address) => {
    const allocated = live.reduce((sum, size) => sum + size, weightBytes);
    reserved = Math.max(reserved, 2 ** 29 * Math.ceil(allocated / 2 ** 29));
    const args = {'Device Type': 1, 'Device Id': 0, Addr: address, Bytes: bytes, 'Total Allocated': allocated, 'Total Reserved': reserved};
    recorder.events.push({ph: 'i', name: '[memory]', pid: 4000, tid: 4000, ts: recorder.now, args});
  };
  /** @type {Record<string, number>} */
  let instances = {};
  const inModule = (/** @type {string} */ name, /** @type {() => void} */ inside) => {
    instances[name] = (instances[name] ?? -1) + 1;
    recorder.span('python_function', `nn.Module: ${name}_${instances[name]}`, inside);
  };
  const run = (/** @type {Operation} */ operation) => {
    const bytes = 2 * batch * length * (operation.module === 'Linear' ? operation.shapes[1][1] : HIDDEN);
    const inside = () => recorder.run(operation, () => noteMemory(bytes, live.push(bytes)));
    if (operation.module) inModule(operation.module, inside);
    else inside();
  };
  const forward = () => {
    for (let block = 0; block < LAYERS; block++) inModule('Block', () => layer(batch * length, attention).forEach(run));
    run(linear(batch * length, HIDDEN, 50257));
  };

  for (let step = 0; step < 4; step++) {
    instances = {};
    recorder.span('user_annotation', `ProfilerStep#${step}`, () => {
      recorder.span('python_function', 'model.py(88): evaluate', () => inModule('Transformer', forward));
      recorder.synchronize();
      for (let bytes; (bytes = live.pop()); recorder.now++) noteMemory(-bytes, live.length + 1);
    });
  }
  return String(recorder);
}
