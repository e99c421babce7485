/**
 * Finds where calls and jumps through registers lead, by forward dataflow over the scalar registers.
 *
 * A function is analysed once for all its callers, with each register tagged as "what I was given". Its returns make a
 * summary, through which every caller gets back the values that the function left alone or restored.
 *
 * Where a target can't be traced, every function whose address is taken stands in. That is safe because the compiled
 * code checks each such jump against its list.
 */
import { type Code, linkedAt } from "../code.js";
import { Operand } from "../operand.js";
import type { Architecture } from "../processor.js";
import { Evaluator } from "./evaluator.js";
import { PcQueue } from "./pcQueue.js";
import { type Reachable, Transfer } from "./reachable.js";
import { joinAll, SCALAR_REGISTERS, State } from "./state.js";
import { Kind, LINK, makeValue, SPILLED, sortedSet, UNKNOWN, type Value, Widening, withOrigin } from "./values.js";

/** What is known of one call or jump through a register. */
export interface Site {
  /** What the register held when it was last evaluated. */
  value: Value;
  targets: readonly number[];
  /** It is a return. */
  returns: boolean;
  /** It is a call, and some callee returns. */
  comesBack: boolean;
}

interface Callee {
  /** The registers in which callers left their return address. */
  readonly links: Set<number>;
  /** The starts of the blocks that call it. */
  readonly callers: Set<number>;
  /** The registers at its returns, once it is known to have any. */
  summary: Value[] | undefined;
}

/** How often the state at a loop's head may grow before its sets of addresses are given up. */
const PATIENCE = 16;

const UNKNOWN_ARGUMENTS = Array.from({ length: SCALAR_REGISTERS }, (_, register) => withOrigin(UNKNOWN, register));
const USER_DATA = UNKNOWN_ARGUMENTS.map((_, register) => makeValue(Kind.UserData, [register]));

export class JumpTracer {
  /** By the pc of the instruction. */
  readonly sites = new Map<number, Site>();
  private readonly evaluator: Evaluator;
  private readonly queue = new PcQueue();
  /** By the start of the block. */
  private readonly states = new Map<number, State>();
  private visiting = 0;
  private readonly growths = new Map<number, number>();
  private readonly callees = new Map<number, Callee>();
  /** The starts of the blocks that have fallen back on the address-taken functions. */
  private readonly untraced = new Set<number>();
  /** The pcs that forks may leave on the branch stack, and the starts of the blocks that end in a join. */
  private forked: readonly number[] = [];
  private readonly joins = new Set<number>();
  private readonly functionStarts: ReadonlySet<number>;
  /** The functions whose address may be in memory or a vector register, and those whose address is taken at all. */
  private escapedFunctions: readonly number[] = [];
  private takenFunctions: readonly number[] = [];

  constructor(
    private readonly code: Code,
    arch: Architecture,
    private readonly reachable: Reachable,
  ) {
    this.evaluator = new Evaluator(code, arch);
    this.functionStarts = new Set(code.functions);
  }

  trace(): void {
    this.reachable.cuts.length = 0;
    this.flow(new State(USER_DATA.slice(), []), this.code.entry, Widening.Never);
    do {
      while (!this.queue.isEmpty) this.visit(this.queue.take());
    } while (this.widenFallbacks());
  }

  /** Takes in the addresses that have turned up, and tells whether any site must be looked at again. */
  private widenFallbacks(): boolean {
    if (this.untraced.size === 0) return false;
    const { computed, escaped, blurredEscaped, loadedFrom } = this.evaluator;
    // A symbol table need not list local functions.
    const isFunction = (pc: number): boolean =>
      this.functionStarts.has(pc) || (!loadedFrom.has(pc) && this.evaluator.isInstruction(pc));
    const functionsOf = (known: readonly number[], ...more: number[]): readonly number[] =>
      sortedSet([...known, ...[...this.code.addressTaken, ...more].filter(isFunction)]);
    const before = this.takenFunctions.length + this.escapedFunctions.length;
    this.takenFunctions = functionsOf(this.takenFunctions, ...computed, ...escaped);
    this.escapedFunctions = blurredEscaped ? this.takenFunctions : functionsOf(this.escapedFunctions, ...escaped);
    if (this.takenFunctions.length + this.escapedFunctions.length === before) return false;
    for (const start of this.untraced) this.queue.add(start);
    return true;
  }

  /** The first part of a block that was cut must hand its state to the second. */
  private revisitBefore(cut: number): void {
    let start = cut - 4;
    while (start > 0 && !this.reachable.startsBlock(start)) start -= 4;
    if (this.states.has(start)) this.queue.add(start);
  }

  private flow(state: State, to: number, widening: Widening): void {
    if (!this.reachable.contains(to)) return;
    const known = this.states.get(to);
    if (!known) {
      this.reachable.explore(to);
      for (const cut of this.reachable.cuts.splice(0)) this.revisitBefore(cut);
      this.states.set(to, state.copy());
      this.queue.add(to);
      return;
    }
    const growths = widening === Widening.Never ? 0 : (this.growths.get(to) ?? 0);
    if (!known.absorb(state, growths < PATIENCE ? widening : Widening.Always)) return;
    if (widening !== Widening.Never) this.growths.set(to, growths + 1);
    this.queue.add(to);
  }

  /** Every loop has an edge that leads backwards, so widening there is enough. */
  private jump(state: State, from: number, to: number): void {
    this.flow(state, to, to <= from ? Widening.Numbers : Widening.Never);
  }

  private visit(start: number): void {
    const { reachable, evaluator } = this;
    this.visiting = start;
    const state = (this.states.get(start) as State).copy();
    const pc = reachable.lastOf(start);
    const next = pc + reachable.sizeAt(pc);
    const transfer = reachable.transferAt(pc);
    evaluator.run(state, start, pc, transfer !== Transfer.None && transfer !== Transfer.Branch);
    if (transfer === Transfer.None && next > pc) this.jump(state, pc, next);
    else if (transfer === Transfer.Jump) this.jump(state, pc, reachable.targetAt(pc));
    else if (transfer === Transfer.Branch) this.branch(state, pc, next);
    else if (transfer >= Transfer.DirectCall && transfer <= Transfer.JumpRegister) this.leave(state, pc, transfer);
    else if (transfer === Transfer.ForkRegister) this.forkThroughRegister(state, pc, next);
    else if (transfer === Transfer.Join) this.join(state, pc, next);
  }

  private siteAt(pc: number): Site {
    const site = this.sites.get(pc) ?? { value: UNKNOWN, targets: [], returns: false, comesBack: false };
    this.sites.set(pc, site);
    return site;
  }

  private noteFork(sides: readonly number[]): void {
    const before = this.forked.length;
    this.forked = sortedSet([...this.forked, ...sides]);
    if (this.forked.length > before) for (const start of this.joins) this.queue.add(start);
  }

  private forkThroughRegister(state: State, pc: number, next: number): void {
    const site = this.siteAt(pc);
    site.value = this.evaluator.read(state, this.evaluator.instruction.src1);
    const targets = this.targetsOf(site.value);
    // With no target the site stays empty, which is reported.
    if (targets.length > 0) site.targets = sortedSet([...site.targets, ...targets, next]);
    this.noteFork(site.targets);
    for (const target of site.targets) this.jump(state, pc, target);
  }

  private join(state: State, pc: number, next: number): void {
    const site = this.siteAt(pc);
    this.joins.add(this.visiting);
    site.targets = sortedSet([...this.forked, next]);
    for (const target of site.targets) this.jump(state, pc, target);
  }

  private branch(state: State, pc: number, next: number): void {
    const { name } = this.evaluator.instruction.opcode;
    if (name === "s_cbranch_i_fork") this.noteFork([this.reachable.targetAt(pc), next]);
    const along = (taken: boolean): State => {
      if (!state.guard || !name.startsWith("s_cbranch_scc")) return state;
      const refined = state.copy();
      refined.registers[state.guard.register] = state.given(taken === name.endsWith("1"), state.guard.register);
      return refined;
    };
    this.jump(along(true), pc, this.reachable.targetAt(pc));
    this.jump(along(false), pc, next);
  }

  private leave(state: State, pc: number, transfer: Transfer): void {
    const { dst, src0 } = this.evaluator.instruction;
    const site = this.siteAt(pc);
    site.value =
      transfer === Transfer.DirectCall
        ? makeValue(Kind.Addresses, [this.reachable.targetAt(pc)])
        : this.evaluator.readPointer(state, src0);
    site.returns = site.value.kind === Kind.Link || (transfer === Transfer.JumpRegister && this.mayReturn(state, src0));
    if (site.returns) {
      this.returnFrom(state);
      return;
    }
    const linked = linkedAt(this.code, pc);
    site.targets = linked ? [linked.start] : sortedSet([...site.targets, ...this.targetsOf(site.value)]);
    for (const target of site.targets) {
      if (transfer === Transfer.JumpRegister) this.jump(state, pc, target);
      else if (this.reachable.contains(target)) this.call(state, site, pc, dst, target);
    }
  }

  /** An untraced value is taken for the return address if it was spilled, or stands where the caller put that. */
  private mayReturn(state: State, register: number): boolean {
    const { kind } = this.evaluator.read(state, register);
    if (kind === Kind.Addresses || kind === Kind.Indexed) return false;
    return state.functions.some((entry) => kind === Kind.Spilled || this.callees.get(entry)?.links.has(register));
  }

  private targetsOf(value: Value): readonly number[] {
    if (value.kind === Kind.Addresses) {
      // A loose bound on a table's index reads past its end, and what stands there is no target.
      return value.values.filter((target) => value.values.length === 1 || this.evaluator.isInstruction(target));
    }
    // A function pointer in memory may be one of the code's own, but one in user data can't.
    if (value.kind === Kind.UserData && value.values.length === 1) return [];
    this.untraced.add(this.visiting);
    return value.kind === Kind.Blurred ? this.takenFunctions : this.escapedFunctions;
  }

  private call(state: State, site: Site, pc: number, link: number, entry: number): void {
    const callee = this.callees.get(entry) ?? { links: new Set(), callers: new Set(), summary: undefined };
    this.callees.set(entry, callee);
    callee.links.add(link);
    callee.callers.add(this.visiting);

    // Passing only addresses keeps a function from being analysed again for each caller.
    const passed = state.registers.map((value, register) =>
      value.kind === Kind.Addresses || value.kind === Kind.Blurred
        ? withOrigin(value, register)
        : UNKNOWN_ARGUMENTS[register],
    );
    if (link !== Operand.Null) passed[link] = LINK;
    this.flow(new State(passed, [entry]), entry, Widening.Numbers);
    if (!callee.summary) return;

    site.comesBack = true;
    const after = callee.summary.map((value, register) => {
      const origin = value.kind === Kind.Spilled ? register : value.origin;
      return origin === link || origin === link + 1 ? UNKNOWN : origin >= 0 ? state.registers[origin] : value;
    });
    this.flow(new State(after, state.functions, state.lanes), pc + 4, Widening.Numbers);
  }

  private returnFrom(state: State): void {
    const results = state.registers.map((value) => {
      if (value.origin >= 0) return UNKNOWN_ARGUMENTS[value.origin];
      return value.kind === Kind.Addresses || value.kind === Kind.Blurred || value === SPILLED ? value : UNKNOWN;
    });
    for (const entry of state.functions) {
      const callee = this.callees.get(entry) as Callee;
      if (!callee.summary) callee.summary = results.slice();
      else if (!joinAll(callee.summary, results, Widening.Numbers)) continue;
      for (const start of callee.callers) this.queue.add(start);
    }
  }
}
