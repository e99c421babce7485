/**
 * What each float row's name promises, worked out on exact fractions, against the interpreter in random modes.
 * `test/floats/meanings.test.ts` has the rows that no name explains, and the bits of NaNs.
 */
import { expect, test } from "vitest";
import { DOUBLE, HALF, SINGLE } from "../../src/ir/floats/format.js";
import { hasTrait, type Opcode, Trait } from "../../src/isa/opcode.js";
import { instructionSetOf } from "../../src/isa/opcodes.js";
import { processorNamed } from "../../src/isa/processor.js";
import { Cases, distance, hex } from "../floats/cases.js";
import { runSnippets } from "../floats/lanes.js";
import {
  compare,
  decode,
  type Exact,
  encode,
  infinity,
  integer,
  isInfinite,
  isNotANumber,
  isZero,
  logarithm,
  plus,
  scale,
  signBit,
  times,
  whole,
} from "../floats/rationals.js";
import { range } from "../semantics/cases.js";

const FORMATS = { f16: HALF, pkf16: HALF, f32: SINGLE, f64: DOUBLE };
const LITERALS = { f16: 0x4248n, f32: 0x4049_0fdbn };
const FLUSHING_F32 = ~0x30;

const negated = (x: Exact) => ({ ...x, negative: !x.negative });
const isSpecial = (x: Exact) => x.denominator === 0n || isZero(x);
const rounded = (rounding: number) => (x: Exact) =>
  isSpecial(x) ? x : { ...integer(whole(x, rounding)), negative: x.negative };
const signedWhole = (x: Exact) => (x.negative ? -whole(x, 3) : whole(x, 3));
const toNumber = (x: Exact) => new Float64Array(BigUint64Array.of(encode(DOUBLE, x)).buffer)[0];
const fromNumber = (x: number) => decode(DOUBLE, new BigUint64Array(Float64Array.of(x).buffer)[0]);
const order = (x: Exact, y: Exact) => compare(x, y) || Number(y.negative) - Number(x.negative);
const extreme = (sign: number) => (x: Exact, y: Exact) =>
  isNotANumber(x) ? y : isNotANumber(y) || sign * order(x, y) >= 0 ? x : y;
const [min, max] = [extreme(-1), extreme(1)];

/** Gives the exact result, which is then rounded by the mode. */
const ARITHMETIC: Record<string, (sources: Exact[], rounding: number) => Exact> = {
  add: ([x, y], rounding) => plus(x, y, rounding),
  sub: ([x, y], rounding) => plus(x, negated(y), rounding),
  subrev: ([x, y], rounding) => plus(y, negated(x), rounding),
  mul: ([x, y]) => times(x, y),
  ...Object.fromEntries(
    ["fma", "fmac", "fmaak", "fmamk"].map((stem) => [stem, ([x, y, z], rounding) => plus(times(x, y), z, rounding)]),
  ),
};

/** These only choose or shorten, so the mode's rounding and its flushing of results don't touch them. */
const SELECTIONS: Record<string, (sources: Exact[]) => Exact> = {
  min: (sources) => sources.reduce(min),
  max: (sources) => sources.reduce(max),
  min3: (sources) => sources.reduce(min),
  max3: (sources) => sources.reduce(max),
  med3: (sources) => (sources.some(isNotANumber) ? sources.reduce(min) : sources.toSorted(order)[1]),
  rndne: ([x]) => rounded(0)(x),
  ceil: ([x]) => rounded(1)(x),
  floor: ([x]) => rounded(2)(x),
  trunc: ([x]) => rounded(3)(x),
  frexp_mant: ([x]) => (isSpecial(x) ? x : scale(x, -logarithm(x) - 1)),
};

const turns = (x: number) => 2 * Math.PI * x;
const FUNCTIONS: Record<string, (x: number) => number> = {
  ...{ rcp: (x) => 1 / x, rcp_iflag: (x) => 1 / x, rsq: (x) => x ** -0.5, sqrt: Math.sqrt },
  ...{ exp: (x) => 2 ** x, exp_legacy: (x) => 2 ** x, log: Math.log2, log_legacy: Math.log2 },
  ...{ sin: (x) => Math.sin(turns(x)), cos: (x) => Math.cos(turns(x)) },
};

/** Whether a condition holds for sources that are less, equal, greater and unordered. */
const CONDITIONS = {
  ...{ f: "0000", lt: "1000", eq: "0100", le: "1100", gt: "0010", lg: "1010", ge: "0110", o: "1110" },
  ...{ u: "0001", nge: "1001", nlg: "0101", ngt: "1101", nle: "0011", neq: "1011", nlt: "0111", tru: "1111" },
};

function saturated(x: Exact, type: string) {
  const bits = BigInt(type.slice(1));
  const [least, most] = type[0] === "i" ? [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n] : [0n, (1n << bits) - 1n];
  const value = isNotANumber(x) ? 0n : isInfinite(x) ? (x.negative ? least : most) : signedWhole(x);
  return BigInt.asUintN(Number(bits), value < least ? least : value > most ? most : value);
}

/** From the sources' bits to the result's, or to `undefined` where the model says nothing. */
type Model = (bits: bigint[], mode: number) => bigint | undefined;

function conversion(to: string, from: string): Model | undefined {
  const [, byte] = /^ubyte(\d)$/.exec(from) ?? [];
  if (!/^[fiu]\d+$/.test(to) || !(byte || /^[fiu]\d+$/.test(from))) return undefined;
  const asInteger = (bits: bigint) =>
    byte
      ? (bits >> BigInt(8 * byte)) & 0xffn
      : BigInt[from[0] === "i" ? "asIntN" : "asUintN"](Number(from.slice(1)), bits);
  return ([bits], mode) => {
    const x = from in FORMATS ? decode(FORMATS[from], bits, mode) : integer(asInteger(bits));
    return to in FORMATS ? encode(FORMATS[to], x, mode) : saturated(x, to);
  };
}

function modelOf({ name, src0, dst }: Opcode, gcn: boolean): Model | undefined {
  const f = FORMATS[src0];
  const words = name.replace(/^v_(pk_)?/, "").split("_");
  const stem = words.slice(0, -1).join("_");
  const sourcesOf = (bits: bigint[], mode: number) => bits.map((x) => decode(f, x, mode));
  const roundingOf = (mode: number) => (f === SINGLE ? mode : mode >> 2) & 3;
  if (words[0] === "cvt") return words.length === 3 ? conversion(words[1], words[2]) : undefined;
  if (f === undefined) return undefined;
  if (words[0].startsWith("cmp") && words[1] in CONDITIONS) {
    return (bits, mode) =>
      BigInt(CONDITIONS[words[1]][compare(...sourcesOf(bits, mode)) + 1] ?? CONDITIONS[words[1]][3]);
  }
  if (stem in ARITHMETIC)
    return (bits, mode) => encode(f, ARITHMETIC[stem](sourcesOf(bits, mode), roundingOf(mode)), mode);
  if (stem in SELECTIONS) {
    const keeps = gcn && stem[0] === "m" ? 0xf0 : 0;
    return (bits, mode) => encode(f, SELECTIONS[stem](sourcesOf(bits, mode | keeps)));
  }
  if (/^(mad|mac|madak|madmk)$/.test(stem)) {
    return (bits, mode) => {
      const [x, y, z] = sourcesOf(bits, mode & FLUSHING_F32);
      return encode(f, plus(decode(f, encode(f, times(x, y), mode & FLUSHING_F32)), z, mode & 3), mode & FLUSHING_F32);
    };
  }
  if (stem === "ldexp")
    return ([x, power], mode) =>
      encode(f, scale(decode(f, x, mode), Number(BigInt.asIntN(f === HALF ? 16 : 32, power))), mode);
  if (stem.startsWith("frexp_exp")) {
    return (bits, mode) => {
      const [x] = sourcesOf(bits, mode);
      return BigInt.asUintN(dst === "b16" ? 16 : 32, BigInt(isSpecial(x) ? 0 : logarithm(x) + 1));
    };
  }
  if (stem in FUNCTIONS) {
    // Only of ordinary positive sources, away from the zeros of the sine and the cosine.
    return ([bits]) => {
      const x = toNumber(decode(f, bits));
      const y = FUNCTIONS[stem](x);
      return x > 0.01 && x < 10 && Math.abs(y) > 0.01 ? encode(f, fromNumber(y)) : undefined;
    };
  }
  return undefined;
}

function snippetOf(opcode: Opcode, gcn: boolean) {
  const { name, dst } = opcode;
  const register = (type: string, first: number) => (type === "f64" ? `v[${first}:${first + 1}]` : `v${first}`);
  const types = [opcode.src0, opcode.src1, opcode.src2].filter((type) => type !== "none");
  const sources = types.map((type, n) =>
    hasTrait(opcode, Trait.Constant0 << n) ? LITERALS[type] : register(type, 10 + 2 * n),
  );
  const mask = gcn ? "vcc" : "vcc_lo";
  if (hasTrait(opcode, Trait.WritesExec)) {
    return `s_mov_b64 s[20:21], exec\n${name} ${gcn ? "vcc, " : ""}${sources}\nv_mov_b32 v4, 1\ns_mov_b64 exec, s[20:21]`;
  }
  if (dst === "none") return `${name} ${mask}, ${sources}\nv_cndmask_b32_e64 v4, 0, 1, ${mask}`;
  const before = hasTrait(opcode, Trait.Accumulates) ? `v_mov_b32 v4, ${sources.pop()}\n` : "";
  return `${before}${name} ${register(dst, 4)}, ${sources}`;
}

function wrongAnswers(opcode: Opcode, model: Model, processor: string) {
  const gcn = processor === "gfx700";
  const cases = new Cases(opcode.id);
  const types = [opcode.src0, opcode.src1, opcode.src2].filter((type) => type !== "none");
  const f = FORMATS[opcode.src0] ?? SINGLE;
  const result = FORMATS[opcode.dst];
  const tolerance = /^v_(rcp|rsq|sqrt|exp|log|sin|cos)_/.test(opcode.name) ? 1 : 0;
  const row = () => {
    const floats = tolerance ? [cases.moderate(f, 3) % signBit(f)] : cases.floats(f);
    const word = opcode.name.includes("ldexp") ? BigInt.asUintN(32, BigInt(cases.below(600) - 300)) : cases.word();
    return types.map((type, n) =>
      hasTrait(opcode, Trait.Constant0 << n) ? LITERALS[type] : type in FORMATS ? floats[n] : word,
    );
  };
  return [0xf0, cases.below(256)].flatMap((mode) => {
    const inputs = range(32).map(row);
    const [results] = runSnippets([snippetOf(opcode, gcn)], inputs, {
      processor,
      mode,
      ...(gcn && { wave: 64, workgroupSize: 32 }),
    });
    const answers = inputs.map((bits) => model(bits, mode));
    expect(answers.filter((answer) => answer !== undefined).length).toBeGreaterThan(12);
    const isNan = (bits: bigint) => result !== undefined && bits % signBit(result) > infinity(result);
    const lane = answers.findIndex((answer, n) => {
      // The high halves of a packed result come from zeros.
      const actual = opcode.dst === "pkf16" ? results[n] & 0xffffn : results[n];
      if (answer === undefined || answer === actual || (isNan(answer) && isNan(actual))) return false;
      return tolerance === 0 || distance(result, answer, actual) > tolerance;
    });
    return lane < 0
      ? []
      : `${opcode.name} of ${hex(inputs[lane])} in mode ${hex([mode])}: ${hex([results[lane]])}, not ${hex([answers[lane]])}`;
  });
}

test.each(["gfx1013", "gfx700"])("%s's float instructions give what exact fractions do", (processor) => {
  const modelled = instructionSetOf(processorNamed(processor)).placements.flatMap(({ opcode }) => {
    const model =
      opcode.name.startsWith("v_") && !opcode.name.includes("_mix")
        ? modelOf(opcode, processor === "gfx700")
        : undefined;
    return model ? [{ opcode, model }] : [];
  });
  expect(modelled.length).toBeGreaterThan(180);
  expect(modelled.flatMap(({ opcode, model }) => wrongAnswers(opcode, model, processor))).toEqual([]);
});

/** At the exact level most of these are routines of ours. Here they are the host's own instructions, faults and all. */
test.each([SINGLE, DOUBLE])("a device's fast $name instructions agree with the interpreter on normal numbers", (f) => {
  const opcodes = instructionSetOf(processorNamed("gfx1030"))
    .placements.map(({ opcode }) => opcode)
    .filter((opcode) => FORMATS[opcode.src0] === f && /^v_(?!rcp|rsq|sqrt|exp|log|sin|cos|cmpx)/.test(opcode.name))
    .filter((opcode) => !opcode.name.includes("_mix") && modelOf(opcode, false));
  expect(opcodes.length).toBeGreaterThan(25);
  const cases = new Cases(f.width);
  const inputs = range(512).map((n) => range(3).map(() => cases.moderate(f, n % 2 ? 3 : f.fractionBits + 12)));
  const snippets = opcodes.map((opcode) => snippetOf(opcode, false));
  const expected = runSnippets(snippets, inputs, { mode: 0xc0 });
  const actual = runSnippets(snippets, inputs, { mode: 0xc0, backend: "vulkan", float: "fast" });
  const wrong = opcodes.flatMap(({ name }, n) => {
    const lane = actual[n].findIndex((bits, lane) => bits !== expected[n][lane]);
    return lane < 0
      ? []
      : `${name} of ${hex(inputs[lane])}: ${hex([actual[n][lane]])}, not ${hex([expected[n][lane]])}`;
  });
  expect(wrong).toEqual([]);
});
