/**
 * A function's SPIR-V differs between modules only in its ids. So one that many modules hold is written once, in a draft
 * module, and from then on copied with other ids.
 */

import { type Capability, Decoration, SpvOp } from "./constants.js";
import { Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

/** A draft's ids start here, which tells them from the other words of its code. */
export const FIRST_DRAFT_ID: Id = 1 << 28;

/** Gives any module's id for one thing outside the function, and declares it there if need be. */
export type Source<Owner> = (owner: Owner) => Id;

interface HasModule {
  readonly m: Module;
}

export class Stencil<Owner extends HasModule> {
  /** Each distinct word. Those that are ids change with each copy. */
  private readonly words: number[] = [];
  /** These hold places in `words`. */
  private readonly code: Int32Array;
  private readonly own: number[] = [];
  private readonly borrowed: { readonly place: number; readonly source: Source<Owner> }[] = [];
  private readonly uncontracted: number[] = [];
  private readonly capabilities: readonly Capability[];
  /** False if the function uses something that has no source. Then it can't be copied. */
  readonly isWhole: boolean = true;

  /** The draft holds the one function. `given` must cover the variables and the functions that it names. */
  constructor(draft: Owner, given: readonly Source<Owner>[], functions: readonly Id[]) {
    const { code, decorations, capabilities } = draft.m;
    this.capabilities = [...capabilities];
    const sources = sourcesIn(draft, given, functions);
    const places = new Map<number, number>();
    this.code = code.data.slice(0, code.length).map((word) => {
      if (!places.has(word)) places.set(word, this.words.push(word) - 1);
      return places.get(word) as number;
    });
    for (const [word, place] of places) {
      const source = sources.get(word);
      if (source) this.borrowed.push({ place, source });
      else if (sources.has(word)) this.isWhole = false;
      else if (word >= FIRST_DRAFT_ID) this.own.push(place);
    }
    for (const { opcode, operands } of decorations.instructions()) {
      if (opcode === SpvOp.Decorate && operands[1] === Decoration.NoContraction) {
        this.uncontracted.push(places.get(operands[0]) as number);
      }
    }
  }

  copyInto(owner: Owner): void {
    const { m } = owner;
    const { code, words } = this;
    for (const { place, source } of this.borrowed) words[place] = source(owner);
    for (const place of this.own) words[place] = m.newId();
    for (const place of this.uncontracted) m.forbidContraction(words[place]);
    for (const capability of this.capabilities) m.require(capability);
    const at = m.code.extend(code.length);
    const { data } = m.code;
    for (let index = 0; index < code.length; index++) data[at + index] = words[code[index]];
  }
}

/** Has an entry for all that the draft declares outside its function, with a source where there is one. */
function sourcesIn<Owner extends HasModule>(
  draft: Owner,
  given: readonly Source<Owner>[],
  functions: readonly Id[],
): Map<Id, Source<Owner> | undefined> {
  const sources = new Map<Id, Source<Owner> | undefined>(functions.map((id) => [id, undefined]));
  const declarations = draft.m.globals.instructions();
  for (const source of given) sources.set(source(draft), source);
  const kinds = new Map<Id, Kind>();
  for (let kind = Kind.Bool; kind <= Kind.Void; kind++) {
    kinds.set(draft.m.type(kind), kind);
    sources.set(draft.m.type(kind), ({ m }) => m.type(kind));
  }
  for (const { opcode, operands } of declarations) {
    const isType = opcode < SpvOp.ConstantTrue;
    const [id] = operands.splice(isType ? 0 : 1, 1);
    if (!sources.has(id)) sources.set(id, sourceOf(opcode, operands, kinds.get(operands[0]), sources));
  }
  return sources;
}

/** `operands` lack the result. `kind` is the first one's, which in a constant is its type. */
function sourceOf<Owner extends HasModule>(
  opcode: SpvOp,
  operands: readonly number[],
  kind: Kind | undefined,
  sources: ReadonlyMap<Id, Source<Owner> | undefined>,
): Source<Owner> | undefined {
  if (kind !== undefined && opcode === SpvOp.Constant) {
    const [, low, high] = operands;
    return high === undefined ? ({ m }) => m.constant(low, kind) : ({ m }) => m.wideConstant(low, high, kind);
  }
  if (opcode === SpvOp.ConstantTrue || opcode === SpvOp.ConstantFalse) {
    return ({ m }) => m.constant(Number(opcode === SpvOp.ConstantTrue), Kind.Bool);
  }
  if (operands.some((word) => word >= FIRST_DRAFT_ID && !sources.get(word))) return undefined;
  const parts = operands.map((word) => sources.get(word) ?? ((): number => word));
  switch (opcode) {
    case SpvOp.TypePointer:
      return (owner) => owner.m.pointerTo(operands[0], parts[1](owner));
    case SpvOp.TypeFunction:
    case SpvOp.TypeVector:
    case SpvOp.TypeStruct:
      return (owner) => owner.m.sharedType(opcode, ...parts.map((part) => part(owner)));
    case SpvOp.ConstantComposite:
    case SpvOp.ConstantNull:
      return (owner) => owner.m.global(opcode, parts[0](owner), ...parts.slice(1).map((part) => part(owner)));
    default:
      return undefined;
  }
}
