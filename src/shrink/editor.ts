import type { Instruction } from "../isa/instruction.js";
import { isVectorAlu } from "../isa/opcode.js";
import { Operand } from "../isa/operand.js";
import { type Architecture, isGcn } from "../isa/processor.js";
import { type Effects, effectsOf, isScalarAlu, maskAt, SCC, touches } from "./effects.js";
import { Forms } from "./forms/forms.js";
import type { Context, Variant } from "./forms/variants.js";
import { tryChange } from "./hazards.js";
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

type State = Pick<Step, "instruction" | "effects" | "dropped">;

/** How many bytes the edits take off. */
export function gainOf(edits: readonly Edit[]): number {
  return edits.reduce((gain, { step, variant }) => gain + step.size - (variant?.size ?? 0), 0);
}

function registersOf({ reads, writes }: Effects): string {
  return `${reads.map(({ first }) => first).sort()} ${writes.map(({ first }) => first).sort()}`;
}

/**
 * Whether an instruction would trip over its own result. RDNA runs a wave64 in halves, and the second may read as a
 * number what the first wrote as a mask. On RDNA 1, XNACK may replay a load that has overwritten part of its address.
 */
function readsOwnResult({ instruction, effects }: State, arch: Architecture): boolean {
  const { opcode, sdst } = instruction;
  if (!isVectorAlu(opcode) && !isScalarAlu(opcode)) {
    return arch.processor.family === "gfx10.1" && effects.writes.some((write) => touches(effects.reads, write));
  }
  if (arch.wave === 32 || isGcn(arch) || sdst === Operand.None) return false;
  const numbers = effects.reads.filter(({ field }) => field !== "src2" || opcode.src2 !== "mask");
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
    const old = steps.map(({ instruction, effects }): State => ({ instruction, effects, dropped: false }));
    const fresh = edits.map(({ variant }, i): State => {
      if (!variant) return { ...old[i], dropped: true };
      return { instruction: variant.instruction, effects: effectsOf(variant.instruction, arch), dropped: false };
    });
    const become = (states: readonly State[]) => (): void => {
      for (const [i, step] of steps.entries()) Object.assign(step, states[i]);
    };
    if (fresh.some((state, i) => readsOwnResult(state, arch) && !readsOwnResult(old[i], arch))) {
      return "it would read a register that it writes";
    }

    const risky = steps.filter(
      (_, i) => !edits[i].variant || registersOf(fresh[i].effects) !== registersOf(old[i].effects),
    );
    const hazard = tryChange(risky, arch, become(fresh), become(old));
    if (hazard) return `that would open a hazard: ${hazard}`;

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
