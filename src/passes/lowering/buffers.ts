/** Accesses through V#s. Each becomes a call of a routine that is made for its form and for the V#'s known flags. */

import { STRIDE } from "../../guest/bufferDescriptor.js";
import { type Access, bytesOf } from "../../ir/access.js";
import {
  type BufferForm,
  type BufferPlace,
  type DescriptorWords,
  KnownFlags,
  type MemoryPort,
  PlaceOperand,
} from "../../ir/bufferForms.js";
import { ALWAYS, type Fn, ZERO } from "../../ir/fn.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../../ir/operations.js";
import { defineRoutine, type Routine } from "../../ir/routine.js";
import { CONTEXT_KEYS, contextKey, type FloatContext } from "../floats/lowerFloat.js";
import { FloatLoweringBuilder } from "../floats/loweringBuilder.js";
import { dataType } from "./deviceMemory.js";
import { accessThroughTable, type GuestAccess } from "./throughTable.js";

const SWIZZLE_BIT = 1 << 31;

/** What else tells routines apart. An operand that is plainly true or zero isn't passed. */
const enum Trait {
  Masked = 1 << 0,
  Indexed = 1 << 1,
  Displaced = 1 << 2,
  WidelyDisplaced = 1 << 3,
  HostIsUnaligned = 1 << 4,
  /** Bit 0, or bit 1, is zero in both the offset and the displacement. */
  ClearBit0 = 1 << 5,
  ClearBit1 = 1 << 6,
  Count = 1 << 7,
}

/** By form and traits, then by flags. */
const routines: Map<number, Map<number, Routine>> = new Map();

/** Four words that one load gave stay together. */
export function lowerDescriptor(b: IrBuilder, flags: number, x: Value, y: Value, z: Value, w: Value): Value {
  const { fn } = b;
  const tuple = fn.operand(x, 0);
  const isWhole =
    isWord(fn, x, tuple, 0) && isWord(fn, y, tuple, 1) && isWord(fn, z, tuple, 2) && isWord(fn, w, tuple, 3);
  // A tuple may not cross blocks.
  if (isWhole && fn.block(tuple) === b.block) return b.make(Op.Descriptor, Type.Descriptor, flags, tuple);
  return b.make(Op.Descriptor, Type.Descriptor, flags, x, y, z, w);
}

function isWord(fn: Fn, word: Value, tuple: Value, index: number): boolean {
  return fn.op(word) === Op.Element && fn.immediate(word) === index && fn.operand(word, 0) === tuple;
}

export function lowerBufferFlag(b: IrBuilder, mask: number, descriptor: Value): Value {
  return b.ne(b.and(b.element(descriptor, 3), b.constant(mask)), ZERO);
}

function wordsOf(b: IrBuilder, descriptor: Value, flags: number): DescriptorWords {
  const [base, stride, records, rest] = [0, 1, 2, 3].map((index) => b.element(descriptor, index));
  if (flags === 0) return [base, stride, records, rest];
  const lowBits = flags & KnownFlags.Aligned ? 3 : 0;
  b.fn.setFacts(base, false, ~lowBits);
  b.fn.setFacts(stride, false, ~((lowBits << STRIDE.offset) | SWIZZLE_BIT));
  return [
    base,
    flags & KnownFlags.Swizzled ? b.or(stride, b.constant(SWIZZLE_BIT)) : stride,
    records,
    b.constant(flags),
  ];
}

/** An access that is known to be aligned needs no second load, and no store by bytes. */
function alignmentTraits(b: IrBuilder, flags: number, offset: Value, soffset: Value): number {
  const ones = flags & KnownFlags.Aligned ? b.fn.possibleOnes(offset) | b.fn.possibleOnes(soffset) : 3;
  return ones & 1 ? 0 : Trait.ClearBit0 | (ones & 2 ? 0 : Trait.ClearBit1);
}

/** What a routine's body works with. */
interface Call {
  readonly descriptor: Value;
  readonly flags: number;
  readonly pc: Value;
}

function portFor(b: IrBuilder, call: Call, { level, target }: FloatContext): MemoryPort {
  // The formats' conversions approximate nothing.
  const context = { level, target, approximate: (): void => {} };
  const perform = (op: Op, what: Access, enabled: Value, address: Value, data = NO_VALUE, extra = NO_VALUE): Value =>
    accessThroughTable(b, { op, what, enabled, address, data, extra }, call.pc, target.unalignedAccess);
  return {
    b: new FloatLoweringBuilder(b, context),
    load: (...operands) => perform(Op.Load, ...operands),
    store: (...operands) => perform(Op.Store, ...operands),
    atomic: (...operands) => perform(Op.Atomic, ...operands),
    accessBuffer: (form, place, enabled, data, extra) =>
      callRoutine(b, form, call, place, enabled, data, extra, context),
    tuple: (x, y, z, w) => b.tuple(x, y, z, w),
    element: (tuple, index) => b.element(tuple, index),
  };
}

function defineAccess(form: BufferForm, traits: number, flags: number, context: FloatContext): Routine {
  const { op, what } = form;
  const type = op === Op.Atomic && bytesOf(what) === 8 ? Type.Wide : dataType(what);
  const parameters = [Type.Descriptor, Type.Word, Type.Word];
  if (traits & Trait.Masked) parameters.push(Type.Bool);
  if (traits & Trait.Indexed) parameters.push(Type.Word);
  if (traits & Trait.Displaced) parameters.push(traits & Trait.WidelyDisplaced ? Type.Wide : Type.Word);
  if (op !== Op.Load) parameters.push(type);
  if (op === Op.Atomic) parameters.push(type);

  const body: Routine["body"] = (b, descriptor, offset, pc, ...rest) => {
    const take = (trait: Trait, otherwise: Value): Value => (traits & trait ? (rest.shift() as Value) : otherwise);
    const enabled = take(Trait.Masked, ALWAYS);
    const index = take(Trait.Indexed, ZERO);
    const soffset = take(Trait.Displaced, ZERO);
    const ones = (traits & Trait.ClearBit0 ? ~1 : -1) & (traits & Trait.ClearBit1 ? ~2 : -1);
    for (const term of [offset, soffset]) if (term !== ZERO) b.fn.setFacts(term, false, ones);
    const place = { descriptor: wordsOf(b, descriptor, flags), offset, index, soffset };
    const port = portFor(b, { descriptor, flags, pc }, context);
    return form.run(port, place, enabled, rest[0] ?? NO_VALUE, rest[1] ?? NO_VALUE);
  };
  return defineRoutine("accessBuffer", parameters, op === Op.Store ? Type.Void : type, body, bytesOf(what) >> 2);
}

function routineFor(form: BufferForm, traits: number, flags: number, context: FloatContext): Routine {
  const key = ((form.what >>> 16) * Trait.Count + traits) * CONTEXT_KEYS + contextKey(context);
  const byFlags = routines.get(key) ?? new Map<number, Routine>();
  let routine = byFlags.get(flags);
  if (routine === undefined) {
    routine = defineAccess(form, traits, flags, context);
    routines.set(key, byFlags.set(flags, routine));
  }
  return routine;
}

function callRoutine(
  b: IrBuilder,
  form: BufferForm,
  call: Call,
  { offset, index, soffset }: Omit<BufferPlace, "descriptor">,
  enabled: Value,
  data: Value,
  extra: Value,
  context: FloatContext,
): Value {
  const given = [call.descriptor, offset, call.pc];
  let traits = context.target.unalignedAccess ? Trait.HostIsUnaligned : alignmentTraits(b, call.flags, offset, soffset);
  if (enabled !== ALWAYS) {
    traits |= Trait.Masked;
    given.push(enabled);
  }
  if (index !== ZERO) {
    traits |= Trait.Indexed;
    given.push(index);
  }
  if (soffset !== ZERO) {
    traits |= Trait.Displaced | (b.fn.type(soffset) === Type.Wide ? Trait.WidelyDisplaced : 0);
    given.push(soffset);
  }
  if (data !== NO_VALUE) given.push(data);
  if (extra !== NO_VALUE) given.push(extra);
  return b.invokeWith(routineFor(form, traits, call.flags, context), given);
}

export function accessBuffer(
  b: IrBuilder,
  form: BufferForm,
  { enabled, address, data, extra }: GuestAccess,
  context: FloatContext,
): Value {
  const { fn } = b;
  const descriptor = fn.operand(address, PlaceOperand.Descriptor);
  const place = {
    offset: fn.operand(address, PlaceOperand.Offset),
    index: fn.operand(address, PlaceOperand.Index),
    soffset: fn.operand(address, PlaceOperand.Soffset),
  };
  const call = { descriptor, flags: fn.immediate(descriptor), pc: b.constant(b.pc) };
  return callRoutine(b, form, call, place, enabled, data, extra, context);
}
