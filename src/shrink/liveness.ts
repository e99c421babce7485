/**
 * Which registers may still be read, before each step.
 *
 * A vector write leaves the lanes outside EXEC alone. So a VGPR has two bits: one for the lanes that are active at the
 * step, which a write clears, and one for the others, which nothing clears. Where EXEC changes, the two mix.
 */

import { Operand } from "../isa/operand.js";
import { type Access, END_OF_REGISTERS, ExecChange } from "./effects.js";
import type { Step } from "./program/step.js";

/** A VGPR's bit for the inactive lanes lies this far past its own. */
const INACTIVE = 256;
const WORDS = (END_OF_REGISTERS + INACTIVE) / 32;

export const enum Lanes {
  Active = 1,
  Inactive = 2,
  Any = 3,
}

export class Liveness {
  private readonly sets: Int32Array;

  constructor(steps: readonly Step[]) {
    this.sets = new Int32Array(steps.length * WORDS);
    const live = new Int32Array(WORDS);
    const pending = steps.filter(({ dropped }) => !dropped);
    const isPending = new Uint8Array(steps.length).fill(1);
    // A sweep goes backwards, and leaves to the next what a loop carries round.
    for (let sweep = pending; sweep.length > 0; ) {
      const later: Step[] = [];
      for (let step = sweep.pop(); step; step = sweep.pop()) {
        isPending[step.index] = 0;
        if (!this.update(step, live)) continue;
        for (const predecessor of step.previous) {
          if (isPending[predecessor.index]) continue;
          isPending[predecessor.index] = 1;
          (predecessor.index < step.index ? sweep : later).push(predecessor);
        }
      }
      sweep = later.sort((a, b) => a.index - b.index);
    }
  }

  isLiveBefore({ index }: Step, register: number, lanes: Lanes = Lanes.Any): boolean {
    const has = (bit: number): boolean => ((this.sets[index * WORDS + (bit >> 5)] >> bit) & 1) === 1;
    if (register < Operand.FirstVgpr) return has(register);
    return (
      ((lanes & Lanes.Active) !== 0 && has(register)) || ((lanes & Lanes.Inactive) !== 0 && has(register + INACTIVE))
    );
  }

  isLiveAfter({ next }: Step, register: number, lanes: Lanes = Lanes.Any): boolean {
    return next.some((successor) => this.isLiveBefore(successor, register, lanes));
  }

  isDeadAfter(step: Step, { first, count }: Access): boolean {
    for (let register = first; register < first + count; register++) if (this.isLiveAfter(step, register)) return false;
    return true;
  }

  /** An edit must tell where it makes a register live. It need not tell where it no longer is. */
  setLiveBefore({ index }: Step, register: number, live: boolean): void {
    if (live) this.sets[index * WORDS + (register >> 5)] |= 1 << register;
    else this.sets[index * WORDS + (register >> 5)] &= ~(1 << register);
  }

  /** Tells whether the step's set grew. */
  private update({ index, next, effects }: Step, live: Int32Array): boolean {
    const { sets } = this;
    live.fill(0);
    for (const successor of next) for (let i = 0; i < WORDS; i++) live[i] |= sets[successor.index * WORDS + i];
    if (effects.exec !== ExecChange.None) mixLanes(live, effects.exec);
    for (const { first, count, loose } of effects.writes) {
      if (!loose) for (let bit = first; bit < first + count; bit++) live[bit >> 5] &= ~(1 << bit);
    }
    for (const { first, count, loose } of effects.reads) {
      setBits(live, first, count);
      if (loose && first >= Operand.FirstVgpr) setBits(live, first + INACTIVE, count);
    }
    let grew = false;
    for (let i = 0; i < WORDS; i++) {
      grew ||= sets[index * WORDS + i] !== live[i];
      sets[index * WORDS + i] = live[i];
    }
    return grew;
  }
}

function setBits(live: Int32Array, first: number, count: number): void {
  for (let bit = first; bit < first + count; bit++) live[bit >> 5] |= 1 << bit;
}

/** From after a change of EXEC to before it. If it narrows, the lanes that are inactive before stay so. */
function mixLanes(live: Int32Array, change: ExecChange): void {
  for (let active = Operand.FirstVgpr / 32; active < END_OF_REGISTERS / 32; active++) {
    const inactive = active + INACTIVE / 32;
    live[active] |= live[inactive];
    if (change === ExecChange.Any) live[inactive] = live[active];
  }
}
