// Prints the AMD opcode table, by asking LLVM to disassemble a probe of every opcode of every encoding.
//
//     node scripts/opcodes.js > src/import/thread_trace/isa/opcodes.tsv
//
// Needs llvm-mc and llvm-objdump 22 on PATH. A probe names register 16 as its destination and 32, 48 and 64 as its
// sources, so LLVM's text tells which fields an opcode uses, and how wide each is.

import {execFileSync} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';

/** In the order of `Chip` in isa/chip.rs: a row lists its chips by position. gfx1151 has all of gfx11's opcodes. */
const CHIPS = ['gfx90a', 'gfx942', 'gfx950', 'gfx1010', 'gfx1030', 'gfx1151', 'gfx1200'];
const VGPR = 256;
const LITERAL = '0x12345678';

/** @typedef {{name: string, fixed: bigint, opcodeAt: number, opcodes: number, bytes: number, forms: bigint[]}} Encoding */

/** The values that a field at bit `low` may take. @type {(low: number, ...values: number[]) => bigint[]} */
const at = (low, ...values) => values.map((value) => BigInt(value) << BigInt(low));

/** Every combination of the fields' values, the first values first. @type {(...fields: bigint[][]) => bigint[]} */
const combine = (...fields) => fields.reduce((forms, field) => forms.flatMap((form) => field.map((bits) => form | bits)), [0n]);

/** @type {(name: string, fixed: bigint[], opcodeAt: number, opcodes: number, bytes: number, ...fields: bigint[][]) => Encoding} */
const encoding = (name, [fixed], opcodeAt, opcodes, bytes, ...fields) => ({name, fixed, opcodeAt, opcodes, bytes, forms: combine(...fields)});

/** @type {(gfx: number) => Encoding[]} */
function arithmetic(gfx) {
  const pair = combine(at(0, VGPR + 32), at(9, 48), at(32, VGPR + 33), at(41, 49, 0), at(56, 18));
  const sources = [at(50, VGPR + 64, 64, 0), at(41, VGPR + 48, 48, 0), at(32, VGPR + 32, 32, 0)];
  return [
    encoding('SOP2', at(30, 2), 23, 96, 4, at(16, 16, 0), at(0, 32), at(8, 48)),
    encoding('SOPK', at(28, 0xb), 23, 29, 4, at(16, 16, 0), [1n]),
    encoding('SOP1', at(23, 0x17d), 8, 256, 4, at(16, 16, 0), at(0, 32, 0, 125, 128)),
    encoding('SOPC', at(23, 0x17e), 16, 128, 4, [32n], at(8, 48, 1)),
    encoding('SOPP', at(23, 0x17f), 16, 128, 4, [1n, 0n]),
    encoding('VOP2', [0n], 25, 62, 4, at(17, 16), at(9, 48), at(0, VGPR + 32)),
    encoding('VOP1', at(25, 0x3f), 9, gfx < 11 ? 256 : 128, 4, at(17, 16, 0), at(0, VGPR + 32, 32, 0)),
    encoding('VOPC', at(25, 0x3e), 17, 256, 4, at(9, 48), at(0, VGPR + 32)),
    encoding('VOP3', at(26, gfx === 9 ? 0x34 : 0x35), 16, gfx === 9 ? 896 : 1024, 8, at(0, 16, 0, 126), ...sources),
    encoding('VOP3P', gfx === 9 ? at(23, 0x1a7) : at(24, 0xcc), 16, 128, 8, at(0, 16, 0), [0n, 1n << 14n | 3n << 59n], ...sources),
    ...(gfx < 11 ? [encoding('VINTRP', at(26, gfx === 9 ? 0x35 : 0x32), 16, 4, 4, [0n])] : [
      // Both halves number their opcodes alike, so the second, which has more, stands for both.
      encoding('VOPD', at(26, 0x32), 17, 32, 8, pair, at(49, 8)),
      encoding('VINTERP', at(24, 0xcd), 16, 128, 8, at(0, 16), ...sources),
      encoding('LDSDIR', at(24, 0xce), 20, 4, 4, [0n]),
    ]),
  ];
}

/** @type {(gfx: number) => Encoding[]} */
function memory(gfx) {
  const none = {9: 0x7f, 10: 0x7d}[gfx] ?? 0x7c;
  const shared = [
    encoding('DS', at(26, 0x36), gfx === 9 ? 17 : 18, 256, 8, at(56, 16, 0), at(48, 64, 0), at(40, 48, 0), at(32, 32, 0), at(gfx === 9 ? 16 : 17, 0, 1)),
    encoding('SMEM', at(26, gfx === 9 ? 0x30 : 0x3d), gfx === 12 ? 13 : 18, gfx === 12 ? 64 : 256, 8, at(6, 16, 0), [16n, 0n], gfx === 9 ? at(17, 1, 0) : at(57, none, 0)),
    encoding('EXP', at(26, gfx === 9 ? 0x31 : 0x3e), 0, 1, 8, [0n]),
  ];
  const segments = ['FLAT', 'SCRATCH', 'GLOBAL'];
  if (gfx === 12) {
    const image = [at(22, 1, 15, 3), at(0, 0, 1, 6), at(4, 0, 1), at(41, 32)];
    return [
      ...shared,
      ...segments.map((name, segment) => encoding(name, at(24, 0xec + segment), 14, 256, 12, at(52, 0, 1), at(32, 16, 0), at(55, 48, 0), at(64, 32, 0), at(0, none, 64))),
      encoding('MUBUF', at(26, 0x31), 14, 256, 12, at(52, 0, 1), at(32, 16, 0), at(41, 32, 0), [48n, 0n], at(55, 1)),
      encoding('MIMG', at(26, 0x34), 14, 256, 12, ...image),
      encoding('VSAMPLE', at(26, 0x39), 14, 256, 12, ...image),
    ];
  }
  const buffer = [at(40, 16, 0), at(48, 8, 0), at(56, 48, 0)];
  const image = [at(8, 1, 15, 3), at(15, 0, 1), at(gfx === 11 ? 7 : 12, 0, 1), gfx === 9 ? [0n] : at(gfx === 10 ? 3 : 2, 0, 6), at(48, 8)];
  return [
    ...shared,
    ...segments.map((name, segment) => encoding(name, combine(at(26, 0x37), at(gfx === 11 ? 16 : 14, segment)), 18, 128, 8,
      at(gfx === 11 ? 14 : 16, 0, 1), at(56, 16, 0), at(40, 48, 0), at(32, 32, 0), at(48, none, 0, 64))),
    encoding('MUBUF', at(26, 0x38), 18, gfx === 9 ? 128 : 256, 8, at(14, 0, 1), ...buffer),
    encoding('MTBUF', at(26, 0x3a), gfx === 10 ? 16 : 15, gfx === 10 ? 8 : 16, 8, ...buffer),
    encoding('MIMG', at(26, 0x3c), 18, gfx === 11 ? 256 : 128, 8, ...image),
    // The top bit of these opcodes lies apart from the others.
    ...(gfx === 10 ? [
      encoding('MTBUF+8', combine(at(26, 0x3a), at(53, 1)), 16, 8, 8, ...buffer),
      encoding('MIMG+128', combine(at(26, 0x3c), [1n]), 18, 128, 8, ...image),
    ] : []),
  ];
}

/**
 * An operand as isa/table.rs reads it: a register is its field (D, A, B, C, or S for a carry out), its file and its
 * width, with `h` for a half; K is a literal, # and X a decimal and a hexadecimal immediate.
 * @type {(text: string) => string}
 */
function operand(text) {
  const register = /^([vsa])\[?(\d+)(?::(\d+)\])?(\.l)?$/.exec(text);
  if (register) {
    const [, file, first, last = first, half] = register;
    const field = {0: 'S', 16: 'D', 17: 'D', 32: 'A', 33: 'A', 48: 'B', 49: 'B', 64: 'C'}[first];
    return `${field}${file}${Number(last) - Number(first) + 1}${half ? 'h' : ''}`;
  }
  if (text === LITERAL) return 'K';
  if (/^(p\d+|\d+)$/.test(text)) return '#';
  return /^0x/.test(text) ? 'X' : /^\w+/.exec(text)?.[0] ?? '';
}

/** @type {(name: string, text: string) => string} */
function entry(name, text) {
  const [, mnemonic, rest] = /^(\S+) ?(.*)$/.exec(text.split(' :: ').at(-1) ?? '') ?? [];
  if (['MIMG', 'VSAMPLE', 'EXP', 'VINTRP', 'LDSDIR'].includes(name)) return `${mnemonic}\t`;
  const operands = rest.replace(/\(.*?\)/g, '').split(', ').map((part) => operand(part.split(' ')[0]));
  return `${mnemonic}\t${operands.join(' ')}`;
}

/** @type {(chip: string, folder: string) => Map<string, string>} */
function tableOf(chip, folder) {
  const gfx = chip[3] === '9' ? 9 : Number(chip.slice(3, 5));
  const probes = [...arithmetic(gfx), ...memory(gfx)].flatMap(({name, fixed, opcodeAt, opcodes, bytes, forms}) => {
    const [family, first = 0] = name.split('+');
    return Array.from({length: opcodes}).flatMap((_, opcode) => forms.map((form) => {
      const bits = fixed | form | BigInt(opcode) << BigInt(opcodeAt);
      const words = Array.from({length: bytes / 4}, (_, word) => BigInt.asUintN(32, bits >> BigInt(32 * word)));
      return { family, key: `${family}\t${opcode + Number(first)}`, words };
    }));
  });
  const input = probes.map(({words}, index) => `p${index}: .long ${words.join()},${LITERAL}\n`).join('');
  const object = join(folder, 'probes.o');
  execFileSync('llvm-mc', ['-triple=amdgcn-amd-amdhsa', `-mcpu=${chip}`, '-filetype=obj', '-o', object], {input});
  const table = new Map();
  // LLVM knows some of gfx12's 16-bit opcodes only when it is told to spell halves of registers.
  for (const options of gfx === 12 ? [[], ['--mattr=+real-true16']] : [[]]) {
    const listing = execFileSync('llvm-objdump', ['-dz', ...options, object], {encoding: 'utf8', maxBuffer: 1 << 29});
    for (const [, index, text, read, remark] of listing.matchAll(/<p(\d+)>:\n\t(.*?)\s*\/\/ \w{12}: ((?:\w{8} ?)+)(.*)/g)) {
      const {family, key, words} = probes[Number(index)];
      const isSound = !/^\.|\/\*/.test(text) && !/rror/.test(remark) && read.trim().split(' ').length >= words.length;
      if (isSound && !table.has(key)) table.set(key, entry(family, text));
    }
  }
  // The hardware takes this form, and LLVM does not.
  return table.set(`VOP3\t${gfx === 9 ? 0x142 : 0x182}`, 'v_readfirstlane_b32_e64\tDs1 Av1');
}

const folder = mkdtempSync(join(tmpdir(), 'opcodes-'));
/** @type {Map<string, string>} */
const chipsByRow = new Map();
CHIPS.forEach((chip, position) => tableOf(chip, folder).forEach((text, key) => {
  const row = `${key}\t${text}`;
  chipsByRow.set(row, (chipsByRow.get(row) ?? '') + position);
}));
rmSync(folder, {recursive: true});
const rows = [...chipsByRow].sort(([a], [b]) => a.localeCompare(b, 'en', {numeric: true}));
console.log(rows.map(([row, chips]) => `${chips}\t${row}`).join('\n'));
