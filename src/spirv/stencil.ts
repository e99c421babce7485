/**
 * A function's SPIR-V differs between modules only in its ids. So one that many modules hold is written once, in a draft
 * module, and from then on copied with other ids.
 */

import { type Capability, Decoration, SpvOp } from "./constants.js";
import { Kind, type Module } from "./module.js";
import type { Id } from "./words.js";

/** A draft's ids start here, which tells them from the other words of its code. */
export const FIRST_DRAFT_ID: Id = 1 << 28;

/** Gives any module's id for a variable or a function, and declares it there if need be. */
export type Source<Owner> = (owner: Owner) => Id;

interface HasModule {
  readonly m: Module;
}

/** How a module finds its id for one of the draft's. A step is this, a count, and that many operands. */
const enum Step {
  /** Takes the place of its source. */
  Given,
  /** Takes the kind. */
  Type,
  /** These take the kind and the bits. */
  Constant,
  WideConstant,
  /** These take the storage class or the opcode, and then words of the stencil, by their places. */
  Pointer,
  OtherType,
  OtherConstant,
}

/** A step and its operands. */
type Recipe = readonly number[];

/** It lies in a few arrays of words, which are much quicker to go through than an object for each id. */
export class Stencil<Owner extends HasModule> {
  /** Each distinct word: the ids that `steps` find, the function's own, and all that stay as they are. */
  private readonly words: Int32Array;
  private readonly steps: Int32Array;
  private readonly ownIds: number;
  /** These two hold places in `words`. */
  private readonly code: Int32Array;
  private readonly uncontracted: Int32Array;

  private constructor(
    m: Module,
    ids: readonly Id[],
    borrowed: ReadonlyMap<Id, Recipe>,
    private readonly given: readonly Source<Owner>[],
    private readonly capabilities: readonly Capability[],
  ) {
    const code = m.code.data.subarray(0, m.code.length);
    const places = new Map<number, number>();
    const placeOf = (word: number): number => {
      if (!places.has(word)) places.set(word, places.size);
      return places.get(word) as number;
    };
    for (const id of borrowed.keys()) placeOf(id);
    for (const id of ids) placeOf(id);
    this.ownIds = places.size - borrowed.size;
    this.code = code.map(placeOf);
    this.uncontracted = Int32Array.from(uncontractedIn(m), placeOf);
    const steps = [...borrowed.values()].flatMap(([step, first, ...rest]) => {
      return [step, 1 + rest.length, first, ...(step >= Step.Pointer ? rest.map(placeOf) : rest)];
    });
    this.steps = Int32Array.from(steps);
    this.words = Int32Array.from(places.keys());
  }

  /** From a draft that holds one function. Gives null if that names a variable or a function that isn't `given`. */
  static cut<Owner extends HasModule>(
    draft: Owner,
    given: readonly Source<Owner>[],
    functions: readonly Id[],
  ): Stencil<Owner> | null {
    const { m } = draft;
    const capabilities = [...m.capabilities];
    const recipes = recipesIn(draft, given, functions);
    // Each comes after those that it is made of.
    const borrowed = new Map<Id, Recipe>();
    const borrow = (word: number): boolean => {
      const recipe = recipes.get(word);
      if (recipe === undefined) return true;
      if (recipe === null || (recipe[0] >= Step.Pointer && !recipe.every(borrow))) return false;
      borrowed.set(word, recipe);
      return true;
    };
    const ids = [...new Set(m.code.data.subarray(0, m.code.length))].filter((word) => word >= FIRST_DRAFT_ID);
    return ids.every(borrow) ? new Stencil(m, ids, borrowed, given, capabilities) : null;
  }

  copyInto(owner: Owner): void {
    const { m } = owner;
    const { code, steps, uncontracted, words } = this;
    let place = 0;
    for (let at = 0; at < steps.length; at += 2 + steps[at + 1]) words[place++] = this.find(owner, at);
    for (const end = place + this.ownIds; place < end; place++) words[place] = m.newId();
    for (let at = 0; at < uncontracted.length; at++) m.forbidContraction(words[uncontracted[at]]);
    for (const capability of this.capabilities) m.require(capability);
    const start = m.code.extend(code.length);
    const { data } = m.code;
    for (let at = 0; at < code.length; at++) data[start + at] = words[code[at]];
  }

  private find(owner: Owner, at: number): Id {
    const { m } = owner;
    const { steps, words } = this;
    const first = steps[at + 2];
    switch (steps[at] as Step) {
      case Step.Given:
        return this.given[first](owner);
      case Step.Type:
        return m.type(first);
      case Step.Constant:
        return m.constant(steps[at + 3], first);
      case Step.WideConstant:
        return m.wideConstant(steps[at + 3], steps[at + 4], first);
      case Step.Pointer:
        return m.pointerTo(first, words[steps[at + 3]]);
      case Step.OtherType:
        return m.shared(first, undefined, this.operands(at, 1));
      case Step.OtherConstant:
        return m.shared(first, words[steps[at + 3]], this.operands(at, 2));
    }
  }

  private operands(at: number, from: number): number[] {
    const { steps, words } = this;
    const operands: number[] = [];
    for (let index = from; index < steps[at + 1]; index++) operands.push(words[steps[at + 2 + index]]);
    return operands;
  }
}

function uncontractedIn({ decorations }: Module): Id[] {
  return decorations
    .instructions()
    .filter(({ opcode, operands }) => opcode === SpvOp.Decorate && operands[1] === Decoration.NoContraction)
    .map(({ operands }) => operands[0]);
}

/** For all that a draft declares outside its function. It is null for what no other module can find. */
function recipesIn<Owner extends HasModule>(
  draft: Owner,
  given: readonly Source<Owner>[],
  functions: readonly Id[],
): Map<Id, Recipe | null> {
  const { m } = draft;
  const recipes = new Map<Id, Recipe | null>();
  const declarations = m.globals.instructions();
  const kinds = new Map<Id, Kind>();
  for (let kind = Kind.Bool; kind <= Kind.Void; kind++) kinds.set(m.type(kind), kind);
  for (const { opcode, operands } of declarations) {
    const [id] = operands.splice(opcode < SpvOp.ConstantTrue ? 0 : 1, 1);
    recipes.set(id, recipeOf(opcode, operands, kinds));
  }
  for (const id of functions) recipes.set(id, null);
  for (const [id, kind] of kinds) recipes.set(id, [Step.Type, kind]);
  for (const [place, source] of given.entries()) recipes.set(source(draft), [Step.Given, place]);
  return recipes;
}

/** `operands` lack the result. */
function recipeOf(opcode: SpvOp, operands: readonly number[], kinds: ReadonlyMap<Id, Kind>): Recipe | null {
  switch (opcode) {
    case SpvOp.ConstantTrue:
    case SpvOp.ConstantFalse:
      return [Step.Constant, Kind.Bool, Number(opcode === SpvOp.ConstantTrue)];
    case SpvOp.Constant: {
      const [type, ...bits] = operands;
      const kind = kinds.get(type);
      return kind === undefined ? null : [bits.length > 1 ? Step.WideConstant : Step.Constant, kind, ...bits];
    }
    case SpvOp.TypePointer:
      return [Step.Pointer, ...operands];
    case SpvOp.TypeFunction:
    case SpvOp.TypeVector:
    case SpvOp.TypeStruct:
      return [Step.OtherType, opcode, ...operands];
    case SpvOp.ConstantComposite:
    case SpvOp.ConstantNull:
      return [Step.OtherConstant, opcode, ...operands];
    default:
      return null;
  }
}
