import { type Code, linkedAt } from "./code.js";
import { formatPc, type Problem } from "./errors.js";
import { JumpTracer, type Site } from "./flow/jumpTracer.js";
import { Reachable, Transfer } from "./flow/reachable.js";
import { isFromUser, Kind, type Value } from "./flow/values.js";
import { describeAt } from "./print.js";
import type { Architecture } from "./processor.js";

/** How a block's last instruction passes control on. */
export const enum BlockExit {
  /** Into `next`, because something else jumps there. The last instruction is an ordinary one. */
  Fall,
  /** `s_branch`. */
  Jump,
  /** `s_cbranch_*` and `s_subvector_loop_*`: to the one target, or to `next`. */
  Branch,
  /** `s_call_b64`, or `s_swappc_b64` that keeps its link. The targets are the possible callees. */
  Call,
  /** `s_setpc_b64` to the return address. It has no targets: they are the return sites of the calls. */
  Return,
  /** Any other jump through registers: a long branch, a jump table, a tail call, a fork or a join. */
  IndirectJump,
  /** The wave ends or stops for good. */
  End,
}

export interface CodeBlock {
  readonly start: number;
  /** The pc after the last instruction. A word that is none ends a block without being part of it. */
  readonly end: number;
  readonly exit: BlockExit;
  /** The index of the block that it falls into or that its call returns to; -1 if there is none. */
  readonly next: number;
  /** Block indices. For jumps through registers this is a superset of what can happen. */
  readonly targets: readonly number[];
}

export interface ControlFlow {
  /** The reachable code, sorted by `start`. */
  readonly blocks: readonly CodeBlock[];
  /** The index of the block where a wave starts; -1 if that is outside the code. */
  readonly entry: number;
  /** How many instructions are reachable. */
  readonly instructions: number;
  /** Words that are no instruction, ways out of the code, and jumps with no known target. */
  readonly problems: readonly Problem[];
}

const NO_TARGETS: readonly number[] = [];

/** Finds the reachable code and its blocks. It decodes nothing else, so data may lie anywhere between. */
export function findControlFlow(code: Code, arch: Architecture): ControlFlow {
  const reachable = new Reachable(code.words, arch);
  reachable.explore(code.entry);
  const tracer = reachable.needsDataflow ? new JumpTracer(code, arch, reachable) : undefined;
  tracer?.trace();

  const linker = new BlockLinker(code, arch, reachable, tracer?.sites);
  const entry = linker.link(code.entry, code.entry, "a wave would start outside the code");
  const blocks = linker.starts.map((start) => linker.blockAt(start));
  return { blocks, entry, instructions: reachable.instructions, problems: linker.problems };
}

/** Turns pcs into block indices, and collects what leads nowhere. */
class BlockLinker {
  readonly starts: readonly number[];
  readonly problems: Problem[] = [];

  constructor(
    private readonly code: Code,
    private readonly arch: Architecture,
    private readonly reachable: Reachable,
    private readonly sites: ReadonlyMap<number, Site> | undefined,
  ) {
    this.starts = reachable.starts.length > 1 ? reachable.starts.toSorted((x, y) => x - y) : reachable.starts;
  }

  blockAt(start: number): CodeBlock {
    const { reachable } = this;
    const pc = reachable.lastOf(start);
    const end = pc + reachable.sizeAt(pc);
    const transfer = reachable.transferAt(pc);
    const site = this.sites?.get(pc);
    let exit = BlockExit.End;
    let targets = NO_TARGETS;
    let next = -1;
    if (end === pc) {
      this.report(pc, `this is not an instruction of ${this.arch.processor.name}, or it is cut off`);
    } else if (transfer === Transfer.None) {
      next = this.following(pc, end);
      if (next >= 0) exit = BlockExit.Fall;
    } else if (transfer === Transfer.Jump || transfer === Transfer.Branch) {
      exit = transfer === Transfer.Jump ? BlockExit.Jump : BlockExit.Branch;
      targets = this.indicesOf([reachable.targetAt(pc)], pc);
      if (exit === BlockExit.Branch) next = this.following(pc, end);
    } else if (site?.returns) {
      exit = BlockExit.Return;
    } else if (site) {
      exit = transfer >= Transfer.JumpRegister ? BlockExit.IndirectJump : BlockExit.Call;
      targets = this.indicesOf(site.targets, pc);
      const isLinkStale = site.value.kind !== Kind.UserData && linkedAt(this.code, pc) !== undefined;
      if (site.targets.length === 0 || isLinkStale) this.report(pc, whyUntraced(site.value));
      if (site.comesBack) next = this.following(pc, end);
    }
    return { start, end, exit, next, targets };
  }

  /** The index of the block at `start`. If that is outside the code it is -1, and a problem of the instruction at `pc`. */
  link(start: number, pc: number, cause: string): number {
    if (this.reachable.contains(start)) return this.indexOf(start);
    this.report(pc, cause);
    return -1;
  }

  private indexOf(start: number): number {
    let low = 0;
    for (let high = this.starts.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.starts[middle] < start) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private following(pc: number, end: number): number {
    return this.link(end, pc, "the code ends here without an s_endpgm; it may have been cut short");
  }

  private indicesOf(targets: readonly number[], pc: number): number[] {
    const indices: number[] = [];
    for (const target of targets) {
      if (this.reachable.contains(target)) indices.push(this.indexOf(target));
      else this.report(pc, whyOutside(target));
    }
    return indices;
  }

  private report(pc: number, cause: string): void {
    this.problems.push({ pc, text: describeAt(this.code.words, pc, this.arch), cause });
  }
}

function whyOutside(target: number): string {
  if (target < 0) return `the target lies ${-target} bytes before the code`;
  return `the target ${formatPc(target)} ${target & 3 ? "is not on a word boundary" : "lies past the end of the code"}`;
}

function whyUntraced(value: Value): string {
  const advice = "Only code that is part of the shader can be jumped to.";
  if (isFromUser(value)) {
    const [first] = value.values;
    const how = value.values.length === 1 ? "depends on" : "is loaded through";
    const cause = `the target ${how} user data s[${first & ~1}:${first | 1}]`;
    if (value.kind === Kind.UserData)
      return `${cause}, so it needs a launch whose memory leads to the code there, as in a job, or that code as --fetch`;
    return `${cause}, but isn't simply a pointer there or behind one. ${advice}`;
  }
  if (value.kind === Kind.Indexed) return "the target is an address plus an index that has no known bound";
  return `the target can't be traced to an address in the code. ${advice}`;
}
