/** A small module that shows how a driver really computes. Its inputs are user data, so nothing can be folded. */

import {
  ADDRESS_TABLE_VERSION,
  Binding,
  LaunchWord,
  MODULE_FORMAT_VERSION,
  type ModuleInfo,
  ReportWord,
} from "../spirv/bindings.js";
import {
  AddressingModel,
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  Glsl,
  MemoryModel,
  SpvOp,
  StorageClass,
} from "../spirv/constants.js";
import type { Module } from "./pipeline.js";

/** The bits of the report's first word. */
export const enum Finding {
  Fused32 = 1,
  Denormals32 = 2,
  Fused64 = 4,
  Denormals64 = 8,
  WholeLoops = 16,
}

/** More than the 65,535 after which some lavapipes leave a loop. */
const LOOP_TRIPS = 70_000;
const SPIRV_MAGIC = 0x0723_0203;
const SPIRV_1_6 = 0x0001_0600;

const INFO: ModuleInfo = {
  version: MODULE_FORMAT_VERSION,
  stage: "compute",
  descriptorSet: 0,
  entryPoint: "main",
  localSize: [1, 1, 1],
  subgroupSize: null,
  lanes: "thread",
  lanesReason: "",
  features: [],
  addressTableVersion: ADDRESS_TABLE_VERSION,
  userDataWords: LaunchWord.Count - LaunchWord.UserData,
  workgroupBufferBytes: 0,
  resources: null,
  gds: null,
  callees: [],
  alignment: "pc",
  assumptions: [],
  approximations: [],
};

function instruction(op: SpvOp, ...operands: number[]): number[] {
  return [((operands.length + 1) << 16) | op, ...operands];
}

function stringWords(text: string): number[] {
  const words = new Uint32Array((text.length >> 2) + 1);
  new TextEncoder().encodeInto(text, new Uint8Array(words.buffer));
  return [...words];
}

class ProbeWriter {
  readonly userData: number[] = [];
  private bound = 1;
  private readonly decorations: number[] = [];
  private readonly declarations: number[] = [];
  private readonly code: number[] = [];
  private readonly declared = new Map<string, number>();
  readonly glsl: number = this.newId();
  readonly bool: number = this.type(SpvOp.TypeBool);
  readonly uint: number = this.type(SpvOp.TypeInt, 32, 0);
  private readonly launch = this.buffer(
    Binding.Launch,
    StorageClass.Uniform,
    this.type(SpvOp.TypeVector, this.uint, 4),
    LaunchWord.Count / 4,
  );
  private readonly report = this.buffer(Binding.Report, StorageClass.StorageBuffer, this.uint, ReportWord.Count);

  newId(): number {
    return this.bound++;
  }

  type(op: SpvOp, ...operands: number[]): number {
    return this.declare(`${op} ${operands}`, (id) => instruction(op, id, ...operands));
  }

  constant(value: number): number {
    return this.declare(`${value}`, (id) => instruction(SpvOp.Constant, this.uint, id, value));
  }

  decorate(id: number, ...decoration: number[]): number {
    this.decorations.push(...instruction(SpvOp.Decorate, id, ...decoration));
    return id;
  }

  statement(op: SpvOp, ...operands: number[]): void {
    this.code.push(...instruction(op, ...operands));
  }

  value(op: SpvOp, type: number, ...operands: number[]): number {
    const id = this.newId();
    this.statement(op, type, id, ...operands);
    return id;
  }

  /** A word that the module only learns when it runs. */
  input(bits: number): number {
    const word = LaunchWord.UserData + this.userData.push(bits) - 1;
    const pointer = this.element(this.launch, StorageClass.Uniform, word >> 2, word & 3);
    return this.value(SpvOp.Load, this.uint, pointer);
  }

  finish(findings: number, capabilities: readonly Capability[]): Uint32Array {
    this.statement(SpvOp.Store, this.element(this.report, StorageClass.StorageBuffer, 0), findings);
    const main = this.newId();
    const voidType = this.type(SpvOp.TypeVoid);
    const mainType = this.type(SpvOp.TypeFunction, voidType);
    const name = stringWords(INFO.entryPoint);
    return Uint32Array.from([
      ...[SPIRV_MAGIC, SPIRV_1_6, 0, this.bound + 1, 0],
      ...capabilities.flatMap((capability) => instruction(SpvOp.Capability, capability)),
      ...instruction(SpvOp.ExtInstImport, this.glsl, ...stringWords("GLSL.std.450")),
      ...instruction(SpvOp.MemoryModel, AddressingModel.Logical, MemoryModel.GLSL450),
      ...instruction(SpvOp.EntryPoint, ExecutionModel.GLCompute, main, ...name, this.launch, this.report),
      ...instruction(SpvOp.ExecutionMode, main, ExecutionMode.LocalSize, ...INFO.localSize),
      ...this.decorations,
      ...this.declarations,
      ...instruction(SpvOp.Function, voidType, main, 0, mainType),
      ...instruction(SpvOp.Label, this.bound),
      ...this.code,
      ...instruction(SpvOp.Return),
      ...instruction(SpvOp.FunctionEnd),
    ]);
  }

  private declare(key: string, words: (id: number) => number[]): number {
    let id = this.declared.get(key);
    if (id === undefined) {
      id = this.newId();
      this.declared.set(key, id);
      this.declarations.push(...words(id));
    }
    return id;
  }

  private buffer(binding: Binding, storage: StorageClass, element: number, length: number): number {
    const array = this.type(SpvOp.TypeArray, element, this.constant(length));
    this.decorate(array, Decoration.ArrayStride, element === this.uint ? 4 : 16);
    const block = this.decorate(this.type(SpvOp.TypeStruct, array), Decoration.Block);
    this.decorations.push(...instruction(SpvOp.MemberDecorate, block, 0, Decoration.Offset, 0));
    const pointer = this.type(SpvOp.TypePointer, storage, block);
    const variable = this.declare(`binding ${binding}`, (id) => instruction(SpvOp.Variable, pointer, id, storage));
    this.decorate(variable, Decoration.DescriptorSet, 0);
    return this.decorate(variable, Decoration.Binding, binding);
  }

  private element(buffer: number, storage: StorageClass, ...indices: number[]): number {
    const path = [0, ...indices].map((index) => this.constant(index));
    return this.value(SpvOp.AccessChain, this.type(SpvOp.TypePointer, storage, this.uint), buffer, ...path);
  }
}

/** Whether `Fma` rounds once, and whether denormals survive as inputs and as results. */
function probeFloats(w: ProbeWriter, width: 32 | 64): [fused: number, denormals: number] {
  const float = w.type(SpvOp.TypeFloat, width);
  const wordsType = width === 32 ? w.uint : w.type(SpvOp.TypeVector, w.uint, 2);
  const input = (value: number): number => {
    const bits = new Uint32Array((width === 32 ? Float32Array.of(value) : Float64Array.of(value)).buffer);
    const words = [...bits].map((word) => w.input(word));
    return w.value(
      SpvOp.Bitcast,
      float,
      width === 32 ? words[0] : w.value(SpvOp.CompositeConstruct, wordsType, ...words),
    );
  };
  // By its bits, because a float compare may flush.
  const isNotZero = (value: number): number => {
    const words = w.value(SpvOp.Bitcast, wordsType, value);
    const top = width === 32 ? words : w.value(SpvOp.CompositeExtract, w.uint, words, 1);
    return w.value(SpvOp.INotEqual, w.bool, top, w.constant(0));
  };
  const both = (a: number, b: number): number => w.value(SpvOp.LogicalAnd, w.bool, isNotZero(a), isNotZero(b));
  const precise = (value: number): number => w.decorate(value, Decoration.NoContraction);

  // (1 + e)² - (1 + 2e) is e², which a rounded product has lost.
  const e = width === 32 ? 2 ** -13 : 2 ** -28;
  const fma = (): number => {
    const factor = input(1 + e);
    return w.value(SpvOp.ExtInst, float, w.glsl, Glsl.Fma, factor, factor, input(-(1 + 2 * e)));
  };
  const fused = both(fma(), precise(fma()));

  const denormal = input(width === 32 ? 2 ** -129 : 2 ** -1025);
  const product = precise(w.value(SpvOp.FMul, float, denormal, input(2)));
  const sum = precise(w.value(SpvOp.FAdd, float, denormal, product));
  return [fused, both(product, sum)];
}

/** Whether a long loop runs to its end. It steps a random number generator, which no compiler can skip. */
function probeLoop(w: ProbeWriter): number {
  const [multiplier, increment] = [1_664_525, 1_013_904_223];
  let last = 0;
  for (let trip = 0; trip < LOOP_TRIPS; trip++) last = (Math.imul(last, multiplier) + increment) >>> 0;
  const [before, header, latch, after, next] = Array.from({ length: 5 }, () => w.newId());
  const goal = w.input(last);
  w.statement(SpvOp.Branch, before);
  w.statement(SpvOp.Label, before);
  w.statement(SpvOp.Branch, header);
  w.statement(SpvOp.Label, header);
  const state = w.value(SpvOp.Phi, w.uint, w.constant(0), before, next, latch);
  const scaled = w.value(SpvOp.IMul, w.uint, state, w.constant(multiplier));
  w.statement(SpvOp.IAdd, w.uint, next, scaled, w.constant(increment));
  const isDone = w.value(SpvOp.IEqual, w.bool, next, goal);
  w.statement(SpvOp.LoopMerge, after, latch, 0);
  w.statement(SpvOp.BranchConditional, isDone, after, latch);
  w.statement(SpvOp.Label, latch);
  w.statement(SpvOp.Branch, header);
  w.statement(SpvOp.Label, after);
  // Not `isDone`, which a compiler knows to be true here.
  return w.value(SpvOp.IEqual, w.bool, next, w.input(last));
}

export function probeModule(float64: boolean): { module: Module; userData: readonly number[] } {
  const w = new ProbeWriter();
  let findings = w.constant(0);
  const note = (finding: Finding, condition: number): void => {
    const bit = w.value(SpvOp.Select, w.uint, condition, w.constant(finding), w.constant(0));
    findings = w.value(SpvOp.BitwiseOr, w.uint, findings, bit);
  };
  const [fused32, denormals32] = probeFloats(w, 32);
  note(Finding.Fused32, fused32);
  note(Finding.Denormals32, denormals32);
  if (float64) {
    const [fused64, denormals64] = probeFloats(w, 64);
    note(Finding.Fused64, fused64);
    note(Finding.Denormals64, denormals64);
  }
  note(Finding.WholeLoops, probeLoop(w));
  const spirv = w.finish(findings, float64 ? [Capability.Shader, Capability.Float64] : [Capability.Shader]);
  return { module: { spirv, info: INFO }, userData: w.userData };
}
