/** Every atomic row of every encoding, on the interpreter, against what its name promises. */
import { expect, test } from "vitest";
import { DOUBLE, SINGLE } from "../../src/ir/floats/format.js";
import { instructionSetOf } from "../../src/isa/opcodes.js";
import { processorNamed } from "../../src/isa/processor.js";
import { Cases } from "../floats/cases.js";
import { compare, decode, encode, plus } from "../floats/rationals.js";
import { word3 } from "../gcn/support.js";
import { range } from "../semantics/cases.js";
import { max, min } from "../semantics/integers.js";
import { runProgram } from "../support/program.js";

type Update = (old: bigint, data: bigint, second: bigint, bits: number) => bigint;

const formatOf = (bits: number) => (bits === 64 ? DOUBLE : SINGLE);
const signedLess = (x: bigint, y: bigint, bits: number) => BigInt.asIntN(bits, x) < BigInt.asIntN(bits, y);
const floatOrder = (x: bigint, y: bigint, bits: number) =>
  compare(decode(formatOf(bits), x), decode(formatOf(bits), y));

/** Under each of its names. DS takes a comparand first, and the others second. */
const UPDATES: Record<string, Update> = {
  "swap wrxchg_b write_b": (_old, x) => x,
  "add add_u": (old, x) => old + x,
  "sub sub_u": (old, x) => old - x,
  rsub_u: (old, x) => x - old,
  csub: (old, x) => (old < x ? 0n : old - x),
  "umin min_u": (old, x) => min(old, x),
  "umax max_u": (old, x) => max(old, x),
  "smin min_i": (old, x, _y, bits) => (signedLess(x, old, bits) ? x : old),
  "smax max_i": (old, x, _y, bits) => (signedLess(old, x, bits) ? x : old),
  "and and_b": (old, x) => old & x,
  "or or_b": (old, x) => old | x,
  "xor xor_b": (old, x) => old ^ x,
  "inc inc_u": (old, x) => (old >= x ? 0n : old + 1n),
  "dec dec_u": (old, x) => (old === 0n || old > x ? x : old - 1n),
  mskor_b: (old, x, y) => (old & ~x) | y,
  wrap_b: (old, x, y) => (old >= x ? old - x : old + y),
  "cmpswap fcmpswap": (old, x, y) => (old === y ? x : old),
  "cmpst_b cmpst_f": (old, x, y) => (old === x ? y : old),
  "fmin min_f": (old, x, _y, bits) => (floatOrder(x, old, bits) < 0 ? x : old),
  "fmax max_f": (old, x, _y, bits) => (floatOrder(x, old, bits) > 0 ? x : old),
  add_f: (old, x) => encode(SINGLE, plus(decode(SINGLE, old), decode(SINGLE, x))),
};

const updateNamed = (name: string) => Object.entries(UPDATES).find(([names]) => names.split(" ").includes(name))?.[1];

const registers = (file: string, first: number, count: number) =>
  count === 1 ? `${file}${first}` : `${file}[${first}:${first + count - 1}]`;

/** The output holds the old value at byte 0, the data from 16, and what the atomic returns at 32. */
function rowOf(name: string) {
  const shared = /^ds_([a-z]+)(?:_(rtn|src2))?_([biuf])(32|64)$/.exec(name);
  const other = /^(\w+)_atomic_([a-z]+)(_x2)?$/.exec(name);
  const update = updateNamed(shared ? `${shared[1]}_${shared[3]}` : (other?.[2] ?? ""));
  if (update === undefined || name.startsWith("image_")) return undefined;
  const words = shared?.[4] === "64" || other?.[3] ? 2 : 1;
  const v = (first: number, count = words) => registers("v", first, count);
  if (shared) {
    const data =
      shared[2] === "src2" ? " offset:4" : `, ${v(8)}${/cmpst|mskor|wrap/.test(name) ? `, ${v(8 + words)}` : ""}`;
    const text = `ds_write_b64 v0, v[4:5]\nds_write_b64 v0, v[8:9] offset:16
      ${name} ${shared[2] === "rtn" ? `${v(12)}, ` : ""}v0${data}
      ds_read_b64 v[4:5], v0\nbuffer_store_dwordx2 v[4:5], off, s[8:11], 0`;
    return { text, words, update, returns: shared[2] === "rtn" };
  }
  const count = name.includes("cmpswap") ? 2 * words : words;
  const keep = (file: string, first: number) =>
    range(words)
      .map((n) => `\nv_mov_b32 v${12 + n}, ${file}${first + n}`)
      .join("");
  const text = {
    buffer: `${name} ${v(8, count)}, off, s[8:11], 0 glc${keep("v", 8)}`,
    flat: `v_mov_b32 v2, s2\nv_mov_b32 v3, s3\n${name} ${v(12)}, v[2:3], ${v(8, count)} glc`,
    global: `${name} ${v(12)}, v0, ${v(8, count)}, s[2:3] glc`,
    s: `s_load_dwordx4 s[20:23], s[2:3], 16\n${name} ${registers("s", 20, count)}, s[2:3], 0 glc${keep("s", 20)}`,
    s_buffer: `s_load_dwordx4 s[20:23], s[2:3], 16\n${name} ${registers("s", 20, count)}, s[8:11], 0 glc${keep("s", 20)}`,
  }[other[1]];
  return { text, words, update, returns: true };
}

test.each([
  ["gfx1013", "", 200],
  ["gfx1030", "csub", 1],
  ["gfx700", "", 150],
])("%s's atomics", (processor, part, least) => {
  const cases = new Cases(1);
  const rows = instructionSetOf(processorNamed(processor)).placements.flatMap(({ name }) => {
    const row = name.includes(part) && rowOf(name);
    return row ? [{ name, ...row }] : [];
  });
  expect(rows.length).toBeGreaterThan(least);
  for (const { name, text, words, update, returns } of rows) {
    const bits = 32 * words;
    const isFloat = /_f(\d|min|max|cmp)/.test(name);
    const [p, q] = range(2).map(() => (isFloat ? cases.moderate(formatOf(bits)) : cases.bits(bits)));
    const flipped = p ^ (1n << BigInt(bits - 1));
    for (const [old, x, y] of [
      [p, q, p],
      [q, p, flipped],
      [p, p, q],
      [p, flipped, q],
    ]) {
      const data = x | (y << BigInt(bits));
      const program = `s_mov_b32 m0, -1\ns_mov_b32 s11, ${word3() | (3 << 28)}
        buffer_load_dwordx2 v[4:5], off, s[8:11], 0\nbuffer_load_dwordx4 v[8:11], off, s[8:11], 0 offset:16
        ${text}
        buffer_store_dwordx2 v[12:13], off, s[8:11], 0 offset:32`;
      const output = new Uint32Array(BigUint64Array.of(old, 0n, data, data >> 64n, 0n).buffer);
      const left = new BigUint64Array(
        Uint32Array.from(runProgram(program, { processor, wave: 64, workgroupSize: 1, ldsBytes: 32, output })).buffer,
      );
      expect([left[0], left[4]], name).toEqual([BigInt.asUintN(bits, update(old, x, y, bits)), returns ? old : 0n]);
    }
  }
});
