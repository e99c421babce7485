/** Chooses the registers that a module logs. A probe must change as little as possible of how the shader is compiled. */

import type { Shader } from "../../guest/shader.js";
import { channelOf, WEIGHTS } from "../../guest/varyings.js";
import { Space, spaceOf } from "../../ir/access.js";
import { type Fn, isMemoryAccess } from "../../ir/fn.js";
import { InputKind, inputIndexOf, inputKindOf } from "../../ir/inputs.js";
import { liveValues } from "../../ir/liveness.js";
import { Op, type Value } from "../../ir/operations.js";
import { withSideTables } from "../../ir/sideTables.js";
import type { Instruction } from "../../isa/instruction.js";
import { Encoding, hasTrait, Trait } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { type Instrument, lift } from "../../lift/lift.js";
import type { LiftingMachine } from "../../lift/liftingMachine.js";
import { execute } from "../../semantics/execute.js";
import { type Machine, State } from "../../semantics/machine.js";
import { isVector } from "../registers.js";
import { spyOn } from "../spy.js";

/** A VGPR before the instruction, any register after it, or the lane's bit of the mask that it wrote. */
export interface Probe {
  readonly kind: "read" | "write" | "bit";
  readonly register: number;
}

/** From most to least. The operands of stores, atomics and exports are needed anyway, so logging them disturbs least. */
export const COVERAGES = ["all", "vectors", "effects"] as const;
export type Coverage = (typeof COVERAGES)[number];

/** By pc, reads first. */
export type Probes = ReadonlyMap<number, readonly Probe[]>;

/** More than any instruction names. One that indexes registers by M0 seems to touch them all. */
const MAX_PROBES = 24;

interface Candidate extends Probe {
  readonly value: Value;
  /** The mask that a bit is part of. */
  readonly mask?: Value;
}

interface Site {
  readonly pc: number;
  readonly candidates: readonly Candidate[];
  readonly isEffect: boolean;
  readonly usesScratch: boolean;
}

/** Notes what each instruction reads and writes, and adds nothing. */
class Survey implements Instrument {
  sites: Site[] = [];
  private candidates: Candidate[] = [];
  private spy!: Machine;

  start(machine: LiftingMachine): void {
    this.sites = [];
    const note = (kind: Probe["kind"], register: number, value: Value): Value => {
      this.candidates.push({ kind, register, value });
      return value;
    };
    this.spy = spyOn(machine, {
      readVector: (register) => note("read", Operand.FirstVgpr + register, machine.readVector(register)),
      writeVector: (register, value, enabled) =>
        machine.writeVector(register, note("write", Operand.FirstVgpr + register, value), enabled),
      writeScalar: (register, value) => machine.writeScalar(register, note("write", register, value)),
    });
  }

  execute(machine: LiftingMachine, instruction: Instruction): void {
    const { fn } = machine.b;
    const { opcode, sdst, pc } = instruction;
    const first = fn.size;
    this.candidates = [];
    execute(this.spy, instruction);
    let { candidates } = this;
    const register = hasTrait(opcode, Trait.WritesExec) ? Operand.ExecLo : sdst;
    if (register >= 0 && register !== Operand.Null && opcode.encoding >= Encoding.Vop2) {
      const mask = machine.readScalar(register);
      const value = machine.laneBit(mask, machine.readScalar(register + 1));
      candidates = [...candidates.filter((other) => isVector(other.register)), { kind: "bit", register, value, mask }];
    }
    // The host interpolates in one step, so the weights and the partial sum don't exist there.
    if (opcode.name.startsWith("v_interp_p1")) return;
    if (opcode.name.startsWith("v_interp_")) candidates = candidates.filter(({ kind }) => kind === "write");

    let isEffect = opcode.encoding === Encoding.Exp;
    let usesScratch = false;
    for (let value = first as Value; value < fn.size; value++) {
      if (!isMemoryAccess(fn.op(value))) continue;
      if (spaceOf(fn.access(value)) === Space.Scratch) usesScratch = true;
      else if (fn.op(value) !== Op.Load) isEffect = true;
    }
    if (candidates.length > 0) this.sites.push({ pc, candidates, isEffect, usesScratch });
  }
}

/** Marks the values for which `isSource` holds, and all that are computed from them through operands that `passes`. */
function spread(fn: Fn, isSource: (value: Value) => boolean, passes: (op: Op, index: number) => boolean): Uint8Array {
  const marked = new Uint8Array(fn.size);
  for (let changed = true; changed; ) {
    changed = false;
    for (let value = 0 as Value; value < fn.size; value++) {
      if (marked[value]) continue;
      let holds = isSource(value);
      for (let index = 0; index < fn.operandCount(value) && !holds; index++) {
        const operand = fn.operand(value, index);
        holds = marked[operand] === 1 && passes(fn.op(value), index);
      }
      marked[value] = Number(holds);
      changed ||= holds;
    }
  }
  return marked;
}

/** A scalar that comes of other lanes doesn't exist in thread mode, where logging it would call for a wave. */
function findWaveScalars(fn: Fn): Uint8Array {
  const sources = [Op.Ballot, Op.Any, Op.ReadLane, Op.ReadFirstLane];
  return spread(
    fn,
    (value) => sources.includes(fn.op(value)),
    (op) => op !== Op.LaneBit,
  );
}

/** In a draw the host chooses the lanes and has no primitive, so what comes of those rightly differs. */
function findHostValues(fn: Fn): Uint8Array {
  const kinds = [InputKind.LaneId, InputKind.Primitive, InputKind.PrimitiveIndex];
  return spread(
    fn,
    (value) => fn.op(value) === Op.Input && kinds.includes(inputKindOf(fn.immediate(value))),
    (op, index) => (op === Op.Select ? index === 1 : op !== Op.Shuffle && (index > 0 || !isMemoryAccess(op))),
  );
}

/** Logging I or J would add a geometry stage. */
function isWeight(fn: Fn, value: Value): boolean {
  if (fn.op(value) === Op.Select) return isWeight(fn, fn.operand(value, 1));
  if (fn.op(value) !== Op.Input || inputKindOf(fn.immediate(value)) !== InputKind.Varying) return false;
  return channelOf(inputIndexOf(fn.immediate(value))) >= 4 * WEIGHTS;
}

/** Nothing dead is logged: the compiler may drop it, and it can't be the cause of a wrong result. */
export function chooseProbes(shader: Shader, lanes: "thread" | "wave", coverage: Coverage): Probes {
  return withSideTables(() => {
    const survey = new Survey();
    const { fn } = lift(shader, shader.wave, survey);
    const live = liveValues(fn);
    const waveScalars = lanes === "thread" ? findWaveScalars(fn) : undefined;
    const hostValues = shader.stage === "compute" ? undefined : findHostValues(fn);
    const spillsMasks = lanes === "thread" && fn.contains(Op.WriteLane);
    // An NGG wave is told other counts than the interpreter's.
    const hasScalars = coverage === "all" && !(shader.stage === "vertex" && shader.ngg);
    const written = new Set<Value>();

    /** Where only 64-bit arithmetic reads a result, nothing uses the halves in its registers. */
    function isLive(value: Value): boolean {
      const isHalf = fn.op(value) === Op.Low || fn.op(value) === Op.High;
      return live[value] === 1 || (isHalf && live[fn.operand(value, 0)] === 1);
    }

    function isWanted({ kind, register, value, mask = value }: Candidate, site: Site): boolean {
      if (!(isLive(value) || live[mask]) || hostValues?.[value] || isWeight(fn, value)) return false;
      if (coverage === "effects") return kind === "read" && site.isEffect;
      if (kind === "bit") return true;
      if (!isVector(register)) return hasScalars && !waveScalars?.[value] && register !== State.Mode;
      if (spillsMasks && (site.usesScratch || fn.op(value) === Op.WriteLane)) return false;
      // What is read just as it was written has been compared already.
      return kind === "write" || site.isEffect || !written.has(value);
    }

    const probes = new Map<number, Probe[]>();
    for (const site of survey.sites) {
      const chosen = probes.get(site.pc) ?? [];
      for (const { kind, register, value } of site.candidates.filter((candidate) => isWanted(candidate, site))) {
        if (isVector(register)) written.add(value);
        if (!chosen.some((probe) => probe.kind === kind && probe.register === register))
          chosen.push({ kind, register });
      }
      chosen.sort((x, y) => Number(y.kind === "read") - Number(x.kind === "read"));
      if (chosen.length > 0 && chosen.length <= MAX_PROBES) probes.set(site.pc, chosen);
      else probes.delete(site.pc);
    }
    fn.release();
    return probes;
  });
}
