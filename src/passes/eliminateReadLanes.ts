import { Copier } from "../ir/copier.js";
import type { Fn } from "../ir/fn.js";
import type { Block } from "../ir/graph.js";
import { liveValues } from "../ir/liveness.js";
import { Op, Type, type Value } from "../ir/operations.js";
import { byteTable } from "../ir/sideTables.js";
import { type OpSet, opSet } from "../ir/valueMap.js";

const LANES = 64;
const READS: OpSet = opSet([Op.ReadLane]);

/**
 * Gives `readLane` the scalar that `writeLane` put there, so that SGPRs spilled into a VGPR's lanes are SSA values again.
 *
 * Both ignore EXEC, so a constant lane of a register is a variable like any other, and gets phis of its own. Any other
 * write to the register ends the search, and what is left of the read stays.
 */
export function eliminateReadLanes(fn: Fn): Fn | undefined {
  if (!fn.contains(Op.WriteLane)) return undefined;
  const live = liveValues(fn);
  const spills = new Spills(fn);
  let changes = false;
  for (let value = 0 as Value; value < fn.size; value++) {
    if (live[value] && spills.isReadBy(value)) {
      spills.trace(fn.operand(value, 0), fn.immediate(fn.operand(value, 1)));
      changes = true;
    }
  }
  return changes ? new SpillReader(fn, live, spills).run() : undefined;
}

class Spills {
  /** The lanes that are needed of each register phi. */
  readonly phiLanes: Map<Value, Set<number>> = new Map();
  private readonly holdsSpill: Uint8Array;
  private readonly origins: Map<number, Value> = new Map();

  constructor(private readonly fn: Fn) {
    this.holdsSpill = byteTable(fn.size);
    for (let changed = true; changed; ) {
      changed = false;
      for (let value = 0 as Value; value < fn.size; value++) {
        if (this.holdsSpill[value] || !(this.isSpill(value) || this.mergesSpill(value))) continue;
        this.holdsSpill[value] = 1;
        changed = true;
      }
    }
  }

  isReadBy(value: Value): boolean {
    const { fn } = this;
    return (
      fn.op(value) === Op.ReadLane && this.holdsSpill[fn.operand(value, 0)] === 1 && fn.isConstant(fn.operand(value, 1))
    );
  }

  isSpill(value: Value): boolean {
    return this.fn.op(value) === Op.WriteLane && this.fn.isConstant(this.fn.operand(value, 2));
  }

  /** The register's version that last changed the lane: a write to that lane, a phi, or anything else. */
  origin(register: Value, lane: number): Value {
    const { fn, origins } = this;
    const passed: Value[] = [];
    let value = register;
    while (this.isSpill(value) && fn.immediate(fn.operand(value, 2)) !== lane) {
      passed.push(value);
      value = origins.get(value * LANES + lane) ?? fn.operand(value, 0);
    }
    for (const version of passed) origins.set(version * LANES + lane, value);
    return value;
  }

  trace(register: Value, lane: number): void {
    const { fn, phiLanes } = this;
    const work = [register];
    while (work.length > 0) {
      const phi = this.origin(work.pop() as Value, lane);
      if (fn.op(phi) !== Op.Phi || !this.holdsSpill[phi] || phiLanes.get(phi)?.has(lane)) continue;
      phiLanes.set(phi, (phiLanes.get(phi) ?? new Set<number>()).add(lane));
      for (let index = 0; index < fn.operandCount(phi); index++) work.push(fn.operand(phi, index));
    }
  }

  private mergesSpill(value: Value): boolean {
    const { fn } = this;
    if (fn.op(value) !== Op.Phi) return false;
    for (let index = 0; index < fn.operandCount(value); index++)
      if (this.holdsSpill[fn.operand(value, index)]) return true;
    return false;
  }
}

/** A lane's phi has a negative key, the complement of `phi * LANES + lane`. */
class SpillReader extends Copier {
  protected override rewritten: OpSet = READS;

  private readonly lanePhis: Map<number, Value> = new Map();

  constructor(
    from: Fn,
    live: Uint8Array,
    private readonly spills: Spills,
  ) {
    super(from, from.wave, live);
  }

  protected override declarePhis(block: Block): void {
    super.declarePhis(block);
    for (let phi = this.from.first(block); this.from.op(phi) === Op.Phi; phi++) {
      for (const lane of this.spills.phiLanes.get(phi) ?? []) this.declarePhi(~(phi * LANES + lane), Type.Word);
    }
  }

  protected override phiOperand(key: number, index: number): Value {
    if (key >= 0) return super.phiOperand(key, index);
    return this.read(this.from.operand(Math.floor(~key / LANES) as Value, index), ~key % LANES);
  }

  protected override definePhi(key: number, value: Value): void {
    if (key >= 0) super.definePhi(key, value);
    else {
      this.lanePhis.set(~key, value);
      this.assume(value, true, -1);
    }
  }

  protected override rewrite(value: Value): Value {
    const { from } = this;
    if (!this.spills.isReadBy(value)) return this.copy(value);
    return this.read(from.operand(value, 0), from.immediate(from.operand(value, 1)));
  }

  private read(register: Value, lane: number): Value {
    const origin = this.spills.origin(register, lane);
    if (this.spills.isSpill(origin)) return this.operand(origin, 1);
    const phi = this.lanePhis.get(origin * LANES + lane);
    return phi ?? this.b.make(Op.ReadLane, Type.Word, 0, this.map(origin), this.b.constant(lane));
  }
}
