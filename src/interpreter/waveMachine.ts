import { ADDRESS_LIMIT, hex, highWord, lowWord } from "../guest/addresses.js";
import type { Shader } from "../guest/shader.js";
import { MAX_ATTRIBUTES, type Output, type Term } from "../guest/stages.js";
import { type Access, AtomicKind, atomicKindOf, bytesOf, Space, spaceOf } from "../ir/access.js";
import { atomicUpdate } from "../ir/atomicUpdate.js";
import type { Value } from "../ir/operations.js";
import { Operand } from "../isa/operand.js";
import { isGcn, type WaveSize } from "../isa/processor.js";
import type { ImageRequest } from "../semantics/images/request.js";
import type { Machine } from "../semantics/machine.js";
import { dwordsIn } from "../semantics/memory/transfer.js";
import { answerImageRequest } from "./images/textureUnit.js";
import { PART } from "./laneLoops.js";
import { WaveOutputs } from "./outputs.js";
import { Fault, type GuestStorage, type LocalStorage, type Storage } from "./storage.js";
import { Status, type Wave } from "./wave.js";
import { WaveBuilder } from "./waveBuilder.js";

/** What moving a dword to or from memory costs, against computing one. */
const STEPS_PER_ACCESS = 4;

function guestAddress(low: number, high: number): number {
  return (high & 0xffff) * 2 ** 32 + (low >>> 0);
}

/** Carries out an instruction at once, on whichever wave has its turn. */
export class WaveMachine implements Machine {
  readonly isGcn: boolean;
  readonly waveSize: WaveSize;
  readonly hasSharedVgprs: boolean;
  readonly b: WaveBuilder;
  /** The primitive that a pixel wave shades: for each channel, its three terms. */
  readonly attributes: Int32Array = new Int32Array(MAX_ATTRIBUTES * 4 * 3);
  readonly outputs: WaveOutputs;
  private wave!: Wave;

  constructor(
    readonly shader: Shader,
    private readonly codeAddress: number,
    private readonly memory: GuestStorage,
    private readonly lds: LocalStorage,
  ) {
    this.isGcn = isGcn(shader);
    this.waveSize = shader.wave;
    this.hasSharedVgprs = shader.sharedVgprs > 0;
    this.b = new WaveBuilder(shader.wave);
    this.outputs = new WaveOutputs(this.b);
  }

  switchTo(wave: Wave): void {
    this.wave = wave;
    this.b.scalars = wave.scalars;
  }

  readScalar(register: number): Value {
    return this.b.constant(this.wave.scalars[register]);
  }

  writeScalar(register: number, value: Value): void {
    this.wave.scalars[register] = this.b.words[value];
  }

  readVector(register: number): Value {
    return this.wave.vectors.read(register);
  }

  readAllLanes(register: number): Value {
    return this.readVector(register);
  }

  writeVector(register: number, value: Value, enabled: Value): void {
    this.wave.vectors.write(register, value, enabled);
  }

  writeLane(register: number, value: Value, lane: Value): void {
    const index = this.b.words[lane];
    this.writeVector(register, value, index < 32 ? this.expand(1 << index, 0) : this.expand(0, 1 << index));
  }

  exec(): Value {
    const { scalars } = this.wave;
    return this.expand(scalars[Operand.ExecLo], scalars[Operand.ExecHi]);
  }

  laneBit(low: Value, high: Value): Value {
    return this.expand(this.b.words[low], this.b.words[high]);
  }

  private expand(low: number, high: number): Value {
    const { b } = this;
    if ((low === 0 || low === -1) && (b.lanes === 32 || high === low)) return b.truth(low !== 0);
    const value = b.allocate(true);
    const { words, lanes } = b;
    for (let lane = 0; lane < lanes; lane++) words[value + lane] = ((lane < 32 ? low : high) >> lane) & 1;
    return value;
  }

  laneId(): Value {
    const value = this.b.allocate(true);
    const { words, lanes } = this.b;
    for (let lane = 0; lane < lanes; lane++) words[value + lane] = lane;
    return value;
  }

  waveIndex(): Value {
    return this.b.constant(this.wave.index);
  }

  ballot(condition: Value, half: 0 | 1): Value {
    const { b } = this;
    const { words } = b;
    if (32 * half >= b.lanes) return b.constant(0);
    if (!b.varies(condition)) return b.constant(-words[condition]);
    let mask = 0;
    for (let lane = 0; lane < 32; lane++) mask |= words[condition + 32 * half + lane] << lane;
    return b.constant(mask);
  }

  readLane(value: Value, lane: Value): Value {
    return this.b.constant(this.b.wordOf(value, this.b.words[lane]));
  }

  readFirstLane(value: Value): Value {
    const { b } = this;
    const exec = this.exec();
    for (let lane = 0; lane < b.lanes; lane++) {
      if (b.wordOf(exec, lane)) return b.constant(b.wordOf(value, lane));
    }
    return b.constant(b.wordOf(value, 0));
  }

  shuffle(value: Value, source: Value): Value {
    const { b } = this;
    const result = b.allocate(true);
    for (let lane = 0; lane < b.lanes; lane++) b.words[result + lane] = b.wordOf(value, b.wordOf(source, lane));
    return result;
  }

  private storageOf(space: Space): Storage {
    if (space === Space.Global) return this.memory;
    return space === Space.Lds ? this.lds : this.wave.scratch;
  }

  private addressIn(space: Space, address: Value, lane: number): number {
    const low = this.b.wordOf(address, lane);
    return space === Space.Global ? guestAddress(low, this.b.wordOf(address, lane, 1)) : low >>> 0;
  }

  load(what: Access, enabled: Value, address: Value): Value {
    const { b } = this;
    const space = spaceOf(what);
    const storage = this.storageOf(space);
    const parts = dwordsIn(bytesOf(what));
    const bytes = Math.min(bytesOf(what), 4);
    const varying = b.varies(enabled) || b.varies(address) || space === Space.Scratch;
    const lanes = varying ? b.lanes : 1;
    const result = b.allocate(varying, parts);
    const { words } = b;
    const enabledMask = b.laneMask(enabled);
    const addressMask = b.laneMask(address);
    for (let lane = 0; lane < lanes; lane++) {
      const reads = words[enabled + (lane & enabledMask)] !== 0;
      const at = address + (lane & addressMask);
      const start = space === Space.Global ? guestAddress(words[at], words[at + PART]) : words[at] >>> 0;
      for (let part = 0; part < parts; part++) {
        words[result + part * PART + lane] = reads ? storage.read(lane, start + 4 * part, bytes) : 0;
      }
    }
    b.steps += STEPS_PER_ACCESS * lanes * parts;
    return result;
  }

  store(what: Access, enabled: Value, address: Value, data: Value): void {
    const { b } = this;
    const space = spaceOf(what);
    const storage = this.storageOf(space);
    const parts = dwordsIn(bytesOf(what));
    const bytes = Math.min(bytesOf(what), 4);
    for (let lane = 0; lane < b.lanes; lane++) {
      if (!b.wordOf(enabled, lane)) continue;
      const start = this.addressIn(space, address, lane);
      for (let part = 0; part < parts; part++) storage.write(lane, start + 4 * part, bytes, b.wordOf(data, lane, part));
    }
    b.steps += STEPS_PER_ACCESS * b.lanes * parts;
  }

  /** The lanes take effect in ascending order. */
  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value {
    const { b } = this;
    const space = spaceOf(what);
    const storage = this.storageOf(space);
    const bytes = bytesOf(what);
    const parts = dwordsIn(bytes);
    const result = b.allocate(true, parts);
    const mark = b.mark();
    for (let lane = 0; lane < b.lanes; lane++) {
      const updates = b.wordOf(enabled, lane) !== 0;
      const start = this.addressIn(space, address, lane);
      if (updates && start % bytes !== 0) {
        throw new Fault(`the address of lane ${lane}'s atomic, ${hex(start)}, isn't a multiple of ${bytes}`);
      }
      for (let part = 0; part < parts; part++) {
        b.words[result + part * PART + lane] = updates ? storage.read(lane, start + 4 * part, 4) : 0;
      }
      if (!updates) continue;
      // Counting is by far the commonest, and the builder takes long over a single lane.
      if (parts === 1 && atomicKindOf(what) === AtomicKind.Add) {
        storage.write(lane, start, 4, (b.words[result + lane] + b.wordOf(data, lane)) | 0);
        continue;
      }
      const own = (value: Value): Value =>
        parts === 1 ? b.constant(b.wordOf(value, lane)) : b.constant64(b.wordOf(value, lane), b.wordOf(value, lane, 1));
      const updated = atomicUpdate(b, atomicKindOf(what), parts === 2, own(result), own(data), own(extra));
      for (let part = 0; part < parts; part++) storage.write(lane, start + 4 * part, 4, b.wordOf(updated, 0, part));
      b.release(mark);
    }
    b.steps += 2 * STEPS_PER_ACCESS * b.lanes * parts;
    return result;
  }

  image(request: ImageRequest): Value {
    return answerImageRequest(this, this.memory, request);
  }

  tuple(x: Value, y: Value, z: Value = x, w: Value = x): Value {
    const { b } = this;
    const result = b.allocate(b.varies(x) || b.varies(y) || b.varies(z) || b.varies(w), 4);
    b.copyPart(result, 0, x, 0);
    b.copyPart(result, 1, y, 0);
    b.copyPart(result, 2, z, 0);
    b.copyPart(result, 3, w, 0);
    return result;
  }

  element(tuple: Value, index: number): Value {
    return this.b.part(tuple, index);
  }

  barrier(): void {
    this.wave.status = Status.AtBarrier;
  }

  /** Every access is complete, and seen by all, before the next instruction. */
  fence(): void {}

  attribute(channel: number, term: Term): Value {
    return this.b.constant(this.attributes[3 * channel + term]);
  }

  output(output: Output, value: Value, enabled: Value): void {
    this.outputs.write(output, value, enabled);
  }

  addressOf(pc: number): Value {
    const address = this.codeAddress + pc;
    return this.b.constant64(lowWord(address), highWord(address));
  }

  branch(condition: Value, pc: number): void {
    if (this.b.words[condition]) this.goTo(pc);
  }

  jump(low: Value, high: Value): void {
    this.goTo(guestAddress(this.b.words[low], this.b.words[high]) - (this.codeAddress % ADDRESS_LIMIT));
  }

  private goTo(pc: number): void {
    if (pc < 0 || pc >= 4 * this.shader.code.words.length || pc % 4 !== 0) {
      throw new Fault(`the target, address ${hex(this.codeAddress + pc)}, is no instruction of this code`);
    }
    this.wave.pc = pc | 0;
  }

  end(): void {
    this.wave.status = Status.Ended;
  }

  trap(): void {
    throw new Fault("the program trapped");
  }

  unsupported(cause: string): void {
    throw new Fault(cause);
  }

  /** Only a compile has a result in which to name it. */
  approximate(): void {}
}
