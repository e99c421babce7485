import { enlarged, intTable } from "./sideTables.js";

/** A boolean function of the variables. Equal functions are equal numbers. */
export type Formula = number & { readonly brand: "Formula" };

export const FALSE = 0 as Formula;
export const TRUE = 1 as Formula;

const enum Field {
  Level,
  Low,
  High,
  Size,
  Stride,
}

const CACHE_SLOTS = 1 << 9;
/** Stands for the third operand in the cache entries of `forget`. */
const FORGET = -1;

function hashOf(x: number, y: number, z: number): number {
  const mixed = Math.imul(x ^ Math.imul(y, 0x85eb_ca6b) ^ Math.imul(z, 0xc2b2_ae35), 0x9e37_79b1);
  return mixed >>> 9;
}

/**
 * Reduced ordered binary decision diagrams. Newer variables have higher levels and lie nearer the root, so narrowing a
 * mask by a new condition adds one node, and forgetting what happened after some point touches only the top.
 *
 * The operations recurse over a formula. Callers bound that by giving up on formulas whose `size` is large.
 */
export class Bdd {
  variables = 0;
  nodeCount = 2;
  private nodes: Int32Array = intTable(64 * Field.Stride);
  private table: Int32Array = intTable(128);
  private readonly cache: Int32Array = intTable(4 * CACHE_SLOTS);

  constructor() {
    this.nodes[FALSE * Field.Stride + Field.Level] = -1;
    this.nodes[TRUE * Field.Stride + Field.Level] = -1;
  }

  /** Starts numbering variables again. The nodes so far stay valid, since they are only structure. */
  restart(): void {
    this.variables = 0;
  }

  newVariable(): Formula {
    return this.variable(this.variables++);
  }

  variable(level: number): Formula {
    return this.node(level, FALSE, TRUE);
  }

  /** The level of the newest variable that the formula depends on, or -1. */
  level(f: Formula): number {
    return this.nodes[f * Field.Stride + Field.Level];
  }

  low(f: Formula): Formula {
    return this.nodes[f * Field.Stride + Field.Low] as Formula;
  }

  high(f: Formula): Formula {
    return this.nodes[f * Field.Stride + Field.High] as Formula;
  }

  /** The nodes that the formula would have as a tree, which bounds the work of any walk over it. */
  size(f: Formula): number {
    return this.nodes[f * Field.Stride + Field.Size];
  }

  not(f: Formula): Formula {
    return this.choose(f, FALSE, TRUE);
  }

  and(f: Formula, g: Formula): Formula {
    return this.choose(f, g, FALSE);
  }

  andNot(f: Formula, g: Formula): Formula {
    return this.choose(g, FALSE, f);
  }

  or(f: Formula, g: Formula): Formula {
    return this.choose(f, TRUE, g);
  }

  xor(f: Formula, g: Formula): Formula {
    return this.choose(f, this.not(g), g);
  }

  implies(f: Formula, g: Formula): boolean {
    return this.and(f, g) === f;
  }

  /** If `f` then `g` else `h`. */
  choose(f: Formula, g: Formula, h: Formula): Formula {
    if (f === TRUE || g === h) return g;
    if (f === FALSE) return h;
    return (g === TRUE || g === f) && (h === FALSE || h === f) ? f : this.split(f, g, h);
  }

  /** Apart from the plain cases, which are most, so that those need no call. */
  private split(f: Formula, g: Formula, h: Formula): Formula {
    const { cache } = this;
    const slot = 4 * (hashOf(f, g, h) & (CACHE_SLOTS - 1));
    if (cache[slot] === f && cache[slot + 1] === g && cache[slot + 2] === h) return cache[slot + 3] as Formula;
    const top = Math.max(this.level(f), this.level(g), this.level(h));
    const low = this.choose(this.lowAt(f, top), this.lowAt(g, top), this.lowAt(h, top));
    const high = this.choose(this.highAt(f, top), this.highAt(g, top), this.highAt(h, top));
    return this.remember(slot, f, g, h, this.node(top, low, high));
  }

  /** Where `f` can hold for some values of the variables from `level` up. */
  forget(f: Formula, level: number): Formula {
    if (this.level(f) < level) return f;
    const { cache } = this;
    const slot = 4 * (hashOf(f, level, FORGET) & (CACHE_SLOTS - 1));
    if (cache[slot] === f && cache[slot + 1] === level && cache[slot + 2] === FORGET) return cache[slot + 3] as Formula;
    return this.remember(
      slot,
      f,
      level,
      FORGET,
      this.or(this.forget(this.low(f), level), this.forget(this.high(f), level)),
    );
  }

  /** `f` with one variable fixed. */
  restrict(f: Formula, level: number, holds: boolean): Formula {
    if (this.level(f) < level) return f;
    if (this.level(f) === level) return holds ? this.high(f) : this.low(f);
    return this.node(
      this.level(f),
      this.restrict(this.low(f), level, holds),
      this.restrict(this.high(f), level, holds),
    );
  }

  private lowAt(f: Formula, level: number): Formula {
    return this.level(f) === level ? this.low(f) : f;
  }

  private highAt(f: Formula, level: number): Formula {
    return this.level(f) === level ? this.high(f) : f;
  }

  private remember(slot: number, x: number, y: number, z: number, result: Formula): Formula {
    const { cache } = this;
    cache[slot] = x;
    cache[slot + 1] = y;
    cache[slot + 2] = z;
    cache[slot + 3] = result;
    return result;
  }

  private slotFor(level: number, low: Formula, high: Formula): number {
    const { table } = this;
    let slot = hashOf(level, low, high) & (table.length - 1);
    for (; table[slot] !== 0; slot = (slot + 1) & (table.length - 1)) {
      const known = table[slot] as Formula;
      if (this.level(known) === level && this.low(known) === low && this.high(known) === high) break;
    }
    return slot;
  }

  private node(level: number, low: Formula, high: Formula): Formula {
    if (low === high) return low;
    const slot = this.slotFor(level, low, high);
    if (this.table[slot] !== 0) return this.table[slot] as Formula;
    const made = this.nodeCount++ as Formula;
    const at = made * Field.Stride;
    if (at === this.nodes.length) this.nodes = enlarged(this.nodes);
    this.nodes[at + Field.Level] = level;
    this.nodes[at + Field.Low] = low;
    this.nodes[at + Field.High] = high;
    this.nodes[at + Field.Size] = Math.min(1 + this.size(low) + this.size(high), 1 << 24);
    this.table[slot] = made;
    if (2 * this.nodeCount > this.table.length) {
      this.table = intTable(4 * this.table.length);
      for (let f = 2 as Formula; f <= made; f++) this.table[this.slotFor(this.level(f), this.low(f), this.high(f))] = f;
    }
    return made;
  }
}
