/** Accesses through V#s. Each becomes a call of a routine that is made for its form and for the V#'s known flags. */

import { type Access, bytesOf } from "../../ir/access.js";
import {
  type BufferForm,
  type DescriptorWords,
  KnownFlags,
  type MemoryPort,
  PlaceOperand,
} from "../../ir/bufferForms.js";
import { ALWAYS, ZERO } from "../../ir/fn.js";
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
  Count = 1 << 5,
}

/** By form and traits, then by flags. */
const routines: Map<number, Map<number, Routine>> = new Map();

/** Four words that one load gave stay together. */
export function lowerDescriptor(b: IrBuilder, flags: number, words: readonly Value[]): Value {
  const { fn } = b;
  const tuple = fn.operand(words[0], 0);
  // A tuple may not cross blocks.
  const isWhole =
    fn.block(tuple) === b.block &&
    words.every((word, index) => fn.is(word, Op.Element, index, tuple, NO_VALUE, NO_VALUE, NO_VALUE));
  const [x, y, z, w] = isWhole ? [tuple] : words;
  return b.make(Op.Descriptor, Type.Descriptor, flags, x, y, z, w);
}

export function lowerBufferFlag(b: IrBuilder, mask: number, descriptor: Value): Value {
  return b.ne(b.and(b.element(descriptor, 3), b.constant(mask)), ZERO);
}

function wordsOf(b: IrBuilder, descriptor: Value, flags: number): DescriptorWords {
  const [base, stride, records, rest] = [0, 1, 2, 3].map((index) => b.element(descriptor, index));
  if (flags === 0) return [base, stride, records, rest];
  const swizzle = b.constant(flags & KnownFlags.Swizzled ? SWIZZLE_BIT : 0);
  return [base, b.or(b.field(stride, 0, 31), swizzle), records, b.constant(flags)];
}

function portFor(b: IrBuilder, pc: Value, { level, target }: FloatContext): MemoryPort {
  const perform = (op: Op, what: Access, enabled: Value, address: Value, data = NO_VALUE, extra = NO_VALUE): Value =>
    accessThroughTable(b, { op, what, enabled, address, data, extra }, pc, target.unalignedAccess);
  return {
    // The formats' conversions approximate nothing.
    b: new FloatLoweringBuilder(b, { level, target, approximate: () => {} }),
    load: (...operands) => perform(Op.Load, ...operands),
    store: (...operands) => perform(Op.Store, ...operands),
    atomic: (...operands) => perform(Op.Atomic, ...operands),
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
    const place = { descriptor: wordsOf(b, descriptor, flags), offset, index, soffset: take(Trait.Displaced, ZERO) };
    const port = portFor(b, pc, context);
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

export function accessBuffer(b: IrBuilder, form: BufferForm, access: GuestAccess, context: FloatContext): Value {
  const { enabled, address: place, data, extra } = access;
  const { fn } = b;
  const descriptor = fn.operand(place, PlaceOperand.Descriptor);
  const index = fn.operand(place, PlaceOperand.Index);
  const soffset = fn.operand(place, PlaceOperand.Soffset);
  const given = [descriptor, fn.operand(place, PlaceOperand.Offset), b.constant(b.pc)];
  let traits = context.target.unalignedAccess ? Trait.HostIsUnaligned : 0;
  const pass = (trait: number, value: Value): void => {
    traits |= trait;
    given.push(value);
  };
  if (enabled !== ALWAYS) pass(Trait.Masked, enabled);
  if (index !== ZERO) pass(Trait.Indexed, index);
  if (soffset !== ZERO) pass(Trait.Displaced | (fn.type(soffset) === Type.Wide ? Trait.WidelyDisplaced : 0), soffset);
  if (data !== NO_VALUE) given.push(data);
  if (extra !== NO_VALUE) given.push(extra);
  return b.invokeWith(routineFor(form, traits, fn.immediate(descriptor), context), given);
}
