/** The accesses to `Space.Image`, and the bindings of the resource set. */

import { type Access, atomicKindOf, updateOf } from "../ir/access.js";
import type { Fn } from "../ir/fn.js";
import {
  type BoundImageAccess,
  type HostImage,
  ImageAction,
  MISS_RECORDS,
  MissWord,
  ResourceBinding,
  type Texels,
  unpackHostAccess,
  type View,
} from "../ir/hostImages.js";
import { Op, type Value } from "../ir/operations.js";
import {
  Capability,
  Decoration,
  Dim,
  ImageFormat,
  ImageOperands,
  MemorySemantics,
  Scope,
  SpvOp,
  StorageClass,
} from "./constants.js";
import type { Functions } from "./functions.js";
import { ATOMICS, type Memory } from "./memory.js";
import { Declared, Kind, type Module } from "./module.js";
import type { Values } from "./values.js";
import type { Id } from "./words.js";

type Action = BoundImageAccess;
type Scalar = "float" | "uint" | "sint";

/** Multiplying by it spreads a word over the top bits. */
const GOLDEN_RATIO = 0x9e37_79b9 | 0;

const DIMS: Readonly<Record<View, Dim>> = {
  "1d": Dim.Dim1D,
  "2d": Dim.Dim2D,
  "3d": Dim.Dim3D,
  cubeArray: Dim.Cube,
  "1dArray": Dim.Dim1D,
  "2dArray": Dim.Dim2D,
};

const STORAGE_FORMATS: Readonly<Partial<Record<Texels, ImageFormat>>> = {
  r8ui: ImageFormat.R8ui,
  r16ui: ImageFormat.R16ui,
  r32ui: ImageFormat.R32ui,
  rg32ui: ImageFormat.Rg32ui,
  rgba32ui: ImageFormat.Rgba32ui,
};

const LEVEL_OPERANDS: Readonly<Partial<Record<ImageAction, ImageOperands>>> = {
  [ImageAction.SampleImplicit]: ImageOperands.Bias,
  [ImageAction.SampleLod]: ImageOperands.Lod,
  [ImageAction.SampleGrad]: ImageOperands.Grad,
};

function scalarOf({ texels }: HostImage): Scalar {
  return texels === "float" || texels === "depth" ? "float" : texels === "sint" ? "sint" : "uint";
}

export class Images {
  constructor(
    private readonly m: Module,
    private readonly functions: Functions,
    private readonly memory: Memory,
    private readonly fn: Fn,
    private readonly values: Values,
  ) {}

  /** Where the first operand doesn't hold, nothing happens and the result is zero. */
  emit(value: Value): Id {
    const { fn, functions, m, values } = this;
    const action = unpackHostAccess(fn, fn.operand(value, 1));
    // Casts are made outside the branch, since later code may reuse them.
    const perform = this.prepare(value, action);
    if (fn.isConstant(fn.operand(value, 0))) return perform();
    const condition = values.operand(value, 0, Kind.Bool);
    const before = functions.label;
    let taken: Id[] = [];
    functions.when(condition, () => {
      taken = [perform(), functions.label];
    });
    if (fn.op(value) === Op.Store) return 0;
    return m.op(SpvOp.Phi, m.type(values.kind(value)), taken[0], taken[1], m.zero(values.kind(value)), before);
  }

  private prepare(value: Value, action: Action): () => Id {
    const { m } = this;
    const { set, coordinates, operands } = action;
    switch (action.action) {
      case ImageAction.DescriptorRow:
        return () => {
          const row = this.bufferElement(
            set,
            ResourceBinding.Descriptors,
            Kind.U32x4,
            m.constant(this.fn.immediate(operands[0])),
          );
          return m.op(SpvOp.Load, m.type(Kind.U32x4), row);
        };
      case ImageAction.Miss: {
        const words = operands.map((word) => this.values.as(word, Kind.U32));
        return () => {
          m.code.list(SpvOp.FunctionCall, [
            m.type(Kind.Void),
            m.newId(),
            this.missReporter(set, words.length),
            ...words,
          ]);
          return 0;
        };
      }
      case ImageAction.AlongX:
      case ImageAction.AlongY: {
        m.require(Capability.DerivativeControl);
        const vector = this.vector(
          "float",
          [0, 1, 2, 3].map((index) => coordinates[index] ?? coordinates[0]),
        );
        const opcode = action.action === ImageAction.AlongX ? SpvOp.DPdxCoarse : SpvOp.DPdyCoarse;
        return () => m.op(opcode, this.type("float", 4), vector);
      }
      case ImageAction.Fetch: {
        const scalar = scalarOf(action.image);
        const [at, level] = [this.vector("uint", coordinates), this.vector("uint", operands)];
        return () =>
          this.unsigned(
            scalar,
            m.op(SpvOp.ImageFetch, this.type(scalar, 4), this.image(action), at, ImageOperands.Lod, level),
          );
      }
      case ImageAction.Storage:
        return this.storage(value, action);
      default:
        return this.sample(action);
    }
  }

  private sample(what: Action): () => Id {
    const { m } = this;
    const { action, image, operands } = what;
    const compares = what.reference.length > 0;
    const gathers = action === ImageAction.Gather;
    const at = [this.vector("float", what.coordinates)];
    if (compares) at.push(this.vector("float", what.reference));
    else if (gathers) at.push(this.vector("uint", operands));
    const extras = this.sampleOperands(what);
    let opcode = compares ? SpvOp.ImageSampleDrefExplicitLod : SpvOp.ImageSampleExplicitLod;
    if (action === ImageAction.SampleImplicit)
      opcode = compares ? SpvOp.ImageSampleDrefImplicitLod : SpvOp.ImageSampleImplicitLod;
    if (gathers) opcode = compares ? SpvOp.ImageDrefGather : SpvOp.ImageGather;
    const scalar = scalarOf(image);
    const isScalar = compares && !gathers;

    return () => {
      const both = this.sampledImage(what);
      const id = m.newId();
      m.code.list(opcode, [this.type(scalar, isScalar ? 1 : 4), id, both, ...at, ...extras]);
      return this.unsigned(
        scalar,
        isScalar ? m.op(SpvOp.CompositeConstruct, this.type(scalar, 4), id, id, id, id) : id,
      );
    };
  }

  private sampleOperands({ action, operands, offsets }: Action): number[] {
    if (operands.length === 0 && offsets.length === 0) return [];
    const level = operands.length > 0 ? (LEVEL_OPERANDS[action] ?? 0) : 0;
    const half = operands.length / 2;
    const vectors = level === ImageOperands.Grad ? [operands.slice(0, half), operands.slice(half)] : [operands];
    const ids = level === 0 ? [] : vectors.map((vector) => this.vector("float", vector));
    if (offsets.length === 0) return level === 0 ? [] : [level, ...ids];
    const { m } = this;
    const parts = offsets.map((offset) => m.global(SpvOp.Constant, this.type("sint", 1), this.fn.immediate(offset)));
    const offset =
      parts.length === 1 ? parts[0] : m.global(SpvOp.ConstantComposite, this.type("sint", parts.length), ...parts);
    return [level | ImageOperands.ConstOffset, ...ids, offset];
  }

  private storage(value: Value, action: Action): () => Id {
    const { fn, m, values } = this;
    const at = this.vector("uint", action.coordinates);
    const scope = m.constant(this.memory.coherence);
    if (fn.op(value) === Op.Load) {
      const visible = ImageOperands.NonPrivateTexel | ImageOperands.MakeTexelVisible;
      return () => m.op(SpvOp.ImageRead, m.type(Kind.U32x4), this.image(action), at, visible, scope);
    }
    if (fn.op(value) === Op.Store) {
      const data = values.operand(value, 2, Kind.U32x4);
      const available = ImageOperands.NonPrivateTexel | ImageOperands.MakeTexelAvailable;
      return () => {
        m.code.add(SpvOp.ImageWrite, this.image(action), at, data, available, scope);
        return 0;
      };
    }
    const [data, extra] = [2, 3].map((index) => values.operand(value, index, Kind.U32));
    const type = m.pointerTo(StorageClass.Image, m.type(Kind.U32));
    return () =>
      this.atomic(
        fn.access(value),
        m.op(SpvOp.ImageTexelPointer, type, this.imageVariable(action), at, m.constant(0)),
        data,
        extra,
      );
  }

  private atomic(what: Access, pointer: Id, data: Id, extra: Id): Id {
    const { m, memory } = this;
    const word = m.type(Kind.U32);
    const [scope, relaxed] = [m.constant(Scope.Device), m.constant(MemorySemantics.Relaxed)];
    if (updateOf(what) < 0) {
      const opcode = ATOMICS[atomicKindOf(what)];
      return opcode === undefined
        ? memory.compareSwap(Scope.Device, Kind.U32, pointer, data, extra)
        : m.op(opcode, word, pointer, scope, relaxed, data);
    }
    const { value: expected, close } = this.functions.openLoop(
      word,
      m.op(SpvOp.AtomicLoad, word, pointer, scope, relaxed),
    );
    const updated = m.op(SpvOp.FunctionCall, word, memory.routine(updateOf(what)), expected, data, extra);
    const old = memory.compareSwap(Scope.Device, Kind.U32, pointer, updated, expected);
    close(old, memory.mustRetry(old, expected));
    return old;
  }

  /** One function serves all sites that report as many words. */
  private missReporter(set: number, count: number): Id {
    const { functions, m } = this;
    const parameters = new Array<Kind>(count).fill(Kind.U32);
    return functions.declare(Declared.MissReporter, count, Kind.Void, parameters, (words) => {
      functions.open();
      const apply = (opcode: SpvOp, x: Id, y: Id): Id => m.op(opcode, m.type(Kind.U32), x, y);
      const stir = (hash: Id, word: Id): Id =>
        apply(SpvOp.IMul, apply(SpvOp.IAdd, hash, word), m.constant(GOLDEN_RATIO));
      const record = apply(SpvOp.ShiftRightLogical, words.reduce(stir), m.constant(Math.clz32(MISS_RECORDS - 1)));
      const start = apply(SpvOp.IMul, record, m.constant(MissWord.Count));
      const place = (word: number): Id =>
        this.bufferElement(set, ResourceBinding.Miss, Kind.U32, apply(SpvOp.IAdd, start, m.constant(word)));
      const [taken, free] = [m.constant(1), m.constant(0)];
      const earlier = this.memory.compareSwap(Scope.Device, Kind.U32, place(MissWord.Happened), taken, free);
      functions.when(m.op(SpvOp.IEqual, m.type(Kind.Bool), earlier, free), () => {
        for (const [index, word] of words.entries()) m.code.add(SpvOp.Store, place(MissWord.Pc + index), word);
      });
      m.code.add(SpvOp.Return);
    });
  }

  private bufferElement(set: number, binding: ResourceBinding, kind: Kind, index: Id): Id {
    const { m } = this;
    const block = m.once(Declared.ResourceBlock, binding, () => {
      const array = m.newType(SpvOp.TypeRuntimeArray, m.type(kind));
      m.decorate(array, Decoration.ArrayStride, kind === Kind.U32 ? 4 : 16);
      const struct = m.newType(SpvOp.TypeStruct, array);
      m.decorate(struct, Decoration.Block);
      m.decorateMember(struct, 0, Decoration.Offset, 0);
      if (binding === ResourceBinding.Descriptors) m.decorateMember(struct, 0, Decoration.NonWritable);
      return struct;
    });
    const buffer = this.variable(set, binding, StorageClass.StorageBuffer, block);
    return m.op(SpvOp.AccessChain, m.pointerTo(StorageClass.StorageBuffer, m.type(kind)), buffer, m.constant(0), index);
  }

  private variable(set: number, binding: number, storage: StorageClass, type: Id): Id {
    const { m } = this;
    return m.once(Declared.Resource, binding, () => {
      const id = m.variable(storage, type);
      m.decorate(id, Decoration.DescriptorSet, set);
      m.decorate(id, Decoration.Binding, binding);
      return id;
    });
  }

  private imageType(image: HostImage): Id {
    const { m } = this;
    return (
      m.known(Declared.ImageType, image.binding) ||
      m.remember(Declared.ImageType, image.binding, this.declareType(image))
    );
  }

  private declareType(image: HostImage): Id {
    const { m } = this;
    const { view, texels } = image;
    const format = STORAGE_FORMATS[texels];
    if (DIMS[view] === Dim.Dim1D) m.require(format ? Capability.Image1D : Capability.Sampled1D);
    if (view === "cubeArray") m.require(Capability.SampledCubeArray);
    if (format && texels !== "r32ui" && texels !== "rgba32ui") m.require(Capability.StorageImageExtendedFormats);
    const [isDepth, isArrayed] = [Number(texels === "depth"), Number(view.endsWith("Array"))];
    const sampled = this.type(scalarOf(image), 1);
    return m.sharedType(
      SpvOp.TypeImage,
      sampled,
      DIMS[view],
      isDepth,
      isArrayed,
      0,
      format ? 2 : 1,
      format ?? ImageFormat.Unknown,
    );
  }

  private imageVariable({ set, image }: Action): Id {
    return this.variable(set, image.binding, StorageClass.UniformConstant, this.imageType(image));
  }

  private sampledImage(action: Action): Id {
    const { m } = this;
    const samplerType = m.sharedType(SpvOp.TypeSampler);
    const sampler = this.variable(action.set, action.sampler, StorageClass.UniformConstant, samplerType);
    return this.functions.onceInBlock(sampler, this.imageVariable(action), () => {
      const type = m.sharedType(SpvOp.TypeSampledImage, this.imageType(action.image));
      return m.op(SpvOp.SampledImage, type, this.image(action), m.op(SpvOp.Load, samplerType, sampler));
    });
  }

  private image(action: Action): Id {
    return this.m.op(SpvOp.Load, this.imageType(action.image), this.imageVariable(action));
  }

  private type(scalar: Scalar, count: number): Id {
    const { m } = this;
    if (scalar === "uint") return m.type(count === 1 ? Kind.U32 : Kind.U32x2 + count - 2);
    if (scalar === "float") return m.type(count === 1 ? Kind.F32 : Kind.F32x2 + count - 2);
    const one = m.sharedType(SpvOp.TypeInt, 32, 1);
    return count === 1 ? one : m.sharedType(SpvOp.TypeVector, one, count);
  }

  private vector(scalar: "float" | "uint", words: readonly Value[]): Id {
    const { m, values } = this;
    const kind = scalar === "float" ? Kind.F32 : Kind.U32;
    const x = values.as(words[0], kind);
    if (words.length === 1) return x;
    const y = values.as(words[1], kind);
    const z = words.length > 2 ? values.as(words[2], kind) : undefined;
    const w = words.length > 3 ? values.as(words[3], kind) : undefined;
    return m.op(SpvOp.CompositeConstruct, this.type(scalar, words.length), x, y, z, w);
  }

  private unsigned(scalar: Scalar, texel: Id): Id {
    return scalar !== "sint" ? texel : this.m.op(SpvOp.Bitcast, this.m.type(Kind.U32x4), texel);
  }
}
