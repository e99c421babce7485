/**
 * What an access through a V# does depends on flags that only a launch shows. Spelling out every case would double a
 * shader's IR, so the access stays one value, whose immediate names its form, until a routine is made for those flags.
 */

import type { Access } from "./access.js";
import type { Builder } from "./builder.js";
import type { Fn } from "./fn.js";
import { NO_VALUE, type Op, type Value } from "./operations.js";

export type DescriptorWords = readonly [Value, Value, Value, Value];

export interface BufferPlace {
  readonly descriptor: DescriptorWords;
  /** In bytes, within the record. */
  readonly offset: Value;
  readonly index: Value;
  /** In bytes, added to the base. Under GCN's `addr64` it is wide, and no range is checked. */
  readonly soffset: Value;
}

/** Guest memory, as `Machine` offers it. */
export interface MemoryPort {
  readonly b: Builder;
  load(what: Access, enabled: Value, address: Value): Value;
  store(what: Access, enabled: Value, address: Value, data: Value): void;
  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value;
  /** A port that keeps track of V#s takes accesses through them as a whole. */
  accessBuffer?(form: BufferForm, place: BufferPlace, enabled: Value, data: Value, extra: Value): Value;
  tuple(x: Value, y: Value, z?: Value, w?: Value): Value;
  element(tuple: Value, index: number): Value;
}

export interface BufferForm {
  readonly op: Op.Load | Op.Store | Op.Atomic;
  /** Its size is that of the data in registers. */
  readonly what: Access;
  /** Which of the V#'s flags matter. */
  readonly reads: "nothing" | "addressing" | "format";
  readonly run: (port: MemoryPort, place: BufferPlace, enabled: Value, data: Value, extra: Value) => Value;
}

/** The operands of the tuple that is such an access's address. */
export const enum PlaceOperand {
  Descriptor,
  Offset,
  Index,
  Soffset,
}

const FORM_SHIFT = 16;
const forms: BufferForm[] = [];

/** Gives the form a number of its own, in its `what`. */
export function defineBufferForm(form: BufferForm): BufferForm {
  const { op, reads, run } = form;
  const what = (form.what | ((forms.length + 1) << FORM_SHIFT)) as Access;
  return forms[forms.push({ op, what, reads, run }) - 1];
}

export function accessInForm(
  port: MemoryPort,
  form: BufferForm,
  place: BufferPlace,
  enabled: Value,
  data: Value = NO_VALUE,
  extra: Value = NO_VALUE,
): Value {
  return port.accessBuffer
    ? port.accessBuffer(form, place, enabled, data, extra)
    : form.run(port, place, enabled, data, extra);
}

/** Of an access to guest memory. */
export function bufferFormOf(what: Access): BufferForm | undefined {
  return what >>> FORM_SHIFT === 0 ? undefined : forms[(what >>> FORM_SHIFT) - 1];
}

export function descriptorOf(fn: Fn, access: Value): Value {
  return fn.operand(fn.operand(access, 1), PlaceOperand.Descriptor);
}

/** A `Descriptor`'s immediate is zero, or its word 3 as a variant has it, with these in bits that no variant reads. */
export const enum KnownFlags {
  Present = 1 << 24,
  Swizzled = 1 << 25,
  /** The base and the stride are multiples of 4. */
  Aligned = 1 << 26,
}
