/**
 * Runs the interpreter against a module's log.
 *
 * Where the host's value may rightly differ, the interpreter takes it over. So each instruction is judged on the
 * operands that the host had, and rounding never builds up into a false alarm.
 */

import type { Job } from "../../formats/job.js";
import type { Shader, Stage } from "../../guest/shader.js";
import { floatOf } from "../../interpreter/images/texel.js";
import type { Observer } from "../../interpreter/observer.js";
import { Status, type Wave } from "../../interpreter/wave.js";
import type { WaveMachine } from "../../interpreter/waveMachine.js";
import type { FloatLevel } from "../../ir/target.js";
import type { Instruction } from "../../isa/instruction.js";
import { Encoding, Immediate } from "../../isa/opcode.js";
import { Operand } from "../../isa/operand.js";
import { execute } from "../../semantics/execute.js";
import { VGPR_LIMIT } from "../../semantics/registers.js";
import { bitIn, isVector, registerName, wordIn } from "../registers.js";
import { type Thread, threadIn } from "../threads.js";
import { Header, keyOf, PROBES_PER_RECORD, RECORD_WORDS, readLog } from "./log.js";
import type { Watch } from "./logger.js";
import type { Probe } from "./probes.js";
import { Agreement, byHost, type Disagreement, isRoughlyEqual, type Judgement, judge, mayRound } from "./tolerance.js";

export interface Parting {
  readonly pc: number;
  readonly thread: Thread;
  /** In the interpreter's wave. */
  readonly lane: number;
  /** For `path`, the register is `pc`, and its values are where the lane is next seen, or -1 for nowhere. */
  readonly kind: Probe["kind"] | "path";
  readonly register: string;
  readonly interpreter: number;
  readonly vulkan: number;
  readonly reason?: string;
}

export interface ReplayOptions {
  readonly float: FloatLevel;
  /** The stages in which so little is logged that rounding does build up. */
  readonly sparse: ReadonlySet<Stage>;
  /** Why a load may rightly see something else. */
  readonly race?: string;
}

/** Ends the replay. */
export class Parted extends Error {}

/** Two primitives at a pixel are told apart by their depths if those differ by more. */
const DEPTH_ERROR = 2 ** -14;
const EQUAL: Judgement = { agreement: Agreement.Equal };

interface Lane {
  readonly index: number;
  readonly thread: Thread;
  /** The logs that may still be this lane's. */
  slots: Int32Array[];
  /** The word at which their next record starts. */
  position: number;
  /** It has taken over a value that may be another primitive's. */
  isRough: boolean;
  /** The first branch or write to EXEC since its last record. */
  turn: number;
}

export class Replay implements Observer {
  /** The first parting of each degree. */
  readonly partings: Map<Agreement, Parting> = new Map();
  /** Whether a lane ran on after its slot was full. */
  overflowed = false;
  private hasRounded = false;
  private readonly logs: Map<Stage, Map<number, Int32Array[]>> = new Map();
  /** The watched lanes of the group that is running. */
  private readonly lanes: Map<Wave, Lane[]> = new Map();

  constructor(
    private readonly job: Job,
    private readonly watches: ReadonlyMap<Stage, Watch>,
    private readonly options: ReplayOptions,
  ) {
    for (const [stage, { log }] of watches) this.logs.set(stage, readLog(log));
  }

  start(wave: Wave, { shader }: WaveMachine): void {
    const lanes: Lane[] = [];
    for (let index = 0; index < shader.wave; index++) {
      const thread = threadIn(wave, index);
      let slots = thread && this.logs.get(shader.stage)?.get(keyOf(this.job, thread));
      if (wave.origin.stage === "pixel" && slots) {
        const { depth } = wave.origin.pixels[index];
        slots = slots.filter((slot) => !(Math.abs(floatOf(slot[Header.Depth]) - depth) > DEPTH_ERROR));
      }
      if (!thread || !slots?.length) continue;
      const isRough = this.options.sparse.has(shader.stage);
      lanes.push({ index, thread, slots, position: RECORD_WORDS, isRough, turn: -1 });
    }
    this.lanes.set(wave, lanes);
  }

  execute(wave: Wave, machine: WaveMachine, instruction: Instruction): void {
    const lanes = this.lanes.get(wave) ?? [];
    if (lanes.length === 0) {
      execute(machine, instruction);
      return;
    }
    const exec = wave.scalars.slice(Operand.ExecLo, Operand.ExecHi + 1);
    const active = lanes.filter(({ index }) => bitIn(exec, 0, index));
    const before = sourcesOf(wave, machine, instruction);
    const steps = active.flatMap((lane): LaneStep[] => {
      const probes = this.siteOf(lane, machine.shader, instruction);
      return probes ? [{ wave, machine, instruction, lane, probes, before }] : [];
    });
    for (const step of steps) if (this.lanes.has(wave)) this.compare(step, false);
    execute(machine, instruction);
    this.hasRounded ||= mayRound(instruction);
    for (const step of steps) {
      if (this.lanes.has(wave)) this.compare(step, true);
      step.lane.position += RECORD_WORDS * Math.ceil(step.probes.length / PROBES_PER_RECORD);
      step.lane.turn = -1;
    }

    const branches =
      instruction.opcode.immediate === Immediate.Branch || /^s_(set|swap)pc/.test(instruction.opcode.name);
    const masks = exec[0] !== wave.scalars[Operand.ExecLo] || exec[1] !== wave.scalars[Operand.ExecHi];
    for (const lane of branches || masks ? lanes : []) if (lane.turn < 0) lane.turn = instruction.pc;
    if (wave.status !== Status.Ended || !this.lanes.has(wave)) return;
    for (const lane of lanes) {
      if (lane.slots.every((slot) => slot[lane.position] > 0)) this.strays(lane, instruction.pc, -1);
    }
  }

  /** The probes that the lane's next record holds, if it is this instruction's. */
  private siteOf(lane: Lane, shader: Shader, { pc, size }: Instruction): readonly Probe[] | undefined {
    const { probes, lifted } = this.watches.get(shader.stage) as Watch;
    const { words } = shader.code;
    const own = probes.get(pc);
    if (own === undefined && lifted.has(pc)) return undefined;
    if (lane.position + RECORD_WORDS * Math.ceil((own?.length ?? 1) / PROBES_PER_RECORD) > lane.slots[0].length) {
      // The rest of the group would see values that the interpreter can no longer take over.
      this.overflowed = true;
      this.lanes.clear();
      return undefined;
    }
    // The lifter merges equal tails of blocks, so the host may have run a copy of the instruction.
    const isSame = (other: number): boolean =>
      other >= 0 && words.subarray(pc >> 2, (pc + size) >> 2).every((word, n) => word === words[(other >> 2) + n]);
    const slots = lane.slots.filter((slot) => isSame(slot[lane.position] - 1));
    if (slots.length === 0) {
      if (own !== undefined) this.strays(lane, pc, pc);
      return undefined;
    }
    lane.slots = slots.filter((slot) => slot[lane.position] === slots[0][lane.position]);
    return probes.get(slots[0][lane.position] - 1);
  }

  private strays(lane: Lane, pc: number, next: number): void {
    const { thread, index, turn, slots, position, isRough } = lane;
    const place = { pc: turn < 0 ? pc : turn, thread, lane: index };
    const parting: Parting = {
      ...place,
      kind: "path",
      register: "pc",
      interpreter: next,
      vulkan: slots[0][position] - 1,
    };
    this.note(isRough ? Agreement.Doubtful : Agreement.Wrong, parting);
    this.lanes.clear();
  }

  private note(agreement: Agreement, parting: Parting): void {
    if (!this.partings.has(agreement)) this.partings.set(agreement, parting);
    if (agreement === Agreement.Wrong) throw new Parted();
  }

  /** Compares what the instruction is about to read, or else what it has written. */
  private compare(step: LaneStep, isResult: boolean): void {
    const { wave, machine, instruction, lane, probes } = step;
    const expected = probes.map(({ kind, register }) =>
      kind === "bit" ? bitIn(wave.scalars, register, lane.index) : wordIn(wave, machine, register, lane.index),
    );
    const logged = (slot: Int32Array, n: number): number =>
      slot[lane.position + RECORD_WORDS * Math.floor(n / PROBES_PER_RECORD) + 1 + (n % PROBES_PER_RECORD)];

    for (const [n, { kind, register }] of probes.entries()) {
      if ((kind === "read") === isResult || lane.slots.every((slot) => logged(slot, n) === expected[n])) continue;
      const parts = kind === "write" && instruction.opcode.dst === "f64" ? pairOf(probes, n, instruction.dst) : [n];
      const judgements = lane.slots.map((slot) => {
        if (logged(slot, n) === expected[n]) return EQUAL;
        return this.judge(step, probes[n], {
          instruction,
          stage: machine.shader.stage,
          isResult,
          expected: parts.map((part) => expected[part]),
          actual: parts.map((part) => logged(slot, part)),
          before: (source) => step.before.get(source)?.[lane.index] ?? 0,
        });
      });
      const best = judgements.reduce((x, y) => (y.agreement < x.agreement ? y : x));
      const vulkan = logged(lane.slots[judgements.indexOf(best)], n);
      const limit = Math.max(best.agreement, Agreement.Allowed);
      lane.slots = lane.slots.filter((_, slot) => judgements[slot].agreement <= limit);
      lane.isRough ||= lane.slots.some((slot) => logged(slot, n) !== vulkan);
      if (best.agreement === Agreement.Equal) continue;

      const name = registerName(register, machine.shader);
      const place = { pc: instruction.pc, thread: lane.thread, lane: lane.index };
      this.note(best.agreement, {
        ...place,
        kind,
        register: name,
        interpreter: expected[n],
        vulkan,
        reason: best.reason,
      });
      takeOver(step, probes[n], vulkan);
    }
  }

  private judge({ lane, instruction, machine }: LaneStep, probe: Probe, disagreement: Disagreement): Judgement {
    const { float, race } = this.options;
    const { shader } = machine;
    const judgement = judge(disagreement, float);
    if (judgement.agreement !== Agreement.Wrong) return judgement;
    const { encoding } = instruction.opcode;
    const isLoaded = probe.kind === "write" && (encoding >= Encoding.Ds || encoding === Encoding.Smem);
    if (isLoaded && race !== undefined) return { agreement: Agreement.Doubtful, reason: race };
    if (lane.isRough && this.hasRounded) return byHost(disagreement, "rounding may have built up");
    const isInput = shader.stage === "pixel" && probe.register - Operand.FirstVgpr < shader.inputs.length;
    if (probe.kind !== "read" || !isInput || !isRoughlyEqual(disagreement)) return judgement;
    return { agreement: Agreement.Allowed, reason: "the host rasterises" };
  }
}

interface LaneStep {
  readonly wave: Wave;
  readonly machine: WaveMachine;
  readonly instruction: Instruction;
  readonly lane: Lane;
  readonly probes: readonly Probe[];
  /** Each lane's word of the registers that the instruction reads. */
  readonly before: ReadonlyMap<number, readonly number[]>;
}

function sourcesOf(wave: Wave, machine: WaveMachine, { src0, src1, src2 }: Instruction): LaneStep["before"] {
  const registers = [src0, src1, src2].flatMap((source) => (source < 0 ? [] : [source, source + 1]));
  const lanes = (register: number): number[] =>
    Array.from({ length: machine.shader.wave }, (_, lane) => wordIn(wave, machine, register, lane));
  const exists = (register: number): boolean => register < Operand.FirstVgpr + VGPR_LIMIT;
  return new Map(registers.filter(exists).map((register) => [register, lanes(register)]));
}

/** The probes of an f64's low and high word. Where one of them is dead, the other stands for both. */
function pairOf(probes: readonly Probe[], n: number, dst: number): number[] {
  return [dst, dst + 1].map((wanted) => {
    const found = probes.findIndex(({ kind, register }) => kind === "write" && register === wanted);
    return found < 0 ? n : found;
  });
}

function takeOver({ wave, machine, lane }: LaneStep, { kind, register }: Probe, word: number): void {
  const { b } = machine;
  b.release();
  if (isVector(register)) machine.writeLane(register - Operand.FirstVgpr, b.constant(word), b.constant(lane.index));
  else if (kind === "bit") wave.scalars[register + (lane.index >> 5)] ^= 1 << lane.index;
  else wave.scalars[register] = word;
}
