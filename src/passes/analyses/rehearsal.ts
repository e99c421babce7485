import type { Size3 } from "../../guest/shader.js";
import { bytesOf, Space } from "../../ir/access.js";
import { type Fn, isMemoryAccess } from "../../ir/fn.js";
import { type Block, ENTRY, NO_BLOCK } from "../../ir/graph.js";
import { InputKind, inputIndexOf, inputKindOf } from "../../ir/inputs.js";
import { NO_VALUE, Op, operation, type Value, wideResult } from "../../ir/operations.js";
import { byteTable, intTable } from "../../ir/sideTables.js";

/** A rehearsal gives up after this many values, for all threads together. */
const MAX_STEPS = 1 << 19;

/** Hears what a rehearsed thread does, in order. */
export interface Audience {
  /** The thread passes a barrier, or a value before which all threads could meet at one. */
  reach(value: Value): void;
  /** The thread may make this access to LDS. */
  access(address: number, bytes: number, writes: boolean): void;
}

/** The operations before which threads may be given a barrier. A vote or a fence stands just before an `if`. */
export function mayFollowBarrier(op: Op): boolean {
  return op === Op.Any || op === Op.Fence || isMemoryAccess(op);
}

/** For each block, its barriers, fences and accesses to LDS, and what their addresses and masks and all branches are made of. */
function findScript(fn: Fn, live: Uint8Array): Value[][] {
  const isNeeded = byteTable(fn.size);
  const work: Value[] = [];
  const need = (value: Value): void => {
    if (!isNeeded[value]) work.push(value);
    isNeeded[value] = 1;
  };
  const script: Value[][] = [];
  for (let block = ENTRY; block < fn.graph.size; block++) {
    script.push([]);
    if (fn.op(fn.terminator(block)) === Op.Branch) need(fn.terminator(block));
  }
  for (const value of fn.landmarks) {
    const op = fn.op(value);
    if (live[value] && (op === Op.Barrier || op === Op.Fence || fn.accesses(value, Space.Lds))) need(value);
  }
  for (const value of work) {
    const count = fn.accesses(value, Space.Lds) ? 2 : fn.operandCount(value);
    const isOpaque =
      fn.op(value) >= Op.FirstDefined || (isMemoryAccess(fn.op(value)) && !fn.accesses(value, Space.Lds));
    for (let index = 0; index < count && !isOpaque; index++) need(fn.operand(value, index));
  }
  for (let value = 0 as Value; value < fn.size; value++) {
    if (isNeeded[value] && !fn.isConstant(value) && fn.op(value) !== Op.Branch) script[fn.block(value)].push(value);
  }
  return script;
}

/**
 * Runs one thread at a time on its ids alone, to find which bytes of LDS it touches. All that comes from memory or from
 * the launch is unknown. After a branch on that, the thread is taken to run every block up to where the paths meet.
 */
export class Rehearsal {
  private readonly script: Value[][];
  private readonly known: Uint8Array;
  private readonly lows: Int32Array;
  private readonly highs: Int32Array;
  private readonly regions: Map<Block, Block[]> = new Map();
  private readonly incoming: number[] = [];
  private steps = 0;
  private thread = 0;

  constructor(
    private readonly fn: Fn,
    live: Uint8Array,
    private readonly split: Uint8Array,
    private readonly size: Size3,
    private readonly audience: Audience,
  ) {
    this.script = findScript(fn, live);
    this.known = byteTable(fn.size);
    this.lows = intTable(fn.size);
    this.highs = intTable(fn.size);
    for (let value = 0 as Value; value < fn.size; value++)
      if (fn.isConstant(value)) this.give(value, fn.immediate(value));
  }

  /** Returns whether it could follow the thread to its end. */
  run(thread: number): boolean {
    const { fn } = this;
    const { graph } = fn;
    this.thread = thread;
    for (let block = ENTRY, edge = -1; this.runBlock(block, edge, true); ) {
      if (graph.successorCount(block) === 0) return true;
      const condition = fn.operand(fn.terminator(block), 0);
      if (this.known[condition]) {
        const slot = condition === NO_VALUE || this.lows[condition] ? 0 : 1;
        edge = graph.phiIndex(block, slot);
        block = graph.successor(block, slot);
      } else {
        const join = graph.postDominator(block);
        if (join === NO_BLOCK || !this.regionAfter(block, join).every((inside) => this.runBlock(inside, -1, false)))
          break;
        edge = -1;
        block = join;
      }
    }
    return false;
  }

  private regionAfter(branch: Block, join: Block): Block[] {
    const { graph } = this.fn;
    let region = this.regions.get(branch);
    if (region === undefined) {
      const found = new Set([graph.successor(branch, 0), graph.successor(branch, 1)]);
      for (const block of found) {
        for (let slot = 0; slot < graph.successorCount(block) && block !== join; slot++)
          found.add(graph.successor(block, slot));
      }
      region = [...found].filter((block) => block !== join).sort((x, y) => x - y);
      this.regions.set(branch, region);
    }
    return region;
  }

  /** `edge` says which operands the phis take, or is -1 if that is unknown. */
  private runBlock(block: Block, edge: number, isCertain: boolean): boolean {
    const { audience, fn, known, lows } = this;
    const values = this.script[block];
    this.steps += values.length + 1;
    const canMeet = isCertain && !this.split[block];
    for (let at = this.runPhis(values, edge); at < values.length; at++) {
      const value = values[at];
      const op = fn.op(value);
      const isAccess = fn.accesses(value, Space.Lds);
      if (canMeet && (op === Op.Barrier || mayFollowBarrier(op))) audience.reach(value);
      if (op === Op.Barrier && !canMeet) return false;
      if (!isAccess) this.evaluate(value, op);
      else if (!this.is(fn.operand(value, 0), 0)) {
        const address = fn.operand(value, 1);
        if (!known[address]) return false;
        // An atomic ignores the low bits of its address.
        const start = op === Op.Atomic ? lows[address] & -bytesOf(fn.access(value)) : lows[address];
        audience.access(start, bytesOf(fn.access(value)), op !== Op.Load);
      }
    }
    return this.steps < MAX_STEPS;
  }

  /** They all read before any is written. Returns how many there are. */
  private runPhis(values: readonly Value[], edge: number): number {
    const { fn, highs, incoming, known, lows } = this;
    let count = 0;
    for (; count < values.length && fn.op(values[count]) === Op.Phi; count++) {
      const operand = fn.operand(values[count], Math.max(edge, 0));
      incoming[3 * count] = edge < 0 ? 0 : known[operand];
      incoming[3 * count + 1] = lows[operand];
      incoming[3 * count + 2] = highs[operand];
    }
    for (let phi = 0; phi < count; phi++) {
      this.give(values[phi], incoming[3 * phi + 1], incoming[3 * phi + 2]);
      known[values[phi]] = incoming[3 * phi];
    }
    return count;
  }

  private evaluate(value: Value, op: Op): void {
    const { fn, highs, known, lows } = this;
    const x = fn.operand(value, 0);
    const y = fn.operand(value, 1);
    const z = fn.operand(value, 2);
    const decisive = op === Op.Either ? 1 : 0;
    known[value] = 0;
    if (op === Op.Input) this.input(value);
    else if (op === Op.Any) this.take(value, x);
    else if (op === Op.Select && known[x]) this.take(value, lows[x] ? y : z);
    else if ((op === Op.Both || op === Op.Either) && (this.is(x, decisive) || this.is(y, decisive)))
      this.give(value, decisive);
    else if (op < Op.FirstDefined && known[x] && known[y] && known[z]) {
      const lane = this.thread % fn.wave;
      const { evaluate } = operation(op);
      if (op === Op.LaneBit) this.give(value, (lows[lane < 32 ? x : y] >> lane) & 1);
      else if (evaluate)
        this.give(value, evaluate(lows[x], lows[y], lows[z], 0, highs[x], highs[y], highs[z]), wideResult.high);
    }
  }

  private input(value: Value): void {
    const { fn, size, thread } = this;
    const axis = inputIndexOf(fn.immediate(value));
    const kind = inputKindOf(fn.immediate(value));
    if (kind === InputKind.HasThread) this.give(value, 1);
    else if (kind === InputKind.LaneId) this.give(value, thread % fn.wave);
    else if (kind === InputKind.WaveIndex) this.give(value, thread / fn.wave);
    else if (kind === InputKind.ThreadId) {
      this.give(value, Math.floor(thread / (axis > 0 ? size[0] : 1) / (axis > 1 ? size[1] : 1)) % size[axis]);
    }
  }

  private is(value: Value, truth: number): boolean {
    return this.known[value] === 1 && this.lows[value] === truth;
  }

  private take(value: Value, source: Value): void {
    if (this.known[source]) this.give(value, this.lows[source], this.highs[source]);
  }

  private give(value: Value, low: number, high: number = 0): void {
    this.known[value] = 1;
    this.lows[value] = low;
    this.highs[value] = high;
  }
}
