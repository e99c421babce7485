import { threadCount } from "../guest/computeRegisters.js";
import { GDS_ADDRESS, GDS_BYTES, type GdsUse } from "../guest/gds.js";
import type { ComputeShader, Shader } from "../guest/shader.js";
import type { Output, PixelShader, Term } from "../guest/stages.js";
import { type Access, asFurtherPiece, FenceScope, Space, spaceOf, type TrapKind } from "../ir/access.js";
import type { BufferForm, BufferPlace, DescriptorWords } from "../ir/bufferForms.js";
import { ALWAYS, ZERO } from "../ir/fn.js";
import { InputKind } from "../ir/inputs.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { intTable } from "../ir/sideTables.js";
import { Operand } from "../isa/operand.js";
import { isGcn, type WaveSize } from "../isa/processor.js";
import type { ImageRequest } from "../semantics/images/request.js";
import { type Machine, State } from "../semantics/machine.js";
import type { ScalarMeaning } from "../semantics/scalar/arithmetic.js";
import { liftImageAccess } from "./imageAccess.js";
import { REGISTER_COUNT, Register } from "./registers.js";
import { attributeTerm } from "./stageInputs.js";
import { StageState } from "./stageState.js";
import { VectorRegisters } from "./vectorRegisters.js";

/** The wave as SSA values: each register holds a value's number, and each action emits IR. */
export class LiftingMachine implements Machine {
  readonly isGcn: boolean;
  readonly waveSize: WaveSize;
  readonly hasSharedVgprs: boolean;
  readonly registers: Int32Array;
  /** Absent in a compute shader. */
  readonly stage: StageState | undefined;
  readonly quadAny: Machine["quadAny"];
  /** No register from here up has been written. */
  registersUsed: number = Register.FirstVector;
  /** The condition of the block's branch. */
  condition: Value = NO_VALUE;
  readonly refusals: Map<number, string> = new Map();
  readonly approximations: Set<string> = new Set();
  gds: GdsUse | null = null;
  private readonly vectors: VectorRegisters;
  /** How SCC follows from the operands, until it is read. Most instructions that set it do so in vain. */
  private sccMeaning: ScalarMeaning | undefined = undefined;
  private readonly sccOperands: Value[] = [NO_VALUE, NO_VALUE, NO_VALUE];
  /** `exec()` for the current EXEC, if it has been asked for. */
  private execBit: Value = NO_VALUE;
  /** The current instruction's latest store. */
  private lastStore: Access | undefined = undefined;

  constructor(
    readonly b: IrBuilder,
    readonly shader: Shader,
    nggVertices: number,
  ) {
    this.isGcn = isGcn(shader);
    this.waveSize = shader.wave;
    this.hasSharedVgprs = shader.sharedVgprs > 0;
    this.registers = intTable(shader.stage === "compute" ? Register.FirstOutput : REGISTER_COUNT);
    this.vectors = new VectorRegisters(b, this.registers);
    this.stage = shader.stage === "compute" ? undefined : new StageState(this, shader, nggVertices);
    this.quadAny = shader.stage === "pixel" ? (condition) => b.make(Op.QuadAny, Type.Bool, 0, condition) : undefined;
  }

  startBlock(): void {
    this.execBit = NO_VALUE;
    this.condition = NO_VALUE;
  }

  startInstruction(pc: number): void {
    this.b.pc = pc;
    this.lastStore = undefined;
  }

  /** Gives the registers what the hardware puts in them. */
  launch(): void {
    const { b, shader } = this;
    this.registers.fill(ZERO);
    const enabled = this.stage?.launch() ?? this.launchThreads(shader as ComputeShader);
    this.writeScalar(Operand.ExecLo, b.ballot(enabled, 0));
    if (shader.wave === 64) this.writeScalar(Operand.ExecHi, b.ballot(enabled, 1));
    b.make(Op.LoopMask, Type.Void, 0, enabled);
    this.writeScalar(State.Scc, b.truth(false));
    this.writeScalar(State.Mode, b.constant(shader.mode));
  }

  private launchThreads(shader: ComputeShader): Value {
    const { b } = this;
    const hasThread = threadsFillWaves(shader) ? b.truth(true) : b.input(InputKind.HasThread);
    shader.sgprs.forEach((source, register) => {
      if (source.kind === "constant") this.writeScalar(register, b.constant(source.bits));
      else if (source.kind === "userData") this.writeScalar(register, b.input(InputKind.UserData, source.index));
      else if (source.kind === "workgroupId") this.writeScalar(register, b.input(InputKind.WorkgroupId, source.axis));
      else this.writeScalar(register, this.workgroupInfo(shader));
    });
    for (let axis = 0; axis < shader.threadIdAxes; axis++) {
      if (shader.workgroupSize[axis] === 1) continue;
      const id = b.input(InputKind.ThreadId, axis);
      b.fn.setFacts(id, false, -1 >>> Math.clz32(shader.workgroupSize[axis] - 1));
      this.writeVector(axis, id, hasThread);
    }
    return hasThread;
  }

  private workgroupInfo(shader: ComputeShader): Value {
    const { b } = this;
    const waves = Math.ceil(threadCount(shader.workgroupSize) / shader.wave);
    const isFirst = b.select(b.eq(this.waveIndex(), b.constant(0)), b.constant(1 << 31), b.constant(0));
    return b.or(b.or(b.shl(this.waveIndex(), b.constant(6)), isFirst), b.constant(waves));
  }

  /** Makes what was put off, so that `registers` is true. */
  settle(): void {
    this.settleScc();
    this.vectors.settleAll();
  }

  /** Forgets it instead, where the wave ends. */
  abandon(): void {
    this.sccMeaning = undefined;
    this.vectors.abandonAll();
  }

  readScalar(register: number): Value {
    if (register === State.Scc) this.settleScc();
    return this.registers[register] as Value;
  }

  private settleScc(): void {
    const { sccMeaning, sccOperands } = this;
    if (sccMeaning === undefined) return;
    this.writeScalar(State.Scc, sccMeaning(this.b, sccOperands[0], sccOperands[1], sccOperands[2]));
  }

  writeScalar(register: number, value: Value): void {
    this.registers[register] = value;
    if (register === Operand.ExecLo || register === Operand.ExecHi) this.execBit = NO_VALUE;
    else if (register === State.Scc) this.sccMeaning = undefined;
  }

  deferScc(meaning: ScalarMeaning, x: Value, y: Value, z: Value): void {
    const { sccOperands } = this;
    this.sccMeaning = meaning;
    sccOperands[0] = x;
    sccOperands[1] = y;
    sccOperands[2] = z;
  }

  readVector(register: number): Value {
    return register < 256 ? this.vectors.read(Register.FirstVector + register, this.exec()) : ZERO;
  }

  readAllLanes(register: number): Value {
    return register < 256 ? this.vectors.readAll(Register.FirstVector + register) : ZERO;
  }

  writeVector(register: number, value: Value, enabled: Value): void {
    if (register >= 256) return;
    this.vectors.write(Register.FirstVector + register, value, enabled);
    if (Register.FirstVector + register >= this.registersUsed) this.registersUsed = Register.FirstVector + register + 1;
  }

  writeLane(register: number, value: Value, lane: Value): void {
    this.writeVector(
      register,
      this.b.make(Op.WriteLane, Type.Word, 0, this.readAllLanes(register), value, lane),
      ALWAYS,
    );
  }

  exec(): Value {
    if (this.execBit === NO_VALUE)
      this.execBit = this.laneBit(this.readScalar(Operand.ExecLo), this.readScalar(Operand.ExecHi));
    return this.execBit;
  }

  laneId(): Value {
    return this.b.input(InputKind.LaneId);
  }

  waveIndex(): Value {
    return this.stage ? this.b.constant(0) : this.b.input(InputKind.WaveIndex);
  }

  ballot(condition: Value, half: 0 | 1): Value {
    return 32 * half < this.waveSize ? this.b.ballot(condition, half) : this.b.constant(0);
  }

  laneBit(low: Value, high: Value): Value {
    return this.b.laneBit(low, this.waveSize === 64 ? high : low);
  }

  readLane(value: Value, lane: Value): Value {
    return this.b.make(Op.ReadLane, Type.Word, 0, value, lane);
  }

  readFirstLane(value: Value): Value {
    return this.b.make(Op.ReadFirstLane, Type.Word, 0, value, this.exec());
  }

  shuffle(value: Value, lane: Value, span: number): Value {
    return this.b.make(Op.Shuffle, Type.Word, span, value, lane);
  }

  load(what: Access, enabled: Value, address: Value): Value {
    return this.b.load(what, this.mayAccess(what, enabled, false), address);
  }

  store(what: Access, enabled: Value, address: Value, data: Value): void {
    const { b } = this;
    if (b.constantOf(enabled) === 0) return;
    b.store(what === this.lastStore ? asFurtherPiece(what) : what, this.mayAccess(what, enabled, true), address, data);
    this.lastStore = what;
  }

  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    return this.b.atomic(what, this.mayAccess(what, enabled, true), address, data, extra);
  }

  /** Those of the lanes that may write guest memory: in a draw, no helpers and no lanes without a vertex or pixel. */
  mayWrite(enabled: Value): Value {
    return this.stage ? this.b.both(enabled, this.stage.realLanes()) : enabled;
  }

  private mayAccess(what: Access, enabled: Value, writes: boolean): Value {
    return writes && spaceOf(what) === Space.Global ? this.mayWrite(enabled) : enabled;
  }

  accessBuffer(form: BufferForm, place: BufferPlace, enabled: Value, data: Value, extra: Value): Value {
    const { b } = this;
    // Such a V# is the shader's own work, and folds as it is.
    if (b.fn.isConstant(place.descriptor[3])) return form.run(this, place, enabled, data, extra);
    const address = b.tuple(this.descriptor(place.descriptor), place.offset, place.index, place.soffset);
    if (form.op === Op.Load) return this.load(form.what, enabled, address);
    if (form.op === Op.Atomic) return this.atomic(form.what, enabled, address, data, extra);
    this.store(form.what, enabled, address, data);
    return NO_VALUE;
  }

  bufferFlag(descriptor: DescriptorWords, mask: number): Value {
    return this.b.make(Op.BufferFlag, Type.Bool, mask, this.descriptor(descriptor));
  }

  private descriptor(words: DescriptorWords): Value {
    return this.b.make(Op.Descriptor, Type.Descriptor, 0, words[0], words[1], words[2], words[3]);
  }

  useGds(inOrder: boolean): void {
    this.gds = { address: GDS_ADDRESS, bytes: GDS_BYTES, inOrder: inOrder || this.gds?.inOrder === true };
  }

  image(request: ImageRequest): Value {
    const { kind, enabled } = request;
    const writes = kind === "store" || kind === "atomic";
    return liftImageAccess(this.b, writes ? { ...request, enabled: this.mayWrite(enabled) } : request);
  }

  tuple(x: Value, y: Value, z?: Value, w?: Value): Value {
    return this.b.tuple(x, y, z, w);
  }

  element(tuple: Value, index: number): Value {
    return this.b.element(tuple, index);
  }

  barrier(): void {
    // In a draw, each wave is a group of its own.
    if (this.stage === undefined) this.b.make(Op.Barrier, Type.Void, 0);
  }

  fence(scope: FenceScope = FenceScope.Device): void {
    this.b.make(Op.Fence, Type.Void, scope);
  }

  addressOf(pc: number): Value {
    const { b } = this;
    const base = b.input(InputKind.CodeAddress, 0);
    // The low word stays a plain sum, so that a jump to it folds back into a constant pc.
    const low = b.add(base, b.constant(pc));
    return b.pack(low, b.add(b.input(InputKind.CodeAddress, 1), b.toWord(b.ltU(low, base))));
  }

  branch(condition: Value): void {
    this.condition = condition;
  }

  /** Code is far smaller than 4 GiB, so the low word tells its targets apart. */
  jump(low: Value): void {
    const { b } = this;
    this.registers[Register.JumpTarget] = b.sub(low, b.input(InputKind.CodeAddress, 0));
    this.registers[Register.JumpSource] = b.constant(b.pc);
  }

  /** The graph already leads to the exit. */
  end(): void {}

  trap(kind: TrapKind): void {
    const { b } = this;
    b.trap(kind, b.truth(true), b.constant(b.pc), b.zero(Type.Wide));
  }

  attribute(channel: number, term: Term): Value {
    return attributeTerm(this.b, this.shader as PixelShader, channel, term);
  }

  output(output: Output, value: Value, enabled: Value): void {
    this.stage?.write(output, value, enabled);
  }

  unsupported(cause: string): void {
    this.refusals.set(this.b.pc, cause);
  }

  approximate(what: string): void {
    this.approximations.add(what);
  }
}

function threadsFillWaves({ workgroupSize, wave }: ComputeShader): boolean {
  return threadCount(workgroupSize) % wave === 0;
}
