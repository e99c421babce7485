/** Finds the hazards that are open at or across some steps, so that an edit can be held against what was there before. */

import type { Architecture } from "../isa/processor.js";
import { HAZARDS, type Hazard } from "./hazardRules.js";
import type { Step } from "./program/step.js";

/** How many steps a search visits. A hazard that nothing closes is taken to have passed by then. */
const HORIZON = 256;

/** By the hazard and its two steps: its name, and the fewest wait states between them. */
type OpenHazards = Map<string, { readonly name: string; readonly waited: number }>;

function waitStatesOf({ dropped, instruction }: Step): number {
  if (dropped) return 0;
  return instruction.opcode.name === "s_nop" ? (instruction.immediate & 7) + 1 : 1;
}

/** Code that isn't known may play either part. */
function plays(step: Step, part: "first" | "second", hazard: Hazard): boolean {
  return !step.dropped && (step.leaves || hazard[part](step));
}

function closes(step: Step, hazard: Hazard): boolean {
  return !step.dropped && hazard.closedBy !== undefined && hazard.closedBy(step);
}

/** The steps before or after `start` that play a part while the hazard is open, with the wait states between. */
function search(start: Step, part: "first" | "second", hazard: Hazard): [Step, number][] {
  const { waitStates } = hazard;
  const waits = new Map<Step, number>();
  const queue: [Step, number][] = [[start, 0]];
  for (const [from, waited] of queue) {
    for (const step of part === "first" ? from.previous : from.next) {
      if ((waits.get(step) ?? Number.POSITIVE_INFINITY) <= waited || waits.size === HORIZON) continue;
      waits.set(step, waited);
      const beyond = waitStates === undefined ? 0 : waited + waitStatesOf(step);
      if (beyond < (waitStates ?? 1) && !closes(step, hazard)) queue.push([step, beyond]);
    }
  }
  return [...waits].filter(([step]) => plays(step, part, hazard));
}

function collect(step: Step, hazard: Hazard, into: OpenHazards): void {
  const add = (first: Step, second: Step, waited: number): void => {
    if (hazard.waitStates !== undefined && waited >= hazard.waitStates) return;
    if (hazard.meet && !first.leaves && !second.leaves && !hazard.meet(first, second)) return;
    const key = `${hazard.name} ${first.index} ${second.index}`;
    const counted = hazard.waitStates === undefined ? 0 : waited;
    into.set(key, { name: hazard.name, waited: Math.min(counted, into.get(key)?.waited ?? counted) });
  };
  const isFirst = plays(step, "first", hazard);
  const isSecond = plays(step, "second", hazard);
  const passes = !closes(step, hazard);
  const firsts = isSecond || passes ? search(step, "first", hazard) : [];
  const seconds = isFirst || (passes && firsts.length > 0) ? search(step, "second", hazard) : [];
  if (isFirst) for (const [second, after] of seconds) add(step, second, after);
  for (const [first, before] of firsts) {
    if (isSecond) add(first, step, before);
    if (passes) for (const [second, after] of seconds) add(first, second, before + waitStatesOf(step) + after);
  }
}

function openHazards(watched: readonly (readonly [Step, Hazard])[]): OpenHazards {
  const open: OpenHazards = new Map();
  for (const [step, hazard] of watched) collect(step, hazard, open);
  return open;
}

/**
 * Makes a change to these steps, unless a hazard is new after it or has fewer wait states than before. Then it gives
 * that hazard's name, with the change undone.
 */
export function tryChange(
  steps: readonly Step[],
  arch: Architecture,
  change: () => void,
  undo: () => void,
): string | undefined {
  const pairs = steps.flatMap((step) => HAZARDS[arch.processor.family].map((hazard) => [step, hazard] as const));
  const closed = pairs.map(([step, hazard]) => closes(step, hazard));
  change();
  const watched = pairs.filter(([step, hazard], i) => {
    if (closed[i] && !closes(step, hazard)) return true;
    return step.dropped ? hazard.waitStates !== undefined : hazard.first(step) || hazard.second(step);
  });
  const after = openHazards(watched);
  if (after.size === 0) return undefined;
  undo();
  const before = openHazards(watched);
  for (const [key, { name, waited }] of after) {
    if (waited < (before.get(key)?.waited ?? Number.POSITIVE_INFINITY)) return name;
  }
  change();
  return undefined;
}
