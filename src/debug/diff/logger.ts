import type { Job } from "../../formats/job.js";
import { highWord, lowWord } from "../../guest/addresses.js";
import type { Stage } from "../../guest/shader.js";
import { AtomicKind, access, asUnseen, atomicAccess, Space } from "../../ir/access.js";
import { F32 } from "../../ir/floatOperations.js";
import { InputKind } from "../../ir/inputs.js";
import type { IrBuilder } from "../../ir/irBuilder.js";
import { Type, type Value } from "../../ir/operations.js";
import type { Instruction } from "../../isa/instruction.js";
import { Operand } from "../../isa/operand.js";
import type { Instrument } from "../../lift/lift.js";
import type { LiftingMachine } from "../../lift/liftingMachine.js";
import { Register } from "../../lift/registers.js";
import { execute } from "../../semantics/execute.js";
import { isVector } from "../registers.js";
import { groupSize, type Log, PROBES_PER_RECORD, RECORD_BYTES, VERTICES_PER_INSTANCE } from "./log.js";
import type { Probe, Probes } from "./probes.js";

export interface Watch {
  readonly probes: Probes;
  readonly log: Log;
  /** Gets the pc of every instruction that is lifted. */
  readonly lifted: Set<number>;
}

/**
 * Makes each active lane log its probes. The spare register holds the offset of the lane's next record, or zero if it
 * isn't watched or its slot is full.
 */
export class Logger implements Instrument {
  /** The lanes that hold a thread, and no helper. */
  private threads!: Value;

  constructor(
    private readonly job: Job,
    private readonly watches: ReadonlyMap<Stage, Watch>,
  ) {}

  start(m: LiftingMachine): void {
    const { b, shader } = m;
    const log = this.watches.get(shader.stage)?.log;
    if (log === undefined) return;
    const { region, slotBytes, window } = log;
    const [zero, one] = [b.constant(0), b.constant(1)];
    const key = this.keyIn(m);
    const isInWindow = b.ltU(b.sub(key, b.constant(window.first)), b.constant(window.end - window.first));
    this.threads = m.mayWrite(m.exec());
    const isWatched = b.both(this.threads, isInWindow);
    const counting = asUnseen(atomicAccess(Space.Global, 4, AtomicKind.Add));
    const slot = b.add(b.atomic(counting, isWatched, addressIn(b, log, zero), one, zero), one);
    const fits = b.both(isWatched, b.ltU(slot, b.constant(region.bytes.length / slotBytes)));
    m.registers[Register.Spare] = b.select(fits, b.mul(slot, b.constant(slotBytes)), zero);
    m.registersUsed = Math.max(m.registersUsed, Register.Spare + 1);
    append(m, log, this.threads, [key, shader.stage === "pixel" ? b.input(InputKind.PixelPosition, 2) : zero]);
  }

  execute(m: LiftingMachine, instruction: Instruction): void {
    const watch = this.watches.get(m.shader.stage);
    const probes = watch?.probes.get(instruction.pc);
    watch?.lifted.add(instruction.pc);
    if (watch === undefined || probes === undefined) {
      execute(m, instruction);
      return;
    }
    const active = m.b.both(m.exec(), this.threads);
    const words = probes.filter(({ kind }) => kind === "read").map((probe) => wordOf(m, probe));
    execute(m, instruction);
    words.push(...probes.slice(words.length).map((probe) => wordOf(m, probe)));
    for (let first = 0; first < words.length; first += PROBES_PER_RECORD) {
      append(m, watch.log, active, [
        m.b.constant(instruction.pc + 1),
        ...words.slice(first, first + PROBES_PER_RECORD),
      ]);
    }
  }

  private keyIn({ b, shader }: LiftingMachine): Value {
    const { job } = this;
    const scaled = (value: Value, factor: number, plus: Value): Value => b.add(b.mul(value, b.constant(factor)), plus);
    if (job.kind !== "draw") {
      const [x, y, z] = [0, 1, 2].map((axis) => b.input(InputKind.WorkgroupId, axis));
      const [width, height] = job.dispatch.workgroups;
      const thread = scaled(b.input(InputKind.WaveIndex), shader.wave, b.input(InputKind.LaneId));
      return scaled(scaled(scaled(z, height, y), width, x), groupSize(job, "compute"), thread);
    }
    if (shader.stage === "vertex") {
      return scaled(b.input(InputKind.InstanceIndex), VERTICES_PER_INSTANCE, b.input(InputKind.VertexIndex));
    }
    const [x, y] = [0, 1].map((axis) => b.apply(F32.toUnsigned, b.input(InputKind.PixelPosition, axis)));
    const quad = scaled(b.field(y, 1, 15), 1 << 14, b.field(x, 1, 14));
    return scaled(quad, 4, scaled(b.field(y, 0, 1), 2, b.field(x, 0, 1)));
  }
}

function wordOf(m: LiftingMachine, { kind, register }: Probe): Value {
  const { b } = m;
  if (isVector(register)) return m.readVector(register - Operand.FirstVgpr);
  const scalar = m.readScalar(register);
  const value = kind === "bit" ? m.laneBit(scalar, m.readScalar(register + 1)) : scalar;
  return b.fn.type(value) === Type.Bool ? b.toWord(value) : value;
}

function addressIn(b: IrBuilder, { region: { address } }: Log, offset: Value): Value {
  return b.add64(b.constant64(lowWord(address), highWord(address)), b.zeroExtend(offset));
}

function append(m: LiftingMachine, log: Log, active: Value, words: readonly Value[]): void {
  const { b } = m;
  const zero = b.constant(0);
  const offset = m.registers[Register.Spare] as Value;
  const logs = b.both(active, b.ne(offset, zero));
  const record = b.tuple(words[0], words[1], words[2], words[3]);
  b.store(asUnseen(access(Space.Global, 4 * words.length)), logs, addressIn(b, log, offset), record);
  const next = b.add(offset, b.constant(RECORD_BYTES));
  const goesOn = b.both(b.ne(offset, zero), b.ne(b.and(next, b.constant(log.slotBytes - 1)), zero));
  m.registers[Register.Spare] = b.select(active, b.select(goesOn, next, zero), offset);
}
