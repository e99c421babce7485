/** Decides from what the explorer found whether the code can move, and lists the distances that must then be corrected. */

import { formatPc } from "../../isa/errors.js";
import { RETURN_SITE } from "./addresses.js";
import type { Explorer, Jump } from "./explorer.js";
import { contains, Immovable, type Source } from "./source.js";
import type { Step } from "./step.js";

export interface Distance {
  readonly from: number;
  readonly to: number;
}

export interface References {
  /** The instructions that hold a distance as a constant, but for branches. */
  readonly inCode: ReadonlyMap<Step, Distance>;
  /** The entries of jump tables, by their place. */
  readonly inData: ReadonlyMap<number, Distance>;
  /** Every pc whose address is computed. */
  readonly targets: ReadonlySet<number>;
}

/** Whether the registers go to code in which they aren't followed. */
function losesTrack({ isCall, returns, unresolved }: Jump): boolean {
  return isCall || returns || unresolved;
}

/** The addresses that get to where they can't be followed, each with a step that lets it go. */
function escapes({ uses, jumps }: Explorer): Map<number, Step> {
  const all = new Map<number, Step>();
  for (const [step, { escaped }] of uses) for (const pc of escaped) all.set(pc, step);
  for (const [step, jump] of jumps) if (losesTrack(jump)) for (const pc of jump.handedOver) all.set(pc, step);
  all.delete(RETURN_SITE);
  return all;
}

function hasUnresolvedJump({ jumps }: Explorer): boolean {
  return [...jumps.values()].some(({ unresolved }) => unresolved);
}

/** The pcs that a jump which isn't resolved may lead to, as far as the code has been explored. */
export function takenAddresses(explorer: Explorer, source: Source): Set<number> {
  const taken = new Set(source.addressTaken);
  if (!hasUnresolvedJump(explorer)) return taken;
  const loads = [...explorer.uses.values()].filter(({ loaded }) => loaded.length > 0);
  const data = new Set(loads.flatMap(({ loaded, distance }) => (distance ? [...loaded, distance.from] : loaded)));
  for (const [pc, step] of escapes(explorer)) {
    if (data.has(pc) || !source.sections.some((section) => contains(section, pc))) continue;
    const isCode = explorer.stepAt(pc) !== undefined || source.holdsCode?.(pc);
    if (isCode === undefined) throw new Immovable(step.pc, `it passes on ${formatPc(pc)}, which may be code or data`);
    if (isCode) taken.add(pc);
  }
  return taken;
}

/** Tells whether a pc lies within a reachable instruction. */
function codeTest(steps: readonly Step[], words: number): (pc: number) => boolean {
  const covered = new Uint8Array(words);
  for (const { pc, end } of steps) {
    if (covered[pc >> 2]) throw new Immovable(pc, "it is jumped to, but lies inside another instruction");
    covered.fill(1, pc >> 2, end >> 2);
  }
  return (pc) => !Number.isInteger(pc) || covered[pc >> 2] === 1;
}

function checkUses(explorer: Explorer, source: Source, isCode: (pc: number) => boolean): void {
  const mayBeCalled = source.compiled || hasUnresolvedJump(explorer);
  const isAnchor = (pc: number): boolean => explorer.stepAt(pc - 4)?.instruction.opcode.name === "s_getpc_b64";
  for (const [step, { loaded, mangled, escaped }] of explorer.uses) {
    if (loaded.some(isCode)) throw new Immovable(step.pc, "it uses the address of an instruction as that of data");
    // A compiler's lane masks start from whatever a register held, which may be the address of a function.
    const matters = (pc: number): boolean =>
      source.compiled ? isAnchor(pc) : isCode(pc) || source.sections.some((section) => contains(section, pc));
    if (mangled.some(matters)) throw new Immovable(step.pc, "it computes with an address in a way that isn't traced");
    if (escaped.some((pc) => pc !== RETURN_SITE && isCode(pc) && !mayBeCalled)) {
      throw new Immovable(step.pc, "it lets the address of an instruction out of the scalar registers");
    }
  }
  for (const [step, jump] of explorer.jumps) {
    if (losesTrack(jump) && jump.handedOverIndexed.some(source.compiled ? isAnchor : isCode)) {
      throw new Immovable(step.pc, "it passes on an address that counts from an instruction by an unknown distance");
    }
  }
  for (const [pc, step] of escapes(explorer)) {
    if (isAnchor(pc)) throw new Immovable(step.pc, "it passes on the result of s_getpc_b64, which can't be followed");
  }
}

/**
 * A table lasts as long as its entries lead to the jump's targets, and nothing else starts. The tracer that found those
 * may guess, so they must all be there, and what comes next must not look like one more entry.
 */
function readTable(
  explorer: Explorer,
  step: Step,
  { table, targets }: Jump,
  endsTable: (pc: number) => boolean,
): Map<number, Distance> {
  const entries = new Map<number, Distance>();
  if (!table) return entries;
  const cases = new Set(targets);
  const missing = new Set(targets);
  let looksLonger = false;
  for (
    let place = table.start;
    place % 4 === 0 && (place === table.start || !endsTable(place));
    place += table.stride
  ) {
    const to = table.anchor + explorer.words[place >> 2];
    looksLonger = !cases.has(to) && to !== table.anchor && explorer.decodeAt(to) !== undefined;
    if (!cases.has(to)) break;
    entries.set(place, { from: table.anchor, to });
    missing.delete(to);
  }
  if (missing.size > 0 || looksLonger) throw new Immovable(step.pc, "the extent of its table can't be told");
  return entries;
}

export function findReferences(explorer: Explorer, steps: readonly Step[], source: Source): References {
  const isCode = codeTest(steps, explorer.words.length);
  checkUses(explorer, source, isCode);

  const inCode = new Map<Step, Distance>();
  const targets = new Set<number>();
  for (const [step, { distance, loaded }] of explorer.uses) {
    for (const pc of loaded) targets.add(pc);
    if (!distance) continue;
    if (isCode(distance.to) && !explorer.stepAt(distance.to)) {
      throw new Immovable(step.pc, "it makes an address inside an instruction");
    }
    inCode.set(step, distance);
    targets.add(distance.to);
  }

  const inData = new Map<number, Distance>();
  for (const [step, jump] of explorer.jumps) {
    for (const [place, entry] of readTable(explorer, step, jump, (pc) => isCode(pc) || targets.has(pc))) {
      if ((inData.get(place) ?? entry).from !== entry.from) throw new Immovable(step.pc, "its table has two anchors");
      inData.set(place, entry);
    }
  }
  return { inCode, inData, targets };
}
