/**
 * The start and the end of a vertex or pixel wave.
 *
 * Each output is a register of the lifter's, which an export writes under EXEC. All reach the host at the one exit, so a
 * kill is a mere boolean until then, and helpers and killed pixels go on computing.
 */

import { MAX_DISTANCES, Output, type PixelShader, type VertexSgpr, type VertexShader } from "../guest/stages.js";
import { WEIGHTS } from "../guest/varyings.js";
import { InputKind } from "../ir/inputs.js";
import type { IrBuilder } from "../ir/irBuilder.js";
import { NO_VALUE, Op, Type, type Value } from "../ir/operations.js";
import { byteTable } from "../ir/sideTables.js";
import type { LiftingMachine } from "./liftingMachine.js";
import { REGISTER_COUNT, Register } from "./registers.js";
import { FLOAT_ONE, pixelInput, vertexInput } from "./stageInputs.js";

const ALPHA = 3;

export class StageState {
  private readonly b: IrBuilder;
  /** `realLanes`, as the entry has it. */
  private launched: Value = NO_VALUE;
  private readonly exported: Uint8Array = byteTable(Output.Count);

  /** `nggVertices` is what an NGG wave is told that it holds, of vertices and of primitives. */
  constructor(
    private readonly m: LiftingMachine,
    private readonly shader: VertexShader | PixelShader,
    private readonly nggVertices: number,
  ) {
    this.b = m.b;
  }

  /** The lanes whose results count. */
  realLanes(): Value {
    const { b, shader } = this;
    if (shader.stage === "pixel") return b.both(b.input(InputKind.HasThread), b.input(InputKind.Covered));
    return shader.ngg && this.nggVertices === shader.wave ? b.truth(true) : b.input(InputKind.HasThread);
  }

  /** Fills the registers, and gives the lanes of the first EXEC. */
  launch(): Value {
    const { b, m, shader } = this;
    const everywhere = b.truth(true);
    shader.sgprs.forEach((source, register) => {
      m.writeScalar(register, source.kind === "primitiveMask" ? b.constant(0) : this.scalarInput(source));
    });
    if (shader.stage === "vertex") {
      for (const [n, source] of shader.inputs.entries()) m.writeVector(n, vertexInput(b, source), everywhere);
      this.set(Output.PointSize, b.constant(FLOAT_ONE));
      this.launched = this.realLanes();
      return shader.ngg ? everywhere : this.launched;
    }
    b.input(InputKind.HasThread);
    for (const [n, source] of shader.inputs.entries())
      m.writeVector(n, pixelInput(b, shader.corners, source), everywhere);
    for (const [n, type] of shader.targets.entries()) {
      this.set(Output.Color + 4 * n + ALPHA, b.constant(type === "float" ? FLOAT_ONE : 1));
    }
    this.set(Output.Depth, b.input(InputKind.PixelPosition, 2));
    this.set(Output.SampleMask, b.constant(-1));
    this.set(Output.Killed, b.truth(false));
    this.launched = this.realLanes();
    return this.launched;
  }

  private scalarInput(source: VertexSgpr): Value {
    const { b, nggVertices: count } = this;
    switch (source.kind) {
      case "userData":
        return b.input(InputKind.UserData, source.index);
      case "constant":
        return b.constant(source.bits);
      case "groupCounts":
        return b.constant((count << 12) | (count << 22));
      case "waveCounts":
        return b.constant(count | (count << 8) | (1 << 28));
    }
  }

  write(output: Output, value: Value, enabled: Value): void {
    const { b, m } = this;
    if (output === Output.Primitive) {
      if (value !== b.input(InputKind.Primitive))
        m.unsupported("an NGG shader can only pass on the primitive that it got");
    } else if (output === Output.PrimitiveCount) {
      if (b.constantOf(value) !== this.nggVertices) m.unsupported("an NGG shader must keep its number of primitives");
    } else {
      this.exported[output] = 1;
      m.registersUsed = REGISTER_COUNT;
      const given = output === Output.Killed ? b.ne(value, b.constant(0)) : value;
      // No other lane's outputs reach the host.
      this.set(output, enabled === this.launched ? given : b.select(enabled, given, this.get(output)));
    }
  }

  /** Hands the outputs to the host. */
  finish(): void {
    const { b, shader } = this;
    let enabled = this.realLanes();
    if (shader.stage === "pixel" && this.exported[Output.Killed]) {
      b.make(Op.Export, Type.Void, Output.Killed, b.both(enabled, this.get(Output.Killed)), b.constant(0));
      enabled = b.both(enabled, b.invert(this.get(Output.Killed)));
    }
    for (const output of shader.stage === "vertex" ? vertexOutputs(shader) : this.pixelOutputs(shader)) {
      b.make(Op.Export, Type.Void, output, enabled, this.get(output));
    }
  }

  private pixelOutputs({ targets, earlyDepth }: PixelShader): Output[] {
    const { exported } = this;
    const outputs: Output[] = [];
    for (let n = 0; n < targets.length; n++) {
      const first = Output.Color + 4 * n;
      if (exported[first] | exported[first + 1] | exported[first + 2] | exported[first + 3])
        addChannels(outputs, first);
    }
    if (exported[Output.SampleMask]) outputs.push(Output.SampleMask);
    if (exported[Output.Depth] && !earlyDepth) outputs.push(Output.Depth);
    return outputs;
  }

  private get(output: Output): Value {
    return this.m.registers[Register.FirstOutput + output] as Value;
  }

  private set(output: Output, value: Value): void {
    this.m.registers[Register.FirstOutput + output] = value;
  }
}

/** Adds those that aren't there yet. */
function addChannels(outputs: Output[], first: Output, mask: number = 0b1111, count: number = 4): void {
  for (let n = 0; n < count; n++) if ((mask >> n) & 1 && !outputs.includes(first + n)) outputs.push(first + n);
}

/** What the rasteriser and the pixel shader read, whether it was exported or not. */
function vertexOutputs({ corners, clipDistances, cullDistances, varyings }: VertexShader): Output[] {
  const outputs: Output[] = [];
  addChannels(outputs, Output.Position);
  if (corners === 1) outputs.push(Output.PointSize);
  addChannels(outputs, Output.Distance, clipDistances | cullDistances, MAX_DISTANCES);
  for (const { parameter, channels } of varyings) {
    if (parameter !== WEIGHTS) addChannels(outputs, Output.Parameter + 4 * parameter, channels);
  }
  return outputs;
}
