import type { Shader } from "../guest/shader.js";
import type { Output, Term } from "../guest/stages.js";
import type { Access, FenceScope, TrapKind } from "../ir/access.js";
import type { DescriptorWords, MemoryPort } from "../ir/bufferForms.js";
import type { Builder } from "../ir/builder.js";
import type { Value } from "../ir/operations.js";
import type { Instruction } from "../isa/instruction.js";
import type { WaveSize } from "../isa/processor.js";
import type { ImageRequest } from "./images/request.js";

/** Scalar state that has no operand number, numbered after the scalar registers. */
export const enum State {
  /** A boolean. */
  Scc = 128,
  Mode,
  /** GCN's MODE holds these two as well. Apart from it, they leave the float mode a constant. */
  SkipsVectors,
  BranchDepth,
  /** How often the wave has read a clock. */
  ClockReads,
  Count,
}

/**
 * A wave, as an instruction sees it. The lifter's emits IR, and the interpreter's acts at once.
 * A value holds one result for each lane; a scalar is a value that is the same in all of them.
 */
export interface Machine extends MemoryPort {
  readonly b: Builder;
  readonly shader: Shader;
  // Shaders come in many shapes, which makes their fields slow to read. Nearly every instruction needs these.
  readonly isGcn: boolean;
  readonly waveSize: WaveSize;
  readonly hasSharedVgprs: boolean;

  /** `register` is an `Operand` below 128, or a `State`. */
  readScalar(register: number): Value;
  writeScalar(register: number, value: Value): void;
  /** Sets SCC to what `meaning` gives, for a machine that would rather wait until SCC is read. */
  deferScc?(meaning: (b: Builder, x: Value, y: Value, z: Value) => Value, x: Value, y: Value, z: Value): void;
  /** `register` counts from v0. Only the lanes in EXEC are meaningful, which lets the lifter skip earlier masking. */
  readVector(register: number): Value;
  readAllLanes(register: number): Value;
  /** Writes the lanes in which `enabled` holds: `exec()`, unless the instruction says otherwise. */
  writeVector(register: number, value: Value, enabled: Value): void;
  /** Writes one lane, whatever EXEC is. `lane` is a scalar below the wave's size. */
  writeLane(register: number, value: Value, lane: Value): void;

  /** This lane's bit of EXEC, as a boolean. */
  exec(): Value;
  laneId(): Value;
  /** The wave's position in its workgroup, as a scalar. */
  waveIndex(): Value;
  /** The mask of lanes 0 to 31 (half 0) or 32 to 63 (half 1) in which `condition` holds, whatever EXEC is. */
  ballot(condition: Value, half: 0 | 1): Value;
  /** This lane's bit of a scalar mask. Wave32 ignores `high`. */
  laneBit(low: Value, high: Value): Value;
  /** Whether `condition` holds in any of the four lanes of this one's quad. Only a pixel shader's lifter has it. */
  readonly quadAny?: (condition: Value) => Value;
  /** `lane` is a scalar below the wave's size. */
  readLane(value: Value, lane: Value): Value;
  /** The value in the first lane of EXEC, or in lane 0 if there is none. */
  readFirstLane(value: Value): Value;
  /** Each lane gets the word of the lane that it names, which lies in its own aligned group of `span` lanes. */
  shuffle(value: Value, lane: Value, span: number): Value;

  /** Up to four bytes come zero-extended in a word, and more as a tuple. Lanes that aren't enabled get zeros. */
  load(what: Access, enabled: Value, address: Value): Value;
  /** `data` is a word, or for more than four bytes a tuple. */
  store(what: Access, enabled: Value, address: Value, data: Value): void;
  /** Gives the old value, or zero where not enabled. Eight-byte atomics take and give wide values. */
  atomic(what: Access, enabled: Value, address: Value, data: Value, extra: Value): Value;
  /** Whether word 3 of a V# has any of the bits of `mask`, for a machine that keeps track of those. */
  bufferFlag?(descriptor: DescriptorWords, mask: number): Value;
  /** Says that the host must map GDS, and perhaps launch in order, for a machine that keeps track of that. */
  useGds?(inOrder: boolean): void;
  /** A sample or a load gives a tuple of four words, and an atomic what `atomic` gives. Other lanes get zeros. */
  image(request: ImageRequest): Value;
  tuple(x: Value, y: Value, z?: Value, w?: Value): Value;
  element(tuple: Value, index: number): Value;
  barrier(): void;
  /** Orders this wave's accesses to guest memory, as waiting for stores and invalidating caches do. */
  fence(scope?: FenceScope): void;

  /** A term of an attribute of this lane's primitive. `channel` is the attribute's number times four, plus 0 to 3. */
  attribute(channel: number, term: Term): Value;
  /** Exports a word from the lanes in which `enabled` holds. A lane's last export of an output counts. */
  output(output: Output, value: Value, enabled: Value): void;

  /** The guest address of a pc, as a wide value. */
  addressOf(pc: number): Value;
  /** Goes to `pc` after this instruction if the scalar `condition` holds. */
  branch(condition: Value, pc: number): void;
  /** Goes to a guest address after this instruction. */
  jump(low: Value, high: Value): void;
  end(): void;
  /** Fails the run, and ends the wave. */
  trap(kind: TrapKind): void;

  /** Refuses the instruction. The lifter goes on to find more, so the caller must still return. */
  unsupported(cause: string): void;
  /** Names something that the result only approximates. */
  approximate(what: string): void;
}

/** Carries out the instructions of one opcode. */
export type Handler = (m: Machine, instruction: Instruction) => void;
