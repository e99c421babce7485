import { PairMap } from "../ir/pairMap.js";
import { SpvOp } from "./constants.js";
import type { Declared, Kind, Module } from "./module.js";
import type { Id } from "./words.js";

export const NO_CONTROL = 0;
export const DONT_UNROLL = 2;

export interface OpenLoop {
  readonly value: Id;
  close(next: Id, again: Id): void;
}

/** Writes functions and the constructs in them. It knows the open block, so phis name the block that really branched. */
export class Functions {
  /** The block that instructions now go into. */
  label: Id = 0;
  /** The ids from this one up were made since the block was opened. */
  private firstInBlock: Id = 0;
  private readonly inBlock: PairMap = new PairMap();
  /** Of all functions, written or not. */
  readonly ids: Id[] = [];
  private readonly writers: ((id: Id) => void)[] = [];

  constructor(private readonly m: Module) {}

  /** Gives the id of a function at once. `write` writes all of it, after the one in progress. */
  later(write: (id: Id) => void): Id {
    const id = this.m.newId();
    this.ids.push(id);
    this.writers.push(write);
    return id;
  }

  /** `body` writes the function from its first label on. */
  write(id: Id, result: Kind, parameters: readonly Kind[], body: (parameters: Id[]) => void): void {
    const { m } = this;
    const types = parameters.map((kind) => m.type(kind));
    const signature = m.sharedType(SpvOp.TypeFunction, m.type(result), ...types);
    m.code.add(SpvOp.Function, m.type(result), id, NO_CONTROL, signature);
    body(types.map((type) => m.op(SpvOp.FunctionParameter, type)));
    m.code.add(SpvOp.FunctionEnd);
  }

  queue(result: Kind, parameters: readonly Kind[], body: (parameters: Id[]) => void): Id {
    return this.later((id) => this.write(id, result, parameters, body));
  }

  /** The same, but only the first time that the key is asked for. */
  declare(
    group: Declared,
    key: number,
    result: Kind,
    parameters: readonly Kind[],
    body: (parameters: Id[]) => void,
  ): Id {
    return this.m.once(group, key, () => this.queue(result, parameters, body));
  }

  writeAll(): void {
    for (let index = 0; index < this.ids.length; index++) this.writers[index](this.ids[index]);
  }

  open(label: Id = this.m.newId()): void {
    this.m.code.add(SpvOp.Label, label);
    this.label = label;
    this.firstInBlock = this.m.bound;
  }

  /** Gives what `make` gave for the two ids, if that was in the open block. */
  onceInBlock(first: Id, second: Id, make: () => Id): Id {
    const known = this.inBlock.get(first, second);
    if (known >= this.firstInBlock) return known;
    const id = make();
    this.inBlock.set(first, second, id);
    return id;
  }

  when(condition: Id, body: () => void): void {
    const { m } = this;
    const then = m.newId();
    const merge = m.newId();
    m.code.add(SpvOp.SelectionMerge, merge, NO_CONTROL);
    m.code.add(SpvOp.BranchConditional, condition, then, merge);
    this.open(then);
    body();
    m.code.add(SpvOp.Branch, merge);
    this.open(merge);
  }

  /** What `body` gives where the condition holds, and elsewhere `otherwise`. */
  choose(condition: Id, type: Id, body: () => Id, otherwise: Id): Id {
    const before = this.label;
    let result = otherwise;
    let end = before;
    this.when(condition, () => {
      result = body();
      end = this.label;
    });
    return this.m.op(SpvOp.Phi, type, result, end, otherwise, before);
  }

  /** Opens a loop that carries one value. Its body runs at least once, so what it makes can be used afterwards. */
  openLoop(type: Id, first: Id): OpenLoop {
    const { m } = this;
    const [before, header, body, latch, merge, value] = [
      this.label,
      m.newId(),
      m.newId(),
      m.newId(),
      m.newId(),
      m.newId(),
    ];
    m.code.add(SpvOp.Branch, header);
    this.open(header);
    const phi = m.code.blank(SpvOp.Phi, 6);
    m.code.add(SpvOp.LoopMerge, merge, latch, NO_CONTROL);
    m.code.add(SpvOp.Branch, body);
    this.open(body);
    const close = (next: Id, again: Id): void => {
      m.code.data.set([type, value, first, before, next, latch], phi);
      m.code.add(SpvOp.BranchConditional, again, latch, merge);
      this.open(latch);
      m.code.add(SpvOp.Branch, header);
      this.open(merge);
    };
    return { value, close };
  }
}
