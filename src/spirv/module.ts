import type { Size3, Stage } from "../guest/shader.js";
import { PairMap } from "../ir/pairMap.js";
import { intTable } from "../ir/sideTables.js";
import type { Target } from "../ir/target.js";
import { DESCRIPTOR_SETS } from "./bindings.js";
import {
  AddressingModel,
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  type Glsl,
  MemoryModel,
  SpvOp,
  type StorageClass,
} from "./constants.js";
import { type Id, stringLiteral, Words } from "./words.js";

export const ENTRY_POINT = "main";

const MAGIC = 0x0723_0203;
const VERSION_1_6 = 0x0001_0600;
const HEADER_WORDS = 5;
const GLSL_NAME: readonly number[] = stringLiteral("GLSL.std.450");
const ENTRY_POINT_NAME: readonly number[] = stringLiteral(ENTRY_POINT);

/** The SPIR-V types that values take. */
export const enum Kind {
  Bool,
  U32,
  U64,
  F32,
  F64,
  U32x2,
  U32x3,
  U32x4,
  F32x2,
  F32x3,
  F32x4,
  U8,
  U16,
  Void,
}

/** What a module declares only once. Each group tells its members apart by a number of its own choice. */
export const enum Declared {
  /** Not ids, but places in the module. The numbers below are the kinds of constants. */
  ByHash = 32,
  Pointer,
  BuiltInInput,
  BuiltInOutput,
  Varying,
  Target,
  Resource,
  ResourceBlock,
  ImageType,
  EmptyCell,
  Routine,
  AtomicLoop,
  MissReporter,
}

export function vectorOf(words: number): Kind {
  return words === 1 ? Kind.U32 : Kind.U32x2 + words - 2;
}

export function isFloat(kind: Kind): boolean {
  return kind === Kind.F32 || kind === Kind.F64 || (kind >= Kind.F32x2 && kind <= Kind.F32x4);
}

/** Of a vector: the one of the same length whose components are floats, or else integers. */
export function withComponents(kind: Kind, floats: boolean): Kind {
  if (floats === isFloat(kind)) return kind;
  return floats ? kind + (Kind.F32x2 - Kind.U32x2) : kind - (Kind.F32x2 - Kind.U32x2);
}

/** Sorted by name. */
const FEATURES: readonly { readonly capability: Capability; readonly feature: string }[] = [
  { capability: Capability.PhysicalStorageBufferAddresses, feature: "bufferDeviceAddress" },
  { capability: Capability.SampledCubeArray, feature: "imageCubeArray" },
  { capability: Capability.SampleRateShading, feature: "sampleRateShading" },
  { capability: Capability.Int64Atomics, feature: "shaderBufferInt64Atomics" },
  { capability: Capability.ClipDistance, feature: "shaderClipDistance" },
  { capability: Capability.CullDistance, feature: "shaderCullDistance" },
  { capability: Capability.DemoteToHelperInvocation, feature: "shaderDemoteToHelperInvocation" },
  { capability: Capability.Float64, feature: "shaderFloat64" },
  { capability: Capability.Int64, feature: "shaderInt64" },
  { capability: Capability.DotProduct, feature: "shaderIntegerDotProduct" },
  { capability: Capability.StorageBuffer16BitAccess, feature: "storageBuffer16BitAccess" },
  { capability: Capability.StorageBuffer8BitAccess, feature: "storageBuffer8BitAccess" },
  { capability: Capability.VulkanMemoryModel, feature: "vulkanMemoryModel" },
  { capability: Capability.VulkanMemoryModelDeviceScope, feature: "vulkanMemoryModelDeviceScope" },
];

const EXECUTION_MODELS: Readonly<Record<Stage | "geometry", ExecutionModel>> = {
  compute: ExecutionModel.GLCompute,
  vertex: ExecutionModel.Vertex,
  geometry: ExecutionModel.Geometry,
  pixel: ExecutionModel.Fragment,
};

/** A module under construction: its ids, its sections, and each type and constant once. */
export class Module {
  readonly code: Words;
  readonly debug: Words = new Words(0);
  readonly decorations: Words;
  readonly globals: Words;
  readonly capabilities: Capability[] = [
    Capability.Shader,
    Capability.VulkanMemoryModel,
    Capability.VulkanMemoryModelDeviceScope,
    Capability.PhysicalStorageBufferAddresses,
  ];
  private readonly variables: Id[] = [];
  private readonly kinds: Int32Array = intTable(Kind.Void + 1);
  /** By a number and its group, or by a constant's bits and its kind. */
  private readonly declared: PairMap = new PairMap(512);
  private readonly executionModes: number[][] = [];
  readonly glsl: Id;

  constructor(
    expectedWords: number,
    readonly stage: Stage | "geometry" = "compute",
    private nextId: Id = 1,
  ) {
    this.glsl = this.newId();
    this.code = new Words(expectedWords);
    this.decorations = new Words(expectedWords >> 2);
    this.globals = new Words(expectedWords >> 2);
  }

  get descriptorSet(): number {
    return this.stage === "geometry" ? 0 : DESCRIPTOR_SETS[this.stage];
  }

  addExecutionMode(mode: ExecutionMode, ...literals: number[]): void {
    this.executionModes.push([mode, ...literals]);
  }

  /** No id so far reaches this. */
  get bound(): Id {
    return this.nextId;
  }

  newId(): Id {
    return this.nextId++;
  }

  require(capability: Capability): void {
    if (!this.capabilities.includes(capability)) this.capabilities.push(capability);
  }

  /** The Vulkan features that the capabilities so far call for. */
  features(): string[] {
    const features: string[] = [];
    for (const { capability, feature } of FEATURES) if (this.capabilities.includes(capability)) features.push(feature);
    return features;
  }

  decorate(target: Id, decoration: Decoration, literal?: number): void {
    this.decorations.add(SpvOp.Decorate, target, decoration, literal);
  }

  decorateMember(type: Id, member: number, decoration: Decoration, literal?: number): void {
    this.decorations.add(SpvOp.MemberDecorate, type, member, decoration, literal);
  }

  type(kind: Kind): Id {
    return this.kinds[kind] || this.addKind(kind);
  }

  private addKind(kind: Kind): Id {
    this.kinds[kind] = this.declareKind(kind);
    return this.kinds[kind];
  }

  /** A type of its own, which may be decorated. */
  newType(opcode: SpvOp, first?: number, second?: number): Id {
    const id = this.newId();
    this.globals.add(opcode, id, first, second);
    return id;
  }

  sharedType(opcode: SpvOp, ...operands: number[]): Id {
    return this.shared(opcode, undefined, operands);
  }

  /** A type, or with `type` a constant, that is declared only once. Few have the same hash, so they are compared. */
  shared(opcode: SpvOp, type: Id | undefined, operands: readonly number[]): Id {
    const { declared, globals } = this;
    let hash = opcode + 31 * (type ?? 0);
    for (const operand of operands) hash = (Math.imul(hash, 8191) + operand) >> 1;
    const before = type === undefined ? 1 : 2;
    for (; ; hash++) {
      const at = declared.get(hash, Declared.ByHash);
      if (at === 0) break;
      const { data } = globals;
      let isSame = data[at - 1] === (((before + 1 + operands.length) << 16) | opcode);
      isSame &&= type === undefined || data[at] === type;
      for (let n = 0; isSame && n < operands.length; n++) isSame = data[at + before + n] === (operands[n] | 0);
      if (isSame) return data[at + before - 1];
    }
    const at = globals.blank(opcode, before + operands.length);
    const { data } = globals;
    declared.set(hash, Declared.ByHash, at);
    if (type !== undefined) data[at] = type;
    data[at + before - 1] = this.nextId;
    for (let n = 0; n < operands.length; n++) data[at + before + n] = operands[n];
    return this.nextId++;
  }

  pointerTo(storage: StorageClass, type: Id): Id {
    // Each storage class has a group.
    const group = Declared.Pointer + (storage << 8);
    return this.known(group, type) || this.remember(group, type, this.newType(SpvOp.TypePointer, storage, type));
  }

  /** A boolean, or a 32-bit constant given by its bits. */
  constant(bits: number, kind: Kind = Kind.U32): Id {
    return this.declared.get(bits, kind) || this.addConstant(bits, kind);
  }

  private addConstant(bits: number, kind: Kind): Id {
    const type = this.type(kind);
    const id = this.newId();
    if (kind === Kind.Bool) this.globals.add(bits ? SpvOp.ConstantTrue : SpvOp.ConstantFalse, type, id);
    else this.globals.addThree(SpvOp.Constant, type, id, bits);
    this.declared.set(bits, kind, id);
    return id;
  }

  wideConstant(low: number, high: number, kind: Kind): Id {
    if (kind !== Kind.U32x2) return this.global(SpvOp.Constant, this.type(kind), low, high);
    return this.global(SpvOp.ConstantComposite, this.type(kind), this.constant(low), this.constant(high));
  }

  zero(kind: Kind): Id {
    return this.global(SpvOp.ConstantNull, this.type(kind));
  }

  variable(storage: StorageClass, type: Id, initial?: Id): Id {
    const pointer = this.pointerTo(storage, type);
    const id = this.newId();
    this.globals.add(SpvOp.Variable, pointer, id, storage, initial);
    this.variables.push(id);
    return id;
  }

  /** Adds an instruction with a result to the code. */
  op(opcode: SpvOp, type: Id, a?: number, b?: number, c?: number, d?: number, e?: number, f?: number): Id {
    const id = this.nextId++;
    this.code.add(opcode, type, id, a, b, c, d, e, f);
    return id;
  }

  /** The same for the commonest lengths, which is quicker. */
  unary(opcode: SpvOp, type: Id, x: Id): Id {
    this.code.addThree(opcode, type, this.nextId, x);
    return this.nextId++;
  }

  binary(opcode: SpvOp, type: Id, x: Id, y: Id): Id {
    const at = this.code.blank(opcode, 4);
    const { data } = this.code;
    data[at] = type;
    data[at + 1] = this.nextId;
    data[at + 2] = x;
    data[at + 3] = y;
    return this.nextId++;
  }

  /** An instruction of GLSL.std.450. The operands that it lacks are 0. */
  extended(instruction: Glsl, type: Id, x: Id, y: Id = 0, z: Id = 0): Id {
    const at = this.code.blank(SpvOp.ExtInst, y === 0 ? 5 : z === 0 ? 6 : 7);
    const { data } = this.code;
    data[at] = type;
    data[at + 1] = this.nextId;
    data[at + 2] = this.glsl;
    data[at + 3] = instruction;
    data[at + 4] = x;
    if (y !== 0) data[at + 5] = y;
    if (z !== 0) data[at + 6] = z;
    return this.nextId++;
  }

  /** Keeps a driver from fusing or reordering the arithmetic that gives `id`. */
  forbidContraction(id: Id): void {
    // A decoration group would be shorter, but crashes the validation layer of Vulkan 1.3.239.
    const at = this.decorations.blank(SpvOp.Decorate, 2);
    this.decorations.data[at] = id;
    this.decorations.data[at + 1] = Decoration.NoContraction;
  }

  finish(entryPoint: Id, localSize: Size3, target: Target): Uint32Array {
    const head = new Words(128);
    const strictWidths = [];
    if (target.specialValues32 && this.kinds[Kind.F32]) strictWidths.push(32);
    if (target.specialValues64 && this.kinds[Kind.F64]) strictWidths.push(64);
    if (strictWidths.length > 0) this.require(Capability.SignedZeroInfNanPreserve);
    for (const capability of this.capabilities) head.add(SpvOp.Capability, capability);
    head.list(SpvOp.ExtInstImport, [this.glsl, ...GLSL_NAME]);
    head.add(SpvOp.MemoryModel, AddressingModel.PhysicalStorageBuffer64, MemoryModel.Vulkan);
    head.list(SpvOp.EntryPoint, [EXECUTION_MODELS[this.stage], entryPoint, ...ENTRY_POINT_NAME, ...this.variables]);
    if (this.stage === "compute") this.addExecutionMode(ExecutionMode.LocalSize, ...localSize);
    for (const mode of this.executionModes) head.list(SpvOp.ExecutionMode, [entryPoint, ...mode]);
    for (const width of strictWidths)
      head.add(SpvOp.ExecutionMode, entryPoint, ExecutionMode.SignedZeroInfNanPreserve, width);

    const sections = [head, this.debug, this.decorations, this.globals, this.code];
    let length = HEADER_WORDS;
    for (const section of sections) length += section.length;
    const words = new Int32Array(length);
    words[0] = MAGIC;
    words[1] = VERSION_1_6;
    words[3] = this.nextId;
    let at = HEADER_WORDS;
    for (const section of sections) at = section.copyTo(words, at);
    return new Uint32Array(words.buffer);
  }

  /** A constant of any type. */
  global(opcode: SpvOp, type: Id, ...operands: number[]): Id {
    return this.shared(opcode, type, operands);
  }

  /** The id that was remembered, or zero. */
  known(group: Declared, key: number): Id {
    return this.declared.get(key, group);
  }

  remember(group: Declared, key: number, id: Id): Id {
    this.declared.set(key, group, id);
    return id;
  }

  /** Gives what `declare` gave the first time that the key was asked for. */
  once(group: Declared, key: number, declare: () => Id): Id {
    return this.known(group, key) || this.remember(group, key, declare());
  }

  private declareKind(kind: Kind): Id {
    switch (kind) {
      case Kind.Void:
        return this.newType(SpvOp.TypeVoid);
      case Kind.Bool:
        return this.newType(SpvOp.TypeBool);
      case Kind.U8:
        this.require(Capability.StorageBuffer8BitAccess);
        return this.newType(SpvOp.TypeInt, 8, 0);
      case Kind.U16:
        this.require(Capability.StorageBuffer16BitAccess);
        return this.newType(SpvOp.TypeInt, 16, 0);
      case Kind.U32:
        return this.newType(SpvOp.TypeInt, 32, 0);
      case Kind.U64:
        this.require(Capability.Int64);
        return this.newType(SpvOp.TypeInt, 64, 0);
      case Kind.F32:
        return this.newType(SpvOp.TypeFloat, 32);
      case Kind.F64:
        this.require(Capability.Float64);
        return this.newType(SpvOp.TypeFloat, 64);
      case Kind.U32x2:
      case Kind.U32x3:
      case Kind.U32x4:
        return this.newType(SpvOp.TypeVector, this.type(Kind.U32), kind - Kind.U32x2 + 2);
      case Kind.F32x2:
      case Kind.F32x3:
      case Kind.F32x4:
        return this.newType(SpvOp.TypeVector, this.type(Kind.F32), kind - Kind.F32x2 + 2);
    }
  }
}
