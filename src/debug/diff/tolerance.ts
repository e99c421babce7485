/** How far a host may rightly be from the interpreter, given the same operands. `docs/floats.md` has the promises. */

import { type FloatType, floatOf } from "../../formats/elements.js";
import type { Stage } from "../../guest/shader.js";
import type { FloatLevel } from "../../ir/target.js";
import { Form, type Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, type OperandType, Trait } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";

export const enum Agreement {
  Equal,
  /** Within what the float level or the host's freedom allows. */
  Allowed,
  /** Too far apart, but a host's sampler, its rasteriser or a race may explain it. */
  Doubtful,
  Wrong,
}

export interface Judgement {
  readonly agreement: Agreement;
  /** Why the two may differ. */
  readonly reason?: string;
}

/** One register or, for an f64, the pair that holds it. */
export interface Disagreement {
  readonly instruction: Instruction;
  readonly stage: Stage;
  readonly isResult: boolean;
  readonly expected: readonly number[];
  readonly actual: readonly number[];
  /** Gives what a register held in the lane before the instruction. */
  readonly before: (register: number) => number;
}

const TRANSCENDENTAL = /^v_(rcp|rsq|sqrt|exp|log|sin|cos)_/;
const FLOAT_TYPES: Partial<Record<OperandType, FloatType>> = { f16: "f16", pkf16: "f16", f32: "f32", f64: "f64" };
const SMALLEST_NORMAL: Readonly<Record<FloatType, number>> = { f16: 0, f32: 2 ** -126, f64: 2 ** -1022 };
/** The hardware's own f64 approximations have only an f32's precision. */
const TRANSCENDENTAL_ERROR: Readonly<Record<FloatType, number>> = { f16: 2 ** -9, f32: 2 ** -20, f64: 2 ** -20 };
/** What Vulkan promises for a sine. */
const SINE_ERROR = 2 ** -11;
/** Samplers weigh with 8 bits, and choose their level roughly. */
const HOST_ERROR = 2 ** -5;

function floatsIn(type: FloatType, words: readonly number[]): number[] {
  const bytes = new Uint8Array(Int32Array.from(words).buffer);
  return type === "f16" ? [floatOf(type, bytes), floatOf(type, bytes.subarray(2))] : [floatOf(type, bytes)];
}

type Closeness = (expected: number, actual: number) => boolean;

function holds(type: FloatType, { expected, actual }: Disagreement, isClose: Closeness): boolean {
  const found = floatsIn(type, actual);
  return floatsIn(type, expected).every((value, n) => Object.is(value, found[n]) || isClose(value, found[n]));
}

/** For a word of unknown type. Small integers look like denormals, and must not pass for close floats. */
export function isRoughlyEqual(disagreement: Disagreement): boolean {
  const { expected, actual } = disagreement;
  if (expected[0] >>> 23 === 0 && actual[0] >>> 23 === 0) return false;
  const isClose: Closeness = (x, y) => Math.abs(x - y) <= HOST_ERROR * Math.max(1, Math.abs(x));
  return holds(expected.length > 1 ? "f64" : "f32", disagreement, isClose) || holds("f16", disagreement, isClose);
}

/** Whether a source is a denormal or a NaN, which `fast` leaves to the host. */
function hasSpecialSource({ instruction, before }: Disagreement): boolean {
  return (["src0", "src1", "src2"] as const).some((source) => {
    const type = FLOAT_TYPES[instruction.opcode[source]];
    const operand = instruction[source];
    const isRegister = operand >= Operand.FirstVgpr || (operand >= 0 && operand < Operand.Zero);
    if (type === undefined || (!isRegister && operand !== Operand.Literal)) return false;
    const words = isRegister ? [before(operand), before(operand + 1)] : [instruction.literal, instruction.literal];
    const isSignalling = (words[type === "f64" ? 1 : 0] & { f16: 1 << 9, f32: 1 << 22, f64: 1 << 19 }[type]) === 0;
    const [value] = floatsIn(type, words);
    return Number.isNaN(value) ? isSignalling : value !== 0 && Math.abs(value) < SMALLEST_NORMAL[type];
  });
}

function floatExcuse(disagreement: Disagreement, level: FloatLevel): string | undefined {
  const { name, dst } = disagreement.instruction.opcode;
  const type = FLOAT_TYPES[dst];
  if (type !== undefined && TRANSCENDENTAL.test(name)) {
    const floor = level === "fast" && /sin|cos/.test(name) ? SINE_ERROR : 0;
    const isClose: Closeness = (x, y) => Math.abs(x - y) <= Math.max(floor, TRANSCENDENTAL_ERROR[type] * Math.abs(x));
    if (holds(type, disagreement, isClose)) return "the function is approximated";
  }
  if (level === "exact") return undefined;
  if (/^v_div_(scale|fmas)/.test(name)) return "--float fast scales a division in its own way";
  const isTiny: Closeness = (x, y) => Math.max(Math.abs(x), Math.abs(y)) <= SMALLEST_NORMAL[type as FloatType];
  const isSpecial = (type !== undefined && holds(type, disagreement, isTiny)) || hasSpecialSource(disagreement);
  return isSpecial ? "--float fast leaves denormals and the bits of a NaN to the host" : undefined;
}

/** What of the instruction's result is the host's own work. */
function hostPart({ instruction: { opcode, form }, stage, isResult }: Disagreement): string | undefined {
  if (!isResult) return undefined;
  if (opcode.name.startsWith("v_interp_")) return "the host interpolates";
  if (opcode.encoding === Encoding.Mimg) return "the host reads and filters images";
  const crossesLanes = form === Form.Dpp16 || form === Form.Dpp8 || /swizzle|permute|permlane/.test(opcode.name);
  return stage === "pixel" && crossesLanes ? "the host interpolates for helper lanes" : undefined;
}

export function mayRound({ opcode }: Instruction): boolean {
  return opcode.dst in FLOAT_TYPES || opcode.encoding === Encoding.Mimg;
}

function isAtomic({ opcode }: Instruction): boolean {
  return hasTrait(opcode, Trait.Atomic) || /^ds_.*(_rtn|append|consume)/.test(opcode.name);
}

export function byHost(disagreement: Disagreement, reason: string): Judgement {
  return { agreement: isRoughlyEqual(disagreement) ? Agreement.Allowed : Agreement.Doubtful, reason };
}

export function judge(disagreement: Disagreement, level: FloatLevel): Judgement {
  if (disagreement.isResult && isAtomic(disagreement.instruction)) {
    return { agreement: Agreement.Allowed, reason: "atomics take effect in the host's order" };
  }
  const part = hostPart(disagreement);
  if (part !== undefined) return byHost(disagreement, part);
  const reason = disagreement.isResult ? floatExcuse(disagreement, level) : undefined;
  return { agreement: reason === undefined ? Agreement.Wrong : Agreement.Allowed, reason };
}
