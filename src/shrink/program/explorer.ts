import { wordsFromBytes } from "../../isa/code.js";
import { type ControlFlow, findControlFlow } from "../../isa/controlFlow.js";
import { decode } from "../../isa/decode.js";
import { PcQueue } from "../../isa/flow/pcQueue.js";
import { Transfer, transferOf } from "../../isa/flow/reachable.js";
import { Instruction } from "../../isa/instruction.js";
import { effectsOf } from "../effects.js";
import {
  addressOf,
  blur,
  type Fact,
  type Facts,
  follow,
  join,
  Kind,
  NO_FACTS,
  RETURN_SITE,
  type Table,
  Uses,
  withFact,
} from "./addresses.js";
import { contains, Immovable, type Source } from "./source.js";
import { Step } from "./step.js";

const LLVM_LINK_REGISTER = 30;
const UNMODELLED = /^s_(cbranch_(._fork|join)|subvector|setvskip|rfe)/;

/** What is known of a call, or of a jump through a register. */
export interface Jump {
  readonly isCall: boolean;
  readonly targets: readonly number[];
  readonly returns: boolean;
  /** It may also go somewhere else: out of the code, or to any code whose address is taken. */
  readonly unresolved: boolean;
  /** The addresses that other registers hold, which the code over there may use. */
  readonly handedOver: readonly number[];
  /** The same for addresses to which something unknown was added. */
  readonly handedOverIndexed: readonly number[];
  /** The table of offsets that it goes through, and the pc that they count from. */
  readonly table?: Table & { readonly anchor: number };
}

interface Visit {
  readonly step: Step;
  /** The entry from which it was first reached. */
  readonly root: number;
  facts: Facts;
}

/** Finds the reachable instructions, and what each does with addresses, by forward dataflow. */
export class Explorer {
  readonly words: Int32Array;
  readonly uses = new Map<Step, Uses>();
  readonly jumps = new Map<Step, Jump>();
  /** The pcs that control reaches, where there is no instruction. */
  readonly undecodable = new Set<number>();
  private readonly visits = new Map<number, Visit>();
  private readonly queue = new PcQueue();
  private readonly flows = new Map<number, ControlFlow>();

  constructor(private readonly source: Source) {
    this.words = wordsFromBytes(source.bytes);
  }

  /** Sorted by pc. */
  steps(): Step[] {
    return Array.from(this.visits.values(), ({ step }) => step).sort((a, b) => a.pc - b.pc);
  }

  stepAt(pc: number): Step | undefined {
    return this.visits.get(pc)?.step;
  }

  decodeAt(pc: number): Instruction | undefined {
    const { arch, sections } = this.source;
    const section = sections.find((range) => contains(range, pc));
    const instruction = new Instruction();
    const fits = section && decode(this.words, pc, arch, instruction) && pc + instruction.size <= section.end;
    return fits ? instruction : undefined;
  }

  /** Adds all that is reached from a place where control comes in with registers that aren't known. */
  enter(pc: number): void {
    this.flow(pc, NO_FACTS, pc, pc);
    while (!this.queue.isEmpty) this.visit(this.visits.get(this.queue.take()) as Visit);
    const step = this.stepAt(pc);
    if (step) step.isEntry = true;
  }

  private flow(to: number, facts: Facts, from: number, root: number): void {
    const known = this.visits.get(to);
    if (known) {
      const joined = join(known.facts, facts);
      if (joined !== known.facts) this.queue.add(to);
      known.facts = joined;
      return;
    }
    const { arch, sections } = this.source;
    if (!sections.some((section) => contains(section, to) && to % 4 === 0)) {
      if (sections.some(({ end }) => end === to)) return;
      throw new Immovable(from, "it leads out of the code");
    }
    const instruction = this.decodeAt(to);
    if (!instruction) {
      this.undecodable.add(to);
      return;
    }
    if (UNMODELLED.test(instruction.opcode.name)) throw new Immovable(to, "what it does to the wave isn't modelled");
    this.visits.set(to, { step: new Step(instruction, effectsOf(instruction, arch)), root, facts });
    this.queue.add(to);
  }

  private visit(visit: Visit): void {
    const { step, facts, root } = visit;
    const transfer = transferOf(step.instruction);
    if (transfer >= Transfer.DirectCall && transfer <= Transfer.JumpRegister) {
      this.leave(visit, transfer);
      return;
    }
    const uses = new Uses();
    const after = follow(step, facts, uses);
    if (facts.size > 0) this.uses.set(step, uses);
    for (const pc of directSuccessors(step)) this.flow(pc, after, step.pc, root);
  }

  private leave({ step, facts, root }: Visit, transfer: Transfer): void {
    const { dst, src0, branchTarget } = step.instruction;
    const isCall = transfer !== Transfer.JumpRegister;
    let fact = transfer === Transfer.DirectCall ? addressOf(branchTarget) : facts.get(src0);
    if (this.source.compiled && !isCall && src0 === LLVM_LINK_REGISTER && !fact?.sure) fact = addressOf(RETURN_SITE);
    const others = withFact(facts, src0, undefined);
    const handedOver = [...others.values()].flatMap(({ kind, pcs }) => (kind === Kind.Address ? pcs : []));
    const handedOverIndexed = [...others.values()].flatMap(({ kind, pcs }) => (kind === Kind.Address ? [] : pcs));
    const jump = { ...this.resolve(step, fact, root), isCall, handedOver, handedOverIndexed };
    this.jumps.set(step, jump);

    const passed = isCall ? withFact(NO_FACTS, dst, addressOf(RETURN_SITE)) : jump.table ? others : facts;
    for (const target of jump.targets) this.flow(target, passed, step.pc, root);
    if (!isCall) return;
    // The compiler's tracer stops at a call that it can't follow, so what comes after starts afresh.
    const after = withFact(withFact(blur(facts), dst, undefined), dst + 1, undefined);
    this.flow(step.end, after, step.pc, jump.targets.length > 0 ? root : step.end);
  }

  private resolve(
    step: Step,
    fact: Fact | undefined,
    root: number,
  ): Pick<Jump, "targets" | "returns" | "unresolved" | "table"> {
    if (!fact || fact.kind === Kind.Entry) return { targets: [], returns: false, unresolved: true };
    if (fact.kind === Kind.Address) {
      const targets = fact.pcs.filter((pc) => pc !== RETURN_SITE);
      return { targets, returns: targets.length < fact.pcs.length, unresolved: !fact.sure };
    }
    const targets = fact.table && fact.sure ? this.casesOf(step, root) : [];
    if (!fact.table || targets.length === 0)
      throw new Immovable(step.pc, "its target is computed, and can't be traced");
    return { targets, returns: false, unresolved: false, table: { ...fact.table, anchor: fact.pcs[0] } };
  }

  /** The compiler's tracer knows the bounds of a table's index. */
  private casesOf(step: Step, root: number): number[] {
    const { arch, sections } = this.source;
    const executable = sections.map(({ start, end }) => [start, end] as const);
    const code = { words: this.words, entry: root, functions: [], addressTaken: [], executable };
    const flow = this.flows.get(root) ?? findControlFlow(code, arch);
    this.flows.set(root, flow);
    const block = flow.blocks.find(({ end }) => end === step.end);
    return block?.targets.map((index) => flow.blocks[index].start) ?? [];
  }
}

/** Where a step goes next, as far as its own words tell. A call comes back, and so may a trap handler. */
export function directSuccessors({ instruction, end }: Step): number[] {
  switch (transferOf(instruction)) {
    case Transfer.Jump:
      return [instruction.branchTarget];
    case Transfer.Branch:
      return [end, instruction.branchTarget];
    case Transfer.JumpRegister:
      return [];
    case Transfer.Stop:
      return mayResume(instruction) ? [end] : [];
    default:
      return [end];
  }
}

/** HSA's trap 2 aborts the wave. */
function mayResume({ opcode, immediate }: Instruction): boolean {
  return opcode.name === "s_trap" ? immediate !== 2 : opcode.name.endsWith("halt");
}
