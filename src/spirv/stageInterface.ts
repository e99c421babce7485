/** The input and output variables of vertex and pixel modules. */

import { type ChannelType, MAX_DISTANCES, Output, type PixelShader, type VertexShader } from "../guest/stages.js";
import { channelOf, READINGS, readingNumber, readingOf, type Varying } from "../guest/varyings.js";
import { InputKind } from "../ir/inputs.js";
import type { Value } from "../ir/operations.js";
import type { Target } from "../ir/target.js";
import { BuiltIn, Capability, Decoration, ExecutionMode, Glsl, Scope, SpvOp, StorageClass } from "./constants.js";
import type { Functions } from "./functions.js";
import { Declared, Kind, type Module } from "./module.js";
import type { Values } from "./values.js";
import type { Id } from "./words.js";

const FLOAT_ONE = 0x3f80_0000;

/** A shader, with the varyings that it reads or writes. */
export interface LinkedShader {
  readonly shader: VertexShader | PixelShader;
  readonly varyings: readonly Varying[];
}

export function countBits(mask: number, below: number = MAX_DISTANCES): number {
  let count = 0;
  for (let bit = 0; bit < below; bit++) count += (mask >> bit) & 1;
  return count;
}

function kindOfChannel(type: ChannelType): Kind {
  return type === "float" ? Kind.F32 : Kind.U32;
}

export function scalarType(m: Module, type: ChannelType): Id {
  if (type === "sint") return m.sharedType(SpvOp.TypeInt, 32, 1);
  return m.type(kindOfChannel(type));
}

export function vectorType(m: Module, type: ChannelType): Id {
  if (type === "sint") return m.sharedType(SpvOp.TypeVector, scalarType(m, type), 4);
  return m.type(type === "float" ? Kind.F32x4 : Kind.U32x4);
}

/** Flat values are integers, so that their bits arrive as they are. */
export function channelTypeOf(varying: Varying): ChannelType {
  return varying.interpolation === "flat" ? "uint" : "float";
}

/** Whether the varying travels multiplied by w, which perspective interpolation turns into linear interpolation. */
export function isScaledByW(varying: Varying, target: Target): boolean {
  return varying.interpolation === "linear" && target.losesLinearVaryings;
}

/** The built-in arrays for the enabled distances. Each holds those of its mask, without gaps. */
export function distanceArrays(m: Module, shader: VertexShader): { builtIn: BuiltIn; mask: number; type: Id }[] {
  const both: [BuiltIn, Capability, number][] = [
    [BuiltIn.ClipDistance, Capability.ClipDistance, shader.clipDistances],
    [BuiltIn.CullDistance, Capability.CullDistance, shader.cullDistances],
  ];
  return both.flatMap(([builtIn, capability, mask]) => {
    if (mask === 0) return [];
    m.require(capability);
    return { builtIn, mask, type: m.sharedType(SpvOp.TypeArray, m.type(Kind.F32), m.constant(countBits(mask))) };
  });
}

/** Unlike the built-in, this instruction needs no volatile load in a module that demotes. */
export function isCovered(m: Module): Id {
  m.require(Capability.DemoteToHelperInvocation);
  return m.op(SpvOp.LogicalNot, m.type(Kind.Bool), m.op(SpvOp.IsHelperInvocationEXT, m.type(Kind.Bool)));
}

export function isFloatInput(kind: InputKind, index: number): boolean {
  if (kind === InputKind.Varying) return READINGS[readingOf(index)].interpolation !== "flat";
  return kind === InputKind.PixelPosition || kind === InputKind.PointCoordinate;
}

export class StageInterface {
  private killed: Id | undefined = undefined;
  /** A vertex's w, which is exported before its parameters. */
  private w: Id = 0;

  constructor(
    private readonly m: Module,
    private readonly functions: Functions,
    private readonly shader: VertexShader | PixelShader,
    private readonly varyings: readonly Varying[],
    private readonly target: Target,
  ) {
    if (shader.stage !== "pixel") return;
    m.addExecutionMode(ExecutionMode.OriginUpperLeft);
    if (shader.earlyDepth) m.addExecutionMode(ExecutionMode.EarlyFragmentTests);
  }

  input(kind: InputKind, index: number): Id {
    const { m } = this;
    switch (kind) {
      case InputKind.VertexIndex:
        return this.wholeInput(BuiltIn.VertexIndex, Kind.U32);
      case InputKind.InstanceIndex:
        return this.wholeInput(BuiltIn.InstanceIndex, Kind.U32);
      case InputKind.Primitive:
      case InputKind.PrimitiveIndex:
        return m.constant(0);
      case InputKind.Covered:
        return isCovered(m);
      case InputKind.FrontFacing:
        return this.wholeInput(BuiltIn.FrontFacing, Kind.Bool);
      case InputKind.PixelPosition:
        return this.load(this.builtIn(StorageClass.Input, BuiltIn.FragCoord, vectorType(m, "float")), "float", index);
      case InputKind.PointCoordinate:
        return this.load(this.builtIn(StorageClass.Input, BuiltIn.PointCoord, m.type(Kind.F32x2)), "float", index);
      case InputKind.Coverage:
        return this.load(this.builtIn(StorageClass.Input, BuiltIn.SampleMask, this.sampleMaskType()), "uint", index);
      case InputKind.Varying: {
        const isRead = (varying: Varying): boolean =>
          varying.parameter === channelOf(index) >> 2 && readingNumber(varying) === readingOf(index);
        const varying = this.varyings.find(isRead) as Varying;
        const word = this.load(this.varying(StorageClass.Input, varying), channelTypeOf(varying), index & 3);
        return isScaledByW(varying, this.target) ? this.product(word, this.input(InputKind.PixelPosition, 3)) : word;
      }
      default:
        throw new Error(`the host has no input ${kind}`);
    }
  }

  /** Lanes that aren't enabled are helpers or killed, so only a kill looks at `enabled`. */
  output(output: Output, enabled: Value, word: Value, values: Values): void {
    const { shader } = this;
    if (shader.stage === "vertex") this.vertexOutput(shader, output, word, values);
    else if (output === Output.Killed) this.killed = values.as(enabled, Kind.Bool);
    else this.pixelOutput(shader, output, word, values);
  }

  /** A host may start a quad without a covered pixel. No wave starts with an empty EXEC, and a waterfall loop would never end. */
  leaveEmptyQuad(): void {
    const { m } = this;
    const bool = m.type(Kind.Bool);
    const word = m.type(Kind.U32);
    m.require(Capability.GroupNonUniformQuad);
    const own = m.op(SpvOp.Select, word, isCovered(m), m.constant(1), m.constant(0));
    const any = [0, 1, 2, 3]
      .map((pixel) =>
        m.op(SpvOp.GroupNonUniformQuadBroadcast, word, m.constant(Scope.Subgroup), own, m.constant(pixel)),
      )
      .reduce((x, y) => m.op(SpvOp.BitwiseOr, word, x, y));
    this.functions.when(m.op(SpvOp.IEqual, bool, any, m.constant(0)), () => {
      m.code.add(SpvOp.Return);
      this.functions.open();
    });
  }

  /** Runs just before the return, where no construct is open and the report has been handed in. */
  finish(): void {
    const { m, killed } = this;
    if (killed === undefined) return;
    m.require(Capability.DemoteToHelperInvocation);
    this.functions.when(killed, () => m.code.add(SpvOp.DemoteToHelperInvocation));
  }

  private wholeInput(builtIn: BuiltIn, kind: Kind): Id {
    const { m } = this;
    return m.op(SpvOp.Load, m.type(kind), this.builtIn(StorageClass.Input, builtIn, m.type(kind)));
  }

  private vertexOutput(shader: VertexShader, output: Output, word: Value, values: Values): void {
    const { m } = this;
    if (output >= Output.Parameter) {
      this.parameterOutput(output - Output.Parameter, word, values);
      return;
    }
    const float = values.as(word, Kind.F32);
    if (output === Output.Position + 3) this.w = float;
    if (output < Output.PointSize) {
      this.store(this.builtIn(StorageClass.Output, BuiltIn.Position, vectorType(m, "float")), "float", float, output);
    } else if (output === Output.PointSize) {
      this.store(this.builtIn(StorageClass.Output, BuiltIn.PointSize, m.type(Kind.F32)), "float", float);
    } else {
      const n = output - Output.Distance;
      for (const { builtIn, mask, type } of distanceArrays(m, shader)) {
        if ((mask >> n) & 1)
          this.store(this.builtIn(StorageClass.Output, builtIn, type), "float", float, countBits(mask, n));
      }
    }
  }

  private parameterOutput(channel: number, word: Value, values: Values): void {
    for (const varying of this.varyings) {
      if (varying.parameter !== channel >> 2) continue;
      const type = channelTypeOf(varying);
      const given = values.as(word, kindOfChannel(type));
      const sent = isScaledByW(varying, this.target) ? this.product(given, this.w) : given;
      this.store(this.varying(StorageClass.Output, varying), type, sent, channel & 3);
    }
  }

  private pixelOutput({ targets }: PixelShader, output: Output, word: Value, values: Values): void {
    const { m } = this;
    if (output === Output.SampleMask) {
      const variable = this.builtIn(StorageClass.Output, BuiltIn.SampleMask, this.sampleMaskType());
      this.store(variable, "uint", values.as(word, Kind.U32), 0);
    } else if (output === Output.Depth) {
      const float = m.type(Kind.F32);
      const [least, most] = [m.constant(0, Kind.F32), m.constant(FLOAT_ONE, Kind.F32)];
      const depth = m.extended(Glsl.NClamp, float, values.as(word, Kind.F32), least, most);
      m.addExecutionMode(ExecutionMode.DepthReplacing);
      m.code.add(SpvOp.Store, this.builtIn(StorageClass.Output, BuiltIn.FragDepth, float), depth);
    } else {
      const target = (output - Output.Color) >> 2;
      const type = targets[target];
      const variable = m.once(Declared.Target, target, () => this.located(StorageClass.Output, type, target));
      this.store(variable, type, values.as(word, kindOfChannel(type)), (output - Output.Color) & 3);
    }
  }

  private product(first: Id, second: Id): Id {
    return this.m.binary(SpvOp.FMul, this.m.type(Kind.F32), first, second);
  }

  private sampleMaskType(): Id {
    const { m } = this;
    return m.sharedType(SpvOp.TypeArray, m.type(Kind.U32), m.constant(1));
  }

  private builtIn(storage: StorageClass, builtIn: BuiltIn, type: Id): Id {
    const { m } = this;
    const group = storage === StorageClass.Input ? Declared.BuiltInInput : Declared.BuiltInOutput;
    const known = m.known(group, builtIn);
    if (known !== 0) return known;
    const variable = m.variable(storage, type);
    m.decorate(variable, Decoration.BuiltIn, builtIn);
    if (builtIn === BuiltIn.SampleMask && storage === StorageClass.Input) m.decorate(variable, Decoration.Flat);
    return m.remember(group, builtIn, variable);
  }

  private located(storage: StorageClass, type: ChannelType, location: number): Id {
    const variable = this.m.variable(storage, vectorType(this.m, type));
    this.m.decorate(variable, Decoration.Location, location);
    return variable;
  }

  private varying(storage: StorageClass, varying: Varying): Id {
    const { m } = this;
    const known = m.known(Declared.Varying, varying.location);
    if (known !== 0) return known;
    const variable = this.located(storage, channelTypeOf(varying), varying.location);
    if (storage === StorageClass.Input) decorateReading(m, variable, varying, this.target);
    return m.remember(Declared.Varying, varying.location, variable);
  }

  private element(storage: StorageClass, variable: Id, type: ChannelType, index: number): Id {
    const { m } = this;
    return m.binary(SpvOp.AccessChain, m.pointerTo(storage, scalarType(m, type)), variable, m.constant(index));
  }

  private load(variable: Id, type: ChannelType, index: number): Id {
    const { m } = this;
    return m.unary(SpvOp.Load, scalarType(m, type), this.element(StorageClass.Input, variable, type, index));
  }

  private store(variable: Id, type: ChannelType, given: Id, index?: number): void {
    const { m } = this;
    const pointer = index === undefined ? variable : this.element(StorageClass.Output, variable, type, index);
    m.code.add(SpvOp.Store, pointer, type === "sint" ? m.unary(SpvOp.Bitcast, scalarType(m, type), given) : given);
  }
}

function decorateReading(m: Module, variable: Id, varying: Varying, target: Target): void {
  if (varying.interpolation === "flat") {
    m.decorate(variable, Decoration.Flat);
    return;
  }
  if (varying.interpolation === "linear" && !isScaledByW(varying, target))
    m.decorate(variable, Decoration.NoPerspective);
  if (varying.at === "centroid") m.decorate(variable, Decoration.Centroid);
  if (varying.at !== "sample") return;
  m.require(Capability.SampleRateShading);
  m.decorate(variable, Decoration.Sample);
}
