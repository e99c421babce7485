/** Builds the graph of a source's reachable instructions, and marks what must not be touched. */

import { CodeError } from "../../isa/errors.js";
import { Instruction } from "../../isa/instruction.js";
import { Encoding, type Opcode } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { describeAt } from "../../isa/print.js";
import { type Architecture, isGcn } from "../../isa/processor.js";
import { effectsOf, isOrdinary, maskAt, touches, withUnknownCode } from "../effects.js";
import { opcodeNamed } from "../forms/variants.js";
import { waitsForScalarLoads } from "../hazardRules.js";
import { directSuccessors, Explorer } from "./explorer.js";
import { findPaddings } from "./padding.js";
import { findReferences, type References, takenAddresses } from "./references.js";
import { contains, Immovable, type Padding, type Range, type Source } from "./source.js";
import { flood, Step } from "./step.js";

export interface Program {
  readonly arch: Architecture;
  /** Sorted by pc. The last is no instruction: it stands for whatever follows the code. */
  readonly steps: readonly Step[];
  readonly references: References;
  readonly paddings: readonly Padding[];
}

/** From each address that the code computes and doesn't jump to, up to the next instruction. */
function dataRanges(explorer: Explorer): Range[] {
  const steps = explorer.steps();
  const addresses = new Set([...explorer.uses.values()].flatMap(({ distance }) => distance?.to ?? []));
  let next = 0;
  return [...addresses]
    .sort((a, b) => a - b)
    .map((start) => {
      while (next < steps.length && steps[next].pc < start) next++;
      return { start, end: steps[next]?.pc ?? explorer.words.byteLength };
    });
}

/** Gives the pcs of the code whose address is taken. */
function explore(explorer: Explorer, source: Source): Set<number> {
  for (const { pc } of source.entries) explorer.enter(pc);
  const entered = new Set<number>();
  const enterTaken = (): void => {
    for (let size = -1; size < entered.size; ) {
      size = entered.size;
      for (const pc of takenAddresses(explorer, source)) {
        if (!entered.has(pc)) explorer.enter(pc);
        entered.add(pc);
      }
    }
  };
  enterTaken();
  const data = dataRanges(explorer);
  for (const pc of source.spareEntries ?? []) {
    if (!explorer.stepAt(pc) && !data.some((range) => contains(range, pc))) explorer.enter(pc);
  }
  enterTaken();
  return entered;
}

/** A word that is no instruction may do anything. If no path gets past one, this is no code at all. */
function checkDecoded({ undecodable, words }: Explorer, steps: readonly Step[], arch: Architecture): void {
  if (undecodable.size === 0) return;
  const [pc] = undecodable;
  const cause = `this is not an instruction of ${arch.processor.name}, or it is cut off`;
  if (steps.some(({ instruction }) => /^s_(endpgm|setpc)/.test(instruction.opcode.name)))
    throw new Immovable(pc, cause);
  throw new CodeError([{ pc, text: describeAt(words, pc, arch), cause }]);
}

function stepBeyond(source: Source): Step {
  const instruction = new Instruction();
  instruction.reset(opcodeNamed("s_endpgm", source.arch) as Opcode, 0);
  instruction.pc = source.bytes.length;
  const step = new Step(instruction, withUnknownCode(effectsOf(instruction, source.arch), true));
  step.leaves = true;
  return step;
}

function link(explorer: Explorer, steps: readonly Step[], taken: Set<number>, source: Source): void {
  const beyond = steps[steps.length - 1];
  const at = (pc: number): Step => explorer.stepAt(pc) ?? beyond;
  for (const step of steps) if (step !== beyond) for (const pc of directSuccessors(step)) step.leadTo(at(pc));

  const callees = new Map<Step, Step[]>();
  for (const [step, { isCall, targets, unresolved }] of explorer.jumps) {
    const all = [...targets, ...(unresolved ? taken : [])].map(at);
    if (isCall) callees.set(step, all);
    else for (const target of all) step.leadTo(target);
    step.leaves = unresolved;
    step.frozen = "it calls or returns";
    // Between known functions, the graph's edges show what VCC and SCC carry.
    step.effects = withUnknownCode(step.effects, unresolved && !source.compiled);
  }

  const mayReturn = (step: Step): boolean => {
    const jump = explorer.jumps.get(step);
    return jump !== undefined && (jump.returns || (jump.unresolved && !jump.isCall));
  };
  const returns = new Map<Step, Step[]>();
  for (const callee of new Set([...callees.values()].flat())) {
    returns.set(callee, [...flood([callee], ({ next }) => next)].filter(mayReturn));
  }
  for (const [call, all] of callees) {
    for (const callee of all) {
      call.leadTo(callee);
      for (const exit of returns.get(callee) ?? []) exit.leadTo(at(call.end));
    }
  }
}

function protect(steps: readonly Step[], { inCode, targets }: References, source: Source): void {
  let clauseLeft = 0;
  for (const step of steps) {
    const { opcode, immediate } = step.instruction;
    step.frozen ??= inCode.has(step)
      ? "it holds a distance, which changes as the code moves"
      : source.frozen?.get(step.pc);
    step.holdsItsPlace = clauseLeft > 0 || targets.has(step.pc);
    clauseLeft = opcode.name === "s_clause" ? (immediate & 0x3f) + 1 : clauseLeft - 1;
  }
}

/** A load that nobody waits for would overwrite a new value, however dead its own is. */
function barVccUnderLoads(steps: readonly Step[], arch: Architecture): void {
  const vcc = maskAt(Operand.VccLo, arch);
  const loads = steps.filter(
    (step) => step.instruction.opcode.encoding === Encoding.Smem && touches(step.effects.writes, vcc),
  );
  for (const step of flood(loads, (step) => (waitsForScalarLoads(step) ? [] : step.next))) {
    step.vccBarred = "a scalar load into vcc may be under way";
  }
}

/** GCN keeps VCC in the last two of a wave's SGPRs. */
function barVccWithoutRoom(entry: Step, sgprs: number, arch: Architecture): void {
  const reached = [...flood([entry], ({ next }) => next)];
  const fillsThem = reached.some((step) => {
    const { reads, writes } = effectsOf(step.instruction, arch);
    return [...reads, ...writes].some(
      (access) => access.first < Operand.VccLo && isOrdinary(access, arch) && access.first + access.count > sgprs - 2,
    );
  });
  if (fillsThem) for (const step of reached) step.vccBarred = "the kernel's SGPRs leave no room for vcc";
}

/** Filler that control runs through is made anew, so nothing may rely on it. */
function dropFiller(explorer: Explorer, paddings: readonly Padding[]): void {
  for (const { start, end, hasOwnFill } of paddings) {
    const isRunInto = explorer.stepAt(end)?.previous.some((step) => step.end === end && !explorer.jumps.has(step));
    if (hasOwnFill && start === end && isRunInto) throw new Immovable(end, "padding that grew before it would be run");
    for (let pc = start & ~3; pc < end; pc += 4) {
      const step = explorer.stepAt(pc);
      if (step && step.instruction.opcode.name !== "s_nop") throw new Immovable(pc, "it is padding, but may be run");
      step?.unlink();
    }
  }
}

export function readProgram(source: Source): Program {
  const { arch } = source;
  const explorer = new Explorer(source);
  const taken = explore(explorer, source);
  const found = explorer.steps();
  checkDecoded(explorer, found, arch);
  const references = findReferences(explorer, found, source);

  const all = [...found, stepBeyond(source)];
  link(explorer, all, taken, source);
  protect(all, references, source);
  barVccUnderLoads(all, arch);
  for (const { pc, sgprs } of source.entries) {
    const entry = explorer.stepAt(pc);
    if (entry && sgprs !== undefined && isGcn(arch)) barVccWithoutRoom(entry, sgprs, arch);
  }

  const paddings = findPaddings(source, found, explorer.words, [...references.targets]);
  dropFiller(explorer, paddings);
  const steps = all.filter(({ dropped }) => !dropped);
  for (const [index, step] of steps.entries()) step.index = index;
  return { arch, steps, references, paddings };
}
