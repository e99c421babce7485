import fc from "fast-check";
import { expect, test } from "vitest";
import { WaveBuilder } from "../../src/interpreter/waveBuilder.js";
import { F32 } from "../../src/ir/floatOperations.js";
import { operation } from "../../src/ir/operations.js";
import { Operand } from "../../src/isa/operand.js";

const exponent = fc.constantFrom(0, 1, 2, 63, 64, 103, 104, 126, 127, 128, 151, 190, 253, 254, 255);
const fraction = fc.oneof(fc.constantFrom(0, 1, 0x800, 0x40_0000, 0x7f_ffff), fc.nat(0x7f_ffff));
const float = fc.tuple(fc.nat(1), exponent, fraction).map(([sign, e, f]) => (sign << 31) | (e << 23) | f);
/** The product lies halfway between two floats, and a double can't hold the addend that decides. */
const NEAR_TIE = [0x3f80_0800, 0x3f80_0800, 0x0d80_0000];
const CASES = [NEAR_TIE, ...fc.sample(fc.tuple(float, float, float), { numRuns: 64 * 100 - 1, seed: 1 })];

test.each(["add", "sub", "mul", "fma"])("a wave's f32 %s gives the evaluator's bits", (name) => {
  const b = new WaveBuilder(64);
  b.scalars = new Int32Array(256).fill(-1, Operand.ExecLo, Operand.ExecHi + 1);
  const count = name === "fma" ? 3 : 2;
  for (const mode of [0x3f0, 0x1c0, 0x1d0, 0x1e0, 0x3f1]) {
    for (let first = 0; first < CASES.length; first += 64) {
      const rows = CASES.slice(first, first + 64).map((row) => row.slice(0, count));
      b.release();
      const sources = rows[0].map(() => b.allocate(true));
      for (const [lane, row] of rows.entries())
        for (const [n, bits] of row.entries()) b.words[sources[n] + lane] = bits;
      const result = b.apply(F32[name], ...sources, b.constant(mode));
      const expected = rows.map((row) => operation(F32[name]).evaluate(...row, mode, 0, 0, 0, 0) | 0);
      expect([...b.words.subarray(result, result + 64)]).toEqual(expected);
    }
  }
});
