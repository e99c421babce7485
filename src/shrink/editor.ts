import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operand.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import { type Effects, effectsOf, maskAt, SCC, touches } from "./effects.js";
import { Forms } from "./forms/forms.js";
import type { Context, Variant } from "./forms/variants.js";
import { openHazards, worsened } from "./hazards.js";
import { Liveness } from "./liveness.js";
import type { Program } from "./program/readProgram.js";
import type { Step } from "./program/step.js";

export interface Edit {
  readonly step: Step;
  /** What it becomes. Without this it is dropped. */
  readonly variant?: Variant;
  /** What allowed the edit, if it isn't just a better form. */
  readonly reason?: string;
}

/** How many bytes the edits take off. */
export function gainOf(edits: readonly Edit[]): number {
  return edits.reduce((gain, { step, variant }) => gain + step.size - (variant?.size ?? 0), 0);
}

function registersOf({ reads, writes }: Effects): string {
  return `${reads.map(({ first }) => first).sort()} ${writes.map(({ first }) => first).sort()}`;
}

/** RDNA runs a wave64 in halves, and the second would read as a number what the first wrote as a mask. */
function readsOwnMask({ opcode, sdst }: Instruction, { reads }: Effects, arch: Architecture): boolean {
  if (arch.wave === 32 || isGcn(arch) || sdst === Operand.None) return false;
  const numbers = reads.filter(({ field }) => field !== "src2" || opcode.src2 !== "mask");
  return touches(numbers, { first: sdst, count: 1 });
}

/** What the passes share: the steps, their liveness, and the one way in which they are changed. */
export class Editor {
  readonly arch: Architecture;
  readonly steps: readonly Step[];
  liveness: Liveness;
  private changed = false;
  private readonly forms: Forms;

  constructor(
    program: Program,
    private readonly keepsNans: boolean,
  ) {
    this.arch = program.arch;
    this.steps = program.steps;
    this.liveness = new Liveness(this.steps);
    this.forms = new Forms();
  }

  /** Tells whether anything changed since the last call, and if so makes the liveness exact again. */
  refresh(): boolean {
    if (!this.changed) return false;
    this.changed = false;
    this.liveness = new Liveness(this.steps);
    return true;
  }

  /** The smallest legal form that `instruction` has in the place of `step`, if it has one of fewer than `limit` bytes. */
  smallest(step: Step, instruction: Instruction, limit: number = Number.POSITIVE_INFINITY): Variant | undefined {
    const { arch, liveness, keepsNans } = this;
    const { sdst } = step.instruction;
    const context: Context = {
      arch,
      keepsNans,
      sccIsDead: liveness.isDeadAfter(step, SCC),
      carryIsDead:
        sdst === Operand.Null || (sdst >= 0 && sdst <= Operand.VccHi && liveness.isDeadAfter(step, maskAt(sdst, arch))),
    };
    return this.forms.smallest(instruction, context, limit);
  }

  /** Makes all the edits, or none if they would open a hazard. Then it gives that as the reason. */
  apply(edits: readonly Edit[]): string | undefined {
    const { arch } = this;
    const steps = edits.map(({ step }) => step);
    const old = steps.map(({ instruction, effects }) => ({ instruction, effects, dropped: false }));
    const fresh = edits.map(({ variant }, i) =>
      variant
        ? { instruction: variant.instruction, effects: effectsOf(variant.instruction, arch) }
        : { ...old[i], dropped: true },
    );
    const become = (states: readonly Partial<Step>[]): void => {
      for (const [i, step] of steps.entries()) Object.assign(step, states[i]);
    };
    const splits = ({ instruction, effects }: Pick<Step, "instruction" | "effects">): boolean =>
      readsOwnMask(instruction, effects, arch);
    if (fresh.some((state, i) => splits(state) && !splits(old[i]))) return "it would read the mask that it writes";

    const risky = steps.filter(
      (_, i) => !edits[i].variant || registersOf(fresh[i].effects) !== registersOf(old[i].effects),
    );
    become(fresh);
    const after = openHazards(risky, arch);
    if (after.size > 0) {
      become(old);
      const hazard = worsened(openHazards(risky, arch), after);
      if (hazard) return `that would open a hazard: ${hazard}`;
      become(fresh);
    }

    for (const { step, variant, reason } of edits) {
      step.size = variant?.size ?? 0;
      step.rewrites.push(...(reason ? [reason] : []), ...(variant?.how ?? []));
      step.obstacle = undefined;
      if (!variant) step.unlink();
    }
    this.changed = true;
    return undefined;
  }
}
