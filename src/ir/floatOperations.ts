/**
 * The guest's float operations. Those that depend on the MODE register take its value as their last operand.
 *
 * Each but the transcendentals has a definition in integer operations. That is its meaning: it evaluates whatever the
 * quick path leaves, and it is the operation's lowering wherever the host's arithmetic won't do.
 */
import { add, fma, ldexp, mul, narrowingFma, omod, scaledFma, sub } from "./floats/arithmetic.js";
import { convert, frexpExponent, frexpMantissa, fromInteger, toInteger, toWhole } from "./floats/conversions.js";
import { divisionFactors, fixQuotient, twoOverPiSegment } from "./floats/division.js";
import { type Definition, evaluatorOf } from "./floats/evaluate.js";
import { DOUBLE, type Format, HALF, SINGLE } from "./floats/format.js";
import { Mode, Rounding } from "./floats/mode.js";
import { clamp, equal, inClasses, less, lessEqual, lessGreater, max, min, unordered } from "./floats/ordering.js";
import { conversionShortcut, fmaShortcut, type Shortcut, shortcutsOf } from "./floats/shortcuts.js";
import { type Transcendental, transcendentalEvaluator } from "./floats/transcendentals.js";
import { defineOperation, type Evaluator, type Op, Type } from "./operations.js";

/** One letter for each operand: a float, a word, or MODE. Then the result: a float, a word or a boolean. */
export type Signature = `${string}>${"f" | "w" | "b"}`;

function definitionsOf(f: Format) {
  return {
    add: ["ffm>f", (b, x, y, mode) => add(b, f, x, y, mode)],
    sub: ["ffm>f", (b, x, y, mode) => sub(b, f, x, y, mode)],
    mul: ["ffm>f", (b, x, y, mode) => mul(b, f, x, y, mode)],
    fma: ["fffm>f", (b, x, y, z, mode) => fma(b, f, x, y, z, mode)],
    ldexp: ["fwm>f", (b, x, power, mode) => ldexp(b, f, x, power, mode)],
    omod: ["ffm>f", (b, x, factor, mode) => omod(b, f, x, factor, mode)],
    clamp: ["fm>f", (b, x, mode) => clamp(b, f, x, mode)],
    min: ["ffm>f", (b, x, y, mode) => min(b, f, x, y, mode)],
    max: ["ffm>f", (b, x, y, mode) => max(b, f, x, y, mode)],

    less: ["ffm>b", (b, x, y, mode) => less(b, f, x, y, mode)],
    lessEqual: ["ffm>b", (b, x, y, mode) => lessEqual(b, f, x, y, mode)],
    equal: ["ffm>b", (b, x, y, mode) => equal(b, f, x, y, mode)],
    lessGreater: ["ffm>b", (b, x, y, mode) => lessGreater(b, f, x, y, mode)],
    unordered: ["ff>b", (b, x, y) => unordered(b, f, x, y)],
    inClasses: ["fw>b", (b, x, mask) => inClasses(b, f, x, mask)],

    floor: ["fm>f", (b, x, mode) => toWhole(b, f, Rounding.Down, x, mode)],
    ceil: ["fm>f", (b, x, mode) => toWhole(b, f, Rounding.Up, x, mode)],
    trunc: ["fm>f", (b, x, mode) => toWhole(b, f, Rounding.TowardZero, x, mode)],
    roundEven: ["fm>f", (b, x, mode) => toWhole(b, f, Rounding.NearestEven, x, mode)],
    frexpMantissa: ["fm>f", (b, x, mode) => frexpMantissa(b, f, x, mode)],
    frexpExponent: ["fm>w", (b, x, mode) => frexpExponent(b, f, x, mode)],
    fromSigned: ["wm>f", (b, x, mode) => fromInteger(b, f, true, x, mode)],
    fromUnsigned: ["wm>f", (b, x, mode) => fromInteger(b, f, false, x, mode)],
    toSigned: ["f>w", (b, x) => toInteger(b, f, true, x)],
    toUnsigned: ["f>w", (b, x) => toInteger(b, f, false, x)],

    fixQuotient: ["fffm>f", (b, quotient, below, above, mode) => fixQuotient(b, f, quotient, below, above, mode)],
  } satisfies Record<string, [Signature, Definition]>;
}

type CommonName = keyof ReturnType<typeof definitionsOf>;
type DivisionName = "divisionFactors" | "scaledFma";

export type FloatKind = CommonName | DivisionName | Transcendental | "convert" | "narrowingFma" | "twoOverPiSegment";

/** What lowering needs to know of an operation. */
export interface GuestFloat {
  readonly op: Op;
  readonly kind: FloatKind;
  /** Of the float sources. */
  readonly from: Format;
  /** Of the result, if that is a float. Only conversions and `narrowingFma` have two formats. */
  readonly to: Format;
  readonly signature: Signature;
  /** The position of the MODE operand, or -1. */
  readonly modeOperand: number;
  readonly definition: Definition | undefined;
}

const guestFloats: (GuestFloat | undefined)[] = [];

export function guestFloat(op: Op): GuestFloat | undefined {
  return guestFloats[op];
}

function register(
  row: Omit<GuestFloat, "op" | "signature" | "modeOperand">,
  signature: Signature,
  evaluate: Evaluator,
): Op {
  const { kind, from, to, definition } = row;
  const [sources, result] = signature.split(">");
  const op = defineOperation({
    name: from === to ? `${to.name}.${kind}` : `${to.name}.${kind}.${from.name}`,
    operands: Array.from(sources, (letter) => (letter === "f" ? from.type : Type.Word)),
    result: result === "f" ? to.type : result === "w" ? Type.Word : Type.Bool,
    evaluate,
    ones: result === "f" && to.width === 16 ? 0xffff : -1,
  });
  guestFloats[op] = { op, kind, from, to, signature, modeOperand: sources.indexOf("m"), definition };
  return op;
}

function defineExact(
  kind: FloatKind,
  from: Format,
  to: Format,
  [signature, definition]: [Signature, Definition],
  shortcut?: Shortcut,
): Op {
  const inFull = evaluatorOf(definition);
  const evaluate: Evaluator = shortcut
    ? (x, y, z, w, xHigh, yHigh, zHigh) =>
        shortcut(x, y, z, w, xHigh, yHigh, zHigh) ?? inFull(x, y, z, w, xHigh, yHigh, zHigh)
    : inFull;
  return register({ kind, from, to, definition }, signature, evaluate);
}

function defineTranscendentals<Name extends Transcendental>(f: Format, names: Name[]): Record<Name, Op> {
  const define = (kind: Name): Op =>
    register({ kind, from: f, to: f, definition: undefined }, "fm>f", transcendentalEvaluator(f, kind));
  return Object.fromEntries(names.map((name) => [name, define(name)])) as Record<Name, Op>;
}

/** The operations that all three widths have. */
export type FloatType = { readonly format: Format } & Readonly<Record<CommonName | "rcp" | "rsq" | "sqrt", Op>>;
export type NarrowFloatType = FloatType & Readonly<Record<Transcendental, Op>>;
export type DividingFloatType = FloatType & Readonly<Record<DivisionName, Op>>;

function defineCommon(f: Format): FloatType {
  const shortcuts = shortcutsOf(f);
  const exact = Object.entries(definitionsOf(f)).map(([name, row]) => [
    name,
    defineExact(name as CommonName, f, f, row, shortcuts[name]),
  ]);
  return { format: f, ...Object.fromEntries(exact), ...defineTranscendentals(f, ["rcp", "rsq", "sqrt"]) };
}

function defineElementary(f: Format): Record<"exp2" | "log2" | "sin" | "cos", Op> {
  return defineTranscendentals(f, ["exp2", "log2", "sin", "cos"]);
}

function defineDivision(f: Format): Record<DivisionName, Op> {
  return {
    divisionFactors: defineExact(
      "divisionFactors",
      f,
      f,
      ["ff>w", (b, x, y) => divisionFactors(b, f, x, y)],
      shortcutsOf(f).divisionFactors,
    ),
    scaledFma: defineExact("scaledFma", f, f, ["fffm>f", (b, x, y, z, mode) => scaledFma(b, f, x, y, z, mode)]),
  };
}

function defineConversion(from: Format, to: Format): Op {
  const definition: Definition = (b, x, mode) => convert(b, from, to, x, mode);
  return defineExact("convert", from, to, ["fm>f", definition], conversionShortcut(from, to));
}

export const F16: NarrowFloatType = { ...defineCommon(HALF), ...defineElementary(HALF) };
export const F32: NarrowFloatType & DividingFloatType = {
  ...defineCommon(SINGLE),
  ...defineElementary(SINGLE),
  ...defineDivision(SINGLE),
};
export const F64: DividingFloatType = { ...defineCommon(DOUBLE), ...defineDivision(DOUBLE) };

export const F16_FROM_F32: Op = defineConversion(SINGLE, HALF);
export const F32_FROM_F16: Op = defineConversion(HALF, SINGLE);
export const F32_FROM_F64: Op = defineConversion(DOUBLE, SINGLE);
export const F64_FROM_F32: Op = defineConversion(SINGLE, DOUBLE);

/** An fma of f32 sources that rounds once, to f16. */
export const F16_FROM_FMA: Op = defineExact(
  "narrowingFma",
  SINGLE,
  HALF,
  ["fffm>f", (b, x, y, z, mode) => narrowingFma(b, SINGLE, HALF, x, y, z, mode)],
  fmaShortcut(SINGLE, HALF),
);

export const TWO_OVER_PI_SEGMENT: Op = defineExact("twoOverPiSegment", DOUBLE, DOUBLE, ["fwm>f", twoOverPiSegment]);

/** Float atomics that compare keep denormals, and treat a signalling NaN as IEEE mode does. */
export const FLOAT_ATOMIC_MODE: number = Mode.Denormals32 | Mode.Denormals64 | Mode.Ieee;
