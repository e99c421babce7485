import { Operand } from "../operand.js";
import { join, Kind, SPILLED, sortedSet, UNKNOWN, upTo, type Value, type Widening } from "./values.js";

export const SCALAR_REGISTERS = Operand.Zero;

/** What a compare left in SCC: `register <= most` exactly when SCC equals `whenScc`. */
export interface Guard {
  readonly register: number;
  readonly most: number;
  readonly whenScc: boolean;
}

/** Lanes are kept in vector registers, by their operand number, and in slots of the stack, numbered from here. */
export const FIRST_STACK_SLOT = 512;
export const NOWHERE = -1;

/** For each place that holds spills, the value in each lane. Never changed in place, so states share it. */
type Lanes = ReadonlyMap<number, readonly (Value | undefined)[]>;

const NO_LANES: Lanes = new Map();

/** What is known at one place in the code. */
export class State {
  guard: Guard | undefined;

  constructor(
    readonly registers: Value[],
    /** The entries of the called functions that this place is part of. Empty in the shader's own body. */
    public functions: readonly number[],
    public lanes: Lanes = NO_LANES,
  ) {}

  copy(): State {
    const copy = new State(this.registers.slice(), this.functions, this.lanes);
    copy.guard = this.guard;
    return copy;
  }

  set(register: number, value: Value): void {
    if (register === Operand.Null) return;
    this.registers[register] = value;
    if (this.guard?.register === register) this.guard = undefined;
  }

  /** A register's value, given that SCC is `scc`. */
  given(scc: boolean, register: number): Value {
    const { guard } = this;
    const value = this.registers[register];
    if (guard?.register !== register || guard.whenScc !== scc) return value;
    const bounded = upTo(guard.most);
    const isTighter = value.kind === Kind.Numbers && value.values.every((x) => x >>> 0 <= guard.most);
    return isTighter || bounded === UNKNOWN ? value : bounded;
  }

  readLane(vgpr: number, lane: number): Value {
    return this.lanes.get(vgpr)?.[lane] ?? SPILLED;
  }

  writeLane(vgpr: number, lane: number, value: Value): void {
    const lanes = this.lanes.get(vgpr)?.slice() ?? [];
    lanes[lane] = value;
    this.lanes = new Map(this.lanes).set(vgpr, lanes);
  }

  forgetLanes(vgpr: number): void {
    if (!this.lanes.has(vgpr)) return;
    const lanes = new Map(this.lanes);
    lanes.delete(vgpr);
    this.lanes = lanes;
  }

  copyLanes(to: number, from: number): void {
    const lanes = this.lanes.get(from);
    if (lanes && to !== NOWHERE) this.lanes = new Map(this.lanes).set(to, lanes);
    else this.forgetLanes(to);
  }

  forgetStack(): void {
    for (const place of this.lanes.keys()) if (place >= FIRST_STACK_SLOT) this.forgetLanes(place);
  }

  /** Makes this state cover `other` too, and tells whether that changed it. */
  absorb(other: State, widening: Widening): boolean {
    let changed = joinAll(this.registers, other.registers, widening);
    if (this.guard && !sameGuard(this.guard, other.guard)) {
      this.guard = undefined;
      changed = true;
    }
    if (other.functions !== this.functions && other.functions.some((entry) => !this.functions.includes(entry))) {
      this.functions = sortedSet([...this.functions, ...other.functions]);
      changed = true;
    }
    return this.absorbLanes(other, widening) || changed;
  }

  private absorbLanes(other: State, widening: Widening): boolean {
    const before = this.lanes;
    if (before === other.lanes) return false;
    for (const [vgpr, lanes] of before) {
      if (lanes === other.lanes.get(vgpr)) continue;
      const joined = lanes.map((value, lane) => value && join(value, other.readLane(vgpr, lane), widening));
      if (joined.some((value, lane) => value !== lanes[lane])) this.lanes = new Map(this.lanes).set(vgpr, joined);
    }
    return this.lanes !== before;
  }
}

function sameGuard(a: Guard, b: Guard | undefined): boolean {
  return a.register === b?.register && a.most === b.most && a.whenScc === b.whenScc;
}

export function joinAll(into: Value[], other: readonly Value[], widening: Widening): boolean {
  let changed = false;
  for (let register = 0; register < SCALAR_REGISTERS; register++) {
    const old = into[register];
    if (old === other[register]) continue;
    into[register] = join(old, other[register], widening);
    changed ||= into[register] !== old;
  }
  return changed;
}
