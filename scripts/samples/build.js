// A made-up C++ build: Clang's time trace for each source file, and Ninja's log.

/** @typedef {[name: string, millis: number, inside?: Nested[]]} Nested */

const STANDARD = '/usr/include/c++/14';
/** @type {Nested} */
const JSON_HEADER = ['/app/third_party/json.hpp', 620, [[`${STANDARD}/functional`, 90], [`${STANDARD}/map`, 60], [`${STANDARD}/filesystem`, 140]]];
/** @type {Nested} */
const CONFIG = ['/app/include/config.h', 8, [JSON_HEADER]];
/** @type {Nested} */
const MESH = ['/app/include/mesh.h', 25, [[`${STANDARD}/vector`, 70], CONFIG]];
/** @type {Nested} */
const LOG = ['/app/include/log.h', 5, [[`${STANDARD}/format`, 260]]];
/** @type {Nested} */
const PARSE = ['json::parser<char>::parse', 110, [['std::map<std::string, json::value>::operator[]', 45]]];
/** @type {(type: string) => Nested} */
const solve = (type) => [`app::Solver<${type}, 3>::step`, 160, [[`app::Matrix<${type}, 3, 3>::inverse`, 90], [`std::vector<${type}>::resize`, 20]]];

/** @type {[name: string, headers: Nested[], templates: Nested[], backEndMillis: number][]} */
const UNITS = [
  ['solver', [MESH, LOG], [solve('float'), solve('double')], 1900],
  ['refine', [MESH], [solve('double')], 700],
  ['config', [CONFIG, LOG], [PARSE], 500],
  ['export', [MESH, LOG], [PARSE], 420],
  ['import', [MESH], [PARSE], 380],
  ['boundary', [MESH], [solve('double')], 260],
  ['main', [MESH, LOG], [], 120],
  ['log', [LOG], [], 300],
];

/**
 * @param {typeof UNITS[number]} unit
 * @returns {{json: string, millis: number}}
 */
function timeTrace([name, headers, templates, backEndMillis]) {
  /** @type {object[]} */
  const traceEvents = [];
  let now = 0;
  /** @type {Map<string, number>} */
  const totals = new Map();
  /** @type {(event: string, detail: string | undefined, ownMillis: number, inside?: () => void) => void} */
  const span = (event, detail, ownMillis, inside) => {
    const start = now;
    const before = totals.get(event) ?? 0;
    now += 1;
    inside?.();
    now += ownMillis * 1000;
    // As in Clang's totals, a span inside one of its own name adds nothing.
    totals.set(event, before + now - start);
    traceEvents.push({pid: 1, tid: 1, ph: 'X', ts: start, dur: now - start, name: event, args: detail ? {detail} : undefined});
  };
  /** @type {(event: string, all: Nested[]) => void} */
  const nest = (event, all) => {
    for (const [detail, millis, inside = []] of all) span(event, detail, millis, () => nest(event, inside));
  };
  span('ExecuteCompiler', undefined, 10, () => {
    span('Frontend', undefined, 60, () => {
      nest('Source', headers);
      span('PerformPendingInstantiations', undefined, 2, () => nest('InstantiateFunction', templates));
    });
    span('Backend', undefined, 20, () => {
      span('Optimizer', undefined, backEndMillis * 0.2, () => span('OptFunction', `app::${name}_all()`, backEndMillis * 0.5));
      span('CodeGenPasses', undefined, backEndMillis * 0.3);
    });
  });
  for (const [at, [event, dur]] of [...totals].entries()) {
    traceEvents.push({pid: 1, tid: 2 + at, ph: 'X', ts: 0, dur, name: `Total ${event}`});
  }
  traceEvents.push({pid: 1, tid: 1, ph: 'M', ts: 0, name: 'process_name', args: {name: 'clang'}});
  return {json: JSON.stringify({traceEvents, beginningOfTime: 0}), millis: Math.ceil(now / 1000)};
}

/** @returns {[path: string, text: string][]} */
export function buildFolder() {
  /** @type {[string, string][]} */
  const files = [];
  const log = ['# ninja log v5'];
  // When each of four jobs is free again.
  const freeAt = [0, 0, 0, 0];
  for (const [number, unit] of UNITS.entries()) {
    const {json, millis} = timeTrace(unit);
    const output = `CMakeFiles/app.dir/${unit[0]}.cpp`;
    const job = freeAt.indexOf(Math.min(...freeAt));
    files.push([`${output}.json`, json]);
    log.push([freeAt[job], freeAt[job] + millis + 15, 0, `${output}.o`, number + 1].join('\t'));
    freeAt[job] += millis + 15;
  }
  const compiled = Math.max(...freeAt);
  const byEnd = log.slice(1).sort((a, b) => Number(a.split('\t')[1]) - Number(b.split('\t')[1]));
  const lines = [log[0], ...byEnd, [compiled, compiled + 400, 0, 'app', 'ff'].join('\t')];
  return [...files, ['.ninja_log', `${lines.join('\n')}\n`]];
}
