import { describe, expect, test } from "vitest";
import { F32, type GuestFloat } from "../../src/ir/floatOperations.js";
import { NO_VALUE, operation, Type } from "../../src/ir/operations.js";
import { DEFAULT_TARGET, type FloatLevel, type Target } from "../../src/ir/target.js";
import { lowerFloat } from "../../src/passes/floats/lowerFloat.js";
import { Cases, casesFor, distance, evaluate, GUEST_FLOATS, hex } from "./cases.js";
import { infinity, type Layout, minNormal, signBit } from "./rationals.js";
import { SimulatedHost } from "./simulatedHost.js";

const TARGETS: Record<string, Target> = {
  desktop: DEFAULT_TARGET,
  keeping: { ...DEFAULT_TARGET, denormals32: true },
  flushing: { ...DEFAULT_TARGET, denormals64: false },
  splitting: { ...DEFAULT_TARGET, fusedFma32: false, fusedFma64: false, denormals32: true },
  withoutDoubles: { ...DEFAULT_TARGET, float64: false, fusedFma32: false },
};

/** Of compute kernels, of games, with all flushed, with one-sided flushing, with f16 truncated, and with f16 saturated. */
const MODES = [0x3f0, 0x1c0, 0x000, 0x250, 0x0a0, 0x1cc, 0x80_03f0];

/** Gives a function of the operands and MODE. Without `mode`, the code reads that at run time. */
function lowered(guest: GuestFloat, level: FloatLevel, target: Target, mode: number | undefined) {
  const host = new SimulatedHost(target);
  const inputs = (operation(guest.op).operands ?? []).map((type) => host.input(type));
  const [x, y = NO_VALUE, z = NO_VALUE, w = NO_VALUE] = inputs.map((input, index) =>
    index === guest.modeOperand && mode !== undefined ? host.constant(mode) : input,
  );
  const output = lowerFloat(host, guest.op, x, y, z, w, { level, target, approximate: () => {} });
  return (values: bigint[]) => host.run(inputs, values, output);
}

function tolerance({ definition, to, kind }: GuestFloat, level: FloatLevel, target: Target) {
  if (definition) return 0;
  if (to.wide && !target.float64) return 2 ** 31;
  if (level === "fast") return kind === "log2" || kind === "exp2" ? 2 : 1;
  return target.float64 ? 1 : 4;
}

/** An approximation may land on the smallest normal number where the true value is just below it, and flushed. */
function isWithin(allowed: number, f: Layout, actual: bigint, expected: bigint) {
  const unflushed = expected % signBit(f) === 0n ? expected | minNormal(f) : expected;
  return allowed > 0 && Math.min(distance(f, actual, expected), distance(f, actual, unflushed)) <= allowed;
}

const isNaNBits = (f: Layout, bits: bigint) => bits % signBit(f) > infinity(f);
const givesFloat = ({ kind, op }: GuestFloat) =>
  operation(op).result !== Type.Bool && !/^to|Exponent|Factors/.test(kind);
const named = GUEST_FLOATS.map((guest) => [operation(guest.op).name, guest] as const);

describe("the exact level gives the evaluator's bits on every target", () => {
  test.each(named)("%s", (_, guest) => {
    const cases = casesFor(guest);
    const wrong = [];
    for (const fixedMode of [...MODES, cases.mode(), undefined]) {
      const runs = Object.entries(TARGETS).map(([name, target]) => ({
        name,
        target,
        run: lowered(guest, "exact", target, fixedMode),
      }));
      for (let count = 0; count < 120; count++) {
        const operands = [...cases.operands(guest), BigInt(fixedMode ?? cases.mode())];
        const expected = evaluate(guest.op, operands);
        for (const { name, target, run } of runs) {
          const actual = run(operands);
          const allowed = isNaNBits(guest.to, expected) ? 0 : tolerance(guest, "exact", target);
          if (actual === expected || isWithin(allowed, guest.to, actual, expected)) continue;
          wrong.push(`${name}: ${hex(operands)}: ${hex([actual])}, not ${hex([expected])}`);
        }
      }
    }
    expect(wrong.slice(0, 5)).toEqual([]);
  });
});

describe("the fast level differs only in f32 and f64 denormals and in which NaN it gives", () => {
  const isDenormal = (f: Layout, bits: bigint) =>
    f.width > 16 && bits % signBit(f) !== 0n && bits % signBit(f) <= minNormal(f);
  // Whole divisions test their steps, and the instruction tests hold the host's sine to an absolute error.
  test.each(named.filter(([, { kind }]) => !["divisionFactors", "scaledFma", "sin", "cos"].includes(kind)))(
    "%s",
    (_, guest) => {
      const cases = casesFor(guest);
      const wrong = [];
      for (const mode of [0x0f0, 0x1c0, 0x1c5]) {
        const runs = Object.entries(TARGETS).map(([name, target]) => ({
          name,
          target,
          run: lowered(guest, "fast", target, mode),
        }));
        for (let count = 0; count < 200; count++) {
          const sources = cases.operands(guest);
          const operands = [...sources, BigInt(mode)];
          const expected = evaluate(guest.op, operands);
          const kept = evaluate(guest.op, [...sources, BigInt(mode | 0xf0)]);
          if (sources.some((bits) => isDenormal(guest.from, bits)) || (givesFloat(guest) && isDenormal(guest.to, kept)))
            continue;
          for (const { name, target, run } of runs) {
            const actual = run(operands);
            if (
              actual === expected ||
              (givesFloat(guest) && isNaNBits(guest.to, actual) && isNaNBits(guest.to, expected))
            )
              continue;
            if (givesFloat(guest) && isDenormal(guest.to, actual) && expected % signBit(guest.to) === 0n) continue;
            const allowed = tolerance(guest, "fast", target);
            if (isWithin(allowed, guest.to, actual, expected)) continue;
            wrong.push(`${name}: ${hex(operands)}: ${hex([actual])}, not ${hex([expected])}`);
          }
        }
      }
      expect(wrong.slice(0, 5)).toEqual([]);
    },
  );
});

test.each(["fast", "exact"] as const)("%s names what it approximates", (level) => {
  const namesFor = (op: number, bits = 0x1c0) => {
    const host = new SimulatedHost(DEFAULT_TARGET);
    const names: string[] = [];
    const mode = host.constant(bits);
    lowerFloat(host, op, host.input(Type.Word), mode, mode, mode, {
      level,
      target: DEFAULT_TARGET,
      approximate: (what) => names.push(what),
    });
    return names;
  };
  expect(namesFor(F32.log2)).toEqual([expect.stringContaining("transcendentals")]);
  expect(namesFor(F32.floor)).toEqual([]);
  expect(namesFor(F32.floor, 0x3f0)).toEqual(level === "fast" ? [expect.stringContaining("denormals")] : []);
});

describe("host arithmetic stays exact where terms are denormal or nearly overflow", () => {
  const guests = named.filter(([name]) => /^f(32|64)\.(add|mul|fma)$/.test(name));
  test.each(guests)("%s", (_, guest) => {
    const cases = new Cases(8);
    const runs = [TARGETS.flushing, TARGETS.splitting].map((target) => lowered(guest, "exact", target, 0x3f0));
    const wrong = [];
    for (let count = 4000; count > 0; count--) {
      const operands = [...cases.extremeTerms(guest.to).slice(0, guest.modeOperand), 0x3f0n];
      const expected = evaluate(guest.op, operands);
      const results = runs.map((run) => run(operands));
      if (results.some((bits) => bits !== expected))
        wrong.push(`${hex(operands)}: ${hex(results)}, not ${hex([expected])}`);
    }
    expect(wrong.slice(0, 5)).toEqual([]);
  });
});
